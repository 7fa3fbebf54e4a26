"""BLEU, chrF and TER, from sacrebleu."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from sacrebleu import BLEU, CHRF, TER

from perpend.evaluation.metrics.base import Corpus, Score, totals
from perpend.languages import Language


def bleu(corpus: Corpus, order: int) -> Score:
    def from_totals(counts: Sequence[float]) -> float:
        written, wanted, *ngrams = map(int, counts)
        found = BLEU.compute_bleu(
            ngrams[:order], ngrams[order:], written, wanted, "exp", max_ngram_order=order
        )
        return found.score

    # Without effective order, a row shorter than the order would always score 0.
    metric = BLEU(tokenize=tokenizer_name(corpus.lang), max_ngram_order=order, effective_order=True)
    rows = list(_row_scores(metric, corpus))
    statistics = [[row.sys_len, row.ref_len, *row.counts, *row.totals] for row in rows]
    signature = ("" if order == 4 else f"order:{order}|") + _signature(metric, corpus, eff="no")
    segments = [row.score for row in rows]
    return Score(from_totals(totals(statistics)), signature, segments, statistics, from_totals)


def chrf(corpus: Corpus) -> Score:
    # A chrF score holds no counts, so there is no public way to them. sacrebleu's own paired
    # tests call these two methods.
    def from_totals(counts: Sequence[float]) -> float:
        return float(metric._compute_score_from_stats(counts).score)

    metric: Any = CHRF()
    streams = list(zip_longest(*corpus.references))
    statistics = metric._extract_corpus_statistics(corpus.outputs, streams)
    signature, segments = _signature(metric, corpus), list(map(from_totals, statistics))
    return Score(from_totals(totals(statistics)), signature, segments, statistics, from_totals)


def ter(corpus: Corpus) -> Score:
    def from_totals(counts: Sequence[float]) -> float:
        edits, words = counts
        return 100.0 * (edits / words if words else edits > 0)

    asian = corpus.lang is not None and corpus.lang.script in {"Hans", "Hant", "Jpan"}
    metric = TER(normalized=asian, asian_support=asian)
    rows = list(_row_scores(metric, corpus))
    statistics = [[row.num_edits, row.ref_length] for row in rows]
    return Score(
        from_totals(totals(statistics)),
        _signature(metric, corpus),
        [row.score for row in rows],
        statistics,
        from_totals,
        higher_is_better=False,
    )


def tokenizer_name(lang: Language | None) -> str:
    """Return sacrebleu's tokenizer for the language, or `char` if it has none or lacks MeCab."""
    if lang is None:
        return "13a"
    if lang.script in {"Hans", "Hant"}:
        return "zh"
    if lang.code in {"ja", "ko"}:
        with suppress(RuntimeError):
            BLEU(tokenize=f"{lang.code}-mecab")
            return f"{lang.code}-mecab"
        return "char"
    return "13a" if lang.spaced else "char"


def _row_scores(metric: BLEU | TER, corpus: Corpus) -> Iterator[Any]:
    return map(metric.sentence_score, corpus.outputs, corpus.references)


def _signature(metric: BLEU | CHRF | TER, corpus: Corpus, **settings: str) -> str:
    """Return the whole corpus's signature. The metric itself may know only its last row."""
    signature = metric.get_signature()
    for name, value in {"nrefs": corpus.nrefs.removeprefix("nrefs:"), **settings}.items():
        signature.update(name, value)
    return str(signature)
