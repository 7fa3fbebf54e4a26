"""Breaks a PO string into lines as gettext's tools do, so that they leave it as it is."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

USUAL_WIDTH = 79

_WORDS = re.compile(r"(?:[A-Za-zÀ-ɏͰ-ӿ]+[,.]? )+[A-Za-zÀ-ɏͰ-ӿ]*")
_ESCAPE = re.compile(r"\\.")
_DIRECTIVE = re.compile(r"%(?:\([^()]*\))?(?:\d+\$)?[-+#0 ']?[\d.*]*[hlzjtL]*[A-Za-z%]")


def wrap_string(keyword: str, parts: list[str], width: int, *, printf: bool = False) -> list[str]:
    """Return the lines for a string whose escaped `parts` each end at a line feed of its text.

    A `width` of 0 breaks only there. A `printf` directive is never broken.
    """
    if len(parts) < 2:
        first = "".join(parts)
        if not width or len(list(_lines(first, width - len(keyword) - 3, printf))) < 2:
            return [f'{keyword} "{first}"']
    lines = (line for part in parts for line in _lines(part, width - 2, printf)) if width else parts
    return [f'{keyword} ""', *(f'"{line}"' for line in lines)]


def _lines(text: str, room: int, printf: bool) -> Iterator[str]:
    columns = [0, *accumulate(map(_columns, text))]
    whole = (*_ESCAPE.finditer(text), *(_DIRECTIVE.finditer(text) if printf else ()))
    barred = {at for found in whole for at in range(found.start() + 1, found.end())}
    barred |= {len(text) - 2} if text.endswith("\\n") else set()
    start = 0
    while (limit := bisect_right(columns, columns[start] + room) - 1) < len(text):
        end = _last_break(text, start, limit, barred)
        if end == len(text):
            break
        yield text[start:end]
        start = end
    yield text[start:]


def _last_break(text: str, start: int, limit: int, barred: set[int]) -> int:
    """Return the last place to break at or before `limit`, or else the first one after it."""
    # Finding breaks is slow, so plain words are spared it, and the rest is tried near the limit.
    near = max(text.rfind(" ", start, max(text.rfind(" ", start, limit), start)) + 1, start)
    if _WORDS.fullmatch(text, near, limit + 1):
        plain = text.rfind(" ", near, limit) + 1
        if plain > start and plain not in barred:
            return plain
    from uniseg.linebreak import line_break_boundaries

    for low, high in ((max(near, limit - 20), limit + 4), (start, len(text))):
        found = (low + at for at in line_break_boundaries(text[low:high]))
        breaks: list[int] = [at for at in found if at > start and at not in barred]
        if fitting := [at for at in breaks if at <= limit]:
            return fitting[-1]
    return next(iter(breaks), len(text))


def _columns(sign: str) -> int:
    if sign < "\u0300":
        return 1
    if unicodedata.category(sign) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(sign) in "WF" else 1
