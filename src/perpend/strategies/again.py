"""Translate again: a baseline without any method (arXiv:2506.04521)."""

from collections.abc import Sequence

from perpend.strategies.base import Choice, Run, needs
from perpend.types import Candidate, Segment


@needs("again")
async def again(segment: Segment, run: Run) -> Choice:
    """Ask for a better draft than the user's (one call), or than the model's own (two)."""
    if run.given_draft is not None:
        return Choice.only(await ask_again(run, run.given_draft))
    first = await run.draft()
    second = await ask_again(run, first.text)
    return Choice(second if second.usable or run.faithful else first, (first, second))


async def ask_again(run: Run, draft: str, problems: Sequence[str] = ()) -> Candidate:
    """Show a draft, with what is wrong with it if that is known."""
    shown = run.masked(draft)[: 2 * len(run.text) + 200] or "(empty)"
    question = run.render("draft", knowledge={}, previous=shown, problems=problems)
    return await run.generate("repair" if problems else "again", question)
