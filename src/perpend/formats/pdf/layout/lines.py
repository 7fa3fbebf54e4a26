"""Joins spans into lines. A line ends at a rule, a checkbox, a leader or a column's edge.

Distances are in ems unless they are coordinates.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from perpend.formats.core.passages import UNSPACED
from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout.spans import BOXES, BULLETS, SPACE, THINNEST_SPACE, Span
from perpend.formats.pdf.layout.surface import Surface
from perpend.formats.pdf.reading.glyphs import Bar

_CERTAIN_SPACE = 0.42
_WIDEST_SPACE = 3.0
_TYPEWRITER_EXTRA = 0.33
"""How much wider a typewriter's space is."""
_NUMBER = re.compile(
    r"\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-z]|[ivx]+|[IVX]+)[.)]|\(?[A-Z]\)|\[\d{1,3}\]|(?:[A-Z]|[1-9]\d?)(?:\.[1-9]\d?|\.0)+"
)
_BULLET = re.compile(rf"[{BOXES}{BULLETS}·∙*†‡–—\-−>»]?")
_LOOSE_MARKER = re.compile(r"o|[A-Z]\.|\W")
_WORD = re.compile(rf"[^\W\d_]{{2,}}|[{UNSPACED}\uac00-\ud7af]")
_ROMAN = re.compile(r"x{0,3}(?:i[xv]|v?i{0,3})\.?", re.IGNORECASE)
_AMOUNT = re.compile(r"[($€£−-]*\d+(?:[.,]\d+)+[%)–]*")
_INITIAL = re.compile('[“‘"]?[A-ZÀ-ÞΑ-ΩА-Я]')
_LEADER_SIGNS = "._…·"


class Line:
    """Spans on one baseline. `marker` is the bullet or number in front of them."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans
        self.marker: list[Span] = []
        self.leader: list[Span] = []
        """The dots or the blank that it leads into."""
        self.has_field = False
        """A form's field or other ink lies on that blank."""
        self.busy = self.ticked = False
        """It lies on a picture. A drawn bullet or checkbox stands in front of it."""
        self.shares_mark = False
        """That mark starts above it, as an icon in front of a whole item does."""
        self.measure()

    def measure(self) -> None:
        spans = self.spans
        main = spans[0]
        if any(span.y != main.y or span.pen[:2] != main.pen[:2] for span in spans):
            largest = max(
                (s.size for s in spans if not s.fixed), default=max(s.size for s in spans)
            )
            weights: dict[tuple[float, int, bool], float] = defaultdict(float)
            keys = [(round(span.size, 1), round(span.y), span.pen.face.bold) for span in spans]
            for key, span in zip(keys, spans, strict=True):
                weights[key] += (span.right - span.left) * (span.size / largest) ** 6
            main = spans[keys.index(max(weights, key=weights.__getitem__))]
        self.main, self.y, self.size = main, main.y, main.size
        self.left, self.right = spans[0].left, max(span.right for span in spans)

    def finish(self) -> None:
        """Settle its words, and what is drawn again as it was."""
        spans, right = self.spans, self.spans[0].right
        space = _tracking(spans) + SPACE * self.size
        for last, span in pairwise(spans):
            gap = span.left - (right if last.fixed else last.right)
            span.starts_word = gap > space or (last.spaced and gap > THINNEST_SPACE * self.size)
            right = max(right, span.right)
        for span in spans:
            raised = abs(span.y - self.y) > 0.1 * self.size and span.size < 0.95 * self.size
            span.fixed |= bool(span.glyphs) and (raised or _is_leader(span.text))
        self.read()

    def read(self) -> None:
        self.spans[0].starts_word = True
        self.text = "".join(s.text_with_space for s in self.spans)[1:]
        prose = "".join(" " if s.fixed else s.text_with_space for s in self.spans)
        words = _WORD.findall(prose)
        fixed = sum(len(s.glyphs) for s in self.spans if s.fixed and not _is_leader(s.text))
        letters = sum(map(len, words))
        enough = letters > (0.3 if len(words) > 2 else 1) * fixed
        self.is_prose = enough and not _ROMAN.fullmatch(self.text)

    @property
    def start(self) -> float:
        return self.marker[0].left if self.marker else self.left

    @property
    def box(self) -> Box:
        right = self.leader[-1].right if self.leader else self.right
        return Box(self.start, self.y - 0.2 * self.size, right, self.y + 0.72 * self.size)

    @property
    def core(self) -> Box:
        """The height of its small letters, which neither an underline nor a neighbour enters."""
        return Box(self.start, self.y + 0.12 * self.size, self.right, self.y + 0.55 * self.size)

    @property
    def front(self) -> Box:
        """Where a drawn bullet or checkbox would stand."""
        return self.core._replace(
            left=self.start - 2 * self.size, right=self.start - 0.1 * self.size
        )

    @property
    def first_word(self) -> list[Span]:
        end = next((at for at, s in enumerate(self.spans) if at and s.starts_word), None)
        return self.spans[:end]


