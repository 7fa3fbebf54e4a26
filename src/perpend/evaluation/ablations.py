"""The strategies that only experiments need: ablations of MAPS, and baselines of equal cost."""

from asyncio import gather
from collections.abc import Callable
from functools import partial

from perpend.masks import Masked
from perpend.strategies.base import ASPECTS, Aspect, Choice, Run, Strategy, needs
from perpend.types import Candidate, Segment

Maker = Callable[[int | None, int], Strategy]
"""Makes a strategy from a number of calls, where one is asked for, and a run counted from 0."""


async def _draft_with(run: Run, aspect: Aspect) -> Candidate | None:
    """Return a draft with one kind of knowledge, or None if none was mined."""
    knowledge = await run.mine(aspect)
    return await run.draft(aspect, knowledge) if knowledge or run.faithful else None


def _single_aspect(aspect: Aspect, calls: int | None, turn: int) -> Strategy:
    """Return the strategy that drafts once, with one kind of knowledge."""

    @needs(f"mine:{aspect}")
    async def alone(segment: Segment, run: Run) -> Choice:
        return Choice.only(await _draft_with(run, aspect) or await run.draft())

    return alone


def _maps_without(aspect: Aspect, calls: int | None, turn: int) -> Strategy:
    """Return MAPS's Table 3: a plain sample, another on each run, replaces one guided draft."""

    @needs(*(f"mine:{each}" for each in ASPECTS))
    async def without(segment: Segment, run: Run) -> Choice:
        drafts = (run.sample(turn + 1) if a == aspect else _draft_with(run, a) for a in ASPECTS)
        return await run.select(await gather(run.draft(), *drafts))

    return without


def _rerank_with(aspect: Aspect, calls: int | None, turn: int) -> Strategy:
    """Return MAPS's Table 10: four samples from the prompt with one kind of knowledge."""

    @needs(f"mine:{aspect}")
    async def rerank_with(segment: Segment, run: Run) -> Choice:
        knowledge = await run.mine(aspect)
        samples = (run.sample(4 * turn + number, knowledge) for number in range(1, 5))
        return await run.select(await gather(*samples))

    return rerank_with


def _sampling(calls: int | None, turn: int) -> Strategy:
    """Return the strategy that picks among the baseline and as many samples as calls allow."""
    count = (calls or 4) - 1

    async def sampling(segment: Segment, run: Run) -> Choice:
        samples = (run.sample(count * turn + number + 1) for number in range(count))
        return await run.select(await gather(run.draft(), *samples))

    return sampling


def _again(calls: int | None, turn: int) -> Strategy:
    """Return the strategy that asks again and again for better, and keeps the last usable."""

    @needs("again")
    async def again(segment: Segment, run: Run) -> Choice:
        drafts = [best := await run.draft()]
        for _ in range((calls or 2) - 1):
            drafts.append(await run.again(best))
            best = drafts[-1] if drafts[-1].usable else best
        return Choice(best, tuple(drafts))

    return again


def _unrefined(calls: int | None, turn: int) -> Strategy:
    async def unrefined(segment: Segment, run: Run) -> Choice:
        return Choice.only(Candidate("draft", Masked(run.given_draft or "")))

    return unrefined


ABLATIONS: dict[str, Maker] = {
    **{aspect: partial(_single_aspect, aspect) for aspect in ASPECTS},
    **{f"maps-without-{aspect}": partial(_maps_without, aspect) for aspect in ASPECTS},
    **{f"rerank-{aspect}": partial(_rerank_with, aspect) for aspect in ASPECTS},
    "sampling": _sampling,
    "again": _again,
    "unrefined": _unrefined,
}
TAKE_CALLS = ("sampling", "again")
TAKE_RUNS = tuple(n for n in ABLATIONS if n.startswith(("maps-without-", "rerank-", "sampling")))
