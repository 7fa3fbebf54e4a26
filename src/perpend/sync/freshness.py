"""Whether an output is current, found without any model."""

from pathlib import Path

from perpend.errors import InputError
from perpend.settings import Options
from perpend.sync.decisions import Translate
from perpend.sync.pair import FilePair
from perpend.sync.plan import OUTDATED, UNCLEAR, Plan
from perpend.sync.writer import render


def out_of_date(source: Path, output: Path, options: Options, *, pseudo: bool) -> list[str]:
    """What a run would do, or has left to a person. Empty when all is current."""
    if (options.format or "").lower() == "lines":
        raise InputError("The lines format keeps no lock.", hint="Use --format text.")
    pair = FilePair(source, output, options)
    if pair.on_disk is None:
        return ["the output does not exist"]
    plan = Plan(pair, pseudo=pseudo)
    placed = plan.placed
    pending = sum(isinstance(each, Translate) for each in placed)
    found = [f"{pending} to translate"] if pending else []
    for check, what, ids in (
        (
            OUTDATED,
            "written by a person for a source that has changed",
            [d.segment.id for d in placed if d.entry.written_for],
        ),
        (
            UNCLEAR,
            "that may be no translation of their source",
            [d.segment.id for d in placed if d.entry.doubt],
        ),
    ):
        found += [f"{len(ids)} {what} (edit, or run with --accept {check}@{ids[0]})"] if ids else []
    left = (
        {entry.id for entry in plan.lock.entries} - {each.id for each in plan.segments}
        if plan.lock
        else ()
    )
    if gone := len(pair.document.orphans or [s for s in pair.document.removed if s.id in left]):
        found.append(f"{gone} to remove")
    if plan.unaligned and plan.unaligned.lacking:
        found.append(str(plan.unaligned))
    if plan.lock is None and placed:
        found.append("no lock file says which source its text was made from")
    # A catalog is current when its texts are, unless one of them is to move.
    moves = any(d.text is not d.segment.existing for d in placed if d.segment.has_words)
    changed = not found and (moves if pair.keyed else render(plan).data != pair.on_disk)
    return ["the source has changed"] if changed else found
