"""Turns placed text into a page's drawing instructions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import pikepdf

from perpend.formats.pdf.geometry import Box, Matrix, around, product, rotation
from perpend.formats.pdf.layout.spans import Cutout
from perpend.formats.pdf.layout.texts import Fixed, Look
from perpend.formats.pdf.reading.glyphs import Colour, Resource
from perpend.formats.pdf.reading.notes import NoteId
from perpend.formats.pdf.reading.resources import fetch
from perpend.formats.pdf.writing.erasing import add_resource, make_picture
from perpend.formats.pdf.writing.fonts import Font, Shaped
from perpend.formats.pdf.writing.typesetting import Placed, width_of
from perpend.formats.pdf.writing.words import Piece

_SLANT = 0.2


class Embedder:
    """The fonts of the new text. Each is embedded once, with the glyphs that all pages use."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self.pdf = pdf
        self._objects: dict[Font, pikepdf.Object] = {}
        self._texts: dict[Font, dict[int, str]] = defaultdict(dict)
        self.codes = lru_cache(maxsize=4096)(self._codes)

    def object_of(self, font: Font) -> pikepdf.Object:
        if font not in self._objects:
            self._objects[font] = self.pdf.make_indirect(pikepdf.Dictionary())
        return self._objects[font]

    def finish(self) -> None:
        for font, holder in self._objects.items():
            for key, value in font.embed(self.pdf, self._texts[font]).items():
                holder[key] = value

    def _codes(self, font: Font, glyphs: Sequence[Shaped], size: float) -> str:
        """Return the glyphs as items of an array that shows text."""
        texts, items = self._texts[font], []
        for id, text, advance, across, up in glyphs:
            texts[id] = texts.get(id) or text
            before, after = round(-1000 * across), round(font.width(id) + 1000 * (across - advance))
            item = f"{before or ''}<{id:04x}>{after or ''} "
            items.append(f"]TJ {up * size:.2f} Ts[{item}]TJ 0 Ts[" if up else item)
        return "".join(items).replace("> <", "")


