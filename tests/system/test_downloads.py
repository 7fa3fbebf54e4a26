import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from perpend.errors import SetupError
from perpend.system.downloads import NotOnHub, convert_once, fetch, find_in_cache

FILES = {"weights.bin": b"w" * 12_000_000, "config.json": b"{}"}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.seen.append(self.path)
        name = self.path.rpartition("/")[2]
        self.send_response(int(name) if name.isdigit() else 200)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", f'"{sha256(name.encode()).hexdigest()}"')
        self.send_header("Content-Length", str(len(FILES.get(name, b""))))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(FILES.get(self.path.rpartition("/")[2], b""))

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def hub(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.seen = []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_large_download_is_announced_with_its_size(hub):
    heard = []
    assert fetch("a/b", "config.json", heard.append).read_bytes() == b"{}"
    assert fetch("a/b", "weights.bin", heard.append).read_bytes() == FILES["weights.bin"]
    assert len(heard) == 1
    assert "a/b/weights.bin (12 MB)" in heard[0]


def test_a_cached_file_needs_no_request(hub):
    assert find_in_cache("a/b", "config.json") is None
    first = fetch("a/b", "config.json")
    hub.seen.clear()
    assert fetch("a/b", "config.json") == first
    assert hub.seen == []


@pytest.mark.parametrize(
    ("name", "cause"), [("404", "no such file"), ("403", "HF_TOKEN"), ("400", "answered 400")]
)
def test_a_failure_names_its_cause_and_the_way_on(hub, name, cause):
    with pytest.raises(SetupError, match=cause) as raised:
        fetch("a/b", name, hint="Use --model starter.")
    assert raised.value.hint == "Use --model starter."
    assert isinstance(raised.value, NotOnHub) == (name == "404")


def test_no_connection_is_named(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(SetupError, match="connection to the hub failed"):
        fetch("a/b", "config.json")


def test_offline_mode_is_named(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SetupError, match="HF_HUB_OFFLINE"):
        fetch("a/b", "config.json")


def test_a_name_that_is_no_repository_is_refused(hub):
    with pytest.raises(SetupError, match="not the name of a repository"):
        fetch("two words/b", "config.json")


def test_a_failed_build_leaves_nothing_and_the_next_one_succeeds(tmp_path):
    def broken(folder):
        (folder / "half").touch()
        raise OSError(28, "No space left on device")

    with pytest.raises(SetupError, match="No space left"):
        convert_once("a/b", broken)
    folder = convert_once("a/b", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]
    assert folder == tmp_path / "perpend" / "v1" / "a--b"
    assert convert_once("a/b", broken) == folder


def test_two_processes_build_once(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    script = (
        "import time; from perpend.system.downloads import convert_once\n"
        "def build(folder): print('built'); time.sleep(1); (folder / 'done').touch()\n"
        "assert (convert_once('m', build) / 'done').exists()"
    )
    command = [sys.executable, "-c", script]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert "".join(process.communicate()[0] for process in processes) == "built\n"
    assert [process.returncode for process in processes] == [0, 0]
