"""Takes a stream of items through a job, a window of passages at a time."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Hashable, Iterable, Sequence
from contextlib import aclosing
from dataclasses import replace
from itertools import chain, islice

from perpend.engine.context import choose_formality, key_hint
from perpend.engine.cues import as_sentences
from perpend.engine.fitting import fit, flag_if_over
from perpend.engine.group import in_passages, with_neighbours
from perpend.engine.job import Item, Job
from perpend.engine.prepare import with_cost_of, with_findings
from perpend.engine.recover import translate
from perpend.errors import InputError
from perpend.masks import Masked
from perpend.quality.placement import is_suspicious_repeat
from perpend.text.remask import portable, remask
from perpend.types import Finding, Result, Usage

_MOST_REMEMBERED = 2000
_REPEATED = Finding(
    "repeated", "major", "The segment before, which says otherwise, reads the same."
)

_Done = list[tuple[Item, list[Result]]]
"""Each item of a passage with its result, or with those of its cues."""
_Firsts = dict[Hashable, asyncio.Future[Result]]
"""The result of the first segment of each identity."""


async def results(job: Job, items: Iterable[Item], total: int = 0) -> AsyncGenerator[Result, None]:
    """A result for each item, in order. `total` is their number, where they come as a stream."""
    job.services.meter.segments += _count_open(items) if isinstance(items, Sequence) else total
    if not job.as_published:
        rest = iter(items)
        head = list(islice(rest, 2))
        if len(head) > 1 and job.pack > 1:  # A lone text is left to its own form of address.
            job = replace(job, formality=choose_formality(job, []))
        items = with_neighbours(job, as_sentences(job, chain(head, rest)))
    previous = None
    async with aclosing(_in_order(job, in_passages(job, items))) as passages:
        async for passage in passages:
            for item, done in passage:
                if previous and item.before and not item.cues:
                    done = [await _retry_if_repeated(job, item, done[0], previous)]
                for cue, previous in zip(item.cues or [item], done, strict=True):
                    yield flag_if_over(job, cue, previous)


async def _in_order(job: Job, passages: Iterable[Sequence[Item]]) -> AsyncGenerator[_Done, None]:
    wanted = job.services.setup.concurrency or job.model.concurrency
    window = min(max(4 * wanted, 64 // job.pack), max(2048, 2 * wanted) // job.pack)
    running: deque[asyncio.Task[_Done]] = deque()
    firsts: _Firsts = {}
    try:
        for passage in passages:
            running.append(asyncio.create_task(_work_on(job, passage, firsts)))
            # Refill in steps, so that batches form from many segments.
            for _ in range(max(window // 4, 1) if len(running) >= window else 0):
                yield await running[0]
                running.popleft()
        while running:
            yield await running[0]
            running.popleft()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


async def _work_on(job: Job, passage: Sequence[Item], firsts: _Firsts) -> _Done:
    if not job.needs.takes_draft and any(item.draft is not None for item in passage):
        raise InputError(f"The strategy {job.strategy} uses no draft.", "Use --strategy refine.")
    meter, count = job.services.meter, sum(_count_open(item.cues or [item]) for item in passage)
    meter.started += count
    whole = await _translate_once_each(job, passage, firsts)
    done = {at: [result] for at, result in enumerate(whole)}
    tight = [at for at, item in enumerate(passage) if _has_bounds(item)]
    fitted = await asyncio.gather(*(fit(job, passage[at], whole[at]) for at in tight))
    done.update(zip(tight, fitted, strict=True))
    meter.finished += count
    return list(zip(passage, done.values(), strict=True))


def _has_bounds(item: Item) -> bool:
    segment = item.segment
    return not item.kept and bool(item.cues or segment.screen or segment.room or segment.max_length)


async def _translate_once_each(job: Job, passage: Sequence[Item], firsts: _Firsts) -> list[Result]:
    """A segment that repeats an earlier one gets its text, so that a file says it in one way."""
    futures, new = [], {}
    for item in passage:
        identity = None if item.kept or item.cues or job.as_published else _identity(item)
        if not (future := firsts.get(identity)):
            future = asyncio.get_running_loop().create_future()
            new[future] = item
            if identity:
                firsts[identity] = future
        futures.append(future)
    for identity in [*islice(firsts, max(len(firsts) - _MOST_REMEMBERED, 0))]:
        del firsts[identity]
    for future, result in zip(new, await translate(job, [*new.values()]), strict=True):
        future.set_result(result)
    return [
        future.result() if new.get(future) is item else _copy(await asyncio.shield(future), item)
        for item, future in zip(passage, futures, strict=True)
    ]


def _identity(item: Item) -> Hashable:
    """Return a key that two segments share only if one translation serves both."""
    segment = item.segment
    masks = tuple(mask.kind if mask.verbatim else mask.shown for mask in segment.masks)
    key = key_hint(segment) if len(segment.prose.split()) == 1 else ""
    times = segment.screen and (segment.screen.start, segment.screen.seconds)
    facts = segment.role, segment.speaker, segment.note, segment.plural, segment.max_length
    box = segment.room and segment.id  # Each has a box of its own to fit.
    given = item.draft, item.reference, item.accepted, item.earlier
    return segment.text, masks, key, times, box, segment.findings, facts, given


def _copy(first: Result, item: Item) -> Result:
    def with_own_masks(text: Masked) -> Masked:
        return remask(item.segment, portable(first.segment, text))

    return replace(
        first,
        segment=item.segment,
        masked=first.masked and with_own_masks(first.masked),
        candidates=tuple(replace(c, masked=with_own_masks(c.masked)) for c in first.candidates),
        usage=Usage(),
        reused=first.usage + first.reused,
    )


def _count_open(items: Sequence[Item]) -> int:
    return sum(not item.kept for item in items)


async def _retry_if_repeated(job: Job, item: Item, result: Result, previous: Result) -> Result:
    """Return the result, or if it repeats the one before, a new one made without neighbours."""
    # A model may translate the neighbour that it was shown.
    if not is_suspicious_repeat(result.source, result.text, previous.source, previous.text):
        return result
    (alone,) = await translate(job, [replace(item, before="", after="", so_far=())])
    alone = with_cost_of([result], alone)
    if not is_suspicious_repeat(alone.source, alone.text, previous.source, previous.text):
        return alone
    return with_findings(alone, [_REPEATED], item)
