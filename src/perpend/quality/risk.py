"""One number for how soon a translation needs a look."""

import math
from collections.abc import Sequence
from statistics import fmean

from perpend.quality.base import Pair
from perpend.quality.consensus import agreement
from perpend.quality.text import length_surprise
from perpend.types import Finding

_CHANCE = {"minor": 0.05, "major": 0.4, "critical": 0.9}


def risk(
    pair: Pair,
    findings: Sequence[Finding],
    estimates: Sequence[float] = (),
    drafts: Sequence[str] = (),
) -> float:
    """Return a risk from 0 to 1, which grows with findings and with drafts that disagree.

    `estimates` are `Estimator.risk` values.
    """
    chances = [*map(chance, findings), *estimates]
    if len(set(drafts)) > 1:
        chances.append(_CHANCE["major"] * (1 - fmean(agreement(drafts)) / 100))
    if not pair.rewrite:
        chances.append(_CHANCE["major"] * (1 - math.exp(pair.logprob or 0)))
        chances.append(0.3 * math.tanh(abs(length_surprise(pair)) / 4) ** 2)
    return combine(chances)


def chance(finding: Finding) -> float:
    return _CHANCE[finding.severity]


def combine(chances: Sequence[float]) -> float:
    return 1 - math.prod(1 - each for each in chances)
