"""The boxes and tables of a slide, and the room that their text has. Lengths are in points."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from perpend.formats.core.parts import child, is_on, number
from perpend.formats.core.xml import Element
from perpend.formats.office.drawingml import is_hidden
from perpend.formats.office.metrics import STAND_INS, Lines, set_in_lines
from perpend.formats.office.pptx.templates import (
    UNITS_A_POINT,
    Paragraph,
    Template,
    direction_of,
    first_with_attribute,
    is_title,
    paragraphs_of,
    placeholder,
    shapes_on,
)

_LINE_HEIGHT = 1.2
_RIGHT_ANGLE = 5_400_000
_GAP = 6.0
"""What a box that grows leaves free below it."""
_MARGINS = {"l": 91_440, "r": 91_440, "t": 45_720, "b": 45_720}
_TEXT_SHARES = {
    "chevron": (0.65, 1),
    "diamond": (0.5, 0.5),
    "ellipse": (0.7, 0.7),
    "flowChartConnector": (0.7, 0.7),
    "flowChartDecision": (0.5, 0.5),
    "hexagon": (0.7, 0.7),
    "homePlate": (0.85, 1),
    "rightArrow": (0.85, 0.5),
    "roundRect": (0.95, 0.9),
    "triangle": (0.5, 0.5),
    "wedgeEllipseCallout": (0.7, 0.7),
}
"""About how much of its width and height a figure leaves to text."""
_AUTOFITS = ("noAutofit", "normAutofit", "spAutoFit")
_FILLS = ("solidFill", "gradFill", "blipFill", "pattFill")


class Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def shares_columns(self, other: "Rectangle") -> bool:
        return self.left - other.width + 1 < other.left < self.left + self.width - 1

    def shares_rows(self, other: "Rectangle") -> bool:
        return self.top - other.height + 1 < other.top < self.top + self.height - 1


@dataclass(frozen=True)
class Body:
    """The text of a shape or a cell."""

    shape: Element
    paragraphs: Sequence[Paragraph]
    width: float
    margins: float
    """Above and below the text."""
    wraps: bool = True
    scale: float = 1
    """By which the file already shrinks it."""
    parts: int = 1
    """The columns or the rows among which its height is shared."""
    _heights: dict[tuple[float, str], float] = field(default_factory=dict, init=False)

    def lines(self, paragraph: Paragraph, scale: float, stand_in: str) -> Lines:
        scale *= self.scale
        runs = [(text, face._replace(size=face.size * scale)) for text, face in paragraph.runs]
        return set_in_lines(runs, self.room(paragraph) if self.wraps else math.inf, stand_in)

    def room(self, paragraph: Paragraph) -> float:
        return max(self.width - paragraph.margin, 1)

    def height(self, scale: float, stand_in: str) -> float:
        # Each cell of a table is asked again for every other cell's new text.
        if (scale, stand_in) not in self._heights:
            self._heights[scale, stand_in] = self._measure_height(scale, stand_in)
        return self._heights[scale, stand_in]

    def _measure_height(self, scale: float, stand_in: str) -> float:
        height = 0.0
        for index, each in enumerate(self.paragraphs):
            lines = [size * _LINE_HEIGHT for size in self.lines(each, scale, stand_in).sizes]
            height += sum(line * each.line.share + each.line.points for line in lines)
            height += lines[0] * each.around.share + each.around.points if index else 0
        return (height + self.margins) / self.parts

    def share_of_width(self, scale: float, stand_in: str) -> float:
        """Return the share of the width that the widest thing which cannot be broken takes."""
        shares = [0.0]
        for each in self.paragraphs:
            lines = self.lines(each, scale, stand_in)
            shares.append(
                (lines.widest_word if self.wraps else lines.widest_line) / self.room(each)
            )
        return max(shares)

    def with_paragraph(self, index: int, new: Paragraph) -> "Body":
        paragraphs = [*self.paragraphs[:index], new, *self.paragraphs[index + 1 :]]
        return replace(self, paragraphs=paragraphs)

    def with_longer_text(self, growth: float) -> "Body":
        """Return a copy with text of the same kind that is `growth` times as long."""
        paragraphs = [
            each._replace(runs=[(_lengthen(text, growth), face) for text, face in each.runs])
            for each in self.paragraphs
        ]
        return replace(self, paragraphs=paragraphs)


@dataclass(frozen=True)
class Box:
    """A table, or a shape as a table of one cell."""

    rows: Sequence[tuple[float, Sequence[Body]]]
    """The least height and the cells of each."""
    room: float
    extent: Element | None = None
    """Its size, if that follows its text."""

    @property
    def bodies(self) -> list[Body]:
        return [body for _, bodies in self.rows for body in bodies]

    def height(self, scale: float, stand_in: str = STAND_INS[0]) -> float:
        return sum(
            max([least, *(body.height(scale, stand_in) for body in bodies)])
            for least, bodies in self.rows
        )

    def with_body(self, new: Body) -> "Box":
        """Return a copy with `new` in place of the text of the same shape or cell."""
        rows = [
            (least, [new if each.shape is new.shape else each for each in bodies])
            for least, bodies in self.rows
        ]
        return replace(self, rows=rows)

    def with_longer_text(self, growth: float) -> "Box":
        rows = [
            (least, [each.with_longer_text(growth) for each in bodies])
            for least, bodies in self.rows
        ]
        return replace(self, rows=rows)


def boxes(root: Element, template: Template) -> list[Box]:
    """Return the boxes of a slide, a layout, a master or a diagram."""
    return list(_Page(root, template).boxes(shapes_on(root), 1, 1))


def decoration(page: Element, template: Template) -> dict[Element, Rectangle]:
    """Return the shapes that a layout or a master shows on a slide, and their places."""
    width, height = template.slide_size
    shown = _visible_places((each for each in shapes_on(page) if not placeholder(each)), template)
    return {
        shape: place
        for shape, place in shown.items()
        if -place.width <= place.left < width and -place.height <= place.top < height
    }


def _visible_places(shapes: Iterable[Element], template: Template) -> dict[Element, Rectangle]:
    """Return what each visible shape covers."""
    places = {}
    for shape in shapes:
        if not is_hidden(shape) and (form := transform_of(shape, template)):
            left, top, width, height = rectangle_of(form)
            if round(number(form, "rot") / _RIGHT_ANGLE) % 2:
                shift = (width - height) / 2
                left, top, width, height = left + shift, top - shift, height, width
            places[shape] = Rectangle(left, top, width, height)
    return places


def transform_of(shape: Element, template: Template) -> Element | None:
    """Return the element that gives a shape its place: its own, or else its placeholder's."""
    holders = (
        own
        for each in template.ancestry(shape)
        for own in (each, *each.elements("spPr", "grpSpPr"))
    )
    return next((form for own in holders for form in own.elements("txXfrm", "xfrm")), None)


