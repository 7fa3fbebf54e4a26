"""In a catalog that people keep, only the entries that changed are touched."""

import difflib
import re
import shutil
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text

NEW = "A fresh string"
# What adds one string to a source: the first match of the pattern, and what goes before it.
ADDED = {
    ".po": (r"(?m)^#: ", f'#: fresh.py:1\nmsgid "{NEW}"\nmsgstr ""\n\n'),
    ".json": (r'(?<=,\n)(?= +")', f'  "fresh": "{NEW}",\n'),
    ".arb": (r'(?<=\},\n)(?=  "\w)', f'  "fresh": "{NEW}",\n'),
    ".xml": (r"(?m)^ *<string ", f'    <string name="fresh">{NEW}</string>\n'),
    ".strings": (r"(?<=;\n\n)", f'"fresh" = "{NEW}";\n\n'),
    ".yml": (r"(?m)^  errors:", f"  fresh: {NEW}\n"),
    ".xlf": (
        r'(?m)^ *<trans-unit id="3"',
        f'<trans-unit id="fresh"><source>{NEW}</source></trans-unit>\n',
    ),
    ".properties": (r"(?m)^notFound", f"fresh={NEW}\n"),
    ".ftl": (r"(?m)^decryptingFile", f"fresh = {NEW}\n"),
    ".resx": (
        r"(?m)^ *<data name=(?!\"(?:Name|Color|Bitmap|Icon)1)",
        f'  <data name="fresh"><value>{NEW}</value></data>\n',
    ),
    ".ts": (r"(?m)^ *<message", f"    <message><source>{NEW}</source><translation/></message>\n"),
    ".stringsdict": (
        r"<key>",
        f"<key>fresh</key><dict><key>NSStringLocalizedFormatKey</key><string>{NEW}</string></dict>\n",
    ),
}
ADDED[".pot"] = ADDED[".po"]
KEPT = [
    ("files/po/allauth.en.po", "allauth.pl.po", "pl"),
    ("files/po/allauth.en.po", "allauth.ar.po", "ar"),
    ("files/po/wtforms.pot", "wtforms.ja.po", "ja"),
    ("files/json/i18next-excalidraw.en.json", "i18next-excalidraw.de-DE.json", "de"),
    ("files/json/icu-ipfs-files.en.json", "icu-ipfs-files.pl.json", "pl"),
    ("files/arb/gallery_en.arb", "gallery_pl.arb", "pl"),
    ("files/android/sunflower.en.strings.xml", "sunflower.de.strings.xml", "de"),
    ("files/android/firebaseui.en.strings.xml", "firebaseui.pl.strings.xml", "pl"),
    ("files/strings/sparkle.en.strings", "sparkle.de.strings", "de"),
    ("files/yaml/rails.en.yml", "rails.pl.yml", "pl"),
    ("files/xliff12/symfony-validators.en.xlf", "symfony-validators.pl.xlf", "pl"),
    ("more-files/properties/petclinic.en.properties", "petclinic.de.properties", "de"),
    ("more-files/fluent/send.en.ftl", "send.pl.ftl", "pl"),
    ("more-files/resx/okapi-Test01.resx", None, "de"),
    ("more-files/qt/okapi-alarm_ro.ts", None, "de"),
    ("more-files/stringsdict/okapi.stringsdict", None, "de"),
]


def changes(old, new):
    lines = list(difflib.unified_diff(old.splitlines(True), new.splitlines(True), n=0))[2:]
    return tuple("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")


@pytest.mark.parametrize(("name", "theirs", "to"), KEPT)
def test_one_new_string_changes_only_its_own_lines(perpend, data, name, theirs, to):
    source = Path(shutil.copy(data / name, "."))
    output = Path("out" + source.suffix.replace(".pot", ".po"))
    if theirs:
        shutil.copy((data / name).with_name(theirs), output)
    kept = output.read_bytes().decode() if theirs else ""
    command = ("translate", source, "--from", "en", "--to", to, "-o", output, "--model", "pseudo")
    first = perpend(*command, "--json")
    before = output.read_bytes().decode()
    if theirs:
        drafted = sum(row["status"] != "kept" for row in first.rows)
        gone = sum(map(int, re.findall(r"(\d+) translation\(s\) by people no longer", first.err)))
        assert changes(kept, before)[0].count("\n") <= 2 * drafted + 5 * gone + 3

    pattern, entry = ADDED[source.suffix]
    text = source.read_bytes().decode()
    source.write_bytes(
        re.sub(f"(?={pattern.removeprefix('(?m)')})", entry, text, count=1, flags=re.M).encode()
    )
    assert perpend(*command).status == 0
    removed, added = changes(before, output.read_bytes().decode())
    assert removed == ""
    assert pseudo_text(NEW) in added or "\\u" in added
    assert added.count("\n") <= 5

    source.write_bytes(text.encode())
    perpend(*command)
    assert output.read_bytes().decode() == before


@pytest.mark.parametrize(
    ("name", "source", "theirs", "wanted"),
    [
        (
            "a.json",
            '{"a": "Oar", "b": {"c": "Sail"}, "d": "Mast"}',
            '{\n\t"d": "M",\n\t"x": "X"\n}',
            '{\n\t"a": "Óáŕ",\n\t"b": {"c": "Šáíļ"},\n\t"d": "M",\n\t"x": "X"\n}',
        ),
        (
            "a.yml",
            "en:\n  a: Oar\n  b:\n    c: Sail\n    d: Mast\n",
            "# Ours\nde:\n    b:\n        c: S # why\n    a: >\n      R\n",
            "# Ours\nde:\n    b:\n        c: S # why\n        d: Ḿášţ\n    a: >\n      R\n",
        ),
        (
            "a.xml",
            '<resources xmlns:x="u"><string name="a">Oar</string><string name="b">Go <x:g>1</x:g></string></resources>',
            '<resources>\n  <string name="a">R</string>\n</resources>',
            '<resources xmlns:x="u">\n  <string name="a">R</string>\n  <string name="b">Ĝó <x:g>1</x:g></string>\n</resources>',
        ),
    ],
)
def test_their_order_indentation_and_comments_stay(perpend, name, source, theirs, wanted):
    Path(name).write_text(source)
    Path(f"de.{name}").write_text(theirs)
    perpend(
        "translate", name, "--from", "en", "--to", "de", "-o", f"de.{name}", "--model", "pseudo"
    )
    assert Path(f"de.{name}").read_text() == wanted
