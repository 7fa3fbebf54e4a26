"""Lines for a person to read, safe to show in a terminal."""

import re
import sys

from perpend.errors import PerpendError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Return the text without control characters, which could steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def complain(error: PerpendError) -> None:
    say(
        f"{'Stopped' if error.exit_status == 3 else 'Error'}: {error.message}\n{error.hint}".strip()
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
