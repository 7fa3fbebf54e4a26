"""Sends a model's calls through its provider's batch API, a round at a time.

Before a batch goes out, the cache notes it under `batch:TOKEN`, and each of its requests under
`batched:KEY`. So a later run waits for that batch, and submits nothing twice.
"""

import asyncio
import json
import secrets
import time
import zlib
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import asdict
from typing import Any

from perpend.calls.cache import Cache
from perpend.errors import PerpendError
from perpend.models.base import Request, Transient
from perpend.models.batch_apis import BatchApi, Ended, Gone, Intent
from perpend.models.http import Response

IN_FLIGHT = 10_000
QUIET_SECONDS = 1.5
"""A round is complete when no request has come for this long."""
POLL_SECONDS = 1.0, 60.0
_MOST_IN_A_BATCH = 1000

_Results = dict[str, Response]
_Live = Callable[[Request, Mapping[str, Any]], Coroutine[Any, Any, Response]]


class Batches:
    """`live` sends one request at once, and `key_of` gives the key of its reply in the cache."""

    def __init__(
        self,
        api: BatchApi,
        live: _Live,
        key_of: Callable[[Request], str],
        cache: Cache,
        notify: Callable[[str], None],
    ) -> None:
        self._api, self._live, self._key_of = api, live, key_of
        self._cache, self._notify = cache, notify
        self.paid_in_full: set[str] = set()
        """The keys of the calls that went out at once."""
        self._proven, self._proving = False, asyncio.Lock()
        self._refusal: Response | None = None
        self._open: tuple[str, dict[str, Mapping[str, Any]]] | None = None
        self._batches: dict[str, asyncio.Task[_Results]] = {}
        self._read: set[tuple[str, str]] = set()

    async def post(self, request: Request, body: Mapping[str, Any]) -> Response:
        key = self._key_of(request)
        # A reply that is stored and asked for all the same is wanted anew.
        stored = zlib.crc32(json.dumps(self._cache.get(key)).encode())
        token, then = self._cache.get(f"batched:{key}") or ("", stored)
        if not token or then != stored or (token, key) in self._read:
            if response := await self._proof(key, request, body):
                return response
            token = self._enter(key, body)
            self._cache.put(f"batched:{key}", [token, stored])
        if token not in self._batches:
            self._start(token, {})
        try:
            results = await asyncio.shield(self._batches[token])
        except Ended as ended:
            if key not in (results := ended.found):
                self._cache.put(f"batched:{key}", None)
                await asyncio.sleep(0.1)  # What the batch did answer gets to the cache first.
                raise
        self._read.add((token, key))
        if key not in results:
            raise Transient("A batch ended without answering everything.")
        return results.pop(key)

    def cancel(self) -> None:
        """Stop waiting. The provider works on."""
        for task in self._batches.values():
            task.cancel()

    async def _proof(self, key: str, request: Request, body: Mapping[str, Any]) -> Response | None:
        """The first call goes out at once, so that a wrong key or field does not cost a day."""
        async with self._proving:
            if self._proven or self._refusal:
                return self._refusal
            response = await self._live(request, body)
            self._proven = response.status == 200
            self._refusal = response if response.status in (401, 402, 404) else None
            self.paid_in_full |= {key} if self._proven else set()
            return response

    def _enter(self, key: str, body: Mapping[str, Any]) -> str:
        if self._open is None or len(self._open[1]) == _MOST_IN_A_BATCH:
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
        try:
            id = await (self._find(token) if bodies is None else self._submit(token, bodies))
            pause, longest = POLL_SECONDS
            while id and (results := await self._api.results(id)) is None:
                await asyncio.sleep(pause)
                pause = min(1.5 * pause, longest)
        except Gone:
            return {}
        return (results or {}) if id else {}

    async def _submit(self, token: str, bodies: Mapping[str, Any]) -> str:
        size = -1
        while size < (size := len(bodies)):
            await asyncio.sleep(QUIET_SECONDS)
        if self._open and self._open[0] == token:
            self._open = None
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
