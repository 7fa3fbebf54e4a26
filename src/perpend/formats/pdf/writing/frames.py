"""What is kept of a block until its translation comes: its shape and its room, but no glyphs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout.blocks import Block
from perpend.formats.pdf.layout.lines import Line
from perpend.formats.pdf.layout.pages import LaidOut
from perpend.formats.pdf.layout.rooms import Room
from perpend.formats.pdf.layout.spans import Span
from perpend.formats.pdf.layout.texts import Fixed, Look, Run
from perpend.formats.pdf.reading.glyphs import Colour, Glyph
from perpend.formats.pdf.reading.notes import NoteId
from perpend.formats.pdf.writing.erasing import Cuts
from perpend.formats.pdf.writing.fonts import Fonts

_NARROWEST = 0.78
"""How far new letters are narrowed, to match a condensed font of the source."""


class Leader(NamedTuple):
    """A row of dots, or a blank, that fills the last line up to its end."""

    sign: Fixed
    pitch: float
    start: float
    end: float
    is_blank: bool
    kept: float
    """The length that new text must leave it."""


@dataclass(slots=True, eq=False)
class Frame:
    page: int
    angle: float
    size: float
    step: float
    top: float
    """The first baseline."""
    bottom: float
    """The last baseline."""
    first_left: float
    rest_left: float
    right: float
    room: Room
    after: "Frame | None"
    """The frame above, if the two move together."""
    in_table: bool
    ticked: bool
    """A drawn bullet or checkbox stands in front of it."""
    narrowing: float
    used: float
    """The length of all its lines."""
    marker: tuple[Run, float] | None
    leader: Leader | None
    cuts: Cuts
    covers: tuple[tuple[Box, Colour], ...]
    notes: dict[int, NoteId]

    @property
    def last_row(self) -> int:
        """The number of the source's last line, from 0."""
        return round((self.top - self.bottom) / self.step)


def frame_of(page: LaidOut, block: Block, fonts: Fonts) -> Frame:
    lines, room = block.lines, page.rooms[block]
    first, last = lines[0], lines[-1]
    spans = [span for line in lines for span in (*line.marker, *line.spans, *line.leader)]
    return Frame(
        page.number,
        first.main.pen.angle,
        block.size,
        block.step,
        first.y,
        last.y,
        first.left,
        last.left,
        max(line.right for line in lines),
        room,
        None,
        block.in_table,
        first.ticked,
        _narrowing(block, page, fonts),
        sum(line.right - line.left for line in lines),
        (_marker(first, page, fonts), first.start) if first.marker else None,
        _leader(last, page) if last.leader else None,
        Cuts(_glyphs(spans), (bar for span in spans for bar in span.bars)),
        tuple(span.cover for span in spans if span.cover),
        {span.note: page.notes[span.note] for span in spans if span.note is not None},
    )


def _glyphs(spans: Sequence[Span]) -> Iterator[Glyph]:
    for span in spans:
        yield from span.glyphs
        yield from span.spare


def _marker(line: Line, page: LaidOut, fonts: Fonts) -> Run:
    """Return a list marker as it was drawn. In right-to-left text, a number's stop changes side."""
    look, text = Look.of(line.marker[0], page.notes), "".join(span.text for span in line.marker)
    if fonts.language and fonts.language.rtl and text.endswith((".", ")")):
        return look, f"{text}\N{RIGHT-TO-LEFT MARK}"
    return Fixed.of(line.marker, line.y, page.notes) if line.marker[0].glyphs else (look, text)


def _leader(line: Line, page: LaidOut) -> Leader:
    glyphs = [glyph for span in line.leader for glyph in span.glyphs]
    # A stop may follow a blank, so its sign is taken from its middle.
    middle, span = glyphs[len(glyphs) // 2], line.leader[-1]
    look = Look.of(span, page.notes)._replace(note=None)
    sign = Fixed(((middle.stroke.pen, middle.code, 0, middle.y - line.y),), (), middle.width, look)
    pitch = max((glyphs[-1].x - glyphs[0].x) / max(len(glyphs) - 1, 1), 0.1 * line.size)
    is_blank, length = middle.text == "_", span.right - glyphs[0].x
    # A blank keeps most of its length, since someone is to write on it.
    kept = (length if line.has_field else 0.75 * length) if is_blank else 1.5 * line.size
    return Leader(sign, pitch, glyphs[0].x, span.right, is_blank, kept)


def _narrowing(block: Block, page: LaidOut, fonts: Fonts) -> float:
    """Return how wide the source's letters are against those of the new font."""
    spans = [span for line in block.lines[:2] for span in line.spans if not span.fixed]
    if not spans:
        return 1.0
    look = Look.of(max(spans, key=lambda span: len(span.text)), page.notes)
    new = fonts.width("".join(span.text for span in spans), look.family, look.bold, look.italic)
    ratio = sum((span.right - span.left) / span.size for span in spans) / new if new else 1.0
    return 1.0 if ratio > 0.94 else max(round(ratio * 25) / 25, _NARROWEST)
