"""The times of cues, and how far each may run on into the gap after it."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from perpend.formats.core.spans import Edit, Span

_TIME = re.compile(r"(-?)(?:(\d+):)?(\d+):(\d+)(?:([,.:])(\d+))?")
_GAP = 2 / 24
"""Two frames stay free before the next cue."""
_LONGEST_CUE = 7
_LONGEST_EXTENSION = 1.5


@dataclass(frozen=True, slots=True)
class Cue:
    """Where a cue's text and its two times stand in the file."""

    text: Span
    begin: Span
    end: Span
    speaker: str = ""
    number: int | None = None
    """Where the file numbers its cues."""

    def times(self, source: str) -> tuple[float, float]:
        return _seconds(source[slice(*self.begin)]), _seconds(source[slice(*self.end)])


def latest_ends(times: Sequence[tuple[float, float]]) -> list[float]:
    """Return the latest time at which each cue may end. One that another overlaps keeps its end."""
    begins = sorted(begin for begin, _ in times)
    ends = []
    for begin, end in times:
        at = bisect_right(begins, begin)
        free = begins[at] - _GAP if at < len(begins) else math.inf
        latest = min(free, end + _LONGEST_EXTENSION, begin + _LONGEST_CUE)
        ends.append(max(end, math.floor(latest * 100) / 100) if end > begin >= 0 else end)
    return ends


def end_time_edit(source: str, cue: Cue, seconds: float) -> Edit:
    """Return the edit that makes a cue end at `seconds`, spelled as its old end is."""
    old = _TIME.search(source, *cue.end)
    assert old
    digits = max(len(old[6] or "000"), 2)
    whole, fraction = divmod(math.ceil(seconds * 10**digits - 1e-6), 10**digits)
    hours, rest = divmod(whole, 3600)
    head = f"{hours:0{len(old[2] or '00')}}:" if old[2] or hours else ""
    return *old.span(), f"{head}{rest // 60:02}:{rest % 60:02}{old[5] or '.'}{fraction:0{digits}}"


def _seconds(time: str) -> float:
    found = _TIME.search(time[:40])
    if not found:
        return 0.0
    sign, hours, minutes, seconds, _, fraction = found.groups("0")
    total = int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
    return -total if sign else total
