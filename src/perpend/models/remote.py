"""A chat model behind HTTP, which learns what its server accepts."""

import re
from abc import abstractmethod
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import takewhile
from typing import Any

from perpend.errors import InputError, SetupError
from perpend.models.base import Message, Model, Overflow, Reply, Request, Transient, estimate_tokens
from perpend.models.batch_apis import BatchApi
from perpend.models.chat import (
    Complaint,
    EmptyReply,
    NoRoomToAnswer,
    Rejected,
    as_count,
    as_mapping,
    classify_error,
    read_complaint,
)
from perpend.models.http import Endpoint, Response

HEADROOM_STEPS = (0, 2048, 8192, 32768)
"""Tokens added to the cap for a model whose reasoning counts towards it."""

_FEW_TOKENS = 16
_MOST_PREFIXES = 256

# How complaints name each optional field, where not by its own name. `system` is the role.
_OPTIONAL = {
    "temperature": "temperature",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_completion_tokens",
    "response_format": "response_format|schema",
    "logprobs": "logprob",
    "top_logprobs": "logprob",
    "format": "format|schema",
    "chat_template_kwargs": "chat_template_kwargs",
    # Gemini's models that must reason say no more than that some argument is invalid.
    "reasoning_effort": "reasoning|thinking|contains an invalid argument",
    "reasoning": "reasoning|thinking",
    "think": "think",
    "thinking": "thinking",
    "effort": "effort",
    "output_config": "output_config(?!\\.)",
    "cache_control": "cache_control",
    "prompt_cache_key": "prompt_cache_key",
    "prompt_cache_breakpoint": "prompt_cache_breakpoint",
    "system": r"system (role|message|instruction|prompt)|'system'|developer instruction",
}
# Dropping a refused value would leave the provider's default, which reasons at length.
_NEXT_LEAST: dict[str, tuple[object, ...]] = {
    "reasoning_effort": ("none", "minimal", "low"),
    "reasoning": ({"enabled": False}, {"effort": "minimal"}, {"effort": "low"}),
    # Some Claude models that refuse `disabled` take this, and without tools it is the same.
    "thinking": ({"type": "disabled"}, {"type": "between_tools"}),
}


class Outdated(Exception):
    """The server has refused a field since this body was written. Nothing was sent."""


class RemoteModel(Model):
    """The base of chat models behind HTTP. Subclasses write a body and read the reply."""

    batches: BatchApi | None = None
    _schema_field = "response_format"

    def __init__(self, kind: str, name: str, endpoint: Endpoint) -> None:
        if not name:
            raise InputError(f"{kind} needs a model's name.", hint=f"Write --model {kind}:NAME.")
        self.name = f"{kind}:{name}"
        self._served_name = name
        self._endpoint = endpoint
        self._refused: set[str] = set()
        self._headroom = 0
        self._understood = False
        self.post = self._post
        """How a body goes out. A batch can take its place."""
        self.on_cache_write: Callable[[int], None] = lambda tokens: None
        """Hears how many prompt tokens a call wrote to the provider's cache."""
        self._prefixes: dict[tuple[str, str], Sequence[Message]] = {}

    @abstractmethod
    def _body(self, request: Request, cap: int | None) -> dict[str, Any]:
        """Every field that might help. Those that the server has refused are taken out later."""

    @abstractmethod
    def _read(self, body: Any) -> Reply: ...

    @abstractmethod
    def _hint(self, status: int) -> str:
        """What to do about an error that every request would meet."""

    async def complete(self, request: Request) -> Reply:
        headroom = self._headroom
        try:
            reply = await self._complete_within(request, headroom)
            if headroom < HEADROOM_STEPS[-1] and _cut_by_reasoning(reply, request):
                raise NoRoomToAnswer("Reasoning used up the token cap.", usage=reply.usage)
        except NoRoomToAnswer:
            wider = next((step for step in HEADROOM_STEPS if step > headroom), headroom)
            self._headroom = max(self._headroom, wider)
            raise
        except EmptyReply:
            if request.schema:  # LM Studio answers some schemas with nothing.
                self._refused.add(self._schema_field)
            raise
        return reply

    def fingerprint(self, request: Request) -> object:
        return [self._endpoint.shown, super().fingerprint(request)]

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    async def _post(self, request: Request, body: Mapping[str, Any]) -> Response:
        return await self._endpoint.post(body)

    def _stable_prefix(self, request: Request) -> Sequence[Message]:
        """Return the first turns, as far as all requests of this kind have had them in common.

        A provider bills a write to its cache whether or not it is ever read.
        """
        turns = request.messages[:-1]
        if not turns:
            return ()
        if len(self._prefixes) > _MOST_PREFIXES:
            self._prefixes.clear()
        kind = request.purpose, turns[0]["content"]
        pairs = zip(turns, self._prefixes.get(kind, turns), strict=False)
        self._prefixes[kind] = [own for own, _ in takewhile(lambda both: both[0] == both[1], pairs)]
        return self._prefixes[kind]

    def _least_reasoning(self, field: str) -> object:
        """Return the value for the least reasoning that is not refused yet, or None."""
        return next((v for v in _NEXT_LEAST[field] if f"{field}={v}" not in self._refused), None)

    def _without_refused_fields(self, body: dict[str, Any]) -> dict[str, Any]:
        for field in body.keys() & _NEXT_LEAST.keys():
            body[field] = self._least_reasoning(field)
        return {k: v for k, v in body.items() if k not in self._refused and v is not None}

    async def _complete_within(self, request: Request, headroom: int) -> Reply:
        try:
            return await self._negotiate(request, request.max_tokens + headroom)
        except Overflow:
            if not headroom:
                raise
        # The headroom may be what did not fit. With no cap, the context is the limit.
        return await self._negotiate(request, None)

    async def _negotiate(self, request: Request, cap: int | None) -> Reply:
        """Send the request, and again without each field that is refused. Refusals are free."""
        while True:
            body = self._without_refused_fields(self._body(request, cap))
            if "system" in self._refused:
                body["messages"] = _without_system_role(request.messages)
            try:
                response = await self.post(request, body)
            except Outdated:
                continue
            complaint = read_complaint(response.body)
            if response.status == 200 and response.body is not None and not complaint:
                self._understood = True
                if written := _cache_writes(response.body):
                    self.on_cache_write(written)
                return self._read(response.body)
            error = self._failure(response, complaint)
            field = complaint and _field_named(complaint, body)
            # OpenAI forbids log-probabilities of its reasoning models with 403.
            if not field or not (isinstance(error, Rejected) or field.endswith("logprobs")):
                raise error
            field = f"{field}={body[field]}" if field in _NEXT_LEAST else field
            self._refused |= {"logprobs", "top_logprobs"} if "logprobs" in field else {field}

    def _failure(self, response: Response, complaint: Complaint | None) -> Exception:
        status = response.status
        if status == 400 and complaint and complaint.wrong_key:
            return SetupError(f"{self.name}: {complaint.message}.", self._hint(401))
        if status == 200 and complaint:
            status = complaint.status or 500
        elif status == 200 and self._understood:
            return Transient("The response was not JSON.")
        unexplained = Complaint(f"{self._endpoint.shown} gave no completion", "", status, "")
        error = classify_error(complaint or unexplained, status, response.retry_after)
        if isinstance(error, SetupError):
            return SetupError(f"{self.name}: {error.message}", self._hint(status))
        return error


