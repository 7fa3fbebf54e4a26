"""Our own API for file jobs."""

import asyncio
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Depends, Query, Request
from fastapi.responses import Response, StreamingResponse
from starlette.datastructures import UploadFile

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.registry import load_format
from perpend.formats.tables.columns import NoSuchColumn
from perpend.server.config import MAX_BODY_BYTES
from perpend.server.job import Job
from perpend.server.jobs import Jobs
from perpend.server.schemas import NewJob, Text
from perpend.server.service import Served
from perpend.server.uploads import Upload

router = APIRouter(prefix="/jobs", tags=["files"])

_POLL_SECONDS = 0.1
_QUIET_POLLS = 150
_FILE = {"type": "string", "format": "binary"}
_BYTES = {"application/octet-stream": {"schema": _FILE}}
_FIELDS = {"file": _FILE, "glossary": _FILE, "password": {"type": "string", "format": "password"}}
_PARTS = {"type": "object", "properties": _FIELDS, "required": ["file"]}
_FORM = {"multipart/form-data": {"schema": _PARTS}}


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


AllJobs = Annotated[Jobs, Depends(_jobs)]


def _describe_body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


@router.post("", status_code=202, openapi_extra=_describe_body(_BYTES | _FORM))
async def create_job(
    request: Request, asked: Annotated[NewJob, Query()], jobs: AllJobs, service: Served
) -> Job:
    """Start on a file. The body is its bytes, or a form with `file`, `glossary` and `password`."""
    service.admission.admit()
    jobs.require_room()
    # An upload waits on disk, and takes a place in the queue only once it is whole.
    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        uploads = await _read_form(request, asked.name)
    else:
        uploads = Upload(asked.name, await _read_body(request)), None
    with jobs.hold_place():
        return await jobs.create(asked, *uploads)


@router.post("/columns", openapi_extra=_describe_body(_BYTES))
async def list_columns(request: Request, name: Text, service: Served) -> list[str]:
    """The names of a table's columns. The body is the file's bytes."""
    service.admission.admit()
    file = Upload(name, await _read_body(request))
    format = load_format(file.format())[1]
    try:  # A table lists its columns when it is asked for one that it lacks.
        await asyncio.to_thread(format.read, file.data, Reading(columns=("\0",)))
    except NoSuchColumn as error:
        return list(error.names)
    except InputError as error:
        raise error.in_file(file.path) from None
    return []


async def _read_body(request: Request) -> bytes:
    with SpooledTemporaryFile(MAX_BODY_BYTES) as upload:
        async for chunk in request.stream():
            upload.write(chunk)
        upload.seek(0)
        return upload.read()


async def _read_form(request: Request, name: str) -> tuple[Upload, Upload | None]:
    async with request.form(max_files=2, max_fields=2) as form:
        file, terms = form.get("file"), form.get("glossary")
        if not isinstance(file, UploadFile) or isinstance(terms, str):
            raise InputError("The form lacks a file.", "Send `file`, and any `glossary`, as files.")
        glossary = Upload(terms.filename or "", await terms.read()) if terms else None
        return Upload(name, await file.read(), str(form.get("password", ""))), glossary


@router.get("")
async def list_jobs(jobs: AllJobs) -> list[Job]:
    """The newest comes first."""
    return jobs.all()


@router.get("/{id}")
async def get_job(id: str, jobs: AllJobs) -> Job:
    return jobs[id]


@router.get("/{id}/source", response_class=Response)
async def download_source(id: str, jobs: AllJobs) -> Response:
    """The file or text as it was sent, whatever has become of the job."""
    job = jobs[id]
    with job.hide_paths():
        return attachment(job.read_upload(), job.name)


def attachment(data: bytes, name: str) -> Response:
    """Return a reply that a browser saves under `name`."""
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, '')}"}
    return Response(data, media_type="application/octet-stream", headers=headers)


@router.get("/{id}/events", response_class=StreamingResponse)
async def follow_job(id: str, jobs: AllJobs, service: Served) -> StreamingResponse:
    """Server-sent events until the job ends. Each is the whole job, so none can be missed."""
    job = jobs[id]

    async def events() -> AsyncIterator[str]:
        last, quiet = "", 0
        while id in jobs and not service.closing():
            now, active = job.model_dump_json(), job.active
            if now != last or (quiet := quiet + 1) > _QUIET_POLLS:
                yield f"data: {now}\n\n"
                last, quiet = now, 0
            if not active:
                return
            await asyncio.sleep(_POLL_SECONDS)

    return StreamingResponse(events(), media_type="text/event-stream")


@router.post("/{id}/resume", status_code=202)
async def resume_job(id: str, jobs: AllJobs, service: Served) -> Job:
    """Go on with a job that stopped, or ask again for its failed segments."""
    service.admission.admit()
    await jobs.resume(job := jobs[id])
    return job


@router.post("/{id}/unlock", status_code=204)
async def unlock_job(
    id: str, password: Annotated[Text, Body(embed=True)], jobs: AllJobs, service: Served
) -> None:
    """Give a locked PDF's password again, after a restart. A job that waits for it goes on."""
    service.admission.admit()
    await jobs.unlock(jobs[id], password)


@router.delete("/{id}", status_code=204)
async def delete_job(id: str, jobs: AllJobs) -> None:
    """Stop the job, and delete its files."""
    await jobs.delete(jobs[id])