class Rows:
    """Finds the lines that stand at a height."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = sorted(lines, key=lambda line: line.y)
        self._heights = [line.y for line in self._lines]

    def between(self, low: float, high: float) -> list[Line]:
        return self._lines[bisect_left(self._heights, low) : bisect_right(self._heights, high)]

    def beside(self, line: Line, within: float = 0.3) -> list[Line]:
        near = within * line.size
        return [each for each in self.between(line.y - near, line.y + near) if each is not line]

    def next_to(self, line: Line) -> Line | None:
        edge = max(line.right - 0.3 * line.size, line.left + 0.01)
        later = (each for each in self.beside(line) if each.left > edge)
        return min(later, key=lambda each: each.left, default=None)


def lines_of(spans: Sequence[Span], bars: Sequence[Bar], surface: Surface) -> list[Line]:
    initials = _find_initials(spans)
    pieces = list(map(Line, _in_drawing_order([s for s in spans if s not in initials], bars)))
    rows, gaps = Rows(pieces), _Gaps(pieces, surface)
    following = {piece: after for piece in pieces if (after := rows.next_to(piece))}
    preceding = {
        after: piece for piece, after in sorted(following.items(), key=lambda p: p[0].right)
    }
    joined = {
        piece: after
        for after, piece in preceding.items()
        if gaps.is_space(preceding.get(piece), piece, after, following.get(after))
    }
    lines: list[Line] = []
    later = set(joined.values())
    for piece in (each for each in pieces if each not in later):
        own = list(piece.spans)
        while piece in joined:
            piece = joined[piece]
            own += piece.spans
        lines += (line for cell in _split_at_amounts(own) for line in _split(cell))
    lines = _with_markers(_mend_justified(lines, surface), surface)
    for initial, beside in initials.items():
        _join_initial(initial, [line for line in lines if line.spans[0] in beside], lines)
    for line in lines:
        line.busy = surface.is_busy(line.core)
    return lines


def _mend_justified(lines: list[Line], surface: Surface) -> list[Line]:
    """Return the lines, with pieces made one where they fill a justified paragraph's width."""
    rows, whole = Rows(lines), {line: line for line in lines}
    for line in sorted(lines, key=lambda each: (-round(each.y), each.left)):
        pieces, em = [line], line.size
        while line in whole and not pieces[-1].leader and (after := rows.next_to(pieces[-1])):
            gap = line.core._replace(left=pieces[-1].right, right=after.left)
            widest = (2.6 if pieces[-1].text.endswith(".") and after.is_prose else 1.5) * em
            if after.text.startswith("."):
                break
            if gap.width > widest or _is_box(after.spans[0]) or surface.has_ink(gap.pad(-1, 0)):
                break
            pieces.append(after)
            near = rows.between(line.y - 1.8 * em, line.y + 1.8 * em)
            if after in whole and any(_is_as_wide(whole[e], pieces) for e in near if e in whole):
                whole[line] = _line([span for each in pieces for span in each.spans], after.leader)
                for piece in pieces[1:]:
                    whole.pop(piece, None)
                break
    return list(whole.values())


def _is_as_wide(line: Line, pieces: Sequence[Line]) -> bool:
    em = line.size
    flush = abs(line.left - pieces[0].left) < 0.2 * em > abs(line.right - pieces[-1].right)
    return flush and line.is_prose and len(line.spans) > 4 and line.right - line.left > 14 * em


