"""Turns paths, languages and -o into a list of files to make."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from perpend.api.files import Rerun
from perpend.cli.project import NAME, Project
from perpend.errors import InputError
from perpend.formats.registry import detect_format, load_format
from perpend.languages import Language, language
from perpend.prompts.task import load_task
from perpend.settings import Options, build, split_settings
from perpend.sync.naming import (
    Source,
    find_sources,
    linked_headings,
    output_path,
    refuse_conversion,
)

_CHECK_SETTINGS = {"source", "glossary", "skip_checks", "reading_speed", "line_length"}


@dataclass(frozen=True)
class Target:
    """One source into one language."""

    source: Path
    output: Path | None
    """None is standard output."""
    options: dict[str, Any]
    save_terms: Path | None = None

    @property
    def settings(self) -> Options:
        return build(Options, Rerun.split(self.options)[1])

    @property
    def label(self) -> str:
        return str(self.options["to"] or self.options["task"])


def languages(values: dict[str, Any]) -> list[Language | None]:
    """The target languages. A rewrite has the one target None."""
    if str(values.get("task", "translate")).lower() != "translate":
        return [None]
    names = [name for each in values.get("to", ()) for name in each.split(",") if name.strip()]
    if not names:
        raise InputError("No target language is given.", hint="Add one, such as --to de.")
    return list(dict.fromkeys(map(language, names)))


def find_targets(paths: tuple[str, ...], project: Project, given: dict[str, Any]) -> list[Target]:
    """Flags win over a file's own settings in the project, and those over the project's."""
    if paths:
        own = {source.path.resolve(): (source, entry) for source, entry in _known(project)}
        found = [s for path in paths for s in find_sources(Path(path), _any_suffix(given))]
        sources = [own.get(source.path.resolve(), (source, {})) for source in found]
    else:
        sources = project.sources()
    if not sources:
        raise InputError("There is nothing to work on.", f"Name a file, --text, - or a {NAME}.")
    targets = []
    anchors = linked_headings(source.path for source, _ in sources) if len(sources) > 1 else {}
    for source, entry in {source.path: (source, entry) for source, entry in sources}.values():
        values = project.settings | entry | given
        values["anchors"] = anchors.get(source.path.resolve())
        wanted = languages(values)
        alone = len(paths) == len(sources) == len(wanted) == 1 and not source.folder
        targets += [_target(source, lang, values, alone and not entry) for lang in wanted]
    outputs = {target.output.resolve() for target in targets if target.output}
    # An earlier output without a lock, such as a corpus, is no source either.
    targets = [t for t in targets if t.source.resolve() not in outputs or _in_place(t)] or targets
    _refuse_clashes(targets)
    for target in targets:  # The engine would refuse too, but only when other files are paid for.
        if target.output:
            refuse_conversion(target.source, target.output, target.settings)
    return targets


def files_to_check(
    source: str | None, translated: str | None, project: Project, given: dict[str, Any]
) -> list[Target]:
    """The named pair of files, or every output of the project."""
    if source:
        shared = {
            name: project.settings[name] for name in _CHECK_SETTINGS & project.settings.keys()
        }
        return [Target(Path(source), Path(translated) if translated else None, shared | given)]
    if not project.files:
        raise InputError("There is nothing to check.", f"Name a SOURCE and TARGET, or a {NAME}.")
    project = replace(project, settings=split_settings(project.settings)[1])
    wanted = given | ({"to": (given["to"],)} if "to" in given else {})
    kept = {*_CHECK_SETTINGS, "to", "format", "columns"}
    return [
        replace(target, options={n: v for n, v in target.options.items() if n in kept})
        for target in find_targets((), project, wanted)
    ]


def options_of(values: dict[str, Any], lang: Language | None) -> dict[str, Any]:
    """The values that the engine takes."""
    left_out = ("to", "output", "save_terms")
    options = {name: value for name, value in values.items() if name not in left_out}
    return options | {"to": lang.tag if lang else None}


def _target(source: Source, lang: Language | None, values: dict[str, Any], alone: bool) -> Target:
    name = values.get("format") or detect_format(source.path, b"")
    name, format = load_format(name) if name else (None, None)
    pattern = values.get("output")
    label = lang.tag if lang else Path(values["task"]).stem.lower()
    summary = not lang and load_task(values["task"], values.get("style", "")).whole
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
        output = output_path(named_as, pattern, lang, label, values.get("source"))
        named = pattern and "{" not in pattern and Path(pattern) == output
        if output.resolve() == source.path.resolve() and not (
            named or (format and format.multilingual)
        ):
            raise InputError(
                f"The output for {label} would replace its source, {source.path}.",
                hint="Put {lang} in -o. To replace the source, name that very file with -o.",
            )
    terms = values.get("save_terms")
    terms_path = Path(terms.replace("{lang}", label)) if terms else None
    return Target(source.path, output, options_of(values, lang), terms_path)


def _known(project: Project) -> list[tuple[Source, dict[str, Any]]]:
    """A fault in the project's list of files does not stop work on a file that is named."""
    try:
        return project.sources()
    except InputError:
        return []


def _any_suffix(given: dict[str, Any]) -> bool:
    return "format" in given and not load_format(given["format"])[1].suffixes


def _in_place(target: Target) -> bool:
    return target.output is not None and target.output.resolve() == target.source.resolve()


def _refuse_clashes(targets: list[Target]) -> None:
    def shared(target: Target) -> bool:
        name = target.options.get("format") or detect_format(target.source, b"")
        return bool(name and load_format(name)[1].multilingual)

    places = Counter(
        (t.output.resolve(), t.options["to"] if shared(t) else None) for t in targets if t.output
    )
    for (output, _), count in places.items():
        if count > 1:
            raise InputError(
                f"{count} translations would all be written to {output.name}.",
                hint="Use {lang} and {name} in -o, as in -o 'out/{lang}/{name}'.",
            )
