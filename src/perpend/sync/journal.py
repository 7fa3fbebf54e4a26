"""The candidates and knowledge behind an output, kept for review in the product's own folder.

Format 1 is one JSON object: `version`, the `settings` of the last run, and `results` by the
digest of a segment's source and note. Losing it loses no translation.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from perpend.errors import InputError, SetupError
from perpend.sync.lock import LockEntry, digest
from perpend.sync.lockfiles import lock_path
from perpend.system.storage import home, remove_drafts, write_bytes
from perpend.types import Segment

VERSION = 1


@dataclass
class Journal:
    path: Path
    settings: dict[str, Any] = field(default_factory=dict)
    results: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, output: Path, lang: str) -> "Journal":
        path = _state(output, f"{lang}.json")
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] == VERSION:
                return cls(path, dict(stored["settings"]), dict(stored["results"]))
        except (OSError, ValueError, KeyError, TypeError):
            pass
        return cls(path)

    @staticmethod
    def key(segment: Segment) -> str:
        return digest(f"{segment.shown}\n{segment.description}")

    def recall(self, segments: Iterable[Segment]) -> dict[tuple[str, str], LockEntry]:
        """What models wrote, by source and text. A source that is not among `segments` is empty."""
        sources = {segment.shown for segment in segments}
        return {
            (row["source"] if row["source"] in sources else "", row["text"]): LockEntry(
                source=row["source"], text=row["text"], by=row["model"]
            )
            for row in self.results.values()
            if row.get("model") and row.get("text")
        }

    def save(self, segments: Iterable[Segment]) -> None:
        """Store what is known of `segments`, and forget the rest."""
        keys = set(map(self.key, segments))
        results = {key: result for key, result in self.results.items() if key in keys}
        stored = {"version": VERSION, "settings": self.settings, "results": results}
        write_bytes(self.path, json.dumps(stored).encode())


@contextmanager
def exclusive(output: Path) -> Iterator[None]:
    """Keep other runs away from `output`. The system frees it if this process dies."""
    guard = _state(output, "busy")
    try:
        guard.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        held = FileLock(guard, timeout=0, thread_local=False).acquire()
    except Timeout:
        raise InputError(
            f"Another run is writing {output}.", hint="Wait for it, or choose another -o."
        ) from None
    except OSError as error:
        raise SetupError(
            f"{guard.parent} cannot be used: {error.strerror}.",
            hint="Free disk space, or set PERPEND_HOME to a folder that you can write.",
        ) from None
    with held:
        # No one else writes this output now, so a draft of it or of its lock is a killed run's.
        lock = lock_path(output)
        remove_drafts(output.parent, output.name)
        remove_drafts(lock.parent, lock.name, f"{lock.name}.next")
        yield


def forget(output: Path) -> None:
    """Remove the journals of an output that has been deleted."""
    pattern = _state(output, "*")
    for path in pattern.parent.glob(pattern.name):
        path.unlink(missing_ok=True)


def move(old: Path, new: Path) -> None:
    """Let the journals of an output follow it."""
    pattern = _state(old, "*.json")
    for path in pattern.parent.glob(pattern.name):
        path.replace(_state(new, path.name.partition(".")[2]))


def _state(output: Path, suffix: str) -> Path:
    return home() / "outputs" / f"{digest(str(output.resolve()))}.{suffix}"
