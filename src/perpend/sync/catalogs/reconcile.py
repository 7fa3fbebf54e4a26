"""Reconciles a catalog with its translation, whose entries are found by key."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from perpend.formats.base import Approved, Document
from perpend.formats.catalogs.common.keyed import KeyedDocument
from perpend.formats.core.catalog import Guess
from perpend.masks import Masked
from perpend.sync.authorship import Standing, adopt_text, attribute_text, seen
from perpend.sync.catalogs.shapes import key_of
from perpend.sync.catalogs.values import place_of
from perpend.sync.decisions import Decision, Propose, Retire, Rules, Translate, decide
from perpend.sync.lock import FOUND, Lock, LockEntry, digest
from perpend.text.remask import intact, remask
from perpend.types import Segment

_ITEM = re.compile(r".*(?<![^.])\d+\.")
_MOSTLY = 0.5


def reconcile(
    catalog: Document,
    lock: Lock | None,
    rules: Rules,
    *,
    exists: bool = True,
    keeps_own: bool = False,
    merged: bool = False,
) -> list[Decision]:
    """`catalog` is the source, read together with its output if that `exists`.

    With `keeps_own`, the entries that the source never had stay in the output, as notes. In an
    output that Git has `merged`, an array's items may have other indexes than the lock says.
    """
    segments = catalog.segments
    guessed = find_guesses(catalog, lock, rules)
    standing, unknown = _find_authors(catalog, lock, guessed, keeps_own, merged)
    texts = {at: unknown[each.id] for at, each in enumerate(segments) if each.id in unknown}
    same = sum(text.shown == segments[at].shown for at, text in texts.items())
    copies = same > _MOSTLY * len(texts) and (lock is None or same > 1)
    settled = {
        at: own
        for at, text in texts.items()
        if (
            own := adopt_text(segments[at], text, rules.recalled, copies=copies, first=lock is None)
        )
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
    decisions = decide(segments, standing, settled, places, text_for, rules, keyed=True)
    return [_mark_for_review(each, guessed) for each in decisions]


def find_guesses(catalog: Document, lock: Lock | None, rules: Rules) -> dict[str, Guess]:
    """Return, by id, the texts that msgmerge may have put there: they are nobody's translation."""
    found = {s.id: (s.shown, s.existing) for s in catalog.segments if isinstance(s.existing, Guess)}
    known = {entry.id: entry for entry in lock.entries} if lock and found else {}
    return {
        id: text
        for id, (source, text) in found.items()
        if (source, text.shown) not in rules.recalled
        and (id not in known or (not known[id].by and known[id].seen == seen(text)))
    }


def array_record(
    lines: Iterable[LockEntry], values: Mapping[str, str]
) -> dict[str, tuple[str, str]]:
    """Return the source and text of each id within an array."""
    found = {id: (value, value) for id, value in values.items()}
    found |= {e.id: (e.source, e.text or e.source) for e in lines if not e.retired}
    return {id: both for id, both in found.items() if place_of(id) != id}


def _find_authors(
    catalog: Document,
    lock: Lock | None,
    guessed: Mapping[str, Guess],
    keeps_own: bool,
    merged: bool,
) -> tuple[list[Standing], dict[str, Masked]]:
    """The lock's lines with their texts, and by id the texts that the lock does not know.

    A string that has changed kind starts afresh, so what people wrote for it is retired.
    """
    everything, values = (lock.lines, lock.values) if lock else ([], {})
    lines = [entry for entry in everything if entry.retired or not (entry.note or entry.omitted)]
    by_id = {segment.id: segment for segment in catalog.segments}
    afresh = _changed_kind(lines, by_id)
    own = _own_entries(catalog, lock) if keeps_own else {}
    texts = {id: Masked(text) for id, text in catalog.orphans.items() if id not in own}
    texts |= {
        e.id: e.existing
        for e in catalog.removed
        if e.existing and own.keys().isdisjoint((e.id, key_of(e.id)))
    }
    for each in catalog.segments:
        if each.existing and afresh and (key := key_of(each.id)) in afresh:
            texts.setdefault(key, each.existing)
        elif each.existing and each.id not in guessed:
            texts[each.id] = each.existing
    if values:
        settings = {(place_of(id), value) for id, value in values.items()}
        texts = {id: t for id, t in texts.items() if (place_of(id), t.shown) not in settings}
    aligned = catalog.aligned if isinstance(catalog, KeyedDocument) else ()
    standing = []
    for found in _locate_entries(lines, by_id, texts, [""] if merged else aligned):
        if not (afresh and key_of(found.entry.id) in afresh):
            standing.append(found)
        elif found.entry.protected:
            standing.append(Standing(replace(found.entry, retired=True)))
    # Other text that leaves the output may be a person's too.
    leaving = [id for id in (*catalog.orphans, *sorted(afresh)) if id in texts]
    if leaving or guessed:
        read = {key_of(each.id) for each in catalog.removed} & {key_of(each.id) for each in lines}
        known = {entry.seen or digest(entry.text) for entry in lines}
        left = {id: texts.pop(id) for id in dict.fromkeys(leaving)}
        left = {id: text for id, text in left.items() if key_of(id) not in read}
        for id, text in (left | dict(guessed)).items():
            if seen(text) not in known:
                standing.append(Standing(LockEntry(id, text=text.shown, by=FOUND, retired=True)))
    notes = (LockEntry(id, text=text, by=FOUND, note=True) for id, text in own.items())
    return [*map(Standing, notes), *standing], texts


