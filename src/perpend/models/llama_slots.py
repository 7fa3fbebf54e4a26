"""Shares llama.cpp's slots among calls so that each few-shot prefix is computed once.

Left to itself the server computes a prefix again in every slot, which costs more than batching
gains. Here the first call computes it and saves the slot, and the others restore that.
"""

import asyncio
import hashlib
import json
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from perpend.models.llama_server import LlamaServer

_MOST_PREFIXES = 12
# How often a call lets later ones that suit a slot better go first.
_PATIENCE = 64
_END_OF_PREFIX = "\ue000"


class _Prompt(NamedTuple):
    prefix: str = ""
    """A digest of all messages but the last. Empty when there are none."""
    last: str = ""

    def shared_with(self, other: "_Prompt") -> int:
        """The characters with which both last messages start, or -1 if the prefixes differ."""
        if self.prefix != other.prefix:
            return -1
        return sum(takewhile(bool, map(eq, self.last, other.last)))


@dataclass(slots=True)
class _Slot:
    number: int
    prompt: _Prompt = field(default_factory=_Prompt)
    """What it is working on, or last did."""
    busy: bool = False


@dataclass(slots=True)
class _Waiter:
    prompt: _Prompt
    turn: asyncio.Future[tuple[_Slot, str]]
    passed: int = 0


@dataclass(slots=True)
class _Prefix:
    computing: asyncio.Lock = field(default_factory=asyncio.Lock)
    saved: bool = False


class SharedSlots:
    def __init__(self, server: LlamaServer, count: int) -> None:
        self.server = server
        self._slots = [_Slot(number) for number in range(count)]
        self._waiting: list[_Waiter] = []
        self._prefixes: OrderedDict[str, _Prefix] = OrderedDict()

    async def chat(
        self, body: Mapping[str, Any], progress: Callable[[int], None]
    ) -> tuple[Any, int]:
        """The response to a Chat Completions body, and the tokens computed ahead of it."""
        *shots, last = body["messages"]
        prefix = hashlib.sha256(json.dumps(shots).encode()).hexdigest() if shots else ""
        slot, held = await self._acquire(_Prompt(prefix, last["content"]))
        try:
            computed = await self._load(slot, prefix, body) if prefix not in {"", held} else 0
            return await self.server.chat({**body, "id_slot": slot.number}, progress), computed
        finally:
            self._release(slot)

    async def _acquire(self, prompt: _Prompt) -> tuple[_Slot, str]:
        """Wait for a slot, and return it with the prefix that it holds."""
        if free := [slot for slot in self._slots if not slot.busy]:
            return _occupy(max(free, key=lambda slot: slot.prompt.shared_with(prompt)), prompt)
        waiter = _Waiter(prompt, asyncio.get_running_loop().create_future())
        self._waiting.append(waiter)
        try:
            return await waiter.turn
        except asyncio.CancelledError:
            if not waiter.turn.cancelled():
                self._release(waiter.turn.result()[0])
            raise

    def _release(self, slot: _Slot) -> None:
        """Pass the slot to the waiting call that can keep the most of what it holds."""
        slot.busy = False
        waiting = self._waiting = [waiter for waiter in self._waiting if not waiter.turn.done()]
        if not waiting:
            return
        busy = [other.prompt for other in self._slots if other.busy]

        def gain(waiter: _Waiter) -> int:
            """Return how much of the prompt this slot holds, or less if a busy one has more."""
            here = slot.prompt.shared_with(waiter.prompt)
            there = max((other.shared_with(waiter.prompt) for other in busy), default=0)
            return here if here >= there or 2 * there < len(waiter.prompt.last) else -there

        best = max(waiting, key=gain)
        waiting[0].passed += 1
        chosen = waiting[0] if waiting[0].passed > _PATIENCE else best
        chosen.turn.set_result(_occupy(slot, chosen.prompt))

    async def _load(self, slot: _Slot, name: str, body: Mapping[str, Any]) -> int:
        """Put the prefix into the slot. Should that fail, the call itself computes it."""
        prefix = self._prefixes.setdefault(name, _Prefix())
        self._prefixes.move_to_end(name)
        if len(self._prefixes) > _MOST_PREFIXES:
            (self.server.folder / self._prefixes.popitem(last=False)[0]).unlink(missing_ok=True)
        route, file = f"/slots/{slot.number}?action=", {"filename": name}
        async with prefix.computing:
            if not prefix.saved:
                computed = await self._compute(slot, body)
                prefix.saved = computed > 0 and "error" not in await self.server.post(
                    route + "save", file
                )
                return computed
        await self.server.post(route + "restore", file)
        return 0

    async def _compute(self, slot: _Slot, body: Mapping[str, Any]) -> int:
        """Compute the prefix and no more: a sliding window, once saved, cannot be wound back."""
        messages = [*body["messages"][:-1], {"role": "user", "content": _END_OF_PREFIX}]
        rendered = await self.server.post("/apply-template", {**body, "messages": messages})
        prompt = rendered.get("prompt", "").rpartition(_END_OF_PREFIX)[0].rstrip(" ")
        call = {"prompt": prompt, "n_predict": 0, "id_slot": slot.number}
        # A restored slot holds only its last window, which would pass for the start of this one.
        await self.server.post(f"/slots/{slot.number}?action=erase", {})
        done = await self.server.post("/completion", call) if prompt else {}
        return int(done.get("timings", {}).get("prompt_n", 0))


def _occupy(slot: _Slot, prompt: _Prompt) -> tuple[_Slot, str]:
    held, slot.prompt, slot.busy = slot.prompt.prefix, prompt, True
    return slot, held
