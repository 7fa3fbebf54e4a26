"""Gives each block its free room. Rooms do not overlap, so texts that fit cannot collide."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal, NamedTuple

import numpy as np

from perpend.formats.pdf.geometry import Box, around
from perpend.formats.pdf.layout.blocks import Block
from perpend.formats.pdf.layout.columns import RUNNING_HEAD, Column
from perpend.formats.pdf.layout.lines import Line
from perpend.formats.pdf.layout.surface import Side, Surface

Align = Literal["left", "centre", "right", "justify"]
_SIDES: tuple[Side, Side] = ("left", "right")
_FOOT = 0.06
"""The share of a page's height that stays empty, unless the source has text there."""
_WIDEST_FLOWING_GAP = 4.0
"""In ems. Blocks that stand further apart do not push each other along."""


class Notch(NamedTuple):
    """The edges of a line that has something beside it, within its paragraph's box."""

    left: float
    right: float


@dataclass(slots=True)
class Room:
    left: float
    right: float
    align: Align
    ceiling: float = 0
    floor: float = 0
    notches: tuple[Notch, ...] = ()
    flows: bool = False
    """It follows the block before it in the column, and may move up or down with it."""
    axis: float | None = None
    """For a script that runs from the right: twice the x about which its whole row is mirrored."""


def rooms_of(columns: Sequence[Column], surface: Surface, *, grow: bool) -> dict[Block, Room]:
    blocks = [block for column in columns for block in column.blocks]
    aligner = _Aligner(blocks, surface)
    rooms = {
        block: Room(
            block.box.left,
            block.box.right,
            aligner.of(block, column),
            block.box.top,
            block.box.bottom,
        )
        for column in columns
        for block in column.blocks
        if block.is_prose
    }
    if not grow:
        return rooms
    for block, room in rooms.items():
        room.notches = _notches(block, room, surface)
    for block, room in rooms.items():
        for line, notch in zip(block.lines, room.notches, strict=False):
            surface.take(line.box._replace(right=notch.right))
    limits = {}
    for column in columns:
        measure = _find_measure(column)
        for block in column.blocks:
            if block in rooms and not rooms[block].notches:
                limits[block] = _find_limits(block, rooms[block], column, measure)
    # Blocks that grow towards each other share the gap: first each takes a part of it.
    for share in (0.5, 1.0):
        for block, edges in limits.items():
            _widen(block, rooms[block], edges, surface, share)
    lowest = min(surface.box.bottom + _FOOT * surface.box.height, *(b.box.bottom for b in blocks))
    middle = surface.box.bottom + surface.box.height / 2
    feet = (b.box.top for b in blocks if b.role == RUNNING_HEAD and b.box.top < middle)
    above_feet = max([lowest, *feet]) + 2
    for column in columns:
        for before, block in zip([None, *column.blocks], column.blocks, strict=False):
            if block in rooms:
                floor = lowest if block.role == RUNNING_HEAD else above_feet
                _deepen(block, rooms[block], surface, floor)
                rooms[block].flows = before in rooms and _flows(before, block, rooms, surface)
    return rooms


