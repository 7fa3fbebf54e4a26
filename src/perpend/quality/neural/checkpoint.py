"""Where a learned metric's files are: in a hub repository or in a folder."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perpend.errors import PerpendError, SetupError
from perpend.system.downloads import NotOnHub, fetch

_HINT = "Name a hub repository, or a folder that holds the same files."


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """A repository, a folder, or a file of weights."""
    int8: bool = False

    @classmethod
    def parse(cls, argument: str, default: str) -> "Checkpoint":
        name, int8 = re.subn(r"(?i)(^|:)int8$", "", argument.strip())
        checkpoint = cls(name or default, bool(int8))
        if not checkpoint.path and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", checkpoint.name):
            raise SetupError(f"{name[:200]} is neither a path here nor a repository.", _HINT)
        return checkpoint

    @property
    def path(self) -> Path | None:
        """Where it is on this machine. None for a repository."""
        try:
            return Path(self.name).expanduser().resolve(strict=True)
        except (OSError, RuntimeError):
            return None

    @property
    def signature(self) -> str:
        precision = "int8" if self.int8 else "fp32"
        if not (path := self.path):
            return f"model:{self.name}|precision:{precision}"
        # Scores are cached by signature, so it has to change when the files do.
        stats = [file.stat() for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
        stamp = hashlib.sha256(str([(s.st_size, s.st_mtime_ns) for s in stats]).encode())
        return f"model:{path.name}|files:{stamp.hexdigest()[:12]}|precision:{precision}"

    def file(self, *names: str) -> Path:
        """The first of these files that exists, downloaded if need be."""
        for name in names:
            if folder := self._folder:
                if (folder / name).is_file():
                    return folder / name
                continue
            try:
                return fetch(self.name, name, logging.getLogger(__name__).warning)
            except NotOnHub:
                continue
        raise SetupError(f"{self.name} has no {' or '.join(names)}.", _HINT)

    def json(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self.file(name).read_bytes()))

    @contextmanager
    def loading(self, metric: str) -> Iterator[None]:
        """Raise `SetupError` if the block fails on damaged files or another kind of model."""
        try:
            yield
        except PerpendError:
            raise
        # torch, transformers, tokenizers and sentencepiece share no narrower class of error.
        except Exception as error:
            detail = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            raise SetupError(
                f"{self.name} could not be loaded for {metric} ({detail}).",
                hint="Check that its files are complete and that it is this kind of model.",
            ) from error

    @property
    def _folder(self) -> Path | None:
        # Links stay unresolved: in the hub cache, each file is a link into a folder of blobs.
        path = Path(self.name).expanduser().absolute()
        if not self.path or path.is_dir():
            return self.path
        return path.parents[1] if path.parent.name == "checkpoints" else path.parent
