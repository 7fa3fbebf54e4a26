"""A person's review of one output: correct, approve, retry, undo, and keep its terms.

A change shows in `rows` at once. `save` writes all that have gathered, since a large file takes
seconds to write and a reviewer should not wait for that.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from perpend.errors import InputError, PerpendError
from perpend.settings import Options, build, split_settings
from perpend.sync.decisions import Placed
from perpend.sync.journal import Journal, exclusive
from perpend.sync.locating import Translated, locate
from perpend.sync.lock import FOUND, PERSON, UPDATE
from perpend.sync.plan import Plan
from perpend.sync.review.history import Sender, State, Step
from perpend.sync.review.rows import Notes, ReviewRow
from perpend.sync.review.snapshot import Snapshot, stamp_of, terms_in, write
from perpend.sync.review.spelling import Spelling
from perpend.sync.review.typed_text import as_typed
from perpend.system.storage import write_bytes
from perpend.terms.glossary import Glossary, add_term, remove_term
from perpend.terms.memory import remember, unremember
from perpend.types import Example, Finding, Result, Segment, Term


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

    decision: Placed
    row: ReviewRow
    drafted: bool = False
    """Its notes are of a new attempt."""
    withdrawn: tuple[str, ...] = ()
    """A person's texts that were undone, and that the memory may hold."""


