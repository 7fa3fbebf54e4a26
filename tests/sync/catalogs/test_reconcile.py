"""A catalog that people keep: its own keys, its arrays, gettext's guesses, and the first day."""

import gc
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from perpend.formats.catalogs.po import syntax
from perpend.models.pseudo import pseudo_text
from tests.sync.support import drafted, edit, german

LONG = "The harbour closes at dusk, so bring every boat in early and tie it to the long pier."


def write(source, theirs=None):
    for name, content in (("en.json", source), ("de.json", theirs)):
        if content:
            Path(name).write_text(json.dumps(content, indent=1, ensure_ascii=False))


def template(*texts):
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    entries = (f'\n#: a.py:{len(texts)}{n}\nmsgid "{t}"\nmsgstr ""\n' for n, t in enumerate(texts))
    Path("a.pot").write_text(header + "".join(entries))


def test_a_key_of_the_translation_alone_stays_but_one_that_the_source_drops_goes(pseudo):
    write({"a": "Oar", "b": "Sail"}, {"a": "Ruder", "own": "Eigen", "b": "Segel"})
    pseudo("en.json", "de.json")
    write({"a": "Oar", "c": "Mast of oak"})
    pseudo("en.json", "de.json")
    assert german() == {"a": "Ruder", "own": "Eigen", "c": pseudo_text("Mast of oak")}
    assert pseudo("en.json", "de.json", "--frozen").status == 0


def test_arrays_of_different_lengths_are_aligned(pseudo):
    write(
        {"steps": ["Board at 9", "Check all 12 ropes twice over", "Sail at 10"]},
        {"steps": ["Einsteigen um 9", "Abfahrt um 10"]},
    )
    pseudo("en.json", "de.json")
    new = pseudo_text("Check all 12 ropes twice over")
    assert german()["steps"] == ["Einsteigen um 9", new, "Abfahrt um 10"]


def test_a_table_of_contents_is_paired_by_its_paths(pseudo):
    item = "- local: {}\n  title: {}\n".format
    Path("en.yml").write_text(item("unit/oars", "Oars") + item("unit/sails", "Sails"))
    Path("de.yml").write_text(item("unit/sails", "Segel"))
    pseudo("en.yml", "de.yml")
    assert Path("de.yml").read_text() == item("unit/oars", "Óáŕš") + item("unit/sails", "Segel")


def test_a_fuzzy_guess_is_translated_with_the_old_text_as_an_example(run, chat):
    template("Open the hatch")
    guess = '#, fuzzy\n#| msgid "Open the door"\nmsgid "Open the hatch"\nmsgstr "Tür öffnen"\n'
    Path("de.po").write_text(guess)
    assert run("a.pot", "de.po", "--frozen").status == 1
    run("a.pot", "de.po")
    assert drafted(chat) == {"Open the hatch"}
    assert "Tür öffnen" in str(chat.requests[0].body["messages"])
    assert pseudo_text("Open the hatch") in Path("de.po").read_text()


@pytest.mark.skipif(not shutil.which("msgmerge"), reason="needs gettext")
def test_msgmerge_changes_nothing_after_a_run(pseudo):
    def merged():
        return subprocess.check_output(["msgmerge", "-q", "de.po", "a.pot"], text=True)

    template("Oar", "Sail")
    pseudo("a.pot", "de.po")
    Path("de.po").write_text(merged())
    template("Oar", LONG, "Sail")
    Path("a.pot").write_bytes(subprocess.check_output(["msgcat", "a.pot"]))
    pseudo("a.pot", "de.po")
    assert Path("de.po").read_text() == merged()
    assert "a.py:32" in merged()


def test_peoples_findings_are_listed_once_and_fail_only_when_the_string_changes(perpend, pseudo):
    def check():
        return perpend("check", "en.json", "de.json", "--from", "en", "--to", "de").status

    write({"a": "Hello, {name}", "b": "Sail"}, {"a": "Hallo, {Name}"})
    assert check() == 1
    assert "{name} is missing" in pseudo("en.json", "de.json").err
    assert "{name} is missing" not in pseudo("en.json", "de.json").err
    assert check() == pseudo("en.json", "de.json", "--frozen").status == 0
    edit("en.json", "Hello", "Hi")
    pseudo("en.json", "de.json", "--accept", "outdated")
    assert check() == 1
    edit("de.json", "Hallo", "Moin")
    assert check() == 1
    pseudo("en.json", "de.json", "--accept", "placeholders")
    assert check() == 0


def test_what_the_review_found_reaches_later_runs(run, chat):
    write({"a": "Boats wait for the tide."})
    run("en.json", "de.json")
    finding = '"findings": [{"check": "question", "severity": "major", "message": "Which tide?"}]'
    edit(".de.json.perpend-lock", '"reviewed": true', f'"reviewed": true, {finding}')
    for _ in range(2):
        (row,) = run("en.json", "de.json", "--json").rows
        assert (row["reviewed"], row["findings"][0]["message"]) == (True, "Which tide?")
        assert chat.requests == []


def test_a_po_run_parses_each_file_once_and_its_new_output_to_prove_it(perpend, monkeypatch):
    parsed, parse = [], syntax._parse
    monkeypatch.setattr(syntax, "_parse", lambda data: parsed.append(data) or parse(data))
    source, output = Path("en.pot"), Path("de.po")
    command = ("translate", source, "-o", output, "--to", "de", "--model", "pseudo")
    source.write_text('msgid "The ferry leaves at %s."\nmsgstr ""\n')
    assert perpend(*command).status == 0
    assert parsed == [source.read_bytes(), old := output.read_bytes()]

    gc.collect()  # The first run's files are let go, as they are when its process ends.
    parsed.clear()
    source.write_text(source.read_text() + '\nmsgid "Mind the gap."\nmsgstr ""\n')
    assert perpend(*command).status == 0
    # The new text is parsed once to find the changed entries, and once as the proof.
    assert parsed == [source.read_bytes(), old, output.read_bytes(), output.read_bytes()]
