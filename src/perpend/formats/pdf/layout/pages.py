"""Lays out one page at a time: from what it draws to blocks in reading order, with their rooms."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import pikepdf

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.pdf.geometry import Box, Matrix, rotation
from perpend.formats.pdf.layout import cutouts, doubts, scans
from perpend.formats.pdf.layout.blocks import Block, blocks_of
from perpend.formats.pdf.layout.columns import Column, columns_of, in_reading_order
from perpend.formats.pdf.layout.decorations import attach_bars, attach_shades
from perpend.formats.pdf.layout.lines import Line, lines_of
from perpend.formats.pdf.layout.mirroring import mirror
from perpend.formats.pdf.layout.misreadings import find_misread
from perpend.formats.pdf.layout.ocr import Engine, NotInstalled
from perpend.formats.pdf.layout.rooms import Room, rooms_of
from perpend.formats.pdf.layout.spans import BOXES, BULLETS, is_right_to_left, spans_of
from perpend.formats.pdf.layout.surface import Surface, edges_in
from perpend.formats.pdf.reading.glyphs import Bar, Drawing, Glyph
from perpend.formats.pdf.reading.interpreter import drawing_of
from perpend.formats.pdf.reading.notes import (
    NoteId,
    fields_on_blanks,
    notes_of,
    notes_on_words,
    obstacles,
)
from perpend.formats.pdf.reading.opening import Source
from perpend.formats.pdf.reading.rendering import Pixels, View, scale_for
from perpend.formats.pdf.reading.resources import Resources
from perpend.formats.pdf.reading.tags import Tag, tags_of
from perpend.formats.pdf.reading.visibility import box_of_glyph, seen_and_hidden
from perpend.text.places import list_places

_MAP_SCALE, _MAP_PIXELS = 1.4, 3_000_000
_CONTRAST, _CONTRAST_ON_A_TEXTURE = 10, 36


@dataclass
class LaidOut:
    number: int
    """From 0."""
    upright: Matrix
    box: Box
    columns: list[Column] = field(default_factory=list)
    """Of the text in the page's main direction."""
    blocks: list[Block] = field(default_factory=list)
    rooms: dict[Block, Room] = field(default_factory=dict)
    above: dict[Block, Block] = field(default_factory=dict)
    """The block before each one in its column."""
    notes: dict[int, NoteId] = field(default_factory=dict)
    """For each link, the first one in the file that leads to the same place."""
    moved_bars: list[tuple[Bar, Box]] = field(default_factory=list)
    text_layer: list[Glyph] = field(default_factory=list)
    """The words that lie unseen on or under a scan."""
    doubtful: dict[Block, str] = field(default_factory=dict)
    """Blocks that may have been misread or may be set badly, each with the reason."""
    left_out: Counter[str] = field(default_factory=Counter)
    unread: NotInstalled | None = None


class _Surroundings(NamedTuple):
    """What a page has besides its glyphs."""

    tags: dict[int, Tag]
    linked: dict[Glyph, int]
    bars: list[Bar]
    fields: dict[int, Box]
    """Those of a form that stay in place, by their numbers."""
    surface: Surface
    view: View


def pages_of(source: Source, pdf: pikepdf.Pdf, reading: Reading) -> Iterator[LaidOut]:
    reader = _Reader(pdf, reading)
    with source.renderer(pdf) as renderer:
        for number, page in enumerate(pdf.pages):
            drawing = drawing_of(page, reader.resources)
            with renderer.view(number, drawing.box) as view:
                laid_out = reader.read(number, page, drawing, view)
            yield laid_out
    if reader.directions[True] > reader.directions[False]:
        raise InputError(
            "The PDF's text runs from right to left, which perpend can write but not read.",
            hint="Translate the document that the PDF was made from.",
        )


def refuse_without_text(unread: Mapping[int, NotInstalled]) -> None:
    """`unread` are the scanned pages, from 1, that could not be recognised."""
    if not unread:
        raise InputError("It has no text that can be read.", "Check that it is the right file.")
    listed = list_places(f"page {number}" for number in unread).capitalize()
    pages = f"{listed} are scans" if len(unread) > 1 else f"{listed} is a scan"
    missing = next(iter(unread.values()))
    raise InputError(f"{pages}, and {missing.what} is not installed.", f"Run `{missing.command}`.")


