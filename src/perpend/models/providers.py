"""Chat Completions over HTTP: one model class, and a profile of each provider."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import SplitResult

from perpend.errors import SetupError
from perpend.models.addresses import Access
from perpend.models.base import Connection, Reply, Request, estimate_tokens
from perpend.models.batch_apis import OpenAiBatches
from perpend.models.chat import read_completion
from perpend.models.http import Endpoint, parse_url
from perpend.models.remote import RemoteModel, wants_logprobs, with_cache_mark

_CAPS = ("max_tokens", "max_completion_tokens")
_NO_EFFORT = {"reasoning_effort": "none"}
_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_CACHED_FROM = 1024
"""Tokens. No provider caches a shorter start of a prompt."""
# Google advises against lowering it from Gemini 3 on, since the model may then loop.
_WARY_OF_TEMPERATURE = re.compile(r"gemini-[3-9]")
# What llama-server and vLLM take to stop thinking.
_OWN_SERVER_QUIET = _NO_EFFORT | {"chat_template_kwargs": {"enable_thinking": False}}


@dataclass(frozen=True)
class Profile:
    kind: str
    key_variable: str
    url_variable: str
    url: str
    """Empty where each customer has an address of their own."""
    domains: tuple[str, ...]
    cap: str = "max_tokens"
    quiet: Mapping[str, Any] = field(default_factory=dict)
    """Fields that turn reasoning off. The strategies do their own deliberating."""
    schemas: bool = True
    logprobs: bool = False
    cache_mark: Mapping[str, Any] = field(default_factory=dict)

    def hosts(self, url: SplitResult) -> bool:
        return any(f".{url.hostname}".endswith(f".{domain}") for domain in self.domains)


OPENAI = Profile(
    "openai",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "https://api.openai.com/v1",
    ("openai.com",),
    cache_mark=_BREAKPOINT,
    cap="max_completion_tokens",
    quiet=_NO_EFFORT,
    logprobs=True,
)
AZURE = Profile(
    "azure",
    "AZURE_OPENAI_API_KEY",
    "AZURE_OPENAI_ENDPOINT",
    "",
    ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
    cache_mark=_BREAKPOINT,
    cap="max_completion_tokens",
    quiet=_NO_EFFORT,
    logprobs=True,
)
ANTHROPIC = Profile(
    "anthropic",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "https://api.anthropic.com/v1",
    ("anthropic.com",),
    schemas=False,
)
GEMINI = Profile(
    "gemini",
    "GEMINI_API_KEY",
    "GEMINI_BASE_URL",
    "https://generativelanguage.googleapis.com/v1beta/openai",
    ("generativelanguage.googleapis.com",),
    quiet=_NO_EFFORT,
)
OPENROUTER = Profile(
    "openrouter",
    "OPENROUTER_API_KEY",
    "OPENROUTER_BASE_URL",
    "https://openrouter.ai/api/v1",
    ("openrouter.ai",),
    cache_mark={"cache_control": {"type": "ephemeral"}},
    quiet={"reasoning": {"enabled": False}},
)
PROFILES = (OPENAI, AZURE, ANTHROPIC, GEMINI, OPENROUTER)


class Provider(RemoteModel):
    packs = True

    def __init__(self, profile: Profile, name: str, connection: Connection) -> None:
        url = base_url(profile, connection)
        host = next((each for each in PROFILES if each.hosts(url)), None)
        # A provider's host gets its own key and fields, whichever name led to it.
        self._profile = host or profile
        self._unknown_server = host is None and profile is OPENAI
        self._access = access(self._profile, url, connection)
        key = self._access.key
        self._key_missing = bool(host and not key)
        endpoint = Endpoint(
            url,
            "/chat/completions",
            _authorization(self._profile, key),
            connection.timeout,
        )
        super().__init__(profile.kind, name, endpoint)
        self.batches = OpenAiBatches(endpoint) if self._profile is OPENAI else None
        self.concurrency = connection.concurrency or self.concurrency
        self.context = connection.context

    async def complete(self, request: Request) -> Reply:
        # Checked this late so that --dry-run, cached runs and fallback chains need no key.
        if self._key_missing:
            raise SetupError(
                f"{self.name} needs a key.", hint=f"Set {self._profile.key_variable} to it."
            )
        return await super().complete(request)

    def _body(self, request: Request, cap: int | None) -> dict[str, Any]:
        profile = self._profile
        body: dict[str, Any] = {
            "model": self._served_name,
            "messages": request.messages,
            "temperature": request.temperature,
        }
        if _WARY_OF_TEMPERATURE.search(self._served_name):
            del body["temperature"]
        prefix = self._stable_prefix(request)
        shared = "".join(turn["content"] for turn in prefix)
        if (
            profile.cache_mark
            and not self._unknown_server
            and estimate_tokens(shared) >= _CACHED_FROM
        ):
            mark = profile.cache_mark
            body["messages"] = with_cache_mark(request.messages, len(prefix), mark, self._refused)
            if "prompt_cache_breakpoint" in profile.cache_mark:
                body["prompt_cache_key"] = hashlib.sha256(shared.encode()).hexdigest()[:32]
        names = _CAPS if self._unknown_server else (profile.cap, *_CAPS)
        if cap and (name := next((name for name in names if name not in self._refused), None)):
            body[name] = cap
        if request.schema and profile.schemas:
            schema = {"name": "reply", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if profile.logprobs and wants_logprobs(request):
            body |= {"logprobs": True} | (
                {"top_logprobs": request.rivals} if request.rivals else {}
            )
        if not self._unknown_server:
            body |= profile.quiet
        elif self._headroom:  # It gets the fewest fields until it shows that it reasons.
            body |= _OWN_SERVER_QUIET
        return body

    def _read(self, body: Any) -> Reply:
        return read_completion(body)

    def _hint(self, status: int) -> str:
        if status == 404 and self._profile is OPENROUTER:
            return "Check the model's name, and your account's privacy and guardrail settings."
        if status in {401, 403}:
            return self._access.hint
        return "Check the model's name and the base URL, which usually ends in /v1."


def base_url(profile: Profile, connection: Connection) -> SplitResult:
    given = connection.base_url or os.environ.get(profile.url_variable) or profile.url
    if not given:
        raise SetupError(
            f"{profile.kind} needs the address of your resource.",
            hint=f"Set {profile.url_variable}, or give --base-url.",
        )
    url = parse_url(given)
    path = url.path.removesuffix("/chat/completions")
    # These two are set to a bare host for their makers' own libraries.
    if profile is AZURE and path in {"", "/openai"}:
        path = "/openai/v1"
    elif profile is ANTHROPIC and not path.endswith("/v1"):
        path += "/v1"
    return url._replace(path=path)


def access(profile: Profile, url: SplitResult, connection: Connection) -> Access:
    own = os.environ.get(profile.url_variable) or profile.url
    variables = profile.key_variable, profile.url_variable
    return Access(connection.base_url, url, lambda: parse_url(own) if own else None, *variables)


def _authorization(profile: Profile, key: str) -> dict[str, str]:
    if not key:
        return {}
    return {"api-key": key} if profile is AZURE else {"Authorization": f"Bearer {key}"}


openai = partial(Provider, OPENAI)
azure = partial(Provider, AZURE)
gemini = partial(Provider, GEMINI)
openrouter = partial(Provider, OPENROUTER)
