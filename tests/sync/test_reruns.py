"""The lock: only what changed is translated, and what people wrote stays."""

import json
import shutil
from pathlib import Path

import docx
import pytest

from perpend.models.pseudo import pseudo_text
from tests.sync.support import PAGE, drafted, edit, german
from tests.tooling.chat import answer


def test_one_changed_string_of_a_thousand_is_all_that_is_asked(run, chat):
    strings = {f"key{n}": f"Harbour Master note {n}" for n in range(1000)}
    Path("en.json").write_text(json.dumps(strings, indent=1))
    run("en.json", "de.json")
    before = Path(".de.json.perpend-lock").read_text().splitlines()
    edit("en.json", "note 500", "word 500")
    assert run("en.json", "de.json").status == 0
    assert drafted(chat) == {"Harbour Master word 500"}
    assert german()["key500"] == pseudo_text("Harbour Master word 500")
    after = Path(".de.json.perpend-lock").read_text().splitlines()
    assert len(set(after) - set(before)) == 1


def test_a_new_or_changed_paragraph_leaves_its_neighbours_alone(page, chat):
    edit("a.md", "Boats wait for it.", "First comes the ebb.\n\nBoats wait for the flood.")
    assert page("--pack", "1").status == 0
    assert drafted(chat) == {
        "First comes the ebb.",
        "Boats wait for the flood.",
    }
    written = Path("de.md").read_bytes()
    assert (page().status, chat.requests, Path("de.md").read_bytes()) == (0, [], written)


def test_a_correction_in_a_catalog_stays_and_is_flagged_when_its_source_changes(catalog, chat):
    edit("de.json", pseudo_text("See you soon"), "Bis bald")
    assert catalog("--frozen").status == 0
    edit("en.json", "Hello", "Hi")
    assert catalog("--frozen").status == 1
    assert catalog("--redo").status == 0
    assert german() == {"hi": "Ĥí, {name}", "bye": "Bis bald"}

    edit("en.json", "soon", "tomorrow")
    for calls in (1, 0):  # The update that it offers is paid for once.
        row = catalog("--json").rows[1]
        assert (row["status"], row["text"], row["findings"][0]["check"]) == (
            "flagged",
            "Bis bald",
            "outdated",
        )
        assert (len(chat.requests), catalog("--frozen").status) == (calls, 1)
    edit("de.json", "bald", "morgen")
    assert catalog("--json").rows[1]["status"] == "kept"
    assert catalog("--frozen").status == 0


def test_a_correction_in_markdown_follows_its_paragraph(page):
    edit("de.md", pseudo_text("Boats wait for it."), "Die **Boote** warten darauf.")
    assert page("--frozen").status == 0
    edit("a.md", "# Tides\n", "# Tides\n\nA new opening.\n")
    assert page("--frozen").status == 1
    assert page().status == page("--frozen").status == 0
    assert (
        f"\n\nDie **Boote** warten darauf.\n\n{pseudo_text('Gulls')}" in Path("de.md").read_text()
    )

    edit("a.md", "Boats wait for it.", "Ships wait for it.")
    flagged = [row for row in page("--json").rows if row["status"] == "flagged"]
    assert [row["text"] for row in flagged] == ["Die **Boote** warten darauf."]
    assert page("--accept", f"outdated@{flagged[0]['id']}").status == page("--frozen").status == 0


def test_a_correction_in_a_po_file_follows_a_reworded_msgid(run):
    Path("a.pot").write_text('msgid "Save all changes"\nmsgstr ""\n')
    run("a.pot", "de.po")
    edit("de.po", pseudo_text("Save all changes"), "Alles sichern")
    edit("a.pot", "Save all changes", "Save all the changes")
    (row,) = run("a.pot", "de.po", "--json").rows
    assert (row["status"], row["text"]) == ("flagged", "Alles sichern")


def test_a_correction_whose_paragraph_is_removed_stays_in_the_lock(page):
    edit("de.md", pseudo_text("Gulls do not."), "Möwen nicht.")
    edit("a.md", "\nGulls do not.\n", "")
    assert "no longer have a place" in page().err
    assert "Möwen nicht." in Path(".de.md.perpend-lock").read_text()


