"""Writes new text into a workbook, with all that has to follow it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from perpend.formats.base import Reading, Texts, splice
from perpend.formats.core import xml
from perpend.formats.core.parts import child, is_on
from perpend.formats.core.spans import Edit
from perpend.formats.office import drawingml
from perpend.formats.office.xlsx.agreement import settle_texts
from perpend.formats.office.xlsx.areas import parse_areas
from perpend.formats.office.xlsx.copies import Copies, new_results
from perpend.formats.office.xlsx.sizes import Sizes
from perpend.formats.office.xlsx.spelling import Spelling
from perpend.formats.office.xlsx.strings import escape, plain_string, text_of_content
from perpend.formats.office.xlsx.workbook import Cell, Sheet, Workbook

_BEFORE_VIEWS = ("sheetPr", "dimension")


class Writer:
    """Writes a workbook's new texts. `cells` are those that are translated."""

    def __init__(
        self, book: Workbook, spelling: Spelling, cells: Sequence[Cell], reading: Reading
    ) -> None:
        self._book, self._spelling, self._cells = book, spelling, cells
        # A sheet of which only some columns are translated keeps its direction.
        self._target = None if reading.columns else reading.target

    def members(self, texts: Texts) -> dict[str, bytes]:
        """Return the parts that change."""
        book = self._book
        edits = defaultdict(list, book.package.edits(texts))
        new = self._settle(edits)
        drawings = [d for s in book.sheets for d in book.package.related_members(s.part, "drawing")]
        drawn = [part for each in drawings for part in drawingml.parts_shown_by(book.package, each)]
        if new:
            for part, edit in Copies(book, new).edits(self._spelling, dict.fromkeys(drawn)):
                edits[part].append(edit)
            for cell, text in new_results(book, self._spelling, new).items():
                span = cell.string.inner_start, cell.string.inner_end
                edits[cell.part].append((*span, xml.escape(escape(text))))
                new[cell] = text
        wrapping, moved = list[int](), dict[str, str]()
        for sheet in book.sheets:
            if shown := {cell: text for cell, text in new.items() if cell.sheet is sheet}:
                sizes = Sizes(sheet, book.styles, wrapping, self._filter_buttons(sheet))
                edits[sheet.part] += sizes.edits(shown)
            if self._target and (flipping := list(_direction_edits(sheet, self._target.rtl))):
                edits[sheet.part] += flipping
                moved = {"left": "right"} if self._target.rtl else {"right": "left"}
        edits[book.styles.part] += book.styles.edits(wrapping, moved)
        members = {}
        for name in (name for name, own in edits.items() if own):
            text = splice(book.file(name).text, edits[name])
            if self._target and name in (*drawings, *drawn):
                text = drawingml.set_language(text, self._target)
            members[name] = book.file(name).encode(text)
        return members

    def _settle(self, edits: dict[str, list[Edit]]) -> dict[Cell, str]:
        """Return the new text of each cell that changes, and amend `edits` to give just that."""
        book = self._book
        parts = {cell.string: cell.part for cell in self._cells}
        by_start = {part: {edit[0]: edit for edit in edits[part]} for part in set(parts.values())}
        drafts = {
            string: text_of_content(by_start[part][string.inner_start][2])
            for string, part in parts.items()
            if string.inner_start in by_start[part]
        }
        new = settle_texts(book, self._spelling, self._cells, drafts)
        for cell in self._cells:
            string, text = cell.string, new.get(cell, cell.text)
            if text != drafts.get(string, cell.text):
                edit = string.inner_start, string.inner_end, plain_string(string, text)
                by_start[cell.part][string.inner_start] = edit
        for part, own in by_start.items():
            edits[part] = list(own.values())
        changed = {cell.string for cell in new}
        for cell in book.cells:
            if cell.string in changed and cell not in new:
                edits[cell.sheet.part] += _own_copy(cell, book.file(cell.part))
        return new

    def _filter_buttons(self, sheet: Sheet) -> set[tuple[int, int]]:
        """Return the row and the column of each cell in which a filter's button takes room."""
        tables = (table.root for table in self._book.tables if table.area.sheet == sheet.name)
        filters = (f for root in (sheet.file.root, *tables) for f in root.elements("autoFilter"))
        areas = (area for each in filters for area in parse_areas(sheet.name, each.get("ref")))
        return {(a.top, column) for a in areas for column in range(a.left, a.right + 1)}


def _own_copy(cell: Cell, strings: xml.Xml) -> list[Edit]:
    """Return the edits by which a cell keeps a text that it shared with a translated one."""
    own, inline = cell.element, re.sub("c$", "is", cell.element.tag)
    content = f"<{inline}>{strings.content(cell.string)}</{inline}>"
    kind = cell.sheet.file.set_attribute(own, "t", "inlineStr")
    return [kind, (own.inner_start, own.inner_end, content)]


def _direction_edits(sheet: Sheet, rtl: bool) -> Iterator[Edit]:
    """Yield the edits that put column A on the side where the new text starts."""
    root = sheet.file.root
    if root.name != "worksheet":
        return
    if view := child(root, "sheetViews", "sheetView"):
        if is_on(view, "rightToLeft") != rtl:
            yield sheet.file.set_attribute(view, "rightToLeft", "1" if rtl else "0")
    elif rtl and not root.find("sheetViews") and not root.self_closing:
        prefix = root.tag.removesuffix(root.name)
        at = max((each.end for each in root.elements(*_BEFORE_VIEWS)), default=root.inner_start)
        view_tag = f'<{prefix}sheetView rightToLeft="1" workbookViewId="0"/>'
        yield at, at, f"<{prefix}sheetViews>{view_tag}</{prefix}sheetViews>"
