"""Time of HTTP calls against calls × latency ÷ concurrency: `python -m benchmarks.http_calls`.

Calls pass through the whole gateway, cache included, to a scripted server in another process.
"""

import asyncio
import multiprocessing
import tempfile
import time
from contextlib import closing
from pathlib import Path

from perpend.calls.budget import Budget
from perpend.calls.cache import Cache
from perpend.calls.gateway import Gateway
from perpend.models.base import Connection
from perpend.models.registry import open_models
from tests.tooling.calls import request
from tests.tooling.server import Answer, Server

LATENCY = 0.1
CONCURRENCY = 32
CALLS = 1600


def serve(pipe):
    with Server(lambda seen: Answer("Die Fähre hat Verspätung.", delay=LATENCY)) as server:
        pipe.send(server.url)
        pipe.recv()


async def measure(url, cache):
    models = open_models("openai:bench", Connection(url))
    gateway = Gateway(models, cache, Budget(), concurrency=CONCURRENCY)
    await gateway.ask(request())  # The first call imports the client.
    requests = [request(f"{'An example. ' * 150}{n}") for n in range(CALLS)]
    start, cpu = time.perf_counter(), time.process_time()
    await asyncio.gather(*map(gateway.ask, requests))
    ratio = (time.perf_counter() - start) / (CALLS * LATENCY / CONCURRENCY)
    print(f"{ratio:.2f}x the ideal, {(time.process_time() - cpu) / CALLS * 1000:.2f} CPU ms a call")
    await gateway.aclose()


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, closing(Cache(Path(folder) / "cache")) as cache:
        asyncio.run(measure(ours.recv(), cache))
    ours.send("done")
