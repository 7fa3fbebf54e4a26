"""Finds the review that a request is about: a job's, or one of the files of `perpend review`."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from fastapi import BackgroundTasks, Depends, Query, Request

from perpend.errors import InputError, PerpendError
from perpend.server.files import AllJobs
from perpend.server.refusals import Refusal
from perpend.server.service import Served, Service
from perpend.settings import split_settings
from perpend.storage import relative_path
from perpend.sync.lock import digest
from perpend.sync.review.session import Review


@dataclass(frozen=True)
class OpenReview:
    """A review, under the name that its client knows."""

    review: Review
    file: str
    name: str
    service: Service
    delivered: Callable[[bytes], bytes] = bytes

    def place(self, at: int) -> int:
        if not 0 <= at < len(self.review.rows):
            raise Refusal(404, "There is no such segment.", "List the segments again.")
        return at

    def brief(self, at: int) -> dict[str, Any]:
        return {"at": at, "place": self.review.file.places[at], **self.review.rows[at].brief()}

    def detail(self, at: int) -> dict[str, Any]:
        review = self.review
        return {
            **self.brief(at),
            **review.rows[at].as_dict(),
            "history": list(review.file.history.versions(review.file.keys[at])),
            "screen": review.preview(at),
            "opening": review.opening,
        }

    def changed(self, places: Sequence[int]) -> dict[str, Any]:
        return {"rows": list(map(self.brief, places)), "opening": self.review.opening}

    def state(self) -> dict[str, Any]:
        review, last = self.review, self.review.file.history.last
        return {
            "opening": review.opening,
            "notices": [*review.file.notices, *review.warnings],
            "last_change": last.time if last else None,
        }

    async def save_quietly(self) -> None:
        try:
            await self.review.save()
        except PerpendError as error:
            self.service.notify(f"Not saved yet: {error}")


@dataclass(frozen=True)
class Wanted:
    """What `perpend review` is to open."""

    outputs: Sequence[tuple[Path, dict[str, Any]]]
    """Each with its settings."""
    notices: Sequence[str] = ()
    """Why others are left out."""


@dataclass
class Reviews:
    files: dict[str, OpenReview] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @classmethod
    async def open(cls, service: Service, wanted: Wanted) -> Self:
        """A file that cannot be opened is left out, unless none can."""
        reviews, errors = cls(notices=list(wanted.notices)), []
        for path, settings in wanted.outputs:
            setup, options = split_settings(settings)
            try:
                review = await service.engine_with(setup).review(path, **options)
            except InputError as error:
                errors.append(error)
                continue
            file = digest(f"{review.output}\n{review.target_lang.tag}")
            name = relative_path(path) if wanted.outputs[1:] else path.name
            reviews.files[file] = OpenReview(review, file, name, service)
        if not reviews.files:
            raise errors[0]
        reviews.notices += map(str, errors)
        return reviews

    async def save(self) -> None:
        """One file's failure does not cost another's corrections."""
        for opened in self.files.values():
            await opened.save_quietly()
        for opened in self.files.values():
            await opened.review.save()


async def of_job(id: str, request: Request, jobs: AllJobs, service: Served) -> AsyncIterator[None]:
    job = jobs[id]
    with job.naming():
        review = await jobs.review(job)
        request.state.opened = OpenReview(review, id, job.output_name, service, job.delivered)
        yield
        jobs.recount(job, review)


async def of_file(request: Request, file: str | None = None) -> None:
    reviews: Reviews = request.app.state.reviews
    if file is None and len(reviews.files) > 1:
        raise InputError("Several files are open.", "Name one of /api/review/files as `file`.")
    if (opened := reviews.files.get(file or next(iter(reviews.files)))) is None:
        raise Refusal(
            409,
            "This page was opened for another file than the server reviews now.",
            hint="Review that file again on this port, or reload the page for the present one.",
        )
    request.state.opened = opened


_EDITION = Query(description="As the segments came with. Another is refused.")


async def _opened(request: Request, edition: Annotated[str | None, _EDITION] = None) -> OpenReview:
    opened: OpenReview = request.state.opened
    await opened.review.refresh()
    if edition not in (None, opened.review.file.edition):
        raise Refusal(
            409,
            f"The source of {opened.name} has changed since this page was opened.",
            "Reload it.",
        )
    return opened


Reading = Annotated[OpenReview, Depends(_opened)]


async def _changing(opened: Reading, later: BackgroundTasks) -> OpenReview:
    """The reply does not wait for the files to be written."""
    later.add_task(opened.save_quietly)
    return opened


Changing = Annotated[OpenReview, Depends(_changing)]
