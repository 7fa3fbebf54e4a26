"""YAML catalogs, as Rails and its kin keep them. Aliases are never expanded."""

import re
from collections.abc import Container, Iterator
from functools import partial
from typing import Any

import yaml

from perpend.formats.base import MAX_NESTING, Document, Format, Reading, malformed
from perpend.formats.catalogs.common import arrays, nested
from perpend.formats.catalogs.common.keyed import Catalog, KeyedValue, read_keyed
from perpend.formats.catalogs.common.outlines import tree_blocks
from perpend.formats.catalogs.common.references import is_reference
from perpend.formats.core import jsontree
from perpend.formats.core.catalog import protect_also
from perpend.formats.core.jsontree import Node
from perpend.formats.core.spans import Edit, Span, line_at, space_before
from perpend.formats.outline import Block, Outline
from perpend.languages import Language
from perpend.masks import Masked
from perpend.system.storage import Decoded, decode

MAX_ALIASED_VALUES = 1_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STRING_TAG = "tag:yaml.org,2002:str"
_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*+\s*+(?:#.*+\s*+)*+)*+")
_STRFTIME = re.compile(r"%[-_0^:]?[A-Za-z](?![a-z])")
_SETTING_KEY = re.compile(
    r"(?:^|\.)(?:(?:date|time|datetime)\.(?:formats|order)\.|i18n\.(?:plural|transliterate)\."
    r"|number\.(?:\w+\.)*(?:round_mode|currency\.format\.unit)$)"
)
_COMMENT = re.compile(r"[ \t]*#")
_DASH = re.compile(r"#[^\r\n]*+|(?<!\S)(?P<dash>-)(?!\S)")
_COMMENT_LINE = re.compile(r"^[ \t]*(#[^\r\n]*)", re.MULTILINE)
_IN_FLOW = "within braces or brackets"
_DOCUMENTS = "a file of several documents"
_SYMBOL = re.compile(r":[\w.]+")
_ANSWERS = {"yes", "no", "on", "off"}
_PLAIN = re.compile(r"[^\W\d_](?:[^:#]|:(?=\S)|(?<=\S)#)*(?<! )")


def read(data: bytes, reading: Reading) -> Document:
    decoded = decode(data)
    root = _root(decoded.text)
    source = _catalog(decoded, root, ())

    def parse_previous(data: bytes) -> Catalog:
        decoded = decode(data)
        theirs = _root(decoded.text)
        aligned = arrays.align(_top(root), _top(theirs), reading.recorded)
        catalog = _catalog(decoded, theirs, source.plural_keys)
        catalog.aligned, catalog.outline = aligned, partial(_outline_of, decoded, theirs)
        return catalog

    return read_keyed(source, reading, parse_previous)


def _root(text: str) -> Node:
    """Return the file's one document, or an array of several."""
    documents = _Tree(text).documents()
    return documents.children[0] if len(documents.children) == 1 else documents


def _top(root: Node) -> Node:
    """Return the node that holds the entries, which may lie under a language's name."""
    return root.children[0] if nested.root_language(root) else root


def _catalog(decoded: Decoded, root: Node, plural_keys: Container[str]) -> Catalog:
    text, language, top = decoded.text, nested.root_language(root), _top(root)

    def header(target: Language | None, _: Catalog | None) -> list[Edit]:
        if not (target and top.key):
            return []
        return [(top.key.start, top.key.end, _write(text[top.key.start], Masked(target.tag)))]

    entries = list(nested.entries(top, partial(_entry, text), text, plural_keys))
    return Catalog(text, decoded.encode, entries, language, header, _COMMENT_LINE)


def _entry(text: str, key: str, node: Node) -> KeyedValue:
    raw = text[node.start : node.end]
    entry = KeyedValue(
        key, (node.start, node.end), None, partial(_write, raw[:1]), setting=node.setting
    )
    if node.setting == _IN_FLOW:
        entry.write = partial(_write, '"')
    elif not raw or (raw[0] in "|>" and "\n" in space_before(text, node.start)):
        # There is no space yet after the colon, or no indentation past the key's.
        entry.write = lambda masked: " " + _write('"', masked)
    if node.kind == "string":
        entry.masked = protect_also(node.text, _STRFTIME)
        entry.translatable = not (_SETTING_KEY.search(key) or is_reference(key, node.text))
    if node.key and (comment := _comment_above(text, node.key.start)):
        entry.comment = comment
        entry.note = re.sub(r"(?m)^\s*#+", "", text[comment[0] : comment[1]])
    return entry


def _comment_above(text: str, key: int) -> Span | None:
    """The comment lines just above a key that starts its line, at the same indentation."""
    indent, start = space_before(text, key), key
    if "\n" not in indent:
        return None
    while start > len(indent):
        line = text.rfind("\n", 0, start - len(indent)) + 1
        if not text.startswith(indent.lstrip("\r\n") + "#", line):
            break
        start = line + len(indent.lstrip("\r\n"))
    return start, key


def _write(style: str, masked: Masked) -> str:
    """A scalar on one line, in the style that it replaces if that can hold it."""
    text = masked.render()
    if text.isprintable() and style == "'":
        return "'" + text.replace("'", "''") + "'"
    plain = style not in '"|>' and len(text) > 1 and text.isprintable() and _PLAIN.fullmatch(text)
    # Ruby takes `yEs` and `nULL` for keywords in any letter case.
    return text if plain and _is_string(text.lower()) else jsontree.quote(text)


def _is_string(plain: str) -> bool:
    resolvers = yaml.SafeLoader.yaml_implicit_resolvers.get(plain[:1], ())
    return not (any(pattern.match(plain) for _, pattern in resolvers) or _SYMBOL.fullmatch(plain))


def _is_label(node: Node) -> bool:
    """Whether a bare word that YAML 1.1 reads as a boolean is meant for people.

    `Yes` and `OFF` are. `yes` and `True` are settings, unless their key says the same.
    """
    word = node.text.lower()
    named = re.split(r"[\W_]+", node.name.lower())[-1] == word
    if word in _ANSWERS:
        return named or node.text != word
    return named and node.text in ("True", "False")


class _Tree:
    """Builds nodes from the parser's events."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._events: Iterator[Any] = yaml.parse(text, _LOADER)
        self._sizes: dict[str, int] = {}
        self._values = self._aliased = 0

    def documents(self) -> Node:
        try:
            children = [
                self._node(event, 0, 0)
                for event in self._events
                if isinstance(event, yaml.NodeEvent)
            ]
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise malformed(line, f"the YAML is broken: {error.problem}") from None
        except yaml.reader.ReaderError as error:
            line = line_at(self._text, self._text.find(chr(error.character)))
            raise malformed(line, "the YAML holds a control character") from None
        return Node("array", 0, len(self._text), children=children, setting=_DOCUMENTS)

    def _node(self, event: Any, depth: int, indent: int | None) -> Node:
        line, before = event.start_mark.line + 1, self._values
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, line)
        self._values += 1
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, indent)
        elif depth < MAX_NESTING:
            node = self._collection(event, depth + 1)
        else:
            raise malformed(line, f"values nest deeper than the limit of {MAX_NESTING}")
        if event.anchor:
            self._sizes[event.anchor] = self._values - before
        return node

    def _alias(self, event: Any, line: int) -> Node:
        if event.anchor not in self._sizes:
            raise malformed(line, f"the alias *{event.anchor[:40]} has no anchor before it")
        self._values += self._sizes[event.anchor]
        self._aliased += self._sizes[event.anchor]
        if self._aliased > MAX_ALIASED_VALUES:
            raise malformed(line, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values")
        return Node("other", event.start_mark.index, event.end_mark.index, setting=object())

    def _span(self, event: Any, end: int) -> Span:
        """A node's span without its anchor, its tag and the blank lines after it."""
        start = event.start_mark.index
        if (event.anchor or event.tag) and (found := _PROPERTIES.match(self._text, start, end)):
            start = found.end()
        while end > start and self._text[end - 1] in " \t\r\n\x85\u2028\u2029":
            end -= 1
        return start, end

    def _scalar(self, event: Any, indent: int | None) -> Node:
        start, end = self._span(event, event.end_mark.index)
        raw = self._text[start:end]
        string = event.tag in {"!", _STRING_TAG} or (
            not event.tag and bool(event.style or _is_string(event.value))
        )
        # A value of several lines suits only its own indentation, and no comment may follow it.
        setting = (not raw, indent, bool(_COMMENT.match(self._text, end)))
        return Node(
            "string" if string and raw else "other",
            start,
            end,
            event.value,
            setting=_IN_FLOW if indent is None and raw else setting,
        )

    def _collection(self, event: Any, depth: int) -> Node:
        named = isinstance(event, yaml.MappingStartEvent)
        start = self._span(event, event.end_mark.index)[0]
        node, key = Node("object" if named else "array", start, start), None
        for inner in self._events:
            if isinstance(inner, yaml.CollectionEndEvent):
                last = node.children[-1].end if node.children else start
                node.end = inner.end_mark.index if event.flow_style and inner.end_mark else last
                break
            child = self._node(inner, depth, None if event.flow_style else event.end_mark.column)
            if named and key is None:
                key = child
            else:
                child.key, key = key, None
                if child.kind == "other" and not getattr(inner, "tag", None) and _is_label(child):
                    child.kind = "string"
                node.children.append(child)
        return node


def _outline(data: bytes) -> Outline:
    decoded = decode(data)
    return _outline_of(decoded, _root(decoded.text))


def _outline_of(decoded: Decoded, root: Node) -> Outline:
    text, top = decoded.text, _top(root)

    def splits(node: Node) -> bool:
        return node.kind in ("object", "array") and text[node.start] not in "{["

    def place(block: Block, parent: Node) -> None:
        if parent.kind == "array":
            block.start = _dash_before(text, block.start)
        block.lead = (_comment_above(text, block.start) or (None,))[0]

    whole = top.setting == _DOCUMENTS or not (top.children and splits(top))
    return Outline(text, [] if whole else tree_blocks(top, text, splits, place), decoded.encode)


def _dash_before(text: str, at: int) -> int:
    """Where an item of a list starts, given where its value does."""
    dashes = [found for found in _DASH.finditer(text, max(0, at - 200), at) if found["dash"]]
    return dashes[-1].start("dash") if dashes else at


FORMAT = Format(read, "catalog", (".yml", ".yaml"), outline=_outline)
