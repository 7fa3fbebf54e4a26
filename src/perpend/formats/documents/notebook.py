"""Jupyter notebooks. Only Markdown cells are translated."""

from collections.abc import Iterator
from dataclasses import replace

from perpend.formats.base import Document, Format, Reading, Texts, malformed, splice
from perpend.formats.core import jsontree
from perpend.formats.core.jsontree import Node
from perpend.formats.core.spans import LINE, Edit, space_before
from perpend.formats.documents.markdown import MarkdownPage
from perpend.formats.documents.markdown.anchors import links_within
from perpend.system.storage import decode
from perpend.types import Segment


def read(data: bytes, reading: Reading) -> Document:
    file = decode(data)
    cells = jsontree.parse(file.text).get("cells")
    if cells is None or cells.kind != "array":
        raise malformed(1, "a notebook has a list of cells", "Save it again in Jupyter.")
    sources = [c.get("source") for c in cells.children if c.string("cell_type") == "markdown"]
    texts = {each: each.text + "".join(c.text for c in each.children) for each in sources if each}
    reading = replace(reading, anchors=tuple(links_within("\n".join(texts.values()))))
    pages, segments = {}, list[Segment]()
    for source, text in texts.items():
        pages[source] = MarkdownPage(text, reading, len(segments))
        segments += pages[source].segments

    def edits(new: Texts) -> Iterator[Edit]:
        for source, page in pages.items():
            if (text := page.merge(new)) != page.source:
                yield _cell_edit(file.text, source, text)

    left_out = [
        replace(each, place=f"Markdown cell {number}")
        for number, page in enumerate(pages.values(), 1)
        for each in page.left_out
    ]
    return Document(
        segments, lambda new: file.encode(splice(file.text, edits(new))), left_out=left_out
    )


def _cell_edit(notebook: str, source: Node, text: str) -> Edit:
    if not source.children:
        return source.start, source.end, jsontree.quote(text)
    first, last = source.children[0], source.children[-1]
    lines = (jsontree.quote(line[0]) for line in LINE.finditer(text) if line[0])
    return first.start, last.end, f",{space_before(notebook, first.start)}".join(lines)


FORMAT = Format(read, "document", (".ipynb",))
