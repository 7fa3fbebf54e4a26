"""Turns paths, languages and -o into a list of files to make."""

import glob
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from perpend.cli.assets import linked_assets
from perpend.cli.project import NAME, TERM_FILES, Project, Settings
from perpend.cli.shared_terms import refuse_shared_file
from perpend.errors import InputError
from perpend.formats.registry import detect_format, load_format
from perpend.languages import Language, language
from perpend.settings import Options, Rerun, Setup, build
from perpend.settings.resolving import task_of
from perpend.sync.freshness import open_plan
from perpend.sync.lock import PSEUDO
from perpend.sync.naming import (
    linked_headings,
    output_path,
    refuse_conversion,
)
from perpend.sync.plan import Plan
from perpend.sync.sources import (
    TRANSLATION,
    UNKNOWN,
    Found,
    Source,
    find_sources,
    is_sibling_translation,
)

_ByLanguage = dict[Language | None, Settings]

_CHECK_SETTINGS = {
    "source",
    "glossary",
    "skip_checks",
    "reading_speed",
    "line_length",
    "keys",
    "exclude_keys",
}


@dataclass(frozen=True)
class Target:
    """One source into one language."""

    source: Path
    output: Path | None
    """None is standard output."""
    setup: Setup
    options: Options
    rerun: Rerun = field(default_factory=Rerun)
    save_terms: Path | None = None

    @property
    def label(self) -> str:
        return str(self.options.to or self.options.task)

    def plan(self) -> Plan:
        assert self.output
        pseudo = PSEUDO in map(str.lower, self.setup.chain)
        return open_plan(self.source, self.output, self.options, pseudo=pseudo)


@dataclass
class Gathered:
    targets: list[Target] = field(default_factory=list)
    skipped: list[tuple[Source, str]] = field(default_factory=list)
    assets: list[tuple[Path, Path]] = field(default_factory=list)
    """Each file that is to be copied, and where to."""
    output_folders: list[Path] = field(default_factory=list)
    """Where the outputs of whole folders go."""
    whole_folders: list[Path] = field(default_factory=list)
    """The folders that the run has all sources of, so that a missing one is deleted."""


def languages(values: dict[str, Any]) -> list[Language | None]:
    """The target languages. A rewrite has the one target None."""
    if str(values.get("task", "translate")).lower() != "translate":
        return [None]
    names = [name for each in values.get("to", ()) for name in each.split(",") if name.strip()]
    if not names:
        raise InputError("No target language is given.", hint="Add one, such as --to de.")
    return list(dict.fromkeys(map(language, names)))


def find_targets(paths: tuple[str, ...], project: Project, given: dict[str, Any]) -> list[Target]:
    return gather(paths, project, given).targets


def gather(paths: tuple[str, ...], project: Project, given: dict[str, Any]) -> Gathered:
    """Return the files to make of `paths`, or without any, of the project's sources."""
    groups = _groups(paths, project, given)
    _check_term_files(project, [entry for _, entry in groups], given)
    every = [source for found, _ in groups for source in found.sources]
    anchors = linked_headings(source.path for source in every) if len(every) > 1 else {}
    named = {Path(path).resolve() for path in paths}
    result, targets = Gathered(), dict[tuple[Path, Language | None], Target]()
    for found, entry in groups:
        wanted = _settings_by_language(project, entry, given)
        alone = len(paths) == len(every) == len(wanted) == 1 and not entry
        found = _without_translations(found, wanted)
        result.skipped += found.skipped
        assets = _assets(found, wanted)
        for source in found.sources:
            for lang, settings in wanted.items():
                target = _target(source, lang, settings, alone and not source.folder)
                if target.output and _chose_output(settings, given, bool(paths)):
                    project.fence.require_output(target.output)
                if target.save_terms and "save_terms" not in given:
                    project.fence.require_inside("save-terms", target.save_terms)
                by_itself = not source.folder or source.path.resolve() in named
                if target.output and settings.copy_assets and by_itself:
                    assets += linked_assets(source.path, target.output)
                options = replace(target.options, anchors=anchors.get(source.path.resolve(), ()))
                targets[source.path, lang] = replace(target, options=options)
        result.output_folders += _output_folders(found, wanted, project, given, bool(paths))
        for asset, copy in assets:
            if not paths:
                project.fence.require_inside("file", asset)
            if any(_chose_output(each, given, bool(paths)) for each in wanted.values()):
                project.fence.require_inside("copy", copy)
        result.assets += assets
    if not (paths and project.files):
        folders = {
            source.folder or source.path.parent for source in every if source.folder or not paths
        }
        result.whole_folders = [folder.resolve() for folder in folders]
    outputs = {target.output.resolve() for target in targets.values() if target.output}
    own = {target.source for target in targets.values() if _in_place(target)}
    # An earlier output without a lock, such as a corpus, is no source either.
    result.targets = [
        t for t in targets.values() if t.source.resolve() not in outputs or t.source in own
    ] or list(targets.values())
    if not result.targets:
        why = ", ".join(dict.fromkeys(why for _, why in result.skipped))
        raise InputError(
            f"{', '.join(paths) or NAME} holds no file of a known format to work on"
            + (f": all are {why}." if why else "."),
            hint="Name the files, or their --format.",
        )
    _refuse_clashes(result.targets)
    for target in result.targets:  # The engine would refuse only when other files are paid for.
        if target.output:
            refuse_conversion(target.source, target.output, target.options)
    return result


