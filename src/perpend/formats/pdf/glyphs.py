"""Follows a page's drawing instructions, to know where each glyph stands and which one drew it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pikepdf
from pikepdf import Matrix, Rectangle

from perpend.errors import InputError
from perpend.formats.pdf.faces import Face, key_of

MAX_FORMS = 20_000
"""Reusable drawings that one page may call, at any depth."""
_MAX_DEPTH = 20
_INVISIBLE = (3, 7)
_SETTINGS = {
    "Tc": "spacing",
    "Tw": "word_spacing",
    "Tz": "scale",
    "TL": "leading",
    "Ts": "rise",
    "Tr": "mode",
}

Colour = tuple[float, ...]
Holder = tuple[int, int]
"""The object number of a page, or of a drawing that it calls."""


class Place(NamedTuple):
    holder: Holder
    instruction: int
    item: int
    """Among the instruction's strings and distances."""
    offset: int


@dataclass(slots=True, eq=False)
class Glyph:
    """Measured in points from the lower left of the page, as it is shown."""

    text: str
    x: float
    y: float
    width: float
    size: float
    face: Face
    colour: Colour
    code: bytes
    place: Place
    advance: float
    """In thousandths of its size, with any spacing."""
    link: int = 0
    """The number of the link that covers it, from 1."""

    @property
    def right(self) -> float:
        return self.x + self.width


@dataclass
class _State:
    matrix: Matrix
    colour: Colour = (0.0, 0.0, 0.0)
    tinted: bool = False
    face: Face | None = None
    size: float = 0
    spacing: float = 0
    word_spacing: float = 0
    scale: float = 100
    leading: float = 0
    rise: float = 0
    mode: float = 0


@dataclass
class Drawing:
    """What a page shows."""

    upright: Matrix
    """From the page's own coordinates to those of its glyphs."""
    width: float
    glyphs: list[Glyph] = field(default_factory=list)
    edges: list[tuple[float, float, float]] = field(default_factory=list)
    """The upright sides of rules, boxes and images: x, bottom and top."""


def drawing_of(page: pikepdf.Page, faces: dict[Any, Face]) -> Drawing:
    turn = Matrix().rotated(-int(page.obj.get("/Rotate", 0)))
    shown = turn.transform(Rectangle(page.mediabox))
    drawing = Drawing(turn @ Matrix(1, 0, 0, 1, -shown.llx, -shown.lly), shown.width)
    _Follower(drawing, faces).follow(
        page.obj, page.obj.get("/Resources", {}), _State(drawing.upright), 0
    )
    inside = (g for g in drawing.glyphs if -1 < g.x < shown.width and -1 < g.y < shown.height)
    drawing.glyphs = list(inside)
    for number, link in enumerate(links_of(page), 1):
        area = drawing.upright.transform(Rectangle(link["/Rect"]))
        for glyph in drawing.glyphs:
            across, up = glyph.x + glyph.width / 2, glyph.y + glyph.size / 3
            if area.llx < across < area.urx and area.lly < up < area.ury:
                glyph.link = number
    return drawing


def links_of(page: pikepdf.Page) -> list[Any]:
    notes: Any = page.obj.get("/Annots", [])
    return [each for each in notes if each and each.get("/Subtype") == "/Link" and "/Rect" in each]


def items_of(operator: str, operands: Sequence[Any]) -> Iterable[Any]:
    """The strings and distances of an instruction that shows text."""
    return operands[0] if operator == "TJ" else operands[-1:]


