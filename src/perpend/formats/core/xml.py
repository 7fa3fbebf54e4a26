"""XML as a tree whose nodes know their place in the text, so that edits can be spliced in.

Expat checks the syntax and finds the markup. It is never shown an entity reference other than
the five built-in ones, so nothing is fetched or expanded: each becomes a node of its own.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal
from xml.parsers import expat

from perpend.formats.base import MAX_NESTING, malformed
from perpend.formats.core.spans import Edit, newline_of
from perpend.system.storage import Decoded, decode

_BUILT_IN = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_ENTITY = re.compile(r"&(?!(?:lt|gt|amp|quot|apos);)([A-Za-z_][\w.:-]*;)")
_REFERENCE = re.compile(r"&(?:#x([0-9A-Fa-f]+)|#([0-9]+)|(lt|gt|amp|quot|apos));")
_TAG = re.compile(r"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""(?<=\s)([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_DECLARED = re.compile(r"""(<\?xml\s[^>]{0,200}?encoding\s*=\s*["'])([\w.:-]+)""")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_ATTRIBUTE_ESCAPES = str.maketrans({'"': "&quot;", "'": "&apos;", "\n": "&#10;", "\t": "&#9;"})

TextKind = Literal["text", "cdata", "entity", "comment", "instruction"]


@dataclass(slots=True, eq=False)
class Text:
    """Any node but an element. Its span includes its delimiters."""

    kind: TextKind
    text: str
    """Decoded, with `\\n` for line ends. For an entity, its name: `nbsp`."""
    start: int
    end: int


@dataclass(slots=True, eq=False)
class Element:
    """The start tag is `start:inner_start`, and the end tag `inner_end:end` (empty for `<a/>`)."""

    tag: str
    """As written, with any prefix: `w:t`."""
    name: str
    """Without the prefix: `t`."""
    attributes: dict[str, str]
    """Decoded values, by names as written: `xml:lang`."""
    line: int
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    children: list["Element | Text"] = field(default_factory=list)

    @property
    def self_closing(self) -> bool:
        return self.inner_end == self.end

    @property
    def text(self) -> str:
        """All the character data within, at any depth. Entities stay as written."""
        return "".join(
            f"&{node.text};" if isinstance(node, Text) and node.kind == "entity" else node.text
            for node in self.children
            if isinstance(node, Element) or node.kind not in {"comment", "instruction"}
        )

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, default)

    def elements(self, *names: str) -> list["Element"]:
        """Return the child elements with one of these local names, or all of them."""
        return [
            c for c in self.children if isinstance(c, Element) and (not names or c.name in names)
        ]

    def find(self, name: str) -> "Element | None":
        """Return the first child element with this local name."""
        return next((c for c in self.children if isinstance(c, Element) and c.name == name), None)

    def descendants(self, *names: str) -> Iterator["Element"]:
        """Like `elements`, at any depth, in the order of the file."""
        waiting = self.elements()[::-1]
        while waiting:
            element = waiting.pop()
            if not names or element.name in names:
                yield element
            waiting += element.elements()[::-1]


@dataclass(frozen=True)
class Xml:
    """A parsed file. Every offset counts characters of `text`."""

    decoded: Decoded
    root: Element

    @property
    def text(self) -> str:
        return self.decoded.text

    def raw(self, node: Element | Text) -> str:
        return self.text[node.start : node.end]

    def start_tag(self, element: Element) -> str:
        return self.text[element.start : element.inner_start]

    def content(self, element: Element) -> str:
        return self.text[element.inner_start : element.inner_end]

    def end_tag(self, element: Element) -> str:
        return self.text[element.inner_end : element.end]

    def escape(self, text: str) -> str:
        """Return text as element content, with this file's line ends."""
        written = escape(text)
        return written.replace("\n", newline_of(self.text)) if "\n" in written else written

    def set_attribute(self, element: Element, name: str, value: str) -> Edit:
        """Return the edit, for `splice`, that gives an element's attribute this value."""
        start, end, new = _attribute_edit(self.start_tag(element), name, value)
        return element.start + start, element.start + end, new

    def declare_prefixes_of(self, other: "Xml") -> list[Edit]:
        """The edits that let elements from another file keep their namespace prefixes here."""
        return [
            self.set_attribute(self.root, name, value)
            for name, value in other.root.attributes.items()
            if name.startswith("xmlns:") and name not in self.root.attributes
        ]

    def encode(self, text: str) -> bytes:
        """Return the bytes of an edited text. The declaration follows a move to UTF-8."""
        if self.decoded.legacy and text != self.text and (found := _DECLARED.match(text)):
            return f"{found[1]}UTF-8{text[found.end() :]}".encode()
        return self.decoded.encode(text)


def parse(data: bytes) -> Xml:
    """Read a file, or raise an `InputError` with the line and the cause."""
    decoded = _decode(data)
    return Xml(decoded, _Builder(decoded.text).build())


def escape(text: str) -> str:
    """Return text as element content. Control characters that XML cannot hold are left out."""
    return _FORBIDDEN.sub("", text).translate(_ESCAPES)


