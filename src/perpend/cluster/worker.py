"""The actor that Ray Data runs: one engine, and one part at a time."""

import asyncio
import pickle
import tempfile
import uuid
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from perpend.cluster.coordinator import Allowance
from perpend.cluster.parts import Checkpoint, decompress, mark_reused
from perpend.cluster.spec import JobSpec
from perpend.engine.job import Job
from perpend.engine.services import Services
from perpend.errors import PerpendError, Stopped
from perpend.types import Usage

_MOST_ATTEMPTS = 4


@dataclass
class Receipt:
    """What became of a part. An error is a value, since one that is raised ends the whole job."""

    number: int
    worker: str
    done: bool = False
    error: PerpendError | None = None
    notes: list[str] = field(default_factory=list)
    usage: Usage = Usage()
    """With `cost`, all that this worker has spent since it last started."""
    cost: float | None = 0.0


class _Services(Services):
    budget_class = Allowance
    budget: Allowance


class Worker:
    def __init__(self, coordinator: Any) -> None:
        self._coordinator, self._name = coordinator, uuid.uuid4().hex
        self._loop = asyncio.new_event_loop()
        self._notes: list[str] = []
        self._spec: JobSpec
        self._services: _Services | None = None
        self._job: Job | None = None

    def __call__(self, batch: dict[str, Any]) -> Any:
        import pyarrow as pa

        receipt = Receipt(int(batch["number"][0]), self._name)
        checkpoint = self._loop.run_until_complete(self._attempt(receipt))
        return pa.table({"receipt": [pickle.dumps(receipt)], "checkpoint": [checkpoint]})

    async def _attempt(self, receipt: Receipt) -> bytes:
        part = await self._coordinator.part.remote(receipt.number)
        known = Checkpoint([])
        try:
            if part:
                waiting, earlier, attempt = part
                first, rows = decompress(waiting)
                if attempt > _MOST_ATTEMPTS:
                    raise Stopped(
                        f"{_MOST_ATTEMPTS} workers died on the rows from {first + 1:,} on.",
                        hint="They may be short of memory. Run again with fewer --workers.",
                    )
                if attempt > 1:
                    self._notes.append(f"A worker died on the rows from {first + 1:,} on; retried.")
                known = Checkpoint.unpack(earlier)
                await self._work(first, rows, known)
                receipt.done = True
        except PerpendError as error:
            receipt.error = error
        await self._report_spending(receipt)
        return known.pack() if receipt.done or known.results else b""

    async def _work(self, first: int, rows: list[Any], known: Checkpoint) -> None:
        """Complete `known`. After a stop, it holds what was finished by then."""
        job = self._job or await self._start()
        segments, merge = self._spec.corpus.take_apart(first, rows)
        retry = job.options.retry_failed
        by_id = {
            r.id: mark_reused(r) for r in known.results if not (retry and r.status == "failed")
        }
        known.results, known.rows = list(by_id.values()), None
        missing = [segment for segment in segments if segment.id not in by_id]
        async with aclosing(self._spec.work(job, missing)) as done:
            async for result in done:
                known.results.append(by_id.setdefault(result.id, result))
        known.results = [by_id[segment.id] for segment in segments]
        known.rows = merge(known.results)

    async def _start(self) -> Job:
        spec: JobSpec = await self._coordinator.spec.remote()
        with tempfile.TemporaryDirectory() as folder:
            self._spec = spec.write_files(Path(folder))
            self._services = _Services(self._spec.setup, self._notes.append)
            self._services.budget.draw_from(self._coordinator.draw.remote)
            self._job = self._spec.job(self._services)
        return self._job

    async def _report_spending(self, receipt: Receipt) -> None:
        unspent = 0.0
        if services := self._services:
            if receipt.error:  # Calls that are under way get to the cache, and are counted.
                await services.aclose()
            receipt.usage, receipt.cost = services.budget.spent, services.budget.cost
            unspent = services.budget.close_part()
        receipt.notes = list(dict.fromkeys(self._notes))
        self._notes.clear()
        await self._coordinator.hand_back.remote(unspent, receipt.error is not None)
