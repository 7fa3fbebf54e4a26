"""Carries out a plan: makes the output and its lock, proves that the output parses, writes both."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Document
from perpend.formats.patching import patched
from perpend.masks import Masked
from perpend.storage import decode, reading, write_bytes
from perpend.sync.authorship import seen
from perpend.sync.committing import back_up, commit
from perpend.sync.decisions import Retire
from perpend.sync.lock import Lock, LockEntry, fingerprint
from perpend.sync.pair import OVERWRITE_HINT
from perpend.sync.plan import Plan
from perpend.sync.values import source_values

_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Outcome:
    data: bytes
    """The present output, if the plan changes nothing in it."""
    lock: Lock


def render(plan: Plan) -> Outcome:
    pair = plan.pair
    texts = {
        d.segment.id: d.text
        for d in plan.placed
        if d.text and d.text is not d.segment.existing and d.text is not d.segment
    }
    texts |= plan.values
    with reading(pair.source):
        data = pair.document.merge(texts)
    return _catalog(plan, data, bool(texts)) if pair.keyed else _document(plan, data)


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


def save(plan: Plan) -> Path | None:
    """Write the output and its lock. Returns the backup, if one was called for."""
    pair, output = plan.pair, plan.pair.output
    require_alignment(plan)
    if plan.unaligned or output is None:
        return None
    new, backup = render(plan), None
    if pair.read_output_bytes() != pair.on_disk:
        raise InputError(
            f"{output} changed while it was being translated, and is left as it is.",
            hint="Run the same command again; finished work comes from the cache.",
        )
    if (pair.overwrite or plan.resaved) and pair.on_disk and pair.on_disk != new.data:
        backup = back_up(output, pair.on_disk)
    if pair.lock_path is None:
        write_bytes(output, new.data)
        return backup
    if (
        pair.overwrite
        and pair.lock_path.is_file()
        and b'"retired": true' in (old := pair.lock_path.read_bytes())
    ):
        back_up(pair.lock_path, old)
    commit(pair.lock_path, new.lock, output, None if new.data == pair.on_disk else new.data)
    return backup


def _catalog(plan: Plan, data: bytes, has_texts: bool) -> Outcome:
    """A catalog that is already there keeps its own order, spacing and comments."""
    pair, back = plan.pair, plan.pair.document
    if pair.present and not (
        has_texts or back.orphans or back.removed or _adds_to(pair.present, data)
    ):
        data = pair.present
    else:
        back = _proved(plan, data)
        data = _in_present_layout(plan, back, data) or data
    now = {segment.id: segment.existing for segment in back.segments}
    return Outcome(data, _lock(plan, [now.get(segment.id) for segment in plan.segments]))


def _in_present_layout(plan: Plan, whole: Document, data: bytes) -> bytes | None:
    """The present output with only the changed entries written, if it then reads as `data` does."""
    pair, outline = plan.pair, plan.pair.format.outline
    if not (pair.present and outline) or pair.in_place:
        return None
    was = {entry.id: entry.source for entry in plan.lock.entries} if plan.lock else {}
    ids = (s.id for s in plan.segments if pair.format.mark and was.get(s.id, s.shown) != s.shown)
    stale = {key for id in ids for key in (id, re.sub(r".*/|\[.*", "", id))}
    with suppress(InputError):
        small = patched(outline(pair.present), outline(data), stale)
        if small and (small == data or _reading(pair.read_output(small)) == _reading(whole)):
            return small
    return None


def _reading(catalog: Document) -> tuple[object, ...]:
    texts = [(each.id, seen(each.existing), type(each.existing)) for each in catalog.segments]
    lang = catalog.target_language
    return texts, dict(catalog.orphans), lang and (lang.code, lang.script)


def _document(plan: Plan, data: bytes) -> Outcome:
    """A document keeps its own wrapping until its text or its layout has to change."""
    pair, old = plan.pair, plan.lock
    back = (data == pair.present and pair.translation) or _proved(plan, data)
    lock = _document_lock(plan, back, data)
    if not (old or plan.unaligned or pair.options.bilingual) and pair.present and pair.translation:
        old = _document_lock(plan, pair.translation, pair.present)
    if not (pair.present and old and _is_current(plan, lock, old)):
        return Outcome(_with_notes(plan, back, data), lock)
    lines = zip(lock.lines, plan.decisions, strict=True)
    lock.lines = [replace(new, seen=decision.entry.seen or new.seen) for new, decision in lines]
    return Outcome(pair.present, replace(lock, written=old.written))


def _document_lock(plan: Plan, back: Document, data: bytes) -> Lock:
    pair, count = plan.pair, len(plan.segments)
    paired = len(back.segments) == count and not pair.options.bilingual
    if paired and back.spans is not None:
        return _lock(plan, back.segments, pair.layout(back, data).digests())
    lock = _lock(plan, back.segments if paired else [None] * count)
    return replace(lock, written=fingerprint(data, pair.binary))


def _is_current(plan: Plan, new: Lock, old: Lock) -> bool:
    """Whether the output already has each text, in the layout that the source now gives."""
    entries = zip(new.entries, plan.placed, strict=True)
    lost = (now.seen and was.segment.has_words and not was.entry.seen for now, was in entries)
    if plan.has_new_text or (plan.lock and plan.source_changed) or any(lost):
        return False
    if new.header.source_digest:
        return all(
            getattr(new.header, n) == getattr(old.header, n) for n in ("source_digest", "bilingual")
        )
    layouts = [([e.layout for e in each.entries], each.ending, each.written) for each in (new, old)]
    return layouts[0] == layouts[1]


def _with_notes(plan: Plan, back: Document, data: bytes) -> bytes:
    """Put a translator's own lines back, and prove that every text reads as before."""
    notes, wanted, at = [], [], 0
    for decision in plan.decisions:
        if not isinstance(decision, Retire):
            wanted += [each.shown for each in back.segments[at : at + 1]]
            at += 1
        elif decision.note:
            wanted.append(decision.entry.text)
            notes += [(at, decision.note)] * bool(decision.note.lines)
    if not notes:
        return data
    data = decode(data).encode(plan.pair.layout(back, data).with_notes(notes))
    if [segment.shown for segment in _proved(plan, data).segments] != wanted:
        raise InputError(
            f"{plan.pair.output} is not overwritten: text that was added to it has no place left.",
            hint=f"Take that out until this run is done (its replies are cached), {OVERWRITE_HINT}",
        )
    return data


