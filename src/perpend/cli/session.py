"""One run of `translate` or `rewrite`."""

import json
import shutil
import sys
import tempfile
from collections.abc import Awaitable
from contextlib import aclosing
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, BinaryIO

from perpend.api.blocking import block
from perpend.api.engine import Engine
from perpend.api.files import Progress, Report
from perpend.api.folders import Work, side_by_side
from perpend.cli.display import Display
from perpend.cli.messages import complain, say
from perpend.cli.project import Project, load_project
from perpend.cli.targets import Target, find_targets, languages, options_of
from perpend.errors import InputError, Stopped
from perpend.languages import language
from perpend.settings import split_settings
from perpend.storage import read_text, write_bytes
from perpend.sync.freshness import out_of_date
from perpend.sync.locating import left_behind
from perpend.sync.lock import PSEUDO
from perpend.terms.glossary import Glossary, add_term
from perpend.types import Result


@dataclass(frozen=True)
class _Call:
    """The flags that concern the command rather than the engine."""

    paths: tuple[str, ...] = ()
    text: str | None = None
    frozen: bool = False
    dry_run: bool = False
    explain: bool = False
    explain_id: str | None = None
    as_json: bool = False
    quiet: bool = False
    config: str | None = None
    ray: str | None = None
    workers: int | None = None


def run(values: dict[str, Any]) -> int:
    call = _Call(**{f.name: values.pop(f.name) for f in fields(_Call) if f.name in values})
    if call.workers and call.ray is None:
        raise InputError("--workers is for a job on Ray.", "Add --ray local, or use --concurrency.")
    if call.ray is not None and (call.text is not None or call.frozen or values.get("batch")):
        message = "--ray takes a corpus, and no --text, --frozen or --batch."
        raise InputError(message, "Leave one out.")
    project = load_project(call.config)
    setup, given = split_settings(values)
    setup = project.setup | setup
    # A project's files and methods are about translating it.
    rest = {} if "task" in given else split_settings(project.settings)[1]
    project = Project(rest, [] if "task" in given else project.files)
    if call.text is not None:
        if call.paths or call.frozen:
            raise InputError("--text takes no files and no --frozen.", "Give one or the other.")
        rest.pop("output", None)
        return _Session(call, setup).run([], rest | given)
    if call.paths == ("-",) or not (call.paths or project.files or sys.stdin.isatty()):
        return _from_standard_input(call, setup, rest, given)
    targets = find_targets(call.paths, project, given)
    return _frozen(targets, setup) if call.frozen else _Session(call, setup).run(targets)


def _from_standard_input(
    call: _Call, setup: dict[str, Any], settings: dict[str, Any], given: dict[str, Any]
) -> int:
    with tempfile.TemporaryDirectory() as folder:
        spool = Path(folder, "stdin")
        with spool.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        if not call.paths and not spool.stat().st_size:
            raise InputError("There is nothing to work on.", "Name a file, --text or -.")
        values = settings | {"format": "text", "output": "-"} | given
        targets = find_targets((str(spool),), Project(), values)
        try:
            return (
                _frozen(targets, setup)
                if call.frozen
                else _Session(call, setup, spool).run(targets)
            )
        except InputError as error:
            message = error.message.replace(str(spool), "standard input")
            raise InputError(message, error.hint) from None


def _frozen(targets: list[Target], setup: dict[str, Any]) -> int:
    status = 0
    pseudo = PSEUDO in [name.strip().lower() for name in setup.get("model", "").split(",")]
    for target in targets:
        if target.output is None:
            raise InputError("--frozen compares a source with its output.", "Name that with -o.")
        try:
            reasons = out_of_date(target.source, target.output, target.settings, pseudo=pseudo)
        except InputError as error:
            complain(error)
            status = 2
            continue
        if reasons:
            say(f"{target.output} ({target.label}) is out of date: {'; '.join(reasons)}.")
            status = max(status, 1)
    if not status:
        say(f"Up to date: {len(targets)} file(s).")
    return status


