"""How much text a cue may hold. The usual limits are those of Netflix's timed text style guides."""

from math import inf
from typing import NamedTuple

from perpend.languages import Language
from perpend.masks import Masked
from perpend.text.widths import width
from perpend.types import Screen, Segment

MOST_LINES = 2


class Limits(NamedTuple):
    speed: float
    """Characters a second."""
    line: int
    wide: bool = False
    """A character is a full-width one, so a Latin letter or a space is half of one."""

    def size(self, text: str) -> float:
        return width(text) / (1 + self.wide)


_USUAL = Limits(17, 42)
_BY_LANGUAGE = {
    "ja": Limits(4, 13, wide=True),
    "ko": Limits(12, 16, wide=True),
    "zh": Limits(9, 16, wide=True),
    "yue": Limits(9, 16, wide=True),
    "th": Limits(17, 35),
}


def limits(lang: Language | None, speed: float = 0, line: int = 0) -> Limits:
    """The language's usual limits, except for those that are given."""
    usual = _BY_LANGUAGE.get(lang.code if lang else "", _USUAL)
    return usual._replace(speed=speed or usual.speed, line=line or usual.line)


def screen_of(text: Masked) -> Screen | None:
    return text.screen if isinstance(text, Segment) else None


def size(lines: tuple[str, ...], lang: Language) -> float:
    """The characters to be read, with spaces and punctuation."""
    return limits(lang).size((" " if lang.spaced else "").join(lines))


def fastest(cue: Screen, source: Language, target: Language) -> float:
    """The speed that a translation may have. It is over the limit by as much as its source is."""
    if cue.seconds <= 0:
        return inf
    strain = size(cue.lines, source) / cue.seconds / limits(source).speed
    return max(limits(target, cue.speed).speed, strain * limits(target).speed)


def room(cue: Screen, source: Language, target: Language) -> int:
    """The most characters that a translation may have."""
    on_lines = MOST_LINES * limits(target, line=cue.line_length).line
    in_time = fastest(cue, source, target) * cue.seconds if cue.seconds > 0 else inf
    return int(min(on_lines, in_time + 1e-6))
