"""`perpend serve` and `perpend review`."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from perpend.cli import flags
from perpend.cli.flags import flag, together

_PORT = 8642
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
    flag("--config", metavar="FILE", text="The project file. Default: ./perpend.toml."),
)
_REVIEW_SETTINGS = ("glossary", "memory", "formality", "instructions")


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

    _run(load_project(config).setup | flags.given(values), _PORT if port is None else port)


@click.command()
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@flag("--to", metavar="LANG", text="Which translation, if PATH has several.")
@_port("a free one")
@flag("--no-browser", text="Only print the page's address.")
@_SHARED
def review(
    path: Path, port: int | None, no_browser: bool | None, config: str | None, **values: Any
) -> None:
    """Review a translated file in the browser. PATH is that file, or its source.

    Corrections go to the file and to the memory, and later runs keep them.
    """
    from perpend.cli.project import load_project
    from perpend.sync.locating import locate

    project, given = load_project(config), flags.given(values)
    found = locate(path, given.get("to"))
    earlier = found.journal.settings
    settings = project.setup | {n: v for n, v in project.settings.items() if n in _REVIEW_SETTINGS}
    settings |= {name: earlier[name] for name in _REVIEW_SETTINGS if earlier.get(name)}
    if "model" in earlier and given.get("model", earlier["model"]) == earlier["model"]:
        own_url = settings.get("base_url") if settings.get("model") == earlier["model"] else None
        settings |= {"model": earlier["model"], "base_url": earlier.get("base_url") or own_url}
    settings |= given | {"to": found.header.target_lang}
    _run(settings, port or 0, found.output, browse=not no_browser and sys.stderr.isatty())


def _run(
    values: dict[str, Any], port: int, reviewed: Path | None = None, *, browse: bool = False
) -> None:
    import asyncio

    from perpend.cli.messages import say
    from perpend.server import running
    from perpend.server.config import Config
    from perpend.settings import split_settings

    def ready(url: str) -> None:
        say(f"{f'Reviewing {reviewed.name}' if reviewed else 'Serving'} at {url} (Ctrl+C stops)")
        if browse:
            click.launch(url)

    own = {name: values.pop(name) for name in values.keys() & {f.name for f in fields(Config)}}
    setup, options = split_settings(values)
    config = Config(setup=setup, options=options, **own)
    asyncio.run(running.serve(config, port, say, ready, reviewed))
