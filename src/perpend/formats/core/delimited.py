"""CSV and TSV as spreadsheets save them, with the place of every cell."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from perpend.errors import InputError
from perpend.formats.base import malformed
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.spans import line_at
from perpend.languages import Language
from perpend.system.storage import Decoded

# Rarest in prose first, which settles a tie.
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 5
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?:\r\n|\r|\n|\Z)', re.IGNORECASE)
_FORMULA = re.compile(r"'*(?:\s*[=+@＝＋－＠-]|[\t\r])")


@dataclass(frozen=True, slots=True)
class Cell:
    """Its span includes any quotes."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class TableRow:
    number: int
    """As a spreadsheet shows it: from 1, empty rows included."""
    cells: tuple[Cell, ...]

    @property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells]

    @property
    def filled(self) -> int:
        """How many cells hold more than white space."""
        return sum(bool(cell.text.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Table:
    """Offsets count characters of `decoded.text`. Empty rows are left out."""

    decoded: Decoded
    separator: str
    title: list[TableRow]
    """The rows of one filled cell above the first row of several."""
    rows: list[TableRow]
    """The header, if the table has one, and all below it."""


def read_table(data: bytes, usual: str = ",", language: Language | None = None) -> Table:
    """Read a table with any separator. `usual` is the one assumed for a single column."""
    decoded = decode_in(data, language)
    text = decoded.text
    if named := _SEPARATOR_LINE.match(text):
        separator, start = named[1], named.end()
    else:
        scores = {separator: _regularity(text, separator) for separator in _SEPARATORS}
        best = max(scores, key=scores.__getitem__)
        separator, start = best if scores[best] else usual, 0
    rows = list(_rows(text, separator, start))
    first = next((i for i, row in enumerate(rows[: _MAX_TITLE_ROWS + 1]) if not _is_title(row)), 0)
    return Table(decoded, separator, rows[:first], rows[first:])


def quote(text: str, separator: str) -> str:
    """Return text as one cell.

    Quotes guard every separator, since a spreadsheet may split on another.
    """
    if any(c in text for c in f'{separator}"\r\n\t;') or re.search(r",\s*[=+@-]", text):
        return '"' + text.replace('"', '""') + '"'
    return text


def guard_formula(text: str) -> str:
    """Text that a spreadsheet will not run: an apostrophe leads whatever starts like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    """Return the inverse of `guard_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _is_title(row: TableRow) -> bool:
    # `,text` is a header whose index column has no name, as pandas writes it.
    return row.filled == 1 and not (len(row.cells) == 2 and not row.cells[0].text)


def _regularity(text: str, separator: str) -> float:
    """Return how evenly a separator splits the first rows. 0 when it leaves most of them whole."""
    widths: list[int] = []
    with suppress(InputError):
        for row in islice(_rows(text, separator, 0), _SAMPLE_ROWS):
            widths.append(len(row.cells))
    split = [width for width in widths if width > 1]
    title = min(next((i for i, width in enumerate(widths) if width > 1), 0), _MAX_TITLE_ROWS)
    if len(split) < 1 + bool(title) or 2 * len(split) < len(widths) - title:
        return 0
    return len(split) + Counter(split)[split[0]] / (len(split) + 1)


def _rows(text: str, separator: str, at: int) -> Iterator[TableRow]:
    mark = re.escape(separator)
    end = rf"(?=[{mark}\r\n]|\Z)"
    pattern = re.compile(rf' *+"((?:[^"]++|"")*+)" *{end}|[^{mark}\r\n]*')
    number = 0
    while at < len(text):
        cells = []
        while found := pattern.match(text, at):
            # Many tab-separated files have no quoting, so there a quote is only text.
            if found[1] is None and separator != "\t" and found[0][:1] == '"':
                _require_closing_quote(text, at)
            value = found[0] if found[1] is None else found[1].replace('""', '"')
            cells.append(Cell(value, at, found.end()))
            at = found.end() + 1
            if not text.startswith(separator, at - 1):
                break
        at += text.startswith("\r\n", at - 1)
        number += 1
        if (row := TableRow(number, tuple(cells))).filled:
            yield row


def _require_closing_quote(text: str, at: int) -> None:
    """Text may follow a closing quote on its line, as spreadsheets allow."""
    if not re.compile(r'"[^"\r\n]*+"').match(text, at):
        raise malformed(line_at(text, at), "a cell's opening quote is not closed")
