"""What all jobs of one engine share: the models by role, the cache, the budget, the scorers."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

from perpend.calls.budget import Budget
from perpend.calls.cache import Cache, cache_path
from perpend.calls.dry_run import EstimatingGateway, ReadOnlyCache
from perpend.calls.gateway import Gateway
from perpend.calls.meter import Meter
from perpend.languages import Language
from perpend.models.base import Connection
from perpend.models.local import file_identity
from perpend.models.registry import open_models
from perpend.quality.selector import Selector
from perpend.settings import Setup
from perpend.system.storage import reading
from perpend.terms.memory import Memory

_MOST_MEMORIES = 8


class Services:
    gateway_class = Gateway
    cache_class = Cache
    budget_class = Budget

    def __init__(
        self, setup: Setup, notify: Callable[[str], None], budget: Budget | None = None
    ) -> None:
        self.setup = setup
        self.notify = notify
        self.budget = budget or self.budget_class.parse(setup.budget, setup.price)
        self.meter = Meter()
        self._memories: dict[object, Memory] = {}
        self._selectors: dict[str, Selector] = {}
        self._gateways: dict[tuple[str, str | None], Gateway] = {}
        self._open_roles()

    def with_setup(self, setup: Setup) -> Self:
        """Return services for other models, on the same cache and budget. They close with these."""
        other = copy(self)
        other.setup = setup
        other._open_roles()
        return other

    def _open_roles(self) -> None:
        setup = self.setup
        self.translator = self._open(setup.model)
        self.miner = self._open(setup.miner or setup.model)
        self.judge = self._open(setup.judge or setup.model)

    @cached_property
    def cache(self) -> Cache | None:
        return self.cache_class(cache_path(), self.notify) if self.setup.cache else None

    def gateway(self, purpose: str) -> Gateway:
        role = purpose.partition(":")[0]
        return {"mine": self.miner, "judge": self.judge}.get(role, self.translator)

    def selector(self, spec: str) -> Selector:
        """One selector for each spec, so that jobs share a scorer's weights and batches."""
        if spec not in self._selectors:
            self._selectors[spec] = Selector(spec, self.cache)
        return self._selectors[spec]

    def memory(self, path: Path, source: Language, target: Language) -> Memory:
        """One reading of a memory serves all files, until it changes on disk."""
        with reading(path):
            key = (*file_identity(path), source, target)
        if key not in self._memories:
            self._memories = dict(list(self._memories.items())[-_MOST_MEMORIES:])
            self._memories[key] = Memory.load(path, source, target)
        return self._memories[key]

    async def aclose(self) -> None:
        for gateway in self._gateways.values():
            await gateway.aclose()
        if self.cache:
            self.cache.close()

    def _open(self, spec: str) -> Gateway:
        key = spec, self.setup.base_url
        if key not in self._gateways:
            setup = self.setup
            connection = Connection(
                base_url=setup.base_url,
                concurrency=setup.concurrency,
                context=setup.context_size,
                timeout=setup.timeout,
                notify=self.notify,
            )
            self._gateways[key] = self.gateway_class(
                open_models(spec, connection, after=setup.model),
                self.cache,
                self.budget,
                concurrency=setup.concurrency,
                rpm=setup.rpm,
                notify=self.notify,
                meter=self.meter,
                batch=setup.batch and spec == setup.model,
            )
        return self._gateways[key]


class DryRun(Services):
    """Estimates each call that the cache cannot answer, and stores nothing."""

    gateway_class = EstimatingGateway
    cache_class = ReadOnlyCache
