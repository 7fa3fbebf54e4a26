"""Notices what people have changed in an output since it was written."""

from dataclasses import dataclass, replace

from perpend.errors import InputError
from perpend.masks import Masked
from perpend.sync.lock import PERSON, Entry, content_digest, digest
from perpend.sync.pair import FilePair, frame


@dataclass(frozen=True, slots=True)
class Held:
    """A lock entry, brought up to date with the output."""

    entry: Entry
    now: Masked | None = None
    """How it reads in the output, if it is there."""
    answered: bool = False
    """It was flagged as outdated and then edited, so it is for the source as it stands."""


class Unaligned(Exception):
    """The output's edits cannot be told apart by segment. The message says why."""


def seen(text: Masked | None) -> str:
    return digest(text.shown) if text else ""


def held_in(pair: FilePair) -> list[Held]:
    """The lock's entries. Each that no longer reads as it was written is now a person's."""
    entries, texts = _in_catalog(pair) if pair.keyed else _in_document(pair)
    return [
        Held(entry, now)
        if now is None or seen(now) == entry.seen
        else Held(replace(entry, text=now.shown, by=PERSON, basis=""), now, entry.outdated)
        for entry, now in zip(entries, texts, strict=True)
    ]


def _in_catalog(pair: FilePair) -> tuple[list[Entry], list[Masked | None]]:
    document = pair.document
    entries = pair.lock.entries if pair.lock else []
    now = {id: Masked(text) for id, text in document.orphans.items()}
    now |= {segment.id: segment.existing for segment in document.segments if segment.existing}
    current = {segment.id for segment in document.segments}
    if pair.present and any(e.id not in now and e.id not in current for e in entries):
        # A format that keeps removed entries, as PO does, lists no orphans.
        now = {s.id: s.existing for s in pair.read_alone(pair.present).segments if s.existing} | now
    return entries, [now.get(entry.id) for entry in entries]


def _in_document(pair: FilePair) -> tuple[list[Entry], list[Masked | None]]:
    """Documents align by position. Without a lock, the source stands for what was written."""
    lock = pair.lock
    entries = lock.entries if lock else []
    if not pair.present or not pair.lock_path:
        return entries, [None] * len(entries)
    untouched = lock and content_digest(pair.present) == lock.header.output_digest
    if lock and not lock.header.frame:
        if untouched:
            return entries, [None] * len(entries)
        raise Unaligned("it was edited, and its text cannot be paired with the source's")
    if not lock:
        entries = [Entry(source=s.shown, seen=seen(s)) for s in pair.document.segments]
    why = "it was edited, and" if lock else "no lock file says that perpend wrote it, and"
    try:
        back = pair.read_output(pair.present)
    except InputError as error:
        raise Unaligned(f"{why} it cannot be read ({error.message.rstrip('.')})") from None
    if len(back.segments) != len(entries):
        raise Unaligned(f"{why} it has {len(back.segments)} segments instead of {len(entries)}")
    if untouched:
        return entries, [*back.segments]
    if not pair.resaved and frame(back) != (lock.header.frame if lock else frame(pair.document)):
        raise Unaligned(f"{why} it differs outside its text (in structure, code or timing)")
    changed = [(e.seen, seen(s)) for e, s in zip(entries, back.segments, strict=True)]
    changed = [(was, now) for was, now in changed if was != now]
    if {was for was, _ in changed} & {now for _, now in changed}:
        raise Unaligned(f"{why} some of its segments have changed places")
    return entries, [*back.segments]
