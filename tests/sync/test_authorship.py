"""What a person wrote stays with its source, and nothing else passes for theirs."""

import json
import re
import shutil
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text
from perpend.sync.lock import read_lock
from perpend.system.storage import home
from tests.sync.support import PAGE, authors, drafted, edit, german
from tests.tooling.chat import answer, kind_of

BOATS, GULLS = pseudo_text("Boats wait for it."), pseudo_text("Gulls do not.")
XLIFF = {
    "1.2": '<xliff version="1.2"><file source-language="en" original="a"><body>\n<trans-unit id="a"><source>The ferry is late.</source></trans-unit>\n</body></file></xliff>',
    "2.0": '<xliff version="2.0" srcLang="en"><file id="f">\n<unit id="a"><segment><source>The ferry is late.</source></segment></unit>\n</file></xliff>',
}


def source(strings):
    Path("en.json").write_text(json.dumps(strings, indent=1))


def cues(*timed):
    return "".join(
        f"{n}\n00:00:{at:02},000 --> 00:00:{at:02},900\n{text}\n\n"
        for n, (at, text) in enumerate(timed, 1)
    )


def checks(outcome):
    return [finding["check"] for row in outcome.rows for finding in row["findings"]]


def test_a_few_translations_among_copies_stay(run):
    strings = {f"k{n}": f"Pier {n}" for n in range(40)}
    source(strings)
    Path("de.json").write_text(json.dumps(strings | {"k3": "Steg drei", "k9": "Steg neun"}))
    assert "who wrote 2 of" in run("en.json", "de.json").err
    translated = {key: pseudo_text(text) for key, text in strings.items()}
    assert german() == translated | {"k3": "Steg drei", "k9": "Steg neun"}


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("other", [{}, {"x": "{n, plural, one {# boat} other {# boats}}"}])
def test_a_string_that_changes_kind_is_translated_afresh(run, corrected, order, other):
    old, new = ["Oars left", "Stock: {n, plural, one {# oar} other {# oars}}"][::order]
    source({"oars": old} | other)
    run("en.json", "de.json")
    if corrected:
        edit("de.json", pseudo_text("Oars" if order == 1 else "oars"), "Ruder")
    source({"oars": new} | other)
    outcome = run("en.json", "de.json", "--json")
    assert {row["status"] for row in outcome.rows if row["id"].startswith("oars")} == {"ok"}
    assert "Ruder" not in german()["oars"]
    retired = read_lock(Path(".de.json.perpend-lock")).retired
    assert ["Ruder" in entry.text for entry in retired] == [True] * corrected


def test_a_removed_plural_of_a_model_is_not_kept_as_a_persons(run):
    source({"a": "Open", "x": "{n, plural, one {# boat} other {# boats}}"})
    run("en.json", "de.json")
    source({"a": "Open"})
    run("en.json", "de.json")
    assert (german(), read_lock(Path(".de.json.perpend-lock")).retired) == (
        {"a": pseudo_text("Open")},
        [],
    )


@pytest.mark.parametrize("inserted", [1, 3, 5])
@pytest.mark.parametrize("corrected", [2, 4])
@pytest.mark.parametrize("suffix", ["srt", "csv"])
def test_a_correction_stays_with_its_own_twin(run, suffix, corrected, inserted):
    def file(*timed):
        rows = "text,id\n" + "".join(f"{text},{at}\n" for at, text in timed)
        return cues(*timed) if suffix == "srt" else rows

    def output(*times):
        return file(*((at, "Ja." if at == corrected else pseudo_text("Yes.")) for at in times))

    a, de = Path(f"a.{suffix}"), Path(f"de.{suffix}")
    a.write_text(file((2, "Yes."), (4, "Yes.")))
    run(a, de)
    de.write_text(output(2, 4))
    times = sorted((2, 4, inserted))
    a.write_text(file(*((at, "Yes.") for at in times)))
    assert checks(run(a, de, "--json")) == []
    assert de.read_text() == output(*times)


def test_twins_that_cannot_be_told_apart_keep_the_text_and_say_so(run):
    Path("a.md").write_text("Yes.\n\nYes.\n")
    run("a.md", "de.md")
    Path("de.md").write_text(f"Ja.\n\n{pseudo_text('Yes.')}\n")
    Path("a.md").write_text("Yes.\n\nYes.\n\nYes.\n")
    assert checks(run("a.md", "de.md", "--json")) == ["unclear"]
    assert Path("de.md").read_text().count("Ja.") == 1
    assert run("a.md", "de.md", "--frozen").status == 1
    run("a.md", "de.md", "--accept", "unclear")
    assert run("a.md", "de.md", "--frozen").status == 0


