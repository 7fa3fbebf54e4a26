"""Counts what calls consume, and holds a run to a cap in money or tokens."""

import asyncio
import re
from dataclasses import dataclass, field, replace
from typing import Literal

from perpend.calls.prices import Price, price_of
from perpend.errors import InputError, SetupError, Stopped
from perpend.models.base import Request, estimate_tokens
from perpend.types import Usage

_NUMBER = r"(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+\.?\d*|\.\d+)"
_MONEY = re.compile(rf"(?:us\$|\$|usd){_NUMBER}|{_NUMBER}(?:\$|usd|dollars?)")
_TOKENS = re.compile(rf"{_NUMBER}(?:([km])(?:tokens?)?|tokens?)")
_USUAL_SHARE = 0.25
_SCALES = {None: 1, "k": 1e3, "m": 1e6}


class BudgetSpent(Stopped):
    """The user's cap is reached. No other model may take over."""


@dataclass(frozen=True, slots=True)
class Hold:
    """Room under the cap for one call in flight."""

    prompt_tokens: int
    amount: float
    request: Request


@dataclass
class _History:
    """What one model's calls were billed, to foresee the next."""

    usage: Usage = Usage()
    longest_output: int = 0
    prompt_excess: int = 0
    """The most by which a prompt was billed above its estimate."""
    writes_cache: bool = False
    shares: dict[str, float] = field(default_factory=dict)
    """For each purpose, how much of its token cap the latest reply took."""


