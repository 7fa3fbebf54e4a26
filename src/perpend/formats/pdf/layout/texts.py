"""A paragraph's spans as runs of text, with masks for what is drawn again as it was."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from perpend.formats.core.passages import Part
from perpend.formats.core.runs import Runs
from perpend.formats.pdf.geometry import Box
from perpend.formats.pdf.layout.lines import Line
from perpend.formats.pdf.layout.spans import Cutout, Mark, Span
from perpend.formats.pdf.reading.glyphs import Colour, Pen
from perpend.formats.pdf.reading.notes import NoteId

RUNS = Runs(
    lambda look, text: text,
    str,
    {"b": "bold", "i": "italic", "u": "marked", "link": r"link\S+"},
    lined="marked",
)
_HYPHENS = ("-", "\xad", "\u2010")
_COMPOUND = re.compile(r"\w+(?:-\w+)+")
_ADDRESS = re.compile(r"(?:https?:|www\.|\w@)\S*$")
_REST_OF_ADDRESS = re.compile(r"\S*\w[./]\w|(?:com|org|gov|net|edu|html?|pdf)\b")
_LONGEST_FIXED = 12
"""In ems. A longer formula or piece of code is several masks, so that a line can break in it."""


class Look(NamedTuple):
    size: float
    colour: Colour
    family: str
    """`serif`, `sans` or `mono`."""
    bold: bool
    italic: bool
    small_capitals: bool
    marks: tuple[Mark, ...]
    note: NoteId | None

    @classmethod
    def of(cls, span: Span, notes: Mapping[int, NoteId]) -> Self:
        face, colour = span.pen.face, span.pen.colour
        return cls(
            round(span.size, 1),
            colour if colour.parts else Colour(opacity=colour.opacity),
            "mono" if face.code else "serif" if face.serif else "sans",
            face.bold,
            face.italic,
            span.small_capitals,
            span.marks,
            None if span.note is None else notes[span.note],
        )


class Fixed(NamedTuple):
    """Glyphs that keep their own font. They are measured from its start on the baseline."""

    glyphs: tuple[tuple[Pen, bytes, float, float], ...]
    bars: tuple[tuple[Box, Colour], ...]
    width: float
    look: Look
    cutouts: tuple[Cutout, ...] = ()

    @classmethod
    def of(cls, spans: Sequence[Span], y: float, notes: Mapping[int, NoteId]) -> Self:
        x = min(span.left for span in spans)
        glyphs = (glyph for span in spans for glyph in span.glyphs)
        bars = (bar for span in spans if not span.marks for bar in span.bars)
        cutouts, shift = (span.cutout for span in spans if span.cutout), (1, 0, 0, 1, -x, -y)
        return cls(
            tuple((g.stroke.pen, g.code, g.x - x, g.y - y) for g in glyphs),
            tuple((bar.box.through(shift), bar.colour) for bar in bars),
            max(span.right for span in spans) - x,
            Look.of(spans[0], notes),
            tuple(each._replace(box=each.box.through(shift)) for each in cutouts),
        )


Run = tuple[Look, str] | Fixed


class Wording:
    """One paragraph's parts. A part names its look, and a mask its glyphs, by a number."""

    def __init__(
        self, lines: Sequence[tuple[Line, Mapping[int, NoteId]]], compounds: set[str]
    ) -> None:
        """`compounds` are the words that the file spells with a hyphen. It grows."""
        self.looks: dict[Look, str] = {}
        self.fixed: list[Fixed] = []
        self.parts: list[Part] = []
        counts: Counter[tuple[float, Colour]] = Counter()
        for line, _ in lines:
            counts[round(line.size, 1), line.main.pen.colour] += len(line.text)
            if "-" in line.text:
                compounds.update(_COMPOUND.findall(line.text.lower()))
        self._usual = counts.most_common(1)[0][0]
        for line, notes in lines:
            self._add(list(self._line_parts(line, notes)), compounds)

    def _add(self, own: list[Part], compounds: set[str]) -> None:
        last = self.parts[-1] if self.parts else None
        if last and last.role == own[0].role == "text":
            end, start = last.value.rpartition(" ")[2], own[0].value.partition(" ")[0]
            if _ADDRESS.search(end):
                if (
                    end.endswith(tuple("/-_:=?&")) and not start.istitle()
                ) or _REST_OF_ADDRESS.match(start):
                    last = None
            elif end[1:].endswith(_HYPHENS):
                whole = re.sub(r"^\W+|\W+$", "", end + start).lower()
                broken = start[0].islower() and end[-2].isalpha() and whole.count("-") < 2
                if end[-1] == "\xad" or (broken and whole not in compounds):
                    last.value = last.value[:-1]
                last = None
            elif end[1:].endswith(("–", "—")):
                last = None
        if last:
            self.parts.append(Part("space", 0, 0, "\n", last.name if last.role == "text" else ""))
        self.parts += own

    def _line_parts(self, line: Line, notes: Mapping[int, NoteId]) -> Iterator[Part]:
        part: Part | None = None
        last: object = None
        for group in _groups(line):
            span = group[0]
            same = (span.pen, span.note, span.marks, span.small_capitals) == last
            if part and same and not span.fixed:
                part.value += f" {span.text}" if span.starts_word else span.text
                continue
            name = "" if span.fixed else self._name(Look.of(span, notes))
            if part:
                yield part
            if span.starts_word and span is not line.spans[0]:
                yield Part("space", 0, 0, " ", name if part and part.name == name else "")
            if span.fixed:
                self.fixed.append(Fixed.of(group, line.y, notes))
                text = "".join(each.text_with_space for each in group).strip()
                yield Part("single", 0, 0, str(len(self.fixed) - 1), kind="code", label=text or "□")
                part = last = None
            else:
                part = Part("text", 0, 0, span.text, name)
                last = span.pen, span.note, span.marks, span.small_capitals
        if part:
            yield part

    def _name(self, look: Look) -> str:
        """Return its number and what is special about it. The plainest has the shortest name."""
        if look not in self.looks:
            special = {
                "bold": look.bold,
                "italic": look.italic,
                "marked": look.marks,
                f"link{len(self.looks)}": look.note,
                "other": (look.size, look.colour) != self._usual or look.small_capitals,
            }
            names = (name for name, applies in special.items() if applies)
            self.looks[look] = " ".join([f"{len(self.looks):04}", *names])
        return self.looks[look]


def _groups(line: Line) -> Iterator[list[Span]]:
    """Yield each span of text alone, and a formula's spans together with the signs between them."""
    spans, at = line.spans, 0
    while at < len(spans):
        end = at + 1
        for ahead in range(at + 1, len(spans)) if spans[at].fixed else ():
            span = spans[ahead]
            too_long = span.starts_word and span.right - spans[at].left > _LONGEST_FIXED * line.size
            if (
                too_long
                or (span.fixed and span.note != spans[at].note)
                or (not span.fixed and any(map(str.isalpha, span.text)))
            ):
                break
            unclosed = "(" in "".join(each.text for each in spans[at:ahead]) and span.text == ")"
            end = ahead + 1 if span.fixed or unclosed else end
        yield spans[at:end]
        at = end
