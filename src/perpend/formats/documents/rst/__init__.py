"""reStructuredText, as Sphinx writes it. Roles, targets, options and code keep their bytes."""

from itertools import groupby

from perpend.formats.base import Document, Format, Reading, Texts, splice
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.omissions import Omissions
from perpend.formats.core.page import Page
from perpend.formats.core.passages import Passage
from perpend.formats.core.spans import Span
from perpend.formats.documents.rst.blocks import blocks
from perpend.formats.documents.rst.tables import Table
from perpend.types import Segment


def read(data: bytes, reading: Reading) -> Document:
    file = decode_in(data, reading.source)
    segments: list[Segment] = []
    spans: dict[str, Span] = {}
    pages: list[Page] = []
    tables: list[tuple[Table, list[Page]]] = []

    def page_of(text: str, found: list[Passage | Table]) -> Page:
        own = [each for each in found if isinstance(each, Passage)]
        page = Page(text, own, reading.bilingual, len(segments))
        segments.extend(page.segments)
        return page

    def cell_page(table: Table, text: str) -> Page:
        def omit(_: int, reason: str) -> None:
            omissions.add(table.span[0], reason)

        found = blocks(text, reading.bilingual, omit)
        if any(isinstance(each, Table) for each in found):
            omit(0, "a table within a table")
        return page_of(text, found)

    omissions = Omissions(file.text)
    found = blocks(file.text, reading.bilingual, omissions.add)
    for table, group in groupby(found, lambda each: each if isinstance(each, Table) else None):
        if not isinstance(table, Table):
            pages.append(page_of(file.text, list(group)))
            spans |= pages[-1].spans
            continue
        first = len(segments)
        tables.append((table, [cell_page(table, cell) for cell in table.cells]))
        # A correction in any cell moves the rules, so the whole table counts as text.
        spans |= {each.id: table.span for each in segments[first : first + 1]}

    def merge(texts: Texts) -> bytes:
        edits = [edit for page in pages for edit in page.edits(texts)]
        for table, cells in tables:
            if (new := [cell.merge(texts) for cell in cells]) != table.cells:
                edits.append((*table.span, table.draw(new)))
        return file.encode(splice(file.text, edits))

    return Document(segments, merge, spans=spans, left_out=omissions.summarize())


FORMAT = Format(read, "document", (".rst", ".rest"))
