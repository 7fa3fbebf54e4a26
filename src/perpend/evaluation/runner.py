"""Runs experiments. Replies, their times and neural scores are cached, so a rerun resumes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import asdict, replace
from typing import Any

from perpend.calls.budget import Budget
from perpend.errors import InputError, SetupError
from perpend.evaluation.analyses import ANALYSES
from perpend.evaluation.clock import TimedServices
from perpend.evaluation.comparison import Comparison
from perpend.evaluation.datasets import DataSet, load
from perpend.evaluation.experiment import Experiment
from perpend.evaluation.human import HUMAN
from perpend.evaluation.metrics import Score
from perpend.evaluation.proxies import PROXIES
from perpend.evaluation.published import published_figures
from perpend.evaluation.results import (
    ComparedRow,
    Difference,
    ExperimentResult,
    SystemResult,
    Table,
)
from perpend.evaluation.systems import RECORDED
from perpend.evaluation.trial import Outcome, Trial
from perpend.settings import Setup, build

_RECORDED = "recorded:"
_RECORDED_NOTE = (
    "recorded-qe and recorded-oracle are the picks stored in the recording, not computed here. "
    "The MAPS authors made theirs with wmt21-comet-qe-da and with wmt22-comet-da."
)


class Runner:
    """`setup` takes the fields of `Setup`. One budget covers all that this runner does."""

    def __init__(
        self, setup: Mapping[str, Any], notify: Callable[[str], None] = lambda message: None
    ) -> None:
        self.findings: list[ExperimentResult] = []
        """All that is finished, also when a run has stopped midway."""
        self._setup, self._notify = build(Setup, setup), notify
        self.budget = Budget.parse(self._setup.budget, self._setup.price)
        self._services: TimedServices | None = None

    async def run(self, experiments: Sequence[Experiment]) -> list[ExperimentResult]:
        """Return the findings. Every file is read first, so that a bad one costs no call."""
        prepared = [(each, *_prepare(each)) for each in experiments]
        async with aclosing(self):
            for experiment, sets, findings in prepared:
                self.findings.append(findings)
                for model in experiment.models:
                    for data in sets:
                        findings.comparisons.append(await self._section(experiment, data, model))
        return self.findings

    async def compare(self, experiment: Experiment, data: DataSet, model: str) -> Comparison:
        """Return how the experiment's systems do on one data set with one model."""
        trial = Trial(data, await self._open(model), experiment.metrics, experiment.faithful)
        comparison = Comparison(data.name, model, data.about)
        for system in experiment.systems:
            self._notify(f"{experiment.name}: {data.name}: {system.name}")
            try:
                await trial.run(system)
            except (InputError, SetupError) as error:
                comparison.not_run[system.name] = str(error)
        if not trial.outcomes:
            return comparison
        if experiment.faithful:
            trial.published = published_figures(data, trial.services.translator.model)
        _tabulate(trial, comparison)
        for name in experiment.analyses:
            try:
                comparison.analyses += await ANALYSES[name](trial)
            except SetupError as error:
                comparison.not_run[f"the analysis {name}"] = str(error)
        return comparison

    async def aclose(self) -> None:
        if self._services:
            await self._services.aclose()
            self._services = None

    async def _section(self, experiment: Experiment, data: DataSet, model: str) -> Comparison:
        if not model.lower().startswith(_RECORDED):
            return await self.compare(experiment, data, model)
        path = experiment.folder / "mt/recorded" / f"{model[len(_RECORDED) :]}.{data.pair}.jsonl.gz"
        if not path.exists():
            reason = f"{path} is missing. Name the data folder with --data."
            return Comparison(data.name, model, not_run={"all systems": reason})
        return replace(await self.compare(experiment, data, f"replay:{path}"), model=model)

    async def _open(self, model: str) -> TimedServices:
        """Return the services of a model, and close the last, so that only one is in memory."""
        if not self._services or self._services.setup.model != model:
            await self.aclose()
            setup = replace(self._setup, model=model)
            self._services = TimedServices(setup, self._notify, self.budget)
        return self._services


