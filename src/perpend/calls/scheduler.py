"""Decides when each of one model's calls goes out. This is the only layer that retries."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from perpend.calls.budget import Budget
from perpend.calls.slots import Slots
from perpend.errors import PerpendError, SetupError, Stopped
from perpend.models.base import CallFailed, Model, Reply, Request, Transient
from perpend.models.chat import (
    Declined,
    EmptyReply,
    NoRoomToAnswer,
    Rejected,
    TimedOut,
    Unreachable,
)
from perpend.models.remote import RemoteModel
from perpend.types import Segment, Usage

FIRST_DELAY = 0.5
LONGEST_DELAY = 10.0
LONGEST_RETRY_AFTER = 120.0
# Twelve attempts outlast a per-minute limit. Slow or billed failures get few.
_RATE_LIMIT_ATTEMPTS = 12
_ATTEMPTS = {Unreachable: 2, TimedOut: 2, EmptyReply: 3, NoRoomToAnswer: 4}
_OTHER_ATTEMPTS = 6
_RESUME = "Run the same command later; finished work is kept."


@dataclass(slots=True)
class Call:
    """A request on its way through the scheduler."""

    request: Request
    ticket: int = 0
    sent: bool = False
    """An attempt is with the model now, and so will be billed."""
    wanted: bool = True
    """False once nobody waits for the reply: the attempt under way is the last."""
    wasted: Usage | None = None
    """What its failed attempts were billed."""


class Scheduler:
    """First come, first served, within the concurrency, the rate and the budget."""

    def __init__(
        self,
        model: Model,
        budget: Budget,
        *,
        concurrency: int | None = None,
        rpm: float | None = None,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.model = model
        self._budget = budget
        if isinstance(model, RemoteModel):
            model.on_cache_write = partial(budget.add_cache_write, model.name)
        self._slots = Slots(concurrency or model.concurrency)
        self._spacing = 60 / rpm if rpm else 0.0
        self._notify = notify
        self._tickets = 0
        self._answers = 0
        self._paused_until = 0.0
        self._next_start = 0.0
        self._slowed_at = 0.0
        self._slowdowns = 0
        """Rounds of rate limiting since the last answer."""
        self._told: set[type] = set()
        self._halt: tuple[int, PerpendError] | None = None
        """The last ticket that had been given out when the model stopped, and why it did."""
        self._pacing = asyncio.Lock()
        self._probing = asyncio.Lock()

    async def run(self, call: Call) -> Reply:
        """The reply, with the usage of any failed attempts added to its own."""
        call.ticket = self._tickets = self._tickets + 1
        await self._slots.take(call.ticket)
        try:
            reply = await self._retry(call)
        except (SetupError, Stopped) as error:
            # Those who wait would meet the same end. Later calls start afresh, as a server needs.
            if not self._halt or self._halt[1] is not error:
                self._halt = (self._tickets, error)
            raise
        finally:
            self._slots.give()
        return replace(reply, usage=reply.usage + call.wasted) if call.wasted else reply

    async def _retry(self, call: Call) -> Reply:
        """Attempt until one succeeds. The call keeps its slot, so an outage is not hammered."""
        failures: Counter[int] | None = None
        answers_before = self._answers
        while True:
            try:
                return await self._attempt(call)
            except Rejected:
                if not self._answers:
                    await self._confirm_service(call, 0)
                raise
            except Transient as error:
                failures = failures or Counter()
                allowed = _attempts_allowed(error)
                failures[allowed] += 1
                if not call.wanted or failures[allowed] >= allowed:
                    raise await self._final_error(call, error, answers_before, failures) from None
                answers_before = self._answers
                await self._back_off(call, error, failures[allowed])

    async def _attempt(self, call: Call) -> Reply:
        self._check_halt(call)
        hold = await self._budget.reserve(self.model.name, call.request)
        usage, started, timed_out = None, 0.0, False
        try:
            started = await self._wait_for_start(call)
            call.sent = True
            reply = await self.model.complete(call.request)
            usage = reply.usage
        except Transient as error:
            if usage := error.usage:
                call.wasted = usage + (call.wasted or Usage())
            timed_out = isinstance(error, TimedOut)
            self._slow_down(error, started)
            raise
        except Declined as error:
            usage = error.usage
            raise
        finally:
            call.sent = False
            silent = isinstance(self.model, RemoteModel) and bool(usage and not usage.tokens)
            # A provider finishes a call that timed out here, and bills it.
            self._budget.settle(self.model.name, hold, usage, unreported=timed_out or silent)
        self._answers += 1
        self._slowdowns = 0
        self._slots.grow()
        return reply

    async def _wait_for_start(self, call: Call) -> float:
        """Sit out the shared pause and the spacing that `rpm` asks for."""
        now = asyncio.get_running_loop().time
        if self._spacing or self._paused_until > now():
            async with self._pacing:
                while (delay := max(self._paused_until, self._next_start) - now()) > 0:
                    self._check_halt(call)
                    await asyncio.sleep(delay)
                self._next_start = now() + self._spacing
        self._check_halt(call)
        return now()

    def _check_halt(self, call: Call) -> None:
        if self._halt and call.ticket <= self._halt[0]:
            raise self._halt[1].with_traceback(None)

    def _slow_down(self, error: Transient, started: float) -> None:
        """Pause every call when the server asks for it, and send fewer at once after a 429."""
        if not error.rate_limited and error.retry_after is None:
            return
        if (error.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise Stopped(
                f"{self.model.name} asks for a wait of {error.retry_after:,.0f} seconds: {error}",
                hint=_RESUME,
            )
        now = asyncio.get_running_loop().time()
        # Calls that were already out when we slowed down say nothing about the new pace.
        if error.rate_limited and started >= self._slowed_at:
            self._slowed_at = now
            self._slowdowns += 1
            self._slots.shrink()
        pause = error.retry_after or _delay(self._slowdowns)
        self._paused_until = max(self._paused_until, now + pause)

    async def _back_off(self, call: Call, error: Transient, failures: int) -> None:
        if type(error) not in self._told:
            self._told.add(type(error))
            self._notify(f"{self.model.name}: {error} Trying again.")
        shared = error.rate_limited or error.retry_after is not None
        if not shared and not isinstance(error, NoRoomToAnswer):
            await asyncio.sleep(_delay(failures) * random.uniform(0.75, 1))
        await self._slots.take_again(call.ticket)

    async def _final_error(
        self, call: Call, error: Transient, answers_before: int, failures: Counter[int]
    ) -> Exception:
        """Return the error for a call with no attempts left. Raise if the whole service is down."""
        if isinstance(error, Unreachable):
            return Stopped(
                f"{self.model.name}: {error}",
                hint="Start the server, or check --base-url and the network. " + _RESUME,
            )
        if call.wanted:
            await self._confirm_service(call, answers_before)
        return CallFailed(f"No answer in {failures.total()} attempts. {error}")

    async def _confirm_service(self, call: Call, answers_before: int) -> None:
        """Raise unless the model answers other requests. With none to go by, ask a tiny one."""
        async with self._probing:
            if self._answers > answers_before:
                return
            try:
                await self._attempt(Call(_probe(call.request), call.ticket))
            except Rejected as error:
                raise SetupError(
                    f"{self.model.name} rejects every request: {error}",
                    hint="Check the model's name and --base-url.",
                ) from None
            except (CallFailed, NoRoomToAnswer):
                self._answers += 1
            except Transient as error:
                raise Stopped(f"{self.model.name} keeps failing: {error}", hint=_RESUME) from None


def _attempts_allowed(error: Transient) -> int:
    if error.rate_limited:
        return _RATE_LIMIT_ATTEMPTS
    return _ATTEMPTS.get(type(error), _OTHER_ATTEMPTS)


def _delay(failures: int) -> float:
    return min(FIRST_DELAY * 2.0 ** min(max(failures - 1, 0), 20), LONGEST_DELAY)


def _probe(like: Request) -> Request:
    text = "Good morning."
    return Request(
        "draft",
        Segment(text),
        like.source,
        like.target,
        ({"role": "user", "content": text},),
        max_tokens=16,
        task=like.task,
        instruction=like.instruction,
    )
