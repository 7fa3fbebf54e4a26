"""Measures text in the fonts of this machine, and breaks it into lines."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import regex
import uharfbuzz as hb

from perpend.formats.core.passages import UNSPACED
from perpend.text.widths import width

_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.fonts",
    "~/.local/share/fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    "$WINDIR/Fonts",
    "$LOCALAPPDATA/Microsoft/Windows/Fonts",
)
_SAME_WIDTHS = {
    "arial": "liberation sans",
    "arial narrow": "liberation sans narrow",
    "calibri": "carlito",
    "calibri light": "carlito",
    "cambria": "caladea",
    "courier new": "liberation mono",
    "helvetica": "liberation sans",
    "noto sans": "dejavu sans",  # It is wider, which does no harm in a stand-in.
    "times new roman": "liberation serif",
}
STAND_INS = ("arial", "noto sans")
"""A usual and a wide font. Nobody knows what will replace a missing one, so text must fit both."""
_AVERAGE_LETTER = 0.52
"""In ems, for a letter that no font has."""
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_WORDS = regex.compile(rf"\n|(?:[{UNSPACED}]|[^ \t\n{UNSPACED}-]+-*|-+)[ \t]*|[ \t]+")


class Typeface(NamedTuple):
    family: str
    size: float
    """In points."""
    bold: bool = False
    italic: bool = False
    spacing: float = 0
    """Between letters, in points."""


class Lines(NamedTuple):
    """A paragraph as it is set. Lengths are in points."""

    sizes: list[float]
    """The size of the largest type on each line."""
    widest_line: float
    widest_word: float


def set_in_lines(
    runs: Iterable[tuple[str, Typeface]], room: float, stand_in: str = STAND_INS[0]
) -> Lines:
    """Return the lines that a paragraph takes in a column `room` points wide."""
    sizes, filled, widest_line, widest_word = [0.0], 0.0, 0.0, 0.0
    for ink, advance, size, ends_line in _words(runs, stand_in):
        if filled and ink and filled + ink > room:
            sizes.append(0.0)
            filled = 0.0
        sizes[-1] = max(sizes[-1], size)
        widest_word = max(widest_word, ink)
        widest_line = max(widest_line, min(filled + ink, room))
        filled += advance
        if ink > room:  # It is broken in the middle.
            sizes += [size] * min(int(ink // room), 1000)
            filled %= room
        if ends_line:
            sizes.append(size)
            filled = 0.0
    return Lines(sizes, widest_line, widest_word)


def text_width(text: str, face: Typeface, stand_in: str = STAND_INS[0]) -> float:
    """Return the width of one line of text, in points."""
    font = _font(face.family, face.bold, face.italic) or _font(stand_in, face.bold, face.italic)
    return face.size * _ems(text, font) + face.spacing * len(text)


def is_installed(family: str) -> bool:
    """Return whether this machine has the font, or one with the same widths."""
    return _font(family, False, False) is not None


def _words(
    runs: Iterable[tuple[str, Typeface]], stand_in: str
) -> Iterator[tuple[float, float, float, bool]]:
    """Yield each word's width without and with its space, its size, and whether a break follows."""
    begun = 0.0  # The part of a word that stands in earlier runs.
    size = 0.0
    for text, face in runs:
        size = face.size
        for word in _WORDS.findall(text):
            if word == "\n":
                yield begun, begun, size, True
                begun = 0.0
                continue
            ink = begun + text_width(word.rstrip(" \t"), face, stand_in)
            begun += text_width(word.replace("\t", "    "), face, stand_in)
            if word[-1] in " \t-" or _UNSPACED.match(word):
                yield ink, begun, size, False
                begun = 0.0
    yield begun, begun, size, False


@lru_cache(maxsize=2**14)
def _ems(text: str, font: hb.Font | None) -> float:
    lacking = next((sign for sign in text if not (font and _has(font, sign))), "")
    font = (_font_with(lacking) or font) if lacking.isalpha() else font
    if not text or font is None:
        return width(text) * _AVERAGE_LETTER
    buffer = hb.Buffer()
    buffer.add_codepoints(list(map(ord, text)))
    buffer.guess_segment_properties()
    hb.shape(font, buffer, {"kern": False})
    glyphs = list(zip(buffer.glyph_infos, buffer.glyph_positions, strict=True))
    known: int = sum(position.x_advance for glyph, position in glyphs if glyph.codepoint)
    unknown = "".join(text[glyph.cluster] for glyph, _ in glyphs if not glyph.codepoint)
    return float(known / font.face.upem + width(unknown) * _AVERAGE_LETTER)


def _has(font: hb.Font, sign: str) -> bool:
    return bool(font.get_nominal_glyph(ord(sign)))


@lru_cache(maxsize=2**14)
def _font_with(letter: str) -> hb.Font | None:
    """Return the font that a program is likely to take for a letter of another script."""
    return next((font for font in _fallbacks() if _has(font, letter)), None)


@cache
def _fallbacks() -> list[hb.Font]:
    others = sorted(_families(), key=lambda name: (not name.startswith("noto sans"), len(name)))
    return [font for name in (*STAND_INS, *others) if (font := _font(name, False, False))]


@lru_cache(maxsize=1024)
def _font(family: str, bold: bool, italic: bool) -> hb.Font | None:
    name = family.casefold()
    styles = _families().get(name) or _families().get(_SAME_WIDTHS.get(name, "\0"))
    if not styles:
        return None
    nearest = min(styles, key=lambda style: (style[0] != bold, style[1] != italic))
    return hb.Font(styles[nearest])


@cache
def _families() -> dict[str, dict[tuple[bool, bool], hb.Face]]:
    """Return the system's fonts by the name of their family, and then by (bold, italic)."""
    found: dict[str, dict[tuple[bool, bool], hb.Face]] = {}
    folders = (Path(os.path.expandvars(each)).expanduser() for each in _FOLDERS)
    for path in (path for each in folders for path in sorted(each.rglob("*.[oOtT][tT][fFcC]"))):
        if not (path.is_file() and os.access(path, os.R_OK) and path.stat().st_size):
            continue
        blob = hb.Blob.from_file_path(path)
        for index in range(hb.Face(blob).count):
            face = hb.Face(blob, index)
            family, style = ((face.get_name(id) or "").casefold() for id in (1, 2))
            key = "bold" in style, "italic" in style or "oblique" in style
            found.setdefault(family or "\1", {}).setdefault(key, face)
    return found