def escape_attribute(text: str) -> str:
    """Return text as an attribute's value, between either kind of quotes."""
    return escape(text).translate(_ATTRIBUTE_ESCAPES)


def escape_cdata(text: str) -> str:
    """Return text as the inside of a CDATA section."""
    return _FORBIDDEN.sub("", text).replace("]]>", "]]]]><![CDATA[>")


def with_attribute(tag: str, name: str, value: str) -> str:
    """Return a start tag with one attribute changed or added."""
    start, end, new = _attribute_edit(tag, name, value)
    return tag[:start] + new + tag[end:]


def without_attributes(tag: str, *names: str) -> str:
    """Return a start tag that lacks these attributes."""
    for found in reversed(list(_ATTRIBUTE.finditer(tag))):
        if found[1] in names:
            tag = tag[: found.start()].rstrip() + tag[found.end() :]
    return tag


def _attribute_edit(tag: str, name: str, value: str) -> Edit:
    for found in _ATTRIBUTE.finditer(tag):
        if found[1] == name:
            return found.start(2) + 1, found.end(2) - 1, escape_attribute(value)
    at = len(tag[:-1].removesuffix("/").rstrip())
    return at, at, f' {name}="{escape_attribute(value)}"'


def _decode(data: bytes) -> Decoded:
    """The declared encoding, unless a byte order mark or the bytes themselves contradict it."""
    if declared := _DECLARED.match(data[:300].decode("latin-1")):
        with suppress(LookupError, ValueError):
            encoding = codecs.lookup(declared[2]).name
            if (text := data.decode(encoding)).startswith("<?xml"):
                return Decoded(text, encoding)
    return decode(data)


def _newlines(raw: str) -> str:
    return raw.replace("\r\n", "\n").replace("\r", "\n") if "\r" in raw else raw


def _unescape(raw: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[3]:
            return _BUILT_IN[found[3]]
        return chr(int(found[1], 16) if found[1] else int(found[2].lstrip("0")))

    return _REFERENCE.sub(character, _newlines(raw)) if "&" in raw else _newlines(raw)


class _Builder:
    """Turns expat's events into nodes. Whatever lies between two pieces of markup is text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._bytes = _ENTITY.sub(r"_\1", text).encode(errors="surrogatepass")
        self._byte = self._character = self._taken = 0
        self._open = [Element("", "", {}, 1, 0, 0)]
        self._parser = expat.ParserCreate("utf-8")

    def build(self) -> Element:
        parser = self._parser
        parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CommentHandler = lambda _: self._leaf("comment", "<!--", "-->")
        parser.ProcessingInstructionHandler = lambda *_: self._leaf("instruction", "<?", "?>")
        parser.StartCdataSectionHandler = lambda: self._leaf("cdata", "<![CDATA[", "]]>")
        try:
            parser.Parse(self._bytes, True)
        except expat.ExpatError as error:
            cause = f"the XML is broken: {expat.ErrorString(error.code)}"
            raise malformed(error.lineno, cause) from None
        return self._open[0].elements()[0]

    def _advance_to_markup(self) -> int:
        """Return the offset of the markup at hand. The text before it joins the open element."""
        byte = self._parser.CurrentByteIndex
        self._character += len(self._bytes[self._byte : byte].decode())
        self._byte, at, end = byte, self._taken, self._character
        if at < end and len(self._open) > 1:
            nodes = self._open[-1].children
            for found in _ENTITY.finditer(self._text, at, end):
                if at < found.start():
                    run = _unescape(self._text[at : found.start()])
                    nodes.append(Text("text", run, at, found.start()))
                nodes.append(Text("entity", found[1][:-1], *found.span()))
                at = found.end()
            if at < end:
                nodes.append(Text("text", _unescape(self._text[at:end]), at, end))
        return end

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self._parser.CurrentLineNumber
        if len(self._open) > MAX_NESTING:
            raise malformed(line, f"elements nest deeper than the limit of {MAX_NESTING}")
        start = self._advance_to_markup()
        whole = _TAG.match(self._text, start)
        assert whole  # Expat has seen the whole tag.
        if "&" in whole[0]:
            attributes = {k: _unescape(v[1:-1]) for k, v in _ATTRIBUTE.findall(whole[0])}
        element = Element(tag, tag.rpartition(":")[2], attributes, line, start, whole.end())
        self._open[-1].children.append(element)
        self._open.append(element)
        self._taken = whole.end()

    def _end(self, tag: str) -> None:
        element = self._open[-1]
        if self._text[element.inner_start - 2] == "/":
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = self._advance_to_markup()
            element.end = self._taken = self._text.index(">", element.inner_end) + 1
        self._open.pop()

    def _leaf(self, kind: TextKind, opening: str, closing: str) -> None:
        start = self._advance_to_markup()
        stop = self._text.find(closing, start + len(opening))
        self._taken = stop + len(closing)
        inside = _newlines(self._text[start + len(opening) : stop])
        self._open[-1].children.append(Text(kind, inside, start, self._taken))
