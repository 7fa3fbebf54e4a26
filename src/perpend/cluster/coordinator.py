"""What must outlive a worker: the parts, the budget, and whether the job has stopped."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable

from perpend.calls.budget import Budget, BudgetSpent, Hold
from perpend.cluster.parts import Folder
from perpend.cluster.spec import JobSpec
from perpend.models.base import Request

_INSTALMENTS = 20
"""A worker draws its share of the budget in so many steps, since what it holds dies with it."""


class Coordinator:
    """Hands out parts and budget. It runs on the driver's node, so no shared disk is needed."""

    def __init__(self, spec: JobSpec, folder: Folder, budget: float, workers: int) -> None:
        self._spec, self._folder, self._left = spec, folder, budget
        self._instalment = budget / workers / _INSTALMENTS
        self._attempts: Counter[int] = Counter()
        self._stopped = False

    def spec(self) -> JobSpec:
        return self._spec

    def part(self, number: int) -> tuple[bytes, bytes, int] | None:
        """Return a part's rows, its checkpoint and the attempt's number, or None after a stop."""
        if self._stopped:
            return None
        self._attempts[number] += 1
        return (
            self._folder.read_waiting(number),
            self._folder.read_checkpoint(number),
            self._attempts[number],
        )

    def draw(self) -> float:
        """Return the next instalment of the budget, or 0 if nothing is left."""
        amount = max(min(self._instalment, self._left), 0.0)
        self._left -= amount
        return amount

    def hand_back(self, unspent: float, stop: bool) -> None:
        self._left += unspent
        self._stopped |= stop

    def left(self) -> float:
        return self._left


class Allowance(Budget):
    """A worker's budget: only what it has drawn from the coordinator."""

    def draw_from(self, draw: Callable[[], Awaitable[float]]) -> None:
        self._draw, self._drawing = draw, asyncio.Lock()
        self._instalment = 0.0
        self._dry = False
        self.limit = None if self.limit is None else 0.0

    async def reserve(self, model_name: str, request: Request) -> Hold | None:
        if self.limit is None:
            return None
        await self._top_up(self._instalment / 2)  # Early, since calls near a cap go one by one.
        while True:
            try:
                return await super().reserve(model_name, request)
            except BudgetSpent:
                if self._dry:
                    raise
            await self._top_up(self._room)

    def close_part(self) -> float:
        """Give up and return what is unspent, so that busier workers can have it."""
        unspent, self._dry = self._room, False
        if self.limit is not None:
            self.limit -= unspent
        return unspent

    @property
    def _room(self) -> float:
        return (self.limit or 0.0) - self._used - self._held

    async def _top_up(self, too_little: float) -> None:
        async with self._drawing:
            if self._room <= too_little and not self._dry:
                self._instalment = await self._draw()
                self._dry = not self._instalment
                self.limit = (self.limit or 0.0) + self._instalment
