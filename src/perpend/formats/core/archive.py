"""The ZIP archives of office files and EPUB, read within limits and written member by member."""

import copy
import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from perpend.errors import InputError

MAX_MEMBERS = 10_000
MAX_EXPANDED_BYTES = 500 * 2**20
MAX_EXPANSION = 200
"""How many times its own size an archive may grow, once that is over `_SMALL_BYTES`."""
_SMALL_BYTES = 16 * 2**20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    OverflowError,
)


class Archive:
    def __init__(self, data: bytes, kind: str) -> None:
        self._data = data
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self._entries = archive.infolist()
                _check(self._entries, len(data))
                self.members = {each.filename: _expand(archive, each) for each in self._entries}
        except _DAMAGE as error:
            raise InputError(
                f"This is not a readable {kind} file: {error}.",
                hint=f"Save it again as {kind}, without a password.",
            ) from None

    @contextmanager
    def member(self, name: str) -> Iterator[bytes]:
        """Yield a member's bytes. An `InputError` from reading them names the member."""
        if name not in self.members:
            raise InputError(f"The archive lacks {name}.", hint="Save or export the file again.")
        try:
            yield self.members[name]
        except InputError as error:
            raise error.in_file(name) from None

    def with_members(self, new: Mapping[str, bytes]) -> bytes:
        """Return the archive with some members replaced. Order, dates and compression stay."""
        if all(self.members[name] == data for name, data in new.items()):
            return self._data
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as archive:
            for name, old in {entry.filename: entry for entry in self._entries}.items():
                entry = copy.copy(old)
                entry.extra = b""
                archive.writestr(entry, new.get(name, self.members[name]))
        return out.getvalue()


def _check(entries: list[zipfile.ZipInfo], size: int) -> None:
    limit = min(MAX_EXPANDED_BYTES, max(_SMALL_BYTES, MAX_EXPANSION * size))
    if len(entries) > MAX_MEMBERS:
        raise InputError(
            f"The archive has more than the limit of {MAX_MEMBERS} members.", "Split it."
        )
    if sum(entry.file_size for entry in entries) > limit:
        raise InputError(
            f"The archive would expand past its limit of {limit >> 20} MB.",
            hint="If you trust it, split it or remove its largest media.",
        )
    # No such format allows other methods, and their decoders cannot be held to a size.
    if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
        raise zipfile.BadZipFile("a member is not compressed with Deflate")


def _expand(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Return a member's bytes. A header may lie, so no more is expanded than it declares."""
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)
