"""One file's job, and its folder.

The folder has a random name, and holds `job.json`, the source, the output, any terms, and a
pasted text as it came.
Format 1 of `job.json` is `Job` as JSON. The name that a client gave its file is only ever shown.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from perpend.errors import InputError, PerpendError
from perpend.formats.registry import load_format
from perpend.languages import language
from perpend.prompts.task import load_task
from perpend.server.pasting import unwrap
from perpend.sync.lock import PERSON, read_lock
from perpend.sync.lockfiles import SUFFIX
from perpend.sync.naming import output_path
from perpend.sync.sources import Source
from perpend.system.storage import decode, home, read_bytes, write_bytes


class Job(BaseModel):
    version: Literal[1] = 1
    id: str
    name: str
    model: str | None
    options: dict[str, Any]
    lines: bool = False
    """Each line that is not merely wrapped is a segment. It is stored as a paragraph."""
    locked: bool = False
    """Its PDF needs a password, which the server holds only in memory."""
    state: Literal["queued", "running", "done", "stopped", "failed"] = "queued"
    total: int = 0
    done: int = 0
    counts: dict[str, int] = {}
    """Segments by status, as the run left them."""
    untranslated: int | None = None
    """Segments without a text, after any review. Null until the job is done."""
    flagged: int | None = None
    """Likewise, those that have a text and need a look."""
    notices: list[str] = []
    """What its owner should know of how it was started."""
    left_out: list[str] = []
    """The pages and other places whose text is not translated."""
    error: str = ""
    hint: str = ""
    created: float
    changed: float

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def folder(self) -> Path:
        return root() / self.id

    @property
    def source(self) -> Path:
        return self.folder / "source"

    @property
    def output(self) -> Path:
        return self.folder / "output"

    @property
    def terms(self) -> Path:
        return self.folder / "terms.csv"

    @property
    def summarizes(self) -> bool:
        task = self.options.get("task", "translate")
        return load_task(task, self.options.get("style", "")).whole

    @property
    def output_name(self) -> str:
        """The name that the command would give the output."""
        name, to = Path(self.name), self.options.get("to")
        format_name, format = load_format(self.options["format"])
        plain = format.kind in ("document", "subtitles") and format_name != "markdown"
        name = name.with_suffix(".txt") if plain and self.summarizes else name
        lang, label = language(to) if to else None, to or self.options["task"]
        return output_path(
            Source(self.folder / name), None, lang, label, self.options.get("source")
        ).name

    def holds_peoples_work(self) -> bool:
        """Return whether a person wrote or approved any text.

        A damaged lock counts, since it may hide that.
        """
        locks = (*self.folder.glob(f".*{SUFFIX}"), *self.folder.glob(f".*{SUFFIX}.next"))
        try:
            return any(_lock_has_human_work(path, path.stat().st_mtime_ns) for path in locks)
        except (InputError, OSError):
            return True

    def store(self, data: bytes) -> None:
        root().mkdir(parents=True, exist_ok=True, mode=0o700)
        if self.lines:
            write_bytes(self.folder / "pasted", data)
            data = unwrap(decode(data).text).replace("\n", "\n\n").encode()
        write_bytes(self.source, data)

    def restore_lines(self, stored: bytes) -> bytes:
        """Return the stored source or output with the line breaks that the client gave."""
        return stored.replace(b"\n\n", b"\n") if self.lines else stored

    def read_upload(self) -> bytes:
        """Return the file or text that the client sent."""
        pasted = self.folder / "pasted"
        return (
            read_bytes(pasted) if pasted.exists() else self.restore_lines(read_bytes(self.source))
        )

    def save(self) -> None:
        self.changed = time.time()
        write_bytes(self.folder / "job.json", self.model_dump_json().encode())

    @contextmanager
    def hide_paths(self) -> Iterator[None]:
        """Make errors within the block name the client's file, not the server's paths."""
        try:
            yield
        except PerpendError as error:
            error.message = error.message.replace(str(self.source), self.name)
            error.message = error.message.replace(f"{self.folder}{os.sep}", "")
            raise


@lru_cache(4096)
def _lock_has_human_work(lock_file: Path, changed: int) -> bool:
    """Return whether a person wrote or accepted an entry. `changed` only keys the cache."""
    lock = read_lock(lock_file)
    return bool(lock and any(entry.by == PERSON or entry.accepted for entry in lock.lines))


def root() -> Path:
    return home().resolve() / "jobs"
