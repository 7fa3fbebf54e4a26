"""Line breaks in subtitles and plain text: joined for the model, and put back afterwards."""

import re
import tomllib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from math import ceil
from pathlib import Path

from perpend.formats.core.passages import UNSPACED, Part, Piece
from perpend.masks import Mask
from perpend.text.subtitling import MOST_LINES
from perpend.text.widths import width

# Unicode also allows a break before a dash or a list marker, which would change a line's meaning.
_SPACE = re.compile(r"(?<![ «]) +(?=[^\W\d_]|[\"'(„“«¿¡] ?\w|\d+ |[<{%])")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]{{2,}}")
# A title, an initial or an ordinal belongs with the next word: `Dr. Marsh`, `z. B.`, `3. Mai`.
_ABBREVIATION = re.compile(
    r"\b(?:(?:\d{1,2}|[^\W\d]|[A-Z][b-df-hj-np-tv-xz]{1,2}|Prof|[DS]ra|Srta|Sig)\.|Mrs?|Ms|Dr|Mme)\Z"
)
_PAUSES = (*",.;:!?…、。，！？；：،؟", " -", " –", " —")
_FIRST_WORD, _LAST_WORD = re.compile(r" *(\w*)"), re.compile(r"(?<![\w-])\w*\Z")
_PARTICLE_END = re.compile("[\u3040-\u309f][^\u3040-\u309f]")
# What a place costs, in columns that a line may be off balance to have or avoid it.
_AT_PAUSE, _BEFORE_JOINING, _AFTER_JOINING, _TOO_LONG, _AFTER_ARTICLE = -12, -5, 5, 40, 1000
_REACH = 12
"""Places on either side of the balanced one."""


@dataclass(frozen=True, slots=True)
class Shape:
    """The widths of the source's lines, grouped between the breaks that have a meaning."""

    rows: tuple[tuple[int, ...], ...]
    limit: int = 0
    """The most columns of a cue's line. 0 for other text."""
    language: str = ""

    @classmethod
    def of(cls, parts: Sequence[Part], limit: int = 0, language: str = "") -> "Shape":
        rows = [[0]]
        for part in parts:
            if part.name == "break":
                rows.append([0])
            elif part.value == "\n":
                rows[-1].append(0)
            elif part.role in ("text", "space"):
                rows[-1][-1] += width(part.value)
        return cls(tuple(map(tuple, rows)), limit, language)

    def lines(self, row: int, columns: int) -> int:
        """Return how many lines `columns` of text should take in place of a row."""
        old = self.rows[row] if row < len(self.rows) else (0,)
        alike = 1 if columns <= max(old) else len(old)
        if not self.limit:
            return alike
        needed = ceil((columns + 1) / (self.limit + 1))
        return max(needed, min(alike, MOST_LINES + 1 - len(self.rows)))


def wrap_lines(
    pieces: list[Piece], shape: Shape, is_break: Callable[[str], object]
) -> list[list[Piece]]:
    """Return lines of pieces. A mask that `is_break` stays at the start of its line."""
    rows: list[list[Piece]] = [[]]
    for piece in pieces:
        if isinstance(piece, Mask) and piece.verbatim and is_break(piece.value):
            rows.append([piece])
        elif isinstance(piece, str) and len(rows) > 1 and len(rows[-1]) == 1:
            rows[-1].append(piece.lstrip())
        else:
            rows[-1].append(piece)
    return [line for number, row in enumerate(rows) for line in _balance_lines(row, shape, number)]


@dataclass(frozen=True, slots=True)
class _Cut:
    """A place where a line may end."""

    column: int
    piece: int
    start: int
    end: int
    cost: int


def _balance_lines(row: list[Piece], shape: Shape, number: int) -> list[list[Piece]]:
    texts = list(map(_visible_text, row))
    columns = width("".join(texts).rstrip())
    count = shape.lines(number, columns)
    if count == 1:
        return [row]
    cuts = _choose_cuts(
        list(_cuts(row, texts, shape.language)), columns, count, shape.limit or columns
    )
    lines: list[list[Piece]] = [[]]
    for index, piece in enumerate(row):
        at = 0
        while isinstance(piece, str) and cuts and cuts[-1].piece == index:
            cut = cuts.pop()
            lines[-1].append(piece[at : cut.start])
            lines.append([])
            at = cut.end
        lines[-1].append(piece[at:] if isinstance(piece, str) else piece)
    return lines


def _visible_text(piece: Piece) -> str:
    """Return what a piece shows. Of a file's own markup, only a dialogue dash takes room."""
    if isinstance(piece, str):
        return piece
    if not piece.verbatim:
        return piece.value
    return "- " if piece.value.rstrip().endswith(tuple("-–—")) else ""


def _cuts(row: list[Piece], texts: list[str], language: str) -> Iterator[_Cut]:
    text, starts = "".join(texts), list(accumulate(map(len, texts), initial=0))
    column = at = 0
    for gap, end in _gaps(text):
        column, at = column + width(text[at:gap]), gap
        index = bisect_right(starts, at) - 1
        before, after = text[max(0, at - 20) : at], text[at : at + 20]
        if isinstance(row[index], str) and before.strip("- ") and not _ABBREVIATION.search(before):
            start = starts[index]
            yield _Cut(column, index, at - start, end - start, _cost(before, after, language))


def _gaps(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each place where a line may end: a space, or between letters."""
    gaps = [found.span() for found in _SPACE.finditer(text)]
    for run in _UNSPACED_RUN.finditer(text):
        from uniseg.linebreak import line_break_boundaries  # It is slow to load, and to run.

        places = (run.start() + at for at in line_break_boundaries(run[0]) if at < len(run[0]))
        gaps += ((at, at) for at in places)
    return sorted(gaps)


def _cost(before: str, after: str, language: str) -> int:
    if before.endswith(_PAUSES):
        return _AT_PAUSE
    articles, joining = _words(language)
    last, first = _LAST_WORD.search(before.lower()), _FIRST_WORD.match(after.lower())
    if last and last[0] in articles:
        return _AFTER_ARTICLE
    if last and last[0] in joining:
        return _AFTER_JOINING
    starts_well = (first and first[1] in joining) or _PARTICLE_END.match(before[-1] + after)
    return _BEFORE_JOINING if starts_well else 0


@cache
def _words(language: str) -> tuple[frozenset[str], ...]:
    table = tomllib.loads(Path(__file__).with_name("linewords.toml").read_text("utf-8"))
    own = table.get(language, {})
    return tuple(frozenset(own.get(kind, "").split()) for kind in ("articles", "joining"))


def _choose_cuts(cuts: list[_Cut], columns: int, count: int, limit: int) -> list[_Cut]:
    """Return the cuts, last first, that make `count` even lines within `limit`."""
    chosen, first, start = [], 0, 0
    for left in reversed(range(1, count)):
        aim = start + (columns - start) / (left + 1)
        near = bisect_left(cuts, aim, first, key=lambda cut: cut.column)
        costs = []
        for at in range(max(first, near - _REACH), min(near + _REACH, len(cuts))):
            cut = cuts[at]
            rest = columns - cut.column - (cut.end - cut.start)
            over = max(cut.column - start - limit, rest - left * limit, 0)
            penalty = over + _TOO_LONG if over else 0
            costs.append((abs(cut.column - aim) + cut.cost + penalty, at))
        if costs and min(costs)[0] < _AFTER_ARTICLE:
            first = min(costs)[1] + 1
            chosen.append(cut := cuts[first - 1])
            start = cut.column + cut.end - cut.start
    return chosen[::-1]