class _Follower:
    def __init__(self, drawing: Drawing, faces: dict[Any, Face]) -> None:
        self._drawing, self._faces, self._forms = drawing, faces, 0
        self._text = self._line = Matrix()
        self._point = (0.0, 0.0)

    def follow(self, holder: Any, resources: Any, state: _State, depth: int) -> None:
        saved: list[_State] = []
        for number, each in enumerate(pikepdf.parse_content_stream(holder)):
            name, values = str(each.operator), list(each.operands)
            if name == "q":
                saved.append(replace(state))
            elif name == "Q":
                state = saved.pop() if saved else state
            elif name == "cm":
                state.matrix = Matrix(*map(float, values)) @ state.matrix
            elif name in ("Tj", "TJ", "'", '"'):
                if name == '"':
                    state.word_spacing, state.spacing = map(float, values[:2])
                if name in "'\"":
                    self._move(state, "T*", [])
                self._show(state, Place(holder.objgen, number, 0, 0), items_of(name, values))
            elif name == "Do":
                self._call(resources.get("/XObject", {}).get(values[0]), resources, state, depth)
            elif name in ("BT", "Td", "TD", "Tm", "T*"):
                self._move(state, name, list(map(float, values)))
            elif name in ("re", "m", "l"):
                self._edge(state, name, *map(float, values))
            else:
                self._set(state, name, values, resources)

    def _set(self, state: _State, name: str, values: list[Any], resources: Any) -> None:
        if name in _SETTINGS:
            setattr(state, _SETTINGS[name], float(values[0]))
        elif name == "Tf":
            font, state.size = resources.get("/Font", {}).get(values[0]), float(values[1])
            key = font and key_of(font)
            if font and key not in self._faces:
                self._faces[key] = Face(font)
            state.face = self._faces.get(key)
        elif name == "cs":
            space = resources.get("/ColorSpace", {}).get(values[0])
            state.tinted = isinstance(space, pikepdf.Array) and space[0] == "/Separation"
        elif name in ("g", "rg", "k", "sc", "scn") and not isinstance(values[-1], pikepdf.Name):
            parts = [1 - float(v) if state.tinted and "s" in name else float(v) for v in values]
            if len(parts) == 4:
                parts = [(1 - ink) * (1 - parts[3]) for ink in parts[:3]]
            state.colour = tuple(round(part, 2) for part in (parts * 3)[:3])

    def _move(self, state: _State, name: str, values: list[float]) -> None:
        if name in ("BT", "Tm"):
            self._line = Matrix(*values)
        else:
            state.leading = -values[1] if name == "TD" else state.leading
            self._line = Matrix(1, 0, 0, 1, *(values or (0, -state.leading))) @ self._line
        self._text = self._line

    def _show(self, state: _State, place: Place, items: Iterable[Any]) -> None:
        if not (state.face and state.size):
            return
        a, b, c, d, left, base = (self._text @ state.matrix).shorthand
        unit, moved = state.size * state.scale / 100, 0.0
        level = a * unit > 0 < d * state.size and abs(b) < abs(a) / 50 and abs(c) < abs(d)
        readable = level and state.mode not in _INVISIBLE and not state.face.vertical
        for number, item in enumerate(items):
            if not isinstance(item, pikepdf.String):
                moved -= float(item) / 1000 * unit
                continue
            offset = 0
            for code, text, ems in state.face.glyphs(bytes(item)):
                advance = ems + (state.spacing + state.word_spacing * (code == b" ")) / state.size
                if readable:
                    self._drawing.glyphs.append(
                        Glyph(
                            text,
                            left + moved * a,
                            base + state.rise * d,
                            advance * unit * a,
                            state.size * d,
                            state.face,
                            state.colour,
                            code,
                            place._replace(item=number, offset=offset),
                            advance * 1000,
                        )
                    )
                moved, offset = moved + advance * unit, offset + len(code)
        self._text = Matrix(1, 0, 0, 1, moved, 0) @ self._text

    def _call(self, form: Any, resources: Any, state: _State, depth: int) -> None:
        self._forms += 1
        if depth > _MAX_DEPTH or self._forms > MAX_FORMS:
            limit = f"the limit of {_MAX_DEPTH} levels or {MAX_FORMS} drawings"
            raise InputError(f"A page's drawings go past {limit}.", "Print it to a new PDF.")
        if form is not None and form.get("/Subtype") == "/Form":
            own = Matrix(*map(float, form.get("/Matrix", ()))) @ state.matrix
            self.follow(
                form, form.get("/Resources", resources), replace(state, matrix=own), depth + 1
            )
        else:
            self._edge(state, "re", 0, 0, 1, 1)

    def _edge(self, state: _State, name: str, x: float, y: float, *size: float) -> None:
        point, last = state.matrix.transform((x, y)), self._point
        self._point = point
        if name == "re":
            far = state.matrix.transform((x + size[0], y + size[1]))
            low, high = sorted((point[1], far[1]))
            self._drawing.edges += (point[0], low, high), (far[0], low, high)
        elif name == "l" and abs(point[0] - last[0]) < 1:
            self._drawing.edges.append((point[0], min(point[1], last[1]), max(point[1], last[1])))
