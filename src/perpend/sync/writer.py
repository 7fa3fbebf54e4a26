"""Carries out a plan: makes the output and its lock, proves that the output parses, writes both."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Document
from perpend.formats.keyed import KeyedDocument
from perpend.formats.patching import patched
from perpend.masks import Masked
from perpend.storage import decode, reading, write_bytes
from perpend.sync.authorship import seen
from perpend.sync.catalogs.reconcile import recorded
from perpend.sync.catalogs.values import source_values
from perpend.sync.committing import back_up, commit
from perpend.sync.decisions import Decision, Retire, retired_entry
from perpend.sync.lock import Lock, LockEntry
from perpend.sync.pair import OVERWRITE_HINT
from perpend.sync.plan import Plan
from perpend.sync.writing.archives import archive_page
from perpend.sync.writing.pages import merged_page, proved, whole_page

_WORD = re.compile(r"\w+")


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


def render(plan: Plan) -> Outcome:
    pair = plan.pair
    if not pair.keyed:
        return _document(plan)
    texts = {
        d.segment.id: d.text
        for d in plan.placed
        if d.text and d.text is not d.segment.existing and d.text is not d.segment
    }
    texts |= plan.values
    with reading(pair.source):
        data = pair.document.merge(texts)
    return _catalog(plan, data, bool(texts))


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


def save(plan: Plan) -> Outcome | None:
    """Write the output and its lock. Returns what was written, if anything could be."""
    pair, output = plan.pair, plan.pair.output
    require_alignment(plan)
    if plan.unaligned or output is None:
        return None
    new = render(plan)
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
    commit(pair.lock_path, new.lock, output, None if new.data == pair.on_disk else new.data)
    return new


def _catalog(plan: Plan, data: bytes, has_texts: bool) -> Outcome:
    """A catalog that is already there keeps its own order, spacing and comments."""
    pair, back, own = plan.pair, plan.pair.document, plan.own_ids
    shrinks = back.orphans.keys() - own or (back.removed and not own)
    if pair.present and not (has_texts or shrinks or _follows(plan, data)):
        data = pair.present
    else:
        back = proved(plan, data)
        data, back = _in_present_layout(plan, back, data) or (data, back)
    now = {segment.id: segment.existing for segment in back.segments}
    kept = set(back.orphans.values())
    decisions = [
        Retire(retired_entry(d.entry)) if d.entry.note and d.entry.text not in kept else d
        for d in plan.decisions
    ]
    return Outcome(data, _lock(plan, decisions, [now.get(each.id) for each in plan.segments]))


def _follows(plan: Plan, data: bytes) -> bool:
    """Whether the source has something besides text that the output may have to take over."""
    old = plan.pair.present
    if old is None or old == data:
        return False
    if plan.pair.format_name == "po":
        return True
    was, now = (Counter(_WORD.findall(decode(each).text)) for each in (old, data))
    return bool(now - was)


def _in_present_layout(plan: Plan, whole: Document, data: bytes) -> tuple[bytes, Document] | None:
    """The present output with only the changed entries written, if it then reads as `data` does."""
    pair, outline, source = plan.pair, plan.pair.format.outline, plan.pair.document
    if not (pair.present and outline) or pair.in_place:
        return None
    was = {entry.id: entry.source for entry in plan.lock.entries} if plan.lock else {}
    ids = (s.id for s in plan.segments if pair.format.mark and was.get(s.id, s.shown) != s.shown)
    stale = {key for id in ids for key in (id, re.sub(r".*/|\[.*", "", id))}
    aligned = source.existing_outline if isinstance(source, KeyedDocument) else None
    own = {id: source.orphans[id] for id in plan.own_ids}
    with suppress(InputError):
        small = patched(aligned() if aligned else outline(pair.present), outline(data), stale, own)
        if small is None or small == data:
            return None
        lock = _lock(plan, plan.decisions, [None] * len(plan.segments))
        back = pair.read_output(small, recorded(lock.lines, lock.values))
        extra = {*back.orphans.values()} - {*own.values(), *whole.orphans.values()}
        if _reading(back) == _reading(whole) and not extra:
            return small, back
    return None


def _reading(catalog: Document) -> tuple[object, ...]:
    texts = [
        (each.id, each.existing and each.existing.shown, type(each.existing))
        for each in catalog.segments
    ]
    lang = catalog.target_language
    return texts, lang and (lang.code, lang.script)


def _document(plan: Plan) -> Outcome:
    pair = plan.pair
    if plan.read_back and pair.output_layout and not pair.options.bilingual:
        page = merged_page(plan, pair.output_layout)
    elif pair.is_archive and pair.lock_path and not (pair.options.bilingual or plan.unaligned):
        page = archive_page(plan)
    else:
        page = whole_page(plan)
    lock = replace(
        _lock(plan, page.decisions, page.texts, page.shapes), written=page.written, parts=page.parts
    )
    return Outcome(page.data, lock, page.notices, page.rebuilt)


def _lock(
    plan: Plan,
    decisions: Sequence[Decision],
    texts: Sequence[Masked | None],
    shapes: Sequence[str] = (),
) -> Lock:
    """`texts` is how each segment reads in the output, and `shapes` what stands between them."""
    pair = plan.pair

    def lines() -> Iterator[LockEntry]:
        at = 0
        for each in decisions:
            if isinstance(each, Retire):
                yield replace(each.entry, place="") if pair.keyed else each.entry
                continue
            id, place = (each.segment.id, "") if pair.keyed else ("", pair.places[at])
            shape = shapes[at] if shapes else ""
            now = seen(texts[at])
            superseded = tuple(old for old in each.entry.superseded if old != now)
            entry = replace(each.entry, id=id, place=place, seen=now, shape=shape, layout="")
            yield replace(entry, superseded=superseded) if each.entry.superseded else entry
            at += 1

    header = replace(pair.header, surveyed=plan.surveyed, topics=plan.survey.topics)
    ending, values = shapes[-1] if shapes else "", source_values(pair.document)
    return Lock(header, list(lines()), plan.survey.keywords, ending, values=values)
