"""Finds the review that a request is about: a job's, or one of the files of `perpend review`."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from fastapi import BackgroundTasks, Depends, Query, Request

from perpend.errors import InputError, PerpendError
from perpend.formats.pdf.reading import passwords
from perpend.server.files import AllJobs
from perpend.server.refusals import Refusal, reword_for_client
from perpend.server.service import Served, Service
from perpend.settings import Setup
from perpend.sync.lock import digest
from perpend.sync.review.history import Sender
from perpend.sync.review.session import Review
from perpend.system.storage import relative_path


@dataclass(frozen=True)
class OpenReview:
    """A review, under the name that its client knows."""

    review: Review
    file: str
    name: str
    service: Service
    restore_lines: Callable[[bytes], bytes] = bytes
    notices: Sequence[str] = ()

    def require_row(self, at: int) -> int:
        if not 0 <= at < len(self.review.rows):
            raise Refusal(404, "There is no such segment.", "List the segments again.")
        return at

    def brief(self, at: int) -> dict[str, Any]:
        """Return what the list shows of a row, and all that a key press needs."""
        file, row = self.review.file, self.review.rows[at]
        return {
            "at": at,
            "number": file.numbers[at],
            "place": file.places[at],
            "start": row.segment.screen.start if row.segment.screen else None,
            "choices": row.choices,
            **row.brief(),
        }

    def detail(self, at: int) -> dict[str, Any]:
        review = self.review
        return {
            **self.brief(at),
            **review.rows[at].as_dict(),
            **self.version(),
            "history": list(review.file.history.versions(review.file.keys[at])),
            "screen": review.preview(at),
            "page": self.page_of(at),
        }

    def page_of(self, at: int) -> dict[str, Any] | None:
        """Return the page that a row starts on, with its boxes. A slide has none."""
        segment, pair = self.review.rows[at].segment, self.review.file.plan.pair
        if segment.areas:
            number = segment.areas[0].page
            areas = [area for area in segment.areas if area.page == number]
            return {"number": number, "areas": areas, "bilingual": pair.options.bilingual}
        slide = re.fullmatch(r"slide (\d+)", segment.place) if pair.format_name == "pptx" else None
        return {"number": int(slide[1]), "areas": [], "bilingual": False} if slide else None

    def version(self) -> dict[str, Any]:
        return {"opening": self.review.opening, "revision": self.review.revision}

    def state(self, sender: Sender, places: Iterable[int] = ()) -> dict[str, Any]:
        """Return what concerns the whole file, with the rows at `places`."""
        review, last = self.review, self.review.step_to_undo(sender.tab)
        return self.version() | {
            "notices": [*self.notices, *review.file.notices, *review.warnings],
            "takes_instructions": review.takes_instructions,
            "last_change": last.time if last else None,
            "last_group": last.sender.group if last else "",
            "rows": list(map(self.brief, places)),
        }

    async def save_quietly(self) -> None:
        try:
            await self.review.save()
        except PerpendError as error:
            self.service.notify(f"Not saved yet: {error}")


@dataclass(frozen=True)
class Wanted:
    """What `perpend review` is to open."""

    outputs: Sequence[tuple[Path, Setup, dict[str, Any]]]
    """Each with its models, and the options that it sets over its lock."""
    notices: Sequence[str] = ()
    """Why others are left out."""


class Reviews:
    """The files of `perpend review`. One that cannot be opened waits, and holds up no other."""

    def __init__(self, service: Service, wanted: Wanted) -> None:
        self._service, self._wanted = service, wanted
        self.files: dict[str, OpenReview] = {}
        self._waiting: dict[int, InputError | None] = dict.fromkeys(range(len(wanted.outputs)))
        self._opening = asyncio.Lock()

    @classmethod
    async def open(cls, service: Service, wanted: Wanted) -> Self:
        """Open the files and return them. If none opens, raise the first one's error."""
        reviews = cls(service, wanted)
        await reviews.open_waiting()
        if not reviews.files:
            raise next(filter(None, reviews._waiting.values()))
        return reviews

    @property
    def notices(self) -> list[str]:
        causes = (" ".join(reword_for_client(e)) for e in self._waiting.values() if e)
        return [*self._wanted.notices, *dict.fromkeys(causes)]

    async def open_waiting(self) -> None:
        async with self._opening:
            for at in list(self._waiting):
                try:
                    await self._open_file(*self._wanted.outputs[at])
                    del self._waiting[at]
                except InputError as error:
                    self._waiting[at] = error

    async def save(self) -> None:
        """Save every file before raising, so that one's failure costs no other's corrections."""
        for opened in self.files.values():
            await opened.save_quietly()
        for opened in self.files.values():
            await opened.review.save()

    async def _open_file(self, path: Path, setup: Setup, options: dict[str, Any]) -> None:
        review = await self._service.engine_with(setup).review(path, **options)
        file = digest(f"{review.output}\n{review.target_lang.tag}")
        name = relative_path(path) if len(self._wanted.outputs) > 1 else path.name
        self.files[file] = OpenReview(review, file, name, self._service)


async def of_job(id: str, request: Request, jobs: AllJobs, service: Served) -> AsyncIterator[None]:
    job, password = jobs[id], jobs.password_of(id)
    passwords.ASK.set(lambda: password)  # It lasts for this request, and the save that follows it.
    with job.hide_paths():
        review = await jobs.review(job)
        request.state.opened = OpenReview(
            review, id, job.output_name, service, job.restore_lines, job.notices
        )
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
_TAB = Query(max_length=64, description="Names a client, whose undo leaves others' changes alone.")
_GROUP = Query(max_length=64, description="Changes that share it are undone together.")


async def _sender(tab: Annotated[str, _TAB] = "", group: Annotated[str, _GROUP] = "") -> Sender:
    return Sender(tab, group)


From = Annotated[Sender, Depends(_sender)]


async def _open_for_reading(
    request: Request, sender: From, edition: Annotated[str | None, _EDITION] = None
) -> OpenReview:
    opened: OpenReview = request.state.opened
    opened.review.tabs.add(sender.tab)
    try:
        await opened.review.refresh()
    except InputError as error:  # The file is at fault, so the same request may work later.
        raise Refusal(409, *reword_for_client(error)) from None
    if edition not in (None, opened.review.file.edition):
        raise Refusal(
            409,
            f"The source of {opened.name} has changed since this page was opened.",
            "Reload the page; what you typed is kept.",
        )
    return opened


Reading = Annotated[OpenReview, Depends(_open_for_reading)]


async def _open_for_changing(opened: Reading, later: BackgroundTasks) -> OpenReview:
    """Return the review, and save it after the reply so that the client need not wait."""
    later.add_task(opened.save_quietly)
    return opened


Changing = Annotated[OpenReview, Depends(_open_for_changing)]


def find_related_files(request: Request, opened: OpenReview) -> list[OpenReview]:
    """Return the open files that have this one's languages, itself included."""
    reviews: Reviews | None = request.app.state.reviews
    languages = opened.review.source_lang, opened.review.target_lang
    every = reviews.files.values() if reviews else [opened]
    return [o for o in every if (o.review.source_lang, o.review.target_lang) == languages]
