"""Finds a finished translation by the name of its output or of its source."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perpend.errors import InputError
from perpend.languages import language
from perpend.sync.journal import Journal
from perpend.sync.lock import Header, read_lock
from perpend.sync.lockfiles import locks_near, output_of

# Beside the source, in a folder beside it (`de/LC_MESSAGES`), or in its folder's sibling.
_NEARBY = ("", "*/", "*/*/", "../*/")


@dataclass(frozen=True)
class Translated:
    """An output, and what its lock says of it."""

    output: Path
    header: Header

    @property
    def source(self) -> Path:
        return (self.output.parent / self.header.source).resolve()

    @property
    def journal(self) -> Journal:
        return Journal.of(self.output, self.header.target_lang)

    @property
    def layout(self) -> dict[str, Any]:
        """The options that take the source apart as the run did."""
        header = self.header
        return {
            "source": header.source_lang,
            "to": header.target_lang,
            "format": header.format,
            "columns": header.columns,
            "keys": header.keys,
            "exclude_keys": header.exclude_keys,
            "bilingual": header.bilingual,
            "reading_speed": header.reading_speed or None,
            "line_length": header.line_length or None,
            "extend_cues": header.extend_cues,
        }


def locate(path: Path, to: str | None = None) -> Translated:
    """The translation that `path` is, or the only one that was made from it."""
    if not path.is_file():
        raise InputError(f"{path} is not a file.", "Name a file that perpend translated.")
    path = path.resolve()
    own = _read(
        lock for lock in locks_near(path.parent) if str(output_of(lock)).startswith(str(path))
    )
    found = [each for each in own if each.output == path]
    if not found:
        locks = dict.fromkeys(lock.resolve() for lock in locks_near(path.parent, _NEARBY))
        nearby = _read(locks, skip_damaged=True)
        found = [each for each in nearby if each.source == path]
    found = [each for each in found if not to or each.header.target_lang == language(to).tag]
    if not found:
        raise InputError(
            f"No lock file ties {path.name} to a translation{f' into {to}' if to else ''}.",
            hint="Name a file that `perpend translate -o` wrote. --format lines keeps no lock.",
        )
    if len(found) > 1:
        names = ", ".join(sorted(f"{f.output.name} ({f.header.target_lang})" for f in found))
        raise InputError(f"{path.name} has several translations: {names}.", "Choose with --to.")
    return found[0]


def _read(paths: Iterable[Path], *, skip_damaged: bool = False) -> Iterator[Translated]:
    for path in paths:
        try:
            lock = read_lock(path)
        except InputError:
            if skip_damaged:
                continue
            raise
        if lock:
            named = output_of(path)
            bare = named.with_name(named.name.removesuffix(f".{lock.header.target_lang}"))
            if output := next(filter(Path.is_file, (named, bare)), None):
                yield Translated(output, lock.header)
