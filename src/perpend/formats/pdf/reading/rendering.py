"""Renders pages with PDFium, with their text or without it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import sqrt
from typing import Any

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from pypdfium2 import raw

from perpend.formats.pdf.geometry import Box

Pixels = NDArray[np.uint8]
"""Rows from the top, each pixel as red, green and blue."""

_LOCK = threading.RLock()
"""PDFium must not be entered by two threads at once."""
_PAGES_PER_OPENING = 10
"""PDFium keeps all that it has parsed until a file is closed."""


def scale_for(box: Box, wanted: float, most_pixels: int) -> float:
    """Return the pixels per point: as wanted, unless the page is very large."""
    return min(wanted, sqrt(most_pixels / max(box.area, 1)), 20_000 / max(*box, 1))


class View:
    """One page."""

    def __init__(self, page: Any, box: Box) -> None:
        self._page, self.box = page, box
        self._texts: list[Any] | None = None

    def pixels(self, scale: float, *, text: bool = True, notes: bool = False) -> Pixels:
        return self.patch(self.box, scale, text=text, notes=notes)

    def patch(self, box: Box, scale: float, *, text: bool, notes: bool = False) -> Pixels:
        """Return the pixels of a part of the page."""
        width, height = (max(round(side * scale), 1) for side in (box.width, box.height))
        corner = (round(side * scale) for side in (-box.left, box.top - self.box.top))
        whole = (max(round(side * scale), 1) for side in self.box[2:])
        pixels = np.full((height, width, 3), 255, np.uint8)
        flags = raw.FPDF_REVERSE_BYTE_ORDER | (raw.FPDF_ANNOT if notes else 0)
        with _LOCK:
            if self._texts is None and not text:
                self._texts = list(self._text_objects())
            for each in self._texts or ():
                raw.FPDFPageObj_SetIsActive(each, text)
            bitmap = raw.FPDFBitmap_CreateEx(
                width, height, raw.FPDFBitmap_BGR, pixels.ctypes.data, 3 * width
            )
            raw.FPDF_RenderPageBitmap(bitmap, self._page.raw, *corner, *whole, 0, flags)
            raw.FPDFBitmap_Destroy(bitmap)
        return pixels

    def _text_objects(self) -> Iterator[Any]:
        page = self._page.raw
        waiting = [raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page))]
        while waiting:
            kind = raw.FPDFPageObj_GetType(each := waiting.pop())
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                yield each
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                count = raw.FPDFFormObj_CountObjects(each)
                waiting += (raw.FPDFFormObj_GetObject(each, n) for n in range(count))


class Renderer:
    def __init__(self, data: bytes, password: str = "") -> None:
        self._data, self._password = data, password or None
        self._file: Any = None
        self._views = 0

    def __len__(self) -> int:
        """Return the number of pages, or 0 if PDFium cannot open the file."""
        with _LOCK:
            try:
                return len(self._open())
            except pypdfium2.PdfiumError:
                return 0

    @contextmanager
    def view(self, number: int, box: Box | None = None) -> Iterator[View]:
        self._views += 1
        with _LOCK:
            if self._views % _PAGES_PER_OPENING == 0:
                self.close()
            page = self._open()[number]
            box = box or Box(0, 0, *page.get_size())
        try:
            yield View(page, box)
        finally:
            with _LOCK:
                page.close()

    def close(self) -> None:
        with _LOCK:
            if self._file is not None:
                self._file.close()
            self._file = None

    def _open(self) -> Any:
        if self._file is None:
            self._file = pypdfium2.PdfDocument(self._data, self._password)
        return self._file
