"""A text too long for the model is summarized in parts, and then the parts' summaries are."""

import asyncio
from dataclasses import replace

from perpend.engine.job import Item, Job
from perpend.engine.stages import (
    SHORTEST_PART,
    Work,
    faults,
    following,
    joined,
    parts_of,
    trimmed,
    worded,
)
from perpend.models.base import estimate_tokens
from perpend.remask import unmasked
from perpend.types import Finding, Result

_CUT_PART = Finding("truncation", "major", "The summary of one part ran into the token limit.")
_STUCK = Finding("overflow", "critical", "The summaries of the parts are no shorter.")


def bare(work: Work) -> Work:
    """A summary owes its source no address or placeholder."""
    return lambda job, item: work(job, replace(item, segment=unmasked(item.segment)))


def condensed(work: Work) -> Work:
    async def stage(job: Job, item: Item) -> Result:
        size = estimate_tokens(item.segment.text)
        if not job.model.chat and size > (job.context or size):  # It would read only the start.
            return await in_rounds(job, item, size)
        whole = await work(job, item)
        if "overflow" in faults(whole.findings) and size > SHORTEST_PART:
            return following(whole, await in_rounds(job, item, size))
        return whole

    async def in_rounds(job: Job, item: Item, size: int) -> Result:
        parts = parts_of(job, item, min((job.context or size) * 3 // 4, size * 3 // 5))
        done = await asyncio.gather(*(worded(trimmed(stage))(job, part) for part in parts))
        notes = joined(job, item, list(map(_even_if_cut, done)))
        if notes.masked is None:
            return notes
        if len(notes.masked.text) >= 0.9 * len(item.segment.text):
            return replace(notes, status="failed", masked=None, findings=(_STUCK,), risk=1.0)
        digest = replace(item.segment, text=notes.masked.text.strip(), masks=notes.masked.masks)
        last = following(notes, await stage(job, replace(item, segment=digest)))
        if _CUT_PART in notes.findings and last.masked and _CUT_PART not in last.findings:
            last = replace(last, status="flagged", findings=(*last.findings, _CUT_PART))
        return replace(last, segment=item.segment)

    return stage


def _even_if_cut(part: Result) -> Result:
    """A part's summary is only a note for the next round, so one that ran on is still of use."""
    cut = next((c for c in part.candidates if faults(c.findings) == {"truncation"}), None)
    return (
        replace(part, masked=cut.masked, findings=(_CUT_PART,)) if cut and not part.masked else part
    )
