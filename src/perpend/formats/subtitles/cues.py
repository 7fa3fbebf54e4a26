"""What the subtitle formats share: the text of a cue, with its styling, its lines and its time."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from perpend.formats.base import Approved, Document, Reading, Texts, splice
from perpend.formats.core.omissions import RUBY_READING, Omissions
from perpend.formats.core.page import Page, writable
from perpend.formats.core.passages import (
    Excerpt,
    Part,
    Passage,
    Piece,
    Style,
    passages,
    render_pieces,
    text_parts,
)
from perpend.formats.core.spans import Edit
from perpend.formats.core.wrapping import Shape, wrap_lines
from perpend.formats.subtitles.beats import Beat, extract_beats, spread_beats
from perpend.formats.subtitles.timing import Cue, end_time_edit, latest_ends
from perpend.masks import Mask, Masked
from perpend.system.storage import Decoded
from perpend.text.subtitling import limits, screen_of, size
from perpend.types import Screen

SAID = r"<(?P<said>[^\W\d][^<>\r\n=/]{0,200}+)>"
"""Words in angle brackets that are no tag of the format: `<Door slams>`."""

_MARKS = "\u200e\u200f\u202a-\u202e\u2066-\u2069"
_MARK = re.compile(f"[{_MARKS}]+")
_RIGHT_TO_LEFT, _POP = "\u202b", "\u202c"
_DASH = re.compile(rf"[{_MARKS}]*+((?:[-–—‐](?!-)|>>|&gt;&gt;) *)")
_NEW_SPEAKER = re.compile(r"[-–—‐♪\[(（]|>>|[A-Z][A-Z .]{1,20}:")
_TYPED_STYLE = re.compile(r"<(/?)([ibu])>")
_ENDS_LABEL = tuple(":：])）♪")
# A cue is placed and timed once, even when it shows two languages.
_PLACING = re.compile(r"\\(?:an?\d|pos|move|fad|org|p[1-9]|[kK][fo]?\d)|^<[\d:.]+>$|^<v[ .]")


@dataclass(frozen=True)
class Dialect:
    """The syntax of cue text in one format."""

    markup: re.Pattern[str]
    """Finds tags, and line ends as the group `line`. The groups `open` and `close` name a pair.
    `said` holds words, and `unsaid` is left out of a translation."""
    escape: Callable[[str], str]
    unescape: Callable[[str], str] = str
    speaker: re.Pattern[str] | None = None
    """Finds a tag that names who speaks."""
    styles: tuple[str, str] = ("<%s>", "</%s>")
    """What opens and what closes `i`, `b` or `u`."""

    def is_break(self, value: str) -> bool:
        found = self.markup.match(value)
        return bool(found and found["line"])

    def lines(self, written: str) -> tuple[str, ...]:
        """Return what a viewer sees of a cue's text."""

        def shown(tag: re.Match[str]) -> str:
            if tag["line"]:
                return "\n"
            return tag[0] if tag.lastgroup == "said" else ""

        bare = self.markup.sub(shown, written)
        lines = _MARK.sub("", self.unescape(bare)).split("\n")
        return tuple(filter(None, map(str.strip, lines)))


def subtitles(
    file: Decoded,
    cues: Iterable[Cue],
    dialect: Dialect,
    newline: str,
    reading: Reading,
    edits: Sequence[Edit] = (),
) -> Document:
    """Return the document of a file's cues. `edits` are made whenever the file is written."""
    source = file.text
    cues = [c if c.number is not None else replace(c, number=n) for n, c in enumerate(cues, 1)]
    times = [cue.times(source) for cue in cues]
    ends = latest_ends(times) if reading.extend_cues else [end for _, end in times]
    found = [
        (cue, passage)
        for cue, (begin, _), end in zip(cues, times, ends, strict=True)
        for passage in _passages(source, cue, end - begin, dialect, newline, reading)
    ]
    page = Page(source, [passage for _, passage in found], reading.bilingual)

    def extensions(texts: Texts) -> Iterator[Edit]:
        target = reading.target
        for cue, passage in found if reading.extend_cues and target else ():
            screen, text = passage.segment.screen, texts.get(passage.segment.id)
            if screen and text and target:
                lines = own.lines if (own := screen_of(text)) else screen.broken(text)
                needed = size(lines, target) / limits(target, screen.speed).speed
                begin, end = cue.times(source)
                if (wanted := begin + min(needed, screen.seconds)) > end + 1e-6:
                    yield end_time_edit(source, cue, wanted)

    def merge(texts: Texts) -> bytes:
        return file.encode(splice(source, [*edits, *page.edits(texts), *extensions(texts)]))

    omissions = Omissions(source)
    for cue in cues if "<rt" in source else ():
        for tag in dialect.markup.finditer(source, *cue.text):
            if tag.lastgroup == "unsaid" and tag[0].startswith("<rt"):
                omissions.add(tag.start(), RUBY_READING)
    return Document(page.segments, merge, spans=page.spans, left_out=omissions.summarize())