class _Aligner:
    def __init__(self, blocks: Sequence[Block], surface: Surface) -> None:
        self._surface = surface
        self._table = np.array([(b.box.left, b.box.right, b.box.bottom, b.box.top) for b in blocks])

    def of(self, block: Block, column: Column) -> Align:
        lines, em, box = block.lines, block.size, block.box
        if len(lines) > 1:
            if _hangs(block) and box.right - lines[0].right < 0.2 * em and len(lines) < 4:
                return "justify" if self._is_justified(block, column) else "left"
            uneven = [line for line in lines if line.start - box.left > 0.4 * em]
            # Hyphens and stops may stand out from a justified edge.
            edge = median(line.right for line in lines[:-1])
            level = sum(abs(line.right - edge) < 0.2 * em for line in lines[:-1])
            wraps = len(uneven) < 2 or (box.width > 14 * em and len(lines) - len(uneven) > 1)
            if len(lines) > 3 and level > 0.8 * (len(lines) - 1) and wraps:
                return "justify"
            if (
                all(abs(_end_of_words(line) - _end_of_words(lines[0])) < 0.1 * em for line in lines)
                and len(uneven) > 1
            ):
                ragged = len({round(line.start) for line in uneven}) == len(uneven)
                return "right" if ragged or box.width < 14 * em else "justify"
            middles = (abs(line.start + line.right - box.left - box.right) for line in lines)
            flush_right = [
                box.right - line.right < (0.25 if lines[3:] else 0.03) * em for line in lines
            ]
            indented = uneven == lines[:1] and all(flush_right) and box.width > 14 * em
            if uneven and not indented and all(each < 0.9 * em for each in middles):
                return "centre"
            if _is_slightly_centred(block):
                return "centre"
            if (
                len(lines) > 2
                and all(flush_right[:-1])
                and len({round(e.left) for e in lines[1:]}) < 3
            ):
                return "justify"
            if (
                all(flush_right)
                and any(line.start - box.left > 0.4 * em for line in lines[1:])
                and not lines[0].marker
            ):
                return "right"
            if box.width > 10 * em or not all(flush_right):
                return "justify" if flush_right[0] and self._is_justified(block, column) else "left"
        if lines[0].ticked or lines[-1].leader:
            return "left"
        return self._of_line(block, column)

    def _is_justified(self, block: Block, column: Column) -> bool:
        """Return whether its first line ends where those of a longer paragraph all do."""
        right = block.lines[0].right
        others = (other.lines[:-1] for other in column.blocks if len(other.lines) > 2)
        return any(all(abs(line.right - right) < 0.5 for line in lines) for lines in others)

    def _of_line(self, block: Block, column: Column) -> Align:
        """A single line shows its alignment only against its cell or its neighbours."""
        box, em, line, page = block.box, block.size, block.lines[0], self._surface.box
        start = self._surface.reach(line.core, "left", page.left, text=False)
        end = self._surface.reach(line.core, "right", page.right, text=False)
        before, after = box.left - start, end - box.right
        walled = start > page.left and end < page.right and not line.busy
        if walled and abs(before - after) < 2 + 0.03 * before and before > 0.65 * em:
            return "centre"
        lefts, rights, bottoms, tops = self._table.T
        distance = np.maximum(bottoms - box.top, box.bottom - tops)
        near = (distance > -0.3 * em) & (distance < 12 * em)
        near &= np.abs(rights - lefts - box.width) > 0.5 * em
        weights = near / (np.maximum(distance, 0) + em)
        votes: dict[Align, float] = {
            "left": weights[np.abs(lefts - box.left) < 0.1 * em].sum(),
            "centre": weights[np.abs(lefts + rights - box.left - box.right) < 0.25 * em].sum(),
            "right": 0.8 * weights[np.abs(rights - box.right) < 0.1 * em].sum(),
        }
        if box.left - column.left < 0.5 * em:
            return "left"
        best = max(votes, key=votes.__getitem__)
        middles = column.left + column.right, page.left + page.right
        off_centre = min(abs(box.left + box.right - middle) for middle in middles)
        if off_centre < 1.2 * em and not votes["left"] and not line.marker:
            return "centre"
        long = box.width > 0.6 * (column.right - column.left)
        if votes[best] and not (best == "right" and (long or line.marker)):
            return best
        against_edge = (
            after < 0.7 * em < before / 3 if walled else column.right - box.right < 0.5 * em
        )
        return "right" if against_edge and not long and not line.marker else "left"


def _hangs(block: Block) -> bool:
    """Return whether its long first line stands out a little to the left, as a reference's does."""
    first, *rest = block.lines
    indents = [(line.start - first.start) / block.size for line in rest]
    even = max(indents) - min(indents) < 0.1
    middled = abs(rest[-1].start + rest[-1].right - first.start - first.right) < 0.2 * block.size
    return block.box.width > 20 * block.size and even and 0.4 < indents[0] < 2.5 and not middled


def _end_of_words(line: Line) -> float:
    """Return its right edge, less a footnote's mark."""
    return max((span.right for span in line.spans if not span.fixed), default=line.right)


def _is_slightly_centred(block: Block) -> bool:
    """Return whether lines of nearly one length share their middle, but not their edges."""
    starts = [line.start for line in block.lines]
    middles = [line.start + line.right for line in block.lines]
    return max(starts) - min(starts) > max(0.08 * block.size, 3 * (max(middles) - min(middles)))


def _notches(block: Block, room: Room, surface: Surface) -> tuple[Notch, ...]:
    """Return each line's edges, if a picture or other text reaches into the block."""
    box, em = block.box, block.size
    if len(block.lines) == 1:
        return ()
    if room.align in ("centre", "right"):
        crowded = any(
            abs(surface.reach(line.core, side, edge, ink=not line.busy) - edge) > 0.3 * em
            and (line.start > edge if side == "left" else line.right < edge)
            for line in block.lines
            for side, edge in zip(_SIDES, (box.left, box.right), strict=True)
        )
        return tuple(Notch(e.left, e.right) for e in block.lines) if crowded else ()
    notches = []
    for line in block.lines:
        own = line.box.pad(0, -0.05 * em)
        end = surface.reach(own, "right", box.right, ink=not any(e.busy for e in block.lines))
        right = box.right if end > box.right - 0.3 * em else max(end - 0.4 * em, line.right)
        notches.append(Notch(line.left, right))
    if any(each.right < box.right for each in notches):
        notches = _close_gaps(block, notches)
    ragged_left = max(e.left for e in block.lines[1:]) - min(e.left for e in block.lines[1:]) > em
    return tuple(notches) if ragged_left or any(e.right < box.right for e in notches) else ()


