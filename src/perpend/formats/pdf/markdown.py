"""A PDF's text as a Markdown page, in reading order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from perpend.formats.base import Reading
from perpend.formats.core.passages import Part, Style, passages
from perpend.formats.documents.markdown import writer
from perpend.formats.pdf.layout.ocr import NotInstalled
from perpend.formats.pdf.layout.pages import LaidOut, pages_of, refuse_without_text
from perpend.formats.pdf.layout.paragraphs import Paragraph, paragraphs_of
from perpend.formats.pdf.layout.texts import Wording
from perpend.formats.pdf.reading.opening import Source

_LARGER = 1.1
"""A heading's type, against that of the body."""


class _Text(NamedTuple):
    size: int
    short: bool
    marker: str
    plain: str
    parts: list[Part]
    """Empty for code, formulas and figures."""


def markdown_of(data: bytes) -> str:
    source, compounds, unread = Source.unlock(data), set[str](), dict[int, NotInstalled]()

    def note_scans(pages: Iterator[LaidOut]) -> Iterator[LaidOut]:
        for page in pages:
            if page.unread:
                unread[page.number + 1] = page.unread
            yield page

    with source.open() as pdf:
        paragraphs = paragraphs_of(note_scans(pages_of(source, pdf, Reading())))
        texts = [_text(paragraph, compounds) for paragraph in paragraphs]
    if unread or not texts:  # Markdown would show no trace of a page that is missing.
        refuse_without_text(unread)
    sizes: Counter[int] = Counter()
    for text in texts:
        sizes[text.size] += len(text.plain)
    headings = sorted((s for s in sizes if s > _LARGER * sizes.most_common(1)[0][0]), reverse=True)
    out: list[str] = []
    for prose, group in groupby(texts, lambda text: bool(text.parts)):
        own = list(group)
        out += (_paragraph(text, headings) for text in own) if prose else _verbatim(own)
    return "\n\n".join(filter(None, out)) + "\n"


def _text(paragraph: Paragraph, compounds: set[str]) -> _Text:
    block = paragraph[0].block
    lines = [(line, page.notes) for page, each in paragraph for line in each.lines]
    signs = block.lines[0].marker
    marker = "".join(span.text for span in signs) or ("•" if signs else "")
    parts = Wording(lines, compounds).parts if block.is_prose else []
    plain = "\n".join(line.text for line, _ in lines)
    return _Text(round(block.size), len(lines) < 4, marker, plain, parts)


def _paragraph(text: _Text, headings: list[int]) -> str:
    heading, marker = text.size in headings and text.short, text.marker
    parts = list(_with_emphasis(text.parts, plain=heading))
    found = passages("", parts, Style(writer.PARAGRAPH.write, raw_space=False))
    pieces = [p for e in found for p in (*e.segment.before, *e.segment.pieces(), *e.segment.after)]
    numbered = any(map(str.isalnum, marker)) and marker != "o"
    with_number = [f"{marker} ", *pieces] if numbered else pieces
    if heading:
        return f"{'#' * min(headings.index(text.size) + 1, 6)} {writer.HEADING.write(with_number)}"
    if re.fullmatch(r"\d+[.)]", marker):
        return f"{marker} {writer.PARAGRAPH.write(pieces)}"
    return ("- " if marker and not numbered else "") + writer.PARAGRAPH.write(with_number)


def _with_emphasis(parts: Sequence[Part], *, plain: bool) -> Iterator[Part]:
    def stars(part: Part) -> str:
        if plain:
            return ""
        return "**" if "bold" in part.name else "*" if "italic" in part.name else ""

    for mark, group in groupby(parts, stars):
        if mark:
            yield Part("open", 0, 0, mark, mark)
        for part in group:
            code = Part("single", 0, 0, f"`{part.label.replace('`', '’')}`", kind="code")
            yield code if part.role == "single" else part
        if mark:
            yield Part("close", 0, 0, mark, mark)


def _verbatim(texts: Sequence[_Text]) -> list[str]:
    """Return code, formulas and figures as a block. A lone page number is left out."""
    lines = "\n".join(f"{text.marker} {text.plain}".strip() for text in texts)
    return [] if lines.isdigit() else [f"~~~~\n{lines.replace('~~~~', '~~~ ~')}\n~~~~"]
