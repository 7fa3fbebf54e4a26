"""Guards people's work in an output that has no lock and is written anew: a corpus, or --text.

The product's own folder has the digest of what perpend last wrote there. As with a locked output,
one that was edited since is replaced only with `overwrite`, and none is replaced without a copy.
"""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from perpend.errors import InputError
from perpend.sync.lock import digest
from perpend.sync.lockfiles import lock_path
from perpend.sync.pair import OVERWRITE_HINT
from perpend.system.storage import home, replacing, write_bytes


def require_replaceable(output: Path, *, overwrite: bool) -> None:
    """Find out before any work is paid for."""
    if overwrite or not _has_content(output):
        return
    if lock_path(output).exists():
        why = "it may hold edits, which its lock looks after, and this kind of run keeps none"
    elif (own := _own_digests(output)) and _digest(output) not in own:
        why = "it was edited"
    else:
        return
    raise InputError(f"{output} is not overwritten: {why}.", f"Choose another -o, {OVERWRITE_HINT}")


@contextmanager
def rewriting(
    output: Path, *, overwrite: bool, notify: Callable[[str], None]
) -> Iterator[BinaryIO]:
    """A file that takes the place of `output` once it is complete.

    What perpend did not write there is kept as `.bak`, also an edit made during the run.
    """
    require_replaceable(output, overwrite=overwrite)
    if output.exists() and not output.is_file():  # A pipe or a device holds nothing.
        with replacing(output) as stream:
            yield stream
        return
    lock = lock_path(output)
    with replacing(output) as file:
        yield file
        file.flush()
        new = _digest(Path(file.name))
        old = _digest(output) if _has_content(output) else new
        if old not in (new, *_own_digests(output)):
            notify(f"The earlier {output} is kept as {_back_up(output)}.")
        if lock.is_file():  # It may hold people's texts that have left the output.
            _back_up(lock)
        # With both, the record is true whether or not a kill comes before the file is in place.
        write_bytes(_record(output), f"{old} {new}".encode())
    write_bytes(_record(output), new.encode())
    lock.unlink(missing_ok=True)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _record(output: Path) -> Path:
    return home() / "outputs" / f"{digest(str(output.resolve()))}.written"


def _own_digests(output: Path) -> list[str]:
    """None for a file from another machine or an earlier release, which may be anyone's."""
    record = _record(output)
    return record.read_text("ascii", errors="replace").split() if record.is_file() else []


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _back_up(path: Path) -> Path:
    """Return a new copy. A corpus may not fit in memory."""
    names = (f"{path.name}.bak" + (f".{number}" if number > 1 else "") for number in count(1))
    copy = next(each for each in map(path.with_name, names) if not each.exists())
    with path.open("rb") as source, replacing(copy) as file:
        shutil.copyfileobj(source, file)
    return copy
