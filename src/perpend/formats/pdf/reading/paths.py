"""A path as it is built, and the rules and rectangles that it turns out to be."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from perpend.formats.pdf.geometry import Box, Matrix

_Point = tuple[float, float]
_LEVEL = 0.1
_LETTER_SIZES = (2, 30)
_MOST_COMPARED = 50


class Path:
    def __init__(self) -> None:
        self.parts: list[list[_Point]] = []
        self._curved = False

    def extend(self, operator: bytes, values: Sequence[float], matrix: Matrix) -> None:
        if operator == b"re":
            x, y, width, height = values
            values = x, y, x + width, y, x + width, y + height, x, y + height, x, y
        a, b, c, d, e, f = matrix
        pairs = zip(values[::2], values[1::2], strict=True)
        points = [(a * x + c * y + e, b * x + d * y + f) for x, y in pairs]
        if operator in (b"m", b"re"):
            self.parts.append(points)
        elif self.parts:
            self.parts[-1] += points or self.parts[-1][:1]
            self._curved |= len(points) > 1

    def box(self) -> Box:
        return _box([point for part in self.parts for point in part])

    def rectangles(self) -> list[Box]:
        """Return the path's parts if each is an upright rectangle, and else nothing."""
        parts = [part for part in self.parts if len(part) > 1]
        if self._curved or not all(len(p) <= 6 and _is_level([*p, p[0]]) for p in parts):
            return []
        return list(map(_box, parts))

    def sides(self, width: float, *, closed: bool) -> list[Box]:
        """Return the path's strokes if each is level or upright, and else nothing."""
        parts = [[*part, part[0]] if closed else part for part in self.parts]
        if self._curved or not all(map(_is_level, parts)):
            return []
        ends = (pair for part in parts for pair in pairwise(part) if pair[0] != pair[1])
        return [_box(pair).pad(width / 2, width / 2) for pair in ends]

    def has_hole(self, rectangles: Sequence[Box]) -> bool:
        pairs = combinations(rectangles[:_MOST_COMPARED], 2)
        return any(one.within(other).area > 0.5 * max(one.area, other.area) for one, other in pairs)

    def letters(self) -> int:
        """Return how many of its parts are as small and as winding as a letter."""
        low, high = _LETTER_SIZES
        return sum(len(part) > 20 and low < _box(part).height < high for part in self.parts)


def _box(points: Sequence[_Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def _is_level(points: Sequence[_Point]) -> bool:
    return all(abs(a[0] - b[0]) < _LEVEL or abs(a[1] - b[1]) < _LEVEL for a, b in pairwise(points))
