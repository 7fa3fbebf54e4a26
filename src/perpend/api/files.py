"""Takes one file through a job."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import shorten
from typing import Any, BinaryIO

from perpend.api.evidence import ProjectFiles
from perpend.api.excerpts import excerpt
from perpend.engine.job import Item, Job, make_job
from perpend.engine.pipeline import results
from perpend.engine.services import Services
from perpend.engine.survey import with_brief
from perpend.engine.upgrade import resume_old_run
from perpend.formats.base import LeftOut
from perpend.languages import find_language, language_odds
from perpend.quality.checker import MASK_CHECKS
from perpend.settings import Options, Rerun
from perpend.sync import writer
from perpend.sync.accepting import accept, hint
from perpend.sync.branches import make_plan
from perpend.sync.comparing import translations
from perpend.sync.decisions import Keep, Propose, Translate
from perpend.sync.findings import findings
from perpend.sync.freshness import digest_of_files, states
from perpend.sync.journal import Journal
from perpend.sync.lock import FOUND, PERSON, PSEUDO, SOURCE, UPDATE
from perpend.sync.pair import FilePair
from perpend.sync.plan import UNCLEAR, Plan
from perpend.system.storage import reading
from perpend.text.places import list_places
from perpend.text.remask import intact
from perpend.types import Example, Finding, Result, Segment, Term

Progress = Callable[[Result, int], None]
"""Hears each result in order, with the number of segments in its file."""

_ENOUGH_TO_TELL = 10
_NAMED = 8
_BROKEN = Finding("markup", "critical", "The text would break the file's markup or placeholders.")


@dataclass(frozen=True)
class Finished:
    """An output that needs nothing more, and what another run would say of it."""

    files: str
    """The `digest_of_files` that this is true of."""
    states: Counter[str]
    statuses: Counter[str]
    notices: Sequence[str]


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
    marked: int = 0
    """New texts that a catalog marks for review."""
    left_out: Sequence[LeftOut] = ()
    """Text that the file shows and that was not translated."""
    accepted: set[str] = field(default_factory=set)
    """The values of `accept` that matched something."""
    finished: Finished | None = field(default=None, repr=False, compare=False)


def plan_for(
    source: Path, output: Path | None, options: Options, rerun: Rerun, services: Services
) -> Plan:
    pair = FilePair(source, output, options, overwrite=rerun.overwrite)
    redo = rerun.redo or options.faithful
    plan = make_plan(pair, redo=redo, pseudo=PSEUDO in _models(services))
    accept(plan, rerun.accept)
    writer.require_alignment(plan)
    return plan


async def translate_pending(
    plan: Plan,
    services: Services,
    rerun: Rerun,
    project: ProjectFiles,
    progress: Progress | None = None,
) -> Report:
    """Fill `plan` with results for whatever is pending, and return the report."""
    pair = plan.pair
    job = make_job(services, pair.options, pair.source_lang, pair.format.kind)
    for message in _kept_notices(plan, services):
        services.notify(message)
    drafts = _drafts(rerun.draft, pair)
    with reading(pair.source):
        chosen = excerpt(pair.document, rerun.segments, rerun.chapters)
    later = {segment.id for at, segment in enumerate(plan.segments) if at not in chosen}
    if later := later & {segment.id for segment in plan.pending}:
        services.notify(f"{pair.source}: {len(later):,} segment(s) are left for the full run.")
    left = later | plan.left_out
    updates = await _offer_updates(plan, job)
    items = [
        Item(
            each,
            draft=drafts.get(each.id),
            earlier=_fuzzy_guess(plan, each),
            accepted=_accepted_checks(each, plan, rerun),
            kept=_source_as_result(job, each) if each.id in left else _as_context(plan, each),
        )
        for each in plan.segments
    ]
    mined = plan.survey if plan.surveyed else None
    job = job if rerun.redo else resume_old_run(job, items)
    job = await with_brief(job, items, mined, project.evidence_for(pair))
    plan.survey, plan.surveyed = job.survey, plan.surveyed or bool(job.survey)
    report = Report(pair.source_lang.tag, pair.target_lang.tag, terms=plan.survey.keywords)
    report.left_out, report.accepted = pair.document.left_out, set(plan.accepted)
    for message in _left_out_notices(pair):
        services.notify(message)
    async with aclosing(results(job, items)) as done:
        async for result in done:
            decision = plan[result.segment]
            if result.id in left:
                continue
            if decision.entry.protected:
                paid = updates.get(result.id, result)
                origin = UPDATE if UPDATE in decision.entry.accepted else decision.entry.by
                result = replace(result, origin=origin, usage=paid.usage, reused=paid.reused)
            # A model's cue is made again with a changed cue of the same sentence.
            elif isinstance(decision, Translate) or result.status != "kept":
                plan.record(result := fail_if_broken(result))
                marked = pair.format.mark and not plan[result.segment].entry.unmarked
                report.marked += bool(marked and result.masked)
            result = replace(result, file=str(pair.source))
            report.results.append(result)
            report.counts[result.status] += 1
            if progress:
                progress(result, len(plan.segments) - len(left))
    return report


async def redo(
    services: Services,
    plan: Plan,
    segments: Sequence[Segment],
    options: Options,
    drafts: Mapping[str, str] | None = None,
) -> list[Result]:
    """New results for some of a file's segments, with the rest as their context."""
    pair, ids = plan.pair, {segment.id for segment in segments}
    pack = 1 if pair.format.kind == "subtitles" else options.pack  # No other cue may change.
    options = replace(options, document_terms=False, memory=None, pack=pack)
    job = make_job(services, options, pair.source_lang, pair.format.kind)

    def item(segment: Segment) -> Item:
        if segment.id in ids:
            return Item(segment, draft=(drafts or {}).get(segment.id))
        return Item(segment, kept=_as_context(plan, segment) or _source_as_result(job, segment))

    items = list(map(item, plan.segments))
    async with aclosing(results(await with_brief(job, items, plan.survey), items)) as done:
        return [fail_if_broken(result) async for result in done if result.id in ids]