def _output_folders(
    found: Found,
    wanted: _ByLanguage,
    project: Project,
    given: dict[str, Any],
    named: bool,
) -> Iterator[Path]:
    for folder in {source.folder for source in found.sources if source.folder}:
        for lang, settings in wanted.items():
            root = _output_of(Source(folder / "x.md", folder), lang, settings).parent
            with suppress(InputError):
                if _chose_output(settings, given, named):
                    project.fence.require_inside("output", root)
                yield root


def _chose_output(settings: Settings, given: dict[str, Any], named: bool) -> bool:
    """Whether the project decides where an output goes. `named` is true of the user's sources."""
    return "output" not in given and (settings.output is not None or not named)


def _groups(
    paths: tuple[str, ...], project: Project, given: dict[str, Any]
) -> list[tuple[Found, dict[str, Any]]]:
    """Sources with their settings. A named file that the project has keeps its settings there."""
    exclude = given.get("exclude", ())
    if not paths and not project.files:
        raise InputError("There is nothing to work on.", f"Name a file, --text, - or a {NAME}.")
    if not paths:
        return project.found(exclude)
    exclude = (*project.settings.get("exclude", ()), *exclude)
    named = [find_sources(path, _any_suffix(given), exclude) for path in _expand_wildcards(paths)]
    places = {source.path.resolve() for found in named for source in found.sources}
    lone = "output" in given and [s.folder for found in named for s in found.sources] == [None]
    own = [
        (
            Found([replace(s, named=lone) for s in found.sources if s.path.resolve() in places]),
            entry,
        )
        for found, entry in _project_sources(project)
    ]
    taken = {source.path.resolve() for found, _ in own for source in found.sources}
    for found in named:
        found.sources = [source for source in found.sources if source.path.resolve() not in taken]
    return [*((found, {}) for found in named), *(each for each in own if each[0].sources)]


def _expand_wildcards(paths: tuple[str, ...]) -> Iterator[Path]:
    """Yield the paths with wildcards and `~` expanded, unless a file has that very name."""
    # Windows' shells leave that to the program.
    for path in paths:
        meant = path if os.path.lexists(path) else os.path.expanduser(path)
        matches = [] if os.path.lexists(meant) else sorted(glob.glob(meant, recursive=True))
        yield from map(Path, matches or [meant])


def _settings_by_language(
    project: Project, entry: dict[str, Any], given: dict[str, Any]
) -> _ByLanguage:
    """Return the settings for each of an entry's languages."""
    wanted = languages(project.settings | entry | given)
    if "to" in entry and "output" not in given and None not in wanted:  # --to picks among its own.
        wanted = [lang for lang in wanted if lang in languages(entry)]
    return {lang: project.resolve(entry, lang, given) for lang in wanted}


def _check_term_files(
    project: Project, entries: list[dict[str, Any]], given: dict[str, Any]
) -> None:
    """A project's glossary and memory are shared by all its languages, also when --to picks one."""

    def uses(entry: dict[str, Any], flags: dict[str, Any]) -> list[Options]:
        return [each.options for each in _settings_by_language(project, entry, flags).values()]

    asked = [options for entry in entries for options in uses(entry, given)]
    standing = []
    for entry in entries if "to" in given else ():
        with suppress(InputError):  # The project may name no languages.
            standing += uses(entry, {})
    for name in TERM_FILES:
        picked = [getattr(each, name) for each in asked if each.to and name not in given]
        refuse_shared_file(name, asked + [o for o in standing if getattr(o, name) in picked])


def options_for(source: Path, to: str, project: Project, given: dict[str, Any]) -> Options:
    """Return the options for one source and language."""
    lang, place = language(to), source.resolve()
    entries = (
        entry
        for found, entry in _project_sources(project)
        if any(each.path.resolve() == place for each in found.sources)
    )
    return project.resolve(next(entries, {}), lang, given).options


def _without_translations(found: Found, wanted: _ByLanguage) -> Found:
    """Return a folder's files, with its output trees and other languages' files skipped."""
    folder = next((s.folder for s in found.sources if s.folder and not s.named), None)
    if folder is None or None in wanted or not wanted:
        return found
    roots = {_output_of(Source(folder / "x.md", folder), *each).parent for each in wanted.items()}
    inner = [root for root in roots if root != folder and root.is_relative_to(folder)]
    source_lang = next(iter(wanted.values())).options.source or "en"

    def ours(source: Source) -> bool:
        return any(map(source.path.is_relative_to, inner))

    theirs = dict.fromkeys(
        s for s in found.sources if ours(s) or is_sibling_translation(s.path, source_lang)
    )
    skipped = [each for each in found.skipped if not ours(each[0])]
    return Found(
        [source for source in found.sources if source not in theirs],
        skipped + [(source, TRANSLATION) for source in theirs],
    )


