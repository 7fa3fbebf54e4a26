"""Scans and pictures."""

import io
import zlib
from pathlib import Path

import numpy as np
import pikepdf
import pytest
from PIL import Image

from perpend.errors import InputError
from perpend.formats.pdf import pictures
from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout import ocr
from perpend.formats.pdf.preview import page_image
from perpend.text.places import list_places
from tests.formats.documents.support import read, sources, translate
from tests.formats.pdf.pdfs import (
    Word,
    image_of,
    needs_a_font,
    needs_tesseract,
    pdf_of,
    text,
    text_of,
)

pytestmark = needs_a_font

SIZE = (260, 110)
LINES = ("The ferry leaves the northern pier at noon", "and comes back with the evening tide.")
NEW = "Das Boot kommt am Abend wieder."
PAGE = text(20, 70, *LINES, size=11, step=14)


def scan_of(image, *pages):
    """Return pages that may call the image as /Scan."""

    def add_image(file):
        about = {"Width": image.width, "Height": image.height, "BitsPerComponent": 8}
        stream = file.make_stream(zlib.compress(image.tobytes(), 1), **about)
        stream.Subtype, stream.ColorSpace = pikepdf.Name.Image, pikepdf.Name.DeviceRGB
        stream.Filter = pikepdf.Name.FlateDecode
        for page in file.pages:
            page.Resources.XObject = {"/Scan": stream}

    return pdf_of(*pages, size=SIZE, change=add_image)


def printed(content=PAGE, scale=3):
    return image_of(pdf_of(content, size=SIZE), scale)


def encoded(image, kind="PNG", **options):
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


SCAN = "q 260 0 0 110 0 0 cm /Scan Do Q"


@needs_tesseract
def test_a_crooked_scan_is_covered_and_loses_its_old_text_layer():
    image = printed().rotate(2, Image.Resampling.BICUBIC, fillcolor="white")
    old = scan_of(image, f"{PAGE} {SCAN} 3 Tr {PAGE}")
    document = read("pdf", old)
    assert [(s.text, s.findings) for s in document.segments] == [(" ".join(LINES), ())]
    assert not document.left_out
    new = translate("pdf", old, [NEW])
    assert text_of(new) == NEW
    assert sources("picture", encoded(image_of(new, 2))) == [NEW]


@needs_tesseract
def test_light_type_on_a_dark_band_is_read_with_the_rest():
    band = "0 0 .5 rg 0 0 260 45 re f 1 g" + text(20, 18, "Tickets at the kiosk", size=11)
    assert sources("pdf", scan_of(printed(PAGE + band), SCAN))[1:] == ["Tickets at the kiosk"]


@needs_tesseract
def test_a_word_that_the_engine_doubts_flags_its_segment():
    blot = "".join(f"1 w {x} 68 m {x + 9} 79 l S " for x in range(128, 150, 4))
    (segment,) = read("pdf", scan_of(printed(PAGE + blot), SCAN)).segments
    assert [(f.check, f.severity) for f in segment.findings] == [("ocr", "major")]


@needs_tesseract
@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_picture_keeps_its_kind_its_size_and_all_but_its_words(perpend, name):
    image = printed(PAGE + "1 0 0 rg 200 10 30 20 re f", 2)
    if name == "a.jpg":  # As a telephone saves it: on its side, with a note to turn it.
        (exif := Image.Exif())[0x0112] = 6
        image.rotate(90, expand=True).save(name, exif=exif)
    else:
        image.save(name)
    outcome = perpend(
        "translate", name, "--from", "en", "--to", "de", "--model", "pseudo", "--json"
    )
    assert [row["source"] for row in outcome.rows] == [" ".join(LINES)]
    new = Image.open(name.replace(".", ".de."))
    assert (new.format, new.size) == (Image.open(name).format, image.size)
    change = np.abs(np.asarray(new, int) - np.asarray(image))
    assert change[:120].max() > 200 and change[150:].mean() <= (0 if name == "a.png" else 1)


def test_fonts_that_give_wrong_letters_send_the_page_to_the_engine(monkeypatch):
    monkeypatch.setattr(ocr.shutil, "which", lambda name: None)
    with pytest.raises(InputError, match="Tesseract is not installed"):
        read("pdf", pdf_of(text(50, 700, *["Sgd edqqx kdZudr sgd mnqsgdqm ohdq"] * 20)))


def test_without_the_engine_the_pages_and_the_command_are_named(perpend, monkeypatch):
    monkeypatch.setattr(ocr.shutil, "which", lambda name: None)
    monkeypatch.setattr(ocr.sys, "platform", "linux")
    Path("mixed.pdf").write_bytes(scan_of(printed(scale=1), PAGE, SCAN, SCAN))
    Path("scan.pdf").write_bytes(scan_of(printed(scale=1), SCAN))
    flags = ("--from", "de", "--to", "fr", "--model", "pseudo")
    mixed, scan = (perpend("translate", name, *flags) for name in ("mixed.pdf", "scan.pdf"))
    command = "`sudo apt install tesseract-ocr tesseract-ocr-deu`"
    assert command in mixed.err and "pages 2-3" in mixed.err and Path("mixed.fr.pdf").exists()
    assert command in scan.err and "Page 1 is a scan" in scan.err and scan.status


def test_every_page_is_named_however_many_there_are():
    places = [f"page {n}" for n in (*range(100, 2, -2), 5, 7)] + ["bookmarks"]
    assert list_places(places).startswith("pages 4-8, 10, 12")
    assert list_places(places).endswith("98, 100, bookmarks")


