"""Turns the lock of a document into one of version 3, which can be the base of a merge.

Version 1 had digests of whole files, and version 2 one for all that stands between two segments.
What they vouch for is read from the files. Without shapes, all differences count as people's.
"""

from collections.abc import Mapping
from dataclasses import replace

from perpend.formats.base import Document
from perpend.formats.core.spans import stretch
from perpend.masks import Masked
from perpend.sync.documents.layout import TEXT, Layout, lines_of
from perpend.sync.lock import Lock, content_digest, digest, fingerprint
from perpend.sync.pair import FilePair

_UNKNOWN = "unknown"


def upgrade_lock(lock: Lock, pair: FilePair) -> Lock:
    """Return the lock as version 2 would have it."""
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
    same_source = pair.source_digest == lock.header.source_digest
    known = pair.source_layout if same_source else None
    if pair.translation and (untouched or _frame(pair.translation, binary) == old["frame"]):
        known = pair.output_layout
    count = len(lock.entries)
    if known and len(known.segments) == count:
        digests = _digests(known, {at: at for at in range(count)})
    else:
        digests = {}
    places = pair.places if same_source and len(pair.places) == count else [""] * count
    entries = [
        replace(entry, layout=digests.get(at, _UNKNOWN), place=places[at])
        for at, entry in enumerate(lock.entries)
    ]
    header = replace(lock.header, source_digest="")
    ending = digests.get(-1, _UNKNOWN)
    return replace(lock, header=header, lines=[*entries, *lock.retired], ending=ending)


def with_shapes(
    lock: Lock,
    output: Layout,
    source: Layout,
    in_output: Mapping[int, int],
    in_source: Mapping[int, int],
) -> Lock | None:
    """Return an old lock with shapes, or None if it vouches for no part of the output.

    Where the output is not as the lock says, the source stands in, so that the difference counts as
    a person's. `in_output` and `in_source` have the segment for each of the lock's lines.
    """
    digests, shapes = _digests(output, in_output), output.shapes(in_output.values())
    fallback = source.shapes(in_source.values())
    written = {line: e for line, e in enumerate(lock.lines) if not (e.retired or e.note)}
    intact = {line for line, entry in written.items() if digests.get(line) == entry.layout}
    if not intact:
        return None
    lines = list(lock.lines)
    for line, entry in written.items():
        if line in intact:
            lines[line] = replace(entry, shape=shapes[in_output[line]])
        else:
            lines[line] = replace(
                entry, shape=fallback[in_source[line]] if line in in_source else TEXT
            )
    ending = (shapes if digests[-1] == lock.ending else fallback)[-1]
    return replace(lock, lines=lines, ending=ending)


def _digests(layout: Layout, by_line: Mapping[int, int]) -> dict[int, str]:
    """Return version 2's digests by line, and under -1 that of the end. Notes do not count."""
    known = set(by_line.values())
    notes = [
        block for block in layout.blocks if block.segments and known.isdisjoint(block.segments)
    ]

    def between(start: int, end: int) -> str:
        cuts = [
            (each.start, each.end, "") for each in notes if start <= each.start and each.end <= end
        ]
        lines = lines_of(stretch(layout.text, start, end, cuts))
        numbered = layout.kind == "subtitles"
        kept = "\n".join(line for line in lines if not (numbered and line.isdigit()))
        return kept and digest(kept)

    found, end = {}, 0
    for line, at in sorted(by_line.items()):
        span = layout.spans[at]
        found[line] = between(end, span[0]) if span else ""
        end = span[1] if span else end
    return found | {-1: between(end, len(layout.text))}


def _frame(document: Document, binary: bool) -> str:
    """Return version 1's digest of everything but a document's text."""
    return content_digest(document.merge({s.id: Masked("x") for s in document.segments}), binary)
