"""Takes a file with Git's conflict markers apart into the two versions that it holds."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from perpend.formats.core.aligning import equal_items, unpaired_ranges

_HUNK = re.compile(
    rb"^(?P<start><{7} [^\r\n]*)\r?\n(?P<body>(?:(?!<{7} ).*\n)*?)"
    rb"(?P<end>>{7} [^\r\n]*)(?:\r?\n|\Z)",
    re.MULTILINE,
)
_FENCED = re.compile(rb"^(`{3,}|~{3,}).*?^\1", re.MULTILINE | re.DOTALL)
_DIVIDER, _BASE = b"=======", b"|||||||"
_GIT_SECONDS = 20

Lines = list[bytes]


@dataclass(frozen=True)
class Conflict:
    sides: tuple[bytes, bytes]
    """Ours and theirs. They differ only where both branches changed the same lines."""
    base: bytes | None
    """The file before the branches parted, if the markers or Git tell."""


@dataclass(frozen=True)
class _Change:
    """New lines for a range of the base's lines."""

    start: int
    end: int
    lines: Lines
    in_conflict: bool

    def collides(self, other: "_Change") -> bool:
        same_place = (self.start, self.end) == (other.start, other.end)
        return same_place or (self.start < other.end and other.start < self.end)


def read_conflict(path: Path, data: bytes, source: bytes = b"") -> Conflict | None:
    """Return the versions in `data`, or None if it has no markers but those that `source` shows."""
    hunks = [
        (found, parts)
        for found, parts in _hunks(data)
        if not (found["start"] in source and found["end"] in source)
    ]
    if not hunks:
        return None
    versions: tuple[Lines, Lines, Lines] = [], [], []
    marked: tuple[set[int], set[int], set[int]] = set(), set(), set()
    end = 0
    for found, parts in hunks:
        for lines, places, part in zip(versions, marked, parts, strict=True):
            lines += data[end : found.start()].splitlines(keepends=True)
            places.update(range(len(lines), len(lines) + len(part or ()) + 1))
            lines += part or ()
        end = found.end()
    for lines in versions:
        lines += data[end:].splitlines(keepends=True)
    ours, theirs, shown = versions
    base = b"".join(shown) if hunks[0][1][2] is not None else _base_from_git(path, data)
    if base is None:
        return Conflict((b"".join(ours), b"".join(theirs)), None)
    old = base.splitlines(keepends=True)
    one, other = _changes(old, ours, marked[0]), _changes(old, theirs, marked[1])
    return Conflict((_apply(old, one, other), _apply(old, other, one)), base)


def unresolved_line(source: bytes) -> int | None:
    """Return the line of a source's first conflict. One in a block of code is an example."""
    examples = (range(*found.span()) for found in _FENCED.finditer(source))
    starts = [found.start() for found, _ in _hunks(source)]
    for example in examples if starts else ():
        starts = [start for start in starts if start not in example]
    return source.count(b"\n", 0, starts[0]) + 1 if starts else None


def _hunks(data: bytes) -> Iterator[tuple[re.Match[bytes], tuple[Lines, Lines, Lines | None]]]:
    """Yield each conflict with our lines, their lines and, in the diff3 style, the base's."""
    for found in _HUNK.finditer(data) if b"<<<<<<< " in data else ():
        lines = found["body"].splitlines(keepends=True)
        dividers = [at for at, line in enumerate(lines) if line.rstrip() == _DIVIDER]
        if not dividers:
            continue
        # Seven equals signs may also underline a short heading.
        plain = [at for at in dividers if not (at and 0 < len(lines[at - 1].strip()) <= 7)]
        divider = plain[0] if plain else dividers[len(dividers) // 2]
        base = next((at for at in range(divider) if lines[at].startswith(_BASE)), None)
        ours = lines[: divider if base is None else base]
        old = None if base is None else lines[base + 1 : divider]
        yield found, (ours, lines[divider + 1 :], old)


def _base_from_git(path: Path, data: bytes) -> bytes | None:
    """Return the file as it was before both sides of a merge changed it, if git has that."""
    # Git's index has it during a merge or a rebase, and also once the file has been added.

    def git(*arguments: str) -> bytes:
        command = ["git", "--literal-pathspecs", "-C", str(path.parent), *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=_GIT_SECONDS).stdout

    with suppress(OSError, subprocess.SubprocessError):
        for kind in ("--unmerged", "--resolve-undo"):
            if found := re.search(rb" ([0-9a-f]+) 1\t", git("ls-files", kind, "--", path.name)):
                base = git("cat-file", "blob", found[1].decode())
                return re.sub(rb"\r?\n", b"\r\n", base) if b"\r\n" in data else base
    return None


def _changes(base: Lines, lines: Lines, marked: set[int]) -> list[_Change]:
    """Return how `lines` differ from the base. The `marked` places lay between markers."""
    same = equal_items(*([line.decode("latin-1") for line in side] for side in (base, lines)))
    return [
        _Change(old.start, old.stop, lines[new.start : new.stop], {new.start, new.stop} <= marked)
        for old, new in unpaired_ranges(same, len(base), len(lines))
    ]


def _apply(base: Lines, own: Sequence[_Change], others: Sequence[_Change]) -> bytes:
    """Return one side with the other's changes to other lines, which Git refuses if they touch."""
    written = {line for change in own if change.in_conflict for line in change.lines}

    def fits(change: _Change) -> bool:
        filled = {line for line in change.lines if line.strip()}
        is_repeat = filled and filled <= written
        return change.in_conflict and not is_repeat and not any(map(change.collides, own))

    lines, end = list[bytes](), 0
    for change in sorted([*own, *filter(fits, others)], key=lambda each: (each.start, each.end)):
        lines += [*base[end : change.start], *change.lines]
        end = change.end
    return b"".join([*lines, *base[end:]])
