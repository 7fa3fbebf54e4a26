"""Runs systems on one data set with one model."""

from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from perpend.engine.job import Item, Job, make_job
from perpend.engine.pipeline import results
from perpend.errors import InputError, SetupError
from perpend.evaluation.clock import TimedServices
from perpend.evaluation.datasets import DataSet
from perpend.evaluation.drafts import flawed_drafts
from perpend.evaluation.records import Record, read_records
from perpend.evaluation.results import Cost
from perpend.evaluation.scoring import Scorer, metric_name
from perpend.evaluation.systems import OPTIONS, RECORDED, System
from perpend.formats.documents.lines import segment
from perpend.settings import Options, build
from perpend.types import Candidate, Result, Usage

_SELECTING_CHEAPLY = "consensus"


@dataclass(frozen=True)
class Outcome:
    """What a system wrote."""

    system: System
    runs: Sequence[Sequence[Result]]
    cost: Cost
    drafts: Sequence[str] | None = None

    @property
    def texts(self) -> list[list[str]]:
        return [[result.text for result in run] for run in self.runs]


class Trial:
    """Runs systems on one data set with one model, and holds their outcomes.

    A `PerpendError` other than `Stopped` means that the system or metric cannot run here.
    """

    def __init__(
        self, data: DataSet, services: TimedServices, metrics: Sequence[str], faithful: bool
    ) -> None:
        self.data, self.services, self.faithful = data, services, faithful
        self.metrics = list(metrics or data.definition.metrics)
        self.unscored: dict[str, str] = {}
        """Why a metric cannot be had."""
        self.outcomes: dict[str, Outcome] = {}
        self.published: dict[str, dict[str, dict[str, float]]] = {}
        """The papers' figures for this data: by system, then by origin, then by metric."""
        self._scorers: dict[str, Scorer] = {}
        self._pools: dict[object, Outcome] = {}

    async def run(self, system: System) -> None:
        if not system.picks_afterwards:
            self.outcomes[system.name] = await self._generate(system)
            return
        pick = (
            self._recorded_picker(system)
            if system.select in RECORDED
            else self._oracle_picker(system)
        )
        pooling = replace(system, settings={**system.settings, "select": _SELECTING_CHEAPLY})
        pool = await self._generate(pooling)
        self.outcomes[system.name] = replace(pool, system=system, runs=list(map(pick, pool.runs)))

    def scorer(self, metric: str) -> Scorer:
        """Return a metric's scorer, or raise if it fails on the first row."""
        if metric in self.unscored:
            raise SetupError(self.unscored[metric])
        if metric not in self._scorers:
            try:
                scorer = Scorer(metric, self.data, self.services.cache)
                scorer.prepare([(0, self.data.rows[0].references[0])])
            except SetupError as error:
                self.unscored[metric] = str(error)
                raise
            self._scorers[metric] = scorer
        return self._scorers[metric]

    @cached_property
    def usable_metrics(self) -> list[str]:
        """The metrics that can be computed here, or chrF if none can."""
        for metric in self.metrics:
            with suppress(SetupError):
                self.scorer(metric)
        return [metric for metric in self.metrics if metric not in self.unscored] or ["chrf"]

    def jobs(self, system: System, turn: int = 0) -> list[tuple[Job, Item]]:
        """Return each row's job and item. Rows of one style share a job."""
        rows = self.data.rows
        drafts = flawed_drafts(self.data, system.settings) if "draft" in system.settings else None
        styles = dict.fromkeys(row.style for row in rows)
        jobs = {style: self._job(system, turn, style) for style in styles}
        items = (
            Item(
                segment(row.id, row.source),
                draft=drafts[at] if drafts else None,
                reference=row.references[0],
            )
            for at, row in enumerate(rows)
        )
        return [(jobs[row.style], item) for row, item in zip(rows, items, strict=True)]

    def _job(self, system: System, turn: int, style: str) -> Job:
        data, settings = self.data, system.settings
        options: dict[str, Any] = {
            "to": data.target.tag,
            "task": data.task,
            "style": style,
            "strategy": system.method(turn),
            "faithful": self.faithful,
            "examples": data.examples if settings.get("shots") else None,
            **{key: settings[key] for key in OPTIONS if key in settings},
        }
        try:
            job = make_job(self.services, build(Options, options), data.source)
        except InputError as error:
            hint = error.hint.replace("--examples FILE", f"--file {data.name}.examples=PATH")
            raise InputError(error.message, hint.replace("--shots", "shots")) from None
        if settings.get("shots") and not job.model.chat:
            raise SetupError("This model reads no examples.", "Use a chat model.")
        if settings.get("pack", 1) > job.pack:
            raise SetupError("Segments cannot be packed here.", "Use a chat model, to translate.")
        return job

    async def _generate(self, system: System) -> Outcome:
        key = (system.strategy, system.key, system.runs)
        if key not in self._pools:
            self.services.clock.reset()
            turns = [self.jobs(system, turn) for turn in range(system.runs)]
            runs = [await self._run_jobs(turn) for turn in turns]
            drafts = [item.draft or "" for _, item in turns[0]]
            cost = self._cost([result for run in runs for result in run])
            self._pools[key] = Outcome(
                system, runs, cost, drafts if "draft" in system.settings else None
            )
        return replace(self._pools[key], system=system)

    async def _run_jobs(self, work: Sequence[tuple[Job, Item]]) -> list[Result]:
        done: dict[str, Result] = {}
        for job in dict.fromkeys(job for job, _ in work):
            async with aclosing(results(job, (i for j, i in work if j is job))) as stream:
                async for result in stream:
                    done[result.id] = (
                        _require_all_recorded(result) if job.model.recorded else result
                    )
        return [done[item.segment.id] for _, item in work]

    def _cost(self, done: Sequence[Result]) -> Cost:
        usage = sum((result.usage + result.reused for result in done), Usage())
        totals = (usage.input_tokens, usage.output_tokens) if usage.tokens else (None, None)
        figures = (*totals, self.services.clock.seconds)
        return Cost(usage.calls / len(done), *(each and each / len(done) for each in figures))

    def _oracle_picker(self, system: System) -> Callable[[Sequence[Result]], list[Result]]:
        """Return a function that picks the drafts that score best against the references."""
        typed = system.select.partition(":")[2]
        scorer = self.scorer(metric_name(typed) if typed else self.usable_metrics[0])
        best = max if scorer.higher_is_better else min

        def pick(run: Sequence[Result]) -> list[Result]:
            pools = [[c for c in r.candidates if c.score is not None and c.usable] for r in run]
            scorer.prepare((at, c.text) for at, pool in enumerate(pools) for c in pool)
            return [
                _use_candidate(
                    result, best(pool, key=lambda c: scorer.of_row(at, c.text), default=None)
                )
                for at, (result, pool) in enumerate(zip(run, pools, strict=True))
            ]

        return pick

    def _recorded_picker(self, system: System) -> Callable[[Sequence[Result]], list[Result]]:
        """Return a function that picks the drafts that the recording's authors picked."""
        name = f"{system.strategy}_{RECORDED[system.select]}"
        picks = [self._picks.get(str(row.id), {}).get(name) for row in self.data.rows]
        if not all(isinstance(each, str) for each in picks):
            raise SetupError(f"Only a recording with `{name}` in its picks has this selector.")

        def pick(run: Sequence[Result]) -> list[Result]:
            chosen = [
                next((c for c in result.candidates if c.text.strip() == str(text).strip()), None)
                for result, text in zip(run, picks, strict=True)
            ]
            if any(c is None and r.candidates for c, r in zip(chosen, run, strict=True)):
                raise SetupError("A recorded pick is none of the drafts.", "Set faithful = true.")
            return list(map(_use_candidate, run, chosen))

        return pick

    @cached_property
    def _picks(self) -> dict[str, Record]:
        kind, _, path = self.services.translator.model.name.partition(":")
        records = (record for _, record in read_records(Path(path))) if kind == "replay" else ()
        return {
            str(record.get("id", at)): picks
            for at, record in enumerate(records)
            if isinstance(picks := record.get("picks"), dict)
        }


def _use_candidate(result: Result, best: Candidate | None) -> Result:
    return replace(result, masked=best.masked, origin=best.origin) if best else result


def _require_all_recorded(result: Result) -> Result:
    """Return the result, or raise if a draft is missing, which would make it another system."""
    for candidate in result.candidates:
        for finding in candidate.findings:
            if finding.check == "no-reply":
                raise SetupError(f"Row {int(result.id) + 1}: {finding.message}")
    return result
