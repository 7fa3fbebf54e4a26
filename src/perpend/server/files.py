"""Our own API for file jobs."""

import asyncio
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse

from perpend.server.config import MAX_BODY_BYTES
from perpend.server.jobs import Job, Jobs
from perpend.server.schemas import NewJob
from perpend.server.service import Served

router = APIRouter(prefix="/jobs", tags=["files"])

_POLL_SECONDS = 0.1
_QUIET_POLLS = 150
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


AllJobs = Annotated[Jobs, Depends(_jobs)]


@router.post(
    "", status_code=202, openapi_extra={"requestBody": {"required": True, "content": _BYTES}}
)
async def create_job(
    request: Request, asked: Annotated[NewJob, Query()], jobs: AllJobs, service: Served
) -> Job:
    """Start translating a file. The body is the file's bytes."""
    service.admission.admit()
    jobs.require_room()
    # An upload waits on disk, and takes a place in the queue only once it is whole.
    with SpooledTemporaryFile(MAX_BODY_BYTES) as upload:
        async for chunk in request.stream():
            upload.write(chunk)
        upload.seek(0)
        with jobs.receiving():
            return await jobs.create(asked, upload.read())


@router.get("")
async def list_jobs(jobs: AllJobs) -> list[Job]:
    """The newest comes first."""
    return jobs.all()


@router.get("/{id}")
async def get_job(id: str, jobs: AllJobs) -> Job:
    return jobs[id]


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


@router.delete("/{id}", status_code=204)
async def delete_job(id: str, jobs: AllJobs) -> None:
    """Stop the job, and delete its files."""
    await jobs.delete(jobs[id])
