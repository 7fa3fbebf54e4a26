"""`perpend.toml`: a project's files, languages and model.

Its keys are the command's flags. Only the current folder is searched, so that a file somewhere
above cannot send text to a server unnoticed.
"""

import glob
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from perpend.errors import InputError
from perpend.settings import Options, Setup, build, split_settings
from perpend.storage import read_text, reading
from perpend.sync.naming import Source, find_sources

NAME = "perpend.toml"
_ALIASES = {"from": "source", "column": "columns", "skip_check": "skip_checks"}
_PATHS = ("path", "output", "glossary", "memory", "examples", "font", "save_terms")
_OWN = ("to", "path", "output", "save_terms")


@dataclass(frozen=True)
class Project:
    settings: dict[str, Any] = field(default_factory=dict)
    files: list[dict[str, Any]] = field(default_factory=list)
    """Each has a `path`, and any settings of its own."""

    @property
    def setup(self) -> dict[str, Any]:
        return split_settings(self.settings)[0]

    def sources(self) -> list[tuple[Source, dict[str, Any]]]:
        """Each of the project's files, with its own settings."""
        return [
            (source, {name: value for name, value in entry.items() if name != "path"})
            for entry in self.files
            for source in _expand(entry["path"], "format" in entry)
        ]


def load_project(named: str | None) -> Project:
    path = Path(named or NAME)
    if not named and not path.is_file():
        return Project()
    text = read_text(path)
    with reading(path):
        try:
            data = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"This is not TOML: {error}.", "Mend the file.") from None
        if data.pop("version", 1) != 1:
            raise InputError("Its version is not 1.", "Upgrade perpend, or remove the version.")
        listed = data.pop("files", [])
        entries = listed if isinstance(listed, list) else [listed]
        files = [_read(e if isinstance(e, dict) else {"path": e}, path.parent) for e in entries]
        for entry in files:
            if "path" not in entry or split_settings(entry)[0]:
                raise InputError(
                    "Each entry of files needs a path, and cannot set the model.",
                    hint='Write path = "…" in each, and model settings at the top.',
                )
        return Project(_read(data, path.parent), files)


def _read(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Checked settings, with paths made relative to the project file's folder."""
    names = (key.lower().replace("-", "_") for key in table)
    values = {_ALIASES.get(n, n): value for n, value in zip(names, table.values(), strict=True)}
    for name in values.keys() & _PATHS:
        if not isinstance(values[name], str):
            raise InputError(f"{name} must be a path.", "Write it in quotes.")
        if folder != Path() and not values[name].startswith("{dir}"):
            values[name] = str(folder / values[name]) + "/" * values[name].endswith("/")
    if "to" in values:
        listed = values["to"] if isinstance(values["to"], list) else [values["to"]]
        values["to"] = tuple(map(str, listed))
    setup, options = split_settings({n: v for n, v in values.items() if n not in _OWN})
    build(Setup, setup)
    build(Options, options)
    return values


def _expand(pattern: str, any_suffix: bool) -> list[Source]:
    path = Path(pattern)
    if path.exists() or not glob.has_magic(pattern):
        return find_sources(path, any_suffix)
    root = next(folder for folder in path.parents if not glob.has_magic(str(folder)))
    matches = set(map(Path, glob.glob(pattern, recursive=True)))
    found = [source for source in find_sources(root, any_suffix=True) if source.path in matches]
    if not found:
        raise InputError(f"No file matches {pattern}.", f"Check the path in {NAME}.")
    return found
