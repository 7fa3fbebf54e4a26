"""A passage, and what a method can ask for on its behalf."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from perpend.languages import Language
from perpend.prompts.render import NO_GUIDE, Guide, Prompts, Query
from perpend.prompts.shots import Shot
from perpend.quality.base import Answer
from perpend.text.remask import portable, remask
from perpend.types import Candidate, Example, Knowledge, Segment, Usage

Aspect = Literal["keywords", "topics", "demonstration"]
ASPECTS: tuple[Aspect, ...] = ("keywords", "topics", "demonstration")


@dataclass(frozen=True, slots=True)
class Choice:
    """A strategy's answer: the winner, and every candidate it stood against."""

    best: Candidate
    candidates: tuple[Candidate, ...]

    @classmethod
    def only(cls, candidate: Candidate) -> "Choice":
        return cls(candidate, (candidate,))


@dataclass(slots=True, eq=False)
class Trace:
    """What was spent on a segment, mined for it and decided about it, over all its tries."""

    usage: Usage = field(default_factory=Usage)
    reused: Usage = field(default_factory=Usage)
    knowledge: Knowledge = field(default_factory=Knowledge)
    replies: dict[str, str] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """One segment of a passage, ready for the model."""

    segment: Segment
    sent: Segment
    """The segment as prompts show it. The papers and their recordings know no masks."""
    guide: Guide = NO_GUIDE
    draft: str | None = None
    """The user's own draft."""
    reference: str | None = None
    accepted: frozenset[str] = frozenset()
    fresh: bool = False
    """The cache is not read."""
    trace: Trace = field(default_factory=Trace)

    def masked(self, draft: str) -> str:
        """A draft as a prompt should show it: with the masks that the source has there."""
        return portable(self.sent, remask(self.sent, draft))

    def explain(self, reason: str) -> None:
        self.trace.reasons.append(reason)


Passage = Sequence[Line]


class MethodOptions(Protocol):
    """The settings that methods read."""

    @property
    def faithful(self) -> bool: ...
    @property
    def translates(self) -> bool: ...
    @property
    def effort(self) -> str: ...
    @property
    def select(self) -> str: ...
    @property
    def detection(self) -> str: ...
    @property
    def candidate(self) -> str: ...
    @property
    def skip_checks(self) -> Sequence[str]: ...


class PassageRun(Protocol):
    """A job's access to the models. Cache, budget and checks are behind it.

    A call that fails gives empty knowledge, no answer, or a candidate that is not `usable`.
    """

    source: Language
    target: Language
    options: MethodOptions
    prompts: Prompts
    chat: bool
    """The translator reads prompts."""
    review_form: Literal["passage", "verdicts"] | None
    """How the judge reviews: a passage at once, or a verdict for each line. None if it cannot."""

    def follows(self, purpose: str) -> bool: ...

    def examples(self, line: Line, usual: int) -> Sequence[Shot]:
        """The user's or built-in examples, `usual` unless --shots is set; then near matches."""

    async def mine(self, passage: Passage, *aspects: str) -> list[Knowledge]:
        """Each line's knowledge of these aspects. A passage is mined in one call."""

    async def draft(
        self,
        passage: Passage,
        origin: str = "baseline",
        knowledge: Sequence[Knowledge] = (),
        sample: int = 0,
    ) -> list[Candidate]:
        """A draft of each line, from one call. Samples count from 1, and are warm."""

    async def generate(
        self,
        line: Line,
        purpose: str,
        question: str,
        *,
        origin: str = "",
        system: str = "",
        shots: Sequence[Example] = (),
        read: Callable[[str], tuple[str, str]] | None = None,
        spare_tokens: int = 0,
    ) -> Candidate:
        """The answer to any question, checked as a draft. See `Run.generate`."""

    async def judge(
        self,
        passage: Passage,
        query: Callable[[Passage], Query],
        split: Callable[[Passage, str], Sequence[str | None]] | None = None,
    ) -> list[Answer | None]:
        """The judge's answer for each line. `split` takes a reply about several lines apart."""

    def check(self, line: Line, origin: str, text: str) -> Candidate:
        """A text that the judge wrote, as a checked candidate."""

    async def estimates(self, line: Line, candidate: Candidate) -> list[float]: ...

    async def select(
        self, line: Line, candidates: Iterable[Candidate | None], usual: str = "default"
    ) -> Choice: ...


Method = Callable[[Passage, PassageRun], Awaitable[Sequence[Choice]]]
