"""Android string resources: strings, plurals and string arrays."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from functools import partial

from perpend.formats.base import Document, Format, Reading, Texts, malformed, splice
from perpend.formats.catalogs.common.keyed import Catalog, Item, KeyedValue, Plural, read_keyed
from perpend.formats.catalogs.common.outlines import element_block, xml_outline
from perpend.formats.catalogs.common.sections import notes_from_comments
from perpend.formats.core import xml
from perpend.formats.core.catalog import XML_COMMENT, well_formed
from perpend.formats.core.spans import Edit, space_before
from perpend.formats.core.xml import Element, Text, Xml
from perpend.formats.outline import Block, Outline
from perpend.languages import PLURAL_CATEGORIES, Language, find_language
from perpend.masks import MaskBuilder, Masked

_REFERENCE = re.compile(r"\s*[@?]\S+\s*")
# An HTML tag whose quotes are bare. aapt drops them, but they are the author's to keep.
_BARE_TAG = re.compile(r'<\w++\s[^<>\\"]*+(?:"[^<>\\"]*+"[^<>\\"]*+)++>')
_PIECE = re.compile(
    rf'\\u([0-9A-Fa-f]{{4}})|\\(.)|(")|([ \t\r\n]+)|{_BARE_TAG.pattern}|<|[^\\"< \t\r\n]+',
    re.DOTALL,
)
_SPECIAL = re.compile(r"""[\\'"\x00-\x1f\ufffe\uffff]|(?<= ) """)
_ESCAPES = {"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_QUANTITY = re.compile(r"""\squantity\s*=\s*["']([^"']*)""")
_ROOT = re.compile(
    rb"(?s)(?:[^<]|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^\[>]|\[.*?\])*+>)*+<resources[\s>/]"
)


def read(data: bytes, reading: Reading) -> Document:
    file = _parse(data)
    previous: list[Xml] = []

    def parse_previous(old: bytes) -> Catalog:
        previous.append(_parse(old))
        return _catalog(previous[0])

    def header(target: Language | None, _: Catalog | None) -> list[Edit]:
        edits = [edit for old in previous for edit in file.declare_prefixes_of(old)]
        if target and file.root.get("tools:locale"):
            edits.append(file.set_attribute(file.root, "tools:locale", target.tag))
        return edits

    document = read_keyed(replace(_catalog(file), header=header), reading, parse_previous)

    def merge(texts: Texts) -> bytes:
        done: dict[str, bool] = defaultdict(bool)
        for each in document.segments:
            done[re.sub(r"\[.*|#\d+$", "", each.id)] |= each.id in texts or bool(each.existing)
        theirs = {_key(element) for old in previous for element in old.root.elements()}
        return _drop_untranslated(_parse(document.merge(texts)), dict(done), theirs)

    return replace(document, merge=merge) if reading.target else document


def _drop_untranslated(file: Xml, done: Mapping[str, bool], theirs: Container[str]) -> bytes:
    """Return the file without untranslated resources, for which Android uses the default.

    A copy of the source would go stale.

    `done` tells by key whether a text is translated, and `theirs` what the output already had.
    """
    edits = []
    for element, comment in _resources_with_comments(file):
        states = [done[e.key] for e in _entries(file, element, comment, "") if e.key in done]
        untranslated = states and not any(states) and _key(element) not in theirs
        if untranslated or not _is_translatable(file, element):
            start = (comment or element).start
            edits.append((start - len(space_before(file.text, start)), element.end, ""))
    return file.encode(splice(file.text, edits))


def recognises(data: bytes) -> bool:
    """Return whether the root is `<resources>`.

    `data` may be a file's start, cut within a character.
    """
    return bool(_ROOT.match(data.replace(b"\0", b"")))


def _parse(data: bytes) -> Xml:
    file = xml.parse(data)
    if file.root.tag != "resources":
        raise malformed(file.root.line, "an Android resource file starts with <resources>")
    return file


def _catalog(file: Xml) -> Catalog:
    entries: list[KeyedValue | Plural] = []
    found = list(_resources_with_comments(file))
    ends = [file.root.inner_start, *(element.end for element, _ in found)]
    gaps = [file.text[end : element.start] for end, (element, _) in zip(ends, found, strict=False)]
    for (element, comment), note in zip(found, notes_from_comments(gaps, XML_COMMENT), strict=True):
        if _is_translatable(file, element):
            entries += _entries(file, element, comment, note)
    language = find_language(file.root.get("tools:locale"))
    return Catalog(file.text, file.encode, entries, language, comment=XML_COMMENT)


def _resources_with_comments(file: Xml) -> Iterator[tuple[Element, Text | None]]:
    """Yield each resource, and the comment that touches it from above."""
    comment = None
    for node in file.root.children:
        if isinstance(node, Element):
            yield node, comment
            comment = None
        elif node.kind == "comment":
            comment = node
        elif node.text.count("\n") > 1:
            comment = None


def _is_translatable(file: Xml, element: Element) -> bool:
    return element.get("translatable", file.root.get("translatable")).lower() != "false"


def _key(element: Element) -> str:
    return ":".join(filter(None, (element.get("name"), element.get("product"))))


def _entries(
    file: Xml, element: Element, comment: Text | None, note: str
) -> Iterator[KeyedValue | Plural]:
    key = _key(element)
    described = (value for name, value in element.attributes.items() if "description" in name)
    note = " ".join([note, *described])
    if element.tag == "string" or element.get("type") == "string":
        entry = _entry(file, key, element, note)
        entry.comment = (comment.start if comment else element.start, element.start)
        yield entry
    elif element.tag == "string-array":
        for index, item in enumerate(element.elements("item")):
            yield _entry(file, f"{key}.{index}", item, note)
    elif element.tag == "plurals":
        items = {
            item.get("quantity"): _item(file, _entry(file, key, item, note), item)
            for item in element.elements("item")
        }
        if items.keys() - PLURAL_CATEGORIES:
            raise malformed(element.line, f"the plural {key[:60]} has an unknown quantity")
        if "other" in items:
            yield Plural(key, items, keep_zero=False)
        else:
            yield from (replace(item.entry, key=f"{key}[{n}]") for n, item in items.items())
    elif key:  # Another kind of resource, which a translator may have set for the language.
        yield KeyedValue(f"{element.tag}/{key}", (element.start, element.end), None, _write)


def _item(file: Xml, entry: KeyedValue, item: Element) -> Item:
    found = _QUANTITY.search(file.text, item.start, item.inner_start)
    if not found:
        raise malformed(item.line, "a plural's item has no quantity")
    return Item(entry, found.span(1), (item.start, item.end))


def _entry(file: Xml, key: str, element: Element, note: str) -> KeyedValue:
    if element.self_closing:
        span = (element.end - 2, element.end)
        closing = f"</{element.tag}>"
        return KeyedValue(
            key, span, Masked(""), lambda m: f">{_write(m)}{closing}", setting="empty"
        )
    entry = KeyedValue(key, (element.inner_start, element.inner_end), None, _write, note)
    entry.printf = element.get("formatted") != "false"
    if not _REFERENCE.fullmatch(file.content(element)):
        entry.masked = _Reader(file).read(element)
    cdata = any(isinstance(node, Text) and node.kind == "cdata" for node in element.children)
    entry.write = partial(_write, bare={*_BARE_TAG.findall(element.text)}, cdata=cdata)
    return entry


class _Reader:
    """Reads a value as aapt does: escapes, quotes, and white space that collapses outside them."""

    def __init__(self, file: Xml) -> None:
        self._file, self._builder = file, MaskBuilder()
        self._quoted = self._started = self._space = False

    def read(self, element: Element) -> Masked:
        self._children(element)
        masked = self._builder.build()
        return Masked(well_formed(masked.text), masked.masks)

    def _children(self, element: Element) -> None:
        file, builder = self._file, self._builder
        for node in element.children:
            if isinstance(node, Text) and node.kind in {"text", "cdata"}:
                self._text(node.text)
            elif isinstance(node, Text):
                if node.kind == "entity":
                    self._flush()
                    builder.single(file.raw(node), "placeholder")
            elif node.name == "g":
                self._flush()
                builder.single(file.raw(node), "placeholder", node.text)
            elif node.self_closing:
                self._flush()
                builder.single(file.raw(node))
            else:
                self._flush()
                builder.open(file.start_tag(node), node.tag)
                self._children(node)
                self._flush()
                builder.close(file.end_tag(node), node.tag)

    def _text(self, text: str) -> None:
        for found in _PIECE.finditer(text):
            code, escaped, quote, space = found.groups()
            if quote:
                self._quoted = not self._quoted
            elif space and not self._quoted:
                self._space = self._started
            else:
                self._flush()
                plain = {"n": "\n", "t": "\t"}.get(escaped, escaped) if escaped else found[0]
                self._builder.text(chr(int(code, 16)) if code else plain)

    def _flush(self) -> None:
        """Add a pending space. Collapsed white space counts only once something follows it."""
        if self._space:
            self._builder.text(" ")
        self._started, self._space = True, False


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], f"\\u{ord(found[0]):04X}"), text)


