"""A job's parts on the driver's disk: the rows that wait, and the checkpoints.

Format 1: a folder named by the digest of the input and the settings. `N.done` is gzipped JSON
with `version`, the `results` of part N and its output `rows`. `N.begun` is the same for a part
that was stopped midway, without rows.
"""

import gzip
import json
import math
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from perpend.cluster.base import Corpus, Rows
from perpend.errors import SetupError
from perpend.masks import Mask, Masked
from perpend.system.storage import write_bytes
from perpend.types import Candidate, Example, Finding, Knowledge, Result, Segment, Term, Usage

VERSION = 1
_FEWEST_ROWS, _MOST_ROWS = 50, 10_000
_MOST_CHARACTERS = 2**22


def cut_into_parts(corpus: Corpus) -> Iterator[tuple[int, Rows]]:
    """Yield each part's first row number and its rows, whatever the number of workers."""
    most = min(max(math.isqrt(corpus.total), _FEWEST_ROWS), _MOST_ROWS)
    first, characters = 0, 0
    rows: Rows = []
    for row in corpus.rows():
        rows.append(row)
        characters += len(str(row))
        if len(rows) == most or characters > _MOST_CHARACTERS:
            yield first, rows
            first, rows, characters = first + len(rows), [], 0
    if rows:
        yield first, rows


@dataclass
class Checkpoint:
    results: list[Result]
    rows: Rows | None = None

    def pack(self) -> bytes:
        results = list(map(_to_json, self.results))
        return compress({"version": VERSION, "results": results, "rows": self.rows})

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        """Return a stored checkpoint. A missing or damaged one is empty, so its part is redone."""
        try:
            stored = decompress(data)
        except (OSError, EOFError, ValueError, zlib.error):
            return cls([])
        if stored["version"] > VERSION:
            raise SetupError(
                f"This job has checkpoints of format {stored['version']}, from a newer perpend.",
                hint="Upgrade perpend, or add --redo.",
            )
        return cls(list(map(_from_json, stored["results"])), stored["rows"])


def mark_reused(result: Result) -> Result:
    """Return the result, with its calls counted as an earlier run's."""
    return replace(result, usage=Usage(), reused=result.usage + result.reused)


@dataclass(frozen=True)
class Folder:
    path: Path

    def put_waiting(self, number: int, first: int, rows: Rows) -> None:
        (self.path / f"{number}.waiting").write_bytes(compress([first, rows]))

    def read_waiting(self, number: int) -> bytes:
        return (self.path / f"{number}.waiting").read_bytes()

    def drop_waiting(self) -> None:
        for path in self.path.glob("*.waiting"):
            path.unlink()

    def put_checkpoint(self, number: int, data: bytes, *, done: bool) -> None:
        write_bytes(self.path / f"{number}.{'done' if done else 'begun'}", data)
        (self.path / f"{number}.{'begun' if done else 'done'}").unlink(missing_ok=True)

    def read_checkpoint(self, number: int) -> bytes:
        paths = (self.path / f"{number}.{state}" for state in ("done", "begun"))
        return next((path.read_bytes() for path in paths if path.exists()), b"")


def compress(value: Any) -> bytes:
    return gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 1)


def decompress(data: bytes) -> Any:
    return json.loads(gzip.decompress(data))


def _to_json(result: Result) -> dict[str, Any]:
    """Return what `--json` prints, and the text with its masks for the output file."""
    text = result.masked
    return result.as_dict() | {"text": text and [text.text, list(map(asdict, text.masks))]}


def _from_json(stored: dict[str, Any]) -> Result:
    def findings(of: dict[str, Any]) -> tuple[Finding, ...]:
        return tuple(Finding(**each) for each in of["findings"])

    text, known = stored["text"], stored["knowledge"]
    return Result(
        Segment(stored["source"], id=stored["id"]),
        masked=text and Masked(text[0], tuple(Mask(**each) for each in text[1])),
        findings=findings(stored),
        candidates=tuple(
            Candidate(
                each["origin"],
                Masked(each["text"]),
                findings(each),
                each["score"],
                each.get("error_type", ""),
                logprob=each.get("logprob"),
            )
            for each in stored["candidates"]
        ),
        knowledge=Knowledge(
            tuple(Term(**each) for each in known["keywords"]),
            tuple(known["topics"]),
            known["demonstration"] and Example(**known["demonstration"]),
        ),
        reasons=tuple(stored["reasons"]),
        usage=Usage(**stored["usage"]),
        reused=Usage(**stored["reused"]),
        meaning_risk=stored.get("meaning_risk"),
        reviewed=stored.get("reviewed", False),
        terms=tuple(Term(**each) for each in stored.get("terms", ())),
        examples=tuple(Example(**each) for each in stored.get("examples", ())),
        **{key: stored[key] for key in ("lang", "status", "origin", "error_type", "model", "risk")},
    )
