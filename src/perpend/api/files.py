"""Takes one file through a job."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

from perpend.engine.job import Item, Job, make_job
from perpend.engine.pipeline import results
from perpend.engine.services import Services
from perpend.engine.survey import informed
from perpend.languages import find_language, language_odds
from perpend.remask import intact
from perpend.sync.comparing import translations
from perpend.sync.journal import Journal
from perpend.sync.lock import PERSON
from perpend.sync.pair import FilePair
from perpend.sync.plan import OUTDATED, Plan
from perpend.types import Finding, Result, Segment, Term

Progress = Callable[[Result, int], None]
"""Hears each result in order, with the number of segments in its file."""

_ENOUGH_TO_TELL = 10
_BROKEN = Finding("markup", "critical", "The text would break the file's markup or placeholders.")


@dataclass(frozen=True, kw_only=True)
class Rerun:
    """How a run treats what the output already holds."""

    redo: bool = False
    overwrite: bool = False
    accept: Sequence[str] = ()
    """`CHECK@ID`, or `CHECK` for every segment that has this finding in this run."""
    draft: str | Path | None = None

    def accepted(self, segment: Segment) -> Iterator[tuple[str, bool]]:
        """Each check accepted for the segment, and whether it was named by its id."""
        for check, at, id in (each.partition("@") for each in self.accept):
            if not at or id == segment.id:
                yield check.lower(), bool(at)


@dataclass
class Report:
    """What became of a file."""

    source_lang: str
    lang: str
    counts: Counter[str] = field(default_factory=Counter)
    """Segments by status."""
    results: list[Result] = field(default_factory=list)
    """Empty for the `lines` format, which streams: listen with `progress`."""
    terms: tuple[Term, ...] = ()
    """The terms mined from the document."""


async def work_on(
    plan: Plan, services: Services, rerun: Rerun, progress: Progress | None = None
) -> Report:
    """Fill `plan` with results for whatever is pending."""
    pair = plan.pair
    job = make_job(services, pair.options, pair.source_lang, pair.format.kind)
    _apply(rerun, plan, job)
    plan.require_alignment()
    _doubt_language(plan, job)
    drafts = _drafts(rerun.draft, pair)
    items = [
        Item(each, draft=drafts.get(each.id), kept=plan.kept.get(each.id)) for each in plan.segments
    ]
    items = [replace(item, accepted=_accepted(item, plan, rerun)) for item in items]
    job = await informed(job, items, plan.survey if plan.surveyed else None)
    plan.survey, plan.surveyed = job.survey, plan.surveyed or bool(job.survey)
    report = Report(pair.source_lang.tag, pair.target_lang.tag, terms=plan.survey.keywords)
    async with aclosing(results(job, items)) as done:
        async for result in done:
            if result.id not in plan.kept:
                plan.record(result := unbroken(result))
            result = replace(result, file=str(pair.source))
            report.results.append(result)
            report.counts[result.status] += 1
            if progress:
                progress(result, len(plan.segments))
    return report


async def deliver(plan: Plan, report: Report, services: Services, stream: BinaryIO | None) -> None:
    """Write the file to `stream`, or to its output with the lock and the journal."""
    pair = plan.pair
    if pair.output is None:
        data, _ = await asyncio.to_thread(plan.merged)
        if stream:
            stream.write(data)
        return
    await asyncio.to_thread(plan.save)
    if plan.unaligned:
        services.notify(f"{pair.output} is up to date, but cannot take changes: {plan.unaligned}.")
    if plan.backup and pair.resaved:
        services.notify(
            f"{pair.output} keeps its corrected text. Any other edits are only in {plan.backup}."
        )
    if plan.retired and pair.lock_path:
        services.notify(
            f"{pair.output}: {len(plan.retired)} translation(s) by people no longer have a place "
            f"in the source. Their text is kept in {pair.lock_path.name}."
        )
    if pair.lock_path:
        journal = Journal.of(pair.output, report.lang)
        journal.settings = _settings(pair, services)
        journal.results |= {
            Journal.key(r.segment): r.as_dict() for r in report.results if r.candidates
        }
        await asyncio.to_thread(journal.save, plan.segments)


def _apply(rerun: Rerun, plan: Plan, job: Job) -> None:
    ids = {segment.id for segment in plan.segments}
    for wanted in rerun.accept:
        if "@" in wanted and wanted.partition("@")[2] not in ids:
            job.services.notify(f"{plan.pair.source} has no segment for --accept {wanted}.")
    for segment in plan.segments if rerun.accept else ():
        for check, named in rerun.accepted(segment):
            if named or check == OUTDATED:
                plan.accept(segment, check)
    by_model = {id: plan.entries[id].by for id, kept in plan.kept.items() if kept.origin == "lock"}
    models = {model.name for model in job.services.translator.models}
    if rerun.redo or job.options.faithful:
        plan.redo(by_model)
    elif "pseudo" not in models:  # Pseudo-localisation is never a translation.
        plan.redo(id for id, by in by_model.items() if by == "pseudo")
        if others := set(by_model.values()) - models - {"pseudo", "memory", PERSON}:
            job.services.notify(
                f"{plan.pair.output} keeps what {', '.join(sorted(others))} wrote. "
                "Add --redo to have this model do it again."
            )


def _doubt_language(plan: Plan, job: Job) -> None:
    """A catalog that declares no language may hold translations into another."""
    texts = [kept.masked for kept in plan.kept.values() if kept.origin == PERSON and kept.masked]
    if plan.pair.lock or len(texts) < _ENOUGH_TO_TELL:
        return
    odds = language_odds(" ".join(text.prose for text in texts[:200])[:4000])
    found = find_language(next(iter(odds)))
    if found and odds.get(job.target.code, 1) < 1e-6:
        job.services.notify(
            f"{plan.pair.source}: the translations already there are kept, but read as "
            f"{found.name}, not {job.target.name}. Start from a file without them if that is so."
        )


def _accepted(item: Item, plan: Plan, rerun: Rerun) -> frozenset[str]:
    entry = plan.entries[item.segment.id]
    lasting = entry.accepted if entry.source == item.segment.shown else ()
    return frozenset((*lasting, *(check for check, _ in rerun.accepted(item.segment))))


def _drafts(path: str | Path | None, pair: FilePair) -> dict[str, str]:
    """The user's drafts, from a translated file of the same format."""
    if path is None:
        return {}
    found = translations(pair.source, Path(path), pair.options)
    return {segment.id: text.shown for segment, text in found.pairs if text}


def unbroken(result: Result) -> Result:
    """A run without checks still may not break a file."""
    if result.masked is None or intact(result.segment, result.masked):
        return result
    return replace(result, status="failed", masked=None, findings=(_BROKEN,), risk=1.0)


def _settings(pair: FilePair, services: Services) -> dict[str, Any]:
    """What a review needs to go on as the run did. A base URL may hold a secret."""
    options, setup = pair.options, services.setup
    paths = {name: getattr(options, name) for name in ("glossary", "memory", "task")}
    found = {
        name: str(Path(path).resolve()) if Path(path).is_file() else str(path)
        for name, path in paths.items()
        if isinstance(path, str | Path)
    }
    found |= {name: getattr(options, name) for name in ("style", "formality", "instructions")}
    public = setup.base_url and not {"@", "?"} & set(setup.base_url)
    return found | {"model": setup.model, "base_url": setup.base_url if public else None}
