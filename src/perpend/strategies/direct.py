"""One plain call."""

from perpend.strategies.base import Choice, Run, needs
from perpend.types import Segment


@needs(takes_draft=False)
async def direct(segment: Segment, run: Run) -> Choice:
    """Zero-shot, or k-shot from the user's examples. One model call."""
    return Choice.only(await run.draft())
