"""Sends a passage's requests, gives each line its piece of the reply, and counts the cost."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from perpend.engine.job import Job
from perpend.models.base import CallFailed, Overflow, Reply, Request, estimate_tokens
from perpend.prompts.render import Messages
from perpend.strategies.passage import Line, Passage
from perpend.types import Segment

Outcome = Reply | CallFailed | None
"""A line's reply, or why it has none. None is a piece that is missing, or may be another's."""

_TOKENS_PER_TURN = 4
# Tokenizers spend least on Latin script, and most on scripts that they rarely saw.
_GROWTH = {"Latn": 2, "Hans": 3, "Hant": 3, "Jpan": 3, "Kore": 3, "Cyrl": 3}
_OTHER_GROWTH = 6


def reply_ratio(job: Job) -> int:
    """How many times the source's estimated tokens a reply may take."""
    return _GROWTH.get(job.target.script, _OTHER_GROWTH)


def reply_cap(job: Job, text: str) -> int:
    """Return a cap on a reply's tokens that fits any real answer, and stops a model that loops."""
    size = estimate_tokens(text)
    summary = min(size // 2 + 64, 512, (job.context or 2048) // 4)
    return summary if job.task.whole else reply_ratio(job) * size + 48


def fits(job: Job, request: Request) -> bool:
    """A model that reads no prompt takes a long text sentence by sentence."""
    model = job.services.gateway(request.purpose).model
    context = job.services.setup.context_size or model.context
    turns = (estimate_tokens(turn["content"]) + _TOKENS_PER_TURN for turn in request.messages)
    return not (context and model.chat) or sum(turns) + request.max_tokens <= context


def make_request(
    job: Job, purpose: str, segment: Segment, messages: Messages, cap: int, **fields: Any
) -> Request:
    instruction = "" if job.task.translates else job.prompts.words["instruction"]
    fields |= {"task": job.task.name, "instruction": instruction}
    return Request(purpose, segment, job.source, job.target, messages, cap, **fields)


async def send(job: Job, passage: Passage, request: Request) -> Reply | CallFailed:
    """The reply, which the passage's lines pay for in equal shares."""
    if not fits(job, request):
        return Overflow("The prompt and its reply do not fit the model's context.")
    try:
        fresh = any(line.fresh for line in passage)
        reply = await job.services.gateway(request.purpose).ask(request, fresh=fresh)
    except CallFailed as failure:
        return failure
    for line, share in zip(passage, reply.usage.shares(len(passage)), strict=True):
        _charge(line, replace(reply, usage=share))
    return reply


async def send_together(
    job: Job,
    passage: Passage,
    request_for: Callable[[Passage], Request],
    split: Callable[[Passage, Reply], Sequence[Reply | None]],
) -> list[Outcome]:
    """Each line's outcome, from one request about those that the cache has no piece for."""
    if not passage:
        return []
    own = {line: request_for([_without_output(line)]) for line in passage}
    gateway = job.services.gateway(own[passage[0]].purpose)
    outcomes: dict[Line, Outcome] = {}
    for line in passage:
        if not line.fresh and (known := gateway.recall_piece(own[line])):
            outcomes[line] = split([line], gateway.meter.heard(own[line], known))[0]
            _charge(line, known)

    async def ask(lines: Passage) -> None:
        as_cached = len(lines) == 1 and _without_output(lines[0]) is lines[0]
        request = own[lines[0]] if as_cached else request_for(lines)
        reply = await send(job, lines, request)
        if isinstance(reply, Reply):
            pieces = split(lines, reply)
            for line, piece, share in zip(
                lines, pieces, reply.usage.shares(len(lines)), strict=True
            ):
                outcomes[line] = piece and replace(piece, model=reply.model, usage=share)
                if piece and (line.fresh or not as_cached):
                    gateway.keep_piece(own[line], replace(piece, model=reply.model, usage=share))
        elif half := len(lines) // 2:  # Halving finds a text that is refused, or what fits.
            await asyncio.gather(ask(lines[:half]), ask(lines[half:]))
        else:
            outcomes[lines[0]] = reply

    if unanswered := [line for line in passage if line not in outcomes]:
        await ask(unanswered)
    return [outcomes[line] for line in passage]


def _without_output(line: Line) -> Line:
    """The output grows from run to run. That must not make a rerun pay for the same line."""
    if not (line.guide.so_far or line.guide.terms_so_far):
        return line
    return replace(line, guide=replace(line.guide, so_far=(), terms_so_far=()))


def _charge(line: Line, reply: Reply) -> None:
    if reply.cached:
        line.trace.reused += reply.usage
    else:
        line.trace.usage += reply.usage
