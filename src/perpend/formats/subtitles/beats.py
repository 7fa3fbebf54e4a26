"""Tags that time or paint a cue piece by piece: karaoke, word timestamps, tags within words.

The model sees whole words without them, and they are spread over the translation as they were
over the source.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from perpend.formats.core.passages import UNSPACED, Part, Piece, has_words
from perpend.masks import Mask

_TIMED = re.compile(r"<\d[\d:.]*>|\{.*\\[kK][fo]?\d")
_LETTER = re.compile(rf"(?![{UNSPACED}])[^\W\d_]")
_WORD_START = re.compile(rf"(?<=\s)\S|[{UNSPACED}](?<=\w)")
_ANY_LETTER = re.compile(r"\w")


class Beat(NamedTuple):
    """A tag that times or paints a part of a cue, and its relative place in the text."""

    share: float
    """How far into the text it stands, from 0 to 1."""
    tag: str
    timed: bool


def extract_beats(parts: Sequence[Part]) -> list[Beat]:
    """Take the beats out of `parts`, where each becomes an empty text."""
    with_words = [at for at, part in enumerate(parts) if has_words([part])]
    inner = range(with_words[0], with_words[-1]) if with_words else range(0)
    tags = [at for at in inner if parts[at].role == "aside" and not parts[at].name]
    timed = any(_TIMED.match(parts[at].value) for at in tags)
    if not (timed or any(_within_word(parts[at - 1], parts[at + 1]) for at in tags)):
        return []
    lengths = [len(part.value) if part.role in ("text", "space") else 0 for part in parts]
    beats, before, total, chosen = [], 0, sum(lengths), set(tags)
    for at, part in enumerate(parts):
        if at in chosen:
            beats.append(Beat(before / total, part.value, timed))
        if at in chosen or (timed and part.value in ("<c>", "</c>")):
            part.role, part.value = "text", ""
        before += lengths[at]
    return beats


def spread_beats(pieces: list[Piece], beats: Sequence[Beat]) -> list[Piece]:
    """Return the pieces with the beats put back: timed ones at a word's start, others anywhere."""
    texts = [piece for piece in pieces if isinstance(piece, str)]
    if not (beats and texts):
        return pieces
    text = "".join(texts)
    starts = (_WORD_START if beats[0].timed else _ANY_LETTER).finditer(text)
    places = [found.start() for found in starts] or [0]
    waiting = []
    for beat in reversed(beats):
        aim = beat.share * len(text)
        near = bisect_left(places, aim)
        at = min(places[max(near - 1, 0) : near + 1], key=lambda place: abs(place - aim))
        waiting.append((at, Mask("<b/>", beat.tag, "tag", verbatim=True)))
    out: list[Piece] = []
    start = 0
    for piece in pieces:
        while isinstance(piece, str) and waiting and waiting[-1][0] < start + len(piece):
            at, tag = waiting.pop()
            out += piece[: at - start], tag
            piece, start = piece[at - start :], at
        out.append(piece)
        start += len(piece) if isinstance(piece, str) else 0
    return out


def _within_word(before: Part, after: Part) -> bool:
    texts = before.role == after.role == "text"
    return bool(texts and _LETTER.match(before.value[-1:]) and _LETTER.match(after.value))
