"""Grid tables and simple tables, which must be drawn again when a cell's text changes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest
from textwrap import dedent

from perpend.formats.core.spans import Span
from perpend.formats.documents.rst.inline import width

RULE = re.compile(r"\+(?:-+\+)+|\+(?:=+\+)+|=+(?: +=+)+")


@dataclass(frozen=True, eq=False)
class Table:
    span: Span
    newline: str
    """With the indentation of its lines."""
    grid: bool
    columns: int
    header_rows: int
    cells: list[str]
    """Row by row."""

    def draw(self, cells: Sequence[str]) -> str:
        rows = [
            [cell.split("\n") for cell in cells[at : at + self.columns]]
            for at in range(0, len(cells), self.columns)
        ]
        widths = [
            max(2, *(width(line) for cell in column for line in cell))
            for column in zip(*rows, strict=True)
        ]

        def line(texts: Sequence[str], fill: str = " ") -> str:
            padded = [
                text + fill * (most - width(text)) for text, most in zip(texts, widths, strict=True)
            ]
            bar = "|" if fill == " " else "+"
            if not self.grid:
                return "  ".join(padded).rstrip()
            return bar + bar.join(fill + each + fill for each in padded) + bar

        thin, thick = (line([""] * self.columns, fill) for fill in "-=")
        lines = [thin if self.grid else thick]
        for number, row in enumerate(rows, 1):
            lines += map(line, zip_longest(*row, fillvalue=""))
            if number == self.header_rows or (number == len(rows) and not self.grid):
                lines.append(thick)
            elif self.grid:
                lines.append(thin)
        return self.newline.join(lines)


def read_table(lines: Sequence[str], span: Span, newline: str) -> Table | None:
    """Return the table in these lines, or None if it has joined cells or is broken."""
    top, grid = lines[0], lines[0][0] == "+"
    edges = [found.start() for found in re.finditer(r"\+" if grid else "=+", top)]
    rows, header_rows, ruled = list[list[list[str]]](), 0, True
    for line in lines[1:]:
        if line.replace("=", "-") == top.replace("=", "-"):
            if "=" in line and not header_rows:
                header_rows = len(rows)
            ruled = True
            continue
        parts = _split_at_columns(line, edges if grid else [*edges, 10**9])
        if grid and (any(part[:1] != "|" for part in parts) or width(line) != len(top)):
            return None
        joined = any(a[-1:].strip() and b for a, b in pairwise(parts)) or re.fullmatch(
            "[- ]*-", line
        )
        if not grid and joined:
            return None
        if ruled or (not grid and parts[0].strip()):
            rows.append([])
        rows[-1].append([part[grid:].rstrip() for part in parts])
        ruled = False
    cells = [dedent("\n".join(cell)).strip("\n") for row in rows for cell in zip(*row, strict=True)]
    if not (ruled and cells):
        return None
    return Table(span, newline, grid, len(edges) - grid, header_rows % len(rows), cells)


def _split_at_columns(line: str, edges: Sequence[int]) -> list[str]:
    """Return the line's cells, cut by screen columns, of which a Chinese character takes two."""
    starts = list(accumulate(map(width, line), initial=0))
    return [
        "".join(sign for sign, at in zip(line, starts, strict=False) if low <= at < high)
        for low, high in pairwise(edges)
    ]
