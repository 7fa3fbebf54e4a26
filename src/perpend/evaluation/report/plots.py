"""The geometry of plots. A template draws it as SVG, and so escapes every label."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from perpend.evaluation.results import ComparisonData, Plot

_WIDTH = 340
_ROW = 20
_LETTER = 6.4
_LONGEST_LABEL = 72


@dataclass
class Figure:
    """Shapes in pixels. A shape's `style` is a class of the style sheet."""

    title: str
    width: float
    height: float
    lines: list[tuple[str, list[tuple[float, float]]]] = field(default_factory=list)
    dots: list[tuple[str, float, float, str]] = field(default_factory=list)
    """Style, x, y and a tooltip."""
    boxes: list[tuple[str, float, float, float, str]] = field(default_factory=list)
    """Style, x, y, width and a tooltip."""
    labels: list[tuple[str, float, float, str]] = field(default_factory=list)
    """Anchor, x, y and text."""
    legend: list[tuple[str, str]] = field(default_factory=list)


def draw(plot: Plot) -> Figure:
    figure = _lines(plot) if plot.kind == "lines" else _bars(plot)
    figure.legend = [(_style(at), name) for at, name in enumerate(plot.series)]
    return figure


def intervals(comparison: ComparisonData, metric: str) -> Figure:
    """Return a figure of the differences and their intervals, coloured as gain, loss or neither."""
    found = [(s.name, d) for s in comparison.systems for d in s.differences if d.metric == metric]
    names = [f"{name} − {each.against}" for name, each in found]
    ends = [end for _, each in found for end in (each.low, each.high, each.difference)]
    figure, x = _rows(f"Difference in {metric}", names, [0, *ends])
    figure.lines.append(("zero", [(x(0), 0), (x(0), _ROW * len(names))]))
    for at, (_, each) in enumerate(found):
        gain = (each.difference > 0) != (metric in comparison.lower_is_better)
        style = "even" if each.low <= 0 <= each.high else _style(0 if gain else 1)
        y = _ROW * (at + 0.5)
        figure.lines.append((style, [(x(each.low), y), (x(each.high), y)]))
        figure.dots.append((style, x(each.difference), y, f"{each.difference:+.2f}"))
    return figure


def _bars(plot: Plot) -> Figure:
    totals: dict[str, float] = {}
    parts = []
    for at, (series, points) in enumerate(plot.series.items()):
        for name, value in points:
            start = totals.get(name, 0.0)
            totals[name] = start + value
            parts.append((_style(at), name, start, value, f"{series}: {value:.3g}"))
    figure, x = _rows(plot.y, list(totals), [0, *totals.values()])
    for style, name, start, value, tip in parts:
        y = _ROW * list(totals).index(name) + 3
        figure.boxes.append((style, x(start), y, max(0, x(start + value) - x(start)), tip))
    return figure


def _lines(plot: Plot) -> Figure:
    left, top, bottom = 48, 10, 210
    figure = Figure(f"{plot.y} by {plot.x}", left + _WIDTH + 20, bottom + 24)
    points = [point for series in plot.series.values() for point in series]
    x, across = _scale((point[0] for point in points), left, left + _WIDTH)
    y, up = _scale((point[1] for point in points), bottom, top)
    figure.labels += [("middle", x(tick), bottom + 16, f"{tick:g}") for tick in across]
    for tick in up:
        figure.lines.append(("grid", [(left, y(tick)), (left + _WIDTH, y(tick))]))
        figure.labels.append(("end", left - 8, y(tick) + 4, f"{tick:g}"))
    for at, series in enumerate(plot.series.values()):
        figure.lines.append((_style(at), [(x(a), y(b)) for a, b in series]))
        figure.dots += [(_style(at), x(a), y(b), f"{a:.3g}: {b:.2f}") for a, b in series]
    return figure


def _rows(
    title: str, names: Sequence[str], values: Iterable[float]
) -> tuple[Figure, Callable[[float], float]]:
    """Return a frame with a labelled row for each name, and a function that places values."""
    names = [n if len(n) <= _LONGEST_LABEL else f"{n[: _LONGEST_LABEL - 1]}…" for n in names]
    left, bottom = _LETTER * max(map(len, names), default=0) + 16, _ROW * len(names)
    figure = Figure(title, left + _WIDTH + 20, bottom + 22)
    x, ticks = _scale(values, left, left + _WIDTH)
    for tick in ticks:
        figure.lines.append(("grid", [(x(tick), 0), (x(tick), bottom)]))
        figure.labels.append(("middle", x(tick), bottom + 15, f"{tick:g}"))
    figure.labels += [("end", left - 8, _ROW * at + 14, name) for at, name in enumerate(names)]
    return figure, x


def _scale(
    values: Iterable[float], start: float, end: float
) -> tuple[Callable[[float], float], list[float]]:
    """Return a function from values to pixels, and round ticks that span the values."""
    ordered = sorted(values)
    low, high = ordered[0], ordered[-1] if ordered[-1] - ordered[0] > 1e-9 else ordered[0] + 1
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(power * n for n in (1, 2, 5, 10) if (high - low) / (power * n) <= 6.001)
    ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]
    return lambda value: start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), ticks


def _style(at: int) -> str:
    return f"series{at % 6}"
