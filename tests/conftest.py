import io
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from perpend.cli import main
from tests.tooling.chat import ChatServer
from tests.tooling.command import Outcome
from tests.tooling.skips import NO_DATA

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("repeatable")
# A shell's background job ignores SIGINT, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PROVIDERS = ("OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "GEMINI_", "OPENROUTER_", "OLLAMA_")


@pytest.fixture(scope="session")
def data():
    """The folder of real test data beside the checkout."""
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the developer's cache, keys or servers."""
    for name in list(os.environ):
        if name.startswith((*PROVIDERS, "PERPEND_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PERPEND_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def perpend(capfd, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main(list(map(str, arguments)))
        return Outcome(status, *capfd.readouterr())

    return run


@pytest.fixture
def chat():
    """A server that answers every prompt in the right form. Set its `script` for other ways."""
    with ChatServer() as server:
        yield server
