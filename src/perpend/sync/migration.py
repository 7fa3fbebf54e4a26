"""Turns a lock of version 1, which had digests of whole files, into one of version 2."""

from dataclasses import replace

from perpend.formats.base import Document
from perpend.sync.layout import Layout, outline
from perpend.sync.lock import Lock, content_digest, fingerprint
from perpend.sync.pair import FilePair

_UNKNOWN = "unknown"


def upgraded(lock: Lock, pair: FilePair) -> Lock:
    """What the old digests vouch for is read from the files. Anything else counts as edited."""
    old, binary, data = lock.version_1, pair.binary, pair.present
    if old is None or pair.keyed or data is None:
        return lock
    untouched = content_digest(data, binary) == old.get("output_digest")
    if not old.get("frame"):
        return replace(lock, written=fingerprint(data, binary) if untouched else (_UNKNOWN,))
    if pair.document.spans is None:
        return replace(
            lock, written=(_UNKNOWN if old.get("resaved") else old.get("output_digest", ""),)
        )

    def as_written(document: Document) -> bool:
        return len(document.segments) == len(lock.entries) and (
            untouched or outline(document, binary) == old["frame"]
        )

    same_source = pair.source_digest == lock.header.source_digest
    source = pair.layout(pair.document, pair.data)
    known: Layout | None = source if same_source else None
    if pair.translation and as_written(pair.translation):
        known = pair.layout(pair.translation, data)
    count = len(lock.entries)
    *digests, ending = (
        known.digests() if known and len(known.segments) == count else [_UNKNOWN] * (count + 1)
    )
    places = pair.places if same_source and len(pair.places) == count else [""] * count
    entries = [
        replace(e, layout=d, place=p) for e, d, p in zip(lock.entries, digests, places, strict=True)
    ]
    header = replace(lock.header, source_digest="")
    return replace(lock, header=header, lines=[*entries, *lock.retired], ending=ending)
