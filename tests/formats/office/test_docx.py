import io

import docx as reader
import pytest

from perpend.errors import InputError
from perpend.formats.base import LeftOut
from tests.formats.documents.support import (
    SAMPLES,
    docx,
    field,
    read,
    run,
    translate,
    unzipped,
    zipped,
)


def paragraph(data):
    return reader.Document(io.BytesIO(data)).paragraphs[0]


def test_runs_that_look_alike_are_plain_text():
    runs = [run("Tu"), '<w:proofErr w:type="spellStart"/>', run("rn", '<w:lang w:val="en"/>')]
    mark = '<w:bookmarkStart w:id="0" w:name="a"/>'
    (segment,) = read("docx", docx(f"<w:p>{mark}{''.join(runs)}{run(' off ')}</w:p>")).segments
    assert segment.text == "Turn off"


def test_masks_have_short_distinct_labels():
    note = '<w:r><w:footnoteReference w:id="2"/></w:r>'
    sized = [run(f" size{n}", f'<w:sz w:val="{n}"/>') for n in (8, 9)]
    body = (
        f"<w:p>{run('Turn ')}{run('o', '<w:b/>')}{run('ff', '<w:b/>')}{note}{''.join(sized)}</w:p>"
    )
    assert read("docx", docx(body)).segments[0].shown == (
        "Turn <b>off</b><footnote 2/> <style>size8</style> <style2>size9</style2>"
    )


def test_formatting_follows_its_words():
    body = f"<w:p>{run('Turn ')}{run('off', '<w:b/>')}{run(' now')}</w:p>"
    runs = paragraph(translate("docx", docx(body), ["<g1>Aus</g1> & <jetzt"])).runs
    assert [(each.text, each.bold) for each in runs] == [("Aus", True), (" & <jetzt", None)]


def test_a_link_with_a_look_of_its_own_is_one_pair():
    link = f'<w:hyperlink w:anchor="a">{run("tides", "<w:b/>")}</w:hyperlink>'
    data = docx(f"<w:p>{run('See ')}{link}</w:p>")
    assert read("docx", data).segments[0].shown == "See <link>tides</link>"
    new = paragraph(translate("docx", data, ["<g1>Flut</g1> da"]))
    assert [(each.text, each.bold) for each in (*new.hyperlinks[0].runs, *new.runs)] == [
        ("Flut", True),
        (" da", None),
    ]


def test_a_page_number_is_one_mask_and_a_reference_is_translated():
    body = f"<w:p>{run('See ')}{field('REF a', 'Tides')}{run(', page ')}{field('PAGE', '3')}</w:p>"
    assert read("docx", docx(body)).segments[0].shown == "See <field>Tides</field>, page <field2/>"
    new = translate("docx", docx(body), ["Seite <x2/>: <g1>Gezeiten</g1>"])
    assert paragraph(new).text == "Seite 3: Gezeiten"
    assert paragraph(new)._p.xpath(".//w:instrText/text()") == ["PAGE", "REF a"]


def test_deleted_text_is_kept_and_inserted_text_translated():
    gone = '<w:del w:id="1"><w:r><w:delText>old</w:delText></w:r></w:del>'
    body = f'<w:p>{run("The ")}{gone}<w:ins w:id="2">{run("new")}</w:ins></w:p>'
    new = paragraph(translate("docx", docx(body), ["Das <x1/><g2>Neue</g2>"]))._p
    assert new.xpath("w:del//text() | w:ins//text()") == ["old", "Neue"]


def test_language_and_direction_are_set_and_taken_back():
    english = run("Hi", '<w:lang w:val="en-GB"/>')
    source = docx(f'<w:p><w:pPr><w:keepNext/><w:jc w:val="center"/></w:pPr>{english}</w:p>')
    arabic = translate("docx", source, ["مرحبا"], to="ar")
    text = unzipped(arabic)["word/document.xml"].decode()
    assert "<w:keepNext/><w:bidi/><w:jc" in text
    assert '<w:rtl/><w:lang w:val="ar" w:bidi="ar"/>' in text
    back = unzipped(translate("docx", arabic, ["Hallo"], to="de"))["word/document.xml"].decode()
    assert '<w:rPr><w:lang w:val="de"' in back
    assert "<w:bidi/>" not in back


def test_words_default_language_is_not_taken_for_the_texts():
    saved = io.BytesIO()
    reader.Document().save(saved)
    assert read("docx", saved.getvalue()).language is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SAMPLES["docx"][:-30], "not a readable DOCX"),
        (SAMPLES["epub"], "lacks word/document.xml"),
        (docx("<w:p>"), "word/document.xml: line 1"),
        (docx("<w:sdt>" * 5000), "limit of 100"),
        (
            docx("<w:p><w:r>" + '<w:fldChar w:fldCharType="begin"/>' * 500 + "</w:r></w:p>"),
            "fields nest",
        ),
    ],
    ids=["cut", "other", "broken", "deep", "fields"],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read("docx", data)


