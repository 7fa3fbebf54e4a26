"""The fonts that a PDF brings along: what their codes say, and how they look."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pikepdf
from pdfminer.pdffont import PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdftypes import PDFStream
from pdfminer.psparser import LIT

logging.getLogger("pdfminer").addHandler(logging.NullHandler())

_BOLD = re.compile("bold|black|heavy|demi|medi(?!um)|^(?:cm|sf)(?:ss)?bx|^cmb\\d")
_ITALIC = re.compile("ital|obli|^(?:cm|sf)(?:bx)?(?:ti|sl)|-(?:bold)?it$")
_SERIF = re.compile(
    "times|(?<!sans)serif|roman|nimbusrom|^(?:cm|sf)(?!ss)|georgia|garamond|cambria|palat|pallad"
    "|book(?:man|antiqua)|minion|libertin|charter|utopia|century|baskerv|mincho|song|simsun"
)
_CODE = re.compile("mono(?!type)|courier|consol|menlo|nimbusmon|^(?:cm|sf|tx)i?tt|code")
_MATH = re.compile("math|^(?:cm|lm|tx|px|rtx)(?:mi|sy|ex|bsy)|^ms[ab]m|^eu[fs]m|symbol|dingbat")
_UNKNOWN = re.compile("[\0-\x08\ud800-\uf8ff\U0001f000-\U0001faff\U000f0000-\U0010ffff]")
"""Control codes, private codes and emoji, which only the file's own font can show."""
_DEPTH = 8


def key_of(font: pikepdf.Object) -> tuple[int, int] | bytes:
    """What finds the font in another opening of the same file."""
    return font.objgen if font.is_indirect else font.unparse()


class Face:
    def __init__(self, font: pikepdf.Object) -> None:
        self.key = key_of(font)
        self._font = PDFResourceManager().get_font(None, _for_pdfminer(font, _DEPTH))
        name = re.sub(r"^/(?:[A-Z]{6}\+)?|\s", "", str(font.get("/BaseFont", ""))).lower()
        self.bold, self.italic, self.serif, self.code, self.math = (
            bool(pattern.search(name)) for pattern in (_BOLD, _ITALIC, _SERIF, _CODE, _MATH)
        )
        self.vertical = self._font.is_vertical()
        self._known: dict[int, tuple[str, float]] = {}

    def glyphs(self, string: bytes) -> Iterator[tuple[bytes, str, float]]:
        """Each glyph's code, its text, and its width in ems. Unknown text is empty."""
        ids = list(self._font.decode(string))
        size = 2 if self._font.is_multibyte() else 1
        if len(ids) * size != len(string):  # Codes of mixed lengths are not told apart.
            known = list(map(self._glyph, ids))
            yield string, "".join(text for text, _ in known), sum(width for _, width in known)
            return
        for at, id in enumerate(ids):
            yield string[at * size : (at + 1) * size], *self._glyph(id)

    def _glyph(self, id: int) -> tuple[str, float]:
        if id not in self._known:
            try:
                text = self._font.to_unichr(id)
            except PDFUnicodeNotDefined:
                text = ""
            text = re.sub("[\ufb00-\ufb06]", lambda f: unicodedata.normalize("NFKC", f[0]), text)
            self._known[id] = _UNKNOWN.sub("", text), self._font.char_width(id)
        return self._known[id]


def _for_pdfminer(value: Any, depth: int) -> Any:
    if isinstance(value, pikepdf.Name):
        return LIT(str(value)[1:])
    if isinstance(value, pikepdf.String):
        return bytes(value)
    if isinstance(value, pikepdf.Array):
        return [_for_pdfminer(each, depth - 1) for each in value.as_list()] if depth else []
    if isinstance(value, pikepdf.Dictionary | pikepdf.Stream):
        skipped = ("/CharProcs", "/Resources", "/Filter", "/DecodeParms")
        items = [(k, v) for k, v in value.items() if k not in skipped] if depth else []
        fields = {key[1:]: _for_pdfminer(each, depth - 1) for key, each in items}
        return (
            PDFStream(fields, value.read_bytes()) if isinstance(value, pikepdf.Stream) else fields
        )
    return float(value) if isinstance(value, Decimal) else value
