"""Opens a corpus by its format, and reads lines and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from perpend.api.lines import encoding_of, read_lines
from perpend.cluster.base import SAMPLED_ROWS, Corpus, Merge, Rows, Write
from perpend.errors import InputError
from perpend.formats.base import Reading, malformed
from perpend.formats.core import jsontree
from perpend.formats.documents import lines
from perpend.formats.registry import detect_format, load_format
from perpend.formats.tables import columns, jsonl
from perpend.system.storage import reading
from perpend.types import Result, Segment

_BOM = "\ufeff"


def open_corpus(path: Path, format: str | None, how: Reading) -> Corpus:
    """Return the corpus. It is read once at this point, so that a fault in it costs no call."""
    if path.suffix.lower() == ".parquet":
        from perpend.cluster.parquet import Parquet

        return Parquet(path, how)
    name = load_format(format)[0] if format else detect_format(path, b"")
    if name == "lines":
        return Lines(path)
    if name == "jsonl":
        return JsonLines(path, how)
    raise InputError(
        f"{path} is not a corpus: --ray takes lines, JSON Lines and Parquet.",
        hint="Add --format lines if each line stands alone. Otherwise, leave --ray out.",
    )


class Lines:
    kind = "lines"

    def __init__(self, path: Path) -> None:
        self._path = path
        self.total = sum(1 for _ in self.rows())

    def rows(self) -> Iterator[str]:
        return map("".join, read_lines(self._path))

    def take_apart(self, first: int, rows: Rows) -> tuple[Sequence[Segment], Merge]:
        bodies = [row.rstrip("\r\n") for row in rows]

        def merge(results: Sequence[Result]) -> Rows:
            return [
                lines.one_line(result.masked) + row[len(body) :] if result.masked else row
                for row, body, result in zip(rows, bodies, results, strict=True)
            ]

        return [lines.segment(at, body) for at, body in enumerate(bodies, first)], merge

    @contextmanager
    def writer(self, output: BinaryIO) -> Iterator[Write]:
        yield lambda rows: output.write("".join(rows).encode(errors="replace"))


class JsonLines:
    kind = "table"

    def __init__(self, path: Path, how: Reading) -> None:
        self._path = path
        self.total = 0
        found: dict[str, int] = {}
        for row in self.rows():
            for name, _ in self._cells(self.total, row):
                found.setdefault(name, len(found))
            self.total += 1
        names = list(found)
        head = enumerate(islice(self.rows(), SAMPLED_ROWS))
        sample = [(found[name], text) for each in head for name, text in self._cells(*each)]
        with reading(path):
            chosen = columns.choose(names, sample, how.columns) if names else []
        self._how = replace(how, columns=tuple(names[index] for index in chosen))
        # Led by this line, any part shows the format's reader every column of the file.
        self._header = _BOM + json.dumps(dict.fromkeys(names)) + "\n"

    def rows(self) -> Iterator[str]:
        return map("".join, read_lines(self._path))

    def take_apart(self, first: int, rows: Rows) -> tuple[Sequence[Segment], Merge]:
        if not self._how.columns:
            return [], lambda results: rows
        with reading(self._path), _offset_error_lines(first - 1):
            document = jsonl.read("".join((self._header, *rows)).encode(), self._how)

        def merge(results: Sequence[Result]) -> Rows:
            pairs = zip(document.segments, results, strict=True)
            data = document.merge({own.id: new.masked for own, new in pairs if new.masked})
            return [data.decode().partition("\n")[2]]

        return [
            replace(s, id=_shift_line_number(s.id, first - 1)) for s in document.segments
        ], merge

    @contextmanager
    def writer(self, output: BinaryIO) -> Iterator[Write]:
        """Yield a writer in the source's encoding, or in UTF-8 for a legacy code page."""
        encoding = encoding_of(self._path)
        if not encoding.startswith("utf"):
            encoding = "utf-8"
        with self._path.open("rb") as file:
            if file.read(4).startswith(mark := _BOM.encode(encoding)):
                output.write(mark)
        yield lambda rows: output.write("".join(rows).encode(encoding))

    def _cells(self, before: int, row: str) -> Iterator[tuple[str, str]]:
        """Return a row's names and texts. The format's slower parser only explains errors."""
        try:
            value = _DECODER.decode(row) if row.strip() else _Object([])
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, _Object):
            with reading(self._path), _offset_error_lines(before):
                jsontree.parse(row.rstrip("\r\n"))
                raise malformed(1, "each line should hold one JSON object")
        return value.cells("")


@dataclass(slots=True)
class _Object:
    members: list[tuple[str, Any]]

    def cells(self, prefix: str) -> Iterator[tuple[str, str]]:
        for key, value in self.members:
            if isinstance(value, _Object):
                yield from value.cells(f"{prefix}{key}.")
            else:
                yield prefix + key, value if isinstance(value, str) else ""


_DECODER = json.JSONDecoder(object_pairs_hook=_Object, parse_int=float)


@contextmanager
def _offset_error_lines(before: int) -> Iterator[None]:
    """Make errors within the block count their lines from the top of the file."""
    try:
        yield
    except InputError as error:
        raise InputError(_shift_line_number(error.message, before), error.hint) from None


def _shift_line_number(text: str, by: int) -> str:
    return re.sub(r"\d+(?=:)", lambda line: str(int(line[0]) + by), text, count=1)
