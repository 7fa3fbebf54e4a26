"""The stages around a strategy. Each takes the work within it, and gives work of the same kind."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from perpend.engine.guidance import guide_for
from perpend.engine.job import Item, Job, strategy_name
from perpend.engine.meaning import MeaningCheck
from perpend.engine.requests import Requests, growth
from perpend.engine.run import SegmentRun, status_of
from perpend.engine.splitting import join, split
from perpend.engine.wholewords import simplified
from perpend.errors import SetupError
from perpend.masks import Masked
from perpend.models.base import estimate_tokens
from perpend.quality.checker import MASK_CHECKS, with_accepted
from perpend.quality.doubt import is_unsure
from perpend.quality.risk import chance, combined
from perpend.remask import intact, place
from perpend.strategies.again import ask_again
from perpend.strategies.base import Choice
from perpend.types import Candidate, Finding, Result, Usage

Work = Callable[[Job, Item], Awaitable[Result]]

LONGEST_SEGMENT = 2000
"""Tokens. Models skip parts of a longer text, whatever their context holds."""
SHORTEST_PART = 24
_REPAIR_SAMPLE = 9
_NO_ANSWER = {"refused", "no-reply", "overflow"}
_PLACED = Finding(
    "markup", "major", "The model lost some markup or placeholders; they were placed by position."
)


async def deliberate(job: Job, item: Item) -> Result:
    """The innermost work: the job's strategy."""
    run = SegmentRun(job, item)
    try:
        choice = await job.strategy(item.segment, run)
    finally:
        run.miner.cancel()
    if not isinstance(choice, Choice):
        raise SetupError(
            f"The strategy {strategy_name(job.strategy)} did not return a Choice.",
            hint="End it with `return await run.select(drafts)` or `return Choice.only(draft)`.",
        )
    return run.result(choice)


def remembered(work: Work) -> Work:
    """An exact match in the memory costs no call."""

    async def stage(job: Job, item: Item) -> Result:
        if job.memory and (known := job.memory.exact(item.segment)):
            return Result(item.segment, job.target.tag, "kept", known, origin="memory")
        return await work(job, item)

    return stage


def retried(work: Work) -> Work:
    """With --retry-failed, a failure that came from the cache is tried past it."""

    async def stage(job: Job, item: Item) -> Result:
        result = await work(job, item)
        if result.status == "failed" and job.options.retry_failed and result.usage == Usage():
            return await work(job, replace(item, fresh=True))
        return result

    return stage


def trimmed(work: Work) -> Work:
    """Models drop outer white space, and catalogs depend on it, so it is put back."""

    async def stage(job: Job, item: Item) -> Result:
        segment, core = item.segment, item.segment.text.strip()
        if core == segment.text:
            return await work(job, item)
        before, _, after = segment.text.partition(core)
        result = await work(job, replace(item, segment=replace(segment, text=core)))
        text = result.masked and Masked(before + result.masked.text + after, result.masked.masks)
        return replace(result, segment=segment, masked=text)

    return stage


def in_whole_words(work: Work) -> Work:
    """The user's patterns are masked, and markers within words are out of the model's sight."""

    async def stage(job: Job, item: Item) -> Result:
        plain, restore = simplified(item.segment, job.options.keep, catalog=job.kind == "catalog")
        if plain is item.segment:
            return await work(job, item)
        result = await worded(work)(job, replace(item, segment=plain))
        return replace(
            result,
            segment=item.segment,
            status="ok" if result.status == "kept" else result.status,
            masked=result.masked and restore(result.masked),
            candidates=tuple(replace(c, masked=restore(c.masked)) for c in result.candidates),
        )

    return stage


def verified(work: Work) -> Work:
    """The judge model says whether the result means what its source does."""

    async def stage(job: Job, item: Item) -> Result:
        result = await work(job, item)
        unsure = job.verifies == "unsure" and is_unsure(item.segment, _chosen(result))
        wanted = result.masked and (unsure or job.verifies == "all")
        return await checked_meaning(job, item, result) if wanted else result

    return stage


async def checked_meaning(job: Job, item: Item, result: Result, *, why: bool = True) -> Result:
    """With `why`, the finding on a doubted text says what is wrong, for one more call."""
    requests = Requests(job, item, item.segment)
    check = MeaningCheck(requests.send, item.segment, job.source, job.target)
    risk, found = await check(result.text, why=why)
    return replace(
        with_findings(result, found, item, risk or 0),
        meaning_risk=risk,
        usage=result.usage + requests.usage,
        reused=result.reused + requests.reused,
    )


def with_findings(result: Result, found: Sequence[Finding], item: Item, risk: float = 0) -> Result:
    found = with_accepted(found, item.accepted)
    findings = (*found, *result.findings)
    risk = combined([result.risk, risk, *map(chance, found)])
    return replace(result, findings=findings, status=status_of(findings), risk=risk)


def guided(work: Work) -> Work:
    """Gives the prompts their terms and context. A filter may object to a neighbour, though."""

    async def stage(job: Job, item: Item) -> Result:
        result = await work(job, replace(item, guide=guide_for(job, item)))
        if "refused" in faults(result.findings) and (item.before or item.after):
            return following(result, await stage(job, replace(item, before="", after="")))
        return result

    return stage


