"""Multi-Aspect Prompting and Selection (He et al., arXiv:2305.04118), and its variants."""

from asyncio import gather
from functools import partial

from perpend.strategies.base import ASPECTS, Aspect, Choice, Run, needs
from perpend.types import Candidate, Knowledge, Segment

_MINING = tuple(f"mine:{aspect}" for aspect in ASPECTS)
_needs = partial(needs, takes_draft=False, surveys=True)


@_needs(*_MINING)
async def maps(segment: Segment, run: Run) -> Choice:
    """Mine three aspects, draft with each and with none, select. Seven calls."""
    return await run.select(await gather(run.draft(), *(guided(run, a) for a in ASPECTS)))


@_needs(*_MINING, "draft:all")
async def three_in_one(segment: Segment, run: Run) -> Choice:
    """Mine three aspects and draft once with all of them. Four calls."""
    return Choice.only(await _with_all(run))


@_needs(*_MINING, "draft:all")
async def maps_plus(segment: Segment, run: Run) -> Choice:
    """MAPS with the three-in-one draft in its pool. Eight calls."""
    drafts = (run.draft(), *(guided(run, a) for a in ASPECTS), _with_all(run))
    return await run.select(await gather(*drafts))


@_needs("mine:json")
async def maps_json(segment: Segment, run: Run) -> Choice:
    """MAPS with all mining in one JSON call. Five calls."""
    baseline, mined = await gather(run.draft(), run.mine("json"))
    parts = {aspect: Knowledge(**{aspect: getattr(mined, aspect)}) for aspect in ASPECTS}
    drafts = await gather(*(_draft_with(run, a, part) for a, part in parts.items()))
    return await run.select([baseline, *drafts])


async def guided(run: Run, aspect: Aspect) -> Candidate | None:
    """Mine one aspect and draft with it, without waiting for the other two."""
    return await _draft_with(run, aspect, await run.mine(aspect))


async def _draft_with(run: Run, aspect: Aspect, knowledge: Knowledge) -> Candidate | None:
    if knowledge or run.faithful:
        return await run.draft(aspect, knowledge)
    run.explain(f"No draft with {aspect}: the model gave nothing usable.")
    return None


async def _with_all(run: Run) -> Candidate:
    keywords, topics, demonstration = await gather(*map(run.mine, ASPECTS))
    return await run.draft("three-in-one", keywords | topics | demonstration)
