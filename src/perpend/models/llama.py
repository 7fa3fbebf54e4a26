"""Chat models on embedded llama.cpp, and `gguf:`, which names any."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from perpend.errors import InputError, SetupError
from perpend.languages import Language
from perpend.models.base import (
    CallFailed,
    Connection,
    Message,
    Model,
    Overflow,
    Reply,
    Request,
    Transient,
)
from perpend.models.chat import EmptyReply, read_completion
from perpend.models.llama_server import NO_DATE, LlamaServer, json_grammar
from perpend.models.llama_slots import SharedSlots
from perpend.models.local import DOWNLOAD_HINT, Lazy, cores, file_identity
from perpend.system.downloads import fetch
from perpend.types import Usage

DEFAULT_CONTEXT = 4096

_MOST_SLOTS = 8
# A few cores are kept busy by four calls, and more only delay the first results.
_FEW_SLOTS = 4
# Every slot's context is held in memory, so a longer context gets fewer slots.
_ALL_CONTEXTS = _MOST_SLOTS * DEFAULT_CONTEXT
_ON_HUB = re.compile(r"(\w[\w.-]*/[\w.-]+)/(.+\.gguf)", re.IGNORECASE)
_FIRST_SHARD = re.compile(r"(.+)-00001-of-(\d{5})\.gguf")


class Llama(Model):
    """Any GGUF, with its own chat template and thinking off."""

    # Far more than the slots: each slot picks, among the waiting calls, one that suits it.
    concurrency = 128
    packs = True
    context: int

    def __init__(
        self, name: str, identity: object, file: Callable[[], Path], connection: Connection
    ) -> None:
        self.name = name
        self.context = connection.context or DEFAULT_CONTEXT
        self._identity = identity
        fitting = max(1, _ALL_CONTEXTS // self.context)

        def load() -> SharedSlots:
            count = min(_MOST_SLOTS, fitting, connection.concurrency or max(_FEW_SLOTS, cores()))
            return SharedSlots(LlamaServer(file(), self.context, count), count)

        self._slots = Lazy(load)

    def fingerprint(self, request: Request) -> object:
        return [self._identity, self.body(request)]

    def body(self, request: Request) -> dict[str, Any]:
        """The request as llama.cpp's server takes it."""
        body: dict[str, Any] = {
            "messages": list(request.messages),
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "seed": request.sample,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if request.schema:
            schema = {"name": "reply", "schema": dict(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.rivals:
            body["top_logprobs"] = request.rivals
        return body

    async def complete(self, request: Request) -> Reply:
        slots = await self._slots.get()
        body = self.body(request)
        if body.pop("response_format", None):
            body["grammar"] = json_grammar(request.schema)
        if slots.server.dates_itself:
            body["messages"] = _without_date(request.messages)
        response, computed = await slots.chat(body | {"logprobs": True}, request.progress)
        reply = _read_reply(response)
        used = reply.usage
        if reply.truncated and used.output_tokens < body["max_tokens"]:
            raise Overflow(f"The reply ran into the end of the context, at {used.tokens} tokens.")
        # A prefix that was computed for this very call was not in the cache.
        return replace(
            reply, usage=replace(used, cached_tokens=max(used.cached_tokens - computed, 0))
        )

    async def aclose(self) -> None:
        if slots := self._slots.take():
            await slots.server.aclose()


class TranslateGemma(Llama):
    """A model whose template takes two language codes and the text, and no instruction."""

    chat = packs = False

    def follows(self, purpose: str) -> bool:
        return purpose == "draft"

    def admit(self, source: Language, target: Language, task: str) -> None:
        if task != "translate":
            raise SetupError(f"{self.name} only translates.", "Use a chat model for this task.")

    def body(self, request: Request) -> dict[str, Any]:
        codes = {"source_lang_code": request.source.tag, "target_lang_code": request.target.tag}
        turn = {"role": "user", "content": request.segment.text}
        return super().body(request) | {"messages": [turn], "chat_template_kwargs": codes}


def gguf(argument: str, connection: Connection) -> Model:
    name, path = f"gguf:{argument}", Path(argument).expanduser()
    kind = TranslateGemma if re.search("translate.?gemma", argument, re.IGNORECASE) else Llama
    if path.is_file():
        return kind(name, file_identity(path), lambda: path, connection)
    if _ON_HUB.fullmatch(argument):
        return kind(name, argument, lambda: download(argument, connection), connection)
    raise InputError(
        f"{argument!r} is not a file, nor the name of one on the hub.",
        hint="Use gguf:PATH or gguf:OWNER/REPOSITORY/FILE.gguf.",
    )


def download(place: str, connection: Connection) -> Path:
    owner, repository, first = place.split("/", 2)
    names = [first]
    if shards := _FIRST_SHARD.fullmatch(first):
        numbers = range(2, int(shards[2]) + 1)
        names += [f"{shards[1]}-{number:05}-of-{shards[2]}.gguf" for number in numbers]
    repo = f"{owner}/{repository}"
    paths = [fetch(repo, name, connection.notify, hint=DOWNLOAD_HINT) for name in names]
    return paths[0]


def _without_date(messages: Sequence[Message]) -> list[Message]:
    """Return the messages with the switch that stops SmolLM3 from adding today's date.

    Its template otherwise adds 60 tokens to each prompt.
    """
    rules = [message["content"] for message in messages if message["role"] == "system"]
    turns = [message for message in messages if message["role"] != "system"]
    return [{"role": "system", "content": " ".join([*rules, NO_DATE])}, *turns]


def _read_reply(response: Any) -> Reply:
    """Return the response's reply. Nothing is retried, since the same request would fail again."""
    try:
        return read_completion(response)
    except EmptyReply as empty:
        truncated = response["choices"][0]["finish_reason"] == "length"
        return Reply("", empty.usage or Usage(calls=1), truncated)
    except Transient as error:
        raise CallFailed(f"llama.cpp failed: {error}") from None
