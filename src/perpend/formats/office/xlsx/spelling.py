"""Which cells must keep their spelling, or stay distinct, for every formula to keep its result."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from perpend.formats.core.xml import Element
from perpend.formats.office.xlsx.areas import Area, Grid, parse_area, parse_areas
from perpend.formats.office.xlsx.flows import Flow, Uses, in_area, literal, merge_flows
from perpend.formats.office.xlsx.pivots import pivots
from perpend.formats.office.xlsx.references import References
from perpend.formats.office.xlsx.workbook import Cell, Sheet, Workbook

PATTERN = re.compile("^[<>=]|[*?~]")
"""What a look-up or a criterion does not take literally."""
_LARGEST_ARRAY = 100_000


class Formula(NamedTuple):
    sheet: str
    row: int
    column: int
    flow: Flow
    element: Element


class Spelling:
    """Finds the cells whose text formulas depend on.

    `chosen` are the cells that would be translated if no formula minded.
    """

    def __init__(self, book: Workbook, chosen: Collection[Cell]) -> None:
        self._book, self._references = book, References(book)
        self._uses = Uses(self._references)
        self._lists: list[tuple[Area, Flow]] = []
        """Cells that take their value from a list of choices."""
        self.formulas = [each for sheet in book.sheets for each in self._formulas(sheet)]
        """Those that may give text."""
        for sheet in book.sheets:
            self._read_rules(sheet)
            self._read_filters(sheet.name, sheet.file.root)
        for pivot in pivots(book):
            pivot.note_uses(book, self._uses)
        self._read_tables()

        spelled, compared = self._classify_uses()
        pinned, self.settled, _ = self._trace_back(spelled)
        """`settled` are the formulas whose text does not change."""
        self.keys, _, literals = self._trace_back(compared)
        """Formulas compare these cells, so equal ones must stay equal, and others distinct."""
        self.fixed_texts = {text.casefold() for text in literals} | {
            cell.text.casefold() for cell in self.keys if cell in pinned or cell not in chosen
        }
        self.fixed = pinned | {c for c in self.keys if c.text.casefold() in self.fixed_texts}
        """The cells that must stay as they are."""

    def _classify_uses(self) -> tuple[list[Flow], list[Flow]]:
        """Return the flows of which every letter counts, and those that are only compared."""
        uses = self._uses
        spelled, compared = list(uses.spelled), list(uses.compared)
        if not (uses.equated or uses.searched or uses.ordered):
            return spelled, compared
        has_text = self._tracer(bool)
        is_built = self._tracer(lambda _: False, lambda flow: flow.is_built and has_text(flow))
        is_pattern = self._tracer(PATTERN.search)
        for pair in uses.equated | uses.searched | uses.ordered:
            if all(map(has_text, pair)):
                is_plain = pair not in uses.ordered and not any(map(is_built, pair))
                is_literal = pair not in uses.searched or not is_pattern(pair[0])
                (compared if is_plain and is_literal else spelled).extend(pair)
        return spelled, compared

    def _tracer(
        self, of_text: Callable[[str], object], of_flow: Callable[[Flow], bool] = lambda _: False
    ) -> Callable[[Flow], bool]:
        """Return a test of whether a flow has a property, which formulas pass on."""
        grid, listed = Grid[None](), list[Area]()
        for cell in (cell for cell in self._book.cells if of_text(cell.text)):
            grid.add(cell.sheet.name, cell.row, cell.column, None)

        def holds(flow: Flow) -> bool:
            return (
                of_flow(flow)
                or any(map(of_text, flow.literals))
                or any(grid.has_any(a) or any(map(a.overlaps, listed)) for a in flow.areas)
            )

        waiting, before = self.formulas, None
        while before != (len(waiting), len(listed)):
            before = len(waiting), len(listed)
            listed[:] = [area for area, flow in self._lists if holds(flow)]
            rest = []
            for formula in waiting:
                if holds(formula.flow):
                    grid.add(formula.sheet, formula.row, formula.column, None)
                else:
                    rest.append(formula)
            waiting = rest[::-1]  # A chain of formulas may run upwards too.
        return holds

    def _trace_back(self, flows: Iterable[Flow]) -> tuple[set[Cell], set[Element], set[str]]:
        """Return the cells, the formulas and the strings from which these flows get their text."""
        cells, formulas, literals = set[Cell](), set[Element](), set[str]()
        if not (waiting := list(flows)):
            return cells, formulas, literals
        grid, lists = Grid[Cell | Formula](), self._lists
        for cell in self._book.cells:
            grid.add(cell.sheet.name, cell.row, cell.column, cell)
        for formula in self.formulas:
            grid.add(formula.sheet, formula.row, formula.column, formula)
        while waiting:
            flow = waiting.pop()
            literals |= flow.literals
            for area in flow.areas:
                waiting += [choices for own, choices in lists if own.overlaps(area)]
                lists = [each for each in lists if not each[0].overlaps(area)]
                for found in grid.take(area):
                    if isinstance(found, Cell):
                        cells.add(found)
                    else:
                        formulas.add(found.element)
                        waiting.append(found.flow)
        return cells, formulas, literals

    def _formulas(self, sheet: Sheet) -> Iterator[Formula]:
        shared: dict[str, Flow] = {}
        for row, column, cell in sheet.formulas:
            formula, here = cell.elements("f")[0], Area(sheet.name, row, column, row, column)
            over = parse_area(sheet.name, formula.get("ref")) or here
            if formula.get("t") != "shared":
                flow = self._uses.read(formula.text, here)
            elif formula.text:
                flow = shared[formula.get("si")] = self._uses.read(formula.text, over)
                over = here
            else:
                flow = shared.get(formula.get("si"), Flow())
            if flow.areas or flow.literals:
                rows, columns = range(over.top, over.bottom + 1), range(over.left, over.right + 1)
                spill = ((r, c) for r in rows for c in columns)
                for _, at in zip(range(_LARGEST_ARRAY), spill, strict=False):
                    yield Formula(sheet.name, *at, flow, cell)

    def _read_rules(self, sheet: Sheet) -> None:
        """Read the conditional formats and the rules for what a cell may hold."""
        root = sheet.file.root
        rules = root.elements("conditionalFormatting")
        for group in root.elements("dataValidations", "extLst"):
            rules += group.descendants("conditionalFormatting", "dataValidation")
        for rule in rules:
            self._read_rule(sheet, rule)

    def _read_rule(self, sheet: Sheet, rule: Element) -> None:
        listed = rule.find("sqref")
        if not (areas := parse_areas(sheet.name, listed.text if listed else rule.get("sqref"))):
            return
        whole, cells = areas[0], Flow(frozenset(areas))
        for area in areas:
            whole = whole.union(area)
        for test in rule.elements("cfRule") or [rule]:
            formulas = test.elements("formula", "formula1", "formula2", "f")
            flow = merge_flows(self._uses.read(each.text, whole) for each in formulas)
            kind = test.get("type")
            if kind == "list":
                choices = (c for text in flow.literals for c in text.split(","))
                flow = merge_flows(
                    [flow._replace(literals=frozenset()), literal(*map(str.strip, choices))]
                )
                self._lists += [(area, flow) for area in areas]
            if kind == "list" or (kind == "cellIs" and test.get("operator").endswith("qual")):
                self._uses.equated.add((cells, flow))
            if kind == "cellIs" and test.get("operator") not in ("equal", "notEqual"):
                self._uses.ordered.add((cells, flow))
            if kind in ("duplicateValues", "uniqueValues"):
                self._uses.equated.add((cells, cells))

    def _read_filters(self, sheet: str, root: Element) -> None:
        """Read the filters. The values that they list can follow cells, but conditions cannot."""
        for area, column in filter_columns(sheet, root):
            if column.find("filters"):
                self._uses.compared.add(in_area(area))
            for test in column.descendants("customFilter"):
                if any(map(str.isalpha, test.get("val"))):
                    self._uses.spelled.add(in_area(area))

    def _read_tables(self) -> None:
        # A query or a data model may read any table, and knows its columns by name.
        has_queries = self._book.package.related_members(self._book.main, "connections")
        for table in self._book.tables:
            self._read_filters(table.area.sheet, table.root)
            is_queried = has_queries or table.root.get("tableType", "worksheet") != "worksheet"
            if table.has_header and (is_queried or self._uses.spells_headers):
                self._uses.spelled.add(in_area(table.area.row(0)))


def filter_columns(sheet: str, root: Element) -> Iterator[tuple[Area, Element]]:
    """Yield the cells and the settings of each filtered column of a sheet or a table."""
    views = (view for each in root.elements("customSheetViews") for view in each.elements())
    for whole in (each for holder in (root, *views) for each in holder.elements("autoFilter")):
        for area in parse_areas(sheet, whole.get("ref")):
            for column in whole.elements("filterColumn"):
                index = column.get("colId")
                if index.isdecimal() and len(index) < 6:
                    yield area.column(int(index))._replace(top=area.top + 1), column
