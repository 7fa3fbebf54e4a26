"""JSON, ARB, YAML, Android and Apple catalogs."""

import json
import re

import pytest
import yaml

from perpend.errors import InputError
from perpend.formats.base import Approved
from perpend.formats.catalogs.android import recognises
from tests.formats.catalogs.support import (
    SAMPLES,
    existing,
    icu_tree,
    read,
    sources,
    translate,
    write,
    xml_tree,
)

OARS = '{"k": "{n, plural, one {# oar} other {# oars}}"}'
FORMS = {"pl": "one few many other", "ar": "zero one two few many other", "ja": "other"}


def resources(content):
    return f"<resources>{content}</resources>"


@pytest.mark.parametrize("to", FORMS)
def test_plurals_get_the_languages_forms(to):
    forms = FORMS[to].split()
    assert list(icu_tree(json.loads(translate("json", OARS, to))["k"])[0]["options"]) == forms
    assert list(json.loads(translate("json", to=to)))[1:] == [f"oar_{form}" for form in forms]
    rails = yaml.safe_load(translate("yaml", to=to))[to]
    assert list(rails["oars"]) == list(rails["flow"]) == forms
    assert xml_tree(translate("android", to=to)).xpath("//@quantity") == forms
    oars = json.loads(translate("xcstrings", to=to))["strings"]["%lld oars"]
    assert list(oars["localizations"][to]["variations"]["plural"]) == sorted(forms)


def test_a_form_after_other_can_go():
    text = '{"a_other": "oars", "b": 1, "a_one": "oar"}'
    assert read("json", text, "ja").merge({}) == b'{"a_other": "oars", "b": 1}'


def test_keys_that_only_look_like_plurals_are_plain():
    text = '{"why": {"other": "Other", "cost": "Cost"}, "step_one": "Go", "kind_other": "Other"}'
    assert list(sources(read("json", text, "pl"))) == [
        "why.other",
        "why.cost",
        "step_one",
        "kind_other",
    ]


def test_ordinals_follow_their_own_rules():
    text = '{"k": "{n, selectordinal, other {# place}}"}'
    assert list(sources(read("json", text, "en"))) == ["k[one]", "k[two]", "k[few]", "k[other]"]
    assert list(sources(read("json", text, "de"))) == ["k[other]"]


def test_a_model_sees_no_icu_syntax():
    none, one, *_ = read("icu", to="de").segments
    assert (none.id, one.id, one.plural) == ("left[=0]", "left[one]", "one")
    assert one.text == "You have <x1/> oar left, <x2/>."


def test_text_that_cannot_move_into_the_branches_is_their_context():
    text = json.dumps({"k": "Boat #1 has {n, plural, one {# oar} other {# oars}}."})
    around, one, _ = read("icu", text, "de").segments
    assert (around.text, one.text) == ("Boat #1 has <x1/>.", "<x1/> oar")
    assert "Part of: Boat #1 has {n, plural, …}." in one.note


def test_an_argument_within_a_tag_or_link_does_not_expose_it():
    text = json.dumps({"k": '<a href="/{id}">Go</a> to https://example.com/{id}/edit'})
    assert read("arb", text).segments[0].text == "<g1>Go</g1> to <x2/>"


def test_an_apostrophe_does_not_swallow_an_argument():
    icu = write(read("icu", to="fr"), {"left[one]": "l'<x2/> a <x1/>"})
    assert icu_tree(json.loads(icu)["left"])[0]["options"]["one"][0] == "l'"
    assert json.loads(write(read("arb", to="fr"), {"hello": "d'<x1/>"}))["hello"] == "d’{name}"


@pytest.mark.parametrize("name", ["json", "arb"])
@pytest.mark.parametrize("text", ["Use 'oars'", "Use ''{a}'' or '{b c}'", "Use '{a}' {n, number}"])
def test_apostrophes_stay_as_the_source_has_them(name, text):
    output = translate(name, json.dumps({"k": text, "typed": "{n, number}"}))
    assert re.sub(r"\w", "", json.loads(output)["k"]) == re.sub(r"\w", "", text)


def test_a_translators_broken_message_and_locale_tag_are_kept():
    old = '{"@@locale": "de","k": "{n, plural, eins {Ruder}}"}'
    assert read("arb", OARS, "de", old).merge({}).decode() == old


def test_a_translators_own_branches_are_kept():
    old = '{"k": "Mam {n, plural, =0 {nic} =1 {wiosło} other {# wiosła}}"}'
    document = read("json", OARS, "pl", old)
    assert [s.id for s in document.segments if not s.existing] == ["k[few]", "k[many]"]
    assert json.loads(write(document, {"k[many]": "<x1/> wioseł"})) == {
        "k": "Mam {n, plural, =0 {nic} =1 {wiosło} many {# wioseł} other {# wiosła}}"
    }


def test_a_translation_that_avoids_the_plural_is_kept():
    document = read("json", OARS, "ja", '{"k": "オール{n}本"}')
    assert existing(document) == {"k[other]": "オール{n}本"}
    assert document.merge({}).decode() == '{"k": "オール{n}本"}'


def test_ids_survive_insertion_and_orphans_are_listed():
    document = read("json", '{"new": "Mast", "a": "Sail"}', "de", '{"a": "Segel", "b": "Ruder"}')
    assert (existing(document), document.orphans) == ({"a": "Segel"}, {"b": "Ruder"})
    assert document.merge({}) == b'{"new": "Mast", "a": "Segel"}'


