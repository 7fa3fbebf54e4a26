"""The sheets, text cells and tables of a workbook."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from perpend.errors import InputError
from perpend.formats.core import xml
from perpend.formats.core.parts import Package, child, is_on, number
from perpend.formats.core.xml import Element
from perpend.formats.office.xlsx.areas import (
    LAST_COLUMN,
    Area,
    Grid,
    column_letters,
    column_number,
    parse_area,
)
from perpend.formats.office.xlsx.strings import text_of, unescape
from perpend.formats.office.xlsx.styles import Styles


@dataclass(eq=False)
class Sheet:
    name: str
    part: str
    file: xml.Xml
    hidden: bool
    cells: "list[Cell]" = field(default_factory=list)
    """Those that hold text."""
    formulas: list[tuple[int, int, Element]] = field(default_factory=list)
    """The row, the column and the element of each cell that has a formula."""
    rows: dict[int, Element] = field(default_factory=dict)
    columns: dict[int, Element] = field(default_factory=dict)
    """The element that sets a column's width, where there is one."""


@dataclass(eq=False, slots=True)
class Cell:
    sheet: Sheet
    element: Element
    row: int
    column: int
    part: str
    """The member that holds `string`: the sheet, or the workbook's shared strings."""
    string: Element
    text: str
    heading: str = ""
    hidden: bool = False

    @property
    def place(self) -> str:
        return f"{self.sheet.name}!{column_letters(self.column)}{self.row}"


@dataclass(eq=False)
class Table:
    part: str
    root: Element
    area: Area
    columns: list[Element]

    @property
    def names(self) -> list[str]:
        return [unescape(column.get("name")) for column in self.columns]

    @property
    def has_header(self) -> bool:
        return self.root.get("headerRowCount") != "0"


class Workbook:
    def __init__(self, package: Package) -> None:
        main = package.main("xl/workbook.xml")
        self.package, self.main = package, main
        self.files: dict[str, xml.Xml] = {}
        if self.file(main).root.name != "workbook" or not self.file(main).root.find("sheets"):
            raise InputError("This is not a workbook.", "Save it again as XLSX.")
        self._shared = next(iter(package.related_members(main, "sharedStrings")), "")
        self._strings = self.file(self._shared).root.elements("si") if self._shared else []
        styles = next(iter(package.related_members(main, "styles")), "")
        self.styles = Styles(styles, self.file(styles) if styles else None)
        self.sheets = list(self._sheets())
        self.tables = [table for sheet in self.sheets for table in self._tables(sheet)]
        self.grid = Grid[Cell]()
        for sheet in self.sheets:
            self._read_cells(sheet)
            self._mark_hidden(sheet)
        self.cells = [cell for sheet in self.sheets for cell in sheet.cells]

    def file(self, name: str) -> xml.Xml:
        if name not in self.files:
            with self.package.part(name) as file:
                self.files[name] = file
        return self.files[name]

    def header_cells(self, table: Table) -> list[Cell]:
        return self.grid.within(table.area.row(0)) if table.has_header else []

    def _sheets(self) -> Iterator[Sheet]:
        relations, seen = self.package.relations(self.main), set()
        for entry in self.file(self.main).root.descendants("sheet"):
            id = next((v for name, v in entry.attributes.items() if name.endswith(":id")), "")
            if id in relations and (part := relations[id][0]) not in seen:
                seen.add(part)
                hidden = entry.get("state", "visible") != "visible"
                yield Sheet(entry.get("name"), part, self.file(part), hidden)

    def _tables(self, sheet: Sheet) -> Iterator[Table]:
        for part in self.package.related_members(sheet.part, "table"):
            root = self.file(part).root
            if area := parse_area(sheet.name, root.get("ref")):
                yield Table(part, root, area, list(root.descendants("tableColumn")))

    def _read_cells(self, sheet: Sheet) -> None:
        root, row = sheet.file.root, 0
        for each in (each for group in root.elements("cols") for each in group.elements("col")):
            first, last = int(number(each, "min")), int(min(number(each, "max"), LAST_COLUMN))
            sheet.columns |= dict.fromkeys(range(max(first, 1), last + 1), each)
        for line in (line for data in root.elements("sheetData") for line in data.elements("row")):
            row, column = int(number(line, "r", row + 1)), 0
            sheet.rows[row] = line
            for element in line.elements("c"):
                column = column_number(element.get("r").rstrip("0123456789")) or column + 1
                part, string = self._string(sheet, element)
                if element.find("f"):
                    sheet.formulas.append((row, column, element))
                elif string and (text := text_of(string)).strip():
                    sheet.cells.append(
                        cell := Cell(sheet, element, row, column, part, string, text)
                    )
                    self.grid.add(sheet.name, row, column, cell)

    def _string(self, sheet: Sheet, cell: Element) -> tuple[str, Element | None]:
        if cell.get("t") != "s":
            return sheet.part, cell.find("is")
        index = cell.text.strip()
        is_known = index.isdecimal() and len(index) < 10 and int(index) < len(self._strings)
        return self._shared, self._strings[int(index)] if is_known else None

    def _mark_hidden(self, sheet: Sheet) -> None:
        """Mark hidden cells. A filter or a folded group opens with a click, so it hides none."""
        roots = [sheet.file.root, *(t.root for t in self.tables if t.area.sheet == sheet.name)]
        filters = [each for root in roots for each in root.elements("autoFilter")]
        filtered = [parse_area("", f.get("ref")) for f in filters if child(f, "filterColumn")]
        for cell in sheet.cells:
            in_filter = any(area and area.top <= cell.row <= area.bottom for area in filtered)
            cell.hidden = (
                sheet.hidden
                or (_is_hidden(sheet.rows[cell.row]) and not in_filter)
                or _is_hidden(sheet.columns.get(cell.column))
                or self.styles.of(cell.element).hides_text
            )


def _is_hidden(line: Element | None) -> bool:
    has_no_size = 0 in (number(line, "ht", 1), number(line, "width", 1))
    return (is_on(line, "hidden") or has_no_size) and not number(line, "outlineLevel")
