"""Reads a page that is a picture: straightens it, has its words recognised, and maps the rest."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from perpend.formats.pdf.geometry import Box, around, rotation
from perpend.formats.pdf.layout.lettering import Picture, is_pattern, spans_for
from perpend.formats.pdf.layout.ocr import Engine, Row
from perpend.formats.pdf.layout.phrases import Print, measure_words, phrases_of
from perpend.formats.pdf.layout.spans import Span
from perpend.formats.pdf.layout.surface import Marks, Surface, edges_in
from perpend.formats.pdf.reading.glyphs import Drawing, Glyph
from perpend.formats.pdf.reading.rendering import Pixels, View, scale_for

_SCALE, _MOST_PIXELS = 300 / 72, 12_000_000
_STAMP = 300
"""A scan may have so many glyphs on it, as a page number or the name of an archive."""
_DARK = 70
_SHORTEST_RULE, _THICKEST_RULE, _TALLEST_BAND, _LONGEST_SHEET = 24, 3, 22, 1000
"""In points."""
_MAP_STEP, _MAP_CONTRAST = 3, 45
_PAPER_STEP, _PAPER_WINDOW = 2.5, 13
"""The paper's shade is the median of so many samples each way, so many points apart."""
_FAINT_CONTRAST = 8
_NOTICEABLE = 60
"""Square points of ink: about two words."""
_FEW_LETTERS = 60


class Scan(NamedTuple):
    spans: list[Span]
    angle: float
    surface: Surface
    """As text at that angle sees it."""
    has_more: bool
    """Ink is left that is neither a recognised word nor a rule."""


def is_scan(drawing: Drawing, seen: Sequence[Glyph], behind: Pixels, surface: Surface) -> bool:
    if len(seen) > _STAMP or not surface.has_ink(drawing.box.pad(-2, -2)):
        return False
    if not any(glyph.text.strip() for glyph in seen):
        return bool(drawing.images or drawing.outlines)
    if drawing.outlines > _STAMP:  # Its text was turned into shapes.
        return True
    if sum(box.area for box in drawing.images) < 0.6 * drawing.box.area:
        return False
    grey = behind[::4, ::4, 1].astype(int)
    paper = np.median(grey)
    return bool(paper > 170 and (np.abs(grey - paper) < 30).mean() > 0.7)


def read(view: View, page: Box, engine: Engine, *, with_text: bool) -> Scan:
    engine.require()
    scale = scale_for(page, _SCALE, _MOST_PIXELS)
    image = Image.fromarray(view.pixels(scale, text=with_text))
    # A photograph is often stored as a page that is far larger than the sheet that it shows.
    unit = max(scale, max(image.size) / _LONGEST_SHEET)
    attempt = _Attempt(image, 0, unit, engine)
    if attempt.is_poor() and (turn := engine.turn_of(image.convert("L"), 72 * unit)):
        attempt = max(attempt, _Attempt(image, turn, unit, engine), key=_Attempt.letters)
    attempt.read_the_rest()
    box = page.through(rotation(-attempt.angle))
    picture = Picture(np.asarray(attempt.image), attempt.rules, scale, box, attempt.angle)
    phrases = [each for each in attempt.phrases if not is_pattern(each, picture.pixels)]
    spans = spans_for(phrases, picture)
    surface = Surface(_map_ink(attempt.image, unit), box)
    for span in spans:
        if span.cover:
            surface.erase(span.cover[0])
    _remove_specks(surface.ink)
    return Scan(
        spans, attempt.angle, surface, attempt.has_more() or len(phrases) < len(attempt.phrases)
    )


def _map_ink(image: Image.Image, scale: float) -> Marks:
    """Return its edges. Faint ones are the paper's grain, unless they are long and straight."""
    small = np.asarray(image.reduce(_MAP_STEP))
    faint, long = edges_in(small, _FAINT_CONTRAST), int(_SHORTEST_RULE * scale / _MAP_STEP)
    thin = faint & ~(_runs(faint, 5) & _runs(faint.T, 5).T)
    return edges_in(small, _MAP_CONTRAST) | _runs(thin, long) | _runs(thin.T, long).T


class _Attempt:
    """One reading of the page, at one of the four ways up."""

    def __init__(self, image: Image.Image, turn: int, scale: float, engine: Engine) -> None:
        self._scale, self._engine = scale, engine
        small = np.asarray(image.convert("L").reduce(4).rotate(-turn, expand=True))
        paper = int(np.median(small))
        self.angle = (turn + _skew(np.abs(small.astype(int) - paper) > _DARK)) % 360
        self.image = image.rotate(
            -self.angle, Image.Resampling.BILINEAR, expand=True, fillcolor=(paper,) * 3
        )
        grey = np.asarray(self.image.convert("L"))
        self._bands = _find_bands(grey, scale)
        self._grey = _on_white(Image.fromarray(np.where(self._bands, 255 - grey, grey)), scale)
        self.rules = _rules(self._grey < 255 - _DARK, scale)
        # Tesseract loses the words of a table among its rules.
        self._grey[self.rules] = 255
        self._grey[_find_dots(self._grey < 255 - _DARK, scale)] = 255
        self._rows = self._read(sparse=False)
        self._print = Print.of(self._rows)
        self.phrases = phrases_of(self._rows, self._print)

    def letters(self) -> int:
        words = (word for phrase in self.phrases for word in phrase.words)
        return sum(len(word.text) for word in words if word.confidence > 80 and len(word.text) > 2)

    def is_poor(self) -> bool:
        every = sum(len(word.text) for row in self._rows for word in row.words)
        return self.letters() < max(_FEW_LETTERS, 0.3 * every)

    def read_the_rest(self) -> None:
        """Look again for scattered labels, which the search for columns passes over."""
        self._blank(self.phrases)
        if self.has_more():
            self.phrases += (more := phrases_of(self._read(sparse=True), self._print, strict=True))
            self._blank(more)

    def has_more(self) -> bool:
        edge = int(12 * self._scale)
        dark = self._grey[edge:-edge:2, edge:-edge:2] < 255 - _DARK
        return bool(np.count_nonzero(dark) * 4 / self._scale**2 > _NOTICEABLE)

    def _read(self, *, sparse: bool) -> list[Row]:
        rows = self._engine.read(Image.fromarray(self._grey), 72 * self._scale, sparse=sparse)
        return measure_words(rows, self._grey < 255 - _DARK, self._bands)

    def _blank(self, phrases: Sequence[Row]) -> None:
        height = len(self._grey)
        for box in (around(word.box for word in phrase.words) for phrase in phrases):
            left, bottom, right, top = (max(int(side), 0) for side in box.pad(3, 3))
            self._grey[max(height - top, 0) : height - bottom, left:right] = 255


