"""Selection by agreement among the candidates: minimum Bayes risk with chrF."""

import math
from collections.abc import Sequence

from fastchrf import pairwise_chrf


def agreement(texts: Sequence[str]) -> list[float]:
    """Return each text's mean chrF, as the hypothesis, against the others as references."""
    place = {text: at for at, text in enumerate(dict.fromkeys(texts))}
    if len(place) == 1:
        return [100.0] * len(texts)
    scores = pairwise_chrf([list(place)], [list(place)])[0]
    rows = ([scores[place[text]][place[other]] for other in texts] for text in texts)
    # Exact sums give equal texts equal scores, so that the earliest wins.
    return [(math.fsum(row) - row[at]) / (len(row) - 1) for at, row in enumerate(rows)]
