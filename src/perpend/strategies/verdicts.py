"""The review as a small model can do it: a verdict on each line first, and a rewrite second.

Asked to list the faulty lines of a passage, such a model lists them all.
"""

import math
from asyncio import gather
from dataclasses import replace

from perpend.prompts.verdicts import (
    read_odds,
    read_refinement,
    refine_query,
    strict_verdict_query,
    verdict_query,
)
from perpend.quality.checker import with_accepted
from perpend.quality.text import size
from perpend.strategies.again import readdress
from perpend.strategies.passage import Line, PassageRun
from perpend.text.diffs import word_diff
from perpend.types import Candidate, Finding

DOUBTED_BELOW = 0.0
"""Log-odds that the meaning is kept."""

_CLEARED = 1.0
_LONGEST_QUOTE = 60
_LONGEST_LABEL = 24
"""Characters."""


async def detect(
    line: Line, run: PassageRun, draft: Candidate
) -> tuple[Candidate, Candidate | None]:
    """The draft with its verdict, and a rewrite if the verdict or a check doubts it."""
    odds = await meaning_odds(line, run, draft.text)
    if odds is None:
        return draft, None
    doubts = [each.message for each in draft.doubts]
    if odds >= DOUBTED_BELOW:
        draft = with_verdict(draft, odds)
        if run.chat and draft.checks("major") == {"address"}:
            return draft, await readdress(line, run, draft)
        if not (doubts and run.options.translates):
            return draft, None
    query = refine_query(run.prompts, line.sent.text, line.masked(draft.text), line.guide, doubts)
    (answer,) = await run.judge([line], lambda _: query)
    error_type, text = read_refinement(answer.text if answer else "")
    rewrite = replace(run.check(line, "refined", text), error_type=error_type) if text else None
    if rewrite and rewrite.text == draft.text:  # Asked to mend it, the model found nothing to.
        return with_verdict(draft, max(odds, _CLEARED)), None
    quote = _changed_words(draft.text, rewrite.text) if rewrite else ""
    draft = with_verdict(draft, odds, error_finding(error_type, quote))
    return replace(draft, findings=with_accepted(draft.findings, line.accepted)), rewrite


async def compare(
    run: PassageRun, pairs: dict[Line, tuple[Candidate, Candidate]]
) -> dict[Line, tuple[bool, bool]]:
    """Return whether each draft and its rewrite are sound. The draft's verdict stands.

    Such a model takes any literal wording of a label for right, so a person must choose there.
    """
    pairs = {
        line: pair for line, pair in pairs.items() if not _is_short(line) or _only_form(pair[0])
    }
    odds = await gather(*(meaning_odds(x, run, rewrite.text) for x, (_, rewrite) in pairs.items()))
    return {
        line: (False, each is not None and each >= DOUBTED_BELOW)
        for line, each in zip(pairs, odds, strict=True)
    }


async def meaning_odds(line: Line, run: PassageRun, text: str, free: bool = False) -> float | None:
    """Return the log-odds that `text` means what the line does, or None without a verdict.

    A `free` text may leave words out. So may a rewrite, and a label is rarely word for word.
    """
    strict = run.options.translates and not (free or _is_short(line))
    ask = strict_verdict_query if strict else verdict_query
    query = ask(run.source, run.target, line.segment.shown, text)
    (answer,) = await run.judge([line], lambda _: query)
    return read_odds(answer.text, answer.rivals) if answer else None


def with_verdict(draft: Candidate, odds: float | None, error: Finding | None = None) -> Candidate:
    """The draft with its risk, which is a half at the threshold, and below that with `error`."""
    if odds is None:
        return draft
    found = [error or error_finding()] if odds < DOUBTED_BELOW else []
    risk = (1 - math.tanh((odds - DOUBTED_BELOW) / 4)) / 2
    return replace(draft, findings=(*found, *draft.findings), meaning_risk=risk)


def error_finding(error_type: str = "", quote: str = "", why: str = "") -> Finding:
    where = f" at “{quote}”" if quote else ""
    what = error_type[:1].upper() + error_type[1:].rstrip(".") or "The meaning may differ"
    return Finding("meaning", "major", f"{what}{where}{f': {why}' if why else '.'}", quote)


def _only_form(draft: Candidate) -> bool:
    return "meaning" not in draft.checks("major")


def _is_short(line: Line) -> bool:
    return size(line.segment.prose) <= _LONGEST_LABEL


def _changed_words(draft: str, rewrite: str) -> str:
    """The longest run of the draft's words that the rewrite drops."""
    removed = (text.strip() for kind, text in word_diff(draft, rewrite) if kind == "removed")
    words = (text for text in removed if any(map(str.isalpha, text)))
    return max(words, key=len, default="")[:_LONGEST_QUOTE]
