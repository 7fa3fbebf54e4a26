"""A folder's files share the model, and are reported in order."""

import json
import threading
from pathlib import Path

from tests.tooling.chat import answer, source_of
from tests.tooling.server import error

FLAGS = ("--from", "en", "--strategy", "direct", "--json")


def folder(*names):
    Path("docs").mkdir()
    for name in names:
        Path("docs", f"{name}.md").write_text(f"Boat {name} waits.")


def test_a_slow_first_file_holds_up_only_the_report(perpend, chat):
    last_asked = threading.Event()

    def script(seen):
        if "Boat c" in source_of(seen):
            last_asked.set()
        return answer(seen) if last_asked.wait(30) else error(400)

    chat.script = script
    folder("a", "b", "c")
    Path("docs/bad.json").write_text("{")
    outcome = perpend("translate", "docs", "--to", "de", *FLAGS, *chat.flags)
    assert [(Path(row["file"]).stem, row["status"]) for row in outcome.rows] == [
        (name, "ok") for name in "abc"
    ]
    assert (outcome.status, "bad.json" in outcome.err) == (2, True)


def test_a_stop_ends_all_files_and_the_same_command_resumes(perpend, chat):
    folder("a", "b", "c")
    chat.script = lambda seen: error(429, code="insufficient_quota")
    assert perpend("translate", "docs", "--to", "de", *FLAGS, *chat.flags).status == 3
    chat.script = answer
    assert len(perpend("translate", "docs", "--to", "de", *FLAGS, *chat.flags).rows) == 3


def test_a_file_of_many_languages_gets_them_all(perpend, chat):
    Path("a.xcstrings").write_text('{"sourceLanguage": "en", "strings": {"Open the door": {}}}')
    assert perpend("translate", "a.xcstrings", "--to", "de,fr", *FLAGS, *chat.flags).status == 0
    strings = json.loads(Path("a.xcstrings").read_text())["strings"]
    assert list(strings["Open the door"]["localizations"]) == ["de", "fr"]
