"""A cue can be read in its time, and fits the screen."""

from collections.abc import Iterator

from perpend.quality.base import Pair
from perpend.text.subtitling import MOST_LINES, fastest, limits, screen_of, size
from perpend.types import Finding

CUE_CHECKS = ("reading-speed", "line-length")


def reading_speed(pair: Pair) -> Iterator[Finding]:
    """Check that a cue is no faster than the limit, or than a source that exceeds it."""
    lines, seconds = _lines_and_seconds(pair)
    if (cue := screen_of(pair.source)) and seconds > 0:
        most = fastest(cue, pair.source_lang, pair.target_lang)
        speed = size(lines, pair.target_lang) / seconds
        if speed > most + 1e-6:
            yield Finding(
                "reading-speed",
                "major",
                f"It takes {speed:.1f} characters a second to read, and the limit is {most:.3g}.",
            )


def line_length(pair: Pair) -> Iterator[Finding]:
    """Check that a cue has at most two lines, or one per speaker, and none is too long."""
    lines, _ = _lines_and_seconds(pair)
    if cue := screen_of(pair.source):
        own = limits(pair.target_lang, line=cue.line_length)
        longest = max(lines, key=own.size, default="")
        if own.size(longest) > own.line:
            message = f"A line has {own.size(longest):g} characters, and room for {own.line}."
            yield Finding("line-length", "major", message, longest)
        elif len(lines) > max(MOST_LINES, cue.rows):
            message = f"It takes {len(lines)} lines of {own.line} characters."
            yield Finding("line-length", "major", message)


def _lines_and_seconds(pair: Pair) -> tuple[tuple[str, ...], float]:
    """The translation's lines and seconds: as its own file has them, or as they will be written."""
    cue, own = screen_of(pair.source), screen_of(pair.target)
    if own:
        return own.lines, own.seconds
    return (cue.broken(pair.target), cue.seconds) if cue else ((), 0)
