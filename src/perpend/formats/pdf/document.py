"""A PDF as segments, and the way back."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import pikepdf

from perpend.errors import InputError
from perpend.formats.base import Document, LeftOut, Reading, Texts
from perpend.formats.core.page import writable
from perpend.formats.core.passages import (
    JOINER,
    UNSPACED,
    Excerpt,
    Part,
    Style,
    passages,
    render_pieces,
)
from perpend.formats.pdf.geometry import rotation
from perpend.formats.pdf.layout.blocks import Block
from perpend.formats.pdf.layout.ocr import NotInstalled
from perpend.formats.pdf.layout.pages import LaidOut, pages_of, refuse_without_text
from perpend.formats.pdf.layout.paragraphs import Paragraph, Placement, paragraphs_of
from perpend.formats.pdf.layout.texts import RUNS, Fixed, Look, Run, Wording
from perpend.formats.pdf.reading.notes import list_notes
from perpend.formats.pdf.reading.opening import Source
from perpend.formats.pdf.writing import editing
from perpend.formats.pdf.writing.editing import Change, Sheet
from perpend.formats.pdf.writing.erasing import Cuts
from perpend.formats.pdf.writing.fitting import capacity, is_readable, share_out
from perpend.formats.pdf.writing.fonts import Fonts
from perpend.formats.pdf.writing.frames import Frame, frame_of
from perpend.formats.pdf.writing.words import words_of
from perpend.masks import Masked
from perpend.types import Area, Finding

_STYLE = Style(RUNS.write, raw_space=False)
_MAX_BOOKMARKS = 100_000
_WORDS_OF_A_SENTENCE = 5


@dataclass(slots=True)
class _Text:
    """A segment's way back into its frames."""

    frames: list[Frame]
    looks: list[Look]
    fixed: list[Fixed]
    before: Sequence[Any]
    after: Sequence[Any]
    fonts: Fonts

    def runs(self, text: Masked) -> list[Run]:
        pieces = [*self.before, *writable(text), *self.after]
        return [
            self.fixed[int(part)]
            if look is None
            else (self.looks[int(look[:4] or 0)], part.replace(JOINER, ""))
            for look, part in RUNS.runs(pieces)
        ]

    def room(self, text: Masked) -> int:
        """Return how many characters of `text` fit at a readable size, or 0 if all do."""
        try:
            words = words_of(self.runs(text), self.fonts)
        except (InputError, ValueError, IndexError):
            return 0  # Other steps report a missing font and broken masks.

        def fits(count: int) -> bool:
            return all(map(is_readable, share_out(words[:count], self.frames), self.frames))

        if fits(len(words)):
            return 0
        length, width = len(text.visible), sum(word.width for word in words)
        fitting = bisect_left(range(1, len(words)), True, key=lambda count: not fits(count))
        share = sum(word.width for word in words[:fitting]) / width
        if len(words) < _WORDS_OF_A_SENTENCE:
            share = max(share, min(capacity(self.frames[0]) / width, 0.9))
        return max(min(int(length * share), length - 1), 1)


def read_pdf(data: bytes, reading: Reading) -> Document:
    file = _File(Source.unlock(data), reading)
    return Document(file.segments, file.merge, left_out=file.left_out)


