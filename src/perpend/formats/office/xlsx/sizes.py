"""Widens columns, or wraps cells and raises their rows, where new text would be clipped."""

import math
from collections.abc import Iterator, Mapping
from itertools import groupby

from perpend.formats.core import xml
from perpend.formats.core.parts import child, is_on, number
from perpend.formats.core.spans import Edit
from perpend.formats.office.metrics import Lines, set_in_lines, text_width
from perpend.formats.office.xlsx.areas import LAST_COLUMN, column_number, parse_area
from perpend.formats.office.xlsx.styles import Look, Styles
from perpend.formats.office.xlsx.workbook import Cell, Sheet

_MOST_GROWTH = 1.6
"""A column grows so far to keep its cells on one line. What is still longer is wrapped."""
_PADDING, _INDENT, _FILTER_BUTTON, _LINE_HEIGHT = 4.0, 9.0, 12.0, 1.3
_WIDEST, _HIGHEST = 255, 409
"""Excel's limits, in digits and in points."""
_A4 = 595, 842
_MOST_SPILL = 50


class Sizes:
    """Makes room on one sheet for its new text.

    Lengths are in points. `wrapping` gathers the styles that need a copy that wraps.
    """

    def __init__(
        self, sheet: Sheet, styles: Styles, wrapping: list[int], buttons: set[tuple[int, int]]
    ) -> None:
        self._sheet, self._styles, self._wrapping, self._buttons = sheet, styles, wrapping, buttons
        root = sheet.file.root
        usual = root.find("sheetFormatPr")
        self._digit = text_width("0", styles.usual)
        self._usual_width = number(usual, "defaultColWidth", number(usual, "baseColWidth", 8) + 0.7)
        self._usual_height = number(usual, "defaultRowHeight", 15)
        self._all_rows_fixed = is_on(usual, "customHeight")
        merges = (e for group in root.elements("mergeCells") for e in group.elements())
        areas = filter(None, (parse_area("", each.get("ref")) for each in merges))
        self._merged = {(area.top, area.left): area for area in areas}
        self._widths: dict[int, float] = {}
        self._heights: dict[int, float] = {}
        self._filled: dict[int, set[int]] = {}

    def edits(self, new: Mapping[Cell, str]) -> Iterator[Edit]:
        """Yield the edits that make room for `new`, which has the sheet's new text by cell."""
        file = self._sheet.file
        cells = [cell for cell, text in new.items() if self._is_clipped(cell, text)]
        self._widen(cells, new, to_one_line=True)
        if self._adds_a_page():
            self._widths.clear()
        self._widen(cells, new, to_one_line=False)
        for cell in (cell for cell in cells if self._is_clipped(cell, new[cell])):
            if not self._look(cell).wraps:
                if (style := self._styles.wrapping_index(cell.element, self._wrapping)) is None:
                    continue
                yield file.set_attribute(cell.element, "s", str(style))
            self._raise_row(cell, new[cell])
        merged_rows = {top for top, _ in self._merged}
        for row, height in self._heights.items():
            line = self._sheet.rows[row]
            yield file.set_attribute(line, "ht", f"{min(height, _HIGHEST):.1f}")
            if row in merged_rows:  # No program fits a row to those.
                yield file.set_attribute(line, "customHeight", "1")
        if self._widths:
            yield self._column_edit()

    def _look(self, cell: Cell) -> Look:
        return self._styles.of(cell.element)

    def _lines(self, cell: Cell, text: str, room: float = math.inf) -> Lines:
        look = self._look(cell)
        return set_in_lines([(text if look.wraps else text.replace("\n", " "), look.face)], room)

    def _is_clipped(self, cell: Cell, text: str) -> bool:
        """Return whether `text` lacks room, and more so than the source did."""
        look, room = self._look(cell), self._room(cell)
        if look.fits_itself or not self._width(cell.column, old=True):
            return False
        if not look.wraps:
            needed = self._lines(cell, text).widest_line
            if needed <= room or needed <= (taken := self._lines(cell, cell.text).widest_line):
                return False
            stays_within = look.has_border and taken <= room
            return stays_within or needed > room + self._spill(cell)
        old, new = (
            self._lines(cell, cell.text, self._room(cell, old=True)),
            self._lines(cell, text, room),
        )
        return len(new.sizes) > len(old.sizes) or new.widest_word > max(room, old.widest_word)

    def _widen(self, cells: list[Cell], new: Mapping[Cell, str], *, to_one_line: bool) -> None:
        """Widen columns for whole texts, as far as is modest, or else just for their words."""
        for cell in (cell for cell in cells if (cell.row, cell.column) not in self._merged):
            lines, width = self._lines(cell, new[cell]), self._width(cell.column, old=True)
            needed = self._margin(cell) + (lines.widest_line if to_one_line else lines.widest_word)
            is_modest = needed <= width * _MOST_GROWTH and not self._look(cell).wraps
            if (is_modest or not to_one_line) and needed > self._width(cell.column):
                self._widths[cell.column] = min(needed * 1.03, _WIDEST * self._digit)

    def _adds_a_page(self) -> bool:
        """Return whether a sheet that was printed one page wide no longer would be."""
        root = self._sheet.file.root
        if not self._widths or is_on(child(root, "sheetPr", "pageSetUpPr"), "fitToPage"):
            return False
        setup, margins = root.find("pageSetup"), root.find("pageMargins")
        paper = _A4[bool(setup and setup.get("orientation") == "landscape")]
        printable = paper - 72 * (number(margins, "left", 0.7) + number(margins, "right", 0.7))
        printable *= 100 / max(number(setup, "scale", 100), 10)
        last = max(max(self._filled_columns(row), default=1) for row in self._sheet.rows)
        old, new = (sum(self._width(c, old=o) for c in range(1, last + 1)) for o in (True, False))
        return old <= printable * 1.05 and new > max(printable * 0.97, old)

    def _raise_row(self, cell: Cell, text: str) -> None:
        area, line = self._merged.get((cell.row, cell.column)), self._sheet.rows.get(cell.row)
        if not (line and (area or line.get("ht") or self._all_rows_fixed)):
            return  # The program that opens it fits the row.
        lines = set_in_lines([(text, self._look(cell).face)], self._room(cell) / 1.03)
        rows = range(cell.row, min(area.bottom, cell.row + 100) + 1 if area else cell.row + 1)
        lacking = sum(lines.sizes) * _LINE_HEIGHT - sum(map(self._height, rows))
        if lacking > 0:
            self._heights[cell.row] = self._height(cell.row) + lacking

    def _height(self, row: int) -> float:
        return self._heights.get(row) or number(self._sheet.rows.get(row), "ht", self._usual_height)

    def _width(self, column: int, *, old: bool = False) -> float:
        if column in self._widths and not old:
            return self._widths[column]
        settings = self._sheet.columns.get(column)
        digits = 0 if is_on(settings, "hidden") else number(settings, "width", self._usual_width)
        return digits * self._digit

    def _margin(self, cell: Cell) -> float:
        button = _FILTER_BUTTON if (cell.row, cell.column) in self._buttons else 0
        return _PADDING + _INDENT * self._look(cell).indent + button

    def _room(self, cell: Cell, *, old: bool = False) -> float:
        area = self._merged.get((cell.row, cell.column))
        columns = range(cell.column, (area.right if area else cell.column) + 1)
        return max(sum(self._width(each, old=old) for each in columns) - self._margin(cell), 1)

    def _spill(self, cell: Cell) -> float:
        """Return the width of the empty cells that a text may run on into."""
        if (cell.row, cell.column) in self._merged:
            return 0
        left, right = (self._empty_width(cell, step) for step in (-1, 1))
        centred = 2 * min(left, right)
        return {"right": left, "center": centred}.get(self._look(cell).alignment, right)

    def _empty_width(self, cell: Cell, step: int) -> float:
        filled, free = self._filled_columns(cell.row), 0.0
        for column in range(cell.column + step, cell.column + step * _MOST_SPILL, step):
            if column < 1 or column in filled or (cell.row, column) in self._merged:
                break
            free += self._width(column)
        return free

    def _filled_columns(self, row: int) -> set[int]:
        if row not in self._filled:
            column, self._filled[row] = 0, set()
            for cell in self._sheet.rows[row].elements("c") if row in self._sheet.rows else ():
                column = column_number(cell.get("r").rstrip("0123456789")) or column + 1
                if cell.children:
                    self._filled[row].add(column)
        return self._filled[row]

    def _column_edit(self) -> Edit:
        """Return the sheet's list of columns anew, since one entry may stand for several."""
        file, root = self._sheet.file, self._sheet.file.root
        prefix = root.tag.removesuffix(root.name)

        def entry(column: int) -> str:
            old = self._sheet.columns.get(column)
            tag = file.start_tag(old).rstrip("/>") + "/>" if old else ""
            if column not in self._widths:
                return tag
            width = f"{self._widths[column] / self._digit:.2f}"
            tag = xml.with_attribute(tag or f"<{prefix}col/>", "width", width)
            return xml.with_attribute(tag, "customWidth", "1")

        entries = []
        last = min(max(*self._sheet.columns, *self._widths, 1), LAST_COLUMN)
        for tag, group in groupby(range(1, last + 1), entry):
            if tag and (columns := list(group)):
                first = xml.with_attribute(tag, "min", str(columns[0]))
                entries.append(xml.with_attribute(first, "max", str(columns[-1])))
        old, data = root.elements("cols"), root.elements("sheetData")[0]
        start, end = (old[0].start, old[-1].end) if old else (data.start, data.start)
        return start, end, f"<{prefix}cols>{''.join(entries)}</{prefix}cols>"
