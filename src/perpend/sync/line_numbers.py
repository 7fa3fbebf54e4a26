"""The line on which each segment of a file stands, for messages that point there."""

import re
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.core.spans import LINE_END
from perpend.formats.registry import format_of, has_known_suffix
from perpend.settings import Options
from perpend.system.storage import decode, read_bytes


def line_finder(path: Path, options: Options) -> Callable[[str], int | None]:
    """From a segment's id to its line. None where the file has no such segment, or no lines."""
    with suppress(InputError):
        data = read_bytes(path)
        _, format = format_of(
            path, data, options.format or (None if has_known_suffix(path) else "lines")
        )
        if format.kind == "lines":
            return lambda id: int(id) + 1
        if format.outline:
            outline = format.outline(data)
            return _finder(outline.text, outline.places())
        if not format.binary:
            spans = format.read(data, Reading(columns=tuple(options.columns))).spans
            return _finder(decode(data).text, {id: span[0] for id, span in (spans or {}).items()})
    return lambda id: None


def _finder(text: str, places: dict[str, int]) -> Callable[[str], int | None]:
    ends = [found.start() for found in re.finditer(LINE_END, text)]

    def line(id: str) -> int | None:
        # A plural form has a key of its own, or lies within its entry, as an attribute does.
        forms = (re.sub(r"\[(\w+)\]$", rf"{sign}\1", id) for sign in "_.")
        wider = re.sub(r"(?:\[[^\[\]]*\]|@[\w-]+)+$", "", id)
        names = (id, *forms, wider, f"{wider}_other", wider.rpartition("/")[2])
        at = next(
            (places[n] for n in (*names, wider.rpartition(".")[0]) if n and n in places), None
        )
        return None if at is None else bisect_left(ends, at) + 1

    return line
