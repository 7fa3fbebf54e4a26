"""Finds the cells that a reference in a formula stands for."""

from perpend.formats.office.xlsx.areas import Area, parse_area
from perpend.formats.office.xlsx.formulas import Token, columns_in, sheet_in
from perpend.formats.office.xlsx.workbook import Table, Workbook


class References:
    """Resolves the references in formulas. `at` is always the area that holds the formula."""

    def __init__(self, book: Workbook) -> None:
        self.sheets = [sheet.name for sheet in book.sheets]
        self._order = {name.casefold(): index for index, name in enumerate(self.sheets)}
        self._tables = book.tables
        self._named_tables = {
            table.root.get(attribute).casefold(): table
            for table in book.tables
            for attribute in ("name", "displayName")
        }
        self._names: dict[str, list[str]] = {}
        for each in book.file(book.main).root.descendants("definedName"):
            self._names.setdefault(each.get("name").casefold(), []).append(each.text)

    def areas(self, reference: Token, at: Area) -> list[Area]:
        """Return the areas that a reference names: none for a defined name or another workbook."""
        if table := self.table(reference, at):
            return [_part_of(table, reference)]
        sheets = self._sheets(reference, at) if reference["address"] else []
        return [area for name in sheets if (area := parse_area(name, reference["address"], at))]

    def definitions(self, reference: Token) -> list[str]:
        """Return the formulas of a defined name, of which each sheet may have its own."""
        return self._names.get((reference["name"] or "").casefold(), [])

    def table(self, reference: Token, at: Area) -> Table | None:
        if reference["address"] or _is_external(reference):
            return None
        if name := reference["table"] or reference["name"]:
            return self._named_tables.get(name.casefold())
        return next((table for table in self._tables if table.area.overlaps(at)), None)

    def _sheets(self, reference: Token, at: Area) -> list[str]:
        if not (written := sheet_in(reference)):
            return [at.sheet] if at.sheet else self.sheets
        ends = [self._order.get(name.casefold(), -1) for name in written.split(":")]
        return [] if -1 in ends else self.sheets[min(ends) : max(ends) + 1]


def _is_external(reference: Token) -> bool:
    sheet = sheet_in(reference)
    return sheet.startswith("[") and not sheet.startswith("[0]")


def _part_of(table: Table, reference: Token) -> Area:
    area, written = table.area, (reference["columns"] or "").casefold()
    names = [name.casefold() for name in table.names]
    wanted = [name.casefold() for _, _, name in columns_in(reference)] if written else []
    if wanted and set(wanted) <= set(names):
        indices = [names.index(name) for name in wanted]
        area = area.column(min(indices)).union(area.column(max(indices)))
    if "[#headers]" in written and "[#data]" not in written:
        return area.row(0)
    if "[#all]" in written or "[#headers]" in written:
        return area
    if "[#totals]" not in written and table.root.get("totalsRowCount") == "1":
        area = area._replace(bottom=area.bottom - 1)
    return area._replace(top=area.top + table.has_header)
