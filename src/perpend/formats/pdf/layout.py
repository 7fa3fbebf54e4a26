"""Joins glyphs into lines and paragraphs, in the order of drawing, which is that of reading."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_high

from perpend.formats.passages import UNSPACED
from perpend.formats.pdf.glyphs import Drawing, Glyph

SPACE = 0.15
"""The gap that parts two words. Like the two below, it is in ems."""
_CELL_GAP = 1.3
_LONGEST_STEP = 2.1
_MARKER = re.compile(
    r"[^\w\s\"'“‘(«¿¡]?|\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-z]|[ivx]+)[.)]|\d+(?:\.\d+)+|o"
)
_WORD = re.compile(rf"[^\W\d_]{{2,}}|[{UNSPACED}]")
_ENDS_SENTENCE = re.compile(r"[.!?:。！？]\W*$")
_STOPS = tuple(".,:;!?")
"""TeX leaves more room after these."""
_LOOK_BACK = 4
"""Blocks, such as a page number and a footnote, that may stand within a paragraph."""


@dataclass(eq=False)
class Line:
    glyphs: list[Glyph]
    """Without spaces."""
    marker: str = ""
    """The bullet or number before it, which stays where it is."""

    @cached_property
    def main(self) -> Glyph:
        """One that has the size and baseline of most."""
        keys = [(round(each.size, 1), round(each.y), each.face.bold) for each in self.glyphs]
        return self.glyphs[keys.index(Counter(keys).most_common(1)[0][0])]

    @cached_property
    def words(self) -> list[list[Glyph]]:
        words = [self.glyphs[:1]]
        for last, glyph in pairwise(self.glyphs):
            if glyph.x - last.right > SPACE * self.main.size:
                words.append([])
            words[-1].append(glyph)
        return words

    @property
    def text(self) -> str:
        return " ".join("".join(glyph.text for glyph in word) for word in self.words)

    @property
    def left(self) -> float:
        return self.glyphs[0].x

    @cached_property
    def right(self) -> float:
        return max(glyph.right for glyph in self.glyphs)

    def is_fixed(self, glyph: Glyph) -> bool:
        """Whether it is drawn again as it was: code, a formula's letter, a footnote's mark."""
        raised = abs(glyph.y - self.main.y) > 0.1 * self.main.size
        return raised or glyph.face.math or glyph.face.code or not glyph.text

    @cached_property
    def is_prose(self) -> bool:
        words = ("".join(" " if self.is_fixed(g) else g.text for g in word) for word in self.words)
        letters = sum(map(len, _WORD.findall(" ".join(words))))
        return letters > 0 and letters >= 0.6 * sum(map(self.is_fixed, self.glyphs))


@dataclass(eq=False)
class Block:
    """The lines of a paragraph that stand together, and the room that they have."""

    page: int
    lines: list[Line]
    left: float = 0
    right: float = 0
    align: str = "left"

    @property
    def size(self) -> float:
        return self.lines[0].main.size

    @property
    def step(self) -> float:
        first, last = self.lines[0].main.y, self.lines[-1].main.y
        return (first - last) / (len(self.lines) - 1) if self.lines[1:] else 1.2 * self.size

    @property
    def extent(self) -> tuple[float, float]:
        return min(line.left for line in self.lines), max(line.right for line in self.lines)

    @property
    def is_prose(self) -> bool:
        return self.lines[0].is_prose


def paragraphs(drawings: Sequence[Drawing]) -> list[list[Block]]:
    """Each paragraph's blocks. It has several where it runs on in another column or page."""
    found: list[list[Block]] = []
    for page, drawing in enumerate(drawings):
        blocks = _blocks(page, list(_lines(drawing)))
        for block in blocks:
            _measure(block, blocks, drawing)
            earlier = (each for each in found[-_LOOK_BACK:][::-1] if _runs_on(each[-1], block))
            if paragraph := next(earlier, None):
                paragraph.append(block)
            else:
                found.append([block])
    return found


def _lines(drawing: Drawing) -> Iterator[Line]:
    rows: list[list[Glyph]] = []
    edges = _edges(drawing)
    for glyph in (each for each in drawing.glyphs if not each.text.isspace()):
        last = rows[-1][-1] if rows else glyph
        size, gap = max(glyph.size, last.size), glyph.x - last.right
        ruled = gap > 0.3 * size and any(
            last.right < x < glyph.x and low < glyph.y < high for x, low, high in edges
        )
        widest = _CELL_GAP * size * (2 if last.text in _STOPS else 1)
        near = abs(glyph.y - last.y) < 0.7 * size and -size < gap < widest
        if not rows or ruled or not near:
            rows.append([])
        rows[-1].append(glyph)
    marker = ""
    for row, following in pairwise([*rows, []]):
        line = Line(row)
        first = "".join(glyph.text for glyph in line.words[0])
        beside = following and 0 < following[0].x - line.right < 4 * line.main.size
        if _MARKER.fullmatch(first) and line.words[1:]:
            yield Line(row[len(line.words[0]) :], first or "•")
        elif (
            _MARKER.fullmatch(first) and beside and following and abs(following[0].y - row[0].y) < 3
        ):
            marker = first or "•"
            continue
        else:
            yield Line(row, marker)
        marker = ""


