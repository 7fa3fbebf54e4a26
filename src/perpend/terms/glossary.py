"""The user's terms: reading them, finding them in a text, and saving them."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from perpend.errors import InputError
from perpend.languages import Language
from perpend.system.storage import read_bytes, reading, write_bytes
from perpend.terms.pairs import no_entries
from perpend.terms.sheet import (
    SEPARATORS,
    Sheet,
    SheetEntry,
    in_pair,
    open_sheet,
    put_row,
    read_sheet,
)
from perpend.terms.tbx import REJECTED, read_tbx
from perpend.terms.words import dictionary_forms, words
from perpend.types import Term

_YES = {"yes", "y", "true", "1", "x", "✓"}
_NO = {"no", "n", "false", "0"}
_KEEP = re.compile(
    r"[\[(<]?(dnt|do.?not.?translate|don.t translate|(un|non.?)translatable)\W*", re.I
)
_writing = threading.Lock()

_Words = tuple[str, ...]


class Glossary:
    """Terms by their source. Of two with the same source, the later one counts."""

    def __init__(self, terms: Iterable[Term] = (), language: Language | None = None) -> None:
        """`language` is that of the sources, and decides which endings they may take."""
        self.terms = tuple({term.source: term for term in terms}.values())
        self._code = language.code if language else "en"
        self._index: dict[_Words, list[tuple[Term, list[str]]]] = {}
        """By folded words. The first words of a longer term are keys too."""
        for term in self.terms:
            written = words(term.source)
            key = tuple(word.casefold() for word in written)
            for length in range(1, len(key)):
                self._index.setdefault(key[:length], [])
            self._index.setdefault(key, []).append((term, written))

    @classmethod
    def load(cls, path: Path, source: Language, target: Language) -> "Glossary":
        """Read the pair's terms from a CSV, TSV or TBX file."""
        return cls.read(path, read_bytes(path), source, target)

    @classmethod
    def read(cls, path: Path, data: bytes, source: Language, target: Language) -> "Glossary":
        """Like `load`, for a file whose bytes are at hand."""
        suffix = path.suffix.lower()
        with reading(path):
            if suffix in {".tbx", ".xml"}:
                return cls(read_tbx(data, source, target), source)
            if suffix not in SEPARATORS:
                raise InputError("This is no kind of glossary.", "Save it as .csv, .tsv or .tbx.")
            return cls(_read_terms(data, SEPARATORS[suffix], source, target), source)

    def __len__(self) -> int:
        return len(self.terms)

    def find(self, text: str) -> tuple[Term, ...]:
        """The terms that `text` holds, each once, in its order. The longest of an overlap wins."""
        taken: set[int] = set()
        chosen = []
        matches = self._matches(words(text)) if self.terms else ()
        for span, term in sorted(matches, key=lambda match: -len(match[0])):
            if taken.isdisjoint(span):
                taken.update(span)
                chosen.append((span.start, term))
        return tuple(dict.fromkeys(term for _, term in sorted(chosen, key=lambda c: c[0])))

    def _matches(self, text: list[str]) -> Iterator[tuple[range, Term]]:
        """Every match. Within a span, uninflected and capitalised terms come first."""
        forms = [dictionary_forms(word.casefold(), self._code) for word in text]
        for start in range(len(text)):
            keys: list[_Words] = [()]
            for end in range(start, len(text)):
                keys = [k for key in keys for f in forms[end] if (k := (*key, f)) in self._index]
                if not keys:
                    break
                for key in keys:
                    for term, written in sorted(self._index[key], key=lambda entry: entry[1]):
                        if all(map(_keeps_capitals, written, text[start : end + 1])):
                            yield range(start, end + 1), term


def serves_one_language(path: Path, data: bytes, source: Language, target: Language) -> bool:
    """Return whether a glossary holds translations, and does not say into which language."""
    separator = SEPARATORS.get(path.suffix.lower())
    if separator is None:  # TBX
        return False
    sheet = read_sheet(data, separator, source, target)
    if set(sheet.languages) - {source.tag} or "target language" in sheet.columns:
        return False
    terms = (_term_of(entry, sheet) for entry in sheet.entries())
    return any(term and term.source != term.target for term in terms)


def add_term(path: Path, term: Term, source: Language, target: Language) -> None:
    """Add a term to a CSV or TSV glossary, or change its row. The file is created if need be."""
    if not (term.source.strip() and term.target.strip()):
        raise InputError("A term needs a source and a translation.", hint="Fill in both.")

    def put(sheet: Sheet) -> bytes:
        def replaces(old: SheetEntry) -> bool:
            """A row that forbids a translation, or any, says something else."""
            new = _term_of(old | {"target": term.target}, sheet)
            return new is not None and (new.source, new.target) == (term.source, term.target)

        return put_row(sheet, asdict(term), replaces, source, target)

    _change(path, put, source, target)


def remove_term(path: Path, text: str, source: Language, target: Language) -> None:
    """Take the term with the source `text` out of a CSV or TSV glossary."""

    def remove(sheet: Sheet) -> bytes:
        def holds(entry: SheetEntry) -> bool:
            term = _term_of(entry, sheet)
            return term is not None and term.source == text

        return sheet.without(sheet.matching(holds, source, target))

    _change(path, remove, source, target)


def write_terms(path: Path, terms: Iterable[Term], source: Language, target: Language) -> None:
    """Write a new CSV or TSV glossary."""
    sheet = open_sheet(path, b"", source, target, notes=True)
    write_bytes(path, sheet.appended(*map(asdict, terms)))


def _change(
    path: Path, changed: Callable[[Sheet], bytes], source: Language, target: Language
) -> None:
    if path.suffix.lower() not in SEPARATORS:
        raise InputError(
            f"{path}: terms can be saved only in CSV or TSV.", hint="Name a .csv or .tsv file."
        )
    with _writing:
        data = read_bytes(path) if path.exists() else b""
        with reading(path):
            data = changed(open_sheet(path, data, source, target, notes=True))
        write_bytes(path, data)


def _keeps_capitals(written: str, found: str) -> bool:
    """Return whether `found` has all the capitals of a term, which tells `Ash` from `ash`."""
    return not any(a.isupper() and not b.isupper() for a, b in zip(written, found, strict=False))


def _read_terms(data: bytes, separator: str, source: Language, target: Language) -> list[Term]:
    sheet = read_sheet(data, separator, source, target)
    entries = in_pair(sheet.entries(), source, target)
    terms = [term for entry in entries if (term := _term_of(entry, sheet))]
    if not terms and sheet.rows:
        raise no_entries(source, target, sheet.languages)
    return terms


def _term_of(entry: SheetEntry, sheet: Sheet) -> Term | None:
    text, translation = (" ".join(entry.get(role, "").split()) for role in ("source", "target"))
    status, note = entry.get("status", ""), " ".join(entry.get("note", "").split())
    if entry.get("forbidden", "").lower() in _YES or REJECTED.search(status):
        return None
    answered = entry.get("keep") or entry.get("translatable")
    keep = (
        entry.get("keep", "").lower() in _YES
        or entry.get("translatable", "").lower() in _NO
        or any(_KEEP.fullmatch(cell) for cell in (translation, status, note, entry.get("keep", "")))
        # Under a language's name, an empty cell is a translation still to come.
        or not (translation or answered or (sheet.languages and "target" in entry))
    )
    translation = text if keep else translation
    return Term(text, translation, note) if text and translation else None
