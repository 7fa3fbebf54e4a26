"""The pairwise model judge of DTG: which of two outputs is more coherent and faithful."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from perpend.engine.services import Services
from perpend.errors import SetupError
from perpend.evaluation.datasets import DataRow
from perpend.evaluation.metrics import Score
from perpend.evaluation.results import interval_text
from perpend.languages import Language
from perpend.models.base import CallFailed, Request
from perpend.prompts.render import Prompts
from perpend.prompts.replies import read_choice, without_reasoning
from perpend.prompts.task import load_task
from perpend.types import Segment

Verdict = Literal["won", "lost", "split", "same", "unreadable"]
VERDICTS: tuple[Verdict, ...] = ("won", "lost", "split", "same", "unreadable")

_POINTS = {"won": 100.0, "lost": 0.0}
_EVEN = 50.0
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Judgment:
    """A row is won or lost only if the judge says so in both orders."""

    verdicts: Sequence[Verdict]
    signature: str

    @property
    def counts(self) -> dict[Verdict, int]:
        counts = Counter(self.verdicts)
        return {verdict: counts[verdict] for verdict in VERDICTS}

    @property
    def score(self) -> Score:
        """The share of rows won, with every undecided row as half a win. 50 is even."""
        points = [_POINTS.get(verdict, _EVEN) for verdict in self.verdicts]
        return Score(fmean(points), self.signature, points)

    @property
    def lead(self) -> str:
        """How far the score is above 50, with its interval and t-test."""
        ours, even = self.score, Score(_EVEN, self.signature, [_EVEN] * len(self.verdicts))
        return interval_text(ours.interval(even), ours.p_value(even))


class PairwiseJudge:
    def __init__(
        self, services: Services, task: str | Path, source: Language, target: Language
    ) -> None:
        self._gateway, self._task, self._languages = services.judge, task, (source, target)
        self._prompts: dict[str, Prompts] = {}
        if not any(model.follows("judge") for model in self._gateway.models):
            raise SetupError(
                f"{self._gateway.model.name} cannot judge.", "Name a chat model with --judge."
            )

    async def __call__(
        self, rows: Sequence[DataRow], outputs: Sequence[str], others: Sequence[str]
    ) -> Judgment:
        """Return the verdicts, at two calls for each row where the texts differ."""
        sides = list(zip(rows, outputs, others, strict=True))
        verdicts: list[Verdict] = []
        for at in range(0, len(sides), _ROWS_AT_ONCE):
            batch = sides[at : at + _ROWS_AT_ONCE]
            verdicts += await asyncio.gather(*(self._verdict(*each) for each in batch))
        name = self._gateway.model.name
        return Judgment(verdicts, f"judge:{name}|orders:both|on:coherence,fidelity|prompt:1")

    async def _verdict(self, row: DataRow, ours: str, theirs: str) -> Verdict:
        # On one line each, so that neither text can pose as the other option.
        ours, theirs = " ".join(ours.split()), " ".join(theirs.split())
        if ours == theirs:
            return "same"
        votes = await asyncio.gather(self._ask(row, ours, theirs), self._ask(row, theirs, ours))
        if None in votes:
            return "unreadable"
        return "split" if votes[0] == votes[1] else "won" if votes[0] == 0 else "lost"

    async def _ask(self, row: DataRow, first: str, second: str) -> int | None:
        if row.style not in self._prompts:
            task = load_task(self._task, row.style)
            self._prompts[row.style] = Prompts(task, *self._languages, row.style)
        messages = self._prompts[row.style].pairwise(row.source, first, second)
        segment = Segment(row.source, id=str(row.id))
        try:
            reply = await self._gateway.ask(
                Request("judge", segment, *self._languages, messages, 16)
            )
        except CallFailed:
            return None
        return read_choice(without_reasoning(reply.text) or "", 2)
