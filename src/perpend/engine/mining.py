"""Mines what a translator would want to know about a segment, or once about its passage."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_

from perpend.engine.job import Job
from perpend.engine.requests import make_request, reply_cap, send_together
from perpend.models.base import Reply, Request
from perpend.prompts.mined import SCHEMAS, read_knowledge, without_function_words
from perpend.prompts.replies import without_reasoning
from perpend.strategies.passage import ASPECTS, Line, Passage
from perpend.types import Knowledge, Segment

_PASSAGE_TOKENS = 400
_MOST_KEYWORDS = 12


async def mine(job: Job, passage: Passage, aspects: Sequence[str]) -> list[Knowledge]:
    """Each line's knowledge. What the brief holds of an aspect comes before new mining."""
    wanted = ASPECTS if "json" in aspects else aspects
    briefed = [_from_brief(line) for line in passage]
    lacking = [a for a in aspects if a == "json" or not all(each.only(a) for each in briefed)]
    if len(passage) > 1 and job.services.miner.model.chat:
        asked = [_ask(job, passage, "json")] if lacking else []
    else:
        asked = [_ask_each(job, passage, aspect) for aspect in lacking]
    found = []
    for line, *kinds in zip(passage, briefed, *await asyncio.gather(*asked), strict=True):
        whole = _with_settled_terms(line, reduce(or_, kinds))
        found.append(reduce(or_, (whole.only(aspect) for aspect in wanted)))
        line.trace.knowledge |= found[-1]
    return found


def _from_brief(line: Line) -> Knowledge:
    guide = line.guide
    return Knowledge((), guide.topics, guide.examples[-1] if guide.examples else None)


def _with_settled_terms(line: Line, found: Knowledge) -> Knowledge:
    guide = line.guide
    terms = {t.source.casefold(): t for t in (*guide.preferred, *guide.settled, *guide.required)}
    return replace(found, keywords=tuple(terms.get(t.source.casefold(), t) for t in found.keywords))


async def _ask_each(job: Job, passage: Passage, aspect: str) -> list[Knowledge]:
    found = await asyncio.gather(*(_ask(job, [line], aspect) for line in passage))
    return [each[0] for each in found]


async def _ask(job: Job, passage: Passage, aspect: str) -> list[Knowledge]:
    """Return each line's knowledge, read from one reply about the whole passage."""
    request_for = partial(_request, job, aspect)
    outcomes = await send_together(job, passage, request_for, lambda some, r: [r] * len(some))
    found = []
    for line, outcome in zip(passage, outcomes, strict=True):
        if not isinstance(outcome, Reply):
            line.explain(f"Mining {aspect} failed: {outcome}")
            found.append(Knowledge())
            continue
        text = _plain_text(line)
        reply = line.trace.replies[aspect] = without_reasoning(outcome.text, text) or ""
        mined = read_knowledge(aspect, reply, text)
        found.append(
            without_function_words(mined) if job.model.chat and not job.as_published else mined
        )
    return found


def _request(job: Job, aspect: str, passage: Passage) -> Request:
    text = "\n".join(map(_plain_text, passage))
    sentence = min(reply_cap(job, passage[0].sent.text), 200)
    caps = {"topics": 40, "keywords": sentence, "demonstration": sentence + 60}
    cap, most = caps.get(aspect, sum(caps.values()) + 40), 0
    if len(passage) > 1:
        cap, most = _PASSAGE_TOKENS, min(2 * len(passage), _MOST_KEYWORDS)
    about, messages = (
        Segment(text, id=passage[0].segment.id),
        job.prompts.mining(aspect, text, most),
    )
    return make_request(job, f"mine:{aspect}", about, messages, cap, schema=SCHEMAS.get(aspect))


def _plain_text(line: Line) -> str:
    return " ".join(line.sent.prose.split()) if line.sent.masks else line.sent.text
