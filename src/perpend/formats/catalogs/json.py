"""JSON catalogs: i18next, ICU messages, and a message beside its description."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.catalogs.common import arrays, nested
from perpend.formats.catalogs.common.keyed import Catalog, KeyedValue, read_keyed
from perpend.formats.catalogs.common.outlines import tree_blocks
from perpend.formats.catalogs.common.references import is_reference
from perpend.formats.core import jsontree
from perpend.formats.core.catalog import protect_also
from perpend.formats.core.jsontree import Node
from perpend.formats.core.spans import Edit, line_at
from perpend.formats.outline import Outline
from perpend.formats.syntax import icu
from perpend.languages import Language
from perpend.masks import Masked
from perpend.system.storage import Decoded, decode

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
            entry.translatable = not is_reference(key, node.text)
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


@lru_cache(maxsize=1)
def _parse_source(data: bytes) -> tuple[Node, Dialect, Catalog]:
    """Return the source's tree, dialect and catalog.

    It is cached, since one source is read for each language, and again to prove each output.
    """
    decoded = decode(data)
    root = jsontree.parse(decoded.text)
    dialect = _detect_dialect("\n".join(_strings(root)))
    return root, dialect, _catalog(decoded, root, dialect, ())


def read(data: bytes, reading: Reading) -> Document:
    root, dialect, source = _parse_source(data)

    def parse_previous(data: bytes) -> Catalog:
        decoded = decode(data)
        theirs = jsontree.parse(decoded.text)
        aligned = arrays.align(_top(root), _top(theirs), reading.recorded)
        catalog = _catalog(decoded, theirs, replace(dialect, lenient=True), source.plural_keys)
        catalog.aligned, catalog.outline = aligned, partial(_outline, decoded, theirs)
        return catalog

    return read_keyed(source, reading, parse_previous)


def _top(root: Node) -> Node:
    """Return the node that holds the entries, which may lie under a language's name."""
    return (
        root.children[0] if nested.root_language(root) and not _messages_with_notes(root) else root
    )


def _catalog(
    decoded: Decoded, root: Node, dialect: Dialect, plural_keys: Container[str]
) -> Catalog:
    text, top = decoded.text, _top(root)
    language = None if top is root else nested.root_language(root)

    def header(target: Language | None, _: Catalog | None) -> list[Edit]:
        return [(top.key.start, top.key.end, f'"{target}"')] if target and top.key else []

    if described := _messages_with_notes(top):
        entries = [dialect.entry(key, node, text, note) for key, node, note in described]
        return Catalog(text, decoded.encode, entries, language, header)
    found = nested.entries(top, lambda key, node: dialect.entry(key, node, text), text, plural_keys)
    return Catalog(text, decoded.encode, list(found), language, header)


def _strings(node: Node) -> Iterator[str]:
    yield node.text
    for child in node.children:
        yield from _strings(child)


def _detect_dialect(strings: str) -> Dialect:
    """Return the dialect that a file's strings suggest.

    Typed arguments prove ICU. A bare `{name}` may belong to a library without its quoting.
    """
    typed = bool(icu.TYPED_ARGUMENT.search(strings))
    simple = bool(_SIMPLE_ARGUMENT.search(strings)) and not re.search(r"\{\{|%\{|@:", strings)
    return Dialect(messages=typed or simple, quoting=typed or (simple and "''" in strings))


def _messages_with_notes(root: Node) -> list[tuple[str, Node, str]]:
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
    return _outline(decoded, jsontree.parse(decoded.text))


def _outline(decoded: Decoded, root: Node) -> Outline:
    blocks = tree_blocks(_top(root), decoded.text, lambda node: True)
    return Outline(decoded.text, blocks, decoded.encode, comma=True)


FORMAT = Format(read, "catalog", (".json",), outline=outline)
