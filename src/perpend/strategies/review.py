"""DTG on a passage: detect each draft's error, refine those that have one, keep the better text.

A rewrite is only a candidate, since refining a correct draft can hurt, as the DTG paper found.
"""

import zlib
from asyncio import gather
from collections.abc import Sequence
from dataclasses import replace

from perpend.prompts.render import Guide, Query
from perpend.prompts.review import (
    Report,
    comparison_query,
    read_comparisons,
    read_reports,
    review_query,
    split_comparisons,
    split_review,
)
from perpend.quality.checker import with_accepted
from perpend.strategies import verdicts
from perpend.strategies.passage import Choice, Line, Method, Passage, PassageRun
from perpend.types import Candidate, Finding

_RISKS = (0.0, 0.3, 0.6, 0.85)
"""By a report's severity."""
_MENDED_RISK = 0.2

_Pairs = dict[Line, tuple[Candidate, Candidate]]
"""Each line's draft and rewrite."""


async def review(passage: Passage, run: PassageRun, choices: Sequence[Choice]) -> list[Choice]:
    """The choices after their best drafts were read again, and mended where they were wrong."""
    drafts = {line: each.best for line, each in zip(passage, choices, strict=True)}
    found = await detect(run, {line: draft for line, draft in drafts.items() if draft.usable})
    pairs = {line: (draft, new) for line, (draft, new) in found.items() if new and new.usable}
    sound = await (_compare if run.review_form == "passage" else verdicts.compare)(run, pairs)
    reviewed = []
    for line, choice in zip(passage, choices, strict=True):
        best, rewrite = found.get(line, (choice.best, None))
        own = [best, *filter(None, [rewrite])]
        if line in pairs:
            best, own = await _select(line, run, *pairs[line], *sound.get(line, (False, False)))
        reviewed.append(_with_reviewed(choice, best, own))
    return reviewed


def with_audit(method: Method) -> Method:
    """Return `method`, followed by a review of what it left unreviewed. No text changes."""

    async def run_and_audit(passage: Passage, run: PassageRun) -> Sequence[Choice]:
        choices = dict(zip(passage, await method(passage, run), strict=True))
        drafts = {line: choice.best for line, choice in choices.items()}
        unread = {x: d for x, d in drafts.items() if d.usable and d.meaning_risk is None}
        for line, (draft, _) in (await detect(run, unread) if run.review_form else {}).items():
            choices[line] = _with_reviewed(choices[line], draft, [draft])
        return [*choices.values()]

    return run_and_audit


async def detect(
    run: PassageRun, drafts: dict[Line, Candidate]
) -> dict[Line, tuple[Candidate, Candidate | None]]:
    """Each draft that the judge could read, with its findings, and its rewrite if it got one."""
    if run.review_form != "passage":
        found = await gather(*(verdicts.detect(x, run, draft) for x, draft in drafts.items()))
        return dict(zip(drafts, found, strict=True))
    by_trace = {line.trace: draft for line, draft in drafts.items()}

    def query(lines: Passage) -> Query:
        pairs = [(line.sent.text, line.masked(by_trace[line.trace].text)) for line in lines]
        return review_query(run.prompts, pairs, [_guide(x, by_trace[x.trace]) for x in lines])

    answers = await run.judge([*drafts], query, lambda lines, text: split_review(text, len(lines)))
    reports = (read_reports(answer.text, 1) if answer else None for answer in answers)
    return {
        line: _apply(line, run, drafts[line], report[0])
        for line, report in zip(drafts, reports, strict=True)
        if report
    }


def _guide(line: Line, draft: Candidate) -> Guide:
    """The drafter's guide, and what the checks of form doubt."""
    doubts = (f"A check says: {f.message}" for f in draft.doubts)
    return replace(line.guide, notes=(*line.guide.notes, *doubts), problems=())