def _prepare(experiment: Experiment) -> tuple[list[DataSet], ExperimentResult]:
    """Return the sets that are at hand, and the findings that need no model."""
    findings = ExperimentResult(experiment.name, experiment.title, experiment.about)
    sets = []
    for spec in experiment.data:
        try:
            data = load(spec, experiment.rows)
        except SetupError as error:
            findings.comparisons.append(Comparison(spec.name, "", not_run={"this set": str(error)}))
        else:
            data.definition  # noqa: B018  Reading the task checks it.
            sets.append(data)
    for kind, path in experiment.judgments.items():
        if path and path.exists():
            findings.analyses += HUMAN[kind](path)
        else:
            missing = f"{path} is missing. " if path else ""
            findings.analyses.append(
                Table(kind, note=f"{missing}Name a file with --file {kind}=PATH.")
            )
    return sets, findings


def _tabulate(trial: Trial, comparison: Comparison) -> None:
    """Fill in the scores, the differences and the segments."""
    texts = {name: outcome.texts for name, outcome in trial.outcomes.items()}
    scores: dict[str, dict[str, Score]] = {}
    for metric in trial.usable_metrics:
        scorer = trial.scorer(metric)
        scorer.prepare(pair for runs in texts.values() for run in runs for pair in enumerate(run))
        scores[metric] = {name: scorer(runs) for name, runs in texts.items()}
        comparison.signatures[metric] = next(iter(scores[metric].values())).signature
        if not scorer.higher_is_better:
            comparison.lower_is_better.append(metric)
    comparison.not_run |= {f"the metric {name}": why for name, why in trial.unscored.items()}
    comparison.systems = [_system_result(trial, each, scores) for each in trial.outcomes.values()]
    comparison.notes = _notes(trial)
    first = scores[trial.usable_metrics[0]]
    comparison.segments = [
        ComparedRow(
            row.id,
            row.source,
            row.references,
            {name: runs[0][at] for name, runs in texts.items()},
            {name: round(score.segments[at], 2) for name, score in first.items()},
        )
        for at, row in enumerate(trial.data.rows)
    ]


def _system_result(
    trial: Trial, outcome: Outcome, scores: Mapping[str, Mapping[str, Score]]
) -> SystemResult:
    system = outcome.system
    differences = []
    for against in (name for name in system.against if name in trial.outcomes):
        for metric, by_system in scores.items():
            ours, theirs = by_system[system.name], by_system[against]
            gap = asdict(ours.interval(theirs))
            differences.append(Difference(against, metric, **gap, p_value=ours.p_value(theirs)))
    return SystemResult(
        system.name,
        {metric: by_system[system.name].score for metric, by_system in scores.items()},
        differences,
        outcome.cost,
        max(sum(result.status == "failed" for result in run) for run in outcome.runs),
        trial.published.get(system.published_key, {}),
    )


def _notes(trial: Trial) -> list[str]:
    systems = [outcome.system for outcome in trial.outcomes.values()]
    notes = [
        f"{name} is an automatic proxy, not a person's judgment: {PROXIES[name].note}"
        for name in trial.usable_metrics
        if name in PROXIES
    ]
    for name, outcome in trial.outcomes.items():
        failed = (result for result in outcome.runs[0] if result.status == "failed")
        if faults := sorted(
            {f.check for r in failed for f in r.findings if f.severity == "critical"}
        ):
            notes.append(f"{name} failed on some rows, scored as empty: {', '.join(faults)}.")
    if any(system.select in RECORDED for system in systems):
        notes.append(_RECORDED_NOTE)
    if any(system.select == "oracle" for system in systems):
        notes.append(f"oracle picks by {trial.usable_metrics[0]} against the references.")
    if averaged := {system.runs for system in systems} - {1}:
        notes.append(
            f"Sampled ablations are the mean of {max(averaged)} runs; segments show the first."
        )
    return notes
