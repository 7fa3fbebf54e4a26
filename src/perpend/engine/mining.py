"""Mines what a translator would want to know about a segment, or once about its passage."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from perpend.engine.job import Item, Job, Passage
from perpend.engine.requests import Requests
from perpend.models.base import CallFailed, Reply, Request
from perpend.prompts.mined import SCHEMAS, read_knowledge, worth_showing
from perpend.prompts.replies import without_reasoning
from perpend.types import Knowledge, Segment

_PASSAGE_TOKENS = 400


@dataclass(frozen=True)
class MiningPack:
    """Each member gets the whole reply, and finds its own keywords in it."""

    job: Job
    passage: Passage

    def request(self, members: Sequence[tuple[Item, Request]]) -> Request:
        text = "\n".join(request.segment.text for _, request in members)
        messages = self.job.prompts.mining("json", text, most=min(2 * len(members), 12))
        alone = members[0][1]
        return replace(alone, segment=Segment(text), messages=messages, max_tokens=_PASSAGE_TOKENS)

    def pieces(self, members: Sequence[tuple[Item, Request]], reply: Reply) -> list[Reply]:
        return [Reply(reply.text)] * len(members)


class Miner:
    """The mining for one item. Each call is made once, however many drafts wait for it."""

    def __init__(self, job: Job, item: Item, sent: Segment, requests: Requests) -> None:
        self._job, self._item, self._requests = job, item, requests
        self._text = " ".join(sent.prose.split()) if sent.masks else sent.text
        self._asking: dict[str, asyncio.Future[Knowledge]] = {}
        self.knowledge = Knowledge()
        self.replies: dict[str, str] = {}
        self.failures: list[str] = []

    async def mine(self, aspect: str) -> Knowledge:
        """The document's topics, a person's near match and settled terms come before new mining."""
        guide = self._item.guide
        known = Knowledge((), guide.topics, guide.examples[-1] if guide.examples else None)
        found = _part(known, aspect) if aspect != "json" else None
        found = found or _part(await self._asked("json" if self._pack else aspect), aspect)
        settled = {term.source.casefold(): term for term in (*guide.required, *guide.preferred)}
        keywords = tuple(settled.get(term.source.casefold(), term) for term in found.keywords)
        found = replace(found, keywords=keywords)
        self.knowledge |= found
        return found

    def cancel(self) -> None:
        for task in self._asking.values():
            task.cancel()

    @property
    def _pack(self) -> MiningPack | None:
        passage, miner = self._item.passage, self._job.services.miner.model
        return MiningPack(self._job, passage) if passage and miner.chat else None

    def _asked(self, aspect: str) -> asyncio.Future[Knowledge]:
        if aspect not in self._asking:
            self._asking[aspect] = asyncio.ensure_future(self._ask(aspect))
        return self._asking[aspect]

    async def _ask(self, aspect: str) -> Knowledge:
        job, text = self._job, self._text
        sentence = min(self._requests.reply_cap, 200)
        caps = {"topics": 40, "keywords": sentence, "demonstration": sentence + 60}
        request = self._requests.make(
            f"mine:{aspect}",
            job.prompts.mining(aspect, text),
            segment=Segment(text, id=self._item.segment.id),
            max_tokens=caps.get(aspect, sum(caps.values()) + 40),
            schema=SCHEMAS.get(aspect),
        )
        try:
            reply = await self._requests.send(request, self._pack)
        except CallFailed as failure:
            self.failures.append(f"Mining {aspect} failed: {failure}")
            return Knowledge()
        self.replies[aspect] = without_reasoning(reply.text, text) or ""
        found = read_knowledge(aspect, self.replies[aspect], text)
        return worth_showing(found) if job.model.chat and not job.as_published else found


def _part(knowledge: Knowledge, aspect: str) -> Knowledge:
    return knowledge if aspect == "json" else Knowledge(**{aspect: getattr(knowledge, aspect)})
