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
        raise classify_error(complaint, complaint.status or 500)
    choice = as_mapping(_first(as_mapping(body).get("choices")))
    message = as_mapping(choice.get("message"))
    usage = _usage(as_mapping(as_mapping(body).get("usage")))
    text = _text(message.get("content"))
    reason = str(choice.get("finish_reason")).lower()
    if complaint := read_complaint(choice):
        raise Transient(f"The reply broke off: {complaint.message}", usage=usage)
    if reason == "error":
        raise Transient("The reply broke off.", usage=usage)
    if message.get("refusal") or reason.startswith(_FILTER_REASONS):
        raise Declined(
            f"The model declined: {_printable_line(message.get('refusal') or reason)}.", usage
        )
    tokens = as_mapping(choice.get("logprobs")).get("content")
    return make_reply(text, usage, truncated=reason in {"length", "max_tokens"}, tokens=tokens)


def make_reply(text: str, usage: Usage, *, truncated: bool, tokens: Any = None) -> Reply:
    """Return a reply, or raise if it has no text. `tokens` are the server's log-probabilities."""
    if text.strip():
        # JSON can spell half a surrogate pair, which no file can hold.
        data = text.encode(errors="replace")
        scored = _token_logprobs(data, tokens)
        mean = fmean(logprob for _, logprob in scored) if scored else None
        return Reply(
            data.decode(),
            usage,
            truncated,
            mean,
            tokens=scored,
            rivals=_first_word_alternatives(tokens),
        )
    if truncated:
        raise NoRoomToAnswer("The token cap ran out before the model answered.", usage=usage)
    raise EmptyReply("The reply was empty.", usage=usage)


def read_complaint(body: Any) -> Complaint | None:
    """The error that a body holds, if any."""
    outer = as_mapping(_first(body) if isinstance(body, list) else body)
    error = outer if outer.get("object") == "error" else outer.get("error") or outer.get("detail")
    if not error:
        return None
    fields = as_mapping(error)
    code = fields.get("code")
    # OpenRouter says only "Provider returned error", and passes that provider's words on beside it.
    words = (fields.get("message") or error, as_mapping(fields.get("metadata")).get("raw"))
    return Complaint(
        message=_printable_line(": ".join(str(each) for each in words if each)),
        param=str(fields.get("param") or ""),
        status=code if isinstance(code, int) and 400 <= code < 600 else 0,
        details=str(error).lower(),
    )


def classify_error(
    complaint: Complaint, status: int, retry_after: float | None = None
) -> Exception:
    """Return the exception that fits: for this request, for now only, or for every request."""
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


def as_count(value: Any) -> int:
    """Return a token count that a server reported, or 0 if the value is no such count."""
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


def _first_word_alternatives(tokens: Any) -> tuple[tuple[str, float], ...]:
    try:
        first = next(each for each in tokens if any(map(str.isalpha, each["token"])))
        return tuple(
            (str(each["token"]), max(_UNLIKELIEST, min(float(each["logprob"]), 0.0)))
            for each in first["top_logprobs"][:_MOST_RIVALS]
        )
    except (TypeError, ValueError, KeyError, StopIteration):
        return ()


def _usage(usage: Mapping[str, Any]) -> Usage:
    prompt = as_count(usage.get("prompt_tokens"))
    cached = as_count(as_mapping(usage.get("prompt_tokens_details")).get("cached_tokens"))
    completion = as_count(usage.get("completion_tokens"))
    reasoning = as_count(as_mapping(usage.get("completion_tokens_details")).get("reasoning_tokens"))
    # Some servers bill reasoning outside `completion_tokens`; the total still shows it.
    output = max(
        completion + (reasoning if reasoning > completion else 0),
        as_count(usage.get("total_tokens")) - prompt,
    )
    return Usage(1, prompt, output, min(cached, prompt), max(reasoning, output - completion))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(as_mapping(part).get("text")) for part in content)
    return content if isinstance(content, str) else ""


def as_mapping(value: Any) -> Mapping[str, Any]:
    """Return the value if it is a JSON object, or else an empty one."""
    return value if isinstance(value, dict) else {}


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else None


def _printable_line(message: object) -> str:
    """A server's words on one line, with nothing that a terminal would obey."""
    words = "".join(c if c.isprintable() else " " for c in str(message)[:300])
    return " ".join(words.split()).rstrip(".")
