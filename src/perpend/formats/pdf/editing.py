"""Changes the pages: takes glyphs out, draws new ones, and moves links with their words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pikepdf
from pikepdf import ContentStreamInstruction, Name, Operator, Rectangle

from perpend.formats.pdf.fonts import Font
from perpend.formats.pdf.glyphs import Colour, Drawing, Glyph, Holder, items_of, links_of
from perpend.formats.pdf.typesetting import Placed

_SLANT = 0.2
_PLAIN_STATE = "0 Tc 0 Tw 100 Tz 0 Ts"


def take_out(pdf: pikepdf.Pdf, glyphs: Iterable[Glyph]) -> None:
    """Each leaves a gap of its own width, so that whatever follows it stays in place."""
    gone: dict[Holder, dict[int, list[Glyph]]] = defaultdict(lambda: defaultdict(list))
    for glyph in glyphs:
        gone[glyph.place.holder][glyph.place.instruction].append(glyph)
    for number, by_instruction in gone.items():
        holder, kept = pdf.get_object(number), list[Any]()
        for at, each in enumerate(pikepdf.parse_content_stream(holder)):
            kept += _without(each, by_instruction[at]) if at in by_instruction else [each]
        content = pikepdf.unparse_content_stream(kept)
        if isinstance(holder, pikepdf.Stream):
            holder.write(content)
        else:
            holder.Contents = pdf.make_stream(content)


def _without(instruction: Any, glyphs: Sequence[Glyph]) -> Iterator[ContentStreamInstruction]:
    name, operands = str(instruction.operator), list(instruction.operands)
    for value, setting in zip(operands[:2] if name == '"' else (), ("Tw", "Tc"), strict=False):
        yield ContentStreamInstruction([value], Operator(setting))
    if name in "'\"":
        yield ContentStreamInstruction([], Operator("T*"))
    by_item: dict[int, dict[int, Glyph]] = defaultdict(dict)
    for glyph in glyphs:
        by_item[glyph.place.item][glyph.place.offset] = glyph
    items: list[Any] = []
    for number, item in enumerate(items_of(name, operands)):
        at = 0
        for offset, glyph in sorted(by_item[number].items()):
            items += bytes(item)[at:offset], -glyph.advance
            at = offset + len(glyph.code)
        items.append(bytes(item)[at:] if isinstance(item, pikepdf.String) else float(item))
    merged: list[Any] = []
    for item in filter(None, items):
        merged.append(merged.pop() + item if merged and type(merged[-1]) is type(item) else item)
    yield ContentStreamInstruction([pikepdf.Array(merged)], Operator("TJ"))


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
        page, back = pdf.pages[number], drawings[number].upright.inverse()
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
            name = self._name(glyph.face.key)
            yield f"{_setting(name, glyph.size * scale, glyph.colour, *at)} <{glyph.code.hex()}> Tj"
        if font := piece.font:
            look, size = piece.look, piece.look.size * scale
            name = self._name(self._fonts[font].objgen)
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

    def _name(self, key: tuple[int, int] | bytes) -> Name:
        if key not in self._names:
            taken: Any = self._page.resources.get("/Font", {})
            name = next(Name(f"/New{n}") for n in range(len(taken) + 1) if f"/New{n}" not in taken)
            font = (
                pikepdf.Object.parse(key) if isinstance(key, bytes) else self._pdf.get_object(key)
            )
            self._names[key] = self._page.add_resource(font, Name.Font, name)
        return self._names[key]


def _setting(
    font: Name,
    size: float,
    colour: Colour,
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
        link.Rect = drawings[page].upright.inverse().transform(area).as_array()
        if "/QuadPoints" in link:
            del link.QuadPoints


def put_beside(pdf: pikepdf.Pdf, source: pikepdf.Pdf, drawings: Sequence[Drawing]) -> None:
    """Each page grows to the left, where its source goes. So its links stay where they are."""
    for page, old, drawing in zip(pdf.pages, source.pages, drawings, strict=True):
        form = pdf.copy_foreign(old.as_form_xobject(handle_transformations=False))
        name = page.add_resource(form, Name.XObject, Name(f"/Source{form.objgen[0]}"))
        shift = (
            drawing.upright
            @ pikepdf.Matrix(1, 0, 0, 1, -drawing.width, 0)
            @ drawing.upright.inverse()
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
