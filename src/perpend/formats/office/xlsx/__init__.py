"""Excel: text cells, tables, comments, printed headers, and the text of shapes and charts.

Excel stores each distinct text once, and so it is translated once.
"""

import re
from collections.abc import Iterable

from perpend.formats.base import Document, Format, Reading
from perpend.formats.core.parts import HIDDEN, Package
from perpend.formats.core.passages import Passage
from perpend.formats.core.xml import Element
from perpend.formats.office import drawingml
from perpend.formats.office.xlsx.columns import chosen_cells
from perpend.formats.office.xlsx.notes import comments, passages_outside_cells, set_fields
from perpend.formats.office.xlsx.spelling import Spelling
from perpend.formats.office.xlsx.strings import string_passages
from perpend.formats.office.xlsx.workbook import Cell, Sheet, Workbook
from perpend.formats.office.xlsx.writing import Writer
from perpend.formats.tables.columns import IDENTIFIER

_NEEDED = "text that a formula, a list or a pivot table depends on"
_WORD = re.compile(r"[^\W\d_]{2}")
_WORD_IN_FORMAT = re.compile(r'^(?:[^"]*"[^"]*")*?[^"]*"[^"]*[a-z]{3}')
_UNNAMED = re.compile(r"(?:Sheet)?[\W\d]*")


def read(data: bytes, reading: Reading) -> Document:
    package = Package(data, "XLSX", reading)
    book = Workbook(package)
    chosen = chosen_cells(book, reading.columns)
    chosen = [cell for cell in chosen if not IDENTIFIER.fullmatch(cell.text.strip())]
    spelling = Spelling(book, set(chosen))
    cells = [cell for cell in chosen if cell not in spelling.fixed]
    _note_cells(package, filter(spelling.fixed.__contains__, chosen), _NEEDED)
    found = _cell_passages(book, cells, reading.bilingual)
    shown = [] if reading.columns else [sheet for sheet in book.sheets if not sheet.hidden]
    for sheet in shown:
        if own := set_fields(list(passages_outside_cells(sheet)), place=sheet.name):
            found.setdefault(sheet.part, []).extend(own)
    for name, passages in found.items():
        package.add(name, book.file(name), passages)
    for sheet in shown:
        _add_objects(book, sheet, reading.bilingual)
    if shown:
        _note_cells(package, (cell for cell in book.cells if cell.hidden), HIDDEN)
        _note_others(book, shown, spelling)
    return package.document(Writer(book, spelling, cells, reading).members)


def _cell_passages(book: Workbook, cells: list[Cell], bilingual: bool) -> dict[str, list[Passage]]:
    """Return a passage for each distinct string, by the part that holds it."""
    found: dict[str, list[Passage]] = {}
    firsts: dict[Element, Cell] = {}
    for cell in cells:
        if firsts.setdefault(cell.string, cell) is cell:
            role = f"Column: {cell.heading}" if cell.heading else ""
            own = string_passages(book.file(cell.part), cell.string, role, bilingual)
            found.setdefault(cell.part, []).extend(set_fields(own, place=cell.place))
    return found


def _add_objects(book: Workbook, sheet: Sheet, bilingual: bool) -> None:
    package = book.package
    package.note_objects(sheet.part, sheet.name)
    for name in package.related_members(sheet.part, "comments", "threadedComment"):
        package.add(name, book.file(name), comments(book.file(name), sheet.name, bilingual))
    for drawing in package.related_members(sheet.part, "drawing"):
        package.note_objects(drawing, sheet.name)
        for name in (drawing, *drawingml.parts_shown_by(package, drawing)):
            file = book.file(name)
            found = [*drawingml.passages_within(file, file.root), *drawingml.typed_labels(file)]
            package.add(name, file, found, sheet.name)
            package.leave_out(sheet.name, HIDDEN, drawingml.count_hidden(file))
            foreign = sum(
                "[" in each.text
                for own in file.root.descendants("strRef")
                for each in own.elements("f")
            )
            package.leave_out(sheet.name, "label from another workbook", foreign)


def _note_cells(package: Package, cells: Iterable[Cell], reason: str) -> None:
    for cell in cells:
        if any(map(str.isalpha, cell.text)):
            package.leave_out(cell.sheet.name if cell.hidden else cell.place, reason)


def _note_others(book: Workbook, shown: list[Sheet], spelling: Spelling) -> None:
    package, names = book.package, {sheet.name for sheet in shown}
    for formula in {each.element: each for each in spelling.formulas}.values():
        shows_words = any(_WORD.search(text) for text in formula.flow.literals)
        if formula.sheet in names and shows_words and formula.element.get("t", "str") == "str":
            package.leave_out(formula.sheet, "text that a formula writes")
    for name in (sheet.name for sheet in shown if not _UNNAMED.fullmatch(sheet.name)):
        package.leave_out(name, "name of a sheet")
    count = sum(bool(_WORD_IN_FORMAT.search(code)) for code in book.styles.codes.values())
    package.leave_out("the workbook", "word in a number format", count)


FORMAT = Format(read, "table", (".xlsx", ".xlsm", ".xltx"), binary=True)
