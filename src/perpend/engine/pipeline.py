"""The way of a segment: memory, strategy, repair, and at last a result."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from perpend.engine.calls import growth
from perpend.engine.job import Item, Job
from perpend.engine.run import SegmentRun
from perpend.engine.splitting import join, split
from perpend.errors import SetupError
from perpend.masks import Masked
from perpend.models.base import estimate_tokens
from perpend.quality.checker import MASK_CHECKS, with_accepted
from perpend.quality.risk import risk
from perpend.remask import intact, place, unmasked
from perpend.strategies.base import Choice
from perpend.types import Candidate, Finding, Result, Status

LONGEST_SEGMENT = 2000
"""Tokens. Models skip parts of a longer text, whatever their context holds."""
_SHORTEST_PART = 24
_TELLING_LENGTH = 12
_UNLIKE = 60
_REPEATED = Finding(
    "repeated", "major", "The segment before, which says otherwise, reads the same."
)
_CUT_PART = Finding("truncation", "major", "The summary of one part ran into the token limit.")
_PLACED = Finding(
    "markup", "major", "The model lost some markup or placeholders; they were placed by position."
)


async def results(job: Job, items: Iterable[Item]) -> AsyncGenerator[Result, None]:
    """Work on a bounded window of items at once, and yield their results in order."""
    wanted = job.services.setup.concurrency or job.model.concurrency
    window = min(max(4 * wanted * job.pack, 64), max(2048, 2 * wanted))
    running: deque[asyncio.Task[Result]] = deque()
    try:
        for item in items:
            running.append(asyncio.create_task(resolve(job, item)))
            if len(running) >= window:
                # Refill in steps, so that packs and batches form from many segments.
                for _ in range(window // 4):
                    yield await running[0]
                    running.popleft()
        while running:
            yield await running[0]
            running.popleft()
    finally:
        if job.packer:
            job.packer.cancel()
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


async def resolve(job: Job, item: Item) -> Result:
    if item.kept:
        return item.kept
    if job.task.whole:  # A summary owes its source no address or placeholder.
        item = replace(item, segment=unmasked(item.segment))
    segment = item.segment
    if not segment.has_words and not (job.model.recorded and segment.shown.strip()):
        return Result(segment, job.target.tag, "kept", segment, origin="source")
    remembered = job.memory.exact(segment) if job.memory and not job.plain else None
    if remembered:
        return Result(segment, job.target.tag, "kept", remembered, origin="memory")
    result = await _trimmed(job, item, fresh=False)
    if result.status == "failed" and job.options.retry_failed and not result.usage.calls:
        return await _trimmed(job, item, fresh=True)
    return result


async def unconfused(job: Job, item: Item, result: Result, previous: Result) -> Result:
    """A model may translate the neighbour that it was shown. Then it is asked without any."""

    def confused(each: Result) -> bool:
        same = each.text == previous.text and len(each.text) >= _TELLING_LENGTH
        return same and fuzz.ratio(each.source, previous.source) < _UNLIKE

    if not confused(result):
        return result
    alone = await resolve(job, replace(item, before="", after=""))
    alone = replace(alone, usage=alone.usage + result.usage, reused=alone.reused + result.reused)
    if not confused(alone):
        return alone
    findings = (*alone.findings, *with_accepted([_REPEATED], item.accepted))
    return replace(alone, findings=findings, status=_status(findings), risk=max(alone.risk, 0.5))


async def _trimmed(job: Job, item: Item, *, fresh: bool) -> Result:
    """Models drop outer white space, and catalogs depend on it, so it is put back."""
    segment = item.segment
    core = segment.text.strip()
    if core == segment.text:
        return await _work(job, item, fresh)
    before, _, after = segment.text.partition(core)
    result = await _work(job, replace(item, segment=replace(segment, text=core)), fresh)
    text = result.masked and Masked(before + result.masked.text + after, result.masked.masks)
    return replace(result, segment=segment, masked=text)


async def _work(job: Job, item: Item, fresh: bool) -> Result:
    run = SegmentRun(job, item, fresh=fresh)
    size = estimate_tokens(item.segment.text)
    if not (job.plain or job.task.whole) and size > LONGEST_SEGMENT:
        return await _in_parts(run, _parts(run, LONGEST_SEGMENT // 2, force=True), fresh)
    try:
        choice = await job.strategy(item.segment, run)
    finally:
        run.cancel()
    if not isinstance(choice, Choice):
        raise SetupError(
            f"The strategy {job.strategy_name} did not return a Choice.",
            hint="End it with `return await run.select(drafts)` or `return Choice.only(draft)`.",
        )
    if choice.best.usable or job.plain:
        return _result(run, choice)

    faults = _faults(choice.best)
    if "refused" in faults and (item.before or item.after):  # The filter may object to a neighbour.
        return _plus(await _work(job, replace(item, before="", after=""), fresh), run)
    if "overflow" in faults:
        room = (job.context or size) * 3 // 4 // (1 if job.task.whole else 1 + growth(job))
        parts = _parts(run, min(room, size * 3 // 5), force=True) if size > _SHORTEST_PART else []
        return await _in_parts(run, parts, fresh) if len(parts) > 1 else _result(run, choice)
    if faults & {"truncation", "omission"} and not job.task.whole:
        parts = _parts(run, size // 2, force=False)
        if len(parts) > 1:
            return await _in_parts(run, parts, fresh)
    if not faults & {"refused", "no-reply"}:
        choice = await _repaired(run, choice)
    return _result(run, choice)


async def _repaired(run: SegmentRun, choice: Choice) -> Choice:
    run.explain(f"Retried, since no draft passed: {', '.join(sorted(_faults(choice.best)))}.")
    repair = await run.repair(choice.best)
    candidates = (*choice.candidates, repair)
    if repair.usable:
        return Choice(repair, candidates)
    for candidate in dict.fromkeys((choice.best, *candidates)):
        if _faults(candidate) <= MASK_CHECKS:
            text = place(run.segment, candidate.masked)
            placed = replace(
                candidate, masked=text, findings=(_PLACED, *run.inspector.verdict(text))
            )
            if placed.usable:
                return Choice(placed, candidates)
    return Choice(choice.best, candidates)


def _parts(run: SegmentRun, most: int, *, force: bool) -> list[Item]:
    pieces = split(run.segment, run.source, most, force=force)
    return [Item(piece, accepted=run.item.accepted) for piece in pieces]


async def _in_parts(run: SegmentRun, parts: Sequence[Item], fresh: bool) -> Result:
    """Work on each part and join the answers. For a summary, then summarize those in turn."""
    job = run.job
    done = await asyncio.gather(*(_part(job, part, fresh) for part in parts))
    if job.task.whole:
        done = [_even_if_cut(part) for part in done]
    run.explain(f"Split into {len(parts)} parts, as it was too long for one reply.")
    for part in done:
        run.calls.usage += part.usage
        run.calls.reused += part.reused
    findings = tuple(dict.fromkeys(finding for part in done for finding in part.findings))
    text = join(run.segment, [part.masked or Masked("") for part in done], job.target)
    joined = Candidate("parts", text, findings, model=done[0].model)
    if joined.usable and job.task.whole:
        if len(text.text) < 0.9 * len(run.segment.text):
            digest = replace(run.segment, text=text.text.strip(), masks=text.masks)
            last = _plus(await _work(job, replace(run.item, segment=digest), fresh), run)
            if _CUT_PART in findings and last.masked and _CUT_PART not in last.findings:
                last = replace(last, status="flagged", findings=(*last.findings, _CUT_PART))
            return replace(last, segment=run.segment)
        stuck = Finding("overflow", "critical", "The summaries of the parts are no shorter.")
        joined = replace(joined, findings=(stuck,))
    elif joined.usable and not intact(run.segment, text):
        joined = replace(joined, masked=place(run.segment, text), findings=(_PLACED, *findings))
    return _result(run, Choice.only(joined))


def _even_if_cut(part: Result) -> Result:
    """A part's summary is only a note for the next stage, so one that ran on is still of use."""
    cut = next((c for c in part.candidates if _faults(c) == {"truncation"}), None)
    return (
        replace(part, masked=cut.masked, findings=(_CUT_PART,)) if cut and not part.masked else part
    )


