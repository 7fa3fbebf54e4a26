"""The values that pass between the parts of perpend."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, dataclass, field
from typing import Any, Literal

from perpend.masks import Masked

Severity = Literal["minor", "major", "critical"]
Status = Literal["ok", "flagged", "failed", "kept"]

REVIEW_CHECKS = ("meaning", "question")
"""The ids of the review's findings, which no check of form can find again."""


@dataclass(frozen=True, slots=True)
class Screen:
    """How a cue is shown."""

    seconds: float
    lines: tuple[str, ...]
    rows: int
    """Its lines, counting only the breaks that have a meaning, as between two speakers."""
    speed: float
    line_length: int
    """The user's limits. 0 is what is usual for the language."""
    broken: Callable[[Masked], tuple[str, ...]] = field(compare=False, repr=False)
    """The lines that another text would take."""
    start: float = field(default=0.0, compare=False)
    number: int = field(default=0, compare=False)
    """The one that its file gives it, or else its count among the cues, from 1."""


@dataclass(frozen=True, slots=True)
class Area:
    """A box on a page, in shares of the page's width and height, from its top left."""

    page: int
    """From 1."""
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Segment(Masked):
    """One unit of work: a sentence, paragraph, cue or catalog string, already masked."""

    id: str = "0"
    """Unique in its file: a catalog's key, else the position counted from 0."""
    key: str = ""
    """The name that a catalog gives it, where that is not its text."""
    role: str = ""
    """What it is in a document, such as `heading`, `button` or `image description`."""
    speaker: str = ""
    place: str = ""
    """Where a person finds it, such as `page 3`, `slide 2` or `Costs!B4`."""
    areas: tuple[Area, ...] = field(default=(), compare=False)
    """Where it stands in a PDF or a picture. A paragraph that runs on has several."""
    note: str = ""
    """What the file's comments say about it. It is prose, for a model or a person."""
    plural: str = ""
    """The CLDR category when this is one plural form, which may leave its count out."""
    plural_group: str = ""
    """What the forms of one plural share."""
    existing: Masked | None = None
    """A translation that the file already holds, with masks of its own."""
    max_length: int = 0
    """The most characters that its place can show. 0 is no limit."""
    room: Callable[[Masked], int] | None = field(default=None, compare=False, repr=False)
    """Sets a text in its place, in the real font: how many characters fit, or 0 if all do."""
    screen: Screen | None = None
    findings: "tuple[Finding, ...]" = ()
    """Doubts about the source that only its reader knows. They pass to the result."""

    def limit_for(self, text: Masked) -> int:
        """The most characters of this text that its place can show. 0 is no limit."""
        return self.room(text) if self.room else self.max_length

    @property
    def description(self) -> str:
        """Its key, role, speaker and note, a line each."""
        key = f"Key: {self.key}" if self.key else ""
        speaker = f"spoken by {self.speaker}" if self.speaker else ""
        return "\n".join(filter(None, (key, self.role, speaker, self.note)))


@dataclass(frozen=True, slots=True)
class Finding:
    """A check's complaint. `critical` is certainly unusable; `major` is doubt, and flags."""

    check: str
    severity: Severity
    message: str
    quote: str = ""
    """The words of the translation or source that it points at, if any."""
    accepted: bool = False
    """A person has seen it and let it stand, which made it minor."""


def status_of(findings: Iterable[Finding]) -> Status:
    severities = {finding.severity for finding in findings}
    return "failed" if "critical" in severities else "flagged" if "major" in severities else "ok"


@dataclass(frozen=True, slots=True)
class Term:
    """A word or phrase and its translation. They are equal when it must stay as it is."""

    source: str
    target: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Example:
    """An input and the output wanted for it."""

    source: str
    target: str


@dataclass(frozen=True, slots=True)
class Knowledge:
    """What MAPS mines before it drafts. An aspect that is missing or unusable is empty."""

    keywords: tuple[Term, ...] = ()
    topics: tuple[str, ...] = ()
    demonstration: Example | None = None

    def __bool__(self) -> bool:
        return bool(self.keywords or self.topics or self.demonstration)

    def only(self, aspect: str) -> "Knowledge":
        return Knowledge(**{aspect: getattr(self, aspect)})

    def __or__(self, other: "Knowledge") -> "Knowledge":
        return Knowledge(
            self.keywords or other.keywords,
            self.topics or other.topics,
            self.demonstration or other.demonstration,
        )


