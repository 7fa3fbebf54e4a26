"""Takes glyphs and rules out of a page's drawing instructions."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import count
from typing import Any, NamedTuple

import pikepdf
from pikepdf import ContentStreamInstruction, Name, Operator

from perpend.formats.pdf.reading.glyphs import Bar, Glyph
from perpend.formats.pdf.reading.interpreter import items_of

_SHOWS_TEXT = (b"Tj", b"TJ", b"'", b'"')


class _Cut(NamedTuple):
    """A stretch of an instruction's bytes, and how far it moved the pen. A bar has none."""

    start: int
    end: int
    advance: float


class Cuts:
    """What to take out, packed as numbers: those of a whole file wait for its translation."""

    __slots__ = ("_numbers",)

    def __init__(self, glyphs: Iterable[Glyph] = (), bars: Iterable[Bar] = ()) -> None:
        numbers: list[float] = []
        last = None
        for glyph in glyphs:
            end = glyph.offset + len(glyph.code)
            if glyph.stroke is last and glyph.offset == numbers[-2]:
                numbers[-2] = end
                numbers[-1] += glyph.advance
            elif glyph.code:
                last = glyph.stroke
                calls, number = last.instruction
                numbers += len(calls), *calls, number, glyph.offset, end, glyph.advance
        for calls, number in (bar.instruction for bar in bars):
            numbers += len(calls), *calls, number, 0, 0, 0
        self._numbers = array("f", numbers)

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], int, _Cut]]:
        numbers, at = self._numbers, 0
        while at < len(numbers):
            after = at + int(numbers[at]) + 5
            *calls, number, start, end = map(int, numbers[at + 1 : after - 1])
            yield tuple(calls), number, _Cut(start, end, numbers[after - 1])
            at = after


_ByHolder = dict[tuple[int, ...], dict[int, set[_Cut]]]


def copy_resources(holder: Any) -> Any:
    """Return a copy of a page's or form's resources to add to, since others may share them."""
    listed = holder.get("/Resources", {})
    return pikepdf.Dictionary(
        {kind: copy(names) for kind, names in listed.items() if names is not None}
    )


def erase(pdf: pikepdf.Pdf, page: pikepdf.Page, resources: Any, cuts: Iterable[Cuts]) -> bytes:
    """Return the page's instructions without the `cuts`, leaving the graphics state as it was."""
    gone: _ByHolder = defaultdict(lambda: defaultdict(set))
    for calls, number, cut in (each for packed in cuts for each in packed):
        gone[calls][number].add(cut)
        for depth, call in enumerate(calls):
            gone[calls[:depth]].setdefault(call, set())
    return _erase(pdf, page.obj, resources, (), gone)


def _erase(
    pdf: pikepdf.Pdf, holder: Any, resources: Any, calls: tuple[int, ...], gone: _ByHolder
) -> bytes:
    kept: list[Any] = []
    marks: list[int] = []
    called, replaced, depth = set[str](), set[str](), 0
    for number, each in enumerate(pikepdf.parse_content_stream(holder)):
        name = each.operator.unparse()
        if number in gone[calls] and name in _SHOWS_TEXT:
            kept += _cut_glyphs(each, name, sorted(gone[calls][number]))
            while marks:
                at = marks.pop()
                kept[at] = _without_actual_text(kept[at])
        elif number in gone[calls] and name == b"Do":
            replaced.add(str(each.operands[0]))
            new = _erase_in_copy(pdf, each.operands[0], resources, (*calls, number), gone)
            kept.append(ContentStreamInstruction([new], each.operator))
        elif number in gone[calls]:
            kept.append(ContentStreamInstruction([], Operator("n")))
        elif name != b"Q" or depth:
            depth += (name == b"q") - (name == b"Q")
            if name == b"BDC":
                marks.append(len(kept))
            elif name == b"EMC":
                del marks[-1:]
            elif name == b"Do":
                called.update(map(str, each.operands))
            kept.append(each)
    for old in replaced - called:
        del resources.XObject[old]
    return b"q\n" + pikepdf.unparse_content_stream(kept) + b"\nQ" * (depth + 1)


def _erase_in_copy(
    pdf: pikepdf.Pdf, name: Any, resources: Any, calls: tuple[int, ...], gone: _ByHolder
) -> Name:
    """Erase in a copy of a drawing, which may be used elsewhere. Return the copy's name."""
    form = resources.XObject[name]
    own = copy_resources(form if "/Resources" in form else {"/Resources": resources})
    new = make_stream(pdf, _erase(pdf, form, own, calls, gone))
    for key in form.keys() - {"/Length", "/Filter", "/DecodeParms"}:
        if form.get(key) is not None:
            new[key] = form[key]
    new.Resources = own
    return add_resource(resources, "/XObject", new)


def make_stream(pdf: pikepdf.Pdf, content: bytes) -> pikepdf.Stream:
    return pdf.make_stream(zlib.compress(content, 3), Filter=Name.FlateDecode)


def make_picture(pdf: pikepdf.Pdf, compressed: bytes, width: int, height: int) -> pikepdf.Stream:
    about = {"Width": width, "Height": height, "BitsPerComponent": 8, "ColorSpace": Name.DeviceRGB}
    return pdf.make_stream(compressed, Filter=Name.FlateDecode, Subtype=Name.Image, **about)


def add_resource(resources: Any, kind: str, value: Any) -> Name:
    """Add `value` to the resources, and return the name by which instructions can call it."""
    if kind not in resources:
        resources[kind] = pikepdf.Dictionary()
    taken = resources[kind]
    name = next(Name(f"/New{n}") for n in count(len(taken)) if f"/New{n}" not in taken)
    taken[name] = value
    return name


def _without_actual_text(mark: Any) -> Any:
    """Return the mark without its `/ActualText`, or a viewer would still find the old words."""
    about = mark.operands[-1] if len(mark.operands) else None
    if not (isinstance(about, pikepdf.Dictionary) and "/ActualText" in about):
        return mark
    del about["/ActualText"]
    return ContentStreamInstruction([mark.operands[0], about], mark.operator)


def _cut_glyphs(instruction: Any, name: bytes, cuts: Sequence[_Cut]) -> Iterator[Any]:
    """Yield instructions that show the text without the cuts.

    Each cut leaves a gap of its own width, so that whatever follows it stays in place.
    """
    operands = instruction.operands
    if name == b'"':
        yield ContentStreamInstruction([operands[0]], Operator("Tw"))
        yield ContentStreamInstruction([operands[1]], Operator("Tc"))
    if name in (b"'", b'"'):
        yield ContentStreamInstruction([], Operator("T*"))
    items: list[Any] = []
    offset, at, gap = 0, 0, 0.0
    for item in items_of(name, operands):
        if type(item) is not pikepdf.Object:
            gap += float(item)
            continue
        string = bytes(item)
        start, offset = offset, offset + len(string)
        here = start
        while here < offset:
            if at < len(cuts) and cuts[at].start <= here:
                here = min(cuts[at].end, offset)
                if here == cuts[at].end:
                    gap -= cuts[at].advance
                    at += 1
            else:
                end = min(cuts[at].start, offset) if at < len(cuts) else offset
                items += gap, string[here - start : end - start]
                here, gap = end, 0.0
    yield ContentStreamInstruction([pikepdf.Array([*items, round(gap, 2)])], Operator("TJ"))
