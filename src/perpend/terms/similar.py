"""Finds the texts most like a given one, in time that hardly grows with their number."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Indel

from perpend.terms.words import words

LEAST_SIMILARITY = 0.4
_MOST_POSTINGS = 50_000
_SHORTLIST = 40


class SimilarTexts:
    """Shortlists texts by the rare words they share, then ranks those by words in common order."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        postings: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        sizes = []
        for at, text in enumerate(texts):
            keys = _keys(_fold_words(text))
            sizes.append(len(keys))
            for key in keys:
                postings[key].append(at)
        self._postings = dict(postings)
        self._sizes = np.array(sizes)

    def closest(self, text: str, most: int) -> list[int]:
        """Positions, best first. Of equals, the later text comes first."""
        query = _fold_words(text)
        ranked = sorted(
            (Indel.normalized_similarity(query, _fold_words(self._texts[at])), at)
            for at in self._shortlist(_keys(query), max(_SHORTLIST, most))
        )
        return [at for score, at in reversed(ranked) if score >= LEAST_SIMILARITY][:most]

    def _shortlist(self, keys: set[str], most: int) -> list[int]:
        shared = np.zeros(len(self._texts), np.float32)
        room = _MOST_POSTINGS
        for posting in sorted(
            (self._postings[k] for k in sorted(keys & self._postings.keys())), key=len
        ):
            shared[np.frombuffer(posting, np.intc)] += math.log1p(len(shared) / len(posting))
            if (room := room - len(posting)) < 0:
                break
        found = np.flatnonzero(shared > 0)
        if len(found) > most:
            scores = shared[found] / (self._sizes[found] + len(keys))
            found = found[np.argpartition(-scores, most)[:most]]
        return list(map(int, found))


def _fold_words(text: str) -> list[str]:
    return [word for word in words(text.casefold()) if len(word) > 1 or word.isalnum()]


def _keys(text: list[str]) -> set[str]:
    """Words, and pairs of lone characters, which stand in for the words of unspaced scripts."""
    return {*text, *(a + b for a, b in pairwise(text) if len(a) == len(b) == 1)}
