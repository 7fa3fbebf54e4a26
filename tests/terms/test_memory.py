from xml.etree import ElementTree

import pytest

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.catalogs import po, xliff
from perpend.languages import language
from perpend.masks import MaskBuilder, protect
from perpend.terms.memory import Memory, remember, unremember
from perpend.types import Example, Segment

EN, DE = language("en"), language("de")
PO = r"""msgid ""
msgstr "Language: de\nPlural-Forms: nplurals=2; plural=(n != 1);\n"

msgctxt "noun"
msgid "Book"
msgstr "Buch"

msgctxt "verb"
msgid "Book"
msgstr "Buchen"

#, fuzzy
msgid "Sail"
msgstr "Salz"

msgid "%d oar"
msgid_plural "%d oars"
msgstr[0] "Ein Riemen"
msgstr[1] "%d Riemen"

msgid "%s owns %s"
msgstr "%2$s gehört %1$s"
"""


def tmx(*pairs):
    units = "".join(
        f'<tu><tuv xml:lang="EN-us"><seg>{left}</seg></tuv>'
        f'<tuv lang="de"><seg>{right}</seg></tuv></tu>'
        for left, right in pairs
    )
    return f'<tmx version="1.4"><header/><body>{units}</body></tmx>'


def xlf(*units):
    body = "".join(f'<trans-unit id="{at}">{unit}</trans-unit>' for at, unit in enumerate(units))
    file = f'<file source-language="en" target-language="de"><body>{body}</body></file>'
    return f'<xliff version="1.2">{file}</xliff>'


def segment(text, **fields):
    masked = protect(text)
    return Segment(masked.text, masked.masks, **fields)


def reused(memory, *segments):
    return [(found := memory.exact(each)) and found.shown for each in segments]


@pytest.fixture
def load(tmp_path):
    def load(name, content, target=DE):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return Memory.load(tmp_path / name, EN, target)

    return load


def test_an_exact_match_is_the_same_text_with_the_segments_spacing(load):
    memory = load("m.tsv", "We sail.\tWir segeln.\n{n} left\tNoch {n}\n")
    asked = map(segment, [" We sail.\n", "we sail.", "We sail", "{n} left", "{name} left"])
    assert reused(memory, *asked) == [" Wir segeln.\n", None, None, "Noch {n}", None]


def test_tmx_codes_become_the_segments_own(load):
    red, boat = (f'<bpt i="{n}" x="{n}">[</bpt>{{}}<ept i="{n}">]</ept>' for n in (1, 2))
    left = f'{red.format("Red")} {boat.format("boat")} <ph x="3">one</ph>'
    right = f'<ph x="3">eins</ph> {boat.format("Boot")} {red.format("rot")}'
    memory = load("m.tmx", tmx((left, right), ('Go <ph x="1"/>', "Los")))
    asked = segment("<b>Red</b> <i>boat</i> %s"), segment("Go %s"), segment("Red boat")
    assert reused(memory, *asked) == ["%s <i>Boot</i> <b>rot</b>", None, None]


def test_po_keeps_contexts_and_plurals_apart_and_ignores_fuzzy_entries(load):
    memory = load("m.po", PO)
    segments = po.read(PO.encode(), Reading(DE)).segments
    expected = ["Buch", "Buchen", None, "Ein Riemen", "%d Riemen", "%2$s gehört %1$s"]
    assert reused(memory, *segments) == expected
    others = segment("Book"), segment("Book", note="Context: title"), segment("%d oars")
    assert reused(memory, *others) == [None] * 3
    assert memory.near("Sail", 1) == []


def test_xliff_units_keep_their_ids_and_meanings(load):
    memory = load(
        "m.xlf",
        xlf(
            "<source>Book</source><target>Buch</target>",
            "<source>Book</source><target>Buchen</target>",
            '<source>Open <x id="1"/></source><target><x id="1" ctype="a"/> öffnen</target>',
            '<source>Sail</source><target state="needs-review-translation">Salz</target>',
            "<source>Bow</source><target>Bug</target><note>of a ship</note>",
        ),
    )
    sources = ["Book", "Book", "Book", 'Open <x id="2"/>', "Sail"]
    units = [*(f"<source>{s}</source>" for s in sources), "<source>Bow</source><note>verb</note>"]
    segments = xliff.read(xlf(*units).encode(), Reading(DE)).segments
    assert reused(memory, *segments) == ["Buch", "Buchen", None, '<x id="2"/> öffnen', None, None]