class PageWriter:
    def __init__(self, embedder: Embedder, resources: Any, back: Matrix) -> None:
        """`back` leads to the page's own coordinates."""
        self._embedder, self._resources, self._back = embedder, resources, back
        self._names: dict[object, str] = {}
        self._fills: dict[float, list[str]] = defaultdict(list)
        self._texts: dict[float, list[str]] = defaultdict(list)
        self.notes: dict[NoteId, list[Box]] = defaultdict(list)
        """Where the words of each link now stand."""

    def fill(self, box: Box, colour: Colour, angle: float = 0) -> None:
        area = f"{box.left:.2f} {box.bottom:.2f} {box.width:.2f} {box.height:.2f}"
        self._fills[angle].append(f"{self._ink(colour)} {area} re f")

    def write(self, placed: Placed, angle: float) -> None:
        x, y, fit = placed.x, placed.y, placed.fit
        for (look, font, fixed), group in groupby(placed.pieces, _style):
            pieces = list(group)
            width = sum(
                [width_of(piece, fit) + (placed.gap if piece.space else 0) for piece in pieces]
            )
            if font:
                self._texts[angle].append(self._write_new_text(pieces, font, look, x, placed))
            elif fixed:
                self._redraw_fixed(pieces, x, placed, angle)
            size = look.size * fit.scale
            for low, high, colour in look.marks:
                self.fill(Box(x, y + low * size, x + width, y + high * size), colour, angle)
            if look.note and not all(piece.space for piece in pieces):
                self._note(look.note, Box(x, y - size / 4, x + width, y + 0.85 * size))
            x += width

    def content(self) -> bytes:
        """Return all fills, then all text."""
        parts = [self._turn(angle, lines) for angle, lines in self._fills.items()]
        parts += (self._turn(angle, ["BT", *lines, "ET"]) for angle, lines in self._texts.items())
        return "".join(parts).encode("latin-1")

    def _turn(self, angle: float, lines: Iterable[str]) -> str:
        matrix = " ".join(f"{value:.6f}" for value in product(rotation(angle), self._back))
        return "\n".join([f"\nq {matrix} cm", *lines, "Q"])

    def _note(self, id: NoteId, box: Box) -> None:
        boxes = self.notes[id]
        if boxes and boxes[-1].pad(2 * box.height, -box.height / 3).meets(box):
            box = around((boxes.pop(), box))
        boxes.append(box)

    def _write_new_text(
        self, pieces: Sequence[Piece], font: Font, look: Look, x: float, placed: Placed
    ) -> str:
        """Return the instructions that show new text. A missing bold or italic face is imitated."""
        size, narrowing = look.size * placed.fit.scale, placed.fit.narrowing
        extra = f"{-1000 * placed.gap / size / narrowing:.0f} " if placed.gap else ""
        codes = self._embedder.codes
        items = "".join([codes(font, p.glyphs, size) + (extra if p.space else "") for p in pieces])
        thick = look.bold and not font.bold
        weight = f"2 Tr {size / 30:.2f} w {self._ink(look.colour, line=True)}" if thick else "0 Tr"
        slant = _SLANT if look.italic and not font.italic else 0
        return (
            f"{self._name('/Font', font)} {size:.2f} Tf {self._ink(look.colour)} {weight} "
            f"{narrowing:.3f} 0 {slant} 1 {x:.2f} {placed.y:.2f} Tm [{items}]TJ"
        )

    def _redraw_fixed(
        self, pieces: Sequence[Piece], x: float, placed: Placed, angle: float
    ) -> None:
        scale, y = placed.fit.scale, placed.y
        for fixed in (piece.fixed for piece in pieces if piece.fixed):
            self._draw_again(fixed, (scale, 0, 0, scale, x, y), angle)
            x += fixed.width * scale

    def _draw_again(self, fixed: Fixed, to: Matrix, angle: float) -> None:
        scale, _, _, _, x, y = to
        last = None
        for pen, code, across, up in fixed.glyphs:
            if pen != last and pen.font:
                font = f"{self._name('/Font', pen.font)} {pen.size * scale:.3f} Tf"
                self._texts[angle].append(f"{font} {self._ink(pen.colour)} 0 Tr")
            (wide, slant, tall), last = pen.shape, pen
            where = f"{x + across * scale:.2f} {y + up * scale:.2f}"
            self._texts[angle].append(f"{wide} 0 {slant} {tall} {where} Tm <{code.hex()}> Tj")
        for box, colour in fixed.bars:
            self.fill(box.through(to), colour, angle)
        for cutout in fixed.cutouts:
            box = cutout.box.through(to)
            where = f"{box.width:.2f} 0 0 {box.height:.2f} {box.left:.2f} {box.bottom:.2f} cm"
            opaque, picture = self._name("/ExtGState", 1.0), self._name("/XObject", cutout)
            self._fills[angle].append(f"q {opaque} gs {where} {picture} Do Q")

    def _ink(self, colour: Colour, *, line: bool = False) -> str:
        parts = " ".join(f"{part:.3f}" for part in colour.parts or (0, 0, 0))
        state = f"{self._name('/ExtGState', colour.opacity)} gs"
        if colour.space:
            space, fill = ("CS", "SCN") if line else ("cs", "scn")
            return f"{state} {self._name('/ColorSpace', colour.space)} {space} {parts} {fill}"
        operator = "k" if len(colour.parts) == 4 else "rg"
        return f"{state} {parts} {operator.upper() if line else operator}"

    def _name(self, kind: str, key: Font | Resource | Cutout | float) -> str:
        if key not in self._names:
            if isinstance(key, Font):
                value = self._embedder.object_of(key)
            elif isinstance(key, Resource):
                value = fetch(self._embedder.pdf, key)
            elif isinstance(key, Cutout):
                value = make_picture(self._embedder.pdf, key.data, key.width, key.height)
            else:
                value = pikepdf.Dictionary(ca=key, CA=key)
            self._names[key] = str(add_resource(self._resources, kind, value))
        return self._names[key]


def _style(piece: Piece) -> tuple[Look, Font | None, bool]:
    return piece.look, piece.font, piece.fixed is not None
