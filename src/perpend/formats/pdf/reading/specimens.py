"""Draws a letter of a font, to see the serifs, weight and slant that its name does not tell."""

import io
from collections.abc import Iterable
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pikepdf

from perpend.formats.pdf.reading.pixels import split_at_gaps
from perpend.formats.pdf.reading.rendering import Renderer

LETTERS = "TFPrfil"
"""Those that stand on one bare stem, from the surest to the least sure."""
_EM, _BASELINE = 200, 40
_BOLD_CAPITAL, _BOLD_SMALL = 0.128, 0.118
"""The least thickness of a bold stem, in ems."""


class Specimen(NamedTuple):
    serif: bool | None
    """The small letters of an italic do not tell."""
    bold: bool
    italic: bool


def measure_font(font: Any, letters: Iterable[tuple[str, bytes]]) -> Specimen | None:
    """Return the look of the first of these letters, each with its code, that the font can draw."""
    letters = list(letters)
    with closing(Renderer(_print(font, [code for _, code in letters]))) as renderer:
        for number, (letter, _) in enumerate(letters[: len(renderer)]):
            with renderer.view(number) as view:
                rows = view.pixels(1)[::-1, :, 1][_BASELINE:] < 128
            inked = (np.flatnonzero(rows[round(y * _EM)]) for y in (0.012, 0.13, 0.22))
            foot, low, high = (split_at_gaps(each, 1)[0] for each in inked)  # The first stroke.
            if len(foot) and len(low) and len(high):
                thickest = _BOLD_CAPITAL if letter.isupper() else _BOLD_SMALL
                italic = float(high.mean() - low.mean()) > 0.009 * _EM
                serif = None if italic and letter.islower() else len(foot) > 1.5 * len(high)
                return Specimen(serif, len(high) > thickest * _EM, italic)
    return None


def _print(font: Any, codes: Iterable[bytes]) -> bytes:
    """Return a PDF with a page for each code."""
    with pikepdf.new() as pdf:
        own = pdf.copy_foreign(font)
        for code in codes:
            page = pdf.add_blank_page(page_size=(_EM + _BASELINE, _EM))
            page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=own))
            shown = f"BT /F {_EM} Tf {_BASELINE} {_BASELINE} Td <{code.hex()}> Tj ET"
            page.Contents = pdf.make_stream(shown.encode())
        pdf.save(out := io.BytesIO(), compress_streams=False)
    return out.getvalue()