def repaired(work: Work) -> Work:
    """One more try, with the findings stated. Markup that is still lost is placed by position."""

    async def stage(job: Job, item: Item) -> Result:
        first = await work(job, item)
        problems = [finding for finding in first.findings if finding.severity == "critical"]
        if not problems or faults(problems) & _NO_ANSWER or _parts(job, item, problems):
            return first
        run = SegmentRun(job, item)
        run.explain(f"Retried, since no draft passed: {', '.join(sorted(faults(problems)))}.")
        rejected = _chosen(first)
        repair = await _repair(run, rejected.text if rejected else "", problems)
        tried = (*first.candidates, repair)
        best = repair if repair.usable else _placed(run, [*filter(None, [rejected]), *tried])
        second = following(first, run.result(Choice(best or rejected or repair, tried)))
        return replace(second, knowledge=first.knowledge, replies=first.replies)

    return stage


def divided(work: Work) -> Work:
    """A text that is too long, or came back cut short, is worked on in parts."""

    async def stage(job: Job, item: Item) -> Result:
        if estimate_tokens(item.segment.text) > LONGEST_SEGMENT:
            return await in_parts(job, item, parts_of(job, item, LONGEST_SEGMENT // 2))
        whole = await work(job, item)
        parts = _parts(job, item, whole.findings)
        return following(whole, await in_parts(job, item, parts)) if parts else whole

    async def in_parts(job: Job, item: Item, parts: Sequence[Item]) -> Result:
        done = await asyncio.gather(*(worded(trimmed(stage))(job, part) for part in parts))
        return joined(job, item, done)

    return stage


def worded(work: Work) -> Work:
    """Text without words costs no call. A recording has a reply for it all the same."""

    async def stage(job: Job, item: Item) -> Result:
        segment = item.segment
        if segment.has_words or (job.model.recorded and segment.shown.strip()):
            return await work(job, item)
        return Result(segment, job.target.tag, "kept", segment, origin="source")

    return stage


def parts_of(job: Job, item: Item, most: int, *, force: bool = True) -> list[Item]:
    pieces = split(item.segment, job.source, most, force=force)
    return [Item(piece, accepted=item.accepted, fresh=item.fresh) for piece in pieces]


def joined(job: Job, item: Item, parts: Sequence[Result]) -> Result:
    """The results of an item's parts, as one."""
    run = SegmentRun(job, item)
    run.explain(f"Split into {len(parts)} parts, as it was too long for one reply.")
    findings = tuple(dict.fromkeys(finding for part in parts for finding in part.findings))
    text = join(item.segment, [part.masked or Masked("") for part in parts], job.target)
    if not faults(findings) and not intact(item.segment, text):
        text, findings = place(item.segment, text), (_PLACED, *findings)
    return replace(
        run.result(Choice.only(Candidate("parts", text, findings, model=parts[0].model))),
        usage=sum((part.usage for part in parts), Usage()),
        reused=sum((part.reused for part in parts), Usage()),
    )


def following(earlier: Result, result: Result) -> Result:
    """The result, with what an earlier attempt spent and said."""
    return replace(
        result,
        usage=result.usage + earlier.usage,
        reused=result.reused + earlier.reused,
        reasons=(*earlier.reasons, *result.reasons),
    )


def faults(findings: Sequence[Finding]) -> set[str]:
    return {finding.check for finding in findings if finding.severity == "critical"}


def _chosen(result: Result) -> Candidate | None:
    return next((each for each in result.candidates if each.origin == result.origin), None)


def _parts(job: Job, item: Item, findings: Sequence[Finding]) -> list[Item]:
    """The parts to try in place of a text with these findings. None, if that would not help."""
    size, parts = estimate_tokens(item.segment.text), []
    if job.task.whole:
        return []
    if "overflow" in faults(findings) and size > SHORTEST_PART:
        room = (job.context or size) * 3 // 4 // (1 + growth(job))
        parts = parts_of(job, item, min(room, size * 3 // 5))
    elif faults(findings) & {"truncation", "omission"}:
        parts = parts_of(job, item, size // 2, force=False)
    return parts if len(parts) > 1 else []


async def _repair(run: SegmentRun, draft: str, problems: Sequence[Finding]) -> Candidate:
    """A model that cannot be told what was wrong gets a new sample."""
    if not (run.chat and run.follows("repair")):
        return replace(await run.sample(_REPAIR_SAMPLE), origin="repair")
    tokens = {mask.shown: f" ({mask.token})" for mask in run.segment.masks}
    return await ask_again(run, draft, [f.message + tokens.get(f.quote, "") for f in problems])


def _placed(run: SegmentRun, candidates: Sequence[Candidate]) -> Candidate | None:
    for candidate in candidates:
        if faults(candidate.findings) <= MASK_CHECKS:
            text = place(run.segment, candidate.masked)
            placed = replace(candidate, masked=text, findings=(_PLACED, *run.verdict(text)))
            if placed.usable:
                return placed
    return None
