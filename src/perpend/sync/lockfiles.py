"""Where locks lie: beside their outputs, or together in a folder above them."""

import glob
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

SUFFIX = ".perpend-lock"
FOLDER = ".perpend-locks"
_LONGEST_NAME = 200
"""Bytes. A file system allows 255, and drafts have longer names."""


def lock_path(output: Path, lang: str = "") -> Path:
    """One that lies beside its output stays there. `lang` is for files of many languages."""
    beside = output.with_name(f".{output.name}{'.' if lang else ''}{lang}{SUFFIX}")
    return beside if beside.exists() else path_in_folder(beside)


def path_in_folder(beside: Path) -> Path:
    """A lock's place in the nearest folder of locks. Its name there spells its output's path."""
    place = beside.parent.resolve()
    if folder := _folder_above(place):
        parts = (*place.relative_to(folder.parent).parts, beside.name[1:])
        name = "+".join(part.replace("%", "%25").replace("+", "%2B") for part in parts)
        if len(name.encode(errors="replace")) <= _LONGEST_NAME:
            return folder / name
    return beside


def locks_near(place: Path, below: tuple[str, ...] = ("",)) -> Iterator[Path]:
    """The locks in `place`, or at these patterns from it, and all in its folder of locks."""
    for pattern in below:
        yield from map(Path, glob.glob(f"{glob.escape(str(place))}/{pattern}.*{SUFFIX}"))
    if folder := _folder_above(place.resolve()):
        yield from sorted(folder.glob(f"*{SUFFIX}"))


def output_of(lock: Path) -> Path:
    """The output that a lock is named after. For a file of many languages, it ends in one."""
    name = lock.name.removesuffix(SUFFIX)
    if lock.parent.name == FOLDER:
        return lock.parent.parent.joinpath(*map(unquote, name.split("+")))
    return lock.with_name(name[1:])


def _folder_above(place: Path) -> Path | None:
    return next((up / FOLDER for up in (place, *place.parents) if (up / FOLDER).is_dir()), None)
