"""The lock file: what was translated from what, one for each output.

Version 3 is JSON Lines with a blank line between any two. Each line is about one segment or term,
none is about the whole file's content, and no two touch, so Git merges a lock where it merges the
source and the output.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from perpend.errors import InputError
from perpend.sync.conflicts import read_conflict
from perpend.system.storage import decode, read_bytes, reading, split_lines
from perpend.types import Finding, Term

VERSION = 3
REMEMBERED = 3
"""How many of a segment's earlier texts are known by their digests."""
PERSON = "person"
FOUND = "found"
"""The author of text that turned up in the output with no record of who wrote it."""
UPDATE = "update"
"""Among an entry's accepted findings: it is a model's update, which a person has taken."""
PSEUDO = "pseudo"
SOURCE = "source"
"""The author of text that `--keep` has left as it is."""


@dataclass(frozen=True, slots=True)
class LockEntry:
    """One segment as it was last written, or a text that has no segment."""

    id: str = ""
    """A catalog's key. Documents go by order, so that a new paragraph changes no other line."""
    source: str = ""
    text: str = ""
    by: str = ""
    """A model, `memory`, `person` or `found`. Empty while the segment is untranslated."""
    seen: str = ""
    """A digest of how the segment reads in the output, to notice a person's edit."""
    shape: str = ""
    """Digests of the source's markup, code or timing since the segment before: see `Layout`."""
    layout: str = ""
    """What version 2 had in place of `shape`. Only `migration` reads it."""
    place: str = ""
    """A digest of its cue's times or of the rest of its row, which tells twins apart."""
    guidance: str = ""
    """A digest of the glossary terms and instructions that it was translated under."""
    replaced: tuple[str, ...] = ()
    """Digests of a model's texts for its earlier sources, which a merge may bring back."""
    superseded: tuple[str, ...] = ()
    """Digests of its last texts for this source. In a conflict, the side with one is the older."""
    flags: tuple[str, ...] = ()
    """The checks that doubt a model's text."""
    reviewed: bool = False
    """A model has read a model's text again."""
    findings: tuple[Finding, ...] = ()
    """What that review doubts. No check of form could find it again."""
    unmarked: bool = False
    """A model's text was written without the catalog's mark for review."""
    accepted: tuple[str, ...] = ()
    written_for: str = ""
    """The earlier source, while a person's text is outdated."""
    update: str = ""
    """That text as a model has brought it up to date, on offer."""
    update_by: str = ""
    doubt: str = ""
    """Why it is unclear that the text belongs here."""
    baseline: bool = False
    """People wrote it before the first run, and neither it nor its source has changed since."""
    omitted: bool = False
    """The output leaves this segment out, as a person wished."""
    note: bool = False
    """A person added it to the output, and the source has nothing like it."""
    retired: bool = False
    """It has left the output, and is only kept here."""

    def history(self) -> tuple[str, ...]:
        """Return what `superseded` is for the next text."""
        return tuple(filter(None, dict.fromkeys((self.seen, *self.superseded))))[:REMEMBERED]

    @property
    def protected(self) -> bool:
        """Whether a person wrote or chose it, or may have. No run replaces such text."""
        return self.by in (PERSON, FOUND) or UPDATE in self.accepted


@dataclass(frozen=True)
class Header:
    source: str = ""
    """The source file, relative to the output's folder."""
    format: str = ""
    source_lang: str = ""
    target_lang: str = ""
    task: str = ""
    columns: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    exclude_keys: tuple[str, ...] = ()
    bilingual: bool = False
    reading_speed: float = 0.0
    line_length: int = 0
    extend_cues: bool = False
    anchors: tuple[str, ...] = ()
    source_digest: str = ""
    """Only for a format that does not say where its segments stand, such as DOCX."""
    surveyed: bool = False
    topics: tuple[str, ...] = ()


@dataclass
class Lock:
    header: Header
    lines: list[LockEntry] = field(default_factory=list)
    """In the source's order. A note or a retired text stands where it stood."""
    terms: tuple[Term, ...] = ()
    ending: str = ""
    """The `shape` after the last segment."""
    written: tuple[str, ...] = ()
    """For an output whose layout cannot be followed by segment, its `fingerprint`."""
    values: dict[str, str] = field(default_factory=dict)
    """By id, the values of a catalog's source that are no text."""
    parts: dict[str, str] = field(default_factory=dict)
    """By name, digests of an archive's members, without their paragraphs of text."""
    version: int = VERSION
    version_1: dict[str, Any] | None = None
    """The first line of a lock of that version, for `migration`."""

    @property
    def entries(self) -> list[LockEntry]:
        return [entry for entry in self.lines if not (entry.retired or entry.note)]

    @property
    def retired(self) -> list[LockEntry]:
        return [entry for entry in self.lines if entry.retired]

    def dumps(self) -> bytes:
        terms = sorted(self.terms, key=lambda term: term.source.casefold())
        rows = [
            {"perpend-lock": VERSION, **_to_row(self.header)},
            *(
                {"term": t.source, "translation": t.target} | ({"note": t.note} if t.note else {})
                for t in terms
            ),
            *map(_to_row, self.lines),
            *({"value": id, "source": value} for id, value in self.values.items()),
            *({"part": name, "digest": each} for name, each in self.parts.items()),
            *({"written": each} for each in self.written),
            *([{"ending": self.ending}] if self.ending else []),
        ]
        encode = json.JSONEncoder(ensure_ascii=False, default=_finding).encode
        return ("\n\n".join(map(encode, rows)) + "\n").encode(errors="backslashreplace")


