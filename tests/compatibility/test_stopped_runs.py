"""Runs that release 0.2.0 left half done go on, although the prompts have changed.

That release wrote the samples: a budget stopped the guide, a spent quota the other files, and a
kill the server's job. Never edit them.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from perpend.models.base import Model
from perpend.models.pseudo import pseudo_text
from perpend.models.remote import RemoteModel
from perpend.system.storage import home
from tests.server.support import finished, serving
from tests.tooling.chat import kind_of

SAMPLES = Path(__file__).with_name("version-2") / "stopped"
RUN = json.loads((SAMPLES / "run.json").read_text("utf-8"))
FILES = {"guide.md": (), "en.json": (), "corpus.txt": ("--format", "lines"), "film.srt": ()}


@pytest.fixture(autouse=True)
def stopped(isolated, monkeypatch):
    """A cache key holds the server's address, so the test's server stands in for that one."""
    with closing(sqlite3.connect(home() / "cache.sqlite")) as database:
        database.executescript((SAMPLES / "cache.sql").read_text("utf-8"))
    monkeypatch.setattr(
        RemoteModel, "fingerprint", lambda *both: [RUN["address"], Model.fingerprint(*both)]
    )


def translate(perpend, chat, name, *flags):
    languages = ("--from", "en", "--to", "de")
    done = perpend("translate", SAMPLES / name, *languages, *FILES[name], *chat.flags, *flags)
    assert done.status == 0, done.err
    return done.out


def drafted(chat):
    return {text.replace("‖ ", "") for text in chat.asked()}


@pytest.mark.parametrize("name", FILES)
def test_only_the_rest_is_asked_for(perpend, chat, name):
    resumed, paid = translate(perpend, chat, name), set(RUN["finished"][name])
    asked, kinds = drafted(chat), [*map(kind_of, chat.requests)]
    assert paid and asked and not paid & asked
    assert kinds.count("review") <= 1 and "document" not in kinds
    chat.requests.clear()
    assert translate(perpend, chat, name, "--no-cache") == resumed
    assert drafted(chat) == paid | asked


def test_redo_has_todays_method_do_it_all(perpend, chat):
    translate(perpend, chat, "en.json", "--redo")
    assert drafted(chat) > set(RUN["finished"]["en.json"])


def test_a_servers_job_goes_on(chat, monkeypatch):
    shutil.copytree(SAMPLES / "jobs", home() / "jobs")
    monkeypatch.setattr("perpend.server.jobs.KEPT_DAYS", 10**6)
    (folder,) = (home() / "jobs").iterdir()
    source = (folder / "source").read_text("utf-8")
    with serving(chat.settings) as client:
        finished(client, job := f"/api/jobs/{folder.name}")
        assert client.get(f"{job}/output").text == pseudo_text(source)
    assert drafted(chat) == {*filter(None, source.splitlines())} - {*RUN["finished"]["job"]}
