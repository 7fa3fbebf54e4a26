"""Apple's `.stringsdict` files: a property list of plural and width variants."""

from collections.abc import Iterator
from functools import partial

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.catalogs.common.keyed import Catalog, Item, KeyedValue, Plural, read_keyed
from perpend.formats.catalogs.strings import PLACEHOLDER
from perpend.formats.core import xml
from perpend.formats.core.catalog import protect_also
from perpend.formats.core.xml import Element, Xml
from perpend.formats.outline import Block, Outline
from perpend.languages import PLURAL_CATEGORIES
from perpend.masks import Masked

_FORMAT_KEY = "NSStringLocalizedFormatKey"


def read(data: bytes, reading: Reading) -> Document:
    return read_keyed(_parse(data), reading, _parse)


def _parse(data: bytes) -> Catalog:
    file = xml.parse(data)
    top = file.root.find("dict")
    if file.root.tag != "plist" or top is None:
        raise malformed(file.root.line, "a .stringsdict file is a <plist> that holds a <dict>")
    entries = [e for key, value in _pairs(top) for e in _entries(file, key.text, value, "")]
    return Catalog(file.text, file.encode, entries)


def _pairs(holder: Element) -> list[tuple[Element, Element]]:
    keys, values = holder.elements()[::2], holder.elements()[1::2]
    if len(keys) != len(values) or any(key.tag != "key" for key in keys):
        raise malformed(holder.line, "in this <dict>, not every <key> is followed by one value")
    return list(zip(keys, values, strict=True))


def _entries(file: Xml, path: str, holder: Element, note: str) -> Iterator[KeyedValue | Plural]:
    forms = {}
    for key, value in _pairs(holder) if holder.tag == "dict" else ():
        if value.tag == "dict":
            yield from _entries(file, f"{path}.{key.text}", value, note)
        elif key.text == _FORMAT_KEY:
            yield (whole := _entry(file, path, value, ""))
            note = f"Part of: {value.text}" if whole.masked and whole.masked.has_words else ""
        elif key.text in PLURAL_CATEGORIES:
            name = key.inner_start, key.inner_end
            forms[key.text] = Item(_entry(file, path, value, note), name, (key.start, value.end))
        elif not key.text.startswith("NSStringFormat"):
            yield _entry(file, f"{path}.{key.text}", value, note)
    if "other" in forms:
        yield Plural(path, forms)
    elif forms:
        raise malformed(holder.line, f"the plural {path[:60]} has no 'other' form")


def _entry(file: Xml, key: str, value: Element, note: str) -> KeyedValue:
    masked = protect_also(value.text, PLACEHOLDER) if value.tag == "string" else None
    return KeyedValue(key, (value.start, value.end), masked, partial(_write, file), note)


def _write(file: Xml, masked: Masked) -> str:
    return f"<string>{file.escape(masked.render())}</string>"


def _outline(data: bytes) -> Outline:
    def blocks(holder: Element) -> list[Block]:
        return [
            Block(key.text, key.start, value.end, children=blocks(value))
            if value.tag == "dict"
            else Block(key.text, key.start, value.end, value.text)
            for key, value in _pairs(holder)
        ]

    file = xml.parse(data)
    return Outline(file.text, blocks(file.root.elements("dict")[0]), file.encode)


FORMAT = Format(read, "catalog", (".stringsdict",), outline=_outline)
