"""Follows a page's drawing instructions, to know where each glyph stands and which one drew it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import atan2, degrees, hypot
from typing import Any, NamedTuple

import pikepdf

from perpend.errors import InputError
from perpend.formats.pdf.geometry import IDENTITY, Box, Matrix, product, rotation
from perpend.formats.pdf.reading.glyphs import (
    Bar,
    Colour,
    Drawing,
    Glyph,
    Instruction,
    Paint,
    Pen,
    Stroke,
)
from perpend.formats.pdf.reading.paths import Path
from perpend.formats.pdf.reading.resources import Font, Resources, Scope

MAX_FORMS = 20_000
"""Reusable drawings that one page may call, at any depth."""
_MAX_DEPTH = 20
_INVISIBLE, _OUTLINED, _THICKENED = (3, 7), (1, 5), (2, 6)
_FAINTEST = 0.02
_SMALLEST = 1.5
_SETTINGS = {
    b"Tc": "spacing",
    b"Tw": "word_spacing",
    b"Tz": "scale",
    b"TL": "leading",
    b"Ts": "rise",
    b"Tr": "mode",
    b"w": "line_width",
}
_FILLS = {b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*"}
_STROKES = {b"S", b"s", b"B", b"B*", b"b", b"b*"}


class _State:
    """The graphics state. Defaults lie on the class, so that a copy holds only what was set."""

    matrix: Matrix
    clip: Box
    shaped_clip = masked = blended = False
    fill = line = Colour()
    font: Font | None = None
    size = spacing = word_spacing = leading = rise = mode = 0.0
    scale, line_width = 100.0, 1.0

    def copy(self) -> "_State":
        other = _State()
        other.__dict__.update(self.__dict__)
        return other


class _Mark(NamedTuple):
    """What the marked content around an instruction says of it."""

    content: int | None = None
    shown: bool | None = True
    """Whether its layer is switched on. None if that takes a rendering to tell."""


def drawing_of(page: pikepdf.Page, resources: Resources) -> Drawing:
    turn = rotation(-90 * (int(page.obj.get("/Rotate", 0)) // 90))
    media = box_of(page.mediabox)
    cropped = box_of(page.cropbox).within(media)
    shown = (cropped if cropped.area else media).through(turn)
    upright = product(turn, (1, 0, 0, 1, -shown.left, -shown.bottom))
    drawing = Drawing(upright, Box(0, 0, shown.width, shown.height))
    state = _State()
    state.matrix, state.clip = upright, drawing.box
    _Interpreter(drawing, Scope(resources, page.obj), state, _Mark(), (), [0]).follow(page.obj)
    return drawing


def box_of(array: Any) -> Box:
    return Box(*map(float, array)).through(IDENTITY)


def items_of(operator: bytes, operands: Sequence[Any]) -> Iterable[Any]:
    """Return the strings and distances of an instruction that shows text."""
    return operands[0] if operator == b"TJ" else [operands[-1]]


def _matrix(values: Iterable[Any]) -> Matrix:
    a, b, c, d, e, f = map(float, values)
    return a, b, c, d, e, f


class _Interpreter:
    """Follows one page, or one call of a reusable drawing."""

    def __init__(
        self,
        drawing: Drawing,
        scope: Scope,
        state: _State,
        mark: _Mark,
        calls: tuple[int, ...],
        forms: list[int],
    ) -> None:
        self._drawing, self._scope, self._state = drawing, scope, state
        self._calls, self._forms = calls, forms
        self._marks, self._saved = [mark], list[_State]()
        self._text = self._line = IDENTITY
        self._path, self._clipping, self._number = Path(), False, 0

    def follow(self, holder: Any) -> None:
        for self._number, each in enumerate(pikepdf.parse_content_stream(holder)):
            name = each.operator.unparse()
            if handle := _HANDLERS.get(name):
                # A viewer passes over an instruction with the wrong operands.
                with suppress(_Malformed, IndexError):
                    handle(self, name, each.operands)

    def _save(self, name: bytes, values: Any) -> None:
        self._saved.append(self._state.copy())

    def _restore(self, name: bytes, values: Any) -> None:
        self._state = self._saved.pop()

    def _transform(self, name: bytes, values: Any) -> None:
        self._state.matrix = product(_matrix(_numbers(values, 6)), self._state.matrix)

    def _set(self, name: bytes, values: Any) -> None:
        setattr(self._state, _SETTINGS[name], _numbers(values, 1)[0])

    def _set_font(self, name: bytes, values: Any) -> None:
        self._state.font, self._state.size = self._scope.font(values[0]), float(values[1])

    def _set_colour(self, name: bytes, values: Any) -> None:
        which = "fill" if name.islower() else "line"
        old = getattr(self._state, which)
        setattr(self._state, which, self._scope.colour(old, name.lower(), list(values)))

    def _set_graphics(self, name: bytes, values: Any) -> None:
        state, settings = self._state, self._scope.get("/ExtGState", values[0]) or {}
        state.fill = state.fill._replace(opacity=float(settings.get("/ca", state.fill.opacity)))
        state.line = state.line._replace(opacity=float(settings.get("/CA", state.line.opacity)))
        if "/SMask" in settings:
            state.masked = settings["/SMask"] != "/None"
        if "/BM" in settings:
            state.blended = settings["/BM"] not in ("/Normal", "/Compatible")

    def _begin_mark(self, name: bytes, values: Any) -> None:
        mark = self._marks[-1]
        if name == b"BDC" and len(values) == 2:
            about = values[1]
            if isinstance(about, pikepdf.Name):
                about = self._scope.get("/Properties", about)
            if isinstance(about, pikepdf.Dictionary) and values[0] == "/OC":
                mark = self._in_layer(about)
            elif isinstance(about, pikepdf.Dictionary) and "/MCID" in about and not self._calls:
                mark = mark._replace(content=int(about["/MCID"]))
        self._marks.append(mark)

    def _end_mark(self, name: bytes, values: Any) -> None:
        del self._marks[max(len(self._marks) - 1, 1) :]

    def _in_layer(self, layer: Any) -> _Mark:
        mark = self._marks[-1]
        shown = layer is None or self._scope.resources.is_shown(layer)
        return mark if shown or mark.shown is False else mark._replace(shown=shown)

    def _move(self, name: bytes, values: Any) -> None:
        if name == b"BT":
            self._line = IDENTITY
        elif name == b"Tm":
            self._line = _matrix(_numbers(values, 6))
        else:
            x, y = (0, -self._state.leading) if name == b"T*" else _numbers(values, 2)
            if name == b"TD":
                self._state.leading = -y
            self._line = product((1, 0, 0, 1, x, y), self._line)
        self._text = self._line

    def _show(self, name: bytes, values: Any) -> None:
        state = self._state
        if name == b'"':
            state.word_spacing, state.spacing = float(values[0]), float(values[1])
        if name in (b"'", b'"'):
            self._move(b"T*", ())
        if not (state.font and state.size):
            return
        decoder, unit = state.font.decoder, state.size * state.scale / 100
        if decoder.vertical:
            self._drawing.vertical += 1
            return
        stroke, left, base, stretch = self._stroke(state.font, unit)
        spacing, word_spacing = state.spacing / state.size, state.word_spacing / state.size
        add, moved, offset = self._drawing.glyphs.append, 0.0, 0
        for item in items_of(name, values):
            if type(item) is not pikepdf.Object:
                moved -= float(item) / 1000
                continue
            for code, text, ems in decoder.signs(bytes(item)):
                advance = ems + spacing + word_spacing if code == b" " else ems + spacing
                x = left + moved * stretch
                add(Glyph(text, x, base, ems * stretch, code, stroke, offset, advance * 1000))
                moved += advance
                offset += len(code)
        self._text = product((1, 0, 0, 1, moved * unit, 0), self._text)

    def _stroke(self, font: Font, unit: float) -> tuple[Stroke, float, float, float]:
        """Return the current stroke, the x and y where its text starts, and one unit of advance."""
        state, mark = self._state, self._marks[-1]
        matrix = product((unit, 0, 0, state.size, 0, state.rise), self._text)
        matrix = product(matrix, state.matrix)
        angle = round(degrees(atan2(matrix[1], matrix[0])) * 2) / 2 % 360
        a, _, c, d, x, y = product(matrix, rotation(-angle)) if angle else matrix
        size = abs(d) * font.decoder.em or 0.01
        face = font.decoder.face
        if state.mode in _THICKENED or abs(c) > abs(d) / 10:
            bold, italic = state.mode in _THICKENED, abs(c) > abs(d) / 10
            face = face._replace(bold=face.bold or bold, italic=face.italic or italic)
        colour = state.line if state.mode in _OUTLINED else state.fill
        shape = round(a / size, 3), round(c / size, 3), round(d / size, 3)
        faint = colour.opacity < _FAINTEST or size < _SMALLEST or a < size / 100
        stroke = Stroke(
            Instruction(self._calls, self._number),
            Pen(face, round(size, 2), colour, angle, font.resource, shape),
            state.clip,
            len(self._drawing.paints),
            mark.content,
            state.mode in _INVISIBLE or mark.shown is False or faint,
            state.shaped_clip or state.masked or state.blended or mark.shown is None,
        )
        return stroke, x, y, a

    def _extend_path(self, name: bytes, values: Any) -> None:
        count = {b"m": 2, b"l": 2, b"c": 6, b"h": 0}.get(name, 4)
        self._path.extend(name, _numbers(values, count), self._state.matrix)

    def _clip(self, name: bytes, values: Any) -> None:
        self._clipping = True

    def _paint(self, name: bytes, values: Any) -> None:
        path, state, clipping = self._path, self._state, self._clipping
        self._path, self._clipping = Path(), False
        if not path.parts:
            return
        rectangles = path.rectangles()
        if name != b"n" and self._marks[-1].shown is not False:
            self._note_path(name, path, rectangles)
        if clipping:
            state.clip = state.clip.within(path.box())
            state.shaped_clip |= len(rectangles) != 1

    def _note_path(self, name: bytes, path: Path, rectangles: list[Box]) -> None:
        state, bars = self._state, list[tuple[Box, Colour]]()
        if name in _FILLS:
            # One rectangle within another may be a hole.
            solid = self._is_opaque() and len(rectangles) == 1 and state.fill.parts != ()
            for box in rectangles or [path.box()]:
                self._drawing.paints.append(Paint(box.within(state.clip), solid))
            self._drawing.outlines += 0 if rectangles else path.letters()
            if not rectangles or path.has_hole(rectangles):
                return
            bars += ((box, state.fill) for box in rectangles)
        if name in _STROKES:
            width = state.line_width * hypot(*state.matrix[:2])
            if width > 3:
                self._drawing.paints.append(Paint(path.box().pad(width, width), False))
            if not (sides := path.sides(max(width, 0.2), closed=name[:1].islower())):
                return
            bars += ((box, state.line) for box in sides)
        if state.masked or state.shaped_clip or not all(colour.parts for _, colour in bars):
            return
        where = Instruction(self._calls, self._number)
        shown = [(box.within(state.clip), colour) for box, colour in bars]
        shown = [(box, colour) for box, colour in shown if box.width >= 0 <= box.height]
        self._drawing.bars += (Bar(box, colour, where, len(shown)) for box, colour in shown)

    def _is_opaque(self) -> bool:
        state = self._state
        altered = state.masked or state.blended or state.shaped_clip
        return state.fill.opacity > 1 - _FAINTEST and not altered and bool(self._marks[-1].shown)

    def _shade(self, name: bytes, values: Any) -> None:
        self._drawing.paints.append(Paint(self._state.clip, False))

    def _inline_image(self, name: bytes, values: Any) -> None:
        self._image(solid=False)

    def _image(self, *, solid: bool) -> None:
        matrix = self._state.matrix
        box = Box(0, 0, 1, 1).through(matrix).within(self._state.clip)
        level = abs(matrix[0] * matrix[1]) < 1e-6
        self._drawing.paints.append(Paint(box, solid and level and self._is_opaque()))
        self._drawing.images.append(box)

    def _call(self, name: bytes, values: Any) -> None:
        self._forms[0] += 1
        if len(self._calls) > _MAX_DEPTH or self._forms[0] > MAX_FORMS:
            limit = f"the limit of {_MAX_DEPTH} levels or {MAX_FORMS} drawings"
            raise InputError(f"A page's drawings go past {limit}.", "Print it to a new PDF.")
        form = self._scope.get("/XObject", values[0])
        if form is None or (mark := self._in_layer(form.get("/OC"))).shown is False:
            return
        if form.get("/Subtype") != "/Form":
            holes = {"/SMask", "/Mask", "/SMaskInData"} & form.keys() or form.get("/ImageMask")
            self._image(solid=not holes and bool(mark.shown))
            return
        state = self._state.copy()
        state.matrix = product(_matrix(form.get("/Matrix", IDENTITY)), state.matrix)
        if "/BBox" in form:
            state.clip = state.clip.within(box_of(form.BBox).through(state.matrix))
        # The drawing may set its own opacity, but a group is then faded as a whole.
        state.masked |= "/Group" in form and (state.fill.opacity < 1 or state.blended)
        scope = Scope(self._scope.resources, form) if "/Resources" in form else self._scope
        calls = (*self._calls, self._number)
        _Interpreter(self._drawing, scope, state, mark, calls, self._forms).follow(form)


class _Malformed(Exception):
    pass


def _numbers(values: Any, count: int) -> list[float]:
    try:
        numbers = list(map(float, values))
    except (TypeError, ValueError):
        raise _Malformed from None
    if len(numbers) != count:
        raise _Malformed
    return numbers


_HANDLERS: dict[bytes, Callable[[_Interpreter, bytes, Any], None]] = {
    name: handler
    for names, handler in (
        (b"q", _Interpreter._save),
        (b"Q", _Interpreter._restore),
        (b"cm", _Interpreter._transform),
        (b" ".join(_SETTINGS), _Interpreter._set),
        (b"Tf", _Interpreter._set_font),
        (b"g rg k cs sc scn G RG K CS SC SCN", _Interpreter._set_colour),
        (b"gs", _Interpreter._set_graphics),
        (b"BMC BDC", _Interpreter._begin_mark),
        (b"EMC", _Interpreter._end_mark),
        (b"BT Tm Td TD T*", _Interpreter._move),
        (b"Tj TJ ' \"", _Interpreter._show),
        (b"m l c v y re h", _Interpreter._extend_path),
        (b"W W*", _Interpreter._clip),
        (b" ".join([*_FILLS, *_STROKES, b"n"]), _Interpreter._paint),
        (b"sh", _Interpreter._shade),
        (b"Do", _Interpreter._call),
    )
    for name in names.split()
} | {b"INLINE IMAGE": _Interpreter._inline_image}
