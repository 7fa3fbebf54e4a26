"""Recognised words as spans: the type that they seem to have, and the paint that covers them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log
from statistics import mean, median
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pdfminer.fontmetrics import FONT_METRICS

from perpend.formats.pdf.geometry import Box, around
from perpend.formats.pdf.layout.ocr import Row, Word
from perpend.formats.pdf.layout.spans import Cutout, Mark, Span
from perpend.formats.pdf.layout.surface import Marks
from perpend.formats.pdf.reading.faces import Face
from perpend.formats.pdf.reading.glyphs import Colour, Pen
from perpend.formats.pdf.reading.rendering import Pixels

_SURE = 60
"""Of 100. A word below it flags its segment."""
_CERTAIN = 90
_SAME_COLOUR = 0.3
_SANS_EVENNESS = 0.83
_FACES = {
    "Helvetica": Face("scan"),
    "Times-Roman": Face("scan", serif=True),
    "Courier": Face("scan", code=True),
}
_LEADER = re.compile(r"[.,:ceostnw0]{5,}|\.*[ceo]{2,4}\.*")
"""What a row of dots is mistaken for."""
_CHECKBOX = re.compile(r"[\[L(|][_\-]?[\]|J]|L_\]?")
"""What an empty square is mistaken for."""
_WORD = re.compile(r"\W*[^\W\d_]+(?:\W[^\W\d_]+)*\W*")
_BULLETS = {"e", "¢", "°", "«", "©", "®", "@", "=", "*", "+", ">", "m", "o", "."}
"""What a bullet is mistaken for."""


class Picture(NamedTuple):
    pixels: Pixels
    rules: Marks
    scale: float
    box: Box
    angle: float

    def area(self, box: Box) -> tuple[slice, slice]:
        left, bottom, right, top = (max(round(side), 0) for side in box)
        return slice(max(len(self.pixels) - top, 0), max(len(self.pixels) - bottom, 0)), slice(
            left, right
        )

    def in_points(self, box: Box) -> Box:
        return box.through((1 / self.scale, 0, 0, 1 / self.scale, self.box.left, self.box.bottom))


class Print(NamedTuple):
    """In pixels: the height of a page's capitals, and its usual width of a letter and a stem."""

    height: float
    width: float
    stem: float

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        sure = [word for row in rows for word in row.words if word.confidence > _CERTAIN]
        if not sure:
            return cls(1, 1, 0)
        height = float(np.percentile([word.ascent for word in sure], 70)) or 1
        width = median(word.box.width / len(word.text) for word in sure)
        return cls(height, width, median(word.stem for word in sure))

    def may_be_handwritten(self, word: Word) -> bool:
        """A hand writes larger than print, with a stroke that is thin for that size."""
        taller, wider = (
            word.ascent / self.height,
            word.box.width / len(word.text) > 1.2 * self.width,
        )
        return taller > 1.25 and wider and word.stem < 0.75 * taller * self.stem


def measure_words(rows: Sequence[Row], ink: Marks, bands: Marks) -> list[Row]:
    """Return the rows with each word's box and baseline as its ink shows them.

    Tesseract's own often take in a part of the next line, above all in a table.
    """
    return [
        row._replace(
            words=[_measure(word, ink, bands, first=word is row.words[0]) for word in row.words]
        )
        for row in rows
    ]


def _measure(word: Word, ink: Marks, bands: Marks, *, first: bool) -> Word:
    left, bottom, right, top = map(int, word.box)
    counts = ink[len(ink) - top : len(ink) - bottom, left:right].sum(axis=1)[::-1]
    if not counts.any():
        return word
    inked = np.flatnonzero(counts)
    parts = np.split(inked, np.flatnonzero(np.diff(inked) > 1) + 1)
    main = max(parts, key=lambda part: counts[part].sum())
    # Dots, accents and thin tails stand apart from their letters.
    high = inked[inked <= main[-1] + 0.45 * len(main)][-1]
    dense = main[counts[main] >= 0.6 * np.percentile(counts[main], 75)]
    low = inked[inked >= main[0] - 0.3 * len(main)][0]
    box = Box(left, bottom + int(low), right, bottom + int(high) + 1)
    solid = counts.sum() > 0.68 * box.area and 0.75 * box.height < box.width < 1.3 * box.height
    if solid and first and len(word.text) < 3 and box.height > 6:
        word = word._replace(text="•", confidence=100)
    area = np.s_[len(ink) - int(box.top) : len(ink) - int(box.bottom), left:right]
    stem, on_band = _stroke_width(ink[area], 0.5, 0.85), bool(bands[area].mean() > 0.5)
    return word._replace(box=box, baseline=bottom + int(dense[0]), stem=stem, on_band=on_band)


