"""An output under review, as its files hold it: read into rows, and written with their changes."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Approved, LeftOut
from perpend.formats.core.passages import Excerpt
from perpend.languages import Language, find_language, language, language_odds
from perpend.masks import Masked
from perpend.quality.checker import Checker
from perpend.settings import Options
from perpend.settings.resolving import task_of
from perpend.sync.decisions import Keep, Placed
from perpend.sync.journal import Journal
from perpend.sync.locating import Translated
from perpend.sync.lock import PERSON, UPDATE, digest
from perpend.sync.pair import FilePair
from perpend.sync.plan import Plan
from perpend.sync.review.history import History
from perpend.sync.review.plural_forms import Forms
from perpend.sync.review.rows import Notes, ReviewRow, RowChecker
from perpend.sync.review.spelling import Spelling, read_spellings, restore_spellings
from perpend.sync.review.typed_text import between_edges_of
from perpend.sync.writer import save
from perpend.terms.glossary import Glossary
from perpend.terms.pairs import NoEntries
from perpend.text.remask import intact, remask
from perpend.text.subtitling import screen_of
from perpend.types import Finding, Segment

Stamp = list[tuple[int, int] | None]

_MARKING = ("po", "xliff", "qt", "xcstrings")
_MARKED = Finding("unreviewed", "major", "The catalog marks this translation for review.")
_SAMPLE, _ENOUGH_TO_TELL, _UNLIKELY = 4000, 40, 1e-6


class Snapshot:
    """The files at one time. A review makes its changes in `plan`, and shows them in `rows`."""

    def __init__(
        self, found: Translated, options: Options, glossary: Path, skipped: Collection[str]
    ) -> None:
        self.stamp, journal = stamp_of(found.source, found.output), found.journal
        self.history = History(journal.path.with_suffix(".history.json"))
        header = found.header
        terms = terms_in(glossary, language(header.source_lang), language(header.target_lang))
        self.plan = plan = _read_plan(found, replace(options, glossary=terms))
        pair = plan.pair
        self.checker = RowChecker(
            Checker(task_of(options).checks, (*options.skip_checks, *skipped)),
            terms,
            pair.source_lang,
            pair.target_lang,
            Forms(pair),
        )
        segments = [
            each for each in plan.segments if each.has_words and each.id not in plan.left_out
        ]
        self.keys = list(_history_keys(segments))
        """What the history knows each row by, wherever it moves."""
        self.places = list(_places(segments, pair))
        self.numbers = _numbers(segments, pair)
        self.edition = digest("\n".join(self.keys))
        self.notices = list(describe_left_out(pair.document.left_out))
        doubts = self._find_foreign(segments) | self._find_marked(segments)
        self.rows = [
            self.row(each, journal.results.get(Journal.key(each), {}), doubts.get(each.id))
            for each in segments
        ]
        self.spellings = read_spellings(plan, self.rows)

    def row(self, segment: Segment, notes: Notes, doubt: Finding | None = None) -> ReviewRow:
        """The segment as the plan has it now."""
        entry, kept = self.plan[segment].entry, self.plan.kept(segment)
        if kept and kept.candidates:  # The update that is on offer.
            notes = {**notes, "candidates": kept.as_dict()["candidates"]}
        text = _as_written(segment, kept.masked, entry.text) if kept and kept.masked else None
        known = (*(kept.findings if kept else ()), *([doubt] if doubt else ()))
        row = self.checker.row(
            segment, text, entry.by, notes, entry.accepted, known, entry.findings
        )
        chosen = UPDATE in entry.accepted
        return replace(row, doubt=doubt, reviewed=entry.reviewed, chosen=chosen)

    def holders(self, sources: Collection[str], glossary: Glossary) -> list[int]:
        """Return the rows that hold one of these terms, under the present glossary or this one."""
        both = (self.checker.glossary, glossary)
        return [
            at
            for at, row in enumerate(self.rows if sources else ())
            if any(t.source in sources for each in both for t in each.find(row.segment.prose))
        ]

    def use(self, glossary: Glossary) -> None:
        self.checker = replace(self.checker, glossary=glossary)
        self.plan.glossary = glossary

    def _find_marked(self, segments: Iterable[Segment]) -> dict[str, Finding]:
        """Return a finding for each text of a person's that the catalog still marks for review."""
        # A reviewed plural form stays marked until all forms of its string are reviewed.
        plan = self.plan
        return {
            each.id: _MARKED
            for each in (segments if plan.pair.format_name in _MARKING else ())
            if plan[each].entry.protected
            and UPDATE not in plan[each].entry.accepted
            and not (isinstance(each.existing, Approved) or plan[each].entry.written_for)
            and (plan[each].entry.by != PERSON or _all_reviewed(plan, self.checker.forms.of(each)))
        }

    def _find_foreign(self, segments: Sequence[Segment]) -> dict[str, Finding]:
        """A catalog that declares no language may have come with translations into another."""
        plan, reviewed = self.plan, self.history.keys
        texts = {
            each.id: text.prose
            for each, key in zip(segments, self.keys, strict=True)
            if plan.pair.keyed and key not in reviewed
            if (entry := plan[each].entry).protected and "language" not in entry.accepted
            if (text := plan[each].text)
        }
        target = plan.pair.target_lang
        other = _other_language(" ".join(texts.values())[:_SAMPLE], target)
        if other is None or "language" in plan.pair.options.skip_checks:
            return {}
        self.notices.append(
            f"The translations that the catalog already had read as {other.name}, not "
            f"{target.name}. Correct them, or start from a file without them."
        )
        message = f"It came with translations that read as {other.name}."
        return dict.fromkeys(texts, Finding("language", "major", message))


