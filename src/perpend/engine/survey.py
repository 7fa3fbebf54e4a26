"""Reads a whole file first: for its topics and terms, its form of address, and people's work."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from perpend.engine.cast import as_script, with_cast
from perpend.engine.guidance import settled_formality
from perpend.engine.job import Item, Job
from perpend.engine.passages import PASSAGE_TOKENS
from perpend.models.base import CallFailed, Request, estimate_tokens
from perpend.prompts.mined import SCHEMAS, read_knowledge, worth_showing
from perpend.prompts.replies import without_reasoning
from perpend.terms.entries import MemoryEntry
from perpend.terms.glossary import Glossary
from perpend.terms.memory import Memory
from perpend.types import Knowledge, Segment, Term

_EXCERPT_TOKENS = 1200
_REPLY_TOKENS = 300
_TOPICS = 4
_RESURVEY_AFTER = 20
_MOST_READ = 2000


async def informed(job: Job, items: Sequence[Item], mined: Knowledge | None = None) -> Job:
    """The job, with what a whole file tells of itself. `mined` is an earlier run's `survey`."""
    job = _knowing(job, mined or Knowledge())
    pending = [item.segment for item in items if not item.kept and item.segment.has_words]
    if job.as_published or not pending:
        return job
    if wants_survey(job, pending) and (mined is None or len(pending) >= _RESURVEY_AFTER):
        job = _knowing(job, await survey(job, pending, [item.segment for item in items]))
    kept = [item.kept for item in items if item.kept and item.kept.origin != "source"]
    theirs = [each for each in kept if each.origin == "person" and each.status == "kept"]
    # What people wrote settles the form of address. Failing that, it goes on as the model began.
    formality = settled_formality(job, [each.text for each in theirs or kept][:_MOST_READ])
    entries = (MemoryEntry(each.segment, each.masked) for each in theirs if each.masked)
    able = job.model.chat and job.task.translates
    return replace(job, formality=formality, peoples_work=Memory(entries) if able else None)


def wants_survey(job: Job, pending: Sequence[Segment]) -> bool:
    """On request; else for running text of more than a passage, if the strategy asks for it."""
    if job.as_published or not job.task.translates:
        return False
    if job.options.document_terms is not None:
        return job.options.document_terms
    able = job.services.miner.model.chat and getattr(job.strategy, "surveys", False)
    tokens = sum(estimate_tokens(segment.text) for segment in pending)
    long = tokens > PASSAGE_TOKENS or len(pending) > job.pack > 1
    return able and job.kind in ("document", "subtitles") and long


def _knowing(job: Job, survey: Knowledge) -> Job:
    return replace(job, survey=survey, mined_terms=Glossary(survey.keywords, job.source))


async def survey(job: Job, new: Sequence[Segment], whole: Sequence[Segment]) -> Knowledge:
    """Mine `new`, and keep the terms that recur in `whole`. What the job has settled stands."""
    texts = list(dict.fromkeys(map(as_script, new)))
    if job.services.miner.model.chat and job.follows("mine:document"):
        room = min(_EXCERPT_TOKENS, (job.context or 4096) // 3)
        asked = [_mine(job, "document", excerpt) for excerpt in _excerpts(texts, room)]
    else:
        asked = [_mine(job, "keywords", text) for text in texts]
    mined = await asyncio.gather(*asked)

    terms = _settled([term for each in mined for term in each.keywords], job.survey.keywords)
    finder = Glossary(terms, job.source)
    uses = Counter(term for segment in whole for term in finder.find(as_script(segment)))
    recurring = await with_cast(job, [term for term in terms if uses[term] > 1], whole)
    topics = Counter(topic for each in mined for topic in each.topics).most_common(_TOPICS)
    return Knowledge(
        (*job.survey.keywords, *recurring),
        job.survey.topics or tuple(topic for topic, _ in topics),
    )


def _settled(terms: list[Term], known: Sequence[Term]) -> list[Term]:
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
    request = Request(
        f"mine:{aspect}",
        Segment(text),
        job.source,
        job.target,
        job.prompts.mining(aspect, text),
        _REPLY_TOKENS,
        schema=SCHEMAS.get(aspect),
    )
    try:
        reply = await job.services.miner.ask(request)
    except CallFailed:
        return Knowledge()
    found = read_knowledge(aspect, without_reasoning(reply.text, text) or "", text)
    return worth_showing(found) if job.model.chat else found
