"""Parquet as a corpus. Workers see the chosen columns alone; the others never leave the driver."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from perpend.cluster.base import SAMPLED_ROWS, Merge, Rows, Write
from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.core.catalog import segment, well_formed
from perpend.formats.tables import columns
from perpend.masks import protect
from perpend.system.storage import reading
from perpend.types import Result, Segment

_BATCH_ROWS = 8192


class Parquet:
    """A Parquet file whose row is its chosen texts, and once merged, their new texts and errors."""

    kind = "table"

    def __init__(self, path: Path, how: Reading) -> None:
        self._path, self._how = path, how
        with self._open() as file:
            schema, self.total = file.schema_arrow, file.metadata.num_rows
        self._names = [field.name for field in schema if _is_text(field.type)]
        head = islice(self.rows(), SAMPLED_ROWS if self._names else 0)
        sample = [
            (schema.names.index(name), text or "")
            for row in head
            for name, text in zip(self._names, row, strict=True)
        ]
        with reading(path):
            chosen = [schema.names[at] for at in columns.choose(schema.names, sample, how.columns)]
            for name in set(chosen) - set(self._names):
                raise InputError(f"The column {name!r} is not text.", "Choose one of strings.")
        self._names = chosen

    def rows(self) -> Iterator[tuple[str | None, ...]]:
        for batch in self._batches(self._names):
            texts = [batch[name].to_pylist() for name in self._names]
            yield from zip(*texts, strict=True) if texts else [()] * len(batch)

    def take_apart(self, first: int, rows: Rows) -> tuple[Sequence[Segment], Merge]:
        cells = [
            [(f"{number}:{name}", text) for name, text in zip(self._names, row, strict=True)]
            for number, row in enumerate(rows, first + 1)
        ]

        def merge(results: Sequence[Result]) -> Rows:
            by_id = {result.id: result for result in results}
            return [[self._cell(text, by_id.get(id)) for id, text in row] for row in cells]

        masked = ((id, protect(text)) for row in cells for id, text in row if text)
        return [segment(id, text, ()) for id, text in masked if text.has_words], merge

    @contextmanager
    def writer(self, output: BinaryIO) -> Iterator[Write]:
        """Yield a writer. It writes a batch of the source once all its rows have come back."""
        with self._open() as file:
            schema = self._with_results(
                pa.RecordBatch.from_pylist([], file.schema_arrow), []
            ).schema
        batches = self._batches(None)
        batch = next(batches, None)
        waiting: Rows = []

        def write(rows: Rows) -> None:
            nonlocal batch
            waiting.extend(rows)
            while batch is not None and len(waiting) >= len(batch):
                table.write_batch(self._with_results(batch, waiting[: len(batch)]))
                del waiting[: len(batch)]
                batch = next(batches, None)

        with pq.ParquetWriter(output, schema) as table:
            yield write

    def _cell(self, source: str | None, result: Result | None) -> tuple[str | None, str | None]:
        if result and result.masked:
            return well_formed(result.masked.render()), None
        faults = [f for f in result.findings if f.severity == "critical"] if result else []
        error = " ".join(well_formed(f"{fault.check}: {fault.message}") for fault in faults)
        return None if self._how.bilingual else source, error or None

    def _with_results(self, batch: Any, rows: Rows) -> Any:
        for at, name in enumerate(self._names):
            field = batch.schema.field(name)
            if pa.types.is_dictionary(field.type):  # Its indexes may be too few for new texts.
                field = field.with_type(field.type.value_type)
            texts = pa.array([row[at][0] for row in rows], field.type)
            if self._how.bilingual:
                beside = columns.result_name(name, batch.schema.names, self._how)
                batch = batch.append_column(beside, texts)
            else:
                batch = batch.set_column(batch.schema.names.index(name), field, texts)
            error_name = f"{name}_error"
            while error_name in batch.schema.names:
                error_name += "_"
            batch = batch.append_column(error_name, pa.array([r[at][1] for r in rows], pa.string()))
        return batch

    def _batches(self, names: list[str] | None) -> Iterator[Any]:
        with self._open() as file:
            yield from file.iter_batches(_BATCH_ROWS, columns=names)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with reading(self._path), self._path.open("rb") as file:
            try:
                yield pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
            except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
                cause = str(error).strip().rstrip(".")
                raise InputError(
                    f"It cannot be read as Parquet: {cause}.", "Export it again."
                ) from None


def _is_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())
