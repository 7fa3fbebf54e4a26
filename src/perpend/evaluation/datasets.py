"""Data sets: where they are, and their rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from perpend.errors import InputError, SetupError
from perpend.evaluation.records import Record, holds_records, read_records
from perpend.formats.base import malformed
from perpend.languages import Language, language
from perpend.masks import Masked
from perpend.prompts.task import Task, load_task
from perpend.settings.resolving import guess_language
from perpend.system.storage import read_text, reading, split_lines
from perpend.types import Example

_WMT = re.compile(r"(wmt\d\d[\w/-]*)\.([a-z]{2,3})-([a-z]{2,3})")
_REFERENCE = re.compile(r"(references?|ref|target)_?\d*")


@dataclass(frozen=True, slots=True)
class DataRow:
    id: int
    """Its place in the whole set, from 0, by which a recording finds it."""
    source: str
    references: tuple[str, ...]
    style: str = ""
    contrast: str = ""
    """A translation with the wrong sense of an ambiguous word."""


@dataclass(frozen=True)
class DataSetSpec:
    """Where a data set is and what it is for: a `[sets.NAME]` table, with its paths resolved."""

    name: str
    file: Path | None = None
    references: tuple[Path, ...] = ()
    wmt: str = ""
    """The sacrebleu test set to load when there is no file."""
    task: str = "translate"
    style: str = ""
    source: str = ""
    to: str = ""
    examples: Path | None = None
    other: Path | None = None
    """Another system's outputs, to be refined."""
    rows: int | None = None


@dataclass(frozen=True)
class DataSet:
    name: str
    rows: Sequence[DataRow]
    size: int
    """How many rows the whole set has."""
    task: str | Path
    source: Language
    target: Language
    examples: str | Path | Sequence[Example] | None = None
    other: Path | None = None
    official: bool = False
    """A WMT set that was loaded by its name."""

    @property
    def pair(self) -> str:
        return f"{self.source.tag}-{self.target.tag}"

    @property
    def definition(self) -> Task:
        return load_task(self.task, self.rows[0].style)

    @property
    def about(self) -> str:
        task = self.definition
        work = f"{self.source.name} to {self.target.name}" if task.translates else task.name
        part = "all" if len(self.rows) == self.size else f"{len(self.rows):,} of"
        return f"{work}; {part} {self.size:,} rows"

    def other_outputs(self) -> list[str]:
        """Return another system's output for each row: lines, or a recording's baselines."""
        if not (self.other and self.other.exists()):
            raise SetupError(
                "There is no other system's output to start from.",
                f"Name a file of it with --file {self.name}.other=PATH.",
            )
        if holds_records(self.other):
            texts = [_output(record) for _, record in read_records(self.other, "text")]
        else:
            texts = _read_lines(self.other, self.size)
        _require_count(self.other, len(texts), self.size)
        return [texts[row.id] for row in self.rows]


def wmt_spec(name: str, folder: Path) -> DataSetSpec | None:
    """Return the set for a name such as `wmt22.de-en`, from the data folder or sacrebleu."""
    if not (found := _WMT.fullmatch(name)):
        return None
    year, source, to = found.groups()
    local = folder / "mt" / year / f"{source}-{to}.src"
    other = folder / "mt" / "recorded" / f"text-davinci-003.{source}-{to}.jsonl.gz"
    spec = DataSetSpec(
        name, wmt=year, source=source, to=to, other=other if year == "wmt22" else None
    )
    if local.exists():
        return replace(spec, file=local, references=(local.with_suffix(".ref"),))
    return spec


