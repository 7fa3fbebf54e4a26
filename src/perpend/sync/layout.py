"""What stands between a document's segments, and the lines that a translator has added there."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from perpend.formats.base import Document, splice
from perpend.formats.spans import LINE_END, Span, newline_of
from perpend.masks import Masked
from perpend.storage import split_lines
from perpend.sync.lock import content_digest, digest
from perpend.types import Segment

_LINE_END = re.compile(r"[\r\n]|\Z")
_FILLED_LINE = re.compile(r"(?<![^\r\n])[ \t]*\S[^\r\n]*")
_REACH = 12
"""Lines that a note may have around its text, such as a cue's times or a block of code."""


@dataclass(frozen=True, slots=True)
class Note:
    """Whole lines, and where they go between two segments."""

    lines: str
    spaced: bool
    """Whether a blank line sets them off."""
    after: int
    """The line that they follow: 0 is the earlier segment's, and -1 the last before the later's."""


class Layout:
    """A document's text and where its segments stand. `numbered` lines are cues' numbers."""

    def __init__(self, document: Document, text: str, *, numbered: bool) -> None:
        self.segments, self.text = document.segments, text
        self._spans, self._numbered = document.spans or {}, numbered

    def span(self, segment: Segment) -> Span | None:
        return self._spans.get(segment.id)

    def digests(self) -> list[str]:
        """Of what leads up to each segment, and at last of what ends the file."""
        found, end = [], 0
        for segment in self.segments:
            span = self.span(segment)
            found.append(self.digest(self.text[end : span[0]]) if span else "")
            end = span[1] if span else end
        return [*found, self.digest(self.text[end:])]

    def digest(self, between: str) -> str:
        """Blank lines and the numbers of cues do not count."""
        lines = (line.rstrip() for line in split_lines(between))
        kept = "\n".join(line for line in lines if line and not (self._numbered and line.isdigit()))
        return kept and digest(kept)

    def places(self) -> list[str]:
        """For each cue a digest of its times, or for each cell of the rest of its row."""
        found, end = [], 0
        for start, stop in (self.span(segment) or (end, end) for segment in self.segments):
            lines = split_lines(self.text[end:start] + " ")
            if self._numbered:
                place = next((line for line in reversed(lines) if re.search(r"\d:\d\d", line)), "")
            else:
                place = lines[-1] + self.text[stop : _line_end(self.text, stop)]
            found.append(place.strip() and digest(place.strip()))
            end = stop
        return found

    def cut(self, between: Span, added: Span, wanted: str) -> Note | None:
        """The fewest lines around `added` without which the stretch `between` is as `wanted`."""
        text, (start, end) = self.text, between
        lines = self._lines(between)
        firsts = [at for at, line in enumerate(lines) if start <= line[0] <= added[0]][-_REACH:]
        lasts = [at for at, line in enumerate(lines) if added[1] <= line[1]][:_REACH]
        for first, last in sorted(product(firsts, lasts), key=lambda pair: pair[1] - pair[0]):
            low, high = lines[first][0], lines[last][1]
            while self._numbered and first and text[slice(*lines[first - 1])].strip().isdigit():
                low = lines[first := first - 1][0]
            if self.digest(text[start:low] + text[high:end]) == wanted:
                gap = text[lines[first - 1][1] : low] if first else re.split(r"\S", text[high:])[0]
                after = first - 1 if first <= len(lines) - last else last - len(lines)
                spaced = len(re.findall(LINE_END, gap)) > 1
                return Note(text[low:high], spaced, after + (start == 0 and after == first - 1))
        return None

    def with_notes(self, notes: Iterable[tuple[int, Note]]) -> str:
        """The text with each note before the segment of that index."""
        newline, spans, edits = newline_of(self.text), list(map(self.span, self.segments)), []
        for at, note in notes:
            start = next((span[1] for span in reversed(spans[:at]) if span), 0)
            end = next((span[0] for span in spans[at:] if span), len(self.text))
            ends = [0] * (start == 0) + [high for _, high in self._lines((start, end))] or [start]
            place = ends[max(-len(ends), min(note.after, len(ends) - 1))]
            parts = [newline * (1 + note.spaced), newline.join(split_lines(note.lines))]
            edits.append((place, place, "".join(parts if place else reversed(parts))))
        return splice(self.text, edits)

    def _lines(self, between: Span) -> Sequence[Span]:
        """The lines that end in a stretch and are not blank. The first may be a segment's."""
        start, end = between
        first = _line_end(self.text, start) if start else 0
        lines = [found.span() for found in _FILLED_LINE.finditer(self.text, first, end)]
        lines = [(start - 1, first)] * (0 < first <= end) + lines
        return [line for line in lines if line[1] == _line_end(self.text, line[1])]


def outline(document: Document, binary: bool) -> str:
    """A digest of everything but a document's text."""
    return content_digest(document.merge({s.id: Masked("x") for s in document.segments}), binary)


def _line_end(text: str, at: int) -> int:
    found = _LINE_END.search(text, at)
    assert found
    return found.start()
