"""Looks at a page's finished blocks for signs that they are not what a reader takes together.

Lines and blocks are joined on what is near them. These checks see the outcome, and the whole page.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout.blocks import Block
from perpend.formats.pdf.layout.cues import ends_sentence, reads_on, starts_lower
from perpend.formats.pdf.layout.lines import Line, Rows
from perpend.formats.pdf.layout.surface import Surface

_ITEM_END = re.compile(r"[,;](?: and| or)?$")
_CUT = "It may be only a part of a sentence."
_JOINED = "It may hold the words of several cells or labels."
_ENTANGLED = "Other text stands among its lines."


def find_misread(blocks: Sequence[Block], surface: Surface) -> dict[Block, str]:
    """Return the doubtful ones, each with the reason."""
    page = _Page(blocks, surface)
    checks = (
        (page.is_entangled, _ENTANGLED),
        (page.is_cut_from_the_left, _CUT),
        (page.is_cut_from_above, _CUT),
        (page.is_cut_by_a_blank, _CUT),
        (page.joins_rows, _JOINED),
        (_joins_cells, _JOINED),
    )
    prose = (block for block in blocks if block.is_prose)
    reasons = ((b, next((why for check, why in checks if check(b)), "")) for b in prose)
    return {block: why for block, why in reasons if why}


class _Page:
    def __init__(self, blocks: Sequence[Block], surface: Surface) -> None:
        self._owners = {line: block for block in blocks for line in block.lines}
        self._rows, self._surface = Rows(list(self._owners)), surface

    def is_entangled(self, block: Block) -> bool:
        """Return whether other words lie on its own, or go on from a line within its box."""
        for line in block.lines:
            for other in self._rows.beside(line, 0.5):
                if self._owners[other] is block or not other.is_prose:
                    continue
                if other.core.pad(-0.5 * line.size, 0).meets(line.core):
                    return True
                gap = max(other.start - line.right, line.start - other.right)
                inside = block.box.pad(1, 0)
                within = inside.left < other.start and other.right < inside.right
                between = line.core._replace(left=line.right, right=other.start)
                item = other.marker or other.ticked or line.leader or other.leader
                apart = item or self._surface.has_ink(between)
                alike = abs(other.size - line.size) < 0.1 * line.size
                if block.is_body and within and alike and gap < 3 * line.size and not apart:
                    return True
        return False

    def is_cut_from_the_left(self, block: Block) -> bool:
        """Return whether it starts in the middle of a sentence, right after other words."""
        line, em = block.lines[0], block.size
        if line.marker or not _starts_midway(line):
            return False
        for other in self._rows.between(line.y - 4 * em, line.y + 0.5 * em):
            gap = line.core._replace(left=other.right, right=line.left)
            if other is line or not -0.5 * em < gap.width < 1.5 * em:
                continue
            if other.size > 1.5 * em and len(other.text) < 3 and other.box.top > line.y:
                return True  # A large initial.
            if abs(other.y - line.y) > 0.5 * em or other.leader or ends_sentence(other):
                continue
            if other.is_prose and not (block.is_body and self._owners[other].is_body):
                walled = self._surface.has_ink(gap) and not self._surface.has_mark(gap, 0.55 * em)
                if not walled and len(line.text.split()) > 2:
                    return True
        return False

    def is_cut_by_a_blank(self, block: Block) -> bool:
        """Return whether it goes on with a sentence, after a line that someone is to write on."""
        line, em = block.lines[0], block.size
        earlier = [e for e in self._rows.beside(line, 0.4) if e.right < line.start]
        if not (earlier and (_starts_midway(line) or line.text.startswith(","))):
            return False
        before = max(earlier, key=lambda each: each.right)
        gap = Box(before.right, line.y - 0.6 * em, line.start, line.y + 0.2 * em)
        drawn = self._surface.stretches(gap.pad(-1, 0), 2)
        blank = any(end - start > max(0.6 * gap.width, 2 * em) for start, end in drawn)
        beyond = self._surface.is_ruled(gap._replace(left=line.left, right=line.right))
        return bool(before.leader) or (blank and not beyond)

    def is_cut_from_above(self, block: Block) -> bool:
        """Return whether it goes on with a sentence that the block above leaves open."""
        line, em = block.lines[0], block.size
        near = [] if line.marker else self._rows.between(line.y + 0.7 * em, line.y + 2.6 * em)
        return any(
            self._stands_under(block, self._owners[upper])
            and _leaves_open(self._owners[upper], line)
            for upper in near
            if upper is self._owners[upper].lines[-1]
        )

    def _stands_under(self, block: Block, above: Block) -> bool:
        """Return whether it could be the next line of `above`, and is no row or item of its own."""
        upper, line, em = above.lines[-1], block.lines[0], block.size
        left, right = max(upper.left, line.left), min(upper.right, line.right)
        if right <= left or abs(upper.size - line.size) > 0.15 * em:
            return False
        long = min(each.right - each.left for each in (upper, line)) > 20 * em
        if upper.y - line.y > 1.6 * em and not (long or (above.is_body and block.is_body)):
            return False
        rows = self._list_starts_beside(upper) and self._list_starts_beside(line)
        if rows or (line.ticked and above.lines[0].ticked):
            return False
        between = Box(left, line.y + 0.62 * em, right, upper.y - 0.05 * em)
        return (above.is_body and not above.in_row) or not self._surface.is_ruled(between)

    def joins_rows(self, block: Block) -> bool:
        """Return whether a later line looks like a new entry, and cells start level with it."""
        for last, line in pairwise(block.lines):
            one_tag = line.main.tag and line.main.tag == last.main.tag
            if starts_lower(line) or line.text.startswith("(") or reads_on(last) or one_tag:
                continue
            firsts = [self._list_starts_beside(each) for each in (block.lines[0], line)]
            stacked = sum(
                any(a.left < b.right and b.left < a.right for a in firsts[0]) for b in firsts[1]
            )
            if stacked and block.in_row:
                return True
        return False

    def _list_starts_beside(self, line: Line) -> list[Line]:
        """Return the first lines of the blocks beside it, less the numbers of a page's lines."""
        cells = (
            e for e in self._rows.beside(line, 0.2) if not e.text.isdigit() or e.left > line.left
        )
        return [each for each in cells if self._owners[each].lines[0] is each]


