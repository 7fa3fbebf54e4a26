"""Follows text through a formula, to find what its result depends on. Nothing is calculated.

A function that is not listed here is taken to depend on every letter of every argument.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from perpend.formats.base import MAX_NESTING
from perpend.formats.office.xlsx.areas import LAST_COLUMN, LAST_ROW, Area, parse_area
from perpend.formats.office.xlsx.formulas import Call, Node, Token, number_in, parse, text_in
from perpend.formats.office.xlsx.references import References

_IGNORE_TEXT = frozenset(
    """AGGREGATE AND AREAS AVERAGE AVERAGEA COLUMN COLUMNS CORREL COUNT COUNTA COUNTBLANK FORECAST
    FREQUENCY GEOMEAN INTERCEPT IRR ISBLANK ISERR ISERROR ISFORMULA ISLOGICAL ISNA ISNONTEXT
    ISNUMBER ISREF ISTEXT LARGE MAX MAXA MEDIAN MIN MINA MODE MODE.SNGL N NOT NPV OR PERCENTILE
    PERCENTILE.EXC PERCENTILE.INC PERCENTRANK PRODUCT QUARTILE QUARTILE.EXC QUARTILE.INC RANK
    RANK.AVG RANK.EQ ROW ROWS SHEET SLOPE SMALL STDEV STDEV.P STDEV.S STDEVP SUBTOTAL SUM SUMPRODUCT
    SUMSQ TYPE VAR VAR.P VAR.S VARP XIRR XNPV""".split()  # noqa: SIM905
)
_ALL, _FIRST = slice(None), slice(1)
_PASS_ON = {
    "": _ALL,
    "ANCHORARRAY": _ALL,
    "CHOOSE": slice(1, None),
    "CHOOSECOLS": _FIRST,
    "CHOOSEROWS": _FIRST,
    "DROP": _FIRST,
    "FILTER": slice(0, None, 2),
    "HSTACK": _ALL,
    "IF": slice(1, None),
    "IFERROR": _ALL,
    "IFNA": _ALL,
    "IFS": slice(1, None, 2),
    "INDEX": _FIRST,
    "SINGLE": _ALL,
    "T": _ALL,
    "TAKE": _FIRST,
    "TRANSPOSE": _ALL,
    "VSTACK": _ALL,
}
"""The arguments that a function may return as they are."""
_JOIN = frozenset({"&", "CONCAT", "CONCATENATE", "LOWER", "PROPER", "TEXTJOIN", "TRIM", "UPPER"})
_MAKE_TEXT = frozenset({"ADDRESS", "CELL", "CHAR", "FORMULATEXT", "ROMAN", "UNICHAR"})
_FIRST_CRITERION = {
    **dict.fromkeys(("COUNTIF", "COUNTIFS", "SUMIF", "AVERAGEIF"), 0),
    **dict.fromkeys(("SUMIFS", "AVERAGEIFS", "MAXIFS", "MINIFS"), 1),
}
_CRITERION = re.compile(r"(<>|<=|>=|<|>|=)?(.*)", re.DOTALL)
_NOTHING = Call("", [])


class Flow(NamedTuple):
    """The text that a value may hold."""

    areas: frozenset[Area] = frozenset()
    literals: frozenset[str] = frozenset()
    is_built: bool = False
    """It is made from those texts, and is not simply one of them."""
    is_range: bool = False
    """It is those areas, with their shape."""


_UNKNOWN = Flow(literals=frozenset({"\0"}), is_built=True)


def merge_flows(flows: Iterable[Flow], *, is_built: bool = False) -> Flow:
    """Return a flow that may hold the text of any of these."""
    areas, literals = set[Area](), set[str]()
    for flow in flows:
        areas |= flow.areas
        literals |= flow.literals
        is_built |= flow.is_built
    return Flow(frozenset(areas), frozenset(literals), is_built)


def in_area(area: Area) -> Flow:
    return Flow(frozenset({area}), is_range=True)


def literal(*texts: str) -> Flow:
    return Flow(literals=frozenset(filter(None, texts)))


class Uses:
    """Gathers what the formulas that it reads do with text."""

    def __init__(self, references: References) -> None:
        self.spelled: set[Flow] = set()
        """Every letter counts."""
        self.compared: set[Flow] = set()
        """It only counts which texts are equal."""
        self.equated: set[tuple[Flow, Flow]] = set()
        self.searched: set[tuple[Flow, Flow]] = set()
        """What is sought, in which wildcards work, and where."""
        self.ordered: set[tuple[Flow, Flow]] = set()
        self.spells_headers = False
        """A formula holds a reference to a table's column as text."""
        self._references, self._at = references, Area("")
        self._names: dict[str, Flow] = {}
        self._depth = 0
        self._functions: dict[str, Callable[[Sequence[Node]], Flow]] = {
            ":": self._range,
            "HLOOKUP": lambda arguments: self._lookup(arguments, Area.row),
            "VLOOKUP": lambda arguments: self._lookup(arguments, Area.column),
            "XLOOKUP": lambda arguments: self._xlookup(arguments, mode=4),
            "XMATCH": lambda arguments: self._xlookup(arguments, mode=2),
            "GETPIVOTDATA": self._pivot_data,
            "HYPERLINK": self._hyperlink,
            "INDIRECT": self._indirect,
            "MATCH": self._match,
            "OFFSET": self._offset,
            "SWITCH": self._switch,
            "UNIQUE": self._unique,
        }

    def read(self, formula: str, at: Area) -> Flow:
        """Return the text that the formula, as it stands in the cells `at`, may give."""
        outer, self._at = self._at, at
        flow = self._flow(parse(formula))
        self._at = outer
        return flow

    def _flow(self, node: Node) -> Flow:
        if not isinstance(node, Call):
            return self._reference(node) if node["reference"] else literal(text_in(node) or "")
        if self._depth > MAX_NESTING:
            self.spelled.add(self._anywhere())
            return _UNKNOWN
        self._depth += 1
        flow = self._call(*node)
        self._depth -= 1
        return flow

    def _call(self, name: str, arguments: Sequence[Node]) -> Flow:
        if name in self._functions:
            return self._functions[name](arguments)
        if name in _FIRST_CRITERION:
            return self._criteria(arguments, _FIRST_CRITERION[name], several=name.endswith("S"))
        if name in ("=", "<>", "<", ">", "<=", ">="):
            return self._comparison(name, arguments)
        flows = list(map(self._flow, arguments))
        if name in _IGNORE_TEXT:
            return Flow()
        if name in _PASS_ON:
            return merge_flows(flows[_PASS_ON[name]])
        result = merge_flows(flows, is_built=True)
        if name not in _JOIN:
            self.spelled.add(result)
        if name in ("+", "-", "*", "/", "^", "%"):
            return Flow()
        return merge_flows([result, _UNKNOWN]) if name in _MAKE_TEXT else result

    def _reference(self, token: Token) -> Flow:
        if areas := self._references.areas(token, self._at):
            return Flow(frozenset(areas), is_range=True)
        if not (formulas := self._references.definitions(token)):
            return Flow() if token[0].upper() in ("TRUE", "FALSE") else _UNKNOWN
        name = token["name"].casefold()
        if name not in self._names:
            self._names[name] = _UNKNOWN  # It may refer to itself.
            self._depth += 1
            # A name may be used in any cell, so an address without `$` may be any cell.
            flows = [self.read(each, Area("")) for each in formulas if self._depth <= MAX_NESTING]
            self._depth -= 1
            self._names[name] = (
                flows[0] if len(flows) == 1 else merge_flows(flows or [self._anywhere()])
            )
        return self._names[name]

    def _anywhere(self) -> Flow:
        return Flow(frozenset(map(Area, self._references.sheets)))

    def _flows(self, arguments: Sequence[Node], count: int) -> list[Flow]:
        """Return each argument's flow, and empty ones up to `count`."""
        flows = list(map(self._flow, arguments))
        return flows + [Flow()] * (count - len(flows))

    def _comparison(self, sign: str, arguments: Sequence[Node]) -> Flow:
        first = arguments[0]
        if isinstance(first, Call) and first.name == "LEN" and number_in(arguments[1]) == 0:
            self._flows(first.arguments, 0)  # This only asks whether there is any text.
        else:
            left, *right = self._flows(arguments, 2)
            (self.equated if sign in ("=", "<>") else self.ordered).add((left, merge_flows(right)))
        return Flow()

    def _criteria(self, arguments: Sequence[Node], first: int, *, several: bool) -> Flow:
        end = len(arguments) if several else first + 2
        self._flows([*arguments[:first], *arguments[end:]], 0)
        for cells, criterion in zip(
            arguments[first:end:2], arguments[first + 1 :: 2], strict=False
        ):
            sign, sought = self._criterion(criterion)
            uses = self.searched if sign in ("", "=", "<>") else self.ordered
            uses.add((sought, self._flow(cells)))
        return Flow()

    def _criterion(self, node: Node) -> tuple[str, Flow]:
        """Return the sign and the value of a criterion such as `"<>Open"` or `">="&A1`."""
        first, *rest = node.arguments if isinstance(node, Call) and node.name == "&" else [node]
        if (text := text_in(first)) is None or not (found := _CRITERION.fullmatch(text)):
            return "", self._flow(node)
        sign, value = found[1] or "", found[2]
        if not rest:
            is_textless = value in ("*", "?*") or re.fullmatch(r"[\d\s.,:/%+-]*", value)
            return sign, Flow() if is_textless else literal(value)
        flows = [literal(value), *map(self._flow, rest)]
        return sign, merge_flows(flows, is_built=bool(value) or len(rest) > 1)

    def _lookup(self, arguments: Sequence[Node], line: Callable[[Area, int], Area]) -> Flow:
        sought, table, *_ = self._flows(arguments, 2)
        keys = results = table
        if table.is_range:
            keys = Flow(frozenset(line(area, 0) for area in table.areas))
            if index := number_in([*arguments, _NOTHING, _NOTHING, _NOTHING][2]):
                results = Flow(frozenset(line(area, index - 1) for area in table.areas))
        is_exact = len(arguments) > 3 and number_in(arguments[3]) == 0
        (self.searched if is_exact else self.ordered).add((sought, keys))
        return merge_flows([results])

    def _match(self, arguments: Sequence[Node]) -> Flow:
        sought, keys, *_ = self._flows(arguments, 2)
        is_exact = len(arguments) > 2 and number_in(arguments[2]) == 0
        (self.searched if is_exact else self.ordered).add((sought, keys))
        return Flow()

    def _xlookup(self, arguments: Sequence[Node], mode: int) -> Flow:
        flows = self._flows(arguments, 2)
        is_exact = all(number_in(each) == 0 for each in arguments[mode : mode + 1])
        is_sorted = any(number_in(each) not in (0, 1) for each in arguments[mode + 1 :])
        (self.searched if is_exact and not is_sorted else self.ordered).add((flows[0], flows[1]))
        return merge_flows(flows[2:mode])

    def _switch(self, arguments: Sequence[Node]) -> Flow:
        value, *cases = self._flows(arguments, 2)
        self.equated.add((value, merge_flows(cases[:-1:2])))
        return merge_flows([*cases[1::2], cases[-1]])

    def _unique(self, arguments: Sequence[Node]) -> Flow:
        values = self._flows(arguments, 1)[0]
        self.equated.add((values, values))
        return merge_flows([values])

    def _pivot_data(self, arguments: Sequence[Node]) -> Flow:
        names = merge_flows(self._flows(arguments, 0))
        self.equated.add((names, self._anywhere() if names.is_built else names))
        return Flow()

    def _hyperlink(self, arguments: Sequence[Node]) -> Flow:
        flows = self._flows(arguments, 1)
        self.spelled.add(flows[0])
        return merge_flows(flows[-1:])

    def _range(self, arguments: Sequence[Node]) -> Flow:
        sheets: dict[str, Area] = {}
        for area in merge_flows(self._flows(arguments, 0)).areas:
            sheets[area.sheet] = sheets.get(area.sheet, area).union(area)
        return Flow(frozenset(sheets.values()))

    def _offset(self, arguments: Sequence[Node]) -> Flow:
        """Return the cells that OFFSET may reach: any row or column, where a step is calculated."""
        start = self._flows(arguments, 1)[0]
        down, across, height, width = [*map(number_in, arguments[1:]), 0, 0, 0, 0][:4]
        areas = set()
        for area in start.areas:
            top, bottom = _shift_range(area.top, area.bottom, down, height, LAST_ROW)
            left, right = _shift_range(area.left, area.right, across, width, LAST_COLUMN)
            areas.add(Area(area.sheet, top, left, bottom, right))
        return Flow(frozenset(areas))

    def _indirect(self, arguments: Sequence[Node]) -> Flow:
        address = self._flows(arguments, 1)[0]
        self.spelled.add(address)
        self.spells_headers |= any("[" in text for text in address.literals)
        first = arguments[0]
        *lead, last = first.arguments if isinstance(first, Call) and first.name == "&" else [first]
        text = text_in(last) if len(arguments) == 1 else None
        if text and not lead:
            return merge_flows([self.read(text, self._at)])
        if text and (area := parse_area("", text.rpartition("!")[2])) and "!" in text:
            return Flow(frozenset(area._replace(sheet=each) for each in self._references.sheets))
        return self._anywhere()


def _shift_range(
    first: int, last: int, step: int | None, size: int | None, end: int
) -> tuple[int, int]:
    if step is None:
        return 1, end
    return first + step, end if size is None else last + step + max(size - 1, 0)
