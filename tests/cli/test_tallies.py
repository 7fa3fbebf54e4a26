"""Files that have not changed are not parsed again, and nothing that did change is missed."""

from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from perpend.sync.pair import FilePair
from tests.sync.support import edit

PROJECT = (
    'from = "en"\nto = ["de"]\nmodel = "pseudo"\nglossary = "terms.csv"\nfiles = ["a.md", "b.md"]'
)


@pytest.fixture
def parsed(perpend, monkeypatch):
    """Runs a command in a translated project, and returns the sources that it read."""
    Path("perpend.toml").write_text(PROJECT)
    Path("terms.csv").write_text("en,de\nferry,Fähre\n")
    Path("a.md").write_text("Boats wait.\n")
    Path("b.md").write_text("Gulls fly.\n")
    assert perpend("translate").status == 0
    names, start = [], FilePair.__init__

    def noted(pair, source, *arguments, **keywords):
        names.append(source.name)
        start(pair, source, *arguments, **keywords)

    def run(*arguments):
        names.clear()
        assert perpend(*arguments).status == 0
        return sorted(names)

    monkeypatch.setattr(FilePair, "__init__", noted)
    return run


def test_unchanged_files_are_reported_without_being_read(perpend, parsed):
    assert parsed("translate") == parsed("status") == []
    assert perpend("translate").err.count("1 kept") == 2
    assert perpend("status", "--json").rows == perpend("status", "--json", "--to", "de").rows


@pytest.mark.parametrize(
    ("name", "old", "new", "read"),
    [
        ("a.md", "Boats", "Ships", ["a.md"]),
        ("a.de.md", pseudo_text("Boats"), "Boote", ["a.md"]),
        (".a.de.md.perpend-lock", '"pseudo"', '"person"', ["a.md"]),
        ("terms.csv", "ferry", "gull", ["a.md", "b.md"]),
        ("perpend.toml", "files", 'formality = "formal"\nfiles', ["a.md", "b.md"]),
    ],
)
def test_any_change_is_seen(parsed, name, old, new, read):
    edit(name, old, new)
    assert parsed("status") == parsed("translate") == read
    assert parsed("translate") == []


@pytest.mark.parametrize("flag", ["--json", "--redo", "--no-cache"])
def test_a_run_that_needs_every_segment_reads_them(parsed, flag):
    assert parsed("translate", flag) == ["a.md", "b.md"]


def test_a_run_that_left_segments_out_is_not_taken_for_finished(parsed):
    edit("a.md", "Boats wait.", "Boats wait.\n\nEels hide.")
    parsed("translate", "a.md", "--segments", "1")
    parsed("translate")
    assert pseudo_text("Eels hide.") in Path("a.de.md").read_text()
