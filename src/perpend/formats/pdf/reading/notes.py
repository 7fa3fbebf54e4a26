"""A page's annotations: links, highlights and a blank's field go with their words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import pikepdf

from perpend.formats.pdf.geometry import Box, Matrix, around, inverse
from perpend.formats.pdf.reading.glyphs import Glyph
from perpend.formats.pdf.reading.interpreter import box_of
from perpend.formats.pdf.reading.visibility import box_of_glyph

_ON_WORDS = {"/Link", "/Highlight", "/Underline", "/StrikeOut", "/Squiggly"}
_HIDDEN_FLAGS = 1 << 1 | 1 << 5
_BUTTON_FLAG = 1 << 16

NoteId = tuple[int, int]
"""A page, and a place in its list of annotations."""


class Note(NamedTuple):
    number: int
    kind: str
    boxes: list[Box]
    target: bytes
    """What links to one place have in common."""
    untranslated: str
    """What it is called, if it shows words of its own."""


def list_notes(page: pikepdf.Page) -> list[Any]:
    notes = page.obj.get("/Annots")
    return list(notes.as_list()) if isinstance(notes, pikepdf.Array) else []


def notes_of(page: pikepdf.Page, upright: Matrix) -> Iterator[Note]:
    for number, note in enumerate(list_notes(page)):
        if not isinstance(note, pikepdf.Dictionary) or len(note.get("/Rect", ())) != 4:
            continue
        kind = str(note.get("/Subtype"))
        if kind == "/Popup" or int(note.get("/F", 0)) & _HIDDEN_FLAGS:
            continue
        boxes = [box.through(upright) for box in _boxes(note)]
        goal: Any = note.get("/A", note.get("/Dest"))
        target = goal.unparse(resolved=True) if isinstance(goal, pikepdf.Object) else b""
        yield Note(number, kind, boxes, target, _name_own_text(note, kind))


def _boxes(note: Any) -> list[Box]:
    points = list(map(float, note.get("/QuadPoints", ())))
    quads = [points[at : at + 8] for at in range(0, len(points) - 7, 8)]
    boxes = [Box(min(q[::2]), min(q[1::2]), max(q[::2]), max(q[1::2])) for q in quads]
    return boxes or [box_of(note.Rect)]


def _name_own_text(note: Any, kind: str) -> str:
    if kind == "/Widget":
        field = note if "/FT" in note else note.get("/Parent", note)
        texts = (
            [note.get("/V", field.get("/V")), *field.get("/Opt", ())[:1]]
            if "/Opt" in field
            else [note.get("/V", field.get("/V"))]
        )
        if int(field.get("/Ff", 0)) & _BUTTON_FLAG:
            texts.append(note.get("/MK", {}).get("/CA"))
        name = "text within a form's field"
    else:
        texts, name = [] if kind == "/Link" else [note.get("/Contents")], "a comment"
    worded = (each for each in texts if isinstance(each, pikepdf.String))
    return name if any(sign.isalpha() for each in worded for sign in str(each)) else ""


def notes_on_words(
    notes: Sequence[Note], seen: Sequence[Glyph], hidden: Sequence[Box]
) -> dict[Glyph, int]:
    """Return the note on each glyph. One that hides text, or lies on a picture, stays put."""
    wanted = [note for note in notes if note.kind in _ON_WORDS]
    level = [glyph for glyph in seen if not glyph.stroke.pen.angle] if wanted else []
    x = np.array([glyph.x + glyph.width / 2 for glyph in level])
    y = np.array([glyph.y + 0.3 * glyph.stroke.pen.size for glyph in level])
    found: dict[Glyph, int] = {}
    for note in wanted:
        if any(box.meets(other) for box in note.boxes for other in hidden):
            continue
        for box in note.boxes:
            inside = (x > box.left) & (x < box.right) & (y > box.bottom) & (y < box.top)
            own = [level[at] for at in np.flatnonzero(inside)]
            if own and around(box_of_glyph(g, -0.3, 1) for g in own).pad(2, 2).area > box.area / 2:
                found |= dict.fromkeys(own, note.number)
    return found


def fields_on_blanks(notes: Sequence[Note], seen: Sequence[Glyph]) -> dict[Glyph, int]:
    """Return the form's field that lies on each sign of a row of underscores."""
    fields = [note for note in notes if note.kind == "/Widget"]
    signs = [g for g in seen if g.text == "_" and not g.stroke.pen.angle] if fields else []
    found: dict[Glyph, int] = {}
    for reach in (12, 0):  # A field is often a little shorter than its blank.
        for note in fields if signs else ():
            box = note.boxes[0].pad(reach, 0)
            own = (g for g in signs if box.holds(g.x + g.width / 2, g.y + 0.3 * g.stroke.pen.size))
            found |= dict.fromkeys(own, note.number)
    return found


def obstacles(notes: Sequence[Note]) -> list[Box]:
    return [box for note in notes if note.kind not in _ON_WORDS for box in note.boxes]


class NoteMover:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._listed: dict[int, list[Any]] = {}

    def move(
        self,
        page: int,
        upright: Matrix,
        freed: Mapping[int, NoteId],
        places: Mapping[NoteId, list[Box]],
    ) -> None:
        """Move a page's annotations to where their words now stand.

        `freed` are the notes whose words are gone, and `places` where such words are now.
        """
        if not (freed or places):
            return
        spare: dict[NoteId, list[Any]] = defaultdict(list)
        for number, id in freed.items():
            spare[id].append(self._notes_on(page)[number])
        notes = [note for number, note in enumerate(self._notes_on(page)) if number not in freed]
        for id, boxes in places.items():
            model = self._notes_on(id[0])[id[1]]
            own = [box.through(inverse(upright)) for box in boxes]
            if model.get("/Subtype") == "/Widget":
                if spare[id]:  # A field cannot be copied to another page.
                    model.Rect = list(own[0])
                continue
            # Not every viewer knows a link of several lines, so each line gets its own.
            for group in [[box] for box in own] if model.get("/Subtype") == "/Link" else [own]:
                note = spare[id].pop() if spare[id] else self._copy(model)
                notes.append(_place(note, group))
        notes += (
            note for left in spare.values() for note in left if note.get("/Subtype") != "/Link"
        )
        self._pdf.pages[page].Annots = pikepdf.Array(notes)

    def _notes_on(self, page: int) -> list[Any]:
        if page not in self._listed:
            self._listed[page] = list_notes(self._pdf.pages[page])
        return self._listed[page]

    def _copy(self, model: Any) -> Any:
        note = copy(model)
        for key in {"/P", "/StructParent", "/NM", "/Popup"} & note.keys():
            del note[key]
        return self._pdf.make_indirect(note)


def _place(note: Any, boxes: Sequence[Box]) -> Any:
    note.Rect = list(around(boxes))
    for key in {"/AP", "/QuadPoints"} & note.keys():
        del note[key]
    if note.get("/Subtype") != "/Link":
        corners = (
            (b.left, b.top, b.right, b.top, b.left, b.bottom, b.right, b.bottom) for b in boxes
        )
        note.QuadPoints = [value for quad in corners for value in quad]
    return note
