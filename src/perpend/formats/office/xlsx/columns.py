"""The header of each sheet, and the cells that `--column` chooses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from perpend.formats.office.xlsx.areas import column_letters, column_number
from perpend.formats.office.xlsx.workbook import Cell, Workbook
from perpend.formats.tables.columns import NoSuchColumn

_HEADER_WITHIN = 10
_LISTED = 30
_WITH_LETTERS = re.compile(r" \(column ([A-Z]{1,3})\)$")


def chosen_cells(book: Workbook, wanted: Sequence[str]) -> list[Cell]:
    """Return all visible cells, or those below the header in the columns asked for."""
    sheets = [[cell for cell in sheet.cells if not cell.hidden] for sheet in book.sheets]
    chosen = list(_choose(sheets, wanted))
    for table in book.tables:  # A sheet may have several, each with a header of its own.
        for header in book.header_cells(table):
            for cell in book.grid.within(table.area.column(header.column - table.area.left)):
                cell.heading = "" if cell is header or header.hidden else _one_line(header.text)
    return chosen


def _choose(sheets: Sequence[Sequence[Cell]], wanted: Sequence[str]) -> Iterator[Cell]:
    """Yield all cells, or those below the header in the wanted columns, and set their headings."""
    missing, names = set(wanted), list[str]()
    headers = [_find_header(cells, wanted) for cells in sheets]
    spelled = {_fold_case(cell.text) for header in headers for cell in header}
    for cells, header in zip(sheets, headers, strict=True):
        headings, top = {cell.column: cell.text for cell in header}, header[0].row if header else -1
        columns = {
            c.column: name
            for c in header
            for name in wanted
            if _fold_case(name) == _fold_case(c.text)
        }
        filled = {cell.column for cell in cells}
        for name in (each for each in wanted if _fold_case(each) not in spelled):
            letters = found[1] if (found := _WITH_LETTERS.search(name)) else name.upper()
            number = int(name) if re.fullmatch("[0-9]{1,5}", name) else column_number(letters)
            columns |= {number: name} if number in filled else {}
        missing, names = missing - set(columns.values()), [*names, *_distinct_names(header)]
        for cell in cells:
            cell.heading = _one_line(headings.get(cell.column, "")) if cell.row > top else ""
            if not wanted or (cell.column in columns and cell.row > top):
                yield cell
    for name in sorted(missing):
        listed = ", ".join(each[:40] for each in list(dict.fromkeys(names))[:_LISTED])
        raise NoSuchColumn(
            f"There is no column {name!r}.",
            hint=f"Choose with --column, by name, letter or number. The columns are: {listed}.",
        ).among(list(dict.fromkeys(names)))


def _distinct_names(header: Sequence[Cell]) -> list[str]:
    """Return a name for each column that chooses it alone."""
    counts = Counter(_fold_case(cell.text) for cell in header)
    return [
        f"{c.text} (column {column_letters(c.column)})"
        if counts[_fold_case(c.text)] > 1
        else c.text
        for c in header
    ]


def _find_header(cells: Sequence[Cell], wanted: Sequence[str]) -> list[Cell]:
    """Return the first row that names a wanted column, else the first with several texts."""
    rows: dict[int, list[Cell]] = defaultdict(list)
    for cell in cells:
        rows[cell.row].append(cell)
    top, names = list(rows.values())[:_HEADER_WITHIN], set(map(_fold_case, wanted))
    naming = (row for row in top if any(_fold_case(cell.text) in names for cell in row))
    return next(naming, None) or next((row for row in top if len(row) > 1), top[0] if top else [])


def _fold_case(name: str) -> str:
    return name.strip().casefold()


def _one_line(text: str) -> str:
    return " ".join(text.split())
