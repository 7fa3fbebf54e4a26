"""Decides which segments of a file are kept and which need work, and writes the outcome."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Approved, Document
from perpend.masks import Masked
from perpend.remask import intact, portable, remask
from perpend.resolving import load_glossary
from perpend.storage import reading, write_bytes
from perpend.sync.edits import Held, Unaligned, held_in, seen
from perpend.sync.lock import PERSON, Entry, Lock, commit, content_digest, digest
from perpend.sync.matching import match
from perpend.sync.pair import OVERWRITE_HINT, FilePair, frame
from perpend.types import Finding, Knowledge, Result, Segment

OUTDATED = "outdated"
_PHRASE_WORDS = 5


class Plan:
    """Nothing is written before `save`.

    With `as_it_stands`, a model's text is kept even if its terms or instructions have changed.
    """

    def __init__(self, pair: FilePair, *, as_it_stands: bool = False) -> None:
        self.pair = pair
        self._as_it_stands = as_it_stands
        self.segments = pair.document.segments
        self.survey = pair.lock.survey if pair.lock else Knowledge()
        self.surveyed = bool(pair.lock and pair.lock.header.surveyed)
        self.entries = {segment.id: Entry(source=segment.shown) for segment in self.segments}
        self.kept: dict[str, Result] = {}
        self.retired: list[Entry] = []
        """What people wrote for text that has left the source."""
        self.unaligned = ""
        self.backup: Path | None = None
        self._earlier = list(pair.lock.retired) if pair.lock else []
        self._glossary = load_glossary(pair.options, pair.source_lang, pair.target_lang)
        self._texts: dict[str, Masked] = {}
        self._changed = pair.source_changed or bool(pair.document.orphans)
        try:
            self._reconcile(held_in(pair))
        except Unaligned as reason:
            self.unaligned = str(reason)
            self._changed |= pair.lock is None
            self._reconcile([Held(entry) for entry in pair.lock.entries] if pair.lock else [])

    @property
    def pending(self) -> list[Segment]:
        return [segment for segment in self.segments if segment.id not in self.kept]

    def out_of_date(self) -> list[str]:
        """What a run would do, or has left to a person. Empty when all is current."""
        if self.pair.on_disk is None:
            return ["the output does not exist"]
        outdated = [id for id, entry in self.entries.items() if entry.outdated]
        example = f" (edit, or run with --accept outdated@{outdated[0]})" if outdated else ""
        counts = {
            "to translate": len(self.pending),
            f"written by a person for a source that has changed{example}": len(outdated),
            "to remove": len(self.pair.document.orphans),
        }
        found = [f"{count} {what}" for what, count in counts.items() if count]
        return found or (
            ["the source has changed"] if self._changed and not self.pair.keyed else []
        )

    def redo(self, ids: Iterable[str]) -> None:
        """Make these segments pending, whoever wrote them. If that fails, their text stays."""
        for id in ids:
            self.kept.pop(id, None)

    def require_alignment(self) -> None:
        """Refuse to write over edits that would be lost."""
        if self.unaligned and (self.pending or self._changed):
            raise InputError(
                f"{self.pair.output} is not overwritten: {self.unaligned}.",
                hint=f"{'Undo that change there' if self.pair.lock else 'Move it away'}, "
                f"choose another -o, {OVERWRITE_HINT}",
            )

    def record(self, result: Result) -> None:
        """Take a new result. One that failed leaves its entry as it was."""
        if result.masked is not None:
            accepted = (f.check for f in result.findings if f.accepted)
            entry = Entry(by=result.model or result.origin, accepted=tuple(dict.fromkeys(accepted)))
            self._set(
                result.segment, result.masked, replace(entry, basis=self._basis(result.segment))
            )

    def correct(self, segment: Segment, text: Masked) -> None:
        """Take a person's text, which no later run replaces."""
        self._set(segment, Approved(text.text, text.masks), Entry(by=PERSON))
        self._keep(segment, text, self.entries[segment.id])

    def accept(self, segment: Segment, check: str) -> None:
        """A person has seen this finding. It stays minor until the source changes."""
        entry = self.entries[segment.id]
        if check != OUTDATED:
            accepted = tuple(dict.fromkeys((*entry.accepted, check)))
            self.entries[segment.id] = replace(entry, accepted=accepted)
        elif entry.outdated and (text := self.kept[segment.id].masked):
            self._keep(segment, text, replace(entry, source=segment.shown, outdated=False))

    def merged(self) -> tuple[bytes, Document]:
        """The output's bytes, and the proof that they parse: what they read back as."""
        with reading(self.pair.source):
            data = self.pair.document.merge(self._texts)
        try:
            return data, self.pair.read_output(data)
        except InputError as error:
            raise InputError(
                f"The translation of {self.pair.source} would not be a valid file, so nothing was "
                f"written: {error.message}",
                hint="The replies are cached. Please report this, with the file if you can.",
            ) from None

    def save(self) -> None:
        pair, output = self.pair, self.pair.output
        self.require_alignment()
        if self.unaligned or output is None:
            return
        if pair.present and not self._changed:
            data, back = pair.present, pair.read_output(pair.present)
        else:
            data, back = self.merged()
        lock = self._next_lock(data, back)
        if pair.read_output_bytes() != pair.on_disk:
            raise InputError(
                f"{output} changed while it was being translated, and is left as it is.",
                hint="Run the same command again; finished work comes from the cache.",
            )
        if (pair.overwrite or pair.resaved) and pair.on_disk and pair.on_disk != data:
            self.backup = output.with_name(output.name + ".bak")
            write_bytes(self.backup, pair.on_disk)
        if pair.lock_path:
            commit(pair.lock_path, lock, output, None if data == pair.on_disk else data)
        else:
            write_bytes(output, data)

    def _reconcile(self, held: list[Held]) -> None:
        found = match([each.entry for each in held], self.segments, self.pair.keyed)
        copied = self._is_copy_of_source()
        retired = {entry.source: entry for entry in self._earlier}
        for segment in self.segments:
            if not segment.has_words:
                self.kept[segment.id] = self._result(segment, segment, "source")
            elif segment.id in found:
                each = held[found[segment.id]]
                (self._place_person if each.entry.by == PERSON else self._place)(segment, each)
            elif segment.existing and not (copied or self._is_left_in_source(segment)):
                entry = Entry(source=segment.shown, text=segment.existing.shown, by=PERSON)
                self._keep(segment, segment.existing, entry)
            elif returned := retired.pop(segment.shown, None):
                self._earlier.remove(returned)
                self._place_person(segment, Held(replace(returned, id="")))
        used, known = set(found.values()), {each.entry.id for each in held}
        gone = (each.entry for at, each in enumerate(held) if at not in used)
        self.retired += [entry for entry in gone if entry.by == PERSON]
        orphans = self.pair.document.orphans.items()
        self.retired += [Entry(id, text=text, by=PERSON) for id, text in orphans if id not in known]

    def _place_person(self, segment: Segment, held: Held) -> None:
        """A person's text stays, and is flagged while it is for another source."""
        entry = held.entry
        source = segment.shown if held.answered else entry.source
        entry = replace(entry, source=source, outdated=source != segment.shown)
        if segment.existing:
            return self._keep(segment, segment.existing, entry)
        text = remask(segment, entry.text)
        if not self.pair.keyed:
            # Markup that an application has renumbered does not fit the source's other parts.
            fits = self.pair.resaved and intact(segment, text)
            text = text if fits else held.now or text
        elif (self.pair.present and entry.id == segment.id) or not intact(segment, text):
            return self.retired.append(entry)  # Deleted from the catalog, or no longer fits.
        self._texts[segment.id] = text
        self._changed |= self.pair.keyed
        return self._keep(segment, text, entry)

    def _place(self, segment: Segment, held: Held) -> None:
        """A model's text stays while it is in the output and what it was made from is the same."""
        entry, same = held.entry, held.entry.source == segment.shown
        text = segment.existing if self.pair.keyed else remask(segment, entry.text)
        same_terms = self._as_it_stands or self._basis(segment) in ("", entry.basis)
        current = same and same_terms and entry.by and self.pair.present
        if text and current and (self.pair.keyed or intact(segment, text)):
            self._keep(segment, text, entry)
            if not self.pair.keyed:
                self._texts[segment.id] = text
        elif segment.existing and entry.by:
            self.entries[segment.id] = entry  # It stands in the catalog until a new one succeeds.
        elif same:
            self.entries[segment.id] = Entry(source=entry.source, accepted=entry.accepted)

    def _is_copy_of_source(self) -> bool:
        """People often start a catalog by copying the source's."""
        pair = self.pair
        if pair.lock or pair.in_place or not pair.present:
            return False
        copies = [s.shown == s.existing.shown for s in self.segments if s.existing]
        return sum(copies) > 0.9 * len(copies)

    def _is_left_in_source(self, segment: Segment) -> bool:
        """A label may be the same in both languages. A whole phrase was only copied."""
        same = segment.existing and segment.existing.shown == segment.shown
        separate = self.pair.present and not self.pair.in_place
        return bool(same and separate and len(segment.prose.split()) >= _PHRASE_WORDS)

    def _basis(self, segment: Segment) -> str:
        options = self.pair.options
        terms = [f"{term.source}={term.target}" for term in self._glossary.find(segment.prose)]
        parts = [*terms, options.style, options.formality or "", options.instructions]
        return digest("\n".join(parts)) if any(parts) else ""

    def _set(self, segment: Segment, text: Masked, entry: Entry) -> None:
        written = text.shown if entry.by == PERSON else portable(segment, text)
        self.entries[segment.id] = replace(entry, source=segment.shown, text=written)
        self._texts[segment.id] = text
        self._changed = True

    def _keep(self, segment: Segment, text: Masked, entry: Entry) -> None:
        self.entries[segment.id] = entry
        result = self._result(segment, text, PERSON if entry.by == PERSON else "lock")
        if entry.outdated:
            message = f"A person wrote this for an earlier source: {entry.source}"
            findings = (Finding(OUTDATED, "major", message),)
            result = replace(result, status="flagged", findings=findings, risk=0.9)
        self.kept[segment.id] = result if entry.by == PERSON else replace(result, model=entry.by)

    def _result(self, segment: Segment, text: Masked, origin: str) -> Result:
        return Result(segment, self.pair.target_lang.tag, "kept", text, origin=origin)

    def _next_lock(self, data: bytes, back: Document) -> Lock:
        pair = self.pair
        aligned = not (pair.keyed or pair.options.bilingual) and len(back.segments) == len(
            self.segments
        )
        now: dict[str, Masked | None] = {}
        if pair.keyed:
            now = {segment.id: segment.existing for segment in back.segments}
        elif aligned:
            now = {s.id: read for s, read in zip(self.segments, back.segments, strict=True)}
        entries = [
            replace(self.entries[s.id], id=s.id if pair.keyed else "", seen=seen(now.get(s.id)))
            for s in self.segments
        ]
        header = replace(
            pair.header,
            output_digest=content_digest(data),
            frame=frame(back) if aligned else "",
            resaved=pair.resaved and data == pair.present,
            surveyed=self.surveyed,
            topics=self.survey.topics,
        )
        retired = dict.fromkeys(
            replace(entry, seen="") for entry in (*self._earlier, *self.retired)
        )
        return Lock(header, entries, self.survey.keywords, list(retired))