def rectangle_of(form: Element) -> Rectangle:
    corner, size = form.find("off"), form.find("ext")
    sides = number(corner, "x"), number(corner, "y"), number(size, "cx"), number(size, "cy")
    return Rectangle(*(side / UNITS_A_POINT for side in sides))


class _Page:
    """The shapes of one page, and those that its layout and its master show behind them."""

    def __init__(self, root: Element, template: Template) -> None:
        self._template = template
        self._right, self._bottom = template.slide_size
        self._places = _visible_places(shapes_on(root), template)
        """From the back to the front."""
        for front, page in pairwise([root, *template.pages]):
            if front.get("showMasterSp") in ("0", "false"):
                break
            self._places = decoration(page, template) | self._places

    def boxes(self, shapes: Iterable[Element], across: float, down: float) -> Iterator[Box]:
        """Yield the shapes' boxes. The groups around stretch them by `across` and `down`."""
        for shape in (each for each in shapes if not is_hidden(each)):
            if shape.name == "grpSp":
                stretch = (stretch_of(shape, side) for side in ("cx", "cy"))
                yield from self.boxes(
                    shape.elements(), across * next(stretch), down * next(stretch)
                )
            elif shape.name in ("AlternateContent", "Choice", "Fallback"):
                yield from self.boxes(shape.elements(), across, down)
            elif table := child(shape, "graphic", "graphicData", "tbl"):
                yield self._table(shape, table)
            elif shape.find("txBody") and (form := transform_of(shape, self._template)):
                place = rectangle_of(form)
                yield self._shape(shape, place.width * across, place.height * down)

    def _shape(self, shape: Element, width: float, height: float) -> Box:
        ancestry = self._template.ancestry(shape)
        settings = list(filter(None, (child(each, "txBody", "bodyPr") for each in ancestry)))

        def setting(name: str, usual: str) -> str:
            return own.get(name) if (own := first_with_attribute(settings, name)) else usual

        figure = None if shape.find("txXfrm") else child(shape, "spPr", "prstGeom")
        shares = _TEXT_SHARES.get(figure.get("prst") if figure else "", (1, 1))
        width, height = width * shares[0], height * shares[1]
        margin = {
            side: number(first_with_attribute(settings, f"{side}Ins"), f"{side}Ins", usual)
            / UNITS_A_POINT
            for side, usual in _MARGINS.items()
        }
        sides, ends = margin["l"] + margin["r"], margin["t"] + margin["b"]
        if is_upright := setting("vert", "horz") != "horz":
            width, height, sides, ends = height, width, ends, sides
        columns = max(int(number(first_with_attribute(settings, "numCol"), "numCol", 1)), 1)
        fit = next((each for own in settings for each in own.elements(*_AUTOFITS)), None)
        body = Body(
            shape,
            list(self._template.paragraphs(shape)),
            (width - sides) / columns,
            ends,
            setting("wrap", "square") != "none",
            min(number(fit, "fontScale") / 100_000, 1) or 1,
            columns,
        )
        form = child(shape, "spPr", "xfrm")
        if is_upright or number(form, "rot") or shape not in self._places:
            return Box([(0, [body])], height)
        if not body.wraps and _is_bare(shape):
            body = replace(body, width=body.width + self._room_beside(shape))
        if setting("anchor", "t") != "t":
            return Box([(0, [body])], height)
        if fit and fit.name == "spAutoFit" and not is_title(shape):
            room = max(self._room_below(shape), height)
            return Box([(0, [body])], room, child(form, "ext"))
        room = min(height, self._room_within(shape, body.height(1, STAND_INS[0])))
        return Box([(0, [body])], room)

    def _table(self, frame: Element, table: Element) -> Box:
        widths = [number(each, "w") for each in table.descendants("gridCol")]
        settings, lines, rows = table.find("tblPr"), table.elements("tr"), []
        for line in lines:
            bodies = []
            for index, cell in enumerate(line.elements("tc")):
                margin = {
                    side: number(cell.find("tcPr"), f"mar{side.upper()}", usual)
                    for side, usual in _MARGINS.items()
                }
                width = sum(widths[index : index + int(number(cell, "gridSpan", 1))])
                is_bold = (
                    (line is lines[0] and is_on(settings, "firstRow"))
                    or (line is lines[-1] and is_on(settings, "lastRow"))
                    or (index == 0 and is_on(settings, "firstCol"))
                )
                body = Body(
                    cell,
                    list(self._template.paragraphs(cell, bold=is_bold)),
                    (width - margin["l"] - margin["r"]) / UNITS_A_POINT,
                    (margin["t"] + margin["b"]) / UNITS_A_POINT,
                    parts=max(int(number(cell, "rowSpan", 1)), 1),
                )
                if not (is_on(cell, "hMerge") or is_on(cell, "vMerge")):
                    bodies.append(body)
            rows.append((number(line, "h") / UNITS_A_POINT, bodies))
        room = self._room_below(frame) if frame in self._places else 0
        return Box(rows, room, child(frame, "xfrm", "ext"))

    def _room_below(self, shape: Element) -> float:
        """Return the height up to the next shape, or to the edge of whatever lies behind it."""
        own, edges = self._places[shape], list[float]()
        is_behind = True
        for each, other in self._places.items():
            is_behind &= each is not shape
            if each is shape or not own.shares_columns(other):
                continue
            if other.top > own.top:
                edges.append(other.top)
            elif other.top + other.height > own.top + own.height / 2:
                if is_behind and other.left <= own.left and other.width >= own.width:
                    edges.clear()  # A backdrop hides what was drawn before it.
                edges.append(other.top + other.height)
        return min([self._bottom - _GAP, *edges]) - _GAP - own.top

    def _room_within(self, shape: Element, taken: float) -> float:
        """Return the height up to the first shape below its text. A box may reach over a logo."""
        own = self._places[shape]
        tops = (other.top for other in self._places.values() if own.shares_columns(other))
        return min([self._bottom, *(top for top in tops if top > own.top + taken)]) - own.top

    def _room_beside(self, shape: Element) -> float:
        """Return how much wider a line may be than its box, whichever way it grows."""
        own, edges = self._places[shape], [0, self._right]
        for each, other in self._places.items():
            if each is not shape and own.shares_rows(other):
                edges += [other.left, other.left + other.width]
        middle = own.left + own.width / 2
        free = min(abs(edge - middle) for edge in edges) - own.width / 2 - _GAP
        styles = self._template.list_styles(shape)
        is_centred = all(direction_of(each, styles)[0] == "ctr" for each in paragraphs_of(shape))
        return max(2 * free if is_centred else free, 0)


def _is_bare(shape: Element) -> bool:
    """Return whether a shape has no fill and no outline, so that nobody sees where it ends."""
    fills = (fill for own in shape.elements("spPr") for fill in own.descendants(*_FILLS))
    return not (shape.find("style") or placeholder(shape) or any(fills))


def stretch_of(group: Element, side: str) -> float:
    """Return the factor by which a group stretches its shapes along `cx` or `cy`."""
    outer, inner = (number(child(group, "grpSpPr", "xfrm", n), side) for n in ("ext", "chExt"))
    return outer / inner if outer and inner else 1


def _lengthen(text: str, growth: float) -> str:
    if not any(map(str.isalpha, text)):
        return text
    return " ".join([text] * math.ceil(growth))[: round(len(text) * growth)]
