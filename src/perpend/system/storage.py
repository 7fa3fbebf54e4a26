"""Reading text, writing files whole, and where the product keeps its own state."""

import codecs
import json
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import chardet
from platformdirs import user_data_path

from perpend.errors import InputError, SetupError

MAX_FILE_BYTES = 100 * 2**20

# Unicode, and the code pages that Windows, spreadsheets and subtitle editors save in. UTF-16
# counts only with its byte order mark: a guess would take short UTF-8 with a stray NUL for it.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "cp949", "gb18030", "big5", "euc-jp", "koi8-r"),
)


@dataclass(frozen=True)
class Decoded:
    """A file's text without its byte order mark, and the way back to bytes."""

    text: str
    encoding: str = "utf-8"
    bom: bool = False

    @property
    def legacy(self) -> bool:
        """Whether a changed text moves to UTF-8, so that a format must update its declaration."""
        return not self.encoding.startswith("utf")

    def encode(self, text: str) -> bytes:
        """Bytes in the file's own encoding. Changed text leaves a legacy code page for UTF-8."""
        if self.legacy and text != self.text:
            return text.encode()
        return (f"\ufeff{text}" if self.bom else text).encode(self.encoding)


def sniff_encoding(data: bytes, code_pages: Sequence[str] = ()) -> str:
    """The codec that reads `data`, leaving any byte order mark in the text.

    `code_pages` are those of the text's language, where that is known.
    """
    pages = code_pages or _CODE_PAGES
    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        include_encodings=[*_UNICODE, *pages],
        no_match_encoding=pages[0],
    )
    # chardet names no encoding for text that starts like a binary file, as "BMW" and "ID3" do.
    if found["encoding"] is None and b"\0" in data:
        raise InputError(
            f"This is not text, to judge by its bytes ({found['mime_type']}).",
            hint="Save it as UTF-8 with a byte order mark, or name its --format.",
        )
    name = codecs.lookup(found["encoding"] or "utf-8").name
    if not name.startswith(("utf", "ascii")):
        _refuse_mixed(data)
    order = "le" if data.startswith(codecs.BOM_UTF16_LE) else "be"
    exact = {"ascii": "utf-8", "utf-8-sig": "utf-8"}
    return f"{name}-{order}" if name in {"utf-16", "utf-32"} else exact.get(name, name)


def _refuse_mixed(data: bytes) -> None:
    """Read in a code page for the sake of a stray byte, all the rest would be garbled."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        text = data.decode(errors="replace")
        stray = text.count("\ufffd")
        if len(text) - len(text.encode("ascii", "ignore")) - stray >= 2 * stray:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"line {line}: the byte 0x{data[error.start]:02X} is not UTF-8, as the rest is.",
                hint="Type that character again, and save the file as UTF-8.",
            ) from None


def decode(data: bytes, code_pages: Sequence[str] = ()) -> Decoded:
    """Turn bytes into text. Line ends stay as they are."""
    encoding = sniff_encoding(data, code_pages)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            f"Byte {error.start} is not valid {encoding}.", hint="Save the file as UTF-8."
        ) from None
    return Decoded(text.removeprefix("\ufeff"), encoding, text.startswith("\ufeff"))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Within this, a failure to read or parse becomes an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", hint="Check the path.") from None
    except InputError as error:
        raise error.in_file(path) from None


def read_bytes(path: Path) -> bytes:
    """A file's bytes, up to the size limit."""
    with reading(path), path.open("rb") as file:
        too_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
        data = b"" if too_large else file.read(MAX_FILE_BYTES + 1)
        if too_large or len(data) > MAX_FILE_BYTES:
            raise InputError(
                f"The file is larger than the limit of {MAX_FILE_BYTES >> 20} MB.",
                hint="Split it. Only --format lines has no limit.",
            )
        return data


def read_text(path: Path) -> str:
    data = read_bytes(path)
    with reading(path):
        return decode(data).text


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Unlike `str.splitlines`, U+2028 and its kin are text."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def json_rows(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines, each with its line's number. Blank lines are passed over."""
    for number, line in enumerate(split_lines(text), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise InputError(f"line {number}: this is not a JSON object.", "Write one a line.")
        yield number, row


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete, and otherwise vanishes."""
    if path.exists() and not (path.is_file() or path.is_dir()):  # /dev/stdout, a pipe
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise SetupError(
            f"{path} could not be written: {error.strerror}.",
            hint="Mend that and run the same command again; finished work is kept.",
        ) from None
    finally:
        if draft.exists():
            draft.unlink()


def require_writable(path: Path) -> None:
    """Find out before any work is paid for."""
    folder = next(each for each in path.resolve().parents if each.exists())
    if path.is_dir():
        cause = "it is a folder"
    elif not folder.is_dir():
        cause = f"{folder} is not a folder"
    elif not os.access(path if path.exists() and not path.is_file() else folder, os.W_OK):
        cause = f"{folder} is not writable"
    else:
        return
    raise InputError(f"{path} could not be written: {cause}.", hint="Choose another -o.")


def remove_drafts(folder: Path, *names: str) -> None:
    """Remove what `replacing` left of these files, when it was killed."""
    for draft in folder.glob(f".*.{'[0-9a-f]' * 8}.tmp"):
        if draft.name[1:].rsplit(".", 2)[0] in names:
            draft.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def relative_path(path: Path, start: Path = Path()) -> str:
    """Return the way from `start` to `path`, with slashes. Between two drives there is none."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return path.absolute().as_posix()


def home() -> Path:
    """The folder of the reply cache and of jobs: `PERPEND_HOME`, else the user's data folder."""
    return Path(os.environ.get("PERPEND_HOME") or user_data_path("perpend")).expanduser()
