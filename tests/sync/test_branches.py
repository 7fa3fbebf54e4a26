"""After a merge, one run settles the conflicts in outputs and locks."""

import json
import shutil
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from perpend.sync.lock import read_lock
from tests.sync.support import authors, edit, git

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

WRITERS = {
    "json": lambda texts: json.dumps({text[0]: text for text in texts}, indent=1) + "\n",
    "po": lambda texts: "".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in texts),
    "md": lambda texts: "".join(f"{text}\n\n```\n{text[0]}()\n```\n\n" for text in texts),
    "mdx": lambda texts: "".join(f"- {text}\n" for text in texts),
}
A, B, C, D, E = (f"{word} waits here." for word in ("Anchor", "Buoy", "Cove", "Dock", "Eel"))


class Repository:
    def __init__(self, run, chat, suffix):
        self.source, self.output = Path(f"en.{suffix}"), Path(f"de.{suffix}")
        self.run = lambda *flags: run(self.source, self.output, "--from", "en", *flags)
        self.chat, self.suffix = chat, suffix
        git("init", "-b", "trunk")
        self.translate(A, B, C)

    def write(self, *texts):
        self.source.write_text(WRITERS[self.suffix](texts))

    def translate(self, *texts):
        if texts:
            self.write(*texts)
        assert self.run().status == 0

    def correct(self, text, new, *, run=True):
        edit(self.output, pseudo_text(text), new)
        if run:
            self.translate()

    def merge(self, ours, theirs, texts, history="index"):
        """Leaves the conflicts, with the source resolved as `texts`."""
        for name, change in (("trunk", None), ("theirs", theirs), ("ours", ours)):
            if change:
                git("checkout", "-b", name, "trunk")
                change()
            git("add", "-A")
            git("commit", "-m", "Change")
        style = "diff3" if history == "markers" else "merge"
        git("-c", f"merge.conflictStyle={style}", "merge", "theirs", "-m", "Merge", check=False)
        self.write(*texts)
        if history == "added":
            git("add", "-A")
        elif history != "index":
            shutil.rmtree(".git")

    def settle(self):
        outcome = self.run("--json")
        assert (outcome.status, self.chat.requests) == (0, [])
        assert b"<<<<" not in b"".join(p.read_bytes() for p in Path().glob("*de.*"))
        return outcome


@pytest.fixture(params=WRITERS)
def repository(request, run, chat):
    return Repository(run, chat, request.param)


@pytest.mark.parametrize("history", ["index", "none"])
def test_both_branches_append_and_correct(repository, history):
    def append(text, new):
        repository.translate(A, B, C, text)
        repository.correct(text, new)

    texts = A, B, C, E, D
    repository.merge(
        lambda: repository.translate(A, B, C, D), lambda: append(E, "Der Aal."), texts, history
    )
    assert "in conflict" in repository.run("--frozen").err
    assert authors(repository.settle()) == ["Der Aal."]
    settled = repository.output.read_text()
    assert repository.run("--frozen").status == 0
    repository.run("--overwrite")
    assert settled == repository.output.read_text().replace(pseudo_text(E), "Der Aal.")


@pytest.mark.parametrize(
    ("history", "reruns"), [("index", False), ("added", False), ("markers", False), ("none", True)]
)
@pytest.mark.parametrize("suffix", ["json", "mdx"])
def test_corrections_to_neighbouring_lines_both_stay(run, chat, suffix, history, reruns):
    repository = Repository(run, chat, suffix)
    repository.correct(A, "Alter Anker.")

    def correct_again():
        edit(repository.output, "Alter", "Neuer")
        if reruns:
            repository.translate()

    repository.merge(
        lambda: repository.correct(B, "Die Boje.", run=reruns), correct_again, (A, B, C), history
    )
    assert authors(repository.settle()) == ["Neuer Anker.", "Die Boje."]
    assert repository.run("--frozen").status == 0


