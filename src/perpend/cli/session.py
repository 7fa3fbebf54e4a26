"""One run of `translate` or `rewrite`."""

import json
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from contextlib import ExitStack, aclosing, closing, suppress
from dataclasses import dataclass, fields, replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from perpend.api.blocking import block
from perpend.api.engine import Engine
from perpend.api.evidence import TranslatedFile
from perpend.api.files import Progress, Report
from perpend.api.folders import Work, side_by_side
from perpend.api.outputs import require_replaceable, rewriting
from perpend.calls.cache import Cache, cache_path
from perpend.cli.accepting import aim_accepts, unmatched
from perpend.cli.assets import copy_assets, skipped_notes
from perpend.cli.display import Display
from perpend.cli.frozen import frozen
from perpend.cli.messages import complain, say
from perpend.cli.moves import Moves
from perpend.cli.project import Project, load_project
from perpend.cli.prompts import show_exchanges
from perpend.cli.tallies import Record
from perpend.cli.targets import Gathered, Target, gather, text_targets
from perpend.cli.unused_flags import unused_flag_notes
from perpend.errors import InputError, Stopped
from perpend.languages import language
from perpend.settings import Setup
from perpend.sync.accepting import no_match
from perpend.system.storage import read_text, require_writable
from perpend.terms.glossary import Glossary, add_term
from perpend.types import Result


@dataclass(frozen=True)
class _Call:
    """The flags that concern the command rather than the engine."""

    paths: tuple[str, ...] = ()
    text: str | None = None
    frozen: bool = False
    annotations: bool = False
    summary: str | None = None
    show_prompts: bool = False
    dry_run: bool = False
    explain: bool = False
    explain_id: str | None = None
    as_json: bool = False
    quiet: bool = False
    config: str | None = None
    ray: str | None = None
    workers: int | None = None


def run(given: dict[str, Any]) -> int:
    call = _Call(**{f.name: given.pop(f.name) for f in fields(_Call) if f.name in given})
    if call.workers and call.ray is None:
        raise InputError("--workers is for a job on Ray.", "Add --ray local, or use --concurrency.")
    if call.ray is not None and (call.text is not None or call.frozen or given.get("batch")):
        message = "--ray takes a corpus, and no --text, --frozen or --batch."
        raise InputError(message, "Leave one out.")
    project = load_project(call.config)
    if not call.frozen:
        project.require_runnable(given)
    if "task" in given:  # A project's files and methods are about translating it.
        project = project.only_setup()
    setup = project.setup(given)
    if (call.annotations or call.summary) and not call.frozen:
        raise InputError("--annotations and --summary report on --frozen.", "Add that flag.")
    if call.show_prompts and not (call.dry_run or call.explain or call.explain_id):
        raise InputError("--show-prompts goes with --dry-run or --explain.", "Add one of them.")
    if call.text is not None:
        if call.paths or call.frozen:
            raise InputError("--text takes no files and no --frozen.", "Give one or the other.")
        texts = text_targets(project, given)
        for note in unused_flag_notes(given, texts, is_text=True):
            say(note)
        return _Session(call, setup).run(Gathered(), texts)
    if call.paths == ("-",) or not (call.paths or project.files or sys.stdin.isatty()):
        return _from_standard_input(call, setup, replace(project, files=[]), given)
    found = gather(call.paths, project, given)
    if not call.frozen:
        found.targets = aim_accepts(
            found.targets, call.paths, languages_named="to" in given, on_ray=call.ray is not None
        )
    others = _project_targets(project) if call.paths else ()
    return _on_files(call, setup, found, given, others=others)


def _project_targets(project: Project) -> Iterator[Target]:
    with suppress(InputError):  # A fault in files that the user did not name stops nothing.
        yield from gather((), project, {}).targets if project.files else ()


def _as_translated(target: Target) -> TranslatedFile:
    return TranslatedFile(target.source, target.output, target.options)


