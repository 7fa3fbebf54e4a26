"""The fonts that a PDF brings along: what their codes say, and how they look."""

import logging
import re
import unicodedata
from decimal import Decimal
from itertools import islice
from statistics import median
from typing import Any, NamedTuple, Self

import pikepdf
from pdfminer.pdffont import PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdftypes import PDFStream
from pdfminer.psparser import LIT

from perpend.formats.pdf.reading.specimens import LETTERS, measure_font

logging.getLogger("pdfminer").addHandler(logging.NullHandler())

_BOLD = re.compile(
    r"bold|black|heavy|demi|medi(?!um)|^(?:cm|sf)(?:ss)?bx|^cmb\d|-(?:bd|blk|hv)|libertinetb|\.b$"
)
_MEDIUM = re.compile("medium|-(?:md|med)(?:cn|it)*$")
_ITALIC = re.compile(r"ital|obli|^(?:cm|sf)(?:bx)?(?:ti|sl)|-\w*it$|libertinetb?i$|\.i$")
_SERIF = re.compile(
    "times|(?<!sans)serif|nimbusrom|^(?:cm|sf)(?!ss)[a-z]+\\d|lmroman|georgia|garamond|cambria"
    "|palat|pallad|book(?:man|antiqua)|minion|libertin|charter|utopia|century(?!gothic)|baskerv"
    "|mincho|song|simsun|melior|ionic|caslon|bodoni|didot|sabon|schoolbook|constantia|termes|stix"
    "|merriweather|lora|playfair|crimson|goudy|bembo|slab|rockwell|batang|tinos|caladea|miller"
)
_SANS = re.compile(
    "sans|arial|helvet|calibri|verdana|tahoma|segoe|gothic|grotes|roboto|lato|myriad|frutiger"
    "|univers|futura|avenir|gill|trebuc|aptos|carlito|nimbussan|^(?:cm|sf)ss|montserrat|gotham"
)
_CODE = re.compile("mono(?!type)|courier|consol|menlo|nimbusmon|^(?:cm|sf|tx)i?tt|(?<!uni)code")
_MATH = re.compile("math|^(?:cm|lm|tx|px|rtx)(?:mi|sy|ex|bsy)|^ms[ab]m|^eu[fs]m|symbol|^rsfs")
_PICTURES = re.compile("ding|awesome|(?<!lex)icon|marvosym|barcode|3of9|code(?:39|128)|micr(?!o)")
_UNKNOWN = re.compile(
    "[\0-\x08\x0e-\x1f\ud800-\uf8ff\ufffd\U0001f000-\U0001faff\U000f0000-\U0010ffff]"
)
"""Control codes, private codes and emoji, which only the file's own font can show."""
_LIGATURE = re.compile(rb"/(?:[A-Za-z](?:_[a-z])+|ff?[il]|ff)")
_DEPTH = 8
_SERIF_FLAG, _ITALIC_FLAG, _BOLD_FLAG = 1 << 1, 1 << 6, 1 << 18
_USUAL_WIDTH = 0.52
_PLAINLY_NAMED = re.compile("^(?:arial|helvetica|times|calibri|cambria|nimbus|cm|sf|lm|liberation)")
"""Families whose names tell all."""


class Face(NamedTuple):
    family: str = ""
    bold: bool = False
    italic: bool = False
    serif: bool = False
    code: bool = False
    math: bool = False
    medium: bool = False

    @classmethod
    def of(cls, font: Any) -> Self:
        """Return the look that a font's name tells, or else its descriptor."""
        about = font.get("/DescendantFonts", [font])[0].get("/FontDescriptor", {})
        name = str(font.get("/BaseFont", about.get("/FontName", "")))
        name = re.sub(r"^/(?:[A-Z]{6}\+)?|\s|-Identity-H$", "", name).lower()
        flags = int(about.get("/Flags", 0))
        weight = about.get("/FontWeight")
        heavy = flags & _BOLD_FLAG or (isinstance(weight, int | Decimal) and weight >= 600)
        return cls(
            re.split("[-,]|ps(?=-|mt|$)|mt$", name)[0],
            bool(_BOLD.search(name) or heavy),
            bool(_ITALIC.search(name) or flags & _ITALIC_FLAG),
            bool(_SERIF.search(name) or (flags & _SERIF_FLAG and not _SANS.search(name))),
            bool(_CODE.search(name)),
            bool(_MATH.search(name) or _PICTURES.search(name)),
            bool(_MEDIUM.search(name)),
        )


Sign = tuple[bytes, str, float]
"""A glyph's code, its text, and its width in units of the font's size. Unknown text is empty."""


