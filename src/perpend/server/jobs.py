"""Files that are translated in the background, and outlive the server.

A job is a folder with a random name, holding `job.json`, the source and the output. Format 1 of
`job.json` is `Job` as JSON. The name that a client gave its file is only ever shown.
"""

import asyncio
import logging
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel

from perpend.errors import InputError, PerpendError, Stopped
from perpend.formats.registry import detect_format
from perpend.languages import language
from perpend.server.refusals import Refusal
from perpend.server.schemas import NewJob
from perpend.server.service import Service
from perpend.settings import Options, build
from perpend.storage import home, write_bytes
from perpend.sync.journal import forget
from perpend.sync.pair import FilePair
from perpend.sync.review import Review
from perpend.types import Result

MAX_JOBS = 200
MAX_UNFINISHED = 20
KEPT_DAYS = 30
_DAY = 86_400
_AT_ONCE = 2
_OPEN_REVIEWS = 4

_log = logging.getLogger(__name__)


class Job(BaseModel):
    version: Literal[1] = 1
    id: str
    name: str
    model: str | None
    options: dict[str, Any]
    state: Literal["queued", "running", "done", "stopped", "failed"] = "queued"
    total: int = 0
    done: int = 0
    counts: dict[str, int] = {}
    """Segments by status, as the run left them."""
    error: str = ""
    created: float
    changed: float

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def output_name(self) -> str:
        name = PurePosixPath(self.name)
        return f"{name.stem}.{self.options['to']}{name.suffix.replace('.pot', '.po')}"


