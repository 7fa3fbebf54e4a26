"""Corpus SARI (Xu et al., ACL Anthology Q16-1029) as EASSE defines it.

Counts are summed over the corpus. The score is the mean F1 of adding, keeping and deleting
n-grams of orders 1 to 4.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from sacrebleu import BLEU

from perpend.evaluation.metrics.base import Corpus, Score, totals
from perpend.evaluation.metrics.overlap import tokenizer_name

Words = Sequence[str]


def sari(corpus: Corpus) -> Score:
    tokenizer = BLEU(tokenize=tokenizer_name(corpus.lang)).tokenizer

    def words(text: str) -> Words:
        return str(tokenizer(text.lower())).split()

    rows = zip(corpus.sources, corpus.outputs, corpus.references, strict=True)
    statistics = [
        list(_counts(words(source), words(output), [words(text) for text in references]))
        for source, output, references in rows
    ]
    return Score(
        _mean_f1(totals(statistics)),
        f"{corpus.nrefs}|case:lc|tok:{tokenizer.signature()}|variant:easse|delete:f1",
        [_mean_f1(row) for row in statistics],
        statistics,
        _mean_f1,
    )


def _counts(source: Words, output: Words, references: Sequence[Words]) -> Iterator[int]:
    """Yield for each order and operation the n-grams done rightly, done at all, and wanted."""
    for order in range(1, 5):
        # The references are pooled, so the other two count once for each of them.
        before = _ngrams([source] * len(references), order)
        after = _ngrams([output] * len(references), order)
        ideal = _ngrams(references, order)
        added = Counter(after.keys() - before), Counter(ideal.keys() - before)
        kept = before & after, before & ideal
        deleted = before - after, before - ideal
        for done, wanted in (added, kept, deleted):
            yield from ((done & wanted).total(), done.total(), wanted.total())


def _ngrams(texts: Sequence[Words], order: int) -> Counter[tuple[str, ...]]:
    return Counter(
        tuple(words[at : at + order]) for words in texts for at in range(len(words) - order + 1)
    )


def _mean_f1(counts: Sequence[float]) -> float:
    triples = zip(counts[0::3], counts[1::3], counts[2::3], strict=True)
    return 100 * fmean(right and 2 * right / (done + wanted) for right, done, wanted in triples)