@pytest.mark.parametrize(
    ("old", "new"), [(pseudo_text("Boats wait for it.") + "\n\n", ""), ("code", "Kode")]
)
def test_edits_outside_the_text_stay_when_the_source_changes(page, old, new):
    edit("de.md", old, new)
    edited = Path("de.md").read_text()
    edit("a.md", "Gulls", "Terns")
    assert page().status == 0
    merged = Path("de.md").read_text()
    assert merged == edited.replace(pseudo_text("Gulls"), pseudo_text("Terns"))
    assert page("--overwrite").status == 0
    assert Path("de.md.bak").read_text() == merged


def test_other_line_ends_from_a_checkout_are_no_edit(page, chat):
    for name in ("a.md", "de.md", ".de.md.perpend-lock"):
        Path(name).write_bytes(Path(name).read_bytes().replace(b"\n", b"\r\n"))
    assert page("--frozen").status == 0
    assert {row["origin"] for row in page("--json").rows} == {"lock"}


def test_a_change_to_code_alone_is_carried_over_without_a_call(page, chat):
    edit("a.md", "code", "new code")
    assert page("--frozen").status == 1
    assert (page().status, chat.requests) == (0, [])
    assert "new code" in Path("de.md").read_text()


def test_a_translation_that_was_there_first_is_kept(run, chat):
    Path("en.json").write_text('{"a": "Open the door", "b": "Close the door"}')
    Path("de.json").write_text('{"a": "Tür auf"}')
    run("en.json", "de.json")
    assert german() == {"a": "Tür auf", "b": pseudo_text("Close the door")}
    Path("a.md").write_text("One.\n\nTwo.\n")
    Path("de.md").write_text("Eins.\n\nTwo.\n")
    run("a.md", "de.md")
    assert Path("de.md").read_text() == "Eins.\n\nŢŵó.\n"


def test_a_copy_of_the_source_is_not_a_translation(run):
    Path("en.json").write_text('{"a": "Open the door"}')
    shutil.copy("en.json", "de.json")
    run("en.json", "de.json")
    assert german() == {"a": pseudo_text("Open the door")}


def test_a_deleted_entry_is_translated_again(catalog, chat):
    Path("de.json").write_text(json.dumps({"hi": german()["hi"]}))
    catalog()
    assert drafted(chat) == {"See you soon"}


def test_pseudo_text_never_passes_for_a_translation(run, chat):
    Path("a.md").write_text(PAGE)
    run("a.md", "de.md", "--model", "pseudo")
    assert {row["status"] for row in run("a.md", "de.md", "--json").rows} == {"ok"}


def test_another_language_replaces_a_models_work_but_not_a_persons(perpend, catalog, chat):
    french = ("translate", "en.json", "-o", "de.json", "--to", "fr", *chat.flags)
    assert {row["status"] for row in perpend(*french, "--json").rows} == {"ok"}
    edit("de.json", pseudo_text("See you soon"), "À bientôt")
    assert catalog().status == 2
    assert german()["bye"] == "À bientôt"


def test_a_new_glossary_term_redoes_the_segments_that_hold_it(page, chat):
    Path("terms.csv").write_text("en,de\ngull,Möwe\n")
    page("--glossary", "terms.csv")
    assert drafted(chat) == {"Gulls do not."}


def test_an_accepted_finding_lasts(perpend, run, chat):
    text = "To be, or not to be, that is the question."
    Path("a.txt").write_text(text)
    chat.script = lambda seen: answer(seen, str)
    assert run("a.txt", "de.txt").status == run("a.txt", "de.txt", "--frozen").status == 1
    assert perpend("check", "a.txt", "de.txt", "--to", "de").status == 1
    assert run("a.txt", "de.txt", "--accept", "untranslated@0").status == 0
    assert run("a.txt", "de.txt", "--redo").status == run("a.txt", "de.txt", "--frozen").status == 0
    assert perpend("check", "a.txt", "de.txt", "--to", "de", "--skip-check", "language").status == 0


