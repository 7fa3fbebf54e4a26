"""Translate again: a baseline without any method (arXiv:2506.04521)."""

from asyncio import gather
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from perpend.prompts.render import NO_GUIDE
from perpend.prompts.shots import readdressing_shots
from perpend.strategies.needs import needs
from perpend.strategies.passage import Choice, Line, Passage, PassageRun
from perpend.types import Candidate, Example


@needs("again", takes_passage=True)
async def again(passage: Passage, run: PassageRun) -> list[Choice]:
    """Ask for a better draft than the user's (one call), or than the model's own (two)."""
    return await improve_drafts(passage, run, ask_again)


async def improve_drafts(
    passage: Passage,
    run: PassageRun,
    improve: Callable[[Line, PassageRun, str], Awaitable[Candidate]],
) -> list[Choice]:
    """What `improve` makes of the user's draft of each line, or else of the model's own."""
    undrafted = [line for line in passage if line.draft is None]
    own = dict(zip(undrafted, await run.draft(undrafted), strict=True))

    async def choose(line: Line) -> Choice:
        if line.draft is not None:
            return Choice.only(await improve(line, run, line.draft))
        first = own[line]
        second = await improve(line, run, first.text)
        keep_first = first.usable and not second.usable and not run.options.faithful
        return Choice(first if keep_first else second, (first, second))

    return await gather(*map(choose, passage))


async def ask_again(line: Line, run: PassageRun, draft: str) -> Candidate:
    shown = line.masked(draft)[: 2 * len(line.sent.text) + 200] or "(empty)"
    question = run.prompts.render("draft", line.sent.text, previous=shown)
    return await run.generate(line, "again", question)


async def readdress(line: Line, run: PassageRun, draft: Candidate) -> Candidate:
    """The same draft in its file's form of address. A new draft mostly says it worse."""
    guide = line.guide
    ask = partial(run.prompts.render, "readdress", formality=guide.formality, pronoun=guide.pronoun)
    shots = [
        Example(ask(e.source), e.target) for e in readdressing_shots(run.target, guide.formality)
    ]
    question, bare = ask(line.masked(draft.text)), replace(line, guide=NO_GUIDE)
    written = await run.generate(bare, "repair", question, shots=shots)
    if not written.usable:
        return replace(written, origin="readdressed")
    checked = run.check(line, "readdressed", written.text)
    # A model is sure of whatever it copies.
    return replace(checked, model=written.model, logprob=draft.logprob)