def test_real_tmx_with_reordered_codes(data):
    memory = Memory.load(data / "files/tmx/okapi-importtest2a.tmx", EN, language("fr"))
    found = reused(memory, segment("The big <em>black</em> <a>cat</a> sleeps."))
    assert found == ["Le gros <a>chat</a> <em>noir</em> dors."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.tmx", tmx(("a", "b"))),
        ("m.po", PO),
        ("m.xliff", xlf("<source>a</source><target>b</target>")),
        ("m.csv", "en,de\na,b\n"),
    ],
)
def test_another_pair_is_an_error_that_names_the_languages(load, name, content):
    with pytest.raises(InputError, match=f"{name}: .*languages are de"):
        load(name, content, language("fr"))


def test_near_matches_come_closest_first_and_unrelated_ones_never(load):
    filler = [(f"The report {n} is on the desk.", "Bericht") for n in range(300)]
    close, closer = ("The ferry leaves at dawn.", "A"), ("The last ferry leaves at noon.", "B")
    memory = load("m.tmx", tmx(*filler, close, closer, ("末班渡轮中午出发。", "C")))
    found = memory.near("The last ferry leaves before noon!", 5)
    assert found == [Example(*closer), Example(*close)]
    assert [example.target for example in memory.near("末班渡轮明天出发", 2)] == ["C"]
    assert memory.near("Quite another matter", 3) == memory.near("", 1) == []


@pytest.mark.parametrize("name", ["m.tmx", "m.tsv", "m.csv"])
def test_a_correction_is_remembered_and_the_latest_wins(tmp_path, name):
    path, text = tmp_path / "new" / name, '=Tom & "Ann",\n<b>sail</b>\tnow'
    remember(path, Example(text, "<b>alt</b>"), EN, DE)
    remember(path, Example(text, "-Neu & <b>gut</b>\n]]>"), EN, DE)
    memory = Memory.load(path, EN, DE)
    assert reused(memory, segment(text)) == ["-Neu & <b>gut</b>\n]]>"]
    assert [example.target for example in memory.near(text, 3)] == ["-Neu & <b>gut</b>\n]]>"]
    assert len(memory) == 1


@pytest.mark.parametrize("name", ["m.tmx", "m.tsv"])
def test_a_correction_can_be_taken_out_again(tmp_path, name):
    remember(path := tmp_path / name, Example("a", "b"), EN, DE)
    before = path.read_bytes()
    remember(path, Example("c", "d"), EN, DE)
    unremember(path, Example("c", "d"), EN, DE)
    unremember(path, Example("a", "other"), EN, DE)
    assert path.read_bytes() == before


def test_a_correction_as_typed_gets_the_markup_of_its_file_back(tmp_path):
    remember(tmp_path / "m.tmx", Example("Row **hard**", "**Fest** rudern"), EN, DE)
    builder = MaskBuilder()
    builder.text("Row ")
    builder.open("**")
    builder.text("hard")
    builder.close("**")
    masked = builder.build()
    found = Memory.load(tmp_path / "m.tmx", EN, DE).exact(Segment(masked.text, masked.masks))
    assert (found.text, found.masks) == ("<g1>Fest</g1> rudern", masked.masks)


@pytest.mark.parametrize("before", [tmx(("a", "b")), "<tmx><body/></tmx>"])
def test_remembering_keeps_a_tmx_whole(tmp_path, before):
    (path := tmp_path / "m.tmx").write_text(before)
    remember(path, Example("c", "d"), EN, DE)
    texts = [seg.text for seg in ElementTree.parse(path).iter("seg")]
    assert texts == ["a", "b"] * ("<tu>" in before) + ["c", "d"]


def test_catalogs_are_read_only(tmp_path):
    with pytest.raises(InputError, match="only in TMX, TSV or CSV"):
        remember(tmp_path / "m.po", Example("a", "b"), EN, DE)