class Review:
    """Get one from `Engine.review`. Segments are named by their place in `rows`."""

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
        self.opening = secrets.token_hex(8)
        """Tells a client whether this is still the review that took its changes."""
        self.warnings: list[str] = []
        """What could not be saved."""
        self.tabs: set[str] = set()
        """The pages that have it open. None can undo another's change."""
        self.revision = 0
        """Grows with every change."""
        self._saved_revision = self._read_at = 0
        self._changed_at: dict[int, int] = {}
        self._glossary_stamp = stamp_of(self.glossary)
        self.file = self._read()
        self.source_lang, self.target_lang = self.file.checker.source, self.file.checker.target

    @classmethod
    async def open(cls, translator: Translator, path: Path, given: Mapping[str, Any]) -> Self:
        given = {name: value for name, value in given.items() if value is not None}
        return await asyncio.to_thread(
            lambda: cls(translator, locate(path, given.get("to")), given)
        )

    @property
    def rows(self) -> list[ReviewRow]:
        """The segments that hold words, in the file's order."""
        return self.file.rows

    @property
    def saved(self) -> bool:
        return self._saved_revision == self.revision

    @property
    def translates(self) -> bool:
        return self._settings.translates

    @property
    def takes_instructions(self) -> bool:
        return self._translator.chat

    def rows_changed_since(self, revision: int) -> list[int]:
        """Return the places of the rows that have changed after a revision."""
        if revision < self._read_at:
            return list(range(len(self.rows)))
        return [at for at, changed in self._changed_at.items() if changed > revision]

    def is_stale(self, at: int, seen: str, tab: str = "") -> bool:
        """Return whether anything but the tab's own edit has replaced the text that it saw."""
        words, key = self.rows[at].text.split(), self.file.keys[at]
        if seen.split() == words:
            return False
        last = next((step for step in self.file.history.standing() if key in step.changes), None)
        if not (tab and last and (last.action, last.sender.tab) == ("edit", tab)):
            return True
        return last.changes[key][1].shown.split() != words

    def step_to_undo(self, tab: str = "") -> Step | None:
        """Return the tab's latest change, or else the latest of any tab that is gone."""
        history = self.file.history
        own = (step for step in history.standing() if not tab or step.sender.tab == tab)
        left = (step for step in history.standing() if step.sender.tab not in self.tabs)
        return next(own, None) or next(left, None)

    def edit(self, at: int, text: str, sender: Sender = Sender()) -> ReviewRow:
        """Replace the text with a person's, which no later run replaces."""
        old, step = self.rows[at], Step("edit", sender)
        masked = self.file.checker.read(old, text)
        if (old.text, old.status) != (masked.shown, "approved"):
            before = self._state(at)
            self.file.plan.correct(old.segment, masked)
            self._record_step(at, old.notes, step, before)
            self.file.history.add(step)
        return self.rows[at]

    def pick(self, at: int, candidate: int, sender: Sender = Sender()) -> ReviewRow:
        """Take another of the segment's candidates, as a person's choice."""
        candidates = self.rows[at].candidates
        if not 0 <= candidate < len(candidates):
            raise InputError(f"This segment has {len(candidates)} candidate(s).", "Pick one.")
        old, step = self.rows[at], Step("edit")
        if (
            candidates[candidate]["origin"] != UPDATE
            or not self.file.plan[old.segment].entry.update
        ):
            return self.edit(at, candidates[candidate]["text"], sender)
        before = self._state(at)
        self.file.plan.accept(old.segment, UPDATE)
        self._record_step(at, old.notes, step, before)
        self.file.history.add(step)
        return self.rows[at]

    def approve(self, at: int, sender: Sender = Sender()) -> ReviewRow:
        """Vouch for the text as it is, and accept its findings for good."""
        old, step, plan = self.rows[at], Step("approve", sender), self.file.plan
        if old.masked is None:
            raise InputError("There is no translation to approve.", "Type one, or try again.")
        if old.status == "approved":
            return old
        segment, before, standing = old.segment, self._state(at), plan[old.segment].text
        plan.correct(segment, self.file.checker.read(old, old.text))
        if not plan.pair.keyed:  # A document has no mark to take off, and its lines stay.
            plan.put(segment, plan[segment].entry, standing)
        for finding in (*self.file.row(segment, {}).findings, *filter(None, [old.doubt])):
            plan.accept(segment, finding.check)
        self._record_step(at, old.notes, step, before)
        self.file.history.add(step)
        return self.rows[at]

    def undo(self, tab: str = "") -> list[int]:
        """Take back the latest change, also one of an earlier review. Returns its places."""
        step = self.step_to_undo(tab)
        if step is None:
            raise InputError("There is nothing to undo.")
        # What has been changed elsewhere since then is not this step's to take back.
        places = [
            at
            for at, key in enumerate(self.file.keys)
            if key in step.changes
            and self.rows[at].text.split() == step.changes[key][1].shown.split()
        ]
        restored_term = self._restore_term(step)
        step.undone = True
        self.revision += 1
        if not (places or restored_term):
            raise InputError(
                "Your latest change has been replaced elsewhere, so it is not taken back.",
                hint="Undo again to take back the one before it.",
            )
        for at in places:
            old, (before, _) = self.rows[at], step.changes[self.file.keys[at]]
            entry, text = before.restore(old.segment)
            if before.by in (PERSON, FOUND) and not self.file.plan.pair.keyed:
                with suppress(InputError):  # Its markup may be its own, and not the source's.
                    text = self.file.checker.read(old, before.shown)
            self.file.plan.put(old.segment, entry, text)
            if before.spelling:
                self.file.spellings[old.segment.id] = Spelling(*before.spelling)
            doubt = Finding(**before.doubt) if before.doubt else None
            row = self.file.row(old.segment, old.notes, doubt)
            self._change(at, row, withdrawn=(old.text,) if old.by == PERSON else ())
        return places

    def preview(self, at: int, text: str | None = None) -> dict[str, Any] | None:
        """How a cue would show `text`, or shows its own. None for other segments."""
        row = self.rows[at]
        masked = row.masked if text is None else as_typed(row.segment, row.masked, text)
        return self.file.checker.on_screen(row.segment, masked) if masked else None

    async def retry(self, at: int, instruction: str = "", sender: Sender = Sender()) -> ReviewRow:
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
        step = Step("retry", sender)
        (result,) = await self._redo([at], options, step)
        self.file.history.add(step)
        if result.masked is None:
            why = " ".join(f.message for f in result.findings if f.severity == "critical")
            raise InputError(f"The new attempt failed. {why}", "The text stays as it was.")
        return self.rows[at]

    async def terms(self) -> tuple[Term, ...]:
        """The glossary as its file has it now."""
        return (await self._read_terms()).terms

    async def add_term(self, term: Term, sender: Sender = Sender()) -> list[int]:
        """Add or change a term, and redo a model's segments that hold it. Returns all that do.

        What people wrote is only checked against the term.
        """
        if not self.translates:
            raise InputError("A rewrite has no glossary.", "Edit the text instead.")
        term = Term(" ".join(term.source.split()), " ".join(term.target.split()), term.note)
        step = Step("term", sender, old_term=await self._find_term(term.source), new_term=term)
        await asyncio.to_thread(add_term, self.glossary, term, self.source_lang, self.target_lang)
        await self._reload_terms()
        holders = self.file.holders([term.source], self.file.checker.glossary)
        theirs = [at for at in holders if not self.file.plan[self.rows[at].segment].entry.protected]
        try:
            await self._redo(theirs, self._options(), step)
        finally:  # The term is in the glossary, even if the model has failed.
            self.file.history.add(step)
            self.revision += 1
        return holders

    async def remove_term(self, source: str, sender: Sender = Sender()) -> list[int]:
        """Take a term out of the glossary. Returns the segments that hold it, whose texts stay."""
        step = Step("term", sender, old_term=await self._find_term(source))
        languages = self.source_lang, self.target_lang
        await asyncio.to_thread(remove_term, self.glossary, source, *languages)
        self.file.history.add(step)
        self.revision += 1
        return await self._reload_terms()

    async def save(self) -> None:
        """Write the changes to the output, its lock and the memory. On failure they wait."""
        async with self._writing:
            if self.saved:
                return
            changes, revision = dict(self._changes), self.revision
            history = self.file.history.dumps()
            await asyncio.to_thread(self._write, list(changes.values()), history)
            self._saved_revision = revision
            for at, change in changes.items():
                if self._changes[at] is change:
                    del self._changes[at]

    async def refresh(self) -> None:
        """Take in what an editor or another run has done to the files and the glossary."""
        if self._glossary_stamp != stamp_of(self.glossary):
            try:
                await self._reload_terms()
            except InputError as error:
                self._warn(f"The glossary is used as it was before. {error.message}")
        if self.saved and self._is_disturbed():
            async with self._writing:
                if self._is_disturbed():
                    file = await asyncio.to_thread(self._read)
                    if self.saved:
                        self.file = file
                        self._saved_revision = self._read_at = self.revision = self.revision + 1

    def _is_disturbed(self) -> bool:
        return self.file.stamp != stamp_of(self._found.source, self.output)

    def _read(self) -> Snapshot:
        skipped = self._translator.skipped_checks
        return Snapshot(self._found, self._settings, self.glossary, skipped)

    async def _read_terms(self) -> Glossary:
        return await asyncio.to_thread(terms_in, self.glossary, self.source_lang, self.target_lang)

    def _options(self) -> Options:
        """No memory: it would answer a retry with the very text that is in doubt."""
        return replace(self._settings, glossary=self.file.checker.glossary)

    async def _find_term(self, source: str) -> Term | None:
        return next((term for term in await self.terms() if term.source == source), None)

    async def _reload_terms(self) -> list[int]:
        self._glossary_stamp = stamp_of(self.glossary)
        return self._use_terms(await self._read_terms())

    def _use_terms(self, glossary: Glossary) -> list[int]:
        """Check the rows whose terms differ in this glossary again, and return their places."""
        file, was_saved = self.file, self.saved
        differing = set(file.checker.glossary.terms) ^ set(glossary.terms)
        holders = file.holders({term.source for term in differing}, glossary)
        file.use(glossary)
        for at in holders:
            old = file.rows[at]
            self._show(at, file.row(old.segment, old.notes, old.doubt))
        if was_saved:  # Only findings have changed, and no file holds those.
            self._saved_revision = self.revision
        return holders

    def _restore_term(self, step: Step) -> bool:
        """Take back what a step did to the glossary. Return whether there was anything."""
        languages, term = (self.source_lang, self.target_lang), step.new_term or step.old_term
        if term is None:
            return False
        targets = {each.source: each.target for each in terms_in(self.glossary, *languages).terms}
        if targets.get(term.source) == (step.new_term.target if step.new_term else None):
            if step.old_term:
                add_term(self.glossary, step.old_term, *languages)
            else:
                remove_term(self.glossary, term.source, *languages)
        self._use_terms(terms_in(self.glossary, *languages))
        return True

    async def _redo(self, places: Sequence[int], options: Options, step: Step) -> list[Result]:
        """Ask the model for these rows again, and note in `step` those that it changed."""
        if not places:
            return []
        olds, edition = [self.rows[at] for at in places], self.file.edition
        done = await self._translator.redo(self.file.plan, [row.segment for row in olds], options)
        await self.refresh()
        for at, old, result in zip(places, olds, done, strict=True):
            # A person may have been quicker.
            now = self.rows[at] if self.file.edition == edition else None
            if now and (now.text, now.by) == (old.text, old.by) and (result.masked or not old.text):
                before = self._state(at)
                self.file.plan.record(replace(result, segment=now.segment))
                self._record_step(at, result.as_dict(), step, before, drafted=True)
        return done

    def _state(self, at: int) -> State:
        row, file = self.rows[at], self.file
        return State.of(row, file.plan[row.segment], file.spellings.get(row.segment.id))

    def _record_step(
        self, at: int, notes: Notes, step: Step, before: State, *, drafted: bool = False
    ) -> None:
        """Show what the plan now has for a segment, and have it written."""
        old = self.rows[at]
        self._change(at, self.file.row(old.segment, notes).with_earlier_text(old), drafted=drafted)
        if self.rows[at].masked:
            step.changes[self.file.keys[at]] = before, self._state(at)

    def _change(
        self, at: int, row: ReviewRow, *, drafted: bool = False, withdrawn: tuple[str, ...] = ()
    ) -> None:
        if waiting := self._changes.get(at):
            drafted, withdrawn = drafted or waiting.drafted, (*waiting.withdrawn, *withdrawn)
        self._changes[at] = _Change(self.file.plan[row.segment], row, drafted, withdrawn)
        self._show(at, row)

    def _show(self, at: int, row: ReviewRow) -> None:
        self.revision += 1
        self.rows[at], self._changed_at[at] = row, self.revision

    def _write(self, changes: Sequence[_Change], history: bytes) -> None:
        if not changes:
            return write_bytes(self.file.history.path, history)
        notes = {Journal.key(c.row.segment): c.row.notes for c in changes if c.drafted}
        with exclusive(self.output):
            disturbed = self._is_disturbed()
            decisions, spellings = [c.decision for c in changes], dict(self.file.spellings)
            homeless = write(self._found, self._options(), decisions, notes, spellings)
            write_bytes(self.file.history.path, history)
            if not (disturbed or homeless):
                self.file.stamp = stamp_of(self._found.source, self.output)
        for each in homeless:
            self._warn(f"Not saved, as the file has no place for it now: {each.entry.text}")
        return self._remember(changes)

    def _remember(self, changes: Sequence[_Change]) -> None:
        """A memory holds one text for each source, so plural forms stay out of it."""
        languages = self.source_lang, self.target_lang
        if self.memory is None or self.source_lang == self.target_lang:
            return
        try:
            for change in (each for each in changes if not each.row.segment.plural):
                row = change.row
                for text in change.withdrawn:
                    unremember(self.memory, Example(row.segment.shown, text), *languages)
                if row.by in (PERSON, "memory") and not row.doubt:
                    remember(self.memory, Example(row.segment.shown, row.text), *languages)
        except PerpendError as error:
            self._warn("Corrections are saved, but not in the memory. The log says why.", error)

    def _warn(self, message: str, cause: PerpendError | None = None) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self._translator.notify(str(cause or message))
