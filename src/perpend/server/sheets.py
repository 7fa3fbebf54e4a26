"""The shapes in which our own API answers about a review."""

from typing import Literal

from pydantic import BaseModel, Field

from perpend.diffs import Change
from perpend.server.schemas import Candidate, Named, Verdict
from perpend.types import Knowledge, Term


class Row(Verdict):
    at: int = Field(description="Its place among the segments, from 0.")
    status: Literal["failed", "flagged", "ok", "approved"]
    place: str = Field(description="Its time, its key, or the heading above it.")
    plural: str = Field(description="Its category, if it is a plural form.")
    codes: list[str] = Field(description="The placeholders and tags in its texts.")


class ComparedCandidate(Candidate):
    diff: list[tuple[Change, str]]


class Version(BaseModel):
    text: str
    by: str
    action: str = Field("", description="Empty for a text that no review wrote.")
    time: float | None = None
    undone: bool = False


class Line(BaseModel):
    text: str
    length: float


class OnScreen(BaseModel):
    lines: list[Line]
    max_length: int
    seconds: float
    speed: float | None = Field(description="Characters a second.")
    max_speed: float | None


class Taken(BaseModel):
    opening: str = Field(description="A change is on disk after a save under the same opening.")


class Detail(Row, Taken):
    by: str
    note: str
    knowledge: Knowledge
    reasons: list[str]
    candidates: list[ComparedCandidate]
    history: list[Version]
    screen: OnScreen | None


class State(Taken):
    notices: list[str]
    last_change: float | None = Field(description="When the change to undo was made.")


class Sheet(State):
    file: str
    edition: str
    name: str
    source: Named
    target: Named
    takes_instructions: bool
    glossary: str | None = Field(description="The same for files that share one.")
    rows: list[Row]


class Changed(Taken):
    rows: list[Row]


class Redone(Changed):
    glossary: str


class Terms(BaseModel):
    glossary: str
    terms: list[Term]


class Files(BaseModel):
    files: list[str]
    notices: list[str]
