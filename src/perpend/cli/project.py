"""`perpend.toml`: a project's files, languages and model.

Its keys are the command's flags. Only the current folder is searched, so that a file somewhere
above cannot send text to a server unnoticed. `trust` limits what the file may ask for.
"""

import glob
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from perpend.cli.trust import FILE_SETTINGS, Fence, names_a_file
from perpend.errors import InputError
from perpend.languages import Language, find_language, language
from perpend.models.addresses import from_project
from perpend.settings import Options, Rerun, Setup, build, name_of, split_settings
from perpend.sync.sources import UNKNOWN, Found, find_sources
from perpend.system.storage import read_text, reading

NAME = "perpend.toml"
REVIEW_GLOSSARY = "glossary.{}.csv"
"""Where a review puts a language's new terms, in a project that names no glossary."""
TERM_FILES = ("glossary", "memory")
"""The settings that name a file of translations. {lang} may stand in its path."""
MODEL_KEYS = ("model", "miner", "judge", "base_url")
"""Those that a language may have of its own."""
_OWN_KEYS = ("to", "path", "output", "save_terms", "exclude", "copy_assets", "name", "names")
"""Those that concern the command, and not the engine."""

_PATHS = ("path", "output", "save_terms", *FILE_SETTINGS)
_NAME_ON_DISK = re.compile(r"(?!\.)[^/\\:\0]*")


@dataclass(frozen=True)
class Settings:
    """What the flags and the project file together ask for one language."""

    setup: Setup
    options: Options
    rerun: Rerun
    output: str | None
    """The pattern of the outputs' paths."""
    name: str
    """The language's name in those paths, where that is not its tag."""
    save_terms: str | None
    copy_assets: bool


@dataclass(frozen=True)
class Project:
    """The file's tables hold only the keys that it sets, so that one can lie over another."""

    settings: dict[str, Any] = field(default_factory=dict)
    files: list[dict[str, Any]] = field(default_factory=list)
    """Each has a `path`, and any settings of its own."""
    languages: dict[Language, dict[str, Any]] = field(default_factory=dict)
    fence: Fence = field(default_factory=Fence)

    def setup(self, given: Mapping[str, Any]) -> Setup:
        """Return the project's set-up under the flags."""
        return build(Setup, split_settings({**self.settings, **given})[0])

    def models_for(self, lang: Language | None, given: Mapping[str, Any]) -> dict[str, str]:
        """Return the models that a language has of its own, unless the flags replace them."""
        own = split_settings(self.languages.get(lang, {}) if lang else {})[0]
        return {} if "model" in given else {n: v for n, v in own.items() if n not in given}

    def resolve(
        self, entry: Mapping[str, Any], lang: Language | None, given: Mapping[str, Any]
    ) -> Settings:
        """Return the settings for an entry of files in one language."""
        # Flags win over the entry, that over its language's table, and that over the top.
        of_language = self.languages.get(lang, {}) if lang else {}
        values = self.with_flags({**self.settings, **of_language, **entry}, given, lang)
        declared = {n: v for n, v in split_settings(values)[1].items() if n not in _OWN_KEYS}
        rerun, options = split_settings(declared, Rerun)
        return Settings(
            self.setup(given).with_models(self.models_for(lang, given)),
            build(Options, options | {"to": lang.tag if lang else None}),
            build(Rerun, rerun),
            values.get("output"),
            values.get("names", {}).get(lang) or values.get("name", ""),
            values.get("save_terms"),
            values.get("copy_assets", False),
        )

    def only_setup(self) -> "Project":
        """Return the project without its files, languages and options."""
        return Project(split_settings(self.settings)[0], fence=self.fence)

    def require_runnable(self, given: Mapping[str, Any]) -> None:
        """Call this before a model is used. What the flags replace does not count."""
        for table in (self.settings, *self.languages.values(), *self.files):
            self.fence.require_runnable({n: v for n, v in table.items() if n not in given})

    def with_flags(
        self, own: Mapping[str, Any], given: Mapping[str, Any], lang: Language | None
    ) -> dict[str, Any]:
        """Return some of the project's settings under the flags, if it may name their files."""
        values = {**own, **given}
        for name in TERM_FILES:
            if lang and name in values:
                values[name] = str(values[name]).replace("{lang}", lang.tag)
        self.fence.require_files({n: v for n, v in values.items() if n not in given})
        return values

    def found(self, exclude: Sequence[str] = ()) -> list[tuple[Found, dict[str, Any]]]:
        """What each entry's path holds, with the entry's settings."""
        shared = (*self.settings.get("exclude", ()), *exclude)
        return [
            (
                self._held_by(entry, (*shared, *entry.get("exclude", ()))),
                {name: value for name, value in entry.items() if name != "path"},
            )
            for entry in self.files
        ]

    def _held_by(self, entry: dict[str, Any], exclude: Sequence[str]) -> Found:
        self.fence.require_inside("path", entry["path"])
        found = _expand(entry["path"], "format" in entry, exclude)
        for source in found.sources:
            self.fence.require_inside("source", source.path)
        return found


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
        languages = _languages(data.pop("languages", {}), path.parent)
        settings, fence = _read(data, path.parent), Fence.around(path)
        for terms in (
            () if "glossary" in settings else path.parent.glob(REVIEW_GLOSSARY.format("*"))
        ):
            if lang := find_language(terms.name.split(".")[1]):
                languages.setdefault(lang, {}).setdefault("glossary", str(terms))
        for table in (settings, *languages.values()):
            if table.get("base_url") and not fence.trusted:
                table["base_url"] = from_project(table["base_url"])
        return Project(settings, files, languages, fence)


