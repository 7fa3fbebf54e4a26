"""Sends a model's calls through its provider's batch API, a round at a time.

Before a batch goes out, the cache notes it under `batch:TOKEN`, and each of its requests under
`batched:KEY`. So a later run waits for that batch, with or without --batch, and pays once.
"""

import asyncio
import json
import secrets
import time
import zlib
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import Any

from perpend.calls.budget import Budget
from perpend.calls.cache import Cache
from perpend.errors import InputError, PerpendError
from perpend.models.base import Model, Reply, Request, Transient
from perpend.models.batch_apis import BatchApi, Ended, Gone, Intent, QueueFull
from perpend.models.chat import TimedOut
from perpend.models.http import Response
from perpend.models.remote import Outdated, RemoteModel

IN_FLIGHT = 10_000
QUIET_SECONDS = 1.5
"""A round is complete when no request has come for this long."""
POLL_SECONDS = 1.0, 60.0
_MOST_IN_A_BATCH = 1000

_Results = dict[str, Response]
_Live = Callable[[Request, Mapping[str, Any]], Coroutine[Any, Any, Response]]


class _TooLarge(Exception):
    """A batch did not fit the provider's queue. Its requests enter smaller ones."""


class Batches:
    """`live` sends one request at once, and `key_of` gives the key of its reply in the cache.

    Without `submits`, only the batches of earlier runs are collected, and other calls go at once.
    """

    def __init__(
        self,
        api: BatchApi,
        live: _Live,
        key_of: Callable[[Request], str],
        cache: Cache,
        notify: Callable[[str], None],
        *,
        submits: bool = True,
    ) -> None:
        self._api, self._live, self._key_of = api, live, key_of
        self._cache, self._notify, self._submits = cache, notify, submits
        self.paid_in_full: set[str] = set()
        """The keys of the calls that went out at once."""
        self._collected: set[str] = set()
        self._proven: set[frozenset[str]] = set()
        """Each set of fields that the provider has taken in a live call."""
        self._proving, self._rejections = asyncio.Lock(), 0
        self._most, self._in_turns = _MOST_IN_A_BATCH, False
        self._at_provider, self._turns = 0, asyncio.Condition()
        self._refusal: Response | None = None
        self._open: tuple[str, dict[str, Mapping[str, Any]]] | None = None
        self._batches: dict[str, asyncio.Task[_Results]] = {}
        self._read: set[tuple[str, str]] = set()

    async def post(self, request: Request, body: Mapping[str, Any]) -> Response:
        key = self._key_of(request)
        if not (self._submits or self._cache.get(f"batched:{key}")):
            return await self._live(request, body)
        while True:
            with suppress(_TooLarge):
                return await self._answer(key, request, body)

    def correct_bill(self, budget: Budget, key: str, reply: Reply) -> None:
        """The budget prices a run's calls alike, so it is told of each that went the other way."""
        if key in self.paid_in_full:
            self.paid_in_full.remove(key)
            budget.pay_in_full(reply.model, reply.usage)
        elif key in self._collected:
            self._collected.remove(key)
            budget.refund_half(reply.model, reply.usage)

    async def _answer(self, key: str, request: Request, body: Mapping[str, Any]) -> Response:
        # A reply that is stored and asked for all the same is wanted anew.
        stored = zlib.crc32(json.dumps(self._cache.get(key)).encode())
        token, then = self._cache.get(f"batched:{key}") or ("", stored)
        if not token or then != stored or (token, key) in self._read:
            if not self._submits:
                return await self._live(request, body)
            if response := await self._send_trial(key, request, body):
                return response
            token = self._enter(key, body)
            self._cache.put(f"batched:{key}", [token, stored])
        if token not in self._batches:
            self._start(token, {})
        try:
            results = await asyncio.shield(self._batches[token])
        except _TooLarge:
            self._cache.put(f"batched:{key}", None)
            raise
        except Ended as ended:
            if key not in (results := ended.found):
                self._cache.put(f"batched:{key}", None)
                if not self._submits:
                    return await self._live(request, body)
                await asyncio.sleep(0.1)  # What the batch did answer gets to the cache first.
                raise
        self._read.add((token, key))
        if key not in results:
            raise Transient("A batch ended without answering everything.")
        if not self._submits and results[key].status == 200:
            self._collected.add(key)
        return results.pop(key)

    def cancel(self) -> None:
        """Stop waiting. The provider works on."""
        for task in self._batches.values():
            task.cancel()

    async def _send_trial(
        self, key: str, request: Request, body: Mapping[str, Any]
    ) -> Response | None:
        """Return the response to a trial call, or None if these fields need no more trials."""
        # The first call with these fields goes out at once, so that a refusal costs no day.
        fields, rejections = frozenset((*body, *body.get("output_config", ()))), self._rejections
        async with self._proving:
            if self._rejections != rejections:
                raise Outdated
            if fields in self._proven or self._refusal:
                return self._refusal
            response = await self._live(request, body)
            if response.status == 200:
                self._proven.add(fields)
                self.paid_in_full.add(key)
            elif response.status in (401, 402, 404):
                self._refusal = response
            elif response.status in (400, 403, 422):
                self._rejections += 1
            return response

    def _enter(self, key: str, body: Mapping[str, Any]) -> str:
        if self._open is None or len(self._open[1]) >= self._most:
            self._open = secrets.token_hex(8), {}
            self._start(*self._open)
        self._open[1][key] = body
        return self._open[0]

    def _start(self, token: str, bodies: dict[str, Mapping[str, Any]]) -> None:
        def forget_failure(task: asyncio.Task[_Results]) -> None:
            if task.cancelled() or task.exception():
                del self._batches[token]

        new = bool(self._open and self._open[0] == token)
        self._batches[token] = asyncio.create_task(self._settle(token, bodies if new else None))
        self._batches[token].add_done_callback(forget_failure)

    async def _settle(self, token: str, bodies: Mapping[str, Any] | None) -> _Results:
        if bodies is not None:
            await self._close_when_quiet(token, bodies)
        try:
            async with self._turn(submits=bodies is not None):
                id = await (self._find(token) if bodies is None else self._submit(token, bodies))
                return await self._results(id) if id else {}
        except Gone:
            return {}
        except TimedOut as error:  # Asking after a batch is not billed, as a call is.
            raise Transient(str(error)) from None
        except QueueFull:
            if self._in_turns and bodies and len(bodies) == 1:  # Others' batches fill the queue.
                raise
            if not self._in_turns and self._submits:
                self._notify("The provider's queue takes fewer calls, so they go in turns.")
            self._in_turns = True
            self._most = max(min(self._most, len(bodies) // 2), 1) if bodies else self._most
            raise _TooLarge from None

    @asynccontextmanager
    async def _turn(self, *, submits: bool) -> AsyncIterator[None]:
        """Once the queue has been full, a batch is submitted only when the others have ended."""
        async with self._turns:
            await self._turns.wait_for(
                lambda: not (submits and self._in_turns and self._at_provider)
            )
            self._at_provider += 1
        try:
            yield
        finally:
            async with self._turns:
                self._at_provider -= 1
                self._turns.notify_all()

    async def _results(self, id: str) -> _Results:
        pause, longest = POLL_SECONDS
        while (results := await self._api.results(id)) is None:
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, longest)
        return results

    async def _close_when_quiet(self, token: str, bodies: Mapping[str, Any]) -> None:
        size = -1
        while size < (size := len(bodies)):
            await asyncio.sleep(QUIET_SECONDS)
        if self._open and self._open[0] == token:
            self._open = None

    async def _submit(self, token: str, bodies: Mapping[str, Any]) -> str:
        size = len(bodies)
        intent = Intent(token, time.time(), size)
        self._cache.put(f"batch:{token}", asdict(intent))
        try:
            id = await self._api.submit(bodies, intent)
        except PerpendError:  # It was refused outright, so there is nothing to find later.
            self._cache.put(f"batch:{token}", None)
            raise
        self._cache.put(f"batch:{token}", id)
        self._notify(
            f"Submitted the batch {id} of {size:,} calls. It may take a day. Ctrl+C leaves it "
            "running, and the same command collects it."
        )
        return id

    async def _find(self, token: str) -> str | None:
        known = self._cache.get(f"batch:{token}")
        id = await self._api.find(Intent(**known)) if isinstance(known, dict) else known
        if id:
            self._cache.put(f"batch:{token}", id)
            self._notify(f"Waiting for the batch {id}, which was submitted earlier.")
        return id


def attach_batches(
    model: Model,
    key_of: Callable[[Request], str],
    cache: Cache | None,
    budget: Budget,
    notify: Callable[[str], None],
    *,
    submits: bool,
) -> Batches | None:
    """Return the batches that a model's calls now pass through, or None if it can have none."""
    if not (isinstance(model, RemoteModel) and model.batches):
        if submits:
            hint = "Use --batch with openai:NAME or anthropic:NAME."
            raise InputError(f"{model.name} takes no batches.", hint)
        return None
    if not cache:
        if submits:
            raise InputError("--batch keeps track of its batches in the cache.", "Drop --no-cache.")
        return None
    batches = Batches(model.batches, model.post, key_of, cache, notify, submits=submits)
    model.post = batches.post
    if submits:
        model.concurrency = IN_FLIGHT
        budget.batched.add(model.name)
    return batches
