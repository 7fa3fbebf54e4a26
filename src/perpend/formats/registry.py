"""Finds a file's format."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import PurePath

from perpend.errors import InputError
from perpend.formats.base import Format
from perpend.formats.catalogs.common.attributes import with_attributes
from perpend.system import plugins


def load_format(name: str) -> tuple[str, Format]:
    """Return a format and its proper name, by that name or by one of its suffixes (`md`, `yml`)."""
    key = name.strip().lower().lstrip(".")
    if key not in plugins.names("formats"):
        key = next(iter(_by_suffix().get(f".{key}", ())), key)
    format: Format = plugins.load("formats", key)
    if format.kind == "catalog":
        return key, replace(format, read=partial(with_attributes, format.read))
    return key, format


def has_known_suffix(path: PurePath) -> bool:
    """Return whether some format reads files with this suffix."""
    return path.suffix.lower() in _by_suffix()


def is_asset(path: PurePath) -> bool:
    """Return whether a run on a folder leaves files with this suffix alone, as it does pictures."""
    return not any(load_format(name)[1].in_folders for name in formats_by_suffix(path))


def formats_by_suffix(path: PurePath) -> list[str]:
    """Return the names of the formats that a file with this suffix may have."""
    return _by_suffix().get(path.suffix.lower(), [])


def detect_format(path: PurePath, data: bytes) -> str | None:
    """Return the name of the format that the suffix, and where needed the content, points to."""
    for name in formats_by_suffix(path):
        recognises = load_format(name)[1].recognises
        if recognises is None or recognises(data):
            return name
    return None


def format_of(path: PurePath, data: bytes, named: str | None = None) -> tuple[str, Format]:
    name = named or detect_format(path, data)
    if name is None:
        raise InputError(
            "Its format is not known.",
            hint=f"Name one with --format: {', '.join(plugins.names('formats'))}.",
        )
    return load_format(name)


def to_markdown(source: PurePath, output: PurePath | None) -> Callable[[bytes], bytes] | None:
    """Return what turns `source` into Markdown, if `output` asks for that and its format can."""
    names = formats_by_suffix(source) if output and "markdown" in formats_by_suffix(output) else ()
    return load_format(names[0])[1].as_markdown if names else None


@cache
def _by_suffix() -> dict[str, list[str]]:
    """Return the formats' names by suffix, with those that look at the content first."""
    formats = {name: plugins.load("formats", name) for name in plugins.names("formats")}
    found: dict[str, list[str]] = {}
    for name in sorted(formats, key=lambda name: formats[name].recognises is None):
        for suffix in formats[name].suffixes:
            found.setdefault(suffix, []).append(name)
    return found
