"""Shows a page of a PDF, or a picture, as a PNG."""

import io

from PIL import Image

from perpend.errors import InputError
from perpend.formats.pdf import pictures
from perpend.formats.pdf.reading.opening import Source

_MOST_PIXELS = 4000
"""On either side."""


def page_image(data: bytes, number: int = 1, width: int = 900) -> bytes:
    """Return page `number`, counted from 1, as a PNG of at most `width` pixels across."""
    size = min(width, _MOST_PIXELS), _MOST_PIXELS
    if pictures.is_picture(data):
        image = pictures.flatten(pictures.decode(data))
        image.thumbnail(size)
    else:
        image = _render(Source.unlock(data), number, size)
    image.save(out := io.BytesIO(), "PNG", compress_level=1)
    return out.getvalue()


def _render(source: Source, number: int, size: tuple[int, int]) -> Image.Image:
    with source.open() as pdf, source.renderer(pdf) as renderer:
        if not 1 <= number <= len(pdf.pages):
            raise InputError(f"It has no page {number}.", f"Choose 1 to {len(pdf.pages)}.")
        with renderer.view(number - 1) as view:
            scale = min(size[0] / view.box.width, size[1] / view.box.height)
            return Image.fromarray(view.pixels(scale, notes=True))
