"""Finds strategies, models, checks, scorers and formats by name.

The built-in ones and those of other packages are entry points of the same groups.
"""

import runpy
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from perpend.errors import InputError, SetupError

Group = Literal["strategies", "models", "checks", "scorers", "formats"]


# A search reads a file of every installed package, so all groups share one.
_installed = cache(entry_points)


@cache
def _entry_points(group: Group) -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in _installed().select(group=f"perpend.{group}")}


def names(group: Group) -> list[str]:
    return sorted(_entry_points(group))


def load_file(spec: str) -> Any:
    """The object that `PATH.py:NAME` names. The file is run, as by an import."""
    path, _, name = spec.rpartition(":")
    try:
        return runpy.run_path(path)[name]
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, KeyError) and error.args == (name,):
            cause = f"it defines no {name}"
        raise InputError(
            f"{path} could not be loaded: {cause}.", hint="Name a Python file and its function."
        ) from error


def load(group: Group, name: str) -> Any:
    """The object registered under `name`, in any letter case."""
    point = _entry_points(group).get(name.strip().lower())
    if point is None:
        raise InputError(
            f"{name[:60]!r} is not one of the {group}.",
            hint=f"Choose from: {', '.join(names(group))}.",
        )
    try:
        return point.load()
    except (ImportError, AttributeError) as error:
        raise SetupError(
            f"{point.name} ({point.value}) could not be loaded: {error}.",
            hint="Reinstall or remove the package that provides it.",
        ) from error
