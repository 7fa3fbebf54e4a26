"""The fonts that new text is set in: found on the system, shaped by HarfBuzz, embedded in part."""

import os
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import pikepdf
import uharfbuzz as hb
from pikepdf import Dictionary, Name

from perpend.errors import InputError
from perpend.languages import Language

_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.fonts",
    "~/.local/share/fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    "$WINDIR/Fonts",
)
_SERIF = ("Liberation Serif", "Times New Roman", "Noto Serif", "DejaVu Serif")
_SANS = ("Liberation Sans", "Arial", "Noto Sans", "DejaVu Sans")
_MONO = ("Liberation Mono", "Courier New", "Noto Sans Mono", "DejaVu Sans Mono")
_FAMILIES = {"serif": (*_SERIF, *_SANS), "sans": (*_SANS, *_SERIF), "mono": (*_MONO, *_SANS)}
# The same Han character is drawn differently in each.
_REGIONS = {"Hans": " SC", "Hant": " TC", "Jpan": " JP", "Kore": " KR"}
_UNSEEN = re.compile("[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f]")
_PAIRS_IN_A_RANGE = 100


class Shaped(NamedTuple):
    """One glyph, measured in ems."""

    id: int
    text: str
    advance: float
    across: float
    up: float


class Font:
    def __init__(self, face: hb.Face) -> None:
        self.face = face
        self.family, style = (face.get_name(id) or "" for id in (1, 2))
        self.bold, self.italic = "Bold" in style, bool(re.search("Italic|Oblique", style))
        self._widths: dict[str, float] = {}
        self._lacking = set[str]()

    @cached_property
    def _font(self) -> hb.Font:
        return hb.Font(self.face)

    def has(self, text: str) -> bool:
        for sign in set(text) - self._widths.keys():
            id = self._font.get_nominal_glyph(ord(sign))
            self._widths[sign] = self.width(id) / 1000 if id else 0 if _UNSEEN.match(sign) else -1
            if self._widths[sign] < 0:
                self._lacking.add(sign)
        return self._lacking.isdisjoint(text)

    def plain_width(self, text: str) -> float:
        """Return the text's width in ems, without shaping, or 0 if a letter is missing."""
        return sum(map(self._widths.__getitem__, text)) if self.has(text) else 0

    def shape(self, text: str, language: str, *, rtl: bool) -> tuple[Shaped, ...]:
        """Return the text's glyphs, from left to right."""
        buffer, em = hb.Buffer(), self.face.upem
        buffer.add_codepoints(list(map(ord, text)))
        buffer.direction, buffer.language = "rtl" if rtl else "ltr", language
        buffer.guess_segment_properties()
        hb.shape(self._font, buffer, {"liga": False})
        starts = sorted({each.cluster for each in buffer.glyph_infos})
        texts = {a: text[a:b] for a, b in zip(starts, [*starts[1:], len(text)], strict=True)}
        return tuple(
            Shaped(
                info.codepoint,
                texts.pop(info.cluster, "") if at.x_advance else "",
                at.x_advance / em,
                at.x_offset / em,
                at.y_offset / em,
            )
            for info, at in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
        )

    def width(self, id: int) -> int:
        """Return a glyph's width in thousandths of an em."""
        return round(1000 * float(self._font.get_glyph_h_advance(id) / self.face.upem))

    def embed(self, pdf: pikepdf.Pdf, texts: dict[int, str]) -> pikepdf.Object:
        """A font with just these glyphs, under their own ids."""
        wanted = hb.SubsetInput()
        wanted.glyph_set.update(texts.keys())
        wanted.flags = hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.NO_LAYOUT_CLOSURE
        program = pdf.make_stream(hb.subset(self.face, wanted).blob.data)
        name = Name("/PERPND+" + re.sub("[^A-Za-z0-9-]", "", self.face.get_name(6) or "Font"))
        box = [-500, -300, 1500, 1000]
        about = Dictionary(Type=Name.FontDescriptor, FontName=name, Flags=4, FontBBox=box)
        about.ItalicAngle, about.Ascent, about.Descent, about.CapHeight, about.StemV = (
            0,
            900,
            -200,
            700,
            80,
        )
        glyphs = Dictionary(Type=Name.Font, BaseFont=name, FontDescriptor=pdf.make_indirect(about))
        glyphs.CIDSystemInfo = Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0)
        glyphs.W = [each for id in sorted(texts) for each in (id, [self.width(id)])]
        if "glyf" in self.face.table_tags:
            glyphs.Subtype, glyphs.CIDToGIDMap = Name.CIDFontType2, Name.Identity
            glyphs.FontDescriptor.FontFile2 = program
        else:
            glyphs.Subtype, program.Subtype = Name.CIDFontType0, Name.OpenType
            glyphs.FontDescriptor.FontFile3 = program
        font = Dictionary(
            Type=Name.Font, Subtype=Name.Type0, BaseFont=name, Encoding=Name("/Identity-H")
        )
        font.DescendantFonts, font.ToUnicode = (
            [pdf.make_indirect(glyphs)],
            pdf.make_stream(_to_unicode(texts)),
        )
        return font


