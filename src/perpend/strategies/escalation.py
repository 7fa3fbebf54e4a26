"""For a model that reads no prompt: two drafts, then MAPS by aspects while they differ."""

from asyncio import gather

from perpend.quality.doubt import LABEL_SIZE, THRESHOLDS, Doubt, doubt
from perpend.quality.text import size
from perpend.strategies.maps import draft_with
from perpend.strategies.passage import Aspect, Choice, Line, PassageRun
from perpend.types import Candidate

# In the order of what they add on the paper's recordings, each with a multiple of the threshold.
_STEPS: tuple[tuple[Aspect, int], ...] = (("demonstration", 1), ("keywords", 2), ("topics", 4))
# More knowledge only lengthens the prompt; the engine splits such a segment or gives it up.
_BEYOND_HELP = {"overflow", "refused", "no-reply", "truncation"}


async def escalate(line: Line, run: PassageRun) -> Choice:
    """Return the best draft of a line, adding drafts while they differ. At most eight calls."""
    # Such a model's drafts are cheap, and two that differ are the best sign of an error.
    threshold = THRESHOLDS[run.options.effort]
    if run.options.effort == "high" or size(line.segment.prose) > LABEL_SIZE:
        first, second = await gather(run.draft([line]), run.draft([line], "sample1", sample=1))
        drafts = first + second
    else:
        drafts = await run.draft([line])
        left = await _doubt(line, drafts, run)
        if left.value >= threshold and not _beyond_help(drafts):
            line.explain(f"Drafted again: {left.reason}.")
            drafts += await run.draft([line], "sample1", sample=1)
    for aspect, multiple in () if _beyond_help(drafts) else _STEPS:
        left = await _doubt(line, drafts, run)
        if left.value < threshold * multiple:
            break
        line.explain(f"Escalated to a draft with {aspect}: {left.reason}.")
        mined = await run.mine([line], aspect)
        drafts += filter(None, await draft_with([line], run, aspect, mined))
    return await run.select(line, drafts)


async def _doubt(line: Line, drafts: list[Candidate], run: PassageRun) -> Doubt:
    """Return the doubt that is left, by each estimator's risk for the draft that it likes best."""
    risks = [await run.estimates(line, draft) for draft in drafts if draft.usable]
    return doubt(line.segment, drafts, [min(each) for each in zip(*risks, strict=True)])


def _beyond_help(drafts: list[Candidate]) -> bool:
    return all(draft.checks("critical") & _BEYOND_HELP for draft in drafts)
