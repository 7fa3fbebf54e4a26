"""Runs the server until it is told to stop."""

import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import uvicorn

from perpend.errors import SetupError
from perpend.server.app import create_app
from perpend.server.config import Config
from perpend.server.opened import Reviews, Wanted
from perpend.server.service import Service

GRACE_SECONDS = 30
REVIEW_PORT = 8643
"""A browser keeps unsent edits by port, so a review takes the same one whenever it is free."""


@asynccontextmanager
async def listen(
    config: Config, port: int | None, notify: Callable[[str], None], reviewed: Wanted | None = None
) -> AsyncIterator[tuple[uvicorn.Server, socket.socket]]:
    """Yield a server and its bound socket. Afterwards, save and close everything."""
    service = Service(config, notify)
    try:
        reviews = await Reviews.open(service, reviewed) if reviewed else None
        if reviews is None:
            service.validate()
        for notice in reviews.notices if reviews else ():
            notify(notice)
        settings = uvicorn.Config(
            create_app(service, reviews),
            log_level="warning",
            access_log=False,  # A query can hold text and keys.
            server_header=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        server = uvicorn.Server(settings)
        service.closing = lambda: server.should_exit
        with _bind(config.host, port) as listener:
            yield server, listener
        if reviews:
            await reviews.save()
    finally:
        await service.aclose()


async def serve(
    config: Config,
    port: int | None,
    notify: Callable[[str], None],
    ready: Callable[[str], None],
    reviewed: Wanted | None = None,
) -> None:
    """Serve until Ctrl+C or SIGTERM, which let requests under way finish. `ready` gets the URL."""
    async with listen(config, port, notify, reviewed) as (server, listener):
        # uvicorn raises the signal again once it has stopped, which would cut the saving short.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        ready(url_of(listener))
        await server.serve([listener])


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _bind(host: str, port: int | None) -> socket.socket:
    if port is None:
        with suppress(SetupError):
            return _bind(host, REVIEW_PORT)
        return _bind(host, 0)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}.",
            hint="Choose another --port or --host.",
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