async def deliver(plan: Plan, report: Report, services: Services, stream: BinaryIO | None) -> None:
    """Write the file to `stream`, or to its output with the lock and the journal."""
    pair = plan.pair
    if pair.output is None:
        outcome = await asyncio.to_thread(writer.render, plan)
        if stream:
            stream.write(outcome.data)
        return
    saved = await asyncio.to_thread(writer.save, plan)
    for message in _saving_notices(plan, saved):
        services.notify(message)
    if pair.lock_path:
        journal = Journal.of(pair.output, report.lang)
        journal.settings = _settings(pair, services)
        journal.results |= {
            Journal.key(r.segment): r.as_dict()
            for r in report.results
            if r.candidates and r.origin not in (PERSON, FOUND, UPDATE)
        }
        await asyncio.to_thread(journal.save, plan.segments)
        report.finished = _note_if_finished(plan, saved, services) if saved else None


def _note_if_finished(plan: Plan, saved: writer.Outcome, services: Services) -> Finished | None:
    """Return None unless the output holds all that was planned, and no model has work left."""
    pair, pseudo = plan.pair, PSEUDO in _models(services)
    offers = not pseudo and any(isinstance(each, Propose) for each in plan.decisions)
    planned = [(each.entry.text, each.entry.omitted) for each in plan.placed]
    if plan.pending or offers or planned != [(e.text, e.omitted) for e in saved.lock.entries]:
        return None
    entries = (each.entry for each in plan.placed if each.segment.id not in plan.left_out)
    statuses = Counter("flagged" if e.written_for or e.doubt else "kept" for e in entries)
    notices = [*_other_authors(plan, services), *_left_out_notices(pair), *_update_notices(plan)]
    files = digest_of_files(pair.data, saved.data, saved.lock_data)
    return Finished(files, states(plan), statuses, notices)


