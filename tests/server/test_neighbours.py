"""Clients that are slow, or come from a browser extension, or speak DeepL's third version."""

import socket
from contextlib import ExitStack

from perpend.server import guard
from perpend.server.jobs import MAX_UNFINISHED
from tests.server.support import serving

JOB = "/api/jobs?name=a.txt&to=de"


def stalled(client):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60)
    head = f"POST {JOB} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nThe"
    connection.sendall(head.encode())
    return connection


def test_stalled_uploads_hold_no_place_and_are_timed_out(client, monkeypatch):
    with ExitStack() as stack:
        for _ in range(MAX_UNFINISHED + 1):
            stack.enter_context(stalled(client))
        assert client.post(JOB, content=b"The ferry is late.").status_code == 202
    monkeypatch.setattr(guard, "PATIENCE_SECONDS", 0.2)
    with stalled(client) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_an_extension_gets_in_once_it_is_named():
    with serving(allow_origins=("chrome-extension://abc",)) as client:
        own, other = (
            client.get("/v2/usage", headers={"Origin": f"chrome-extension://{id}"})
            for id in ("abc", "xyz")
        )
    assert (own.status_code, other.status_code) == (200, 403)
    assert "--allow-origin" in other.text


def test_languages_are_listed_as_weblate_asks_for_them(client):
    listed = {e["lang"]: e for e in client.get("/v3/languages?resource=translate_text").json()}
    assert listed["de"]["usable_as_source"] and "formality" in listed["de"]["features"]
    assert (listed["en-GB"]["usable_as_source"], listed["en-GB"]["usable_as_target"]) == (
        False,
        True,
    )
    assert client.get("/v3/languages?resource=write").json() == []
