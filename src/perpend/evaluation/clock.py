"""What each call took, kept beside its reply, so that a cached run still knows its time."""

import asyncio
import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, cast

from perpend.calls.budget import Budget
from perpend.calls.gateway import Gateway
from perpend.engine.services import Services
from perpend.models.base import Reply, Request
from perpend.settings import Setup


def cache_key(kind: str, *parts: object) -> str:
    shape = json.dumps(parts, sort_keys=True, default=str)
    return f"bench:1:{kind}:{hashlib.sha256(shape.encode()).hexdigest()[:32]}"


class Clock:
    """Shares each moment equally among the calls under way, so that shares add up to wall time."""

    def __init__(self) -> None:
        self.turns: asyncio.Lock | None = None
        """Makes calls go one at a time."""
        self._running = 0
        self._share, self._at = 0.0, time.perf_counter()
        self.reset()

    def reset(self) -> None:
        self.stages: defaultdict[str, float] = defaultdict(float)
        self._timed = self._calls = 0

    @property
    def seconds(self) -> float | None:
        """The time since `reset`. A cached call that was never timed counts as an average one."""
        if not self._timed:
            return None if self._calls else 0.0
        return sum(self.stages.values()) * self._calls / self._timed

    def add(self, purpose: str, seconds: float | None) -> None:
        self._calls += 1
        if seconds is not None:
            self._timed += 1
            self.stages[purpose.partition(":")[0]] += seconds

    @contextmanager
    def call(self) -> Iterator[Callable[[], float]]:
        """Yield a function that tells this call's share of the time so far."""
        start = self._advance(1)
        try:
            yield lambda: self._advance(0) - start
        finally:
            self._advance(-1)

    def _advance(self, change: int) -> float:
        now = time.perf_counter()
        self._share += (now - self._at) / self._running if self._running else 0
        self._at, self._running = now, self._running + change
        return self._share


class _TimedGateway(Gateway):
    clock: Clock

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._warm: set[tuple[bool, bool]] = set()
        self._warming = asyncio.Lock()
        self._last_seconds: float | None = None

    async def ask(self, request: Request, *, fresh: bool = False) -> Reply:
        reply, seconds = await self._ask_timed(request, fresh)
        self.clock.add(request.purpose, seconds)
        self._last_seconds = seconds
        return reply

    def keep_piece(self, request: Request, piece: Reply) -> None:
        """Keep the last reply's time too, with the one of its pieces that counts as the call."""
        super().keep_piece(request, piece)
        if piece.usage.calls:
            self._keep_time(request, self._last_seconds)

    def recall_piece(self, request: Request) -> Reply | None:
        piece = super().recall_piece(request)
        if piece and piece.usage.calls:
            self.clock.add(request.purpose, self._recall_time(request))
        return piece

    async def _ask_timed(self, request: Request, fresh: bool) -> tuple[Reply, float | None]:
        """Return the reply and the seconds that it first took, if those are known."""
        if self.model.recorded:
            return await super().ask(request, fresh=fresh), None
        if not fresh and (known := self.peek(request)):
            return known, self._recall_time(request)
        # A first call may load or even download weights, so it goes alone and is not timed.
        role = (request.task == "translate", request.purpose.startswith("mine:"))
        async with self._warming:
            if role not in self._warm:
                reply = await super().ask(request, fresh=fresh)
                if not reply.cached:
                    self._warm.add(role)
                return reply, None
        async with self.clock.turns or nullcontext():
            with self.clock.call() as share:
                reply = await super().ask(request, fresh=fresh)
                seconds = share()
        if not reply.cached:
            self._keep_time(request, seconds)
        return reply, seconds

    def _keep_time(self, request: Request, seconds: float | None) -> None:
        if self._cache and seconds is not None:
            self._cache.put(cache_key("time", self.model.fingerprint(request)), seconds)

    def _recall_time(self, request: Request) -> float | None:
        key = cache_key("time", self.model.fingerprint(request))
        return self._cache.get(key) if self._cache else None

    @contextmanager
    def uncached(self) -> Iterator[None]:
        cache, self._cache = self._cache, None
        try:
            yield
        finally:
            self._cache = cache


class TimedServices(Services):
    """Services whose models share one clock."""

    gateway_class = _TimedGateway

    def __init__(self, setup: Setup, notify: Callable[[str], None], budget: Budget) -> None:
        super().__init__(setup, notify, budget)
        self.clock = Clock()
        for gateway in self._timed_gateways:
            gateway.clock = self.clock

    @contextmanager
    def live(self, *, serial: bool) -> Iterator[None]:
        """Make every call within the block for real: one at a time if `serial`."""
        with ExitStack() as stack:
            for gateway in self._timed_gateways:
                stack.enter_context(gateway.uncached())
            self.clock.turns = asyncio.Lock() if serial else None
            stack.callback(setattr, self.clock, "turns", None)
            yield

    @property
    def _timed_gateways(self) -> list[_TimedGateway]:
        return cast(list[_TimedGateway], list(self._gateways.values()))
