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


def _is_tile(box: Box, surface: Surface) -> bool:
    """Return whether its ends do not show, as Word shades a cell piece by piece."""
    ends = (box._replace(left=x - 1, right=x + 1).pad(0, -2) for x in (box.left, box.right))
    return box.height > 6 and not any(map(surface.has_ink, ends))


def _is_part_of_formula(bar: Bar, spans: Sequence[Span]) -> bool:
    return all(span.fixed for span in spans) and bar.box.bottom > min(span.y for span in spans)


def _spans_under(bar: Bar, line: Line) -> list[Span]:
    """Return the spans that the bar runs along, if it starts and ends with them."""
    box, em = bar.box, line.size
    if box.right < line.start or box.left > line.right:
        return []
    low, high = (box.bottom - line.y) / em, (box.top - line.y) / em
    thin = high - low < _THICKEST_LINE and -0.42 < low < 1
    if not (thin or (-0.45 < low < 0 and 0.6 < high < 1.2)):
        return []
    every = (*line.marker, *line.spans)
    spans = [span for span in every if box.left < (span.left + span.right) / 2 < box.right]
    if not spans or (thin and low > 0.45 and not _is_part_of_formula(bar, spans)):
        return []
    starts = abs(min(span.left for span in spans) - box.left) < 0.35 * em
    return (
        spans if starts and abs(max(span.right for span in spans) - box.right) < 0.45 * em else []
    )
