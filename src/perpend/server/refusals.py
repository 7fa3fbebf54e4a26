"""Errors as HTTP replies, each in the shape that its API's clients read."""

import re

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from perpend.calls.budget import BudgetSpent
from perpend.errors import InputError, PerpendError, Stopped

_LIBRE = ("/translate", "/detect", "/languages")
_DEEPL = ("/v2/", "/v3/")
_DEEPL_QUOTA = 456
_FLAG = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]+|-o\b)")
_INSTEAD = {
    "--column": "Choose the columns to work on.",
    "--from": "Check both languages, or use another file.",
    "--to": "Choose a language to translate into.",
    "--format": "Save it in one of the listed formats, as UTF-8 if it is text.",
    "--style": "Give a style for restyle, and none for another task.",
    "--model": "Choose another language, task or model, or ask whoever runs the server for one.",
}
_OPERATOR = "Ask whoever runs the server to change its settings."


class Refusal(PerpendError):
    """A failure with a status of its own."""

    def __init__(self, status: int, message: str, hint: str = "", retry_after: int = 0) -> None:
        super().__init__(message, hint)
        self.status = status
        self.retry_after = retry_after


def for_clients(hint: str) -> str:
    """A hint for the command line, with a step that a client can take in place of each flag."""
    sentences = re.split(r"(?<=\.) (?=[A-Z])", hint)
    steps = (
        _INSTEAD.get(flag[0], _OPERATOR) if (flag := _FLAG.search(each)) else each
        for each in sentences
    )
    text = " ".join(dict.fromkeys(steps))
    return text.replace("Run the same command", "Try").replace("run the same command", "try")


def reply(path: str, error: PerpendError) -> JSONResponse:
    status = _status(error)
    hint = error.hint if isinstance(error, Refusal) else for_clients(error.hint)
    whole = f"{error.message} {hint}".rstrip()
    if path.startswith(_DEEPL):
        body = {"message": whole}
        status = _DEEPL_QUOTA if isinstance(error, BudgetSpent) else status
    elif path in _LIBRE:
        body = {"error": whole}
    else:
        body = {"error": error.message, "hint": hint}
    if status == 401 and "hint" not in body:
        status = 403
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, Refusal) and error.retry_after:
        headers["Retry-After"] = str(error.retry_after)
    # A message may quote the request, and that may hold a lone surrogate.
    body = {name: text.encode(errors="replace").decode() for name, text in body.items()}
    return JSONResponse(body, status, headers)


def handle_errors(app: FastAPI) -> None:
    async def handler(request: Request, error: Exception) -> Response:
        return reply(request.url.path, _explained(error))

    kinds = PerpendError, RequestValidationError, ValidationError, HTTPException, ClientDisconnect
    for kind in kinds:
        app.add_exception_handler(kind, handler)


def _status(error: PerpendError) -> int:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, BudgetSpent):
        return 402
    return 400 if isinstance(error, InputError) else 503 if isinstance(error, Stopped) else 502


def _explained(error: Exception) -> PerpendError:
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        place = ".".join(str(part)[:40] for part in first["loc"] if part not in ("body", "query"))
        status = 413 if first["type"] == "too_long" else 400
        return Refusal(status, f"{place or 'The body'}: {first['msg']}.", "Mend the request.")
    if isinstance(error, HTTPException):
        cause = error.__cause__  # FastAPI wraps whatever is raised while it reads a body.
        return cause if isinstance(cause, Refusal) else Refusal(error.status_code, error.detail)
    return error if isinstance(error, PerpendError) else InputError("The request was cut off.")