def _in_drawing_order(spans: Sequence[Span], bars: Sequence[Bar]) -> Iterator[list[Span]]:
    """Yield what certainly belongs together. A formula steps up, down and back as it is drawn."""
    walls = sorted(
        (x, box.bottom, box.top)
        for box in (bar.box for bar in bars)
        for x in (box.left, box.right)
        if box.height > 6 and box.width < 3
    )
    chain: list[Span] = []
    right = size = y = 0.0
    for span in spans:
        gap, em = span.left - right, max(size, span.size)
        script = min(size, span.size) < 0.9 * em or span.fixed or (chain and chain[-1].fixed)
        level = abs(span.y - y) < (0.62 if script else 0.25) * em
        back = 4 * em if script and span.size < 0.9 * size else 0.6 * em
        near = chain and level and -back < gap < _CERTAIN_SPACE * em and span.left >= chain[0].left
        if near and gap > 0.1 * em:
            between = walls[
                bisect_left(walls, (right - 0.5,)) : bisect_left(walls, (span.left + 0.5,))
            ]
            near = not any(low < y < high for _, low, high in between)
            near = near and not (gap > 0.3 * em and _differ(chain[-1], span))
        if near and min(size, span.size) > 0.4 * em:
            chain.append(span)
            right = max(right, span.right)
            size, y = (span.size, span.y) if span.size > 1.1 * size else (size, y)
            continue
        if chain:
            yield chain
        chain, right, size, y = [span], span.right, span.size, span.y
    if chain:
        yield chain


def _differ(one: Span, other: Span) -> bool:
    """Return whether they have different tags or, in a scan, are printed on different paper."""
    if one.is_recognised and one.cover and other.cover:
        return abs(sum(one.cover[1].parts) - sum(other.cover[1].parts)) > 1
    return bool(one.tag and other.tag and one.tag != other.tag)


class _Gaps:
    """Tells a wide space from the gap between two cells, columns or labels."""

    def __init__(self, pieces: Sequence[Line], surface: Surface) -> None:
        self._surface = surface
        self._drawn_after = dict(pairwise(pieces))
        self._stacked = {piece for pair in pairwise(pieces) if _is_cell(*pair) for piece in pair}
        """Pieces that are drawn one below the other, as the lines of a cell are."""
        table = sorted((piece.y, piece.left, piece.right) for piece in pieces)
        self._heights = [row[0] for row in table]
        self._table = np.array(table).reshape(-1, 3)

    def is_space(self, before: Line | None, one: Line, other: Line, after: Line | None) -> bool:
        em, last, first = max(one.size, other.size), one.spans[-1], other.spans[0]
        width = other.left - one.right
        typed = last.pen.face.code or first.pen.face.code
        gap = width / em - (_TYPEWRITER_EXTRA if typed else 0)
        gap -= 2.5 * min(_tracking(one.spans), _tracking(other.spans)) / em
        if gap > _WIDEST_SPACE or min(one.size, other.size) < (0.6 if gap > 0.2 else 0.4) * em:
            return False
        if gap < 0.1 and width < 0.2 * em:
            return True
        between = one.core._replace(left=one.right, right=other.left)
        if self._surface.has_ink(between) and not self._surface.is_busy(one.core):
            return False
        in_cells = one in self._stacked and other in self._stacked
        if in_cells and gap > 0.2 and self._drawn_after.get(one) is not other:
            return False
        if _differ(last, first) and gap > 0.3:
            return False
        if gap < 1 and (last.cutout or first.cutout):
            return True
        if gap < _CERTAIN_SPACE or (last.text in _LEADER_SIGNS and first.text == last.text != ""):
            return True
        if gap > 0.7 and _is_name(one) and _is_name(other):
            return False
        others = [b.left - a.right for a, b in ((before, one), (other, after)) if a and b]
        even = any(abs(each - width) < 0.06 * width for each in others)
        one_tag = last.tag is not None and last.tag == first.tag
        if even and (one_tag or (gap < 1.5 and _is_spread(before, one, other, after))):
            return True
        crossed, aligned = self._neighbours(one, other, em)
        if aligned >= (3 if even or gap < 0.7 else 2) and crossed < 2:
            return False
        word = one.spans[-2] if one.spans[1:] and last.size < 0.9 * em else last  # Past a note.
        if gap < (1.2 if word.text.endswith(tuple(".,;?!:" if typed else ".,;?!")) else 0.75):
            return True
        alike = last.pen.face == first.pen.face
        if crossed == 2 and gap < 1.6 and one.right - one.left > 12 * em:
            return True
        runs_in = crossed == 2 or (crossed and one.main.pen.face.bold and not alike)
        if gap < 1.6 and runs_in and not (before and before.spans[-1].fixed) and not alike:
            return True
        lower = alike and first.text[:1].islower()
        return bool(crossed) and (lower or (even and (gap < 1.5 or crossed == 2)))

    def _neighbours(self, one: Line, other: Line, em: float) -> tuple[int, int]:
        """Return how many of the rows above and below run across the gap, and how many near rows
        have a gap with the same edge.
        """
        low, high = (bisect_left(self._heights, one.y + way * 7 * em) for way in (-1, 1))
        ys, lefts, rights = self._table[low:high].T
        rise = ys - one.y
        # A gutter is as wide as this gap on the side where the next column starts.
        start = max(one.right, other.left - em)
        middle = min(other.left - 0.25 * em, (one.right + other.left) / 2)
        across = (lefts < middle) & (rights > start + 0.1 * em)
        crossed = aligned = 0
        for distance in (rise, -rise):
            side = distance > 0.6 * em
            end = distance[side & across].min(initial=99 * em)
            crossed += int(end < 1.7 * em)
            edges = (np.abs(lefts - other.left) < 0.12 * em) | (
                np.abs(rights - other.right) < 0.06 * em
            )
            aligned += int((side & edges & ~across & (distance < end - 0.3 * em)).sum())
        return crossed, aligned


