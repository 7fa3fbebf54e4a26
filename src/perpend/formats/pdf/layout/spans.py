"""Joins glyphs into spans: words, or those parts of a word that have one look."""

import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple, Self

from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.reading.glyphs import Bar, Colour, Glyph, Pen
from perpend.formats.pdf.reading.rendering import Pixels
from perpend.formats.pdf.reading.tags import Tag

SPACE = 0.15
"""The gap that parts two words, in ems."""
THINNEST_SPACE = 0.02
"""The same, where the file has a space between them."""
_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
BOXES = "☐☑☒□■▢◻◼❏❐❑❒○●◯"
BULLETS = "•◦▪▫‣⁃►▶➢➤✓✔❖◆◇"
_APART = {"", *BOXES, *BULLETS, *"ˆ˜¯˘˙ˇ"}
"""An accent that is left over belongs to a formula."""
_LEADER = re.compile(r"\.{4,}|_{3,}|…{2,}|·{4,}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PLAIN_WORD = re.compile(r"[\"'“(]?[^\W\d_]+(?:['’.-][^\W\d_]+)*[\"'”).,;:?!]*")
_CODE_SIGN = re.compile(r"[{}=<>\\|]|\w[(\[]|\w_\w|^[$#]$|^--?\w")
_FEWEST_TYPED = 8


class Mark(NamedTuple):
    """An underline, a line through, or a highlight. Its heights are ems above the baseline."""

    low: float
    high: float
    colour: Colour


class Cutout(NamedTuple):
    """A part of the page as a picture."""

    box: Box
    width: int
    height: int
    data: bytes
    """Its pixels, compressed."""

    @classmethod
    def of(cls, box: Box, pixels: Pixels) -> Self:
        return cls(box, pixels.shape[1], pixels.shape[0], zlib.compress(pixels.tobytes()))


@dataclass(slots=True, eq=False)
class Span:
    text: str
    left: float
    right: float
    y: float
    pen: Pen
    glyphs: list[Glyph] = field(default_factory=list)
    spare: list[Glyph] = field(default_factory=list)
    """What goes when it goes: the spaces after it, and second prints of it."""
    tag: Tag | None = None
    spaced: bool = False
    """A space follows it."""
    starts_word: bool = True
    fixed: bool = False
    """It is drawn again as it was: code, a symbol, a formula's letter, a footnote's mark."""
    small_capitals: bool = False
    note: int | None = None
    """The number of the link or highlight that lies on it."""
    marks: tuple[Mark, ...] = ()
    bars: tuple[Bar, ...] = ()
    """What draws its marks or, if it is fixed and has none, its part of a formula."""
    unsure: bool = False
    cover: tuple[Box, Colour] | None = None
    """What paints over it, if it is part of a picture, or over its underline."""
    cutout: Cutout | None = None

    @property
    def is_recognised(self) -> bool:
        """Whether it was read from a picture."""
        return self.pen.font is None

    @property
    def text_with_space(self) -> str:
        return f" {self.text}" if self.starts_word else self.text

    @property
    def size(self) -> float:
        return self.pen.size

    @property
    def box(self) -> Box:
        return Box(self.left, self.y - 0.2 * self.size, self.right, self.y + 0.72 * self.size)


def spans_of(
    glyphs: Iterable[Glyph], tags: Mapping[int, Tag], notes: Mapping[Glyph, int]
) -> list[Span]:
    """Return them in the order of drawing."""
    spans: list[Span] = []
    span, last = None, None
    for glyph in glyphs:
        text, stroke, x = glyph.text, glyph.stroke, glyph.x
        pen = stroke.pen
        if text.isspace():
            if span:
                span.spare.append(glyph)
                span.spaced |= abs(x - span.right) < pen.size and abs(glyph.y - span.y) < pen.size
            continue
        note = notes.get(glyph)
        if span and last:
            gap, size = x - span.right, pen.size
            if (
                gap < -0.2 * size
                and abs(glyph.y - span.y) < size / 2
                and _absorb(span, last, glyph)
            ):
                last = span.glyphs[-1]
                continue
            if (
                -0.5 * size < gap < (THINNEST_SPACE if span.spaced else SPACE) * size
                and (stroke is last.stroke or _are_alike(glyph, last))
                and note == span.note
                and (text in _APART) == (last.text in _APART)
            ):
                span.text += text
                span.glyphs.append(glyph)
                span.right, span.spaced, last = x + glyph.width, False, glyph
                continue
        tag = None if stroke.content is None else tags.get(stroke.content)
        span, last = (
            Span(text, x, x + glyph.width, glyph.y, pen, [glyph], [], tag, note=note),
            glyph,
        )
        spans.append(span)
    spans = [part for each in _without_second_prints(spans) for part in _split_at_leader(each)]
    spans = [word for each in spans for word in _split_at_thin_spaces(each)]
    _join_small_capitals(spans)
    _mark_fixed(spans)
    _embolden_medium(spans)
    return spans


def _are_alike(glyph: Glyph, last: Glyph) -> bool:
    pen, other = glyph.stroke.pen, last.stroke.pen
    return abs(glyph.y - last.y) < 0.05 * pen.size and pen[:4] == other[:4]


def _absorb(span: Span, last: Glyph, glyph: Glyph) -> bool:
    """Return whether the glyph is the last one's accent, its letter, or a second print of it."""
    if abs(glyph.x + glyph.width / 2 - last.x - last.width / 2) > 0.3 * span.size:
        return False
    if glyph.text == last.text and abs(glyph.x - last.x) < 0.4 * glyph.width:
        span.spare.append(glyph)
        return True
    accent, letter = (glyph, last) if glyph.text in _ACCENTS else (last, glyph)
    if accent.text not in _ACCENTS or not letter.text.isalpha() or letter.stroke.pen.face.math:
        return False
    whole = unicodedata.normalize("NFC", letter.text.replace("ı", "i") + _ACCENTS[accent.text])
    span.text = span.text[: -len(last.text)] + whole
    span.glyphs[-1:] = accent, letter
    if len(span.glyphs) == 2:
        span.left, span.y, span.pen = letter.x, letter.y, letter.stroke.pen
    span.right = letter.x + letter.width
    return True


def _without_second_prints(spans: Sequence[Span]) -> list[Span]:
    """Text is printed twice to look bold or to cast a shadow. The upper print counts."""
    seen: dict[tuple[str, int], list[Span]] = defaultdict(list)
    kept = []
    for span in spans:
        row, near = int(span.y // 4), 0.13 * span.size
        twins = (each for step in (0, -1, 1) for each in seen.get((span.text[-3:], row + step), ()))
        for twin in twins:
            # The first letter of a second print may have gone into the first print already.
            alike = twin.text == span.text or (len(span.text) > 3 and twin.text[1:] == span.text)
            if alike and abs(twin.right - span.right) < near and abs(twin.y - span.y) < near:
                twin.spare += span.glyphs + span.spare
                if twin.pen.colour == span.pen.colour:
                    twin.pen = twin.pen._replace(face=twin.pen.face._replace(bold=True))
                twin.pen = twin.pen._replace(colour=span.pen.colour)
                break
        else:
            seen[span.text[-3:], row].append(span)
            kept.append(span)
    return kept


def _split_at_leader(span: Span) -> list[Span]:
    """Return it with a row of dots or a blank to fill in as a span of its own."""
    if not _LEADER.search(span.text):
        return [span]
    letters = "".join(glyph.text[:1] or " " for glyph in span.glyphs)
    return _cut(span, [at for each in _LEADER.finditer(letters) for at in each.span()])


def _split_at_thin_spaces(span: Span) -> list[Span]:
    """Return a word as several, if it is set tight and has a few gaps that are far wider."""
    if len(span.glyphs) < 9 or not span.text.isascii() or "/" in span.text:
        return [span]
    gaps = [(b.x - a.x - a.width) / span.size for a, b in pairwise(span.glyphs)]
    least = max(median(gaps) + 0.07, max(gaps) - 0.03)
    ends = [at for at, gap in enumerate(gaps, 1) if gap > least]
    several = len(gaps) > 12 and len(ends) > 1
    if not (several or max(gaps) > median(gaps) + SPACE) or len(ends) >= len(gaps) / 3:
        return [span]
    words = _cut(span, ends)
    for word in words[:-1]:
        word.spaced = True
    return words


def _cut(span: Span, ends: Iterable[int]) -> list[Span]:
    """Return its parts. `ends` count glyphs."""
    parts = []
    for start, end in pairwise(sorted({0, len(span.glyphs), *ends})):
        own = span.glyphs[start:end]
        text, right = "".join(glyph.text for glyph in own), own[-1].x + own[-1].width
        parts.append(
            Span(text, own[0].x, right, span.y, span.pen, own, [], span.tag, note=span.note)
        )
    parts[-1].spare, parts[-1].spaced = span.spare, span.spaced
    return parts


def _join_small_capitals(spans: Sequence[Span]) -> None:
    """Read smaller capitals that follow a full one as the lower case that they stand for."""
    for at, (first, rest) in enumerate(pairwise(spans)):
        smaller = 0.65 * first.size < rest.size < 0.9 * first.size and abs(first.y - rest.y) < 0.3
        close = abs(rest.left - first.right) < SPACE * first.size and not first.pen.face.math
        if not (smaller and close and first.text[-1:].isupper() and rest.text[:1].isalpha()):
            continue
        if not (rest.text.isupper() or (len(first.text) == 1 and rest.text.islower())):
            continue
        first.small_capitals, small = True, rest.size
        for each in spans[at + 1 : at + 12]:
            if each.size != small or each.text.istitle() or abs(each.y - first.y) > 0.3:
                break
            each.text, each.small_capitals = each.text.lower(), True
            each.pen = each.pen._replace(size=first.size)


def _embolden_medium(spans: Sequence[Span]) -> None:
    """A medium weight stands out as bold does, unless most of the page has it."""
    medium = [span for span in spans if span.pen.face.medium]
    for span in medium if len(medium) < len(spans) / 3 else ():
        span.pen = span.pen._replace(face=span.pen.face._replace(bold=True))


def _mark_fixed(spans: Sequence[Span]) -> None:
    """A font that sets no word or number on the page has symbols, whatever its codes say."""
    typed = _is_typewritten([span for span in spans if span.pen.face.code])
    plain = [span for span in spans if any(map(str.isalnum, span.text))]
    lettered = {span.pen.face.family for span in plain if len(span.text) > 1}
    lettered |= {  # Letters that are spaced out.
        a.pen.face.family
        for a, b in pairwise(plain)
        if a.pen.face == b.pen.face and a.y == b.y and 0 < b.left - a.right < a.size
    }
    for span in spans:
        face = span.pen.face
        span.fixed = (
            face.math
            or (face.code and not typed)
            or span.text in _APART
            or span.text == "`"
            or (face.family not in lettered and span.text not in "“”‘’–—-'\"")
            or bool(_RIGHT_TO_LEFT.search(span.text))
        )


def _is_typewritten(spans: Sequence[Span]) -> bool:
    """Return whether words in a font of fixed width are prose, and not code."""
    worded = [span for span in spans if any(map(str.isalpha, span.text))]
    plain = sum(bool(_PLAIN_WORD.fullmatch(span.text)) for span in worded)
    signs = sum(bool(_CODE_SIGN.search(span.text)) for span in spans)
    pairs = pairwise(worded)
    in_a_row = sum(a.y == b.y and 0 < b.left - a.right < 1.5 * a.size for a, b in pairs)
    enough = in_a_row >= max(_FEWEST_TYPED, 0.3 * len(worded))
    return enough and plain > 0.7 * len(worded) and signs < 0.04 * len(worded)


def is_right_to_left(span: Span) -> bool:
    return bool(_RIGHT_TO_LEFT.search(span.text))
