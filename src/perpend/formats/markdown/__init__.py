"""Markdown: CommonMark, GitHub's extensions, and those of the usual site generators."""

import re
from functools import cache

import pyromark

from perpend.errors import InputError
from perpend.formats.base import Document, Format, Reading, Texts
from perpend.formats.markdown import front_matter
from perpend.formats.markdown.anchors import keep_anchors
from perpend.formats.markdown.extensions import stand_in
from perpend.formats.markdown.reader import INLINES, Reader, tag_of
from perpend.formats.markdown.writer import OPTIONS
from perpend.formats.page import Page
from perpend.storage import decode

_LONE_RETURN = re.compile(r"\r(?!\n)")


def read(data: bytes, reading: Reading) -> Document:
    file = decode(data)
    reader = Reader(file.text, _body(file.text))
    found = (
        front_matter.fields(_LONE_RETURN.sub("\n", file.text), reading.bilingual)
        + reader.passages()
    )
    keep_anchors(file.text, reader.headings, reading.anchors)
    page = Page(file.text, found, reading.bilingual)
    outline = cache(lambda: _outline(file.text))

    def merge(texts: Texts) -> bytes:
        text = page.merged(texts)
        if text != file.text and _outline(text) != outline():
            raise InputError(
                "The new text would change the blocks of this Markdown file.",
                hint="Look for stray markup in corrected text. If there is none, report a bug.",
            )
        return file.encode(text)

    return Document(page.segments, merge, spans=page.spans)


def _body(text: str) -> str:
    """What the parser reads."""
    text = _LONE_RETURN.sub("\n", text)
    start = front_matter.length(text)
    return "\n" * start + stand_in(text[start:])


def _outline(text: str) -> list[str]:
    """The kinds of all blocks, as they start and end."""
    events = map(tag_of, pyromark.events(_body(text), options=OPTIONS))
    tags = (tag_of(data)[0] for name, data in events if name in ("Start", "End"))
    return [tag for tag in tags if tag not in INLINES]


FORMAT = Format(read, "document", (".md", ".markdown", ".mdown", ".mkd"))
