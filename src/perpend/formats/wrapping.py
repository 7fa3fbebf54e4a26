"""Line breaks in subtitles and plain text: joined for the model, and put back afterwards."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from perpend.formats.passages import Part, Piece
from perpend.masks import Mask

_WIDE = re.compile("[\u2e80-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\U0001f300-\U0003ffff]")
_HAN_KANA = "\u3040-\u30ff\u3400-\u9fff"
# A line starts with neither a list marker, a dash, nor what Japanese forbids there.
_BREAK = re.compile(
    rf"(?<! ) +(?=[^\W\d_]|[\"'(„“«¿¡]\w|\d+ |$)"
    rf"|(?<=[{_HAN_KANA}、。，！？；：])(?=[{_HAN_KANA}「（])(?![ーぁぃぅぇぉっゃゅょァィゥェォッャュョ・])"
)
# A title, an initial or an ordinal belongs with the next word: `Dr. Marsh`, `z. B.`, `3. Mai`.
_ABBREVIATION = re.compile(r"\b(?:\d{1,2}|[^\W\d]|[A-Z][b-df-hj-np-tv-xz]{1,2}|Prof|[DS]ra)\.\Z")
_PAUSES = tuple(",.;:!?、。，！？；：،؟")
_PAUSE_WORTH = 6
"""How many columns a line may be off balance in order to end at a pause."""


def width(text: str) -> int:
    """Columns on screen, where an East Asian character takes two."""
    return len(text) + len(_WIDE.findall(text))


@dataclass(frozen=True, slots=True)
class Shape:
    """The widths of the source's lines, grouped between the breaks that have a meaning."""

    rows: tuple[tuple[int, ...], ...]
    limit: int = 0
    """A single line becomes two when it outgrows this. 0 for never."""

    @classmethod
    def of(cls, parts: Sequence[Part], limit: int = 0) -> "Shape":
        rows = [[0]]
        for part in parts:
            if part.name == "break":
                rows.append([0])
            elif part.value == "\n":
                rows[-1].append(0)
            elif part.role in ("text", "space"):
                rows[-1][-1] += width(part.value)
        return cls(tuple(map(tuple, rows)), limit)

    def lines(self, row: int, columns: int) -> int:
        """How many lines `columns` of text should take in place of a row."""
        old = self.rows[row] if row < len(self.rows) else (0,)
        if columns <= max(old):
            return 1
        return max(len(old), 1 + (0 < self.limit < columns))


def wrapped(
    pieces: list[Piece], shape: Shape, is_break: Callable[[str], object]
) -> list[list[Piece]]:
    """Lines of pieces. A mask that `is_break` stays at the start of its line."""
    rows: list[list[Piece]] = [[]]
    for piece in pieces:
        if isinstance(piece, Mask) and piece.verbatim and is_break(piece.value):
            rows.append([piece])
        elif isinstance(piece, str) and len(rows) > 1 and len(rows[-1]) == 1:
            rows[-1].append(piece.lstrip())
        else:
            rows[-1].append(piece)
    return [line for number, row in enumerate(rows) for line in _balanced(row, shape, number)]


def _balanced(row: list[Piece], shape: Shape, number: int) -> list[list[Piece]]:
    ends = list(accumulate(map(_columns, row), initial=0))
    count = shape.lines(number, ends[-1])
    if count == 1:
        return [row]
    cuts = _chosen(_cuts(row, ends), ends[-1], count)
    lines: list[list[Piece]] = [[]]
    for index, piece in enumerate(row):
        at = 0
        while isinstance(piece, str) and cuts and cuts[0].piece == index:
            cut = cuts.pop(0)
            lines[-1].append(piece[at : cut.start])
            lines.append([])
            at = cut.end
        lines[-1].append(piece[at:] if isinstance(piece, str) else piece)
    return lines


def _columns(piece: Piece) -> int:
    return width(piece if isinstance(piece, str) else "" if piece.verbatim else piece.value)


@dataclass(frozen=True, slots=True)
class _Cut:
    """A place where a line may end."""

    column: int
    piece: int
    start: int
    end: int
    pause: bool


def _cuts(row: list[Piece], ends: list[int]) -> list[_Cut]:
    cuts = []
    for index, piece in enumerate(row):
        if isinstance(piece, str):
            column, at = ends[index], 0
            for gap in _BREAK.finditer(piece):
                column, at = column + width(piece[at : gap.start()]), gap.start()
                joined = _ABBREVIATION.search(piece, max(0, at - 5), at)
                if 0 < column < ends[-1] - len(gap[0]) and not joined:
                    cuts.append(_Cut(column, index, *gap.span(), piece.endswith(_PAUSES, 0, at)))
    return cuts


def _chosen(cuts: list[_Cut], columns: int, count: int) -> list[_Cut]:
    """The cuts that make `count` lines of about one width."""
    chosen, first = [], 0
    for line in range(1, count):
        aim = columns * line / count
        near = bisect_left(cuts, aim, first, key=lambda cut: cut.column)
        costs = [
            (abs(cuts[at].column - aim) - _PAUSE_WORTH * cuts[at].pause, at)
            for at in range(max(first, near - 4), min(near + 4, len(cuts)))
        ]
        if costs:
            first = min(costs)[1] + 1
            chosen.append(cuts[first - 1])
    return chosen
