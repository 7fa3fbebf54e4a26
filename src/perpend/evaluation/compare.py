"""`perpend.compare`: an experiment on your own texts, from Python or a notebook."""

from collections.abc import Iterable
from contextlib import aclosing
from pathlib import Path
from typing import Any

from perpend.api.blocking import block
from perpend.errors import InputError, SetupError
from perpend.evaluation.comparison import Comparison
from perpend.evaluation.datasets import DataRow, DataSet, languages
from perpend.evaluation.experiment import Experiment
from perpend.evaluation.runner import Runner
from perpend.evaluation.scoring import metric_name
from perpend.evaluation.systems import SystemSpec, read_systems
from perpend.settings import split_settings
from perpend.types import Example


def compare(
    sources: Iterable[str],
    references: Iterable[str | Iterable[str]],
    strategies: Iterable[SystemSpec],
    *,
    to: str | None = None,
    source: str | None = None,
    task: str | Path = "translate",
    style: str = "",
    examples: str | Path | list[Example] | None = None,
    metrics: str | Iterable[str] = (),
    **settings: Any,
) -> Comparison:
    """Run each strategy on the sources, and test it against the first.

    A strategy is a name, an async function, or a mapping as in an experiment file, such as
    `{"strategy": "dtg", "shots": [1, 5]}`. A row may have several references. `settings` are
    the fields of `Setup`, and the settings of a system that all of them share.
    """
    rows = _rows(sources, references, style)
    data = DataSet(
        "your texts", rows, len(rows), task, *languages(rows, task, source, to), examples
    )
    setup, shared = split_settings(settings)
    faithful = shared.pop("faithful", False)
    if isinstance(strategies, str | dict) or callable(strategies):
        strategies = [strategies]
    systems = read_systems(strategies, shared=shared)
    if not systems:
        raise InputError(
            "There is no strategy to compare.", 'Give some, such as ["direct", "maps"].'
        )
    names = [metric_name(m) for m in (metrics.split(",") if isinstance(metrics, str) else metrics)]
    experiment = Experiment("compare", systems=systems, metrics=names, faithful=faithful)

    async def work() -> Comparison:
        async with aclosing(Runner(setup)) as runner:
            return await runner.compare(experiment, data, setup.get("model") or "default")

    comparison = block(work)
    if not comparison.systems:
        raise SetupError(next(iter(comparison.not_run.values())))
    return comparison


def _rows(sources: Iterable[str], references: Iterable[Any], style: str) -> list[DataRow]:
    if isinstance(sources, str) or isinstance(references, str):
        raise InputError("One string was given where several are expected.", "Put it in a list.")
    texts = list(sources)
    wanted = [
        tuple(each) if isinstance(each, Iterable) and not isinstance(each, str) else (each,)
        for each in references
    ]
    if not texts or len(texts) != len(wanted):
        raise InputError(
            f"There are {len(texts)} sources and {len(wanted)} rows of references.",
            "Give a reference, or a list of them, for each source.",
        )
    rows = [DataRow(at, *each, style) for at, each in enumerate(zip(texts, wanted, strict=True))]
    for row in rows:
        if not (row.references and all(isinstance(t, str) for t in (row.source, *row.references))):
            raise InputError(
                f"Row {row.id + 1} lacks a source or a reference.", "Give strings only."
            )
    return rows
