"""Finds the header of a CSV or TSV table, below whatever a person wrote above it."""

import re
from collections.abc import Sequence

from perpend.formats.base import malformed
from perpend.formats.core.delimited import Table, TableRow, read_table
from perpend.languages import Language

_HEADER_WITHIN = 10
_SENTENCE = re.compile(r"\s*(?:(?:\S++\s++){2,}\S*\w\w[.!]|[^。]{4,}。)\s*")
_FIGURE = re.compile(r"\W*\d[\W\d]*")


def read_headed_table(data: bytes, usual: str, language: Language | None = None) -> Table:
    """Like `read_table`. Below a lone heading, an occasional comma is part of the text."""
    table = read_table(data, usual, language)
    rows = [*table.title, *table.rows]
    split = sum(len(row.cells) > 1 for row in rows)
    if usual == "," and 0 < 2 * split < len(rows) and len(rows[0].cells) == 1:
        return read_table(
            data, ";", language
        )  # as a spreadsheet that leaves commas unquoted means it
    return table


def from_header(table: Table, columns: Sequence[str]) -> list[TableRow]:
    """Return the header and all below it. A row that has the columns asked for is the header."""
    named = {name.strip().casefold() for name in columns if not name.strip().isdigit()}
    rows, likely = [*table.title, *table.rows], len(table.title)
    while likely < _HEADER_WITHIN and _is_caption(rows[likely : likely + 3]):
        likely += 1
    headers = [
        index
        for index, row in enumerate(rows[:_HEADER_WITHIN])
        if named and named <= {text.strip().casefold() for text in row.texts}
        if len(row.cells) >= len(table.rows[0].cells) or index >= len(table.title)
    ]
    header, *body = rows[likely if likely in headers or not headers else headers[0] :]
    for row in body:
        if any(cell.text.strip() for cell in row.cells[len(header.cells) :]):
            raise malformed(
                row.number,
                f"this row has more cells than the header in row {header.number}",
                f"Put quotes around text that holds {table.separator!r}, or name every column.",
            )
    return [header, *body]


def is_headless(first: TableRow) -> bool:
    """Return whether the first row is data. A sentence is no header, though a question may be."""
    return any(map(_SENTENCE.fullmatch, first.texts))


def _is_caption(rows: Sequence[TableRow]) -> bool:
    """Return whether the first of three rows stands above the header: a title, or names of groups.

    The next row must be all names, and two signs must agree, since a header may have gaps too.
    """
    if len(rows) < 3:
        return False
    top, header, below = rows
    if header.filled < len(header.cells) or _has_figure(header):
        return False
    sparse = top.filled < header.filled and top.texts[0].strip() != ""
    set_apart = header.number - top.number > below.number - header.number
    return (sparse and set_apart) or ((sparse or set_apart) and any(map(_has_figure, (top, below))))


def _has_figure(row: TableRow) -> bool:
    """Return whether a cell is a number, a price or a date."""
    return any(map(_FIGURE.fullmatch, row.texts))