def _lock(plan: Plan, texts: Sequence[Masked | None], layout: Sequence[str] = ()) -> Lock:
    """`texts` is how each segment reads in the output, and `layout` what stands between them."""
    pair = plan.pair

    def lines() -> Iterator[LockEntry]:
        at = 0
        for each in plan.decisions:
            if isinstance(each, Retire):
                yield replace(each.entry, place="") if pair.keyed else each.entry
                continue
            id, place = (each.segment.id, "") if pair.keyed else ("", pair.places[at])
            yield replace(
                each.entry,
                id=id,
                place=place,
                seen=seen(texts[at]),
                layout=layout[at] if layout else "",
            )
            at += 1

    header = replace(pair.header, surveyed=plan.surveyed, topics=plan.survey.topics)
    ending, values = layout[-1] if layout else "", source_values(pair.document)
    return Lock(header, list(lines()), plan.survey.keywords, ending, values=values)


def _proved(plan: Plan, data: bytes) -> Document:
    try:
        return plan.pair.read_output(data)
    except InputError as error:
        raise InputError(
            f"The translation of {plan.pair.source} would not be a valid file, so nothing was "
            f"written: {error.message}",
            hint="The replies are cached. Please report this, with the file if you can.",
        ) from None


def _adds_to(old: bytes, new: bytes) -> bool:
    if old == new:
        return False
    was, now = (Counter(_WORD.findall(decode(data).text)) for data in (old, new))
    return bool(now - was)
