"""Real catalogs, pseudo-translated, as independent readers see them."""

import json
import re
import string

import pytest
import yaml

from perpend.languages import language
from perpend.models.pseudo import pseudo_text
from tests.formats.catalogs.support import (
    existing,
    icu_tree,
    leaves,
    msgfmt,
    po_entries,
    pseudo,
    read,
    strings_pairs,
    translate,
    xml_tree,
)

FOLDERS = ["po", "xliff12", "xliff20", "json", "arb", "android", "strings", "yaml"]
BACK = str.maketrans(pseudo_text(string.ascii_letters), string.ascii_letters)
CODE = re.compile(
    r"\{\{.*?\}\}|%?\{\w*\}|%\(\w+\)\w|%(?:\d\$)?(?:ll?)?[sdufS@]|</?\w[^<>]*>|\\n|\\u\w{4}"
    r"|(?:https?://|www\.)[\w./#?=-]*\w|[\w.]+@[\w.]+\.\w+"
)
FORM = re.compile(r"(^|_)(zero|one|two|few|many|other)$")


def samples(data, folder):
    paths = sorted((data / "files" / folder).iterdir())
    assert paths
    return [path.read_bytes().decode("utf-8-sig") for path in paths]


def assert_translated(source, text):
    assert text.translate(BACK) == source.translate(BACK)
    assert CODE.findall(text) == CODE.findall(source)
    assert not re.search("[A-Za-z]", CODE.sub("", text))


def for_other(tree):
    """The text and the arguments of a message, when each choice takes its `other` branch."""
    flat = []
    for node in tree:
        choice = isinstance(node, dict) and "options" in node
        for each in for_other(node["options"]["other"]) if choice else [node]:
            joins = flat and isinstance(each, str) and isinstance(flat[-1], str)
            flat.append(flat.pop() + each if joins else each)
    return flat


def assert_message_translated(source, tree):
    for node in tree:
        if isinstance(node, dict) and node.get("type") == "plural":
            assert {*language("pl").plurals} <= node["options"].keys()
    source, tree = for_other(source), for_other(tree)
    assert len(source) == len(tree)
    for old, new in zip(source, tree, strict=True):
        if isinstance(old, str):
            assert new.translate(BACK) == old.translate(BACK)
            assert new != old or not re.search("[A-Za-z]", CODE.sub("", re.sub("<.*|.*>", "", old)))
        else:
            assert (new["name"], new.get("type")) == (old["name"], old.get("type"))


@pytest.mark.parametrize("folder", FOLDERS)
def test_merging_nothing_gives_the_same_bytes(data, folder):
    for path in (data / "files" / folder).iterdir():
        document = read(folder.rstrip("012"), path.read_bytes())
        assert document.merge({}) == path.read_bytes()
        assert len({segment.id for segment in document.segments}) == len(document.segments) > 0


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_rerun_finds_every_translation_and_changes_nothing(data, folder):
    for text in samples(data, folder):
        output = translate(folder.rstrip("012"), text, "ar")
        again = read(folder.rstrip("012"), text, "ar", output)
        assert (pseudo(again), again.orphans) == ({}, {})
        assert again.merge({}).decode() == output


def test_po(data):
    for text in samples(data, "po"):
        before = po_entries(text)
        output = translate("po", text, before.metadata.get("Language") or "es")
        msgfmt(output)
        for old, new in zip(before, po_entries(output), strict=True):
            assert (new.msgid, new.msgctxt, new.occurrences) == (
                old.msgid,
                old.msgctxt,
                old.occurrences,
            )
            if old.msgstr or any(old.msgstr_plural.values()) or old.obsolete:
                assert str(new) == str(old)
            elif new.msgstr or new.msgid_plural:
                assert new.fuzzy
                last = new.msgstr or new.msgstr_plural[max(new.msgstr_plural)]
                assert_translated(old.msgid_plural or old.msgid, last)
            else:
                assert not re.search("[A-Za-z]", CODE.sub("", old.msgid))