async def _offer_updates(plan: Plan, job: Job) -> dict[str, Result]:
    """A model brings people's outdated texts up to date: from their wording, if it can refine."""
    outdated = [each for each in plan.decisions if isinstance(each, Propose)]
    outdated = [each for each in outdated if each.segment.id not in plan.left_out]
    if not outdated or plan.unaligned or PSEUDO in _models(job.services):
        return {}
    refines = job.follows("dtg")
    options = replace(job.options, strategy="refine" if refines else "direct", faithful=False)
    drafts = {each.segment.id: each.text.shown for each in outdated if refines}
    done = await redo(job.services, plan, [each.segment for each in outdated], options, drafts)
    for result in done:
        plan.offer(result)
    return {result.id: result for result in done}


def _other_authors(plan: Plan, services: Services) -> Iterator[str]:
    kept = (each.entry for each in plan.decisions if isinstance(each, Keep))
    authors = {entry.by for entry in kept if not entry.protected} - {"", "memory", SOURCE}
    if (others := authors - _models(services)) and PSEUDO not in _models(services):
        yield (
            f"{plan.pair.output} keeps what {', '.join(sorted(others))} wrote. "
            "Add --redo to have this model do it again."
        )


def _kept_notices(plan: Plan, services: Services) -> Iterator[str]:
    pair, kept = plan.pair, [each for each in plan.decisions if isinstance(each, Keep)]
    yield from _other_authors(plan, services)
    known = {entry.seen for entry in plan.lock.lines} if plan.lock else set()
    entries = (each.entry for each in kept)
    if found := sum(e.by == FOUND and not e.doubt and e.seen not in known for e in entries):
        yield (
            f"{pair.output or pair.source}: no lock says who wrote {found} of its translations, "
            "or for which source. They are kept as they are."
        )
    yield from _faults_in_baseline(plan) if plan.lock is None else ()
    # A catalog that declares no language may hold translations into another.
    texts = [each.text.prose for each in kept if each.entry.protected and not plan.lock]
    if len(texts) >= _ENOUGH_TO_TELL:
        odds = language_odds(" ".join(texts[:200])[:4000])
        if (other := find_language(next(iter(odds)))) and odds.get(pair.target_lang.code, 1) < 1e-6:
            yield (
                f"{pair.source}: the translations already there are kept, but read as "
                f"{other.name}, not {pair.target_lang.name}. "
                "Start from a file without them if that is so."
            )


def _faults_in_baseline(plan: Plan) -> Iterator[str]:
    """Yield a notice of the critical faults in translations from before the first run."""
    theirs = [each for each in plan.placed if each.entry.baseline]
    faults = [
        f"  {each.segment.id if plan.pair.keyed else shorten(each.entry.text, 50)}: {found.message}"
        for each, found in findings(plan, theirs, MASK_CHECKS)
        if found.severity == "critical"
    ]
    if faults:
        yield (
            f"{plan.pair.output}: {len(faults):,} finding(s) in what people wrote. They fail CI "
            "only once their strings change, and `perpend check` lists them all."
        )
        yield from faults[:_NAMED]


def _left_out_notices(pair: FilePair) -> Iterator[str]:
    for reason in dict.fromkeys(each.reason for each in pair.document.left_out):
        found = [each for each in pair.document.left_out if each.reason == reason]
        count, places = sum(each.count for each in found), (each.place for each in found)
        yield f"{pair.source}: {count:,} not translated, {reason}: {list_places(places)}."


def _first_few(names: Iterable[str]) -> str:
    """Return the first few names, and how many more there are."""
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _saving_notices(plan: Plan, saved: writer.Outcome | None) -> Iterator[str]:
    pair = plan.pair
    if saved is None:
        yield f"{pair.output} cannot take changes: it was edited, and {plan.unaligned}."
        return
    yield from (f"{pair.output}: {notice}" for notice in saved.notices)
    if saved.backup:
        yield f"The earlier {pair.output} is kept as {saved.backup}."
    before = plan.lock.lines if plan.lock else []
    known = {(e.text, e.retired) for e in before if e.retired or e.note}
    new = [
        e for e in saved.lock.lines if (e.retired or e.note) and (e.text, e.retired) not in known
    ]
    if notes := sum(not each.retired for each in new):
        yield f"{pair.output}: {notes} segment(s) that the source lacks stay as a translator's own."
    if len(new) > notes and pair.lock_path:
        yield (
            f"{pair.output}: {len(new) - notes} translation(s) by people no longer have a place "
            f"in the source. Their text is kept in {pair.lock_path.name}."
        )
    absent = {entry.source for entry in before if entry.omitted}
    omitted = [e.source for e in saved.lock.lines if e.omitted and e.source not in absent]
    if omitted and not pair.keyed:
        yield (
            f"{pair.output} leaves out {len(omitted)} segment(s) of the source: "
            f"{_first_few(repr(shorten(each, 40)) for each in omitted)}. "
            "To have one translated, copy it there."
        )
    if pair.in_conflict:
        yield f"{pair.output}: the conflict from a merge is settled."
    yield from _update_notices(plan)


