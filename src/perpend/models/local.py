"""What the engines that run in this process share: cores, and loading in the background."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")

DOWNLOAD_HINT = (
    "Try again, or use another model: --model smollm3 (six European languages), "
    "--model starter (small), a local server (--model ollama:NAME) or an API "
    "(--model openai:NAME)."
)


@cache
def cores() -> int:
    """`OMP_NUM_THREADS`, else the physical cores that affinity and a container's quota allow."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    if wanted.isdecimal() and int(wanted):
        return int(wanted)
    from joblib import cpu_count

    return int(cpu_count(only_physical_cores=True))


def file_identity(path: Path) -> list[object]:
    """What tells a user's weights from those that had the same name before."""
    facts = path.stat()
    return [str(path.resolve()), facts.st_size, facts.st_mtime_ns]


class Lazy(Generic[T]):
    """Something slow to load, loaded once however many tasks wait for it.

    It loads on a daemon thread, so that Ctrl-C need not wait for the end of a download.
    """

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._loading: Future[T] | None = None

    async def get(self) -> T:
        if self._loading is None or (self._loading.done() and self._loading.exception()):
            self._loading = Future()
            # Once running, it is not cancelled along with one of the tasks that wait for it.
            self._loading.set_running_or_notify_cancel()
            threading.Thread(target=self._run, args=[self._loading], daemon=True).start()
        if self._loading.done():
            return self._loading.result()
        return await asyncio.wrap_future(self._loading)

    def take(self) -> T | None:
        """Give up the value, if it was loaded. The next `get` loads it anew."""
        loading, self._loading = self._loading, None
        return loading.result() if loading and loading.done() and not loading.exception() else None

    def _run(self, loading: Future[T]) -> None:
        try:
            loading.set_result(self._load())
        except Exception as error:
            loading.set_exception(error)
