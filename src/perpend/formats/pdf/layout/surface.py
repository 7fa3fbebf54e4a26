"""A map of a page: where it has ink other than text, and where text may still go.

It is made from a rendering, so a rule, a chart, a photograph and a scanned line count alike.
"""

from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from perpend.formats.pdf.geometry import Box, rotation
from perpend.formats.pdf.reading.pixels import run_lengths, split_at_gaps
from perpend.formats.pdf.reading.rendering import Pixels

Side = Literal["left", "right", "down", "up"]
Marks = NDArray[np.bool_]
_MOST = 0.8


def edges_in(pixels: Pixels, contrast: int) -> Marks:
    """Return where the colour changes. An area of one colour is as free as white paper."""
    edges = np.zeros(pixels.shape, bool)
    for here, there in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        one, other = pixels[here], pixels[there]
        edges[here] |= np.maximum(one, other) - np.minimum(one, other) >= contrast
    marks: Marks = edges[..., 0] | edges[..., 1] | edges[..., 2]
    return marks


class Surface:
    def __init__(self, ink: Marks, box: Box, taken: Marks | None = None) -> None:
        self.ink, self.box = ink, box
        self._taken = np.zeros_like(ink) if taken is None else taken
        self._scale = ink.shape[1] / box.width

    def turn(self, angle: float) -> Self:
        """Return the same map as text at this angle sees it. Askew, it shows nothing."""
        box = self.box.through(rotation(-angle))
        if angle % 90:
            return type(self)(np.zeros((1, 1), bool), box)
        turns = -int(angle // 90)
        return type(self)(np.rot90(self.ink, turns), box, np.rot90(self._taken, turns))

    def has_ink(self, box: Box) -> bool:
        return bool(self.ink[self._area(box)].any())

    def is_busy(self, box: Box) -> bool:
        """Return whether a picture lies there, so that its ink says nothing about the text."""
        part = self.ink[self._area(box)]
        return bool(np.count_nonzero(part) > 0.2 * part.size)

    def is_ruled(self, box: Box) -> bool:
        """Return whether a level line runs through most of the box."""
        part = self.ink[self._area(box)]
        return bool(part.any() and part.mean(axis=1).max() > _MOST)

    def has_mark(self, box: Box, above_and_below: float) -> bool:
        """Return whether the box has ink other than that of an upright rule."""
        own = self.ink[self._area(box)].any(axis=0)
        if not own.any():
            return False
        tall = self.ink[self._area(box.pad(0, above_and_below))]
        return bool((own & (tall.mean(axis=0) < _MOST)).sum() > 1)

    def is_in_picture(self, box: Box, reach: float) -> bool:
        """Return whether its ink goes on without a break, both far to the left and up or down."""
        upright = self.ink[self._area(box.pad(0, reach))]
        level = self.ink[self._area(box._replace(left=box.left - reach).pad(0, reach / 3))]
        rows = upright[:, upright.mean(axis=0) < _MOST].any(axis=1)
        columns = level[level.mean(axis=1) < _MOST].any(axis=0) if level.size else rows
        longest = (run_lengths(each).max(initial=0) for each in (rows, columns))
        return bool(min(longest) > reach * self._scale)

    def is_unbroken(self, box: Box) -> bool:
        """Return whether ink runs from its top to its bottom."""
        return bool(self.ink[self._area(box)].any(axis=1).all())

    def island(self, window: Box) -> Box | None:
        """Return the box of the ink in the window, unless there is none or it runs on outside."""
        area = self._area(window)
        part = self.ink[area]
        if not part.any() or part[[0, -1]].any() or part[:, [0, -1]].all(axis=0).any():
            return None
        rows, columns = (np.flatnonzero(part.any(axis=axis)) for axis in (1, 0))
        left, top, scale = area[1].start, area[0].start, self._scale
        pixels = Box(left + columns[0], -top - rows[-1] - 1, left + columns[-1] + 1, -top - rows[0])
        return pixels.through((1 / scale, 0, 0, 1 / scale, self.box.left, self.box.top))

    def stretches(self, box: Box, most_gap: float) -> list[tuple[float, float]]:
        """Return the start and end of each part of the box that has ink all along."""
        area = self._area(box)
        inked = np.flatnonzero(self.ink[area].any(axis=0))
        if not len(inked):
            return []
        xs = self.box.left + (inked + area[1].start) / self._scale
        return [(float(part[0]), float(part[-1])) for part in split_at_gaps(xs, most_gap)]

    def erase(self, box: Box) -> None:
        """Forget ink that is taken off the page."""
        self.ink[self._area(box.pad(1.6 / self._scale, 1.6 / self._scale))] = False

    def erase_outline(self, box: Box) -> None:
        """Forget the edges of a rectangle, but not what is drawn on it."""
        left, bottom, right, top = box
        for x in (left, right):
            self.erase(Box(x, bottom, x, top))
        for y in (bottom, top):
            self.erase(Box(left, y, right, y))

    def add_ink(self, box: Box) -> None:
        self.ink[self._area(box)] = True

    def take(self, box: Box) -> None:
        self._taken[self._area(box)] = True

    def reach(
        self, box: Box, side: Side, limit: float, *, ink: bool = True, text: bool = True
    ) -> float:
        """Return how far this side of the box can move before it meets something, up to `limit`."""
        left, bottom, right, top = box
        start, sign, beyond = {
            "left": (left, -1, Box(limit, bottom, left, top)),
            "right": (right, 1, Box(right, bottom, limit, top)),
            "down": (bottom, -1, Box(left, limit, right, bottom)),
            "up": (top, 1, Box(left, top, right, limit)),
        }[side]
        if (limit - start) * sign <= 0:
            return start
        area, axis = self._area(beyond), int(side in ("down", "up"))
        met = np.asarray((self.ink if ink else self._taken)[area].any(axis=axis))
        if ink and text:
            met |= self._taken[area].any(axis=axis)
        if not met.any():
            return limit
        free = int(np.argmax(met[::-1] if side in ("left", "up") else met))
        return float(start + sign * max(free - 0.5, 0) / self._scale)

    def _area(self, box: Box) -> tuple[slice, slice]:
        left, top, scale = self.box.left, self.box.top, self._scale
        return (
            slice(
                max(round((top - box.top) * scale), 0), max(round((top - box.bottom) * scale), 0)
            ),
            slice(
                max(round((box.left - left) * scale), 0), max(round((box.right - left) * scale), 0)
            ),
        )
