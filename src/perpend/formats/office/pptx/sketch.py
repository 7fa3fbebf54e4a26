"""Draws a plain sketch of a slide, so that a reviewer sees where a text stands."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.core import xml
from perpend.formats.core.parts import Package, child, number
from perpend.formats.core.xml import Element
from perpend.formats.office.drawingml import is_hidden
from perpend.formats.office.pptx.boxes import (
    Body,
    Box,
    boxes,
    decoration,
    rectangle_of,
    stretch_of,
    transform_of,
)
from perpend.formats.office.pptx.templates import (
    UNITS_A_POINT,
    Template,
    Templates,
    direction_of,
    paragraphs_of,
    shapes_on,
)

_SIDES = {"l": "left", "r": "right", "ctr": "center"}
_STYLE = """
div { position: absolute; box-sizing: border-box; font: 18px/1.2 sans-serif; color: #111 }
.text { border: 1px solid #ccd; padding: 3.6px 7.2px }
.figure { background: #8892 }
p { margin: 0; white-space: pre-line }
.marked { background: #fe8; outline: 2px solid #c60 }
"""


def sketch_slide(data: bytes, slide_number: int, marked: str = "") -> str:
    """Return an SVG picture of a slide: its text in its boxes, and grey for pictures and charts.

    Slides count from 1. The paragraphs that have the words of `marked` are highlighted.
    """
    templates = Templates(Package(data, "PPTX", Reading()))
    if not 1 <= slide_number <= len(templates.slides):
        raise InputError(f"There is no slide {slide_number}.", "Choose another slide.")
    name = templates.slides[slide_number - 1]
    root, template = templates.file(name).root, templates.of(name)
    width, height = template.slide_size
    behind = [shape for page in template.pages for shape in decoration(page, template)]
    sketch = _Sketch(template, [*template.pages, root], marked)
    shapes = sketch.shapes([*filter(_has_text, behind), *shapes_on(root)], (0, 0), (1, 1))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}">'
        f'<style>{_STYLE}</style><rect width="100%" height="100%" fill="#fff"/>'
        '<foreignObject width="100%" height="100%"><div xmlns="http://www.w3.org/1999/xhtml">'
        f"{''.join(shapes)}</div></foreignObject></svg>"
    )


class _Sketch:
    """Writes shapes as HTML, in which the browser breaks the lines. A pixel stands for a point."""

    def __init__(self, template: Template, pages: Iterable[Element], marked: str) -> None:
        self._template, self._marked = template, _letters(marked)
        found = (box for page in pages for box in boxes(page, template))
        self._boxes = {body.shape: box for box in found for body in box.bodies[:1]}
        """By the shape, or by a table's first cell."""

    def shapes(
        self, shapes: Iterable[Element], origin: tuple[float, float], scale: tuple[float, float]
    ) -> Iterator[str]:
        """Yield each shape. `origin` and `scale` come from the groups around it."""
        for shape in shapes:
            if is_hidden(shape) or not (form := transform_of(shape, self._template)):
                continue
            own = rectangle_of(form)
            left, top = origin[0] + own.left * scale[0], origin[1] + own.top * scale[1]
            width, height = own.width * scale[0], own.height * scale[1]
            cell = child(shape, "graphic", "graphicData", "tbl", "tr", "tc")
            if shape.name == "grpSp":
                x, y = scale[0] * stretch_of(shape, "cx"), scale[1] * stretch_of(shape, "cy")
                first_x, first_y = (number(form.find("chOff"), at) / UNITS_A_POINT for at in "xy")
                corner = left - first_x * x, top - first_y * y
                yield from self.shapes(shape.elements(), corner, (x, y))
            elif cell and cell in self._boxes:
                yield from self._table(shape, self._boxes[cell], left, top)
            elif shape in self._boxes and _has_text(shape):
                text = self._paragraphs(self._boxes[shape].bodies[0])
                yield _div("text", (left, top, width, height), text)
            elif shape.name in ("pic", "graphicFrame"):
                yield _div("figure", (left, top, width, height))

    def _table(self, frame: Element, box: Box, left: float, top: float) -> Iterator[str]:
        widths = [number(each, "w") / UNITS_A_POINT for each in frame.descendants("gridCol")]
        edges = list(accumulate(widths, initial=0.0))
        is_turned = any(each.get("rtl") == "1" for each in frame.descendants("tblPr"))
        for row, (least, bodies) in zip(frame.descendants("tr"), box.rows, strict=False):
            height, cells = Box([(least, bodies)], 0).height(1), row.elements("tc")
            for body in bodies:
                index = min(cells.index(body.shape), len(widths))
                width = sum(widths[index : index + int(number(body.shape, "gridSpan", 1))])
                start = edges[-1] - edges[index] - width if is_turned else edges[index]
                place = left + start, top, width, height * body.parts
                yield _div("text", place, self._paragraphs(body))
            top += height

    def _paragraphs(self, body: Body) -> str:
        styles, written = self._template.list_styles(body.shape), []
        for element, paragraph in zip(paragraphs_of(body.shape), body.paragraphs, strict=True):
            side, is_rtl = direction_of(element, styles)
            face = paragraph.runs[0][1]
            style = (
                f"font-size:{face.size * body.scale:.1f}px;font-weight:{700 if face.bold else 400};"
                f"text-align:{_SIDES.get(side, 'start')};direction:{'rtl' if is_rtl else 'ltr'};"
                f"white-space:{'pre-line' if body.wraps else 'pre'}"
            )
            words = "".join(t.text for run in element.elements("r") for t in run.elements("t"))
            kind = "marked" if self._marked and _letters(words) == self._marked else ""
            text = xml.escape("".join(text for text, _ in paragraph.runs)) or "\xa0"
            written.append(f'<p class="{kind}" style="{style}">{text}</p>')
        return "".join(written)


def _div(kind: str, place: tuple[float, float, float, float], content: str = "") -> str:
    style = "left:{:.1f}px;top:{:.1f}px;width:{:.1f}px;height:{:.1f}px".format(*place)
    return f'<div class="{kind}" style="{style}">{content}</div>'


def _has_text(shape: Element) -> bool:
    return any(each.text.strip() for each in shape.descendants("t"))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
