import pytest

from perpend.formats.base import Approved
from tests.formats.catalogs.support import (
    SAMPLES,
    XLIFF,
    existing,
    read,
    translate,
    write,
    xml_tree,
)


def file(units, target="de"):
    return XLIFF.format(f' target-language="{target}"', units)


def unit(id, source, rest="", attributes=""):
    return f'<trans-unit id="{id}"{attributes}><source>{source}</source>{rest}</trans-unit>'


def test_new_targets_ask_for_review_and_name_their_language():
    old, new = xml_tree(translate("xliff", to="ar")), xml_tree(translate("xliff2", to="ar"))
    assert (old.find("file").get("target-language"), new.get("trgLang")) == ("ar", "ar")
    assert {*old.xpath("//target/@state")} == {"needs-review-translation"}
    assert {*new.xpath("//segment/@subState")} == {"perpend:needs-review"}
    assert [each.tag for each in old.find(".//trans-unit")] == ["source", "target", "note"]


@pytest.mark.parametrize(("name", "state"), [("xliff", "translated"), ("xliff2", "final")])
def test_approved_text_is_marked_reviewed(name, state):
    document = read(name, to="de", previous=translate(name))
    output = write(document, {s.id: s.text for s in document.segments}, Approved)
    assert {*xml_tree(output).xpath("//@state | //@subState")} == {state}


def test_equal_text_keeps_its_own_codes():
    document = read("xliff", file(unit(1, 'Open <x id="1"/>') + unit(2, 'Open <x id="2"/>')), "de")
    output = write(document, dict.fromkeys("12", "<x1/> öffnen"))
    assert xml_tree(output).xpath("//target/x/@id") == ["1", "2"]


def test_a_copy_of_the_source_is_no_translation():
    units = unit(1, "Hotel", '<target state="new">Hotel</target>')
    units += unit(2, "Hotel", "<target>Hotel</target>")
    assert existing(read("xliff", file(units), "de")) == {"2": "Hotel"}
    assert existing(read("xliff", file(units, "en"))) == {}


def test_nothing_in_another_language_is_passed_on():
    rest = "<target>Żagiel</target><alt-trans><target>Maszt</target></alt-trans>"
    polish = file(unit(1, "Sail", rest, ' approved="yes"'), "pl")
    named = '<alt-trans><target xml:lang="pl">Maszt</target></alt-trans>'
    assert read("xliff", polish, "de").merge({}).decode() == file(unit(1, "Sail", named))


def test_what_is_marked_untranslatable_is_left_out():
    units = f'<group translate="no">{unit(1, "Code")}</group>'
    units += unit(2, 'Run <mrk mtype="protected">make</mrk>')
    assert [s.text for s in read("xliff", file(units)).segments] == ["Run <x1/>"]


def test_a_translators_work_outlives_a_change_of_source():
    rest = '<target state="final">Segel</target><note from="translator">Nautical</note>'
    previous = file(
        unit(1, "Sail", rest, ' approved="yes"') + unit(2, "Mast", "<target>M</target>")
    )
    document = read("xliff", file(unit(1, "A sail")), "de", previous)
    assert document.merge({}).decode() == file(unit(1, "A sail", rest, ' approved="yes"'))
    assert document.orphans == {"2": "M"}


def test_one_sentence_of_a_divided_unit_can_be_left_untranslated():
    output = write(read("xliff", to="de"), {"b[2]": "Ruhe."})
    assert [mark.text for mark in xml_tree(output).xpath("//target/mrk")] == [None, "Ruhe."]
    assert existing(read("xliff", SAMPLES["xliff"], "de", output)) == {"b[2]": "Ruhe."}


def test_trados_states_follow():
    rest = '<seg-source><mrk mtype="seg" mid="1">Sail</mrk></seg-source>'
    rest += '<s:seg-defs xmlns:s="sdl"><s:seg id="1" origin="not-translated"/></s:seg-defs>'
    assert 'conf="Draft" origin="mt"' in translate("xliff", file(unit(1, "Sail", rest)))


def test_icu_syntax_in_a_unit_is_masked():
    message = '{VAR_PLURAL, plural, =0 {none} other {<x id="N"/> oars}}'
    document = read("xliff", file(unit(1, message)))
    assert [each.text for each in document.segments] == ["none", "<x1/> oars"]
