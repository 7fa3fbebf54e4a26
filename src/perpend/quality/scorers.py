"""The scorers that need no download."""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fastchrf import pairwise_chrf

from perpend.errors import InputError, SetupError
from perpend.quality.base import Pool, Scorer
from perpend.quality.consensus import agreement

_CHRF_SPREAD = 4.0
_SURENESS_SPREAD = 0.05
_SURE_OF_A_COPY = 0.5


@dataclass(frozen=True)
class _EachPool:
    rate: Callable[[Pool], list[float]]
    spread: float

    async def score(self, pools: Sequence[Pool]) -> list[list[float]]:
        return [self.rate(pool) for pool in pools]


class Judge:
    """Asks a model which candidate is best. A score is a share of its votes."""

    spread = 0.4
    needs_judge = True

    async def score(self, pools: Sequence[Pool]) -> list[list[float]]:
        return list(await asyncio.gather(*map(self._votes, pools)))

    async def _votes(self, pool: Pool) -> list[float]:
        texts = _texts(pool)
        if pool.faithful:
            chosen = await _ask(pool, texts)
            return [float(text == chosen) for text in texts]
        distinct = list(dict.fromkeys(texts))
        if len(distinct) == 1:
            return [1.0] * len(texts)
        # A judge that favours a position splits its votes, and consensus breaks the tie.
        turned = distinct[::-1] if len(distinct) % 2 == 0 else distinct[1:] + distinct[:1]
        votes = await asyncio.gather(_ask(pool, distinct), _ask(pool, turned))
        if votes[0] != votes[1] and None not in votes:
            votes = ("", "")
        agreed = agreement(texts)
        return [votes.count(t) / 2 + a / 1000 for t, a in zip(texts, agreed, strict=True)]


class Meaning:
    """Asks a model of each candidate whether it keeps the meaning. A score is the log-odds."""

    spread = 2.0
    needs_judge = True

    async def score(self, pools: Sequence[Pool]) -> list[list[float]]:
        return list(await asyncio.gather(*map(self._odds, pools)))

    async def _odds(self, pool: Pool) -> list[float]:
        if pool.verify is None:
            raise SetupError("The meaning scorer needs a model to ask.", "Name one with --judge.")
        texts = _texts(pool)
        odds = await asyncio.gather(*map(pool.verify, texts))
        # Consensus decides among equals, as when the model gives only Yes or No.
        return [(o or 0) + a / 1000 for o, a in zip(odds, agreement(texts), strict=True)]


def consensus(argument: str = "") -> Scorer:
    """Mean chrF against the other candidates."""
    _refuse_argument("consensus", argument)
    return _EachPool(lambda pool: agreement(_texts(pool)), _CHRF_SPREAD)


def likelihood(argument: str = "") -> Scorer:
    """Return a scorer by token probability. Unlike consensus, it can choose between two drafts."""
    _refuse_argument("likelihood", argument)
    return _EachPool(_token_probabilities, _SURENESS_SPREAD)


def judge(argument: str = "") -> Scorer:
    """The single-choice question of MAPS."""
    _refuse_argument("judge", argument)
    return Judge()


def meaning(argument: str = "") -> Scorer:
    """Return a scorer that asks the judge model whether the source's meaning is kept."""
    _refuse_argument("meaning", argument)
    return Meaning()


def oracle(argument: str = "") -> Scorer:
    """chrF against the reference: an upper bound for research."""
    _refuse_argument("oracle", argument)
    return _EachPool(_against_reference, _CHRF_SPREAD)


def _refuse_argument(name: str, argument: str) -> None:
    if argument:
        raise InputError(f"{name} has no setting {argument[:60]!r}.", hint=f"Write {name} alone.")


def _texts(pool: Pool) -> list[str]:
    return [candidate.shown for candidate in pool.candidates]


def _token_probabilities(pool: Pool) -> list[float]:
    """Return each draft's mean token probability.

    A model is always sure of a copy of the source, so a copy gets a fixed low value.
    """
    logprobs = [draft.logprob for draft in pool.drafts]
    if not logprobs or None in logprobs:
        logprobs = [0.0] * len(pool.candidates)
    return [
        _SURE_OF_A_COPY if text == pool.source.shown else math.exp(logprob or 0)
        for text, logprob in zip(_texts(pool), logprobs, strict=True)
    ]


def _against_reference(pool: Pool) -> list[float]:
    if pool.reference is None:
        raise InputError(
            "The oracle selector needs a reference translation.",
            hint="Use it with `perpend bench`, or choose another --select.",
        )
    return [row[0] for row in pairwise_chrf([_texts(pool)], [[pool.reference]])[0]]


async def _ask(pool: Pool, texts: Sequence[str]) -> str | None:
    if pool.ask is None:
        raise SetupError(
            "The judge selector needs a model to ask.",
            hint="Name one with --judge, or choose another --select.",
        )
    index = await pool.ask(texts)
    return texts[index] if index is not None and 0 <= index < len(texts) else None
