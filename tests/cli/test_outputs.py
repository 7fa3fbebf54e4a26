"""An output with no lock is written anew, and still never costs a person's work."""

from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from tests.tooling.chat import answer
from tests.tooling.server import Answer

TEXT, THEIRS = "The ferry is late.\n", "Die Fähre kommt später.\n"
MODES = {"text": ("--text", TEXT.strip()), "lines": ("a.txt", "--format", "lines")}


@pytest.fixture(params=MODES)
def translate(request, perpend, chat):
    Path("a.txt").write_text(TEXT)
    flags = ("--from", "en", "--to", "de", "-o", "out.txt", "--no-cache", *chat.flags)
    return lambda *more: perpend("translate", *MODES[request.param], *flags, *more)


def contents():
    return {path.name: path.read_text("utf-8") for path in Path().glob("out.txt*")}


def test_its_own_output_is_replaced_without_a_copy(translate, chat):
    chat.script = lambda seen: answer(seen, lambda text: THEIRS.strip())
    translate()
    chat.script = answer
    assert translate().status == 0
    assert contents() == {"out.txt": pseudo_text(TEXT)}


def test_a_file_of_unknown_origin_is_kept_as_a_copy(translate):
    Path("out.txt").write_text(THEIRS, "utf-8")
    Path("out.txt.bak").write_text("Older")
    assert "kept as out.txt.bak.2" in translate().err
    copies = {"out.txt.bak": "Older", "out.txt.bak.2": THEIRS}
    assert contents() == {"out.txt": pseudo_text(TEXT)} | copies


def test_an_edited_output_is_refused_before_any_call(translate, chat):
    translate()
    Path("out.txt").write_text(THEIRS, "utf-8")
    calls, refused = len(chat.requests), translate()
    assert (refused.status, "it was edited" in refused.err, len(chat.requests)) == (2, True, calls)
    assert contents() == {"out.txt": THEIRS}
    assert translate("--overwrite").status == 0
    assert contents() == {"out.txt": pseudo_text(TEXT), "out.txt.bak": THEIRS}


def test_an_output_with_a_lock_is_refused(translate, perpend):
    perpend("translate", "a.txt", "--to", "de", "-o", "out.txt", "--model", "pseudo")
    assert "its lock" in translate().err


def test_an_edit_during_the_run_is_not_lost(translate, chat):
    translate()
    output = Path("out.txt").resolve()
    chat.script = lambda seen: (output.write_text(THEIRS, "utf-8"), answer(seen))[1]
    translate()
    assert THEIRS in contents().values()


def test_a_server_that_reports_no_usage_is_named_once(perpend, chat):
    chat.script = lambda seen: Answer(answer(seen), usage={})
    said = perpend("translate", "--text", TEXT, "--to", "de", "--price", "1,1", *chat.flags).err
    assert (said.count("reported no usage"), "0 tokens" in said, "$" in said) == (1, False, False)
