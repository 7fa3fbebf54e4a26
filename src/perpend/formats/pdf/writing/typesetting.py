"""Places the lines of a frame: aligned as they were, with their marker and their leader."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from perpend.formats.pdf.writing.fitting import Fit, Row, Setting
from perpend.formats.pdf.writing.fonts import Fonts
from perpend.formats.pdf.writing.frames import Frame, Leader
from perpend.formats.pdf.writing.words import Piece, in_visual_order, words_of

_WIDEST_GAP = 1.6
"""In ems. A line that would need wider spaces is not justified."""


class Placed(NamedTuple):
    """Pieces in a row, from left to right."""

    pieces: Sequence[Piece]
    x: float
    y: float
    fit: Fit
    gap: float = 0
    """What is added to each space."""


def width_of(piece: Piece, fit: Fit) -> float:
    return piece.width * fit.scale * (1 if piece.fixed else fit.narrowing)


def place(frame: Frame, setting: Setting, fonts: Fonts, *, goes_on: bool) -> Iterator[Placed]:
    """Yield the frame's lines in their places. With `goes_on`, the paragraph ends in another."""
    lines = list(_place_left_to_right(frame, setting, fonts, goes_on))
    if fonts.language and fonts.language.rtl:
        return _mirror_lines(frame, lines)
    return (placed for placed, _, _ in lines)


def _mirror_lines(frame: Frame, lines: Sequence[tuple[Placed, float, Row]]) -> Iterator[Placed]:
    """Yield the lines mirrored: with their whole row if that moves, and else in their own room."""
    room = frame.room
    # Beside a checkbox or in a chart, a label must not wander off to the far end of its room.
    near = (
        (frame.in_table or frame.ticked or frame.angle != 0)
        and room.align == "left"
        and not frame.leader
    )
    end = max(placed.x + width for placed, width, _ in lines) if near else room.right
    if near and not frame.ticked:
        end = max(end, frame.right)
    shares_first_line = frame.in_table and frame.first_left > frame.rest_left + frame.size
    start = room.left
    if room.align == "right" and room.axis is None and frame.in_table:
        start = min(placed.x for placed, _, _ in lines)
    for placed, width, row in lines:
        axis = start + end if room.axis is None else room.axis
        if room.axis is None and (room.notches or shares_first_line):
            axis = row.left + row.right if placed.x >= row.left else 2 * placed.x + width
        yield placed._replace(x=axis - placed.x - width)


def _place_left_to_right(
    frame: Frame, setting: Setting, fonts: Fonts, goes_on: bool
) -> Iterator[tuple[Placed, float, Row]]:
    align = frame.room.align
    for number, row in enumerate(setting.rows):
        y, last = setting.top - number * setting.step, number == len(setting.rows) - 1
        pieces: list[Piece] = []
        for word in row.words:
            pieces += [word.space, *word.pieces] if word.space and pieces else word.pieces
        spread = align == "justify" and (goes_on or not last)
        fit = _widen_letters(setting.fit, pieces, row) if spread else setting.fit
        width = sum([width_of(piece, fit) for piece in pieces])
        spare, spaces = row.right - row.left - width, sum([piece.space for piece in pieces])
        gap = spare / spaces if spread and 0 < spare < spaces * _WIDEST_GAP * frame.size else 0
        x = row.left
        if align in ("centre", "right") and not frame.marker:
            x += spare / 2 if align == "centre" else spare
        if number == 0 and frame.marker:
            run, start = frame.marker
            own = [piece for word in words_of([run], fonts) for piece in word.pieces]
            yield (
                Placed(in_visual_order(own), start, y, fit),
                sum(width_of(piece, fit) for piece in own),
                row,
            )
        yield Placed(in_visual_order(pieces), x, y, fit, gap), width + gap * spaces, row
        if last and frame.leader:
            end = x + width
            if frame.leader.is_blank and number < frame.last_row:  # It keeps its own line.
                end, y = row.left, y - setting.step
            yield from ((*each, row) for each in _leader(frame.leader, end, y))


def _widen_letters(fit: Fit, pieces: Sequence[Piece], row: Row) -> Fit:
    """Return the fit with slightly wider letters, which spares a loose line some of its gaps."""
    width = sum([width_of(piece, fit) for piece in pieces]) or 1
    wider = min(max((row.right - row.left) / width - 0.03, 1), 1.06)
    return fit._replace(narrowing=fit.narrowing * wider)


def _leader(leader: Leader, start: float, y: float) -> Iterator[tuple[Placed, float]]:
    sign = leader.sign
    start = max(start, leader.start - 1) if leader.is_blank else start + sign.width / 2
    count = int((leader.end - sign.width - start) / leader.pitch) + 1
    if count > 0:
        pen, code, _, rise = sign.glyphs[0]
        width = (count - 1) * leader.pitch + sign.width
        dots = tuple((pen, code, n * leader.pitch, rise) for n in range(count))
        piece = Piece(sign.look, width, fixed=sign._replace(glyphs=dots, width=width))
        yield Placed([piece], leader.end - width, y, Fit(1, 1, 1)), width