def test_a_kill_between_output_and_lock_loses_nothing(page, chat):
    old = Path(".de.md.perpend-lock").read_bytes()
    edit("a.md", "Gulls do not.", "Gulls do not.\n\nNor do seals.")
    page()
    Path(".de.md.perpend-lock").rename(".de.md.perpend-lock.next")
    Path(".de.md.perpend-lock").write_bytes(old)
    assert {row["origin"] for row in page("--json").rows} == {"lock"}
    assert not Path(".de.md.perpend-lock.next").exists()


def test_an_edit_made_during_the_run_is_not_overwritten(page, chat):
    def meanwhile(seen):
        Path("de.md").write_text("Meine Fassung.\n")
        return answer(seen)

    chat.script = meanwhile
    assert "changed while" in page("--redo").err
    assert Path("de.md").read_text() == "Meine Fassung.\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"perpend-lock": 3', '"perpend-lock": 4', "newer"), ("\n", "\n<<<<<<< HEAD\n", "line 2")],
)
def test_a_lock_that_cannot_be_read_stops_the_run(page, old, new, cause):
    edit(".de.md.perpend-lock", old, new)
    outcome = page()
    assert outcome.status == 2
    assert cause in outcome.err


def test_a_correction_comes_back_with_its_key(catalog, chat):
    edit("de.json", pseudo_text("See you soon"), "Bis bald")
    whole = Path("en.json").read_text()
    Path("en.json").write_text('{"hi": "Hello, {name}"}')
    catalog()
    Path("en.json").write_text(whole)
    assert (catalog().status, chat.requests, german()["bye"]) == (0, [], "Bis bald")
    assert "retired" not in Path(".de.json.perpend-lock").read_text()


def test_paragraphs_stay_in_the_order_that_a_person_gave_them(page):
    boats, gulls = pseudo_text("Boats wait for it."), pseudo_text("Gulls do not.")
    edit("de.md", f"{boats}\n\n{gulls}", f"{gulls}\n\n{boats}")
    edit("a.md", "Boats", "Ships")
    assert page().status == 0
    assert Path("de.md").read_text().endswith(f"{gulls}\n\n{pseudo_text('Ships wait for it.')}\n")


def test_a_word_file_that_was_saved_again_keeps_its_corrections(run):
    def save(name, *texts):
        document = docx.Document()
        for text in texts:
            document.add_paragraph(text)
        document.save(name)

    save("a.docx", "Boats wait.", "Gulls do not.")
    run("a.docx", "de.docx")
    corrected = docx.Document("de.docx")
    corrected.paragraphs[1].text = "Möwen nicht."
    corrected.core_properties.author = "A reviewer"
    corrected.save("de.docx")
    assert run("a.docx", "de.docx").status == 0
    save("a.docx", "Ships wait.", "Gulls do not.")
    assert run("a.docx", "de.docx").status == 0
    assert [p.text for p in docx.Document("de.docx").paragraphs] == ["Šĥíṕš ŵáíţ.", "Möwen nicht."]
    assert docx.Document("de.docx").core_properties.author == "A reviewer"
    assert not Path("de.docx.bak").exists()


def test_cues_that_are_made_again_as_one_sentence_are_all_written(run, chat):
    timed = "1\n00:00:01,000 --> 00:00:03,000\n{}\n\n2\n00:00:04,000 --> 00:00:06,000\n{}\n"
    Path("a.srt").write_text(timed.format("If the tide turns,", "we sail at noon."))
    run("a.srt", "de.srt")
    edit("a.srt", "noon", "dusk")
    chat.script = lambda seen: answer(seen, lambda text: pseudo_text(text.replace("tide", "wind")))
    texts = [row["text"] for row in run("a.srt", "de.srt", "--json").rows]
    assert pseudo_text("wind") in texts[0]
    assert Path("de.srt").read_text() == timed.format(*texts)


TABLES = {
    "csv": "id,title\n1,A red kettle\n2,A blue pot\n",
    "tsv": "1\tIt is a red kettle.\n2\tA blue pot\n",
    "jsonl": '{"id": 1, "title": "A red kettle"}\n{"id": 2, "title": "A blue pot"}\n',
}


