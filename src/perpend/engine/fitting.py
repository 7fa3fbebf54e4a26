"""Gives each cue its part of a sentence, and makes a text fit its cue or box, or else flags it."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from perpend.engine.cues import PAUSES, join_cues, room_of, shares
from perpend.engine.job import Item, Job
from perpend.engine.prepare import line_for, with_cost_of, with_findings
from perpend.engine.recover import translate
from perpend.engine.run import JobRun
from perpend.masks import Masked
from perpend.quality.base import Pair
from perpend.strategies.condense import condense
from perpend.types import REVIEW_CHECKS, Finding, Result, status_of

_AIMS = (0.95, 0.7)
"""The share of the room that each try asks for."""


async def fit(job: Job, sentence: Item, whole: Result) -> list[Result]:
    """The item's result, or those of its cues. A sentence is condensed clause by clause."""
    cues, drafts = sentence.cues or [sentence], _share_out(job, sentence, whole)
    if not drafts:
        singly = await asyncio.gather(*(translate(job, [cue]) for cue in cues))
        drafts = [each[0] for each in singly]
        drafts[0] = drafts[0] if cues[0].kept else with_cost_of([whole], drafts[0])
    if not (job.condenses and _count_over(job, cues, drafts)):
        return drafts
    clauses = (_condense(job, cues[each], drafts[each]) for each in _clauses(drafts))
    return [result for clause in await asyncio.gather(*clauses) for result in clause]


def flag_if_over(job: Job, cue: Item, result: Result) -> Result:
    found = _findings(job, cue, result)
    return with_findings(result, found, cue) if found else result


def _share_out(job: Job, sentence: Item, result: Result) -> list[Result]:
    """A result for each cue. Empty if the sentence failed, or a share would break its cue."""
    if not sentence.cues:
        return [result]
    cues = [item.segment for item in sentence.cues]
    texts = shares(job, sentence, result.masked) if result.masked else None
    if not texts or not all(map(partial(_is_usable, job), sentence.cues, texts)):
        return []
    drafts = [(c, shares(job, sentence, c.masked)) for c in result.candidates]
    both = [cue.shown + share.shown for cue, share in zip(cues, texts, strict=True)]
    spent, reused = result.usage.shares(len(cues)), result.reused.shares(len(cues))
    reason = f"Translated as one sentence, from cue {cues[0].id} to cue {cues[-1].id}."
    done = []
    for at, (cue, share) in enumerate(zip(cues, texts, strict=True)):
        findings = tuple(
            f for f in result.findings if f.quote in both[at] or not any(f.quote in b for b in both)
        )
        done.append(
            replace(
                result,
                segment=cue,
                masked=share,
                status=status_of(findings),
                findings=findings,
                candidates=tuple(replace(c, masked=own[at]) for c, own in drafts if own),
                reasons=(reason, *result.reasons),
                usage=spent[at],
                reused=reused[at],
            )
        )
    return done


def _is_usable(job: Job, cue: Item, text: Masked) -> bool:
    run, line = JobRun(job), line_for(job, cue)
    return status_of(run.findings(line, run.pair(line, text))) != "failed"


async def _condense(job: Job, cues: Sequence[Item], drafts: list[Result]) -> list[Result]:
    """Return the cues' results, shortened if more of them then fit and the meaning is kept."""
    text = (" " if job.target.spaced else "").join(each.text for each in drafts)
    whole = join_cues(job, cues) if len(cues) > 1 else cues[0]
    whole, best = replace(whole, draft=text, before="", after="", so_far=()), list(drafts)
    known = {finding.check for each in drafts for finding in each.findings} - {*REVIEW_CHECKS}
    for aim in _AIMS:
        if not (over := _count_over(job, cues, best)):
            break
        room = room_of(job, whole) or whole.segment.limit_for(drafts[0].masked or Masked(""))
        method = partial(condense, room=int(aim * min(room, len(text))))
        (new,) = await translate(replace(job, memory=None), [whole], method)
        grave = _grave_checks(new)
        shorter = _share_out(job, whole, new) if new.masked and grave <= known else []
        if shorter and _count_over(job, cues, shorter) < over:
            best = list(map(_replace, best, shorter))
            continue
        best[0] = with_cost_of([new], best[0])
        if "meaning" in grave:  # A still shorter text would lose still more.
            break
    return best


def _replace(old: Result, new: Result) -> Result:
    new = replace(new, reasons=("Condensed to fit its place.",), knowledge=old.knowledge)
    return replace(with_cost_of([old], new), candidates=(*old.candidates, *new.candidates))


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


def _grave_checks(result: Result) -> set[str]:
    return {finding.check for finding in result.findings if finding.severity != "minor"}


def _count_over(job: Job, cues: Sequence[Item], results: Sequence[Result]) -> int:
    return sum(
        any(finding.check not in cue.accepted for finding in _findings(job, cue, result))
        or (result.status == "flagged" and not cue.kept and "length" in _grave_checks(result))
        for cue, result in zip(cues, results, strict=True)
    )
