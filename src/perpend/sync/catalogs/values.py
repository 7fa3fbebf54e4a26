"""A catalog's values that are no text follow the source, unless a person has set them."""

import re
from collections.abc import Iterator

from perpend.formats.base import Document
from perpend.formats.catalogs.common.keyed import KeyedDocument, Taken
from perpend.sync.lock import Lock, digest

_INDEX = re.compile(r"(?<![^.\[])\d+(?![^.\]])")


def place_of(id: str) -> str:
    """Return an id without its indexes, which an insertion into an array would shift."""
    return _INDEX.sub("#", id)


def source_values(catalog: Document) -> dict[str, str]:
    return dict(catalog.values) if isinstance(catalog, KeyedDocument) else {}


def changed_values(catalog: Document, lock: Lock | None) -> dict[str, Taken]:
    """Return, by id, where each value that must change in the output is to come from."""
    return dict(_changes(catalog, lock)) if lock and isinstance(catalog, KeyedDocument) else {}


def _changes(catalog: KeyedDocument, lock: Lock) -> Iterator[tuple[str, Taken]]:
    existing = catalog.existing_values
    aligned = tuple(f"{path}." if path else "" for path in catalog.aligned)
    texts = {entry.id: entry.seen for entry in lock.entries}
    theirs = {
        id: (place_of(id), was)
        for id, was in lock.values.items()
        if existing.get(id, was) != was and not id.startswith(aligned)
    }
    written = {(place_of(id), value) for id, value in lock.values.items()}
    # What a person set for an item of an array moves with that item.
    # If they have shifted the items too, the value there is merely another item's.
    known = written | {(place_of(id), value) for id, value in catalog.values.items()}
    shifted = {
        key: id
        for id, key in theirs.items()
        if catalog.values.get(id) != key[1] and (key[0], existing[id]) not in known
    }
    moves = {
        id: shifted.pop(key)
        for id, value in catalog.values.items()
        if lock.values.get(id) != value and (key := (place_of(id), value)) in shifted
    }
    for id, value in catalog.values.items():
        now = existing.get(id, value)
        if id in moves:
            yield id, Taken(moves[id])
        elif lock.values.get(id) == value and id not in moves.values():
            continue  # The source has not changed here, so any difference is a person's.
        elif now != value and (
            (place_of(id), now) in written or id in moves.values() or digest(now) == texts.get(id)
        ):
            yield id, Taken("")
