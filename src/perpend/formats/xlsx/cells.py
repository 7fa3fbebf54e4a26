"""The text cells of a workbook, and which of them to translate."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from perpend.formats import xml
from perpend.formats.columns import IDENTIFIER, NoSuchColumn
from perpend.formats.office import Package
from perpend.formats.xlsx.strings import text_of
from perpend.formats.xml import Element

_LITERAL = re.compile(r'"((?:[^"]|"")++)"')
_FORMULAS = ("f", "formula", "formula1", "formula2", "definedName")
_HEADER_WITHIN = 10
_LISTED = 30


@dataclass(eq=False, slots=True)
class Cell:
    sheet: str
    element: Element
    row: int
    """Counted among the rows that the sheet lists."""
    column: int
    """From 1."""
    part: str
    """The member that holds `string`: the sheet, or the workbook's shared strings."""
    string: Element
    text: str
    heading: str = ""


class Workbook:
    def __init__(self, package: Package, main: str, columns: Sequence[str]) -> None:
        self.files: dict[str, xml.Xml] = {}
        self._package, relations = package, package.relations(main)
        listed = (each.get("r:id") for each in self._root(main).descendants("sheet"))
        self.sheets = list(dict.fromkeys(relations[id][0] for id in listed if id in relations))
        self._shared = next(iter(package.related(main, "sharedStrings")), "")
        self._strings = self._root(self._shared).elements("si") if self._shared else []
        by_sheet = [list(self._cells(sheet)) for sheet in self.sheets]
        self.cells = [cell for cells in by_sheet for cell in cells]
        named = self._named_texts([main, *self.sheets])
        self.chosen = [
            cell
            for cell in _chosen(by_sheet, columns)
            if cell.text.casefold() not in named and not IDENTIFIER.fullmatch(cell.text.strip())
        ]

    def _root(self, name: str) -> Element:
        if name not in self.files:
            with self._package.part(name) as file:
                self.files[name] = file
        return self.files[name].root

    def _cells(self, sheet: str) -> Iterator[Cell]:
        data = self._root(sheet).find("sheetData")
        for number, row in enumerate(data.elements("row") if data else ()):
            column = 0
            for cell in row.elements("c"):
                column = _column(cell.get("r").rstrip("0123456789")) or column + 1
                part, string, index = sheet, cell.find("is"), cell.text.strip()
                if cell.get("t") == "s" and index.isdecimal() and len(index) < 10:
                    part, string = (
                        self._shared,
                        next(iter(self._strings[int(index) : int(index) + 1]), None),
                    )
                if string and not cell.find("f") and (text := text_of(string)).strip():
                    yield Cell(sheet, cell, number, column, part, string, text)

    def _named_texts(self, parts: Sequence[str]) -> set[str]:
        """What formulas, lists of choices and tables know by its spelling, and so must keep it."""
        formulas = (
            each.text for name in parts for each in self._root(name).descendants(*_FORMULAS)
        )
        literals = [text.replace('""', '"') for each in formulas for text in _LITERAL.findall(each)]
        names = [
            column.get(attribute)
            for sheet in self.sheets
            for table in self._package.related(sheet, "table")
            for column in self._root(table).descendants("tableColumn")
            for attribute in ("name", "totalsRowLabel")
        ]
        choices = (choice.strip() for text in literals for choice in text.split(","))
        return {text.casefold() for text in (*literals, *choices, *names)}


def _chosen(sheets: Sequence[Sequence[Cell]], wanted: Sequence[str]) -> Iterator[Cell]:
    """All cells, or those below the header in the columns asked for. Each gets its heading."""
    missing, names = set(wanted), list[str]()
    headers = [_header(cells, wanted) for cells in sheets]
    spelled = {_folded(cell.text) for header in headers for cell in header}
    for cells, header in zip(sheets, headers, strict=True):
        headings, top = {cell.column: cell.text for cell in header}, header[0].row if header else -1
        columns = {
            c.column: name for c in header for name in wanted if _folded(name) == _folded(c.text)
        }
        filled = {cell.column for cell in cells}
        for name in (each for each in wanted if _folded(each) not in spelled):
            number = int(name) if re.fullmatch("[0-9]{1,5}", name) else _column(name.upper())
            columns |= {number: name} if number in filled else {}
        missing, names = missing - set(columns.values()), [*names, *headings.values()]
        for cell in cells:
            cell.heading = " ".join(headings.get(cell.column, "").split()) * (cell.row > top)
            if not wanted or (cell.column in columns and cell.row > top):
                yield cell
    for name in sorted(missing):
        listed = ", ".join(each[:40] for each in list(dict.fromkeys(names))[:_LISTED])
        raise NoSuchColumn(
            f"There is no column {name!r}.",
            hint=f"Choose with --column, by name, letter or number. The columns are: {listed}.",
        ).among(list(dict.fromkeys(names)))


def _header(cells: Sequence[Cell], wanted: Sequence[str]) -> list[Cell]:
    """The first row that names a wanted column, else the first with several texts: not a title."""
    rows: dict[int, list[Cell]] = defaultdict(list)
    for cell in cells:
        rows[cell.row].append(cell)
    top, names = list(rows.values())[:_HEADER_WITHIN], set(map(_folded, wanted))
    naming = (row for row in top if any(_folded(cell.text) in names for cell in row))
    return next(naming, None) or next((row for row in top if len(row) > 1), top[0] if top else [])


def _folded(name: str) -> str:
    return name.strip().casefold()


def _column(letters: str) -> int:
    """1 for A. 0 for what is no column's letters."""
    valid = re.fullmatch("[A-Z]{1,3}", letters)
    return sum(26**at * (ord(each) - 64) for at, each in enumerate(letters[::-1])) if valid else 0