def read_lock(path: Path) -> Lock | None:
    """Return the lock, if there is one. Of a lock in conflict, that is our branch's version."""
    return next(iter(read_lock_versions(path)), None)


def read_lock_versions(path: Path) -> list[Lock]:
    """Return no lock, one, or after a conflict the version of each branch."""
    if not path.exists():
        return []
    data = read_bytes(path)
    conflict = read_conflict(path, data)
    return [_parse(path, each) for each in (conflict.sides if conflict else [data])]


def read_header(path: Path) -> Header | None:
    """Return what a lock says of its source, without reading the rest. None if it is damaged."""
    with suppress(OSError, InputError), path.open("rb") as file:
        first = file.readline()
        return _parse(path, file.readline() if first.startswith(b"<<<<<<<") else first).header
    return None


def _parse(path: Path, data: bytes) -> Lock:
    with reading(path):
        text = decode(data).text
    lock: Lock | None = None
    terms, written, number = {}, [], 0
    try:
        for number, line in enumerate(split_lines(text), 1):  # noqa: B007
            if not line.strip():
                continue
            row = json.loads(line)
            if lock is None:
                if row["perpend-lock"] > VERSION:
                    raise InputError(f"{path} is from a newer perpend.", "Upgrade perpend.")
                lock = Lock(_from_row(Header, row), version=row["perpend-lock"])
                lock.version_1 = row if lock.version == 1 else None
            elif "term" in row:
                terms[row["term"]] = Term(
                    *map(str, (row["term"], row["translation"], row.get("note", "")))
                )
            elif "value" in row:
                lock.values[str(row["value"])] = str(row["source"])
            elif "part" in row:
                lock.parts[str(row["part"])] = str(row["digest"])
            elif "written" in row:
                written.append(str(row["written"]))
            elif "ending" in row:
                lock.ending = str(row["ending"])
            else:
                lock.lines.append(_from_row(LockEntry, _upgrade_row(row, lock.version)))
        if lock is None:
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path}: line {number} is damaged.",
            hint="Mend it or restore it from version control. If you delete it, the translations "
            "in the output are kept as they are.",
        ) from None
    lock.terms, lock.written = tuple(terms.values()), tuple(written)
    return lock


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def content_digest(data: bytes, binary: bool) -> str:
    """The same for a file that an editor or Git has saved with other line ends or encoding."""
    return (
        hashlib.sha256(data).hexdigest()[:12]
        if binary
        else digest("\n".join(_lines(data)).rstrip())
    )


def fingerprint(data: bytes, binary: bool) -> tuple[str, ...]:
    """A digest for each line of text, so that these merge as the lines do."""
    return (
        (content_digest(data, binary),)
        if binary
        else tuple(map(digest, filter(None, _lines(data))))
    )


def _lines(data: bytes) -> Iterator[str]:
    return map(str.rstrip, split_lines(decode(data).text))


_T = TypeVar("_T", LockEntry, Header)
_DEFAULTS = {kind: {f.name: f.default for f in fields(kind)} for kind in (LockEntry, Header)}


def _to_row(record: LockEntry | Header) -> dict[str, Any]:
    return {name: value for name in _DEFAULTS[type(record)] if (value := getattr(record, name))}


def _from_row(kind: type[_T], row: dict[str, Any]) -> _T:
    defaults = _DEFAULTS[kind]
    values: dict[str, Any] = {
        n: tuple(v) if isinstance(v, list) else v for n, v in row.items() if n in defaults
    }
    if any(type(value) is not type(defaults[name]) for name, value in values.items()):
        raise TypeError
    if "findings" in values:
        values["findings"] = tuple(Finding(**each) for each in values["findings"])
    return kind(**values)


def _finding(finding: Finding) -> dict[str, Any]:
    return {name: value for name, value in asdict(finding).items() if value}


def _upgrade_row(row: dict[str, Any], version: int) -> dict[str, Any]:
    """Return an entry of an earlier version with today's fields."""
    if version == 1:  # It did not record the present source of an outdated text.
        row["guidance"] = row.get("basis", "")
        if row.get("outdated"):
            row["written_for"] = row.pop("source", "")
    if version < 3:
        row["baseline"] = row.get("by") == FOUND and not row.get("written_for")
    return row
