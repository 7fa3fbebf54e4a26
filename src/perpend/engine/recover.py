"""Runs a method on a passage, and asks again for the lines that got nothing usable.

Overflow, truncation, refusal, broken JSON, a shifted piece and a critical finding differ only in
which lines are asked for again, and with what remark.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from perpend.engine.job import Item, Job
from perpend.engine.prepare import Prepared, line_for, prepare, result_of, strip, with_outer_space
from perpend.engine.requests import reply_ratio
from perpend.engine.run import MISPLACED, JobRun
from perpend.engine.splitting import join, split
from perpend.engine.upgrade import old_drafts
from perpend.masks import Masked
from perpend.models.base import estimate_tokens
from perpend.quality.checker import MASK_CHECKS
from perpend.strategies.passage import Choice, Line, Method, Passage
from perpend.text.remask import intact, place
from perpend.types import Candidate, Finding, Result, Segment, Usage

_LONGEST_SEGMENT = 2000
"""Tokens. Models skip parts of a longer text, whatever their context holds."""
_REVIEW_SHARE = 5
"""A review needs this many times a segment's tokens."""
_SHORTEST_PART = 24
_NO_ANSWER = {"refused", "no-reply", "overflow"}
_TOO_LONG = Finding("overflow", "critical", "The text is too long for one reply.")
_STUCK = Finding("overflow", "critical", "The summaries of the parts are no shorter.")
_CUT_PART = Finding("truncation", "major", "The summary of one part ran into the token limit.")
_PLACED = Finding(
    "markup", "major", "The model lost some markup or placeholders; they were placed by position."
)


async def translate(job: Job, items: Sequence[Item], method: Method | None = None) -> list[Result]:
    """A result for each item. Those that need the model go to it as one passage."""
    method, prepared = method or job.method, [prepare(job, item) for item in items]
    lines = {
        x.line: item for x, item in zip(prepared, items, strict=True) if isinstance(x, Prepared)
    }
    choices = {x: old for x, item in lines.items() if (old := _paid_before_upgrade(job, item, x))}
    passage = [line for line in lines if line not in choices]
    choices.update(zip(passage, await ask(job, method, passage), strict=True))
    if job.options.retry_failed:  # A failure that came from the cache is tried past it.
        stale = [x for x in passage if not choices[x].best.usable and x.trace.usage == Usage()]
        fresh = await ask(job, method, [replace(line, fresh=True) for line in stale])
        choices.update(zip(stale, fresh, strict=True))
    return [
        result_of(job, each, choices[each.line]) if isinstance(each, Prepared) else each
        for each in prepared
    ]


def _paid_before_upgrade(job: Job, item: Item, line: Line) -> Choice | None:
    """Return what release 0.2.0 finished for this line, if today's checks let it pass."""
    replies = old_drafts(job, item, line.sent)
    drafts = [JobRun(job).candidate(line, "baseline", reply) for reply in replies]
    if not (usable := [draft for draft in drafts if draft.usable]):
        return None
    line.trace.reused += sum((reply.usage for reply in replies), Usage())
    line.explain("Taken from a run of an earlier release.")
    return Choice(min(usable, key=lambda draft: len(draft.checks("major"))), tuple(drafts))


