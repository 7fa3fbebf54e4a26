"""Slides: new text fits its boxes, turns with its language, and what is hidden stays so."""

import io

import lxml.etree
import openpyxl
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.text import MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Pt

from perpend.errors import InputError
from perpend.formats.base import LeftOut
from perpend.formats.office.metrics import Typeface, is_installed, set_in_lines, text_width
from perpend.formats.office.pptx.sketch import sketch_slide
from perpend.masks import Masked
from tests.formats.documents.support import read, saved, sources, translate

needs_arial = pytest.mark.skipif(not is_installed("Arial"), reason="needs the Liberation fonts")


@pytest.fixture
def deck():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    return deck


def add_box(deck, text, width, height, top=0, grows=False):
    box = deck.slides[0].shapes.add_textbox(0, Pt(top), Pt(width), Pt(height))
    box.text_frame.text, box.text_frame.word_wrap = text, True
    box.text_frame.auto_size = MSO_AUTO_SIZE.SHAPE_TO_FIT_TEXT if grows else MSO_AUTO_SIZE.NONE
    box.text_frame.paragraphs[0].runs[0].font.name = "Arial"
    return box


def shapes_of(data):
    return pptx.Presentation(io.BytesIO(data)).slides[0].shapes


def size_in(holder):
    return (holder.text_frame.paragraphs[0].runs[0].font.size or Pt(18)).pt


@needs_arial
def test_text_is_measured_in_its_font():
    assert text_width("Wi", Typeface("Arial", 1000)) == pytest.approx(944 + 222, abs=1)
    bold = Typeface("Arial", 10, bold=True)
    lines = set_in_lines([("one tw", Typeface("Arial", 10)), ("o\n語語語", bold)], 25)
    assert len(lines.sizes) == 4


@needs_arial
def test_the_same_number_of_letters_may_fit_or_not(deck):
    add_box(deck, "Lamp", 150, 30)
    narrow, wide = (shapes_of(translate("pptx", saved(deck), [w * 3])) for w in ("lili ", "WOMB "))
    assert size_in(narrow[0]) == 18
    assert 10 < size_in(wide[0]) < 14


def test_a_word_is_not_broken_though_there_is_room_below(deck):
    add_box(deck, "Speed limit", 150, 300)
    (box,) = shapes_of(translate("pptx", saved(deck), [word := "Geschwindigkeitsgrenze"]))
    size = box.text_frame.paragraphs[0].runs[0].font.size.pt
    assert 120 < text_width(word, Typeface("Arial", size)) < 150 - 14.4


def test_a_box_that_follows_its_text_grows_into_free_room_only(deck):
    add_box(deck, "Turn the lamp", 150, 30, grows=True)
    box = shapes_of(translate("pptx", saved(deck), ["Schalte die Lampe aus"]))[0]
    assert (size_in(box), box.height > Pt(45)) == (18, True)
    add_box(deck, "1", 150, 30, top=32)
    box = shapes_of(translate("pptx", saved(deck), ["Schalte die Lampe aus"]))[0]
    assert (size_in(box) < 15, box.height) == (True, Pt(30))


def test_text_does_not_run_onto_a_shape_that_its_box_reaches_over(deck):
    add_box(deck, "Turn the lamp", 150, 300)
    assert size_in(shapes_of(translate("pptx", saved(deck), ["Schalte die Lampe aus"]))[0]) == 18
    add_box(deck, "1", 150, 30, top=32)
    assert size_in(shapes_of(translate("pptx", saved(deck), ["Schalte die Lampe aus"]))[0]) < 15


def test_a_label_on_one_line_uses_the_free_room_beside_it(deck):
    label = add_box(deck, "Turn the lamp", 130, 30)
    label.left, label.text_frame.word_wrap = Pt(300), False
    assert size_in(shapes_of(translate("pptx", saved(deck), ["Schalte die Lampe aus"]))[0]) == 18
    add_box(deck, "1", 295, 30)
    assert size_in(shapes_of(translate("pptx", saved(deck), ["Schalte die Lampe aus"]))[0]) < 15


def test_what_the_smallest_type_cannot_hold_is_too_long(deck):
    add_box(deck, "Turn the lamp", 150, 30)
    add_box(deck, "Turn the lamp", 400, 300, top=100)
    small, large = read("pptx", saved(deck)).segments
    assert 20 < small.max_length < 35 < 100 < large.max_length
    assert small.place == "slide 1"


