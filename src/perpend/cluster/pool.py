"""Runs parts through a pool of workers on Ray Data, and stores each checkpoint as it arrives."""

import asyncio
import pickle
import threading
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import ray
import ray.data
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from perpend.cluster.coordinator import Coordinator
from perpend.cluster.parts import Folder
from perpend.cluster.spec import JobSpec
from perpend.cluster.worker import Receipt, Worker
from perpend.errors import Stopped


def count_processors() -> int:
    resources: Any = ray.cluster_resources
    return int(resources().get("CPU", 0))


class Pool:
    def __init__(self, spec: JobSpec, folder: Folder, budget: float, workers: int) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        actor = ray.remote(Coordinator).options(num_cpus=0, scheduling_strategy=here)
        self._coordinator: Any = actor.remote(spec.share_among(workers), folder, budget, workers)
        self._folder, self._workers = folder, workers

    async def run(self, numbers: list[int]) -> AsyncGenerator[Receipt, None]:
        """Yield a receipt for each part, in the order in which they end."""
        queue: asyncio.Queue[Receipt | Exception | None] = asyncio.Queue()
        loop = asyncio.get_running_loop()

        def tell(news: Receipt | Exception | None) -> None:
            with suppress(RuntimeError):  # The run was interrupted, and its loop is closed.
                loop.call_soon_threadsafe(queue.put_nowait, news)

        def collect() -> None:
            try:
                for batch in self._dataset(numbers).iter_batches(
                    batch_size=None, batch_format="pyarrow", prefetch_batches=0
                ):
                    for row in batch.to_pylist():
                        tell(self._store(row))
                tell(None)
            except Exception as error:
                tell(error)

        # Ray Data blocks, and an interrupt must not have to wait for it.
        threading.Thread(target=collect, daemon=True).start()
        while news := await queue.get():
            if isinstance(news, RayError):
                raise Stopped(
                    f"Ray ended the job: {str(news).strip().splitlines()[-1][:300]}",
                    hint="Check that every node has perpend, and run the same command again; "
                    "finished work is kept.",
                )
            if isinstance(news, Exception):
                raise news
            yield news

    async def budget_left(self) -> float:
        return float(await self._coordinator.left.remote())

    def _dataset(self, numbers: list[int]) -> Any:
        tickets = [{"number": number} for number in numbers]
        return ray.data.from_items(tickets, override_num_blocks=len(tickets)).map_batches(
            Worker,
            batch_size=1,
            compute=ray.data.ActorPoolStrategy(size=self._workers, max_tasks_in_flight_per_actor=1),
            fn_constructor_args=(self._coordinator,),
            num_cpus=1,
        )

    def _store(self, row: dict[str, bytes]) -> Receipt:
        receipt: Receipt = pickle.loads(row["receipt"])
        if row["checkpoint"]:
            self._folder.put_checkpoint(receipt.number, row["checkpoint"], done=receipt.done)
        return receipt
