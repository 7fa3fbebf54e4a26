"""Markdown: CommonMark, GitHub's extensions, and those of the usual site generators."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

import pyromark

from perpend.errors import InputError
from perpend.formats.base import Document, Format, Reading, Texts
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.omissions import Omissions
from perpend.formats.core.page import Page
from perpend.formats.documents.markdown import front_matter, mdx
from perpend.formats.documents.markdown.anchors import keep_anchors
from perpend.formats.documents.markdown.extensions import stand_in
from perpend.formats.documents.markdown.reader import INLINES, Body, Reader, tag_of
from perpend.formats.documents.markdown.sites import NO_SITE, Site, site_of
from perpend.formats.documents.markdown.writer import OPTIONS

_LONE_RETURN = re.compile(r"\r(?!\n)")
_Dialect = Callable[[str, Omissions], Body]


def _plain(text: str, omissions: Omissions) -> Body:
    return Body(stand_in(text))


class MarkdownPage(Page):
    def __init__(
        self,
        text: str,
        reading: Reading,
        first: int = 0,
        dialect: _Dialect = _plain,
        site: Site = NO_SITE,
    ) -> None:
        self._dialect = dialect
        omissions = Omissions(text)
        reader = Reader(text, self._body(text, omissions), omissions)
        found = front_matter.fields(_LONE_RETURN.sub("\n", text), reading.bilingual, omissions)
        found += reader.passages()
        for start, end in reader.outside_code() if dialect is _plain else ():
            omissions.add_template_texts(start, end)
        keep_anchors(text, reader.headings, reading.anchors, site.heading_id)
        self.left_out = omissions.summarize()
        super().__init__(text, found, reading.bilingual, first)

    def merge(self, texts: Texts) -> str:
        text = super().merge(texts)
        if text != self.source and self._outline(text) != self._own_outline:
            raise InputError(
                "The new text would change the blocks of this Markdown file.",
                hint="Look for stray markup in corrected text. If there is none, report a bug.",
            )
        return text

    @cached_property
    def _own_outline(self) -> list[str]:
        return self._outline(self.source)

    def _body(self, text: str, omissions: Omissions) -> Body:
        text = _LONE_RETURN.sub("\n", text)
        start = front_matter.length(text)
        return self._dialect(re.sub("[^\n]", " ", text[:start]) + text[start:], omissions)

    def _outline(self, text: str) -> list[str]:
        """Return the kinds of all blocks, as they start and end."""
        body = self._body(text, Omissions(text))
        events = map(tag_of, pyromark.events(body.stand_in, options=OPTIONS))
        tags = (tag_of(data)[0] for name, data in events if name in ("Start", "End"))
        return [tag for tag in tags if tag not in INLINES]


def read(data: bytes, reading: Reading, dialect: _Dialect = _plain) -> Document:
    file, site = decode_in(data, reading.source), site_of(reading.path)
    page = None
    if site.mdx:
        with suppress(InputError):  # A page that is no MDX may be one that the site leaves out.
            page = MarkdownPage(file.text, reading, dialect=mdx.body, site=site)
    whole = page or MarkdownPage(file.text, reading, dialect=dialect, site=site)
    return Document(
        whole.segments,
        lambda texts: file.encode(whole.merge(texts)),
        spans=whole.spans,
        left_out=whole.left_out,
    )


FORMAT = Format(read, "document", (".md", ".markdown", ".mdown", ".mkd"))
MDX = Format(partial(read, dialect=mdx.body), "document", (".mdx",))
