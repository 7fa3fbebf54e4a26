"""Java's `.properties` files, with the arguments and apostrophes of `MessageFormat`."""

import re
from dataclasses import replace
from functools import partial

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.catalog import well_formed
from perpend.formats.keyed import Catalog, KeyedValue, read_keyed
from perpend.formats.patching import Block, Outline
from perpend.formats.spans import line_at
from perpend.masks import MaskBuilder, Masked, protect
from perpend.storage import Decoded, decode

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
_MESSAGE_PIECE = re.compile(
    r"""''|'(?P<quoted>[{}|][^']*+)' | (?P<markup><[A-Za-z][^<>]*+>|https?://\S++)
      | (?P<choice>\{\d+,\s*choice,[^{}#<]*+[#<]) | (?P<argument>\{\d+(?:,[^{}]*+)?\})
      | (?P<branch>\|[-\d.∞\s]++[#<]) | \}""",
    re.VERBOSE,
)


def read(data: bytes, reading: Reading) -> Document:
    """New text is escaped to ASCII, which every Java reads, unless the files show UTF-8."""
    source = _decode(data)
    shown = (
        _decode(reading.previous) if reading.previous and not reading.previous.isascii() else source
    )
    escaped = shown.text.isascii() or shown.encoding == "latin-1"

    def encode(text: str) -> bytes:
        if shown.encoding == "latin-1":
            return _as_escapes("[^\0-\xff]", text).encode("latin-1")
        return text.encode() if source.encoding == "latin-1" else source.encode(text)

    catalog = replace(_catalog(source.text, escaped), encode=encode)
    return read_keyed(catalog, reading, lambda old: _catalog(_decode(old).text, escaped))


def _decode(data: bytes) -> Decoded:
    """To Java, what is not UTF-8 is Latin-1."""
    decoded = decode(data)
    return Decoded(data.decode("latin-1"), "latin-1") if decoded.legacy else decoded


def _catalog(text: str, escaped: bool) -> Catalog:
    entries = []
    for found in _ENTRY.finditer(text):
        if not (found["key"] or found["value"]):
            continue
        value = _unescaped(found, "value")
        message = bool(_ARGUMENT.search(value))
        doubles = message and "'" not in _MESSAGE_PIECE.sub("", value)
        write = partial(_write, "=" * (not found["sign"]), doubles, escaped)
        note = " ".join(line.strip(" \t#!") for line in found["comment"].splitlines())
        masked = _message(value) if message else protect(value)
        entry = KeyedValue(_unescaped(found, "key"), found.span("value"), masked, write, note)
        entry.comment, entry.setting = (
            found.span("comment"),
            found["sign"].strip() or bool(found["sign"]),
        )
        entries.append(entry)
    return Catalog(text, str.encode, entries, comment=re.compile(rf"(?<![^\r\n]){_COMMENT}"))


def _unescaped(entry: re.Match[str], group: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[2] == "u":
            line = line_at(entry.string, entry.start(group))
            raise malformed(line, r"\u needs four hexadecimal digits")
        return chr(int(found[1], 16)) if found[1] else _CONTROLS.get(found[2], found[2] or "")

    return well_formed(_ESCAPE.sub(character, entry[group]))


def _message(text: str) -> Masked:
    """A `choice` is a pair of masks around its branches."""
    builder, at, depth = MaskBuilder(), 0, 0
    for found in _MESSAGE_PIECE.finditer(text):
        builder.text(text[at : found.start()])
        at = found.end()
        if found["choice"]:
            depth += 1
            builder.open(found[0], "choice")
        elif found[0] == "}" and depth:
            depth -= 1
            builder.close(found[0], "choice")
        elif found["argument"] or (found["branch"] and depth):
            builder.single(found[0], "placeholder")
        else:
            builder.text(found["quoted"] or found["markup"] or found[0].replace("''", "'"))
    builder.text(text[at:])
    return builder.build()


def _write(sign: str, doubles: bool, escaped: bool, masked: Masked) -> str:
    whole = Masked(masked.text, tuple(replace(mask, verbatim=True) for mask in masked.masks))
    text = whole.render(_quoted if doubles else str)
    text = re.sub(r"\A(?=[ =:])", r"\\", text.translate(str.maketrans(_ESCAPES)))
    return sign + _as_escapes("[^ -~]" if escaped else "[\0-\x1f\x7f-\x9f\ufeff]", text)


def _quoted(text: str) -> str:
    """A brace beside an apostrophe cannot be quoted, so it becomes its full-width twin."""
    text = re.sub(r"(?<=')[{}]+|[{}]+(?=')", lambda f: f[0].translate({123: "｛", 125: "｝"}), text)
    return re.sub("[{}]+", r"'\g<0>'", text.replace("'", "''"))


def _as_escapes(pattern: str, text: str) -> str:
    return re.sub(
        pattern, lambda f: "\\u" + f[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u"), text
    )


def _outline(data: bytes) -> Outline:
    decoded = _decode(data)
    blocks = [
        Block(
            _unescaped(e, "key"),
            e.start("key"),
            e.end("value"),
            _unescaped(e, "value"),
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
