"""Makes the new file, a page at a time: takes the old text out and draws the new."""

import io
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import pikepdf

from perpend.formats.pdf.geometry import Box, Matrix, around, inverse, product
from perpend.formats.pdf.layout.texts import Run
from perpend.formats.pdf.reading.glyphs import Colour
from perpend.formats.pdf.reading.notes import NoteMover
from perpend.formats.pdf.writing.erasing import (
    Cuts,
    add_resource,
    copy_resources,
    erase,
    make_stream,
)
from perpend.formats.pdf.writing.fitting import set_page, share_out
from perpend.formats.pdf.writing.fonts import Fonts
from perpend.formats.pdf.writing.frames import Frame
from perpend.formats.pdf.writing.instructions import Embedder, PageWriter
from perpend.formats.pdf.writing.typesetting import place
from perpend.formats.pdf.writing.words import Word, words_of


class Sheet(NamedTuple):
    """What is kept of a page besides its frames."""

    upright: Matrix
    box: Box
    cuts: Cuts
    """What goes once any text of the page changes: bars that move, and a scan's text layer."""
    bars: Sequence[tuple[Box, Colour]]


class Change(NamedTuple):
    frames: Sequence[Frame]
    runs: Callable[[], Sequence[Run]]


def rewrite(
    pdf: pikepdf.Pdf, sheets: Sequence[Sheet], changes: Iterable[Change], fonts: Fonts
) -> None:
    starting: dict[int, list[Change]] = defaultdict(list)
    for change in changes:
        starting[change.frames[0].page].append(change)
    embedder, mover = Embedder(pdf), NoteMover(pdf)
    texts: dict[int, dict[Frame, Sequence[Word]]] = defaultdict(dict)
    going_on = set[Frame]()
    for number, (page, sheet) in enumerate(zip(pdf.pages, sheets, strict=True)):
        for frames, runs in starting.pop(number, ()):
            going_on.update(frames[:-1])
            for frame, words in zip(
                frames, share_out(words_of(runs(), fonts), frames), strict=True
            ):
                texts[frame.page][frame] = words
        if own := texts.pop(number, None):
            page.Resources = copy_resources(page.obj)
            writer = PageWriter(embedder, page.Resources, inverse(sheet.upright))
            _draw(writer, sheet, own, going_on, fonts)
            kept = erase(pdf, page, page.Resources, [sheet.cuts, *(frame.cuts for frame in own)])
            page.Contents = make_stream(pdf, kept + writer.content())
            freed = {at: id for frame in own for at, id in frame.notes.items()}
            mover.move(number, sheet.upright, freed, writer.notes)
    embedder.finish()


def _draw(
    writer: PageWriter,
    sheet: Sheet,
    texts: Mapping[Frame, Sequence[Word]],
    going_on: set[Frame],
    fonts: Fonts,
) -> None:
    for box, colour in sheet.bars:
        writer.fill(box, colour)
    for frame in texts:
        for box, colour in frame.covers:
            writer.fill(box, colour, frame.angle)
    settings = set_page(texts)
    for frame in texts:
        for placed in place(frame, settings[frame], fonts, goes_on=frame in going_on):
            writer.write(placed, frame.angle)


def put_beside(pdf: pikepdf.Pdf, source: pikepdf.Pdf, sheets: Sequence[Sheet]) -> None:
    """Widen each page to the left and draw its source there, so that its links stay put."""
    for page, old, sheet in zip(pdf.pages, source.pages, sheets, strict=True):
        back = inverse(sheet.upright)
        shown = sheet.box.through(back)
        form = pdf.copy_foreign(old.as_form_xobject(handle_transformations=False))
        form.BBox = list(shown)
        page.Resources = copy_resources(page.obj)
        name = add_resource(page.Resources, "/XObject", form)
        shift = product(product(sheet.upright, (1, 0, 0, 1, -sheet.box.width, 0)), back)
        # What lay outside the page must not come to light on the wider one.
        clip = f"{shown.left:.2f} {shown.bottom:.2f} {shown.width:.2f} {shown.height:.2f} re W n"
        page.contents_add(f"q {clip}\n".encode(), prepend=True)
        page.contents_add(f"\nQ q {' '.join(f'{v:.4f}' for v in shift)} cm {name} Do Q".encode())
        for key in {"/CropBox", "/TrimBox", "/BleedBox", "/ArtBox"} & page.obj.keys():
            del page.obj[key]
        page.MediaBox = list(around((shown, shown.through(shift))))


def save(pdf: pikepdf.Pdf) -> bytes:
    """Return the file, locked as its source is."""
    locked = pdf.is_encrypted
    # It warns of faults that the source has too, such as a field that no form lists.
    with warnings.catch_warnings(action="ignore"):
        pdf.save(
            out := io.BytesIO(),
            deterministic_id=not locked,
            encryption=locked or None,
            min_version="1.6",
        )
    return out.getvalue()