class Decoder:
    """Reads the strings of one font."""

    def __init__(self, font: Any) -> None:
        self.face = Face.of(font)
        self._font = PDFResourceManager().get_font(None, _for_pdfminer(font, _DEPTH))
        self.vertical = self._font.is_vertical()
        self._code_size = 2 if self._font.is_multibyte() else 1
        self._ligatures = _find_ligatures(font)
        self._known: dict[int, Sign] = {}
        self._simple = self._code_size == 1 or "Identity" in repr(font.get("/Encoding"))
        self.em = 1.0
        """Its letters' size over the size that it is set in. Only a drawn font has its own."""
        if font.get("/Subtype") == "/Type3":
            widths = [abs(self._font.char_width(id)) for id in range(256)]
            usual = median([width for width in widths if width] or [_USUAL_WIDTH])
            self.em = 1.0 if 0.3 < usual < 1.3 else usual / _USUAL_WIDTH
            self.face = self.face._replace(serif=self.face.serif or not self.face.family)
        elif self._simple and not (self.face.math or _PLAINLY_NAMED.search(self.face.family)):
            self.face = self._measure(font)

    def _measure(self, font: Any) -> Face:
        """Return the font's look, completed by the widths and the shapes of its letters."""
        ids = (id for id in islice(self._font.widths, 300) if isinstance(id, int))
        signs = {text: (code, width) for code, text, width in map(self._sign, ids) if width}
        widths = {signs[letter][1] for letter in "iIlmMwWeE" if letter in signs}
        varied = signs.keys() & set("iIl") and signs.keys() & set("mMwW")
        # A font for Chinese or Japanese has Latin letters of one width, too.
        typed = bool(varied) and len(widths) == 1 and self._code_size == 1
        face = self.face._replace(code=self.face.code or typed)
        letters = [(letter, signs[letter][0]) for letter in LETTERS if letter in signs]
        seen = measure_font(font, letters) if letters and font.is_indirect else None
        if not seen:
            return face
        named = _SERIF.search(face.family) or _SANS.search(face.family)
        return face._replace(
            serif=face.serif if named or seen.serif is None else seen.serif,
            bold=face.bold or (seen.bold and not face.medium),
            italic=face.italic or seen.italic,
        )

    def signs(self, string: bytes) -> list[Sign]:
        known = self._known
        ids = string if self._code_size == 1 else list(self._font.decode(string))
        signs = [known.get(id) or self._sign(id) for id in ids]
        if self._simple:
            return signs
        if len(ids) * 2 != len(string):  # Codes of mixed lengths are not told apart.
            return [(string, "".join(each[1] for each in signs), sum(each[2] for each in signs))]
        return [(string[2 * at : 2 * at + 2], *each[1:]) for at, each in enumerate(signs)]

    def _sign(self, id: int) -> Sign:
        try:
            text = self._ligatures.get(id) or self._font.to_unichr(id)
        except PDFUnicodeNotDefined:
            text = ""
        if getattr(self._font, "cid2unicode", {}).get(id) == text.upper():
            text = text.upper()  # A capital that a style made is listed as the letter it was.
        text = re.sub("[\ufb00-\ufb06]", lambda f: unicodedata.normalize("NFKC", f[0]), text)
        if _PICTURES.search(self.face.family) and text.isascii() and not text.isspace():
            text = ""  # Such a font puts its pictures at the codes of letters.
        if self.face.family.startswith(("cm", "sf")):
            text = text.replace("↵", "ff")  # So macOS names this ligature of TeX's fonts.
        if "rupee" in self.face.family:
            text = text.replace("`", "₹")
        self._known[id] = (
            (id & 0xFFFF).to_bytes(2)[-self._code_size :],
            _UNKNOWN.sub("", text),
            self._font.char_width(id),
        )
        return self._known[id]


def _find_ligatures(font: Any) -> dict[int, str]:
    """Return each ligature's letters by its code. A font's own table may give only the last."""
    encoding, found, id = font.get("/Encoding"), {}, 0
    for each in (
        encoding.get("/Differences", ()) if isinstance(encoding, pikepdf.Dictionary) else ()
    ):
        if isinstance(each, int):
            id = each
            continue
        if isinstance(each, pikepdf.Name) and _LIGATURE.fullmatch(each.unparse()):
            found[id] = str(each)[1:].replace("_", "")
        id += 1
    return found


def _for_pdfminer(value: Any, depth: int) -> Any:
    if isinstance(value, int):
        return value
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, pikepdf.Name):
        return LIT(str(value)[1:])
    if isinstance(value, pikepdf.String):
        return bytes(value)
    if isinstance(value, pikepdf.Array):
        return [_for_pdfminer(each, depth - 1) for each in value.as_list()] if depth else []
    if isinstance(value, pikepdf.Dictionary | pikepdf.Stream):
        skipped = ("/CharProcs", "/Resources", "/Filter", "/DecodeParms", "/FontFile3", "/CIDSet")
        items = [(k, v) for k, v in value.items() if k not in skipped] if depth else []
        fields = {key[1:]: _for_pdfminer(each, depth - 1) for key, each in items}
        return (
            PDFStream(fields, value.read_bytes()) if isinstance(value, pikepdf.Stream) else fields
        )
    return value
