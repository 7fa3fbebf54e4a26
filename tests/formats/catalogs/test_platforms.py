"""The catalogs of Java, .NET, Qt, Fluent and Apple's plurals, as their own tools read them."""

import plistlib
import shutil
import subprocess
from pathlib import Path

import fluent.syntax
import javaproperties
import pytest

from perpend.formats.base import Approved
from perpend.models.pseudo import pseudo_text as ps
from tests.formats.catalogs.support import (
    SAMPLES,
    existing,
    fluent_shape,
    pseudo,
    read,
    sources,
    translate,
    write,
    xml_tree,
)

LRELEASE = shutil.which("lrelease", path="/usr/lib/qt6/bin") or shutil.which("lrelease")


@pytest.mark.parametrize("name", ["properties", "resx", "qt", "fluent", "stringsdict"])
def test_a_real_file_keeps_its_bytes_and_a_rerun_finds_every_translation(data, name):
    for path in (data / "more-files" / name).iterdir():
        assert read(name, path.read_bytes()).merge({}) == path.read_bytes()
        document = read(name, path.read_bytes(), "pl")
        output = document.merge(pseudo(document))
        again = read(name, path.read_bytes(), "pl", output)
        assert (pseudo(again), again.orphans, again.merge({})) == ({}, {}, output)
        assert again.segments


def test_real_properties(data):
    for path in (data / "more-files/properties").glob("pet*.[de][en].*"):
        document = read("properties", path.read_bytes(), "pl")
        old, new = (
            javaproperties.loads(e.decode())
            for e in (path.read_bytes(), document.merge(pseudo(document)))
        )
        assert new == {key: ps(value) for key, value in old.items()}


def test_java_gets_its_escapes_and_its_doubled_apostrophes():
    new = write(read("properties", to="fr"), {"hello": "C'est <x1/> à <x2/>", "key 2": " l'été"})
    assert new.isascii()
    values = javaproperties.loads(new)
    assert (values["hello"], values["key 2"]) == ("C''est {0} à {1,time,short}", " l'été")
    assert "Zurück" in write(read("properties", "# é\na=Back", "de"), {"a": "Zurück"})


def test_java_finds_its_bundle_and_typescript_is_no_catalog(perpend):
    Path("messages.properties").write_text("a=Back")
    Path("src").mkdir()
    Path("src/app.ts").write_text("const a = <TS>b;")
    flags = ("--to", "pt-BR,de", "--from", "en", "--model", "pseudo")
    assert perpend("translate", "messages.properties", *flags).status == 0
    assert Path("messages_pt_BR.properties").exists()
    assert "format is not known" in perpend("translate", "src/app.ts", *flags).err
    assert "no file of a known format" in perpend("translate", "src", *flags).err


def test_resx_has_only_its_strings_translated():
    assert sources(read("resx")) == {"hello": "Hello {0,-9} & {{you}}", "ok.Text": "Row"}
    new = xml_tree(write(read("resx"), {"hello": "<x1/> { <x2/>"}))
    assert new.findtext("data/value") == "{0,-9} {{ {{you}}"


def test_qt_marks_new_text_until_it_is_approved_and_keeps_a_translators_comment():
    id = "Quay|Open <b>%1</b>"
    first = translate("qt", to="pl")
    tree = xml_tree(first)
    assert (tree.get("language"), len(tree.findall(".//numerusform"))) == ("pl", 3)
    assert [each.get("type") for each in tree.iter("translation")][:2] == ["unfinished"] * 2
    theirs = first.replace(
        "</extracomment>", "</extracomment><translatorcomment>Hm</translatorcomment>"
    )
    new = write(read("qt", to="pl", previous=theirs), {id: "<g1><x2/></g1> auf"}, Approved)
    assert "<translation>&lt;b&gt;%1&lt;/b&gt; auf</translation>" in new
    assert "<translatorcomment>Hm</translatorcomment>" in new
    assert isinstance(read("qt", to="pl", previous=new).segments[0].existing, Approved)


@pytest.mark.slow
@pytest.mark.skipif(not LRELEASE, reason="needs Qt's lrelease")
@pytest.mark.parametrize(
    "to",
    [
        "ar",
        "cs",
        "cy",
        "de",
        "fa",
        "fr",
        "ga",
        "he",
        "hu",
        "id",
        "is",
        "ja",
        "lt",
        "lv",
        "mk",
        "mt",
        "pl",
        "pt",
        "ro",
        "ru",
        "sl",
        "tr",
        "zh",
    ],
)
def test_lrelease_takes_every_plural_form(to, tmp_path):
    (tmp_path / "a.ts").write_text(new := translate("qt", to=to))
    run = subprocess.run([LRELEASE, tmp_path / "a.ts"], capture_output=True, text=True, check=True)
    assert ("Generated 2 translation" in run.stdout, run.stderr) == (True, "")
    convert = [Path(LRELEASE).with_name("lconvert"), tmp_path / "a.ts"]
    assert subprocess.check_output(convert, text=True).count("<numerusform") == new.count(
        "<numerusform"
    )


def test_fluent_gets_the_languages_variants_and_keeps_its_default():
    new = translate("fluent", to="pl")
    assert fluent_shape(fluent.syntax.parse(new, with_spans=False).to_json())
    keys = [line.split("]")[0].strip() for line in new.splitlines() if "]" in line]
    assert keys == ["[0", "[one", "[few", "[many", "*[other", "[she", "*[they"]


def test_a_fluent_translators_grammar_stays(data):
    theirs = SAMPLES["fluent"].replace("neuter", "feminine\n    .starts = vowel")
    assert ".starts = vowel" in write(read("fluent", to="de", previous=theirs), {"-boat": "Fähre"})
    source, polish = ((data / f"more-files/fluent/send.{x}.ftl").read_text() for x in ("en", "pl"))
    document = read("fluent", source, "pl", polish)
    assert existing(document)["downloadCount[few]"] == "{ $num } pobraniach"


def test_a_stringsdict_gets_the_languages_forms():
    forms = plistlib.loads(translate("stringsdict", to="pl").encode(), fmt=plistlib.FMT_XML)["oars"]
    assert [*forms["n"]][1:] == ["one", "few", "many", "other"]
    assert forms["NSStringLocalizedFormatKey"] == f"{ps('Take')} %#@n@"
