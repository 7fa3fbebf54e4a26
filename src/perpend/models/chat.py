"""Reads Chat Completions bodies, whether they came over HTTP or from embedded llama.cpp.

Servers differ in what they leave out, so only a choice with some text is required.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any

from perpend.errors import SetupError, Stopped
from perpend.models.base import CallFailed, Overflow, Refused, Reply, Transient
from perpend.types import Usage

_FILTERED = re.compile(
    r"content[_ ](filter|policy|management)|responsibleai|invalid_prompt|prohibited_content"
    r"|moderation|flagged|usage polic|guardrail|'refusal'"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|(prompt|input) is too long|too many tokens"
    r"|string_above_max_length|exceeds the maximum number of tokens|request[_ ]too[_ ]large"
)
_OUTPUT_LIMIT = re.compile("output limit was reached")
# Gemini's per-minute limit also speaks of "quota", so that word alone is not final.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|credits|balance)|billing_hard_limit|credit balance is too low"
    r"|quota_exceeded|perday|specified \w+ (api )?usage limits|key limit exceeded"
)
# Gemini answers a wrong key with 400, and says in the body how long a rate limit lasts.
_WRONG_KEY = re.compile(r"api_key_invalid|api key (not valid|expired)|pass a valid api key")
_RETRY_DELAY = re.compile(r"(?:retrydelay': '|retry in )(\d{1,6}(?:\.\d+)?)s")
# OpenAI writes -9999 for a token outside the twenty likeliest.
_MOST_RIVALS = 20
_UNLIKELIEST = -20.0
_FILTER_REASONS = ("content_filter", "refusal", "safety", "prohibited_content", "recitation")


class Unreachable(Transient):
    """Nothing has ever answered at the server's address."""


class TimedOut(Transient):
    """The server took the request and did not answer in time."""


class EmptyReply(Transient):
    """The server answered, but with no text."""


class NoRoomToAnswer(EmptyReply):
    """The token cap ran out before any text, as it does when reasoning counts towards it."""


class Declined(Refused):
    """A refusal that came in place of a reply, and so was billed."""

    def __init__(self, message: str, usage: Usage) -> None:
        super().__init__(message)
        self.usage = usage


class Rejected(CallFailed):
    """The server calls the request invalid. When it says so of all of them, the set-up is wrong."""


@dataclass(frozen=True)
class Complaint:
    """An error body, whichever way the server wrapped it."""

    message: str
    param: str
    status: int
    """The HTTP status that the body names, else 0."""
    details: str
    """The whole error in lower case, for matching."""

    @property
    def wrong_key(self) -> bool:
        return bool(_WRONG_KEY.search(self.details))


def read_completion(body: Any) -> Reply:
    """The reply in a response body. An error body, a refusal or an empty reply is raised."""
    if complaint := read_complaint(body):
        raise failure(complaint, complaint.status or 500)
    choice = table(_first(table(body).get("choices")))
    message = table(choice.get("message"))
    usage = _usage(table(table(body).get("usage")))
    text = _text(message.get("content"))
    reason = str(choice.get("finish_reason")).lower()
    if complaint := read_complaint(choice):
        raise Transient(f"The reply broke off: {complaint.message}", usage=usage)
    if reason == "error":
        raise Transient("The reply broke off.", usage=usage)
    if message.get("refusal") or reason.startswith(_FILTER_REASONS):
        raise Declined(f"The model declined: {_brief(message.get('refusal') or reason)}.", usage)
    tokens = table(choice.get("logprobs")).get("content")
    return reply(text, usage, truncated=reason in {"length", "max_tokens"}, tokens=tokens)


def reply(text: str, usage: Usage, *, truncated: bool, tokens: Any = None) -> Reply:
    """A reply, unless it has no text. `tokens` are the server's list of log-probabilities."""
    if text.strip():
        # JSON can spell half a surrogate pair, which no file can hold.
        data = text.encode(errors="replace")
        scored = _token_logprobs(data, tokens)
        mean = fmean(logprob for _, logprob in scored) if scored else None
        return Reply(data.decode(), usage, truncated, mean, tokens=scored, rivals=_rivals(tokens))
    if truncated:
        raise NoRoomToAnswer("The token cap ran out before the model answered.", usage=usage)
    raise EmptyReply("The reply was empty.", usage=usage)


