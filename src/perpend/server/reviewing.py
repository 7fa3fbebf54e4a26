"""Our own API for review. The same routes serve a job and the files of `perpend review`."""

from collections.abc import Awaitable, Callable
from pathlib import PurePosixPath
from typing import Any, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from perpend.calls.slots import hurried
from perpend.languages import Language
from perpend.server import schemas, sheets
from perpend.server.opened import Changing, OpenReview, Reading, Reviews
from perpend.server.refusals import Refusal
from perpend.storage import read_bytes
from perpend.sync.lock import digest

_T = TypeVar("_T")

router = APIRouter(tags=["review"])


def named(language: Language) -> dict[str, Any]:
    return {"tag": language.tag, "name": language.name, "rtl": language.rtl}


async def list_files(request: Request) -> Any:
    """The files under review. Give one as `file` to the other routes."""
    reviews: Reviews = request.app.state.reviews
    return {"files": list(reviews.files), "notices": reviews.notices}


@router.get("/segments", response_model=sheets.Sheet)
async def list_segments(opened: Reading) -> Any:
    """Each segment with its findings and its risk, in the file's order."""
    review = opened.review
    return opened.state() | {
        "file": opened.file,
        "edition": review.file.edition,
        "name": opened.name,
        "source": named(review.source_lang),
        "target": named(review.target_lang),
        "takes_instructions": review.takes_instructions,
        "glossary": digest(str(review.glossary.resolve())) if review.translates else None,
        "rows": [opened.brief(at) for at in range(len(review.rows))],
    }


@router.get("/segments/{at}", response_model=sheets.Detail)
async def get_segment(at: int, opened: Reading) -> Any:
    """One segment with its knowledge, candidates and history."""
    return opened.detail(opened.place(at))


@router.put("/segments/{at}", response_model=sheets.Detail)
async def edit_segment(at: int, asked: schemas.Edit, opened: Changing) -> Any:
    """Replace the text. One that breaks placeholders or markup is refused."""
    opened.review.edit(opened.place(at), asked.text, joined=asked.joined)
    return opened.detail(at)


@router.post("/segments/{at}/preview", response_model=sheets.OnScreen | None)
async def preview_cue(at: int, asked: schemas.Typed, opened: Reading) -> Any:
    """The lines and the reading speed that a text would have in this cue. Nothing is changed."""
    return opened.review.preview(opened.place(at), asked.text)


@router.post("/segments/{at}/pick", response_model=sheets.Detail)
async def pick_candidate(at: int, asked: schemas.Pick, opened: Changing) -> Any:
    opened.review.pick(opened.place(at), asked.candidate)
    return opened.detail(at)


@router.post("/segments/{at}/approve", response_model=sheets.Detail)
async def approve_segment(at: int, opened: Changing, seen: schemas.Typed | None = None) -> Any:
    """With the text that was seen, another one is not approved in its place."""
    if seen and seen.text.split() != opened.review.rows[opened.place(at)].text.split():
        raise Refusal(412, "The text has changed since you read it.", "Read it again.")
    opened.review.approve(opened.place(at))
    return opened.detail(at)


@router.post("/segments/{at}/retry", response_model=sheets.Detail)
async def retry_segment(request: Request, at: int, asked: schemas.Retry, opened: Changing) -> Any:
    """Ask the model again, with an instruction or with more deliberation."""
    opened.place(at)
    await _once(request, opened, asked, lambda: opened.review.retry(at, asked.instruction))
    return opened.detail(at)


@router.post("/undo", response_model=sheets.Changed)
async def undo(opened: Changing) -> Any:
    """Take back the latest change."""
    return opened.changed(opened.review.undo())


@router.get("/terms", response_model=sheets.Terms)
async def list_terms(opened: Reading) -> Any:
    return {"glossary": opened.review.glossary.name, "terms": await opened.review.terms()}


@router.post("/terms", response_model=sheets.Redone)
async def add_term(request: Request, asked: schemas.NewTerm, opened: Changing) -> Any:
    """Add a term to the glossary or change its translation, and redo the segments that hold it."""
    places = await _once(request, opened, asked, lambda: opened.review.add_term(asked.term))
    return opened.changed(places) | {"glossary": opened.review.glossary.name}


@router.delete("/terms", response_model=sheets.Changed)
async def remove_term(source: schemas.Text, opened: Reading) -> Any:
    """Take a term out of the glossary. The segments that hold it keep their texts."""
    return opened.changed(await opened.review.remove_term(source))


@router.post("/save", status_code=204)
async def save(opened: Reading) -> None:
    """Changes are written in the background. This answers once all are on disk."""
    await opened.review.save()


@router.get("/state", response_model=sheets.State)
async def get_state(opened: Reading) -> Any:
    return opened.state()


@router.get("/output", response_class=Response)
async def download(opened: Reading) -> Response:
    """The translated file, with every change so far."""
    await opened.review.save()
    name = quote(PurePosixPath(opened.name).name, "")
    return Response(
        opened.delivered(read_bytes(opened.review.output)),
        media_type="application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"},
    )


async def _once(
    request: Request, opened: OpenReview, asked: object, work: Callable[[], Awaitable[_T]]
) -> _T:
    """Work for a model, ahead of any long file's."""

    async def in_a_hurry() -> _T:
        hurried.set(True)
        return await work()

    return await opened.service.admission.once(request, (opened.file, asked), in_a_hurry)
