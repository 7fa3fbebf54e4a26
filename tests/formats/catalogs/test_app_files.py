"""Catalogs as frameworks write them: keys, line ends, shortcuts, sections and plural rules."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from perpend.engine.wholewords import simplify
from perpend.types import Segment
from tests.formats.catalogs.support import (
    PO_HEADER,
    XLIFF,
    existing,
    icu_tree,
    read,
    sources,
    translate,
    write,
    xml_tree,
)


def unit(id, source, target):
    return f'<trans-unit id="{id}"><source>{source}</source><target>{target}</target></trans-unit>'


def targets(text):
    return {each[0].text: "".join(each[1].itertext()) for each in xml_tree(text).iter("trans-unit")}


SHED = unit(1, "shed.closed", "The shed is closed") + unit(2, "shed.size", "42")


@pytest.mark.parametrize("declared", ["", ' target-language="en"'])
def test_an_xliff_source_that_is_a_key_stays_and_its_english_is_translated(declared):
    document = read("xliff", XLIFF.format(declared, SHED), "de")
    assert [(s.key, s.text, s.existing) for s in document.segments] == [
        ("shed.closed", "The shed is closed", None)
    ]
    assert targets(write(document, {"1": "Zu"})) == {"shed.closed": "Zu", "shed.size": "42"}
    assert document.target_language is None


def test_units_with_keys_are_paired_by_key_and_not_by_number():
    theirs = XLIFF.format(' target-language="de"', unit(2, "shed.closed", "Zu"))
    document = read("xliff", XLIFF.format("", SHED), "de", theirs)
    assert existing(document) == {"1": "Zu"}
    assert [each.get("id") for each in xml_tree(write(document, {})).iter("trans-unit")] == [*"12"]


def test_a_file_with_keys_in_the_target_language_holds_translations():
    theirs = XLIFF.format(' target-language="de"', unit(1, "shed.closed", "Zu"))
    assert existing(read("xliff", theirs, "de")) == {"1": "Zu"}


@pytest.mark.parametrize("count", ["#", '<x id="INTERPOLATION"/>'])
def test_an_icu_plural_in_xliff_gets_the_forms_of_its_language(count):
    message = f"{{n, plural, one {{{count} oar}} other {{{count} oars}}}}"
    source = XLIFF.format("", f'<trans-unit id="a"><source>{message}</source></trans-unit>')
    output = translate("xliff", source, "pl")
    (target,) = xml_tree(output).iter("target")
    assert [*icu_tree("".join(target.itertext()))[0]["options"]] == ["one", "few", "many", "other"]
    assert len(target) == (0 if count == "#" else 4)
    assert len(existing(read("xliff", source, "pl", output))) == 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("resx", '<root>\n<data name="a"><value>One\ntwo</value></data></root>'),
        ("xliff", XLIFF.format("", unit("a", "One\ntwo", ""))),
        ("qt", "<TS>\n<context><message><source>One\ntwo</source></message></context></TS>"),
        ("stringsdict", "<plist>\n<dict><key>a</key><dict><key>b</key><string>One\ntwo</string>"
         "</dict></dict></plist>"),
        ("fluent", "# Note\na = One\n    two\nb = Three\n"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_line_ends_within_a_value_are_the_files(name, text, newline):
    saved = text.replace("\n", newline)
    assert translate(name, saved) == translate(name, text).replace("\n", newline)


@pytest.mark.parametrize(
    ("label", "key"),
    [("Sichern", "S"), ("Ablassen", "s"), ("Öffnen", "f"), ("Сохранить", "С"), ("保存", "S")],
)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("fluent", "save =\n    .label = {}\n    .accesskey = {}\n"),
        ("properties", "# é\nsave.label={}\nsave.accesskey={}\n"),
    ],
)
def test_an_access_key_is_a_letter_of_the_translated_label(name, text, label, key):
    document = read(name, text.format("Save", "S"), "de")
    assert sources(document) == {"save.label": "Save"}
    assert write(document, {"save.label": label}) == text.format(label, key)


def test_a_translators_access_key_stays():
    text = "save =\n    .label = {}\n    .accesskey = {}\n".format
    document = read("fluent", text("Save", "S"), "de", text("Sichern", "h"))
    assert write(document, {}) == text("Sichern", "h")
    assert write(document, {"save.label": "Speichern"}) == text("Speichern", "h")


@pytest.mark.parametrize(
    "text",
    [
        "Drag&drop your files",
        "Copy&Paste",
        "Buy salt&pepper here",
        "Links open in _blank by default",
        "Move it into _site.",
        "The _posts folder",
        "Add ?a=1&b=2",
    ],
)
def test_a_marker_that_is_text_stays_where_it_is(text):
    assert simplify(Segment(text), (), catalog=True)[0].text == text


@pytest.mark.parametrize(
    "text", ["Save &As", "Pre&ferences", "Open Con&taining Folder", "Move to _top", "_open"]
)
def test_a_shortcuts_marker_is_hidden(text):
    plain = text.replace("&", "").replace("_", "")
    assert simplify(Segment(text), (), catalog=True)[0].text == plain


def test_android_falls_back_for_what_is_not_translated(perpend, chat):
    lines = [
        "<resources>",
        '    <string name="app" translatable="false">Quay</string>',
        '    <string name="row">Row</string>',
        "    <!-- Shown when it rains. -->",
        '    <string name="wet">Wet deck</string>',
        "</resources>",
    ]
    Path("strings.xml").write_text("\n".join(lines))
    flags = ("--from", "en", "--to", "de", "-o", "de.xml", "--pack", "1", "--strategy", "direct")
    chat.script = lambda seen: "" if "Wet deck" in seen.prompt else "Rudern"
    assert perpend("translate", "strings.xml", *flags, *chat.flags).status == 1
    rowed = lines[2].replace("Row", "Rudern")
    assert Path("de.xml").read_text().split("\n") == [lines[0], rowed, lines[5]]
    chat.script = lambda seen: "Nasses Deck"
    assert perpend("translate", "strings.xml", *flags, "--retry-failed", *chat.flags).status == 0
    assert [each.text for each in xml_tree(Path("de.xml").read_text()).iter("string")] == [
        "Rudern",
        "Nasses Deck",
    ]


@pytest.mark.parametrize(
    ("name", "frame", "comment", "entry"),
    [
        ("android", "<resources>\n{}</resources>", "<!-- {} -->", '<string name="{}">Row</string>'),
        ("strings", "{}", "/* {} */", '"{}" = "Row";'),
        ("properties", "{}", "# {}", "{}=Row"),
    ],
)
def test_a_sections_comment_is_about_all_its_entries(name, frame, comment, entry):
    lines = ["#Boats", "a", "b", "", "c", "#%s is a name.", "d", "", "#Tides", "", "e", "f", "g"]
    text = "\n".join(
        line and (comment.format(line[1:]) if line[0] == "#" else entry.format(line))
        for line in lines
    )
    notes = [each.note for each in read(name, frame.format(text)).segments]
    assert notes == [*["Section: Boats"] * 2, "", "%s is a name.", *["Section: Tides"] * 3]


def test_a_fluent_group_comment_is_about_all_its_messages():
    text = "## Boats\n\na = Row\n# Verb\nb = Row\n\n##\n\nc = Row\n"
    notes = [" ".join(each.note.split()) for each in read("fluent", text).segments]
    assert notes == ["Section: Boats", "Section: Boats Verb", ""]


def test_gettext_doubles_apostrophes_only_for_javas_messages():
    entries = (f'#, java-format\nmsgid "{text}"\nmsgstr ""\n\n' for text in ("The {0}", "Oar"))
    source = PO_HEADER + "".join(entries)
    output = write(read("po", source, "fr"), {"The {0}": "L'an <x1/>", "Oar": "L'aviron"})
    assert "L''an {0}" in output and "L'aviron" in output
    assert existing(read("po", source, "fr", output))["The {0}"] == "L'an {0}"


CHOICE = "a=Has {0,choice,0#no oar|1<{0} oars}\n"
FRENCH = "L'an <g1>n° #1 d'ici<x2/><x3/> d'eau</g1>"


def test_an_apostrophe_doubles_again_in_a_branch_with_an_argument():
    output = write(read("properties", CHOICE, "fr"), {"a": FRENCH})
    assert output == "a=L''an {0,choice,0#n\\u00b0 '#'1 d''ici|1<{0} d''''eau}\n"
    assert read("properties", CHOICE, "fr", output).segments[0].existing.text == FRENCH


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_java_shows_the_apostrophes(tmp_path):
    (tmp_path / "a.properties").write_text(write(read("properties", CHOICE, "fr"), {"a": FRENCH}))
    (tmp_path / "A.java").write_text(
        "class A { public static void main(String[] x) throws Exception {"
        'var p = new java.util.Properties(); p.load(new java.io.FileReader("a.properties"));'
        "for (int n : new int[] {0, 2})"
        'System.out.println(java.text.MessageFormat.format(p.getProperty("a"), n)); } }'
    )
    command = ["java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "A.java"]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.decode()
    assert shown.splitlines() == ["L'an n° #1 d'ici", "L'an 2 d'eau"]


@pytest.mark.parametrize(
    ("lang", "forms"),
    {"km": 2, "lo": 2, "rw": 2, "mi": 3, "wo": 2, "tl": 2, "br": 2, "tr": 1, "pl": 3}.items(),
)
def test_qt_gets_as_many_forms_as_it_reads(lang, forms):
    assert translate("qt", to=lang).count("<numerusform>") == forms


@pytest.mark.parametrize(("lang", "singular"), [("hi", "1."), ("pt", "1."), ("pt-BR", "1 or 0.")])
def test_qt_decides_whether_zero_is_singular(lang, singular):
    assert read("qt", to=lang).segments[1].note.endswith(f"a count of {singular}")


def test_a_typed_argument_is_masked_outside_icu_too():
    (segment,) = read("strings", f"a = {json.dumps('Error {code, number}')};").segments
    assert segment.text == "Error <x1/>"
