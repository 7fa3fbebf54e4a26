"""Deliberate only where it pays: a second draft, then MAPS by aspects, while doubt remains."""

from asyncio import gather

from perpend.quality.doubt import LABEL_SIZE, THRESHOLDS, Doubt, doubt, first_doubt
from perpend.quality.text import size
from perpend.strategies.base import Aspect, Choice, Run, needs
from perpend.strategies.direct import direct
from perpend.strategies.dtg import dtg
from perpend.strategies.maps import guided
from perpend.types import Candidate, Segment

# In the order of what they add on the paper's recordings, each with a multiple of the threshold.
_STEPS: tuple[tuple[Aspect, int], ...] = (("demonstration", 1), ("keywords", 2), ("topics", 4))
# On a chat model, mining and a draft with it cost as much as a whole passage.
_GRAVE = 0.6
# More knowledge only lengthens the prompt; the engine splits such a segment or gives it up.
_BEYOND_HELP = {"overflow", "refused", "no-reply", "truncation"}


@needs(takes_draft=False, surveys=True, published=False, verifies=True)
async def auto(segment: Segment, run: Run) -> Choice:
    """One draft where nothing casts doubt on it, and at most nine calls."""
    if not run.option("translates"):
        return await (dtg if run.follows("dtg") else direct)(segment, run)
    threshold = THRESHOLDS[run.effort]
    # Drafts from a model that reads no prompt are cheap, and two that differ are the best alarm.
    twice = run.effort == "high" or (not run.chat and size(segment.prose) > LABEL_SIZE)
    drafts = list(await gather(run.draft(), run.sample(1))) if twice else [await run.draft()]
    spare = []
    # A new draft in the right form mostly says it worse than the first did.
    if run.chat and all(map(_faults, drafts)) and _faults(drafts[0]) == {"address"}:
        run.explain("Asked for the same in the file's form of address.")
        if not _faults(mended := await run.readdress(drafts[0])):
            spare, drafts[0] = [drafts[0]], mended
    if not twice:
        left = await _doubt(segment, drafts, run)
        if run.chat:
            same = run.source.code == run.target.code or "untranslated" in run.option("skip_checks")
            left = max(left, first_doubt(segment, drafts[0], may_copy=same))
        if left.value >= threshold and not _beyond_help(drafts):
            run.explain(f"Drafted again: {left.reason}.")
            # In the same company, a flagged draft mostly comes out the same.
            flagged = any(finding.severity == "major" for finding in drafts[0].findings)
            drafts.append(await run.sample(1, alone=flagged))
    least = _GRAVE if run.chat and run.effort != "high" else 0
    for aspect, multiple in () if _beyond_help(drafts) else _STEPS:
        left = await _doubt(segment, drafts, run)
        if left.value < max(threshold * multiple, least):
            break
        run.explain(f"Escalated to a draft with {aspect}: {left.reason}.")
        if draft := await guided(run, aspect):
            drafts.append(draft)
    choice = await run.select(drafts, "likelihood" if run.chat and len(drafts) == 2 else "default")
    return Choice(choice.best, (*spare, *choice.candidates))


def _faults(draft: Candidate) -> set[str]:
    return {finding.check for finding in draft.findings if finding.severity != "minor"}


async def _doubt(segment: Segment, drafts: list[Candidate], run: Run) -> Doubt:
    """Each estimator is heard on the draft that it likes best."""
    risks = [await run.estimates(draft) for draft in drafts if draft.usable]
    return doubt(segment, drafts, [min(each) for each in zip(*risks, strict=True)])


def _beyond_help(drafts: list[Candidate]) -> bool:
    return all(
        any(f.check in _BEYOND_HELP and f.severity == "critical" for f in draft.findings)
        for draft in drafts
    )
