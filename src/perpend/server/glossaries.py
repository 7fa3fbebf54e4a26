"""DeepL's glossaries, in both versions of its API.

Each is one file in the product's own folder. Format 1 is `StoredGlossary` as JSON.
"""

import csv
import io
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from perpend.errors import InputError
from perpend.languages import language
from perpend.server.compatible import Fields
from perpend.server.refusals import Refusal
from perpend.server.schemas import Text
from perpend.system.storage import home, split_lines, write_bytes
from perpend.types import Term

router = APIRouter(include_in_schema=False)

MAX_GLOSSARIES = 1000
MAX_ENTRIES = 100_000


class _Pair(BaseModel):
    source_lang: str
    target_lang: str

    @property
    def key(self) -> str:
        return f"{language(self.source_lang).code} {language(self.target_lang).code}"


class _Dictionary(_Pair):
    entries: Text
    entries_format: Literal["tsv", "csv"] = "tsv"

    def read(self) -> dict[str, str]:
        rows = [line.split("\t") for line in split_lines(self.entries)]
        if self.entries_format == "csv":
            try:
                rows = list(csv.reader(io.StringIO(self.entries, newline="")))
            except csv.Error as error:
                raise InputError(f"The entries are not CSV: {error}.", "Mend them.") from None
        found = {}
        for number, row in enumerate(rows, 1):
            cells = [" ".join(cell.lstrip("\ufeff").split()) for cell in row]
            if any(cells) and (len(cells) < 2 or not all(cells[:2])):
                raise InputError(f"Entry {number} lacks its source or target.", "Give both.")
            codes = [code.lower().partition("-")[0] for code in cells[2:4] if code]
            if any(cells) and (len(codes) < 2 or " ".join(codes) == self.key):
                found[cells[0]] = cells[1]
        if not found:
            raise InputError("There are no entries for these languages.", "Give at least one.")
        return found


class _Changes(BaseModel):
    name: Text = Field(default="", max_length=1024)
    dictionaries: list[_Dictionary] = []


class StoredGlossary(BaseModel):
    version: Literal[1] = 1
    glossary_id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    name: str = ""
    creation_time: str = Field(
        default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    )
    pairs: dict[str, dict[str, str]] = {}
    """The entries, by two language codes with a space between."""

    def terms(self, source: str, target: str) -> list[Term]:
        entries = self.pairs.get(_Pair(source_lang=source, target_lang=target).key)
        if entries is None:
            raise InputError(f"The glossary has no entries from {source} to {target}.")
        return [Term(*entry) for entry in entries.items()]

    def save(self, changes: _Changes) -> None:
        self.name = changes.name or self.name
        for each in changes.dictionaries:
            self.pairs[each.key] = self.pairs.get(each.key, {}) | each.read()
        if sum(map(len, self.pairs.values())) > MAX_ENTRIES:
            raise Refusal(413, f"A glossary holds up to {MAX_ENTRIES:,} entries.", "Split it.")
        write_bytes(_path(self.glossary_id), self.model_dump_json().encode())

    def describe(self, version: str) -> dict[str, Any]:
        """Return the glossary as that version of the API shows it. Version 2 shows one pair."""
        about = self.model_dump(include={"glossary_id", "name", "creation_time"})
        pairs = [self.describe_pair(key) for key in self.pairs]
        return about | ({"dictionaries": pairs} if version == "3" else pairs[0] | {"ready": True})

    def describe_pair(self, key: str) -> dict[str, Any]:
        source, target = key.split()
        return {"source_lang": source, "target_lang": target, "entry_count": len(self.pairs[key])}


def load(id: str) -> StoredGlossary:
    try:
        return StoredGlossary.model_validate_json(_path(id).read_bytes())
    except (OSError, ValueError):
        raise Refusal(404, "There is no such glossary.", "List them to see their ids.") from None


def _folder() -> Path:
    return home() / "glossaries"


def _path(id: str) -> Path:
    return _folder() / f"{uuid.UUID(id)}.json"


def _tsv(entries: dict[str, str]) -> str:
    return "\n".join(f"{source}\t{target}" for source, target in entries.items())


_Version = Literal["2", "3"]


@router.post("/v{version}/glossaries", status_code=201)
async def create(version: _Version, fields: Fields) -> dict[str, Any]:
    changes = _Changes.model_validate(
        fields | ({"dictionaries": [fields]} if version == "2" else {})
    )
    if not (changes.name and changes.dictionaries):
        raise InputError("A glossary needs a name and entries.", "Give both.")
    if len(list(_folder().glob("*.json"))) >= MAX_GLOSSARIES:
        raise Refusal(456, f"There are {MAX_GLOSSARIES} glossaries already.", "Delete some.")
    glossary = StoredGlossary()
    glossary.save(changes)
    return glossary.describe(version)


@router.get("/v{version}/glossaries")
def list_all(version: _Version, _: Fields) -> dict[str, Any]:
    found = []
    for path in _folder().glob("*.json"):
        with suppress(Refusal):
            found.append(load(path.stem).describe(version))
    return {"glossaries": sorted(found, key=lambda each: each["creation_time"])}


@router.get("/v{version}/glossaries/{id}")
async def describe(version: _Version, id: str, _: Fields) -> dict[str, Any]:
    return load(id).describe(version)


@router.delete("/v{version}/glossaries/{id}", status_code=204)
async def delete(version: _Version, id: str, _: Fields) -> None:
    _path(load(id).glossary_id).unlink()


@router.get("/v2/glossaries/{id}/entries")
async def entries(id: str, _: Fields) -> Response:
    first = next(iter(load(id).pairs.values()))
    return Response(_tsv(first), media_type="text/tab-separated-values")


@router.get("/v3/glossaries/{id}/entries")
async def pair_entries(id: str, fields: Fields) -> dict[str, Any]:
    pair = _Pair.model_validate(fields)
    terms = load(id).terms(pair.source_lang, pair.target_lang)
    listed = _tsv({term.source: term.target for term in terms})
    return {"dictionaries": [pair.model_dump() | {"entries": listed, "entries_format": "tsv"}]}


@router.patch("/v3/glossaries/{id}")
async def update(id: str, fields: Fields) -> dict[str, Any]:
    glossary = load(id)
    glossary.save(_Changes.model_validate(fields))
    return glossary.describe("3")


@router.put("/v3/glossaries/{id}/dictionaries")
async def replace_pair(id: str, fields: Fields) -> dict[str, Any]:
    glossary, dictionary = load(id), _Dictionary.model_validate(fields)
    glossary.pairs.pop(dictionary.key, None)
    glossary.save(_Changes(dictionaries=[dictionary]))
    return glossary.describe_pair(dictionary.key)


@router.delete("/v3/glossaries/{id}/dictionaries", status_code=204)
async def delete_pair(id: str, fields: Fields) -> None:
    glossary = load(id)
    glossary.pairs.pop(_Pair.model_validate(fields).key, None)
    if not glossary.pairs:
        raise InputError("A glossary needs one dictionary.", "Delete the glossary instead.")
    glossary.save(_Changes())