@pytest.mark.parametrize("suffix", TABLES)
def test_a_bilingual_table_needs_no_named_column(pseudo, suffix):
    source, output = Path(f"a.{suffix}"), Path(f"de.{suffix}")
    source.write_text(TABLES[suffix])
    named = pseudo(source, "-", "--bilingual", "--column", "2").out
    assert pseudo(source, "-", "--bilingual").out == named
    for flags in ((), (), ("--frozen",)):
        assert pseudo(source, output, "--bilingual", *flags).status == 0
        assert output.read_text() == named
    edit(source, "blue", "green")
    rows = pseudo(source, output, "--bilingual", "--json").rows
    assert [row["status"] for row in rows] == ["kept", "ok"]
    assert pseudo_text("A green pot") in output.read_text()


@pytest.mark.parametrize(
    "header, ending", [("id,title,note", ",Ask the shop about it"), ("Nummer,Titel", "")]
)
def test_a_table_is_kept_current_under_a_persons_columns(perpend, pseudo, header, ending):
    Path("a.csv").write_text(TABLES["csv"])
    pseudo("a.csv", "de.csv")
    _, *rows = Path("de.csv").read_text().splitlines()
    theirs = "\n".join([header, *(row + ending for row in rows), ""])
    Path("de.csv").write_text(theirs)
    assert pseudo("a.csv", "de.csv").status == 0
    assert Path("de.csv").read_text() == theirs
    assert perpend("check", "a.csv", "de.csv", "--from", "en", "--to", "de").status == 0


@pytest.mark.parametrize("suffix", ["csv", "md", "srt"])
def test_check_reads_only_the_translations_of_a_bilingual_file(perpend, pseudo, suffix):
    cue = "1\n00:00:01,000 --> 00:00:05,000\nBoats wait for the tide.\n"
    source, output = Path(f"a.{suffix}"), Path(f"de.{suffix}")
    source.write_text({**TABLES, "md": PAGE, "srt": cue}[suffix])
    pseudo(source, output, "--bilingual")
    check = "check", source, output, "--from", "en", "--to", "de", "--json"
    assert {len(row["findings"]) for row in perpend(*check).rows} == {0}
    edit(output, "é", "e")
    assert "bilingual and was edited" in perpend(*check).err


@pytest.mark.parametrize("flags", [(), ("--bilingual",)])
@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_rerun_with_other_columns_gives_what_a_first_run_would(pseudo, suffix, flags):
    rows = [{"title": "Red pot", "body": "It holds water"}, {"title": "Cup", "body": "For tea"}]
    lines = ["title,body", *(",".join(row.values()) for row in rows)]
    source, output = Path(f"a.{suffix}"), Path(f"de.{suffix}")
    source.write_text("\n".join(lines if suffix == "csv" else map(json.dumps, rows)) + "\n")
    for names in ("title", "body", "title body", "title", "title body", "body"):
        chosen = (*flags, *(f"--column={name}" for name in names.split()))
        done = pseudo(source, output, *chosen, "-q")
        assert (done.err, output.read_text()) == ("", pseudo(source, "-", *chosen).out), names
        assert pseudo(source, output, *chosen, "--frozen").status == 0


def test_a_persons_cell_returns_with_its_column(pseudo):
    Path("a.csv").write_text("id,title,body\n1,Red pot,It holds water\n")
    pseudo("a.csv", "de.csv", "--column", "title")
    edit("de.csv", f"1,{pseudo_text('Red pot')}", "7,Roter Topf")
    pseudo("a.csv", "de.csv", "--column", "body")
    assert Path("de.csv").read_text().endswith(f"Red pot,{pseudo_text('It holds water')}\n")
    assert "7,Roter Topf" in Path("de.csv.bak").read_text()
    pseudo("a.csv", "de.csv", "--column", "title", "--column", "body")
    assert Path("de.csv").read_text().endswith(f"Roter Topf,{pseudo_text('It holds water')}\n")
