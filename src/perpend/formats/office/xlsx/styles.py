"""How cells look, and the edits that wrap or turn them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from perpend.formats.core import xml
from perpend.formats.core.parts import child, is_on, number
from perpend.formats.core.spans import Edit
from perpend.formats.core.xml import Element
from perpend.formats.office.metrics import Typeface

_USUAL = Typeface("Calibri", 11)
_HIDES_TEXT = re.compile("[^;]*;[^;]*;[^;]*;")
"""A number format whose fourth section, the one for text, is empty."""


class Look(NamedTuple):
    face: Typeface = _USUAL
    alignment: str = "general"
    indent: float = 0
    wraps: bool = False
    fits_itself: bool = False
    """It is turned, or shrinks to fit, so the width of its column does not clip it."""
    hides_text: bool = False
    has_border: bool = False


class Styles:
    def __init__(self, part: str, file: xml.Xml | None) -> None:
        self.part, self._file = part, file
        root = file.root if file else None
        fonts, self._formats, codes = (
            group.elements() if (group := child(root, name)) else []
            for name in ("fonts", "cellXfs", "numFmts")
        )
        self._faces = list(map(_typeface, fonts))
        self.codes = {each.get("numFmtId"): each.get("formatCode") for each in codes}
        self._looks = list(map(self._look, self._formats))
        self.usual = self._faces[0] if self._faces else _USUAL

    def of(self, cell: Element) -> Look:
        index = int(number(cell, "s"))
        return self._looks[index] if 0 <= index < len(self._looks) else Look()

    def wrapping_index(self, cell: Element, added: list[int]) -> int | None:
        """Return the index of a copy of the cell's style that wraps. `added` lists the copies."""
        index = int(number(cell, "s"))
        if not 0 <= index < len(self._formats):
            return None
        if index not in added:
            added.append(index)
        return len(self._formats) + added.index(index)

    def edits(self, added: list[int], moved: dict[str, str]) -> Iterator[Edit]:
        """Yield the edits that append the wrapping copies, and replace `moved` alignments."""
        if not (self._file and (group := self._file.root.find("cellXfs"))):
            return
        for style in self._formats:
            if (own := style.find("alignment")) and own.get("horizontal") in moved:
                yield self._file.set_attribute(own, "horizontal", moved[own.get("horizontal")])
        if added:
            copies = (_wrapping_copy(self._file, self._formats[index], moved) for index in added)
            yield self._file.set_attribute(group, "count", str(len(self._formats) + len(added)))
            yield group.inner_end, group.inner_end, "".join(copies)

    def _look(self, style: Element) -> Look:
        font, placing = int(number(style, "fontId")), style.find("alignment")
        alignment = placing.get("horizontal", "general") if placing else "general"
        return Look(
            self._faces[font] if 0 <= font < len(self._faces) else _USUAL,
            alignment,
            number(placing, "indent"),
            is_on(placing, "wrapText") or alignment in ("justify", "distributed"),
            is_on(placing, "shrinkToFit") or bool(number(placing, "textRotation")),
            bool(_HIDES_TEXT.fullmatch(self.codes.get(style.get("numFmtId"), ""))),
            bool(number(style, "borderId")),
        )


def _typeface(font: Element) -> Typeface:
    name = font.find("name")
    bold, italic = (
        (mark := font.find(each)) is not None and mark.get("val") not in ("0", "false")
        for each in ("b", "i")
    )
    size = max(number(font.find("sz"), "val", _USUAL.size), 1)
    return Typeface(name.get("val") if name else _USUAL.family, size, bold, italic)


def _wrapping_copy(file: xml.Xml, style: Element, moved: dict[str, str]) -> str:
    old = style.find("alignment")
    new = _as_empty(file.start_tag(old)) if old else f"<{style.tag.removesuffix('xf')}alignment/>"
    new = xml.with_attribute(new, "wrapText", "1")
    if old and old.get("horizontal") in moved:
        new = xml.with_attribute(new, "horizontal", moved[old.get("horizontal")])
    opening = xml.with_attribute(file.start_tag(style), "applyAlignment", "1").rstrip("/>")
    others = "".join(file.raw(each) for each in style.elements() if each is not old)
    return f"{opening}>{new}{others}</{style.tag}>"


def _as_empty(tag: str) -> str:
    return tag.rstrip("/>") + "/>"
