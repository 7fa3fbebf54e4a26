"""How many calls may be out at once: halved by a rate limit, regained slowly."""

import asyncio
import heapq
import itertools
from contextvars import ContextVar

hurried = ContextVar("hurried", default=False)
"""Set for a short piece of work that a person waits for. Its calls go first."""


class Slots:
    """A semaphore whose size can change, and which serves the lowest ticket first."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._size = float(most)
        self._taken = 0
        self._queue: list[tuple[bool, int, int, asyncio.Future[None]]] = []
        self._order = itertools.count()

    async def take(self, ticket: int) -> None:
        if not self._queue and self._taken + 1 <= self._size:
            self._taken += 1
            return
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (not hurried.get(), ticket, next(self._order), turn))
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.give()
            raise

    def give(self) -> None:
        self._taken -= 1
        self._admit()

    async def take_again(self, ticket: int) -> None:
        """Keep a slot if the present size allows it, else queue for one ahead of later tickets."""
        if self._taken > self._size:
            self._taken -= 1
            try:
                await self.take(ticket)
            except asyncio.CancelledError:
                self._taken += 1  # The caller still gives one back.
                raise

    def shrink(self) -> None:
        self._size = max(1.0, min(self._size, self._taken) / 2)

    def grow(self) -> None:
        if self._size < self._most:
            self._size = min(self._most, self._size + 0.5 / self._size)

    def _admit(self) -> None:
        while self._queue and self._taken + 1 <= self._size:
            turn = heapq.heappop(self._queue)[-1]
            if not turn.done():
                self._taken += 1
                turn.set_result(None)
