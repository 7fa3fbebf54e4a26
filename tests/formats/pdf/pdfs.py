"""Small PDFs of our own, and what PDFium sees in them."""

import io
import shutil

import pikepdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name

from perpend.formats.pdf.writing import fonts
from perpend.models.pseudo import pseudo_text

FONTS = {"/R": "/Helvetica", "/B": "/Helvetica-Bold", "/C": "/Courier", "/T": "/Times-Roman", "/S": "/Symbol", "/Z": "/ZapfDingbats"}  # fmt: skip
_SYSTEM = fonts.Fonts(None, None)

needs_a_font = pytest.mark.skipif(
    not _SYSTEM.for_text(pseudo_text("abdhmpqvx") + "سلام", "sans", False, False),
    reason="needs a font such as DejaVu Sans",
)
needs_liberation = pytest.mark.skipif(
    not any(font.family == "Liberation Serif" for font in fonts._system_fonts()),
    reason="needs the Liberation fonts",
)
needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")


def text(x, y, *lines, font="R", size=10, step=12):
    """Return the instructions for lines below each other."""
    shown = " T* ".join(f"({line}) Tj" for line in lines)
    return f" BT /{font} {size} Tf {step} TL {x} {y} Td {shown} ET "


def pdf_of(*pages, size=(600, 800), change=None, **options):
    file = pikepdf.new()
    faces = {
        key: Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(name))
        for key, name in FONTS.items()
    }
    for content in pages:
        page = file.add_blank_page(page_size=size)
        page.Resources = Dictionary(Font=faces)
        page.Contents = file.make_stream(
            content.encode("latin-1") if isinstance(content, str) else content
        )
    if change:
        change(file)
    file.save(out := io.BytesIO(), **options)
    return out.getvalue()


def text_of(data, *area):
    pages = (page.get_textpage() for page in pypdfium2.PdfDocument(data))
    return " ".join(" ".join(page.get_text_bounded(*area) for page in pages).split())


class Word:
    """Where a word of the first page stands, and its type."""

    def __init__(self, data, word):
        page = pypdfium2.PdfDocument(data)[0].get_textpage()
        at, count = page.search(word, match_case=True).get_next()
        self.left, self.bottom = page.get_charbox(at)[:2]
        self.right = page.get_charbox(at + count - 1)[2]
        drawn = page.get_textobj(at)
        self.size, self.font = drawn.get_font_size(), drawn.get_font().get_base_name()


def image_of(data, scale=1):
    return pypdfium2.PdfDocument(data)[0].render(scale).to_pil().convert("RGB")