class Jobs:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._root = home().resolve() / "jobs"
        self._jobs: dict[str, Job] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._reviews: dict[str, Review] = {}
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._opening = asyncio.Lock()
        self._arriving = 0

    async def start(self) -> None:
        """Take up the stored jobs. One that a later release wrote is left alone."""
        for folder in self._root.glob("*/"):
            with suppress(OSError, ValueError):
                if (folder / "job.json").exists():
                    job = Job.model_validate_json((folder / "job.json").read_bytes())
                    self._jobs |= {job.id: job} if job.id == folder.name else {}
                elif folder.stat().st_mtime < time.time() - _DAY:  # An upload that was cut off.
                    shutil.rmtree(folder)
        await self._prune()
        for job in reversed(self.all()):
            if job.active:
                self._launch(job)

    def all(self) -> list[Job]:
        return sorted(self._jobs.values(), key=lambda job: -job.created)

    def __getitem__(self, id: str) -> Job:
        if id not in self._jobs:
            raise Refusal(404, "There is no such job.", "It may have been deleted.")
        return self._jobs[id]

    def __contains__(self, id: str) -> bool:
        return id in self._jobs

    def require_room(self) -> None:
        if self._arriving + sum(job.active for job in self._jobs.values()) >= MAX_UNFINISHED:
            raise Refusal(429, f"{MAX_UNFINISHED} files are waiting.", "Try again later.", 10)

    @contextmanager
    def receiving(self) -> Iterator[None]:
        """Hold a place in the queue for a job that is being opened, or refuse it."""
        self.require_room()
        self._arriving += 1
        try:
            yield
        finally:
            self._arriving -= 1

    async def create(self, asked: NewJob, data: bytes) -> Job:
        """Whatever is wrong with the file or the options is raised here, and nothing stays."""
        name = asked.name.replace("\\", "/").rpartition("/")[2]
        name = "".join(filter(str.isprintable, name)).strip(". ") or "file"
        format = asked.format or detect_format(PurePosixPath(name), data)
        if format is None:
            raise InputError(f"{name}: Its format is not known.", "Use a usual suffix, or name it.")
        options = asked.options | {"format": format, "to": language(asked.to).tag}
        engine, now = self._service.engine(asked.model), time.time()
        job = Job(
            id=secrets.token_hex(8),
            name=name,
            model=asked.model,
            options=options,
            created=now,
            changed=now,
        )
        try:
            with self.naming(job):
                pair = await asyncio.to_thread(self._store, job, data)
            job.options["source"], job.total = pair.source_lang.tag, len(pair.document.segments)
            await self._service.options(engine, job.options, ())
            self._launch(job)
        except BaseException:
            shutil.rmtree(self._root / job.id, ignore_errors=True)
            raise
        self._jobs[job.id] = job
        await self._prune()
        return job

    async def resume(self, job: Job) -> None:
        """Run it again. What is finished, and what people wrote, stays."""
        await self._close_review(job.id)
        if not self[job.id].active:
            with self.receiving():
                self._launch(job, retry_failed=True)

    async def delete(self, job: Job) -> None:
        self._jobs.pop(job.id, None)
        if task := self._tasks.get(job.id):
            task.cancel()
            await asyncio.wait([task])
        await self._close_review(job.id)
        forget(self._output(job))
        shutil.rmtree(self._root / job.id, ignore_errors=True)

    async def review(self, job: Job) -> Review:
        if job.state != "done":
            raise Refusal(409, f"The job is {job.state}.", "It can be read once it is done.")
        if job.id not in self._reviews:
            async with self._opening:
                if job.id not in self._reviews:
                    opened = await self._open_review(job)
                    self._save(self[job.id])  # Unless it was deleted meanwhile, it counts as used.
                    self._reviews[job.id] = opened
        review = self._reviews[job.id] = self._reviews.pop(job.id)  # The latest used comes last.
        if len(self._reviews) > _OPEN_REVIEWS:
            await self._close_review(next(iter(self._reviews)))
        return review

    @contextmanager
    def naming(self, job: Job) -> Iterator[None]:
        """Within this, messages speak of the client's file and not of the server's paths."""
        try:
            yield
        except PerpendError as error:
            error.message = error.message.replace(str(self._source(job)), job.name)
            error.message = error.message.replace(f"{self._root / job.id}{os.sep}", "")
            raise

    async def aclose(self) -> None:
        """A job that is cut off is still marked as running, and so resumes at the next start."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        for id in list(self._reviews):
            await self._close_review(id)

    def _source(self, job: Job) -> Path:
        return self._root / job.id / "source"

    def _output(self, job: Job) -> Path:
        return self._root / job.id / "output"

    def _store(self, job: Job, data: bytes) -> FilePair:
        self._root.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_bytes(self._source(job), data)
        return FilePair(self._source(job), None, build(Options, job.options))

    def _save(self, job: Job) -> None:
        job.changed = time.time()
        write_bytes(self._root / job.id / "job.json", job.model_dump_json().encode())

    def _launch(self, job: Job, retry_failed: bool = False) -> None:
        job.state, job.error = "queued", ""
        self._save(job)
        task = self._tasks[job.id] = asyncio.create_task(self._run(job, retry_failed))
        task.add_done_callback(lambda _: self._tasks.pop(job.id, None))

    async def _run(self, job: Job, retry_failed: bool) -> None:
        def hear(result: Result, total: int) -> None:
            job.done, job.total = job.done + 1, total

        async with self._turns:
            job.state, job.done = "running", 0
            try:
                with self.naming(job):
                    engine = self._service.engine(job.model)
                    options = await self._service.options(engine, job.options, ())
                    options |= {"progress": hear, "retry_failed": retry_failed}
                    report = await engine.translate_file(
                        self._source(job), self._output(job), **options
                    )
                job.state, job.counts = "done", dict(report.counts)
            except PerpendError as error:
                job.state = "stopped" if isinstance(error, Stopped) else "failed"
                job.error = error.message
            except Exception:
                _log.exception("Job %s failed", job.id)
                job.state, job.error = "failed", "An unexpected error. See the server's log."
            self._save(job)

    async def _open_review(self, job: Job) -> Review:
        """New terms go to the operator's glossary if it serves the pair, else to the job's own."""
        options = self._service.with_defaults(job.options)
        terms = await self._service.terms(language(options["source"]), language(options["to"]))
        for name, loaded in terms.items():
            if not options.get(name) or (loaded is None and Path(options[name]).exists()):
                options[name] = self._root / job.id / "terms.csv" if name == "glossary" else None
        return await self._service.engine(job.model).review(self._output(job), **options)

    async def _close_review(self, id: str) -> None:
        if review := self._reviews.get(id):
            try:
                await review.save()
            except PerpendError as error:
                self._service.notify(f"Corrections to job {id} are lost: {error.message}")
            self._reviews.pop(id, None)

    async def _prune(self) -> None:
        finished = sorted((j for j in self._jobs.values() if not j.active), key=lambda j: j.changed)
        for job in finished:
            if len(self._jobs) > MAX_JOBS or job.changed < time.time() - KEPT_DAYS * _DAY:
                await self.delete(job)
