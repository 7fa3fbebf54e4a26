"""The one way to a model: cache, then budget and scheduler, then each model of a chain."""

import asyncio
import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from perpend.calls.batches import attach_batches
from perpend.calls.budget import Budget, BudgetSpent
from perpend.calls.cache import Cache, CacheError
from perpend.calls.meter import Meter
from perpend.calls.scheduler import Call, Scheduler
from perpend.errors import InputError, PerpendError, SetupError, Stopped
from perpend.models.base import CallFailed, Model, Refused, Reply, Request
from perpend.types import Usage

GRACE_SECONDS = 3.0


@dataclass(slots=True)
class _Flight:
    """One call, and how many identical requests wait for it."""

    call: Call
    task: asyncio.Task[Reply]
    waiters: int = 0


class Gateway:
    """Answers requests with the first of `models` that can."""

    def __init__(
        self,
        models: Sequence[Model],
        cache: Cache | None,
        budget: Budget,
        *,
        concurrency: int | None = None,
        rpm: float | None = None,
        notify: Callable[[str], None] = lambda message: None,
        meter: Meter | None = None,
        batch: bool = False,
    ) -> None:
        for flag, value in (("--concurrency", concurrency), ("--rpm", rpm)):
            if value is not None and not value > 0:
                raise InputError(f"{flag} cannot be {value}.", hint="Give a number above 0.")
        for model in models:
            budget.admit(model.name)
        self.models = tuple(models)
        self._cache = cache
        self.meter = meter or Meter()
        self._notify, self._budget = notify, budget
        key_of = partial(cache_key, models[:1])
        self._batches = attach_batches(models[0], key_of, cache, budget, notify, submits=batch)
        self._schedulers = [
            Scheduler(model, budget, concurrency=concurrency, rpm=rpm, notify=notify)
            if model is not models[0] or not batch
            else Scheduler(model, budget, notify=notify)
            for model in models
        ]
        self._flights: dict[str, _Flight] = {}
        self._retired: dict[Scheduler, PerpendError] = {}
        self._announced: set[tuple[Scheduler, bool]] = set()

    @property
    def model(self) -> Model:
        """The first model that has not stopped."""
        return next(s.model for s in self._schedulers if s not in self._retired)

    async def ask(self, request: Request, *, fresh: bool = False) -> Reply:
        """The reply, from the cache unless `fresh`.

        Raises `CallFailed` about this request, and `SetupError` or `Stopped` about the run.
        """
        if len(self._schedulers) == 1:
            reply = await self._ask_model(self._schedulers[0], request, fresh)
        else:
            reply = (None if fresh else self.peek(request)) or await self._ask_chain(request, fresh)
        return self.meter.heard(request, reply)

    def peek(self, request: Request) -> Reply | None:
        """The cached reply, if any. No call is made."""
        for model in self.models:
            if not _obstacle(model, request):
                entry = self._look_up([model], request) if model.cacheable else None
                if not cached_reply(entry) and len(self.models) > 1:
                    entry = self._look_up(self.models, request)
                return cached_reply(entry)
        return None

    def recall_piece(self, request: Request) -> Reply | None:
        """What answers `request`, from a reply that was also about other segments."""
        stored = self._cache.get(self._piece_key(request)) if self._cache else None
        return cached_reply(stored) or self.peek(request)

    def keep_piece(self, request: Request, piece: Reply) -> None:
        """Cache a segment's part of a reply, so that a rerun may group segments differently."""
        if self._cache and self.model.cacheable:
            self._cache.put(self._piece_key(request), cache_entry(piece))

    def _piece_key(self, request: Request) -> str:
        return "piece:" + cache_key([self.model], request)

    async def aclose(self) -> None:
        """Give calls that are already paid for a moment to reach the cache, then close all."""
        flights = list(self._flights.items())
        for key, flight in flights:
            self._abandon(key, flight)
        tasks = [flight.task for _, flight in flights]
        try:
            if tasks and self._cache:
                await asyncio.wait(tasks, timeout=GRACE_SECONDS)
        finally:
            for task in tasks:
                task.cancel()
            if self._batches:
                self._batches.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for model in self.models:
                await model.aclose()

    async def _ask_chain(self, request: Request, fresh: bool) -> Reply:
        # With no model able, the first one's obstacle is the error.
        able = [s for s in self._schedulers if not _obstacle(s.model, request)]
        for at, scheduler in enumerate(self._schedulers):
            try:
                reply = await self._ask_model(scheduler, request, fresh)
                break
            except (CallFailed, SetupError, Stopped) as error:
                if not able or scheduler is able[-1] or isinstance(error, BudgetSpent | CacheError):
                    raise
                if scheduler in able and isinstance(error, PerpendError):
                    self._retired[scheduler] = error
                self._announce(scheduler, self.models[at + 1], error)
        if scheduler is not able[0] and self._cache and scheduler.model.cacheable:
            # Without this, a rerun would pay the first model for what a later one has answered.
            self._cache.put(cache_key(self.models, request), cache_entry(reply))
        return reply

    async def _ask_model(self, scheduler: Scheduler, request: Request, fresh: bool) -> Reply:
        model = scheduler.model
        if obstacle := _obstacle(model, request) or self._retired.get(scheduler):
            raise obstacle.with_traceback(None)
        if model.recorded or not model.cacheable:
            return await self._run(scheduler, Call(request))
        key = cache_key([model], request)
        if flight := self._flights.get(key):
            return replace(await self._join(key, flight), cached=True)
        entry = self._cache.get(key) if self._cache and not fresh else None
        if reply := cached_reply(entry):
            return reply
        if isinstance(entry, dict) and "refused" in entry:
            raise Refused(entry["refused"])
        call = Call(request)
        task = asyncio.create_task(self._fetch(key, scheduler, call))
        # A call that lost its waiters may still fail, which is no one's concern.
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        flight = self._flights[key] = _Flight(call, task)
        return await self._join(key, flight)

    async def _fetch(self, key: str, scheduler: Scheduler, call: Call) -> Reply:
        try:
            reply = await self._run(scheduler, call)
        except Refused as refusal:
            if self._cache:
                self._cache.put(key, {"refused": str(refusal)})
            raise
        finally:
            if (flight := self._flights.get(key)) and flight.call is call:
                del self._flights[key]
        if self._batches:
            self._batches.correct_bill(self._budget, key, reply)
        if self._cache:
            self._cache.put(key, cache_entry(reply))
        return reply

    async def _run(self, scheduler: Scheduler, call: Call) -> Reply:
        with self.meter.call(call.request) as progress:
            call.request = replace(call.request, progress=progress)
            return replace(await scheduler.run(call), model=scheduler.model.name, cached=False)

    async def _join(self, key: str, flight: _Flight) -> Reply:
        flight.waiters += 1
        flight.call.wanted = True
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.waiters -= 1
            if not flight.waiters and not flight.task.done():
                self._abandon(key, flight)

    def _abandon(self, key: str, flight: _Flight) -> None:
        """Drop a call that has cost nothing yet. One that is out may finish."""
        flight.call.wanted = False
        if not flight.call.sent:
            flight.task.cancel()
            if self._flights.get(key) is flight:
                del self._flights[key]

    def _announce(self, scheduler: Scheduler, spare: Model, error: Exception) -> None:
        for_good = scheduler in self._retired
        if (scheduler, for_good) not in self._announced:
            self._announced.add((scheduler, for_good))
            cause = error.message if isinstance(error, PerpendError) else error
            scope = "from now on" if for_good else "for such requests"
            names = f"from {scheduler.model.name} to {spare.name}"
            self._notify(f"Falling back {names} {scope}. {cause}")

    def _look_up(self, models: Sequence[Model], request: Request) -> Any:
        return self._cache.get(cache_key(models, request)) if self._cache else None