def load(spec: DataSetSpec, most: int | None = None) -> DataSet:
    """Return the set with `most` evenly spaced rows, since sets are often sorted by topic."""
    rows = _read(spec)
    filled = [row for row in rows if row.source.strip()]
    if not filled:
        raise InputError(f"{spec.file} has no text.", "Check the path.")
    for row in filled:
        if not any(map(str.strip, row.references)):
            raise InputError(f"{spec.file}: row {row.id + 1} has no reference.", "Give it one.")
    count = min(each for each in (len(filled), most, spec.rows) if each)
    chosen = [filled[at * len(filled) // count] for at in range(count)]
    source, target = languages(chosen, spec.task, spec.source, spec.to)
    files = spec.examples, spec.other
    return DataSet(spec.name, chosen, len(rows), spec.task, source, target, *files, bool(spec.wmt))


def languages(
    rows: Sequence[DataRow], task: str | Path, source: str | None, to: str | None
) -> tuple[Language, Language]:
    """Return the languages that are named, or else those that the texts look like."""
    first = language(source) if source else guess_language(Masked(row.source) for row in rows)
    if str(task).lower() != "translate":
        return first, first
    references = (Masked(row.references[0]) for row in rows)
    return first, language(to) if to else guess_language(references, first)


def _read(spec: DataSetSpec) -> list[DataRow]:
    file, references = spec.file, spec.references
    if file is None and spec.wmt:
        file, *fetched = _from_sacrebleu(spec)
        references = tuple(fetched)
    if file is None or not file.exists():
        raise SetupError(
            f"{file} is missing." if file else "This set is not distributed with perpend.",
            f"Name your copy with --file {spec.name}=PATH"
            + (", or the data folder with --data." if file else "."),
        )
    if holds_records(file):
        records = read_records(file, "source")
        with reading(file):
            return [_parse_row(at, *each, spec.style) for at, each in enumerate(records)]
    if not references:
        raise InputError(
            f"{file} is read as one source a line, and has no references.",
            f"Name them with --file {spec.name}.references=PATH, or use JSON Lines or CSV.",
        )
    sources = _read_lines(file, 0)
    columns = [_read_lines(path, len(sources)) for path in references]
    for path, column in zip(references, columns, strict=True):
        _require_count(path, len(column), len(sources))
    sides = enumerate(zip(sources, *columns, strict=True))
    return [DataRow(at, source, tuple(rest), spec.style) for at, (source, *rest) in sides]


def _parse_row(at: int, number: int, record: Record, style: str) -> DataRow:
    given = [value for name, value in record.items() if _REFERENCE.fullmatch(name) and value]
    references = [text for each in given for text in (each if isinstance(each, list) else [each])]
    candidates = record.get("candidates")
    listed = [c for c in candidates if isinstance(c, dict)] if isinstance(candidates, list) else []
    wrong = next((c.get("text") for c in listed if c.get("system") == "contrastive"), None)
    texts = (
        record.get("source"),
        record.get("style") or style,
        record.get("contrast") or wrong or "",
    )
    if not all(isinstance(text, str) for text in (*texts, *references)):
        raise malformed(number, "a row needs a `source` and `references`, all as text")
    source, style, contrast = (_replace_surrogates(str(text)) for text in texts)
    return DataRow(
        at, source, tuple(map(_replace_surrogates, references)), style.strip().lower(), contrast
    )


def _replace_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON can spell a lone surrogate.


def _output(record: Record) -> str:
    candidates = record.get("candidates")
    recorded = candidates.get("baseline") if isinstance(candidates, Mapping) else None
    return str(recorded or record.get("text") or "")


def _read_lines(path: Path, wanted: int) -> list[str]:
    """Return the lines, without blank ones at the end that go beyond the number wanted."""
    lines = split_lines(read_text(path))
    while len(lines) > wanted and not lines[-1].strip():
        lines.pop()
    return lines


def _require_count(path: Path, found: int, wanted: int) -> None:
    if found != wanted:
        raise InputError(
            f"{path} has {found:,} rows, and the sources have {wanted:,}.",
            "Each needs one row per segment, in the same order.",
        )


def _from_sacrebleu(spec: DataSetSpec) -> list[Path]:
    """Return the source file and the reference files, downloaded on first use."""
    from sacrebleu.dataset import DATASETS

    pair = f"{spec.source}-{spec.to}"
    known: Any = DATASETS.get(spec.wmt)
    if known is None or pair not in known.langpairs:
        raise InputError(
            f"sacrebleu has no {pair} test set in {spec.wmt}.", "See `sacrebleu --list`."
        )
    try:
        return [
            Path(name) for name in (known.get_source_file(pair), *known.get_reference_files(pair))
        ]
    except (OSError, SystemExit) as error:  # sacrebleu exits when a checksum is wrong.
        raise SetupError(
            f"sacrebleu could not fetch {spec.wmt} ({error}).",
            f"Name your copy with --file {spec.name}=PATH --file {spec.name}.references=PATH.",
        ) from None
