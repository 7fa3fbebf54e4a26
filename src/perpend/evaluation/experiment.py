"""Experiment files: data sets × models × systems, and what to measure."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from perpend.errors import InputError
from perpend.evaluation.analyses import ANALYSES
from perpend.evaluation.datasets import DataSetSpec, wmt_spec
from perpend.evaluation.human import HUMAN
from perpend.evaluation.scoring import metric_name
from perpend.evaluation.systems import System, read_systems
from perpend.system.storage import read_text, reading

VERSION = 1
_SHIPPED = Path(__file__).with_name("experiments")
_CATALOG = Path(__file__).with_name("sets.toml")
_KEYS: dict[str, type] = {
    **dict.fromkeys(("version", "rows"), int),
    **dict.fromkeys(("title", "about", *HUMAN), str),
    **dict.fromkeys(("data", "models", "metrics", "analyses", "systems"), list),
    "faithful": bool,
    "sets": dict,
}
_SET_KEYS: dict[str, type] = {
    **dict.fromkeys(("file", "examples", "other", "wmt", "task", "style", "from", "to"), str),
    "references": list,
    "rows": int,
}
_KINDS = {int: "a whole number from 1", str: "text", list: "a list", bool: "true or false"}
_PARTS = ("references", "examples", "other")


@dataclass(frozen=True)
class Overrides:
    """What the command line says, which goes before what the file says."""

    folder: Path = Path()
    """The data folder."""
    files: Sequence[tuple[str, Path]] = ()
    """Local files by slot: `samsum`, `samsum.examples`, `mqm`."""
    data: Sequence[str] = ()
    models: Sequence[str] = ()
    metrics: Sequence[str] = ()
    select: Sequence[str] = ()
    rows: int | None = None


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str = ""
    about: str = ""
    data: Sequence[DataSetSpec] = ()
    models: Sequence[str] = ()
    systems: Sequence[System] = ()
    metrics: Sequence[str] = ()
    """Without any, each task's own."""
    analyses: Sequence[str] = ()
    judgments: Mapping[str, Path | None] = field(default_factory=dict)
    """People's judgments, by kind. None is a slot that no file fills."""
    faithful: bool = False
    rows: int | None = None
    folder: Path = Path()

    @property
    def slots(self) -> set[str]:
        """What `--file` can name."""
        parts = ("", *(f".{part}" for part in _PARTS))
        return {*self.judgments, *(spec.name + part for spec in self.data for part in parts)}


def shipped_experiments() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}


def find(name: str) -> list[Path]:
    """Return the user's file, a shipped experiment, or all of a family such as `maps`."""
    known, key = shipped_experiments(), name.lower()
    family = [path for stem, path in known.items() if key in (stem, stem.partition("-")[0])]
    if family or key.endswith(".toml") or Path(name).is_file():
        return family or [Path(name)]
    raise InputError(
        f"{name!r:.80} is not an experiment.",
        _suggestion(key, list(known)) or "Name a TOML file, or see `perpend bench --list`.",
    )


def load_experiment(path: Path, overrides: Overrides) -> Experiment:
    """Return the experiment. Every fault of the file is raised here, before a call is paid for."""
    values = _read_toml(path)
    home = overrides.folder if path.parent == _SHIPPED else path.parent
    files = {slot.lower(): file for slot, file in overrides.files}
    with reading(path):
        if type(values.get("version")) is int and values["version"] > VERSION:
            raise InputError("This file is from a newer perpend.", "Upgrade perpend.")
        _check_keys(values, _KEYS, "an experiment")
        analyses = [name.lower() for name in values.get("analyses", ())]
        for name in set(analyses) - ANALYSES.keys():
            raise InputError(f"{name!r:.60} is not an analysis.", f"Use: {', '.join(ANALYSES)}.")
        systems = read_systems(values.get("systems", ()), overrides.select)
        sets = values.get("sets", {})
        names = (overrides.data or values.get("data") or list(sets)) if systems else ()
        judgments = {
            kind: files.get(kind) or (home / values[kind] if values[kind] else None)
            for kind in HUMAN
            if kind in values
        }
        if not (names or judgments):
            raise InputError(
                "There is nothing to run.", 'Add data = ["wmt22.en-de"] and systems = ["direct"].'
            )
        specs = [_find_set(name, sets, home, overrides.folder) for name in dict.fromkeys(names)]
        return Experiment(
            path.stem,
            values.get("title", path.stem),
            " ".join(values.get("about", "").split()),
            [_apply_files(spec, overrides.files) for spec in specs],
            overrides.models or values.get("models") or ["default"],
            systems,
            [metric_name(name) for name in overrides.metrics or values.get("metrics", ())],
            analyses,
            judgments,
            values.get("faithful", False),
            overrides.rows or values.get("rows"),
            overrides.folder,
        )


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: this is not TOML: {error}.", "Mend the file.") from None


