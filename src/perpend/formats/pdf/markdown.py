"""A PDF's text as a Markdown page, in reading order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from perpend.formats.markdown import writer
from perpend.formats.passages import Part, Style, passages
from perpend.formats.pdf.document import drawings_of, refuse_right_to_left
from perpend.formats.pdf.layout import Block, paragraphs
from perpend.formats.pdf.opening import Source
from perpend.formats.pdf.texts import Fixed, parts_of, words_of

_LARGER = 1.1
"""A heading's type, against that of the body."""


def markdown_of(data: bytes) -> str:
    with (file := Source.unlock(data)).open() as pdf:
        drawings = drawings_of(file, pdf, [])
    refuse_right_to_left(drawings)
    every = paragraphs(drawings)
    sizes = Counter(round(glyph.size) for drawing in drawings for glyph in drawing.glyphs)
    body, words = sizes.most_common(1)[0][0], words_of(every)
    headings = sorted((size for size in sizes if size > _LARGER * body), reverse=True)
    out: list[str] = []
    for prose, group in groupby(every, lambda blocks: blocks[0].is_prose):
        own = list(group)
        out += (_paragraph(b, headings, words) for b in own) if prose else _verbatim(own)
    return "\n\n".join(filter(None, out)) + "\n"


def _paragraph(blocks: Sequence[Block], headings: list[int], words: set[str]) -> str:
    size, marker = round(blocks[0].size), blocks[0].lines[0].marker
    heading = size in headings and len(blocks[0].lines) < 4
    parts = list(_with_emphasis(parts_of(blocks, list[Fixed](), words), plain=heading))
    found = passages("", parts, Style(writer.PARAGRAPH.write, raw_space=False))
    pieces = [p for e in found for p in (*e.segment.before, *e.segment.pieces(), *e.segment.after)]
    numbered = any(map(str.isalnum, marker)) and marker != "o"
    if heading:
        level = "#" * min(headings.index(size) + 1, 6)
        return f"{level} {writer.HEADING.write([f'{marker} '] * numbered + pieces)}"
    if re.fullmatch(r"\d+[.)]", marker):
        return f"{marker} {writer.PARAGRAPH.write(pieces)}"
    return "- " * bool(marker and not numbered) + writer.PARAGRAPH.write(
        [f"{marker} "] * numbered + pieces
    )


def _with_emphasis(parts: Sequence[Part], *, plain: bool) -> Iterator[Part]:
    def stars(part: Part) -> str:
        if plain or part.role == "single":
            return ""
        return "**" if "bold" in part.name else "*" * ("italic" in part.name)

    for mark, group in groupby(parts, stars):
        yield from [Part("open", 0, 0, mark, mark)] * bool(mark)
        for part in group:
            code = Part("single", 0, 0, f"`{part.name.replace('`', '’')}`", kind="code")
            yield code if part.role == "single" else part
        yield from [Part("close", 0, 0, mark, mark)] * bool(mark)


def _verbatim(group: Sequence[Sequence[Block]]) -> list[str]:
    """Code, formulas and figures. A lone page number is left out."""
    lines = [line for blocks in group for block in blocks for line in block.lines]
    text = "\n".join(f"{line.marker} {line.text}".strip() for line in lines)
    return [] if text.isdigit() else [f"~~~~\n{text.replace('~~~~', '~~~ ~')}\n~~~~"]
