"""Makes subtitles fit their time and their lines, and flags those that still do not."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from perpend.engine.cues import PAUSES, as_one, shared_out
from perpend.engine.guidance import room_of
from perpend.engine.job import Item, Job
from perpend.engine.run import SegmentRun
from perpend.engine.stages import (
    checked_meaning,
    following,
    guided,
    in_whole_words,
    trimmed,
    with_findings,
)
from perpend.quality.base import Pair
from perpend.strategies.base import Choice
from perpend.strategies.condense import condense
from perpend.types import Finding, Result

_AIMS = (0.95, 0.7)
"""The share of the room that each try asks for."""


async def fitted(job: Job, cues: Sequence[Item], drafts: list[Result]) -> list[Result]:
    """The results of a sentence's cues. It is condensed by clauses: whole, it loses too much."""
    if not (job.condenses and _over(job, cues, drafts)):
        return drafts
    clauses = (_condensed(job, cues[each], drafts[each]) for each in _clauses(drafts))
    return [result for clause in await asyncio.gather(*clauses) for result in clause]


def flagged_if_over(job: Job, cue: Item, result: Result) -> Result:
    found = _findings(job, cue, result)
    return with_findings(result, found, cue) if found else result


async def _condensed(job: Job, cues: Sequence[Item], drafts: list[Result]) -> list[Result]:
    """A shorter text is taken if more of its cues fit, and it still means the same."""
    text = (" " * job.target.spaced).join(each.text for each in drafts)
    whole = as_one(job, cues) if len(cues) > 1 else cues[0]
    whole, best = replace(whole, draft=text, before="", after=""), list(drafts)
    known = {finding.check for each in drafts for finding in each.findings} - {"meaning"}
    for aim in _AIMS:
        if not (over := _over(job, cues, best)):
            break
        new = await trimmed(in_whole_words(guided(partial(_shorter, aim))))(job, whole)
        if gains := _is_sound(new, known) and _over(job, cues, _shared(job, whole, new)) < over:
            new = await checked_meaning(job, whole, new, why=False)
        if gains and _is_sound(new, known):
            best = list(map(_replaced, best, _shared(job, whole, new)))
            continue
        best[0] = following(new, best[0])
        if new.meaning_risk is not None:  # A still shorter text would lose still more.
            break
    return best


async def _shorter(aim: float, job: Job, item: Item) -> Result:
    run = SegmentRun(job, item)
    room = min(room_of(job, item), len(item.draft or ""))
    return run.result(Choice.only(await condense(run, item.draft or "", int(aim * room))))


def _shared(job: Job, whole: Item, result: Result) -> list[Result]:
    return shared_out(job, whole, result) or [] if whole.cues else [result]


def _replaced(old: Result, new: Result) -> Result:
    new = replace(new, reasons=("Condensed to fit its time and lines.",), knowledge=old.knowledge)
    return replace(following(old, new), candidates=(*old.candidates, *new.candidates))


def _clauses(cues: Sequence[Result]) -> Iterator[slice]:
    start = 0
    for end, cue in enumerate(cues, 1):
        if end == len(cues) or (cue.source[-1:] in PAUSES and cue.text[-1:] in PAUSES):
            yield slice(start, end)
            start = end


def _findings(job: Job, cue: Item, result: Result) -> Sequence[Finding]:
    if not (cue.segment.screen and result.masked) or result.status == "kept":
        return ()
    return job.cue_checker(Pair(cue.segment, result.masked, job.source, job.target))


def _over(job: Job, cues: Sequence[Item], results: Sequence[Result]) -> int:
    """How many cues do not fit. A text that could not be shared out fits none."""
    if not results:
        return len(cues)
    return sum(
        any(finding.check not in cue.accepted for finding in _findings(job, cue, result))
        for cue, result in zip(cues, results, strict=True)
    )


def _is_sound(result: Result, known: set[str]) -> bool:
    grave = {finding.check for finding in result.findings if finding.severity != "minor"}
    return result.masked is not None and grave <= known
