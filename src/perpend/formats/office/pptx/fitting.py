"""Keeps a slide's new text in its boxes: by smaller type, and by a limit on its length."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from perpend.formats.core import xml
from perpend.formats.core.parts import number
from perpend.formats.core.passages import Passage
from perpend.formats.core.spans import Edit
from perpend.formats.core.xml import Element
from perpend.formats.office.metrics import STAND_INS, is_installed, text_width
from perpend.formats.office.pptx.boxes import Body, Box
from perpend.formats.office.pptx.templates import (
    UNITS_A_POINT,
    Paragraph,
    Template,
    levels_of,
    looks_of,
    paragraphs_of,
    size_of,
)
from perpend.masks import Masked
from perpend.text.widths import width

SMALLEST = 0.6
_READABLE = 8
"""In points. A text that would need smaller type than this is asked for shorter."""
_SCALES = [percent / 100 for percent in range(100, 0, -5)]
_SMALLEST_FOR_A_WORD = 0.4
"""A word is rather set this small than broken in the middle."""
_SAFE_WIDTH = 0.97
_MEANT_TO_BREAK = 1.25
"""A word of the source that is so many times wider than its box, such as a URL, may be broken."""
_GROWTHS = (1.1, 1.2, 1.35, 1.5, 1.75, 2, 2.5, 3, 4, 6, 10)


class Fit:
    """What one box holds. Where the source overflows it, new text may overflow as far."""

    def __init__(self, box: Box) -> None:
        self._box = box
        runs = (run for body in box.bodies for each in body.paragraphs for run in each.runs)
        faces = [face for text, face in runs if text.strip()]
        is_exact = all(is_installed(face.family) for face in faces)
        self._stand_ins = STAND_INS[:1] if is_exact else STAND_INS
        self._heights = {each: box.height(1, each) for each in self._stand_ins}
        size = max((face.size for face in faces), default=_READABLE)
        texts = [each for body in box.bodies for each in body.paragraphs if each.has_text]
        self._has_one_text = len(texts) == 1
        self._readable = min(max(SMALLEST, _READABLE / size), 0.85)

    def limit(self, found: Sequence[Passage], starts: Sequence[int]) -> None:
        """Tell each passage how long it may be. `starts` is where each of `found` starts."""
        box, scale = self._box, self._readable
        fitting = bisect_left(
            _GROWTHS, True, key=lambda g: not self._fits(box.with_longer_text(g), scale)
        )
        for body in box.bodies:
            growth = max(_GROWTHS[fitting - 1] if fitting and body.wraps else 1, 1 / scale)
            for index, element in enumerate(paragraphs_of(body.shape)):
                first, end = (bisect_left(starts, at) for at in (element.start, element.end))
                own = max(growth, self._growth_on_its_lines(body, body.paragraphs[index]))
                for passage in found[first:end]:
                    most = int(width(passage.segment.visible) * own)
                    room = partial(self._room, body, index, own)
                    passage.segment = replace(passage.segment, max_length=most, room=room)

    def _room(self, body: Body, index: int, growth: float, text: Masked) -> int:
        """Return how many characters of a paragraph's new text fit, or 0 if all do.

        The box's other texts will change too, so where there are any, it gets only its share of
        the room: `growth` times the width of its source.
        """
        old, shown = body.paragraphs[index], _text_with_breaks(text)
        face = max(old.runs, key=lambda run: len(run[0]))[1]
        share = growth * sum(text_width(*run) for run in old.runs)

        def fits(count: int) -> bool:
            new = body.with_paragraph(index, old._replace(runs=[(shown[:count], face)]))
            return (
                self._fits(self._box.with_body(new), self._readable)
                and self._fits_across(body, new, _SMALLEST_FOR_A_WORD if body.wraps else SMALLEST)
                and (self._has_one_text or text_width(shown[:count], face) <= share)
            )

        if fits(len(shown)):
            return 0
        fitting = bisect_left(range(1, len(shown)), True, key=lambda count: not fits(count))
        return max(min(fitting, len(text.visible) - 1), 1)

    def edits(self, file: xml.Xml, new: Box, template: Template) -> Iterator[Edit]:
        """Yield the edits that make `new`, which is this box with its new text, fit."""
        if [b.paragraphs for b in new.bodies] == [b.paragraphs for b in self._box.bodies]:
            return
        scale = next((s for s in _SCALES if s >= SMALLEST and self._fits(new, s)), SMALLEST)
        for old, body in zip(self._box.bodies, new.bodies, strict=True):
            scales = (s for s in _SCALES if _SMALLEST_FOR_A_WORD <= s <= scale)
            own = next((s for s in scales if self._fits_across(old, body, s)), SMALLEST)
            if own < 1:
                yield from _resize(file, body.shape, template, own)
        first = self._stand_ins[0]
        if new.extent and (added := new.height(scale, first) - self._heights[first]) > 0:
            height = number(new.extent, "cy") + added * UNITS_A_POINT
            yield file.set_attribute(new.extent, "cy", str(round(height)))

    def _fits(self, box: Box, scale: float) -> bool:
        """Return whether `box` is low enough in every font that it may be shown in."""
        return all(
            box.height(scale, stand_in) <= max(self._box.room, height) + 0.01
            for stand_in, height in self._heights.items()
        )

    def _fits_across(self, old: Body, new: Body, scale: float) -> bool:
        """Return whether no word is broken, and no line that does not wrap has grown."""
        for stand_in in self._stand_ins if new.paragraphs != old.paragraphs else ():
            was = old.share_of_width(1, stand_in)
            is_excused = was > _MEANT_TO_BREAK or not new.wraps
            if new.share_of_width(scale, stand_in) > max(_SAFE_WIDTH, was if is_excused else 0):
                return False
        return True

    def _growth_on_its_lines(self, body: Body, paragraph: Paragraph) -> float:
        """Return how many times its text fills the lines that it has, in the smallest type."""
        stand_in = self._stand_ins[-1]
        taken = sum(text_width(text, face, stand_in) for text, face in paragraph.runs)
        lines = len(body.lines(paragraph, 1, stand_in).sizes)
        room = body.room(paragraph) * (1 + (lines - 1) * 0.85)  # Words do not fill every line.
        return room / max(taken * body.scale * self._readable, 1)


def _text_with_breaks(text: Masked) -> str:
    """Return what a text shows, with a line feed for each of its line breaks."""
    shown = []
    for piece in text.pieces():
        if isinstance(piece, str):
            shown.append(piece)
        elif piece.kind != "tag":
            shown.append(piece.shown)
        elif piece.shown.startswith("<br"):
            shown.append("\n")
    return "".join(shown)


def _resize(file: xml.Xml, shape: Element, template: Template, scale: float) -> Iterator[Edit]:
    """Yield the edits that give each run its smaller size.

    A box's own shrinking would not do: it sees neither a broken word nor the shapes around it.
    """
    styles = template.list_styles(shape)
    for paragraph in paragraphs_of(shape):
        levels, runs = levels_of(paragraph, styles), paragraph.elements("r", "fld", "br")
        for run in (*runs, paragraph):
            size = str(max(round(size_of(looks_of(run, levels)) * scale / 10) * 10, 100))
            name = "endParaRPr" if run is paragraph else "rPr"
            if look := run.find(name):
                yield file.set_attribute(look, "sz", size)
            elif run is not paragraph or not runs:
                at = run.inner_end if run is paragraph else run.inner_start
                yield _insertion(run, at, f'<a:{name} sz="{size}"/>')


def _insertion(parent: Element, at: int, new: str) -> Edit:
    if parent.self_closing:
        return parent.end - 2, parent.end, f">{new}</{parent.tag}>"
    return at, at, new