class Fonts:
    """The user's font first, then the system's."""

    def __init__(self, own: Path | None, language: Language | None) -> None:
        self._own = list(_fonts_in(own)) if own else []
        if own and not self._own:
            raise InputError(f"{own} is not a font.", "Give --font a TrueType or OpenType file.")
        self.language = language
        self._ranked = cache(self._rank_fonts)

    def for_text(self, text: str, family: str, bold: bool, italic: bool) -> Font | None:
        return next((font for font in self._ranked(family, bold, italic) if font.has(text)), None)

    def width(self, text: str, family: str, bold: bool, italic: bool) -> float:
        """Return the text's width in ems in the preferred font, or 0 if that lacks a letter."""
        ranked = self._ranked(family, bold, italic)
        return ranked[0].plain_width(text) if ranked else 0

    def missing(self, sign: str) -> InputError:
        return InputError(
            f"No font on this machine has {sign!r}, which the new text needs.",
            hint="Install the Noto fonts (on Debian: fonts-noto-core and fonts-noto-cjk), or name "
            "a file with --font. The replies are cached.",
        )

    def _rank_fonts(self, family: str, bold: bool, italic: bool) -> list[Font]:
        families, serif = _FAMILIES[family], family == "serif"
        region = _REGIONS.get(self.language.script if self.language else "", "\0")

        def rank(font: Font) -> tuple[int, ...]:
            name = font.family
            return (
                families.index(name) if name in families else len(families),
                "Mono" in name,
                not name.startswith("Noto"),
                ("Serif" in name) != serif,
                region not in name,
                len(name),
                font.bold != bold,
                font.italic != italic,
            )

        return sorted(self._own, key=rank) + sorted(_system_fonts(), key=rank)


@cache
def _system_fonts() -> list[Font]:
    folders = (Path(os.path.expandvars(each)).expanduser() for each in _FOLDERS)
    files = (path for folder in folders for path in sorted(folder.rglob("*.[oOtT][tT][fFcC]")))
    return [font for path in files for font in _fonts_in(path)]


def _fonts_in(path: Path) -> Iterator[Font]:
    """Yield the fonts of a file that have outlines. A font of emoji has pictures."""
    if not (path.is_file() and os.access(path, os.R_OK) and path.stat().st_size):
        return
    blob = hb.Blob.from_file_path(path)
    for index in range(hb.Face(blob).count):
        face = hb.Face(blob, index)
        if {"glyf", "CFF "} & {*face.table_tags} and "sbix" not in face.table_tags:
            yield Font(face)


def _to_unicode(texts: dict[int, str]) -> bytes:
    """Return the ToUnicode map, which lets a reader search and copy the text."""
    pairs = [f"<{id:04x}> <{t.encode('utf-16-be').hex()}>" for id, t in sorted(texts.items()) if t]
    groups = (pairs[at : at + _PAIRS_IN_A_RANGE] for at in range(0, len(pairs), _PAIRS_IN_A_RANGE))
    lines = [
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
        "1 begincodespacerange <0000> <ffff> endcodespacerange",
        *(line for each in groups for line in (f"{len(each)} beginbfchar", *each, "endbfchar")),
        "endcmap CMapName currentdict /CMap defineresource pop end end",
    ]
    return "\n".join(lines).encode()
