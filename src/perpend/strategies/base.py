"""What a strategy is, and what it can ask for."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

from perpend.languages import Language
from perpend.prompts.shots import Shot
from perpend.types import Candidate, Example, Knowledge, Segment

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


class Run(Protocol):
    """One segment's access to the models. Cache, retries, budget and checks are behind it.

    A call that fails gives empty knowledge, or a candidate that is not `usable`.
    """

    source: Language
    target: Language
    faithful: bool
    """Make the paper's calls, all of them and no others."""
    effort: str
    given_draft: str | None
    """The user's own draft of this segment."""
    text: str
    """The segment as a prompt should show it."""
    wording: Mapping[str, Any]
    """The task's `instruction`, `input`, `output` and `noun`, with the languages filled in."""
    chat: bool
    """The model reads prompts. Others translate, and know only `draft`, `sample` and `mine`."""

    async def generate(
        self,
        purpose: str,
        question: str,
        *,
        origin: str = "",
        system: str = "",
        shots: Sequence[Example] = (),
        read: Callable[[str], tuple[str, str]] | None = None,
        spare_tokens: int = 0,
    ) -> Candidate:
        """The general step: put a question to the model, and check its answer as a draft.

        The user's glossary and instructions, and the segment's context, go in front of it. `shots`
        are earlier questions and answers; the first ones are dropped if not all fit. `read` takes
        a reply apart into an error type and the text, and `spare_tokens` make room for the former.
        """

    def render(self, template: str, shot: Shot | None = None, **values: Any) -> str:
        """A built-in template, filled with the task's wording and the segment, or else a shot."""

    def examples(self, usual: int) -> Sequence[Shot]:
        """The user's or built-in examples, `usual` unless --shots is set; then near matches."""

    def masked(self, draft: str) -> str:
        """A draft as a prompt should show it: with the masks that the source has there."""

    def option(self, name: str) -> Any:
        """The value of one of the job's settings, such as `detection`."""

    def follows(self, purpose: str) -> bool:
        """Whether the model can answer requests of this purpose."""

    async def mine(self, aspect: Aspect | Literal["json"]) -> Knowledge:
        """Mine one aspect, or with `json` all three in one call. A passage is mined once."""

    async def draft(self, origin: str = "baseline", knowledge: Knowledge = ...) -> Candidate:
        """Draft at temperature 0. The origin of a MAPS draft is its aspect, or `three-in-one`."""

    async def sample(
        self, number: int, knowledge: Knowledge = ..., *, alone: bool = False
    ) -> Candidate:
        """Draft at temperature 0.3. Each number, from 1, is another sample.

        With `alone`, the segment has a request of its own, outside its passage.
        """

    async def deliberate(self, flawed: str | None = None) -> Candidate:
        """DTG's exchange about `flawed`, or about the candidate that the options name."""

    async def again(self, previous: Candidate) -> Candidate:
        """Show a draft and ask for a better one."""

    async def readdress(self, previous: Candidate) -> Candidate:
        """The same draft, put into the form of address that its file has."""

    async def ask(self, prompt: str, origin: str = "custom") -> Candidate:
        """`generate`, with nothing but a prompt of your own."""

    async def estimates(self, candidate: Candidate) -> list[float]:
        """The risk, 0 to 1, that each quality estimator among the scorers sees in it."""

    async def select(
        self, candidates: Iterable[Candidate | None], usual: str = "default"
    ) -> Choice:
        """Pick with the user's selector, or if they named none, with `usual`. None is skipped."""

    def explain(self, reason: str) -> None:
        """Add a sentence to the result's `reasons`."""


Strategy = Callable[[Segment, Run], Awaitable[Choice]]
"""An entry point in `perpend.strategies`."""

_S = TypeVar("_S", bound=Strategy)


def needs(
    *purposes: str,
    takes_draft: bool = True,
    surveys: bool = False,
    published: bool = True,
    verifies: bool = False,
) -> Callable[[_S], _S]:
    """Declare what a strategy needs, so that a job that cannot work is refused up front.

    `purposes` are the kinds of request that a model must follow. Without `takes_draft`, --draft is
    refused. With `surveys`, a long file is mined for its topics and terms first. Only a strategy
    that is `published` can run with --faithful. With `verifies`, a translation that the model was
    unsure of gets the meaning check.
    """

    def mark(strategy: _S) -> _S:
        strategy.__dict__.update(needs=purposes, takes_draft=takes_draft, surveys=surveys)
        strategy.__dict__.update(published=published, verifies=verifies)
        return strategy

    return mark
