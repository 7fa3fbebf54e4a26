"""Takes items through the job's stack of stages, a window of passages at a time."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from dataclasses import replace

from perpend.engine.cues import as_sentences, shared_out
from perpend.engine.fitting import fitted, flagged_if_over
from perpend.engine.job import Item, Job, strategy_name
from perpend.engine.passages import in_passages, with_neighbours
from perpend.engine.stages import (
    Work,
    deliberate,
    divided,
    following,
    guided,
    in_whole_words,
    remembered,
    repaired,
    retried,
    trimmed,
    verified,
    with_findings,
    worded,
)
from perpend.engine.summaries import bare, condensed
from perpend.errors import InputError
from perpend.quality.placement import repeats
from perpend.types import Finding, Result

_REPEATED = Finding(
    "repeated", "major", "The segment before, which says otherwise, reads the same."
)


def stack(job: Job) -> Work:
    """What surrounds the strategy. The papers have none of it."""
    if job.as_published:
        work = worded(retried(trimmed(deliberate)))
    else:
        parts = condensed if job.task.whole else divided
        drafted = verified(parts(guided(repaired(deliberate))))
        work = worded(remembered(retried(trimmed(in_whole_words(drafted)))))
    return bare(work) if job.task.whole else work


async def results(job: Job, items: Iterable[Item], total: int = 0) -> AsyncGenerator[Result, None]:
    """A result for each item, in order. `total` is their number, where they come as a stream."""
    job.services.meter.segments += _open(items) if isinstance(items, Sequence) else total
    if not job.as_published:
        items = with_neighbours(job, as_sentences(job, items))
    previous = None
    async with aclosing(_worked(job, in_passages(job, items))) as worked:
        async for item, done in worked:
            if previous and item.before and not item.cues:
                done = [await _told_apart(job, item, done[0], previous)]
            for cue, previous in zip(item.cues or [item], done, strict=True):
                yield flagged_if_over(job, cue, previous)


async def _worked(
    job: Job, passages: Iterable[Sequence[Item]]
) -> AsyncGenerator[tuple[Item, list[Result]], None]:
    work = stack(job)
    wanted = job.services.setup.concurrency or job.model.concurrency
    window = min(max(4 * wanted * job.pack, 64), max(2048, 2 * wanted))
    running: deque[tuple[Item, asyncio.Task[list[Result]]]] = deque()
    try:
        for passage in passages:
            running += ((item, asyncio.create_task(_unit(job, work, item))) for item in passage)
            # Refill in steps, so that batches form from many segments.
            for _ in range(window // 4 if len(running) >= window else 0):
                yield running[0][0], await running[0][1]
                running.popleft()
        while running:
            yield running[0][0], await running[0][1]
            running.popleft()
    finally:
        job.drafts.cancel()
        job.mining.cancel()
        for _, task in running:
            task.cancel()
        await asyncio.gather(*(task for _, task in running), return_exceptions=True)


async def _unit(job: Job, work: Work, item: Item) -> list[Result]:
    """The result of a segment, or those of a sentence's cues."""
    meter, count = job.services.meter, _open(item.cues or [item])
    if item.draft is not None and not getattr(job.strategy, "takes_draft", True):
        raise InputError(
            f"The strategy {strategy_name(job.strategy)} uses no draft.", "Use --strategy refine."
        )
    meter.started += count
    whole = item.kept or await work(job, item)
    done = shared_out(job, item, whole) if item.cues else [whole]
    if done is None:
        singly = (_ready(cue.kept) if cue.kept else work(job, cue) for cue in item.cues)
        first, *rest = await asyncio.gather(*singly)
        done = [first if item.cues[0].kept else following(whole, first), *rest]
    done = await fitted(job, item.cues or [item], done)
    meter.finished += count
    return done


def _open(items: Sequence[Item]) -> int:
    return sum(not item.kept for item in items)


async def _ready(result: Result) -> Result:
    return result


async def _told_apart(job: Job, item: Item, result: Result, previous: Result) -> Result:
    """A model may translate the neighbour that it was shown. Then it is asked without any."""
    if not repeats(result.source, result.text, previous.source, previous.text):
        return result
    alone = following(result, await stack(job)(job, replace(item, before="", after="")))
    if not repeats(alone.source, alone.text, previous.source, previous.text):
        return alone
    return with_findings(alone, [_REPEATED], item)