@dataclass(frozen=True, slots=True)
class Usage:
    """What calls consumed. Cached tokens are part of the input, reasoning of the output."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
        )

    def shares(self, count: int) -> "list[Usage]":
        """Whole-number parts that add up to it."""
        totals = astuple(self)
        return [Usage(*(n // count + (at < n % count) for n in totals)) for at in range(count)]

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True, slots=True)
class Candidate:
    """One draft, checked."""

    origin: str
    masked: Masked
    findings: tuple[Finding, ...] = ()
    score: float | None = None
    error_type: str = ""
    """The error that DTG named before it wrote this draft."""
    model: str = ""
    logprob: float | None = None
    """Mean log-probability of its tokens, where the model reports it."""
    meaning_risk: float | None = None
    """The review's doubt about it, 0 to 1. None if it was not reviewed."""

    @property
    def text(self) -> str:
        return self.masked.shown

    @property
    def usable(self) -> bool:
        return all(finding.severity != "critical" for finding in self.findings)

    @property
    def doubts(self) -> tuple[Finding, ...]:
        """What the checks of form would have a review mend."""
        return tuple(
            each
            for each in self.findings
            if each.severity == "major" or (each.check == "terms" and not each.accepted)
            if each.check not in REVIEW_CHECKS
        )

    def checks(self, *severities: Severity) -> set[str]:
        """The ids of its findings of these severities."""
        return {each.check for each in self.findings if each.severity in severities}


@dataclass(frozen=True, slots=True)
class Result:
    """What became of one segment."""

    segment: Segment
    lang: str
    status: Status
    masked: Masked | None
    """What goes into the file. None when the segment failed."""
    findings: tuple[Finding, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    knowledge: Knowledge = Knowledge()
    origin: str = ""
    """The chosen candidate's origin; for a kept segment, where its text came from."""
    reasons: tuple[str, ...] = ()
    """Why the segment was escalated, retried or split, and why its text won."""
    error_type: str = ""
    model: str = ""
    risk: float = 0.0
    usage: Usage = Usage()
    """Calls made in this run."""
    reused: Usage = Usage()
    """Calls answered from the cache, at what they first cost."""
    replies: dict[str, str] = field(default_factory=dict)
    """The model's mining replies as it wrote them, by purpose."""
    file: str | None = None
    meaning_risk: float | None = None
    """The review's doubt about this text, 0 to 1. None if this run did not review it."""
    reviewed: bool = False
    """A model has read this text again, beside its source."""
    terms: tuple[Term, ...] = ()
    examples: tuple[Example, ...] = ()
    """The terms and the people's translations that the brief held for this segment."""

    @property
    def id(self) -> str:
        return self.segment.id

    @property
    def source(self) -> str:
        return self.segment.shown

    @property
    def text(self) -> str:
        """The translation or rewrite. Empty when the segment failed."""
        return self.masked.shown if self.masked else ""

    def as_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {
            "file": self.file,
            "lang": self.lang,
            "id": self.id,
            "source": self.source,
            "text": self.text,
            "status": self.status,
            "findings": [asdict(finding) for finding in self.findings],
            "candidates": [
                {
                    "origin": c.origin,
                    "text": c.text,
                    "score": c.score,
                    "logprob": c.logprob,
                    "error_type": c.error_type,
                    "findings": [asdict(finding) for finding in c.findings],
                }
                for c in self.candidates
            ],
            "knowledge": asdict(self.knowledge),
            "usage": asdict(self.usage),
            "reused": asdict(self.reused),
            "origin": self.origin,
            "reasons": list(self.reasons),
            "error_type": self.error_type,
            "model": self.model,
            "risk": self.risk,
            "meaning_risk": self.meaning_risk,
            "reviewed": self.reviewed,
            "terms": [asdict(term) for term in self.terms],
            "examples": [asdict(example) for example in self.examples],
        }