class _Reader:
    def __init__(self, pdf: pikepdf.Pdf, reading: Reading) -> None:
        self.resources, self._tags = Resources(pdf), tags_of(pdf)
        self._from_the_right = bool(reading.target and reading.target.rtl)
        self._engine = Engine(reading.source)
        self._targets: dict[bytes, NoteId] = {}
        self.directions: Counter[bool] = Counter()
        """Words that run from the right, and others."""

    def read(self, number: int, page: pikepdf.Page, drawing: Drawing, view: View) -> LaidOut:
        laid_out = LaidOut(number, drawing.upright, drawing.box)
        notes = list(notes_of(page, drawing.upright))
        for note in notes:
            id = number, note.number
            laid_out.notes[note.number] = (
                self._targets.setdefault(note.target, id) if note.target else id
            )
        laid_out.left_out.update(note.untranslated for note in notes if note.untranslated)
        behind = view.pixels(scale_for(drawing.box, _MAP_SCALE, _MAP_PIXELS), text=False)
        covers = [box for note in notes if note.kind != "/Link" for box in note.boxes]
        seen, hidden = seen_and_hidden(drawing, view, behind, covers)
        surface = _map_page(behind, drawing.box, seen)
        unknown = sum(not glyph.text for glyph in seen) > max(len(seen) / 2, 20)
        unknown = unknown or doubts.is_garbled(seen)
        if unknown or scans.is_scan(drawing, seen, behind, surface):
            self._read_scan(laid_out, view, [] if unknown else seen, with_text=unknown)
            laid_out.text_layer = hidden
            hidden, seen = [], [] if unknown else seen
        else:
            laid_out.left_out += doubts.count_drawn_text(drawing, surface)
        secret = [box_of_glyph(glyph) for glyph in hidden]
        fields = {note.number: note.boxes[0] for note in notes if note.kind == "/Widget"}
        if pinned := _find_pinned_boxes(seen, [*secret, *fields.values()]):
            seen = [glyph for glyph in seen if glyph not in pinned]
            for glyph in pinned:
                surface.add_ink(box_of_glyph(glyph))
        linked = fields_on_blanks(notes, seen) | notes_on_words(notes, seen, secret)
        for box in obstacles(notes):
            surface.add_ink(box.pad(-1, -1))
        bars = _without_covers(drawing.bars, secret)
        tags = self._tags.pop(page.obj.objgen, {})
        self._read_glyphs(laid_out, seen, _Surroundings(tags, linked, bars, fields, surface, view))
        prose = [block for block in laid_out.blocks if block.is_prose]
        crossed = (
            *doubts.find_crossed(prose, drawing, surface),
            *doubts.find_ruled(prose, surface),
            *doubts.find_fields(prose, list(fields.values())),
        )
        laid_out.doubtful |= dict.fromkeys(crossed, doubts.CROSSED)
        if any(map(doubts.is_code_with_words, laid_out.blocks)):
            laid_out.left_out["words in a font for code"] = 1
        return laid_out

    def _read_glyphs(
        self, laid_out: LaidOut, glyphs: Sequence[Glyph], around: _Surroundings
    ) -> None:
        tags, linked, bars, fields, surface, view = around
        by_angle: dict[float, list[Glyph]] = defaultdict(list)
        for glyph in glyphs:
            by_angle[glyph.stroke.pen.angle].append(glyph)
        found, upright = [], None
        for angle, own in sorted(by_angle.items(), key=lambda pair: -len(pair[1])):
            spans, turned = spans_of(own, tags, linked), surface.turn(angle)
            self.directions.update(is_right_to_left(s) for s in spans if not s.text.isdigit())
            laid_out.left_out.update(filter(None, map(doubts.why_unreadable, spans)))
            if angle % 90 and len(own) < 5:
                laid_out.left_out["text on a curve"] = 1
            elif spans:
                own_bars = (
                    [replace(bar, box=bar.box.through(rotation(-angle))) for bar in bars]
                    if angle
                    else bars
                )
                spans, own_bars = attach_shades(spans, own_bars, turned)
                if not angle:
                    cutouts.colour_patterns(spans, view)
                    spans = cutouts.with_icons(spans, list(fields.values()), turned, view)
                lines = lines_of(spans, own_bars, turned)
                free = attach_bars(lines, own_bars, turned) if not angle % 90 else []
                if not angle:
                    cutouts.attach_underlines(lines, turned, view)
                for span in (s for line in lines if line.is_prose for s in line.spans):
                    if span.note in fields:  # It moves with its blank, so it is in no word's way.
                        turned.erase(fields.pop(span.note))
                _occupy(lines, turned)
                found.append((lines, turned, angle, free))
        for lines, turned, angle, free in found:
            columns = _arrange(laid_out, lines, turned, grow=not angle % 90)
            if self._from_the_right and not angle:
                upright = columns, free
        if upright:
            columns, free = upright
            for glyph in (each for each in glyphs if each.stroke.pen.angle):
                surface.add_ink(box_of_glyph(glyph))  # Turned text stays where it is.
            laid_out.moved_bars = mirror(columns, laid_out.rooms, free, surface)

    def _read_scan(
        self, laid_out: LaidOut, view: View, seen: Sequence[Glyph], *, with_text: bool
    ) -> None:
        try:
            scan = scans.read(view, laid_out.box, self._engine, with_text=with_text)
        except NotInstalled as missing:
            laid_out.unread = missing
            return
        if scan.has_more:
            laid_out.left_out["writing or marks that were not recognised"] = 1
        typed = [box_of_glyph(glyph, -0.2, 0.8).through(rotation(-scan.angle)) for glyph in seen]
        for box in typed:
            scan.surface.take(box)
        # What lies under real text is its shadow.
        if spans := [span for span in scan.spans if not any(map(span.box.meets, typed))]:
            lines = lines_of(spans, [], scan.surface)
            _occupy(lines, scan.surface)
            _arrange(laid_out, lines, scan.surface, grow=True)


