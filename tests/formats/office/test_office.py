"""Slides, sheets and OpenDocument text, as other programs read them."""

import io
import re

import lxml.etree
import openpyxl
import pptx
import pypdfium2
import pytest

from perpend.errors import InputError
from perpend.formats.base import Approved, LeftOut
from perpend.masks import Masked
from perpend.models.pseudo import pseudo_text as ps
from tests.formats.documents.support import (
    SAMPLES,
    converted,
    latin_words,
    needs_libreoffice,
    odt,
    read,
    slides,
    sources,
    translate,
    unzipped,
    workbook,
)

DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def samples(data, name):
    paths = sorted((data / ("files" if name == "docx" else "more-files") / name).iterdir())
    assert paths
    return paths


def values(data):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(data)).active.values]


def deck_texts(data):
    for slide in pptx.Presentation(io.BytesIO(data)).slides:
        for part in [slide, slide.notes_slide] if slide.has_notes_slide else [slide]:
            yield from (run.findtext(f"{DRAWING}t") for run in part.element.iter(f"{DRAWING}r"))
        for chart in (shape.chart for shape in slide.shapes if shape.has_chart):
            yield from chart.element.xpath("//c:strCache//c:v/text() | //a:t/text()")


def test_real_slides(data):
    for path in samples(data, "pptx"):
        old, new = (
            "".join(deck_texts(d))
            for d in (path.read_bytes(), translate("pptx", path.read_bytes()))
        )
        assert (latin_words(new), len(new)) == ([], len(old))


def test_a_box_that_does_not_wrap_gets_smaller_type():
    new = translate(
        "pptx", slides(width=2, wraps=False), ["Schalte <g1>die Lampe</g1> aus", "Laut"]
    )
    runs = pptx.Presentation(io.BytesIO(new)).slides[0].shapes[0].text_frame.paragraphs[0].runs
    assert [10 < run.font.size.pt < 15 for run in runs] == [True] * 3


def test_real_workbooks(data):
    for path in samples(data, "xlsx"):
        new = openpyxl.load_workbook(io.BytesIO(translate("xlsx", path.read_bytes())))
        changed = 0
        for sheet in openpyxl.load_workbook(path):
            for cell in (cell for row in sheet.rows for cell in row):
                own = new[sheet.title][cell.coordinate]
                assert own.value in (cell.value, cell.data_type == "s" and ps(cell.value))
                assert bool(own.comment) == bool(cell.comment)
                changed += own.value != cell.value
        assert changed


def test_a_cell_has_its_header_as_context_and_a_column_can_be_chosen():
    book = workbook(["Ferries"], [], ["Port", "Note"], ["Open", "Open"], ["Dover", 3])
    assert read("xlsx", book).segments[-1].role == "Column: Port"
    for name in ("note", "B", "2"):
        new = values(translate("xlsx", book, columns=(name,)))
        assert new[2:] == [["Port", "Note"], ["Open", ps("Open")], ["Dover", 3]]
    with pytest.raises(InputError, match="no column 'Time'") as error:
        read("xlsx", book, columns=("Time",))
    assert "Port, Note" in error.value.hint


def test_a_cell_keeps_its_line_breaks():
    assert values(translate("xlsx", workbook(["One\ntwo"]))) == [[ps("One\ntwo")]]


def test_spans_that_look_alike_are_one_word():
    assert sources("odt", SAMPLES["odt"])[1].startswith("Turn <g1>the</g1> <g2>lamp</g2> off<x3/>")


def test_real_open_documents(data):
    for path in samples(data, "odt"):
        new = unzipped(translate("odt", path.read_bytes()))
        roots = [
            lxml.etree.fromstring(each["content.xml"])
            for each in (unzipped(path.read_bytes()), new)
        ]
        old, now = (
            [e.tag for e in root.iter() if not e.tag.endswith(("}span", "}s"))] for root in roots
        )
        headings = "".join(text for each in roots[1].iter("{*}h") for text in each.itertext())
        assert (next(iter(new)), now, latin_words(headings)) == ("mimetype", old, [])


def test_hidden_text_of_an_open_document_is_not_read():
    data = odt(
        '<text:p>Seen <text:span text:style-name="H">secret</text:span> text</text:p>'
        '<text:section text:display="none"><text:p>Secret</text:p></text:section>'
        '<text:p><text:hidden-paragraph text:is-hidden="true"/>Secret</text:p>'
    )
    document = read("odt", data)
    assert [each.shown for each in document.segments] == ["Seen <hidden/> text"]
    assert document.left_out == [LeftOut("the document", "hidden text", 3)]
    assert b'"H">secret<' in unzipped(translate("odt", data))["content.xml"]


@pytest.mark.parametrize("name", ["docx", "odt", "pptx", "xlsx"])
def test_a_line_break_is_written_if_a_person_typed_it(name):
    def written(kind):
        output = read(name, SAMPLES[name]).merge({"0": kind("One\ntwo")})
        return read(name, output).segments[0].shown

    assert re.fullmatch("One<(br|line-break)/>two", written(Approved))
    assert written(Masked) == "One two"


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("files/docx", "docling-word_sample.docx"),
        ("files/epub", "wasteland.epub"),
        ("more-files/pptx", "docling-powerpoint_with_image.pptx"),
    ],
)
def test_pictures_are_named_as_left_out(data, folder, name):
    document = read(folder.split("/")[1], (data / folder / name).read_bytes())
    assert "picture, which may hold text" in [each.reason for each in document.left_out]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        pytest.param("docx", marks=needs_libreoffice("Writer")),
        pytest.param("odt", marks=needs_libreoffice("Writer")),
        pytest.param("pptx", marks=needs_libreoffice("Impress")),
        pytest.param("xlsx", marks=needs_libreoffice("Calc")),
    ],
)
def test_libreoffice_opens_and_renders_each_output(data, name, tmp_path):
    for path in samples(data, name):
        (tmp_path / path.name).write_bytes(translate(name, path.read_bytes(), to="de"))
    for file in converted(sorted(tmp_path.iterdir()), "pdf"):
        pages = pypdfium2.PdfDocument(file)
        assert {*"áéíó"} & {*"".join(page.get_textpage().get_text_range() for page in pages)}
