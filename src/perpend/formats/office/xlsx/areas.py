"""Rectangles of cells, and finding what lies in one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

LAST_ROW, LAST_COLUMN = 2**20, 2**14
_CORNER = re.compile(r"(\$?)([A-Za-z]{0,3})(\$?)([0-9]{0,7})")
_T = TypeVar("_T")


class Area(NamedTuple):
    """Rows and columns count from 1, and both ends are included."""

    sheet: str
    top: int = 1
    left: int = 1
    bottom: int = LAST_ROW
    right: int = LAST_COLUMN

    def overlaps(self, other: "Area") -> bool:
        return (
            self.sheet == other.sheet
            and max(self.top, other.top) <= min(self.bottom, other.bottom)
            and max(self.left, other.left) <= min(self.right, other.right)
        )

    def union(self, other: "Area") -> "Area":
        """Return the smallest area that holds both."""
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Area(
            self.sheet, top, left, max(self.bottom, other.bottom), max(self.right, other.right)
        )

    def column(self, index: int) -> "Area":
        """Return one of its columns, counted from 0."""
        return self._replace(left=self.left + index, right=self.left + index)

    def row(self, index: int) -> "Area":
        return self._replace(top=self.top + index, bottom=self.top + index)


def parse_area(sheet: str, address: str, filled_over: Area | None = None) -> Area | None:
    """Return what `B2`, `A1:C9`, `A:A` or `1:3` stands for.

    A formula that is filled over an area reaches further wherever its address has no `$`.
    """
    down = filled_over.bottom - filled_over.top if filled_over else 0
    across = filled_over.right - filled_over.left if filled_over else 0
    rows, columns = list[int](), list[int]()
    for corner in address.split(":"):
        if not (corner and (found := _CORNER.fullmatch(corner))):
            return None
        first_sign, letters, second_sign, digits = found.groups()
        row, column = int(digits or 0), column_number(letters.upper())
        row_fixed = second_sign if letters else first_sign
        rows += [row, row if row_fixed else row + down] if digits else [1, LAST_ROW]
        columns += (
            [column, column if first_sign else column + across] if letters else [1, LAST_COLUMN]
        )
    return Area(sheet, min(rows), min(columns), max(rows), max(columns))


def parse_areas(sheet: str, addresses: str) -> list[Area]:
    """Return the areas of a list such as `A1:A9 C1:C9`."""
    return [area for each in addresses.split() if (area := parse_area(sheet, each))]


def column_number(letters: str) -> int:
    """Return 1 for A, and 0 for what is no column's letters."""
    valid = re.fullmatch("[A-Z]{1,3}", letters)
    return sum(26**at * (ord(each) - 64) for at, each in enumerate(letters[::-1])) if valid else 0


def column_letters(number: int) -> str:
    rest, last = divmod(number - 1, 26)
    return (column_letters(rest) if rest > 0 else "") + chr(65 + last)


class Grid(Generic[_T]):
    """Things that each stand in one cell."""

    def __init__(self) -> None:
        self._sheets: dict[str, dict[int, tuple[list[int], list[_T]]]] = {}

    def add(self, sheet: str, row: int, column: int, thing: _T) -> None:
        rows, things = self._sheets.setdefault(sheet, {}).setdefault(column, ([], []))
        at = bisect_right(rows, row)
        rows.insert(at, row)
        things.insert(at, thing)

    def within(self, area: Area) -> list[_T]:
        return [thing for _, things, part in self._stretches(area) for thing in things[part]]

    def has_any(self, area: Area) -> bool:
        return any(self._stretches(area))

    def take(self, area: Area) -> list[_T]:
        """Return what lies within and forget it, so that many areas cost no more than one."""
        taken = []
        for rows, things, part in self._stretches(area):
            taken += things[part]
            del rows[part], things[part]
        return taken

    def _stretches(self, area: Area) -> Iterator[tuple[list[int], list[_T], slice]]:
        columns, wanted = self._sheets.get(area.sheet, {}), range(area.left, area.right + 1)
        for column in wanted if len(wanted) < len(columns) else columns:
            if column in columns and column in wanted:
                rows, things = columns[column]
                start, end = bisect_left(rows, area.top), bisect_right(rows, area.bottom)
                if start < end:
                    yield rows, things, slice(start, end)
