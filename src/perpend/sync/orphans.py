"""Outputs whose source is gone: they follow it if it was renamed, and else are named or removed."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz import fuzz

from perpend.errors import InputError, SetupError
from perpend.settings import Options
from perpend.sync import journal
from perpend.sync.lock import Header, read_header, read_lock
from perpend.sync.lockfiles import FOLDER, SUFFIX, lock_path, locks_near, output_of
from perpend.sync.pair import FilePair, is_all_by_models

_SAME_PAGE = 0.5
"""The share of their text that two versions of a renamed source have in common, as for Git."""


@dataclass(frozen=True)
class Orphan:
    """A lock whose source is gone. Its output may be gone too."""

    lock: Path
    output: Path
    header: Header

    @property
    def source(self) -> Path:
        return (self.output.parent / self.header.source).resolve()

    def is_disposable(self) -> bool:
        """Whether removing it would lose nothing that a person wrote or approved."""
        with suppress(InputError, OSError):
            if lock := read_lock(self.lock):
                if not self.output.exists():
                    return not any(entry.protected for entry in lock.lines)
                return is_all_by_models(self.output.read_bytes(), lock)
        return False

    def move(self, output: Path) -> None:
        """The output goes first: after a kill, the next run sends the lock after it."""
        lock = lock_path(output)
        try:
            output.parent.mkdir(parents=True, exist_ok=True)
            with journal.exclusive(output):
                if self.output.exists():
                    self.output.rename(output)
                self.lock.rename(lock)
        except OSError as error:
            message = f"{self.output} could not be moved to {output}: {error.strerror}."
            raise SetupError(message, "Move it yourself, and run again.") from None
        journal.move(self.output, output)
        self._remove_empty_folder()

    def remove(self) -> None:
        with suppress(OSError):
            self.output.unlink(missing_ok=True)
            self.lock.unlink()
        journal.forget(self.output)
        self._remove_empty_folder()

    def _remove_empty_folder(self) -> None:
        with suppress(OSError):
            self.output.parent.rmdir()


@dataclass(frozen=True)
class Wanted:
    """An output that a run is to make."""

    source: Path
    output: Path
    options: Options


def find_orphans(outputs: Iterable[Path], trees: Iterable[Path] = ()) -> list[Orphan]:
    """Return those that lie beside these outputs, or anywhere in these folders."""
    made = {output.resolve() for output in outputs}
    beside, roots = {output.parent for output in made}, {tree.resolve() for tree in trees}
    folders = beside | {folder for root in roots for folder in _visible_folders(root)}
    locks = {lock for folder in folders for lock in folder.glob(f".*{SUFFIX}")}
    gathered = {next((up for up in (f, *f.parents) if (up / FOLDER).is_dir()), f) for f in beside}
    locks |= {lock for folder in gathered for lock in locks_near(folder, ())}

    def is_in_reach(output: Path) -> bool:
        """Return whether the run may touch this output."""
        # A lock may come from a stranger, and its name may spell any path.
        inner = (output.relative_to(root).parts for root in roots if output.is_relative_to(root))
        visible = any(not any(name.startswith(".") for name in parts) for parts in inner)
        near = output.parent in beside and not output.name.startswith(".")
        return (near or visible) and output.resolve() == output

    found = []
    for lock in sorted(locks):
        output = output_of(lock)
        if output not in made and is_in_reach(output) and (header := read_header(lock)):
            orphan = Orphan(lock, output, header)
            if not (orphan.source.exists() or header.source.endswith("/stdin")):
                found.append(orphan)
    return found


def match_renamed(orphans: Sequence[Orphan], wanted: Sequence[Wanted]) -> dict[Orphan, Wanted]:
    """Return the output that each orphan is to become, if its source lives on under a new name."""
    scores = []
    texts = {orphan: _locked_sources(orphan) for orphan in orphans}
    for new in (each for each in wanted if orphans and not lock_path(each.output).exists()):
        # A person may have moved the output too, but not its lock.
        free = [each for each in orphans if not (each.output.exists() and new.output.exists())]
        if not free:
            continue
        with suppress(InputError):  # It is reported when its turn comes.
            pair = FilePair(new.source, None, new.options)
            for old in free:
                score = _likeness(pair, old.header, texts[old])
                scores.append((score, fuzz.ratio(str(old.output), str(new.output)), old, new))
    moves: dict[Orphan, Wanted] = {}
    for score, _, old, new in sorted(scores, key=lambda each: each[:2], reverse=True):
        if score >= _SAME_PAGE and old not in moves and new not in moves.values():
            moves[old] = new
    return moves


def _likeness(pair: FilePair, was: Header, texts: set[str]) -> float:
    now = pair.header
    if (was.format, was.target_lang, was.task) != (now.format, now.target_lang, now.task):
        return 0
    new = {segment.shown for segment in pair.document.segments}
    return 2 * _size(new & texts) / max(_size(new) + _size(texts), 1)


def _size(texts: Iterable[str]) -> int:
    return sum(map(len, texts))


def _locked_sources(orphan: Orphan) -> set[str]:
    with suppress(InputError):
        if lock := read_lock(orphan.lock):
            return {entry.source for entry in lock.entries}
    return set()


def _visible_folders(root: Path) -> Iterator[Path]:
    for name, folders, _ in os.walk(root):
        folders[:] = [each for each in folders if each[0] != "." and each != "node_modules"]
        yield Path(name)
