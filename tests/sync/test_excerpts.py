"""A trial on a part of a file, which the full run reuses."""

from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text

BOOK = "".join(f"# Chapter {n}\n\nDay {n} was calm.\n\n" for n in range(1, 5))


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        (("--segments", "1-3"), "012"),
        (("--segments", "7-"), "67"),
        (("--chapters", "2"), "23"),
        (("--chapters", "3-9", "--segments", "1-3"), "456"),
    ],
)
def test_the_full_run_pays_only_for_the_rest(perpend, chat, flags, ids):
    Path("a.md").write_text(BOOK)
    command = (
        "translate",
        "a.md",
        "--to",
        "de",
        "-o",
        "de.md",
        "--json",
        "--no-cache",
        *chat.flags,
    )
    trial = perpend(*command, *flags)
    assert (trial.status, [row["id"] for row in trial.rows]) == (0, list(ids))
    assert f"{8 - len(ids)} segment(s) are left" in trial.err
    assert perpend(*command, "--frozen").status == 1
    assert [row["id"] for row in perpend(*command).rows if row["status"] == "kept"] == list(ids)
    assert len(chat.asked()) == 8
    assert Path("de.md").read_text() == pseudo_text(BOOK)


def test_lines_outside_the_range_stay(perpend):
    flags = ("--format", "lines", "--to", "de", "--model", "pseudo", "--segments", 2)
    assert (
        perpend("translate", "-", *flags, stdin=b"a\nb\nc\n").out == f"a\n{pseudo_text('b')}\nc\n"
    )


def test_an_epubs_chapters_are_those_of_its_spine(perpend, data):
    book = data / "files/epub/wasteland.epub"
    flags = ("--to", "de", "--model", "pseudo", "-o", "de.epub", "--json", "--chapters")
    assert len(perpend("translate", book, *flags, 1).rows) > 100
    assert "only 1 chapter" in perpend("translate", book, *flags, 2).err


@pytest.mark.parametrize("wanted", ["0", "3-2", "first", "99"])
def test_a_range_that_holds_nothing_is_refused(perpend, wanted):
    Path("a.md").write_text(BOOK)
    done = perpend("translate", "a.md", "--to", "de", "--model", "pseudo", "--segments", wanted)
    assert (done.status, "--segments" in done.err) == (2, True)
