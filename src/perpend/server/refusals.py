"""Errors as HTTP replies, each in the shape that its API's clients read."""

import re
from collections.abc import Callable

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from perpend.calls.budget import BudgetSpent
from perpend.errors import InputError, PerpendError, SetupError, Stopped
from perpend.formats.pdf.reading.passwords import Locked

_LIBRE = ("/translate", "/detect", "/languages")
_DEEPL = ("/v2/", "/v3/")
_DEEPL_QUOTA = 456
# What only someone at the server's terminal can act on: a flag, a variable or an installer.
_FOR_TERMINAL = re.compile(
    r"(?<![\w-])(?:--[a-z][a-z-]+|-o\b|[A-Z]+_[A-Z_]+\b|(?:pip|apt|brew|winget) install)"
)
_WITHOUT_OCR = "Copy its text out with your photo or PDF viewer, and paste that here."
_INSTEAD = {
    "--column": "Choose the columns to work on.",
    "--from": "Check both languages, or use another file.",
    "--to": "Choose a language to translate into.",
    "--format": "Save it in one of the listed formats, as UTF-8 if it is text.",
    "--style": "Give a style for restyle, and none for another task.",
    "--model": "Choose another language, task or model.",
    "--font": "Send the document that it was made from instead, such as a .docx.",
    "--budget": "Go on once perpend has been started again, which renews its budget.",
    "apt install": _WITHOUT_OCR,
    "brew install": _WITHOUT_OCR,
    "winget install": _WITHOUT_OCR,
    "PERPEND_PDF_PASSWORD": "Type the password that opens it.",
}
_OTHER_INPUT = "Choose another file, or other settings."
_LATER = "Try again later. If it lasts, the terminal where perpend runs says what to change."
_IN_PLAIN_WORDS = {
    r"This is not a readable (\w+)(?: file)?: .*": r"It is damaged, or is no \1 file.",
    r"The archive lacks .*": "It is damaged, or is not what its name says.",
    r"the XML is broken: .*": "the XML is broken, as by a bare & or a tag that is not closed.",
    r"the YAML is broken: .*": "the YAML is broken, as by a tab, a stray colon or an open quote.",
    r"(to judge by its bytes) \(.*": r"\1.",
}
"""In place of what a parser says."""


class Refusal(PerpendError):
    """A failure with a status of its own."""

    def __init__(self, status: int, message: str, hint: str = "", retry_after: int = 0) -> None:
        super().__init__(message, hint)
        self.status = status
        self.retry_after = retry_after


def reword_for_client(error: PerpendError) -> tuple[str, str]:
    """Return the error's message and hint, for someone who has the page and no terminal."""
    if isinstance(error, Refusal):
        return error.message, error.hint
    if not isinstance(error, InputError):
        flags = (flag for flag in ("--budget", "--model") if flag in error.hint)
        return error.message, _INSTEAD.get(next(flags, ""), _LATER)
    steps = (
        _INSTEAD.get(found[0], _OTHER_INPUT) if (found := _FOR_TERMINAL.search(each)) else each
        for each in re.split(r"(?<=\.) (?=[A-Z])", error.hint)
    )
    hint = re.sub(
        r"([Rr])un (?:the same command )?again", _try_again, " ".join(dict.fromkeys(steps))
    )
    message = error.message
    for pattern, plain in _IN_PLAIN_WORDS.items():
        message = re.sub(pattern, plain, message, flags=re.DOTALL)
    return message, hint


def _try_again(found: re.Match[str]) -> str:
    return "Try again" if found[1] == "R" else "try again"


def error_response(path: str, error: PerpendError) -> JSONResponse:
    status, (message, hint) = _status(error), reword_for_client(error)
    whole = f"{message} {hint}".rstrip()
    if path.startswith(_DEEPL):
        body = {"message": whole}
        status = _DEEPL_QUOTA if isinstance(error, BudgetSpent) else status
    elif path in _LIBRE:
        body = {"error": whole}
    else:
        body = {"error": message, "hint": hint}
    if status == 401 and "hint" not in body:
        status = 403
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, Refusal) and error.retry_after:
        headers["Retry-After"] = str(error.retry_after)
    # A message may quote the request, and that may hold a lone surrogate.
    body = {name: text.encode(errors="replace").decode() for name, text in body.items()}
    return JSONResponse(body, status, headers)


def handle_errors(app: FastAPI, notify: Callable[[str], None]) -> None:
    """Make the app answer errors in the shape of each API.

    `notify` is told of failures that are not the client's, with the hint for the terminal.
    """

    async def handler(request: Request, error: Exception) -> Response:
        if isinstance(error, SetupError | Stopped):
            notify(str(error))
        return error_response(request.url.path, _as_own_error(error))

    kinds = PerpendError, RequestValidationError, ValidationError, HTTPException, ClientDisconnect
    for kind in kinds:
        app.add_exception_handler(kind, handler)


def _status(error: PerpendError) -> int:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, BudgetSpent):
        return 402
    if isinstance(error, Locked):
        return 423
    return 400 if isinstance(error, InputError) else 503 if isinstance(error, Stopped) else 502


def _as_own_error(error: Exception) -> PerpendError:
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        place = ".".join(str(part)[:40] for part in first["loc"] if part not in ("body", "query"))
        status = 413 if first["type"] == "too_long" else 400
        return Refusal(status, f"{place or 'The body'}: {first['msg']}.", "Mend the request.")
    if isinstance(error, HTTPException):
        cause = error.__cause__  # FastAPI wraps whatever is raised while it reads a body.
        return cause if isinstance(cause, Refusal) else Refusal(error.status_code, error.detail)
    return error if isinstance(error, PerpendError) else InputError("The request was cut off.")