def _assets(found: Found, wanted: _ByLanguage) -> list[tuple[Path, Path]]:
    copies = (
        (source.path, _output_of(source, lang, settings))
        for lang, settings in wanted.items()
        for source, why in (found.skipped if settings.copy_assets else ())
        if why == UNKNOWN and not source.path.is_symlink()
    )
    return [(path, copy) for path, copy in copies if copy.name == path.name and copy != path]


def _output_of(source: Source, lang: Language | None, settings: Settings) -> Path:
    label, source_lang = _label(settings.options), settings.options.source
    return output_path(source, settings.output, lang, label, source_lang, settings.name)


def _label(options: Options) -> str:
    """Return what stands for {lang} in a path: the language's tag, or the task's name."""
    return options.to or Path(options.task).stem.lower()


def text_targets(project: Project, given: dict[str, Any]) -> list[Target]:
    """Return a target for each language of --text, which has no source file."""
    _check_term_files(project, [{}], given)
    output = Path(given["output"]) if given.get("output", "-") != "-" else None
    return [
        Target(Path(), output, each.setup, each.options, each.rerun)
        for each in _settings_by_language(project, {}, given).values()
    ]


def files_to_check(
    source: str | None, translated: str | None, project: Project, given: dict[str, Any]
) -> list[Target]:
    """Return the named pair of files, or every output of the project."""
    if source:
        shared = {
            name: project.settings[name] for name in _CHECK_SETTINGS & project.settings.keys()
        }
        output = Path(translated) if translated else None
        lang = language(given["to"]) if "to" in given else None
        options = build(Options, project.with_flags(shared, given, lang))
        return [Target(Path(source), output, project.setup({}), options)]
    if not project.files:
        raise InputError("There is nothing to check.", f"Name a SOURCE and TARGET, or a {NAME}.")
    wanted = given | ({"to": (given["to"],)} if "to" in given else {})
    kept = {*_CHECK_SETTINGS, "to", "format", "columns", "formality"}
    return [
        replace(target, options=build(Options, {n: getattr(target.options, n) for n in kept}))
        for target in find_targets((), project, wanted)
    ]


def _target(source: Source, lang: Language | None, settings: Settings, alone: bool) -> Target:
    options, pattern, label = settings.options, settings.output, _label(settings.options)
    name = options.format or detect_format(source.path, b"")
    name, format = load_format(name) if name else (None, None)
    summary = not lang and task_of(options).whole
    if summary and format and format.kind in ("document", "subtitles") and name != "markdown":
        named_as = replace(source, path=source.path.with_suffix(".txt"))
    else:
        named_as = source
    binary = (format and format.binary and not summary) or source.path.suffix.lower() == ".parquet"
    output: Path | None
    if pattern is None and format and format.multilingual and lang:
        output = source.path
    elif pattern in ("-", "/dev/stdout") or (pattern is None and alone and not binary):
        output = None
    else:
        output = _output_of(named_as, lang, settings)
        named = pattern and "{" not in pattern and Path(pattern) == output
        if output.resolve() == source.path.resolve() and not (
            named or (format and format.multilingual)
        ):
            raise InputError(
                f"The output for {label} would replace its source, {source.path}.",
                hint="Put {lang} in -o. To replace the source, name that very file with -o.",
            )
    terms = Path(settings.save_terms.replace("{lang}", label)) if settings.save_terms else None
    return Target(source.path, output, settings.setup, options, settings.rerun, terms)


def _project_sources(project: Project) -> list[tuple[Found, dict[str, Any]]]:
    """Return the project's sources, or none if its list of files has a fault."""
    # Such a fault must not stop work on a file that the user names.
    try:
        return project.found()
    except InputError:
        return []


def _any_suffix(given: dict[str, Any]) -> bool:
    return "format" in given and not load_format(given["format"])[1].suffixes


def _in_place(target: Target) -> bool:
    return target.output is not None and target.output.resolve() == target.source.resolve()


def _refuse_clashes(targets: list[Target]) -> None:
    def shared(target: Target) -> bool:
        name = target.options.format or detect_format(target.source, b"")
        return bool(name and load_format(name)[1].multilingual)

    places = Counter(
        (t.output.resolve(), t.options.to if shared(t) else None) for t in targets if t.output
    )
    for (output, _), count in places.items():
        if count > 1:
            raise InputError(
                f"{count} translations would all be written to {output.name}.",
                hint="Use {lang} and {name} in -o, as in -o 'out/{lang}/{name}'.",
            )
