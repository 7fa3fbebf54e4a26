"""A person accepts only what they have seen, and hears when there is nothing to accept."""

import re
import shlex
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.cli.test_init import write
from tests.sync.support import edit
from tests.tooling.chat import answer

TEXT = "Boats wait for 2 tides."
PROJECT = 'from = "en"\nto = {}\n[[files]]\npath = "docs/*.md"\noutput = "{{lang}}/{{name}}"\n'


@pytest.fixture
def run(perpend, chat):
    write({"perpend.toml": PROJECT.format('"de"')})
    write({f"docs/{name}.md": f"# Tides\n\n{TEXT}\n" for name in ("a", "b c")})

    def run(*arguments):
        return perpend("translate", *arguments, *chat.flags)

    assert run().status == 0
    return run


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def with_updates(run, *names):
    for name in names:
        edit(f"de/{name}.md", pseudo_text(TEXT), "Boote warten auf 2 Gezeiten.")
    run()
    for name in names:
        edit(f"docs/{name}.md", "Boats", "Ferries")
    return run()


def theirs():
    return [path.stem for path in sorted(Path("de").glob("*.md")) if "Boote" in path.read_text()]


def commands(outcome):
    return [shlex.split(each) for each in re.findall(r"perpend translate ([^`\n]+)", outcome.err)]


@pytest.mark.parametrize("paths", [(), ("docs",)])
def test_an_id_that_matches_in_several_files_is_refused(run, paths):
    with_updates(run, "a", "b c")
    write({"docs/new.md": "Gulls do not."})
    before = files()
    refused = run(*paths, "--accept", "update@1")
    assert (refused.status, files()) == (2, before)
    assert [each[0] for each in commands(refused)] == ["docs/a.md", "docs/b c.md"]
    assert run(*commands(refused)[1]).status == 0
    assert theirs() == ["a"]


def test_an_id_that_matches_in_several_languages_is_refused(run):
    write({"perpend.toml": PROJECT.format('["de", "fr"]')})
    run()
    for lang in ("de", "fr"):
        edit(f"{lang}/a.md", "2", "3")
    refused = run("docs/a.md", "--accept", "numbers@1")
    assert (refused.status, [each[2] for each in commands(refused)]) == (2, ["de", "fr"])
    assert run("docs/a.md", "--to", "de,fr", "--accept", "numbers@1").status == 0


@pytest.mark.parametrize(
    "flags", [("--accept", "update"), ("docs/a.md", "docs/b c.md", "--accept", "update@1")]
)
def test_updates_are_taken_in_several_files_on_request(run, flags):
    with_updates(run, "a", "b c")
    assert "matches nothing" not in run(*flags).err
    assert theirs() == []


def test_an_id_that_matches_in_one_file_needs_no_file_and_leaves_the_others(perpend, run):
    edit("de/a.md", "2", "3")
    done = run("--accept", "numbers@1")
    assert (done.status, "matches nothing" in done.err) == (0, False)
    edit("de/b c.md", "2", "3")
    rows = perpend("check", "--json").rows
    found = [f["accepted"] for row in rows for f in row["findings"] if f["check"] == "numbers"]
    assert found == [True, False]


def test_a_failed_segment_counts_as_a_match(run, chat):
    chat.script = lambda seen: answer(seen, str)
    write({f"docs/{name}.md": "To be, or not to be, that is the question." for name in "xy"})
    assert run().status == 1
    refused = run("--accept", "untranslated@0")
    assert [each[0] for each in commands(refused)] == ["docs/x.md", "docs/y.md"]
    done = run(*commands(refused)[0])
    assert (done.status, "matches nothing" in done.err) == (0, False)


def test_hints_name_their_file(run):
    offered = with_updates(run, "a", "b c")
    run(*min(commands(offered)))
    assert theirs() == ["b c"]
    (keep,) = commands(run("--frozen"))
    run(*keep)
    assert (theirs(), run("--frozen").status) == (["b c"], 0)


@pytest.mark.parametrize("paths", [(), ("docs/a.md",)])
@pytest.mark.parametrize("value", ["update@1", "update", "numbers@1", "numbers@9", "numbrs"])
def test_an_accept_that_matches_nothing_says_so_and_leaves_no_trace(run, paths, value):
    before = files()
    done = run(*paths, "--accept", value, "-q")
    assert done.err.count(f"--accept {value} matches nothing") == 1
    assert (done.status, files()) == (0, before)


def test_frozen_says_that_it_accepts_nothing(run):
    assert "--accept has no effect" in run("--frozen", "--accept", "update@1").err


def test_a_text_is_segment_0(run, chat):
    chat.script = lambda seen: answer(seen, str)
    text = "--text", "To be, or not to be, that is the question.", "--skip-check", "language"
    assert run(*text, "--accept", "untranslated@0").status == 0
    other = run(*text, "--accept", "untranslated@1")
    assert (other.status, "matches nothing" in other.err) == (1, True)