class Budget:
    """One run's spending. Several gateways may share it."""

    def __init__(
        self,
        limit: float | None = None,
        unit: Literal["usd", "tokens"] = "tokens",
        price: Price | None = None,
    ) -> None:
        self.limit = limit
        self.unit = unit
        self.price = price
        self._history: dict[str, _History] = {}
        self.batched: set[str] = set()
        """The models whose calls go in batches, at half the price."""
        self.unreported = 0
        """Calls that timed out or came without usage. The cap counts each at its worst case."""
        self._extra = 0.0
        self._used = 0.0
        self._held = 0.0
        self._in_flight = 0
        self._waiting: list[asyncio.Future[None]] = []

    @classmethod
    def parse(cls, limit: str | None = None, price: str | None = None) -> "Budget":
        """Read `--budget` (`2usd`, `$2`, `500k`, `200000 tokens`) and `--price`."""
        rates = None if price is None else Price.parse(price)
        if limit is None:
            return cls(price=rates)
        text = re.sub(r"[\s_]", "", limit).lower()
        if money := _MONEY.fullmatch(text):
            return cls(float((money[1] or money[2]).replace(",", "")), "usd", rates)
        if tokens := _TOKENS.fullmatch(text):
            return cls(float(tokens[1].replace(",", "")) * _SCALES[tokens[2]], "tokens", rates)
        raise InputError(
            f"The budget {limit[:60]!r} is not an amount with a unit.",
            hint="Write dollars as 2.50usd, or tokens as 500k, 2M or 200000tokens.",
        )

    @property
    def spent(self) -> Usage:
        """Everything billed so far, failed attempts included."""
        return sum((history.usage for history in self._history.values()), Usage())

    @property
    def cost(self) -> float | None:
        """Dollars so far, or None when a model's price is unknown."""
        costs = [self.cost_of(name, history.usage) for name, history in self._history.items()]
        return None if None in costs else self._extra + sum(cost or 0.0 for cost in costs)

    @property
    def saving(self) -> float:
        """Dollars that prompt caches and batches took off the list price."""
        priced = ((price_of(name, self.price), each.usage) for name, each in self._history.items())
        full = sum(price.of(replace(used, cached_tokens=0)) for price, used in priced if price)
        return full - self.cost if self.cost else 0.0

    def cost_of(self, model_name: str, usage: Usage) -> float | None:
        price = price_of(model_name, self.price)
        return price.of(usage) * self._share(model_name) if price else None

    def pay_in_full(self, model_name: str, usage: Usage) -> None:
        """Count the other half, for a batched model's call that went out at once."""
        self._add(self.cost_of(model_name, usage) or 0.0)

    def refund_half(self, model_name: str, usage: Usage) -> None:
        """Take off the discount, for a reply from an earlier run's batch."""
        self._add(-(self.cost_of(model_name, usage) or 0.0) / 2)

    def add_cache_write(self, model_name: str, tokens: int) -> None:
        """Count the surcharge for prompt tokens that went into the provider's cache."""
        self._history.setdefault(model_name, _History()).writes_cache = True
        self._add(self._surcharge(model_name, tokens))

    def admit(self, model_name: str) -> None:
        """Refuse a model whose spending could not be measured against the cap."""
        if self.unit == "usd" and price_of(model_name, self.price) is None:
            raise SetupError(
                f"The price of {model_name} is not known, so a budget in money cannot be kept.",
                hint="Give it with --price IN,OUT (dollars per million tokens), or set the budget "
                "in tokens, such as --budget 500k.",
            )

    async def reserve(self, model_name: str, request: Request) -> Hold | None:
        """Wait until the call fits under the cap. Every reservation must be settled.

        Calls overlap only while the worst case of them all fits. A model's first call, and those
        near the cap, go alone: so the cap is passed by one call's surprise at most.
        """
        if self.limit is None or not self._amount(model_name, Usage(1, 1, 1)):
            return None
        prompt = sum(estimate_tokens(message["content"]) for message in request.messages)
        prompt = prompt or estimate_tokens(request.segment.text)
        while True:
            seen = self._history.get(model_name, _History())
            billed = prompt + seen.prompt_excess
            longest = max(request.max_tokens, seen.longest_output)
            worst = self._amount(model_name, Usage(1, billed, longest))
            if seen.writes_cache and self.unit == "usd":
                worst += self._surcharge(model_name, billed)
            room = self.limit - self._used - self._held
            if seen.usage.calls and worst <= room:
                break
            if not self._in_flight:
                share = seen.shares.get(request.purpose, _USUAL_SHARE)
                usual = round(share * request.max_tokens)
                if self._amount(model_name, Usage(1, billed, usual)) > room:
                    raise self._spent_error(self.limit)
                break
            self._waiting.append(asyncio.get_running_loop().create_future())
            await self._waiting[-1]
        self._in_flight += 1
        self._held += worst
        return Hold(prompt, worst, request)

    def settle(
        self, model_name: str, hold: Hold | None, usage: Usage | None, *, unreported: bool = False
    ) -> None:
        """Count what a call was billed (None: nothing), and free its reservation.

        `unreported` is a call that a server may have billed without saying how much.
        """
        self.unreported += unreported
        if usage:
            seen = self._history.get(model_name) or self._history.setdefault(model_name, _History())
            seen.usage += usage
        if hold is None:
            return
        if usage:
            seen.longest_output = max(seen.longest_output, usage.output_tokens)
            seen.shares[hold.request.purpose] = usage.output_tokens / hold.request.max_tokens
            seen.prompt_excess = max(seen.prompt_excess, usage.input_tokens - hold.prompt_tokens)
        unknown = unreported or (usage and not usage.tokens)
        self._used += hold.amount if unknown else self._amount(model_name, usage or Usage())
        self._in_flight -= 1
        self._held -= hold.amount
        waiting, self._waiting = self._waiting, []
        for future in waiting:
            if not future.done():
                future.set_result(None)

    def _add(self, dollars: float) -> None:
        self._extra += dollars
        if self.unit == "usd":
            self._used += dollars

    def _share(self, model_name: str) -> float:
        return 0.5 if model_name in self.batched else 1.0

    def _surcharge(self, model_name: str, tokens: int) -> float:
        price = price_of(model_name, self.price)
        return tokens * price.surcharge * self._share(model_name) / 1e6 if price else 0.0

    def _amount(self, model_name: str, usage: Usage) -> float:
        return usage.tokens if self.unit == "tokens" else self.cost_of(model_name, usage) or 0.0

    def _spent_error(self, limit: float) -> BudgetSpent:
        shown = "${:.4g}" if self.unit == "usd" else "{:,.0f} tokens"
        how = "counted, with the worst case for unreported calls" if self.unreported else "spent"
        return BudgetSpent(
            f"The budget of {shown.format(limit)} has no room for another call: "
            f"{shown.format(self._used)} {how}.",
            hint="Run the same command to spend as much again, or raise --budget. "
            "Finished work comes from the cache."
            if self._used
            else "Raise --budget: it is less than one call takes.",
        )
