"""What every model provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from perpend.languages import Language
from perpend.types import Knowledge, Segment, Term, Usage

_BILLIONS = re.compile(r"(?<![\d.x])(\d{1,4}(?:\.\d+)?)b(?![a-z\d])", re.I)
_SMALL_NAMES = re.compile(r"smol|tiny|\bphi|^default$", re.I)
_LARGE_FROM = 14
_SHORT_CONTEXT = 8192


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Request:
    """One call. A chat model reads `messages`; other models read the fields before it."""

    purpose: str
    """`draft`, `draft:keywords|topics|demonstration|all`, `mine:keywords|topics|demonstration`,
    `mine:json`, `mine:document`, `dtg`, `again`, `mine:cast`, `repair`, `pack`, `judge`, or
    `judge:review|compare|meaning|refine`."""
    segment: Segment
    source: Language
    target: Language
    messages: tuple[Message, ...]
    """Few-shot turns come first and are the same for all segments; only the last one varies."""
    max_tokens: int
    knowledge: Knowledge = Knowledge()
    sample: int = 0
    """Tells apart requests that are otherwise equal. Samples count from 1."""
    temperature: float = 0.0
    schema: Mapping[str, Any] | None = None
    """A JSON schema to hold the reply to, where the backend can."""
    task: str = "translate"
    instruction: str = ""
    """A rewriting task in one sentence, for models that take no messages."""
    terms: tuple[Term, ...] = ()
    """The user's glossary terms, which bind. Those in `knowledge` only guide."""
    rivals: int = 0
    """How many of the likeliest first words to report, where the backend can."""
    progress: Callable[[int], None] = field(default=lambda tokens: None, compare=False)
    """Hears how many tokens are read and written so far, from a backend that can tell."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    usage: Usage = Usage(calls=1)
    truncated: bool = False
    """The token cap ended it."""
    logprob: float | None = None
    """Mean log-probability of its tokens, where the backend gives it at no cost."""
    model: str = ""
    """Set by the gateway: the model of the chain that answered."""
    cached: bool = False
    """Set by the gateway: `usage` was spent earlier, or by an identical request in flight."""
    tokens: tuple[tuple[int, float], ...] = ()
    """Where each token ends in the UTF-8 of `text`, and its log-probability. Not cached."""
    rivals: tuple[tuple[str, float], ...] = ()
    """The likeliest tokens in the place of its first word, each with its log-probability."""


class CallFailed(Exception):
    """This request has no answer, and asking again will not help. Others may succeed."""


class Refused(CallFailed):
    """A content filter or the model declined it."""


class Overflow(CallFailed):
    """The prompt and its reply do not fit the model's context."""


class Transient(Exception):
    """The call may succeed later: a rate limit, a timeout, a server error, an empty reply."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        rate_limited: bool = False,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.rate_limited = rate_limited
        self.usage = usage
        """What the failed attempt was billed, if anything."""


@dataclass(frozen=True)
class Connection:
    """The user's settings that a model's factory may need."""

    base_url: str | None = None
    concurrency: int | None = None
    context: int | None = None
    timeout: float = 120.0
    notify: Callable[[str], None] = lambda message: None
    """Tells the user something, such as the start of a download."""


class Model(ABC):
    """A backend. Creating one is cheap: weights and connections wait for the first call.

    An entry point in `perpend.models` is a factory, `(argument: str, Connection) -> Model`, where
    the argument is what follows the colon in `--model NAME:ARGUMENT`.
    """

    name: str
    """As the user would write it in `--model`."""
    chat: bool = True
    """Reads `Request.messages`, and so follows instructions, examples and context."""
    packs: bool = False
    """Gains from several segments in one request."""
    cacheable: bool = True
    recorded: bool = False
    """Replies are found by row: segments go unmasked and whole, and nothing is asked twice."""
    skipped_checks: frozenset[str] = frozenset()
    concurrency: int = 8
    """How many calls it wants in flight."""
    context: int | None = None
    """Tokens of prompt and reply together, where known."""
    languages: tuple[str, ...] = ()
    """The codes of the languages that its makers list, if they are few. Others get a warning."""

    @property
    def small(self) -> bool:
        """Whether the model needs short passages, and one verdict at a time to review them.

        A size in its name decides, such as `8b`. Otherwise a short context does.
        """
        sizes = [float(each) for each in _BILLIONS.findall(self.name)]
        if sizes:
            return max(sizes) < _LARGE_FROM
        short = self.context is not None and self.context <= _SHORT_CONTEXT
        return short or not self.chat or bool(_SMALL_NAMES.search(self.name))

    def follows(self, purpose: str) -> bool:
        """Return whether the model can answer requests of this purpose at all."""
        return True

    def admit(self, source: Language, target: Language, task: str) -> None:  # noqa: B027
        """Raise `SetupError`, with a hint, for a language pair or task that it cannot do."""

    def fingerprint(self, request: Request) -> object:
        """Everything that shapes the reply, as JSON data, for the cache key. Never a secret."""
        shape = (request.max_tokens, request.temperature, request.sample, request.schema)
        return [self.name, request.messages, *shape]

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Return the reply from one attempt, with no retry.

        Raises `CallFailed` or `Transient` about this request, `SetupError` when no request can
        succeed (a wrong key or name), and `Stopped` when a quota is spent.
        """

    async def aclose(self) -> None:  # noqa: B027
        """Free weights and connections."""


def estimate_tokens(text: str) -> int:
    """Return a generous token count from UTF-8 bytes, which track tokens across scripts."""
    return len(text.encode(errors="replace")) // 3 + 1