def _apply(
    line: Line, run: PassageRun, draft: Candidate, report: Report
) -> tuple[Candidate, Candidate | None]:
    asked = [Finding("question", "major", report.question)] if report.question else []
    error, rewrite = [], None
    if report.severity > 1:
        quote = report.words if report.words in draft.text else ""
        error = [verdicts.error_finding(report.type, quote, report.why)]
        rewrite = run.check(line, "refined", report.fix) if report.fix.strip() else None
    findings = (*with_accepted([*error, *asked], line.accepted), *draft.findings)
    draft = replace(draft, findings=findings, meaning_risk=_RISKS[report.severity])
    if rewrite is None or rewrite.text == draft.text:
        return draft, None
    findings = (*with_accepted(asked, line.accepted), *rewrite.findings)
    return draft, replace(rewrite, findings=findings, error_type=report.type)


async def _compare(run: PassageRun, pairs: _Pairs) -> dict[Line, tuple[bool, bool]]:
    """Whether each draft and its rewrite are sound. The judge is not told which is which."""
    by_trace = {line.trace: pair for line, pair in pairs.items()}

    def order(line: Line) -> int:
        return 1 if zlib.crc32(line.sent.text.encode()) % 2 else -1

    def query(lines: Passage) -> Query:
        triples = []
        for line in lines:
            first, second = by_trace[line.trace][:: order(line)]
            triples.append((line.sent.text, line.masked(first.text), line.masked(second.text)))
        return comparison_query(run.prompts, triples, [line.guide for line in lines])

    answers = await run.judge([*pairs], query, lambda xs, text: split_comparisons(text, len(xs)))
    sound = {}
    for line, answer in zip(pairs, answers, strict=True):
        if verdict := answer and read_comparisons(answer.text, 1)[0]:
            of_draft, of_rewrite = verdict[:: order(line)]
            sound[line] = of_draft, of_rewrite
    return sound


async def _select(
    line: Line,
    run: PassageRun,
    draft: Candidate,
    rewrite: Candidate,
    draft_is_sound: bool,
    rewrite_is_sound: bool,
) -> tuple[Candidate, list[Candidate]]:
    """The winner and both candidates. The rewrite must leave less in doubt than the draft does."""
    errors = [each for each in draft.findings if each.check == "meaning"]
    if rewrite_is_sound:
        notes = [replace(e, severity="minor", message=f"Mended. {e.message}") for e in errors]
        risk = _MENDED_RISK
    else:
        notes = [e for e in errors if e.quote in rewrite.text] or [verdicts.error_finding()]
        risk = max(draft.meaning_risk or 0, _RISKS[2])
    rewrite = replace(rewrite, findings=(*notes, *rewrite.findings), meaning_risk=risk)
    if errors and draft_is_sound and (draft.meaning_risk or 0) < _RISKS[3]:
        line.explain("A second look found the draft sound.")
        others = tuple(each for each in draft.findings if each not in errors)
        draft = replace(draft, findings=others, meaning_risk=_RISKS[1])
    if run.options.select != "default" and rewrite_is_sound:
        choice = await run.select(line, [draft, rewrite])
        return choice.best, [*choice.candidates]
    if _doubts(rewrite) < _doubts(draft):
        why = "it passed a second look" if rewrite_is_sound else "it has fewer faults of form"
        line.explain(f"Chose {rewrite.origin}: {why}.")
        return rewrite, [draft, rewrite]
    line.explain(f"Kept {draft.origin}: its rewrite is not surely better.")
    return draft, [draft, rewrite]


def _doubts(candidate: Candidate) -> tuple[bool, int]:
    """An error of sense weighs more than any number of doubts about form."""
    return "meaning" in candidate.checks("major"), len(candidate.doubts)


def _with_reviewed(choice: Choice, best: Candidate, own: Sequence[Candidate]) -> Choice:
    """Return the choice with `best` as winner. `own` is its reviewed winner, then any rewrite."""
    earlier = (own[0] if each == choice.best else each for each in choice.candidates)
    return Choice(best, (*earlier, *own[1:]))
