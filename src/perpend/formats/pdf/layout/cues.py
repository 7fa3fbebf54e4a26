"""What the words, look and length of lines say about whether one goes on from another."""

import re
from collections.abc import Sequence
from itertools import pairwise

from perpend.formats.pdf.layout.lines import Line
from perpend.formats.pdf.layout.spans import Span

NARROW = 14
"""In ems. Narrower lines are an address or a table's rows, sooner than a paragraph."""
_ENDS_SENTENCE = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_LINKING_WORD = re.compile(r" (?:of|and|or|the|for|in|to|on|at|as|by|from|with|de|des|du|und|y)$")
_GOES_ON = re.compile(rf"[,&/(\-–\xad]$|{_LINKING_WORD.pattern}")
_LABEL = re.compile(r"[A-Z][\w-]*(?: [\w-]+){0,2}: ")


def ends_sentence(line: Line) -> bool:
    spans = line.spans
    noted = len(spans) > 1 and _is_raised(spans[-1], line)
    return bool(_ENDS_SENTENCE.search(spans[-2].text if noted else line.text))


def splits_address(last: Line, line: Line) -> bool:
    """Return whether an address or a name in a font for code goes on from one to the other."""
    end, start = last.spans[-1], line.spans[0]
    return end.fixed and end.pen.face.code and end.pen.face == start.pen.face


def starts_lower(line: Line) -> bool:
    return line.text.lstrip("(“‘\"'[")[:1].islower()


def reads_on(line: Line) -> bool:
    """Return whether it ends in a sign or a word that no phrase ends in."""
    return bool(_GOES_ON.search(line.text))


def find_wrapped_lines(stack: Sequence[Line]) -> list[Line]:
    """Return the long lines whose sentence goes on in the next."""
    return [
        line
        for line, after in pairwise(stack)
        if starts_lower(after)
        and not (after.marker or after.ticked)
        and line.right - line.left > NARROW * line.size
    ]


def is_mid_sentence(last: Line, line: Line) -> bool:
    """Return whether several words without a stop are followed by a word in lower case."""
    several = len(last.text.split()) > (1 if line.main.is_recognised else 3)
    return several and starts_lower(line) and not ends_sentence(last)


def fills_narrow_column(last: Line, line: Line, near: Sequence[Line], needed: float) -> bool:
    """Return whether the lines around it are one sentence, and end before `needed`.

    Beside a picture or in a sidebar, they are much shorter than the others of their stack.
    """
    at, em = near.index(line), line.size
    for close in (near[max(at - 3, 0) : at], near[at - 1 : at + 3]):
        wraps = any(is_mid_sentence(*pair) for pair in pairwise(close))
        flush = all(abs(each.left - last.left) < 1.5 * em for each in close)
        if wraps and flush and len(close) > 2 and needed > max(each.right for each in close):
            return not ends_sentence(last) or len(close) > 3
    return False


def asks_for_more(own: Sequence[Line], line: Line) -> bool:
    """Return whether a line that was broken early still reads on, as in a list or a label."""
    text = " ".join(each.text for each in own)
    if text.count("(") > text.count(")") and ")" in line.text:
        return True
    if len(own[-1].text.split()) < 3 or own[-1].y - line.y > 1.45 * line.size:
        return False
    widths = [each.right - each.left for each in own]
    if any(map(starts_lower, own[1:])) and widths[-1] > max(0.75 * max(widths), NARROW * line.size):
        return True
    hangs = bool(own[0].marker or own[0].ticked) and abs(line.start - own[0].left) < 0.2 * line.size
    return hangs or bool(_LINKING_WORD.search(text))


def are_parallel(upper: Line, line: Line) -> bool:
    """Return whether both start or end alike, as entries do and a sentence's lines seldom do."""
    if _LABEL.match(upper.text) and _LABEL.match(line.text):
        return True
    one, other = upper.text.split(), line.text.split()
    if min(len(one), len(other)) < 2 or ends_sentence(upper):
        return False
    if len(one) > 9:  # In running text, one word may well start two lines.
        return one[:2] == other[:2] or one[-2:] == other[-2:]
    return any(one[at] == other[at] and len(one[at]) > 3 for at in (0, -1))


def find_margin(stack: Sequence[Line]) -> float:
    """Return the edge that several of its lines nearly reach, or 0."""
    edge = max(line.right for line in stack)
    return edge if sum(edge - line.right < 2 * line.size for line in stack) > 3 else 0


def is_in_group(last: Line, line: Line, near: Sequence[Line]) -> bool:
    """Return whether these two are closer than others nearby, which then part the entries."""
    steps = [a.y - b.y for a, b in pairwise(near)]
    return any(step > 1.3 * (last.y - line.y) for step in steps)


def has_lead(line: Line) -> bool:
    """Return whether it starts in bold and goes on in plain type, as a name and its title do."""
    return line.spans[0].pen.face.bold and not line.spans[-1].pen.face.bold


def is_figure(line: Line) -> bool:
    return not line.is_prose and any(map(str.isdigit, line.text))


def is_value(line: Line) -> bool:
    """Return whether it is a figure or a word of code."""
    return is_figure(line) or (not line.is_prose and line.main.pen.face.code and len(line.text) > 2)


def starts_note(line: Line) -> bool:
    return _is_raised(line.spans[0], line) and len(line.spans[0].text) < 4


def _is_raised(span: Span, line: Line) -> bool:
    return span.fixed and span.y > line.y + 0.1 * line.size


def changes_look(last: Line, line: Line) -> bool:
    """Return whether the look changes with the line, as it does below a heading."""
    noted = len(last.spans) > 1 and _is_raised(last.spans[-1], last)
    end, start = last.spans[-2 if noted else -1], line.spans[0]
    if _look(end) == _look(start) or end.fixed or start.fixed:
        return False
    if end.note is not None or start.note is not None:
        return False
    new = all(_look(span) != _look(start) for span in last.spans if not span.fixed)
    return ends_sentence(last) or (new and not reads_on(last))


def changes_weight(last: Line, line: Line) -> bool:
    return last.spans[-1].pen.face.bold != line.spans[0].pen.face.bold


def _look(span: Span) -> object:
    return span.pen.face.bold, span.pen.face.family, span.pen.face.serif, span.pen.colour


def marker_is_text(own: Sequence[Line], line: Line, lower: bool) -> bool:
    """Return whether what looks like a list's marker only happens to start a line."""
    if not line.marker:
        if len(own) > 1:
            return lower or own[-1].ticked or not own[0].ticked
        return lower and not own[0].ticked
    dash = line.marker[0].text in ("–", "—")
    close = line.left - line.marker[-1].right < 0.7 * line.size and (
        dash or not line.marker[0].fixed
    )
    listed = bool(own[0].marker) and abs(own[0].start - line.start) < line.size
    item_ended = re.search(r"(?:[;,]|\band|\bor)$", own[-1].text)
    return (
        close and not listed and not item_ended and abs(line.start - own[-1].left) < 2 * line.size
    )
