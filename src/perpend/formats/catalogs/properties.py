"""Java's `.properties` files, with the arguments and apostrophes of `MessageFormat`."""

import re
from dataclasses import replace
from functools import partial

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.catalogs.common.accesskeys import read_with_access_keys
from perpend.formats.catalogs.common.keyed import Catalog, KeyedValue
from perpend.formats.catalogs.common.sections import notes_from_comments
from perpend.formats.core.catalog import well_formed
from perpend.formats.core.spans import line_at
from perpend.formats.outline import Block, Outline
from perpend.formats.syntax.messageformat import quotes_apostrophes, read_message, write_message
from perpend.masks import Masked, protect
from perpend.system.storage import Decoded, decode

_COMMENT = r"[#!][^\r\n]*+"
_GOES_ON = r"\\(?:\r\n?|\n)[ \t\f]*+"
_GAP = rf"(?:[ \t\f]|{_GOES_ON})*+"
_ENTRY = re.compile(
    rf"""(?P<comment>(?:[ \t\f]*+{_COMMENT}(?:\r\n?|\n|\Z))*+) [ \t\f]*+
         (?P<key>(?:{_GOES_ON}|\\.|[^=: \t\f\r\n\\])*+) (?P<sign>{_GAP}[=:]?{_GAP})
         (?P<value>(?:{_GOES_ON}|\\.?|[^\r\n\\])*+) (?:\r\n?|\n|\Z)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rf"{_GOES_ON}|\\(?:u([0-9A-Fa-f]{{4}})|(.?))")
_CONTROLS = dict(zip("fnrt", "\f\n\r\t", strict=True))
_ESCAPES = {control: f"\\{letter}" for letter, control in _CONTROLS.items()} | {"\\": "\\\\"}
_ARGUMENT = re.compile(r"\{\d")


def read(data: bytes, reading: Reading) -> Document:
    """Return the document of a `.properties` file.

    New text is escaped to ASCII, which every Java reads, unless the files show UTF-8.
    """
    source = _decode(data)
    shown = (
        _decode(reading.previous) if reading.previous and not reading.previous.isascii() else source
    )
    escaped = shown.text.isascii() or shown.encoding == "latin-1"

    def encode(text: str) -> bytes:
        if shown.encoding == "latin-1":
            return _as_escapes("[^\0-\xff]", text).encode("latin-1")
        return text.encode() if source.encoding == "latin-1" else source.encode(text)

    def parse(data: bytes) -> Catalog:
        return replace(_catalog(_decode(data).text, escaped), encode=encode)

    catalog = replace(_catalog(source.text, escaped), encode=encode)
    return read_with_access_keys(catalog, reading, parse)


def _decode(data: bytes) -> Decoded:
    """Return the decoded file. As in Java, what is not UTF-8 is Latin-1."""
    decoded = decode(data)
    return Decoded(data.decode("latin-1"), "latin-1") if decoded.legacy else decoded


def _catalog(text: str, escaped: bool) -> Catalog:
    entries = []
    lines = [found for found in _ENTRY.finditer(text) if found["key"] or found["value"]]
    ends = [0, *(found.end("value") for found in lines)]
    gaps = [text[end : found.start("key")] for end, found in zip(ends, lines, strict=False)]
    for found, note in zip(lines, notes_from_comments(gaps, re.compile(_COMMENT)), strict=True):
        value = _unescape(found, "value")
        message = bool(_ARGUMENT.search(value))
        doubles = message and quotes_apostrophes(value)
        write = partial(_write, "" if found["sign"] else "=", doubles, escaped)
        masked = read_message(value) if message else protect(value)
        entry = KeyedValue(_unescape(found, "key"), found.span("value"), masked, write, note)
        entry.comment, entry.setting = (
            found.span("comment"),
            found["sign"].strip() or bool(found["sign"]),
        )
        entries.append(entry)
    return Catalog(text, str.encode, entries, comment=re.compile(rf"(?<![^\r\n]){_COMMENT}"))


def _unescape(entry: re.Match[str], group: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[2] == "u":
            line = line_at(entry.string, entry.start(group))
            raise malformed(line, r"\u needs four hexadecimal digits")
        return chr(int(found[1], 16)) if found[1] else _CONTROLS.get(found[2], found[2] or "")

    return well_formed(_ESCAPE.sub(character, entry[group]))


def _write(sign: str, doubles: bool, escaped: bool, masked: Masked) -> str:
    text = write_message(masked) if doubles else masked.render()
    text = re.sub(r"\A(?=[ =:])", r"\\", text.translate(str.maketrans(_ESCAPES)))
    return sign + _as_escapes("[^ -~]" if escaped else "[\0-\x1f\x7f-\x9f\ufeff]", text)


def _as_escapes(pattern: str, text: str) -> str:
    return re.sub(
        pattern, lambda f: "\\u" + f[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u"), text
    )


def _outline(data: bytes) -> Outline:
    decoded = _decode(data)
    blocks = [
        Block(
            _unescape(e, "key"),
            e.start("key"),
            e.end("value"),
            _unescape(e, "value"),
            lead=e.start(),
        )
        for e in _ENTRY.finditer(decoded.text)
        if e["key"] or e["value"]
    ]
    latin = decoded.encoding == "latin-1"
    return Outline(
        decoded.text, blocks, partial(str.encode, encoding="latin-1") if latin else decoded.encode
    )


FORMAT = Format(read, "catalog", (".properties",), outline=_outline)
