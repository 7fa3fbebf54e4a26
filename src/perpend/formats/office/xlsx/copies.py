"""Updates the copies of a cell's text in tables, formulas, filters, pivots and charts."""

from collections.abc import Iterable, Iterator, Mapping

from perpend.formats.base import splice
from perpend.formats.core import xml
from perpend.formats.core.spans import Edit
from perpend.formats.core.xml import Element
from perpend.formats.office.xlsx.areas import Area
from perpend.formats.office.xlsx.formulas import columns_in, escape_column, tokens
from perpend.formats.office.xlsx.pivots import NAMES, parts_with_names
from perpend.formats.office.xlsx.references import References
from perpend.formats.office.xlsx.spelling import Spelling, filter_columns
from perpend.formats.office.xlsx.strings import escape, unescape
from perpend.formats.office.xlsx.workbook import Cell, Table, Workbook

_FORMULAS = (
    "f",
    "formula",
    "formula1",
    "formula2",
    "definedName",
    "calculatedColumnFormula",
    "totalsRowFormula",
)
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


class Copies:
    def __init__(self, book: Workbook, new: Mapping[Cell, str]) -> None:
        self._book, self._new, self._references = book, new, References(book)
        self._headers: dict[Table, dict[str, str]] = {
            table: self._new_texts(book.header_cells(table)) for table in book.tables
        }

    def edits(self, spelling: Spelling, charts: Iterable[str]) -> Iterator[tuple[str, Edit]]:
        """Yield each edit with the name of its part."""
        book = self._book
        yield book.main, _recalculation(book.file(book.main))
        yield from self._formulas(book.main, book.file(book.main).root, Area(""))
        for table in book.tables:
            yield from self._columns(table)
            yield from self._formulas(table.part, table.root, table.area)
            yield from self._filters(table.part, table.area.sheet)
        for sheet in book.sheets:
            yield from self._filters(sheet.part, sheet.name)
            for row, column, cell in sheet.formulas:
                yield from self._formulas(
                    sheet.part, cell, Area(sheet.name, row, column, row, column)
                )
            for group in sheet.file.root.elements():
                if group.name != "sheetData":
                    yield from self._formulas(sheet.part, group, Area(sheet.name))
        yield from self._pivots(spelling)
        for part in charts:
            yield from self._formulas(part, book.file(part).root, Area(""))
            yield from self._labels(part)

    def _new_texts(self, cells: Iterable[Cell]) -> dict[str, str]:
        return {cell.text.casefold(): self._new[cell] for cell in cells if cell in self._new}

    def _columns(self, table: Table) -> Iterator[tuple[str, Edit]]:
        """Yield a table's new names and labels. Excel insists that they equal their cells."""
        file, area = self._book.file(table.part), table.area
        for index, column in enumerate(table.columns):
            rows = {"name": area.top if table.has_header else 0}
            if column.get("totalsRowLabel") and table.root.get("totalsRowCount") == "1":
                rows["totalsRowLabel"] = area.bottom
            for attribute, row in rows.items():
                for cell in self._book.grid.within(
                    area.column(index)._replace(top=row, bottom=row)
                ):
                    if cell in self._new:
                        name = escape(self._new[cell])
                        yield table.part, file.set_attribute(column, attribute, name)

    def _formulas(self, part: str, holder: Element, at: Area) -> Iterator[tuple[str, Edit]]:
        """Yield the edits that rename tables' columns in the formulas within `holder`."""
        for element in holder.descendants(*_FORMULAS) if self._headers else ():
            if element.elements() or "[" not in (formula := element.text):
                continue
            edits = []
            for token in (each for each in tokens(formula) if each["columns"]):
                table = self._references.table(token, at)
                for start, end, name in columns_in(token):
                    if new := table and self._headers[table].get(unescape(name).casefold()):
                        edits.append((start, end, escape_column(new, token)))
            if edits:
                yield part, _content_edit(element, splice(formula, edits))

    def _filters(self, part: str, sheet: str) -> Iterator[tuple[str, Edit]]:
        file = self._book.file(part)
        for area, column in filter_columns(sheet, file.root):
            texts = self._new_texts(self._book.grid.within(area))
            for value in column.descendants("filter"):
                if new := texts.get(unescape(value.get("val")).casefold()):
                    yield part, file.set_attribute(value, "val", escape(new))

    def _pivots(self, spelling: Spelling) -> Iterator[tuple[str, Edit]]:
        book = self._book
        headers = {old: new for own in self._headers.values() for old, new in own.items()}
        keys = {cell.text.casefold(): self._new.get(cell, "") for cell in spelling.keys}
        for part in parts_with_names(book):
            file = book.file(part)
            is_slicer = not file.root.name.startswith("pivot")  # It may filter a table instead.
            texts = headers | keys if is_slicer else keys
            for element in (file.root, *file.root.descendants(*NAMES)):
                for name in NAMES.get(element.name, ()):
                    if new := texts.get(unescape(element.get(name)).casefold()):
                        yield part, file.set_attribute(element, name, escape(new))

    def _labels(self, part: str) -> Iterator[tuple[str, Edit]]:
        """Yield the edits of a chart's own copies of the cells that it shows."""
        for holder in self._book.file(part).root.descendants("strRef", "multiLvlStrRef"):
            found = (
                t for each in holder.elements("f") for t in tokens(each.text) if t["reference"]
            )
            areas = (
                area
                for token in found
                for area in self._references.areas(token, Area("", 1, 1, 1, 1))
            )
            texts = self._new_texts(cell for area in areas for cell in self._book.grid.within(area))
            for value in holder.descendants("v"):
                if new := texts.get(value.text.casefold()):
                    yield part, _content_edit(value, new)


def new_results(book: Workbook, spelling: Spelling, new: Mapping[Cell, str]) -> dict[Cell, str]:
    """Return the new text of each formula that shows a copy of a translated cell.

    A formula stores its last result, which a program may show without calculating.
    """
    sheets, results = {sheet.name: sheet for sheet in book.sheets}, {}
    texts = {cell.text.casefold(): text for cell, text in new.items()}
    texts |= {cell.text.casefold(): new.get(cell, "") for cell in spelling.keys}
    # The first entry of an array formula is the cell that holds it.
    for element, formula in {each.element: each for each in reversed(spelling.formulas)}.items():
        value = element.find("v")
        if not value or element.get("t") != "str" or element in spelling.settled:
            continue
        old, sheet = unescape(value.text), sheets[formula.sheet]
        is_copy = not formula.flow.is_built and old not in formula.flow.literals
        if is_copy and (text := texts.get(old.casefold())):
            results[Cell(sheet, element, formula.row, formula.column, sheet.part, value, old)] = (
                text
            )
    return results


def _content_edit(element: Element, text: str) -> Edit:
    return element.inner_start, element.inner_end, xml.escape(text)


def _recalculation(file: xml.Xml) -> Edit:
    """Return the edit that makes Excel calculate every formula when it opens the file."""
    if settings := file.root.find("calcPr"):
        return file.set_attribute(settings, "fullCalcOnLoad", "1")
    at = file.root.elements(*_BEFORE_CALCULATION)[-1].end
    return at, at, f'<{file.root.tag.removesuffix("workbook")}calcPr fullCalcOnLoad="1"/>'
