"""The reranking baseline of MAPS (He et al., arXiv:2305.04118)."""

from asyncio import gather

from perpend.strategies.maps import select_each
from perpend.strategies.needs import needs
from perpend.strategies.passage import Choice, Passage, PassageRun


@needs(takes_draft=False, takes_passage=True)
async def rerank(passage: Passage, run: PassageRun) -> list[Choice]:
    """The baseline and three samples, then selection. Four calls, plus the selector's."""
    samples = (run.draft(passage, f"sample{number}", sample=number) for number in (1, 2, 3))
    return await select_each(passage, run, await gather(run.draft(passage), *samples))
