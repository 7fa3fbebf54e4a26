"""Small model-written catalogs, and readers that share no code with perpend."""

import csv
import io
import json
import re
import shutil
import subprocess

import fluent.syntax
import javaproperties
import lxml.etree
import polib
import pyicumessageformat
import pytest
import yaml

from perpend.formats.base import Reading
from perpend.formats.registry import load_format
from perpend.languages import language
from perpend.masks import Masked
from perpend.models.pseudo import pseudo_text

PO_HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'
XLIFF = '<xliff version="1.2"><file source-language="en"{}><body>\n{}\n</body></file></xliff>'

SAMPLES = {
    "po": PO_HEADER
    + r"""#. On the toolbar
#: app.c:1
msgctxt "verb"
msgid "Book"
msgstr ""

#, c-format
msgid "%d lantern in %s"
msgid_plural "%d lanterns in %s"
msgstr[0] ""
msgstr[1] ""

#, python-brace-format
msgid ""
"Dear {name},\n"
"it is \"late\".\n"
msgstr ""

#~ msgid "Gone"
#~ msgstr ""
""",
    "xliff": XLIFF.format(
        "",
        """<trans-unit id="a">
  <source>Open <g id="1">the <x id="2"/> gate</g></source>
  <note>On a button</note>
</trans-unit>
<trans-unit id="b"><source>Row. Rest.</source>
  <seg-source><mrk mtype="seg" mid="1">Row.</mrk> <mrk mtype="seg" mid="2">Rest.</mrk></seg-source>
</trans-unit>""",
    ),
    "xliff2": """<xliff version="2.0" srcLang="en"><file id="f"><unit id="a">
  <notes><note>On a button</note></notes>
  <segment><source>Open <pc id="1">the gate</pc></source></segment>
  <ignorable><source> </source></ignorable>
  <segment><source>Row <ph id="2"/> home</source></segment>
</unit></file></xliff>""",
    "json": """{
  "menu": {"open": "Open <b>{{name}}</b>", "days": ["Monday", "Tuesday"], "size": 3},
  "oar_one": "{{count}} oar",
  "oar_other": "{{count}} oars"
}
""",
    "icu": """{
  "left": "You have {n, plural, =0 {no oars} one {# oar} other {# oars}} left, {name}.",
  "who": "{g, select, she {Her {n, plural, one {boat} other {boats}}} other {It''s '{'theirs'}'}}"
}
""",
    "arb": """{
  "@@locale": "en",
  "oars": "{n, plural, =1{1 oar} other{{n} oars}}",
  "@oars": {"description": "In the boat", "placeholders": {"n": {"example": "3"}}},
  "hello": "Hello {name}"
}
""",
    "android": r"""<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- On the quay -->
    <string name="hello">It\'s <b>you</b>, <xliff:g id="who">%s</xliff:g> of %d</string>
    <string name="rich"><![CDATA[<a href=\"%s\">Tide table</a>]]></string>
    <plurals name="oars">
        <item quantity="one">%d oar</item>
        <item quantity="other">%d oars</item>
    </plurals>
    <string-array name="days"><item>Monday</item><item>@string/hello</item></string-array>
</resources>
""",
    "strings": '/* On the quay */\n"hello" = "Hello \\"%@\\"\\n";\n// Short\nbye = Bye;\n"Row";\n',
    "xcstrings": json.dumps(
        {
            "sourceLanguage": "en",
            "strings": {
                "%lld oars": {
                    "localizations": {
                        "en": {
                            "variations": {
                                "plural": {
                                    "one": {"stringUnit": {"state": "new", "value": "%lld oar"}},
                                    "other": {"stringUnit": {"state": "new", "value": "%lld oars"}},
                                }
                            }
                        }
                    }
                },
                "Hello %@": {"comment": "On the quay"},
                "Perpend": {"shouldTranslate": False},
            },
            "version": "1.0",
        },
        indent=2,
        separators=(",", " : "),
    ),
    "yaml": """en:
  # On the quay
  hello: &hello Hello %{name}  # short
  again: *hello
  quoted: 'It''s late'
  letter: |
    Dear guest,
    welcome.
  days: [Monday, "Tuesday"]
  flow: {one: "%{count} boat", other: many boats}
  oars:
    one: an oar
    other: "%{count} oars"
""",
    "properties": r"""# On the quay
hello = It''s {0}, at {1,time,short}
key\ 2: Row \
    home\u0021
oars={0,choice,0#no oars|1<{0} oars} left
empty
""",
    "resx": """<root>
  <data name="hello" xml:space="preserve"><value>Hello {0,-9} &amp; {{you}}</value>
    <comment>On the quay</comment></data>
  <data name="ok.Size" type="System.Drawing.Size"><value>Wide</value></data>
  <data name="&gt;&gt;ok.Name"><value>okButton</value></data>
  <data name="ok.Text"><value>Row</value></data>
</root>
""",
    "qt": """<!DOCTYPE TS>
<TS version="2.1">
<context>
    <name>Quay</name>
    <message>
        <source>Open &lt;b&gt;%1&lt;/b&gt;</source>
        <extracomment>On a button</extracomment>
        <translation type="unfinished"></translation>
    </message>
    <message numerus="yes">
        <source>%n oar(s)</source>
        <translation type="unfinished"><numerusform></numerusform></translation>
    </message>
    <message><source>Gone</source><translation type="vanished"></translation></message>
</context>
</TS>
""",
    "fluent": """### On the quay

-boat = Ferry
    .gender = neuter
# A greeting
hello = Hello { $name }, from
    the { -boat } {"{"}
    .title = Row
oars = { $n ->
    [0] No oars
    [one] { $n } oar
   *[other] { $n } oars
}
who = It is { $g ->
    [she] hers
   *[they] theirs
} now
""",
    "stringsdict": """<plist version="1.0"><dict>
  <key>oars</key>
  <dict>
    <key>NSStringLocalizedFormatKey</key><string>Take %#@n@</string>
    <key>n</key>
    <dict>
      <key>NSStringFormatSpecTypeKey</key><string>NSStringPluralRuleType</string>
      <key>one</key><string>%d oar</string>
      <key>other</key><string>%d oars</string>
    </dict>
  </dict>
</dict></plist>
""",
    "csv": 'id,text\n1,"Row, then rest"\n2,Tie up\n',
    "tsv": "id\ttext\n1\tRow, then rest\n2\tTie up\n",
    "jsonl": '{"id": 1, "text": "Row, then rest"}\n\n{"id": 2, "text": "Tie up"}\n',
}
TABLES = ("csv", "tsv", "jsonl")
CATALOGS = [name for name in SAMPLES if name not in TABLES]


