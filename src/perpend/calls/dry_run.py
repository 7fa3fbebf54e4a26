"""A dry run: the whole job, with each call that the cache lacks estimated instead of made."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from perpend.calls.budget import Budget
from perpend.calls.cache import Cache
from perpend.calls.gateway import Gateway
from perpend.calls.meter import TYPICAL_SHARE
from perpend.models.base import Model, Reply, Request, estimate_tokens
from perpend.models.pseudo import Pseudo
from perpend.types import Usage

_TOKENS_PER_TURN = 5


class EstimatingGateway(Gateway):
    """Answers a draft with its own source, so that reply lengths follow the text."""

    def __init__(
        self, models: Sequence[Model], cache: Cache | None, budget: Budget, **limits: Any
    ) -> None:
        super().__init__(models, cache, budget, **limits)
        self._bill = budget
        self._asked: set[int] = set()

    async def ask(self, request: Request, *, fresh: bool = False) -> Reply:
        if reply := self.peek(request):
            return reply
        text = request.segment.text
        turns = [message["content"] for message in request.messages] if self.model.chat else [text]
        if request.purpose.startswith(("mine:", "judge")):
            text = (await Pseudo().complete(request)).text
        sent = sum(estimate_tokens(turn) + _TOKENS_PER_TURN for turn in turns)
        written = min(estimate_tokens(text), request.max_tokens)
        usage = Usage(1, round(sent * TYPICAL_SHARE), round(written * TYPICAL_SHARE))
        reply = Reply(text, usage, model=self.model.name)
        key = hash((*turns, request.purpose, request.sample))
        if key in self._asked:
            return replace(reply, cached=True)
        self._asked.add(key)
        self._bill.settle(self.model.name, None, usage)
        return self.meter.heard(request, reply)


class ReadOnlyCache(Cache):
    def put(self, key: str, value: Any) -> None:
        """An estimate must never be taken for a reply."""