def test_a_correction_follows_its_item_of_an_array(run, chat):
    source({"steps": ["Cast off", "Row out", "Drop anchor"]})
    run("en.json", "de.json")
    edit("de.json", pseudo_text("Row out"), "Hinausrudern")
    source({"steps": ["Bail first", "Cast off", "Row out", "Drop anchor"]})
    assert authors(run("en.json", "de.json", "--json")) == ["Hinausrudern"]
    assert german()["steps"] == [
        *map(pseudo_text, ("Bail first", "Cast off")),
        "Hinausrudern",
        pseudo_text("Drop anchor"),
    ]
    assert drafted(chat) == {"Bail first"}


def test_an_item_inserted_in_both_files_shifts_nobodys_work(run):
    source({"steps": ["Cast off", "Row out"]})
    run("en.json", "de.json")
    steps = ["Erst schöpfen", *german()["steps"]]
    source({"steps": ["Bail first", "Cast off", "Row out"]})
    Path("de.json").write_text(json.dumps({"steps": steps}))
    assert [row["origin"] for row in run("en.json", "de.json", "--json").rows] == [
        "found",
        "lock",
        "lock",
    ]
    assert german()["steps"] == steps


def test_a_correction_leaves_a_reused_key_even_if_the_new_text_fails(catalog, chat):
    edit("de.json", pseudo_text("See you soon"), "Bis bald")
    reused = "The harbour is closed for the winter."
    source({"hi": "Hello, {name}", "bye": reused, "farewell": "See you soon"})
    chat.script = lambda seen: answer(seen, str)
    assert catalog().status == 1
    assert (german()["bye"], german()["farewell"]) == (reused, "Bis bald")
    chat.script = answer
    assert authors(catalog("--json")) == ["Bis bald"]
    assert german()["bye"] == pseudo_text(reused)


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.po", 'msgid "The ferry is late."\nmsgstr ""\n', "#, fuzzy\n", ""),
        ("a.xlf", XLIFF["1.2"], "needs-review-translation", "final"),
        ("a.xlf", XLIFF["2.0"], 'state="translated"', 'state="final"'),
        (
            "a.xcstrings",
            '{"sourceLanguage": "en", "strings": {"The ferry is late.": {}}}',
            "needs_review",
            "translated",
        ),
    ],
)
def test_an_approval_in_another_editor_lasts(run, chat, name, text, old, new):
    Path(name).write_text(text)
    Path("terms.csv").write_text("en,de\nferry,Schiff\n")
    run(name, f"de-{name}")
    assert authors(run(name, f"de-{name}", "--json")) == []
    edit(f"de-{name}", old, new)
    approved = Path(f"de-{name}").read_bytes()
    assert len(authors(run(name, f"de-{name}", "--redo", "--glossary", "terms.csv", "--json"))) == 1
    assert (chat.requests, Path(f"de-{name}").read_bytes()) == ([], approved)


def test_an_outdated_unit_asks_for_review_and_a_new_approval_settles_it(run):
    Path("a.xlf").write_text(XLIFF["1.2"])
    run("a.xlf", "de.xlf")
    edit("de.xlf", "needs-review-translation", "final")
    edit("a.xlf", "late", "early")
    for _ in range(2):
        assert checks(run("a.xlf", "de.xlf", "--json")) == ["outdated"]
    edit("de.xlf", "needs-review-translation", "final")
    assert run("a.xlf", "de.xlf", "--frozen").status == 0


@pytest.mark.parametrize("same_machine", [True, False])
def test_a_stale_output_without_its_lock_is_not_a_persons(page, same_machine):
    Path(".de.md.perpend-lock").unlink()
    if not same_machine:
        shutil.rmtree(home() / "outputs")
    edit("a.md", "Gulls do not.", "Terns dive.")
    assert page("--frozen").status == 1
    outcome = page("--json")
    assert authors(outcome) == []
    assert outcome.rows[-1]["text"] == (pseudo_text("Terns dive.") if same_machine else GULLS)
    assert ("no lock says who wrote" in outcome.err) != same_machine


@pytest.mark.parametrize("name", ["de.md", "de.json"])
def test_a_stale_output_from_a_merge_is_translated_again(page, catalog, name):
    run, old = page if name == "de.md" else catalog, Path(name).read_bytes()
    edit("a.md", "Gulls do not.", "Terns dive.")
    edit("en.json", "See you soon", "Terns dive.")
    run()
    new = Path(name).read_bytes()
    Path(name).write_bytes(old)
    assert run("--frozen").status == 1
    assert (authors(run("--json")), Path(name).read_bytes()) == ([], new)


