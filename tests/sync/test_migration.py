"""Locks as releases 0.1.0 and 0.2.0 wrote them become the present version and lose nothing."""

import json
import shutil
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from perpend.sync.lock import read_lock
from tests.sync.support import authors, edit

THEIRS = ["Bis bald", "Möwen nicht.", "Ja."]


@pytest.fixture
def translate(perpend):
    shutil.copytree(Path(__file__).with_name("version-1"), ".", dirs_exist_ok=True)
    return lambda *flags: perpend("translate", "--json", *flags)


def test_a_run_changes_only_the_locks(translate):
    files = {path: path.read_bytes() for path in Path().glob("[!.]*")}
    for _ in range(2):
        outcome = translate()
        assert authors(outcome) == THEIRS
        assert [row["id"] for row in outcome.rows if row["status"] != "kept"] == ["b"]
    assert files == {path: path.read_bytes() for path in files}
    headers = [json.loads(path.read_text().splitlines()[0]) for path in Path().glob(".*lock")]
    assert [header["perpend-lock"] for header in headers] == [3] * 4
    lock = read_lock(Path(".de.json.perpend-lock"))
    assert (lock.entries[1].written_for, lock.retired[0].text) == (
        "See you soon",
        "Robben schlafen.",
    )


def test_edits_made_before_the_first_new_run_are_noticed(translate):
    edit("de.json", "Bis bald", "Bis morgen")
    edit("guide.de.md", pseudo_text("Tides"), "Gezeiten")
    edit("guide.md", "code", "new code")
    edit("both.txt", "Gulls", "Terns")
    assert authors(translate()) == ["Bis morgen", "Gezeiten", *THEIRS[1:]]
    assert "new code" in Path("guide.de.md").read_text()
    assert pseudo_text("Terns") in Path("both.de.txt").read_text()
    assert translate("--frozen").status == 0


def test_a_note_that_blocked_version_1_no_longer_does(translate):
    edit("guide.de.md", "nicht.\n", "nicht.\n\nEin Zusatz.\n")
    translate()
    edit("guide.md", "Tides", "Waves")
    assert translate().status == 0
    assert "Ein Zusatz." in Path("guide.de.md").read_text()


@pytest.mark.parametrize(
    ("name", "old", "status"), [("guide.de.md", "code", 0), ("both.de.txt", "Gulls", 2)]
)
def test_edits_that_the_old_lock_cannot_place_are_not_overwritten(translate, name, old, status):
    edit(name, old, "Meins")
    edit(name.replace(".de", ""), "Boats", "Ships")
    assert translate().status == status
    assert "Meins" in Path(name).read_text()


def test_what_a_killed_run_of_version_1_had_ready_counts_only_for_its_output(translate):
    text = Path(".guide.de.md.perpend-lock").read_text()
    Path(".guide.de.md.perpend-lock.next").write_text(
        text.replace('"output_digest": "', '"output_digest": "0').replace("person", "pseudo")
    )
    assert authors(translate()) == THEIRS


@pytest.mark.parametrize("edited", [False, True])
def test_a_lock_of_version_2_is_the_base_of_a_merge(perpend, edited):
    samples = Path(__file__).parents[1] / "compatibility" / "version-2" / "project"
    shutil.copytree(samples, ".", dirs_exist_ok=True)
    edit("guide.de.md", "code", "Kode" if edited else "code")
    wanted = Path("guide.de.md").read_text().replace("code", "new code")
    edit("guide.md", "code", "new code")
    edit("guide.md", "Tides", "Waves")
    edit("guide.md", "Gulls do not.", "```\nmore\n```\n\nGulls do not.")
    wanted = wanted.replace("Möwen", "```\nmore\n```\n\nMöwen")
    outcome = perpend("translate", "--json")
    assert [row["source"] for row in outcome.rows if row["status"] == "ok"] == ["Waves"]
    assert Path("guide.de.md").read_text() == wanted.replace(*map(pseudo_text, ("Tides", "Waves")))
    assert {read_lock(path).version for path in Path().glob(".*lock")} == {3}