def _obstacle(model: Model, request: Request) -> Exception | None:
    """Why the model cannot take this kind of request, if it cannot."""
    try:
        model.admit(request.source, request.target, request.task)
    except SetupError as error:
        return error
    if not model.follows(request.purpose):
        return CallFailed(f"{model.name} cannot answer a {request.purpose} request.")
    return None


def cache_key(models: Sequence[Model], request: Request) -> str:
    shape = json.dumps([model.fingerprint(request) for model in models], sort_keys=True)
    return hashlib.sha256(shape.encode()).hexdigest()[:32]


def cache_entry(reply: Reply) -> dict[str, Any]:
    used = reply.usage
    tokens = [used.input_tokens, used.output_tokens, used.cached_tokens, used.reasoning_tokens]
    return {
        "text": reply.text,
        "usage": [used.calls, *tokens],
        "truncated": reply.truncated,
        "logprob": reply.logprob,
        "model": reply.model,
    } | ({"rivals": reply.rivals} if reply.rivals else {})


def cached_reply(entry: Any) -> Reply | None:
    """The reply in a cache entry. A refusal, or anything unreadable, holds none."""
    try:
        usage = Usage(*entry["usage"])
        reply = Reply(entry["text"], usage, entry["truncated"], entry["logprob"], entry["model"])
        rivals = tuple((token, logprob) for token, logprob in entry.get("rivals", ()))
        return replace(reply, cached=True, rivals=rivals)
    except (KeyError, TypeError, ValueError):
        return None
