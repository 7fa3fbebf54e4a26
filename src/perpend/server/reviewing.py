"""Our own API for review. The same routes serve a job and the file of `perpend review`."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, BackgroundTasks, Depends, Request, Response

from perpend.errors import PerpendError
from perpend.languages import Language
from perpend.server import schemas
from perpend.server.files import AllJobs
from perpend.server.refusals import Refusal
from perpend.server.service import Served, Service
from perpend.storage import read_bytes
from perpend.sync.review import Review

router = APIRouter(tags=["review"])


@dataclass(frozen=True)
class OpenReview:
    """A review, under the name that its client knows."""

    review: Review
    name: str
    service: Service

    def place(self, at: int) -> int:
        if not 0 <= at < len(self.review.rows):
            raise Refusal(404, "There is no such segment.", "List the segments again.")
        return at

    def detail(self, at: int) -> dict[str, Any]:
        return {"at": at, **self.review.rows[at].as_dict()}

    def brief(self, at: int) -> dict[str, Any]:
        return {"at": at, **self.review.rows[at].brief()}

    async def save_quietly(self) -> None:
        try:
            await self.review.save()
        except PerpendError as error:
            self.service.notify(f"Not saved yet: {error}")


async def of_job(id: str, request: Request, jobs: AllJobs, service: Served) -> AsyncIterator[None]:
    job = jobs[id]
    with jobs.naming(job):
        request.state.opened = OpenReview(await jobs.review(job), job.output_name, service)
        yield


async def of_file(request: Request, service: Served) -> None:
    review: Review = request.app.state.review
    request.state.opened = OpenReview(review, review.output.name, service)


async def _opened(request: Request) -> OpenReview:
    opened: OpenReview = request.state.opened
    return opened


async def _changing(request: Request, later: BackgroundTasks) -> OpenReview:
    """The reply does not wait for the files to be written."""
    opened = await _opened(request)
    later.add_task(opened.save_quietly)
    return opened


Reading = Annotated[OpenReview, Depends(_opened)]
Changing = Annotated[OpenReview, Depends(_changing)]


def named(language: Language) -> dict[str, Any]:
    return {"tag": language.tag, "name": language.name, "rtl": language.rtl}


@router.get("/segments", response_model=schemas.Sheet)
async def list_segments(opened: Reading) -> Any:
    """Each segment with its findings and its risk, in the file's order."""
    review = opened.review
    await review.refresh()
    return {
        "name": opened.name,
        "source": named(review.source_lang),
        "target": named(review.target_lang),
        "takes_instructions": review.takes_instructions,
        "rows": [opened.brief(at) for at in range(len(review.rows))],
    }


@router.get("/segments/{at}", response_model=schemas.Detail)
async def get_segment(at: int, opened: Reading) -> Any:
    """One segment with its knowledge and candidates."""
    return opened.detail(opened.place(at))


@router.put("/segments/{at}", response_model=schemas.Detail)
async def edit_segment(at: int, asked: schemas.Edit, opened: Changing) -> Any:
    """Replace the text. One that breaks placeholders or markup is refused."""
    opened.review.edit(opened.place(at), asked.text)
    return opened.detail(at)


@router.post("/segments/{at}/pick", response_model=schemas.Detail)
async def pick_candidate(at: int, asked: schemas.Pick, opened: Changing) -> Any:
    opened.review.pick(opened.place(at), asked.candidate)
    return opened.detail(at)


@router.post("/segments/{at}/approve", response_model=schemas.Detail)
async def approve_segment(at: int, opened: Changing) -> Any:
    opened.review.approve(opened.place(at))
    return opened.detail(at)


@router.post("/segments/{at}/retry", response_model=schemas.Detail)
async def retry_segment(request: Request, at: int, asked: schemas.Retry, opened: Changing) -> Any:
    """Ask the model again, with an instruction or with more deliberation."""
    opened.place(at)
    await opened.service.admission.once(
        request, asked, lambda: opened.review.retry(at, asked.instruction)
    )
    return opened.detail(at)


@router.post("/terms", response_model=schemas.Redone)
async def add_term(request: Request, asked: schemas.NewTerm, opened: Changing) -> Any:
    """Add a term to the glossary, and redo the segments that hold it."""
    review = opened.review
    places = await opened.service.admission.once(
        request, asked, lambda: review.add_term(asked.term)
    )
    return {"glossary": review.glossary.name, "rows": list(map(opened.brief, places))}


@router.post("/save", status_code=204)
async def save(opened: Reading) -> None:
    """Changes are written in the background. This answers once all are on disk."""
    await opened.review.save()


@router.get("/output", response_class=Response)
async def download(opened: Reading) -> Response:
    """The translated file, with every change so far."""
    await opened.review.save()
    return Response(
        read_bytes(opened.review.output),
        media_type="application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(opened.name, '')}"},
    )
