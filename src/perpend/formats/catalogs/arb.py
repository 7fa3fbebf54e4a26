"""Flutter's Application Resource Bundles: ICU messages, with `@key` metadata beside them."""

import re
from dataclasses import replace

from perpend.formats.base import Document, Format, Reading
from perpend.formats.catalogs.common.keyed import Catalog, read_keyed
from perpend.formats.catalogs.json import Dialect, outline, parse_object
from perpend.formats.core.jsontree import Node
from perpend.formats.core.spans import Edit, space_before
from perpend.formats.outline import Outline
from perpend.languages import Language, find_language
from perpend.system.storage import Decoded, decode

# Flutter reads apostrophes as quotes only with `use-escaping`, which leaves these traces.
_ESCAPING = re.compile(r"''|'[{}]+'")


def read(data: bytes, reading: Reading) -> Document:
    decoded = decode(data)
    root = parse_object(decoded.text)
    dialect = Dialect(messages=True, quoting=any(_ESCAPING.search(n.text) for n in root.children))

    def parse_previous(previous: bytes) -> Catalog:
        decoded = decode(previous)
        return _catalog(decoded, parse_object(decoded.text), replace(dialect, lenient=True))

    return read_keyed(_catalog(decoded, root, dialect), reading, parse_previous)


def _catalog(decoded: Decoded, root: Node, dialect: Dialect) -> Catalog:
    members = {node.name: node for node in root.children}
    locale = members.get("@@locale")
    entries = [
        dialect.entry(node.name, node, decoded.text, _note(members.get(f"@{node.name}")))
        for node in root.children
        if node.kind == "string" and not node.name.startswith("@")
    ]

    def header(target: Language | None, previous: Catalog | None) -> list[Edit]:
        tag = f'"{target}"'.replace("-", "_")
        if target and locale:
            return [(locale.start, locale.end, tag)]
        if target and previous and previous.language and root.children:
            at = (root.children[0].key or root).start
            return [(at, at, f'"@@locale": {tag},{space_before(decoded.text, at)}')]
        return []

    language = find_language(locale.text) if locale else None
    return Catalog(decoded.text, decoded.encode, entries, language, header)


def _note(metadata: Node | None) -> str:
    if not metadata:
        return ""
    notes = [metadata.string("context"), metadata.string("description")]
    if placeholders := metadata.get("placeholders"):
        examples = ((each.name, each.string("example")) for each in placeholders.children)
        notes += [f"{{{name}}} is, for example, {text}." for name, text in examples if text]
    return " ".join(notes)


def _outline(data: bytes) -> Outline:
    found = outline(data)
    for block in found.blocks:
        if block.key.startswith("@") and block.key != "@@locale":
            block.owner = block.key[1:]
    return found


FORMAT = Format(read, "catalog", (".arb",), outline=_outline)