def _own_entries(catalog: Document, lock: Lock | None) -> dict[str, str]:
    """Return the entries that only the translation has, and that the source had at no run."""
    if not (lock and catalog.orphans):
        return dict(catalog.orphans)
    keys = {key_of(entry.id) for entry in lock.entries} | lock.values.keys()
    # An index says little, so an item of an array is known by what it holds.
    items = {(place_of(entry.id), entry.seen) for entry in lock.entries}
    items |= {(place_of(id), digest(value)) for id, value in lock.values.items()}
    notes = {(place_of(e.id), e.text) for e in lock.lines if e.note and not e.retired}
    fresh = {id: text for id, text in catalog.orphans.items() if (place_of(id), text) not in notes}
    dropped = {
        id
        for id, text in fresh.items()
        if key_of(id) in keys or (place_of(id) != id and (place_of(id), digest(text)) in items)
    }
    whole = tuple(found[0] for id in dropped if (found := _ITEM.match(id)))
    present = {found[0] for each in catalog.segments if whole and (found := _ITEM.match(each.id))}
    whole = tuple(item for item in whole if item not in present)
    return {
        id: text
        for id, text in catalog.orphans.items()
        if id not in dropped and not (id in fresh and id.startswith(whole))
    }


def _locate_entries(
    lines: Sequence[LockEntry],
    by_id: Mapping[str, Segment],
    texts: dict[str, Masked],
    aligned: Sequence[str],
) -> Iterator[Standing]:
    """Each entry with its text, which is taken out of `texts`.

    That is at its key, unless someone has renamed or shifted it in the output as in the source.
    In an array that is `aligned`, it is at its source's index.
    """
    inside = tuple(f"{path}." if path else "" for path in aligned)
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
    shifted = sorted(id for id in free if id.startswith(inside))
    by_text = {(place_of(id), seen(texts[id])): id for id in shifted}
    by_source = {(place_of(id), by_id[id].shown): id for id in shifted if id in by_id}
    for at, entry in enumerate(lines) if shifted else ():
        place = place_of(entry.id)
        id = by_text.get((place, entry.seen)) or by_source.get((place, entry.source), "")
        if at not in found and not entry.retired and id in free:
            found[at] = id
            free.remove(id)
    for at, entry in enumerate(lines):
        id = found.get(at, entry.id if entry.id in free and not entry.retired else "")
        text = texts.pop(id, None) if id else None
        source = by_id[id].shown if id in by_id else ""
        yield attribute_text(replace(entry, place=place_of(id or entry.id)), text, source)


def _changed_kind(lines: Sequence[LockEntry], by_id: Mapping[str, Segment]) -> set[str]:
    """The keys whose string has gained or lost its plural forms, while its translation has not.

    A format then shows the one old text in each of the new forms.
    """
    sources = {entry.id: entry.source for entry in lines if not entry.retired}
    was: dict[str, list[str]] = {key_of(id): [] for id in by_id.keys() ^ sources.keys()}
    now: dict[str, list[str]] = {key: [] for key in was}
    for ids, forms in ((sources, was), (by_id, now)) if was else ():
        for id in ids:
            forms.get(key_of(id), []).append(id)
    return {
        key
        for key, ids in now.items()
        if ids
        and was[key]
        and (ids == [key]) != (was[key] == [key])
        and not any(sources.get(id) == by_id[id].shown for id in ids)
        and len({seen(by_id[id].existing) for id in ids}) == 1
    }


def _mark_for_review(decision: Decision, guessed: Container[str]) -> Decision:
    """Return the decision with doubted text unapproved, and another key's text removed."""
    if isinstance(decision, Retire):
        return decision
    segment, entry, text = decision.segment, decision.entry, decision.text
    if isinstance(text, Approved) and (
        isinstance(decision, Propose) or entry.written_for or entry.doubt
    ):
        return replace(decision, text=Masked(text.text, text.masks))
    foreign = segment.existing and segment.existing.shown != segment.shown and not entry.replaced
    if isinstance(decision, Translate) and text is None and foreign and segment.id not in guessed:
        return replace(decision, text=Masked(segment.text, segment.masks))
    return decision
