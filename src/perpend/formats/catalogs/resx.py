"""The string resources of .NET: `.resx` and `.resw`."""

import re
from functools import partial

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.catalogs.common.keyed import Catalog, KeyedValue, read_keyed
from perpend.formats.catalogs.common.outlines import element_block, xml_outline
from perpend.formats.core import xml
from perpend.formats.core.catalog import protect_also
from perpend.formats.core.xml import Element, Xml
from perpend.formats.outline import Block, Outline
from perpend.masks import Masked, protect

_ARGUMENT = re.compile(r"\{\d+(?:,\s*-?\d+)?(?::[^{}]*)?\}")
# What a form's designer stores as strings, and no user reads.
_DESIGN = re.compile(r"^>>|\.(?:Image|SelectedImage)Key$|\.(?:Mask|Name|Tag)$")


def read(data: bytes, reading: Reading) -> Document:
    return read_keyed(_parse(data), reading, _parse)


def _parse(data: bytes) -> Catalog:
    file = xml.parse(data)
    if file.root.tag != "root":
        raise malformed(file.root.line, "a .NET resource file starts with <root>")
    return Catalog(file.text, file.encode, [_entry(file, e) for e in file.root.elements("data")])


def _entry(file: Xml, data: Element) -> KeyedValue:
    key, value, comment = data.get("name"), data.find("value"), data.find("comment")
    typed = data.get("mimetype") or not data.get("type", "System.String").startswith(
        "System.String"
    )
    if typed or value is None:  # A size or an image, which a translator may have set.
        return KeyedValue(key, (data.start, data.end), None, Masked.render, setting="whole")
    formats = bool(_ARGUMENT.search(value.text))
    note = comment.text if comment else ""
    masked = protect_also(value.text, _ARGUMENT) if formats else protect(value.text)
    if formats:
        masked = Masked(re.sub(r"([{}])\1", r"\1", masked.text), masked.masks)
    entry = KeyedValue(key, (value.start, value.end), masked, partial(_write, file, formats), note)
    entry.translatable, entry.printf = not (_DESIGN.search(key) or "{Locked}" in note), False
    entry.setting = "value"
    return entry


def _write(file: Xml, formats: bool, masked: Masked) -> str:
    """Return the `<value>` element. With `formats`, braces are doubled for `string.Format`."""
    text = re.sub("[{}]", r"\g<0>\g<0>", masked.text) if formats else masked.text
    return f"<value>{file.escape(Masked(text, masked.masks).render())}</value>"


def _outline(data: bytes) -> Outline:
    file = xml.parse(data)

    def block(element: Element) -> Block | None:
        value = element.find("value") or element
        found = element_block(element.get("name"), element, value.text)
        found.optional = not (element.tag == "data" and _entry(file, element).masked)
        return found if element.tag == "data" else None

    return xml_outline(file, block)


FORMAT = Format(read, "catalog", (".resx", ".resw"), outline=_outline)
