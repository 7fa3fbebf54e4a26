"""Outputs follow a renamed source, and go with a deleted one unless people wrote in them."""

from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.sync.support import PAGE, authors, edit

PROJECT = 'from = "en"\nto = ["de"]\n[[files]]\npath = "en"\noutput = "{lang}/{name}"\n'


@pytest.fixture(params=["beside", "gathered"])
def translate(request, perpend, chat):
    def translate(*arguments):
        chat.requests.clear()
        return perpend("translate", "--no-cache", *chat.flags, *arguments)

    Path("en/old").mkdir(parents=True)
    if request.param == "gathered":
        Path(".perpend-locks").mkdir()
    Path("perpend.toml").write_text(PROJECT)
    Path("en/old/tides.md").write_text(PAGE)
    Path("en/index.md").write_text("Welcome aboard.\n")
    assert translate().status == 0
    return translate


def locks():
    return len(list(Path().rglob("*.perpend-lock")))


@pytest.mark.parametrize("moved", [["en"], ["en", "de"]])
def test_a_moved_page_takes_its_translation_and_lock(translate, chat, moved):
    edit("de/old/tides.md", pseudo_text("Gulls do not."), "Möwen nicht.")
    edit("de/old/tides.md", "code", "Kode")
    theirs = Path("de/old/tides.md").read_text()
    for folder in moved:
        Path(folder, "old/tides.md").rename(Path(folder, "sea.md"))
    assert translate("--frozen").status == 1
    assert (authors(translate("--json")), chat.requests) == (["Möwen nicht."], [])
    assert (Path("de/sea.md").read_text(), Path("de/old").exists(), locks()) == (theirs, False, 2)
    assert translate("--frozen").status == 0


def test_a_moved_page_pays_only_for_what_changed(translate):
    Path("en/old/tides.md").rename("en/sea.md")
    edit("en/sea.md", "Gulls", "Terns")
    rows = translate("--json").rows
    assert [row["source"] for row in rows if row["status"] != "kept"] == ["Terns do not."]


def test_another_page_takes_nothing_over(translate):
    edit("de/old/tides.md", pseudo_text("Gulls do not."), "Möwen nicht.")
    Path("en/old/tides.md").unlink()
    Path("en/other.md").write_text("# Tides\n\nThis is about something else altogether.\n")
    assert authors(translate("--json")) == []
    assert "Möwen" in Path("de/old/tides.md").read_text()


def test_a_models_output_goes_with_its_source(translate):
    Path("en/old/tides.md").unlink()
    assert translate("--frozen").status == 1
    translate("--dry-run")
    translate("en/index.md")
    assert Path("de/old/tides.md").exists()
    assert "de/old/tides.md is removed" in translate().err
    assert (Path("de/old").exists(), locks(), translate("--frozen").status) == (False, 1, 0)


@pytest.mark.parametrize(
    ("old", "reruns"), [(pseudo_text("Gulls"), False), ("code", False), ("code", True)]
)
def test_an_output_that_a_person_edited_is_only_named(translate, old, reruns):
    edit("de/old/tides.md", old, "Meins")
    if reruns:
        translate()
    Path("en/old/tides.md").unlink()
    assert "de/old/tides.md was made from en/old/tides.md, which is gone" in translate().err
    assert (Path("de/old/tides.md").exists(), locks(), translate("--frozen").status) == (True, 2, 0)


def test_a_lock_whose_name_leaves_the_outputs_folder_removes_nothing(translate):
    (lock,) = Path().rglob("*tides.md.perpend-lock")
    Path(".perpend-locks").mkdir(exist_ok=True)
    text = lock.read_text().replace("../../en/old/tides.md", "en/gone.md")
    Path(".perpend-locks/de+..+mine.md.perpend-lock").write_text(text)
    Path("mine.md").write_bytes(Path("de/old/tides.md").read_bytes())
    translate()
    assert Path("mine.md").exists()
