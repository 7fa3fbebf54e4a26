"""Plain text: one segment for each paragraph or list item."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from perpend.formats.base import Document, Format, Reading
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.page import Page
from perpend.formats.core.passages import (
    JOINER,
    Part,
    Passage,
    Piece,
    Style,
    passages,
    render_pieces,
)
from perpend.formats.core.spans import LINE, Span, newline_of
from perpend.formats.core.wrapping import Shape, wrap_lines
from perpend.text.widths import width

MAX_PARAGRAPH_LINES = 40
"""More lines than this without a blank one are a file with one paragraph to a line."""

_WRAP_COLUMNS = range(40, 133)
_MARKER = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+")
_RULE = re.compile(r"[-=*_~#+ \t]*")


def read(data: bytes, reading: Reading) -> Document:
    file = decode_in(data, reading.source)
    newline = newline_of(file.text)
    found = [
        passage
        for block in _blocks(file.text)
        for lines in ([block] if len(block) <= MAX_PARAGRAPH_LINES else ([one] for one in block))
        for passage in _paragraph(file.text, lines, newline)
    ]
    page = Page(file.text, found, reading.bilingual)
    return Document(page.segments, lambda texts: file.encode(page.merge(texts)), spans=page.spans)


def _blocks(text: str) -> Iterator[list[Span]]:
    """Yield the lines of each paragraph, without indents and list markers."""
    block: list[Span] = []
    for line in LINE.finditer(text):
        words = line[1].strip()
        start = line.end(1) - len(line[1].lstrip())
        marker, blank = _MARKER.match(words), _RULE.fullmatch(words)
        if block and (marker or blank):
            yield block
            block = []
        if not blank:
            block.append((start + (marker.end() if marker else 0), start + len(words)))


def _paragraph(text: str, lines: list[Span], newline: str) -> list[Passage]:
    widest = max(width(text[start:end]) for start, end in lines)
    parts = [Part("text", *lines[0], text[slice(*lines[0])])]
    wrap = newline
    for above, (start, end) in pairwise(lines):
        gap = text[above[1] : start].lstrip(" \t")
        if _is_wrap(text[slice(*above)], text[start:end], widest):
            parts.append(Part("space", above[1], start, "\n"))
            wrap = gap
        else:
            parts.append(Part("aside", above[1], start, gap, "break"))
        parts.append(Part("text", start, end, text[start:end]))
    return passages(text, parts, Style(partial(_write, Shape.of(parts), wrap), between=wrap))


def _is_wrap(above: str, below: str, widest: int) -> bool:
    """Return whether a line ended for want of room, unlike one of a poem or an address."""
    full = width(above) + width(below.split()[0][:20]) > widest * 0.8
    return below[0].islower() or (full and widest in _WRAP_COLUMNS)


def _write(shape: Shape, wrap: str, pieces: list[Piece]) -> str:
    out = []
    for line in wrap_lines(pieces, shape, str.isspace):
        whole = render_pieces(line, str)
        words = whole.strip()
        gap = whole[: len(whole) - len(whole.lstrip())].lstrip(" ")
        if words:
            guard = JOINER if _MARKER.match(words) or _RULE.fullmatch(words) else ""
            out += [gap if "\n" in gap or "\r" in gap else wrap, guard + words]
    return "".join(out[1:])


FORMAT = Format(read, "document", (".txt", ".text"))
