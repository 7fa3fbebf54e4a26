"""What a value of `--accept` applies to in one output. Each is `CHECK` or `CHECK@ID`."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from perpend.settings import Options
from perpend.sync.decisions import Placed, Translate
from perpend.sync.findings import findings
from perpend.sync.lock import UPDATE
from perpend.sync.plan import OUTDATED, UNCLEAR, Plan
from perpend.types import Result, Segment

_OF_THE_LOCK = (UPDATE, OUTDATED, UNCLEAR)
_UNTRACED = ("meaning", "address")
"""`perpend check` can find these where neither the lock nor the text alone shows them."""


@dataclass(frozen=True)
class Match:
    """The segments that a value applies to."""

    found: list[Segment]
    """They have the finding or the update, or have it accepted already."""
    pending: list[Segment]
    """The named one, if it has no text yet. Its draft may have the finding."""
    untraced: list[Segment]
    """The named one, if only `perpend check` could tell."""


def check_of(value: str) -> str:
    return value.partition("@")[0].lower()


def concerns_drafts(value: str) -> bool:
    """Whether a new text can have what `value` accepts."""
    return check_of(value) not in _OF_THE_LOCK


def match(plan: Plan, value: str) -> Match:
    check, named = check_of(value), "@" in value
    placed = [each for each in plan.placed if _covers(value, each.segment.id)]
    found = {each.segment.id: each.segment for each in placed if _is_recorded(each, check)}
    if not concerns_drafts(value):
        return Match(list(found.values()), [], [])
    for each, finding in findings(plan, placed, [check]):
        if finding.check == check:
            found[each.segment.id] = each.segment
    rest = placed if named and not found else []
    pending = [each.segment for each in rest if isinstance(each, Translate)]
    untraced = [each.segment for each in rest if check in _UNTRACED and not pending]
    return Match(list(found.values()), pending, untraced)


def accept(plan: Plan, values: Iterable[str]) -> None:
    """Accept what these match. `plan.accepted` gets those that need no draft to match."""
    for value in values:
        own = match(plan, value)
        for segment in (*own.found, *own.pending, *own.untraced):
            plan.accept(segment, check_of(value))
        if own.found or own.untraced:
            plan.accepted.add(value)


def matched_by(result: Result, values: Iterable[str]) -> set[str]:
    """Return the values that accept a finding of this result."""
    checks = {finding.check for finding in result.findings if finding.accepted}
    return {each for each in values if check_of(each) in checks and _covers(each, result.id)}


def no_match(value: str) -> str:
    """Return what to tell a person whose value has no effect."""
    check, (_, named, id) = check_of(value), value.partition("@")
    what = "an update on offer" if check == UPDATE else f"the finding {check!r}"
    which = f" with the id {id!r}" if named else ""
    return f"--accept {shlex.quote(value)} matches nothing: no segment{which} has {what}."


def command(source: Path, output: Path | None, options: Options, value: str) -> str:
    """Return the command that accepts `value` in this output alone."""
    verb, aim = ("translate", "--to") if options.translates else ("rewrite", "--task")
    words = [verb, source.as_posix(), aim, str(options.to if options.translates else options.task)]
    words += ["-o", output.as_posix() if output else "-"]
    words += ["--bilingual"] if options.bilingual else []
    return shlex.join(["perpend", *words, "--accept", value])


def hint(plan: Plan, check: str, id: str) -> str:
    """Return the command for one segment, as a message quotes it."""
    pair = plan.pair
    return f"`{command(pair.source, pair.output, pair.options, f'{check}@{id}')}`"


def _covers(value: str, id: str) -> bool:
    _, named, own = value.partition("@")
    return not named or own == id


def _is_recorded(decision: Placed, check: str) -> bool:
    entry = decision.entry
    waiting = {UPDATE: entry.update, OUTDATED: entry.written_for, UNCLEAR: entry.doubt}
    return bool(waiting[check]) if check in waiting else check in (*entry.flags, *entry.accepted)
