"""Word alignment by multilingual embeddings, as SimAlign's Argmax does it (arXiv:2004.08728)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from perpend.evaluation.metrics.base import WORD
from perpend.quality.encoder import Encoded, Encoder, Vectors


@dataclass(frozen=True)
class Words:
    """A text's words, and the vectors of the subwords that make them up."""

    texts: list[str]
    vectors: Vectors
    owners: list[set[int]]
    """For each subword, the words that it overlaps."""


def encode(encoder: Encoder, texts: Sequence[str]) -> dict[str, Words]:
    distinct = list(dict.fromkeys(texts))
    return dict(zip(distinct, map(_words, encoder(distinct)), strict=True))


def align(first: Words, second: Words) -> set[tuple[int, int]]:
    """Return the pairs of words of which some subwords are each other's nearest."""
    if not (first.owners and second.owners):
        return set()
    similarity = first.vectors @ second.vectors.T
    forth, back = similarity.argmax(axis=1), similarity.argmax(axis=0)
    return {
        (one, other)
        for at in np.flatnonzero(back[forth] == np.arange(len(forth)))
        for one in first.owners[at]
        for other in second.owners[forth[at]]
    }


def _words(encoded: Encoded) -> Words:
    found = list(WORD.finditer(encoded.text.strip()))
    word_at = {place: at for at, word in enumerate(found) for place in range(*word.span())}
    owners = [{word_at[at] for at in range(*span) if at in word_at} for span in encoded.spans]
    return Words([word[0] for word in found], encoded.tokens, owners)