def test_source_text_in_the_output_is_not_a_persons(page):
    edit("de.md", pseudo_text("The sea rises *twice* a day."), "The sea rises *twice* a day.")
    edit("de.md", GULLS, "Gulls do not.")
    assert page("--frozen").status == 1
    outcome = page("--json")
    assert [row["status"] for row in outcome.rows] == ["kept", "ok", "kept", "flagged"]
    assert (authors(outcome), checks(outcome), page("--frozen").status) == ([], ["unclear"], 1)


def test_an_output_that_lacks_a_paragraph_is_not_up_to_date(page):
    edit("de.md", f"{BOATS}\n\n", "")
    assert page("--frozen").status == 1


def test_pseudo_text_is_out_of_date_for_any_other_model(run):
    Path("a.md").write_text(PAGE)
    run("a.md", "de.md", "--model", "pseudo")
    assert run("a.md", "de.md", "--frozen", "--model", "pseudo").status == 0
    assert run("a.md", "de.md", "--frozen").status == 1


@pytest.mark.parametrize(
    "changes",
    [
        {"Gulls do not.": "Terns dive."},
        {"code": "more\n\ncode"},
        {"Boats wait for it.": "Boats wait for it.\n\n## Birds", "# Tides": "# The tides"},
    ],
)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# Ţ", "> Vom Übersetzer.\n\n# Ţ"),
        ("```\ncode", "Vom Übersetzer.\n\n```\ncode"),
        (BOATS, f"## Vom Übersetzer\n\nNoch eins.\n\n{BOATS}"),
        (f"{GULLS}\n", f"{GULLS}\n\nVom Übersetzer.\n\n```\nKode\n```\n"),
    ],
)
def test_a_translators_own_paragraph_stays_and_changes_still_arrive(page, old, new, changes):
    edit("de.md", old, new)
    assert page("--frozen").status == 0
    expected = Path("de.md").read_text()
    for was, now in changes.items():
        edit("a.md", was, now)
        assert page().status == page("--frozen").status == 0
        written = (was, now) if was == "code" else map(pseudo_text, (was, now))
        expected = expected.replace(*written)
        assert Path("de.md").read_text() == expected


@pytest.mark.parametrize(
    ("name", "text", "before", "note"),
    [
        (
            "a.srt",
            cues((1, "Boats wait."), (5, "Gulls fly.")),
            "2\n",
            "2\n00:00:03,000 --> 00:00:04,000\nVon mir.\n\n",
        ),
        (
            "a.html",
            "<body>\n<p>Boats wait.</p>\n<p>Gulls fly.</p>\n</body>\n",
            "</body>",
            "<aside>\n<p>Von mir.</p>\n</aside>\n",
        ),
        ("a.csv", "id,text\n1,Boats wait.\n2,Gulls fly.\n", "2,", "9,Von mir.\n"),
        ("a.po", 'msgid "Gulls fly."\nmsgstr ""\n', 'msgid ""', "# Von mir.\n"),
        ("a.yml", "# Ours\na: Boats wait.\nb: Gulls fly.\n", "# Ours", "# Von mir.\n"),
        ("a.strings", '/* A bird */\n"b" = "Gulls fly.";\n', "/* A", "/* Von mir. */\n"),
        (
            "a.xml",
            '<?xml version="1.0"?>\n<resources>\n<string name="b">Gulls fly.</string>\n</resources>\n',
            "<resources>",
            "<!-- Von mir. -->\n",
        ),
        (
            "a.xlf",
            XLIFF["1.2"].replace("The ferry is late.", "Gulls fly."),
            "<xliff",
            "<!-- Von mir. -->\n",
        ),
    ],
)
def test_a_translators_own_lines_stay_in_each_format(run, name, text, before, note):
    output = Path(f"de-{name}")
    Path(name).write_text(text)
    run(name, output)
    output.write_text(output.read_text().replace(before, note + before, 1))
    for old, new in (("Gulls", "Terns"), ("Terns", "Skuas")):
        edit(name, old, new)
        assert run(name, output).status == 0
        assert output.read_text().count(note + before) == 1
        assert pseudo_text(f"{new} fly.") in output.read_text()


def test_a_note_beside_a_rewritten_paragraph_keeps_both_and_says_so(page):
    edit("de.md", BOATS, "Die Boote warten.\n\nEin Zusatz.")
    edit("a.md", "Gulls", "Terns")
    assert checks(page("--json")) == ["unclear"]
    assert (
        f"Die Boote warten.\n\nEin Zusatz.\n\n{pseudo_text('Terns')}" in Path("de.md").read_text()
    )


