"""Takes from a rendering what belongs to a line but is no glyph or plain rule.

An icon within a sentence is cut out as a picture, and a dotted or painted underline becomes a
plain one. Both are painted over where they stood, and move with their words.
"""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout.decorations import spans_along
from perpend.formats.pdf.layout.lines import Line
from perpend.formats.pdf.layout.spans import Cutout, Mark, Span
from perpend.formats.pdf.layout.surface import Surface
from perpend.formats.pdf.reading.glyphs import Colour
from perpend.formats.pdf.reading.pixels import rim_of, share_unlike
from perpend.formats.pdf.reading.rendering import Pixels, View

_SCALE = 6
"""Pixels per point."""
_WIDEST_ICON, _SMALLEST_ICON = 4.5, 0.55
"""In ems, as are the other distances."""
_MOST_SPACE = 0.9
_THICKEST_UNDERLINE = 3.6
"""In points, with its blurred edges."""
_PLAIN = 12
"""How far, of 255, the paper around a cutout may differ."""


def with_icons(
    spans: Sequence[Span], fields: Sequence[Box], surface: Surface, view: View
) -> list[Span]:
    """Return the spans, and among them each icon that a sentence holds."""
    found = list(spans[:1])
    for before, after in pairwise(spans):
        window = _find_gap(before, after)
        box = window and surface.island(window)
        if window and not box:  # An icon in the line above may reach into the window.
            box = surface.island(window._replace(top=before.y + 1.1 * before.size))
        others = (span.box.pad(-1, -0.2 * span.size) for span in spans)
        if (
            box
            and _stands_as_a_word(box, before, after)
            and not any(map(box.meets, chain(fields, others)))
        ):
            pixels = view.patch(box := box.pad(0.5, 0.5), _SCALE, text=False)
            if (paper := _find_paper(pixels)) and not _is_plain_shape(pixels):
                found.append(_icon(box, pixels, paper, before))
                surface.erase(box)
        found.append(after)
    return found


def _find_gap(before: Span, after: Span) -> Box | None:
    """Return where an icon could stand between two words of a sentence."""
    em, y = before.size, before.y
    gap = (after.left - before.right) / em if abs(after.y - y) < 0.2 * em else None
    if (gap is not None and not _SMALLEST_ICON < gap < _WIDEST_ICON + 2) or before.fixed:
        return None
    lower = before.text[:1].islower() or after.text[:1].islower()
    if before.text.endswith(tuple(".:?!")) or not (lower or after.text[:1] in ".,>)"):
        return None
    return Box(
        before.right, y - 0.8 * em, before.right + (gap or _WIDEST_ICON + 2) * em, y + 2.4 * em
    )


def _stands_as_a_word(box: Box, before: Span, after: Span) -> bool:
    em = before.size
    level = box.bottom < before.y + 0.5 * em < box.top
    close = level and box.left - before.right < _MOST_SPACE * em
    if abs(after.y - before.y) < 0.2 * em:
        close = close and after.left - box.right < 1.5 * _MOST_SPACE * em
    else:
        close = close and not after.text[:1].isupper()
    return close and box.height > _SMALLEST_ICON * em and box.width < _WIDEST_ICON * em


def _is_plain_shape(pixels: Pixels) -> bool:
    """Return whether it is an empty or a full square or circle: a checkbox, or a legend's key."""
    ink = np.abs(pixels.astype(int) - pixels[0, 0]).max(axis=2) > 2 * _PLAIN
    rows, columns = (np.flatnonzero(ink.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return True
    ink = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    height, width = ink.shape
    inside = ink[height // 4 : height - height // 4, width // 4 : width - width // 4]
    return not inside.any() or bool(inside.all() and (ink == ink[::-1, ::-1]).mean() > 0.9)


def _icon(box: Box, pixels: Pixels, paper: Colour, word: Span) -> Span:
    left, right = box.left + 1, box.right - 1  # Without its blurred edges.
    icon = Span("", left, right, word.y, word.pen, tag=word.tag, spaced=True, fixed=True)
    # The source may have made room for a tall one, but new lines are evenly apart.
    share = min(1.25 * word.size / box.height, 1)
    foot = box.bottom if share == 1 else word.y - 0.25 * word.size
    middle, half = (box.left + box.right) / 2, share * box.width / 2
    shown = Box(middle - half, foot, middle + half, foot + share * box.height)
    icon.cover, icon.cutout = (box, paper), Cutout.of(shown, pixels)
    return icon


def attach_underlines(lines: Sequence[Line], surface: Surface, view: View) -> None:
    for line in (each for each in lines if each.is_prose and not each.busy):
        em, y = line.size, line.y
        strip = Box(line.start - em, y - 0.45 * em, line.right + em, y)
        for left, right in surface.stretches(strip, 0.3 * em):
            window = Box(left - 2, y - 0.7 * em, right + 2, y + 0.2 * em)
            spans = spans_along(window.pad(-2, 0), line)
            box = surface.island(window) if spans and right - left > 2 * em else None
            if not box or box.height > _THICKEST_UNDERLINE or spans[0].cover or spans[0].marks:
                continue
            pixels = view.patch(box := box.pad(0.5, 0.5), _SCALE, text=False)
            if paper := _find_paper(pixels):
                spans[0].cover, mark = (box, paper), Mark(-0.15, -0.1, _find_ink(pixels, pixels[0]))
                for span in spans:
                    span.marks = (*span.marks, mark)
                surface.erase(box)


def colour_patterns(spans: Sequence[Span], view: View) -> None:
    """Give words that are filled with a gradient or a pattern the colour that they seem to have."""
    colours: dict[object, Colour] = {}
    for span in (each for each in spans if not each.pen.colour.parts):
        if span.pen not in colours:
            full, bare = (view.patch(span.box, _SCALE, text=text) for text in (True, False))
            colours[span.pen] = _find_ink(full, bare)
        span.pen = span.pen._replace(colour=colours[span.pen])


def _find_paper(pixels: Pixels) -> Colour | None:
    """Return the colour of its rim, if that has only one."""
    rim = rim_of(pixels)
    return Colour.of(np.median(rim, axis=0)) if share_unlike(rim, _PLAIN) < 0.1 else None


def _find_ink(pixels: Pixels, paper: Pixels) -> Colour:
    distance = np.abs(pixels.astype(int) - paper).sum(axis=2)
    return Colour.of(pixels[distance >= 0.8 * distance.max()].mean(axis=0))
