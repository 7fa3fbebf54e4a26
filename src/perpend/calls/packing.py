"""Lets requests that arrive together share one call, and caches each one's piece of the reply."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, Protocol, TypeVar

from perpend.batching import Batcher
from perpend.calls.cache import Cache
from perpend.calls.gateway import Gateway, cache_entry, cache_key, cached_reply
from perpend.models.base import CallFailed, Reply, Request
from perpend.types import Usage

_Member = TypeVar("_Member", contravariant=True)
_GIVE_UP_AFTER = 8


class Pack(Protocol[_Member]):
    """How to ask for several things at once. Members of equal packs may share a call."""

    def __hash__(self) -> int: ...

    def request(self, members: Sequence[_Member]) -> Request | None:
        """None where there is nothing to add to a member's own request."""

    def pieces(self, members: Sequence[_Member], reply: Reply) -> Sequence[Reply | None]:
        """Each member's part of the reply. None where that is missing, or may be another's."""


@dataclass(frozen=True, slots=True)
class _Waiting:
    key: str
    alone: Request
    pack: Pack[Any]
    member: Any
    answer: asyncio.Future[Reply]


class Packer:
    """A piece is cached as the reply to its own request, so a rerun may pack differently."""

    def __init__(
        self, gateway: Gateway, cache: Cache | None, notify: Callable[[str], None]
    ) -> None:
        self._gateway, self._cache, self._notify = gateway, cache, notify
        self._batcher = Batcher(self._dispatch, 2**16)
        self._answers: dict[str, asyncio.Future[Reply]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._unreadable = 0

    async def ask(self, alone: Request, pack: Pack[_Member], member: _Member) -> Reply:
        """The reply to `alone`, which is sent only if the pack's request does not answer it."""
        key = "piece:" + cache_key([self._gateway.model], alone)
        stored = self._cache.get(key) if self._cache else None
        if known := cached_reply(stored) or self._gateway.peek(alone):
            # The passage's prompt is not kept, so a person is shown the segment's own.
            return self._gateway.meter.heard(alone, known)
        if key in self._answers:
            return replace(await asyncio.shield(self._answers[key]), cached=True)
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._answers[key] = answer
        answer.add_done_callback(lambda done: done.cancelled() or done.exception())
        answer.add_done_callback(lambda _: self._answers.pop(key))
        await self._batcher(_Waiting(key, alone, pack, member, answer))
        return await asyncio.shield(answer)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        for answer in self._answers.values():
            answer.cancel()

    async def _dispatch(self, arrived: Sequence[_Waiting]) -> list[None]:
        groups: defaultdict[Hashable, list[_Waiting]] = defaultdict(list)
        for each in arrived:
            groups[each.pack].append(each)
        for group in groups.values():
            task = asyncio.create_task(self._settle(group))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return [None] * len(arrived)

    async def _settle(self, group: Sequence[_Waiting]) -> None:
        try:
            await self._together(group)
        except Exception as error:
            for each in group:
                if not each.answer.done():
                    each.answer.set_exception(error)

    async def _together(self, group: Sequence[_Waiting]) -> None:
        pack, members = group[0].pack, [each.member for each in group]
        try:
            request = pack.request(members) if self._unreadable < _GIVE_UP_AFTER else None
            reply = await self._gateway.ask(request) if request else None
        except CallFailed:
            if half := len(group) // 2:  # Halving finds a text that is refused, or what fits.
                await asyncio.gather(self._settle(group[:half]), self._settle(group[half:]))
                return
            reply = None
        if reply is None:
            await asyncio.gather(*(self._alone(each, Usage()) for each in group))
            return
        pieces = pack.pieces(members, reply)
        self._unreadable = 0 if any(pieces) else self._unreadable + 1
        if self._unreadable == _GIVE_UP_AFTER:
            self._notify("The model does not keep a passage's segments apart; sending them singly.")
        again = []
        shares = usage_shares(reply.usage, len(group))
        for each, piece, share in zip(group, pieces, shares, strict=True):
            if piece is None:
                again.append((each, Usage() if reply.cached else share))
                continue
            piece = replace(piece, usage=share, model=reply.model, cached=reply.cached)
            if self._cache and self._gateway.model.cacheable:
                self._cache.put(each.key, cache_entry(piece))
            each.answer.set_result(piece)
        await asyncio.gather(*(self._alone(*each) for each in again))

    async def _alone(self, waiting: _Waiting, wasted: Usage) -> None:
        """`wasted` is its share of a call that gave it nothing."""
        try:
            reply = await self._gateway.ask(waiting.alone)
        except Exception as error:
            waiting.answer.set_exception(error)
            return
        if wasted != Usage():
            paid = wasted if reply.cached else reply.usage + wasted
            reply = replace(reply, usage=paid, cached=False)
        waiting.answer.set_result(reply)


def usage_shares(usage: Usage, count: int) -> list[Usage]:
    """Whole-number parts that add up to `usage`."""
    totals = astuple(usage)
    return [Usage(*(n // count + (at < n % count) for n in totals)) for at in range(count)]
