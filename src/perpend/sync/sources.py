"""Finds the files to work on in a folder, and says why it passes over the others."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from perpend.errors import InputError
from perpend.formats.registry import detect_format, has_known_suffix, load_format
from perpend.languages import find_language
from perpend.sync.lock import read_lock
from perpend.sync.lockfiles import lock_path
from perpend.system.storage import read_text, reading, split_lines

UNKNOWN, EXCLUDED, IGNORED = "of no known format", "excluded", "ignored by git"
SETTINGS, TRANSLATION = "a tool's settings or data", "a translation"

_SKIPPED_FOLDERS = {"node_modules", "__pycache__"}
_SNIFFED_BYTES = 2**16
_TOOLS = re.compile(
    r"""(?:package|composer|bower|deno|lerna|nx|turbo|angular|project|manifest
        |vercel|renovate|firebase|biome|tslint|typedoc|appsettings.*|launchSettings|Contents
        |google-services|[tj]sconfig.*|.*[.-](?:config|schema|lock)|npm-shrinkwrap|openapi|swagger
        )\.json
      | (?:mkdocs|hugo|_?config|compose|docker-compose.*|pubspec|l10n|analysis_options|codecov
        |crowdin|action|environment|pnpm-.*|openapi|swagger|Chart|application.*)\.ya?ml
      | (?:gradle.*|local|application.*|log4j.*|logging|sonar-project)\.properties
      | (?:requirements.*|constraints|robots|CMakeLists|LICEN[CS]E|NOTICE)\.txt""",
    re.VERBOSE,
)
_Ignores = list[tuple[Path, GitIgnoreSpec]]


@dataclass(frozen=True)
class Source:
    path: Path
    folder: Path | None = None
    """The folder that the user named, if the file was found in one."""
    named: bool = False
    """The user named this one file, and its output. `folder` then only gives its place in there."""


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: list[tuple[Source, str]] = field(default_factory=list)
    """Each file or folder, with the reason."""


def find_sources(path: Path, any_suffix: bool = False, exclude: Sequence[str] = ()) -> Found:
    """The file itself, or what a folder holds. `exclude` has patterns as .gitignore does."""
    if not path.is_dir():
        return Found([Source(path)])
    found = Found()
    for file, why in walk(path, exclude):
        why = why or _objection(file, path, any_suffix)
        if why:
            found.skipped.append((Source(file, path), why))
        else:
            found.sources.append(Source(file, path))
    return found


def walk(folder: Path, exclude: Sequence[str] = ()) -> Iterator[tuple[Path, str]]:
    """Each file that is not hidden, with any reason to skip it. A skipped folder stands for all."""
    top, unwanted = folder.resolve(), _patterns(exclude)

    def objection(path: Path, ignores: _Ignores, slash: str) -> str:
        inside = path.relative_to(folder)
        if any(unwanted.match_file(each.as_posix() + slash) for each in (inside, path)):
            return EXCLUDED
        return IGNORED if _is_ignored(top / inside, slash, ignores) else ""

    inherited = {folder: _ignores_above(top)}
    for name, folders, files in os.walk(folder):
        root = Path(name)
        ignores = inherited.pop(root) + _ignores_in(top / root.relative_to(folder))
        for path in (root / file for file in sorted(files) if file[0] not in ".~"):
            yield path, objection(path, ignores, "")
        visible = sorted(
            each for each in folders if each[0] != "." and each not in _SKIPPED_FOLDERS
        )
        reasons = {each: objection(root / each, ignores, "/") for each in visible}
        yield from ((root / each, why) for each, why in reasons.items() if why)
        folders[:] = [each for each, why in reasons.items() if not why]
        inherited |= {root / each: ignores for each in folders}


def known_format(path: Path) -> str | None:
    if _TOOLS.fullmatch(path.name) or not (has_known_suffix(path) and path.is_file()):
        return None
    try:
        with path.open("rb") as file:
            name = detect_format(path, file.read(_SNIFFED_BYTES))
    except OSError:
        name = detect_format(path, b"")  # It is reported when its turn comes.
    return name if name and load_format(name)[1].in_folders else None


def _objection(path: Path, folder: Path, any_suffix: bool) -> str:
    if not (any_suffix or known_format(path)):
        return SETTINGS if _TOOLS.fullmatch(path.name) else UNKNOWN
    return TRANSLATION if _is_output(path, folder) else ""


def is_sibling_translation(path: Path, source_lang: str) -> bool:
    """`fr.json` beside `en.json`, or `guide.fr.md` beside `guide.md`."""
    found = re.fullmatch(r"(?:(.+?)([._]))?([a-z]{2}(?:[_-]\w{2,4})?)", path.stem)
    head, sign, tag = found.groups("") if found else ("", "", "")
    lang, own = find_language(tag), find_language(source_lang)
    if not (lang and lang.locale and own) or lang.code == own.code:
        return False
    stems = (
        f"{head}{sign}{own.code}",
        f"{head}{sign}{source_lang}",
        head if sign == "." or path.suffix == ".properties" else "",
    )
    return any(stem and path.with_stem(stem).is_file() for stem in stems)


def _is_output(path: Path, folder: Path) -> bool:
    """Whether perpend made `path` from another file of the same folder."""
    try:
        lock = read_lock(lock_path(path))
    except InputError:
        return True
    source = (path.parent / lock.header.source).resolve() if lock else path.resolve()
    return source != path.resolve() and source.is_relative_to(folder.resolve())


def _patterns(lines: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(line.removeprefix("./") for line in lines)
    except (ValueError, re.error) as error:
        raise InputError(f"A pattern is broken: {error}.", "Write it as in .gitignore.") from None


def _ignores_in(folder: Path) -> _Ignores:
    found: _Ignores = []
    for file in filter(Path.is_file, (folder / ".git/info/exclude", folder / ".gitignore")):
        with reading(file):
            found.append((folder, _patterns(split_lines(read_text(file)))))
    return found


def _ignores_above(folder: Path) -> _Ignores:
    """Return the ignore rules of the folders above, or none if they ignore `folder` itself."""
    chain = (folder, *folder.parents)
    roots = (at for at, up in enumerate(chain) if (up / ".git").exists())
    last = next(roots, chain.index(Path.cwd()) if Path.cwd() in chain else 0)
    ignores = [each for up in reversed(chain[1 : last + 1]) for each in _ignores_in(up)]
    return [] if _is_ignored(folder, "/", ignores) else ignores


def _is_ignored(path: Path, slash: str, ignores: _Ignores) -> bool:
    """The nearest file that has a word on it decides."""
    verdicts = (
        spec.check_file(path.relative_to(base).as_posix() + slash).include
        for base, spec in reversed(ignores)
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)
