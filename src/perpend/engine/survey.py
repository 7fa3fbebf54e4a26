"""MAPS for a whole document: mine its topics and terms once, and settle each term."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence

from perpend.engine.job import Item, Job
from perpend.models.base import CallFailed, Request, estimate_tokens
from perpend.prompts.mined import SCHEMAS, read_knowledge
from perpend.prompts.replies import without_reasoning
from perpend.terms.glossary import Glossary
from perpend.types import Knowledge, Segment, Term

_EXCERPT_TOKENS = 1200
_REPLY_TOKENS = 300
_TOPICS = 4
_FEWEST_SEGMENTS = 4


async def informed(job: Job, items: Sequence[Item], mined: Knowledge | None = None) -> Job:
    """The job, with what a whole file tells of itself. `mined` is an earlier run's `survey`."""
    job.adopt(mined or Knowledge())
    pending = [item.segment for item in items if not item.kept]
    if wants_survey(job, len(pending)) and (mined is None or len(pending) >= 20):
        job.adopt(await survey(job, pending, [item.segment for item in items]))
    return job


def wants_survey(job: Job, count: int) -> bool:
    """On request; else for a chat model's deliberating strategies, on a file of some length."""
    if job.plain or not job.task.translates:
        return False
    if job.options.document_terms is not None:
        return job.options.document_terms and count > 0
    deliberates = job.strategy_name.startswith(("auto", "maps", "three"))
    chat = job.services.miner.model.chat
    return chat and deliberates and job.kind not in ("lines", "table") and count >= _FEWEST_SEGMENTS


async def survey(job: Job, new: Sequence[Segment], whole: Sequence[Segment]) -> Knowledge:
    """Mine `new`, and keep the terms that recur in `whole`. What the job has settled stands."""
    texts = list(dict.fromkeys(" ".join(segment.prose.split()) for segment in new))
    if job.services.miner.model.chat and job.follows("mine:document"):
        room = min(_EXCERPT_TOKENS, (job.context or 4096) // 3)
        asked = [_mine(job, "document", excerpt) for excerpt in _excerpts(texts, room)]
    else:
        asked = [_mine(job, "keywords", text) for text in texts]
    mined = await asyncio.gather(*asked)

    terms = _settled([term for each in mined for term in each.keywords], job.survey.keywords)
    finder = Glossary(terms, job.source)
    uses = Counter(term for segment in whole for term in finder.find(segment.prose))
    topics = Counter(topic for each in mined for topic in each.topics).most_common(_TOPICS)
    return Knowledge(
        (*job.survey.keywords, *(term for term in terms if uses[term] > 1)),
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
    return read_knowledge(aspect, without_reasoning(reply.text, text) or "", text)