def read(name, data=None, to=None, previous=None, **options):
    data = SAMPLES[name] if data is None else data
    data, previous = (each.encode() if isinstance(each, str) else each for each in (data, previous))
    reading = Reading(to and language(to), previous=previous, **options)
    return load_format({"xliff2": "xliff", "icu": "json"}.get(name, name))[1].read(data, reading)


def pseudo(document):
    """New text for each segment that has no translation yet."""
    return {s.id: Masked(pseudo_text(s.text), s.masks) for s in document.segments if not s.existing}


def translate(name, data=None, to="de", **options):
    document = read(name, data, to, **options)
    return document.merge(pseudo(document)).decode()


def write(document, texts, kind=Masked):
    """Merge texts, by id, that use their segments' tokens."""
    masks = {segment.id: segment.masks for segment in document.segments}
    return document.merge({id: kind(text, masks[id]) for id, text in texts.items()}).decode()


def sources(document):
    return {segment.id: segment.shown for segment in document.segments}


def existing(document):
    return {segment.id: segment.existing.shown for segment in document.segments if segment.existing}


def msgfmt(text):
    """Check a catalog as it is, and with its complete fuzzy entries accepted."""
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext")
    partial = re.search(r'msgstr\[\d\] ""\n(?!")', text)
    for options in ([], ["--use-fuzzy"])[: 1 if partial else 2]:
        command = ["msgfmt", "-c", *options, "-o", "-", "-"]
        run = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        assert run.returncode == 0, run.stderr.decode()


def po_entries(text):
    return polib.pofile(text)


def icu_tree(message):
    return pyicumessageformat.Parser().parse(message)


def xml_tree(text):
    return lxml.etree.fromstring(text.encode())


def leaves(value, path=()):
    """The scalars of parsed JSON or YAML, by path."""
    if not isinstance(value, dict | list):
        return {path: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {p: leaf for key, each in members for p, leaf in leaves(each, (*path, key)).items()}


def strings_pairs(text):
    word = r'"(?:[^"\\]|\\.)*"|\w+'
    pattern = rf"/\*.*?\*/|//[^\n]*|\s+|({word})(?:\s*=\s*({word}))?;"
    assert not re.sub(pattern, "", text, flags=re.DOTALL)
    return {key: value for key, value in re.findall(pattern, text, re.DOTALL) if key}


def _icu_names(tree):
    return sorted(
        (node["name"], [(key, _icu_names(each)) for key, each in node.get("options", {}).items()])
        for node in tree
        if isinstance(node, dict)
    )


def fluent_shape(node):
    """A Fluent tree without its text."""
    if isinstance(node, list):
        return [shape for each in node if (shape := fluent_shape(each))]
    if not isinstance(node, dict):
        return node
    assert node["type"] != "Junk"
    text = node.get("expression", node)["type"] in ("TextElement", "StringLiteral")
    return None if text else {key: fluent_shape(value) for key, value in node.items()}


def structure(name, text):
    """What no translation may change."""
    if name == "po":
        msgfmt(text)
        return re.findall(r"(?m)^(?:msg\S+|#.*)", text)
    if name == "properties":
        return list(javaproperties.loads(text))
    if name == "fluent":
        return fluent_shape(fluent.syntax.parse(text, with_spans=False).to_json())
    if name in {"xliff", "xliff2", "android", "resx", "qt", "stringsdict"}:
        return [(element.tag, dict(element.attrib)) for element in xml_tree(text).iter("*")]
    if name in {"icu", "arb"}:
        messages = {key: text for key, text in json.loads(text).items() if key[0] != "@"}
        return {key: _icu_names(icu_tree(message)) for key, message in messages.items()}
    if name == "strings":
        return list(strings_pairs(text))
    if name in {"csv", "tsv"}:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter="," if name == "csv" else "\t")
        return [(row[0], len(row)) for row in rows]
    if name == "jsonl":
        value = [json.loads(line) for line in text.splitlines() if line]
    else:
        value = yaml.safe_load(text) if name == "yaml" else json.loads(text)
    return {path: type(leaf) for path, leaf in leaves(value).items()}
