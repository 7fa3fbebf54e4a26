"""JSON catalogs: i18next, ICU messages, and a message beside its description."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from perpend.formats import icu, jsontree, nested
from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.catalog import protect_also
from perpend.formats.jsontree import Node
from perpend.formats.keyed import Catalog, KeyedValue, read_keyed
from perpend.formats.outlines import tree_blocks
from perpend.formats.patching import Outline
from perpend.formats.spans import Edit, line_at
from perpend.languages import Language
from perpend.masks import Masked
from perpend.storage import decode

# Web extensions' `$NAME$` and `$1`, and Vue's links to other keys.
_PLACEHOLDER = re.compile(r"\$[A-Za-z_]\w*\$|\$[1-9](?![\d.,])|@(?:\.[a-z]+)?:[\w.]*\w")
_SIMPLE_ARGUMENT = re.compile(r"(?<![{%$#])\{\w+\}")
_MESSAGE_KEYS = ("message", "defaultMessage")


@dataclass(frozen=True)
class Dialect:
    """How a file's strings are read."""

    messages: bool
    """Whether they are ICU messages."""
    quoting: bool
    lenient: bool = False
    """A translator's broken message is kept as plain text, for the checks to report."""

    def entry(self, key: str, node: Node, text: str, note: str = "") -> KeyedValue:
        entry = KeyedValue(key, (node.start, node.end), None, _write, note)
        if node.kind == "string":
            message = self.messages or (self.lenient and icu.CHOICE.search(node.text))
            entry.message = self._message(node, text) if message else None
            entry.masked = (
                Masked(node.text) if entry.message else protect_also(node.text, _PLACEHOLDER)
            )
        return entry

    def _message(self, node: Node, text: str) -> icu.Message | None:
        try:
            return icu.parse(node.text, quoting=self.quoting)
        except icu.Invalid as error:
            # Other braces, such as `{{name}}` or a line of code, are no attempt at ICU.
            if self.lenient or not icu.CHOICE.search(node.text):
                return None
            cause = f"the ICU message is broken: {error}"
            raise malformed(line_at(text, node.start), cause) from None


def parse_object(text: str) -> Node:
    root = jsontree.parse(text)
    if root.kind != "object":
        raise malformed(line_at(text, root.start), "the file should hold one JSON object")
    return root


def read(data: bytes, reading: Reading) -> Document:
    source, dialect = _parse(data, None, ())
    return read_keyed(source, reading, lambda old: _parse(old, dialect, source.plural_keys)[0])


def _parse(
    data: bytes, known: Dialect | None, plural_keys: Container[str]
) -> tuple[Catalog, Dialect]:
    decoded = decode(data)
    text = decoded.text
    root = jsontree.parse(text)
    dialect = replace(known, lenient=True) if known else _dialect("\n".join(_strings(root)))
    language = None if _described(root) else nested.root_language(root)
    top = root.children[0] if language else root

    def header(target: Language | None, _: Catalog | None) -> list[Edit]:
        return [(top.key.start, top.key.end, f'"{target}"')] if target and top.key else []

    if described := _described(top):
        entries = [dialect.entry(key, node, text, note) for key, node, note in described]
        return Catalog(text, decoded.encode, entries, language, header), dialect
    found = nested.entries(top, lambda key, node: dialect.entry(key, node, text), text, plural_keys)
    return Catalog(text, decoded.encode, list(found), language, header), dialect


def _strings(node: Node) -> Iterator[str]:
    yield node.text
    for child in node.children:
        yield from _strings(child)


def _dialect(strings: str) -> Dialect:
    """Typed arguments prove ICU. A bare `{name}` may belong to a library without its quoting."""
    typed = bool(icu.TYPED_ARGUMENT.search(strings))
    simple = bool(_SIMPLE_ARGUMENT.search(strings)) and not re.search(r"\{\{|%\{|@:", strings)
    return Dialect(messages=typed or simple, quoting=typed or (simple and "''" in strings))


def _described(root: Node) -> list[tuple[str, Node, str]]:
    """Key, message and description, where every value is `{"message": ..., "description": ...}`."""
    found = []
    for child in root.children:
        message = next(filter(None, map(child.get, _MESSAGE_KEYS)), None)
        names = {each.name for each in child.children} - {*_MESSAGE_KEYS}
        if not (child.key and message and names <= {"description", "placeholders"}):
            return []
        found.append((child.name, message, child.string("description")))
    return found


def _write(masked: Masked) -> str:
    return jsontree.quote(masked.render())


def outline(data: bytes) -> Outline:
    decoded = decode(data)
    root = jsontree.parse(decoded.text)
    top = root.children[0] if not _described(root) and nested.root_language(root) else root
    blocks = tree_blocks(top, decoded.text, lambda node: True)
    return Outline(decoded.text, blocks, decoded.encode, comma=True)


FORMAT = Format(read, "catalog", (".json",), outline=outline)
