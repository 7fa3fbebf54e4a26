"""Text that a PDF hides stays hidden, and no model gets it."""

import io

import numpy as np
import pikepdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name

from tests.formats.documents.support import saved, sources, translate
from tests.formats.pdf.test_pdf import needs_a_font, pdf

pytestmark = needs_a_font

SEEN = b"BT /R 10 Tf 50 700 Td (Open to all) Tj ET "
SECRET = b" BT /R 10 Tf 50 500 Td (Secret plan) Tj ET "
ROUND = b"30 480 m 30 540 160 540 160 480 c h"
HIDING = {
    "a black box": SECRET + b"45 495 80 15 re f",
    "a white box": SECRET + b"1 g 45 495 80 15 re f",
    "a round shape": SECRET + ROUND + b" f",
    "a thick line": SECRET + b"14 w 45 503 m 125 504 l S",
    "an image": SECRET + b"80 0 0 15 45 495 cm /Grey Do",
    "an inline image": SECRET + b"80 0 0 15 45 495 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI",
    "a clip": b"0 0 20 20 re W n" + SECRET,
    "a clip with a hole": b"0 0 600 800 re 40 490 100 30 re W* n" + SECRET,
    "a drawing's edge": b"/Small Do",
    "white on white": b"1 g" + SECRET,
    "white ink": b"0 0 0 0 k" + SECRET,
    "black on black": b"45 495 80 15 re f" + SECRET,
    "no ink": b"3 Tr" + SECRET,
    "no opacity": b"/Clear gs" + SECRET,
    "a layer that is off": b"/OC /Off BDC" + SECRET + b"EMC",
    "a speck": SECRET.replace(b"10 Tf", b"0.5 Tf"),
    "the page's edge": SECRET.replace(b"50 500", b"50 900"),
}


def page_with(content, note=None):
    file = pikepdf.open(io.BytesIO(pdf(SEEN + content)))
    listed, layer = file.pages[0].Resources, file.make_indirect(Dictionary(Type=Name.OCG, Name="a"))
    file.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
    listed.Properties = Dictionary(Off=layer)
    listed.ExtGState = Dictionary(Clear=Dictionary(ca=0), Half=Dictionary(ca=0.5))
    grey = {"Width": 1, "Height": 1, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray}
    listed.XObject = Dictionary(
        Grey=file.make_stream(b"a", Subtype=Name.Image, **grey),
        Small=file.make_stream(SECRET, Subtype=Name.Form, BBox=[0, 0, 20, 20]),
        Whole=file.make_stream(SECRET, Subtype=Name.Form, BBox=[0, 0, 600, 800]),
    )
    if note:
        look = file.make_stream(b"0 0 80 15 re f", Subtype=Name.Form, BBox=[0, 0, 80, 15])
        note = Dictionary(Subtype=note, Rect=[45, 495, 125, 510], F=4, AP=Dictionary(N=look))
        file.pages[0].Annots = [file.make_indirect(note)]
    return saved(file)


def lower_half(data):
    return pypdfium2.PdfDocument(data)[0].render().to_numpy()[200:].copy()


@pytest.mark.parametrize("way", HIDING)
def test_hidden_text_is_no_segment_and_does_not_come_to_light(way):
    old = page_with(HIDING[way])
    assert sources("pdf", old) == ["Open to all"]
    assert np.array_equal(lower_half(translate("pdf", old, ["Offen"])), lower_half(old))


def test_a_comment_that_blacks_text_out_hides_it():
    assert sources("pdf", page_with(SECRET, Name.Square)) == ["Open to all"]


@pytest.mark.parametrize("cover", [b"45 495 80 15 re", ROUND])
def test_of_text_that_was_covered_and_typed_over_only_the_new_is_read(cover):
    again = b" f 0 g BT /R 10 Tf 50 500 Td (Public notice) Tj ET"
    assert sources("pdf", page_with(SECRET + b"1 g " + cover + again))[1:] == ["Public notice"]


def test_only_the_covered_word_of_a_line_is_hidden():
    assert sources("pdf", page_with(SECRET + b"49 495 31 15 re f"))[1:] == ["plan"]


@pytest.mark.parametrize(
    "content",
    [
        SECRET + b"/Half gs 1 1 0 rg 45 495 80 15 re f",
        SECRET + b"45 502 80 1 re f",
        SECRET + b"40 490 100 30 re 42 492 96 26 re f*",
        b"45 495 80 15 re f 1 g" + SECRET,
        ROUND + b" W n" + SECRET,
    ],
    ids=["marker", "struck through", "frame", "white on black", "within a round clip"],
)
def test_text_that_shows_is_read(content):
    assert sources("pdf", page_with(content))[1:] == ["Secret plan"]


def test_a_drawing_that_is_shown_once_and_covered_once_keeps_its_covered_text():
    old = page_with(b"/Whole Do 45 495 80 15 re f 1 0 0 1 0 150 cm /Whole Do")
    new = translate("pdf", old, ["Offen", "Geheim"])
    assert sources("pdf", new) == ["Offen", "Geheim"]
    assert np.array_equal(lower_half(new), lower_half(old))