def _is_cell(upper: Line, lower: Line) -> bool:
    em = upper.size
    narrow = all(2 * em < each.right - each.left < 14 * em for each in (upper, lower))
    overlap = upper.left < lower.right and lower.left < upper.right
    return narrow and overlap and 0.9 * em < upper.y - lower.y < 1.6 * em


def _is_name(piece: Line) -> bool:
    """Return whether it is a few words with capitals, as each in a row of authors is."""
    words = [span.text for span in piece.spans if span.y == piece.y and not span.fixed]
    capitals = all(word[:1].isupper() for word in words)
    return 1 < len(words) < 5 and capitals and words[-1][-1].isalpha()


def _is_spread(*pieces: Line | None) -> bool:
    """Return whether they are words of a justified line: unlike in width, and evenly apart."""
    words = [each for each in pieces if each]
    gaps = [b.left - a.right for a, b in pairwise(words)]
    widths = {round(each.right - each.left) for each in words}
    lower = any(each.spans[0].text.islower() for each in words[1:])
    return lower and len(widths) > 2 and max(gaps) - min(gaps) < 0.06 * max(gaps)


def _tracking(spans: Sequence[Span]) -> float:
    """Return the gap between the letters of a line that is spaced out."""
    if len(spans) < 4 or sum(
        len(s.text) == 1 and s.text.isalpha() and not s.fixed for s in spans
    ) < 0.7 * len(spans):
        return 0.0
    return max(median(b.left - a.right for a, b in pairwise(spans)), 0)


def _is_leader(text: str) -> bool:
    return len(text) >= (4 if text[:1] == "." else 3) and not text.strip(_LEADER_SIGNS)


def _split_at_amounts(spans: list[Span]) -> list[list[Span]]:
    """Return a row that ends in several amounts as its cells, however close they stand."""
    start = len(spans)
    while start and _AMOUNT.fullmatch(spans[start - 1].text):
        start -= 1
    amounts = spans[start:]
    if len(amounts) < 3 or any(b.left - a.right < SPACE * a.size for a, b in pairwise(amounts)):
        return [spans]
    return [cell for cell in (spans[:start], *([each] for each in amounts)) if cell]


def _split(spans: list[Span]) -> Iterator[Line]:
    """Yield the lines between checkboxes and leaders. A blank within a sentence ends none."""
    own: list[Span] = []
    # A checkbox that follows its label moves with it, as a part of the text.
    at, leading = 0, _is_box(spans[0]) or not _is_box(spans[-1])
    while at < len(spans):
        span, end = spans[at], at
        while end < len(spans) and spans[end].text and not spans[end].text.strip(_LEADER_SIGNS):
            end += 1
        signs = "".join(each.text for each in spans[at:end])
        if span.glyphs and _is_leader(signs) and _ends_line(signs, span, spans[end:]):
            yield _line(own, spans[at:end]) if own else _line(spans[at:end])
            own, at = [], end
            continue
        if own and leading and _is_box(span) and span.left - own[-1].right > SPACE * span.size:
            yield _line(own)
            own = []
        own += spans[at : max(end, at + 1)]
        at = max(end, at + 1)
    if own:
        yield _line(own)


