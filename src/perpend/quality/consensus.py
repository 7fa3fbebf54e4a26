"""Selection by agreement among the candidates (minimum Bayes risk with chrF), and the default."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from fastchrf import pairwise_chrf

from perpend.quality.base import Pool
from perpend.quality.text import folded_words


class RankingFeatures(NamedTuple):
    """What speaks for or against a candidate, besides its mean chrF against the others."""

    fullness: float
    """How much more it covers of the others than they cover of it, in chrF points."""
    copying: float
    """The share of its words that are the source's own."""


# In chrF points. Fitted by `python -m benchmarks.selection_fit`.
WEIGHTS = RankingFeatures(fullness=1.1, copying=-149.4)
FADE = 1.0


def agreement(texts: Sequence[str]) -> list[float]:
    """Each text's mean chrF, as the hypothesis, against the others as references."""
    return _means(_matrix(texts))


def refined(pool: Pool) -> list[float]:
    """Agreement plus the weighted features, which were fitted on translations, not rewrites."""
    texts = [candidate.shown for candidate in pool.candidates]
    if len(set(texts)) == 1 or pool.source_lang.code == pool.target_lang.code:
        return agreement(texts)
    return [agreed + sum(map(mul, WEIGHTS, features)) for agreed, features in evidence(pool)]


def evidence(pool: Pool) -> list[tuple[float, RankingFeatures]]:
    """Each candidate's agreement, and its features scaled by `prior_weight`."""
    matrix = _matrix([candidate.shown for candidate in pool.candidates])
    covers, covered = _means(matrix), _means(list(zip(*matrix, strict=True)))
    source, weight = set(folded_words(pool.source.prose)), prior_weight(len(matrix))
    found = []
    for at, candidate in enumerate(pool.candidates):
        words = folded_words(candidate.prose)
        copying = sum(word in source for word in words) / (len(words) + 1)
        found.append(
            (covers[at], RankingFeatures(weight * (covers[at] - covered[at]), weight * copying))
        )
    return found


def prior_weight(count: int, fade: float = FADE) -> float:
    """How much features and findings count: less as more candidates make agreement reliable."""
    return math.pow(3 / max(3, count - 1), fade)


def _matrix(texts: Sequence[str]) -> list[list[float]]:
    place = {text: at for at, text in enumerate(dict.fromkeys(texts))}
    scores = pairwise_chrf([list(place)], [list(place)])[0] if len(place) > 1 else [[100.0]]
    return [[scores[place[text]][place[other]] for other in texts] for text in texts]


def _means(matrix: Sequence[Sequence[float]]) -> list[float]:
    """Exact sums, so that equal texts get equal scores and the earliest wins."""
    if len(matrix) == 1:
        return [matrix[0][0]]
    return [(math.fsum(row) - row[at]) / (len(row) - 1) for at, row in enumerate(matrix)]
