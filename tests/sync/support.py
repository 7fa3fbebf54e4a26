import json
import subprocess
from pathlib import Path

from tests.tooling.chat import kind_of, source_of

PAGE = "# Tides\n\nThe sea rises *twice* a day.\n\n```\ncode\n```\n\nBoats wait for it.\n\nGulls do not.\n"


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def git(*arguments, check=True):
    author = ("-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false")
    done = subprocess.run(["git", *author, *arguments], capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.returncode


def drafted(chat):
    """The texts that the model was asked to translate."""
    return {source_of(seen) for seen in chat.requests if kind_of(seen) != "review"}


def german():
    return json.loads(Path("de.json").read_text())


def authors(outcome):
    """The texts that a run has marked as people's."""
    return [row["text"] for row in outcome.rows if row["origin"] == "person"]
