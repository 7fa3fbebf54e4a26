"""JSON as a tree whose nodes know their place in the text. YAML is read into the same nodes."""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

from perpend.errors import InputError
from perpend.formats.base import MAX_NESTING, malformed
from perpend.formats.core.catalog import well_formed
from perpend.formats.core.spans import line_at

_SPACE = re.compile(r"[ \t\r\n]*+")
_STRING = re.compile(r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9A-Fa-f]{4})*+"')
# `NaN` and `Infinity` are no JSON, but Python writes them into data sets.
_LITERAL = re.compile(
    r"true|false|null|NaN|-?Infinity|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
)


@dataclass(slots=True, eq=False)
class Node:
    kind: Literal["object", "array", "string", "other"]
    start: int
    end: int
    text: str = ""
    """A string's decoded value."""
    key: "Node | None" = None
    """The name that it has in its object."""
    children: list["Node"] = field(default_factory=list)
    setting: Hashable = None
    """Whatever about its surroundings decides how a value must be written."""

    @property
    def name(self) -> str:
        return self.key.text if self.key else ""

    def get(self, name: str) -> "Node | None":
        return next((child for child in reversed(self.children) if child.name == name), None)

    def string(self, name: str) -> str:
        """The text of a member, or nothing."""
        return child.text if (child := self.get(name)) else ""


def parse(text: str, start: int = 0, end: int | None = None) -> Node:
    """Read the one value that fills `text[start:end]`."""
    parser = _Parser(text, start, len(text) if end is None else end)
    node = parser.value(0)
    if parser.peek():
        raise parser.expected("nothing more")
    return node


def quote(text: str) -> str:
    # U+2028 and its kin are escaped because some readers take them for line ends.
    quoted = json.dumps(well_formed(text), ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", _escape, quoted)


def _escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


class _Parser:
    def __init__(self, text: str, at: int, end: int) -> None:
        self.text, self.at, self.end = text, at, end

    def peek(self) -> str:
        """The next character that is not white space."""
        if space := _SPACE.match(self.text, self.at, self.end):
            self.at = space.end()
        return self.text[self.at] if self.at < self.end else ""

    def expected(self, what: str) -> InputError:
        found = self.text[self.at : min(self.at + 20, self.end)].partition("\n")[0]
        cause = f"the JSON is broken: expected {what}, found {repr(found) if found else 'the end'}"
        return malformed(line_at(self.text, self.at), cause)

    def value(self, depth: int) -> Node:
        first = self.peek()
        if first == '"':
            return self._string()
        if first in {"{", "["}:
            return self._container(first == "{", depth + 1)
        found = _LITERAL.match(self.text, self.at, self.end)
        if not found:
            raise self.expected("a value")
        self.at = found.end()
        return Node("other", *found.span())

    def _string(self) -> Node:
        found = _STRING.match(self.text, self.at, self.end)
        if not found:
            raise self.expected("a string in double quotes, on one line, with valid escapes")
        self.at, raw = found.end(), found[0]
        text = well_formed(json.loads(raw)) if "\\" in raw else raw[1:-1]
        return Node("string", *found.span(), text)

    def _container(self, named: bool, depth: int) -> Node:
        if depth > MAX_NESTING:
            cause = f"values nest deeper than the limit of {MAX_NESTING}"
            raise malformed(line_at(self.text, self.at), cause)
        node, closing = Node("object" if named else "array", self.at, 0), "}" if named else "]"
        self.at += 1
        while self.peek() != closing:
            if node.children:
                self._take(",", f"a comma or {closing}")
            key = None
            if named:
                key = self._string()
                self._take(":", "a colon")
            node.children.append(self.value(depth))
            node.children[-1].key = key
        self.at = node.end = self.at + 1
        return node

    def _take(self, mark: str, what: str) -> None:
        if self.peek() != mark:
            raise self.expected(what)
        self.at += 1
        self.peek()
