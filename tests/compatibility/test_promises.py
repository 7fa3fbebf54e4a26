"""What a release stored still opens.

Never edit the samples to make a test pass: they stand for users' files.
"""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from perpend.api.files import Rerun
from perpend.calls.budget import Budget
from perpend.calls.cache import Cache
from perpend.calls.gateway import Gateway
from perpend.cluster.corpora import Lines
from perpend.cluster.parts import Checkpoint
from perpend.cluster.spec import JobSpec
from perpend.languages import language
from perpend.models.base import Connection
from perpend.models.registry import open_models
from perpend.settings import Options, Setup
from perpend.sync.journal import Journal
from perpend.sync.lock import read_lock
from perpend.system.storage import home
from perpend.terms.glossary import Glossary
from perpend.terms.memory import Memory
from perpend.types import Segment, Term, Usage
from tests.server.support import serving
from tests.tooling.calls import request

SAMPLES = Path(__file__).with_name("version-1")
PAIR = language("en"), language("de")


@pytest.mark.anyio
async def test_a_cached_reply_is_still_found():
    with closing(sqlite3.connect(home() / "cache.sqlite")) as database:
        database.executescript((SAMPLES / "cache.sql").read_text("utf-8"))
    models = open_models("openai:test", Connection(base_url="http://127.0.0.1:8000/v1"))
    with closing(Cache(home() / "cache.sqlite")) as cache:
        reply = Gateway(models, cache, Budget()).peek(request("Hello."))
    assert (reply.text, reply.usage) == ("Hallo.", Usage(1, 12, 3))


def test_a_project_with_its_locks_is_up_to_date_and_keeps_its_corrections(perpend):
    shutil.copytree(SAMPLES / "project", ".", dirs_exist_ok=True)
    assert perpend("translate", "--frozen").status == 0
    rows = perpend("translate", "--json").rows
    assert {row["status"] for row in rows} == {"kept"}
    assert [row["text"] for row in rows if row["origin"] == "person"] == [
        "Bis bald",
        "Möwen nicht.",
    ]
    lock = read_lock(Path(".guide.de.md.perpend-lock"))
    assert (lock.terms, lock.entries[0].accepted) == ((Term("Boats", "Ɓóáţš"),), ("numbers",))
    assert [entry.text for entry in lock.retired] == ["Robben schlafen."]


def test_a_project_with_locks_of_version_2(perpend):
    shutil.copytree(SAMPLES.with_name("version-2") / "project", ".", dirs_exist_ok=True)
    rows = perpend("translate", "--json").rows
    assert {row["origin"] for row in rows if not row["findings"]} == {"lock", "person"}
    flags = [(row["text"], row["findings"][0]["check"]) for row in rows if row["findings"]]
    assert flags == [("Bis bald", "outdated"), ("Yes.", "unclear")]
    assert "Ein Zusatz." in Path("guide.de.md").read_text()
    assert read_lock(Path(".de.json.perpend-lock")).retired[0].text == "Robben schlafen."


def test_the_candidates_kept_for_review(tmp_path):
    path = Journal.of(tmp_path / "de.json", "de").path
    path.parent.mkdir()
    shutil.copy(SAMPLES / "journal.json", path)
    known = Journal.of(tmp_path / "de.json", "de").results
    assert known[Journal.key(Segment("See you soon", note="Key: bye"))]["candidates"]


def test_a_glossary_and_a_memory():
    terms = Glossary.load(SAMPLES / "terms.csv", *PAIR).terms
    assert terms == (Term("ferry", "Fähre", "a boat"), Term("=sum", "=Summe"))
    for name in ("memory.tmx", "memory.tsv"):
        assert (
            Memory.load(SAMPLES / name, *PAIR).exact(Segment("Tea & cake")).shown == "Tee & Kuchen"
        )


def test_the_servers_jobs_and_glossaries(monkeypatch):
    shutil.copytree(SAMPLES / "home", home(), dirs_exist_ok=True)
    monkeypatch.setattr("perpend.server.jobs.KEPT_DAYS", 10**6)
    with serving() as client:
        (job,) = client.get("/api/jobs").json()
        assert "Mein Tee" in client.get(f"/api/jobs/{job['id']}/output").text
        assert client.get(f"/api/jobs/{job['id']}/segments").json()["rows"][0]["text"] == "Mein Tee"
        (glossary,) = client.get("/v2/glossaries").json()["glossaries"]
        assert client.get(f"/v2/glossaries/{glossary['glossary_id']}/entries").text == "tea\tTee"


def test_a_cluster_job_finds_the_folder_of_its_checkpoints(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"Hi {name}\n")
    options = Options(to="de", format="lines")
    spec = JobSpec(Setup(model="pseudo"), options, Rerun(), Lines(path), language("en"), {})
    assert spec.digest(path) == "044b2051bf1d94bb9a47e85bc5c4b2da"


def test_a_cluster_checkpoint():
    stored = (SAMPLES / "checkpoint.json").read_bytes()
    checkpoint = Checkpoint.unpack(gzip.compress(stored))
    assert [result.text for result in checkpoint.results] == ["Ĥí {name}"]
    assert checkpoint.rows == json.loads(stored)["rows"]
