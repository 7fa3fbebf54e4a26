"""Reads rows with named fields, from JSON Lines (also gzipped), CSV or TSV."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perpend.errors import InputError
from perpend.formats.base import malformed
from perpend.formats.core.delimited import read_table
from perpend.models.replay import unpack
from perpend.system.storage import decode, json_rows, read_bytes, reading

Record = dict[str, Any]

_JSON, _TABLES = (".jsonl", ".ndjson"), (".csv", ".tsv")
_HEADER_ROWS = 6


def holds_records(path: Path) -> bool:
    return _suffix(path) in _JSON + _TABLES


def read_records(path: Path, *required: str) -> list[tuple[int, Record]]:
    """Return each row with its line number. Field names are lower case, with `_` for a space.

    A table's header is its first row that names all the `required` fields.
    """
    data = read_bytes(path)
    with reading(path):
        data = unpack(data)
        if _suffix(path) in _JSON:
            records = list(_json_rows(decode(data).text))
        else:
            records = list(_table_rows(data, "\t" if _suffix(path) == ".tsv" else ",", required))
        if not records:
            raise InputError("There are no rows.", "Check the path.")
    return records


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _field(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def _json_rows(text: str) -> Iterator[tuple[int, Record]]:
    for number, row in json_rows(text):
        yield number, {_field(name): value for name, value in row.items()}


def _table_rows(data: bytes, usual: str, required: tuple[str, ...]) -> Iterator[tuple[int, Record]]:
    rows = read_table(data, usual).rows
    for at, header in enumerate(rows[:_HEADER_ROWS]):
        names = [_field(text) for text in header.texts]
        if set(required) <= set(names):
            for row in rows[at + 1 :]:
                if any(text.strip() for text in row.texts[len(names) :]):
                    raise malformed(row.number, "there are more cells than columns")
                yield row.number, dict(zip(names, map(str.strip, row.texts), strict=False))
            return
    raise InputError("The table's header is missing.", f"It needs: {', '.join(required)}.")
