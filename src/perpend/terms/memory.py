"""A translation memory: exact matches are reused, and near ones serve as examples."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from perpend.errors import InputError
from perpend.formats.catalogs import xliff
from perpend.languages import Language
from perpend.masks import Masked, protect
from perpend.system.storage import read_bytes, reading, write_bytes
from perpend.terms.codes import transplant
from perpend.terms.entries import MemoryEntry, read_po, read_xliff
from perpend.terms.evidence import Evidence
from perpend.terms.pairs import no_entries
from perpend.terms.sheet import SEPARATORS, SheetEntry, in_pair, open_sheet, put_row, read_sheet
from perpend.terms.tmx import put_unit, read_tmx, without_unit
from perpend.types import Example, Segment

if TYPE_CHECKING:
    from perpend.terms.similar import SimilarTexts

_CATALOGS = {".po": read_po} | dict.fromkeys(xliff.FORMAT.suffixes, read_xliff)
_writing = threading.Lock()


class Memory:
    """Of two entries that fit equally well, the later one counts."""

    def __init__(self, entries: Iterable[MemoryEntry] = ()) -> None:
        self._entries = [e for e in entries if e.source.text.strip() and e.target.text.strip()]
        self._by_text: dict[str, list[int]] = {}
        for at, entry in enumerate(self._entries):
            for key in _keys(entry.source):
                self._by_text.setdefault(key, []).append(at)

    @classmethod
    def load(cls, path: Path, source: Language, target: Language) -> "Memory":
        """Read the pair's entries from a TMX, PO, XLIFF, TSV or CSV file."""
        data, suffix = read_bytes(path), path.suffix.lower()
        with reading(path):
            if suffix == ".tmx":
                return cls(MemoryEntry(*pair) for pair in read_tmx(data, source, target))
            if suffix in SEPARATORS:
                return cls(_read_rows(data, SEPARATORS[suffix], source, target))
            if suffix not in _CATALOGS:
                raise InputError(
                    "This is no kind of translation memory.",
                    hint="Save it as .tmx, .po, .xliff, .tsv or .csv.",
                )
            if not (memory := cls(_CATALOGS[suffix](data, source, target))):
                raise InputError(
                    f"It has no finished translations from {source} to {target}.",
                    hint="Fuzzy entries, and those that await review, are not used.",
                )
            return memory

    def __len__(self) -> int:
        return len(self._entries)

    def evidence(self, file: str = "") -> list[Evidence]:
        """Return the entries as pairs to learn from. Those with no id of their own are numbered."""
        return [
            Evidence(entry.source, entry.target, file, entry.id or str(number))
            for number, entry in enumerate(self._entries, 1)
        ]

    def exact(self, segment: Segment) -> Masked | None:
        """The translation of this very text in this context, with the segment's own codes."""
        places = {at for key in _keys(segment) for at in self._by_text.get(key, ())}
        entries = [
            e for at in sorted(places, reverse=True) if (e := self._entries[at]).fits(segment)
        ]
        entries = [entry for entry in entries if entry.id == segment.id] or entries
        if len({entry.target.text for entry in entries if entry.id is not None}) > 1:
            return None  # A catalog translates it in several ways, each for its own place.
        targets = (transplant(entry.source, entry.target, segment) for entry in entries)
        found = next(filter(None, targets), None)
        return found and _spaced_like(segment, found)

    def near(self, text: str, k: int = 1) -> list[Example]:
        """Up to `k` entries whose sources resemble `text`, closest first."""
        if not self._entries or k < 1:
            return []
        entries, index = self._similar
        found = (entries[at] for at in index.closest(text, k))
        return [Example(entry.source.shown, entry.target.shown) for entry in found]

    @cached_property
    def _similar(self) -> tuple[list[MemoryEntry], "SimilarTexts"]:
        from perpend.terms.similar import SimilarTexts

        latest = list({entry.source.text: entry for entry in self._entries}.values())
        return latest, SimilarTexts([entry.source.text for entry in latest])


def remember(path: Path, example: Example, source: Language, target: Language) -> None:
    """Put a correction in a TMX, TSV or CSV memory, in place of any other for its source."""
    with _changing(path) as data:
        if path.suffix.lower() == ".tmx":
            data = put_unit(data, example, source, target)
        else:
            row = {"source": example.source, "target": example.target}
            sheet = open_sheet(path, data, source, target)
            data = put_row(sheet, row, lambda old: _same(old, example, "source"), source, target)
        write_bytes(path, data)


def unremember(path: Path, example: Example, source: Language, target: Language) -> None:
    """Take a correction out again. Another translation of its source stays."""
    with _changing(path) as data:
        if not data.strip():
            return
        if path.suffix.lower() == ".tmx":
            data = without_unit(data, example, source, target)
        else:
            sheet = open_sheet(path, data, source, target)
            rows = sheet.matching(lambda r: _same(r, example, "source", "target"), source, target)
            data = sheet.without(rows)
        write_bytes(path, data)


@contextmanager
def _changing(path: Path) -> Iterator[bytes]:
    """The bytes of a memory that can be changed. Within this, faults are reported as its own."""
    if path.suffix.lower() not in (".tmx", *SEPARATORS):
        raise InputError(
            f"{path}: corrections can be saved only in TMX, TSV or CSV.",
            hint="Name a .tmx file as the memory, or edit this one in its own editor.",
        )
    with _writing:
        data = read_bytes(path) if path.exists() else b""
        with reading(path):
            yield data


def _same(row: SheetEntry, example: Example, *sides: str) -> bool:
    return all(
        row.get(side, "").replace("\r\n", "\n") == getattr(example, side).strip() for side in sides
    )


def _read_rows(
    data: bytes, separator: str, source: Language, target: Language
) -> Iterator[MemoryEntry]:
    sheet = read_sheet(data, separator, source, target)
    rows = in_pair(sheet.entries(), source, target)
    rows = [row for row in rows if row["source"] and row.get("target")]
    if sheet.rows and not rows:
        raise no_entries(source, target, sheet.languages)
    for row in rows:
        left, right = (protect(row[side].replace("\r\n", "\n")) for side in ("source", "target"))
        yield MemoryEntry(left, right)


def _keys(text: Masked) -> set[str]:
    return {text.text.strip(), text.shown.strip()}


def _spaced_like(segment: Masked, found: Masked) -> Masked:
    """Return `found` with the white space that the segment has at either end."""
    before, _, after = segment.text.partition(segment.text.strip())
    return replace(found, text=before + found.text.strip() + after)
