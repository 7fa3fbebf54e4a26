"""Carries out a plan: makes the output and its lock, proves that the output parses, writes both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from perpend.errors import InputError
from perpend.sync.committing import back_up, commit
from perpend.sync.lock import Lock
from perpend.sync.pair import OVERWRITE_HINT
from perpend.sync.plan import Plan
from perpend.sync.writing.archives import update_archive
from perpend.sync.writing.catalogs import make_catalog
from perpend.sync.writing.locks import make_lock
from perpend.sync.writing.pages import make_whole_page, merge_page
from perpend.system.storage import write_bytes


@dataclass(frozen=True)
class Outcome:
    data: bytes
    """The present output, if the plan changes nothing in it."""
    lock: Lock
    notices: Sequence[str] = ()
    """What could not be carried into the output."""
    rebuilt: bool = False
    """It lacks edits that the present output has outside its text."""
    backup: Path | None = None
    lock_data: bytes = b""
    """The lock as it was written."""


def render(plan: Plan) -> Outcome:
    """Return the new output and its lock, without writing them."""
    pair = plan.pair
    if pair.keyed:
        page = make_catalog(plan)
    elif pair.in_earlier_columns:
        page = make_whole_page(plan)
    elif plan.read_back and pair.output_layout and not pair.options.bilingual:
        page = merge_page(plan, pair.output_layout)
    elif pair.is_archive and pair.lock_path and not (pair.options.bilingual or plan.unaligned):
        page = update_archive(plan)
    else:
        page = make_whole_page(plan)
    return Outcome(page.data, make_lock(plan, page), page.notices, page.rebuilt)


def require_alignment(plan: Plan) -> None:
    """Refuse to write over edits that would be lost, before any work is paid for."""
    pair = plan.pair
    if plan.unaligned and (plan.pending or render(plan).data != pair.present):
        why = "it was edited" if plan.lock else "no lock file says that perpend wrote it"
        raise InputError(
            f"{pair.output} is not overwritten: {why}, and {plan.unaligned}.",
            hint=f"{'Undo that change there' if plan.lock else 'Move it away'}, "
            f"choose another -o, {OVERWRITE_HINT}",
        )


def save(plan: Plan, respell: Callable[[bytes], bytes] = bytes) -> Outcome | None:
    """Write the output and its lock. Returns what was written, if anything could be.

    `respell` may change the output's bytes, but not how its segments read.
    """
    pair, output = plan.pair, plan.pair.output
    require_alignment(plan)
    if plan.unaligned or output is None:
        return None
    new = render(plan)
    new = replace(new, data=respell(new.data))
    if pair.read_output_bytes() != pair.on_disk:
        raise InputError(
            f"{output} changed while it was being translated, and is left as it is.",
            hint="Run the same command again; finished work comes from the cache.",
        )
    if (pair.overwrite or new.rebuilt) and pair.on_disk and pair.on_disk != new.data:
        new = replace(new, backup=back_up(output, pair.on_disk))
    if pair.lock_path is None:
        write_bytes(output, new.data)
        return new
    if (
        pair.overwrite
        and pair.lock_path.is_file()
        and b'"retired": true' in (old := pair.lock_path.read_bytes())
    ):
        back_up(pair.lock_path, old)
    lock = new.lock.dumps()
    commit(pair.lock_path, lock, output, None if new.data == pair.on_disk else new.data)
    return replace(new, lock_data=lock)