def _languages(tables: Any, folder: Path) -> dict[Language, dict[str, Any]]:
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise InputError(
            "languages holds a table for each.", "Write [languages.de] above its keys."
        )
    found = {language(name): _read(table, folder) for name, table in tables.items()}
    for lang, values in found.items():
        shared = split_settings(values)[0].keys() - MODEL_KEYS
        for key in shared | values.keys() & {"to", "path", "exclude"}:
            raise InputError(f"{key} cannot be set for {lang} alone.", "Move it to the top.")
    return found


def _read(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Checked settings, with paths made relative to the project file's folder."""
    values = {name_of(key): value for key, value in table.items()}
    for name in values.keys() & _PATHS:
        if not isinstance(values[name], str):
            raise InputError(f"{name} must be a path.", "Write it in quotes.")
        given = values[name]
        if folder != Path() and names_a_file(name, given) and not given.startswith("{dir}"):
            values[name] = str(folder / given) + ("/" if given.endswith("/") else "")
    for name in values.keys() & {"to", "exclude"}:
        listed = values[name] if isinstance(values[name], list) else [values[name]]
        values[name] = tuple(map(str, listed))
    on_disk = values.get("names", {})
    spellings = [values.get("name", ""), *(on_disk.values() if type(on_disk) is dict else [0])]
    if not all(isinstance(each, str) and _NAME_ON_DISK.fullmatch(each) for each in spellings):
        raise InputError("A name on disk is one word.", 'Write name = "zh_Hans", with no slash.')
    if on_disk:
        values["names"] = {language(tag): name for tag, name in on_disk.items()}
    if not isinstance(values.get("copy_assets", False), bool):
        raise InputError("copy-assets is a switch.", "Give true or false.")
    setup, options = split_settings({n: v for n, v in values.items() if n not in _OWN_KEYS})
    build(Setup, setup)
    build(Options, options)
    return values


def _expand(pattern: str, any_suffix: bool, exclude: Sequence[str]) -> Found:
    path = Path(pattern)
    if path.exists() or not glob.has_magic(pattern):
        return find_sources(path, any_suffix, exclude)
    root = next(folder for folder in path.parents if not glob.has_magic(str(folder)))
    matches = set(map(Path, glob.glob(pattern, recursive=True)))
    if not matches:
        raise InputError(f"No file matches {pattern}.", f"Check the path in {NAME}.")
    held = find_sources(root, any_suffix=False, exclude=exclude)
    # A pattern says what is wanted, whatever its suffix.
    named = [(s, why) for s, why in held.skipped if s.path in matches or s.path.is_dir()]
    unknown = [source for source, why in named if why == UNKNOWN]
    assets = [(s, why) for s, why in held.skipped if why == UNKNOWN and s.path not in matches]
    sources = sorted(
        [*(s for s in held.sources if s.path in matches), *unknown], key=lambda s: s.path
    )
    return Found(sources, [(s, why) for s, why in named if why != UNKNOWN] + assets)
