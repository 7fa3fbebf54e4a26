"""The lock file: what was translated from what, kept beside each output.

Format 1 is JSON Lines: a header, then one line for each mined term, each entry and each retired
entry, so that a change to one string is a change to one line.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from perpend.errors import InputError
from perpend.storage import decode, read_text, split_lines, write_bytes
from perpend.types import Knowledge, Term

VERSION = 1
SUFFIX = ".perpend-lock"
PERSON = "person"


@dataclass(frozen=True, slots=True)
class Entry:
    """One segment as it was last written."""

    id: str = ""
    """A catalog's key. Documents go by order, so that a new paragraph changes no other line."""
    source: str = ""
    text: str = ""
    by: str = ""
    """A model, `memory` or `person`. Empty while the segment is untranslated."""
    seen: str = ""
    """A digest of how the segment reads in the output, to notice a person's edit."""
    basis: str = ""
    """A digest of the glossary terms and instructions that it was translated under."""
    accepted: tuple[str, ...] = ()
    outdated: bool = False
    """A person wrote it for `source`, which has changed since."""


@dataclass(frozen=True)
class Header:
    source: str = ""
    """The source file, relative to the output's folder."""
    format: str = ""
    source_lang: str = ""
    target_lang: str = ""
    task: str = ""
    columns: tuple[str, ...] = ()
    bilingual: bool = False
    anchors: tuple[str, ...] = ()
    source_digest: str = ""
    output_digest: str = ""
    frame: str = ""
    """A digest of a document without its text. Empty when its text cannot be read back."""
    resaved: bool = False
    """An application has saved this archive anew, which may hide edits outside its text."""
    surveyed: bool = False
    topics: tuple[str, ...] = ()


@dataclass
class Lock:
    header: Header
    entries: list[Entry] = field(default_factory=list)
    terms: tuple[Term, ...] = ()
    retired: list[Entry] = field(default_factory=list)
    """What people wrote for text that the source no longer has."""

    @property
    def survey(self) -> Knowledge:
        return Knowledge(self.terms, self.header.topics)

    def dumps(self) -> bytes:
        rows = [
            {"perpend-lock": VERSION, **_filled(self.header)},
            *({"term": term.source, "translation": term.target} for term in self.terms),
            *map(_filled, self.entries),
            *({"retired": True, **_filled(entry)} for entry in self.retired),
        ]
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        return "".join(lines).encode(errors="backslashreplace")


def lock_path(output: Path, lang: str = "") -> Path:
    """Hidden, since build tools reject stray files. `lang` is for files of many languages."""
    return output.with_name(f".{output.name}{'.' if lang else ''}{lang}{SUFFIX}")


def read_lock(path: Path, output: bytes | None = None) -> Lock | None:
    """The lock at `path`, or the one that a killed run had ready for exactly this output."""
    if output is not None and _upcoming(path).exists():
        upcoming = _parse(_upcoming(path))
        if upcoming.header.output_digest == content_digest(output):
            return upcoming
    return _parse(path) if path.exists() else None


def commit(path: Path, lock: Lock, output: Path, data: bytes | None) -> None:
    """Write the output, if given, and its lock, so that a kill in between loses neither."""
    if data is None:
        if not path.exists() or path.read_bytes() != lock.dumps():
            write_bytes(path, lock.dumps())
        _upcoming(path).unlink(missing_ok=True)
        return
    write_bytes(_upcoming(path), lock.dumps())
    write_bytes(output, data)
    _upcoming(path).replace(path)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def is_archive(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def content_digest(data: bytes) -> str:
    """The same for a file that an editor or Git has saved with other line ends or encoding."""
    if is_archive(data):
        return hashlib.sha256(data).hexdigest()[:12]
    return digest("\n".join(map(str.rstrip, split_lines(decode(data).text))).rstrip())


def _upcoming(path: Path) -> Path:
    return path.with_name(path.name + ".next")


def _filled(record: Entry | Header) -> dict[str, Any]:
    return {name: value for name, value in asdict(record).items() if value}


def _parse(path: Path) -> Lock:
    lock: Lock | None = None
    terms = []
    number = 0
    try:
        for number, line in enumerate(split_lines(read_text(path)), 1):  # noqa: B007
            row = json.loads(line) if line.strip() else None
            if row is None:
                continue
            if lock is None:
                if row["perpend-lock"] > VERSION:
                    raise InputError(f"{path} is from a newer perpend.", "Upgrade perpend.")
                lock = Lock(Header(**_known(Header, row)))
            elif "term" in row:
                terms.append(Term(str(row["term"]), str(row["translation"])))
            else:
                entry = Entry(**_known(Entry, row))
                (lock.retired if row.get("retired") else lock.entries).append(entry)
        if lock is None:
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path}: line {number} is damaged, perhaps by a merge.",
            hint="Mend it or restore it from version control. If you delete it, the translations "
            "in the output are kept as if people had written them.",
        ) from None
    lock.terms = tuple(terms)
    return lock


def _known(kind: type[Entry | Header], row: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for each in fields(kind):
        value = row.get(each.name, each.default)
        values[each.name] = tuple(value) if isinstance(value, list) else value
        if type(values[each.name]) is not type(each.default):
            raise TypeError(each.name)
    return values
