"""200 clients at once against `perpend serve`: `python -m benchmarks.load [ROUNDS]`.

The model is a scripted server that fails one call in ten: with a 500, a 503, an empty reply or a
closed connection. Clients take turns at the three APIs, never retry, and check each reply against
their own text. An empty reply is billed, so it is tried only three times: a text may go without a
translation for that reason alone. Memory is the server's resident size after each round.
"""

import asyncio
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, deque

import aiohttp
import psutil

from perpend.models.pseudo import pseudo_text
from tests.server.support import command
from tests.tooling.chat import ChatServer, answer, kind_of, texts_of
from tests.tooling.server import Answer, error

CLIENTS = 200
REQUESTS = 10
"""For each client in each round."""
LATENCY = 0.05
EMPTY = Answer(None)
FAILURES = (error(500), error(503), EMPTY, Answer(hang_up=True))

# The path, the body for a text, and the way to its translation in the reply.
APIS = (
    ("/api/translate", lambda t: {"texts": [t], "to": "de"}, lambda r: r["results"][0]["text"]),
    ("/translate", lambda t: {"q": t, "target": "de"}, lambda r: r["translatedText"]),
    (
        "/v2/translate",
        lambda t: {"text": [t], "target_lang": "DE"},
        lambda r: r["translations"][0]["text"],
    ),
)


def model(pipe):
    chance, calls, empty_drafts = random.Random(1), Counter(), Counter()

    def script(seen):
        calls["failed" if (fails := chance.random() < 0.1) else "answered"] += 1
        reply = chance.choice(FAILURES) if fails else Answer(answer(seen), delay=LATENCY)
        if reply is EMPTY and kind_of(seen) == "draft":
            empty_drafts.update(texts_of(seen))
        return reply

    with ChatServer(script) as server:
        server.requests = deque(maxlen=0)
        pipe.send(server.flags)
        pipe.recv()
        pipe.send((calls, {text for text, times in empty_drafts.items() if times >= 3}))


async def client(session, name, outcomes, waits):
    for number in range(REQUESTS):
        text = f"Ferry {name}-{number} leaves the quay at noon."
        path, body, translation = APIS[number % len(APIS)]
        start = time.perf_counter()
        try:
            async with session.post(path, json=body(text), raise_for_status=True) as reply:
                got = translation(await reply.json())
        except (aiohttp.ClientError, TimeoutError):
            got = ""
        outcomes["right" if got == pseudo_text(text) else "mixed up" if got else "lost"].add(text)
        waits.append(time.perf_counter() - start)


async def measure(server, rounds):
    outcomes, sizes = {name: set() for name in ("right", "lost", "mixed up")}, []
    connections = aiohttp.TCPConnector(limit=CLIENTS)
    async with aiohttp.ClientSession(server.url, connector=connections) as session:
        for turn in range(rounds):
            waits = []
            names = (turn * CLIENTS + each for each in range(CLIENTS))
            await asyncio.gather(*(client(session, name, outcomes, waits) for name in names))
            sizes.append(psutil.Process(server.pid).memory_info().rss / 2**20)
            print(f"round {turn + 1}: {sizes[-1]:.0f} MB, median {statistics.median(waits):.2f} s")
    print(", ".join(f"{len(texts):,} {name}" for name, texts in outcomes.items()))
    print(f"memory after the last round: {sizes[-1] / sizes[0]:.2f}x that after the first")
    return outcomes


def main(rounds=6):
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=model, args=(theirs,), daemon=True).start()
    flags = (*ours.recv(), "--concurrency", CLIENTS, "--rate-limit", 10**6)
    with tempfile.TemporaryDirectory() as home:
        os.environ["PERPEND_HOME"] = home
        with command("serve", "--port", 0, *flags) as server:
            outcomes = asyncio.run(measure(server, rounds))
    ours.send("done")
    calls, given_up = ours.recv()
    print(f"the model failed {calls['failed']:,} of {calls.total():,} calls")
    unexplained = outcomes["lost"] - given_up
    print(f"{len(unexplained):,} lost for another reason than three empty replies")
    return bool(unexplained or outcomes["mixed up"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
