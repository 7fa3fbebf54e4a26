"""Tells the comment of one entry from the heading of a section, which is about all below it."""

import re
from collections.abc import Sequence

from perpend.formats.core.spans import LINE_END

_BLANK_LINE = re.compile(rf"(?>{LINE_END})[ \t]*(?>{LINE_END})")
_DELIMITERS = re.compile(r"\A(?:<!--|/\*|//|[#!])|(?:-->|\*/)\Z")
_DECORATION = "-=*#/~_+ \t\r\n"
_MARKED = re.compile(r"(?:MARK|#?region)\b:?|[-=*#]{3}")
_NO_TITLE = re.compile(r"[%{<=©]|copyright|licen[sc]e|\.$|endregion", re.IGNORECASE)
_LONGEST_TITLE = 6
"""Words."""


def section_note(title: str) -> str:
    return f"Section: {title}" if title else ""


def notes_from_comments(gaps: Sequence[str], comment: re.Pattern[str]) -> list[str]:
    """Return each entry's note, given the text that stands between it and the entry above.

    A title is a heading if it stands apart or is decorated. One that touches an entry is a heading
    if more entries follow with no comment, in a file where few have one. It ends at a blank line.
    """
    blocks = [_blocks(gap, comment, first=not at) for at, gap in enumerate(gaps)]
    few_comments = 2 * sum(bool(each[-1]) for each in blocks) <= len(gaps)
    notes, section, run = [], "", ""
    for at, (*apart, touching) in enumerate(blocks):
        for block in filter(None, apart):
            section = _title(block)
        own = _words(touching)
        if apart or touching:
            run = ""
        if _title(touching) and _MARKED.search(" ".join(touching)):
            section, own = _title(touching), ""
        elif _title(touching) and few_comments and blocks[at + 1 : at + 2] == [[[]]]:
            section, run, own = "", own, ""
        notes.append("\n".join(filter(None, (section_note(run or section), own))))
    return notes


def _blocks(gap: str, comment: re.Pattern[str], *, first: bool) -> list[list[str]]:
    """Return the gap's comments, parted by blank lines. The last block touches the entry."""
    blocks: list[list[str]] = [[]]
    at = 0
    for found in comment.finditer(gap):
        if _BLANK_LINE.search(gap, at, found.start()):
            blocks.append([])
        ends_line_above = not first and not re.search("[\r\n]", gap[: found.start()])
        if not (ends_line_above or "No comment provided" in found[0]):
            blocks[-1].append(_DELIMITERS.sub("", found[0]))
        at = found.end()
    return [*blocks, []] if _BLANK_LINE.search(gap, at) else blocks


def _words(block: list[str]) -> str:
    return " ".join(" ".join(each.strip(_DECORATION) for each in block).split())


def _title(block: list[str]) -> str:
    words = _MARKED.sub("", _words(block)).strip(_DECORATION)
    return "" if len(words.split()) > _LONGEST_TITLE or _NO_TITLE.search(words) else words
