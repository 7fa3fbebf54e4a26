"""The default method: draft with the brief (MAPS), then find and mend errors (DTG)."""

from asyncio import gather
from collections.abc import Sequence

from perpend.strategies.direct import direct
from perpend.strategies.dtg import dtg
from perpend.strategies.escalation import escalate
from perpend.strategies.needs import needs
from perpend.strategies.passage import Choice, Passage, PassageRun
from perpend.strategies.review import review


@needs(takes_draft=False, surveys=True, published=False, takes_passage=True)
async def auto(passage: Passage, run: PassageRun) -> Sequence[Choice]:
    """One call drafts a passage and one reviews it. A third looks at the rewrites, if any."""
    if not run.options.translates:
        return await (dtg if run.follows("dtg") else direct)(passage, run)
    if run.chat:
        choices = await direct(passage, run)
    else:
        choices = await gather(*(escalate(line, run) for line in passage))
    if run.options.effort == "low" or not run.review_form:
        return choices
    choices = await review(passage, run, choices)
    return await _with_maps(passage, run, choices) if run.options.effort == "high" else choices


async def _with_maps(passage: Passage, run: PassageRun, choices: list[Choice]) -> list[Choice]:
    """The lines that are still flagged get a draft with mined knowledge, which is reviewed too."""
    by_line = dict(zip(passage, choices, strict=True))
    doubted = [x for x in passage if by_line[x].best.checks("major") - {"question"}]
    if not (doubted and run.chat):
        return choices
    drafts = await run.draft(doubted, "three-in-one", await run.mine(doubted, "json"))
    others = await review(doubted, run, [*map(Choice.only, drafts)])
    for line, other in zip(doubted, others, strict=True):
        best, new = by_line[line].best, other.best
        if new.meaning_risk is not None and not new.checks("major", "critical") - {"question"}:
            line.explain(f"Chose {new.origin}: it is the only draft that passed the review.")
            best = new if new.text != best.text else best
        by_line[line] = Choice(best, (*by_line[line].candidates, *other.candidates))
    return [*by_line.values()]
