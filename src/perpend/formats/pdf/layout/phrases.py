"""Measures recognised words, and keeps those that are print, as phrases."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple, Self

import numpy as np

from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout.ocr import Row, Word
from perpend.formats.pdf.layout.surface import Marks
from perpend.formats.pdf.reading.pixels import run_lengths, split_at_gaps

SURE = 60
"""Of 100. A word below it flags its segment."""
_CERTAIN = 90
_LEADER = re.compile(r"[.,:ceostnw0]{5,}|\.*[ceo]{2,4}\.*")
"""What a row of dots is mistaken for."""
_CHECKBOX = re.compile(r"[\[L(|][_\-]?[\]|J]|L_\]?")
"""What an empty square is mistaken for."""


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
    main = max(split_at_gaps(inked, 1), key=lambda part: counts[part].sum())
    # Dots, accents and thin tails stand apart from their letters.
    high = inked[inked <= main[-1] + 0.45 * len(main)][-1]
    dense = main[counts[main] >= 0.6 * np.percentile(counts[main], 75)]
    low = inked[inked >= main[0] - 0.3 * len(main)][0]
    box = Box(left, bottom + int(low), right, bottom + int(high) + 1)
    solid = counts.sum() > 0.68 * box.area and 0.75 * box.height < box.width < 1.3 * box.height
    if solid and first and len(word.text) < 3 and box.height > 6:
        word = word._replace(text="•", confidence=100)
    area = np.s_[len(ink) - int(box.top) : len(ink) - int(box.bottom), left:right]
    stem, on_band = stroke_width(ink[area], 0.5, 0.85), bool(bands[area].mean() > 0.5)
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
            sure = any(word.confidence >= SURE for word in own if word.text[:1].isalnum())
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
    dots = word.confidence < SURE and _LEADER.fullmatch(word.text)
    stretched = word.box.width > 1.6 * row.height * len(word.text)
    return (
        bool(dots)
        or stretched
        or word.text == "."
        or bool(_CHECKBOX.fullmatch(word.text))
        or not word.text.strip("|_~")
    )


def stroke_width(ink: Marks, low: float = 0.1, high: float = 0.5) -> float:
    """Return the mean length of the runs of ink in its rows, between these two quantiles."""
    runs = np.sort(run_lengths(ink))
    return (
        float(runs[int(low * len(runs)) : int(high * len(runs)) + 1].mean()) if len(runs) else 1.0
    )