def test_descriptions_are_notes():
    text = '{"hi": {"message": "Hello $USER$", "description": "On the quay"}}'
    (segment,) = read("json", text).segments
    assert (segment.text, segment.key, segment.note) == ("Hello <x1/>", "hi", "On the quay")
    for name in ("android", "strings", "yaml", "xcstrings"):
        assert any("On the quay" in segment.note for segment in read(name).segments)
    assert "In the boat {n} is, for example, 3." in read("arb").segments[0].note


def test_language_tags_follow():
    assert json.loads(translate("arb", to="pt-BR"))["@@locale"] == "pt_BR"
    assert list(yaml.safe_load(translate("yaml", to="no"))) == ["no"]
    assert list(yaml.safe_load(translate("yaml", "nav:\n  home: Home\n"))) == ["nav"]
    assert read("yaml").language.tag == read("arb").language.tag == "en"
    with pytest.raises(InputError, match="declared as Polish"):
        read("yaml", to="de", previous="pl:\n  a: b\n")


def test_rails_settings_are_not_translated_but_a_translators_are_kept():
    source = "en:\n  date:\n    order: [year, day]\n    formats:\n      long: '%d of %B'\n"
    old = "de:\n  date:\n    order: [day, year]\n    formats:\n      # DIN\n      long: '%d. %B'\n"
    document = read("yaml", source, "de", old)
    assert (document.segments, document.merge({}).decode()) == ([], old)


def test_a_yaml_value_is_quoted_anew_where_its_bytes_would_not_fit():
    old = "a:\n  b: |\n   Eins\n   Zwei\n  c: Drei, vier\n"
    output = read("yaml", "a: {b: One, c: Two}\n", "de", old).merge({})
    assert yaml.safe_load(output) == yaml.safe_load(old)


@pytest.mark.parametrize("text", ["No", "null", "12", "a: b", "a #b", "- a", "*a", ":a", "a:"])
def test_yaml_text_stays_a_string(text):
    assert yaml.safe_load(write(read("yaml", "k: Sail\n"), {"k": text})) == {"k": text}


def test_android_escapes():
    document = read("android", resources('<string name="k">"It\'s  a"\n   sail\\u0021 </string>'))
    assert sources(document) == {"k": "It's  a sail!"}
    assert xml_tree(write(document, {"k": '@l\'a  "b" & <\n'}))[0].text == (
        r"\@l\'a \u0020\"b\" & <\n"
    )


@pytest.mark.parametrize("tag", ['<![CDATA[<a href="/">', r"<![CDATA[<a href=\"/\">"])
def test_android_html_keeps_its_bytes(tag):
    source = resources(f'<string name="k">{tag}Tide</a>]]></string>')
    output = write(read("android", source), {"k": "<g1>Flut</g1>"})
    assert output == source.replace("Tide", "Flut")


def test_android_leaves_out_references_and_untranslatable_strings():
    text = '<string name="a" translatable="false">Code</string><string name="b">@string/a</string>'
    assert read("android", resources(text)).segments == []
    assert recognises(resources(text).encode())
    assert not recognises(b"<manifest/>")


def test_moved_placeholders_get_positions():
    android = write(read("android"), {"hello": "<x3/> <g1>du</g1> <x2/> 5%"})
    assert '>%2$d <b>du</b> <xliff:g id="who">%1$s</xliff:g> 5%%<' in android
    assert write(read("strings", '"k" = "%@ has %d";'), {"k": "<x2/>, <x1/>"}) == (
        '"k" = "%2$d, %1$@";'
    )
    mixed = read("json", '{"k": "{{guest}} booked %1$d rooms for {day}."}')
    assert write(mixed, {"k": "<x3/>: <x2/>, <x1/>"}) == '{"k": "{day}: %1$d, {{guest}}"}'


def test_a_translators_comment_is_kept():
    old = '/* Never "Tag" */\n"k" = "Hallo";\n'
    assert read("strings", '"k" = "Hello";\n', "de", old).merge({}).decode() == old


def test_a_string_catalog_gains_languages_in_xcodes_layout():
    german = write(read("xcstrings", to="de"), {"Hello %@": "Hallo <x1/>"}, Approved)
    output = translate("xcstrings", to="zh-CN", previous=german)
    catalog = json.loads(output)
    assert output == json.dumps(
        catalog, ensure_ascii=False, indent=2, separators=(",", " : "), sort_keys=True
    )
    hello = catalog["strings"]["Hello %@"]["localizations"]
    states = {tag: each["stringUnit"]["state"] for tag, each in hello.items()}
    assert states == {"de": "translated", "zh-Hans": "needs_review"}
    assert catalog["strings"]["Perpend"] == {"shouldTranslate": False}
    assert existing(read("xcstrings", german)) == {"Hello %@": "Hallo %@"}


def test_a_string_catalogs_substitutions_are_translated():
    catalog = json.loads(SAMPLES["xcstrings"].replace("%lld oar", "%arg oar"))
    oars = catalog["strings"]["%arg oars"]["localizations"]["en"] | {"argNum": 1}
    english = {"stringUnit": {"value": "%#@oars@"}, "substitutions": {"oars": oars}}
    catalog["strings"] = {"k": {"localizations": {"en": english}}}
    output = write(read("xcstrings", json.dumps(catalog), "ja"), {"k[oars][other]": "<x1/>本"})
    japanese = json.loads(output)["strings"]["k"]["localizations"]["ja"]
    assert japanese["stringUnit"]["value"] == "%#@oars@"
    other = {"other": {"stringUnit": {"state": "needs_review", "value": "%arg本"}}}
    assert japanese["substitutions"] == {"oars": {"argNum": 1, "variations": {"plural": other}}}
