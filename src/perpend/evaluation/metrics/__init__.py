"""Scores a system's output by a metric's name. Each score carries a signature of its settings."""

import re
from collections.abc import Sequence

import regex

from perpend.errors import InputError
from perpend.evaluation.metrics import overlap
from perpend.evaluation.metrics.base import Corpus, Score
from perpend.evaluation.metrics.learned import learned_score
from perpend.evaluation.metrics.rouge import rouge
from perpend.evaluation.metrics.sari import sari
from perpend.languages import Language, detect, language
from perpend.quality.neural import DEFAULTS as _LEARNED

__all__ = ["METRICS", "Score", "check_metric", "score"]

METRICS = (
    *("bleu", "bleu-3", "bleu-4", "chrf", "ter", "rouge-1", "rouge-2", "rouge-l", "sari"),
    *_LEARNED,
)
_SPELLINGS = {name.replace("-", ""): name for name in METRICS} | {
    "sacrebleu": "bleu",
    "chrf2": "chrf",
    "comet22": "comet",
    "bleurt20": "bleurt",
    "metricx24": "metricx",
}
_NEED_SOURCES = {"sari", "comet", "comet-qe", "metricx"}
_NEED_NO_REFERENCES = {"comet-qe", "metricx"}


def score(
    outputs: Sequence[str],
    references: Sequence[Sequence[str]],
    metric: str,
    *,
    sources: Sequence[str] | None = None,
    lang: str | Language | None = None,
) -> Score:
    """Score `outputs`, given a list of references for each. The lists may differ in length.

    `lang` is the language of the outputs, and chooses the tokenizer. A learned metric takes a
    checkpoint and `int8` after colons, as in `comet:REPO:int8`.
    """
    if not outputs:
        raise InputError("There is nothing to score.", hint="Give at least one output.")
    name = check_metric(metric, sources=sources is not None, references=any(references))
    if name == "comet-qe" or not any(references):
        references = ()
    _check_rows(outputs, references, sources)
    # A blank stands for a reference that this row lacks.
    references = [[text for text in row if text.strip()] or [""] for row in references]
    corpus = Corpus(outputs, references, sources or (), _language(lang, references))
    if name in _LEARNED:
        return learned_score(corpus, name, metric.partition(":")[2])
    if name.startswith("rouge"):
        return rouge(corpus, f"rouge{name[-1].upper()}")
    if name.startswith("bleu"):
        return overlap.bleu(corpus, 3 if name == "bleu-3" else 4)
    return {"chrf": overlap.chrf, "ter": overlap.ter, "sari": sari}[name](corpus)


def check_metric(metric: str, *, sources: bool = True, references: bool = True) -> str:
    """Return the metric's name in `METRICS`. Raise if it is unknown or lacks its input."""
    typed, _, argument = metric.partition(":")
    name = _SPELLINGS.get(re.sub(r"[\s_-]", "", typed.lower()))
    if name is None or (argument and name not in _LEARNED):
        raise InputError(
            f"{metric[:60]!r} is not a metric.", hint=f"Choose from: {', '.join(METRICS)}."
        )
    if name in _NEED_SOURCES and not sources:
        raise InputError(f"{name} needs the source texts.", hint="Name them with --source.")
    if name not in _NEED_NO_REFERENCES and not references:
        raise InputError(f"{name} needs references.", hint="Name them with --ref.")
    return name


def _check_rows(
    outputs: Sequence[str], references: Sequence[Sequence[str]], sources: Sequence[str] | None
) -> None:
    for what, rows in (("references", references or None), ("sources", sources)):
        if rows is not None and len(rows) != len(outputs):
            raise InputError(
                f"There are {len(outputs)} outputs but {len(rows)} rows of {what}.",
                hint="Give one row for each output.",
            )
    for number, row in enumerate(references, 1):
        if isinstance(row, str) or not row:
            raise InputError(
                f"Row {number} has no list of references.", hint="Give each row at least one."
            )


def _language(named: str | Language | None, references: Sequence[Sequence[str]]) -> Language | None:
    """Return the named language, unless a tokenizer for Latin text would mangle the references."""
    lang = language(named) if named else None
    sample = " ".join(row[0] for row in references[:: len(references) // 50 + 1])
    latin, letters = (len(regex.findall(kind, sample)) for kind in (r"\p{Latin}", r"\p{L}"))
    if (lang is None or lang.script == "Latn") and latin < 0.7 * letters:
        return detect(regex.sub(r"\p{Latin}", "", sample))[0]
    return lang
