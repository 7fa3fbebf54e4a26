"""The reranking baseline of MAPS (He et al., arXiv:2305.04118)."""

from asyncio import gather

from perpend.strategies.base import Choice, Run, needs
from perpend.types import Segment


@needs(takes_draft=False)
async def rerank(segment: Segment, run: Run) -> Choice:
    """The baseline and three samples, then selection. Four calls, plus the selector's."""
    return await run.select(await gather(run.draft(), *map(run.sample, (1, 2, 3))))
