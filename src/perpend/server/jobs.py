"""Files that are translated in the background, and outlive the server."""

import asyncio
import filecmp
import logging
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from perpend.calls.meter import Meter
from perpend.calls.slots import hurried
from perpend.errors import InputError, PerpendError, Stopped
from perpend.formats.pdf.reading.passwords import use_password
from perpend.languages import Language, language
from perpend.server.job import Job, root
from perpend.server.refusals import Refusal, reword_for_client
from perpend.server.schemas import NewJob
from perpend.server.service import Service
from perpend.server.uploads import Upload
from perpend.settings import Options, build
from perpend.sync.journal import forget
from perpend.sync.pair import FilePair
from perpend.sync.review.session import Review
from perpend.sync.review.snapshot import describe_left_out
from perpend.system.storage import read_bytes
from perpend.terms.glossary import Glossary, serves_one_language, write_terms

MAX_JOBS = 200
MAX_UNFINISHED = 20
KEPT_DAYS = 30
_DAY = 86_400
_AT_ONCE = 2
_SHORT_BYTES = 4000
_OPEN_REVIEWS = 4
_COUNT_SECONDS = 0.1
_PASSWORD_NOTICE = (
    "Its password is not stored. Once perpend is started again, you have to type it again to open "
    "or download this job."
)

_log = logging.getLogger(__name__)


