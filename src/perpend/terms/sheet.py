"""Glossaries and memories kept as CSV or TSV: which column is which, and changing rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import splice
from perpend.formats.core.delimited import (
    Table,
    TableRow,
    guard_formula,
    quote,
    read_table,
    unguard_formula,
)
from perpend.formats.core.spans import Edit, newline_of
from perpend.languages import Language, find_language
from perpend.terms.pairs import NoEntries, best_names, closeness, no_entries

SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_HEADER_ROWS = 6
_SAMPLE_ROWS = 100
# A header takes the first role whose pattern it holds.
_ROLES = {
    "source language": r"(source|src) (lang|lng|locale)",
    "target language": r"(target|tgt) (lang|lng|locale)|^(language|lang|locale)$",
    "keep": r"\b(dnt|do ?n.?t translate|(un|non ?)translatable|keep)\b",
    "translatable": r"\btranslat(able|e)\b",
    "forbidden": r"\b(forbidden|deprecated)\b",
    "status": r"\bstatus\b",
    "note": r"\b(notes?|comments?|description|definition|context|remarks?)\b",
    "target": r"\b(target|tgt|translation|translated)\b",
    "source": r"\b(source|src|original|term)\b",
}
_TAG = re.compile(r"\s*[A-Za-z]{2}\b")
_ROLE_WORDS = re.compile(r"\b(source|target|translation|term|text)s?\b|[:*]")

SheetEntry = dict[str, str]
"""A row's cells by role."""


@dataclass(frozen=True)
class Sheet:
    table: Table
    columns: dict[str, int]
    rows: Sequence[TableRow]
    languages: list[str] = field(default_factory=list)
    """Those that the header names."""

    def entries(self) -> Iterator[SheetEntry]:
        for row in self.rows:
            cells = row.cells
            yield {
                role: unguard_formula(cells[at].text.strip()).strip() if at < len(cells) else ""
                for role, at in self.columns.items()
            }

    def matching(
        self, fits: Callable[[SheetEntry], bool], source: Language, target: Language
    ) -> list[TableRow]:
        """The pair's rows that `fits` accepts."""
        entries, own = list(self.entries()), set[int]()
        with suppress(NoEntries):
            own = set(map(id, in_pair(entries, source, target)))
        pairs = zip(self.rows, entries, strict=True)
        return [row for row, entry in pairs if id(entry) in own and fits(entry)]

    def with_target(self, rows: Iterable[TableRow], text: str) -> bytes:
        """The file with `text` as the translation in these rows."""
        return self._apply_edits(self._target_edit(row, text) for row in rows)

    def without(self, rows: Iterable[TableRow]) -> bytes:
        """The file without these rows. One that serves other languages only loses its target."""
        text, at = self.table.decoded.text, self.columns.get("target")

        def edit(row: TableRow) -> Edit:
            if self.languages[2:] and at is not None and "".join(row.texts[at : at + 1]).strip():
                return self._target_edit(row, "")
            end = row.cells[-1].end
            return row.cells[0].start, end + 1 + text.startswith("\r\n", end), ""

        return self._apply_edits(map(edit, rows))

    def appended(self, *entries: SheetEntry) -> bytes:
        """The file with more rows, in its own columns, separator and line ends."""
        text, separator = self.table.decoded.text, self.table.separator
        width = max(len(self.table.rows[0].cells), max(self.columns.values()) + 1)
        roles, ending = {at: role for role, at in self.columns.items()}, newline_of(text)
        rows = ([entry.get(roles.get(at, ""), "") for at in range(width)] for entry in entries)
        text += "" if text.endswith(("\r", "\n")) else ending
        return self.table.decoded.encode(text + "".join(_line(r, separator) + ending for r in rows))

    def _target_edit(self, row: TableRow, text: str) -> Edit:
        at, separator = self.columns["target"], self.table.separator
        if at < len(row.cells):
            return row.cells[at].start, row.cells[at].end, _line([text], separator)
        end = row.cells[-1].end
        return end, end, _line([""] * (at + 1 - len(row.cells)) + [text], separator)

    def _apply_edits(self, edits: Iterable[Edit]) -> bytes:
        return self.table.decoded.encode(splice(self.table.decoded.text, edits))


def read_sheet(data: bytes, separator: str, source: Language, target: Language) -> Sheet:
    """Columns are found by language, as `source` and `target`, or by position."""
    table = read_table(data, separator)
    if not table.rows:
        raise no_entries(source, target)
    rows = _without_title(table)
    if len(table.rows) > 1 and all(map(_ends_in_languages, table.rows[:_SAMPLE_ROWS])):
        roles = ("source", "target", "source language", "target language")
        return Sheet(table, {role: at for at, role in enumerate(roles)}, rows)
    for at, row in enumerate(table.rows[:_HEADER_ROWS]):
        columns, languages = _read_header(row.texts, source, target)
        untranslated = len(columns) == len(row.cells) and not languages[1:]
        if "source" in columns and ("target" in columns or untranslated):
            return Sheet(table, columns, table.rows[at + 1 :], languages)
    columns, languages = _read_header(table.rows[0].texts, source, target)
    if len(set(languages)) + len(columns.keys() - {"source", "target"}) > 1 or (
        languages and "source" in columns and not closeness(find_language(languages[0]), source)
    ):
        raise no_entries(source, target, languages)
    return Sheet(table, _by_position(rows), rows)


