"""Multi-Aspect Prompting and Selection (He et al., arXiv:2305.04118), and its variants."""

from asyncio import gather
from collections.abc import Sequence
from functools import partial

from perpend.strategies.needs import needs
from perpend.strategies.passage import ASPECTS, Aspect, Choice, Passage, PassageRun
from perpend.types import Candidate, Knowledge

Drafts = Sequence[Candidate | None]
"""One kind of draft, for each line of a passage that has one."""

_MINING = tuple(f"mine:{aspect}" for aspect in ASPECTS)
_needs = partial(needs, takes_draft=False, surveys=True, takes_passage=True)


@_needs(*_MINING)
async def maps(passage: Passage, run: PassageRun) -> list[Choice]:
    """Mine three aspects, draft with each and with none, select. Seven calls."""
    mined = await run.mine(passage, *ASPECTS)
    return await select_each(passage, run, await _four_drafts(passage, run, mined))


@_needs(*_MINING, "draft:all")
async def three_in_one(passage: Passage, run: PassageRun) -> list[Choice]:
    """Mine three aspects and draft once with all of them. Four calls."""
    mined = await run.mine(passage, *ASPECTS)
    return [Choice.only(draft) for draft in await run.draft(passage, "three-in-one", mined)]


@_needs(*_MINING, "draft:all")
async def maps_plus(passage: Passage, run: PassageRun) -> list[Choice]:
    """MAPS with the three-in-one draft in its pool. Eight calls."""
    mined = await run.mine(passage, *ASPECTS)
    four, fifth = await gather(
        _four_drafts(passage, run, mined), run.draft(passage, "three-in-one", mined)
    )
    return await select_each(passage, run, [*four, fifth])


@_needs("mine:json")
async def maps_json(passage: Passage, run: PassageRun) -> list[Choice]:
    """MAPS with all mining in one JSON call. Five calls."""
    mined = await run.mine(passage, "json")
    return await select_each(passage, run, await _four_drafts(passage, run, mined))


async def draft_with(
    passage: Passage, run: PassageRun, aspect: Aspect, mined: Sequence[Knowledge]
) -> Drafts:
    """A draft with one aspect, for each line that has knowledge of it."""
    known = {}
    for line, knowledge in zip(passage, mined, strict=True):
        if knowledge.only(aspect) or run.options.faithful:
            known[line] = knowledge.only(aspect)
        else:
            line.explain(f"No draft with {aspect}: the model gave nothing usable.")
    drafts = dict(zip(known, await run.draft([*known], aspect, [*known.values()]), strict=True))
    return [drafts.get(line) for line in passage]


async def select_each(passage: Passage, run: PassageRun, kinds: Sequence[Drafts]) -> list[Choice]:
    """Each line's pick among its drafts of all kinds."""
    return await gather(*map(run.select, passage, zip(*kinds, strict=True)))


async def _four_drafts(
    passage: Passage, run: PassageRun, mined: Sequence[Knowledge]
) -> list[Drafts]:
    guided = (draft_with(passage, run, aspect, mined) for aspect in ASPECTS)
    return await gather(run.draft(passage), *guided)
