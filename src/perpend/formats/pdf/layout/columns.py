"""Puts a page's blocks into columns and into the order of reading, and says what each one is."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from perpend.formats.pdf.geometry import Box, around
from perpend.formats.pdf.layout.blocks import Block, usual_size
from perpend.formats.pdf.layout.cues import ends_sentence, starts_lower

RUNNING_HEAD = "running head"
_MARGIN = 0.1
"""The share of a page's height, at its top and at its foot, in which running heads stand."""
_CAPTION = re.compile(r"[^\W\d]{3,9}\.? ?[\dIVX]+(?:[.-]\d+)?[.:|]")


@dataclass
class Column:
    """Blocks that are read from top to bottom, and the edges that their text keeps within."""

    blocks: list[Block]
    left: float
    right: float


def columns_of(blocks: Sequence[Block], page: Box) -> list[Column]:
    """Return them in the order of reading. Running heads are columns of their own."""
    text = around(block.box for block in blocks)
    margin = max(min(text.left - page.left, page.right - text.right, page.width / 7), 0)
    left, right = min(text.left, page.left + margin), max(text.right, page.right - margin)
    bands = _groups(blocks, _downwards)
    top = foot = 0
    while top < len(bands) - 1 and _is_running(bands[top], bands[top + 1], page):
        top += 1
    while top + foot < len(bands) - 1 and _is_running(bands[-1 - foot], bands[-2 - foot], page):
        foot += 1
    heads, body, feet = (
        [block for band in part for block in band]
        for part in (bands[:top], bands[top : len(bands) - foot], bands[len(bands) - foot :])
    )
    for block in (*heads, *feet):
        block.role = RUNNING_HEAD
    columns = [
        Column(_in_rows(heads), left, right),
        *_columns(body, left, right),
        Column(_in_rows(feet), left, right),
    ]
    usual = usual_size([line for block in blocks for line in block.lines])
    for column in columns:
        _mark_rows(column.blocks)
        for block in column.blocks:
            block.role = block.role or _role(block, usual)
    return [column for column in columns if column.blocks]


def in_reading_order(columns: Sequence[Column]) -> list[Block]:
    """Return the blocks in the order that the file's tags give, if it has them."""
    blocks = [block for column in columns for block in column.blocks]
    body = [block for block in blocks if block.role != RUNNING_HEAD and block.is_prose]
    if not all(block.tag for block in body):
        return blocks
    order, keys = -1, {}
    for block in blocks:
        order = keys[block] = block.tag.order if block.tag else order
    return sorted(blocks, key=keys.__getitem__)


def _is_running(band: Sequence[Block], inner: Sequence[Block], page: Box) -> bool:
    box, other = (around(block.box for block in each) for each in (band, inner))
    margin = _MARGIN * page.height
    outside = box.bottom > page.top - 1.3 * margin or box.top < page.bottom + 1.3 * margin
    size = max(block.size for block in band)
    apart = max(box.bottom - other.top, other.bottom - box.top) > 0.9 * size
    small = size < 1.15 * max(block.size for block in inner)
    return outside and apart and small and all(len(block.lines) == 1 for block in band)


def _columns(blocks: Sequence[Block], left: float, right: float) -> Iterator[Column]:
    for gutter in _gutters(blocks):
        sections = _sections(blocks, gutter)
        if any(split for _, split in sections):
            break
    else:
        yield Column(_in_rows(blocks), left, right)
        return
    for section, split in sections:
        if not split:
            yield from _columns(section, left, right)
            continue
        first = [block for block in section if block.box.right <= gutter]
        second = [block for block in section if block.box.right > gutter]
        yield from _columns(first, left, max(block.box.right for block in first))
        yield from _columns(second, min(block.box.left for block in second), right)


def _gutters(blocks: Sequence[Block]) -> list[float]:
    """Return where a column may start: at running text that has running text to its left."""
    bodies = [block for block in blocks if block.is_body]
    return sorted(
        {
            round(block.box.left - 0.5 * block.size)
            for block in bodies
            if any(_is_left_of(other, block) for other in bodies)
        }
    )