def phrases_of(rows: Sequence[Row], usual: Print, *, strict: bool = False) -> list[Row]:
    """Return the rows cut at their wide gaps, less what is more likely a drawing than words."""
    phrases = []
    for row in rows:
        words = [word for word in _mend_strokes(row) if not _is_drawing(word, row)]
        words = [
            word
            for word in words
            if (word.confidence > _CERTAIN and not strict) or not usual.may_be_handwritten(word)
        ]
        gaps = (
            b.box.left - a.box.right > 1.5 * row.height or a.on_band != b.on_band
            for a, b in pairwise(words)
        )
        ends = [0, *(at for at, wide in enumerate(gaps, 1) if wide), len(words)]
        for own in filter(None, (_trim(words[start:end]) for start, end in pairwise(ends))):
            letters = sum(len(word.text) for word in own)
            average = sum(word.confidence * len(word.text) for word in own) / letters
            sure = any(word.confidence >= _SURE for word in own if word.text[:1].isalnum())
            if (sure or letters >= 12) and average >= (
                75 if letters < 4 or strict else 55 if letters < 12 else 35
            ):
                phrases.append(row._replace(words=own))
    return phrases


def _mend_strokes(row: Row) -> list[Word]:
    """Return its words, with "I" for each bar that is as tall as a capital and leads a word."""
    words = list(row.words)
    for at, (word, after) in enumerate(pairwise(row.words)):
        capital = 0.55 * row.height < word.box.height < 0.95 * row.height
        close = after.box.left - word.box.right < row.height and after.text[:1].islower()
        if word.text == "|" and capital and close:
            words[at] = word._replace(text="I")
    return words


def _trim(words: list[Word]) -> list[Word]:
    """Return them less short, doubtful ones at either end, which are mostly marks."""
    kept = [
        at
        for at, w in enumerate(words)
        if len(w.text) > 2 or w.confidence >= 45 or w.text.isdigit()
    ]
    return words[kept[0] : kept[-1] + 1] if kept else []


def _is_drawing(word: Word, row: Row) -> bool:
    """Return whether it is a rule, a leader or a blacked-out patch that was taken for a word."""
    dots = word.confidence < _SURE and _LEADER.fullmatch(word.text)
    stretched = word.box.width > 1.6 * row.height * len(word.text)
    return (
        bool(dots)
        or stretched
        or word.text == "."
        or bool(_CHECKBOX.fullmatch(word.text))
        or not word.text.strip("|_~")
    )


def is_pattern(phrase: Row, pixels: Pixels) -> bool:
    """Return whether it is a few letters amid a photograph, where any shape may pass for them."""
    if sum(len(word.text) for word in phrase.words) > 5:
        return False
    left, bottom, right, top = map(int, around(word.box for word in phrase.words).pad(6, 6))
    part = pixels[max(len(pixels) - top, 0) : len(pixels) - bottom, max(left, 0) : right]
    rim = _rim(part.astype(np.int16))
    return bool((np.abs(rim - np.median(rim, axis=0)).max(axis=1) > 30).mean() > 0.3)


def _rim(pixels: NDArray[np.int16]) -> NDArray[np.int16]:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def spans_for(phrases: Sequence[Row], picture: Picture) -> list[Span]:
    if not phrases:
        return []
    inks = [_ink(phrase, picture) for phrase in phrases]
    font = min(_FACES, key=lambda name: _misfit(phrases, name))
    if font == "Times-Roman" and median(ink.evenness for ink in inks) > _SANS_EVENNESS:
        font = "Helvetica"
    sizes = _even_in_paragraphs([_size(phrase, font) for phrase in phrases], phrases, 1.3)
    sizes = _even_on_page(sizes, phrases)
    weights = list(map(_weight, phrases, sizes))
    weights = _even_in_paragraphs(weights, phrases, 1.25)
    usual = median(w for w, phrase in zip(weights, phrases, strict=True) for _ in phrase.words)
    spans: list[Span] = []
    colours = _even_colours([ink.text for ink in inks], phrases)
    for phrase, ink, size, weight, colour in zip(
        phrases, inks, sizes, weights, colours, strict=True
    ):
        face = _FACES[font]._replace(bold=weight > 1.22 * usual)
        pen = Pen(face, round(size / picture.scale, 1), colour, picture.angle)
        spans += _spans(phrase, pen, ink.paper, picture)
    return spans


