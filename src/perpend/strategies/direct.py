"""One plain call."""

from perpend.strategies.needs import needs
from perpend.strategies.passage import Choice, Passage, PassageRun


@needs(takes_draft=False, takes_passage=True)
async def direct(passage: Passage, run: PassageRun) -> list[Choice]:
    """Zero-shot, or k-shot from the user's examples. One model call."""
    return [Choice.only(draft) for draft in await run.draft(passage)]