def _is_left_of(one: Block, other: Block) -> bool:
    level = one.box.bottom < other.box.top and other.box.bottom < one.box.top
    return level and one.box.right < other.box.left


def _sections(blocks: Sequence[Block], gutter: float) -> list[tuple[list[Block], bool]]:
    """Return the page's parts from top to bottom, and whether the gutter splits each."""
    parts: list[tuple[list[Block], bool]] = []
    for band in _groups(blocks, _downwards):
        free = not any(block.box.left < gutter < block.box.right for block in band)
        if parts and parts[-1][1] == free:
            parts[-1][0].extend(band)
        else:
            parts.append((band, free))
    sections: list[tuple[list[Block], bool]] = []
    for part, free in parts:
        split = free and _are_columns(part, gutter)
        if sections and not (split or sections[-1][1]):
            sections[-1][0].extend(part)
        else:
            sections.append((part, split))
    return sections


def _are_columns(blocks: Sequence[Block], gutter: float) -> bool:
    """In a table, most blocks on one side start level with one on the other."""
    first = [block for block in blocks if block.box.right <= gutter]
    second = [block for block in blocks if block.box.right > gutter]
    bodies = [[block for block in side if block.is_body] for side in (first, second)]
    if not any(_is_left_of(one, other) for one in bodies[0] for other in bodies[1]):
        return False
    opening = bodies[1][0].lines
    if starts_lower(opening[0]) and len(opening) > 3:
        return True
    level = sum(any(_start_level(block, other) for other in first) for block in bodies[1])
    return level < 2 or level < 0.7 * len(bodies[1])


def _start_level(one: Block, other: Block) -> bool:
    return abs(one.lines[0].y - other.lines[0].y) < 0.3 * min(one.size, other.size)


def _downwards(block: Block) -> tuple[float, float]:
    return -block.box.top + 0.1 * block.size, -block.box.bottom - 0.1 * block.size


def _rightwards(block: Block) -> tuple[float, float]:
    return block.box.left, block.box.right


def _groups(
    blocks: Sequence[Block], extent: Callable[[Block], tuple[float, float]]
) -> list[list[Block]]:
    """Return the blocks in groups that a straight cut can part."""
    groups: list[list[Block]] = []
    end = 0.0
    for block in sorted(blocks, key=extent):
        start, stop = extent(block)
        if not groups or start >= end:
            groups.append([])
            end = stop
        groups[-1].append(block)
        end = max(end, stop)
    return groups


def _in_rows(blocks: Sequence[Block]) -> list[Block]:
    for extent in (_downwards, _rightwards):
        if len(groups := _groups(blocks, extent)) > 1:
            return [block for group in groups for block in _in_rows(group)]
    return sorted(blocks, key=lambda block: (-round(block.lines[0].y / 3), block.box.left))


def _mark_rows(blocks: Sequence[Block]) -> None:
    for band in _groups(blocks, _downwards):
        for block in band:
            low, high = _downwards(block)
            others = (_downwards(other) for other in band if other is not block)
            block.in_row = any(start < high and low < stop for start, stop in others)
    for at, block in enumerate(blocks):
        near = blocks[max(at - 3, 0) : at], blocks[at + 1 : at + 4]
        between = all(any(each.in_row for each in side) for side in near)
        block.in_table = block.in_row or (between and not block.is_body)


def _role(block: Block, usual: float) -> str:
    first, last = block.lines[0], block.lines[-1]
    if block.tag and block.tag.role:
        return block.tag.role
    if _CAPTION.match(first.text):
        return "caption"
    if block.size > 1.15 * usual and len(block.lines) < 4:
        return "heading"
    if block.in_row and not block.is_body:
        return "label"
    return "heading" if block.is_bold and len(block.lines) < 3 and not ends_sentence(last) else ""
