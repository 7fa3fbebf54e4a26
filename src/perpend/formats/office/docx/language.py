"""The language and the writing direction of a DOCX part."""

import re
from collections.abc import Iterator

from perpend.formats.base import splice
from perpend.formats.core import xml
from perpend.formats.core.spans import Edit
from perpend.languages import Language

_LANG = re.compile(r"<w:lang\s[^<>]*>")
# The schema fixes the order of a paragraph's properties.
_AFTER_BIDI = (
    "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc "
    "textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange"
)
_BEFORE_TABLE_DIRECTION = ("tblStyle", "tblpPr", "tblOverlap")
_TWINS = {"b": "bCs", "i": "iCs", "sz": "szCs"}
"""Word formats Arabic, Hebrew, Indic and Thai letters by the second of each pair."""
_COMPLEX_LETTER = re.compile("[\u0590-\u0fff\u1780-\u17ff]")
_COMPLEX_SCRIPTS = "Beng Deva Gujr Guru Khmr Knda Laoo Mlym Orya Sinh Taml Telu Thai Tibt"


def set_language(text: str, target: Language, was_complex: bool) -> str:
    """Return a part's XML with the target's language and direction."""
    to_complex = target.rtl or target.script in _COMPLEX_SCRIPTS.split()
    if to_complex or was_complex or "<w:bidi" in text:
        file = xml.parse(text.encode())
        edits = [
            *_paragraph_direction_edits(file.root, target),
            *_table_direction_edits(file.root, target),
        ]
        for properties in file.root.descendants("rPr") if to_complex != was_complex else ():
            edits += script_edits(file, properties, to_complex=to_complex)
        text = splice(text, edits)
    return _set_language_tags(text, target)


def is_complex(text: str) -> bool:
    """Return whether most letters are of the scripts that Word calls complex."""
    return 2 * len(_COMPLEX_LETTER.findall(text)) > sum(map(str.isalpha, text))


def script_edits(file: xml.Xml, properties: xml.Element, *, to_complex: bool) -> Iterator[Edit]:
    """Yield the edits that carry weight, slant and size from one kind of script to the other."""
    for pair in _TWINS.items():
        source, name = pair if to_complex else pair[::-1]
        shown, old = properties.find(source), properties.find(name)
        new = file.raw(shown).replace(shown.tag, f"w:{name}") if shown else ""
        if old and (shown or to_complex):
            yield old.start, old.end, new
        elif shown:
            at = shown.end if to_complex else shown.start
            yield at, at, new


def _table_direction_edits(root: xml.Element, target: Language) -> Iterator[Edit]:
    """Yield the edits that put a table's first column on the side where the new text starts."""
    for settings in (each for table in root.descendants("tbl") for each in table.elements("tblPr")):
        new = "<w:bidiVisual/>" if target.rtl else ""
        if old := settings.find("bidiVisual"):
            yield old.start, old.end, new
        elif settings.self_closing and new:
            yield settings.start, settings.end, f"<w:tblPr>{new}</w:tblPr>"
        elif new:
            earlier = settings.elements(*_BEFORE_TABLE_DIRECTION)
            at = earlier[-1].end if earlier else settings.inner_start
            yield at, at, new


def _set_language_tags(text: str, target: Language) -> str:
    """Return the XML with the target's tag.

    Word keeps one language for Latin text, one for East Asian, and one for right-to-left.
    """
    asian = target.script in ("Hans", "Hant", "Jpan", "Kore")
    names = ["w:val"]
    if target.rtl:
        names.append("w:bidi")
    if asian:
        names.append("w:eastAsia")

    def retag(found: re.Match[str]) -> str:
        tag = found[0]
        for name in names:
            tag = xml.with_attribute(tag, name, target.tag)
        return tag

    return _LANG.sub(retag, text)


def _paragraph_direction_edits(root: xml.Element, target: Language) -> Iterator[Edit]:
    """Yield the edits that give paragraphs the direction of the target's script."""
    for paragraph in root.descendants("p"):
        if paragraph.tag != "w:p" or paragraph.self_closing:
            continue
        properties = paragraph.find("pPr")
        if properties and (bidi := properties.find("bidi")):
            yield bidi.start, bidi.end, "<w:bidi/>" if target.rtl else ""
        elif target.rtl and properties and not properties.self_closing:
            later = properties.elements(*_AFTER_BIDI.split())
            at = later[0].start if later else properties.inner_end
            yield at, at, "<w:bidi/>"
        elif target.rtl:
            span = (
                (properties.start, properties.end) if properties else (paragraph.inner_start,) * 2
            )
            yield span[0], span[1], "<w:pPr><w:bidi/></w:pPr>"
