"""What documents and subtitles share: from a run of text and markup to a segment.

A reader cuts its file into `Part`s and hands each sentence-bearing run to `passages`. Its `Style`
says how new text is written.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Literal

from perpend.formats.core.spans import Edit, Span, stretch
from perpend.masks import Kind, Mask, MaskBuilder, Masked, protect
from perpend.types import Segment

Piece = str | Mask

JOINER = "\u2060"
"""Invisible. It defuses syntax where a format has no escape, and it marks a translation without
any word ("42" for "forty-two"), which must still read back as a segment."""

UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_UNSPACED_WRAP = re.compile(f"(?<=[{UNSPACED}])\n(?=[{UNSPACED}])")
_EDGE_NUMBERS = 10**5
_WORD = re.compile(rf"[^\W\d_]|{JOINER}")


@dataclass(slots=True)
class Part:
    """A stretch of a file. A `single` belongs to its sentence; an `aside` only sits in it."""

    role: Literal["text", "space", "open", "close", "single", "aside"]
    start: int
    end: int
    value: str
    """Decoded text, with a line feed for a soft wrap, or markup as it must be written."""
    name: str = ""
    """What pairs an `open` with its `close`."""
    kind: Kind = "tag"
    label: str = ""
    inner: Sequence["Passage"] = ()
    """Text within the markup, such as an `alt`. The value then holds the file's own stretch."""


@dataclass(frozen=True, slots=True)
class Style:
    """How new text is written in one kind of place."""

    write: Callable[[list[Piece]], str]
    between: str | None = " / "
    """Bilingual output: what separates source and translation. None if `write` gives both."""
    once: re.Pattern[str] | None = None
    """Bilingual output: markup that a file may hold only once, such as an id."""
    raw_space: bool = True
    """Whether space at the edges goes back as the file spelled it."""
    typed: Callable[[list[Piece]], str] | None = None
    """Writes a person's text, which may hold line ends and markup of its own."""
    both: Callable[[str, list[Piece]], str] | None = None
    """Bilingual output: writes the source as it stands and the translation, within the edges."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Excerpt(Segment):
    """A segment and the markup at its edges, which no model needs to see.

    The edges travel with the segment because translation may move markup to an edge. A person's
    correction, read from the translated file, would otherwise lose that markup.
    """

    before: tuple[Piece, ...] = ()
    after: tuple[Piece, ...] = ()
    written: str = field(default="", compare=False)
    """A cue as its file spells it, so that a person's lines and tags go back as they were."""

    def with_edges_in(self, other: "Excerpt") -> "Excerpt":
        """Return this excerpt with edge markup moved into its text, where `other` has it inside."""
        lacking = Counter(m.shown for m in other.masks) - Counter(m.shown for m in self.masks)
        if not (lacking and (self.before or self.after)):
            return self
        sides, masks = ["", ""], list(self.masks)
        for side, edge in enumerate((self.before, self.after)):
            for mask in edge:
                if isinstance(mask, str):
                    continue
                # A pair with no word in it is one mask.
                if name := next((n for n in +lacking if mask.shown.startswith(n)), None):
                    lacking[name] -= 1
                    number = _EDGE_NUMBERS + int(mask.token.strip("</e>"))
                    token = re.sub(
                        r"e\d+", f"{'x' if mask.token[-2] == '/' else 'g'}{number}", mask.token
                    )
                    masks.append(replace(mask, token=token))
                    sides[side] += token
        return replace(self, text=self.text.join(sides), masks=tuple(masks))


@dataclass(slots=True)
class Passage:
    """A segment and its place."""

    start: int
    end: int
    segment: Excerpt
    style: Style
    core: Span
    """Where it stands without the markup at its edges."""
    holders: Sequence[Part] = ()
    """The parts that have passages within them."""
    preface: str = ""
    """Written in front when the text changes."""
    companions: Sequence[Edit] = ()
    """Edits outside it that are made when the text changes, such as an id after a heading."""


def text_parts(source: str, start: int, end: int, decode: Callable[[str], str] = str) -> list[Part]:
    """Return a stretch of text, with the space at either end apart from it."""
    raw = source[start:end]
    last = start + len(raw.rstrip(" \t\r\n"))
    first = min(end - len(raw.lstrip(" \t\r\n")), last)
    parts = [Part("space", start, first, decode(source[start:first]))] if first > start else []
    if last > first:
        parts.append(Part("text", first, last, decode(source[first:last])))
    if end > last:
        parts.append(Part("space", last, end, decode(source[last:end])))
    return parts


def has_words(parts: Iterable[Part]) -> bool:
    return any(part.role == "text" and _WORD.search(part.value) for part in parts)


def fold(parts: list[Part], first: int, source: str) -> None:
    """Make one part of `parts[first:]` if they hold no word: a model has nothing to do there."""
    group = parts[first:]
    if has_words(group):
        return
    start, end = group[0].start, group[-1].end
    inner = [passage for part in group for passage in part.inner]
    whole = Part("aside", start, end, source[start:end], inner=inner)
    if any(part.role in ("text", "single") for part in group):
        whole.role = "single"
    parts[first:] = [whole]


