"""What tokens cost: the user's figures, else the list prices that genai-prices ships."""

import math
from dataclasses import dataclass
from functools import cache

from perpend.errors import InputError
from perpend.types import Usage

_LOCAL = {"default", "gguf", "starter", "ct2", "ollama", "replay", "pseudo"}
_LIBRARY_NAMES = {"gemini": "google"}
_WRITE_SURCHARGE = 0.25
"""Of the input price. Anthropic and OpenAI both charge that for writing to their caches."""


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float
    cached: float
    surcharge: float = 0.0
    """On top of `input`, for what is written to the provider's prompt cache."""

    @classmethod
    def parse(cls, text: str) -> "Price":
        """Read `IN,OUT` or `IN,OUT,CACHED`."""
        try:
            rates = [float(part.strip(" $")) for part in text.split(",")]
        except ValueError:
            rates = []
        if len(rates) not in {2, 3} or not all(0 <= rate < math.inf for rate in rates):
            raise InputError(
                f"{text[:60]!r} is not a price.",
                hint="Write dollars per million tokens as IN,OUT or IN,OUT,CACHED: --price 2.5,10.",
            )
        cached = rates[2] if len(rates) == 3 else rates[0]
        return cls(rates[0], rates[1], cached, rates[0] * _WRITE_SURCHARGE)

    def of(self, usage: Usage) -> float:
        fresh = usage.input_tokens - usage.cached_tokens
        reading = fresh * self.input + usage.cached_tokens * self.cached
        return (reading + usage.output_tokens * self.output) / 1e6


def price_of(model_name: str, given: Price | None) -> Price | None:
    """A model's price, or None where it is unknown. Local models are free."""
    kind, _, name = model_name.partition(":")
    if kind in _LOCAL or not (name or given):
        return Price(0, 0, 0)
    return given or _list_price(_LIBRARY_NAMES.get(kind, kind), name)


@cache
def _list_price(provider: str, name: str) -> Price | None:
    import genai_prices

    def rate(*kinds: str) -> float:
        # A thousand tokens stay below the dearer tiers for very long prompts, as our calls do.
        usage = genai_prices.Usage(**dict.fromkeys(kinds, 1000))
        return float(genai_prices.calc_price(usage, name, provider_id=provider).total_price) * 1000

    try:
        fresh, cached = rate("input_tokens"), rate("input_tokens", "cache_read_tokens")
        surcharge = max(rate("input_tokens", "cache_write_tokens") - fresh, 0.0)
        return Price(fresh, rate("output_tokens"), cached, surcharge)
    except LookupError:
        return None