def _weight(phrase: Row, size: float) -> float:
    """Return the thickness of its stems in ems. Those of capitals are thicker in any weight."""
    stems = (w.stem / (1.1 if w.text.isupper() else 1) for w in phrase.words for _ in w.text)
    return mean(stems) / size


def _width(text: str, font: str) -> float:
    """Return it in ems, or 0 for letters that the standard fonts lack."""
    widths = FONT_METRICS[font][1]
    return sum(widths[sign] for sign in text) / 1000 if all(s in widths for s in text) else 0


def _misfit(phrases: Sequence[Row], font: str) -> float:
    """Return how badly the widths of the words agree with those in this font."""
    errors = [0.0]
    for phrase in phrases:
        words = [word for word in phrase.words if word.confidence > 80 and word.text.isalpha()]
        sizes = [
            log(w.box.width / ems)
            for w in words
            if (ems := _width(w.text, font) - 0.08) > 1 and w.box.width
        ]
        errors += (min(abs(size - median(sizes)), 0.2) for size in sizes)
    return sum(errors)


def _size(phrase: Row, font: str) -> float:
    """Return it in pixels. The widths of words tell it more steadily than their heights."""
    tall = [
        w for w in phrase.words if any(s.isupper() or s.isdigit() or s in "bdfhkl" for s in w.text)
    ]
    heights = [word.ascent for word in tall]
    by_height = max(median(heights) / 0.7 if heights else phrase.height, 4)
    ems = [(word.box.width, _width(word.text, font) - 0.08) for word in phrase.words]
    ems = [(pixels, width) for pixels, width in ems if width > 0.8]
    if not ems:
        return by_height
    by_width = sum(pixels for pixels, _ in ems) / sum(width for _, width in ems)
    return min(max(by_width, 0.8 * by_height), 1.15 * by_height)


def _even_in_paragraphs(
    values: Sequence[float], phrases: Sequence[Row], factor: float
) -> list[float]:
    """Return each value as its paragraph's usual one, if it is within this factor of that."""
    own: dict[object, list[float]] = defaultdict(list)
    for value, phrase in zip(values, phrases, strict=True):
        own[phrase.paragraph] += [value] * len(phrase.words)
    usual = (median(own[phrase.paragraph]) for phrase in phrases)
    return [u if u / factor < v < u * factor else v for v, u in zip(values, usual, strict=True)]


def _even_on_page(sizes: Sequence[float], phrases: Sequence[Row]) -> list[float]:
    """Return the sizes, with those that are nearly one size made that size."""
    counts = np.array([sum(len(word.text) for word in phrase.words) for phrase in phrases])
    logs, even = np.log(sizes), np.zeros(len(sizes))
    while (open_ := np.flatnonzero(even == 0)).size:
        support = [counts[open_][np.abs(logs[open_] - logs[at]) < 0.05].sum() for at in open_]
        centre = logs[open_[int(np.argmax(support))]]
        near = np.abs(logs[open_] - centre) < np.where(counts[open_] < 12, 0.22, 0.13)
        even[open_[near]] = np.exp(centre)
    return list(map(float, even))


class _Ink(NamedTuple):
    text: Colour
    paper: Colour
    evenness: float
    """That of its level strokes over that of its upright ones. Serif type has thin level ones."""


def _stroke_width(ink: Marks, low: float = 0.1, high: float = 0.5) -> float:
    """Return the mean length of the runs of ink in its rows, between these two quantiles."""
    ends = np.flatnonzero(np.diff(np.pad(ink, ((0, 0), (1, 1))).ravel()))
    runs = np.sort(ends[1::2] - ends[::2])
    return (
        float(runs[int(low * len(runs)) : int(high * len(runs)) + 1].mean()) if len(runs) else 1.0
    )


