"""Turns lists and tables round, for a script that runs from the right.

A column is cut into bands. One that holds only text, rules and fills is mirrored as a whole.
One with a picture, a formula, code or a form's field stays, and its text is aligned where it is.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from perpend.formats.pdf.geometry import Box, around
from perpend.formats.pdf.layout.blocks import Block
from perpend.formats.pdf.layout.columns import Column
from perpend.formats.pdf.layout.rooms import Room
from perpend.formats.pdf.layout.surface import Surface
from perpend.formats.pdf.reading.glyphs import Bar, Instruction

_OVERHANG = 14
"""Points by which a table's rules may stand out from its column."""


class _Band(NamedTuple):
    box: Box
    blocks: list[Block]
    bars: list[Bar]


def mirror(
    columns: Sequence[Column], rooms: dict[Block, Room], bars: Sequence[Bar], surface: Surface
) -> list[tuple[Bar, Box]]:
    """Give an axis to the room of each block that moves. Return each bar that moves, and where."""
    drawn: dict[Instruction, list[Bar]] = defaultdict(list)
    for bar in bars:
        drawn[bar.instruction].append(bar)
    moved: dict[Bar, Box] = {}
    for column in columns:
        axis, bands = column.left + column.right, list(_bands(column, list(drawn.values())))
        movable = [_is_movable(band, column, surface) for band in bands]
        for at, band in enumerate(bands):
            others = [e.box for e, same in zip(bands, movable, strict=True) if same != movable[at]]
            floor = max((box.top for box in others if box.top <= band.box.bottom), default=0)
            for block in band.blocks:
                if movable[at]:
                    box = block.box
                    own = Room(box.left, box.right, "left", box.top, box.bottom)
                    rooms.setdefault(block, own).axis = axis
                if room := rooms.get(block):
                    room.floor = min(max(room.floor, floor), block.box.bottom)
                    room.flows &= movable[at] == movable[max(at - 1, 0)]
            for bar in band.bars if movable[at] else ():
                moved[bar] = bar.box._replace(left=axis - bar.box.right, right=axis - bar.box.left)
                drawn.pop(bar.instruction, None)
    return [(bar, moved[bar]) for bar in bars if bar in moved]


def _bands(column: Column, shapes: Sequence[list[Bar]]) -> Iterator[_Band]:
    text = around(block.box for block in column.blocks)._replace(
        left=column.left, right=column.right
    )
    parts = [_Band(block.box, [block], []) for block in column.blocks]
    for shape in shapes:
        box = around(bar.box for bar in shape)
        behind = box.left < text.left - _OVERHANG and box.right > text.right + _OVERHANG
        if box.meets(text.pad(_OVERHANG, _OVERHANG)) and not behind:
            parts.append(_Band(box.pad(0, 0.5), [], shape))
    band = None
    for part in sorted(parts, key=lambda each: -each.box.top):
        if band and part.box.top > band.box.bottom:
            band = band._replace(box=around((band.box, part.box)))
            band.blocks.extend(part.blocks)
            band.bars.extend(part.bars)
        else:
            yield from [band] if band else ()
            band = _Band(part.box, list(part.blocks), list(part.bars))
    yield from [band] if band else ()


def _is_movable(band: _Band, column: Column, surface: Surface) -> bool:
    if band.box.left < column.left - _OVERHANG or band.box.right > column.right + _OVERHANG:
        return False
    if any(map(_is_rigid, band.blocks)):
        return False
    bare = Surface(surface.ink.copy(), surface.box) if band.bars else surface
    for bar in band.bars:
        bare.erase_outline(bar.box)
    return not bare.has_ink(band.box._replace(left=column.left, right=column.right))


def _is_rigid(block: Block) -> bool:
    """Return whether it is code or a part of a formula, which read from the left in any script."""
    faces = [span.pen.face for line in block.lines for span in line.spans if span.text.isalpha()]
    return not block.is_prose and any(face.math or face.code for face in faces)
