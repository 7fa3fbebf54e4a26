"""Recognised words as spans: the type that they seem to have, and the paint that covers them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import log
from statistics import median
from typing import NamedTuple

import numpy as np
from pdfminer.fontmetrics import FONT_METRICS

from perpend.formats.pdf.faces import Face
from perpend.formats.pdf.geometry import Box, around
from perpend.formats.pdf.glyphs import Colour, Pen
from perpend.formats.pdf.ocr import Row, Word
from perpend.formats.pdf.rendering import Pixels
from perpend.formats.pdf.spans import Mark, Span
from perpend.formats.pdf.surface import Marks

_SURE = 60
"""Of 100. A word below it flags its segment."""
_FACES = {
    "Helvetica": Face("scan"),
    "Times-Roman": Face("scan", serif=True),
    "Courier": Face("scan", code=True),
}
_LEADER = re.compile(r"[.,:ceostnw0]{5,}|\.*[ceo]{2,4}\.*")
"""What a row of dots is mistaken for."""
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


def phrases_of(rows: Sequence[Row], *, strict: bool = False) -> list[Row]:
    """Return the rows cut at their wide gaps, less what is more likely a drawing than words."""
    phrases = []
    for row in rows:
        words = [word for word in row.words if not _is_rule(word)]
        gaps = (b.box.left - a.box.right > 1.5 * row.height for a, b in pairwise(words))
        ends = [0, *(at for at, wide in enumerate(gaps, 1) if wide), len(words)]
        for own in (words[start:end] for start, end in pairwise(ends) if end > start):
            letters = sum(len(word.text) for word in own)
            mean = sum(word.confidence * len(word.text) for word in own) / letters
            if mean >= (75 if letters < 4 or strict else 55 if letters < 12 else 35):
                baseline = row.baseline + row.slope * (own[0].box.left - row.words[0].box.left)
                phrases.append(Row(own, baseline, row.slope, row.height))
    return phrases


def _is_rule(word: Word) -> bool:
    dots = word.confidence < _SURE and _LEADER.fullmatch(word.text)
    return bool(dots) or not word.text.strip("|_~")


def spans_for(phrases: Sequence[Row], picture: Picture) -> list[Span]:
    if not phrases:
        return []
    font = min(_FACES, key=lambda name: _misfit(phrases, name))
    inks = [_ink(phrase, picture) for phrase in phrases]
    sizes = _evened([_size(phrase, font) for phrase in phrases], phrases)
    weights = [ink.stem / size for ink, size in zip(inks, sizes, strict=True)]
    usual = median(w for w, phrase in zip(weights, phrases, strict=True) for _ in phrase.words)
    spans: list[Span] = []
    colours: list[Colour] = []
    for phrase, ink, size, weight in zip(phrases, inks, sizes, weights, strict=True):
        face = _FACES[font]._replace(bold=weight > 1.28 * usual)
        pen = Pen(face, round(size / picture.scale, 1), _known(ink.text, colours), picture.angle)
        spans += _spans(phrase, pen, ink.paper, picture)
    return spans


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
    heights = [
        w.box.top - phrase.baseline - phrase.slope * (w.box.left - phrase.words[0].box.left)
        for w in tall
    ]
    by_height = max(median(heights) / 0.7 if heights else phrase.height, 4)
    ems = [(word.box.width, _width(word.text, font) - 0.08) for word in phrase.words]
    ems = [(pixels, width) for pixels, width in ems if width > 0.8]
    if not ems:
        return by_height
    by_width = sum(pixels for pixels, _ in ems) / sum(width for _, width in ems)
    return min(max(by_width, 0.8 * by_height), 1.15 * by_height)


def _evened(sizes: Sequence[float], phrases: Sequence[Row]) -> list[float]:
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
    stem: float
    """The thickness of its strokes, in pixels."""


def _ink(phrase: Row, picture: Picture) -> _Ink:
    box = around(word.box for word in phrase.words).padded(4, 4)
    pixels = picture.pixels[picture.area(box)].astype(np.int16)
    paper = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)
    distance = np.abs(pixels - paper).sum(axis=2)
    darkest = np.percentile(distance, 97)
    ink = distance > darkest / 2
    starts = int(np.count_nonzero(ink[:, 1:] & ~ink[:, :-1]))
    text = pixels[distance >= np.percentile(distance, 99)].mean(axis=0)
    return _Ink(_colour(text), _colour(paper), int(ink.sum()) / max(starts, 1))


def _colour(values: Iterable[float]) -> Colour:
    return Colour(tuple(round(float(value) / 255, 3) for value in values))


def _known(colour: Colour, known: list[Colour]) -> Colour:
    """Return an earlier colour that is nearly the same, so that a paragraph has one."""
    for other in known:
        if max(abs(a - b) for a, b in zip(colour.parts, other.parts, strict=True)) < 0.25:
            return other
    known.append(colour)
    return colour


def _spans(phrase: Row, pen: Pen, paper: Colour, picture: Picture) -> Iterator[Span]:
    words, em = phrase.words, pen.size * picture.scale
    whole = around(word.box for word in words)
    baseline = phrase.baseline + phrase.slope * whole.width / 2
    underlined = _is_underlined(whole, baseline, em, picture)
    y = picture.box.bottom + baseline / picture.scale
    for word, following in zip(words, [*words[1:], None], strict=True):
        cover = word.box.padded(0.08 * em, 0.08 * em)
        if following and following.box.left - word.box.right < em:
            cover = cover._replace(right=max(following.box.left, cover.right))
        if underlined:
            cover = cover._replace(bottom=min(cover.bottom, baseline - 0.35 * em)).padded(
                0.3 * em, 0
            )
        # A letter's ink is narrower than its place.
        box = picture.in_points(word.box.padded(0.04 * em, 0))
        text = "•" if word is words[0] and _is_bullet(word, baseline, em) else word.text
        span = Span(text, box.left, box.right, y, pen, spaced=True)
        span.unsure = word.confidence < _SURE and any(map(str.isalnum, text))
        span.cover = picture.in_points(cover), paper
        span.marks = (Mark(-0.15, -0.1, pen.colour),) if underlined else ()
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

    def ruled(left: float, right: float) -> float:
        part = picture.rules[picture.area(Box(left, baseline - 0.3 * em, right, baseline))]
        return float(part.any(axis=0).mean()) if part.size else 0.0

    beyond = ruled(box.left - em, box.left - 0.6 * em) + ruled(box.right + 0.6 * em, box.right + em)
    return ruled(box.left, box.right) > 0.6 and not beyond