def read_complaint(body: Any) -> Complaint | None:
    """The error that a body holds, if any."""
    outer = table(_first(body) if isinstance(body, list) else body)
    error = outer if outer.get("object") == "error" else outer.get("error") or outer.get("detail")
    if not error:
        return None
    fields = table(error)
    code = fields.get("code")
    # OpenRouter says only "Provider returned error", and passes that provider's words on beside it.
    words = (fields.get("message") or error, table(fields.get("metadata")).get("raw"))
    return Complaint(
        message=_brief(": ".join(str(each) for each in words if each)),
        param=str(fields.get("param") or ""),
        status=code if isinstance(code, int) and 400 <= code < 600 else 0,
        details=str(error).lower(),
    )


def failure(complaint: Complaint, status: int, retry_after: float | None = None) -> Exception:
    """The exception for an error: about this request, this moment, or every request."""
    said = f"{complaint.message} (HTTP {status})."
    if status == 402 or _NO_CREDIT.search(complaint.details):
        return Stopped(
            f"The provider's quota or credit is spent: {said}",
            hint="Top it up or wait, then run the same command; finished work is kept.",
        )
    # OpenAI also answers 429 to a request that is larger than a whole minute's allowance.
    if status == 429 and "request too large" not in complaint.details:
        if retry_after is None and (delay := _RETRY_DELAY.search(complaint.details)):
            retry_after = float(delay[1])
        return Transient(said, retry_after=retry_after, rate_limited=True)
    if status == 413 or _TOO_LONG.search(complaint.details):
        return Overflow(said)
    if _OUTPUT_LIMIT.search(complaint.details):
        return NoRoomToAnswer("The token cap ran out before the model answered.")
    # OpenRouter answers 404 when the account's own guardrails rule out every provider.
    if status != 404 and _FILTERED.search(complaint.details):
        return Refused(f"A content filter declined it: {said}")
    if status in {408, 409, 425} or status >= 500:
        return Transient(said, retry_after=retry_after)
    if status in {400, 422}:
        return Rejected(said)
    return SetupError(said)


def count(value: Any) -> int:
    """A token count as a server reported it. Anything else is 0."""
    return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0


def _token_logprobs(text: bytes, tokens: Any) -> tuple[tuple[int, float], ...]:
    """The tokens that spell `text`. A list that is malformed or spells another text gives none."""
    try:
        pieces = [bytes(list(each.get("bytes") or each["token"].encode())) for each in tokens]
        ends = accumulate(map(len, pieces), initial=-b"".join(pieces).index(text))
        spans = zip(pairwise(ends), (float(each["logprob"]) for each in tokens), strict=True)
        return tuple(
            (end, max(_UNLIKELIEST, min(logprob, 0.0)))
            for (start, end), logprob in spans
            if end > 0 and start < len(text)
        )
    except (TypeError, ValueError, KeyError, AttributeError):
        return ()


def _rivals(tokens: Any) -> tuple[tuple[str, float], ...]:
    try:
        first = next(each for each in tokens if any(map(str.isalpha, each["token"])))
        return tuple(
            (str(each["token"]), max(_UNLIKELIEST, min(float(each["logprob"]), 0.0)))
            for each in first["top_logprobs"][:_MOST_RIVALS]
        )
    except (TypeError, ValueError, KeyError, StopIteration):
        return ()


def _usage(usage: Mapping[str, Any]) -> Usage:
    prompt = count(usage.get("prompt_tokens"))
    cached = count(table(usage.get("prompt_tokens_details")).get("cached_tokens"))
    completion = count(usage.get("completion_tokens"))
    reasoning = count(table(usage.get("completion_tokens_details")).get("reasoning_tokens"))
    # Some servers bill reasoning outside `completion_tokens`; the total still shows it.
    output = max(
        completion + (reasoning if reasoning > completion else 0),
        count(usage.get("total_tokens")) - prompt,
    )
    return Usage(1, prompt, output, min(cached, prompt), max(reasoning, output - completion))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(table(part).get("text")) for part in content)
    return content if isinstance(content, str) else ""


def table(value: Any) -> Mapping[str, Any]:
    """A JSON object. Anything else is an empty one."""
    return value if isinstance(value, dict) else {}


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else None


def _brief(message: object) -> str:
    """A server's words on one line, with nothing that a terminal would obey."""
    words = "".join(c if c.isprintable() else " " for c in str(message)[:300])
    return " ".join(words.split()).rstrip(".")