async def ask(job: Job, method: Method, passage: Passage) -> Sequence[Choice]:
    """The choice for each line, after as many smaller tries as can help."""
    if job.as_published:
        return await method(passage, JobRun(job)) if passage else []
    choices = {line: Choice.only(Candidate("", Masked(""), (_TOO_LONG,))) for line in passage}
    if asked := [line for line in passage if estimate_tokens(line.sent.text) <= _longest(job)]:
        choices.update(zip(asked, await method(asked, JobRun(job)), strict=True))

    faulty = {line: choice.best for line, choice in choices.items() if not choice.best.usable}
    parts = {x: pieces for x, best in faulty.items() if (pieces := _parts(job, x, best))}
    retries = {x: new for x, best in faulty.items() if x not in parts and (new := _retry(x, best))}
    again, size = [*retries.values()], 1 if job.model.small else max(1, len(passage) // 4)
    retried, joined = await asyncio.gather(
        asyncio.gather(
            *(ask(job, method, again[n : n + size]) for n in range(0, len(again), size))
        ),
        asyncio.gather(*(_ask_in_parts(job, method, *each) for each in parts.items())),
    )
    for line, second in zip(retries, (each for some in retried for each in some), strict=True):
        choices[line] = _after_retry(job, line, choices[line], second)
    choices.update(zip(parts, joined, strict=True))
    return [choices[line] for line in passage]


def _retry(line: Line, rejected: Candidate) -> Line | None:
    """The line as it is to be asked for next. None if no other try would fare better."""
    faults, guide = rejected.checks("critical"), line.guide
    if MISPLACED in rejected.findings:
        return line
    if "refused" in faults and (guide.before or guide.after or guide.so_far):
        return replace(line, guide=replace(guide, before="", after="", so_far=()))
    if faults & _NO_ANSWER or guide.problems:
        return None
    line.explain(f"Retried, since no draft passed: {', '.join(sorted(faults))}.")
    tokens = {mask.shown: f" ({mask.token})" for mask in line.segment.masks}
    problems = (
        each.message + tokens.get(each.quote, "")
        for each in rejected.findings
        if each.severity == "critical"
    )
    shown = line.masked(rejected.text)[: 2 * len(line.sent.text) + 200] or "(empty)"
    return replace(line, guide=replace(guide, rejected=shown, problems=tuple(problems)))


def _after_retry(job: Job, line: Line, first: Choice, second: Choice) -> Choice:
    """Return the better of two tries. Markup that both lost is placed by position."""
    if first.best.checks("critical") & {MISPLACED.check, "refused"}:
        return second
    tried, run = (*first.candidates, *second.candidates), JobRun(job)
    if second.best.usable:
        return Choice(second.best, tried)
    for candidate in (first.best, *tried):
        if candidate.checks("critical") <= MASK_CHECKS:
            text = place(line.segment, candidate.masked)
            findings = (_PLACED, *run.findings(line, run.pair(line, text)))
            if (placed := replace(candidate, masked=text, findings=findings)).usable:
                return Choice(placed, tried)
    return Choice(first.best, tried)


def _longest(job: Job) -> float:
    """The most tokens of a segment that is sent whole."""
    if job.task.whole:  # A model that reads no prompt would summarize only the start.
        return (None if job.model.chat else job.context) or float("inf")
    known = job.context if job.model.chat else None
    return min(_LONGEST_SEGMENT, known // _REVIEW_SHARE) if known else _LONGEST_SEGMENT


def _parts(job: Job, line: Line, rejected: Candidate) -> list[Segment]:
    """The parts to try in place of a text that was too long. Empty if that would not help."""
    size, faults, parts = estimate_tokens(line.sent.text), rejected.checks("critical"), []
    if "overflow" in faults and size > _SHORTEST_PART:
        room = (job.context or size) * 3 // 4
        if not job.task.whole:
            room = int(min(room // (1 + reply_ratio(job)), _longest(job), _LONGEST_SEGMENT // 2))
        parts = split(line.segment, job.source, min(room, size * 3 // 5), force=True)
    elif faults & {"truncation", "omission"} and not job.task.whole:
        parts = split(line.segment, job.source, size // 2, force=False)
    return parts if len(parts) > 1 else []


async def _ask_in_parts(job: Job, method: Method, line: Line, parts: list[Segment]) -> Choice:
    async def ask_for(part: Segment) -> Candidate:
        if not part.has_words:
            return Candidate("parts", part, meaning_risk=0.0)
        own = line_for(job, Item(strip(part), accepted=line.accepted))
        (choice,) = await ask(job, method, [replace(own, fresh=line.fresh, trace=line.trace)])
        best = _best_or_truncated(choice) if job.task.whole else choice.best
        return replace(best, masked=with_outer_space(part, best.masked))

    line.explain(f"Split into {len(parts)} parts, as it was too long for one reply.")
    whole = _join(job, line, await asyncio.gather(*map(ask_for, parts)))
    if job.task.whole and whole.usable:
        return await _summarize_summaries(job, method, line, whole)
    return Choice.only(whole)


def _join(job: Job, line: Line, parts: Sequence[Candidate]) -> Candidate:
    findings = tuple(dict.fromkeys(finding for part in parts for finding in part.findings))
    text = join(line.segment, [part.masked for part in parts], job.target)
    risks = [part.meaning_risk for part in parts if part.meaning_risk is not None]
    doubt = max(risks) if len(risks) == len(parts) else None
    whole = Candidate("parts", text, findings, model=parts[0].model, meaning_risk=doubt)
    if whole.usable and not intact(line.segment, text):
        return replace(whole, masked=place(line.segment, text), findings=(_PLACED, *findings))
    return whole


async def _summarize_summaries(job: Job, method: Method, line: Line, notes: Candidate) -> Choice:
    if len(notes.masked.text) >= 0.9 * len(line.segment.text):
        return Choice.only(replace(notes, findings=(_STUCK,)))
    digest = replace(line.segment, text=notes.masked.text.strip(), masks=notes.masked.masks)
    (last,) = await ask(job, method, [replace(line, segment=digest, sent=digest)])
    if _CUT_PART in notes.findings and _CUT_PART not in last.best.findings:
        return replace(last, best=replace(last.best, findings=(*last.best.findings, _CUT_PART)))
    return last


def _best_or_truncated(choice: Choice) -> Candidate:
    """Return a part's best summary, or failing that, one that the token cap cut off."""
    # It is only a note for the next round, so one that ran on is still of use.
    cut = next((c for c in choice.candidates if c.checks("critical") == {"truncation"}), None)
    return replace(cut, findings=(_CUT_PART,)) if cut and not choice.best.usable else choice.best
