"""Small measurements on arrays of pixels and marks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def split_at_gaps(places: NDArray[Any], most_gap: float) -> list[NDArray[Any]]:
    """Return rising places in groups, parted where two are further apart than `most_gap`."""
    return np.split(places, np.flatnonzero(np.diff(places) > most_gap) + 1)


def run_lengths(marks: ArrayLike) -> NDArray[np.intp]:
    """Return the length of each unbroken run of marks, in a row or in each of several."""
    ends = np.flatnonzero(np.diff(np.pad(np.atleast_2d(marks), ((0, 0), (1, 1))).ravel()))
    return ends[1::2] - ends[::2]


def rim_of(pixels: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def share_unlike(pixels: NDArray[Any], contrast: int) -> float:
    """Return the share of pixels that differ from their median by more than `contrast`."""
    return float((np.abs(pixels - np.median(pixels, axis=0)).max(axis=1) > contrast).mean())
