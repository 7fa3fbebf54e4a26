"""Seeded damage to sample files, and a cap on what reading them may cost."""

import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

every_length = pytest.mark.parametrize("rounds", [50, pytest.param(3000, marks=pytest.mark.slow)])
few_examples = settings(max_examples=20)
"""For a property that is tried in each of many formats."""
_MEMORY = Path("/proc/self/statm")


def mutated(data, rng, syntax):
    """The bytes with a few stretches dropped, repeated, or replaced by syntax or noise."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 5)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        new = [b"", rng.choice(syntax).encode(), data[other : other + 30], rng.randbytes(1)]
        data[at : at + rng.choice((0, 1, 1, 12))] = rng.choices(new, (4, 8, 4, 1))[0]
    return bytes(data)


@contextmanager
def capped(seconds=10, megabytes=512):
    """Fail on more CPU time than this or, on Linux, on more new memory."""
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail(f"over {seconds} s of CPU"))
    limits = resource.getrlimit(resource.RLIMIT_AS)
    if _MEMORY.exists() and limits[0] == resource.RLIM_INFINITY:
        held = int(_MEMORY.read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (held + (megabytes << 20), limits[1]))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)
