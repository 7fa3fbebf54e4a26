"""Tells the line breaks that a person meant in pasted text from those that only wrap it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from perpend.formats.core.passages import UNSPACED
from perpend.system.storage import split_lines
from perpend.text.widths import width

_WRAP_COLUMNS = range(30, 141)
_PROSE_COLUMNS = 55
"""Few verses are so long."""
_FULL = 0.85
"""Lines that are equally long in a proportional font differ in their characters."""
_MARKER = re.compile(r"\s*(?:[-*+•‣◦▪–—>#]+|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.)\s")
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»«)\]」』]*$")
_INNER_SENTENCE_END = re.compile(r"\w{3}[.!?؟।][\"'”’»)]* +(\w)|[。！？].")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_RUNNING_ON = re.compile(
    r"""(?:\w[-\xad] | \s(?:
        an?|the|of|to|and|or|for|with|from|by|at|as|that|which|is|are|was|were
      | der|das|de[nms]|eine?[nmrs]?|und|oder|von|mit|für|zu[mr]?|im|dass
      | les?|la|du|de|une?|et|ou|dans|pour|avec|que|à|el|los|las|del|una|y|en|con|para|por
      | il|di|della|che|per|e|da|uma?|com|het|een|van|i|w|z|na|и|в|на|с|по|что
    ))$""",
    re.VERBOSE,
)
"""A hyphen, or a word that needs the next one. A verse or an item seldom ends so."""


def unwrap(text: str) -> str:
    """Return the text with each wrapped paragraph on one line. Lists and verses keep theirs."""
    lines: list[str] = []
    for run in _runs([line.rstrip() for line in split_lines(text)]):
        lines.append(run[0])
        for line, wraps in zip(run[1:], _wraps(run), strict=True):
            if wraps:
                lines[-1] = _join(lines[-1], line.strip())
            else:
                lines.append(line)
    return "\n".join(lines) + ("\n" if text.endswith(("\r", "\n")) else "")


def _runs(lines: Sequence[str]) -> Iterator[list[str]]:
    """Yield the stretches of lines within which a break may be a wrap."""
    run: list[str] = []
    for line in lines:
        if run and not (line and run[-1] and "\t" not in line.strip() and not _MARKER.match(line)):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _wraps(lines: Sequence[str]) -> list[bool]:
    """Return for each break whether it only wraps a line."""
    columns = max(map(width, lines))
    if _MARKER.match(lines[0]) and all(_indent(line) > _indent(lines[0]) for line in lines[1:]):
        return [columns >= _WRAP_COLUMNS.start for _ in lines[1:]]
    full = [
        width(above) + 1 + width(_first_word(below)) > _FULL * columns
        for above, below in pairwise(lines)
    ]
    if columns not in _WRAP_COLUMNS or not _is_prose(lines, full, columns):
        return [False for _ in full]
    return [
        is_full
        or (
            _ends_mid_sentence(above) and below.lstrip()[0].islower() and 2 * width(above) > columns
        )
        for is_full, (above, below) in zip(full, pairwise(lines), strict=True)
    ]


def _is_prose(lines: Sequence[str], full: Sequence[bool], columns: int) -> bool:
    """Return whether the lines are prose: full, with sentences that run on into the next."""
    open_lines = [
        (line, f) for line, f in zip(lines, full, strict=False) if _ends_mid_sentence(line)
    ]
    filled = [line for line, is_full in open_lines if is_full]
    if not filled or 3 * len(filled) < 2 * len(open_lines):
        return False
    starts = [next(filter(str.isalnum, line), "") for line in lines]
    capitalised = all(map(str.isupper, starts))
    if capitalised and len(lines) > 3:
        return False
    if any(map(_RUNNING_ON.search, filled)):
        return True
    ends_sentence = any(map(_SENTENCE_END.search, lines))
    inner_ends = (end for line in lines for end in _INNER_SENTENCE_END.finditer(line))
    if any(not (end[1] or "").islower() for end in inner_ends) and not capitalised:
        return True
    if columns >= _PROSE_COLUMNS:
        return ends_sentence and not (capitalised and all(line[-1] in ",;" for line in filled))
    # In a narrow column, a sentence must run on in lower case, and stop short as no verse does.
    runs_on = not starts[0].islower() and not capitalised and any(x[-1].isalnum() for x in filled)
    stops_short = width(lines[-1]) < _FULL * columns
    return ends_sentence and runs_on and stops_short and len(filled) == len(open_lines)


def _ends_mid_sentence(line: str) -> bool:
    return not (_SENTENCE_END.search(line) or line.endswith((":", "：")))


def _first_word(line: str) -> str:
    word = line.split()[0]
    return word[0] if _UNSPACED.match(word) else word


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _join(above: str, below: str) -> str:
    """Return two lines as one. A hyphen stays, since `well-known` breaks as `exam-ple` does."""
    if re.search(r"\w[-\xad]$", above[-2:]) or _UNSPACED.match(above[-1]):
        return above.removesuffix("\xad") + below
    return f"{above} {below}"
