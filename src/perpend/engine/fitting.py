"""Makes subtitles fit their time and their lines, and flags those that still do not."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from perpend.engine.cues import shares
from perpend.engine.guidance import room_of
from perpend.engine.job import Item, Job
from perpend.engine.run import SegmentRun
from perpend.engine.stages import (
    Work,
    checked_meaning,
    following,
    guided,
    in_whole_words,
    trimmed,
    with_findings,
)
from perpend.masks import Masked
from perpend.quality.base import Pair
from perpend.strategies.base import Choice
from perpend.strategies.condense import condense
from perpend.types import Finding, Result

_AIMS = (0.9, 0.7)
"""The share of the room that each try asks for. Models overshoot, and lines never break even."""


def fitted(work: Work) -> Work:
    """A shorter text replaces the draft if more of its cues fit, and it still means the same."""

    async def stage(job: Job, item: Item) -> Result:
        result = draft = await work(job, item)
        for aim in _AIMS if job.condenses and draft.masked and room_of(job, item) else ():
            if not (over := _cues_over(job, item, result)):
                break
            shorten = trimmed(in_whole_words(guided(partial(_shorter, aim))))
            new = await shorten(job, replace(item, draft=draft.text, before="", after=""))
            better = _no_worse(new, draft) and _cues_over(job, item, new) < over
            if better:
                new = await checked_meaning(job, item, new, why=False)
            tried = (*result.candidates, *new.candidates)
            if better and _no_worse(new, draft):
                new = replace(new, knowledge=draft.knowledge, reasons=("Condensed to fit.",))
                result = replace(following(result, new), candidates=tried)
            else:
                result = replace(following(new, result), candidates=tried)
        return result

    return stage


def flagged_if_over(job: Job, cue: Item, result: Result) -> Result:
    found = result.masked and result.status != "kept" and _findings(job, cue, result.masked)
    return with_findings(result, found, cue) if found else result


async def _shorter(aim: float, job: Job, item: Item) -> Result:
    run = SegmentRun(job, item)
    room = min(room_of(job, item), len(item.draft or ""))
    return run.result(Choice.only(await condense(run, item.draft or "", int(aim * room))))


def _findings(job: Job, cue: Item, text: Masked) -> Sequence[Finding]:
    if not cue.segment.screen:
        return ()
    return job.cue_checker(Pair(cue.segment, text, job.source, job.target))


def _cues_over(job: Job, item: Item, result: Result) -> int:
    cues = item.cues or (item,)
    texts = result.masked and (shares(job, item, result.masked) if item.cues else [result.masked])
    return sum(
        any(finding.check not in cue.accepted for finding in _findings(job, cue, texts[at]))
        if texts
        else 1
        for at, cue in enumerate(cues)
    )


def _no_worse(new: Result, draft: Result) -> bool:
    """It is meant to be short, so only a model can tell whether it leaves out too much."""
    had = {"omission", *(finding.check for finding in draft.findings)} - {"meaning"}
    grave = {finding.check for finding in new.findings if finding.severity != "minor"}
    return new.masked is not None and grave <= had