def test_what_is_no_picture_or_too_large_is_refused(monkeypatch):
    for data in (b"GIF89a", encoded(printed(scale=1))[:200]):
        with pytest.raises(InputError, match="not a readable PNG or JPEG"):
            read("picture", data)
    monkeypatch.setattr(pictures, "MAX_PIXELS", 100)
    with pytest.raises(InputError, match="more than 100 pixels"):
        read("picture", encoded(printed(scale=1)))


def test_a_page_or_a_picture_is_shown_at_the_width_asked_for():
    data = pdf_of("", "0 0 130 110 re f", size=SIZE)
    page = Image.open(io.BytesIO(page_image(data, 2, 52)))
    assert (page.size, page.getpixel((5, 5)), page.getpixel((40, 5))) == (
        (52, 22),
        (0,) * 3,
        (255,) * 3,
    )
    assert Image.open(io.BytesIO(page_image(encoded(page, "JPEG"), width=26))).size == (26, 11)
    with pytest.raises(InputError, match="no page 3"):
        page_image(data, 3)


def test_a_word_with_too_wide_a_box_stays_in_its_line(monkeypatch):
    def recognise(self, image, dpi, *, sparse):
        edges = {"Ferries": (200, 520), "sail": (380, 460), "daily": (480, 590)}
        words = [ocr.Word(w, Box(a, 415, b, 450), 95, 415) for w, (a, b) in edges.items()]
        return [] if sparse else [ocr.Row(words, 45, 0)]

    monkeypatch.setattr(ocr.Engine, "require", lambda self: None)
    monkeypatch.setattr(ocr.Engine, "turn_of", lambda *_: 0)
    monkeypatch.setattr(ocr.Engine, "read", recognise)
    page = pdf_of(text(48, 100, "Ferries sail daily", size=12), size=(200, 200))
    image_of(page, 3).save(scan := io.BytesIO(), "PDF", resolution=216)
    assert sources("pdf", scan.getvalue()) == ["Ferries sail daily"]


@needs_tesseract
def test_a_tables_dark_head_is_read_apart_from_the_words_beside_it():
    head = (
        "10 14 52 15 re f 1 g"
        + text(16, 18, "Tickets", size=11)
        + "0 g"
        + text(68, 18, "At the kiosk", size=11)
    )
    assert sources("pdf", scan_of(printed(PAGE + head), SCAN))[1:] == ["Tickets", "At the kiosk"]


@needs_tesseract
def test_the_dots_of_a_leader_are_no_words():
    dots = "".join(text(x, 18, ".", size=11) for x in range(112, 230, 12))
    page = PAGE + text(20, 18, "Fare for one day", size=11) + dots
    assert sources("pdf", scan_of(printed(page), SCAN))[1:] == ["Fare for one day"]


def scan_read_as(monkeypatch, content, words):
    """Return a scan, and have the engine see these words: each with its edges and its confidence."""

    def recognise(self, image, dpi, *, sparse):
        boxes = [(word, Box(left, 405, right, 480), sure) for word, left, right, sure in words]
        return [] if sparse else [ocr.Row([ocr.Word(*each, 415) for each in boxes], 48, 0)]

    monkeypatch.setattr(ocr.Engine, "require", lambda self: None)
    monkeypatch.setattr(ocr.Engine, "turn_of", lambda *_: 0)
    monkeypatch.setattr(ocr.Engine, "read", recognise)
    image_of(pdf_of(content, size=(200, 200)), 3).save(scan := io.BytesIO(), "PDF", resolution=216)
    return scan.getvalue()


def test_a_figure_that_may_be_misread_stays_as_it_was_printed(monkeypatch):
    content = (
        text(48, 100, "Ferry", size=12)
        + "1 0 0 rg"
        + text(81, 100, "186", size=12)
        + "0 g"
        + text(105, 100, "sails", size=12)
    )
    words = [("Ferry", 200, 320, 95), ("I36", 336, 422, 40), ("sails", 436, 540, 95)]
    old = scan_read_as(monkeypatch, content, words)
    (segment,) = read("pdf", old).segments
    assert (segment.text, [f.check for f in segment.findings]) == ("Ferry <x1/> sails", ["ocr"])
    new = translate("pdf", old, ["Es fährt Nr. <x1/>"])
    pixels = np.asarray(image_of(new, 2)).astype(int)
    red = np.flatnonzero((pixels[..., 0] - pixels[..., 1] > 80).any(axis=0)) / 2
    assert text_of(new) == "Es fährt Nr."
    assert red.min() > Word(new, "Nr.").right


def test_a_bar_before_a_verb_is_the_word_i(monkeypatch):
    words = [("|", 200, 214, 80), ("sail", 226, 304, 95), ("daily", 316, 422, 95)]
    old = scan_read_as(monkeypatch, text(48, 100, "I sail daily", size=12), words)
    assert sources("pdf", old) == ["I sail daily"]


def test_handwriting_is_left_as_it_is_and_named(monkeypatch):
    scrawl = "0.5 w " + "".join(
        f"{x} 100 m {x + 3} 115 l {x + 6} 100 l S " for x in range(112, 160, 7)
    )
    words = [("Boat", 200, 304, 95), ("name", 314, 440, 95), ("AMMA", 464, 670, 70)]
    document = read(
        "pdf", scan_read_as(monkeypatch, text(48, 100, "Boat name", size=12) + scrawl, words)
    )
    assert [each.text for each in document.segments] == ["Boat name"]
    assert [each.place for each in document.left_out] == ["page 1"]


def test_a_formula_in_a_scan_stays_as_it_was_printed(monkeypatch):
    words = [("over", 200, 296, 95), ('GF(2)"', 310, 470, 91), ("only", 484, 576, 95)]
    old = scan_read_as(monkeypatch, text(48, 100, "over GF\\(2\\)n only", size=12), words)
    assert sources("pdf", old) == ["over <x1/> only"]
