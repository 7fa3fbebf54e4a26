"""A PNG or JPEG is read as a scan of one page. Only the pixels of its text change."""

import io
import warnings
import zlib
from contextlib import closing
from dataclasses import replace

import numpy as np
import pikepdf
from PIL import Image, ImageOps

from perpend.errors import InputError
from perpend.formats.base import Document, Reading, Texts
from perpend.formats.pdf.document import read_pdf
from perpend.formats.pdf.reading.rendering import Pixels, Renderer
from perpend.formats.pdf.writing.erasing import make_picture

MAX_PIXELS = 50_000_000
_SCREEN_DPI, _SHEET_INCHES = 96, 11.7
_JPEG_QUALITY = 92


def is_picture(data: bytes) -> bool:
    return data.startswith((b"\x89PNG", b"\xff\xd8"))


def read_picture(data: bytes, reading: Reading) -> Document:
    image = decode(data)
    as_pdf = wrap_in_pdf(image)
    document = read_pdf(as_pdf, replace(reading, bilingual=False))

    def merge(texts: Texts) -> bytes:
        if (new_pdf := document.merge(texts)) == as_pdf:
            return data
        old, new = (_render(each, image.size) for each in (as_pdf, new_pdf))
        result = image.copy()
        result.paste(Image.fromarray(new), mask=Image.fromarray(np.any(old != new, axis=2)))
        return _encode(_side_by_side(image, result) if reading.bilingual else result, data)

    return replace(document, merge=merge)


def decode(data: bytes) -> Image.Image:
    """Return the picture upright, as RGB or RGBA."""
    too_large = InputError(f"It has more than {MAX_PIXELS:,} pixels.", "Make it smaller.")
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG"))
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if image.format == "PNG" and getattr(image, "is_animated", False):
                raise InputError("It is an animation.", "Save the frame with the text as a PNG.")
            image = ImageOps.exif_transpose(image)
            if image.mode not in ("RGB", "RGBA", "P"):
                image.info.pop("icc_profile", None)  # It describes greys or inks.
            if image.mode.startswith("I"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return image.convert("RGBA" if image.has_transparency_data else "RGB")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise InputError("This is not a readable PNG or JPEG.", "Save it again as one.") from None


def flatten(image: Image.Image) -> Image.Image:
    """Return the image without transparency: on white, or on black if all it shows is light."""
    if image.mode == "RGB":
        return image.copy()
    greys = image.convert("L").histogram(image.getchannel("A").point(lambda alpha: alpha > 127))
    paper = Image.new("RGB", image.size, "white" if any(greys[:200]) else "black")
    paper.paste(image, mask=image)
    return paper


def wrap_in_pdf(image: Image.Image) -> bytes:
    """Return a PDF of one page that the image fills, at a screen's resolution or a sheet's."""
    dpi = max(_SCREEN_DPI, max(image.size) / _SHEET_INCHES)
    width, height = (max(72 * side / dpi, 3) for side in image.size)
    pdf = pikepdf.new()
    page = pdf.add_blank_page()
    picture = make_picture(pdf, zlib.compress(flatten(image).tobytes(), 3), *image.size)
    page.MediaBox, page.Resources = [0, 0, width, height], {"/XObject": {"/Picture": picture}}
    page.Contents = pdf.make_stream(f"{width:.4f} 0 0 {height:.4f} 0 0 cm /Picture Do".encode())
    pdf.save(out := io.BytesIO(), deterministic_id=True)
    return out.getvalue()


def _render(pdf: bytes, size: tuple[int, int]) -> Pixels:
    with closing(Renderer(pdf)) as renderer, renderer.view(0) as view:
        return view.pixels(size[0] / view.box.width)


def _side_by_side(source: Image.Image, new: Image.Image) -> Image.Image:
    both = new.crop((-source.width, 0, *new.size))
    both.paste(source)
    return both


def _encode(image: Image.Image, source: bytes) -> bytes:
    """Return the image in the source's format, with its resolution and colour profile."""
    kept = {key: image.info[key] for key in ("dpi", "icc_profile") if image.info.get(key)}
    out = io.BytesIO()
    if source.startswith(b"\x89PNG"):
        image.save(out, "PNG", **kept)
    else:
        image.save(out, "JPEG", quality=_JPEG_QUALITY, subsampling=0, **kept)
    return out.getvalue()
