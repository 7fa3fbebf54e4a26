"""Places in a file's text: its lines, whichever way they end, and edits to them."""

import re
from collections.abc import Iterable

from perpend.formats.base import splice

Span = tuple[int, int]
Edit = tuple[int, int, str]
"""A span, and the text that takes its place."""

LINE_END = r"\r{0,2}\n|\r"
"""A file that was converted to CRLF twice has CR CR LF."""
LINE = re.compile(rf"([^\r\n]*)({LINE_END}|\Z)")
"""A line's text and its end. The last match is always empty."""


def stretch(text: str, start: int, end: int, edits: Iterable[Edit]) -> str:
    """`text[start:end]` with these edits, whose spans count from the start of `text`."""
    return splice(text[start:end], ((a - start, b - start, new) for a, b, new in edits))


def line_at(text: str, at: int) -> int:
    return len(re.findall(LINE_END, text[:at])) + 1


def newline_of(text: str) -> str:
    """Return the line end for new lines: the text's first."""
    found = re.search(LINE_END, text)
    return found[0] if found else "\n"


def space_before(text: str, at: int) -> str:
    """Return the line break and indentation, or the spaces, that lead up to `at`."""
    start = at
    while start and text[start - 1] in " \t":
        start -= 1
    for end in ("\r\n", "\n", "\r"):
        if text.endswith(end, 0, start):
            return end + text[start:at]
    return text[start:at]