def _ends_line(signs: str, first: Span, rest: Sequence[Span]) -> bool:
    """Return whether the signs lead to another cell. An ellipsis or a sentence's blank does not."""
    after = rest[0].text[:1] if rest else ""
    goes_on = after.islower() or after == "," or (after == "(" and "_" in signs)
    if "_" in signs or (goes_on and len(rest) > 1):
        return not goes_on
    return len(signs) > 4 or not (first.pen.face.math or after.isalpha())


def _is_box(span: Span) -> bool:
    dingbat = not span.text and len(span.glyphs) == 1 and "ding" in span.pen.face.family
    return dingbat or (len(span.text) == 1 and span.text in BOXES)


def _line(spans: list[Span], leader: Sequence[Span] = ()) -> Line:
    line = Line(spans)
    line.leader = list(leader)
    line.finish()
    return line


def _with_markers(lines: list[Line], surface: Surface) -> list[Line]:
    """Return the lines, with each bullet or number as the marker of the text after it."""
    rows, used = Rows(lines), set[Line]()
    for line in lines:
        word = line.spans[:1] if _is_box(line.spans[0]) else line.first_word
        if line.marker or line.leader or word[0].cutout:
            continue
        if rest := line.spans[len(word) :]:
            figure = rest[0].text[:1].isdigit() and not (word[0].text == "-" and line.is_prose)
            if (
                (_is_marker(word, rest[0], line) and not figure)
                or _is_box(word[0])
                or word[0].text in tuple(BULLETS)
            ):
                line.marker, line.spans = word, rest
                line.measure()
                line.read()
        elif (after := rows.next_to(line)) and after.is_prose and not after.marker:
            between = line.core._replace(left=line.right, right=after.left)
            near = between.width < 3.5 * after.size and not surface.has_ink(between)
            first = not any(
                0 < line.left - e.right < 2 * line.size and not e.is_prose
                for e in rows.beside(line)
            )
            sign = (
                word[0].fixed
                and len(word) == len(word[0].glyphs) == 1
                and line.size < 1.3 * after.size
            )
            if near and first and (sign or _is_marker(word, after.spans[0], after)):
                after.marker = word
                used.add(line)
    return [line for line in lines if line not in used]


def _is_marker(word: Sequence[Span], first: Span, line: Line) -> bool:
    text = "".join(span.text for span in word)
    if _BULLET.fullmatch(text):
        return len(word[0].glyphs) <= 1
    if _NUMBER.fullmatch(text):
        return True
    apart = first.left - word[-1].right > 0.45 * line.size * (2 if first.pen.face.code else 1)
    counted = text.isdigit() and len(text) < 3 and word[0].pen.face.bold
    return apart and bool(counted or (_LOOSE_MARKER.fullmatch(text) and text not in "$€£"))


def _find_initials(spans: Sequence[Span]) -> dict[Span, list[Span]]:
    """Return each large letter that several lines make way for, with their first words."""
    found = {}
    for letter in (each for each in spans if _INITIAL.fullmatch(each.text) and each.glyphs):
        beside = [
            span
            for span in spans
            if span.size < letter.size / 1.8
            and letter.y - 0.5 * span.size < span.y < letter.y + 0.8 * letter.size
            and -0.6 < (span.left - letter.right) / span.size < 1.2
        ]
        if len({round(span.y / span.size) for span in beside}) > 1:
            found[letter] = beside
    return found


def _join_initial(letter: Span, beside: Sequence[Line], lines: list[Line]) -> None:
    """Make it the start of its paragraph, or a line of its own if no paragraph starts there."""
    if len(beside) < 2:
        lines.append(_line([letter]))
        return
    top = max(beside, key=lambda line: line.y)
    first = top.spans[0]
    first.text = f"{letter.text} {first.text}" if letter.spaced else letter.text + first.text
    first.spare += letter.glyphs + letter.spare
    top.read()
    for line in beside:
        line.left = letter.left
