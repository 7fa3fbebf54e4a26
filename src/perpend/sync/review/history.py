"""What reviews have changed in one output, kept in the product's own folder beside its journal.

Format 1 is one JSON object: `version`, and `steps` from the oldest on, each a `Step`. Losing it
loses no translation.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from perpend.formats.base import Approved, Unmarked
from perpend.masks import Masked
from perpend.sync.decisions import Placed
from perpend.sync.lock import LockEntry
from perpend.sync.review.rows import ReviewRow
from perpend.sync.review.spelling import Spelling
from perpend.text.remask import portable, remask
from perpend.types import Finding, Segment, Term

VERSION = 1
MAX_STEPS = 5000
_KEPT = (
    "text",
    "by",
    "guidance",
    "accepted",
    "flags",
    "reviewed",
    "findings",
    "unmarked",
    "written_for",
    "update",
    "update_by",
    "baseline",
    "doubt",
)


@dataclass(frozen=True)
class State:
    """A segment at one time."""

    shown: str
    text: str
    """With the source's tokens. Empty while it is untranslated."""
    approved: bool
    entry: dict[str, Any]
    doubt: dict[str, Any] | None = None
    spelling: Sequence[str] | None = None
    """The `Spelling` that its text was written with."""

    @classmethod
    def of(cls, row: ReviewRow, decision: Placed, spelling: Spelling | None) -> Self:
        if row.masked is None:
            return cls("", "", False, {})
        return cls(
            row.text,
            portable(row.segment, row.masked),
            any(isinstance(text, Approved) for text in (row.masked, decision.text)),
            {n: value for n, value in asdict(decision.entry).items() if value and n in _KEPT},
            asdict(row.doubt) if row.doubt else None,
            spelling,
        )

    @property
    def by(self) -> str:
        return str(self.entry.get("by", ""))

    def restore(self, segment: Segment) -> tuple[LockEntry, Masked | None]:
        """Return the lock entry and the text that put the segment back in this state."""
        tuples = {n: tuple(self.entry.get(n, ())) for n in ("accepted", "flags")}
        values: dict[str, Any] = self.entry | tuples
        values["findings"] = tuple(Finding(**each) for each in values.get("findings", ()))
        entry = LockEntry(source=segment.shown, **{n: values[n] for n in _KEPT if n in values})
        text = remask(segment, self.text) if self.text else None
        kind = Unmarked if entry.unmarked else Approved if self.approved else Masked
        return entry, text and kind(text.text, text.masks)


@dataclass(frozen=True)
class Sender:
    """Who asks for a change."""

    tab: str = ""
    """Tells one open page from another."""
    group: str = ""
    """Changes that share it are undone together."""


@dataclass
class Step:
    """One action, and for each segment that it changed, by key, the state before and after."""

    action: str
    sender: Sender = Sender()
    time: float = field(default_factory=time.time)
    changes: dict[str, tuple[State, State]] = field(default_factory=dict)
    undone: bool = False
    old_term: Term | None = None
    new_term: Term | None = None
    """The glossary's entry before and after, where the action changed one."""


class History:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._steps: list[Step] = []
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            stored = json.loads(path.read_bytes())
            if stored["version"] == VERSION:
                self._steps = list(map(_read_step, stored["steps"]))

    def standing(self) -> Iterator[Step]:
        """Yield the steps that are not undone, the latest first."""
        return (step for step in reversed(self._steps) if not step.undone)

    @property
    def keys(self) -> set[str]:
        return {key for step in self.standing() for key in step.changes}

    def add(self, step: Step) -> None:
        """Append a step that changed something, or join it to the one of its group."""
        group = step.sender.group
        first = (
            next((s for s in self.standing() if s.sender.group == group), None) if group else None
        )
        if first and first.changes.keys().isdisjoint(step.changes):
            first.changes |= step.changes
        elif step.changes or step.old_term != step.new_term:
            self._steps = [*self._steps[1 - MAX_STEPS :], step]

    def versions(self, key: str) -> Iterator[dict[str, Any]]:
        """A segment's texts, from the oldest on. One that no review wrote has no action."""
        known = {""}
        for step in (each for each in self._steps if key in each.changes):
            before, after = step.changes[key]
            if before.shown not in known:
                yield {"text": before.shown, "by": before.by}
            known |= {before.shown, after.shown}
            about = {"action": step.action, "time": step.time, "undone": step.undone}
            yield {"text": after.shown, "by": after.by, **about}

    def dumps(self) -> bytes:
        stored = {"version": VERSION, "steps": self._steps}
        return json.dumps(stored, default=_fields_of).encode()


def _fields_of(value: Any) -> dict[str, Any]:
    return asdict(value) if isinstance(value, Term) else vars(value)


def _read_step(stored: dict[str, Any]) -> Step:
    changes = {key: (State(**a), State(**b)) for key, (a, b) in stored["changes"].items()}
    terms = (
        Term(**stored[name]) if stored.get(name) else None for name in ("old_term", "new_term")
    )
    sender = Sender(**stored.get("sender", {}))
    return Step(stored["action"], sender, stored["time"], changes, stored["undone"], *terms)
