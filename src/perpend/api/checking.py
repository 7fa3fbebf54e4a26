"""Checks and selection for text that anyone translated."""

import asyncio
from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from perpend.engine.group import in_passages, with_neighbours
from perpend.engine.job import Item, Job, make_job, usual_pack
from perpend.engine.prepare import line_for
from perpend.engine.run import JobRun
from perpend.engine.services import Services
from perpend.errors import InputError, SetupError
from perpend.languages import Language
from perpend.masks import Masked
from perpend.models.pseudo import Pseudo
from perpend.quality.base import Pair
from perpend.quality.checker import Checker, with_accepted
from perpend.quality.checks.address import prevailing_formality
from perpend.quality.risk import risk
from perpend.settings import Options
from perpend.settings.resolving import load_glossary
from perpend.strategies.review import detect
from perpend.sync.comparing import translations
from perpend.sync.lock import PSEUDO, read_lock
from perpend.sync.lockfiles import lock_path
from perpend.text.remask import remask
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
    reviewed: bool = False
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
    baseline: Container[str] = (),
    kind: str = "lines",
) -> list[Verdict]:
    """`accepted` holds, by source text, the checks whose findings a person has accepted.

    The segments with an id in `baseline` were there before the first run, and fail nothing.
    """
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

    pairs, reviews = list(pairs), {}
    if verifies:
        settings = replace(options, to=target.tag, strategy="direct", select="default")
        reviews = await _review(make_job(services, settings, source, kind), pairs)

    async def verdict(at: int, segment: Segment, text: Masked | None) -> Verdict:
        if text is None:
            return Verdict(segment.id, segment.shown, "", (_MISSING,), 0.5)
        if not segment.has_words and segment.shown.strip() == text.shown.strip():
            return Verdict(segment.id, segment.shown, text.shown, (), 0.0)
        terms = glossary.find(segment.prose)
        pair = Pair(segment, text, source, target, terms=terms, plural=segment.plural)
        pair = replace(pair, formality=options.formality or "")
        doubt, judged = (
            (reviews[at].meaning_risk, reviews[at].findings) if at in reviews else (None, ())
        )
        findings = with_accepted([*checker(pair), *judged], (accepted or {}).get(segment.shown, ()))
        if segment.id in baseline:
            findings = with_accepted(findings, [each.check for each in findings])
        estimates = await estimators.risks(segment.shown, text.shown) if estimators else ()
        overall = risk(pair, findings, [*estimates, doubt or 0])
        return Verdict(
            segment.id, segment.shown, text.shown, findings, overall, doubt, doubt is not None
        )

    return await asyncio.gather(*(verdict(at, *pair) for at, pair in enumerate(pairs)))


async def _review(job: Job, pairs: Sequence[tuple[Segment, Masked | None]]) -> dict[int, Candidate]:
    """The review's reading of each translation, by its index. It takes a call for each passage."""
    texts = {at: text for at, (source, text) in enumerate(pairs) if text and source.has_words}
    items = [Item(replace(pairs[at][0], id=str(at))) for at in texts]
    judged = replace(job, model=job.services.judge.model)
    judged = replace(judged, pack=job.options.pack or usual_pack(judged.model))

    async def read(passage: Sequence[Item]) -> dict[int, Candidate]:
        drafts = {line_for(judged, i): Candidate("", texts[int(i.segment.id)]) for i in passage}
        found = await detect(JobRun(judged), drafts)
        return {int(line.segment.id): draft for line, (draft, _) in found.items()}

    passages = in_passages(judged, with_neighbours(judged, items))
    done = await asyncio.gather(*map(read, passages))
    return {at: draft for each in done for at, draft in each.items()}


async def check_files(
    services: Services, source: Path, target: Path | None, options: Options, qe: str | None
) -> list[Verdict]:
    found = translations(source, target, options)
    output = target or source
    lock = read_lock(lock_path(output)) or read_lock(lock_path(output, found.target_lang.tag))
    accepted = {e.source: e.accepted for e in lock.entries if e.accepted} if lock else {}
    for entry in (each for each in lock.entries if each.by == PSEUDO) if lock else ():
        accepted[entry.source] = (*entry.accepted, *Pseudo.skipped_checks)
    if found.kind == "catalog" and not options.formality:  # People in a story may use both forms.
        texts = (text.prose for _, text in found.pairs if text)
        options = replace(options, formality=prevailing_formality(found.target_lang, texts) or None)
    languages = found.source_lang, found.target_lang
    return await check_pairs(
        services, found.pairs, *languages, options, qe, accepted, found.baseline, found.kind
    )


async def choose(job: Job, item: Item, texts: Sequence[str]) -> tuple[int, list[float]]:
    """The index of the best of `texts`, and all their scores."""
    run, line = JobRun(job), line_for(job, item)
    masked = [remask(item.segment, text) for text in texts]
    choice = await run.select(
        line,
        (
            Candidate(str(at), t, run.findings(line, run.pair(line, t)))
            for at, t in enumerate(masked)
        ),
    )
    return int(choice.best.origin), [candidate.score or 0.0 for candidate in choice.candidates]