def _starts_midway(line: Line) -> bool:
    word = line.text.partition(" ")[0].rstrip(",;")
    return word.isalpha() and word.islower() and not line.spans[0].fixed


def _leaves_open(above: Block, line: Line) -> bool:
    """Return whether the end of `above` and the start of `line` read as one sentence."""
    upper = above.lines[-1]
    if not upper.is_prose or upper.leader or ends_sentence(upper):
        return False
    words, midway = len(upper.text.split()), _starts_midway(line)
    if reads_on(upper):  # So do the lines of an address, and the items of a list.
        return midway or (words > 5 and not _ITEM_END.search(upper.text))
    if words > 9 and " ".join([*upper.text.split()[-3:], line.text]).isupper():
        return True  # Capitals do not show where a sentence starts.
    listed = starts_lower(above.lines[0]) and not above.is_body
    return midway and words > 2 and not listed


def _joins_cells(block: Block) -> bool:
    """Return whether a line has a gap that is far wider than its spaces, and no stop before it."""
    for line in block.lines:
        pairs = [(a, b) for a, b in pairwise(line.spans) if b.starts_word]
        gaps = [(b.left - a.right) / line.size for a, b in pairs]
        for (before, after), gap in zip(pairs, gaps, strict=True):
            uneven = gap > max(0.8, 2.5 * min(gaps)) and after.text[:1].isupper()
            in_cell = gap > 1.2 and block.in_row and not block.is_body and after.text.isalpha()
            if after.fixed or not (uneven or in_cell):
                continue
            runs_in = before.pen.face != after.pen.face and before.y == after.y
            if not runs_in and before.text[-1:] not in (".", ":", "?", "!", ",", ";"):
                return True
    return False
