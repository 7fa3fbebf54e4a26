"""Whose text is this? The rules for one text of an output, whatever kind of file holds it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rapidfuzz.distance import Indel

from perpend.formats.base import Approved
from perpend.masks import Masked
from perpend.sync.lock import FOUND, PERSON, PSEUDO, UPDATE, LockEntry, digest
from perpend.types import Segment

_PHRASE_WORDS = 5
_SHARED_WORDS = 0.6
_COPY = "It reads like the source, so it may never have been translated."


@dataclass(frozen=True, slots=True)
class Standing:
    """A lock entry, brought up to date with the output."""

    entry: LockEntry
    text: Masked | None = None
    """How it reads in the output. None if it is gone from there."""
    line: int | None = None
    """In a document: its index among the lock's lines,"""
    at: int | None = None
    """and among the output's segments."""


def seen(text: Masked | None) -> str:
    return digest(text.shown) if text else ""


def attribute_text(entry: LockEntry, text: Masked | None, source: str = "") -> Standing:
    """An entry whose text was edited or approved is a person's. `source` is its key's, today."""
    if text is None:
        return Standing(entry)
    now, approved = seen(text), isinstance(text, Approved)
    if now == entry.seen:
        # Flagged text is written with a mark for review, so an approval answers the flag.
        flagged = entry.doubt or (entry.written_for and entry.source)
        answered = approved and not entry.unmarked and entry.by not in ("", PSEUDO)
        vouched = answered and (flagged or not entry.protected)
        return Standing(_by_person(entry, text, now) if vouched else entry, text)
    copy = text.shown in (entry.source, source) and not (approved and entry.by)
    if now in entry.replaced or (
        copy and (_is_phrase(text) or not entry.by or text.shown != (source or entry.source))
    ):
        return Standing(replace(entry, seen=""))
    entry = _by_person(entry, text, now)
    return Standing(replace(entry, by=FOUND, doubt=_COPY) if copy else entry, text)


def adopt_text(
    segment: Segment,
    text: Masked,
    recalled: Mapping[tuple[str, str], LockEntry],
    *,
    copies: bool,
    first: bool,
    deliberate: bool = False,
) -> Standing | None:
    """The entry for text that the lock does not know. None if it only copies the source.

    `recalled` is what models have written here, by source and text, and with an empty source if
    that is gone. `copies` says that most of the output is a copy, and `first` that it has no lock.
    Where a copy may be `deliberate`, as a quotation is, it stays and is flagged.
    """
    now, approved = seen(text), isinstance(text, Approved)
    if known := recalled.get((segment.shown, text.shown)) or recalled.get(("", text.shown)):
        return attribute_text(replace(known, seen=now), text)
    same = text.shown == segment.shown
    if same and (copies or (_is_phrase(text) and not deliberate)):
        return None
    # A label may be the same in both languages. A near copy may be of an earlier source.
    alike = (same and not first and bool(_words(text))) or _is_near_copy(text, segment)
    by, doubt = PERSON if approved else FOUND, _COPY if alike and not approved else ""
    entry = LockEntry("", segment.shown, text.shown, by, now, doubt=doubt, baseline=first)
    return Standing(entry, text)


def _by_person(entry: LockEntry, text: Masked, now: str) -> LockEntry:
    return LockEntry(
        entry.id,
        entry.source,
        text.shown,
        PERSON,
        now,
        place=entry.place,
        replaced=entry.replaced,
        superseded=entry.superseded if now == entry.seen else entry.history(),
        accepted=tuple(check for check in entry.accepted if check != UPDATE),
        baseline=entry.baseline and now == entry.seen,
    )


def _is_near_copy(text: Masked, source: Masked) -> bool:
    """Return whether a text is its source with a few words changed."""
    # Names are alike in any language, so the words in lower case must be alike too.
    words, own = _words(text), _words(source)
    plain = [[w for w in side[1:] if w[0].islower()] for side in (words, own)]
    alike = min(Indel.normalized_similarity(words, own), Indel.normalized_similarity(*plain))
    return min(map(len, plain)) > 1 and alike >= _SHARED_WORDS


def _words(text: Masked) -> list[str]:
    """Signs and lone letters, as in `Name (A → Z)`, are alike in any language."""
    return [word for word in text.prose.split() if re.search(r"\d|\w\w", word)]


def _is_phrase(text: Masked) -> bool:
    """Whether it has so many words, and not only names, that no other language would share it."""
    words = _words(text)
    return len(words) >= _PHRASE_WORDS and sum(not word[0].isupper() for word in words) > 1
