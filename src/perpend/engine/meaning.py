"""The meaning check: the judge model says whether a text means what its source does."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from perpend.languages import Language
from perpend.models.base import CallFailed, Reply, Request
from perpend.prompts.meaning import (
    FAULT_SCHEMA,
    Compared,
    ask_fault,
    ask_verdict,
    read_fault,
    read_odds,
)
from perpend.prompts.render import Messages
from perpend.prompts.replies import without_reasoning
from perpend.types import Finding, Segment

DOUBTED_BELOW = 2.0
"""Log-odds. It lies a little under the sound texts of `benchmarks.meaning tuning`."""

_VERDICT_TOKENS = 4
_FAULT_TOKENS = 120
_RIVALS = 5


def risk_of(odds: float) -> float:
    """From 0 to 1, and a half at the threshold."""
    return (1 - math.tanh((odds - DOUBTED_BELOW) / 4)) / 2


@dataclass(frozen=True)
class MeaningCheck:
    send: Callable[[Request], Awaitable[Reply]]
    segment: Segment
    source: Language
    target: Language

    async def odds(self, text: str) -> float | None:
        """The log-odds that the meaning is kept. None when the model gave no verdict."""
        messages = ask_verdict(self._compared(text))
        reply = await self._ask("judge:meaning", messages, _VERDICT_TOKENS, rivals=_RIVALS)
        return read_odds(without_reasoning(reply.text) or "", reply.rivals)

    async def __call__(
        self, text: str, *, why: bool = True
    ) -> tuple[float | None, tuple[Finding, ...]]:
        """The risk from 0 to 1, and a finding. To say `why` a text is doubted takes a call."""
        odds = await self.odds(text)
        if odds is None:
            return None, ()
        risk = risk_of(odds)
        if odds >= DOUBTED_BELOW:
            return risk, ()
        if not why:
            return risk, (Finding("meaning", "major", "The meaning may differ."),)
        messages = ask_fault(self._compared(text))
        reply = await self._ask("judge:fault", messages, _FAULT_TOKENS, schema=FAULT_SCHEMA)
        problem, quote = read_fault(without_reasoning(reply.text) or "", text)
        where = f" at “{quote}”" if quote else ""
        message = f"The meaning may differ{where}. {problem}".strip()
        return risk, (Finding("meaning", "major", message, quote),)

    def _compared(self, text: str) -> Compared:
        return Compared.of(self.source, self.segment.shown, self.target, text)

    async def _ask(self, purpose: str, messages: Messages, cap: int, **fields: Any) -> Reply:
        try:
            return await self.send(
                Request(purpose, self.segment, self.source, self.target, messages, cap, **fields)
            )
        except CallFailed:
            return Reply("")
