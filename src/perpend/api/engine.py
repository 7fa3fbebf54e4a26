"""The engine: the async core behind the functions, the command and the server."""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence, Sized
from contextlib import ExitStack, aclosing
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from perpend.api.checking import Verdict, check_files, check_pairs, choose
from perpend.api.evidence import ProjectFiles, TranslatedFile
from perpend.api.files import Progress, Report, deliver, plan_for, redo, translate_pending
from perpend.api.lines import work_on_lines
from perpend.api.outputs import rewriting
from perpend.engine.job import Item, make_job
from perpend.engine.pipeline import results
from perpend.engine.services import DryRun, Services
from perpend.errors import InputError
from perpend.formats.documents.lines import segment
from perpend.languages import language
from perpend.masks import Masked
from perpend.quality.checker import Checker
from perpend.quality.checks.subtitles import CUE_CHECKS
from perpend.settings import Options, Rerun, Setup, build, split_settings, updated
from perpend.settings.resolving import guess_language, source_language
from perpend.sync.accepting import matched_by, no_match
from perpend.sync.journal import exclusive
from perpend.sync.naming import refuse_conversion
from perpend.system import plugins
from perpend.system.storage import require_writable
from perpend.types import Result, Segment, Usage

if TYPE_CHECKING:
    from perpend.sync.review.session import Review

PathName = str | os.PathLike[str]

_DETECTION_SAMPLE = 200
_SETUP, _OPTIONS, _RERUN = Setup(), Options(), Rerun()