def test_a_note_outlives_the_paragraph_that_it_followed(page):
    edit("de.md", GULLS, f"{GULLS}\n\nEin Zusatz.")
    edit("a.md", "\nGulls do not.\n", "")
    page()
    assert Path("de.md").read_text().endswith(f"{BOATS}\n\nEin Zusatz.\n")


def test_a_corrected_heading_keeps_one_anchor(run):
    Path("a.md").write_text("# Tides\n\nSee [above](#tides).\n")
    run("a.md", "de.md")
    edit("de.md", pseudo_text("Tides"), "Gezeiten")
    edit("a.md", "See", "Look")
    run("a.md", "de.md")
    assert Path("de.md").read_text().startswith('# <a id="tides"></a>Gezeiten\n')


def test_each_overwrite_keeps_its_own_backup(page):
    for text in ("Erste Fassung.", "Zweite Fassung."):
        edit("de.md", GULLS, text)
        assert re.search(r"kept as de\.md\.bak", page("--overwrite").err)
    assert "Erste" in Path("de.md.bak").read_text()
    assert "Zweite" in Path("de.md.bak.2").read_text()


def test_an_update_is_offered_from_a_persons_wording(perpend, catalog, chat):
    edit("de.json", pseudo_text("See you soon"), "Bis bald")
    edit("en.json", "soon", "tomorrow")
    chat.script = lambda seen: answer(seen, lambda text: "Bis morgen")
    row = catalog("--json").rows[1]
    (asked,) = chat.requests
    assert (kind_of(asked), "Bis bald" in asked.prompt, row["usage"]["calls"]) == ("dtg", True, 1)
    shutil.rmtree(home() / "outputs")
    for each in (row, catalog("--json").rows[1]):
        assert [(c["origin"], c["text"]) for c in each["candidates"]] == [("update", "Bis morgen")]
    assert (chat.requests, german()["bye"]) == ([], "Bis bald")
    taken = catalog("--accept", "update@bye", "--redo", "--json").rows[1]
    assert (taken["text"], taken["origin"], taken["model"]) == (
        "Bis morgen",
        "update",
        chat.settings["model"],
    )
    assert (german()["bye"], catalog("--frozen").status) == ("Bis morgen", 0)


def test_a_model_that_cannot_refine_offers_a_plain_draft(catalog, chat, monkeypatch):
    monkeypatch.setattr(
        "perpend.models.base.Model.follows", lambda self, purpose: purpose == "draft"
    )
    edit("de.json", pseudo_text("See you soon"), "Bis bald")
    edit("en.json", "soon", "tomorrow")
    (offered,) = catalog("--json").rows[1]["candidates"]
    assert (offered["text"], list(map(kind_of, chat.requests))) == (
        pseudo_text("See you tomorrow"),
        ["draft"],
    )


def test_a_whole_translation_that_was_there_first_keeps_its_bytes(run):
    Path("a.md").write_text("Boats wait for it.\n")
    Path("de.md").write_text("Die Boote\nwarten darauf.\n")
    assert run("a.md", "de.md").status == run("a.md", "de.md", "--frozen").status == 0
    assert Path("de.md").read_text() == "Die Boote\nwarten darauf.\n"


def test_a_catalog_keeps_its_own_order_until_the_source_adds_something(catalog):
    ordered = json.dumps(german(), sort_keys=True, ensure_ascii=False)
    Path("de.json").write_text(ordered)
    assert (catalog().status, Path("de.json").read_text()) == (0, ordered)
    edit("en.json", "{\n", '{"seats": 12,\n')
    assert (catalog().status, german()["seats"]) == (0, 12)


def test_an_update_is_offered_for_a_cue_in_the_middle_of_a_sentence(run, chat):
    Path("a.srt").write_text(cues((1, "If the tide turns"), (2, "before noon,"), (3, "we sail.")))
    run("a.srt", "de.srt")
    Path("de.srt").write_text(re.sub(r"(02,900\n).*", r"\1vor Mittag,", Path("de.srt").read_text()))
    corrected = Path("de.srt").read_text()
    edit("a.srt", "noon", "dusk")
    (offered,) = run("a.srt", "de.srt", "--json").rows[1]["candidates"]
    assert (offered["text"], Path("de.srt").read_text()) == (pseudo_text("before dusk,"), corrected)
    assert ["vor Mittag," in seen.prompt for seen in chat.requests] == [True]