@pytest.mark.parametrize("folder", ["xliff12", "xliff20"])
def test_xliff(data, folder):
    def prose(element):
        hidden = "ancestor::*[contains('ph bpt ept it', local-name())]"
        return "".join(element.xpath(f".//text()[not({hidden})]"))

    def codes(element):
        return [(each.tag, dict(each.attrib)) for each in element.iterdescendants()]

    for text in samples(data, folder):
        declared = read("xliff", text).target_language
        keyed = 'source-language="en" target-language="en"' in text
        holders = ("{*}trans-unit", "{*}segment")
        before = xml_tree(text).iter(*holders)
        after = xml_tree(translate("xliff", text, declared or "de")).iter(*holders)
        for old, new in zip(before, after, strict=True):
            source = [*old.findall("{*}source"), *old.findall("{*}seg-source")][-1]
            was, target = old.find("{*}target"), new.find("{*}target")
            assert prose(new.find("{*}source")) == prose(old.find("{*}source"))
            skipped = old.xpath("ancestor-or-self::*[@translate][1]/@translate") == ["no"]
            if declared and was is not None and prose(was).strip():
                assert (prose(target), target.attrib) == (prose(was), was.attrib)
            elif not skipped and re.search("[A-Za-z]", prose(source)):
                source = was if keyed and was is not None else source
                assert_translated(prose(source), prose(target))
                assert codes(target) == codes(source)


@pytest.mark.parametrize("folder", ["json", "arb"])
def test_json_and_arb(data, folder):
    for text in samples(data, folder):
        before, after = leaves(json.loads(text)), leaves(json.loads(translate(folder, text, "pl")))
        assert all(FORM.search(path[-1]) for path in after.keys() ^ before.keys())
        for path, old in before.items():
            if path[0].startswith("@") or not isinstance(old, str):
                assert after[path] == old
            elif "plural," in old or re.search(r"\{\w+, ", old):
                assert_message_translated(icu_tree(old), icu_tree(after[path]))
            else:
                assert_translated(old, after[path])


def test_yaml(data):
    for text in samples(data, "yaml"):
        (before,), after = yaml.safe_load(text).values(), yaml.safe_load(translate("yaml", text))
        before, after = leaves(before), leaves(after["de"])
        assert all(FORM.search(path[-1]) for path in after.keys() ^ before.keys())
        for path in before.keys() & after.keys():
            setting = {"formats", "order", "round_mode"} & {*path} or (
                path[0] == "number" and path[-1] in {"format", "negative_format", "unit"}
            )
            if setting or not isinstance(before[path], str):
                assert after[path] == before[path]
            else:
                assert_translated(before[path], after[path])


def test_android(data):
    def shown(element):
        text = "".join(element.xpath(".//text()[not(parent::*[local-name()='g'])]"))
        text = re.sub(r"\\u(\w{4})", lambda found: chr(int(found[1], 16)), text)
        return " ".join(re.sub(r'\\(?!n)|"', "", text).split())

    for text in samples(data, "android"):
        after = xml_tree(translate("android", text, "pl"))
        before = xml_tree(text).xpath("//string[not(@translatable='false')]")
        for old, new in zip(before, after.iter("string"), strict=True):
            assert [(e.tag, e.attrib) for e in new.iter()] == [
                (e.tag, e.attrib) for e in old.iter()
            ]
            if shown(old).startswith("@"):
                assert shown(new) == shown(old)
            else:
                assert_translated(shown(old), shown(new))
        for plural in after.iter("plurals"):
            assert {item.get("quantity") for item in plural} == {*language("pl").plurals}


def test_strings(data):
    for text in samples(data, "strings"):
        before, after = strings_pairs(text), strings_pairs(translate("strings", text))
        assert list(after) == list(before)
        for key, old in before.items():
            assert_translated(old, after[key])


@pytest.mark.parametrize(
    ("source", "translation", "to"),
    [
        ("po/allauth.en.po", "po/allauth.pl.po", "pl"),
        ("po/wtforms.pot", "po/wtforms.ja.po", "ja"),
        ("xliff12/symfony-validators.en.xlf", "xliff12/symfony-validators.pl.xlf", "pl"),
        ("json/icu-ipfs-files.en.json", "json/icu-ipfs-files.pl.json", "pl"),
        ("json/i18next-excalidraw.en.json", "json/i18next-excalidraw.de-DE.json", "de"),
        ("arb/gallery_en.arb", "arb/gallery_ar.arb", "ar"),
        ("android/firebaseui.en.strings.xml", "android/firebaseui.pl.strings.xml", "pl"),
        ("strings/sparkle.en.strings", "strings/sparkle.ja.strings", "ja"),
        ("yaml/rails.en.yml", "yaml/rails.pl.yml", "pl"),
    ],
)
def test_peoples_translations_are_found_and_kept(data, source, translation, to):
    name = source.split("/")[0].rstrip("012")
    source, translation = ((data / "files" / each).read_bytes() for each in (source, translation))
    document = read(name, source, to, translation)
    assert len(existing(document)) > 0.75 * len(document.segments)
    output = document.merge(pseudo(document))
    again = read(name, source, to, output)
    assert existing(document).items() <= existing(again).items()
    assert again.merge({}) == output
