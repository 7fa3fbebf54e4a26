"""The shapes in which our own API answers about a review."""

from typing import Literal

from pydantic import BaseModel, Field

from perpend.server.schemas import Candidate, Named, Verdict
from perpend.text.diffs import Change
from perpend.types import Area, Example, Knowledge, Term


class Row(Verdict):
    at: int = Field(description="Its place among the segments, from 0.")
    status: Literal["failed", "flagged", "ok", "approved"]
    number: int = Field(description="A cue's in its file, else its id, else its count from 1.")
    place: str = Field(description="Its times, page, cell or key, or the heading above it.")
    start: float | None = Field(description="When a cue begins, in seconds.")
    by: str = Field(description="A model, `memory`, `person` or `found`.")
    reviewed: bool = Field(description="A model has read it again.")
    choices: list[str] = Field(description="The candidates' texts, any draft and rewrite first.")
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


class Page(BaseModel):
    number: int
    areas: list[Area] = Field(description="Empty for a slide, whose picture marks the segment.")
    bilingual: bool = Field(description="The output has the source on its left half.")


class Revised(BaseModel):
    opening: str = Field(description="A change is on disk after a save under the same opening.")
    revision: int = Field(description="Grows with each change, within one opening.")


class Detail(Row, Revised):
    rewrite: list[tuple[Change, str]] | None = Field(description="From the draft to its rewrite.")
    note: str
    knowledge: Knowledge
    terms: list[Term] = Field(description="Those that the model was given.")
    examples: list[Example] = Field(description="The people's translations that it was shown.")
    reasons: list[str]
    candidates: list[ComparedCandidate]
    history: list[Version]
    screen: OnScreen | None
    page: Page | None


class State(Revised):
    notices: list[str]
    takes_instructions: bool
    last_change: float | None = Field(description="When the change to undo was made.")
    last_group: str = Field(description="Its group, which other files may share.")
    rows: list[Row]


class Sheet(State):
    file: str
    edition: str
    name: str
    source: Named
    target: Named
    glossary: str | None = Field(description="The same for files that share one.")


class Redone(State):
    glossary: str
    lacking: list[int] = Field(description="The rows that hold the term, and still do not use it.")


class Rival(BaseModel):
    target: str
    uses: int


class Learnt(Rival):
    source: str
    occurrences: int
    firm: bool
    by_person: bool
    rivals: list[Rival]


class RowInFile(BaseModel):
    file: str
    at: int


class ChangedTerm(BaseModel):
    source: str
    old: str
    new: str
    rows: list[RowInFile] = Field(description="Those that still have the old wording.")


class Terms(BaseModel):
    glossary: str
    terms: list[Term]


class Files(BaseModel):
    files: list[str]
    notices: list[str]
