"""Gives underlines, highlights and the bars of fractions to the words that they belong to."""

from collections.abc import Sequence

from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout.lines import Line, Rows
from perpend.formats.pdf.layout.spans import Mark, Span
from perpend.formats.pdf.layout.surface import Surface
from perpend.formats.pdf.reading.glyphs import Bar

_THICKEST_LINE = 0.16
_TALLEST = 40
"""Points. No highlight is taller."""
_WIDEST_SHADE = 22
"""In ems. A line cannot break within shaded code."""


def attach_bars(lines: Sequence[Line], bars: Sequence[Bar], surface: Surface) -> list[Bar]:
    """Return the bars that belong to no word. The others no longer count as the page's ink."""
    rows, free = Rows(lines), list[Bar]()
    uprights = [bar.box for bar in bars if bar.box.height > 4 > bar.box.width]
    for bar in bars:
        box = bar.box
        alone = bar.siblings == 1 and box.height < _TALLEST and box.width > max(box.height / 2, 2)
        near = rows.between(box.bottom - 20, box.top + 12) if alone else []
        fitting = ((line, spans) for line in near if (spans := _spans_under(bar, line)))
        line, spans = next(fitting, (None, []))
        if (
            not line
            or any(box.pad(0.6, 0.6).meets(other) for other in uprights)
            or _is_tile(box, surface)
        ):
            free.append(bar)
            continue
        spans[0].bars += (bar,)
        if not _is_part_of_formula(bar, spans):
            low, high = ((edge - line.y) / line.size for edge in (box.bottom, box.top))
            if high - low < _THICKEST_LINE:  # The lines of one paragraph differ by a hair.
                low = -0.15 if low < 0.1 else 0.25
                high = low + 0.05
            else:
                low, high = -0.25, 0.9
            for span in spans:
                span.marks = (*span.marks, Mark(low, high, bar.colour))
        surface.erase(box)
    return free


def attach_shades(
    spans: Sequence[Span], bars: Sequence[Bar], surface: Surface
) -> tuple[list[Span], list[Bar]]:
    """Return the spans, with each piece of code and the shade behind it as one, and the other bars.

    It is done before lines are joined, since a shade's edges would end them as a cell's do.
    """
    code = [span for span in spans if span.fixed and span.pen.face.code]
    merged, free = set[Span](), list[Bar]()
    for bar in bars:
        box = bar.box
        near = code if bar.siblings == 1 and 4 < box.height < _TALLEST else []
        own = [s for s in near if not s.bars and box.holds((s.left + s.right) / 2, s.y)]
        if not own or not _is_shade(box, own) or _is_tile(box, surface):
            free.append(bar)
            continue
        first, *rest = own
        first.text = "".join(s.text + (" " if s.spaced else "") for s in own).strip()
        first.glyphs = [glyph for span in own for glyph in span.glyphs]
        first.spare = [glyph for span in own for glyph in span.spare]
        first.left, first.right, first.spaced = box.left, box.right, own[-1].spaced
        first.bars = (bar,)
        merged.update(rest)
        surface.erase(box)
    return [span for span in spans if span not in merged], free


def _is_shade(box: Box, spans: Sequence[Span]) -> bool:
    em = spans[0].size
    margins = spans[0].left - box.left, box.right - spans[-1].right
    snug = all(-0.1 * em < margin < 0.7 * em for margin in margins)
    return snug and 0.7 * em < box.height < 1.9 * em and box.width < _WIDEST_SHADE * em


def _is_tile(box: Box, surface: Surface) -> bool:
    """Return whether its ends do not show, as Word shades a cell piece by piece."""
    ends = (box._replace(left=x - 1, right=x + 1).pad(0, -2) for x in (box.left, box.right))
    return box.height > 6 and not any(map(surface.has_ink, ends))


def _is_part_of_formula(bar: Bar, spans: Sequence[Span]) -> bool:
    return all(span.fixed for span in spans) and bar.box.bottom > min(span.y for span in spans)


def _spans_under(bar: Bar, line: Line) -> list[Span]:
    """Return the spans that the bar underlines, strikes through or highlights."""
    box, em = bar.box, line.size
    if box.right < line.start or box.left > line.right:
        return []
    low, high = (box.bottom - line.y) / em, (box.top - line.y) / em
    thin = high - low < _THICKEST_LINE and -0.42 < low < 1
    if not (thin or (-0.45 < low < 0 and 0.6 < high < 1.2)):
        return []
    spans = spans_along(box, line)
    return [] if spans and thin and low > 0.45 and not _is_part_of_formula(bar, spans) else spans


def spans_along(box: Box, line: Line) -> list[Span]:
    """Return the spans between the box's left and right, if it starts and ends with them."""
    every, em = (*line.marker, *line.spans), line.size
    spans = [span for span in every if box.left < (span.left + span.right) / 2 < box.right]
    if not spans:
        return []
    starts = abs(min(span.left for span in spans) - box.left) < 0.35 * em
    return (
        spans if starts and abs(max(span.right for span in spans) - box.right) < 0.45 * em else []
    )
