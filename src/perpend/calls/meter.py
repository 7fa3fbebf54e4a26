"""How far the work has come, counted as it happens and in any order."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from perpend.models.base import Reply, Request, estimate_tokens

# Of `estimate_tokens`, which errs high so that prompts fit.
TYPICAL_SHARE = 0.75
_ENOUGH_SECONDS = 5


class Exchange(NamedTuple):
    request: Request
    reply: Reply


@dataclass
class Meter:
    """Segments say how much is finished. Tokens say how fast it goes, long before one is."""

    segments: int = 0
    started: int = 0
    finished: int = 0
    tokens: int = 0
    """Read and written so far. An estimate, where the backend does not report them as it goes."""
    exchanges: list[Exchange] | None = None
    """Each request with its reply, if this is a list."""
    _asked: int = 0
    _first: tuple[float, int] | None = None
    """When tokens were first counted, and how many. A download comes before that."""

    def heard(self, request: Request, reply: Reply) -> Reply:
        if self.exchanges is not None:
            self.exchanges.append(Exchange(request, reply))
        return reply

    @contextmanager
    def call(self, request: Request) -> Iterator[Callable[[int], None]]:
        """Count a call from now on. Yields the function that hears its tokens so far."""
        texts = (request.segment.text, *(turn["content"] for turn in request.messages[-1:]))
        expected, done = round(sum(map(estimate_tokens, texts)) * TYPICAL_SHARE), 0

        def hear(tokens: int) -> None:
            nonlocal done
            self._asked += max(tokens, expected) - max(done, expected)
            self.tokens, done = self.tokens + tokens - done, tokens
            if self.tokens and not self._first:
                self._first = time.monotonic(), self.tokens

        self._asked += expected
        try:
            yield hear
            hear(done or expected)
        finally:
            self._asked -= max(expected - done, 0)

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far, if the segments to come cost what the started ones have asked for."""
        since, before = self._first or (time.monotonic(), 0)
        seconds = time.monotonic() - since
        if seconds < _ENOUGH_SECONDS or self.tokens <= before or not self.started:
            return None
        whole = self._asked * max(self.segments / self.started, 1)
        return (whole - self.tokens) * seconds / (self.tokens - before)