def with_part(data, kind, content):
    """Return the document with one more part, which its body refers to."""
    listing = (
        f'<Relationships><Relationship Id="r" Type="a/{kind}" Target="more.xml"/></Relationships>'
    )
    more = {"word/_rels/document.xml.rels": listing, "word/more.xml": content}
    return zipped(unzipped(data) | more)


def body_of(data):
    return unzipped(data)["word/document.xml"].decode()


@pytest.mark.parametrize(("language", "text"), [("ar", "مرحبا"), ("hi", "नमस्ते")])
def test_weight_slant_and_size_reach_a_complex_script(language, text):
    look = '<w:b/><w:i w:val="0"/><w:iCs/><w:sz w:val="40"/><w:szCs w:val="20"/>'
    data = with_part(
        docx(f"<w:p>{run('Hello', look)}</w:p>"),
        "styles",
        "<w:styles><w:rPr><w:b/></w:rPr></w:styles>",
    )
    output = translate("docx", data, [text], to=language)
    twins = '<w:b/><w:bCs/><w:i w:val="0"/><w:iCs w:val="0"/><w:sz w:val="40"/><w:szCs w:val="40"/>'
    assert twins in body_of(output)
    assert b"<w:b/><w:bCs/>" in unzipped(output)["word/more.xml"]


def test_bold_arabic_words_stay_bold_in_english():
    data = docx(f"<w:p>{run('أطفئ ', '<w:rtl/>')}{run('المصباح', '<w:bCs/><w:rtl/>')}</w:p>")
    runs = paragraph(translate("docx", data, ["Dim <g1>it</g1>"], to="en")).runs
    assert [(each.text, each.bold) for each in runs] == [("Dim ", None), ("it", True)]


def test_a_table_starts_on_the_side_of_its_language():
    data = docx(f"<w:tbl><w:tblPr/><w:tr><w:tc><w:p>{run('Tide')}</w:p></w:tc></w:tr></w:tbl>")
    hebrew = translate("docx", data, ["גאות"], to="he")
    assert "<w:bidiVisual/>" in body_of(hebrew)
    assert "bidi" not in body_of(translate("docx", hebrew, ["Tide"], to="en"))


def test_hidden_text_is_not_read_and_stays_as_it_is():
    secret = run("secret", "<w:vanish/>")
    styled = f'<w:p><w:pPr><w:pStyle w:val="B"/></w:pPr>{run("Secret")}</w:p>'
    styles = (
        '<w:styles><w:style w:styleId="A"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="B"><w:basedOn w:val="A"/></w:style></w:styles>'
    )
    data = with_part(
        docx(f"<w:p>{run('A ')}{secret}{run(' tide')}</w:p>{styled}"), "styles", styles
    )
    document = read("docx", data)
    assert [each.shown for each in document.segments] == ["A <hidden/> tide"]
    assert document.left_out == [LeftOut("the document", "hidden text", 2)]
    assert secret in body_of(translate("docx", data))


def test_a_chart_is_translated():
    chart = "<c:chartSpace><c:title><a:p><a:r><a:t>Tides</a:t></a:r></a:p></c:title><c:strCache><c:v>High</c:v></c:strCache></c:chartSpace>"
    output = translate("docx", with_part(docx(""), "chart", chart), ["Gezeiten", "Hoch"])
    assert unzipped(output)["word/more.xml"].decode() == chart.replace("Tides", "Gezeiten").replace(
        "High", "Hoch"
    )


def test_the_label_of_a_numbered_paragraph_is_translated_if_it_is_used():
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:lvlText w:val="{text} %1."/></w:lvl>'
        for n, text in enumerate(["Article", "Unused"])
    )
    numbering = f'<w:numbering><w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    data = with_part(
        docx('<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:p>'),
        "numbering",
        numbering,
    )
    assert (
        b'"Artikel %1."' in unzipped(translate("docx", data, ["Artikel <x1/>."]))["word/more.xml"]
    )


def test_a_translated_field_is_no_longer_filled_from_the_properties():
    bound = "<w:sdt><w:sdtPr><w:dataBinding/></w:sdtPr><w:sdtContent><w:p>{}</w:p></w:sdtContent></w:sdt>".format
    output = translate("docx", docx(bound(run("Report")) + bound(run("Ann"))), ["Bericht", "Ann"])
    assert body_of(output).count("dataBinding") == 1
    assert bound(run("Ann")) in body_of(output)
