"""Gathers calls that arrive together into one batch."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_QUIET_TURNS = 8


class Batcher(Generic[Item, Answer]):
    """`await batcher(item)` gives that item's answer from `work(items)`.

    A batch starts once the event loop has turned a few times with nothing new, so a lone call
    waits for no timer. One batch runs at a time; calls that arrive meanwhile form the next.
    """

    def __init__(
        self, work: Callable[[Sequence[Item]], Awaitable[Sequence[Answer]]], most: int
    ) -> None:
        self._work = work
        self._most = most
        self._waiting: list[tuple[Item, asyncio.Future[Answer]]] = []
        self._worker: asyncio.Task[None] | None = None

    async def __call__(self, item: Item) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        return await answer

    async def _drain(self) -> None:
        while self._waiting:
            await wait_until_quiet(self._waiting, self._most)
            batch = [pair for pair in self._waiting[: self._most] if not pair[1].done()]
            del self._waiting[: self._most]
            try:
                answers = await self._work([item for item, _ in batch]) if batch else ()
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
                continue
            for (_, future), answer in zip(batch, answers, strict=True):
                if not future.done():
                    future.set_result(answer)


async def wait_until_quiet(queue: Sequence[object], enough: int) -> None:
    """Let other tasks run until `queue` stops growing or holds `enough`."""
    quiet = 0
    while quiet < _QUIET_TURNS and (size := len(queue)) < enough:
        await asyncio.sleep(0)
        quiet = quiet + 1 if len(queue) == size else 0
