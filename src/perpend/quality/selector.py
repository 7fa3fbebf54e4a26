"""Picks the best candidate of a pool by its findings and its scores."""

import asyncio
import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import pstdev

from perpend.errors import InputError
from perpend.quality.base import Estimator, Pool, Scorer, Store
from perpend.system import plugins
from perpend.system.batching import Batcher
from perpend.types import Finding

# What a finding costs, in typical deviations of the score among drafts.
# A critical finding counts only when every candidate has one.
PENALTY = {"minor": 1.2, "major": 2.2, "critical": 6.0}
_BATCH = 256
_CACHE_VERSION = 1


@dataclass(frozen=True, slots=True)
class Pick:
    """The winner, every candidate's score, and why it won."""

    index: int
    scores: list[float]
    reason: str


class Selector:
    """Selects by `spec`: scorers as `name[:argument]`, joined by `+`."""

    def __init__(self, spec: str = "default", store: Store | None = None) -> None:
        self.spec = spec.strip()
        self._scorers = [_load(part, store) for part in _parts(self.spec)]
        self.needs_judge = any(getattr(each, "needs_judge", False) for each in self._scorers)
        self.names = [part.partition(":")[0].lower() for part in _parts(self.spec)]

    async def pick(self, pool: Pool, findings: Sequence[Sequence[Finding]] | None) -> Pick:
        """Return the candidate with the highest score, or the earliest of equals.

        Without `findings`, the scorers run as published. With them, a candidate with a critical
        finding is not shown to the scorers and ranks last, unless all have one.
        """
        count = len(pool.candidates)
        if not count:
            raise InputError("There are no candidates to choose from.", hint="Give at least one.")
        found = [()] * count if findings is None else findings
        usable = [at for at in range(count) if all(f.severity != "critical" for f in found[at])]
        running = usable or list(range(count))
        rivals = tuple(pool.candidates[at] for at in running)
        drafts = tuple(pool.drafts[at] for at in running if pool.drafts)
        merits, spread = await self._score(
            replace(pool, candidates=rivals, drafts=drafts, faithful=findings is None)
        )
        # Findings count for less as more candidates make their agreement reliable.
        weight = spread * 3 / max(3, len(running) - 1)
        costs = [weight * _penalty(each) for each in found]
        rated = {at: merit - costs[at] for at, merit in zip(running, merits, strict=True)}
        floor = min(rated.values())
        scores = [rated.get(at, floor - costs[at]) for at in range(count)]
        index = max(running, key=scores.__getitem__)
        if count == 1 or len({candidate.shown for candidate in pool.candidates}) == 1:
            reason = "the only draft" if count == 1 else "all drafts agree"
        elif len(running) == 1:
            reason = "the only draft without a critical finding"
        elif merits[running.index(index)] < max(merits):
            reason = f"best by the {self.spec} score once findings are counted"
        else:
            reason = f"best of {len(running)} by the {self.spec} score"
        return Pick(index, scores, reason)

    async def risks(self, source: str, translation: str) -> list[float]:
        """Return each estimator's risk for one translation, from 0 (fine) to 1."""
        batched = [scorer for scorer in self._scorers if isinstance(scorer, _Batched)]
        scores = [await scorer.rate(source, translation) for scorer in batched]
        return [each.estimator.risk(score) for each, score in zip(batched, scores, strict=True)]

    async def _score(self, pool: Pool) -> tuple[list[float], float]:
        """The scores and their spread. Several scorers are summed in units of their spreads."""
        rated = []
        for scorer in self._scorers:
            scores = _replace_non_finite((await scorer.score([pool]))[0])
            rated.append((scores, getattr(scorer, "spread", None) or pstdev(scores) or 1.0))
        if len(rated) == 1:
            return rated[0]
        scaled = ([score / spread for score in scores] for scores, spread in rated)
        return [sum(column) / len(rated) for column in zip(*scaled, strict=True)], 1.0


class _Batched:
    """An estimator as a scorer: batched across callers, off the event loop, and cached."""

    def __init__(self, estimator: Estimator, store: Store | None) -> None:
        self.estimator = estimator
        self.spread = estimator.spread
        self._store = store
        self._batcher = Batcher(self._predict, _BATCH)

    async def score(self, pools: Sequence[Pool]) -> list[list[float]]:
        rows = (
            asyncio.gather(*(self.rate(pool.source.shown, each.shown) for each in pool.candidates))
            for pool in pools
        )
        # Rounded, so that an alarm's faint residue among sound drafts is a tie.
        return [[round(score, 5) for score in row] for row in await asyncio.gather(*rows)]

    async def rate(self, source: str, translation: str) -> float:
        identity = json.dumps([_CACHE_VERSION, self.estimator.signature, source, translation])
        key = "score:" + hashlib.sha256(identity.encode()).hexdigest()
        if self._store is not None and (known := self._store.get(key)) is not None:
            return float(known)
        score = await self._batcher((source, translation))
        if self._store is not None and math.isfinite(score):
            self._store.put(key, score)
        return score

    async def _predict(self, rows: Sequence[tuple[str, str]]) -> list[float]:
        distinct = list(dict.fromkeys(rows))
        sources, translations = map(list, zip(*distinct, strict=True))
        scores = await asyncio.to_thread(self.estimator.predict, sources, translations)
        by_row = dict(zip(distinct, scores, strict=True))
        return [float(by_row[row]) for row in rows]


def _parts(spec: str) -> list[str]:
    parts = re.split(r"\s*\+\s*", spec)
    if not all(parts):
        raise InputError(
            f"{spec[:60]!r} is not a selector.",
            hint=f"Join names with +, choosing from: {', '.join(plugins.names('scorers'))}.",
        )
    return parts


def _load(part: str, store: Store | None) -> Scorer:
    name, _, argument = part.partition(":")
    scorer: Scorer | Estimator = plugins.load("scorers", name)(argument)
    return _Batched(scorer, store) if isinstance(scorer, Estimator) else scorer


def _penalty(findings: Sequence[Finding]) -> float:
    """Return what the findings cost. Each check counts once, by its gravest finding."""
    worst: dict[str, float] = {}
    for finding in findings:
        worst[finding.check] = max(worst.get(finding.check, 0), PENALTY[finding.severity])
    return sum(worst.values())


def _replace_non_finite(scores: Sequence[float]) -> list[float]:
    """Return the scores, with any that is not a finite number ranked last."""
    last = min(filter(math.isfinite, scores), default=1.0) - 1
    return [float(score) if math.isfinite(score) else last for score in scores]
