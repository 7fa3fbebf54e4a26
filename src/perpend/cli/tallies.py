"""Counts the segments of an output by state. Files that have not changed are not parsed again."""

import gc
import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from perpend import __version__
from perpend.calls.cache import Cache
from perpend.calls.forecast import forecast
from perpend.cli.targets import Target
from perpend.sync.freshness import STATES, states
from perpend.sync.lockfiles import lock_path


def tally(target: Target, setup: dict[str, Any], cache: Cache | None) -> dict[str, Any]:
    key = _key(target, setup) if cache else None
    if cache and key and isinstance(known := cache.get(key), dict):
        return known
    gc.disable()  # Parsing makes many objects and next to no garbage.
    try:
        plan = target.plan(setup)
    finally:
        gc.enable()
    counts = states(plan)
    found = {
        "counts": {state: counts[state] for state in STATES},
        "usage": asdict(forecast(plan.pending)),
        "problem": plan.unaligned and f"It cannot be paired with its source: {plan.unaligned}.",
    }
    if cache and key:
        cache.put(key, found)
    return found


def _key(target: Target, setup: dict[str, Any]) -> str | None:
    """A digest of all that the counts depend on. Without a lock, that is more than files."""
    assert target.output
    locks = [lock_path(target.output, lang) for lang in ("", target.label)]
    if not any(map(Path.is_file, locks)):
        return None
    digest = hashlib.sha256(ascii((__version__, target, target.models(setup))).encode())
    for path in (target.source, target.output, *locks, Path(target.options.get("glossary", ""))):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        digest.update(b"/")
    return f"tally:{digest.hexdigest()}"
