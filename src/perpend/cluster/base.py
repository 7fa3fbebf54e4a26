"""What a corpus is: rows, which can be cut into parts anywhere."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, Protocol

from perpend.types import Result, Segment

Rows = list[Any]
"""Consecutive rows of a corpus, as JSON values."""
Merge = Callable[[Sequence[Result]], Rows]
Write = Callable[[Rows], object]

SAMPLED_ROWS = 1000
"""How many rows decide which column holds the text, when none is named."""


class Corpus(Protocol):
    """A file of rows. The driver reads and writes it; workers use a copy to extract segments."""

    kind: str
    total: int

    def rows(self) -> Iterator[Any]: ...

    def take_apart(self, first: int, rows: Rows) -> tuple[Sequence[Segment], Merge]:
        """Return the segments of the rows from number `first` on, and a function that merges them.

        The segments have the ids that they have in the whole file.
        """

    def writer(self, output: BinaryIO) -> AbstractContextManager[Write]: ...
