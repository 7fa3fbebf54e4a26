"""Real files through the command on a real chat model. The texts are model-written."""

import re
from pathlib import Path

import polib
import pytest

pytestmark = pytest.mark.slow

CATALOG = """msgid "Save"
msgstr ""

msgid "A code has been sent to %(phone)s. Please check your messages."
msgstr ""

msgid "Do you want to sign out?"
msgstr ""
"""
CUES = ["The ferry that we took", "last summer is late.", "Can you see it?"]
PAGE = (
    "# Tides\n\nRun `tide --next` to see the [next high tide](t.md).\n\n```sh\ntide --next\n```\n"
)


def translated(perpend, name, text, to):
    Path(name).write_text(text, "utf-8")
    command = ("translate", name, "-o", f"{to}.{name}", "--from", "en", "--to", to, "--json")
    outcome = perpend(*command, "--model", "smollm3")
    assert outcome.status == 0, outcome.err
    return [row["text"] for row in outcome.rows], Path(f"{to}.{name}").read_text("utf-8")


def test_a_catalog(perpend):
    _, output = translated(perpend, "a.po", CATALOG, "de")
    save, code, question = (entry.msgstr for entry in polib.pofile(output))
    assert (save, "%(phone)s" in code) == ("Speichern", True)
    assert re.search(r"\bdu\b", question) and "Sie" not in code + question


def test_subtitles(perpend):
    cues = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{t}\n" for n, t in enumerate(CUES, 1))
    (first, second, third), output = translated(perpend, "a.srt", "\n".join(cues), "fr")
    assert not first.endswith(".") and second.endswith("retard.") and third.endswith("?")
    assert output.count("-->") == 3


def test_a_markdown_page(perpend):
    _, output = translated(perpend, "a.md", PAGE, "es")
    assert "marea" in output.lower()
    assert re.search(r"`tide --next`.*\[[^\]]+\]\(t\.md\)", output)
    assert output.endswith("```sh\ntide --next\n```\n")
