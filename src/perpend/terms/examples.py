"""Picks the few translated pairs that show most of a passage's words."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence

from perpend.terms.corpus import Corpus
from perpend.terms.lexicon import Lexicon
from perpend.terms.stems import Phrase, tokens, word_count
from perpend.types import Example

_LONGEST_EXAMPLE = 60
"""Words."""
_ROWS_FOR_EACH_PHRASE = 12
_OVERHEAD = 12
"""What showing any pair costs, in words. It lets a sentence with three terms beat a lone label."""


def covering_examples(lexicon: Lexicon, texts: Sequence[str], most: int) -> list[Example]:
    """Return up to `most` pairs: those with the same source first, then a greedy cover."""
    corpus = lexicon.corpus
    weights = _weights(lexicon, texts)
    same = dict.fromkeys(number for text in texts for number in _same_source(corpus, text))
    chosen = list(same)[: max(0, most)]
    pool = {number for phrase in weights for number in _shortest(corpus, phrase)}
    covers: dict[int, list[Phrase]] = {number: [] for number in (*pool, *chosen)}
    for phrase in weights:
        for number in corpus.sources.holders(phrase).intersection(covers):
            covers[number].append(phrase)
    covered = {phrase for number in chosen for phrase in covers[number]}

    def worth(number: int) -> float:
        gain = sum(weights[phrase] for phrase in covers[number] if phrase not in covered)
        return gain / (_OVERHEAD + word_count(corpus.rows[number].source_keys))

    while pool and len(chosen) < most:
        best = max(pool, key=lambda number: (worth(number), -number))
        if not worth(best):
            break
        chosen.append(best)
        covered.update(covers[best])
    rows = (corpus.rows[number] for number in chosen)
    return [Example(row.source.shown, row.target.shown) for row in rows]


def _weights(lexicon: Lexicon, texts: Sequence[str]) -> dict[Phrase, float]:
    """Return the passage's words and terms that the corpus has. Rare or repeated is heavy."""
    corpus = lexicon.corpus
    counts: Counter[Phrase] = Counter()
    for text in texts:
        words = filter(corpus.source_stems.is_content, tokens(text))
        counts.update(dict.fromkeys(map(corpus.keys, words), 1))
        terms = (corpus.keys(term.source) for _, term in lexicon.matches(text))
        counts.update(dict.fromkeys(terms, 1))
    return {
        phrase: math.sqrt(count) * math.log1p(len(corpus.rows) / len(rows))
        for phrase, count in counts.items()
        if (rows := corpus.sources.holders(phrase))
    }


def _same_source(corpus: Corpus, text: str) -> list[int]:
    keys = corpus.keys(text)
    # Long texts are narrowed by their start alone, which keeps the index small.
    rows = sorted(corpus.sources.holders(keys[:8])) if keys else []
    return [n for n in rows if corpus.rows[n].source.text.strip() == text.strip()][:1]


def _shortest(corpus: Corpus, phrase: Phrase) -> list[int]:
    rows = corpus.sources.holders(phrase)
    short = heapq.nsmallest(
        _ROWS_FOR_EACH_PHRASE, rows, key=lambda n: (len(corpus.rows[n].source_keys), n)
    )
    return [n for n in short if word_count(corpus.rows[n].source_keys) <= _LONGEST_EXAMPLE]
