"""Lets requests in within the rate and the queue, and gives a retry the first try's work."""

import asyncio
import hashlib
import math
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import Request

from perpend.server.refusals import Refusal

_T = TypeVar("_T")

_KEPT_SECONDS = 300
_KEPT_ANSWERS = 256


class Admission:
    def __init__(self, max_queue: int, rate_limit: int) -> None:
        self._max_queue, self._rate_limit = max_queue, rate_limit
        self._tokens, self._filled = float(rate_limit), time.monotonic()
        self.waiting = 0
        self._flights: dict[bytes, asyncio.Task[Any]] = {}
        self._unclaimed: dict[bytes, tuple[float, Any]] = {}
        """Answers whose clients had gone, each with the time until which it waits."""

    def admit(self) -> None:
        """Count one request for work, or refuse it."""
        if self.waiting >= self._max_queue:
            raise Refusal(429, f"{self.waiting} requests are under way.", "Try again soon.", 1)
        now, a_second = time.monotonic(), self._rate_limit / 60
        self._tokens = min(self._rate_limit, self._tokens + (now - self._filled) * a_second)
        self._filled = now
        if self._tokens < 1:
            wait = math.ceil((1 - self._tokens) / a_second)
            message = f"The limit is {self._rate_limit} requests a minute."
            raise Refusal(429, message, f"Try again in {wait} s.", wait)
        self._tokens -= 1

    async def run_once(
        self, request: Request, asked: object, work: Callable[[], Coroutine[Any, Any, _T]]
    ) -> _T:
        """Do `work` to its end, whether or not the client waits.

        A request for the same `asked` joins it, or collects the answer that its client missed. So
        a retry costs nothing even without the reply cache.
        """
        self.admit()
        key = hashlib.sha256(ascii((request.url.path, asked)).encode()).digest()
        answer: _T
        until, answer = self._unclaimed.pop(key, (0.0, None))
        if until < time.monotonic():
            answer = await self._join(key, work)
        if await request.is_disconnected():
            self._unclaimed[key] = (time.monotonic() + _KEPT_SECONDS, answer)
            if len(self._unclaimed) > _KEPT_ANSWERS:
                del self._unclaimed[next(iter(self._unclaimed))]
        return answer

    async def aclose(self) -> None:
        for task in self._flights.values():
            task.cancel()
        await asyncio.gather(*self._flights.values(), return_exceptions=True)

    async def _join(self, key: bytes, work: Callable[[], Coroutine[Any, Any, _T]]) -> _T:
        if key not in self._flights:
            self._flights[key] = asyncio.create_task(work())
            self._flights[key].add_done_callback(lambda _: self._flights.pop(key))
        self.waiting += 1
        try:
            answer: _T = await asyncio.shield(self._flights[key])
            return answer
        finally:
            self.waiting -= 1
