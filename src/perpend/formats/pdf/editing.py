"""Changes the pages: takes glyphs out, draws new ones, and moves links with their words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pikepdf
from pikepdf import Matrix, Name, Rectangle

from perpend.formats.pdf.erasing import Cuts, erase, own_resources
from perpend.formats.pdf.fonts import Font
from perpend.formats.pdf.glyphs import Drawing, Glyph
from perpend.formats.pdf.resources import fetch
from perpend.formats.pdf.typesetting import Placed

_SLANT = 0.2
_PLAIN_STATE = "0 Tc 0 Tw 100 Tz 0 Ts"


def links_of(page: pikepdf.Page) -> list[Any]:
    notes: Any = page.obj.get("/Annots", [])
    return [each for each in notes if each and each.get("/Subtype") == "/Link" and "/Rect" in each]


def take_out(pdf: pikepdf.Pdf, glyphs: Mapping[int, Sequence[Glyph]]) -> None:
    for number, own in glyphs.items():
        page = pdf.pages[number]
        page.Resources = own_resources(page.obj)
        page.Contents = pdf.make_stream(erase(pdf, page, page.Resources, [Cuts(own)]))


def draw(pdf: pikepdf.Pdf, drawings: Sequence[Drawing], placed: Sequence[Placed]) -> None:
    used: dict[Font, dict[int, str]] = defaultdict(dict)
    pages: dict[int, list[Placed]] = defaultdict(list)
    for each in placed:
        pages[each.page].append(each)
        for glyph in each.piece.glyphs if each.piece.font else ():
            texts = used[each.piece.font]  # type: ignore[index]
            texts[glyph.id] = texts.get(glyph.id) or glyph.text
    embedded = {font: font.embedded(pdf, texts) for font, texts in used.items()}
    for number, own in pages.items():
        page, back = pdf.pages[number], Matrix(*drawings[number].upright).inverse()
        pen = _Pen(pdf, page, embedded)
        body = "\n".join(line for each in own for line in pen.instructions(each))
        page.contents_add(b"q\n", prepend=True)
        page.contents_add(
            f"\nQ q {back.encode().decode()} cm BT {_PLAIN_STATE}\n{body}\nET Q".encode()
        )
    _move_links(pdf, drawings, placed)


class _Pen:
    def __init__(
        self, pdf: pikepdf.Pdf, page: pikepdf.Page, fonts: dict[Font, pikepdf.Object]
    ) -> None:
        self._pdf, self._page, self._fonts = pdf, page, fonts
        self._names: dict[object, Name] = {}

    def instructions(self, placed: Placed) -> Iterator[str]:
        piece, _, x, y, scale = placed
        for glyph in piece.fixed.glyphs if piece.fixed else ():
            first, line = piece.fixed.glyphs[0], piece.fixed.line  # type: ignore[union-attr]
            at = x + (glyph.x - first.x) * scale, y + (glyph.y - line.main.y) * scale
            name = self._name(glyph.stroke.pen.font)
            yield f"{_setting(name, glyph.size * scale, glyph.colour, *at)} <{glyph.code.hex()}> Tj"
        if font := piece.font:
            look, size = piece.look, piece.look.size * scale
            name = self._name(font)
            yield _setting(
                name,
                size,
                look.colour,
                x,
                y,
                look.bold and not font.bold,
                look.italic and not font.italic,
            )
            for each in piece.glyphs:
                before, after = (
                    -1000 * each.across,
                    font.width(each.id) + 1000 * (each.across - each.advance),
                )
                yield f"{each.up * size:.2f} Ts [{before:.0f} <{each.id:04x}> {after:.0f}] TJ"

    def _name(self, key: Any) -> Name:
        if key not in self._names:
            taken: Any = self._page.resources.get("/Font", {})
            name = next(Name(f"/New{n}") for n in range(len(taken) + 1) if f"/New{n}" not in taken)
            font = self._fonts[key] if isinstance(key, Font) else fetch(self._pdf, key)
            self._names[key] = self._page.add_resource(font, Name.Font, name)
        return self._names[key]


def _setting(
    font: Name,
    size: float,
    colour: tuple[float, ...],
    x: float,
    y: float,
    thick: bool = False,
    slanted: bool = False,
) -> str:
    """A font without a bold or italic face is thickened or slanted."""
    ink = " ".join(map(str, colour))
    weight = f"2 Tr {size / 30:.2f} w {ink} RG" if thick else "0 Tr"
    return (
        f"{font} {size:.2f} Tf {ink} rg {weight} 0 Ts 1 0 {_SLANT * slanted} 1 {x:.2f} {y:.2f} Tm"
    )


def _move_links(pdf: pikepdf.Pdf, drawings: Sequence[Drawing], placed: Sequence[Placed]) -> None:
    """A link covers the first line of its words."""
    by_link: dict[str, list[Placed]] = defaultdict(list)
    for each in placed:
        if each.piece.look.link.startswith(f"link{each.page}."):
            by_link[each.piece.look.link].append(each)
    for name, own in by_link.items():
        _, page, _, y, scale = own[0]
        ends = [x for e in own if e.y == y for x in (e.x, e.x + e.piece.width * scale)]
        size = own[0].piece.look.size * scale
        area = Rectangle(min(ends), y - size / 4, max(ends), y + size)
        link = links_of(pdf.pages[page])[int(name.rpartition(".")[2]) - 1]
        link.Rect = Matrix(*drawings[page].upright).inverse().transform(area).as_array()
        if "/QuadPoints" in link:
            del link.QuadPoints


def put_beside(pdf: pikepdf.Pdf, source: pikepdf.Pdf, drawings: Sequence[Drawing]) -> None:
    """Each page grows to the left, where its source goes. So its links stay where they are."""
    for page, old, drawing in zip(pdf.pages, source.pages, drawings, strict=True):
        form = pdf.copy_foreign(old.as_form_xobject(handle_transformations=False))
        name = page.add_resource(form, Name.XObject, Name(f"/Source{form.objgen[0]}"))
        shift = (
            Matrix(*drawing.upright)
            @ pikepdf.Matrix(1, 0, 0, 1, -drawing.box.width, 0)
            @ Matrix(*drawing.upright).inverse()
        )
        page.contents_add(b"q\n", prepend=True)
        page.contents_add(b"\nQ q " + shift.encode() + f" cm {name} Do Q".encode())
        box = Rectangle(page.mediabox)
        other = shift.transform(box)
        wide = [
            min(box.llx, other.llx),
            min(box.lly, other.lly),
            max(box.urx, other.urx),
            max(box.ury, other.ury),
        ]
        for key in (
            "/MediaBox",
            *{"/CropBox", "/TrimBox", "/BleedBox", "/ArtBox"} & page.obj.keys(),
        ):
            page.obj[key] = wide