class _File:
    def __init__(self, source: Source, reading: Reading) -> None:
        self._source, self._reading = source, reading
        self._fonts = Fonts(reading.font, reading.target)
        self.segments: list[Excerpt] = []
        self.left_out: list[LeftOut] = []
        self._sheets: list[Sheet] = []
        self._texts: list[_Text] = []
        """Those of the first segments. Bookmarks and tooltips follow."""
        self._moved: list[Change] = []
        """Figures and signs whose row is mirrored."""
        self._strings: dict[int, Excerpt] = {}
        self._compounds = set[str]()
        self._frames: WeakKeyDictionary[Block, Frame] = WeakKeyDictionary()
        unread: dict[int, NotInstalled] = {}
        with source.open() as pdf:
            for paragraph in paragraphs_of(
                self._note_pages(pages_of(source, pdf, reading), unread)
            ):
                self._add(paragraph)
            if not self.segments:
                refuse_without_text(unread)
            for at, (holder, key, role, place) in enumerate(_strings(pdf)):
                part = Part("text", 0, 0, " ".join(str(holder.get(key, "")).split()))
                for passage in passages("", [part], _STYLE, role):
                    self._strings[at] = replace(
                        passage.segment, id=str(len(self.segments)), place=place
                    )
                    self.segments.append(self._strings[at])

    def _note_pages(
        self, pages: Iterable[LaidOut], unread: dict[int, NotInstalled]
    ) -> Iterator[LaidOut]:
        for page in pages:
            cuts = Cuts(page.text_layer, (bar for bar, _ in page.moved_bars))
            bars = [(box, bar.colour) for bar, box in page.moved_bars]
            self._sheets.append(Sheet(page.upright, page.box, cuts, bars))
            if page.unread:
                unread[page.number + 1] = page.unread
                page.left_out[f"a scan (to read it, run `{page.unread.command}`)"] = 1
            place = f"page {page.number + 1}"
            self.left_out += (LeftOut(place, *each) for each in page.left_out.items())
            self._frames.update((block, frame_of(page, block, self._fonts)) for block in page.rooms)
            for block, room in page.rooms.items():
                self._frames[block].after = self._frames[page.above[block]] if room.flows else None
            yield page

    def _add(self, paragraph: Paragraph) -> None:
        page, block = paragraph[0]
        if block not in self._frames:
            return
        frames = [self._frames[part.block] for part in paragraph]
        lines = [(line, part.page.notes) for part in paragraph for line in part.block.lines]
        wording = Wording(lines, self._compounds)
        parts = RUNS.with_looks(wording.parts, 0, 0)
        found = passages("", parts, _STYLE, block.role) if block.is_prose else []
        if not found:
            for frame, part in zip(frames, paragraph, strict=True):
                if frame.room.axis is not None:
                    self._moved.append(redraw_unchanged(frame, part.block, part.page))
            return
        segment = found[0].segment
        text = _Text(
            frames, list(wording.looks), wording.fixed, segment.before, segment.after, self._fonts
        )
        visible = segment.visible
        length = len(visible) + len(re.findall(f"[{UNSPACED}]", visible))
        growth = sum(map(capacity, frames)) / max(sum(frame.used for frame in frames), 1)
        self._texts.append(text)
        self.segments.append(
            replace(
                segment,
                id=str(len(self.segments)),
                place=f"page {page.number + 1}",
                areas=tuple(map(_area, paragraph)),
                max_length=max(int(length * growth), length),
                room=text.room,
                findings=tuple(_findings(paragraph)),
            )
        )

    def merge(self, texts: Texts) -> bytes:
        changed = {
            s.id: new for s in self.segments if (new := texts.get(s.id)) and new.text != s.text
        }
        if not changed:
            return self._source.data
        with self._source.open() as pdf:
            for at, (holder, key, _, _) in enumerate(list(_strings(pdf))):
                if at in self._strings and (new := changed.get(self._strings[at].id)):
                    holder[key] = render_pieces(writable(new), str)
            editing.rewrite(pdf, self._sheets, self._changes(changed), self._fonts)
            if self._reading.target:
                pdf.Root.Lang = self._reading.target.tag
            if not self._reading.bilingual:
                return editing.save(pdf)
            with self._source.open() as source:
                editing.put_beside(pdf, source, self._sheets)
                return editing.save(pdf)

    def _changes(self, changed: Texts) -> Iterator[Change]:
        """Yield a change for each new text, and for old text that moves with a mirrored row."""
        pairs = list(zip(self.segments, self._texts, strict=False))
        pages = {f.page for segment, text in pairs if segment.id in changed for f in text.frames}
        for segment, text in pairs:
            if segment.id in changed or any(
                f.page in pages and f.room.axis is not None for f in text.frames
            ):
                pages.update(frame.page for frame in text.frames)
                yield Change(text.frames, partial(text.runs, changed.get(segment.id, segment)))
        yield from (change for change in self._moved if change.frames[0].page in pages)


def redraw_unchanged(frame: Frame, block: Block, page: LaidOut) -> Change:
    """Return a change that draws the block's own glyphs again, so that it can move."""
    spans = [span for line in block.lines for span in line.spans]
    whole = Fixed.of(spans, frame.top, page.notes)
    frame.room.align, frame.first_left, frame.after = "left", min(span.left for span in spans), None
    return Change([frame], lambda: [whole])


def _area(placement: Placement) -> Area:
    page, block = placement
    box = block.box.through(rotation(block.lines[0].main.pen.angle)).within(page.box)
    left, right = (round(x / page.box.width, 4) for x in (box.left, box.right))
    top, bottom = (round(1 - y / page.box.height, 4) for y in (box.top, box.bottom))
    return Area(page.number + 1, left, top, right, bottom)


def _findings(paragraph: Paragraph) -> Iterator[Finding]:
    spans = (span for _, block in paragraph for line in block.lines for span in line.spans)
    if words := [span.text for span in spans if span.unsure]:
        listed = ", ".join(f"“{word}”" for word in words[:6])
        yield Finding("ocr", "major", f"The scan may have been misread at {listed}.", words[0])
    if reasons := [page.doubtful[block] for page, block in paragraph if block in page.doubtful]:
        yield Finding("layout", "major", reasons[0])


def _strings(pdf: pikepdf.Pdf) -> Iterator[tuple[Any, str, str, str]]:
    """Yield the holder, key, role and place of each bookmark, and of each field's tooltip."""
    outline: Any = pdf.Root.get("/Outlines")
    waiting, seen = [outline and outline.get("/First")], set[tuple[int, int]]()
    while waiting and len(seen) < _MAX_BOOKMARKS:
        if (each := waiting.pop()) and each.objgen not in seen:
            seen.add(each.objgen)
            yield each, "/Title", "heading", "bookmarks"
            waiting += each.get("/Next"), each.get("/First")
    for number, page in enumerate(pdf.pages if "/AcroForm" in pdf.Root else (), 1):
        for note in (each for each in list_notes(page) if isinstance(each, pikepdf.Dictionary)):
            field: Any = note if "/TU" in note else note.get("/Parent")
            if field is not None and "/TU" in field and field.objgen not in seen:
                seen.add(field.objgen)
                yield field, "/TU", "tooltip of a form's field", f"page {number}"