class _Session:
    def __init__(self, call: _Call, setup: dict[str, Any], spool: Path | None = None) -> None:
        self._call, self._setup, self._spool = call, setup, spool
        self._display = Display(quiet=call.quiet or call.dry_run, explain_id=call.explain_id)
        self._status = 0

    def run(self, targets: list[Target], text_values: dict[str, Any] | None = None) -> int:
        async def work(changes: dict[str, Any]) -> Engine:
            async with self._engine() as engine:
                with self._display.running(engine):
                    if text_values is not None:
                        await self._text(engine, text_values | changes)
                    await self._files(
                        engine, [replace(t, options=t.options | changes) for t in targets]
                    )
            return engine

        try:
            engine = block(lambda: work({}))
        except Stopped as stop:
            if self._setup.get("cache") is False and not self._call.ray:
                stop.hint = "With --no-cache, the replies for the unfinished file are not kept."
            raise
        for message in left_behind(target.output for target in targets if target.output):
            self._display.notify(message)
        if self._call.dry_run:
            options = text_values or targets[0].options
            adapts = "task" not in options and options.get("strategy", "auto").lower() == "auto"
            most = (
                block(lambda: work({"strategy": "maps"}))
                if adapts and "draft" not in options
                else None
            )
            self._display.estimate(engine, most, as_json=self._call.as_json)
            return self._status
        if self._call.explain or self._call.explain_id:
            self._display.explain()
        return self._status or int(self._display.counts["failed"] > 0)

    def _engine(self) -> Engine:
        call, setup = self._call, dict(self._setup)
        setup.update(notify=self._display.notify, dry_run=call.dry_run)
        if call.ray is None:
            return Engine(**setup)
        from perpend.cluster.driver import Cluster

        return Cluster(call.ray, call.workers, **setup)

    async def _text(self, engine: Engine, values: dict[str, Any]) -> None:
        for name in (
            "format",
            "columns",
            "bilingual",
            "redo",
            "overwrite",
            "save_terms",
            "segments",
            "chapters",
        ):
            values.pop(name, None)
        values["skip_checks"] = (*values.get("skip_checks", ()), *values.pop("accept", ()))
        draft = values.pop("draft", None)
        drafts = [read_text(Path(draft)).strip()] if draft else None
        wanted = languages(values)
        lines = []
        for lang in wanted:
            result = await engine.translate(
                self._call.text or "", drafts=drafts, **options_of(values, lang)
            )
            self._hear(result, 1)
            if result.status != "failed":
                lines.append(
                    f"{result.lang}: {result.text}\n" if len(wanted) > 1 else f"{result.text}\n"
                )
        output = values.get("output", "-")
        if self._call.dry_run:
            return
        if output != "-" and lines:
            write_bytes(Path(output), "".join(lines).encode())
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
                options, saved = dict(target.options), target.save_terms
                if saved and not saved.exists() and Path(options.get("glossary", "")) == saved:
                    del options["glossary"]  # The first episode starts it.
                return engine.translate_file(target.source, output, progress=progress, **options)

            lines = str(target.options.get("format")).lower() == "lines"
            # Saved terms may be the next file's glossary.
            alone = (
                lines or not target.output or bool(target.save_terms) or self._call.ray is not None
            )
            return Work(start, target.source, target.output, alone)

        turns = side_by_side(list(map(work, targets)), self._hear)
        async with aclosing(turns):
            for target in targets:
                name = "standard input" if self._spool else str(target.source)
                self._display.begin(f"{name} → {target.label}")
                report = await anext(turns)
                if isinstance(report, InputError):
                    if len(targets) == 1:
                        raise report
                    complain(report)
                    self._status = 2
                elif not self._call.dry_run:
                    self._display.finished(
                        name, target.output, report, "source" not in target.options
                    )
                    self._save_terms(target, report)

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
