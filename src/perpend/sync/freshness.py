"""How an output stands, found without any model."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from perpend.errors import InputError
from perpend.settings import Options
from perpend.sync.accepting import hint
from perpend.sync.branches import make_plan
from perpend.sync.committing import current_lock_path
from perpend.sync.decisions import Placed, Translate
from perpend.sync.lock import FOUND, PERSON
from perpend.sync.lockfiles import lock_path
from perpend.sync.pair import FilePair
from perpend.sync.plan import OUTDATED, UNCLEAR, Plan
from perpend.sync.writer import render
from perpend.system.storage import read_bytes
from perpend.types import Segment

STATES = ("person", "model", "flagged", "outdated", "missing")
_NEEDS = {
    OUTDATED: "written by a person for a source that has changed",
    UNCLEAR: "that may be no translation of their source",
}


def open_plan(source: Path, output: Path, options: Options, *, pseudo: bool) -> Plan:
    if (options.format or "").lower() == "lines":
        raise InputError("The lines format keeps no lock.", hint="Use --format text.")
    return make_plan(FilePair(source, output, options), pseudo=pseudo)


def digest_of_files(source: bytes, output: bytes, lock: bytes) -> str:
    parts = (hashlib.sha256(each).digest() for each in (source, output, lock))
    return hashlib.sha256(b"".join(parts)).hexdigest()


def digest_on_disk(source: Path, output: Path | None, lang: str) -> str:
    """Return `digest_of_files` for these. It is empty if more than they decide what a run does."""
    if output is None or not (source.is_file() and output.is_file()):
        return ""
    lock = next(filter(Path.is_file, (lock_path(output, each) for each in ("", lang))), None)
    if lock is None or current_lock_path(lock, output) != lock:
        return ""
    try:
        return digest_of_files(*map(read_bytes, (source, output, lock)))
    except InputError:
        return ""


def states(plan: Plan) -> Counter[str]:
    """The segments that have words, each in one of `STATES`."""
    known = {entry.id for entry in plan.lock.entries if entry.by} if plan.lock else set()

    def state(decision: Placed) -> str:
        entry = decision.entry
        if isinstance(decision, Translate):
            was = entry.by or entry.replaced or (decision.segment.id in known and decision.text)
            return "outdated" if was else "missing"
        if entry.written_for:
            return "outdated"
        if entry.doubt or entry.flags:
            return "flagged"
        return "person" if entry.by in (PERSON, FOUND, "memory") else "model"

    return Counter(state(each) for each in _wanted_decisions(plan) if each.segment.has_words)


def open_segments(plan: Plan) -> Iterator[tuple[Segment, str]]:
    """Each segment that waits for a run or a person, and for what: a check's id, or nothing."""
    for each in _wanted_decisions(plan):
        if isinstance(each, Translate):
            yield each.segment, ""
        elif each.entry.written_for or (each.entry.doubt and not each.entry.baseline):
            yield each.segment, OUTDATED if each.entry.written_for else UNCLEAR


def out_of_date(plan: Plan) -> list[str]:
    """What a run would do, or has left to a person. Empty when all is current."""
    pair, placed = plan.pair, plan.placed
    if pair.on_disk is None:
        return ["the output does not exist"]
    if pair.in_conflict:
        return ["a merge has left it or its lock in conflict, which a run settles"]
    waiting: dict[str, list[str]] = {}
    for segment, need in open_segments(plan):
        waiting.setdefault(need, []).append(segment.id)
    found = [
        f"{len(ids)} {_NEEDS[need]} (edit, or run {hint(plan, need, ids[0])} with your other flags)"
        if need
        else f"{len(ids)} to translate"
        for need, ids in sorted(waiting.items())
    ]
    left = (
        {entry.id for entry in plan.lock.entries} - {each.id for each in plan.segments}
        if plan.lock
        else ()
    )
    dropped = pair.document.orphans.keys() - plan.own_ids
    if gone := len(dropped or [s for s in pair.document.removed if s.id in left]):
        found.append(f"{gone} to remove")
    if plan.values:
        found.append(f"{len(plan.values)} value(s) to take from the source")
    if deleted := plan.newly_omitted if plan.lock and not pair.keyed else 0:
        found.append(f"{deleted} deleted from the output, which a run takes as a person's wish")
    if plan.lock is None and placed:
        found.append("no lock file says which source its text was made from")
    if found:
        return found
    if plan.has_new_text:
        return ["its marks for review are not as --mark asks"]
    # A catalog is current when its texts are, unless one of them is to move.
    moves = any(
        d.text is not d.segment.existing for d in _wanted_decisions(plan) if d.segment.has_words
    )
    changed = moves if pair.keyed else render(plan).data != pair.on_disk
    return ["the source has changed"] if changed else []


def _wanted_decisions(plan: Plan) -> list[Placed]:
    return [each for each in plan.placed if each.segment.id not in plan.left_out]
