"""Where the password of a locked PDF comes from. It is never stored."""

import os
from collections.abc import Callable, Iterator
from contextvars import ContextVar

VARIABLE = "PERPEND_PDF_PASSWORD"
ASK: ContextVar[Callable[[], str] | None] = ContextVar("ask_for_password", default=None)
"""Set by the command when a person is at the terminal."""
_TRIES = 3


def candidates() -> Iterator[str]:
    """Yield the passwords to try in turn. A person is only asked once the others have failed."""
    yield ""
    if known := os.environ.get(VARIABLE):
        yield known
    if ask := ASK.get():
        for _ in range(_TRIES):
            yield ask()
