import pytest

from tests.server.support import serving
from tests.tooling.chat import ChatServer


@pytest.fixture
def model():
    """A scripted chat model. Set its `script` to change what it says."""
    with ChatServer() as server:
        server.settings |= {"strategy": "direct", "pack": 1}
        yield server


@pytest.fixture
def client(model):
    with serving(model.settings) as client:
        yield client
