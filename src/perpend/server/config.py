"""What the operator decides. No request can change any of it."""

import ipaddress
from dataclasses import dataclass, field, replace
from typing import Any

from perpend.errors import InputError
from perpend.settings import Setup

MAX_BODY_BYTES = 2**20
MAX_TEXTS = 1000


@dataclass(frozen=True, kw_only=True)
class Config:
    setup: Setup = field(default_factory=Setup)
    options: dict[str, Any] = field(default_factory=dict)
    """Fields of `Options`, for whatever a request leaves open."""
    allow_models: tuple[str, ...] = ()
    host: str = "127.0.0.1"
    allow_hosts: tuple[str, ...] = ()
    allow_origins: tuple[str, ...] = ()
    api_key: str | None = field(default=None, repr=False)
    max_queue: int = 1000
    rate_limit: int = 6000
    """Requests for work, a minute."""
    max_upload: int = 25
    """Megabytes."""

    def __post_init__(self) -> None:
        outside = [name for name in (self.host, *self.allow_hosts) if not is_loopback(name)]
        if outside and not self.api_key:
            raise InputError(
                f"Other machines could reach the server at {outside[0] or 'any address'}, "
                "so it needs an API key.",
                hint="Set PERPEND_API_KEY, or give --api-key.",
            )

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the allowed models, the default first."""
        return tuple(dict.fromkeys((self.setup.model, *self.allow_models)))

    def setup_of(self, model: str) -> Setup:
        """Return a model's setup. Only the default has the base URL and the price.

        No other model's key may go to that address.
        """
        if model == self.models[0]:
            return self.setup
        return replace(self.setup, price=None).with_models({"model": model})


def parse_ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    found = parse_ip(name)
    return found.is_loopback if found else name.lower() == "localhost"