def write(
    found: Translated,
    options: Options,
    decisions: Sequence[Placed],
    notes: Mapping[str, Notes],
    spellings: Mapping[str, Spelling],
) -> list[Placed]:
    """Read the files anew and put `decisions` in. Return those that found no place."""
    plan = _read_plan(found, options)
    segments, forms, homeless = {s.id: s for s in plan.segments}, Forms(plan.pair), []
    for decision in decisions:
        segment = segments.get(decision.segment.id)
        if segment is None or segment.text != decision.segment.text:
            homeless.append(decision)
            continue
        text, present = decision.text if isinstance(decision, Keep) else None, plan[segment].text
        # A paragraph that was only approved is not written again.
        plan.put(segment, decision.entry, present if text and text == present else text)
        # One mark may stand for all forms, and goes only when they are given together.
        together = forms.of(segment)
        if isinstance(decision.text, Approved) and together[1:] and _all_reviewed(plan, together):
            for form in together:
                if text := plan[form].text:
                    plan.put(form, plan[form].entry, Approved(text.text, text.masks))
    own = {id: each for id, each in spellings.items() if id in plan.rewritten}
    saved = save(plan, partial(restore_spellings, plan, own))
    entries = dict(zip(segments, saved.lock.entries, strict=False)) if saved else {}
    unfit = (
        [
            each
            for each in decisions
            if each not in homeless and entries[each.segment.id].doubt not in ("", each.entry.doubt)
        ]
        if entries
        else []
    )
    if notes:
        journal = found.journal
        journal.results |= {key: dict(each) for key, each in notes.items()}
        journal.save(plan.segments)
    # The markup around a person's paragraph may be what does not fit. Their words matter more.
    bare = [
        replace(each, text=Approved(each.text.text, each.text.masks))
        for each in unfit
        if isinstance(each.text, Excerpt)
    ]
    homeless += [each for each in unfit if not isinstance(each.text, Excerpt)]
    return homeless + (write(found, options, bare, {}, spellings) if bare else [])


def describe_left_out(left_out: Sequence[LeftOut]) -> Iterator[str]:
    """Yield a sentence for each kind of text that is not translated, with all its places."""
    for reason in dict.fromkeys(each.reason for each in left_out):
        places = dict.fromkeys(each.place for each in left_out if each.reason == reason)
        yield f"Not translated in {', '.join(places)}: {reason}."


def stamp_of(*paths: Path) -> Stamp:
    """Return what changes when one of the files does."""
    stats = (path.stat() if path.exists() else None for path in paths)
    return [stat and (stat.st_mtime_ns, stat.st_size) for stat in stats]


def terms_in(path: Path, source: Language, target: Language) -> Glossary:
    """The file need not exist yet, and its last term for the pair may have been removed."""
    with suppress(NoEntries):
        if path.is_file():
            return Glossary.load(path, source, target)
    return Glossary()


def _read_plan(found: Translated, options: Options) -> Plan:
    plan = Plan(FilePair(found.source, found.output, options), as_it_stands=True)
    if plan.source_changed or plan.pair.in_conflict:
        raise InputError(
            f"{found.source.name} has changed since it was translated.",
            hint="Translate it again with `perpend translate`; what people wrote stays.",
        )
    if plan.unaligned:
        raise InputError(
            f"{found.output.name} cannot take corrections: it was edited, and {plan.unaligned}.",
            hint="Undo that change, or move the file away and translate it again.",
        )
    return plan


def _all_reviewed(plan: Plan, forms: Iterable[Segment]) -> bool:
    entries = (plan[form].entry for form in forms)
    return all(
        (e.by == PERSON or UPDATE in e.accepted) and not (e.written_for or e.doubt) for e in entries
    )


def _as_written(segment: Segment, text: Masked, written: str) -> Masked:
    """The lock's text, where reading the output loses something of it."""
    if cue := screen_of(text):  # A person's line ends are read as spaces.
        own = remask(segment, written)
        lined = Approved(own.text, own.masks)
        if "\n" in own.text and segment.screen and segment.screen.broken(lined) == cue.lines:
            return lined
    # A tag holds its translated `title`, and so is not the source's. Nor is added markup.
    if not intact(segment, text) and intact(segment, own := remask(segment, written)):
        approved = Approved(own.text, own.masks)
        return between_edges_of(text, approved) if own.shown == text.shown else approved
    return text


def _other_language(sample: str, target: Language) -> Language | None:
    odds = language_odds(sample) if len(sample) >= _ENOUGH_TO_TELL else {}
    return find_language(next(iter(odds))) if odds.get(target.code, 1) < _UNLIKELY else None


def _history_keys(segments: Iterable[Segment]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for key in map(Journal.key, segments):
        seen[key] += 1
        yield f"{key}:{seen[key]}"


def _places(segments: Iterable[Segment], pair: FilePair) -> Iterator[str]:
    """Yield where each segment stands: its times, page or cell, its key, or the heading above."""
    heading = ""
    for segment in segments:
        if segment.place:
            yield segment.place
        elif pair.keyed or not segment.id.isdigit():
            yield segment.id if segment.id != segment.shown else ""
        else:
            heading = segment.visible[:80] if segment.role == "heading" else heading
            yield heading


def _numbers(segments: Iterable[Segment], pair: FilePair) -> list[int]:
    """Return each cue's number in its file, else the id that the command prints, else a count."""
    counted = {segment.id: count for count, segment in enumerate(pair.document.segments, 1)}

    def number(segment: Segment) -> int:
        if segment.screen:
            return segment.screen.number
        return int(segment.id) if segment.id.isdecimal() and not pair.keyed else counted[segment.id]

    return list(map(number, segments))