def _check_keys(values: dict[str, Any], kinds: Mapping[str, Any], what: str) -> None:
    """Raise for an unknown key or a wrong type. A single name becomes a list of one."""
    for key, value in values.items():
        if key not in kinds:
            hint = _suggestion(key.lower(), list(kinds)) or f"Use: {', '.join(kinds)}."
            raise InputError(f"{key!r:.60} is not part of {what}.", hint)
        if kinds[key] is list and isinstance(value, str):
            value = values[key] = [value]
        if type(value) is not kinds[key] or (kinds[key] is int and value < 1):
            raise InputError(
                f"`{key}` cannot be {value!r:.60}.", f"Give {_KINDS.get(kinds[key], 'tables')}."
            )
        if kinds[key] is list and key != "systems" and not all(type(v) is str for v in value):
            raise InputError(f"`{key}` holds something that is not text.", "Quote each item.")


def _find_set(name: str, sets: Mapping[str, Any], home: Path, folder: Path) -> DataSetSpec:
    """Return a set of the experiment's own, a built-in one, or a WMT test set."""
    catalog = _read_toml(_CATALOG)
    if name in sets:
        return _parse_set(name, sets[name], home)
    if name.lower() in catalog:
        return _parse_set(name.lower(), catalog[name.lower()], folder)
    if spec := wmt_spec(name.lower(), folder):
        return spec
    raise InputError(
        f"{name!r:.60} is not a data set.",
        _suggestion(name.lower(), [*sets, *catalog])
        or f"Use a WMT set such as wmt22.de-en, a [sets.NAME] table, or: {', '.join(catalog)}.",
    )


def _parse_set(name: str, values: Any, home: Path) -> DataSetSpec:
    if not isinstance(values, dict):
        raise InputError(f"The set {name!r:.60} is not a table.", "Write [sets.NAME] above it.")
    values = dict(values)
    _check_keys(values, _SET_KEYS, f'the set "{name}"')
    paths = {k: home / Path(values[k]).expanduser() for k in ("file", *_PARTS[1:]) if k in values}
    if values.get("task", "").lower().endswith(".toml"):
        values["task"] = str(home / values["task"])
    references = tuple(home / Path(each).expanduser() for each in values.pop("references", ()))
    return DataSetSpec(name, references=references, source=values.pop("from", ""), **values | paths)


def _apply_files(spec: DataSetSpec, files: Sequence[tuple[str, Path]]) -> DataSetSpec:
    """Return the spec, with the files that the command line gives for it."""

    def given(part: str) -> tuple[Path, ...]:
        return tuple(file for slot, file in files if slot.lower() == spec.name.lower() + part)

    return replace(
        spec,
        file=(spec.file, *given(""))[-1],
        wmt="" if given("") else spec.wmt,
        references=given(".references") or (() if given("") else spec.references),
        examples=(spec.examples, *given(".examples"))[-1],
        other=(spec.other, *given(".other"))[-1],
    )


def _suggestion(name: str, known: list[str]) -> str:
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else ""
