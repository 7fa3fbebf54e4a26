"""Where the password of a locked PDF comes from. It is never stored."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from perpend.errors import InputError

VARIABLE = "PERPEND_PDF_PASSWORD"
ASK: ContextVar[Callable[[], str] | None] = ContextVar("ask_for_password", default=None)
"""Set by the command when a person is at the terminal, and by the server for each job."""
_TRIES = 3


class Locked(InputError):
    """No password at hand opens the PDF."""


@contextmanager
def use_password(password: str) -> Iterator[None]:
    """Open locked PDFs with `password` within the block, and in tasks started there."""
    token = ASK.set(lambda: password)
    try:
        yield
    finally:
        ASK.reset(token)


def candidates() -> Iterator[str]:
    """Yield the passwords to try in turn. A person is only asked once the others have failed."""
    yield ""
    if known := os.environ.get(VARIABLE):
        yield known
    if ask := ASK.get():
        for _ in range(_TRIES):
            yield ask()