def in_pair(entries: Iterable[SheetEntry], source: Language, target: Language) -> list[SheetEntry]:
    """The entries of the pair, where each row names its own languages."""
    kept = list(entries)
    for role, wanted, other in (("source", source, target), ("target", target, source)):
        names = {entry.get(f"{role} language", "") for entry in kept} - {""}
        if names:
            allowed = {"", *best_names(names, wanted, other)}
            kept = [entry for entry in kept if entry[f"{role} language"] in allowed]
            if not kept:
                raise no_entries(source, target, names)
    return kept


def open_sheet(
    path: Path, data: bytes, source: Language, target: Language, *, notes: bool = False
) -> Sheet:
    """The sheet to write in. An empty file gets a header."""
    separator = SEPARATORS[path.suffix.lower()]
    if not data.strip():
        header = _line([source.tag, target.tag, *(["note"] if notes else [])], separator)
        # Without a byte order mark, Excel misreads a CSV in UTF-8.
        data = f"{header}\n".encode("utf-8-sig" if separator == "," else "utf-8")
    return read_sheet(data, separator, source, target)


def put_row(
    sheet: Sheet,
    entry: SheetEntry,
    replaces: Callable[[SheetEntry], bool],
    source: Language,
    target: Language,
) -> bytes:
    """The file with `entry` in place of the rows that it `replaces`, or else at its end."""
    if "target" not in sheet.columns and entry["source"] != entry["target"]:
        raise InputError("It has no column for translations.", hint="Add one, and try again.")
    if "target" in sheet.columns and (rows := sheet.matching(replaces, source, target)):
        return sheet.with_target(rows, entry["target"])
    return sheet.appended(entry | {"source language": source.tag, "target language": target.tag})


def _line(cells: Iterable[str], separator: str) -> str:
    return separator.join(quote(guard_formula(cell), separator) for cell in cells)


def _read_header(
    cells: list[str], source: Language, target: Language
) -> tuple[dict[str, int], list[str]]:
    """The columns by role, if this row is a header, and the languages that it names."""
    columns: dict[str, int] = {}
    named: dict[str, int] = {}
    for at, cell in enumerate(cells):
        title = " ".join(cell.replace("_", " ").casefold().split())
        words = title.replace("-", " ")
        role = next((role for role, sign in _ROLES.items() if re.search(sign, words)), None)
        if len(words.split()) > 5:  # a sentence of a memory, not a heading
            continue
        if role in {None, "source", "target"} and (language := _language_of(title)):
            named.setdefault(language.tag, at)
        elif role and (role not in {"source", "target"} or len(words.split()) < 3):
            columns.setdefault(role, at)
    for role, wanted, other in (("source", source, target), ("target", target, source)):
        free = [tag for tag, at in named.items() if at != columns.get("source")]
        # Beside a `source` column, `id` is an identifier sooner than Indonesian.
        if (best := best_names(free, wanted, other)) and not (best[0] == "id" and role in columns):
            columns[role] = named[best[0]]
    # Many short words are also three-letter codes: `cat` is Catalan.
    sure = bool({*named.values()} & {*columns.values()})
    return columns, [tag for tag, at in named.items() if sure or len(cells[at].strip()) != 3]


def _language_of(title: str) -> Language | None:
    """The language of a heading such as `de`, `German_Germany`, `Term [de]` or `German (de)`."""
    bare = _ROLE_WORDS.sub("", title).strip()
    if not bare:
        return None
    bracketed = re.findall(r"[(\[]([^()\[\]]+)[)\]]", title)
    first, _, rest = bare.partition(" ")
    forms = [bare, f"{first} ({rest})", *(form.replace(" ", "-") for form in (bare, *bracketed))]
    return next(filter(None, map(find_language, forms)), None)


def _without_title(table: Table) -> list[TableRow]:
    """Return a table's rows, without a title on top."""
    # A lone cell on top is a term to keep, unless it is a `#` comment or an empty row follows.
    rows = [*table.title, *table.rows]
    gaps = [
        at for at in range(1, len(table.title) + 1) if rows[at].number > rows[at - 1].number + 1
    ]
    title = table.title[max(gaps, default=0) :]
    return [*(row for row in title if not re.match(r"#\s", row.texts[0])), *table.rows]


def _by_position(rows: Sequence[TableRow]) -> dict[str, int]:
    """Source, target and note, passing over columns that are empty or only number the rows."""
    worded = sorted(
        {
            at
            for row in rows
            for at, cell in enumerate(row.cells)
            if re.search(r"[^\W\d]", cell.text)
        }
    )
    return dict(zip(("source", "target", "note"), worded or [0], strict=False))


def _ends_in_languages(row: TableRow) -> bool:
    """Whether it is a row of DeepL's kind: two texts, then their languages."""
    return len(row.cells) == 4 and all(_TAG.match(t) and find_language(t) for t in row.texts[2:])
