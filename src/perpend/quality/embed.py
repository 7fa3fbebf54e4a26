"""The `embed` scorer: an alarm for hallucination and omission that needs no torch.

Similarity to the source rewards word-for-word text, so among sound drafts it picks worse than
chance. Sound drafts therefore score alike, while their `risk` still tells them apart.
"""

import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perpend.errors import InputError
from perpend.quality.base import Estimator
from perpend.quality.encoder import REPO, Encoded, Encoder, Vectors


class AlarmFeatures(NamedTuple):
    """The signs that a translation is detached from its source."""

    similarity: float
    """The cosine of the two texts."""
    coverage: float
    """How well the translation matches the source's worst-matched tokens."""
    repetition: float
    """How much more the translation repeats its tokens than the source does."""
    imbalance: float
    """How far apart the two lengths are."""
    copying: float
    """How far the translation is the source itself, which the first two would reward."""


# A logistic regression, fitted by `python -m benchmarks.hallucinations --fit`.
WEIGHTS = AlarmFeatures(
    similarity=-3.5, coverage=-4.7, repetition=15.8, imbalance=3.9, copying=13.6
)
BIAS = 1.5

# What a risk costs a draft. Up to 0.5 it is only just enough for `risk` to read it back.
_RISKS = (0, 0.5, 0.8, 1)
_COSTS = (0, 1e-6, 0.1, 1)
_ROWS_AT_ONCE = 256
_REACH = 512


class Embed(Estimator):
    signature = f"model:{REPO}|precision:int8|alarm:1"
    # A full alarm scores -1, and should outweigh any other scorer's preference.
    spread = 0.025

    def predict(self, sources: Sequence[str], translations: Sequence[str]) -> list[float]:
        return [_score(_probability(row)) for row in alarm_features(sources, translations)]

    def risk(self, score: float) -> float:
        return float(np.interp(-score, _COSTS, _RISKS))


def embed(argument: str = "") -> Estimator:
    if argument:
        raise InputError(f"embed has no setting {argument[:60]!r}.", hint="Write embed alone.")
    return Embed()


def alarm_features(sources: Sequence[str], translations: Sequence[str]) -> list[AlarmFeatures]:
    pairs = list(zip(sources, translations, strict=True))
    found = []
    for at in range(0, len(pairs), _ROWS_AT_ONCE):
        batch = pairs[at : at + _ROWS_AT_ONCE]
        texts = list(dict.fromkeys(text for pair in batch for text in pair))
        encoded = dict(zip(texts, _encoder()(texts), strict=True))
        found += [_features(encoded[source], encoded[target]) for source, target in batch]
    return found


@cache
def _encoder() -> Encoder:
    return Encoder()


def _features(source: Encoded, target: Encoded) -> AlarmFeatures:
    if not (source.ids and target.ids):
        same = float(source.ids == target.ids)
        return AlarmFeatures(same, same, 0, 1 - same, 0)
    return AlarmFeatures(
        float(source.sentence @ target.sentence),
        _coverage(source.tokens, target.tokens),
        max(0.0, _repetition_rate(target.ids) - _repetition_rate(source.ids)),
        abs(math.log((len(target.ids) + 2) / (len(source.ids) + 2))),
        _copied_share(source.text, target.text),
    )


def _coverage(source: Vectors, target: Vectors) -> float:
    """Return how well the target matches the source's worst-matched tokens.

    In a long text, a token is looked for only near its own place, so the cost stays linear.
    """
    best = []
    for at in range(0, len(source), _REACH):
        place = at * len(target) // len(source)
        near = target[max(0, place - _REACH) : place + 2 * _REACH]
        best.append((source[at : at + _REACH] @ near.T).max(axis=1))
    return float(np.quantile(np.concatenate(best), 0.2))


def _repetition_rate(ids: Sequence[int]) -> float:
    """The share of token pairs that have just occurred. Further apart, repeats are natural."""
    pairs = list(pairwise(ids))
    return sum(pair in pairs[max(0, at - 30) : at] for at, pair in enumerate(pairs)) / len(ids)


def _copied_share(source: str, target: str) -> float:
    """Return the share of the target's word pairs that are copied from the source.

    A pair counts only if one of its words is in lower case, since names should be copied.
    """
    words = r"(?<!\S)[^\W\d_]+(?=[.,;:!?]?(?!\S))"
    known = set(pairwise(re.findall(words, source)))
    pairs = [pair for pair in pairwise(re.findall(words, target)) if any(map(str.islower, pair))]
    return sum(pair in known for pair in pairs) / (len(pairs) + 2)


def _probability(row: AlarmFeatures) -> float:
    return 1 / (1 + math.exp(-BIAS - float(np.dot(WEIGHTS, row))))


def _score(probability: float) -> float:
    return -float(np.interp(probability, _RISKS, _COSTS))
