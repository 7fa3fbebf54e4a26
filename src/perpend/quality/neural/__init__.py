"""Learned metrics on plain transformers: COMET, BLEURT-20 and MetricX-24.

torch is imported, and weights are fetched, only when the first rows are scored.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from perpend.errors import SetupError
from perpend.quality.base import Estimator
from perpend.quality.neural.checkpoint import Checkpoint

__all__ = ["DEFAULTS", "LearnedMetric", "MetricInput", "comet_qe", "metricx"]

DEFAULTS = {
    "comet": "Unbabel/wmt22-comet-da",
    "bleurt": "lucadiliello/BLEURT-20",
    "comet-qe": "Unbabel/wmt20-comet-qe-da",
    "metricx": "google/metricx-24-hybrid-large-v2p6",
}
_MODULES = {"comet": "comet", "comet-qe": "comet", "bleurt": "bleurt", "metricx": "mt5"}
_EXTRA = ("torch", "transformers", "sentencepiece")


class MetricInput(NamedTuple):
    source: str
    translation: str
    reference: str | None = None


class LearnedMetric:
    """One of `DEFAULTS`. `argument` is `[REPO or PATH][:int8]`. Scores are on its own scale."""

    def __init__(self, name: str, argument: str = "") -> None:
        if missing := [package for package in _EXTRA if not find_spec(package)]:
            raise SetupError(
                f"{name} needs the neural extra; this install lacks {', '.join(missing)}.",
                hint="In perpend's folder, run: pip install '.[neural]'",
            )
        self._name = name
        self._checkpoint = Checkpoint.parse(argument, DEFAULTS[name])
        self.signature = self._checkpoint.signature

    def __call__(self, rows: Sequence[MetricInput]) -> list[float]:
        return self._model(rows) if rows else []

    @cached_property
    def _model(self) -> Callable[[Sequence[MetricInput]], list[float]]:
        module = import_module(f"{__name__}.{_MODULES[self._name]}")
        with self._checkpoint.loading(self._name):
            model: Callable[[Sequence[MetricInput]], list[float]] = module.Model(self._checkpoint)
        return model


class _QualityEstimator(Estimator):
    """Risk runs in a line from 0 at the score `best` to 1 at `worst`."""

    def __init__(self, metric: LearnedMetric, best: float, worst: float, spread: float) -> None:
        self._metric = metric
        self._sign = 1 if best > worst else -1
        self._best, self._range = self._sign * best, abs(best - worst)
        self.signature = metric.signature
        self.spread = spread

    def predict(self, sources: Sequence[str], translations: Sequence[str]) -> list[float]:
        rows = [MetricInput(*pair) for pair in zip(sources, translations, strict=True)]
        return [self._sign * value for value in self._metric(rows)]

    def risk(self, score: float) -> float:
        return min(1.0, max(0.0, (self._best - score) / self._range))


def comet_qe(argument: str = "") -> Estimator:
    """A COMET checkpoint that needs no reference, such as COMET-QE or CometKiwi."""
    metric = LearnedMetric("comet-qe", argument)
    # CometKiwi scores from 0 to 1. The older models predict z-scores, which centre near 0.
    worst = 0 if "kiwi" in argument.lower() else -1
    # The spread differs widely between checkpoints. With 0, the selector takes each pool's own.
    return _QualityEstimator(metric, best=1, worst=worst, spread=0)


def metricx(argument: str = "") -> Estimator:
    """MetricX-24 without a reference. It counts errors, so its score is negated."""
    metric = LearnedMetric("metricx", argument)
    return _QualityEstimator(metric, best=0, worst=25, spread=1)
