"""The decisions for one file, as a run or a review fills them in."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from perpend.formats.base import Approved, Unmarked
from perpend.formats.core.catalog import Guess
from perpend.masks import Masked
from perpend.prompts.cast import is_member
from perpend.settings.resolving import load_glossary
from perpend.sync.authorship import Standing
from perpend.sync.catalogs import reconcile as catalogs
from perpend.sync.catalogs.keys import left_out
from perpend.sync.catalogs.shapes import find_covered
from perpend.sync.catalogs.values import changed_values
from perpend.sync.decisions import Decision, Keep, Placed, Propose, Retire, Rules, Translate, omit
from perpend.sync.documents import reconcile as documents
from perpend.sync.documents.reconcile import Unaligned
from perpend.sync.journal import Journal
from perpend.sync.lock import PERSON, PSEUDO, SOURCE, UPDATE, LockEntry, digest, fingerprint
from perpend.sync.migration import upgrade_lock
from perpend.sync.pair import FilePair
from perpend.text.remask import portable, remask
from perpend.types import REVIEW_CHECKS, Candidate, Finding, Knowledge, Result, Segment, Term

OUTDATED, UNCLEAR = "outdated", "unclear"
_NESTED = ("json", "yaml")
"""The formats in which a string may have plural forms in one language and none in another."""


class Plan:
    """It writes nothing: see `writer`.

    A model's text is made again with `redo`, if its terms or instructions have changed, or if it
    is pseudo-localised and the model is not `pseudo`. With `as_it_stands`, it never is.
    """

    def __init__(
        self,
        pair: FilePair,
        *,
        redo: bool = False,
        pseudo: bool = False,
        as_it_stands: bool = False,
    ) -> None:
        self.pair = pair
        self.segments = pair.document.segments
        self.lock = lock = pair.lock and upgrade_lock(pair.lock, pair)
        self.survey = Knowledge(lock.terms, lock.header.topics) if lock else Knowledge()
        self.surveyed = bool(lock and lock.header.surveyed)
        self.unaligned: Unaligned | None = None
        self.guesses: dict[str, Guess] = {}
        """By id, what msgmerge has guessed for segments that are to be translated."""
        self.read_back = False
        """A document's output was read, so decisions tell where their text stands in it."""
        self.edited = False
        """It may hold edits outside its text, which a new one would lack."""
        self.glossary = load_glossary(pair.options, pair.source_lang, pair.target_lang)

        def outworn(segment: Segment, entry: LockEntry) -> bool:
            unfit = entry.by == PSEUDO and not pseudo
            unfit |= entry.by == SOURCE and not _is_wholly_kept(segment, pair.options.keep)
            if redo or unfit or self._guidance(segment) in ("", entry.guidance):
                return redo or unfit
            # Mined terms that come back in a glossary are news only where they were corrected.
            return self._guidance(segment, self.survey.keywords) != entry.guidance

        rules = Rules() if as_it_stands else Rules(outworn)
        if pair.present and pair.output and not lock:
            rules = replace(
                rules, recalled=Journal.of(pair.output, pair.target_lang.tag).recall(self.segments)
            )
        if earlier := pair.in_earlier_columns:
            was, now = ({each.shown for each in some} for some in (earlier.segments, self.segments))
            rules = replace(rules, withdrawn=was - now)
        self.decisions, self.standing = self._reconcile(rules)
        self._at = self._index()
        if pair.format_name in _NESTED:
            self._omit(find_covered(pair.document, self.own_ids, pair.target_lang))
        self.values = changed_values(pair.document, lock)
        """A catalog's values that are no text, and are to change."""
        self.left_out = left_out(self.segments, pair.options) if pair.keyed else set()
        """The ids that the user's patterns exclude, or that the output omits."""
        self.left_out |= {each.segment.id for each in self.placed if each.entry.omitted}
        self.rewritten: set[str] = set()
        """The ids that have been given a text since the files were read."""
        self.accepted: set[str] = set()
        """The values of `--accept` that have matched a text."""
        for each in self.placed if pair.format.mark and pair.options.mark else ():
            by_model = isinstance(each, Keep) and each.entry.by and not each.entry.protected
            if by_model and each.entry.unmarked != self._ships(each.entry):
                self._set_drafted(each.segment, each.entry, remask(each.segment, each.entry.text))

    def __getitem__(self, segment: Segment) -> Placed:
        decision = self.decisions[self._at[segment.id]]
        assert not isinstance(decision, Retire)
        return decision

    @property
    def placed(self) -> list[Placed]:
        """A decision for each segment."""
        return [each for each in self.decisions if not isinstance(each, Retire)]

    @property
    def unplaced(self) -> list[Retire]:
        """The texts that have no segment."""
        return [each for each in self.decisions if isinstance(each, Retire)]

    @property
    def has_new_text(self) -> bool:
        return bool(self.rewritten)

    @property
    def newly_omitted(self) -> int:
        """How many more segments the output leaves out than the lock says."""
        known = sum(entry.omitted for entry in self.lock.lines) if self.lock else 0
        return max(sum(each.entry.omitted for each in self.placed) - known, 0)

    @property
    def own_ids(self) -> set[str]:
        """The entries that only a catalog's translation has, and that stay there."""
        return {d.entry.id for d in self.decisions if d.entry.note and not d.entry.retired}

    @property
    def pending(self) -> list[Segment]:
        waiting = (each.segment for each in self.decisions if isinstance(each, Translate))
        return [segment for segment in waiting if segment.id not in self.left_out]

    @property
    def source_changed(self) -> bool:
        """Whether the source's text differs from the last run's."""
        was = self.lock.entries if self.lock else []
        return len(was) != len(self.segments) or any(
            entry.source not in ("", segment.shown)
            for entry, segment in zip(was, self.segments, strict=True)
        )

    def kept(self, segment: Segment) -> Result | None:
        """The result for a segment that needs no translating."""
        decision = self[segment]
        if isinstance(decision, Translate):
            return None
        entry, lang = decision.entry, self.pair.target_lang.tag
        if not entry.protected:
            return Result(
                segment,
                lang,
                "kept",
                decision.text,
                findings=entry.findings,
                origin="lock" if entry.by else "source",
                model=entry.by,
                reviewed=entry.reviewed,
            )
        result = Result(segment, lang, "kept", decision.text, origin=entry.by)
        if UPDATE in entry.accepted:
            result = replace(result, origin=UPDATE, model=entry.by)
        flags = {
            OUTDATED: entry.written_for
            and f"This was written for an earlier source: {entry.written_for}",
            UNCLEAR: entry.doubt,
        }
        findings = tuple(Finding(check, "major", why) for check, why in flags.items() if why)
        offered = (Candidate(UPDATE, remask(segment, entry.update)),) if entry.update else ()
        return (
            replace(result, status="flagged", findings=findings, candidates=offered, risk=0.9)
            if findings
            else result
        )

    def record(self, result: Result) -> None:
        """Take a model's new text. One that failed leaves the segment as it was."""
        segment, text = result.segment, result.masked
        if text is not None:
            doubts = [each for each in result.findings if each.severity != "minor"]
            entry = LockEntry(
                text=portable(segment, text),
                by=SOURCE if result.origin == SOURCE else result.model or result.origin,
                guidance=self._guidance(segment),
                accepted=tuple(dict.fromkeys(f.check for f in result.findings if f.accepted)),
                flags=tuple(dict.fromkeys(each.check for each in doubts)),
                reviewed=result.reviewed,
                findings=tuple(each for each in doubts if each.check in REVIEW_CHECKS),
            )
            self._set_drafted(segment, entry, text)

    def offer(self, result: Result) -> None:
        """Take a model's update of a person's text, which stays."""
        if result.masked is not None:
            self._amend(
                result.segment,
                update=portable(result.segment, result.masked),
                update_by=result.model,
            )

    def correct(self, segment: Segment, text: Masked) -> None:
        """Take a person's text, which no later run replaces."""
        own = text if isinstance(text, Approved) else Approved(text.text, text.masks)
        self._set(segment, LockEntry(text=text.shown, by=PERSON), own)

    def accept(self, segment: Segment, check: str) -> None:
        """A person has seen this finding, which stays minor until the source changes, or update."""
        entry = self[segment].entry
        if check == UPDATE:
            if entry.update:
                text = remask(segment, entry.update)
                by = entry.update_by or "model"
                taken = LockEntry(
                    text=text.shown, by=by, accepted=() if by == PERSON else (UPDATE,)
                )
                self._set(segment, taken, Approved(text.text, text.masks))
        elif check == OUTDATED:
            self._amend(segment, written_for="", update="", update_by="")
        elif check == UNCLEAR:
            self._amend(segment, doubt="")
            if not entry.written_for:  # Then the offer was another branch's text.
                self._amend(segment, update="", update_by="")
        else:
            flags = tuple(each for each in entry.flags if each != check)
            self._amend(
                segment,
                accepted=tuple(dict.fromkeys((*entry.accepted, check))),
                flags=flags,
                findings=tuple(each for each in entry.findings if each.check != check),
            )

    def _ships(self, entry: LockEntry) -> bool:
        wanted = self.pair.options.mark if self.pair.format.mark else None
        return wanted == "none" or (wanted == "flagged" and not entry.flags)

    def _set_drafted(self, segment: Segment, entry: LockEntry, text: Masked) -> None:
        ships = self._ships(entry)
        text = Unmarked(text.text, text.masks) if ships else text
        self._set(segment, replace(entry, unmarked=ships), text)

    def put(self, segment: Segment, entry: LockEntry, text: Masked | None) -> None:
        """Take a state that a review has settled on. Without text, it is untranslated again."""
        self._set(segment, entry, text or Masked(segment.text, segment.masks))
        if text is None:
            self.decisions[self._at[segment.id]] = Translate(
                segment, entry, self[segment].text, self[segment].was
            )

    def take(self, decision: Placed) -> None:
        """Take what another version of these files has for a segment."""
        own = self[decision.segment]
        self.decisions[self._at[own.segment.id]] = replace(
            decision, segment=own.segment, was=own.was
        )
        self.left_out -= {own.segment.id} if own.entry.omitted else set()
        if own.text is None or decision.text != own.text:
            self.rewritten.add(own.segment.id)

    def drop(self, texts: Iterable[Retire]) -> None:
        """Let these texts leave the output without a place in the lock."""
        gone = set(map(id, texts))
        self.decisions = [each for each in self.decisions if id(each) not in gone]
        self._at = self._index()

    def _omit(self, ids: Iterable[str]) -> None:
        for at in map(self._at.__getitem__, ids):
            if isinstance(decision := self.decisions[at], Translate):
                self.decisions[at] = omit(decision.segment)

    def _index(self) -> dict[str, int]:
        placed = enumerate(self.decisions)
        return {each.segment.id: at for at, each in placed if not isinstance(each, Retire)}

    def _set(self, segment: Segment, entry: LockEntry, text: Masked) -> None:
        old = self[segment].entry
        entry = replace(entry, source=segment.shown, replaced=old.replaced)
        entry = replace(entry, superseded=old.history()) if old.by else entry
        self.decisions[self._at[segment.id]] = Keep(segment, entry, text, self[segment].was)
        self.rewritten.add(segment.id)

    def _amend(self, segment: Segment, **changes: object) -> None:
        decision = self[segment]
        entry = replace(decision.entry, **changes)  # type: ignore[arg-type]
        if isinstance(decision, Propose) and (entry.update or not entry.written_for):
            decision = Keep(segment, entry, decision.text, decision.was)
        self.decisions[self._at[segment.id]] = replace(decision, entry=entry)

    def _guidance(self, segment: Segment, mined: Collection[Term] = ()) -> str:
        options, found = self.pair.options, self.glossary.find(segment.prose)
        speakers = self.glossary.find(segment.speaker)
        terms = [
            f"{term.source}={term.target}{term.note if is_member(term) else ''}"
            for term in (*found, *filter(is_member, speakers))
            if term not in mined
        ]
        parts = [*terms, options.style, options.formality or "", options.instructions]
        return digest("\n".join(parts)) if any(parts) else ""

    def _reconcile(self, rules: Rules) -> tuple[list[Decision], list[Standing]]:
        pair, exists = self.pair, self.pair.present is not None
        if pair.keyed:
            self.guesses = catalogs.find_guesses(pair.document, self.lock, rules)
            # gettext's tools make obsolete entries of what the source lacks.
            keeps = bool(pair.format.outline) and pair.format_name != "po" and not pair.in_place
            return catalogs.reconcile(
                pair.document,
                self.lock,
                rules,
                exists=exists,
                keeps_own=keeps,
                merged=pair.in_conflict,
            ), []

        def source() -> documents.Text:
            return self.segments if pair.document.spans is None else pair.source_layout

        reconcile = partial(documents.reconcile, source, self.segments, pair.places)
        try:
            return reconcile(self._output(), self.lock, rules, exists=exists)
        except Unaligned as reason:
            self.unaligned = reason
            return reconcile(None, self.lock, rules)

    def _output(self) -> documents.Text | None:
        """A document's output, in as much detail as its format and its lock allow."""
        pair, lock, data = self.pair, self.lock, self.pair.present
        if data is None:
            return None
        untouched = lock and lock.written and fingerprint(data, pair.binary) == lock.written
        paired = any(e.seen for e in lock.entries) if lock else not pair.options.bilingual
        if not (paired and pair.format.reads_back) and (not lock or lock.written):
            if untouched:
                return None
            raise Unaligned("its text cannot be paired with the source's")
        if (output := pair.translation) is None:
            raise Unaligned("it cannot be read")
        # A later release may read other segments in the same file.
        if lock and untouched and len(output.segments) != len(lock.entries):
            return None
        self.edited = not (untouched or pair.summary)
        self.read_back = True
        return pair.output_layout or output.segments


def _is_wholly_kept(segment: Segment, patterns: Collection[str]) -> bool:
    """Whether the user's patterns leave no word of a segment to translate."""
    covered = {
        at
        for pattern in patterns
        for found in re.finditer(pattern, segment.shown)
        for at in range(*found.span())
    }
    start = 0
    for piece in segment.pieces():
        text = piece if isinstance(piece, str) else " " * len(piece.shown)
        if any(sign.isalpha() and at not in covered for at, sign in enumerate(text, start)):
            return False
        start += len(text)
    return True
