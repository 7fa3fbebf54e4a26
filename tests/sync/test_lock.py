"""Where two branches change different segments, Git merges their locks by itself."""

import json
import shutil
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.sync.support import edit, git

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

TEXTS = [f"{word} waits here." for word in ("Anchor", "Buoy", "Cove", "Dock", "Eel", "Ferry")]
FILES = {
    "json": json.dumps({t[0]: {"text": t, "rank": 1} for t in TEXTS}, indent=1),
    "po": "".join(f'#: {t[0]}.py\nmsgid "{t}"\nmsgstr ""\n\n' for t in TEXTS),
    "md": "".join(f"{t}\n\n```\n{t[0]}()\n```\n\n" for t in TEXTS),
    "srt": "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{t}\n\n" for n, t in enumerate(TEXTS, 1)
    ),
}


def merged(translate, *branches):
    git("init", "-b", "trunk")
    for number, change in enumerate((None, *branches)):
        if change:
            git("checkout", "-b", f"b{number}", "trunk")
            change()
        assert translate().status == 0
        git("add", "-A")
        git("commit", "-m", "Change")
    git("merge", "b1", "-m", "Merge")
    return translate("--frozen").status


@pytest.mark.parametrize(
    ("suffix", "flags"), [*((each, ()) for each in FILES), ("srt", ("--bilingual",))]
)
def test_changes_to_neighbouring_segments(run, suffix, flags):
    source, output = f"a.{suffix}", f"de.{suffix}"
    Path(source).write_text(FILES[suffix])
    branches = (lambda: edit(source, "Buoy", "Bell"), lambda: edit(source, "Cove", "Cape"))
    assert merged(lambda *more: run(source, output, *flags, *more), *branches) == 0
    assert pseudo_text("Cape waits") in Path(output).read_text()


def test_changes_to_code_and_retired_corrections(run):
    def change(word):
        edit("de.md", pseudo_text(word), f"Mein {word}")
        edit("a.md", f"{word} waits here.\n\n", "")
        edit("a.md", f"{word[0]}()", f"{word}()")

    Path("a.md").write_text(FILES["md"])
    assert (
        merged(
            lambda *more: run("a.md", "de.md", *more), lambda: change("Buoy"), lambda: change("Eel")
        )
        == 0
    )
    assert Path(".de.md.perpend-lock").read_text().count("Mein ") == 2