def _escape_ends(written: str) -> str:
    """Return the text with outer spaces and a leading `@` or `?` escaped.

    Android would drop the spaces, and take the sign for a reference.
    """
    return re.sub(r"\A(?=[@?])", r"\\", re.sub(r"\A | \Z", r"\\u0020", written))


def _write(masked: Masked, bare: Container[str] = (), cdata: bool = False) -> str:
    """Return a value as XML content. `bare` holds the source's tags that have bare quotes."""
    cdata = cdata and not any(mask.verbatim for mask in masked.masks)
    held = str if cdata else xml.escape
    masks = (
        replace(mask, value=held(mask.value), verbatim=True) if mask.value in bare else mask
        for mask in masked.masks
    )
    written = _escape_ends(Masked(masked.text, tuple(masks)).render(lambda t: held(_escape(t))))
    return f"<![CDATA[{xml.escape_cdata(written)}]]>" if cdata else written


def _outline(data: bytes) -> Outline:
    file = _parse(data)

    def block(element: Element) -> Block | None:
        if element.get("translatable").lower() == "false":
            return None
        names = (element.get(name) for name in ("name", "product", "quantity"))
        key = ":".join(filter(None, names))
        found = element_block(
            key, element, None if element.tag == "plurals" else file.content(element)
        )
        if element.tag not in ("string", "string-array", "plurals", "item"):
            found.key, found.optional = f"{element.tag}/{key}", True
        return found

    return xml_outline(file, block)


FORMAT = Format(read, "catalog", (".xml",), recognises=recognises, outline=_outline)
