"""Blocking functions over the async `Engine`. They also work inside a notebook's running loop.

`settings` are the fields of `Setup` and `Options`, which match the command's flags.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, overload

from perpend.api.checking import Verdict
from perpend.api.engine import Engine, PathName
from perpend.api.files import Report
from perpend.settings import split_settings
from perpend.types import Result

_T = TypeVar("_T")


@overload
def translate(text: str, to: str, **settings: Any) -> Result: ...
@overload
def translate(text: Iterable[str], to: str, **settings: Any) -> list[Result]: ...
def translate(text: str | Iterable[str], to: str, **settings: Any) -> Result | list[Result]:
    """Translate one text, or several, each as one segment."""
    return _texts(text, {"to": to, **settings})


@overload
def rewrite(text: str, task: PathName, **settings: Any) -> Result: ...
@overload
def rewrite(text: Iterable[str], task: PathName, **settings: Any) -> list[Result]: ...
def rewrite(text: str | Iterable[str], task: PathName, **settings: Any) -> Result | list[Result]:
    """Summarize, simplify, restyle or otherwise rewrite one text, or several."""
    return _texts(text, {"task": task, **settings})


def translate_file(path: PathName, output: PathName, to: str, **settings: Any) -> Report:
    """Translate a file into `output`. A later call does only what has changed."""
    return _run(lambda e, options: e.translate_file(path, output, to=to, **options), settings)


def rewrite_file(path: PathName, output: PathName, task: PathName, **settings: Any) -> Report:
    """Rewrite a file into `output`. A later call does only what has changed."""
    return _run(
        lambda e, options: e.translate_file(path, output, task=os.fspath(task), **options), settings
    )


def check(sources: Sequence[str], texts: Sequence[str], **settings: Any) -> list[Verdict]:
    """Check anyone's translations. Only `qe="meaning"` asks a language model."""
    return _run(lambda engine, options: engine.check(sources, texts, **options), settings)


def block(work: Callable[[], Awaitable[_T]]) -> _T:
    """Run async work to its end. Where a loop is already running, a thread gets its own."""

    async def start() -> _T:
        running.append((asyncio.get_running_loop(), asyncio.current_task()))
        return await work()

    running: list[tuple[asyncio.AbstractEventLoop, asyncio.Task[Any] | None]] = []
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        nested = False
    else:
        nested = True
    if not nested:
        return asyncio.run(start())
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(asyncio.run, start()).result()
        except KeyboardInterrupt:
            for loop, task in running:
                if task:
                    loop.call_soon_threadsafe(task.cancel)
            raise


def _texts(text: str | Iterable[str], settings: Mapping[str, Any]) -> Result | list[Result]:
    if isinstance(text, str):
        return _run(lambda engine, options: engine.translate(text, **options), settings)
    return _run(lambda engine, options: engine.translate_all(text, **options), settings)


def _run(
    call: Callable[[Engine, dict[str, Any]], Awaitable[_T]], settings: Mapping[str, Any]
) -> _T:
    setup, options = split_settings(settings)
    if "notify" in options:
        setup["notify"] = options.pop("notify")

    async def work() -> _T:
        async with Engine(**setup) as engine:
            return await call(engine, options)

    return block(work)
