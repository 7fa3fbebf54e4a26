import pytest

from perpend.models.base import Connection
from perpend.models.registry import open_models
from tests.tooling.server import Server


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
async def connect(server):
    opened = []

    def connect(spec="openai:m", **settings):
        opened.extend(open_models(spec, Connection(**{"base_url": server.url} | settings)))
        return opened[-1]

    yield connect
    for model in opened:
        await model.aclose()
