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
from perpend.sync.values import place_of
from perpend.types import Segment

_FORMS = re.compile(r"(?:\[[^\[\]]*\])+$")
_MOSTLY = 0.5


def reconcile(
    catalog: Document, lock: Lock | None, rules: Rules, *, exists: bool = True
) -> list[Decision]:
    """`catalog` is the source, read together with its output if that `exists`."""
    segments = catalog.segments
    standing, unknown = _attributed(catalog, lock)
    texts = {at: unknown[each.id] for at, each in enumerate(segments) if each.id in unknown}
    same = sum(text.shown == segments[at].shown for at, text in texts.items())
    copies = same > _MOSTLY * len(texts) and (lock is None or same > 1)
    settled = {
        at: own
        for at, text in texts.items()
        if (own := adopted(segments[at], text, rules.recalled, copies=copies, first=lock is None))
    }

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

    places = [place_of(segment.id) for segment in segments]
    return list(
        map(_marked, decide(segments, standing, settled, places, text_for, rules, keyed=True))
    )


def _attributed(catalog: Document, lock: Lock | None) -> tuple[list[Standing], dict[str, Masked]]:
    """The lock's lines with their texts, and by id the texts that the lock does not know.

    A string that has changed kind starts afresh, so what people wrote for it is retired.
    """
    lines, values = (lock.lines, lock.values) if lock else ([], {})
    by_id = {segment.id: segment for segment in catalog.segments}
    afresh = _changed_kind(lines, by_id)
    texts = {id: Masked(text) for id, text in catalog.orphans.items()}
    texts |= {each.id: each.existing for each in catalog.removed if each.existing}
    for each in catalog.segments:
        if each.existing and afresh and (key := _key(each.id)) in afresh:
            texts.setdefault(key, each.existing)
        elif each.existing:
            texts[each.id] = each.existing
    texts = {id: text for id, text in texts.items() if text.shown != values.get(id)}
    standing = []
    for own in _standing(lines, by_id, texts):
        if not (afresh and _key(own.entry.id) in afresh):
            standing.append(own)
        elif own.entry.protected:
            standing.append(Standing(replace(own.entry, retired=True)))
    # Other text that leaves the output may be a person's too.
    if leaving := [id for id in (*catalog.orphans, *sorted(afresh)) if id in texts]:
        read = {_key(each.id) for each in catalog.removed} & {_key(each.id) for each in lines}
        known = {entry.seen for entry in lines}
        for id in dict.fromkeys(leaving):
            text = texts.pop(id)
            if _key(id) not in read and seen(text) not in known:
                standing.append(Standing(LockEntry(id, text=text.shown, by=FOUND, retired=True)))
    return standing, texts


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
    for id in [id for id in reversed([*by_id]) if id in free] if moved else ():
        now = seen(texts[id])
        if waiting := moved.get((now, by_id[id].shown)) or moved.get((now, "")):
            found[waiting.pop()] = id
            free.remove(id)
    for at, entry in enumerate(lines):
        id = found.get(at, entry.id if entry.id in free and not entry.retired else "")
        text = texts.pop(id, None) if id else None
        source = by_id[id].shown if id in by_id else ""
        yield as_it_reads(replace(entry, place=place_of(id or entry.id)), text, source)


def _changed_kind(lines: Sequence[LockEntry], by_id: Mapping[str, Segment]) -> set[str]:
    """The keys whose string has gained or lost its plural forms, while its translation has not.

    A format then shows the one old text in each of the new forms.
    """
    sources = {entry.id: entry.source for entry in lines if not entry.retired}
    was: dict[str, list[str]] = {_key(id): [] for id in by_id.keys() ^ sources.keys()}
    now: dict[str, list[str]] = {key: [] for key in was}
    for ids, forms in ((sources, was), (by_id, now)) if was else ():
        for id in ids:
            forms.get(_key(id), []).append(id)
    return {
        key
        for key, ids in now.items()
        if ids
        and was[key]
        and (ids == [key]) != (was[key] == [key])
        and not any(sources.get(id) == by_id[id].shown for id in ids)
        and len({seen(by_id[id].existing) for id in ids}) == 1
    }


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


def _key(id: str) -> str:
    """`oars` for the form `oars[one]`."""
    return _FORMS.sub("", id) if id.endswith("]") else id
