"""Recognised words as spans: the type that they seem to have, and the paint that covers them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import log
from statistics import mean, median
from typing import NamedTuple

import numpy as np
from pdfminer.fontmetrics import FONT_METRICS

from perpend.formats.pdf.geometry import Box, around
from perpend.formats.pdf.layout.ocr import Row, Word
from perpend.formats.pdf.layout.phrases import SURE, stroke_width
from perpend.formats.pdf.layout.spans import Cutout, Mark, Span
from perpend.formats.pdf.layout.surface import Marks
from perpend.formats.pdf.reading.faces import Face
from perpend.formats.pdf.reading.glyphs import Colour, Pen
from perpend.formats.pdf.reading.pixels import rim_of, share_unlike, split_at_gaps
from perpend.formats.pdf.reading.rendering import Pixels

_SAME_COLOUR = 0.3
_SANS_EVENNESS = 0.83
_FACES = {
    "Helvetica": Face("scan"),
    "Times-Roman": Face("scan", serif=True),
    "Courier": Face("scan", code=True),
}
_FORMULA = re.compile(r"[@{}|<>^\\]|[A-Za-z]\(|\)[\"”]")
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


def is_pattern(phrase: Row, pixels: Pixels) -> bool:
    """Return whether it is a few letters amid a photograph, where any shape may pass for them."""
    if sum(len(word.text) for word in phrase.words) > 5:
        return False
    left, bottom, right, top = map(int, around(word.box for word in phrase.words).pad(6, 6))
    part = pixels[max(len(pixels) - top, 0) : len(pixels) - bottom, max(left, 0) : right]
    return share_unlike(rim_of(part), 30) > 0.3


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


def _ink(phrase: Row, picture: Picture) -> _Ink:
    box = around(word.box for word in phrase.words).pad(4, 4)
    pixels = picture.pixels[picture.area(box)].astype(np.int16)
    # In a tight cell, rules make up most of the rim.
    rim, ruled = rim_of(pixels), rim_of(picture.rules[picture.area(box)])
    paper = np.median(rim if ruled.all() else rim[~ruled], axis=0)
    distance = np.abs(pixels - paper).sum(axis=2)
    distance[picture.rules[picture.area(box)]] = 0
    darkest = np.percentile(distance, 97)
    ink = distance > darkest / 2
    text = pixels[distance >= np.percentile(distance, 99)].mean(axis=0)
    evenness = stroke_width(ink.T) / stroke_width(ink)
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
    before = ["", *(word.text for word in words)]
    for word, previous, following in zip(words, before, [*words[1:], None], strict=False):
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
        span.unsure = word.confidence < SURE and any(map(str.isalnum, text))
        span.cover = picture.in_points(cover), paper
        span.marks = (Mark(-0.15, -0.1, pen.colour),) if underlined else ()
        # What may be misread and needs no translation is safer as it was printed.
        risky = (span.unsure and not _WORD.fullmatch(text)) or _is_formula(text, previous)
        if risky and (own := _find_print(word, baseline, em, paper, picture)):
            span.cutout = Cutout.of(picture.in_points(own), picture.pixels[picture.area(own)])
            span.left, span.right, span.fixed = span.cutout.box.left, span.cutout.box.right, True
        yield span


def _find_print(
    word: Word, baseline: float, em: float, paper: Colour, picture: Picture
) -> Box | None:
    """Return the word's box from space to space, since Tesseract's may cut through a letter."""
    left = max(round(word.box.left - em), 0)
    bottom, top = min(word.box.bottom, baseline - 0.1 * em), max(word.box.top, baseline + 0.7 * em)
    pixels = picture.pixels[picture.area(Box(left, bottom, word.box.right + em, top))]
    ink = np.abs(pixels / 255 - paper.parts).max(axis=2) > _SAME_COLOUR
    columns = np.flatnonzero(ink.any(axis=0)) + left
    parts = split_at_gaps(columns, 0.14 * em)
    near = word.box.pad(0.2 * em, 0)
    own = [part for part in parts if len(part) and near.left < part.mean() < near.right]
    box = Box(float(own[0][0]), bottom, float(own[-1][-1]) + 1, top) if own else None
    return box.pad(1, 1) if box and box.width < word.box.width + 0.8 * em else None


def _is_formula(text: str, previous: str) -> bool:
    """Return whether it has a formula's signs and no word, or is a lone capital in a sentence."""
    if re.search(r"[^\W\d_]{3}", text):
        return False
    variable = re.fullmatch(r"[B-HJ-Z][.,;]?", text) and previous.islower()
    return bool(variable or (previous and _FORMULA.search(text)))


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
