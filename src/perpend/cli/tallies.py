"""Remembers how each output stood, so that files which have not changed are not parsed again."""

import hashlib
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perpend import __version__
from perpend.calls.cache import Cache
from perpend.calls.forecast import forecast
from perpend.cli.targets import Target
from perpend.settings import Rerun
from perpend.sync.freshness import STATES, digest_on_disk, states
from perpend.types import Usage

if TYPE_CHECKING:
    from perpend.api.files import Report


def tally(target: Target, cache: Cache | None) -> dict[str, Any]:
    """Return an output's `counts` by state, the `usage` that finishing takes, and any `problem`."""
    record = Record(target, cache)
    if known := record.read():
        return known
    plan = target.plan()
    problem = f"It cannot be paired with its source: {plan.unaligned}." if plan.unaligned else None
    found = _tally(states(plan), forecast(plan.pending), problem)
    if record.files_before == digest_on_disk(target.source, target.output, target.label):
        record.write(record.files_before, found)
    return found


class Record:
    """What the cache has on one output under its present settings."""

    def __init__(self, target: Target, cache: Cache | None) -> None:
        plain = target.output and target.rerun == Rerun()
        self._target, self._cache = target, cache if plain else None
        self._key, self.files_before = "", ""
        if self._cache:
            self._key = _key(target)
            self.files_before = digest_on_disk(target.source, target.output, target.label)

    def read(self) -> dict[str, Any] | None:
        known = self._cache.get(self._key) if self._cache else None
        fits = isinstance(known, dict) and known.get("files") == self.files_before
        return known if fits else None

    def write(self, files: str, found: dict[str, Any]) -> None:
        if self._cache and files:
            self._cache.put(self._key, found | {"files": files})

    def idle_run(self) -> "tuple[Report, list[str]] | None":
        """Return the report and notices of a run, if it is known to have nothing to do."""
        from perpend.api.files import Report  # `status` starts sooner without the engine.

        if not (run := (self.read() or {}).get("run")):
            return None
        return Report(run["source_lang"], run["lang"], Counter(run["counts"])), run["notices"]

    def note_run(self, report: "Report") -> None:
        if done := report.finished:
            run = {"source_lang": report.source_lang, "lang": report.lang}
            rerun = {"counts": done.statuses, "notices": done.notices}
            self.write(done.files, _tally(done.states, Usage(), None) | {"run": run | rerun})


def _tally(counts: Counter[str], usage: Usage, problem: str | None) -> dict[str, Any]:
    by_state = {state: counts[state] for state in STATES}
    return {"counts": by_state, "usage": asdict(usage), "problem": problem}


def _key(target: Target) -> str:
    """Return a digest of all that a tally depends on, but for source, output and lock."""
    assert target.output
    options = target.options
    paths = target.source, target.output.resolve(), target.save_terms
    digest = hashlib.sha256(ascii((__version__, paths, options, target.setup.chain)).encode())
    for named in (options.glossary, options.task, options.font):
        if isinstance(named, str | Path) and (path := Path(named)).is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"tally:{digest.hexdigest()}"
