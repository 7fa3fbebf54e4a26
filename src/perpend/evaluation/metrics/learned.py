"""Metrics that a neural model computes."""

from collections.abc import Sequence
from itertools import islice
from statistics import fmean

from perpend.evaluation.metrics.base import Corpus, Score
from perpend.quality.neural import LearnedMetric, MetricInput


def learned_score(corpus: Corpus, name: str, argument: str) -> Score:
    """Return the mean over rows, and within a row over its references."""
    metric = LearnedMetric(name, argument)
    sources = corpus.sources or [""] * len(corpus.outputs)
    references: Sequence[Sequence[str | None]] = corpus.references or [[None]] * len(sources)
    rows = [
        MetricInput(source, output, reference)
        for source, output, own in zip(sources, corpus.outputs, references, strict=True)
        for reference in own
    ]
    values = iter(metric(rows))
    # Papers report COMET and BLEURT times 100, and MetricX as error points out of 25.
    errors = name == "metricx"
    scale = 1 if errors else 100
    segments = [scale * fmean(islice(values, len(own))) for own in references]
    signature = f"{metric.signature}|{corpus.nrefs}|scale:{scale}"
    return Score(fmean(segments), signature, segments, higher_is_better=not errors)
