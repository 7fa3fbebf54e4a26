"""A three-way merge of the lines of one block of code, whose base is known only by digests."""

import re

from perpend.formats.core.aligning import equal_items
from perpend.formats.core.spans import LINE, LINE_END
from perpend.sync.documents.layout import line_keys


def merge_lines(base: str, ours: str, theirs: str) -> tuple[list[str], bool]:
    """Return the lines of a block of code that both have changed, and whether none conflicts."""
    keys = base.split("+")
    sides = [_filled_lines(ours), _filled_lines(theirs)]
    side_keys = [line_keys(ours), line_keys(theirs)]
    same = [dict(equal_items(keys, own)) for own in side_keys]
    stops = [(at, same[0][at], same[1][at]) for at in same[0] if at in same[1]]
    lines, clean, start = [], True, (0, 0, 0)
    for stop in (*stops, (len(keys), len(sides[0]), len(sides[1]))):
        was = keys[start[0] : stop[0]]
        new, own = (side_keys[n][start[n + 1] : stop[n + 1]] for n in (0, 1))
        new_lines, own_lines = (sides[n][start[n + 1] : stop[n + 1]] for n in (0, 1))
        if new in (was, own):
            lines += own_lines
        elif own == was:
            lines += new_lines
        elif len(own) == len(was):
            merged, fits = _line_by_line(was, new, new_lines, own, own_lines)
            lines, clean = lines + merged, clean and fits
        else:
            lines, clean = lines + own_lines, False
        lines += sides[1][stop[2] : stop[2] + 1]
        start = (stop[0] + 1, stop[1] + 1, stop[2] + 1)
    return [line for each in lines for line in re.split(LINE_END, each)], clean


def _line_by_line(
    was: list[str], new: list[str], new_lines: list[str], own: list[str], own_lines: list[str]
) -> tuple[list[str], bool]:
    """Return the merge of lines that a person changed in place, and whether it lost nothing."""
    kept = {now: at for at, now in equal_items(was, new)}
    if any(own[at] != was[at] for at in {*range(len(was))} - {*kept.values()}):
        if len(new) != len(was):
            return own_lines, False
        rows = zip(was, own, new_lines, own_lines, strict=True)
        return [ours if key == now else theirs for key, now, ours, theirs in rows], False
    return [own_lines[kept[at]] if at in kept else line for at, line in enumerate(new_lines)], True


def _filled_lines(text: str) -> list[str]:
    """Return the lines that are not blank, each after the blank ones that lead up to it."""
    lines, blank = [], ""
    for found in LINE.finditer(text):
        if found[1].strip():
            lines.append(blank + found[1])
        blank = "" if found[1].strip() else blank + found[0]
    return lines
