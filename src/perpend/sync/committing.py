"""Replaces an output and its lock so that a kill at any moment leaves a pair that agrees.

The new output is staged, then the new lock as `.next`, and then each takes its place. So `.next`
is the true lock exactly when the staged output is gone.
"""

import shutil
from itertools import count
from pathlib import Path

from perpend.errors import SetupError
from perpend.sync.lock import content_digest, read_lock
from perpend.system.storage import read_bytes, remove_drafts, write_bytes


def current_lock_path(path: Path, output: Path) -> Path:
    """Return `path`, or the lock that a killed run had ready for the output that it wrote."""
    if _next_path(path).exists() and output.is_file() and not _staging_path(path, output).exists():
        lock, data = read_lock(_next_path(path)), read_bytes(output)
        old = lock and lock.version_1  # That version staged nothing, and named its output.
        if not old or old.get("output_digest") == content_digest(data, data.startswith(b"PK\3\4")):
            return _next_path(path)
    return path


def commit(path: Path, lock: bytes, output: Path, data: bytes | None) -> None:
    """Write the lock, and the output if it is given."""
    staged, upcoming = _staging_path(path, output), _next_path(path)
    try:
        if upcoming.exists() and not staged.exists():
            upcoming.replace(path)
        upcoming.unlink(missing_ok=True)
        staged.unlink(missing_ok=True)
        remove_drafts(staged.parent, staged.name)
        if data is None:
            if not path.exists() or path.read_bytes() != lock:
                write_bytes(path, lock)
            return
        write_bytes(staged, data)
        if output.exists():
            shutil.copymode(output, staged)
        write_bytes(upcoming, lock)
        staged.replace(output.resolve())
        upcoming.replace(path)
    except OSError as error:
        raise SetupError(
            f"{output} could not be written: {error.strerror}.",
            hint="Mend that and run the same command again; finished work is kept.",
        ) from None


def back_up(path: Path, data: bytes) -> Path:
    """Keep `data` as `.bak`, or if that holds another version, as `.bak.2` and so on."""
    names = (f"{path.name}.bak" + (f".{number}" if number > 1 else "") for number in count(1))
    copy = next(
        p
        for p in map(path.with_name, names)
        if not p.exists() or (p.is_file() and p.read_bytes() == data)
    )
    write_bytes(copy, data)
    return copy


def _next_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.next")


def _staging_path(path: Path, output: Path) -> Path:
    return output.resolve().with_name(f".{path.name.removeprefix('.')}.output")
