"""Scores the systems on one data set. A text that several of them wrote is scored once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from perpend.evaluation import metrics, proxies
from perpend.evaluation.clock import cache_key
from perpend.evaluation.datasets import DataSet
from perpend.evaluation.metrics import Score
from perpend.evaluation.proxies import PROXIES, Outputs
from perpend.quality.base import Store
from perpend.quality.neural import DEFAULTS as LEARNED
from perpend.quality.neural import LearnedMetric

Texts = Sequence[str]
"""One for each row."""
_Rating = tuple[float, Sequence[float]]
"""A row's own score, and its statistics."""

_PROXY_BATCH = 512


def metric_name(typed: str) -> str:
    """Return the usual spelling of a metric or a proxy. Raises for an unknown one."""
    if typed.strip().lower() in PROXIES:
        return typed.strip().lower()
    return metrics.check_metric(typed) + "".join(typed.partition(":")[1:])


class Scorer:
    """One metric on one data set. Scores from a neural model also last in the `store`."""

    def __init__(self, metric: str, data: DataSet, store: Store | None) -> None:
        self._metric, self._data = metric, data
        self._ratings: dict[tuple[int, str], _Rating] = {}
        name, _, argument = metric.partition(":")
        self._store = store if name in PROXIES or name in LEARNED else None
        if proxy := PROXIES.get(name):
            proxies.check_applicable(name, data)
            signature = f"proxy|{proxy.signature}"
            self._blank_score = Score(0, signature, (), (), _percentage, proxy.higher_is_better)
        elif name in LEARNED:
            signature = LearnedMetric(name, argument).signature
            self._blank_score = Score(0, signature, (), higher_is_better=name != "metricx")
        else:
            # Each count of references appears once, so that the signature is the whole set's.
            rows = {len(row.references): row for row in data.rows}.values()
            self._blank_score = self._corpus([(row, "") for row in rows])

    @property
    def higher_is_better(self) -> bool:
        return self._blank_score.higher_is_better

    def __call__(self, runs: Sequence[Texts]) -> Score:
        """Return a system's score. Over several runs, each row's figures are averaged."""
        self.prepare(pair for texts in runs for pair in enumerate(texts))
        rated = [[self._ratings[pair] for pair in enumerate(texts)] for texts in runs]
        segments, statistics = (
            np.mean([[rating[part] for rating in run] for run in rated], axis=0) for part in (0, 1)
        )
        totals = self._blank_score.from_totals
        score = totals(statistics.sum(axis=0).tolist()) if totals else fmean(segments)
        return replace(
            self._blank_score,
            score=score,
            segments=segments.tolist(),
            statistics=statistics.tolist(),
        )

    def of_row(self, at: int, text: str) -> float:
        """Return the score of a text that was prepared."""
        return self._ratings[at, text][0]

    def prepare(self, outputs: Iterable[tuple[int, str]]) -> None:
        """Score these (row's position, text) together, since a neural metric is slow to load."""
        missing = sorted({pair for pair in outputs if pair not in self._ratings})
        if self._store:
            stored = {pair: self._store.get(self._key(*pair)) for pair in missing}
            self._ratings |= {pair: rating for pair, rating in stored.items() if rating}
            missing = [pair for pair in missing if not stored[pair]]
        size = _PROXY_BATCH if self._metric in PROXIES else len(missing) or 1
        for start in range(0, len(missing), size):
            batch = missing[start : start + size]
            ratings = self._rate([(self._data.rows[at], text) for at, text in batch])
            for pair, rating in zip(batch, ratings, strict=True):
                self._ratings[pair] = rating
                if self._store:
                    self._store.put(self._key(*pair), rating)

    def _rate(self, outputs: Outputs) -> list[_Rating]:
        if proxy := PROXIES.get(self._metric):
            return [(_percentage(counts), counts) for counts in proxy.count(outputs)]
        found = self._corpus(outputs)
        return list(zip(found.segments, found.statistics or [()] * len(outputs), strict=True))

    def _corpus(self, outputs: Outputs) -> Score:
        return metrics.score(
            [text for _, text in outputs],
            [row.references for row, _ in outputs],
            self._metric,
            sources=[row.source for row, _ in outputs],
            lang=self._data.target,
        )

    def _key(self, at: int, text: str) -> str:
        row = self._data.rows[at]
        shape = (row.source, row.references, row.contrast, text)
        return cache_key("score", self._metric, self._blank_score.signature, *shape)


def _percentage(counts: Sequence[float]) -> float:
    return 100 * counts[0] / counts[1] if counts[1] else 0.0
