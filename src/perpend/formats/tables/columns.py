"""Choosing the columns of a table to work on."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from perpend.errors import InputError
from perpend.formats.base import Document, Format, Reading
from perpend.masks import protect

IDENTIFIER = re.compile(r"(?=.*[\d_])[\w.:/+-]+|true|false", re.ASCII | re.IGNORECASE)
_LISTED = 30


class NoSuchColumn(InputError):
    names: Sequence[str] = ()
    """The columns that there are."""

    def among(self, names: Sequence[str]) -> "NoSuchColumn":
        self.names = names
        return self


def find(names: Sequence[str], wanted: str) -> int | None:
    """The index of a column named exactly, in another letter case, or by its number from 1."""
    for fold in (str, lambda name: name.strip().casefold()):
        matches = [index for index, name in enumerate(names) if fold(name) == fold(wanted)]
        if len(matches) > 1:
            raise InputError(
                f"Several columns are named {wanted!r}.", hint="Give --column its number, from 1."
            )
        if matches:
            return matches[0]
    number = int(wanted) if re.fullmatch(r"\s*[0-9]{1,9}\s*", wanted) else 0
    return number - 1 if 0 < number <= len(names) else None


def choose(
    names: Sequence[str], cells: Iterable[tuple[int, str]], wanted: Sequence[str]
) -> list[int]:
    """Return the columns asked for or, with none, the only one in which `cells` has prose."""
    listed = ", ".join(name[:40] or "(no name)" for name in names[:_LISTED])
    hint = f"Choose with --column, by name or number. The columns are: {listed}."
    chosen = set()
    for name in wanted:
        if (index := find(names, name)) is None:
            raise NoSuchColumn(f"There is no column {name!r}.", hint).among(names)
        chosen.add(index)
    if wanted:
        return sorted(chosen)
    found = _prose_columns(cells)
    if len(found) > 1:
        raise InputError("Several columns hold text.", hint)
    return found


def selectors(names: Sequence[str], chosen: Iterable[int]) -> tuple[str, ...]:
    """Return what finds these columns again: each one's name, or without its own, its number."""
    counts = Counter(name.strip() for name in names)
    return tuple(
        names[index] if counts[name := names[index].strip()] == 1 and name else str(index + 1)
        for index in chosen
    )


def read_translation(format: Format, data: bytes, reading: Reading, source: Document) -> Document:
    """Read a translation of `source`. A table may have gained other columns of prose."""
    if source.columns and not reading.columns:
        with suppress(InputError):  # A person may have translated the header.
            return format.read(data, replace(reading, columns=source.columns))
    return format.read(data, reading)


def result_name(name: str, taken: Collection[str], reading: Reading) -> str:
    """The name of the new column beside `name`: `title_de`, or `title_simplify` for a rewrite."""
    name = f"{name.strip()}_{reading.target or reading.task}"
    while name in taken:
        name += "_"
    return name


def _prose_columns(cells: Iterable[tuple[int, str]]) -> list[int]:
    """Return the indexes of the columns that hold prose.

    A stray `n/a` or `Total` among numbers counts only if no column is mostly prose.
    """
    filled: Counter[int] = Counter()
    prose: Counter[int] = Counter()
    for index, text in cells:
        filled[index] += bool(text.strip())
        if not IDENTIFIER.fullmatch(text.strip()) and protect(text).has_words:
            prose[index] += 1
    return [index for index in prose if 2 * prose[index] > filled[index]] or list(prose)
