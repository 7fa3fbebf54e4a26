"""`perpend serve` and `perpend review`."""

import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perpend.cli import flags
from perpend.cli.flags import flag, together
from perpend.errors import InputError
from perpend.settings import FIELDS, Options, Setup, split_settings, updated

if TYPE_CHECKING:
    from perpend.cli.project import Project
    from perpend.server.config import Config
    from perpend.server.opened import Wanted
    from perpend.sync.locating import Translated

_PORT = 8642
_NAMED = 5
_COUNT = click.IntRange(min=1)
_SHARED = together(
    flag("--host", metavar="HOST", text="The address to listen on. Default: 127.0.0.1."),
    flag(
        "--api-key",
        metavar="KEY",
        envvar="PERPEND_API_KEY",
        text="The key that clients must send. Better set as PERPEND_API_KEY.",
    ),
    flag(
        "--allow-host",
        "allow_hosts",
        metavar="NAME",
        multiple=True,
        text="Another name that the server goes by, such as a proxy's.",
    ),
    flags.MODEL,
    flags.METHOD,
    flags.TERMS,
    flags.CONFIG,
)
# Those that say how a file is taken apart come from its lock.
_REVIEW_SETTINGS = (
    *("glossary", "memory", "examples", "formality", "instructions", "keep", "skip_checks"),
    *("strategy", "select", "effort", "shots", "mark", "font", "description"),
)


def _port(default: str) -> flags.Flag[Any]:
    return flag("--port", metavar="N", type=click.IntRange(0, 65535), text=f"Default: {default}.")


@click.command()
@_port(f"{_PORT}; 0 takes a free one")
@_SHARED
@flag(
    "--allow-model",
    "allow_models",
    metavar="M",
    multiple=True,
    text="Another model that requests may name.",
)
@flag(
    "--allow-origin",
    "allow_origins",
    metavar="ORIGIN",
    multiple=True,
    text="A browser extension that may send requests: chrome-extension://ID.",
)
@flag("--max-queue", metavar="N", type=_COUNT, text="The most requests under way. Default: 1000.")
@flag("--rate-limit", metavar="N", type=_COUNT, text="The most requests a minute. Default: 6000.")
@flag("--max-upload", metavar="MB", type=click.IntRange(1, 100), text="Largest file. Default: 25.")
def serve(port: int | None, config: str | None, **values: Any) -> None:
    """Serve the page, a JSON API, and the APIs of DeepL and LibreTranslate."""
    from perpend.cli.project import load_project
    from perpend.server.config import Config

    project, given = load_project(config), flags.given(values)
    served = _pop_server_flags(given)
    project.only_setup().require_runnable(given)
    chosen = Config(setup=project.setup(given), options=split_settings(given)[1], **served)
    _run(chosen, _PORT if port is None else port)


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path, readable=False))
@flag("--to", metavar="LANG", text="Which translation, if there are several.")
@_port("8643, or else a free one")
@flag("--no-browser", text="Only print the page's address.")
@_SHARED
def review(
    path: Path | None, port: int | None, no_browser: bool | None, config: str | None, **values: Any
) -> None:
    """Review translations in the browser, the riskiest first.

    PATH is a translated file, or its source. Without it, the whole project is opened. Corrections
    go to the files and to the memory, and later runs keep them.
    """
    from perpend.cli.project import REVIEW_GLOSSARY, load_project
    from perpend.server.config import Config
    from perpend.server.opened import Wanted

    project, given = load_project(config), flags.given(values)
    served = _pop_server_flags(given)
    project.require_runnable(given)
    found, notices = (
        ([_named_output(path, project, given)], []) if path else _outputs(project, given)
    )
    outputs = [
        (each.output, _setup(each, project, given), _options(each, standing, given))
        for each, standing in found
    ]
    for _, _, options in outputs if config else ():
        beside = Path(config or "").with_name(REVIEW_GLOSSARY.format(options["to"]))
        options.setdefault("glossary", str(beside))
    _, setup, options = outputs[0]
    chosen = Config(setup=setup, options=options, **served)
    _run(chosen, port, Wanted(outputs, notices), browse=not no_browser and sys.stderr.isatty())


def _named_output(
    path: Path, project: "Project", given: dict[str, Any]
) -> tuple["Translated", Options]:
    """Return the translation at `path`, with what the project sets for its file and language."""
    from perpend.cli.targets import options_for
    from perpend.sync.locating import locate

    found = locate(path, given.get("to"))
    return found, options_for(found.source, found.header.target_lang, project, given)


def _outputs(
    project: "Project", given: dict[str, Any]
) -> tuple[list[tuple["Translated", Options]], list[str]]:
    """Return the project's translations, each with its options, and why others are left out."""
    from perpend.cli.project import NAME
    from perpend.cli.targets import find_targets
    from perpend.sync.locating import locate

    if not project.files:
        raise InputError("There is nothing to review.", f"Name a translated file, or a {NAME}.")
    found, notices, missing = [], [], []
    languages = {"to": (given["to"],)} if "to" in given else {}
    for target in find_targets((), project, given | languages):
        if not (target.output and target.output.is_file()):
            missing.append(str(target.output or target.source))
            continue
        try:
            located = locate(target.output, target.options.to)
            project.fence.require_inside("source", located.source)  # Its lock names that.
            found.append((located, target.options))
        except InputError as error:
            notices.append(error.message)
    if missing:
        more = f" and {len(missing) - _NAMED} more" if missing[_NAMED:] else ""
        notices.append(f"Not translated yet: {', '.join(missing[:_NAMED])}{more}.")
    if not found:
        raise InputError(f"There is nothing to review. {notices[0]}", "Run `perpend translate`.")
    return found, notices


def _setup(found: "Translated", project: "Project", given: dict[str, Any]) -> Setup:
    """Return a review's models: those of the flags, else the last run's, else the project's."""
    from perpend.languages import language

    models = project.models_for(language(found.header.target_lang), given)
    setup, earlier = project.setup({}).with_models(models), found.journal.settings
    if "model" in earlier and given.get("model", earlier["model"]) == earlier["model"]:
        own_url = setup.base_url if setup.model == earlier["model"] else None
        setup = replace(setup, model=earlier["model"], base_url=earlier.get("base_url") or own_url)
    return updated(setup, split_settings(given)[0])


def _options(found: "Translated", standing: Options, given: dict[str, Any]) -> dict[str, Any]:
    """Return what a review sets over its lock: the project's, the last run's, then the flags."""
    changed = {n: v for n, v in vars(standing).items() if v != FIELDS[n].default}
    options: dict[str, Any] = {}
    for values in (changed, found.journal.settings):
        options |= {name: values[name] for name in _REVIEW_SETTINGS if values.get(name)}
    return options | split_settings(given)[1] | {"to": found.header.target_lang}


def _pop_server_flags(values: dict[str, Any]) -> dict[str, Any]:
    """Remove the values that are the server's own, and return them."""
    from perpend.server.config import Config

    return {name: values.pop(name) for name in values.keys() & {f.name for f in fields(Config)}}


def _run(
    config: "Config",
    port: int | None,
    reviewed: "Wanted | None" = None,
    *,
    browse: bool = False,
) -> None:
    import asyncio

    from perpend.cli.messages import say
    from perpend.server import running

    def ready(url: str) -> None:
        what = "Serving"
        if reviewed:
            (first, _, _), *others = reviewed.outputs
            what = f"Reviewing {'the project' if others else first.name}"
        say(f"{what} at {url} (Ctrl+C stops)")
        if browse:
            click.launch(url)

    asyncio.run(running.serve(config, port, say, ready, reviewed))
