"""Apple's `.strings` files: `/* comment */ "key" = "value";`."""

import re

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.catalogs.common.keyed import Catalog, KeyedValue, read_keyed
from perpend.formats.catalogs.common.sections import notes_from_comments
from perpend.formats.core.catalog import protect_also, well_formed
from perpend.formats.core.spans import line_at
from perpend.formats.outline import Block, Outline
from perpend.masks import Masked
from perpend.system.storage import decode

# A substitution's own argument, a printf form that `protect` leaves, and automatic agreement.
PLACEHOLDER = re.compile(r"%arg|%[DUOCFaA](?![a-z])|\^\[|\]\(inflect: ?true\)")

_COMMENT = r"/\*(?:[^*]++|\*(?!/))*+\*/|//[^\r\n]*+"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_WORD = r'"(?:[^"\\]++|\\.)*+"|[\w$:.-][\w$:./-]*+'
_PAIR = re.compile(rf"({_WORD})(?:{_GAP}={_GAP}({_WORD}))?{_GAP};", re.DOTALL)
_LEAD = re.compile(rf"(?:\s++|({_COMMENT}))*+")
_ESCAPE = re.compile(r"\\(?:[Uu]([0-9A-Fa-f]{4})|([0-7]{1,3})|(.))", re.DOTALL)
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_ESCAPES = str.maketrans(
    {chr(code): f"\\U{code:04X}" for code in range(32)}
    | {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
)


def read(data: bytes, reading: Reading) -> Document:
    return read_keyed(_parse(data), reading, _parse)


def _parse(data: bytes) -> Catalog:
    decoded = decode(data)
    text, at = decoded.text, 0
    entries, gaps = [], []
    while (lead := _LEAD.match(text, at)) and lead.end() < len(text):
        pair = _PAIR.match(text, lead.end())
        if not pair:
            cause = 'expected "key" = "value"; with its quotes, comments and semicolon closed'
            raise malformed(line_at(text, lead.end()), cause)
        entries.append(_entry(pair, lead))
        gaps.append(lead[0])
        at = pair.end()
    for entry, note in zip(entries, notes_from_comments(gaps, re.compile(_COMMENT)), strict=True):
        entry.note = note
    return Catalog(text, decoded.encode, entries, comment=re.compile(_COMMENT))


def _entry(pair: re.Match[str], lead: re.Match[str]) -> KeyedValue:
    masked = protect_also(_unquote(pair[2] or pair[1]), PLACEHOLDER)
    entry = KeyedValue(_unquote(pair[1]), pair.span(2), masked, _write)
    if not pair[2]:  # `"key";` is its own value.
        entry.span, entry.setting = (pair.end(1), pair.end(1)), "short"
        entry.write = lambda masked: f" = {_write(masked)}"
    # A comment belongs to the pair below it, unless it ends the line of the pair above.
    above = lead[1] and (lead.start() == 0 or "\n" in lead.string[lead.start() : lead.start(1)])
    entry.comment = (lead.start(1) if above else lead.end(), lead.end())
    return entry


def _unquote(word: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[3]:
            return _CONTROLS.get(found[3], found[3])
        return chr(int(found[1], 16) if found[1] else int(found[2], 8))

    return well_formed(_ESCAPE.sub(character, word[1:-1])) if word[0] == '"' else word


def _write(masked: Masked) -> str:
    return f'"{masked.render().translate(_ESCAPES)}"'


def _outline(data: bytes) -> Outline:
    catalog, blocks = _parse(data), []
    for entry in catalog.entries:
        assert isinstance(entry, KeyedValue) and entry.comment
        lead, start = entry.comment
        pair = _PAIR.match(catalog.text, start)
        blocks.append(
            Block(entry.key, start, pair.end() if pair else start, entry.masked, lead=lead)
        )
    return Outline(catalog.text, blocks, catalog.encode)


FORMAT = Format(read, "catalog", (".strings",), outline=_outline)