def _on_files(
    call: _Call,
    setup: Setup,
    found: Gathered,
    given: dict[str, Any],
    spool: Path | None = None,
    others: Iterable[Target] = (),
) -> int:
    for note in unused_flag_notes(given, found.targets):
        say(note)
    if call.frozen:
        return frozen(found, annotations=call.annotations, summary=call.summary)
    return _Session(call, setup, spool, others).run(found)


def _from_standard_input(call: _Call, setup: Setup, project: Project, given: dict[str, Any]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        spool = Path(folder, "stdin")
        with spool.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        if not call.paths and not spool.stat().st_size:
            raise InputError("There is nothing to work on.", "Name a file, --text or -.")
        values = {"format": "text", "output": "-"} | given
        found = gather((str(spool),), project, values)
        try:
            return _on_files(call, setup, found, given, spool)
        except InputError as error:
            message = error.message.replace(str(spool), "standard input")
            raise InputError(message, error.hint) from None


class _Session:
    def __init__(
        self,
        call: _Call,
        setup: Setup,
        spool: Path | None = None,
        others: Iterable[Target] = (),
    ) -> None:
        """`others` are files that are only learnt from."""
        self._call, self._setup, self._spool, self._others = call, setup, spool, others
        self._display = Display(quiet=call.quiet or call.dry_run, explain_id=call.explain_id)
        self._status = 0
        self._tallies: Cache | None = None

    def run(self, found: Gathered, texts: Sequence[Target] = ()) -> int:
        """Work on the files, or on the --text of each of `texts`, and return the exit status."""
        targets, call = found.targets, self._call

        async def work() -> Engine:
            async with self._engine() as engine:
                engine.meter.exchanges = [] if call.show_prompts else None
                with self._display.running(engine):
                    engine.learn_from(map(_as_translated, chain(targets, self._others)))
                    await (self._text(engine, texts) if texts else self._files(engine, targets))
            return engine

        made = {target.output.resolve() for target in targets if target.output}
        copied = {path for path, _ in found.assets}
        skipped = (each for each in found.skipped if each[0].path not in copied)
        for message in () if call.quiet else skipped_notes(skipped, made):
            say(message)
        moves = Moves(found)
        for message in moves.due() if call.dry_run else moves.carry_out():
            say(message)
        try:
            with ExitStack() as stack:
                if self._may_skip_unchanged(targets):
                    self._tallies = stack.enter_context(closing(Cache(cache_path(), say)))
                engine = block(work)
        except Stopped as stop:
            if not self._setup.cache and not self._call.ray:
                stop.hint = "With --no-cache, the replies for the unfinished file are not kept."
            raise
        if self._call.dry_run:
            new = (each for each in engine.meter.exchanges or () if not each.reply.cached)
            show_exchanges(new, replies=False, as_json=call.as_json)
            self._display.estimate(engine, as_json=self._call.as_json)
            return self._status
        for message in copy_assets(found.assets):
            self._display.notify(message)
        if self._call.explain or self._call.explain_id:
            self._display.explain(engine.meter.exchanges)
        return self._status or int(self._display.counts["failed"] > 0)

    def _may_skip_unchanged(self, targets: Sequence[Target]) -> bool:
        """Whether files that have not changed can be left unread. They would give no results."""
        call = self._call
        shows_results = call.as_json or call.explain or call.explain_id or call.dry_run
        linked = any(target.save_terms for target in targets)  # They may be another's glossary.
        cached = self._setup.cache and call.ray is None
        return len(targets) > 1 and cached and not (shows_results or linked)

    def _engine(self) -> Engine:
        call, setup, notify = self._call, self._setup, self._display.notify
        if call.ray is None:
            return Engine(setup=setup, notify=notify, dry_run=call.dry_run)
        from perpend.cluster.driver import Cluster

        return Cluster(call.ray, call.workers, setup=setup, notify=notify, dry_run=call.dry_run)

    async def _text(self, engine: Engine, targets: Sequence[Target]) -> None:
        lines, output = [], targets[0].output
        overwrite = targets[0].rerun.overwrite
        if output and not self._call.dry_run:
            require_writable(output)
            require_replaceable(output, overwrite=overwrite)
        for target in targets:
            rerun, options = target.rerun, target.options
            accepted = [check for check, _ in rerun.accepted("0")]
            options = replace(options, skip_checks=(*options.skip_checks, *accepted))
            for value in rerun.accept:
                if "@" in value and value.partition("@")[2] != "0":
                    self._display.notify(no_match(value))
            drafts = [read_text(Path(rerun.draft)).strip()] if rerun.draft else None
            own = engine.with_models(target.setup)
            result = await own.translate(self._call.text or "", drafts=drafts, options=options)
            self._hear(result, 1)
            if result.status != "failed":
                label = f"{result.lang}: " if len(targets) > 1 else ""
                lines.append(f"{label}{result.text}\n")
        if self._call.dry_run:
            return
        if output and lines:
            with rewriting(output, overwrite=overwrite, notify=self._display.notify) as file:
                file.write("".join(lines).encode())
        elif not self._call.as_json:
            self._display.pause()
            sys.stdout.write("".join(lines))

    async def _files(self, engine: Engine, targets: list[Target]) -> None:
        """Files share the model, and are reported one after another."""

        def work(target: Target) -> Work:
            def start(progress: Progress) -> Awaitable[Report]:
                output: Path | BinaryIO | None = target.output
                if output is None and not self._call.as_json:
                    output = self._display.stdout(streaming=lines)
                options, saved = target.options, target.save_terms
                if saved and not saved.exists() and Path(str(options.glossary)) == saved:
                    options = replace(options, glossary=None)  # The first episode starts it.
                if saved and options.document_terms is None:
                    options = replace(options, document_terms=True)
                return engine.with_models(target.setup).translate_file(
                    target.source, output, progress=progress, options=options, rerun=target.rerun
                )

            lines = str(target.options.format).lower() == "lines"
            # Saved terms may be the next file's glossary.
            alone = (
                lines or not target.output or bool(target.save_terms) or self._call.ray is not None
            )
            return Work(start, target.source, target.output, alone)

        records = [Record(target, self._tallies) for target in targets]
        idle = [record.idle_run() for record in records]
        busy = [work(target) for target, run in zip(targets, idle, strict=True) if not run]
        turns = side_by_side(busy, self._hear)
        accepted: set[str] = set()
        async with aclosing(turns):
            for target, record, run in zip(targets, records, idle, strict=True):
                name = "standard input" if self._spool else str(target.source)
                if run:
                    self._display.unchanged(name, target.output, *run)
                    continue
                self._display.begin(f"{name} → {target.label}")
                report = await anext(turns)
                if isinstance(report, InputError):
                    if len(targets) == 1:
                        raise report
                    complain(report)
                    self._status = 2
                elif not self._call.dry_run:
                    self._display.finished(
                        name, target.output, report, target.options.source is None
                    )
                    self._save_terms(target, report)
                    record.note_run(report)
                    accepted |= report.accepted
        for message in () if self._call.dry_run else unmatched(targets, accepted):
            self._display.notify(message)

    def _save_terms(self, target: Target, report: Report) -> None:
        if target.save_terms:
            pair = language(report.source_lang), language(report.lang)
            exists = target.save_terms.exists()
            known = Glossary.load(target.save_terms, *pair) if exists else Glossary(())
            for term in report.terms:  # What a person has made of a term stands.
                if all(each.source != term.source for each in known.find(term.source)):
                    add_term(target.save_terms, term, *pair)
            saved = f"{len(report.terms)} mined term(s) are in {target.save_terms}."
            self._display.notify(
                saved if report.terms else f"{target.source} gave no terms to save."
            )

    def _hear(self, result: Result, total: int) -> None:
        if self._call.dry_run:
            return
        if self._spool:
            result = replace(result, file=None)
        if self._call.as_json:
            line = json.dumps(result.as_dict(), ensure_ascii=False) + "\n"
            self._display.stdout(streaming=True).write(line.encode(errors="replace"))
        self._display.heard(result, total)
