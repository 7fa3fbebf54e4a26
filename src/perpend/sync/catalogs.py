"""Reconciles a catalog with its translation, whose entries are found by key."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from perpend.formats.base import Approved, Document
from perpend.masks import Masked
from perpend.remask import intact, remask
from perpend.sync.authorship import Standing, adopted, as_it_reads, seen
from perpend.sync.decisions import Decision, Propose, Retire, Rules, Translate, decide
from perpend.sync.lock import FOUND, Lock, LockEntry
from perpend.types import Segment

_INDEX = re.compile(r"(?<![^.\[])\d+(?![^.\]])")
_FORMS = re.compile(r"(?:\[[^\[\]]*\])+$")
_MOSTLY = 0.5


def reconcile(
    catalog: Document, lock: Lock | None, rules: Rules, *, exists: bool = True
) -> list[Decision]:
    """`catalog` is the source, read together with its output if that `exists`."""
    segments = catalog.segments
    by_id = {segment.id: segment for segment in segments}
    texts = {s.id: s.existing for s in (*catalog.removed, *segments) if s.existing}
    texts = {id: Masked(text) for id, text in catalog.orphans.items()} | texts
    lines = _without_changed_kinds(lock.lines if lock else [], by_id, texts)
    standing = list(_standing(lines, by_id, texts))

    # What is left in `texts` is unknown to the lock.
    unknown = {at: texts[s.id] for at, s in enumerate(segments) if s.id in texts}
    same = sum(text.shown == segments[at].shown for at, text in unknown.items())
    copies = same > _MOSTLY * len(unknown) and (lock is None or same > 1)
    settled = {
        at: own
        for at, text in unknown.items()
        if (own := adopted(segments[at], text, rules.recalled, copies=copies, first=lock is None))
    }
    known = {_key(entry.id) for entry in lines}
    standing += (
        Standing(LockEntry(id, text=text, by=FOUND, retired=True))
        for id, text in catalog.orphans.items()
        if id in texts and _key(id) not in known
    )

    def text_for(segment: Segment, own: Standing) -> Masked | None:
        entry = own.entry
        if own.text is segment.existing is not None:
            return own.text
        deleted = exists and entry.id == segment.id and segment.existing is own.text is None
        if deleted or not (own.text or entry.protected):
            return None
        text = remask(segment, entry.text)
        harmless = entry.source == segment.shown and not any(m.verbatim for m in segment.masks)
        if isinstance(own.text, Approved):
            text = Approved(text.text, text.masks)
        return text if harmless or intact(segment, text) else None

    places = [_place(segment.id) for segment in segments]
    return list(
        map(_marked, decide(segments, standing, settled, places, text_for, rules, keyed=True))
    )


def _standing(
    lines: Sequence[LockEntry], by_id: Mapping[str, Segment], texts: dict[str, Masked]
) -> Iterator[Standing]:
    """Each entry with its text, which is taken out of `texts`.

    That is at its key, unless someone has renamed or shifted it in the output as in the source.
    """
    found = {
        at: entry.id
        for at, entry in enumerate(lines)
        if not entry.retired and seen(texts.get(entry.id)) == entry.seen != ""
    }
    free = texts.keys() - found.values()
    moved: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, entry in enumerate(lines):
        if at not in found and entry.by and not entry.retired:
            moved[entry.seen, entry.source if entry.id in by_id else ""].append(at)
    for id in [id for id in reversed(by_id) if id in free] if moved else ():
        now = seen(texts[id])
        if waiting := moved.get((now, by_id[id].shown)) or moved.get((now, "")):
            found[waiting.pop()] = id
            free.remove(id)
    for at, entry in enumerate(lines):
        id = found.get(at, entry.id if entry.id in free and not entry.retired else "")
        text = texts.pop(id, None) if id else None
        source = by_id[id].shown if id in by_id else ""
        yield as_it_reads(replace(entry, place=_place(id or entry.id)), text, source)


def _without_changed_kinds(
    lines: Sequence[LockEntry], by_id: Mapping[str, Segment], texts: dict[str, Masked]
) -> list[LockEntry]:
    """A string that has gained or lost its plural forms starts afresh.

    A format shows its one old text in each of the new forms. That is taken out of `texts`.
    """
    old: dict[str, list[LockEntry]] = {
        _key(id): [] for id in by_id.keys() ^ {e.id for e in lines if not e.retired}
    }
    new: dict[str, list[Segment]] = {key: [] for key in old}
    for entry in (entry for entry in lines if old and not entry.retired):
        old.get(_key(entry.id), []).append(entry)
    for id, segment in by_id.items() if old else ():
        new.get(_key(id), []).append(segment)
    changed: dict[LockEntry, list[LockEntry]] = {}
    for key, entries in old.items():
        forms = new[key]
        left = {s.existing.shown: s.existing for s in forms if s.existing}
        if not (entries and forms) or len(left) > 1:
            continue
        was, now = {(e.id, e.source) for e in entries}, {(s.id, s.shown) for s in forms}
        if was & now or any(id != key for id, _ in was) == any(id != key for id, _ in now):
            continue
        for segment in forms:
            if segment.existing:
                del texts[segment.id]
        for entry in entries:
            own = texts.pop(entry.id, None)
            own = own or (left.popitem()[1] if left and len(entries) == 1 else None)
            changed[entry] = [as_it_reads(entry, own).entry]
        strays = (text for text in left.values() if seen(text) not in {e.seen for e in entries})
        changed[entries[-1]] += (LockEntry(key, text=text.shown, by=FOUND) for text in strays)
    gone = {
        e: [replace(each, retired=True) for each in kept if each.protected]
        for e, kept in changed.items()
    }
    return [each for entry in lines for each in gone.get(entry, [entry])] if gone else list(lines)


def _marked(decision: Decision) -> Decision:
    """Flagged text asks for a review, and text that belongs elsewhere leaves its key."""
    if isinstance(decision, Retire):
        return decision
    segment, entry, text = decision.segment, decision.entry, decision.text
    if isinstance(text, Approved) and (
        isinstance(decision, Propose) or entry.written_for or entry.doubt
    ):
        return replace(decision, text=Masked(text.text, text.masks))
    foreign = segment.existing and segment.existing.shown != segment.shown and not entry.replaced
    if isinstance(decision, Translate) and text is None and foreign:
        return replace(decision, text=Masked(segment.text, segment.masks))
    return decision


def _place(id: str) -> str:
    """The items of an array share one place, since an insertion shifts their indexes."""
    return _INDEX.sub("#", id)


def _key(id: str) -> str:
    """`oars` for the form `oars[one]`."""
    return _FORMS.sub("", id) if id.endswith("]") else id
