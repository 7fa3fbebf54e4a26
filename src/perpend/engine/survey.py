"""Builds the brief, once for a file: MAPS's keywords, topics and demonstrations."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from perpend.engine import upgrade
from perpend.engine.cast import as_script, with_cast
from perpend.engine.context import choose_formality
from perpend.engine.group import passage_tokens
from perpend.engine.job import Item, Job, usual_pack
from perpend.models.base import CallFailed, Request, estimate_tokens
from perpend.prompts.mined import SCHEMAS, read_knowledge, without_function_words
from perpend.prompts.replies import without_reasoning
from perpend.terms.evidence import Evidence, as_masked
from perpend.terms.glossary import Glossary
from perpend.terms.learning import ProjectWords
from perpend.types import Knowledge, Segment, Term

_SMALL_EXCERPT, _LARGE_EXCERPT = 1200, 16_000
_SMALL_TERMS, _LARGE_TERMS = 8, 40
_TOKENS_PER_TERM = 24
_TOPICS = 4
_RESURVEY_AFTER = 20
_MOST_READ = 2000


async def with_brief(
    job: Job, items: Sequence[Item], mined: Knowledge | None = None, others: Iterable[Evidence] = ()
) -> Job:
    """The job with its brief. With nothing to translate, none is built.

    `mined` is an earlier run's `survey`, and `others` the pairs of the project's other files.
    """
    job = _with_survey(job, mined or Knowledge())
    pending = [item.segment for item in items if not item.kept and item.segment.has_words]
    if job.as_published or not pending:
        return job
    if job.old_examples is not None and job.kind == "catalog":  # What is paid for needs no brief.
        pending = [each for each in pending if not upgrade.old_drafts(job, Item(each), each)]
    wanted = wants_survey(job, pending) or _mined_before_upgrade(job, _scripts(pending))
    if wanted and (mined is None or len(pending) >= _RESURVEY_AFTER):
        job = _with_survey(job, await survey(job, pending, [item.segment for item in items]))
    if not (job.model.chat and job.task.translates):
        return job
    evidence = [*_evidence(items), *(job.memory.evidence() if job.memory else ()), *others]
    # What people wrote settles the form of address. Failing that, it goes on as the model began.
    telling = [each for each in evidence if each.by_person] or evidence
    texts = [as_masked(each.target).shown for each in telling[:_MOST_READ]]
    words = ProjectWords(evidence, job.source, job.target) if evidence else None
    return replace(job, formality=choose_formality(job, texts), words=words)


def wants_survey(job: Job, pending: Sequence[Segment]) -> bool:
    """Return whether to mine the file's terms: on request, or if it is longer than a passage."""
    if job.as_published or not job.task.translates:
        return False
    if job.options.document_terms is not None:
        return job.options.document_terms
    miner = job.services.miner.model
    tokens = sum(estimate_tokens(segment.text) for segment in pending)
    # With `--pack` left out of it, a run that is resumed under another finds the same prompts.
    usual = replace(job, pack=usual_pack(job.model))
    long = tokens > passage_tokens(usual) or len(pending) > usual.pack > 1
    # A small model finds only names, which catalogs and tables hardly have.
    kinds = ("document", "subtitles") if miner.small else ("document", "subtitles", "catalog")
    return miner.chat and job.needs.surveys and job.kind in kinds and long


def _evidence(items: Sequence[Item]) -> Iterator[Evidence]:
    for kept in (item.kept for item in items):
        if kept and kept.masked and kept.status == "kept" and kept.origin != "source":
            by_person = kept.origin == "person"
            yield Evidence(kept.segment, kept.masked, id=kept.id, by_person=by_person)


def _with_survey(job: Job, survey: Knowledge) -> Job:
    return replace(job, survey=survey, mined_terms=Glossary(survey.keywords, job.source))


async def survey(job: Job, new: Sequence[Segment], whole: Sequence[Segment]) -> Knowledge:
    """Mine `new`, and keep the terms that recur in `whole`. What the job has settled stands."""
    texts = _scripts(new)
    mined = _mined_before_upgrade(job, texts)
    if mined:
        asked = []
    elif job.services.miner.model.chat and job.follows("mine:document"):
        usual = _SMALL_EXCERPT if job.services.miner.model.small else _LARGE_EXCERPT
        room = min(usual, (job.context or 3 * usual) // 3)
        asked = [_mine(job, "document", excerpt) for excerpt in _excerpts(texts, room)]
    else:
        asked = [_mine(job, "keywords", text) for text in texts]
    mined += await asyncio.gather(*asked)

    terms = _most_frequent([term for each in mined for term in each.keywords], job.survey.keywords)
    finder = Glossary(terms, job.source)
    uses = Counter(term for segment in whole for term in finder.find(as_script(segment)))
    recurring = await with_cast(job, [term for term in terms if uses[term] > 1], whole)
    topics = Counter(topic for each in mined for topic in each.topics).most_common(_TOPICS)
    return Knowledge(
        (*job.survey.keywords, *recurring),
        job.survey.topics or tuple(topic for topic, _ in topics),
    )


def _scripts(segments: Sequence[Segment]) -> list[str]:
    return list(dict.fromkeys(map(as_script, segments)))


def _mined_before_upgrade(job: Job, texts: Sequence[str]) -> list[Knowledge]:
    """Return what release 0.2.0 found in these texts, if it read them all."""
    room, found = min(upgrade.EXCERPT_TOKENS, (job.context or 4096) // 3), []
    for excerpt in _excerpts(texts, room) if job.old_examples is not None else ():
        if not (reply := upgrade.old_survey(job, excerpt)):
            return []
        said = without_reasoning(reply.text, excerpt) or ""
        found.append(without_function_words(read_knowledge("document", said, excerpt)))
    return found


def _most_frequent(terms: list[Term], known: Sequence[Term]) -> list[Term]:
    """Each term with its most frequent translation; the earliest wins a tie."""
    votes: dict[str, Counter[Term]] = {}
    for term in terms:
        votes.setdefault(term.source.casefold(), Counter())[term] += 1
    for term in known:
        votes.pop(term.source.casefold(), None)
    return [counts.most_common(1)[0][0] for _, counts in sorted(votes.items())]


def _excerpts(texts: Sequence[str], room: int) -> Iterator[str]:
    excerpt = ""
    for text in texts:
        if excerpt and estimate_tokens(excerpt + text) > room:
            yield excerpt
            excerpt = ""
        excerpt = f"{excerpt}\n{text[:room]}".strip()
    yield excerpt


async def _mine(job: Job, aspect: str, text: str) -> Knowledge:
    small = job.services.miner.model.small
    most = _SMALL_TERMS if small else _LARGE_TERMS
    request = Request(
        f"mine:{aspect}",
        Segment(text),
        job.source,
        job.target,
        job.prompts.mining(aspect, text, most),
        108 + _TOKENS_PER_TERM * most,
        schema=SCHEMAS.get(aspect),
    )
    try:
        reply = await job.services.miner.ask(request)
    except CallFailed:
        return Knowledge()
    found = read_knowledge(aspect, without_reasoning(reply.text, text) or "", text)
    if small and aspect == "document":  # Its ordinary words are often wrong, and then obeyed.
        names = (term for term in found.keywords if not term.source[:1].islower())
        found = replace(found, keywords=tuple(names))
    return without_function_words(found) if job.model.chat else found
