"""Recorded replies, one JSON row per line of the source. Nothing is ever invented."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

from perpend.errors import InputError
from perpend.models.base import CallFailed, Connection, Model, Reply, Request
from perpend.system.storage import MAX_FILE_BYTES, decode, read_bytes, reading, split_lines

_SHAPE = "Each line is a JSON object with `source`, `candidates` and optionally `id`, `knowledge`."


@dataclass(frozen=True, slots=True)
class _Row:
    id: str
    source: str
    replies: dict[str, str]
    """By purpose. Sample n of the plain draft is `draft:sampleN`."""


class Replay(Model):
    chat = False
    cacheable = False
    recorded = True
    concurrency = 256

    def __init__(self, path: Path) -> None:
        self.name = f"replay:{path}"
        self._path = path

    def follows(self, purpose: str) -> bool:
        return purpose in self._purposes

    async def complete(self, request: Request) -> Reply:
        wanted = request.purpose + (f":sample{request.sample}" if request.sample else "")
        source = request.segment.shown.strip()
        row = self._by_id.get(request.segment.id)
        rows = [row] if row and row.source == source else self._by_source.get(source, [])
        replies = {row.replies[wanted] for row in rows if wanted in row.replies}
        if len(replies) > 1:
            raise CallFailed("The recording has this text on other lines, with differing replies.")
        if not replies:
            missing = f"{wanted} reply for this line" if rows else "row with this text"
            raise CallFailed(f"The recording has no {missing}.")
        return Reply(replies.pop())

    @cached_property
    def _rows(self) -> list[_Row]:
        data = read_bytes(self._path)
        with reading(self._path):
            rows = list(_read_rows(decode(unpack(data)).text))
            if not rows:
                raise InputError("The recording is empty.", _SHAPE)
        return rows

    @cached_property
    def _by_id(self) -> dict[str, _Row]:
        return {row.id: row for row in self._rows}

    @cached_property
    def _by_source(self) -> dict[str, list[_Row]]:
        rows: dict[str, list[_Row]] = {}
        for row in self._rows:
            rows.setdefault(row.source, []).append(row)
        return rows

    @cached_property
    def _purposes(self) -> set[str]:
        return {purpose.partition(":sample")[0] for row in self._rows for purpose in row.replies}


def unpack(data: bytes) -> bytes:
    """The bytes inside gzip data, up to the size limit. Other data is returned as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.GzipFile(fileobj=BytesIO(data)) as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("The gzip data is damaged.", hint="Copy the file again.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"It unpacks to over {MAX_FILE_BYTES >> 20} MB.", hint="Split it.")
    return data


def _read_rows(text: str) -> Iterator[_Row]:
    lines = ((at, line) for at, line in enumerate(split_lines(text), 1) if line.strip())
    for position, (number, line) in enumerate(lines):
        try:
            row = json.loads(line)
            replies = {f"mine:{k}": v for k, v in (row.get("knowledge") or {}).items()}
            for origin, reply in row["candidates"].items():
                replies["draft" if origin == "baseline" else f"draft:{origin}"] = reply
            texts = {purpose: reply for purpose, reply in replies.items() if isinstance(reply, str)}
            yield _Row(str(row.get("id", position)), row["source"].strip(), texts)
        except (ValueError, KeyError, AttributeError, RecursionError):
            raise InputError(f"line {number}: this is not a recorded row.", _SHAPE) from None


def replay(argument: str, connection: Connection) -> Model:
    if not argument:
        raise InputError("replay needs a recording.", hint="Write --model replay:FILE.jsonl.")
    path = Path(argument).expanduser()
    with reading(path):
        path.stat()
    return Replay(path)