@pytest.mark.parametrize(("answer", "wanted"), [("unclear", "Meine."), ("update", "Deine.")])
@pytest.mark.parametrize("suffix", ["po", "md"])
def test_only_a_text_that_two_people_changed_is_asked_about(run, chat, suffix, answer, wanted):
    repository = Repository(run, chat, suffix)
    repository.merge(
        lambda: repository.correct(B, "Meine."),
        lambda: repository.correct(B, "Deine.", run=False),
        (A, B, C),
    )
    (row,) = (row for row in repository.settle().rows if row["status"] == "flagged")
    assert (row["text"], row["candidates"][0]["text"]) == ("Meine.", "Deine.")
    assert repository.run("--frozen").status == 1
    assert authors(repository.run("--accept", f"{answer}@{row['id']}", "--json")) == [wanted]
    assert repository.run("--frozen").status == 0


@pytest.mark.parametrize("order", [1, -1])
def test_a_removal_beside_a_correction(repository, order):
    changes = lambda: repository.translate(A, B), lambda: repository.correct(B, "Die Boje.")
    repository.merge(*changes[::order], (A, B))
    assert authors(repository.settle()) == ["Die Boje."]
    assert pseudo_text("Cove") not in repository.output.read_text()
    assert pseudo_text("Cove") not in Path(f".{repository.output}.perpend-lock").read_text()


@pytest.mark.parametrize(("reruns", "check"), [(True, "outdated"), (False, "unclear")])
@pytest.mark.parametrize("order", [1, -1])
def test_a_correction_whose_source_the_other_branch_changed(run, chat, order, reruns, check):
    repository, new = Repository(run, chat, "json"), "Buoy sinks here."
    changes = (
        lambda: repository.translate(A, new, C),
        lambda: repository.correct(B, "Die Boje.", run=reruns),
    )
    repository.merge(*changes[::order], (A, new, C))
    row = repository.run("--json").rows[1]
    assert (row["text"], row["findings"][0]["check"]) == ("Die Boje.", check)


def test_edits_to_neighbouring_lines_of_code_both_stay(run, chat):
    repository = Repository(run, chat, "md")
    edit("de.md", "B()", "B()\nrest()")
    changes = lambda: edit("de.md", "B()", "B() # eins"), lambda: edit("de.md", "rest()", "ruhe()")
    repository.merge(*changes, (A, B, C))
    repository.settle()
    assert "B() # eins\nruhe()\n" in repository.output.read_text()


def test_the_notes_of_both_branches_are_kept(run, chat):
    repository = Repository(run, chat, "md")

    def note(text):
        return lambda: repository.output.write_text(f"{repository.output.read_text()}{text}\n")

    repository.merge(note("Meine Anmerkung."), note("Eine ganz andere."), (A, B, C))
    assert "no longer have a place" in repository.settle().err
    assert repository.output.read_text().endswith("Meine Anmerkung.\n")
    assert [e.text for e in read_lock(Path(".de.md.perpend-lock")).retired] == ["Eine ganz andere."]


def test_a_lock_in_conflict_supplies_what_the_chosen_output_lacks(repository):
    repository.merge(
        lambda: repository.translate(A, B, C, D),
        lambda: repository.translate(A, B, C, E),
        (A, B, C, D, E),
    )
    git("checkout", "--theirs", str(repository.output))
    outcome = repository.settle()
    assert [row["text"] for row in outcome.rows] == list(map(pseudo_text, (A, B, C, D, E)))
    assert {row["origin"] for row in outcome.rows} == {"lock"}


def test_a_source_in_conflict_is_refused_but_an_example_of_one_is_not(run):
    conflict = "<<<<<<< HEAD\nBoats.\n=======\nShips.\n>>>>>>> topic\n"
    Path("a.md").write_text(f"Gulls fly.\n\n{conflict}")
    outcome = run("a.md", "de.md")
    assert (outcome.status, "line 3 starts a conflict" in outcome.err) == (2, True)
    Path("a.md").write_text(f"Gulls fly.\n\n```\n{conflict}```\n")
    assert run("a.md", "de.md").status == run("a.md", "de.md").status == 0
    assert conflict in Path("de.md").read_text()
