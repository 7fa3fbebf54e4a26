"""A PDF as segments, and the way back."""

import io
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pikepdf

from perpend.errors import InputError
from perpend.formats.base import Document, LeftOut, Reading, Texts
from perpend.formats.page import Page, writable
from perpend.formats.passages import JOINER, Part, Passage, Style, passages, rendered, with_room
from perpend.formats.pdf import editing
from perpend.formats.pdf.fonts import Fonts
from perpend.formats.pdf.glyphs import Drawing
from perpend.formats.pdf.interpreter import box_of, drawing_of
from perpend.formats.pdf.layout import Block, paragraphs
from perpend.formats.pdf.opening import Source
from perpend.formats.pdf.rendering import scale_for
from perpend.formats.pdf.resources import Resources
from perpend.formats.pdf.texts import RUNS, Fixed, Look, parts_of, words_of
from perpend.formats.pdf.typesetting import SMALLEST, Placed, typeset
from perpend.formats.pdf.visibility import box_of_glyph, seen_and_hidden
from perpend.masks import Masked

_STYLE = Style(RUNS.write, raw_space=False)
_WIDER_FONT = 1.2
"""The system's font may be so much wider than the file's."""
_MAX_BOOKMARKS = 100_000


def drawings_of(file: Source, pdf: pikepdf.Pdf, left_out: list[LeftOut]) -> list[Drawing]:
    """Return the pages with the level glyphs that a reader sees."""
    resources = Resources(pdf)
    drawings = [drawing_of(page, resources) for page in pdf.pages]
    with file.renderer(pdf) as renderer:
        for number, (page, drawing) in enumerate(zip(pdf.pages, drawings, strict=True)):
            notes: Any = page.obj.get("/Annots", [])
            covers = [
                box_of(note.Rect).through(drawing.upright)
                for note in notes
                if note and "/Rect" in note and note.get("/Subtype") != "/Link"
            ]
            with renderer.view(number, drawing.box) as view:
                behind = view.pixels(scale_for(drawing.box, 1.5, 4_000_000), text=False)
                seen, _ = seen_and_hidden(drawing, view, behind, covers)
            drawing.glyphs = [glyph for glyph in seen if not glyph.stroke.pen.angle]
            if len(seen) > len(drawing.glyphs) or drawing.vertical:
                left_out.append(LeftOut(f"page {number + 1}", "turned text"))
            if drawing.images:
                left_out.append(LeftOut(f"page {number + 1}", "any text in a picture"))
            for at, link in enumerate(editing.links_of(page), 1):
                area = box_of(link.Rect).through(drawing.upright)
                for glyph in drawing.glyphs:
                    glyph.link = at if area.meets(box_of_glyph(glyph)) else glyph.link
    if not any(glyph.text.strip() for drawing in drawings for glyph in drawing.glyphs):
        raise InputError(
            "The PDF has no text to replace. It may be a scan.",
            hint="Recognise its text with an OCR program, save that as DOCX, and translate it.",
        )
    return drawings


def read_pdf(data: bytes, reading: Reading) -> Document:
    fonts = Fonts(reading.font, reading.target)
    file, left_out = Source.unlock(data), list[LeftOut]()
    with file.open() as pdf:
        drawings = drawings_of(file, pdf, left_out)
        titles = [str(each.get("/Title", "")) for each in _bookmarks(pdf)]
    if not (reading.target and reading.target.rtl):
        refuse_right_to_left(drawings)
    every, fixed = paragraphs(drawings), list[Fixed]()
    words = words_of(every)
    prose = [
        (blocks, p)
        for blocks in every
        if blocks[0].is_prose
        for p in _passages(blocks, fixed, words)
    ]
    marks = [
        (at, passage)
        for at, title in enumerate(titles)
        for passage in passages(
            "", [Part("text", 0, 0, " ".join(title.split()))], _STYLE, "heading"
        )
    ]
    segments = Page("", [passage for _, passage in (*prose, *marks)]).segments

    def new_text(passage: Passage, texts: Texts) -> Masked | None:
        new = texts.get(passage.segment.id)
        return new if new and new.text != passage.segment.text else None

    def merge(texts: Texts) -> bytes:
        changed = [(blocks, p, new) for blocks, p in prose if (new := new_text(p, texts))]
        renamed = {at: new for at, passage in marks if (new := new_text(passage, texts))}
        if not (changed or renamed):
            return data
        placed: list[Placed] = []
        for blocks, passage, new in changed:
            placed += typeset(list(_runs(passage, new, fixed)), blocks, fonts)
        gone: dict[int, list[Any]] = {}
        for block in (block for blocks, _, _ in changed for block in blocks):
            gone.setdefault(block.page, []).extend(g for line in block.lines for g in line.glyphs)
        with file.open() as new_pdf, file.open() as source:
            editing.take_out(new_pdf, gone)
            editing.draw(new_pdf, drawings, placed)
            for at, bookmark in enumerate(_bookmarks(new_pdf)):
                if at in renamed:
                    bookmark.Title = rendered(writable(renamed[at]), str)
            if reading.bilingual:
                editing.put_beside(new_pdf, source, drawings)
            if reading.target:
                new_pdf.Root.Lang = reading.target.tag
            new_pdf.save(
                out := io.BytesIO(),
                deterministic_id=not new_pdf.is_encrypted,
                encryption=new_pdf.is_encrypted or None,
                min_version="1.6",
            )
        return out.getvalue()

    return Document(segments, merge, left_out=left_out)


def refuse_right_to_left(drawings: Sequence[Drawing]) -> None:
    """A PDF holds such text in the order of drawing, and in the shapes of its letters."""
    kinds = [
        unicodedata.bidirectional(s) for d in drawings for glyph in d.glyphs for s in glyph.text
    ]
    if kinds.count("R") + kinds.count("AL") > kinds.count("L"):
        raise InputError(
            "The PDF's text runs from right to left, which perpend can write but not read.",
            hint="Translate the document that the PDF was made from.",
        )


def _passages(blocks: Sequence[Block], fixed: list[Fixed], words: set[str]) -> list[Passage]:
    parts = RUNS.with_looks(parts_of(blocks, fixed, words), 0, 0)
    parts = [replace(p, label=p.name) if p.role == "single" else p for p in parts]
    first = blocks[0].lines[0]
    heading = first.main.face.bold and len(blocks[0].lines) < 3
    found = passages("", parts, _STYLE, "heading" * heading)
    room = sum((b.right - b.left) * int(len(b.lines) / SMALLEST) / SMALLEST for b in blocks)
    taken = sum(line.right - line.left for block in blocks for line in block.lines)
    for passage in found:
        with_room(passage, room / max(taken, 1) / _WIDER_FONT)
    return found


def _runs(
    passage: Passage, new: Masked, fixed: Sequence[Fixed]
) -> Iterator[tuple[Look, str] | Fixed]:
    for look, text in RUNS.runs([*passage.segment.before, *writable(new), *passage.segment.after]):
        if look is None:
            yield fixed[int(text)]
        elif look:
            yield Look.parse(look), text.replace(JOINER, "")


def _bookmarks(pdf: pikepdf.Pdf) -> Iterator[Any]:
    outline: Any = pdf.Root.get("/Outlines")
    waiting, seen = [outline and outline.get("/First")], set[tuple[int, int]]()
    while waiting and len(seen) < _MAX_BOOKMARKS:
        if (each := waiting.pop()) and each.objgen not in seen:
            seen.add(each.objgen)
            yield each
            waiting += each.get("/Next"), each.get("/First")
