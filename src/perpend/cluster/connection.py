"""Starts Ray on this host or joins a cluster, without Ray's calls to the outside world."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from unittest.mock import patch
from urllib.parse import urlsplit

from perpend.errors import InputError, SetupError

LOCAL = "local"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_CONNECT_SECONDS = 10


def check_address(address: str) -> None:
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise SetupError("--ray needs Ray Data.", "In a clone of perpend: pip install '.[ray]'.")
    if address not in (LOCAL, "auto"):
        _host_and_port(address)


@contextmanager
def connect(address: str, workers: int | None) -> Iterator[None]:
    """Keep Ray running for as long as the block does. A cluster that was only joined lives on."""
    host, port = ("", 0) if address in (LOCAL, "auto") else _host_and_port(address)
    if host:
        _require_listener(host, port)
    with ray_settings(loopback=address == LOCAL or host in _LOOPBACK):
        import ray

        try:
            ray.init(
                address,
                num_cpus=workers if address == LOCAL else None,
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
            )
        except Exception as error:  # Ray has no common class for them.
            ray.shutdown()
            raise SetupError(
                f"Ray ({address}) cannot be used: {str(error).strip()[:400]}",
                hint="Run this on a node of the cluster, with its versions of Ray and Python.",
            ) from None
        try:
            _configure_data()
            yield
        finally:
            ray.shutdown()


@contextmanager
def ray_settings(*, loopback: bool) -> Iterator[None]:
    """Keep Ray silent and off the internet, and with `loopback`, off the network.

    Ray has no setting for what is patched. If a name moves, `patch` fails before Ray starts.
    """
    variables = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_BACKEND_LOG_LEVEL": os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal"),
        # Ray reports a worker's death on standard output, which may be the translation.
        "RAY_DEDUP_LOGS": "1",
        "RAY_DEDUP_LOGS_SKIP_REGEX": "^",
    }
    if loopback:  # Whatever its name says, this one decides the node's address on Linux too.
        variables["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, variables))
        if loopback and "ray" in sys.modules:  # Too late for the variable, read on import.
            stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        # Even with dashboard and statistics off, this process queries cloud metadata services.
        stack.enter_context(patch("ray._private.node.Node.start_api_server"))
        # A job is listed under its command line, where --base-url may hold a password.
        stack.enter_context(patch("ray._private.utils.get_entrypoint_name", lambda: "perpend"))
        yield


def _configure_data() -> None:
    from ray.data import DataContext

    context = DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_no_progress_timeout_s = -1  # Under a low --rpm, a part takes hours.
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        url = urlsplit(f"//{address}")
        if url.hostname and url.port and not (url.path or url.username):
            return url.hostname, url.port
    except ValueError:
        pass
    raise InputError(
        "--ray takes local, auto or HOST:PORT.",
        hint="Give the address that `ray start --head` prints, and run on a node of that cluster.",
    )


def _require_listener(host: str, port: int) -> None:
    """Raise at once if nothing listens there. Ray itself would try for minutes."""
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise SetupError(
            f"No Ray cluster answers at {host}:{port}: {error.strerror or error}.",
            hint="Start one with `ray start --head`, or use --ray local.",
        ) from None