def _passages(
    source: str, cue: Cue, seconds: float, dialect: Dialect, newline: str, reading: Reading
) -> list[Passage]:
    """Return the cue's passage, if it has words."""
    lines = _lines(source, *cue.text, dialect)
    beats = (
        extract_beats([part for line in lines for part in line])
        if any(map(_has_loose_tag, lines))
        else ()
    )
    parts = _join_lines(lines, dialect)
    lang = reading.target or reading.source
    most = limits(lang, line=reading.line_length)
    writer = _Writer(
        dialect,
        Shape.of(parts, most.line * (1 + most.wide), lang.code if lang else ""),
        next((source[p.start : p.end] for p in parts if p.value == "\n"), newline),
        beats,
        bool(lang and lang.rtl),
    )
    voices = dialect.speaker.findall(source, *cue.text) if dialect.speaker else []
    speaker = cue.speaker or ", ".join(voices)
    style = Style(writer.write, newline, _PLACING, typed=writer.write_typed)
    found = passages(source, parts, style)
    for passage in found:
        shown = dialect.lines(source[slice(*cue.text)])
        screen = Screen(
            seconds,
            shown,
            len(writer.shape.rows),
            reading.reading_speed,
            reading.line_length,
            partial(writer.lines, passage.segment, shown),
            cue.times(source)[0],
            cue.number or 0,
        )
        written = source[passage.start : passage.end]
        place = " → ".join(source[slice(*time)].strip() for time in (cue.begin, cue.end))
        passage.segment = replace(
            passage.segment, speaker=speaker, screen=screen, written=written, place=place
        )
    return found


def _has_loose_tag(line: list[Part]) -> bool:
    return any(part.role == "aside" and not part.name for part in line)


def _lines(source: str, start: int, end: int, dialect: Dialect) -> list[list[Part]]:
    lines: list[list[Part]] = [[]]
    at = start
    for found in dialect.markup.finditer(source, start, end):
        lines[-1] += _text(source, at, found.start(), dialect, lines[-1])
        at = found.end()
        if found["line"]:
            lines.append([Part("aside", *found.span(), found[0], "break")])
        elif found.lastgroup == "said":
            lines[-1].append(Part("open", found.start(), found.start() + 1, "<", "said"))
            lines[-1] += text_parts(source, *found.span("said"), dialect.unescape)
            lines[-1].append(Part("close", at - 1, at, ">", "said"))
        elif found.lastgroup == "unsaid":
            lines[-1].append(Part("text", *found.span(), ""))
        elif name := found["open"] or found["close"]:
            lines[-1].append(
                Part("open" if found["open"] else "close", *found.span(), found[0], name.lower())
            )
        else:
            lines[-1].append(Part("aside", *found.span(), found[0]))
    lines[-1] += _text(source, at, end, dialect, lines[-1])
    return lines


def _text(source: str, start: int, end: int, dialect: Dialect, line: list[Part]) -> list[Part]:
    """Return the parts of some text.

    A dialogue dash is markup, and direction marks are left out.
    """
    first = len(line) < 10 and all(part.role != "text" and part.name != "dash" for part in line)
    dash = _DASH.match(source, start, end) if first else None
    parts = text_parts(
        source, dash.end() if dash else start, end, lambda raw: _MARK.sub("", dialect.unescape(raw))
    )
    parts = [part for part in parts if part.value]
    return [Part("aside", start, dash.end(), dash[1], "dash"), *parts] if dash else parts


