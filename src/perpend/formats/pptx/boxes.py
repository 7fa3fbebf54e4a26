"""Keeps a slide's text in its boxes. No font is at hand, so sizes are estimates."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from perpend.formats import xml
from perpend.formats.base import splice
from perpend.formats.office import Package
from perpend.formats.passages import Passage, with_room
from perpend.formats.spans import Edit
from perpend.formats.xml import Element
from perpend.widths import width

SMALLEST = 60
"""Percent."""
_UNITS_A_POINT = 12_700
_MARGINS = 14.4, 7.2
_LETTER_WIDTH, _LINE_HEIGHT = 0.52, 1.2
_USUAL_SIZE = 1800
_AUTOFITS = ("noAutofit", "normAutofit", "spAutoFit")


class Templates:
    """The layouts and masters, from which a placeholder takes its place and its size of type."""

    def __init__(self, package: Package) -> None:
        self._package, self._roots = package, dict[str, Element]()

    def of(self, slide: str) -> list[Element]:
        layouts = self._package.related(slide, "slideLayout")[:1]
        names = layouts + [
            m for each in layouts for m in self._package.related(each, "slideMaster")
        ]
        for name in set(names) - self._roots.keys():
            with self._package.part(name) as file:
                self._roots[name] = file.root
        return [self._roots[name] for name in names]


@dataclass(frozen=True)
class _Box:
    """In points."""

    width: float
    height: float
    size: float
    wraps: bool = True

    def fill(self, shape: Element, percent: int) -> float:
        """The share of the box that the shape's text takes at this scale."""
        height = widest = 0.0
        for paragraph in shape.descendants("p"):
            sizes = (_number(each, "sz") / 100 for each in paragraph.descendants("rPr"))
            size = (max(sizes, default=0) or self.size) * percent / 100
            pieces = ("\n" if e.name == "br" else e.text for e in paragraph.descendants("t", "br"))
            for line in "".join(pieces).split("\n"):
                across = width(line) * size * _LETTER_WIDTH / self.width
                height += max(math.ceil(across), 1) * size * _LINE_HEIGHT
                widest = max(widest, across)
        return height / self.height if self.wraps else widest

    def growth(self, characters: int) -> float:
        """How many times so many characters it holds in the smallest type."""
        size = self.size * SMALLEST / 100
        room = max(self.height // (size * _LINE_HEIGHT), 1) * self.width / (size * _LETTER_WIDTH)
        return max(room / characters, (100 / SMALLEST) ** 2) if self.wraps else 100 / SMALLEST


class Boxes:
    def __init__(self, file: xml.Xml, templates: Sequence[Element]) -> None:
        self._text, self._shapes = file.text, list(file.root.descendants("sp", "tc"))
        cells = dict(each for table in file.root.descendants("tbl") for each in _cells(table))
        self._boxes = [cells.get(shape) or _box(shape, templates) for shape in self._shapes]

    def limit(self, found: Sequence[Passage]) -> None:
        """Tell each passage how long it may grow before the smallest type no longer fits."""
        starts = [passage.start for passage in found]
        for shape, box in zip(self._shapes, self._boxes, strict=True):
            if box and (body := shape.find("txBody")):
                own = found[bisect_left(starts, body.start) : bisect_left(starts, body.end)]
                characters = sum(len(passage.segment.prose) for passage in own)
                for passage in own:
                    with_room(passage, box.growth(characters))

    def shrunk(self, text: str) -> str:
        if text == self._text:
            return text
        return splice(text, self._edits(xml.parse(text.encode())))

    def _edits(self, file: xml.Xml) -> Iterator[Edit]:
        shapes = file.root.descendants("sp", "tc")
        for old, new, box in zip(self._shapes, shapes, self._boxes, strict=True):
            properties = next(new.descendants("bodyPr"), None)
            if not (box and properties):
                continue
            fit = next(iter(properties.elements(*_AUTOFITS)), None)
            was = min((_number(fit, "fontScale") // 1000 if fit else 0) or 100, 100)
            room = max(1, box.fill(old, was))
            scales = [*range(was, SMALLEST, -5), min(was, SMALLEST)]
            percent = next((p for p in scales if box.fill(new, p) <= room), scales[-1])
            if percent < was and new.name == "sp" and box.wraps:
                yield _autofit(properties, fit, f'<a:normAutofit fontScale="{percent}000"/>')
            elif percent < was:  # Programs fit no text to a cell, or to a box that does not wrap.
                yield from (_resized(file, run, box, percent) for run in new.descendants("r"))


def _resized(file: xml.Xml, run: Element, box: _Box, percent: int) -> Edit:
    look = run.find("rPr")
    size = str(max(int(((look and _number(look, "sz")) or box.size * 100) * percent / 100), 100))
    if look:
        return file.set_attribute(look, "sz", size)
    return run.inner_start, run.inner_start, f'<a:rPr sz="{size}"/>'


def _cells(table: Element) -> Iterator[tuple[Element, _Box]]:
    widths = [_number(each, "w") for each in table.descendants("gridCol")]
    for row in table.elements("tr"):
        for at, cell in enumerate(row.elements("tc")):
            across = sum(widths[at : at + (_number(cell, "gridSpan") or 1)])
            down = _number(row, "h") * (_number(cell, "rowSpan") or 1)
            yield cell, _inside(across, down, [cell])


def _inside(across: int, down: int, styles: Sequence[Element], wraps: bool = True) -> _Box:
    sizes = (_number(each, "sz") for s in styles for each in s.descendants("rPr", "defRPr"))
    sides = (max(s / _UNITS_A_POINT - m, 1) for s, m in zip((across, down), _MARGINS, strict=True))
    return _Box(next(sides), next(sides), next(filter(None, sizes), _USUAL_SIZE) / 100, wraps)


def _autofit(properties: Element, old: Element | None, new: str) -> Edit:
    if old:
        return old.start, old.end, new
    if properties.self_closing:
        return properties.end - 2, properties.end, f">{new}</{properties.tag}>"
    warp = properties.find("prstTxWarp")
    at = warp.end if warp else properties.inner_start
    return at, at, new


def _box(shape: Element, templates: Sequence[Element]) -> _Box | None:
    holder = next(shape.descendants("ph"), None)
    shapes = [shape, *(each for root in templates for each in _inherited(holder, root))]
    extent = next(
        (e for s in shapes for x in s.descendants("xfrm") for e in x.elements("ext")), None
    )
    if extent is None:
        return None
    role = "other" if holder is None else "title" if _role(holder) == "title" else "body"
    styles = [*shapes, *(each for root in templates for each in root.descendants(f"{role}Style"))]
    wraps = not any(each.get("wrap") == "none" for each in shape.descendants("bodyPr"))
    return _inside(_number(extent, "cx"), _number(extent, "cy"), styles, wraps)


def _inherited(holder: Element | None, template: Element) -> list[Element]:
    """A layout has a placeholder's shape by its index, and a master by its role."""
    key = _role if template.name == "sldMaster" else lambda each: each.get("idx", "0")
    shapes = template.descendants("sp") if holder else ()
    return [s for s in shapes if holder and key(holder) in map(key, s.descendants("ph"))][:1]


def _role(holder: Element) -> str:
    kind = holder.get("type", "body")
    return {"ctrTitle": "title", "subTitle": "body", "obj": "body"}.get(kind, kind)


def _number(element: Element, name: str) -> int:
    value = element.get(name)
    return int(value) if value.isdecimal() and len(value) < 16 else 0