@needs_arial
def test_a_translation_is_measured_in_its_box(deck):
    add_box(deck, "Turn the lamp", 150, 30)
    add_box(deck, "Turn the lamp", 60, 300, top=100)
    low, narrow = read("pptx", saved(deck)).segments
    assert low.room(Masked("lili " * 8)) == 0 < low.room(Masked("WOMB " * 8)) < 20
    assert narrow.room(Masked("Geschwindig keits grenze")) == 0
    assert 10 < narrow.room(Masked("Geschwindigkeitsgrenze")) < 22


def test_a_table_stays_on_its_slide_in_one_size(deck):
    table = deck.slides[0].shapes.add_table(4, 1, 0, Pt(400), Pt(200), Pt(120)).table
    for cell in table.iter_cells():
        cell.text = "Turn the lamp off"
    new = ["Aus", *["Schalte jetzt bitte die Lampe aus"] * 3]
    (frame,) = shapes_of(translate("pptx", saved(deck), new))
    (size,) = set(map(size_in, frame.table.iter_cells()))
    assert size < 15
    assert frame.top + frame.height <= deck.slide_height


def test_paragraphs_and_tables_start_on_the_side_of_their_language():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Centred by the master", "A bullet"
    slide.shapes.add_table(1, 2, 0, 0, Pt(200), Pt(30))
    arabic = translate("pptx", saved(deck), to="ar")
    for data, side, direction in (
        (arabic, PP_ALIGN.RIGHT, "1"),
        (translate("pptx", arabic, to="en"), PP_ALIGN.LEFT, "0"),
    ):
        shapes = shapes_of(data)
        assert [shapes[n].text_frame.paragraphs[0].alignment for n in (0, 1)] == [None, side]
        assert shapes.element.xpath(".//a:pPr/@rtl | .//a:tblPr/@rtl") == [direction] * 3


def test_hidden_shapes_and_slides_are_not_read(deck):
    add_box(deck, "Seen", 150, 30)
    add_box(deck, "Secret", 150, 30).element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.shapes.title.text = slide.notes_slide.notes_text_frame.text = "Secret"
    slide.element.set("show", "0")
    assert sources("pptx", saved(deck)) == ["Seen"]
    assert read("pptx", saved(deck)).left_out == [LeftOut("slide 1, slide 2", "hidden text", 2)]


def test_text_that_the_master_shows_on_every_slide_is_translated(deck):
    deck.slide_master.shapes._spTree.append(add_box(deck, "For staff only", 200, 30).element)
    output = pptx.Presentation(io.BytesIO(translate("pptx", saved(deck), ["Nur intern"])))
    assert output.slide_master.shapes[-1].text == "Nur intern"


def test_the_workbook_behind_a_chart_has_the_new_labels(deck):
    (values := CategoryChartData()).categories = ["East", "West"]
    values.add_series("Sales", (1, 2))
    deck.slides[0].shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, Pt(300), Pt(300), values)
    chart = shapes_of(translate("pptx", saved(deck), ["Umsatz", "Ost", "Westen"]))[0].chart
    book = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob))
    assert list(chart.plots[0].categories) == ["Ost", "Westen"]
    assert list(book.active.values) == [(None, "Umsatz"), ("Ost", 1), ("Westen", 2)]


def test_a_sketch_shows_the_slides_text_in_place_and_marks_a_segment(deck):
    add_box(deck, "<script>Tea & cake", 150, 30, top=40)
    table = deck.slides[0].shapes.add_table(1, 2, 0, Pt(100), Pt(200), Pt(30)).table
    table.cell(0, 1).text = "Turn the lamp"
    picture = lxml.etree.fromstring(sketch_slide(saved(deck), 1, marked="Turn the lamp"))
    assert next(picture.iter("{*}p")).text == "<script>Tea & cake"
    (marked,) = picture.xpath("//*[@class='marked']")
    assert marked.getparent().get("style").startswith("left:100.0px;top:100.0px;width:100.0px")
    with pytest.raises(InputError, match="no slide 2"):
        sketch_slide(saved(deck), 2)
