"""Works on several files at once, so that small ones together keep a model busy."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from perpend.api.files import Progress, Report
from perpend.errors import InputError
from perpend.types import Result

_FILES = 128
"""At once. Each holds a file open, and some systems allow a process only 256."""
_BYTES = 2**21
"""Of sources at once. That is far more text than a model has in flight."""


@dataclass
class Work:
    """One source into one output."""

    start: Callable[[Progress], Awaitable[Report]]
    source: Path
    output: Path | None
    alone: bool = False
    """It starts only when the files before it are reported, as one that streams must."""
    _unheard: list[tuple[Result, int]] = field(default_factory=list)
    _listener: Progress | None = None

    async def run(self) -> Report | InputError:
        try:
            return await self.start(self._hear)
        except InputError as error:
            return error

    def report_to(self, listener: Progress) -> None:
        self._listener = listener
        for each in self._unheard:
            listener(*each)
        self._unheard.clear()

    def _hear(self, result: Result, total: int) -> None:
        if self._listener:
            self._listener(result, total)
        else:
            self._unheard.append((result, total))


async def side_by_side(
    files: Sequence[Work], progress: Progress
) -> AsyncGenerator[Report | InputError, None]:
    """Each file's report, or what is wrong with it, in order, as `progress` hears them too."""
    tasks: dict[int, asyncio.Task[Report | InputError]] = {}
    sizes = [each.source.stat().st_size if each.source.is_file() else 0 for each in files]
    outputs = [each.output and each.output.resolve() for each in files]
    running: dict[asyncio.Task[Report | InputError], int] = {}
    started = 0

    def may_start(at: int, first: int) -> bool:
        if at == first or files[at].alone or files[first].alone:
            return at == first
        busy = running.values()
        room = len(busy) < _FILES and sum(sizes[each] for each in busy) < _BYTES
        # A file of many languages is written for one language at a time.
        return room and all(outputs[each] != outputs[at] for each in busy)

    try:
        for first, each in enumerate(files):
            each.report_to(progress)
            while not (first in tasks and tasks[first].done()):
                running = {task: at for task, at in running.items() if not task.done()}
                while started < len(files) and may_start(started, first):
                    tasks[started] = asyncio.create_task(files[started].run())
                    running[tasks[started]], started = started, started + 1
                    await asyncio.sleep(0)  # The first calls need not wait until all are read.
                done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    task.result()  # A spent budget or an outage stops them all.
            yield tasks.pop(first).result()
    finally:
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)
