"""The batch APIs of OpenAI and Anthropic, which answer within a day at half the price."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote

from perpend.errors import SetupError, Stopped
from perpend.models.base import Transient
from perpend.models.chat import Complaint, as_count, as_mapping, classify_error, read_complaint
from perpend.models.http import Endpoint, Response

Bodies = Mapping[str, Mapping[str, Any]]
"""Requests by an id of the caller's."""

_LARGEST_RESULTS = 2**28
_CANCELLED = "The batch was cancelled"
_CLOCKS_DIFFER = 600
"""Seconds."""
_ANTHROPIC_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


@dataclass(frozen=True)
class Intent:
    """What finds a batch again, if its id was lost on the way."""

    token: str
    time: float
    count: int


class Gone(Transient):
    """The provider no longer knows the batch."""


class BatchApi(ABC):
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    @abstractmethod
    async def submit(self, bodies: Bodies, intent: Intent) -> str:
        """Submit the requests, and return the batch's id."""

    @abstractmethod
    async def find(self, intent: Intent) -> str | None:
        """Return the id of the batch that was submitted with this intent, if there is one."""

    @abstractmethod
    async def results(self, id: str) -> dict[str, Response] | None:
        """Return the responses by request id, or None until the batch ends.

        Expired requests are left out. A cancelled batch raises `Ended`.
        """

    async def _call(self, method: str, path: str, **more: Any) -> Response:
        response = await self._endpoint.call(method, path, **more)
        if response.status == 200:
            return response
        if response.status == 404 and method == "GET":
            raise Gone("The provider no longer has the batch.")
        complaint = read_complaint(response.body) or Complaint("no batch", "", 0, "")
        error = classify_error(complaint, response.status, response.retry_after)
        if isinstance(error, Transient | Stopped):
            raise error
        hint = "Check the key, and that this server and model take batches; or drop --batch."
        raise SetupError(
            f"The batch was refused: {complaint.message} (HTTP {response.status}).", hint
        )

    async def _object(self, method: str, path: str, **more: Any) -> Mapping[str, Any]:
        found = as_mapping((await self._call(method, path, **more)).body)
        if not isinstance(found.get("id", found.get("data")), str | list):
            raise Transient("The provider's answer was not about a batch.")
        return found

    async def _lines(self, path: str) -> list[Mapping[str, Any]]:
        data = (await self._call("GET", path, limit=_LARGEST_RESULTS)).data
        try:
            return [as_mapping(json.loads(line)) for line in data.splitlines() if line.strip()]
        except ValueError:
            raise Transient("The batch's results were cut short.") from None


class OpenAiBatches(BatchApi):
    async def submit(self, bodies: Bodies, intent: Intent) -> str:
        route = "/v1/chat/completions"
        lines = (
            json.dumps({"custom_id": id, "method": "POST", "url": route, "body": body}) + "\n"
            for id, body in bodies.items()
        )
        form = {"purpose": "batch", "file": "".join(lines).encode()}
        file = await self._object("POST", "/files", form=form)
        batch = {"input_file_id": file["id"], "endpoint": route, "completion_window": "24h"}
        named = batch | {"metadata": {"perpend": intent.token}}
        return str((await self._object("POST", "/batches", body=named))["id"])

    async def find(self, intent: Intent) -> str | None:
        listed = map(as_mapping, (await self._object("GET", "/batches", query="limit=100"))["data"])
        own = (b for b in listed if as_mapping(b.get("metadata")).get("perpend") == intent.token)
        return next((str(each["id"]) for each in own), None)

    async def results(self, id: str) -> dict[str, Response] | None:
        batch = await self._object("GET", f"/batches/{quote(id, safe='')}")
        if (state := batch.get("status")) not in ("completed", "expired", "cancelled", "failed"):
            return None
        found = {}
        for file in filter(None, map(batch.get, ("output_file_id", "error_file_id"))):
            for line in await self._lines(f"/files/{quote(str(file), safe='')}/content"):
                if response := as_mapping(line.get("response")):
                    status = as_count(response.get("status_code"))
                    found[str(line.get("custom_id"))] = Response(status, response.get("body"))
        if state in ("cancelled", "failed"):
            errors = as_mapping(batch.get("errors")).get("data") or [{}]
            what = "The batch failed" if state == "failed" else _CANCELLED
            kind = (
                QueueFull if as_mapping(errors[0]).get("code") == "token_limit_exceeded" else Ended
            )
            raise kind(what, read_complaint({"error": errors[0]}), found)
        return found


class AnthropicBatches(BatchApi):
    async def submit(self, bodies: Bodies, intent: Intent) -> str:
        requests = [{"custom_id": id, "params": body} for id, body in bodies.items()]
        return str(
            (await self._object("POST", "/messages/batches", body={"requests": requests}))["id"]
        )

    async def find(self, intent: Intent) -> str | None:
        """Return the id of the batch with this time and size, since Anthropic's take no label."""
        listed = await self._object("GET", "/messages/batches", query="limit=1000")
        for each in map(as_mapping, listed["data"]):
            with suppress(ValueError, TypeError):
                created = datetime.fromisoformat(each.get("created_at", "")).timestamp()
                size = sum(map(as_count, as_mapping(each.get("request_counts")).values()))
                if size == intent.count and abs(created - intent.time) < _CLOCKS_DIFFER:
                    return str(each["id"])
        return None

    async def results(self, id: str) -> dict[str, Response] | None:
        path = f"/messages/batches/{quote(id, safe='')}"
        batch = await self._object("GET", path)
        if batch.get("processing_status") != "ended":
            return None
        found = {}
        # Not `results_url`: the key goes to no address that a server names.
        for line in await self._lines(f"{path}/results"):
            result, own = as_mapping(line.get("result")), str(line.get("custom_id"))
            if result.get("type") == "succeeded":
                found[own] = Response(200, result.get("message"))
            elif result.get("type") == "errored":
                kind = as_mapping(as_mapping(result.get("error")).get("error")).get("type")
                found[own] = Response(_ANTHROPIC_STATUS.get(str(kind), 500), result.get("error"))
        if batch.get("cancel_initiated_at"):
            raise Ended(_CANCELLED, None, found)
        return found


class Ended(Stopped):
    """A batch was cancelled or refused as a whole. `found` is what it answered before that."""

    def __init__(self, what: str, why: Complaint | None, found: dict[str, Response]) -> None:
        said = what + (f": {why.message}." if why else ".")
        super().__init__(said, hint="Run the same command to submit what is missing.")
        self.found = found


class QueueFull(Ended):
    """A batch was refused, unbilled, since the account may queue only so many tokens at a time."""