class Engine:
    """Models, cache and budget, shared by any number of concurrent calls.

    Its keywords are the fields of `Setup`, and those of each method the fields of `Options`.
    They change the `setup` or `options` of a caller that has these objects already.
    With `dry_run`, calls are estimated into `usage` and `cost`, and no file is written.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        notify: Callable[[str], None] = lambda message: None,
        dry_run: bool = False,
        setup: Setup = _SETUP,
        **changes: Any,
    ) -> None:
        self._dry_run = dry_run
        kind = DryRun if dry_run else Services
        self._services = kind(updated(setup, {"model": model, **changes}), notify)
        self.meter = self._services.meter
        self._project = ProjectFiles()

    @property
    def usage(self) -> Usage:
        """All that this engine has been billed for, failed attempts included."""
        return self._services.budget.spent

    @property
    def cost(self) -> float | None:
        """Dollars so far. None when a model's price is unknown."""
        return self._services.budget.cost

    @property
    def saving(self) -> float:
        """Dollars that prompt caches and batches have saved."""
        return self._services.budget.saving

    @property
    def unreported_calls(self) -> int:
        """Calls that timed out or came back with no usage. `usage` and `cost` lack their tokens."""
        return self._services.budget.unreported

    def learn_from(self, files: Iterable[TranslatedFile]) -> None:
        """Have the translations of these files settle the words of every file from now on."""
        self._project = ProjectFiles(files)

    def with_models(self, setup: Setup) -> Self:
        """Return an engine for the models of `setup`, on this one's cache and budget.

        It closes with this one.
        """
        if setup == self._services.setup:
            return self
        other = copy(self)
        other._services = self._services.with_setup(setup)
        return other

    async def translate(self, text: str, **options: Any) -> Result:
        """Translate one text as one segment, or with `task=`, rewrite it."""
        return (await self.translate_all([text], **options))[0]

    async def translate_all(self, texts: Iterable[str | Segment], **options: Any) -> list[Result]:
        """Like `stream`, as a list."""
        return [result async for result in self.stream(texts, **options)]

    async def stream(
        self,
        texts: Iterable[str | Segment],
        *,
        drafts: Iterable[str] | None = None,
        references: Iterable[str] | None = None,
        options: Options = _OPTIONS,
        **changes: Any,
    ) -> AsyncGenerator[Result, None]:
        """One result for each text, in order and in flat memory.

        `drafts` are for the `refine` strategy, and `references` for the `oracle` selector.
        """
        total = len(texts) if isinstance(texts, Sized) else 0
        items: Iterable[Item] = map(Item, _segments(texts))
        if drafts is not None:
            items = (replace(i, draft=d) for i, d in _zip_evenly(items, drafts, "drafts"))
        if references is not None:
            items = (
                replace(i, reference=r) for i, r in _zip_evenly(items, references, "references")
            )
        items = iter(items)
        head = list(islice(items, _DETECTION_SAMPLE))
        chosen = self._options(updated(options, changes), drafts is not None)
        job = make_job(self._services, chosen, source_language(chosen, (i.segment for i in head)))
        async with aclosing(results(job, chain(head, items), total)) as done:
            async for result in done:
                yield result

    async def translate_file(
        self,
        path: PathName,
        output: PathName | BinaryIO | None,
        *,
        progress: Progress | None = None,
        options: Options = _OPTIONS,
        rerun: Rerun = _RERUN,
        **changes: Any,
    ) -> Report:
        """Translate a file, or with `task=`, rewrite it. None as `output` writes nothing.

        A path as `output` gets a lock beside it, so that a later call does only what changed.
        It also takes `redo`, `overwrite`, `accept`, `draft`, `segments` and `chapters`.
        """
        of_rerun, of_options = split_settings(changes, Rerun)
        rerun = updated(rerun, of_rerun)
        options = self._options(updated(options, of_options), rerun.draft is not None)
        accepted: set[str] = set()

        def hear(result: Result, total: int) -> None:
            accepted.update(matched_by(result, rerun.accept))
            if progress:
                progress(result, total)

        listener = hear if rerun.accept else progress
        report = await self._run_file(Path(path), output, options, rerun, listener)
        report.accepted |= accepted
        for value in () if self._dry_run else rerun.accept:  # An estimate has no real drafts.
            if "@" in value and value not in report.accepted:
                self._services.notify(f"{path} ({report.lang}): {no_match(value)}")
        return report

    async def review(self, path: PathName, **options: Any) -> "Review":
        """Open a translated file for correction, with the settings that it was made with."""
        from perpend.sync.review.session import Review, Translator

        services, model = self._services, self._services.translator.model
        mines = services.miner.model.follows("mine:keywords")
        translator = Translator(
            model.name,
            model.chat,
            mines,
            model.skipped_checks,
            partial(redo, services),
            services.notify,
        )
        return await Review.open(translator, Path(path), options)

    async def check(
        self,
        sources: Sequence[str],
        texts: Sequence[str],
        *,
        qe: str | None = None,
        **options: Any,
    ) -> list[Verdict]:
        """Check anyone's translations. `qe` adds an estimator, such as `embed`, to the risk."""
        if len(sources) != len(texts):
            raise InputError(
                f"There are {len(sources)} sources and {len(texts)} texts.", "Give one for each."
            )
        chosen = build(Options, options)
        segments = list(_segments(sources))
        masked = [Masked(each.text, each.masks) for each in _segments(texts)]
        target = language(chosen.to) if chosen.to else guess_language(masked)
        source = source_language(replace(chosen, to=target.tag), segments)
        pairs = zip(segments, masked, strict=True)
        return await check_pairs(self._services, pairs, source, target, chosen, qe)

    async def check_file(
        self,
        path: PathName,
        translated: PathName | None,
        *,
        qe: str | None = None,
        options: Options = _OPTIONS,
        **changes: Any,
    ) -> list[Verdict]:
        """Check a translated file against its source. A bilingual catalog is enough alone."""
        target = Path(translated) if translated else None
        return await check_files(self._services, Path(path), target, updated(options, changes), qe)

    async def select(
        self,
        rows: Sequence[tuple[str, Sequence[str]]],
        *,
        references: Sequence[str | None] | None = None,
        **options: Any,
    ) -> list[tuple[int, list[float]]]:
        """For each (source, candidates), the index of the best and the scores of all."""
        chosen = replace(build(Options, options), strategy="direct")
        items = [
            Item(source, reference=references[at] if references else None)
            for at, source in enumerate(_segments(source for source, _ in rows))
        ]
        job = make_job(self._services, chosen, source_language(chosen, (i.segment for i in items)))
        # No model wrote these, so none is excused.
        job = job if chosen.faithful else replace(job, checker=Checker(skip=chosen.skip_checks))
        return await asyncio.gather(
            *(
                choose(job, i, [*map(_without_surrogates, row[1])])
                for i, row in zip(items, rows, strict=True)
            )
        )

    async def aclose(self) -> None:
        """Free models and connections."""
        await self._services.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    async def _run_file(
        self,
        source: Path,
        output: PathName | BinaryIO | None,
        options: Options,
        rerun: Rerun,
        progress: Progress | None,
    ) -> Report:
        if source.suffix.lower() == ".parquet":
            raise InputError(f"{source}: Parquet is read only on Ray.", "Add --ray local.")
        target = Path(output) if isinstance(output, str | os.PathLike) else None
        stream = None if isinstance(output, str | os.PathLike) or self._dry_run else output
        with ExitStack() as stack:
            if target:
                refuse_conversion(source, target, options)
                require_writable(target)
                stack.enter_context(exclusive(target))
            if (options.format or "").lower() == "lines":
                if target and not self._dry_run:
                    notify = self._services.notify
                    guarded = rewriting(target, overwrite=rerun.overwrite, notify=notify)
                    stream = stack.enter_context(guarded)
                return await work_on_lines(source, stream, self._services, options, rerun, progress)
            plan = await asyncio.to_thread(plan_for, source, target, options, rerun, self._services)
            report = await translate_pending(plan, self._services, rerun, self._project, progress)
            if not self._dry_run:
                await deliver(plan, report, self._services, stream)
            return report

    def _options(self, options: Options, has_drafts: bool) -> Options:
        if has_drafts and options.strategy is None:
            options = replace(options, strategy="refine")
        if not self._dry_run:
            return options
        # An estimate has no real drafts to check or to score.
        select = "judge" if "judge" in options.select else "consensus"
        skipped = [*options.skip_checks, *set(plugins.names("checks")).difference(CUE_CHECKS)]
        return replace(options, skip_checks=skipped, select=select)


def _zip_evenly(
    items: Iterable[Item], texts: Iterable[str], what: str
) -> Iterable[tuple[Item, str]]:
    for item, text in zip_longest(items, texts):
        if item is None or text is None:
            raise InputError(f"The {what} and the texts differ in number.", "Give one for each.")
        yield item, text


def _without_surrogates(text: str) -> str:
    """Return the text without lone surrogates, which cannot be sent, scored or stored."""
    return text.encode(errors="replace").decode()


def _segments(texts: Iterable[str | Segment]) -> Iterable[Segment]:
    if isinstance(texts, str):
        raise InputError("One string was given where several are expected.", "Put it in a list.")
    for at, text in enumerate(texts):
        if isinstance(text, Segment):
            yield text
        elif isinstance(text, str):
            yield segment(at, _without_surrogates(text))
        else:
            raise InputError(f"{text!r:.60} is not text.", "Give strings only.")
