"""The part of a file that a trial run is to translate."""

import re
from collections.abc import Container
from sys import maxsize

from perpend.errors import InputError
from perpend.formats.base import Document

_RANGE = re.compile(r"\s*([1-9]\d{0,8})\s*(?:([-–])\s*(\d{1,9})?\s*)?")


def numbers(typed: str | int | None, what: str) -> range:
    """`3`, `3-5` or `3-` as indexes from 0. None is all."""
    if typed is None:
        return range(maxsize)
    found = _RANGE.fullmatch(str(typed))
    last = found and int(found[3] or (maxsize if found[2] else found[1]))
    if not (found and last and last >= int(found[1])):
        raise InputError(f"--{what} cannot be {typed!r:.40}.", "Give a range such as 1-50 or 3.")
    return range(int(found[1]) - 1, last)


def excerpt(
    document: Document, segments: str | int | None, chapters: str | int | None
) -> Container[int]:
    """The indexes of the segments to work on. `segments` count within the `chapters`."""
    indexes = range(len(document.segments))
    if chapters is not None:
        headings = [at for at in indexes if document.segments[at].role == "heading"]
        starts = [0, *(document.chapters or headings)[1:], len(indexes)]
        chosen = numbers(chapters, "chapters")
        if chosen.start >= (count := len(starts) - 1):
            raise InputError(f"There are only {count} chapter(s).", "Lower --chapters.")
        indexes = indexes[starts[chosen.start] : starts[min(chosen.stop, count)]]
    chosen = numbers(segments, "segments")
    if chosen.start >= max(len(indexes), 1):
        raise InputError(f"There are only {len(indexes)} segment(s).", "Lower --segments.")
    return indexes[chosen.start : chosen.stop]
