"""A person's review of one output: correct, approve, retry, and add terms.

A change shows in `rows` at once. `save` writes all that have gathered, since a large file takes
seconds to write and a reviewer should not wait for that.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from perpend.errors import InputError, PerpendError
from perpend.masks import Masked
from perpend.quality.checker import Checker
from perpend.remask import intact, remask
from perpend.resolving import load_glossary, task_of
from perpend.settings import Options, build, split_settings
from perpend.sync.journal import Journal, exclusive
from perpend.sync.locating import Translated, locate
from perpend.sync.lock import FOUND, PERSON
from perpend.sync.pair import FilePair
from perpend.sync.plan import Plan
from perpend.sync.rows import ReviewRow, RowChecker
from perpend.sync.writer import save
from perpend.terms.glossary import Glossary, add_term
from perpend.terms.memory import remember
from perpend.types import Example, Result, Segment, Term


@dataclass(frozen=True)
class Translator:
    """What a review needs of the models."""

    name: str
    chat: bool
    mines: bool
    skipped_checks: Collection[str]
    redo: Callable[[Plan, Sequence[Segment], Options], Awaitable[list[Result]]]
    """New results for these of a plan's segments."""
    notify: Callable[[str], None]


@dataclass(frozen=True)
class _Change:
    """What is still to be written for one segment."""

    row: ReviewRow
    result: Result | None = None
    """A model's new attempt."""
    correction: Masked | None = None
    accepted: tuple[str, ...] = ()


