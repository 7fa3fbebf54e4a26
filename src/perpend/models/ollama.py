"""Ollama through its native API, the only one that can set the context and forbid truncation."""

import os
from typing import Any
from urllib.parse import SplitResult

from perpend.models.addresses import Access, without_mark
from perpend.models.base import Connection, Overflow, Reply, Request, estimate_tokens
from perpend.models.chat import as_count, as_mapping, make_reply
from perpend.models.http import Endpoint, parse_url
from perpend.models.remote import RemoteModel, wants_logprobs
from perpend.types import Usage

DEFAULT_CONTEXT = 8192
_PORT = 11434


class Ollama(RemoteModel):
    packs = True
    context: int

    def __init__(self, name: str, connection: Connection) -> None:
        own = os.environ.get("OLLAMA_HOST") or "127.0.0.1"
        url = _parse_host(without_mark(connection.base_url) or own)
        variables = "OLLAMA_API_KEY", "OLLAMA_HOST"
        self._access = Access(connection.base_url, url, lambda: _parse_host(own), *variables)
        key = self._access.key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__("ollama", name, Endpoint(url, "/api/chat", headers, connection.timeout))
        # Ollama serves one call at a time by default, and a queue there counts as a timeout here.
        self.concurrency = connection.concurrency or 2
        self.context = connection.context or DEFAULT_CONTEXT

    async def complete(self, request: Request) -> Reply:
        # Older servers ignore `truncate`, so what may not fit is never sent.
        prompt = sum(estimate_tokens(message["content"]) for message in request.messages)
        if prompt + request.max_tokens > self.context:
            raise Overflow(f"The prompt and its reply may exceed the context of {self.context}.")
        return await super().complete(request)

    def _body(self, request: Request, cap: int | None) -> dict[str, Any]:
        options = {
            "num_ctx": self.context,
            "num_predict": min(cap or self.context, self.context),
            "temperature": request.temperature,
            "seed": request.sample,
        }
        wanted = {"format": request.schema, "top_logprobs": request.rivals}
        return {
            "model": self._served_name,
            "messages": request.messages,
            "options": options,
            "stream": False,
            "think": False,
            "logprobs": wants_logprobs(request),
            "truncate": False,
            "shift": False,
        } | {name: value for name, value in wanted.items() if value}

    def _read(self, body: Any) -> Reply:
        answer = as_mapping(body)
        message = as_mapping(answer.get("message"))
        output = as_count(answer.get("eval_count"))
        thinking = message.get("thinking")
        reasoning = min(estimate_tokens(str(thinking)), output) if thinking else 0
        usage = Usage(1, as_count(answer.get("prompt_eval_count")), output, 0, reasoning)
        text = str(message.get("content") or "")
        cut = answer.get("done_reason") == "length"
        return make_reply(text, usage, truncated=cut, tokens=answer.get("logprobs"))

    def _hint(self, status: int) -> str:
        if status in {401, 403}:
            return f"{self._access.hint} Or run `ollama signin`."
        if status == 404:
            return f"Fetch the model with `ollama pull {self._served_name}`."
        return "Check OLLAMA_HOST or --base-url."


def _parse_host(given: str) -> SplitResult:
    """Return the server's URL. As in Ollama's command, a bare host means http and its port."""
    url = parse_url(given if "://" in given else f"http://{given}")
    if "://" not in given and url.port is None:
        url = url._replace(netloc=f"{url.netloc}:{_PORT}")
    return url._replace(path=url.path.removesuffix("/v1").removesuffix("/api"))


ollama = Ollama
