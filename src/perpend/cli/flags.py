"""Flags that several commands share. Each is None unless given, so `perpend.toml` can fill in."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import click

from perpend.settings import FIELDS, Setting, Setup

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


def settings(*names: str, **more: Any) -> Flag[Any]:
    """Return the flags of these settings, as `perpend.settings` declares them."""
    return together(*(_flag_of(name, more) for name in names))


def _flag_of(name: str, more: dict[str, Any]) -> Flag[Any]:
    field = FIELDS[name]
    setting: Setting = field.metadata["setting"]
    option = setting.flag or name.replace("_", "-")
    both_ways = field.default is True or field.type == bool | None
    if setting.choices:
        more = more | {"type": choice(*setting.choices)}
    elif setting.range:
        more = more | {"type": type(setting.range[0])}
    return flag(
        f"--{option}/--no-{option}" if both_ways else f"--{option}",
        name,
        text=setting.help,
        metavar=setting.metavar or None,
        multiple=field.default == (),
        **more,
    )


MODEL = settings(*(each.name for each in fields(Setup) if each.name != "batch"))
METHOD = settings(
    "strategy", "select", "effort", "pack", "description", "instructions", "keep", "skip_checks"
)
TERMS = settings("glossary", "memory", "formality")
CONFIG = flag("--config", metavar="FILE", text="The project file. Default: ./perpend.toml.")
FOR_CI = together(
    flag("--annotations", text="Print each problem with its file and line, for GitHub Actions."),
    flag("--summary", metavar="FILE", text="Add a Markdown summary of the problems to this file."),
)
JSON = flag("--json", "as_json", text="Print one JSON object for each segment.")