def wants_logprobs(request: Request) -> bool:
    """Return whether to ask for log-probabilities: for passages, samples and verdicts.

    A lone draft does not, so that its request has the fewest fields.
    """
    return request.purpose == "pack" or request.sample > 0 or request.rivals > 0


def with_cache_mark(
    messages: Sequence[Message], shared: int, mark: Mapping[str, Any], refused: Container[str]
) -> list[dict[str, Any]]:
    """Return the turns, with a mark for the provider's cache after the first `shared` of them."""
    turns: list[dict[str, Any]] = [dict(each) for each in messages]
    if shared and not any(name in refused for name in mark):
        last = turns[shared - 1]
        last["content"] = [{"type": "text", "text": last["content"], **mark}]
    return turns


def _cache_writes(body: Any) -> int:
    """Return the prompt tokens written to the cache, under Anthropic's name or OpenAI's."""
    usage = as_mapping(as_mapping(body).get("usage"))
    details = as_mapping(usage.get("prompt_tokens_details"))
    return as_count(usage.get("cache_creation_input_tokens") or details.get("cache_write_tokens"))


def _field_named(complaint: Complaint, body: dict[str, Any]) -> str | None:
    """The optional field of `body` that a complaint is about: the first that it names."""
    turns = body["messages"]
    contents = [body.get("system"), *(turn["content"] for turn in turns)]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    sent = {*body, *body.get("output_config", ()), *(turn["role"] for turn in turns)}.union(*parts)
    said = f"{complaint.param} {complaint.message}".lower()
    named = [
        (found.start(), field)
        for field, pattern in _OPTIONAL.items()
        if field in sent and (found := re.search(pattern, said))
    ]
    return min(named)[1] if named else None


def _without_system_role(messages: tuple[Message, ...]) -> list[Message]:
    rules = [message["content"] for message in messages if message["role"] == "system"]
    first, *rest = (message for message in messages if message["role"] != "system")
    return [{"role": first["role"], "content": "\n\n".join([*rules, first["content"]])}, *rest]


def _cut_by_reasoning(reply: Reply, request: Request) -> bool:
    if not reply.truncated:
        return False
    inline = reply.text.lstrip().startswith("<think>") and "<think>" not in request.segment.text
    visible = reply.usage.output_tokens - reply.usage.reasoning_tokens
    # Some providers bill thoughts as output without saying so. Then the text is far too short.
    unseen = visible >= request.max_tokens > 2 * estimate_tokens(reply.text) + _FEW_TOKENS
    return inline or unseen or (reply.usage.reasoning_tokens > 0 and visible < request.max_tokens)
