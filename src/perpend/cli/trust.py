"""What a project file may do on its own word. It may have come with a stranger's repository.

It reads and writes only within its folder, and names no code to run. `models.addresses` keeps
keys from the servers that it names.
"""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from perpend.errors import InputError
from perpend.models.registry import model_arguments
from perpend.settings import Options
from perpend.sync.lockfiles import FOLDER
from perpend.system.storage import home

VARIABLE = "PERPEND_TRUSTED"
FILE_SETTINGS = tuple(each.name for each in fields(Options) if "Path" in str(each.type))

# These hold credentials, or hooks that other programs run.
_PRIVATE = re.compile(r"(?i)\.(?:git|hg|svn|jj|netrc|npmrc|pypirc|envrc|env(?:\..*)?)[. ]*")


class Fence:
    """The folder that a project file keeps to. With None, there is no limit."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._links: dict[Path, list[Path]] = {}
        own = (_real(sys.prefix), _real(home())) if folder else ()
        self._programs = [each for each in own if folder in each.parents]

    @classmethod
    def around(cls, project_file: Path) -> "Fence":
        """Return the fence of a project, which has no limit if the user vouches for it."""
        folder = _real(project_file.parent)
        listed = [Path(each).expanduser() for each in os.getenv(VARIABLE, "").split(os.pathsep)]
        # A relative path would vouch for whatever project the user happens to be in.
        trusted = any(each.is_absolute() and _real(each) == folder for each in listed)
        return cls(None if trusted else folder)

    @property
    def trusted(self) -> bool:
        return self._folder is None

    def require_inside(self, setting: str, path: str | Path) -> None:
        if self._folder is None:
            return
        if "\0" in str(path):
            raise InputError(f"The project's {setting} holds a NUL character.", "Take it out.")
        real = _real(path)
        if not real.is_relative_to(self._folder):
            linked = Path(path).absolute().is_relative_to(self._folder) and ".." not in str(path)
            where = f"is a link to {real}," if linked else "lies"
            raise self._refusal(f"{setting} {path} {where} outside the project's folder")
        parts = real.relative_to(self._folder).parts
        if any(map(_PRIVATE.fullmatch, parts)) or any(map(real.is_relative_to, self._programs)):
            raise self._refusal(f"{setting} {path} is where keys or programs are kept")

    def require_output(self, output: Path) -> None:
        """Its lock, backups and drafts are written too, and any of them could be a link."""
        if self._folder is None:
            return
        self.require_inside("output", output)
        real = _real(output)
        lock_folders = [up / FOLDER for up in real.parents if up.is_relative_to(self._folder)]
        for folder in filter(Path.is_symlink, lock_folders):
            self.require_inside("folder of locks", folder)
        for folder in {output.parent, real.parent, *lock_folders}:
            for link in self._links_in(folder):
                if folder.name == FOLDER or output.name in link.name:
                    self.require_inside("file", link)

    def require_files(self, values: Mapping[str, Any]) -> None:
        """Refuse a glossary, memory or other such file that lies outside."""
        for name in FILE_SETTINGS:
            if name in values and names_a_file(name, values[name]):
                self.require_inside(name, values[name])

    def require_runnable(self, values: Mapping[str, Any]) -> None:
        """Refuse a file of code, and a model or scorer whose files lie outside."""
        if self._folder is None:
            return
        if ".py" in str(values.get("strategy", "")):
            raise self._refusal(f"strategy {values['strategy']} is code, which would be run")
        named = [
            (setting, argument)
            for setting in ("model", "miner", "judge")
            for argument in model_arguments(values.get(setting, ""))
        ]
        for scorer in values.get("select", "").split("+"):
            argument = scorer.partition(":")[2].strip()
            named.append(("select", re.sub(r"(?i):int8$", "", argument)))
        for setting, argument in named:
            path = Path(os.path.expanduser(argument))
            # What is no file is the name of a model at a provider or on the hub.
            if argument and os.path.exists(path):
                for each in (path, *path.rglob("*")):
                    self.require_inside(setting, each)

    def _links_in(self, folder: Path) -> list[Path]:
        if folder not in self._links:
            held = list(os.scandir(folder)) if folder.is_dir() else []
            self._links[folder] = [Path(each) for each in held if each.is_symlink()]
        return self._links[folder]

    def _refusal(self, what: str) -> InputError:
        return InputError(
            f"The project's {what}. A project file cannot ask for that by itself.",
            hint=f"Name it in the command instead. Or, if you trust this project, set "
            f"{VARIABLE}={self._folder}",
        )


def names_a_file(setting: str, value: object) -> bool:
    """Return whether a setting's value is a path. A task is one only if it ends in .toml."""
    return setting != "task" or str(value).lower().endswith(".toml")


def _real(path: str | Path) -> Path:
    """Return the path with links resolved. `Path.resolve` would raise at a circle of links."""
    return Path(os.path.realpath(path))