def _find_bands(grey: NDArray[np.uint8], scale: float) -> Marks:
    """Return the dark strips, such as a table's head, with the light type that is on them."""
    step = max(round(scale), 1)
    dark = grey < min(130, np.median(grey[::8, ::8]) - _DARK)
    edges = _runs(dark.T, int(20 * scale)).T
    between = ~_runs(~edges, int(_TALLEST_BAND * scale))
    dense = _count_around((dark & between)[::step, ::step], 3, 10) > 0.62 * 7 * 21
    near = (_count_around(dense, 5, 10) > 0).repeat(step, 0).repeat(step, 1)
    return _runs(between & near[: len(dark), : dark.shape[1]], int(7 * scale))


def _on_white(grey: Image.Image, scale: float) -> NDArray[np.uint8]:
    """Return it dark on white: without shaded cells or uneven light, and with light type turned."""
    step = max(round(_PAPER_STEP * scale), 1)
    size = max(grey.width // step, 1), max(grey.height // step, 1)
    paper = grey.resize(size, Image.Resampling.NEAREST)
    for _ in range(2):
        paper = paper.filter(ImageFilter.MedianFilter(_PAPER_WINDOW))
    ink = ImageChops.difference(grey, paper.resize(grey.size, Image.Resampling.NEAREST))
    return np.array(ImageChops.invert(ink))


def _skew(dark: Marks) -> float:
    """Return the angle, in degrees, at which the ink falls most sharply into rows."""
    ys, xs = np.nonzero(dark)

    def sharpness(angle: float) -> float:
        rows = (ys + xs * np.tan(np.radians(angle))).astype(int) + dark.shape[1]
        return float((np.diff(np.bincount(rows)) ** 2).sum())

    if not len(ys):
        return 0.0
    best = max((step / 5 for step in range(-30, 31)), key=sharpness)
    return best if sharpness(best) > 1.1 * sharpness(0) else 0.0


def _rules(dark: Marks, scale: float) -> Marks:
    long, thick = int(_SHORTEST_RULE * scale), int(_THICKEST_RULE * scale)
    level, upright = _runs(dark.T, long).T, _runs(dark, long)
    rules: Marks = (level & ~_runs(dark, thick)) | (upright & ~_runs(dark.T, thick).T)
    rules |= level & upright & ~(_runs(_runs(dark, thick).T, thick).T)  # Where they cross.
    for _ in range(2):  # With their grey edges.
        wider = rules.copy()
        wider[1:] |= rules[:-1]
        wider[:-1] |= rules[1:]
        wider[:, 1:] |= rules[:, :-1]
        wider[:, :-1] |= rules[:, 1:]
        rules = wider
    return rules


def _find_dots(dark: Marks, scale: float) -> Marks:
    """Return the specks and the dots of leaders, which Tesseract would take for words."""
    step = max(round(scale), 1)
    rows, columns = (side // step for side in dark.shape)
    squares = dark[: rows * step, : columns * step].reshape(rows, step, columns, step)
    cells = np.asarray(squares.any(axis=(1, 3)))
    alone = _count_around(cells, 2, 2) == _count_around(cells, 5, 7)
    dots = _count_around(cells & alone, 1, 1) > 0
    whole = np.zeros_like(dark)
    whole[: rows * step, : columns * step] = dots.repeat(step, 0).repeat(step, 1)
    return whole


def _count_around(marks: Marks, up: int, across: int) -> NDArray[np.uint8]:
    """Return for each place how many marks lie within these distances."""
    padded = np.pad(marks, ((up, up), (across, across))).astype(np.uint8)
    rows = reduce(np.add, (padded[at : at + len(marks)] for at in range(2 * up + 1)))
    return reduce(np.add, (rows[:, at : at + marks.shape[1]] for at in range(2 * across + 1)))


def _runs(marks: Marks, length: int) -> Marks:
    """Return the marks that are part of an upright run of this length."""
    steps, covered = [], 1
    while covered < length:
        steps.append(min(covered, length - covered))
        covered += steps[-1]
    runs = marks.copy(order="K")
    for step in steps:
        runs[:-step] &= runs[step:]
        runs[-step:] = False
    for step in steps:
        runs[step:] |= runs[:-step]
    return runs


def _remove_specks(ink: Marks) -> None:
    """Dust must not stand in the way of a longer line."""
    ink &= _count_around(ink, 3, 3) >= 7
