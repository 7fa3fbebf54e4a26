import lxml.etree
import pytest

from perpend.errors import InputError
from tests.formats.documents.support import (
    epub,
    read,
    sources,
    translate,
    unzipped,
    zipped,
)


def test_a_sentence_split_by_tags_is_one_segment():
    page = "<p><b>Turn the</b> <i>lamp\n  off</i>.<li><a href=x><i class=icon></i> Home</a>"
    assert sources("html", page) == ["<g1>Turn the</g1> <g2>lamp off</g2>.", "Home"]


def test_code_and_refused_elements_are_kept():
    page = (
        '<script>a = "<p>No</p>"</script><pre>No</pre><p>Say <span translate="no">No <b>no</b>'
        '</span> or <code>no</code><p translate=NO title=No>No<p>Yes<div class="a notranslate">'
        '<img alt="No"><p>No<p translate="yes">Yes</div>'
    )
    assert sources("html", page) == ["Say <x1/> or <x2/>", "Yes", "Yes"]


def test_attributes_are_translated_wherever_their_tag_moves():
    page = "<p>See <img src=a alt='A chart'> now<input type=submit value=Send></p>"
    assert [segment.role for segment in read("html", page).segments][1] == "image description"
    assert translate("html", page, ["<x2/><x1/> da", "L'été", "Los jetzt"]) == (
        "<p><input type=submit value=Los&#32;jetzt><img src=a alt='L&#x27;été'> da</p>"
    )


def test_a_failed_sentence_still_gets_its_attributes():
    document = read("html", '<p>See <img alt="A chart"> now')
    other = read("html", "Bild").segments[0]
    assert document.merge({"1": other}) == b'<p>See <img alt="Bild"> now'


@pytest.mark.parametrize(
    ("old", "to", "new"),
    [
        ('<html lang="en">', "ar", '<html lang="ar" dir="rtl">'),
        ("<HTML LANG=he dir=rtl>", "pt-br", "<HTML LANG=pt-BR dir=ltr>"),
        ("<html>", "de", '<html lang="de">'),
        ('<html lang="en">', None, '<html lang="en">'),
        (
            "<html lang=en><p lang=en-GB><q lang=la>",
            "de",
            "<html lang=de><p lang=de><q lang=la>",
        ),
    ],
)
def test_language_tags(old, to, new):
    assert translate("html", old, to=to) == new


def test_the_declared_language_is_reported():
    assert read("html", "<!doctype html><html lang=fr-CA>").language.tag == "fr-CA"
    assert read("epub", epub("")).language.tag == "en"


def test_a_legacy_page_says_that_it_became_utf_8():
    page = '<meta charset="windows-1252"><p>Le café est très fermé à côté'.encode("cp1252")
    assert translate("html", page, ["喫茶店"]).decode() == '<meta charset="utf-8"><p>喫茶店'


def test_left_out_end_tags_are_no_nesting():
    assert len(sources("html", "<table>" + "<tr><td><p><font>Hi<td>Ho" * 300)) == 600


def test_deep_nesting_is_refused():
    with pytest.raises(InputError, match=r"line 101: .* limit of 100"):
        read("html", "<div>\n" * 5000)


def test_bilingual_output_repeats_no_id_or_image():
    page = '<p>A <a id="n" href="#x">note</a> <img src="a"> and <b>more</b></p>'
    new = ["Eine <g1>Notiz</g1><x2/> <g3>mehr</g3>"]
    assert translate("html", page, new, to="de", bilingual=True) == (
        f'<p><span class="perpend-source" lang="en">{page[3:-4]}<br/></span>'
        '<span class="perpend-translation" lang="de">Eine Notiz <b>mehr</b></span></p>'
    )


