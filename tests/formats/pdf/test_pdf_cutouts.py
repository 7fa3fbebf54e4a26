"""What only a rendering shows: icons, painted underlines, and the look of a font with no telling name."""

from pathlib import Path

import numpy as np
import pytest
from pikepdf import Dictionary, Name
from PIL import ImageFont

from perpend.formats.pdf.reading.faces import Decoder
from tests.formats.documents.support import read, translate
from tests.formats.pdf.pdfs import Word, image_of, needs_a_font, needs_liberation, pdf_of, text

pytestmark = needs_a_font

ICON = "q 1 0 0 rg 102 698 m 109 703 l 102 708 l 104 703 l f Q"
SENTENCE = text(50, 700, "Then press") + text(112, 700, "to start the engine.")


def red_columns(data):
    pixels = np.asarray(image_of(data, 2)).astype(int)
    return np.flatnonzero((pixels[..., 0] - pixels[..., 1] > 80).any(axis=0)) / 2


def test_an_icon_moves_with_its_sentence():
    old = pdf_of(SENTENCE + ICON)
    (segment,) = read("pdf", old).segments
    assert (segment.text, segment.findings) == ("Then press <x1/> to start the engine.", ())
    new = translate("pdf", old, ["Zum Anlassen des Motors auf <x1/> tippen."])
    red = red_columns(new)
    assert Word(new, "auf").right < red.min() < red.max() < Word(new, "tippen").left


@pytest.mark.parametrize("shape", ["101 699 8 8 re S", "101 699 8 8 re f"])
def test_a_checkbox_or_a_legends_key_is_no_icon(shape):
    segments = read("pdf", pdf_of(SENTENCE + shape)).segments
    assert [each.text for each in segments] == ["Then press", "to start the engine."]


def test_a_dotted_underline_moves_with_its_words():
    dots = " ".join(f"{x} 697.5 1 .6 re f" for x in range(88, 124, 2))
    old = pdf_of(text(50, 700, "See the") + text(88, 700, "tide lists") + f"1 0 0 rg {dots}")
    assert [each.text for each in read("pdf", old).segments] == ["See the <g1>tide lists</g1>"]
    new = translate("pdf", old, ["Bitte lesen Sie zuerst die <g1>Gezeiten</g1>"])
    red, word = red_columns(new), Word(new, "Gezeiten")
    assert (red.min(), red.max()) == pytest.approx((word.left, word.right), abs=2)


@needs_liberation
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Serif-Regular", {"serif"}),
        ("Serif-BoldItalic", {"serif", "bold", "italic"}),
        ("Sans-Regular", set()),
        ("Sans-Bold", {"bold"}),
        ("Mono-Regular", {"code"}),
    ],
)
def test_a_font_whose_name_says_nothing_is_told_by_its_letters(name, expected):
    installed = ImageFont.truetype(f"Liberation{name}.ttf", 1000)
    found = []

    def embed(file):
        program = file.make_stream(Path(installed.path).read_bytes())
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.TrueType,
            BaseFont=Name.F1,
            Encoding=Name.WinAnsiEncoding,
            FirstChar=32,
            LastChar=126,
            Widths=[round(installed.getlength(chr(code))) for code in range(32, 127)],
            FontDescriptor=Dictionary(FontName=Name.F1, Flags=32, FontFile2=program),
        )
        found.append(Decoder(file.make_indirect(font)).face)

    pdf_of("", change=embed)
    traits = ("bold", "italic", "code") if found[0].code else ("serif", "bold", "italic")
    assert {trait for trait in traits if getattr(found[0], trait)} == expected