def passages(source: str, parts: Sequence[Part], style: Style, role: str = "") -> list[Passage]:
    """Return the passage that `parts` make. If they have no word, only the passages within them."""
    solid = [at for at, part in enumerate(parts) if part.role != "space"]
    parts = parts[solid[0] : solid[-1] + 1] if solid else ()
    partners = _partners(parts)
    low, high = _core(parts, partners)
    core = _mask_parts(parts, range(low, high), partners)
    holders = [part for part in parts if part.inner]
    if not (core.has_words or JOINER in core.text):
        return [passage for part in holders for passage in part.inner]

    def edge(at: int) -> Piece:
        part = parts[at]
        if part.role == "space" and not style.raw_space:
            return part.value
        number = min(at, partners.get(at, at))
        paired = f"</e{number}>" if at > number else f"<e{number}>"
        token = paired if at in partners else f"<e{at}/>"
        value = source[part.start : part.end] if part.role == "space" else part.value
        return Mask(token, value, part.kind, True, part.label)

    # A translation may swap two images. In this order, their descriptions keep their ids.
    holders.sort(key=partial(_bare_markup, source))
    before, after = tuple(map(edge, range(low))), tuple(map(edge, range(high, len(parts))))
    segment = Excerpt(core.text, core.masks, role=role, before=before, after=after)
    span = parts[low].start, parts[high - 1].end
    return [Passage(parts[0].start, parts[-1].end, segment, style, span, holders or ())]


def _bare_markup(source: str, part: Part) -> str:
    """Return a part without the text within it, which is the same in every language."""
    return stretch(source, part.start, part.end, ((p.start, p.end, "") for p in part.inner))


def _partners(parts: Sequence[Part]) -> dict[int, int]:
    """Return the position of each opening's closing, and of each closing's opening."""
    partners: dict[int, int] = {}
    opened: list[int] = []
    waiting: dict[str, int] = defaultdict(int)
    for at, part in enumerate(parts):
        if part.role == "open":
            opened.append(at)
            waiting[part.name] += 1
        elif part.role == "close":
            while waiting[part.name] and at not in partners:
                opener = opened.pop()
                waiting[parts[opener].name] -= 1
                if parts[opener].name == part.name:
                    partners[opener], partners[at] = at, opener
    return partners


def _core(parts: Sequence[Part], partners: dict[int, int]) -> tuple[int, int]:
    """Return the range of parts that is left without the edges."""

    def idle(at: int) -> bool:
        return parts[at].role not in ("text", "single") and at not in partners

    low, high = 0, len(parts)
    while low < high:
        if idle(low):
            low += 1
        elif idle(high - 1):
            high -= 1
        elif partners.get(low) == high - 1:
            low, high = low + 1, high - 1
        else:
            break
    return low, high


def _mask_parts(parts: Sequence[Part], core: range, partners: dict[int, int]) -> Masked:
    builder = MaskBuilder()
    for is_text, group in groupby(core, lambda at: parts[at].role in ("text", "space")):
        if is_text:
            text = "".join(parts[at].value for at in group)
            if "\n" in text:
                text = _UNSPACED_WRAP.sub("", text).replace("\n", " ")
            # Tags that the text merely quotes must not pair up across the file's own markup.
            for piece in protect(text).pieces() if partners and "</" in text else (text,):
                if isinstance(piece, str):
                    builder.text(piece)
                else:
                    builder.single(piece.value, piece.kind, verbatim=False)
            continue
        for at in group:
            part = parts[at]
            if at in partners:
                add = builder.open if part.role == "open" else builder.close
                add(part.value, str(min(at, partners[at])), part.label)
            else:
                builder.single(part.value, part.kind, part.label)
    return builder.build()


def pair_of(mask: Mask) -> str:
    """Return what the two masks of a pair have in common."""
    return mask.token.strip("</>")


def closes(mask: Mask) -> bool:
    return mask.token.startswith("</")


def opens(mask: Mask) -> bool:
    return not closes(mask) and not mask.token.endswith("/>")


def render_pieces(pieces: Iterable[Piece], escape: Callable[[str], str]) -> str:
    """Return pieces as a file holds them: all but the file's own markup goes through `escape`."""
    out = []
    for verbatim, group in groupby(pieces, lambda p: isinstance(p, Mask) and p.verbatim):
        text = "".join(p if isinstance(p, str) else p.value for p in group)
        out.append(text if verbatim else escape(text))
    return "".join(out)


def unnest_links(pieces: list[Piece], is_link: Callable[[str], object]) -> list[Piece]:
    """Return the pieces, with a link that lies within another moved to after it."""
    out: list[Piece] = []
    moved: list[Piece] = []
    links: list[str] = []
    for piece in pieces:
        link = isinstance(piece, Mask) and not closes(piece) and is_link(piece.value)
        (moved if len(links) > 1 or (link and links) else out).append(piece)
        if isinstance(piece, str):
            continue
        if link and opens(piece):
            links.append(pair_of(piece))
        elif links and links[-1] == pair_of(piece):
            links.pop()
            if moved and not links:
                out += unnest_links(moved, is_link)
                moved = []
    return out + moved