class Review:
    """Get one from `Engine.review`. Segments are named by their place in `rows`."""

    rows: list[ReviewRow]
    """The segments that hold words, in the file's order."""
    _checker: RowChecker

    def __init__(self, translator: Translator, found: Translated, given: Mapping[str, Any]) -> None:
        self._translator, self._found = translator, found
        self.output = found.output
        earlier = split_settings(found.journal.settings)[1]
        settings = {"task": found.header.task, **earlier, **given, **found.layout}
        self.glossary = Path(settings.pop("glossary", None) or f"glossary.{settings['to']}.csv")
        """Where new terms go. It need not exist yet, and neither need the memory."""
        self.memory = Path(path) if (path := settings.pop("memory", None)) else None
        self._settings = build(Options, settings)
        self._changes: dict[int, _Change] = {}
        self._writing = asyncio.Lock()
        self._load()

    @classmethod
    async def open(cls, translator: Translator, path: Path, given: Mapping[str, Any]) -> Self:
        given = {name: value for name, value in given.items() if value is not None}
        return await asyncio.to_thread(
            lambda: cls(translator, locate(path, given.get("to")), given)
        )

    @property
    def saved(self) -> bool:
        return not self._changes

    @property
    def takes_instructions(self) -> bool:
        return self._translator.chat

    def edit(self, at: int, text: str) -> ReviewRow:
        """Replace the text with a person's, which no later run replaces."""
        old = self.rows[at]
        masked = self._checker.read(old, text)
        row = self._checker.row(old.segment, masked, PERSON, old.notes)
        return self._change(at, _Change(row.after(old), correction=masked))

    def pick(self, at: int, candidate: int) -> ReviewRow:
        """Take another of the segment's candidates, as a person's choice."""
        candidates = self.rows[at].candidates
        if not 0 <= candidate < len(candidates):
            raise InputError(f"This segment has {len(candidates)} candidate(s).", "Pick one.")
        return self.edit(at, candidates[candidate]["text"])

    def approve(self, at: int) -> ReviewRow:
        """Vouch for the text as it is, and accept its findings for good."""
        old = self.rows[at]
        if old.masked is None:
            raise InputError("There is no translation to approve.", "Type one, or try again.")
        masked = self._checker.read(old, old.text)
        findings = self._checker.row(old.segment, masked, PERSON, {}).findings
        accepted = tuple(dict.fromkeys(finding.check for finding in findings))
        row = self._checker.row(old.segment, masked, PERSON, old.notes, accepted)
        return self._change(at, _Change(row, correction=masked, accepted=accepted))

    async def retry(self, at: int, instruction: str = "") -> ReviewRow:
        """Ask the model again: with an instruction, or else with all the deliberation it has."""
        options = replace(self._options(), retry_failed=True)
        if instruction := instruction.strip():
            if not self.takes_instructions:
                raise InputError(
                    f"{self._translator.name} cannot follow an instruction.",
                    hint="Leave it out, or review with a chat model.",
                )
            options = replace(options, instructions=f"{options.instructions} {instruction}".strip())
        else:
            mines = options.translates and self._translator.mines
            options = replace(options, strategy="maps" if mines else "rerank")
        (result,) = await self._redo([at], options)
        if result.masked is None:
            why = " ".join(f.message for f in result.findings if f.severity == "critical")
            raise InputError(f"The new attempt failed. {why}", "The text stays as it was.")
        return self.rows[at]

    async def add_term(self, term: Term) -> list[int]:
        """Add to the glossary, and redo a model's segments that hold the term. Returns all that do.

        What people wrote is only checked against the term.
        """
        if not self._options().translates:
            raise InputError("A rewrite has no glossary.", "Edit the text instead.")
        term = Term(" ".join(term.source.split()), " ".join(term.target.split()), term.note)
        await asyncio.to_thread(add_term, self.glossary, term, self.source_lang, self.target_lang)
        options = self._options()
        glossary = load_glossary(options, self.source_lang, self.target_lang)
        self._checker = replace(self._checker, glossary=glossary)
        holders = await asyncio.to_thread(self._holders, term, glossary)
        for at in holders:
            old = self.rows[at]
            row = self._checker.row(old.segment, old.masked, old.by, {})
            self.rows[at] = replace(row, notes=old.notes) if old.masked else old
        await self._redo([at for at in holders if self.rows[at].by not in (PERSON, FOUND)], options)
        return holders

    async def save(self) -> None:
        """Write the changes to the output, its lock and the memory. On failure they wait."""
        async with self._writing:
            changes = dict(self._changes)
            if changes:
                await asyncio.to_thread(self._write, list(changes.values()))
            for at, change in changes.items():
                if self._changes[at] is change:
                    del self._changes[at]

    async def refresh(self) -> None:
        """Take in what an editor or another run has done to the files."""
        async with self._writing:
            if self.saved and self._stamp != self._read_stamp():
                await asyncio.to_thread(self._load)

    def _options(self) -> Options:
        """No memory: it would answer a retry with the very text that is in doubt."""
        glossary = self.glossary if self.glossary.is_file() else None
        return replace(self._settings, glossary=glossary)

    def _read(self) -> Plan:
        source = self._found.source
        plan = Plan(FilePair(source, self.output, self._options()), as_it_stands=True)
        if plan.source_changed:
            raise InputError(
                f"{source.name} has changed since it was translated.",
                hint="Translate it again first; what people wrote stays.",
            )
        if plan.unaligned:
            raise InputError(
                f"{self.output.name} cannot take corrections: it was edited, and {plan.unaligned}.",
                hint="Undo that change, or translate it again with --overwrite.",
            )
        return plan

    def _load(self) -> None:
        stamp, plan = self._read_stamp(), self._read()
        pair, journal = plan.pair, self._found.journal
        self.source_lang, self.target_lang = pair.source_lang, pair.target_lang
        self._plan = plan
        skipped = (*pair.options.skip_checks, *self._translator.skipped_checks)
        self._checker = RowChecker(
            Checker(task_of(pair.options).checks, skipped),
            load_glossary(pair.options, self.source_lang, self.target_lang),
            self.source_lang,
            self.target_lang,
        )
        rows = []
        for segment in (each for each in plan.segments if each.has_words):
            entry, kept = plan[segment].entry, plan.kept(segment)
            notes = journal.results.get(Journal.key(segment), {})
            if kept and kept.candidates:  # The update that is on offer.
                notes = {**notes, "candidates": kept.as_dict()["candidates"]}
            text, known = (kept.masked, kept.findings) if kept else (None, ())
            # Read from the output, a tag holds its translated `title`, and is not the source's.
            if (
                text
                and not intact(segment, text)
                and intact(segment, own := remask(segment, entry.text))
            ):
                text = own
            rows.append(self._checker.row(segment, text, entry.by, notes, entry.accepted, known))
        self.rows, self._stamp = rows, stamp

    def _holders(self, term: Term, glossary: Glossary) -> list[int]:
        return [
            at
            for at, row in enumerate(self.rows)
            if any(found.source == term.source for found in glossary.find(row.segment.prose))
        ]

    async def _redo(self, places: Sequence[int], options: Options) -> list[Result]:
        before = [self.rows[at] for at in places]
        done = await self._translator.redo(self._plan, [row.segment for row in before], options)
        for at, old, result in zip(places, before, done, strict=True):
            unchanged = self.rows[at : at + 1] == [old]  # A person may have been quicker.
            if unchanged and (result.masked or old.masked is None):
                row = self._checker.row(old.segment, result.masked, result.model, result.as_dict())
                self._change(at, _Change(row.after(old), result))
        return done

    def _change(self, at: int, change: _Change) -> ReviewRow:
        self._changes[at] = change
        self.rows[at] = change.row
        return change.row

    def _write(self, changes: Sequence[_Change]) -> None:
        """The files are read anew, so that whatever else has been done to them stays."""
        with exclusive(self.output):
            disturbed = self._stamp != self._read_stamp()
            plan = self._read()
            segments = {segment.id: segment for segment in plan.segments}
            for change in changes:
                segment = segments.get(change.row.segment.id)
                if segment is None or segment.text != change.row.segment.text:
                    self._translator.notify(f"Not saved, as its source changed: {change.row.text}")
                    continue
                if change.result:
                    plan.record(replace(change.result, segment=segment))
                elif change.correction:
                    plan.correct(segment, change.correction)
                for check in change.accepted:
                    plan.accept(segment, check)
            save(plan)
            self._note([change.row for change in changes if change.result], plan)
            if not disturbed:
                self._stamp = self._read_stamp()
        self._remember([change.row for change in changes if change.correction])

    def _note(self, rows: Sequence[ReviewRow], plan: Plan) -> None:
        if rows:
            journal = self._found.journal
            journal.results |= {Journal.key(row.segment): dict(row.notes) for row in rows}
            journal.save(plan.segments)

    def _remember(self, rows: Sequence[ReviewRow]) -> None:
        """A memory holds one text for each source, so plural forms stay out of it."""
        if self.memory is None or self.source_lang == self.target_lang:
            return
        try:
            for row in (row for row in rows if not row.segment.plural):
                example = Example(row.segment.shown, row.text)
                remember(self.memory, example, self.source_lang, self.target_lang)
        except PerpendError as error:
            self._translator.notify(f"The correction is saved, but not in the memory. {error}")

    def _read_stamp(self) -> list[tuple[int, int] | None]:
        stats = (p.stat() if p.exists() else None for p in (self._found.source, self.output))
        return [stat and (stat.st_mtime_ns, stat.st_size) for stat in stats]
