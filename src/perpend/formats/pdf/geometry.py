"""Boxes and matrices as plain tuples, which are several times faster than pikepdf's."""

from collections.abc import Iterable
from math import cos, radians, sin
from typing import NamedTuple

Matrix = tuple[float, float, float, float, float, float]
IDENTITY: Matrix = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    def meets(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def within(self, other: "Box") -> "Box":
        """Return the part that both share. Its width or height is negative if there is none."""
        return Box(
            max(self.left, other.left),
            max(self.bottom, other.bottom),
            min(self.right, other.right),
            min(self.top, other.top),
        )

    def pad(self, across: float, up: float) -> "Box":
        return Box(self.left - across, self.bottom - up, self.right + across, self.top + up)

    def through(self, matrix: Matrix) -> "Box":
        """Return the box around its corners after the transformation."""
        a, b, c, d, e, f = matrix
        left, bottom, right, top = self
        xs, ys = (a * left, a * right), (b * left, b * right)
        more_xs, more_ys = (c * bottom, c * top), (d * bottom, d * top)
        return Box(
            e + min(xs) + min(more_xs),
            f + min(ys) + min(more_ys),
            e + max(xs) + max(more_xs),
            f + max(ys) + max(more_ys),
        )


def around(boxes: Iterable[Box]) -> Box:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return Box(min(lefts), min(bottoms), max(rights), max(tops))


def product(first: Matrix, second: Matrix) -> Matrix:
    """Return the matrix that applies `first`, then `second`."""
    a, b, c, d, e, f = first
    g, h, i, j, k, m = second
    return (
        a * g + b * i,
        a * h + b * j,
        c * g + d * i,
        c * h + d * j,
        e * g + f * i + k,
        e * h + f * j + m,
    )


def rotation(degrees: float) -> Matrix:
    """Return the anticlockwise turn about the origin."""
    c, s = round(cos(radians(degrees)), 9), round(sin(radians(degrees)), 9)
    return (c, s, -s, c, 0.0, 0.0)


def inverse(matrix: Matrix) -> Matrix:
    a, b, c, d, e, f = matrix
    k = 1 / (a * d - b * c)
    return (d * k, -b * k, -c * k, a * k, (c * f - d * e) * k, (b * e - a * f) * k)
