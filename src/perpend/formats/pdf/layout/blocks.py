"""Joins lines into blocks: paragraphs, list items, cells and labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from statistics import median, median_low

from perpend.formats.core.passages import UNSPACED
from perpend.formats.pdf.geometry import Box, around
from perpend.formats.pdf.layout.cues import (
    NARROW,
    are_parallel,
    asks_for_more,
    changes_look,
    changes_weight,
    ends_sentence,
    fills_narrow_column,
    find_margin,
    find_wrapped_lines,
    has_lead,
    is_figure,
    is_in_group,
    is_mid_sentence,
    is_value,
    marker_is_text,
    reads_on,
    splits_address,
    starts_lower,
    starts_note,
)
from perpend.formats.pdf.layout.lines import Line, Rows
from perpend.formats.pdf.layout.surface import Surface
from perpend.formats.pdf.reading.tags import Tag

_LONGEST_STEP = 2.9
"""From one baseline to the next in double-spaced text. Like the others, it is in ems."""
_USUAL_STEP = 1.7
_ADDRESS = re.compile(r"https?:|www\.|\S+@\w")
_ROW_NUMBER = re.compile(r"\d{1,2}[a-z]?|[a-z]")
_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(eq=False)
class Block:
    """The lines of a paragraph that stand together."""

    lines: list[Line]
    role: str = ""
    in_row: bool = False
    """Something beside it belongs to it, so it must stay at its height."""
    in_table: bool = False
    """It is in such a row, or a short line between two."""

    @cached_property
    def size(self) -> float:
        return median(line.size for line in self.lines)

    @property
    def step(self) -> float:
        steps = [a.y - b.y for a, b in pairwise(self.lines)]
        return median_low(steps) if steps else 1.15 * self.size

    @cached_property
    def box(self) -> Box:
        return around(line.box for line in self.lines)

    @property
    def is_prose(self) -> bool:
        return any(line.is_prose for line in self.lines)

    @property
    def is_bold(self) -> bool:
        return all(line.main.pen.face.bold for line in self.lines)

    @property
    def tag(self) -> Tag | None:
        return self.lines[0].main.tag

    @property
    def is_body(self) -> bool:
        """Whether it has the shape of running text."""
        return len(self.lines) > 1 and self.box.width > 10 * self.size and self.is_prose


def usual_size(lines: Sequence[Line]) -> float:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[round(line.size, 1)] += len(line.text) * line.is_prose
    return sizes.most_common(1)[0][0]


def blocks_of(lines: Sequence[Line], surface: Surface) -> list[Block]:
    joiner, blocks = _Joiner(lines, surface), list[Block]()
    for stack in joiner.stacks:
        own, header = [stack[0]], joiner.count_header(stack)
        for at, line in enumerate(stack[1:], 1):
            if at < header or joiner.continues(own, line, stack[max(at - 6, 0) : at + 6]):
                _take_marker_as_text(line)
                own.append(line)
            else:
                blocks.append(Block(own))
                own = [line]
        blocks.append(Block(own))
    for block in (each for each in blocks if each.lines[0].main.is_recognised):
        _even_type(block)
    return blocks


def _even_type(block: Block) -> None:
    """Give a recognised paragraph the type of its middling line."""
    pens = sorted((line.main.pen for line in block.lines), key=lambda e: (e.face.bold, e.size))
    pen = pens[(len(pens) - 1) // 2]
    for line in block.lines:
        for span in (*line.marker, *line.spans):
            span.pen = pen
        line.size = pen.size


def _take_marker_as_text(line: Line) -> None:
    if line.marker:
        line.spans, line.marker = [*line.marker, *line.spans], []
        line.measure()
        line.read()


class _Joiner:
    def __init__(self, lines: Sequence[Line], surface: Surface) -> None:
        self._lines, self._rows, self._surface = lines, Rows(lines), surface
        self._usual = usual_size(lines)
        left = min(line.start for line in lines)
        mirrored = surface.box.right - min(left - surface.box.left, surface.box.width / 6)
        self._margin = max(mirrored, *(line.right for line in lines))
        self.stacks = list(self._stack_lines())
        self._measures = [
            (min(line.start for line in wrapped), max(line.right for line in wrapped))
            for stack in self.stacks
            if len(wrapped := find_wrapped_lines(stack)) > 2
        ]
        """The left and right edges of the page's running text."""
        self._margins: dict[Line, float] = {}
        for stack in self.stacks:
            self._margins |= dict.fromkeys(stack, find_margin(stack))

    def _stack_lines(self) -> Iterator[list[Line]]:
        """Yield lines of one size that stand each below the other, with no rule between."""
        above = {}
        for line in self._lines:
            near = self._rows.between(line.y + 0.7 * line.size, line.y + _LONGEST_STEP * line.size)
            if over := [each for each in near if _overlap(each, line) > 0]:
                row = [each for each in over if each.y < over[0].y + 0.4 * line.size]
                above[line] = max(
                    row, key=lambda each: each.right if starts_lower(line) else _overlap(each, line)
                )
        below: dict[Line, Line] = {}
        for line, upper in sorted(
            above.items(), key=lambda pair: (round(pair[0].y), -pair[0].left)
        ):
            below[upper] = line
        below = {upper: line for upper, line in below.items() if self._may_follow(upper, line)}
        later = set(below.values())
        for line in (each for each in self._lines if each not in later):
            stack = [line]
            while stack[-1] in below:
                stack.append(below[stack[-1]])
            yield stack

    def _may_follow(self, upper: Line, line: Line) -> bool:
        ends = (upper.size, upper.spans[-1].size), (line.size, line.spans[0].size)
        # A phrase may be set larger than its sentence, and a scan's sizes are only estimates.
        slack = line.size / (4 if is_mid_sentence(upper, line) else 14)
        if not any(abs(one - other) < slack for one in ends[0] for other in ends[1]):
            return False
        left, right = max(upper.left, line.left), min(upper.right, line.right)
        between = Box(left, line.y + 0.62 * line.size, right, upper.y - 0.05 * upper.size)
        return upper.busy or line.busy or not self._surface.is_ruled(between)

    def count_header(self, stack: Sequence[Line]) -> int:
        """Return how many of its first lines are the one header of a column of figures."""
        lines = list(takewhile(self._may_head, stack[:8]))
        if len(lines) < 2 or not all(map(self._goes_on_as_header, lines, lines[1:])):
            return 0
        last, em = lines[-1], lines[-1].size
        below = self._rows.between(last.y - 3.5 * em, last.y - 0.7 * em)
        numbers = (e for e in below if is_figure(e) and not any(map(str.isalpha, e.text)))
        figures = (each for each in numbers if _overlap(each, last) > 0)
        return len(lines) if any(self._rows.beside(each, 0.2) for each in figures) else 0

    def _may_head(self, line: Line) -> bool:
        narrow = line.right - line.left < NARROW * line.size
        plain = line.is_prose and not (line.marker or line.ticked or line.leader)
        return narrow and plain and not any(map(is_figure, self._rows.beside(line, 0.2)))

    def _goes_on_as_header(self, upper: Line, line: Line) -> bool:
        """One that spans several columns has other lines below it, too."""
        mates = self._rows.beside(line, 0.2)
        if any(_overlap(upper, each) > 0 for each in mates) or changes_look(upper, line):
            return False
        left, right = upper.left - line.left, upper.right - line.right
        aligned = min(abs(left), abs(right), abs(left + right)) < 0.8 * line.size
        return bool(mates) and aligned and upper.y - line.y < 1.5 * line.size

    def continues(self, own: Sequence[Line], line: Line, near: Sequence[Line]) -> bool:
        """Return whether `line` goes on from `own`. `near` is their stack, a little up and down."""
        last, em = own[-1], line.size
        if last.leader or not any(
            span.fixed or span.text.strip("-–—=*_.:x") for span in line.spans
        ):
            return False
        if not (own[0].is_prose or (line.is_prose and starts_lower(line))):
            return False
        unfinished = not ends_sentence(last) or splits_address(last, line)
        if starts_note(line) and (not unfinished or starts_note(own[0])):
            return False
        wide = last.right - last.left > NARROW * em
        lower = starts_lower(line) and (wide or not _ADDRESS.match(line.text))
        runs_on = unfinished and (lower or reads_on(last))
        mid_sentence = is_mid_sentence(last, line)
        tags = last.spans[-1].tag, line.spans[0].tag
        one_tag = tags[0] is not None and tags[0] == tags[1]
        if not self._is_spaced(own, line, near, runs_on or one_tag, unfinished):
            return False
        full = self._is_full(last, line, near, trusted=runs_on or one_tag)
        if tags[0] and tags[1] and not one_tag:
            cell = "table cell" in (tags[0].role, tags[1].role)
            long = min(each.right - each.left for each in (last, line)) > NARROW * em
            if (cell and not mid_sentence) or not (
                full and unfinished and wide and (lower or long or len(own) > 1)
            ):
                return False
        # What stands in front of a paragraph's later lines is a picture's edge, not a checkbox.
        edge = full and (mid_sentence or (len(own) > 1 and last.ticked and unfinished))
        icon = line.shares_mark and last.ticked and (runs_on or len(last.text.split()) > 2)
        ticked = line.ticked and not ((one_tag and runs_on) or edge or icon)
        if (line.marker or ticked) and not (
            full and (wide or len(own) > 2) and unfinished and marker_is_text(own, line, lower)
        ):
            return False
        # A chart's legend often has one tag for all its rows.
        if not (one_tag and (runs_on or wide)) and self._are_rows(
            own, line, lower and (wide or mid_sentence)
        ):
            return False
        if not (one_tag or runs_on) and self._is_new_entry(own, line, near):
            return False
        flush = abs(line.start - last.left) < 0.6 * em
        if not line.is_prose and not (
            full and unfinished and (flush or one_tag) and (wide or runs_on or one_tag)
        ):
            return False
        midway = len(own) > 1 and full and wide and unfinished and not changes_weight(last, line)
        if not (lower or one_tag or midway) and changes_look(last, line):
            return False
        if not flush and self._is_centred(own, line):
            large = em > 1.25 * self._usual or last.main.pen.face.bold
            large = large and last.text.isupper() == line.text.isupper()
            return (unfinished and (runs_on or one_tag or full or large)) or (full and wide)
        if not flush and not self._may_be_indented(own, line, runs_on or one_tag, unfinished):
            return False
        title = unfinished and em > 1.3 * self._usual and last.y - line.y < 1.35 * em
        if full or title or (unfinished and flush and self._is_label_of_blank(own, line, near)):
            return True
        sentence = lower and (wide or mid_sentence) and not own[0].marker
        return unfinished and flush and (sentence or asks_for_more(own, line))

    def _is_label_of_blank(self, own: Sequence[Line], line: Line, near: Sequence[Line]) -> bool:
        """Return whether two short lines stand close together, before one blank or field."""
        last, em = own[-1], line.size
        short = (
            len(own) == 1 and len(last.text.split()) < 3 and not any(map(str.isdigit, last.text))
        )
        if not (short and last.y - line.y < 1.3 * em) or line.leader or last.ticked:
            return False
        others = (abs(each.y - (last.y + line.y) / 2) for each in near if each not in (last, line))
        end = max(last.right, line.right)
        beside = Box(end + em, line.y - 0.8 * em, end + 10 * em, line.y + 0.3 * em)
        blank = any(
            b - a > 3 * em and a > end + 1.2 * em for a, b in self._surface.stretches(beside, 2)
        )
        return blank and min(others, default=9 * em) > 2 * em

    def _is_spaced(
        self, own: Sequence[Line], line: Line, near: Sequence[Line], trusted: bool, unfinished: bool
    ) -> bool:
        """Return whether the step down to `line` is one between lines, not between paragraphs."""
        last, em = own[-1], line.size
        step = last.y - line.y
        if (
            any(span.cutout for span in (*last.spans, *line.spans))
            and trusted
            and step < _LONGEST_STEP * em
        ):
            return True
        if len(own) > 1:
            off = min(abs(step - (a.y - b.y)) for a, b in pairwise(own[-3:]))
            tall = any(span.pen.face.math for span in (*last.spans, *line.spans))
            return off < (0.2 if not trusted else 0.8 if tall else 0.45) * em
        at = near.index(line)
        following = line.y - near[at + 1].y if near[at + 1 :] else step
        if step > following + (0.45 if trusted else 0.25) * em:
            return False
        wide = last.right - last.left > 1.5 * NARROW * em
        return step < _USUAL_STEP * em or (wide and (unfinished or trusted))

    def _is_full(self, last: Line, line: Line, near: Sequence[Line], *, trusted: bool) -> bool:
        """Return whether the first word of `line` would have had no room on `last`."""
        em = line.size
        word = em if _UNSPACED.match(line.text) else line.first_word[-1].right - line.start
        needed = last.right + word + 0.35 * em
        longest = max(each.right for each in near)
        wrapped = find_wrapped_lines(near)
        if not ends_sentence(last) and any(
            abs(left - line.start) < 0.5 * em and last.right - em < right < needed + 0.4 * em
            for left, right in self._measures
        ):
            return True
        level = sum(longest - each.right < 1.2 * em for each in near) >= 3
        if trusted or wrapped or (level and longest - last.left > NARROW * em):
            margin = (
                longest if trusted or not wrapped else max(each.right for each in (*wrapped, line))
            )
            ragged = trusted or (wrapped and len(last.text.split()) > 5 and not ends_sentence(last))
            if needed + (1.5 if ragged else 0.4) * em > margin:
                return True
        if fills_narrow_column(last, line, near, needed):
            return True
        margin = self._margins.get(line, 0)
        phrase = len(last.text.split()) > 2 and not ends_sentence(last)
        if phrase and needed > margin > 0 and is_in_group(last, line, near):
            return True
        wall = self._surface.reach(last.core, "right", self._margin, text=False, ink=not last.busy)
        if wall < self._margin - 0.1:
            start = self._surface.reach(last.core, "left", last.start - 6 * em, text=False)
            padding = min(last.start - start, wall - last.right)
            spare = max(last.start - start - padding, 0) if self._is_centred([last], line) else 0
            inset = max(padding, 0.3 * em) if padding < em else 0
            if needed + inset > wall + spare:
                return True
        after = (
            each.start - 2 * em for each in self._rows.beside(last, 0.7) if each.left > last.right
        )
        return last.right - last.left > NARROW * em and needed + em > min(
            after, default=self._margin
        )

    def _are_rows(self, own: Sequence[Line], line: Line, sentence: bool) -> bool:
        """Return whether both lines have cells of their own beside them."""
        if sentence:
            return False
        mates = [self._rows.beside(each, 0.2) for each in (own[-1], line)]
        if not all(mates):
            return False
        em = line.size
        if line.right - line.left < NARROW * em and own[-1].right - own[-1].left < NARROW * em:
            if starts_lower(own[0]) and len(own[0].text.split()) < 3:
                return True
        elif (len(own) > 1 and starts_lower(line)) or reads_on(own[-1]):
            return False
        figures = [[each for each in row if is_value(each)] for row in mates]
        return any(
            (_overlap(a, b) > 0 and a.left > line.right)
            or (_overlap(a, b) > 0 and line.right - line.left < NARROW * em)
            for a in figures[0]
            for b in figures[1]
        )

    def _is_new_entry(self, own: Sequence[Line], line: Line, near: Sequence[Line]) -> bool:
        """Return whether it starts a row of a table without rules, or the next of some names."""
        last = own[-1]
        if self._starts_rows(line, near) or (len(own) == 1 and are_parallel(last, line)):
            return True
        if len(own) < 3 and has_lead(own[0]) and has_lead(line) and sum(map(has_lead, near)) > 3:
            return True
        if self._has_number(line) or self._has_stub(own, line):
            return True
        if self._has_figures(line) and any(map(self._has_figures, own)):
            return True
        return len(own) == 1 and (self._spans_cells(last, line) or self._spans_cells(line, last))

    def _has_number(self, line: Line) -> bool:
        """Return whether a row's number stands in front of it, as "7a" does on a form."""
        near = (e for e in self._rows.beside(line, 0.2) if 0 < line.left - e.right < 3 * line.size)
        return any(_ROW_NUMBER.fullmatch(e.text) and e.main.pen.face.bold for e in near)

    def _has_stub(self, own: Sequence[Line], line: Line) -> bool:
        """Return whether only the first of `own` and `line` have a label to their left."""
        first, *between, last = (
            [e for e in self._rows.beside(each, 0.2) if e.is_prose and e.right < each.start]
            for each in (*own, line)
        )
        stacked = any(abs(a.start - b.start) < 0.2 * line.size for a in first for b in last)
        return stacked and bool(between) and not any(between)

    def _spans_cells(self, line: Line, other: Line) -> bool:
        """Return whether it reaches over `other` and over a neighbour of that, as a header does."""
        mates = (each for each in self._rows.beside(other, 0.2) if each.is_prose)
        return any(_overlap(line, each) > 0.5 * line.size for each in mates)

    def _starts_rows(self, line: Line, near: Sequence[Line]) -> bool:
        """Return whether it and the next line have figures to their right, as below a subhead."""
        at = near.index(line)
        pair = near[at : at + 2]
        return len(pair) == 2 and all(self._has_figures(e) and not starts_lower(e) for e in pair)

    def _has_figures(self, line: Line) -> bool:
        return sum(is_figure(e) and e.left > line.right for e in self._rows.beside(line, 0.2)) > 1

    def _is_centred(self, own: Sequence[Line], line: Line) -> bool:
        return all(abs(line.start + line.right - e.start - e.right) < 0.8 * line.size for e in own)

    def _may_be_indented(
        self, own: Sequence[Line], line: Line, trusted: bool, unfinished: bool
    ) -> bool:
        last, em = own[-1], line.size
        if len(own) > 1:
            # Text flows round a picture, or stands against the right edge.
            return (unfinished and abs(last.right - line.right) < 0.3 * em) or (
                trusted and starts_lower(line) and unfinished
            )
        if line.start < last.left:
            return trusted or last.start - line.start < 5 * em or unfinished
        return (
            trusted
            or (unfinished and line.start - last.left < 4 * em)
            or (unfinished and abs(last.right - line.right) < 0.3 * em)
        )


def _overlap(one: Line, other: Line) -> float:
    return min(one.right, other.right) - max(one.start, other.start)