def _close_gaps(block: Block, notches: Sequence[Notch]) -> list[Notch]:
    """Return them with each short line kept short. It must not run into a gap within a chart."""
    short = [line for line in block.lines[:-1] if line.right < block.box.right - 8 * block.size]
    edge = max((line.right for line in short), default=0)
    return [
        notch._replace(right=min(notch.right, edge)) if line in short else notch
        for line, notch in zip(block.lines, notches, strict=True)
    ]


def _find_limits(
    block: Block, room: Room, column: Column, measure: Box | None
) -> tuple[float, float]:
    """Return the left and right that its room must not pass, however empty the page is."""
    em, box = block.size, block.box
    left, right = column.left, column.right
    if block.lines[-1].leader or (block.is_body and room.align == "justify"):
        left, right = box.left, box.right
    elif block.is_body and len(block.lines) > 2:
        edges = (other.box.right for other in column.blocks if other.is_body)
        left, right = max(left, box.left - em), max(x for x in edges if x < box.right + 5 * em)
    elif block.in_row:
        most = max(box.width, 10 * em) if len(block.lines) == 1 else 0.6 * box.width
        left, right = max(left, box.left - most), min(right, box.right + most)
    if (
        measure
        and (block.is_body or not block.in_table)
        and measure.left - em < box.left
        and box.right < measure.right + em
    ):
        left, right = max(left, measure.left), min(right, measure.right)
    return left, right


def _widen(
    block: Block, room: Room, limits: tuple[float, float], surface: Surface, share: float
) -> None:
    (left, right), em, box = limits, block.size, block.box
    padding = (0.2 if block.in_table else 0.4) * em
    band = Box(room.left, box.bottom + 0.3 * em, room.right, box.top - 0.15 * em)

    def spare(side: Side, limit: float) -> float:
        edge = room.left if side == "left" else room.right
        beyond = limit + (-0.6 if side == "left" else 0.6) * em
        wall, text = (
            abs(surface.reach(band, side, beyond, ink=ink, text=not ink) - edge)
            for ink in (True, False)
        )
        return share * max(min(wall - padding, text - 0.6 * em), 0)

    more_left = spare("left", left) if room.align in ("centre", "right") else 0
    more_right = spare("right", right) if room.align != "right" else 0
    if room.align == "centre":
        more_left = more_right = min(more_left, more_right)
    room.left, room.right = room.left - more_left, room.right + more_right
    surface.take(Box(room.left, box.bottom, room.right, box.top))


def _find_measure(column: Column) -> Box | None:
    """Return the box of its running text, if it has enough to show where lines end."""
    bodies = [each for each in column.blocks if each.is_body and each.box.width > 14 * each.size]
    wrapped = sum(len(each.lines) - 1 for each in bodies)
    return around(each.box for each in bodies) if wrapped > 3 else None


def _deepen(block: Block, room: Room, surface: Surface, lowest: float) -> None:
    em, box = block.size, block.box
    own = Box(room.left + 0.1 * em, box.bottom, room.right - 0.1 * em, box.top)
    deepest = max(lowest, box.bottom - 25 * em)
    # A rule or a letter right below may share a pixel with the block's own box.
    wall = surface.reach(own._replace(bottom=box.bottom + 0.15 * em), "down", deepest, text=False)
    text = surface.reach(own, "down", deepest, ink=False)
    kept = min(0.5 * (box.bottom - text) + 0.05 * em, 0.7 * em) if text > deepest else 0
    clear = min(0.5 * (box.bottom - wall), 0.6 * em) if wall > deepest and not block.in_table else 0
    room.floor = min(box.bottom, max(wall + max(clear, 0.05 * em), text + kept))
    highest = box.top + 2 * em
    lid = surface.reach(own._replace(top=box.top - 0.1 * em), "up", highest, text=False)
    if lid < highest and surface.reach(own, "up", highest, ink=False) >= lid and block.in_row:
        room.ceiling = max(box.top, lid - 0.15 * em)
    surface.take(Box(room.left, room.floor, room.right, room.ceiling))


def _flows(before: Block, block: Block, rooms: dict[Block, Room], surface: Surface) -> bool:
    """Return whether nothing but empty paper lies between and around the two."""
    for each in (before, block):
        pinned = each.in_row or each.lines[0].ticked or each.lines[-1].leader or rooms[each].notches
        if pinned or each.role == RUNNING_HEAD:
            return False
    left = min(rooms[before].left, rooms[block].left)
    right = max(rooms[before].right, rooms[block].right)
    gap = before.box.bottom - block.box.top
    both = Box(left, min(block.box.bottom, rooms[block].floor), right, before.box.top)
    return -0.3 < gap / block.size < _WIDEST_FLOWING_GAP and not surface.has_ink(both.pad(-1, -1))