def _ink(phrase: Row, picture: Picture) -> _Ink:
    box = around(word.box for word in phrase.words).pad(4, 4)
    pixels = picture.pixels[picture.area(box)].astype(np.int16)
    # In a tight cell, rules make up most of the rim.
    rim, ruled = _rim(pixels), _rim(picture.rules[picture.area(box)].astype(np.int16)) > 0
    paper = np.median(rim if ruled.all() else rim[~ruled], axis=0)
    distance = np.abs(pixels - paper).sum(axis=2)
    distance[picture.rules[picture.area(box)]] = 0
    darkest = np.percentile(distance, 97)
    ink = distance > darkest / 2
    text = pixels[distance >= np.percentile(distance, 99)].mean(axis=0)
    evenness = _stroke_width(ink.T) / _stroke_width(ink)
    return _Ink(Colour.of(text), Colour.of(paper), evenness)


def _even_colours(colours: Sequence[Colour], phrases: Sequence[Row]) -> list[Colour]:
    """Return them with near ones made one. Thin strokes look paler, so the darker one counts."""
    known: list[Colour] = []
    for colour in sorted(colours):
        if all(_distance(colour, other) >= _SAME_COLOUR for other in known):
            known.append(colour)
    even = [next(k for k in known if _distance(colour, k) < _SAME_COLOUR) for colour in colours]
    counts: dict[object, Counter[Colour]] = defaultdict(Counter)
    for colour, phrase in zip(even, phrases, strict=True):
        counts[phrase.paragraph][colour] += len(phrase.words)
    usual = (counts[phrase.paragraph].most_common(1)[0][0] for phrase in phrases)
    return [
        other if _distance(colour, other) < 2 * _SAME_COLOUR else colour
        for colour, other in zip(even, usual, strict=True)
    ]


def _distance(one: Colour, other: Colour) -> float:
    return max(abs(a - b) for a, b in zip(one.parts, other.parts, strict=True))


def _spans(phrase: Row, pen: Pen, paper: Colour, picture: Picture) -> Iterator[Span]:
    words, em = phrase.words, pen.size * picture.scale
    whole = around(word.box for word in words)
    baseline = median(word.baseline for word in words for _ in word.text)
    underlined = _is_underlined(whole, baseline, em, picture)
    y = picture.box.bottom + baseline / picture.scale
    for word, following in zip(words, [*words[1:], None], strict=True):
        # A word's box may miss a letter, so the paint runs on to the next word.
        close = following and following.box.left - word.box.right < 1.3 * em
        boxes = (word.box, following.box) if following and close else (word.box,)
        cover = around(boxes).pad(0.08 * em, 0.08 * em)
        if underlined:
            cover = cover._replace(bottom=min(cover.bottom, baseline - 0.35 * em)).pad(0.3 * em, 0)
        # A letter's ink is narrower than its place.
        box = picture.in_points(word.box.pad(0.04 * em, 0))
        if following:  # Tesseract may give a word the width of the next one, too.
            start = picture.in_points(following.box).left
            box = box._replace(right=min(box.right, max(start - 0.2 * pen.size, box.left)))
        text = "•" if word is words[0] and _is_bullet(word, baseline, em) else word.text
        span = Span(text, box.left, box.right, y, pen, spaced=True)
        span.unsure = word.confidence < _SURE and any(map(str.isalnum, text))
        span.cover = picture.in_points(cover), paper
        span.marks = (Mark(-0.15, -0.1, pen.colour),) if underlined else ()
        if span.unsure and not _WORD.fullmatch(text):
            # A figure or a name that may be misread is safer as it was printed or written.
            own = word.box.pad(0.04 * em, 0.04 * em)
            span.cutout = Cutout.of(picture.in_points(own), picture.pixels[picture.area(own)])
            span.fixed = True
        yield span


def _is_bullet(word: Word, baseline: float, em: float) -> bool:
    return (
        word.text in _BULLETS
        and word.box.bottom > baseline + 0.05 * em
        and word.box.height > 0.15 * em
        and word.text not in "*+=>"
    )


def _is_underlined(box: Box, baseline: float, em: float, picture: Picture) -> bool:
    """Return whether a rule runs just below the words, and ends where they do."""

    def rule_share(left: float, right: float) -> float:
        part = picture.rules[picture.area(Box(left, baseline - 0.3 * em, right, baseline))]
        return float(part.any(axis=0).mean()) if part.size else 0.0

    beyond = rule_share(box.left - em, box.left - 0.6 * em) + rule_share(
        box.right + 0.6 * em, box.right + em
    )
    return rule_share(box.left, box.right) > 0.6 and not beyond
