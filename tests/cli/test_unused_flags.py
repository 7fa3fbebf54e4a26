from pathlib import Path

import pytest

BILINGUAL = "--bilingual is ignored: it applies only to documents, subtitles and tables."
COLUMN = "--column is ignored: it applies only to tables."
SETTINGS = ("--from", "en", "--to", "de", "--model", "pseudo", "-q")


@pytest.fixture(autouse=True)
def sources(perpend):
    Path("app.json").write_text('{"save": "Save the file"}')
    Path("notes.txt").write_text("The tide is high.\n")
    Path("rows.csv").write_text("id,title\n1,The tide is high\n")


@pytest.mark.parametrize(
    ("inputs", "flag", "notice"),
    [
        (["app.json"], ["--bilingual"], BILINGUAL),
        (["notes.txt", "--format", "lines"], ["--bilingual"], BILINGUAL),
        (["--text", "The tide is high."], ["--bilingual"], BILINGUAL),
        (["-", "--format", "lines"], ["--bilingual"], BILINGUAL),
        (["notes.txt"], ["--column", "title"], COLUMN),
        (["--text", "The tide is high."], ["--column", "title"], COLUMN),
        (["-"], ["--column", "title"], COLUMN),
    ],
)
def test_an_unusable_flag_gets_one_line_and_changes_nothing(perpend, inputs, flag, notice):
    plain = perpend("translate", *inputs, *SETTINGS, stdin=b"The tide is high.\n")
    flagged = perpend("translate", *inputs, *flag, *SETTINGS, stdin=b"The tide is high.\n")
    assert (flagged.status, flagged.out) == (0, plain.out)
    assert flagged.err.splitlines() == [notice]


@pytest.mark.parametrize(
    "command", [["check", "app.json", "de.json"], ["terms", "app.json", "-o", "de.json"]]
)
def test_check_and_terms_give_the_line_too(perpend, command):
    Path("de.json").write_text('{"save": "Die Datei speichern"}')
    plain = perpend(*command, "--from", "en", "--to", "de")
    flagged = perpend(*command, "--from", "en", "--to", "de", "--column", "title")
    assert (flagged.status, flagged.out) == (0, plain.out)
    assert flagged.err.splitlines() == [COLUMN, *plain.err.splitlines()]


def test_several_files_get_the_line_once(perpend):
    done = perpend("translate", "app.json", "notes.txt", "--column", "title", *SETTINGS)
    assert (done.status, done.err.splitlines()) == (0, [COLUMN])


@pytest.mark.parametrize(
    "arguments",
    [
        ["app.json", "notes.txt", "--bilingual"],
        ["rows.csv", "notes.txt", "--column", "title"],
        ["rows.csv", "--bilingual"],
    ],
)
def test_a_flag_that_one_file_uses_gets_no_line(perpend, arguments):
    done = perpend("translate", *arguments, *SETTINGS)
    assert (done.status, done.err) == (0, "")


def test_a_setting_of_the_project_gets_no_line(perpend):
    Path("perpend.toml").write_text("bilingual = true\n")
    done = perpend("translate", "app.json", *SETTINGS)
    assert (done.status, done.err) == (0, "")
