"""The source's changes are merged into the file that people keep."""

from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.sync.support import edit

CODE = "```\nhoist()\n# then wait\nsail()\n```\n"
CUE = "{}\n00:00:0{},000 --> 00:00:0{},900\n{}\n\n"


def cues(*timed):
    return "".join(CUE.format(n, at, at, text) for n, (at, text) in enumerate(timed, 1))


@pytest.mark.parametrize(
    ("theirs", "ours", "wanted"),
    [
        (("then wait", "warte"), ("sail()", "row()"), "hoist()\n# warte\nrow()"),
        (("then wait", "warte"), ("hoist()\n", ""), "```\n# warte\nsail()"),
        (("sail()", "sail(1)"), ("sail()", "sail(2)"), "sail(1)"),
    ],
)
def test_lines_of_code_merge_and_a_persons_line_wins(pseudo, theirs, ours, wanted):
    Path("a.md").write_text(f"Boats wait.\n\n{CODE}")
    pseudo("a.md", "de.md")
    edit("de.md", *theirs)
    edit("a.md", *ours)
    outcome = pseudo("a.md", "de.md")
    assert wanted in Path("de.md").read_text()
    assert ("does not fit at line 3" in outcome.err) == (theirs[0] == ours[0])


@pytest.mark.parametrize("edited", [False, True])
def test_code_that_the_source_drops_goes_unless_a_person_changed_it(pseudo, edited):
    Path("a.md").write_text(f"Boats wait.\n\n{CODE}")
    pseudo("a.md", "de.md")
    edit("de.md", "then wait", "warte" if edited else "then wait")
    Path("a.md").write_text("Boats wait.\n")
    pseudo("a.md", "de.md")
    assert ("hoist()" in Path("de.md").read_text()) == edited


def test_a_persons_image_stays_when_its_text_is_translated_again(pseudo):
    Path("a.md").write_text("Boats wait.\n\n![A boat](en.png)\n")
    pseudo("a.md", "de.md")
    edit("de.md", "en.png", "de.png")
    edit("a.md", "A boat", "A ship")
    pseudo("a.md", "de.md")
    assert Path("de.md").read_text().endswith(f"![{pseudo_text('A ship')}](de.png)\n")


def test_a_persons_times_stay_while_the_sources_arrive(pseudo):
    Path("a.srt").write_text(cues((1, "Boats wait."), (4, "Gulls fly."), (7, "Seals nap.")))
    pseudo("a.srt", "de.srt")
    edit("de.srt", "04,000 --> 00:00:04", "05,000 --> 00:00:05")
    new = (1, "Boats wait."), (2, "Eels hide."), (4, "Terns fly."), (8, "Seals nap.")
    Path("a.srt").write_text(cues(*new))
    assert pseudo("a.srt", "de.srt").status == 0
    wanted = ((5 if at == 4 else at, pseudo_text(text)) for at, text in new)
    assert Path("de.srt").read_text() == cues(*wanted)


def test_a_page_without_text_follows_its_source(pseudo):
    for text in (CODE, CODE, CODE.replace("sail", "row"), f"Boats wait.\n\n{CODE}", CODE):
        Path("a.md").write_text(text)
        pseudo("a.md", "de.md")
        assert Path("de.md").read_text() == text.replace("Boats wait.", pseudo_text("Boats wait."))
        assert pseudo("a.md", "de.md", "--frozen").status == 0
