"""Whether a difference between two systems on the same rows is more than chance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perpend.errors import InputError
from perpend.evaluation.student import two_sided_tail

RESAMPLES = 1000
SEED = 12345


@dataclass(frozen=True, slots=True)
class Interval:
    """A system's score minus the baseline's, with its 95% confidence interval."""

    difference: float
    low: float
    high: float

    @property
    def significant(self) -> bool:
        return self.low > 0 or self.high < 0


def paired_bootstrap(
    system: ArrayLike,
    baseline: ArrayLike,
    from_totals: Callable[[Sequence[float]], float] | None = None,
    *,
    seed: int = SEED,
) -> Interval:
    """Resample the rows, the same ones for both sides (Koehn, ACL Anthology W04-3250).

    Each side holds one number a row, and their means are compared. For a corpus metric such as
    BLEU, each holds a list of statistics a row, and `from_totals` turns their sums into a score.
    """
    ours, theirs = _check_pair(system, baseline)
    rows = len(ours)

    def gap(times_drawn: NDArray[np.int64]) -> float:
        if from_totals is None:
            return float(times_drawn @ (ours - theirs)) / rows
        first, second = ((times_drawn @ side).tolist() for side in (ours, theirs))
        return from_totals(first) - from_totals(second)

    random = np.random.default_rng(seed)
    draws = (
        np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(RESAMPLES)
    )
    low, high = np.percentile([gap(draw) for draw in draws], [2.5, 97.5])
    return Interval(gap(np.ones(rows, np.int64)), float(low), float(high))


def paired_t_test(system: ArrayLike, baseline: ArrayLike) -> float:
    """Return the two-sided p-value for equal means, from one number a row. Never NaN."""
    ours, theirs = _check_pair(system, baseline)
    gaps = ours - theirs
    if len(gaps) < 2 or not gaps.any():
        return 1.0
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    return two_sided_tail(float(gaps.mean() / error), len(gaps) - 1) if error else 0.0


def _check_pair(
    system: ArrayLike, baseline: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    ours, theirs = np.asarray(system, np.float64), np.asarray(baseline, np.float64)
    if ours.shape != theirs.shape or not ours.size:
        raise InputError(
            f"A paired test cannot compare {len(ours)} rows with {len(theirs)}.",
            hint="Score both systems on the same rows, at least one, with the same metric.",
        )
    return ours, theirs
