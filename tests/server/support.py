"""Servers for tests: in a thread, or as the command in a process of its own."""

import asyncio
import json
import re
import threading
from concurrent.futures import Future
from contextlib import contextmanager

import httpx

from perpend.server.config import Config
from perpend.server.opened import Wanted
from perpend.server.running import listen, url_of
from perpend.settings import Setup, split_settings
from tests.tooling.command import start

CUES = """\
1
00:00:01,000 --> 00:00:03,000
The ferry is late.

2
00:00:04,000 --> 00:00:06,500
We wait at the <i>old</i> harbour.

3
00:00:07,000 --> 00:00:09,000
- Is the ferry full?
- Not yet.
"""


@contextmanager
def serving(settings=None, reviewed=None, port=0, **config):
    """A client of a server on a free loopback port. `client.said` is the server's log."""
    settings = settings or {"model": "pseudo"}
    models, options = split_settings(settings)
    setup = Setup(**models)
    outputs = reviewed if isinstance(reviewed, list) else [reviewed]
    wanted = reviewed and Wanted([(each, setup, options) for each in outputs])
    started, said = Future(), []

    async def serve():
        chosen = Config(setup=setup, options=options, **config)
        async with listen(chosen, port, said.append, wanted) as (server, listener):
            started.set_result((server, url_of(listener)))
            await server.serve([listener])

    def run():
        try:
            asyncio.run(serve())
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=run)
    thread.start()
    server, url = started.result()
    try:
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
            client.url, client.said = url, said
            yield client
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def command(*arguments, **options):
    """`perpend ARGUMENTS` as a process, with the `url` that it announced."""
    with start(*arguments, **options) as process:
        try:
            found = next(filter(None, (re.search(r" at (http\S+)", s) for s in process.stderr)))
            process.url = found[1]
            yield process
        finally:
            process.kill()


def upload(client, text=CUES, name="cues.srt", **fields):
    """The path of a new job."""
    reply = client.post("/api/jobs", params={"name": name, "to": "de", **fields}, content=text)
    assert reply.status_code == 202, reply.text
    return f"/api/jobs/{reply.json()['id']}"


def events(client, job):
    with client.stream("GET", f"{job}/events") as reply:
        for line in filter(None, reply.iter_lines()):
            yield json.loads(line.removeprefix("data: "))


def finished(client, job):
    return list(events(client, job))[-1]