async def _part(job: Job, item: Item, fresh: bool) -> Result:
    if not item.segment.has_words:
        return await resolve(job, item)
    return await _trimmed(job, item, fresh=fresh)


def _result(run: SegmentRun, choice: Choice) -> Result:
    best, drafts = choice.best, [each.text for each in choice.candidates if each.usable]
    return Result(
        run.segment,
        run.target.tag,
        _status(best.findings),
        best.masked if best.usable else None,
        findings=best.findings,
        candidates=choice.candidates,
        knowledge=run.knowledge,
        origin=best.origin,
        reasons=tuple(run.reasons),
        error_type=best.error_type,
        model=best.model,
        risk=risk(run.inspector.pair(best.masked), best.findings, (), drafts)
        if best.usable
        else 1.0,
        usage=run.calls.usage,
        reused=run.calls.reused,
        replies=run.replies,
    )


def _status(findings: Iterable[Finding]) -> Status:
    severities = {finding.severity for finding in findings}
    return "failed" if "critical" in severities else "flagged" if "major" in severities else "ok"


def _plus(result: Result, earlier: SegmentRun) -> Result:
    """The result, with what an earlier attempt spent and said."""
    return replace(
        result,
        usage=result.usage + earlier.calls.usage,
        reused=result.reused + earlier.calls.reused,
        reasons=(*earlier.reasons, *result.reasons),
    )


def _faults(candidate: Candidate) -> set[str]:
    return {finding.check for finding in candidate.findings if finding.severity == "critical"}
