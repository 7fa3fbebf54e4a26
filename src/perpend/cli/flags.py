"""Flags that several commands share. Each is None unless given, so `perpend.toml` can fill in."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

_F = TypeVar("_F", bound=Callable[..., Any])
Flag = Callable[[_F], _F]


def flag(*names: str, text: str, metavar: str | None = None, **more: Any) -> Flag[Any]:
    """An option that takes `metavar`, or without one, a switch."""
    if not (metavar or "type" in more):
        more["is_flag"] = True
    default = {} if more.get("multiple") or more.get("required") else {"default": None}
    return click.option(*names, help=text, metavar=metavar, **default, **more)


def together(*flags: Flag[Any]) -> Flag[Any]:
    def apply(command: _F) -> _F:
        for each in reversed(flags):
            command = each(command)
        return command

    return apply


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != ()}


PRICE = flag("--price", metavar="IN,OUT[,CACHED]", text="Dollars per million tokens.")
CONFIG = flag("--config", metavar="FILE", text="The project file. Default: ./perpend.toml.")
MODEL = together(
    flag("--model", metavar="M", text="The model, or a fallback chain A,B. See `perpend models`."),
    flag("--miner", metavar="M", text="The model that mines knowledge. Default: --model."),
    flag("--judge", metavar="M", text="The model that reviews and judges. Default: --model."),
    flag("--base-url", metavar="URL", text="The server of a hosted model."),
    flag("--concurrency", metavar="N", type=int, text="The most calls at once."),
    flag("--rpm", metavar="N", type=float, text="The most calls a minute."),
    flag("--timeout", metavar="SECONDS", type=float, text="How long a call may take."),
    flag("--context-size", metavar="TOKENS", type=int, text="The model's context."),
    flag("--budget", metavar="CAP", text="Stop at this much money (2usd) or tokens (500k)."),
    PRICE,
    flag(
        "--cache/--no-cache", text="Keep replies, so that nothing is paid for twice. Default: on."
    ),
)
SOURCE = flag("--from", "source", metavar="LANG", text="The source language. Default: detected.")
SELECT = flag(
    "--select",
    metavar="X",
    text="How to pick a draft: default, consensus, likelihood, judge, meaning, embed, comet-qe, "
    "metricx, or A+B.",
)
SKIP = flag("--skip-check", "skip_checks", metavar="ID", multiple=True, text="Switch a check off.")
METHOD = together(
    flag(
        "--strategy",
        metavar="S",
        text="auto (default), direct, dtg, refine, rerank, again, maps, maps-plus, maps-json, "
        "three-in-one, or your own as FILE.py:NAME.",
    ),
    SELECT,
    flag(
        "--effort",
        type=choice("low", "medium", "high"),
        text="low skips the review; high adds MAPS for lines in doubt.",
    ),
    flag("--pack", metavar="N", type=int, text="The most segments in a passage; 1 is off."),
    flag(
        "--description",
        metavar="TEXT",
        text="What the text is, and who reads it. Else it is mined.",
    ),
    flag("--instructions", metavar="TEXT", text="Anything else that the model should heed."),
    flag("--keep", metavar="REGEX", multiple=True, text="Text that must come through unchanged."),
    SKIP,
)
GLOSSARY = flag("--glossary", metavar="FILE", text="Terms that must be used: CSV, TSV or TBX.")
TERMS = together(
    GLOSSARY,
    flag("--memory", metavar="FILE", text="Earlier translations: TMX, PO, XLIFF or TSV."),
    flag("--formality", type=choice("formal", "informal"), text="How to address the reader."),
)
FORMAT = together(
    flag("--format", metavar="NAME", text="The files' format. Default: by suffix."),
    flag("--column", "columns", metavar="NAME", multiple=True, text="A table's column to work on."),
)
KEYS = together(
    flag(
        "--key",
        "keys",
        metavar="PATTERN",
        multiple=True,
        text="Only these keys of a catalog, as menu.*.",
    ),
    flag(
        "--exclude-key",
        "exclude_keys",
        metavar="PATTERN",
        multiple=True,
        text="Leave these keys alone.",
    ),
)
FOR_CI = together(
    flag("--annotations", text="Print each problem with its file and line, for GitHub Actions."),
    flag("--summary", metavar="FILE", text="Add a Markdown summary of the problems to this file."),
)
CUES = together(
    flag(
        "--reading-speed",
        metavar="N",
        type=float,
        text="Characters a second. Default: 17, or by language.",
    ),
    flag(
        "--line-length",
        metavar="N",
        type=int,
        text="Characters a line. Default: 42, or by language.",
    ),
)
JSON = flag("--json", "as_json", text="Print one JSON object for each segment.")
