"""Slides, sheets and OpenDocument text, as other programs read them."""

import io
import shutil
import subprocess

import lxml.etree
import openpyxl
import pptx
import pypdfium2
import pytest
from openpyxl.worksheet.table import Table

from perpend.errors import InputError
from perpend.models.pseudo import pseudo_text as ps
from tests.formats.documents.support import (
    SAMPLES,
    latin_words,
    read,
    saved,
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
        for part in [slide, *[slide.notes_slide] * slide.has_notes_slide]:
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


def test_text_that_outgrows_its_box_shrinks_and_past_the_floor_is_too_long():
    def scale(text):
        new = translate("pptx", slides(width=2), [text, "Lauter"])
        box = pptx.Presentation(io.BytesIO(new)).slides[0].shapes[0].element
        return next(
            (int(each.get("fontScale")) for each in box.iter(f"{DRAWING}normAutofit")), None
        )

    assert scale("<g1>Licht</g1>") is None
    assert scale("Schalte <g1>die Lampe</g1> aus") in range(60_000, 100_000)
    assert 30 < read("pptx", slides(width=2)).segments[0].max_length < 60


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


def test_what_formulas_and_tables_know_by_its_spelling_stays():
    book = openpyxl.load_workbook(io.BytesIO(workbook(["State"], ["Open"], ["Shut"])))
    book.active["C1"] = '=COUNTIF(A:A,"open")'
    book.active.add_table(Table(displayName="T", ref="A1:A3"))
    new = values(translate("xlsx", saved(book), ["=1+1"]))
    assert [row[0] for row in new] == ["State", "Open", "\u2060=1+1"]
    assert new[0][2] == '=COUNTIF(A:A,"open")'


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


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("name", ["docx", "odt", "pptx", "xlsx"])
def test_libreoffice_opens_and_renders_each_output(data, name, tmp_path):
    for path in samples(data, name):
        (tmp_path / path.name).write_bytes(translate(name, path.read_bytes(), to="de"))
    files = sorted(tmp_path.iterdir())
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", *files]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=600)
    for file in files:
        pages = pypdfium2.PdfDocument(file.with_suffix(".pdf"))
        assert {*"áéíó"} & {*"".join(page.get_textpage().get_text_range() for page in pages)}
