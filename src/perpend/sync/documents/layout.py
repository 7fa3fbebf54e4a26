"""A document as a row of blocks: the lines that hold its segments, and the lines between them."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from perpend.formats.base import Document
from perpend.formats.core.passages import Excerpt, Piece
from perpend.formats.core.spans import Span
from perpend.sync.lock import digest
from perpend.types import Segment

TEXT = "="
"""Starts the key of a block that holds text. Alone, it is that of a plain paragraph."""
SAME_BLOCK = "&"
"""The shape of a segment that shares the block of the one before it."""
NUMBER = re.compile(r"\A(\s*)\d+(?=[ \t]*[\r\n]+[^\r\n]*-->)")
"""A cue's number, at the start of its block."""

_LINE = re.compile(r"(?<![^\r\n])[^\S\r\n]*+\S[^\r\n]*")
_CODE = re.compile(
    r"""^[ \t>]*+(?P<fence>`{3,}+(?![^\r\n]*`)|~{3,}+(?=[^\r\n]*\w))
        (?:.*?(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*\r?$|\Z))
      | ^[ \t]*+<(?P<tag>pre|script|style)\b.*?(?:</(?P=tag)>|\Z)""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_CUE_HEAD = r"(?:\d+[ \t]*\r?\n)?[^\r\n]*\d[ \t]*-->"
_CUE = re.compile(rf"^{_CUE_HEAD}[^\r\n]*(?:\r?\n(?!{_CUE_HEAD})[ \t]*\S[^\r\n]*)*", re.MULTILINE)


@dataclass(slots=True)
class Block:
    """Whole lines: a paragraph, a row or a cue; a block of code; or any other one line."""

    start: int
    end: int
    segments: list[int] = field(default_factory=list)
    """Their indexes, without those that lie within another."""
    key: str = ""
    """Digests of all but its segments: one for a block with text, else one for each line."""


class Layout:
    """A document's text, and where its segments stand. Segments are named by their index."""

    def __init__(self, document: Document, text: str, kind: str) -> None:
        self.segments, self.text, self.kind = document.segments, text, kind
        self.spans = [(document.spans or {}).get(each.id) for each in self.segments]
        self.within: dict[int, list[int]] = {}
        """For each segment that has a span, those that lie in it, such as a link's title."""
        last = None
        for at, span in enumerate(self.spans):
            if span:
                self.within[last := at] = []
            elif last is not None:
                self.within[last].append(at)
        self.blocks = self._blocks()
        self.block_of = {at: n for n, block in enumerate(self.blocks) for at in block.segments}

    def span(self, at: int) -> Span:
        span = self.spans[at]
        assert span
        return span

    def outer_span(self, at: int) -> Span:
        """Return a segment's span with the markup at its edges, as far as that is spelled alike."""
        (start, end), (before, after) = self.span(at), edges(self.segments[at])
        start -= len(before) if self.text.endswith(before, 0, start) else 0
        return start, end + (len(after) if self.text.startswith(after, end) else 0)

    def raw(self, block: Block) -> str:
        return self.text[block.start : block.end]

    def gap(self, at: int) -> str:
        """Return the white space before the block of this index, or after the last."""
        start = self.blocks[at - 1].end if at else 0
        return self.text[start : self.blocks[at].start if at < len(self.blocks) else None]

    def frames(self, block: Block, *, outer: bool = False) -> list[str]:
        """Return what stands before, between and after a block's segments."""
        spans = map(self.outer_span if outer else self.span, block.segments)
        stops = [(0, block.start), *spans, (block.end, 0)]
        return [self.text[one[1] : other[0]] for one, other in pairwise(stops)]

    def shapes(self, only: Iterable[int] | None = None) -> list[str]:
        """Return for each segment the keys of the blocks up to its own, and at last of the rest.

        With `only`, the blocks of other segments are passed over.
        """
        found, keys = [""] * len(self.segments), []
        wanted = set(self.within if only is None else only)
        for block in self.blocks:
            if block.segments and wanted.isdisjoint(block.segments):
                continue
            keys.append(block.key)
            for at in sorted(block.segments):
                found[at], keys = " ".join(keys) or SAME_BLOCK, []
        return [*found, " ".join(keys)]

    def places(self) -> list[str]:
        """Return for each cue a digest of its times, or for each cell of the rest of its row."""
        found, end = [], 0
        for start, stop in (span or (end, end) for span in self.spans):
            lines = re.split(r"\r\n?|\n", self.text[end:start] + " ")
            if self.kind == "subtitles":
                place = next((line for line in reversed(lines) if re.search(r"\d:\d\d", line)), "")
            else:
                place = lines[-1] + self.text[stop : self._line_end(stop)]
            found.append(place.strip() and digest(place.strip()))
            end = stop
        return found

    def _blocks(self) -> list[Block]:
        lines = [(*found.span(), -1) for found in _LINE.finditer(self.text)]
        texts = sorted((*self.span(at), at) for at in self.within)
        blocks: list[Block] = []
        for start, end, at in sorted([*lines, *texts, *self._wholes([t[0] for t in texts])]):
            if not blocks or start > blocks[-1].end:
                blocks.append(Block(start, end))
            blocks[-1].end = max(blocks[-1].end, end)
            if at >= 0:
                blocks[-1].segments.append(at)
        for block in blocks:
            block.key = self._key(block)
        return blocks

    def _wholes(self, starts: Sequence[int]) -> Iterator[tuple[int, int, int]]:
        """Yield the spans of lines that make sense only together."""
        if self.kind == "subtitles":
            yield from ((*found.span(), -1) for found in _CUE.finditer(self.text))
        for found in _CODE.finditer(self.text) if self.kind == "document" else ():
            if bisect_left(starts, found.start()) == bisect_left(starts, found.end()):
                yield found.start(), found.start() + len(found[0].rstrip()), -1

    def _key(self, block: Block) -> str:
        text = "\0".join(self.frames(block))
        if self.kind == "subtitles":
            text = NUMBER.sub("", text)
        if not block.segments:
            return "+".join(line_keys(text))
        return TEXT if text.rstrip() == "\0" else TEXT + _short("\n".join(lines_of(text)))

    def _line_end(self, at: int) -> int:
        found = re.compile(r"[\r\n]|\Z").search(self.text, at)
        assert found
        return found.start()


def edges(segment: Segment) -> tuple[str, str]:
    """Return the markup that stands before and after a segment and belongs to it."""

    def spell(pieces: Sequence[Piece]) -> str:
        return "".join(each if isinstance(each, str) else each.value for each in pieces)

    if isinstance(segment, Excerpt) and (segment.before or segment.after):
        return spell(segment.before), spell(segment.after)
    return "", ""


def lines_of(text: str) -> list[str]:
    """Return the lines that are not blank, without the space at their ends."""
    return [line.rstrip() for line in _LINE.findall(text)]


def line_keys(text: str) -> list[str]:
    return list(map(_short, lines_of(text)))


def _short(text: str) -> str:
    """A digest that only has to tell a line from its own earlier states, and so can be short."""
    return f"{zlib.crc32(text.encode(errors='surrogatepass')) & 0xFFFFFF:06x}"
