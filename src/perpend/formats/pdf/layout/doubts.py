"""What a page holds that is not translated, or that new text would run into."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout.blocks import Block
from perpend.formats.pdf.layout.spans import Span, is_right_to_left
from perpend.formats.pdf.layout.surface import Surface
from perpend.formats.pdf.reading.glyphs import Drawing, Glyph

CROSSED = "Something among its words cannot move with them."
_SMALLEST_PICTURE = 2500
"""Square points. A smaller one is an icon."""
_MANY_OUTLINES = 12


def find_crossed(blocks: Sequence[Block], drawing: Drawing, surface: Surface) -> Iterator[Block]:
    """Yield those with a mark or a symbol drawn among their words."""
    boxes = [bar.box for bar in drawing.bars] + [paint.box for paint in drawing.paints]
    lefts, bottoms, rights, tops = np.array(boxes).reshape(-1, 4).T
    for block in blocks if boxes else ():
        for line in block.lines:
            if line.main.pen.angle or line.busy or line.main.is_recognised:
                continue
            em, y = line.size, line.y
            within = (lefts > line.left - 1) & (rights < line.right + 1) & (rights - lefts > 0.3)
            within &= (bottoms > y - 0.45 * em) & (tops < y + 0.8 * em)
            if line is block.lines[-1]:  # What lies below it is a part of a rule.
                within &= tops > y + 0.1 * em
            if any(surface.has_ink(boxes[at].pad(0.5, 0.5)) for at in np.flatnonzero(within)):
                yield block


def find_ruled(blocks: Sequence[Block], surface: Surface) -> Iterator[Block]:
    """Yield those with a stroke between two of their lines, which the new lines may not miss."""
    for block in blocks:
        for upper, line in pairwise(block.lines):
            if upper.busy or line.busy or line.main.pen.angle or line.main.is_recognised:
                continue
            left, right = max(upper.left, line.left), min(upper.right, line.right)
            between = Box(left, line.y + 0.6 * line.size, right, upper.y)
            if any(end - start > 2 * line.size for start, end in surface.stretches(between, 2)):
                yield block


def find_fields(blocks: Sequence[Block], fields: Sequence[Box]) -> Iterator[Block]:
    """Yield those with a form's field within a line. It stays, while the words move."""
    for block in blocks if fields else ():
        for line in (each for each in block.lines if not each.main.pen.angle):
            start, end = line.left + line.size, line.right + line.size
            if any(start < box.left and box.right < end and box.meets(line.core) for box in fields):
                yield block


def is_garbled(glyphs: Sequence[Glyph]) -> bool:
    """Return whether its fonts give wrong letters: no language has so few vowels."""
    text = unicodedata.normalize("NFD", "".join([glyph.text for glyph in glyphs]))
    letters = re.findall("[a-z]", text)
    vowels = len(re.findall("[aeiouy]", text))
    return len(letters) > max(300, len(glyphs) / 2) and vowels < 0.2 * len(letters)


def is_code_with_words(block: Block) -> bool:
    lines = (line for line in block.lines if "@" not in line.text)
    spans = (span for line in lines for span in line.spans if span.pen.face.code)
    return not block.is_prose and any(len(s.text) > 3 and s.text.isalpha() for s in spans)


def why_unreadable(span: Span) -> str:
    """Return what it is called in the summary, or nothing if it can be read."""
    if is_right_to_left(span):
        return "words that run from the right"
    unknown = not span.text and len(span.glyphs) > 3 and not span.pen.face.math
    return "words in a font that does not say what its letters are" if unknown else ""


def count_drawn_text(drawing: Drawing, surface: Surface) -> Counter[str]:
    """Return the pictures and shapes that may hold text, by what they are called."""
    found: Counter[str] = Counter()
    large = (box for box in drawing.images if box.area > _SMALLEST_PICTURE)
    if pictures := sum(surface.has_ink(box.pad(-3, -3)) for box in large):
        found["a picture, which may hold text"] = pictures
    if drawing.outlines > _MANY_OUTLINES:
        found["shapes that may be lettering"] = 1
    if drawing.vertical:
        found["text that runs from top to bottom"] = 1
    return found