def test_bilingual_sides_lie_within_a_link_and_keep_their_own_language():
    page = '<html lang="en"><li><a href="a">Home</a></li>'
    assert translate("html", page, ["בית"], to="he", bilingual=True) == (
        '<html lang="he" dir="rtl"><li><a href="a">'
        '<span class="perpend-source" lang="en" dir="ltr">Home<br/></span>'
        '<span class="perpend-translation" lang="he" dir="rtl">בית</span></a></li>'
    )


@pytest.mark.parametrize(
    "ruby",
    [
        "<ruby>海<rt>うみ</rt></ruby>",
        "<ruby><rb>海</rb><rp>(</rp><rt><i>うみ</i></rt><rp>)</rp></ruby>",
        "<ruby>海<rt>うみ</ruby>",
    ],
)
def test_a_reading_is_no_part_of_the_sentence(ruby):
    page = f"<p>{ruby}は<b>青い</b>。</p><p>{ruby}</p>"
    assert sources("html", page) == ["海は<g1>青い</g1>。", "海"]
    new = ["The sea is <g1>blue</g1>.", "Sea"]
    assert translate("html", page, new) == "<p>The sea is <b>blue</b>.</p><p>Sea</p>"


@pytest.mark.parametrize(("to", "flat"), [("en", True), ("zh-TW", False)])
def test_a_vertical_book_is_laid_flat(to, flat):
    members = unzipped(epub('<p style="writing-mode:vertical-rl">海 writing-mode:vertical-rl</p>'))
    name = next(name for name in members if name.endswith(".opf"))
    item = '<item id="css" href="s.css" media-type="text/css"/></manifest>'
    package = members[name].decode().replace("</manifest>", item).replace(">en<", ">ja<")
    members[name] = package.replace("<spine", '<spine page-progression-direction="rtl"')
    members["b/s.css"] = "/* 縦 */ html { -epub-writing-mode: vertical-rl }".encode("cp932")
    new = unzipped(translate("epub", zipped(members), str, to=to))
    assert (b"writing-mode: horizontal-tb" in new["b/s.css"]) == flat
    assert new["b/s.css"].startswith("/* 縦 */".encode("cp932"))
    assert (b'page-progression-direction="ltr"' in new[name]) == flat
    assert new["b/one a.xhtml"].count(b"vertical-rl") == 2 - flat


def test_epub_language_tags():
    book = unzipped(translate("epub", epub("<p>Hi</p>"), to="ar"))
    package, page = (lxml.etree.fromstring(book[n]) for n in ("b/p.opf", "b/one a.xhtml"))
    lang = "{http://www.w3.org/XML/1998/namespace}lang"
    assert package.findtext(".//{*}language") == package.get(lang) == page.get(lang) == "ar"
    assert page.get("dir") == package.find("spine").get("page-progression-direction") == "rtl"


def test_epub_entities_are_never_expanded():
    page = '<!DOCTYPE html [<!ENTITY e SYSTEM "none.txt">]><html><p>A&nbsp;b &e; c</p></html>'
    book = epub("", **{"b/one a.xhtml": page})
    assert sources("epub", book) == ["Tides", "A\xa0b <x1/> c"]
    assert b" &e; " in unzipped(translate("epub", book))["b/one a.xhtml"]


LOCKED = {"META-INF/encryption.xml": '<e><CipherReference URI="b/one%20a.xhtml"/></e>'}


@pytest.mark.parametrize(
    ("book", "cause"),
    [
        (lambda: b"not a zip", "not a readable EPUB"),
        (lambda: epub("<p>Hi"), r"b/one a.xhtml: line 2: .*mismatched tag"),
        (lambda: zipped({"mimetype": "a"}), "lacks META-INF/container.xml"),
        (lambda: epub("", **LOCKED), "DRM"),
        (lambda: epub("", bomb=bytes(20 * 2**20)), "expand past its limit"),
        (lambda: zipped(dict.fromkeys(map(str, range(10_001)), "")), "10000 members"),
    ],
)
def test_a_bad_book_is_refused_with_its_cause(book, cause):
    with pytest.raises(InputError, match=cause):
        read("epub", book())
