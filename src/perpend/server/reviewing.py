"""Our own API for review. The same routes serve a job and the files of `perpend review`."""

from collections.abc import Awaitable, Callable
from pathlib import PurePosixPath
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response

from perpend.calls.slots import hurried
from perpend.languages import Language
from perpend.server import schemas, sheets
from perpend.server.files import attachment
from perpend.server.opened import Changing, From, OpenReview, Reading, Reviews
from perpend.server.refusals import Refusal
from perpend.sync.lock import digest
from perpend.system.storage import read_bytes

_T = TypeVar("_T")

router = APIRouter(tags=["review"])


def describe_language(language: Language) -> dict[str, Any]:
    return {"tag": language.tag, "name": language.name, "rtl": language.rtl}


async def list_files(request: Request) -> Any:
    """The files under review. Give one as `file` to the other routes."""
    reviews: Reviews = request.app.state.reviews
    await reviews.open_waiting()
    return {"files": list(reviews.files), "notices": reviews.notices}


@router.get("/segments", response_model=sheets.Sheet)
async def list_segments(opened: Reading, sender: From) -> Any:
    """Each segment with its findings and its risk, in the file's order."""
    review = opened.review
    return opened.state(sender, range(len(review.rows))) | {
        "file": opened.file,
        "edition": review.file.edition,
        "name": opened.name,
        "source": describe_language(review.source_lang),
        "target": describe_language(review.target_lang),
        "glossary": digest(str(review.glossary.resolve())) if review.translates else None,
    }


@router.get("/segments/{at}", response_model=sheets.Detail)
async def get_segment(at: int, opened: Reading) -> Any:
    """One segment with its knowledge, candidates and history."""
    return opened.detail(opened.require_row(at))


@router.put("/segments/{at}", response_model=sheets.Detail)
async def edit_segment(at: int, asked: schemas.Edit, opened: Changing, sender: From) -> Any:
    """Replace the text. One that breaks placeholders or markup is refused."""
    review = opened.review
    row = review.rows[opened.require_row(at)]
    stale = asked.replaces is not None and review.is_stale(at, asked.replaces, sender.tab)
    if stale and review.file.checker.read(row, asked.text).shown != row.text:
        raise Refusal(
            412,
            "The text was changed elsewhere while you wrote yours.",
            hint="Compare the two, then save yours again or discard it.",
        )
    review.edit(at, asked.text, sender)
    return opened.detail(at)


@router.post("/segments/{at}/preview", response_model=sheets.OnScreen | None)
async def preview_cue(at: int, asked: schemas.Typed, opened: Reading) -> Any:
    """The lines and the reading speed that a text would have in this cue. Nothing is changed."""
    return opened.review.preview(opened.require_row(at), asked.text)


@router.post("/segments/{at}/pick", response_model=sheets.Detail)
async def pick_candidate(at: int, asked: schemas.Pick, opened: Changing, sender: From) -> Any:
    opened.review.pick(opened.require_row(at), asked.candidate, sender)
    return opened.detail(at)


@router.post("/segments/{at}/approve", response_model=sheets.Detail)
async def approve_segment(
    at: int, opened: Changing, sender: From, seen: schemas.Typed | None = None
) -> Any:
    """With the text that was seen, another one is not approved in its place."""
    opened.require_row(at)
    if seen and opened.review.is_stale(at, seen.text, sender.tab):
        raise Refusal(412, "The text has changed since you read it.", "Read it again.")
    opened.review.approve(at, sender)
    return opened.detail(at)


@router.post("/segments/{at}/retry", response_model=sheets.Detail)
async def retry_segment(
    request: Request, at: int, asked: schemas.Retry, opened: Changing, sender: From
) -> Any:
    """Ask the model again, with an instruction or with more deliberation."""
    opened.require_row(at)
    await ask_model(
        request, opened, asked, lambda: opened.review.retry(at, asked.instruction, sender)
    )
    return opened.detail(at)


@router.post("/undo", response_model=sheets.State)
async def undo(opened: Changing, sender: From) -> Any:
    """Take back the latest change, with what it did to the glossary. Its own rows come first."""
    before = opened.review.revision
    places = opened.review.undo(sender.tab)
    return opened.state(sender, dict.fromkeys([*places, *opened.review.rows_changed_since(before)]))


@router.post("/save", status_code=204)
async def save(opened: Reading) -> None:
    """Changes are written in the background. This answers once all are on disk."""
    await opened.review.save()


@router.get("/state", response_model=sheets.State)
async def get_state(opened: Reading, sender: From, opening: str = "", revision: int = 0) -> Any:
    """With an earlier reply's `opening` and `revision`, it has the rows that changed since."""
    review = opened.review
    since = revision if opening == review.opening else -1
    return opened.state(sender, review.rows_changed_since(since) if opening else ())


@router.get("/output", response_class=Response)
async def download(opened: Reading) -> Response:
    """The translated file, with every change so far."""
    await opened.review.save()
    data = opened.restore_lines(read_bytes(opened.review.output))
    return attachment(data, PurePosixPath(opened.name).name)


async def ask_model(
    request: Request, opened: OpenReview, asked: object, work: Callable[[], Awaitable[_T]]
) -> _T:
    """Return the result of work for a model, which goes ahead of any long file's."""

    async def in_a_hurry() -> _T:
        hurried.set(True)
        return await work()

    return await opened.service.admission.run_once(request, (opened.file, asked), in_a_hurry)
