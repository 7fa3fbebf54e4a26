"""A paragraph's glyphs as runs of text, with masks for what is drawn again as it was."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Self

from perpend.formats.passages import Part
from perpend.formats.pdf.glyphs import Glyph
from perpend.formats.pdf.layout import Block, Line
from perpend.formats.runs import Runs

RUNS = Runs(lambda look, text: text, str, {"b": "bold", "i": "italic", "link": r"link\S+"})
_HYPHENS = ("-", "\xad", "\u2010")


class Look(NamedTuple):
    size: float
    colour: tuple[float, ...]
    serif: bool
    bold: bool
    italic: bool
    link: str
    """`link`, its page and its number there."""

    @classmethod
    def of(cls, glyph: Glyph, page: int) -> Self:
        face, link = glyph.face, f"link{page}.{glyph.link}" * bool(glyph.link)
        return cls(round(glyph.size, 1), glyph.colour, face.serif, face.bold, face.italic, link)

    @classmethod
    def parse(cls, text: str) -> Self:
        size, red, green, blue, *names = text.split()
        link = next((name for name in names if name.startswith("link")), "")
        serif, bold, italic = (name in names for name in ("serif", "bold", "italic"))
        return cls(float(size), (float(red), float(green), float(blue)), serif, bold, italic, link)

    def __str__(self) -> str:
        """The plainest look is the shortest."""
        names = ["serif" * self.serif, "bold" * self.bold, "italic" * self.italic, self.link]
        return " ".join(
            [f"{self.size:07.1f}", *(f"{c:g}" for c in self.colour), *filter(None, names)]
        )


class Fixed(NamedTuple):
    """Glyphs that keep their own font, and the line that they stood on."""

    glyphs: list[Glyph]
    line: Line
    look: Look


def parts_of(paragraph: Sequence[Block], fixed: list[Fixed], words: set[str]) -> list[Part]:
    """A mask's value is its place in `fixed`, which grows. `words` are those of the whole file."""
    parts: list[Part] = []
    for page, line in ((block.page, line) for block in paragraph for line in block.lines):
        own = list(_line_parts(line, page, fixed))
        last = parts[-1] if parts else None
        if last and last.role == "text" and last.value[1:].endswith(_HYPHENS):
            # A hyphen stays where the file spells the word with one elsewhere.
            whole = re.sub(r"^\W+|\W+$", "", last.value + own[0].value).lower()
            if own[0].value[0].islower() and whole not in words:
                last.value = last.value[:-1]
        elif last:
            parts.append(Part("space", 0, 0, "\n", last.name))
        parts += own
    return parts


def words_of(paragraphs: Sequence[Sequence[Block]]) -> set[str]:
    lines = (line for paragraph in paragraphs for block in paragraph for line in block.lines)
    return {word for line in lines for word in re.findall(r"\w+(?:-\w+)+", line.text.lower())}


def _line_parts(line: Line, page: int, fixed: list[Fixed]) -> Iterator[Part]:
    for number, word in enumerate(line.words):
        if number:
            yield Part("space", 0, 0, " ", str(Look.of(word[0], page)))
        for look, group in groupby(word, lambda g: None if line.is_fixed(g) else Look.of(g, page)):
            glyphs = list(group)
            text = "".join(glyph.text for glyph in glyphs)
            if look:
                yield Part("text", 0, 0, text, str(look))
            else:
                fixed.append(Fixed(glyphs, line, Look.of(glyphs[0], page)))
                yield Part("single", 0, 0, str(len(fixed) - 1), kind="code", name=text or "□")
