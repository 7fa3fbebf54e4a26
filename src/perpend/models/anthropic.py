"""Claude through the Messages API, which has schemas and a prompt cache."""

from typing import Any

from perpend.errors import SetupError
from perpend.models.base import Connection, Model, Overflow, Reply, Request
from perpend.models.batch_apis import AnthropicBatches
from perpend.models.chat import Declined, EmptyReply, as_count, as_mapping, make_reply
from perpend.models.http import Endpoint
from perpend.models.providers import ANTHROPIC, PROFILES, Provider, access, base_url
from perpend.models.remote import RemoteModel, with_cache_mark
from perpend.types import Usage

_VERSION = "2023-06-01"
_USUAL_CAP = 4096
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


class Claude(RemoteModel):
    packs = True
    _schema_field = "format"

    def __init__(self, name: str, connection: Connection) -> None:
        url = base_url(ANTHROPIC, connection)
        self._access = access(ANTHROPIC, url, connection)
        key = self._access.key
        self._key_missing = ANTHROPIC.hosts(url) and not key
        headers = {"x-api-key": key} if key else {}
        endpoint = Endpoint(url, "/messages", headers, connection.timeout)
        endpoint.plain_headers["anthropic-version"] = _VERSION
        super().__init__("anthropic", name, endpoint)
        self.batches = AnthropicBatches(endpoint)
        self.concurrency = connection.concurrency or self.concurrency
        self.context = connection.context

    async def complete(self, request: Request) -> Reply:
        if self._key_missing:
            hint = f"Set {ANTHROPIC.key_variable} to it."
            raise SetupError(f"{self.name} needs a key.", hint)
        return await super().complete(request)

    def fingerprint(self, request: Request) -> object:
        """Return the cache key's data. Stored replies are under the Chat Completions address."""
        address = self._endpoint.shown.removesuffix("/messages") + "/chat/completions"
        return [address, Model.fingerprint(self, request)]

    def _body(self, request: Request, cap: int | None) -> dict[str, Any]:
        shared = len(self._stable_prefix(request))
        turns = with_cache_mark(request.messages, shared, _CACHE_MARK, self._refused)
        output: dict[str, Any] = {}
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        if self._least_reasoning("thinking") is None:  # It must think, so it is to think little.
            output["effort"] = "low"
        optional = {
            "system": next((turn["content"] for turn in turns if turn["role"] == "system"), ""),
            "output_config": {k: v for k, v in output.items() if k not in self._refused},
        }
        return {
            "model": self._served_name,
            "max_tokens": cap or _USUAL_CAP,
            "messages": [turn for turn in turns if turn["role"] != "system"],
            "temperature": request.temperature,
            "thinking": {"type": "disabled"},
        } | {name: value for name, value in optional.items() if value}

    def _read(self, body: Any) -> Reply:
        used, reason = (
            as_mapping(as_mapping(body).get("usage")),
            as_mapping(body).get("stop_reason"),
        )
        fresh, written, cached = (
            as_count(used.get(f"{kind}input_tokens"))
            for kind in ("", "cache_creation_", "cache_read_")
        )
        thought = as_count(as_mapping(used.get("output_tokens_details")).get("thinking_tokens"))
        usage = Usage(
            1, fresh + written + cached, as_count(used.get("output_tokens")), cached, thought
        )
        if reason == "refusal":
            raise Declined("The model declined.", usage)
        if reason == "model_context_window_exceeded":
            raise Overflow("The reply ran into the end of the context.")
        if reason == "schema_enforcement_failed":  # Anthropic says to discard such a reply.
            raise EmptyReply("The reply did not keep to its schema.", usage=usage)
        blocks = as_mapping(body).get("content")
        texts = (
            as_mapping(each).get("text") for each in (blocks if isinstance(blocks, list) else ())
        )
        text = "".join(each for each in texts if isinstance(each, str))
        return make_reply(text, usage, truncated=reason == "max_tokens")

    def _hint(self, status: int) -> str:
        if status in {401, 403}:
            return self._access.hint
        return "Check the model's name. A base URL must serve Anthropic's Messages API."


def anthropic(name: str, connection: Connection) -> Model:
    """Return a Claude model, or a Chat Completions one if the host is another provider's."""
    url = base_url(ANTHROPIC, connection)
    elsewhere = any(each.hosts(url) for each in PROFILES if each is not ANTHROPIC)
    return Provider(ANTHROPIC, name, connection) if elsewhere else Claude(name, connection)
