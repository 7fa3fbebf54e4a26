"""What checks and scorers see, and what they provide."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from perpend.languages import Language
from perpend.masks import Masked
from perpend.types import Candidate, Finding, Knowledge, Term


@dataclass(frozen=True, slots=True)
class Pair:
    """A source and one translation or rewrite of it.

    Each side has its own masks, numbered on its own: compare `Mask.shown`, not tokens.
    """

    source: Masked
    target: Masked
    source_lang: Language
    target_lang: Language
    knowledge: Knowledge = Knowledge()
    """What the prompt held, and so what may have leaked."""
    terms: tuple[Term, ...] = ()
    """The user's glossary entries that occur in the source."""
    truncated: bool = False
    """The token cap ended the reply."""
    plural: str = ""
    """The CLDR category when this is one plural form, which may leave its count out."""
    formality: str = ""
    """`formal` or `informal`, where the file's form of address is settled."""
    logprob: float | None = None
    """The mean over the tokens of the model that wrote it, where it tells."""
    staying: frozenset[str] = frozenset()
    """The source's words, case-folded, that people's translations leave as they are."""

    @property
    def same_language(self) -> bool:
        """Whether this is a rewrite, or a move between variants such as en-US and en-GB."""
        return self.source_lang.code == self.target_lang.code

    @property
    def rewrite(self) -> bool:
        """Whether both sides have exactly the same language, so the length is free to change."""
        return self.source_lang == self.target_lang


Check = Callable[[Pair], Iterable[Finding]]
"""An entry point in `perpend.checks`. Its name there is the id in its findings."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What the judge model wrote, and the mean log-probability of its tokens where it tells."""

    text: str
    logprob: float | None = None
    rivals: tuple[tuple[str, float], ...] = ()
    """The likeliest tokens in the place of its first word, where they were asked for."""


@dataclass(frozen=True, slots=True)
class Pool:
    """The candidates for one source."""

    source: Masked
    candidates: tuple[Masked, ...]
    source_lang: Language
    target_lang: Language
    reference: str | None = None
    ask: Callable[[Sequence[str]], Awaitable[int | None]] | None = None
    """Puts the single-choice question to the judge model. None is an unreadable answer."""
    faithful: bool = False
    """Score as the paper does, with no refinement. The selector sets it."""
    drafts: tuple[Candidate, ...] = ()
    """The candidates in full, with origin, findings and log-probability."""
    query: Callable[[str, int], Awaitable[Answer | None]] | None = None
    """Puts any prompt to the judge model, with a cap on its tokens. None is a call that failed."""
    verify: Callable[[str], Awaitable[float | None]] | None = None
    """The judge model's log-odds that a text means what the source does. None is no answer."""


class Scorer(Protocol):
    """Scores candidates; higher is better.

    An entry point in `perpend.scorers` is a factory, `(argument: str) -> Scorer | Estimator`,
    where the argument is what follows the colon in `--select NAME:ARGUMENT`. A scorer may have
    a `spread`, as an estimator has; without one, each pool's own deviation is used.
    """

    async def score(self, pools: Sequence[Pool]) -> list[list[float]]: ...


class Estimator(ABC):
    """A scorer that rates each translation alone with a heavy model.

    The selector batches its calls, runs them off the event loop and caches them by `signature`.
    """

    signature: str
    """Names the weights and settings."""
    spread: float = 1.0
    """The typical standard deviation among drafts of one source, to weigh it in a combination."""

    @abstractmethod
    def predict(self, sources: Sequence[str], translations: Sequence[str]) -> list[float]:
        """Return one score for each row; higher is better. Weights load on the first call."""

    @abstractmethod
    def risk(self, score: float) -> float:
        """Return the score on a scale from 0 (fine) to 1 (needs a look)."""


class Store(Protocol):
    """Where scores are cached."""

    def get(self, key: str) -> Any | None: ...

    def put(self, key: str, value: Any) -> None: ...