def _join_lines(lines: list[list[Part]], dialect: Dialect) -> list[Part]:
    """Return the parts of all lines, where a line end that has no meaning is a soft wrap."""
    parts, above = list(lines[0]), _words(lines[0])
    for end, *line in lines[1:]:
        below = _words(line)
        voice = dialect.speaker and line and dialect.speaker.match(line[0].value)
        marked = any(part.name == "dash" for part in line) or (
            line and line[0].role == "aside" and line[0].value[0] == "{"
        )
        meant = marked or voice or above.endswith(_ENDS_LABEL) or _NEW_SPEAKER.match(below)
        while parts and parts[-1].role == "space":
            parts.pop()
        if not meant and above and below:
            end = Part("space", end.start, end.end, "\n")
        elif line and line[0].name == "dash":
            end = Part("aside", end.start, line[0].end, end.value + line.pop(0).value, "break")
        parts += [end, *line]
        above = below
    return parts


def _words(line: list[Part]) -> str:
    return "".join(part.value for part in line if part.role == "text")


@dataclass(frozen=True, slots=True)
class _Writer:
    """Writes new text for one cue."""

    dialect: Dialect
    shape: Shape
    wrap: str
    beats: Sequence[Beat]
    rtl: bool

    def write(self, pieces: list[Piece]) -> str:
        out = []
        for line in wrap_lines(spread_beats(pieces, self.beats), self.shape, self.dialect.is_break):
            text = render_pieces(line, lambda words: self.dialect.escape(_MARK.sub("", words)))
            found = self.dialect.markup.match(text)
            end = found["line"] if found and found["line"] else ""
            # An empty line would end the cue.
            if words := text[len(end) :].strip():
                out += [end or self.wrap, self._mark_right_to_left(words) if self.rtl else words]
        return "".join(out[1:])

    def write_typed(self, pieces: list[Piece]) -> str:
        """Return a person's text in their own lines.

        A lone line is broken only if it is too long.
        """
        end, lined = Mask("<n/>", self.wrap, "tag", verbatim=True), list[Piece]()
        for piece in map(self._apply_typed_style, pieces):
            for at, part in (
                enumerate(piece.split("\n")) if isinstance(piece, str) else [(0, piece)]
            ):
                lined += [end, part] if at else [part]
        limit = 0 if end in lined else self.shape.limit
        return replace(self, shape=Shape(((0,),), limit, self.shape.language)).write(lined)

    def _apply_typed_style(self, piece: Piece) -> Piece:
        """Return an `<i>`, `<b>` or `<u>` that a person typed as the format's own styling."""
        if isinstance(piece, str) or not (found := _TYPED_STYLE.fullmatch(piece.value)):
            return piece
        value = self.dialect.styles[bool(found[1])] % found[2]
        return replace(piece, value=value, verbatim=True)

    def lines(self, old: Excerpt, shown: tuple[str, ...], new: Masked) -> tuple[str, ...]:
        if (new.text, new.masks) == (old.text, old.masks):
            return shown
        typed = isinstance(new, Approved)
        pieces = [*old.before, *writable(new, lines=typed), *old.after]
        return self.dialect.lines((self.write_typed if typed else self.write)(pieces))

    def _mark_right_to_left(self, line: str) -> str:
        """Return the line within direction marks, since most players lay it out from the left.

        Tags at its ends stay there.
        """
        start, end = 0, len(line)
        tags = [tag for tag in self.dialect.markup.finditer(line) if tag.lastgroup != "said"]
        for tag in tags:
            start = tag.end() if tag.start() == start else start
        for tag in reversed(tags):
            end = tag.start() if tag.end() == end else end
        if start >= end:
            return line
        return f"{line[:start]}{_RIGHT_TO_LEFT}{line[start:end]}{_POP}{line[end:]}"