def _update_notices(plan: Plan) -> Iterator[str]:
    pair = plan.pair
    updated = [each for each in plan.placed if each.entry.update]
    if disputed := [each.segment.id for each in updated if each.entry.update_by == PERSON]:
        yield (
            f"{pair.output}: people on two branches changed {len(disputed)} translation(s): "
            f"{_first_few(disputed)}. Choose in `perpend review`, or keep the present text with "
            f"{hint(plan, UNCLEAR, disputed[0])} and your other flags. {UPDATE!r} in place of "
            f"{UNCLEAR!r} takes the other."
        )
    if offers := [each.segment.id for each in updated if each.entry.update_by != PERSON]:
        yield (
            f"{pair.output}: an update is on offer for {len(offers)} outdated translation(s). See "
            f"`perpend review` or --json, and take one with {hint(plan, UPDATE, offers[0])} and "
            "your other flags."
        )


def _as_context(plan: Plan, segment: Segment) -> Result | None:
    """Return a segment's kept result, if any, as a model is to see it."""
    # To a model, text that was found in the output serves as a person's.
    kept = plan.kept(segment)
    return replace(kept, origin=PERSON) if kept and kept.origin == FOUND else kept


def _fuzzy_guess(plan: Plan, segment: Segment) -> Example | None:
    """Return msgmerge's guess for a segment, with its own source if that is known."""
    guess = plan.guesses.get(segment.id)
    if guess is None:
        return None
    lines = plan.lock.lines if plan.lock and not guess.source else ()
    known = (e.written_for or e.source for e in lines if e.text == guess.shown and e.source)
    return Example(guess.source or next(known, segment.shown), guess.shown)


def _source_as_result(job: Job, segment: Segment) -> Result:
    return Result(segment, job.target.tag, "kept", segment, origin="source")


def _models(services: Services) -> set[str]:
    return {model.name for model in services.translator.models}


def _accepted_checks(segment: Segment, plan: Plan, rerun: Rerun) -> frozenset[str]:
    return frozenset((*plan[segment].entry.accepted, *(c for c, _ in rerun.accepted(segment.id))))


def _drafts(path: str | Path | None, pair: FilePair) -> dict[str, str]:
    """The user's drafts, from a translated file of the same format."""
    if path is None:
        return {}
    found = translations(pair.source, Path(path), pair.options)
    return {segment.id: text.shown for segment, text in found.pairs if text}


def fail_if_broken(result: Result) -> Result:
    """Return the result, or a failed one if its text would break the file's markup."""
    # A run without checks still may not break a file.
    if result.masked is None or intact(result.segment, result.masked):
        return result
    return replace(result, status="failed", masked=None, findings=(_BROKEN,), risk=1.0)


def _settings(pair: FilePair, services: Services) -> dict[str, Any]:
    """Return the settings that a review needs to go on as the run did, without any secret URL."""
    options, setup = pair.options, services.setup
    paths = {name: getattr(options, name) for name in ("glossary", "memory", "task")}
    found = {
        name: str(Path(path).resolve()) if Path(path).is_file() else str(path)
        for name, path in paths.items()
        if isinstance(path, str | Path)
    }
    plain = "style", "formality", "instructions", "mark", "keep"
    found |= {name: getattr(options, name) for name in plain}
    public = setup.base_url and not {"@", "?"} & set(setup.base_url)
    return found | {"model": setup.model, "base_url": setup.base_url if public else None}