def _blocks(page: int, lines: Sequence[Line]) -> list[Block]:
    blocks: list[Block] = []
    margins: dict[int, float] = defaultdict(float)
    for line in lines:
        margins[round(line.left)] = max(margins[round(line.left)], line.right)
    for line in lines:
        if blocks and _continues(blocks[-1], line, margins[round(line.left)]):
            blocks[-1].lines.append(line)
        else:
            blocks.append(Block(page, [line]))
    return blocks


def _continues(block: Block, line: Line, margin: float) -> bool:
    """`margin` is how far any line reaches that starts where this one does."""
    last, size, (left, right) = block.lines[-1], block.size, block.extent
    step, only = last.main.y - line.main.y, len(block.lines) == 1
    spaced = 0.8 * size < step < _LONGEST_STEP * size if only else abs(step - block.step) < size / 4
    if line.marker or not spaced or abs(line.main.size - size) > size / 15:
        return False
    if not block.is_prose:
        return not line.is_prose
    flush = abs(line.left - last.left) < (3 if only else 0.5) * size
    centred = abs(line.left + line.right - left - right) < size / 2
    # A line that ends early ends its paragraph: the next word would have had room on it.
    unspaced = re.match(f"[{UNSPACED}]", line.text)
    word = size if unspaced else line.words[0][-1].right - line.left
    unfinished = not _ENDS_SENTENCE.search(last.text)
    full = last.right + word + size > (max(right, line.right) if unfinished else margin)
    if only and right - left < 12 * size and not line.text[:1].islower():
        return False  # Short lines are an address or a table's rows, sooner than a paragraph.
    alike = line.main.face.bold == last.main.face.bold or line.text[:1].islower()
    apart = only and not unfinished and step > 1.6 * size
    prose = line.is_prose or (flush and unfinished)
    return (
        (flush or centred)
        and (full or (centred and not flush and unfinished))
        and alike
        and prose
        and not apart
    )


def _runs_on(earlier: Block, block: Block) -> bool:
    """Whether a sentence goes on at the top of the next column or page."""
    last, first = earlier.lines[-1], block.lines[0]
    moved = block.page == earlier.page + 1 or (
        block.page == earlier.page and first.main.y > last.main.y and first.left > last.right
    )
    return (
        moved
        and earlier.is_prose
        and block.is_prose
        and abs(earlier.size - block.size) < 0.2
        and len(last.words) > 3
        and not (first.marker or _ENDS_SENTENCE.search(last.text))
        and first.text[:1].islower()
    )


def _measure(block: Block, blocks: Sequence[Block], drawing: Drawing) -> None:
    """Centred and justified lines show their own width. Others may grow up to a neighbour."""
    (left, right), lines, size = block.extent, block.lines, block.size
    block.left, block.right = left, right
    if all(abs(line.left + line.right - left - right) < size / 2 for line in lines) and any(
        line.left - left > size / 2 for line in lines
    ):
        block.align = "centre"
    elif lines[2:] and all(right - line.right < size / 4 for line in lines[:-1]):
        block.align = "justify"
    else:
        _widen(block, blocks, drawing)


def _widen(block: Block, blocks: Sequence[Block], drawing: Drawing) -> None:
    (left, right), size = block.extent, block.size
    y, extents = block.lines[0].main.y, [each.extent for each in blocks]
    lowest = block.lines[-1].main.y
    column = [
        e
        for e, b in zip(extents, blocks, strict=True)
        if b.lines[1:] and e[0] - size < left and right < e[1] + size
    ]
    low = max(
        (e[0] for e in column), default=min(min(e[0] for e in extents), drawing.box.width / 10)
    )
    high = (
        median_high(e[1] for e in column)
        if column
        else max(max(e[1] for e in extents), drawing.box.width - low)
    )
    walls = [
        x for x, bottom, top in _edges(drawing) if bottom < y + size / 3 and lowest + size / 3 < top
    ]
    for other in blocks:
        if (
            other is not block
            and other.lines[-1].main.y - size < y
            and lowest < other.lines[0].main.y + size
        ):
            walls += other.extent
    high = min([high, *(x - size / 4 for x in walls if x > right - 1)])
    low = max([low, *(x + size / 4 for x in walls if x < left + 1)])
    middles = low + high, drawing.box.width, min(e[0] for e in extents) + max(e[1] for e in extents)
    centred = min(abs(left + right - each) for each in middles) < size / 2
    if y == lowest and left - low > size and centred:
        spare = max(min(left - low, high - right), 0)
        block.left, block.right, block.align = left - spare, right + spare, "centre"
    else:
        block.right = max(right, high)


def _edges(drawing: Drawing) -> list[tuple[float, float, float]]:
    boxes = [*drawing.images, *(bar.box for bar in drawing.bars)]
    return [(x, box.bottom, box.top) for box in boxes for x in (box.left, box.right)]
