"""The engine of a driver: it cuts a corpus into parts, and writes what the workers make of them."""

import os
import shutil
from collections.abc import AsyncGenerator, Iterator
from contextlib import ExitStack, aclosing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from perpend.api.engine import Engine, PathName
from perpend.api.files import Progress, Report
from perpend.api.outputs import rewriting
from perpend.calls.budget import BudgetSpent
from perpend.cluster.connection import check_address, connect
from perpend.cluster.corpora import open_corpus
from perpend.cluster.parts import Checkpoint, Folder, cut_into_parts, mark_reused
from perpend.cluster.spec import JobSpec, named_files
from perpend.errors import InputError, PerpendError
from perpend.formats.base import Reading
from perpend.settings import Options, Rerun
from perpend.settings.resolving import source_language, target_language
from perpend.sync.journal import exclusive
from perpend.system.storage import home
from perpend.types import Usage


class Cluster(Engine):
    """An engine whose `translate_file` runs on Ray. `address` is `local`, `auto` or `HOST:PORT`."""

    def __init__(self, address: str, workers: int | None = None, **setup: Any) -> None:
        self._address, self._workers = address.strip().lower(), workers
        check_address(self._address)
        super().__init__(**setup)
        self._ray: ExitStack | None = None
        self._budget_left = self._services.budget.limit or 0.0
        self._spent: dict[str, tuple[Usage, float | None]] = {}

    @property
    def usage(self) -> Usage:
        return sum((usage for usage, _ in self._spent.values()), super().usage)

    @property
    def cost(self) -> float | None:
        costs = [super().cost, *(cost for _, cost in self._spent.values())]
        return None if None in costs else sum(cost or 0.0 for cost in costs)

    async def _run_file(
        self,
        source: Path,
        output: PathName | BinaryIO | None,
        options: Options,
        rerun: Rerun,
        progress: Progress | None,
    ) -> Report:
        """Translate or rewrite lines, JSON Lines or Parquet. A stopped job resumes."""
        spec = self._spec(source, options, rerun)
        job = spec.job(self._services)
        report = Report(job.source.tag, job.target.tag)
        if self._dry_run:
            for part in cut_into_parts(spec.corpus):
                async for result in spec.work(job, spec.corpus.take_apart(*part)[0]):
                    report.counts[result.status] += 1
            return report
        with ExitStack() as stack:
            if isinstance(output, str | os.PathLike):
                target, notify = Path(output), self._services.notify
                stack.enter_context(exclusive(target))
                guarded = rewriting(target, overwrite=spec.rerun.overwrite, notify=notify)
                output = stack.enter_context(guarded)
            write = stack.enter_context(spec.corpus.writer(output)) if output else None
            folder = stack.enter_context(_job_folder(spec, source))
            async with aclosing(self._checkpoints(spec, folder)) as checkpoints:
                async for checkpoint in checkpoints:
                    if write:
                        write(checkpoint.rows or [])
                    for result in checkpoint.results:
                        report.counts[result.status] += 1
                        if progress:
                            total = max(spec.corpus.total, report.counts.total())
                            progress(replace(result, file=str(source)), total)
        if not spec.setup.cache:
            shutil.rmtree(folder.path)
        return report

    async def aclose(self) -> None:
        if self._ray:
            self._ray.close()
        await super().aclose()

    def _spec(self, source: Path, options: Options, rerun: Rerun) -> JobSpec:
        for flag, value in (
            ("--neighbours", options.neighbours),
            ("--document-terms", options.document_terms),
            ("--draft", rerun.draft),
            ("--segments", rerun.segments),
            ("--chapters", rerun.chapters),
        ):
            if value:
                raise InputError(
                    f"{flag} does not work with --ray, where each row stands alone.",
                    hint="Leave one of the two out.",
                )
        how = Reading(target_language(options), None, options.bilingual, tuple(options.columns))
        how = replace(how, task=Path(options.task).stem.lower())
        corpus = open_corpus(source, options.format, how)
        segments = (each for part in cut_into_parts(corpus) for each in corpus.take_apart(*part)[0])
        language = source_language(options, segments)
        return JobSpec(self._services.setup, options, rerun, corpus, language, named_files(options))

    async def _checkpoints(self, spec: JobSpec, folder: Folder) -> AsyncGenerator[Checkpoint, None]:
        """Yield each part's checkpoint in order, as soon as it and those before it are done."""
        count, pending = _queue_parts(spec, folder)
        fresh, unfinished = set(pending), set(pending)
        async with aclosing(self._run_parts(spec, folder, pending)) as finished:
            for number in range(count):
                while number in unfinished:
                    unfinished.remove(await anext(finished))
                checkpoint = Checkpoint.unpack(folder.read_checkpoint(number))
                if number not in fresh:
                    checkpoint.results = list(map(mark_reused, checkpoint.results))
                yield checkpoint
            await anext(finished, None)

    async def _run_parts(
        self, spec: JobSpec, folder: Folder, pending: list[int]
    ) -> AsyncGenerator[int, None]:
        """Yield each part's number when it is done. A stop is raised once all workers rest."""
        if not pending:
            return
        workers = self._connect(len(pending))
        from perpend.cluster.pool import Pool

        pool = Pool(spec, folder, self._budget_left, workers)
        error: PerpendError | None = None
        async for receipt in pool.run(pending):
            self._spent[receipt.worker] = receipt.usage, receipt.cost
            for note in receipt.notes:
                self._services.notify(note)
            error = error or receipt.error
            if receipt.done:
                yield receipt.number
        self._budget_left = await pool.budget_left()
        if isinstance(error, BudgetSpent):  # A worker knows only its own share.
            error = BudgetSpent(
                f"The budget of {spec.setup.budget} has no room for another call.", error.hint
            )
        if error:
            raise error

    def _connect(self, parts: int) -> int:
        """Reach Ray, and return the number of workers. Each needs a part and a call of its own."""
        if self._ray is None:
            self._ray = ExitStack()
            self._ray.enter_context(connect(self._address, self._workers))
        from perpend.cluster.pool import count_processors

        cores = count_processors()
        workers = min(self._workers or cores or 1, parts, self._services.setup.concurrency or parts)
        if workers > cores:
            self._services.notify(f"The cluster has {cores} CPU(s), so some workers have to wait.")
        return workers


def _queue_parts(spec: JobSpec, folder: Folder) -> tuple[int, list[int]]:
    """Store the rows of unfinished parts. Return the count of all parts, and those numbers."""
    number, pending = -1, []
    for number, (first, rows) in enumerate(cut_into_parts(spec.corpus)):
        known = Checkpoint.unpack(folder.read_checkpoint(number))
        failed = any(result.status == "failed" for result in known.results)
        if known.rows is None or (failed and spec.options.retry_failed):
            folder.put_waiting(number, first, rows)
            pending.append(number)
    return number + 1, pending


@contextmanager
def _job_folder(spec: JobSpec, source: Path) -> Iterator[Folder]:
    folder = Folder((home() / "checkpoints" / spec.digest(source)).absolute())
    with exclusive(folder.path):
        if spec.rerun.redo:
            shutil.rmtree(folder.path, ignore_errors=True)
        folder.path.mkdir(parents=True, exist_ok=True, mode=0o700)  # It holds the user's text.
        try:
            yield folder
        finally:
            folder.drop_waiting()
