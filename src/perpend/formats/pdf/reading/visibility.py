"""Tells the glyphs that a reader sees from those that the page hides.

A glyph is hidden if it is drawn invisibly, lies outside its clip or the page, has the colour of
its background, or is covered by what is drawn later. Where a shape, a mask or a comment leaves
that open, the page is rendered with and without its text.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from perpend.formats.pdf.geometry import Box, rotation
from perpend.formats.pdf.reading.glyphs import Drawing, Glyph, Paint
from perpend.formats.pdf.reading.rendering import Pixels, View

_LEAST_CONTRAST = 10
"""Of 255, in any of red, green and blue."""
_THINNEST_COVER = 0.35
"""In ems. What is thinner only strikes a word through."""


def box_of_glyph(glyph: Glyph, low: float = 0.05, high: float = 0.55) -> Box:
    """Return the middle of a glyph on the page, between two heights in ems."""
    pen, margin = glyph.stroke.pen, glyph.width / 8
    left, right = glyph.x + margin, glyph.x + glyph.width - margin
    box = Box(left, glyph.y + low * pen.size, right, glyph.y + high * pen.size)
    return box.through(rotation(pen.angle))


def seen_and_hidden(
    drawing: Drawing, view: View, behind: Pixels, notes: Sequence[Box]
) -> tuple[list[Glyph], list[Glyph]]:
    """Return the glyphs that a reader sees, and those that the page hides.

    `behind` is the page without its text. `notes` are the comments and fields that lie on it.
    """
    glyphs = drawing.glyphs
    if not glyphs:
        return [], []
    scale, (height, width) = behind.shape[1] / drawing.box.width, behind.shape[:2]
    strokes = list({id(glyph.stroke): glyph.stroke for glyph in glyphs}.values())
    numbers = {id(stroke): number for number, stroke in enumerate(strokes)}
    facts = [
        (s.pen.size, s.pen.angle, s.layer, s.invisible, s.doubtful, *s.clip, *(rgb or (-1,) * 3))
        for s in strokes
        for rgb in [s.pen.colour.rgb]
    ]
    table = np.array(facts, float)[[numbers[id(glyph.stroke)] for glyph in glyphs]]
    size, angle, layer, invisible, doubtful, left, bottom, right, top = table.T[:9]
    along = np.array([glyph.x + glyph.width / 2 for glyph in glyphs])
    across = np.array([glyph.y for glyph in glyphs]) + 0.3 * size
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    x, y = np.nan_to_num(along * cos - across * sin), np.nan_to_num(along * sin + across * cos)
    hidden = (invisible > 0) | (x < left) | (x > right) | (y < bottom) | (y > top)

    rows = np.clip((drawing.box.top - y) * scale, 0, height - 1).astype(int)
    columns = np.clip(x * scale, 0, width - 1).astype(int)
    colours = table[:, 9:]
    unsure = (doubtful > 0) | (colours[:, 0] < 0)
    # Renderers differ in how they show inks, so colours that are merely near take a rendering.
    contrast = np.abs(behind[rows, columns] - 255 * colours).max(axis=1)
    unsure |= contrast < 6 * _LEAST_CONTRAST
    hidden |= _on_own_colour(behind, rows, columns, colours, size * scale, contrast)

    paints = [*drawing.paints, *(Paint(box, False) for box in notes)]
    first = int(layer.min())
    for number, (box, solid) in enumerate(paints[first:], first):
        if min(box.width, box.height) > 1:
            under = (layer <= number) & (x > box.left) & (x < box.right)
            under &= (y > box.bottom) & (y < box.top)
            under &= min(box.width, box.height) > _THINNEST_COVER * size
            if solid:
                hidden |= under
            else:
                unsure |= under
                hidden |= _find_typed_over(glyphs, under, layer > number, x, y, size)
    if asked := [at for at in np.flatnonzero(unsure & ~hidden) if not glyphs[at].text.isspace()]:
        bare = view.pixels(scale, text=False, notes=True) if notes else behind
        full = view.pixels(scale, notes=bool(notes))
        hidden[asked] = [not _shows(glyphs[at], full, bare, scale) for at in asked]
    marks = hidden.tolist()
    return (
        [glyph for glyph, gone in zip(glyphs, marks, strict=True) if not gone],
        [glyph for glyph, gone in zip(glyphs, marks, strict=True) if gone and glyph.text.strip()],
    )


def _on_own_colour(
    behind: Pixels,
    rows: NDArray[np.int_],
    columns: NDArray[np.int_],
    colours: NDArray[np.float64],
    sizes: NDArray[np.float64],
    contrast: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """Return which glyphs have their background's colour, in their middle and around it."""
    same: NDArray[np.bool_] = contrast < _LEAST_CONTRAST
    for up, across in ((1, 1), (-1, -1)) if same.any() else ():
        row = np.clip(rows + up * sizes / 5, 0, behind.shape[0] - 1).astype(int)
        column = np.clip(columns + across * sizes / 5, 0, behind.shape[1] - 1).astype(int)
        same &= np.abs(behind[row, column] - 255 * colours).max(axis=1) < _LEAST_CONTRAST
    return same


def _find_typed_over(
    glyphs: Sequence[Glyph],
    under: NDArray[np.bool_],
    later: NDArray[np.bool_],
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    size: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """Return which glyphs under a shape have other text in their place, on top of that shape.

    A rendering cannot tell the two apart.
    """
    over = np.zeros_like(under)
    above = np.flatnonzero(later)
    for at in np.flatnonzero(under) if len(above) else ():
        near = (np.abs(x[above] - x[at]) < 0.6 * size[at]) & (
            np.abs(y[above] - y[at]) < size[at] / 2
        )
        near &= np.abs(size[above] - size[at]) < size[at] / 2
        over[at] = any(glyphs[each].text.strip() for each in above[near])
    return over


def _shows(glyph: Glyph, full: Pixels, bare: Pixels, scale: float) -> bool:
    if glyph.stroke.pen.face.math:
        box = box_of_glyph(glyph, -1.0, 0.8)
    else:
        box = box_of_glyph(glyph) if glyph.text.isalnum() else box_of_glyph(glyph, -0.25, 0.8)
    top, left = max(int(len(full) - box.top * scale), 0), max(int(box.left * scale), 0)
    area = np.s_[top : top + int(box.height * scale) + 2, left : left + int(box.width * scale) + 2]
    return bool((np.abs(full[area].astype(int) - bare[area]) >= _LEAST_CONTRAST).any())
