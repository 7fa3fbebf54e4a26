"""Checks and selection for text that anyone translated."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from perpend.engine.guidance import guide_for
from perpend.engine.job import Item, Job
from perpend.engine.meaning import MeaningCheck
from perpend.engine.run import SegmentRun
from perpend.engine.services import Services
from perpend.errors import InputError, SetupError
from perpend.languages import Language
from perpend.masks import Masked
from perpend.quality.base import Pair
from perpend.quality.checker import Checker, with_accepted
from perpend.quality.checks.address import prevailing_formality
from perpend.quality.risk import risk
from perpend.remask import remask
from perpend.resolving import load_glossary
from perpend.settings import Options
from perpend.sync.comparing import translations
from perpend.sync.lock import read_lock
from perpend.sync.lockfiles import lock_path
from perpend.types import Candidate, Finding, Segment

_MISSING = Finding("missing", "major", "This entry is not translated yet.")


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the checks make of one translation. A higher `risk`, 0 to 1, needs a look sooner."""

    id: str
    source: str
    text: str
    findings: tuple[Finding, ...]
    risk: float
    meaning_risk: float | None = None
    """As in `Result`."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


async def check_pairs(
    services: Services,
    pairs: Iterable[tuple[Segment, Masked | None]],
    source: Language,
    target: Language,
    options: Options,
    qe: str | None = None,
    accepted: dict[str, tuple[str, ...]] | None = None,
) -> list[Verdict]:
    """`accepted` holds, by source text, the checks whose findings a person has accepted."""
    checker = Checker(skip=options.skip_checks)
    glossary = load_glossary(options, source, target)
    estimators = services.selector(qe) if qe else None
    verifies = estimators is not None and "meaning" in estimators.names
    if verifies and not any(model.follows("judge") for model in services.judge.models):
        raise SetupError(
            f"{services.judge.model.name} cannot check meaning.",
            hint="Name a chat model with --model, such as default or smollm3.",
        )
    if estimators and not (verifies or await estimators.risks("Good morning.", "Good morning.")):
        raise InputError(
            f"{qe} cannot rate a lone translation.", "Use meaning, embed, comet-qe or metricx."
        )

    async def verdict(segment: Segment, text: Masked | None) -> Verdict:
        if text is None:
            return Verdict(segment.id, segment.shown, "", (_MISSING,), 0.5)
        if not segment.has_words and segment.shown.strip() == text.shown.strip():
            return Verdict(segment.id, segment.shown, text.shown, (), 0.0)
        terms = glossary.find(segment.prose)
        pair = Pair(segment, text, source, target, terms=terms, plural=segment.plural)
        pair = replace(pair, formality=options.formality or "")
        meaning = MeaningCheck(services.judge.ask, segment, source, target)
        doubt, judged = await meaning(text.shown) if verifies else (None, ())
        findings = with_accepted([*checker(pair), *judged], (accepted or {}).get(segment.shown, ()))
        estimates = await estimators.risks(segment.shown, text.shown) if estimators else ()
        overall = risk(pair, findings, [*estimates, doubt or 0])
        return Verdict(segment.id, segment.shown, text.shown, findings, overall, doubt)

    return await asyncio.gather(*(verdict(*pair) for pair in pairs))


async def check_files(
    services: Services, source: Path, target: Path | None, options: Options, qe: str | None
) -> list[Verdict]:
    found = translations(source, target, options)
    output = target or source
    lock = read_lock(lock_path(output)) or read_lock(lock_path(output, found.target_lang.tag))
    accepted = {e.source: e.accepted for e in lock.entries if e.accepted} if lock else {}
    if found.kind == "catalog" and not options.formality:  # People in a story may use both forms.
        texts = (text.prose for _, text in found.pairs if text)
        options = replace(options, formality=prevailing_formality(found.target_lang, texts) or None)
    languages = found.source_lang, found.target_lang
    return await check_pairs(services, found.pairs, *languages, options, qe, accepted)


async def choose(job: Job, item: Item, texts: Sequence[str]) -> tuple[int, list[float]]:
    """The index of the best of `texts`, and all their scores."""
    run = SegmentRun(job, replace(item, guide=guide_for(job, item)))
    masked = [remask(item.segment, text) for text in texts]
    choice = await run.select(
        Candidate(str(at), text, run.findings(text)) for at, text in enumerate(masked)
    )
    return int(choice.best.origin), [candidate.score or 0.0 for candidate in choice.candidates]