class Jobs:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._jobs: dict[str, Job] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._reviews: dict[str, Review] = {}
        self._long_turns = asyncio.Semaphore(_AT_ONCE)
        self._short_turns = asyncio.Semaphore(_AT_ONCE)
        self._opening = asyncio.Lock()
        self._arriving = 0
        self._counted_at: dict[str, int] = {}
        self._passwords: dict[str, str] = {}

    async def start(self) -> None:
        """Take up the stored jobs. One that a later release wrote is left alone."""
        for folder in root().glob("*/"):
            with suppress(OSError, ValueError):
                if (folder / "job.json").exists():
                    job = Job.model_validate_json((folder / "job.json").read_bytes())
                    self._jobs |= {job.id: job} if job.id == folder.name else {}
                elif folder.stat().st_mtime < time.time() - _DAY:  # An upload that was cut off.
                    shutil.rmtree(folder)
        await self._prune()
        for job in reversed(self.all()):
            if job.active and job.locked:
                job.state, job.error = "stopped", "It waits for the password of its PDF."
            elif job.active:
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
    def hold_place(self) -> Iterator[None]:
        """Hold a place in the queue for a job that is being opened, or refuse it."""
        self.require_room()
        self._arriving += 1
        try:
            yield
        finally:
            self._arriving -= 1

    async def create(self, asked: NewJob, file: Upload, glossary: Upload | None = None) -> Job:
        """Store the file, start its job and return that. A bad file or option leaves nothing."""
        options = asked.options | {"format": file.format(asked.format)}
        options |= {"to": language(asked.to).tag} if asked.to else {}
        engine, now = self._service.engine(asked.model), time.time()
        job = Job(
            id=secrets.token_hex(8),
            name=file.path.name,
            model=asked.model,
            options=options,
            created=now,
            changed=now,
        )
        job.lines = asked.lines and options["format"] == "text" and not job.summarizes
        if file.password and options["format"] == "pdf":
            job.locked, self._passwords[job.id] = True, file.password
            job.notices.append(_PASSWORD_NOTICE)
        try:
            with job.hide_paths(), use_password(self.password_of(job.id)):
                pair = await asyncio.to_thread(_store_source, job, file.data)
            job.options["source"], job.total = pair.source_lang.tag, len(pair.document.segments)
            if asked.to and pair.source_lang == pair.target_lang and not asked.instructions:
                raise InputError(
                    f"{'The text' if job.lines else job.name} is in {pair.source_lang.name} "
                    "already.",
                    hint="Choose another language to translate into, or a task that rewrites it. "
                    "If it is in another language, name that one.",
                )
            if glossary and asked.to:
                await self._store_terms(job, glossary, language(asked.glossary_to or asked.to))
            if self._has_duplicate(job):
                job.notices.append(
                    "The same file was sent before for the same work. That earlier job keeps any "
                    "corrections, and this one starts without them."
                )
            await self._service.options(engine, job.options, ())
            self._launch(job)
        except BaseException:
            self._passwords.pop(job.id, None)
            shutil.rmtree(job.folder, ignore_errors=True)
            raise
        self._jobs[job.id] = job
        await self._prune()
        return job

    def password_of(self, id: str) -> str:
        return self._passwords.get(id, "")

    async def unlock(self, job: Job, password: str) -> None:
        """Hold a password that opens the job's PDF, and go on with a job that has stopped."""
        if not job.locked:
            raise InputError(f"{job.name} needs no password.", "Open the job as it is.")
        from perpend.formats.pdf.reading.opening import Source

        with job.hide_paths(), use_password(password):
            await asyncio.to_thread(lambda: Source.unlock(read_bytes(job.source)))
        self._passwords[self[job.id].id] = password
        if job.state == "stopped":
            await self.resume(job)

    async def resume(self, job: Job) -> None:
        """Run the job again, keeping finished segments and what people wrote."""
        self._require_password(job)
        await self._close_review(job.id)
        if not self[job.id].active:
            with self.hold_place():
                job.model = self._model_of(job)
                self._launch(job, retry_failed=True)

    async def delete(self, job: Job) -> None:
        self._jobs.pop(job.id, None)
        if task := self._tasks.get(job.id):
            task.cancel()
            await asyncio.wait([task])
        await self._close_review(job.id)
        self._passwords.pop(job.id, None)
        forget(job.output)
        shutil.rmtree(job.folder, ignore_errors=True)

    async def review(self, job: Job) -> Review:
        if job.state != "done":
            raise Refusal(409, f"The job is {job.state}.", "It can be read once it is done.")
        self._require_password(job)
        if job.id not in self._reviews:
            async with self._opening:
                if job.id not in self._reviews:
                    opened = await self._open_review(job)
                    self[job.id].save()  # Unless it was deleted meanwhile, it counts as used.
                    self._reviews[job.id] = opened
        review = self._reviews[job.id] = self._reviews.pop(job.id)  # The latest used comes last.
        if len(self._reviews) > _OPEN_REVIEWS:
            await self._close_review(next(iter(self._reviews)))
        return review

    def recount(self, job: Job, review: Review) -> None:
        """Bring the job's counts up to date with its review."""
        if job.id not in self._jobs or self._counted_at.get(job.id) == review.revision:
            return
        self._counted_at[job.id] = review.revision
        counts = Counter(row.status for row in review.rows)
        if (job.untranslated, job.flagged) != (counts["failed"], counts["flagged"]):
            job.untranslated, job.flagged = counts["failed"], counts["flagged"]
            job.save()

    async def aclose(self) -> None:
        """Stop the jobs and save their reviews. A job that is cut off resumes at the next start."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        for id in list(self._reviews):
            await self._close_review(id)

    def _require_password(self, job: Job) -> None:
        if job.locked and job.id not in self._passwords:
            raise Refusal(
                423,
                f"{job.name} is locked again: perpend was restarted, and stores no password.",
                hint="Open the job anew, and type the password there.",
            )

    def _model_of(self, job: Job) -> str | None:
        """Return the job's model if it is still offered, or else None, which means the default."""
        return job.model if job.model in self._service.config.models else None

    def _has_duplicate(self, job: Job) -> bool:
        def work(each: Job) -> list[object]:
            return [each.total, *map(each.options.get, ("to", "task", "style", "columns"))]

        alike = (each for each in self._jobs.values() if work(each) == work(job))
        return any(
            each.source.is_file() and filecmp.cmp(each.source, job.source, shallow=False)
            for each in alike
        )

    async def _store_terms(self, job: Job, glossary: Upload, meant_for: Language) -> None:
        """Save an uploaded glossary with the job.

        If it names no language and is meant for another target, only its do-not-translate terms are
        saved.
        """
        pair = language(job.options["source"]), language(job.options["to"])
        own = await asyncio.to_thread(Glossary.read, glossary.path, glossary.data, *pair)
        if meant_for != pair[1] and await asyncio.to_thread(
            serves_one_language, glossary.path, glossary.data, *pair
        ):
            job.notices.append(
                f"{glossary.path} names no language, so its translations are taken for "
                f"{meant_for.name} and not used here. If they are {pair[1].name}, give it the "
                f"first row “{pair[0].tag},{pair[1].tag}” and choose it again."
            )
            own = Glossary(term for term in own.terms if term.source == term.target)
        if both := (await self._service.terms(*pair, own.terms))["glossary"]:
            await asyncio.to_thread(write_terms, job.terms, both.terms, *pair)

    def _launch(self, job: Job, retry_failed: bool = False) -> None:
        job.state, job.error, job.hint = "queued", "", ""
        job.save()
        task = self._tasks[job.id] = asyncio.create_task(self._run(job, retry_failed))
        task.add_done_callback(lambda _: self._tasks.pop(job.id, None))

    async def _run(self, job: Job, retry_failed: bool) -> None:
        hurried.set(job.source.is_file() and job.source.stat().st_size <= _SHORT_BYTES)
        async with self._short_turns if hurried.get() else self._long_turns:
            job.state, job.done = "running", 0
            try:
                with job.hide_paths(), use_password(self.password_of(job.id)):
                    job.counts = await self._translate(job, retry_failed)
                job.state, job.untranslated = "done", job.counts.get("failed", 0)
                job.flagged = job.counts.get("flagged", 0)
                job.done = job.total = sum(job.counts.values())
            except PerpendError as error:
                self._service.notify(f"Job {job.id}: {error}")
                job.state = "stopped" if isinstance(error, Stopped) else "failed"
                job.error, job.hint = reword_for_client(error)
            except Exception:
                _log.exception("Job %s failed", job.id)
                job.state, job.error = "failed", "perpend met an error of its own."
                job.hint = "Try again. If it lasts, save the file anew or in another format."
            job.save()

    async def _translate(self, job: Job, retry_failed: bool) -> dict[str, int]:
        if job.model != self._model_of(job):
            raise InputError(
                f"Its model, {job.model}, is no longer offered here.",
                hint=f"Try again to go on with {self._service.config.models[0]}.",
            )
        engine = self._service.engine(job.model).with_own_meter()
        options = await self._service.options(engine, job.options, ())
        options |= {"glossary": job.terms} if job.terms.exists() else {}
        options["retry_failed"] = retry_failed
        counting = asyncio.create_task(_follow_progress(job, engine.meter))
        try:
            report = await engine.translate_file(job.source, job.output, **options)
        finally:
            counting.cancel()
        job.left_out = list(describe_left_out(report.left_out))
        return dict(report.counts)

    async def _open_review(self, job: Job) -> Review:
        """Return a review of the job's output.

        New terms go to the job's own glossary, unless it has none and the operator's serves.
        """
        options = self._service.with_defaults(job.options)
        terms: dict[str, Any] = {"glossary": None, "memory": None}
        if "to" in options:
            pair = language(options["source"]), language(options["to"])
            terms = await self._service.own_terms(*pair)
        for name, loaded in terms.items():
            if options.get(name) and loaded is None and Path(options[name]).exists():
                options[name] = None
        if job.terms.exists() or not options.get("glossary"):
            options["glossary"] = job.terms
        return await self._service.engine(self._model_of(job)).review(job.output, **options)

    async def _close_review(self, id: str) -> None:
        if review := self._reviews.get(id):
            try:
                with use_password(self.password_of(id)):
                    await review.save()
            except PerpendError as error:
                self._service.notify(f"Corrections to job {id} are not saved: {error.message}")
            self._reviews.pop(id, None)
            self._counted_at.pop(id, None)

    async def _prune(self) -> None:
        """Delete the oldest finished jobs that are over the age or the count.

        A job that a person corrected is neither deleted nor counted.
        """
        finished = sorted((j for j in self._jobs.values() if not j.active), key=lambda j: j.changed)
        spare = [job for job in finished if not self._is_corrected(job)]
        excess = len(self._jobs) - (len(finished) - len(spare)) - MAX_JOBS
        for at, job in enumerate(spare):
            due = at < excess or job.changed < time.time() - KEPT_DAYS * _DAY
            # A person may have come to it while an earlier one was deleted.
            if due and not (job.active or self._is_corrected(job)):
                await self.delete(job)

    def _is_corrected(self, job: Job) -> bool:
        review = self._reviews.get(job.id)
        return bool(review and not review.saved) or job.holds_peoples_work()


def _store_source(job: Job, data: bytes) -> FilePair:
    job.store(data)
    return FilePair(job.source, None, build(Options, job.options))


async def _follow_progress(job: Job, meter: Meter) -> None:
    """Keep `job.done` up to date from the meter, until cancelled.

    Counting results would lag, since they come in the file's order and wait behind a slow one.
    """
    while True:
        await asyncio.sleep(_COUNT_SECONDS)
        if meter.segments:
            job.done = max(job.total - meter.segments + meter.finished, 0)
