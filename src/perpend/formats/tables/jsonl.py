"""JSON Lines: an object on each line, whose keys are the columns. Nested keys join with dots."""

from collections.abc import Iterator

from perpend.formats.base import Document, Format, Reading, Texts, malformed, splice
from perpend.formats.core import jsontree
from perpend.formats.core.catalog import Ids, same_text, segment
from perpend.formats.core.jsontree import Node
from perpend.formats.core.spans import LINE, Edit
from perpend.formats.tables import columns
from perpend.masks import protect
from perpend.system.storage import decode


def read(data: bytes, reading: Reading) -> Document:
    decoded = decode(data)
    text = decoded.text
    cells = list(_cells(text))
    if not cells:
        return Document([], lambda _: data)
    indexes = {name: index for index, name in enumerate(dict.fromkeys(n for _, n, _ in cells))}
    texts = ((indexes[name], node.text) for _, name, node in cells)
    chosen = {*columns.choose(list(indexes), texts, reading.columns)}
    cells = [cell for cell in cells if indexes[cell[1]] in chosen]
    ids = Ids()
    segments = {
        node: segment(ids(f"{number}:{name}"), masked, [f"Column: {name}"])
        for number, name, node in cells
        if (masked := protect(node.text)).has_words
    }

    def edits(texts: Texts) -> Iterator[Edit]:
        for _, name, node in cells:
            own = segments.get(node)
            new = texts.get(own.id) if own else None
            written = jsontree.quote(new.render() if new else "")
            if reading.bilingual and node.key:
                parent = len(name) - len(node.name)
                key = jsontree.quote(columns.result_name(name, indexes, reading)[parent:])
                colon = text[node.key.end : node.start]
                yield node.end, node.end, f",{colon.partition(':')[2]}{key}{colon}{written}"
            elif own and new and not same_text(new, own):
                yield node.start, node.end, written

    return Document(
        list(segments.values()),
        lambda new: decoded.encode(splice(text, edits(new))),
        spans={each.id: (node.start, node.end) for node, each in segments.items()},
        columns=columns.selectors(list(indexes), sorted(chosen)),
    )


def _cells(text: str) -> Iterator[tuple[int, str, Node]]:
    for number, line in enumerate(LINE.finditer(text), 1):
        if line[1].strip():
            row = jsontree.parse(text, *line.span(1))
            if row.kind != "object":
                raise malformed(number, "each line should hold one JSON object")
            yield from ((number, name, node) for name, node in _members(row, ""))


def _members(node: Node, prefix: str) -> Iterator[tuple[str, Node]]:
    for child in node.children:
        if child.kind == "object":
            yield from _members(child, f"{prefix}{child.name}.")
        else:
            yield prefix + child.name, child


FORMAT = Format(read, "table", (".jsonl", ".ndjson"))