def _map_page(behind: Pixels, box: Box, glyphs: Sequence[Glyph]) -> Surface:
    """Return its ink. If a faint texture runs under the words, only stronger edges count."""
    sample = [box_of_glyph(glyph) for glyph in glyphs[:: len(glyphs) // 100 + 1]]
    fine = Surface(edges_in(behind, _CONTRAST), box)
    if (crossed := sum(map(fine.has_ink, sample))) < max(0.05 * len(sample), 3):
        return fine
    coarse = Surface(edges_in(behind, _CONTRAST_ON_A_TEXTURE), box)
    return coarse if sum(map(coarse.has_ink, sample)) < crossed / 2 else fine


def _occupy(lines: Sequence[Line], surface: Surface) -> None:
    for line in lines:
        # The large signs of a formula reach well past its line.
        tall = not line.is_prose and any(span.pen.face.math for span in line.spans)
        surface.take(line.box.pad(0, 0.4 * line.size) if tall else line.box)
        if line.leader:
            line.has_field = surface.has_ink(line.box._replace(left=line.leader[0].left))
        if line.is_prose and not line.busy and surface.has_mark(line.front, 0.55 * line.size):
            line.ticked = not surface.is_in_picture(line.front, 2.4 * line.size)
            above = line.front._replace(top=line.y + 1.35 * line.size)
            line.shares_mark = surface.is_unbroken(above)


def _arrange(
    laid_out: LaidOut, lines: Sequence[Line], surface: Surface, *, grow: bool
) -> list[Column]:
    columns = columns_of(blocks_of(lines, surface), surface.box)
    laid_out.doubtful |= find_misread([b for each in columns for b in each.blocks], surface)
    laid_out.rooms |= rooms_of(columns, surface, grow=grow)
    laid_out.above |= {b: a for column in columns for a, b in pairwise(column.blocks)}
    laid_out.columns = laid_out.columns or columns
    laid_out.blocks += in_reading_order(columns)
    return columns


def _find_pinned_boxes(seen: Sequence[Glyph], over: Sequence[Box]) -> set[Glyph]:
    """Return the checkboxes that have a field or a white square on them. They stay in place."""
    boxes = (glyph for glyph in seen if glyph.text in BOXES + BULLETS) if over else ()
    return {glyph for glyph in boxes if any(map(box_of_glyph(glyph).meets, over))}


def _without_covers(bars: Sequence[Bar], secret: Sequence[Box]) -> list[Bar]:
    """Return the bars that may move. One that hides text must stay where it is."""
    if not secret:
        return list(bars)
    thick = (bar for bar in bars if min(bar.box.width, bar.box.height) > 1.5)
    covers = {bar.instruction for bar in thick if any(map(bar.box.meets, secret))}
    return [bar for bar in bars if bar.instruction not in covers]
