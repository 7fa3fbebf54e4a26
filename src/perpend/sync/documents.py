"""Reconciles a document, subtitles or a table with its translation, by aligning the two."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from perpend.masks import Masked
from perpend.remask import intact, remask
from perpend.sync.authorship import Standing, adopted, as_it_reads, seen
from perpend.sync.decisions import Decision, Rules, decide
from perpend.sync.layout import Layout, Note
from perpend.sync.lock import PERSON, Lock, LockEntry
from perpend.sync.matching import Matching
from perpend.types import Segment

Output = Layout | Sequence[Segment] | None

_ALIKE = 50
OUTSIDE = "it differs outside its text (in structure, code or timing)"
_MOVED = "some of its segments are gone or have changed places"
_BESIDE = "It was rewritten and other text was added beside it, which may be the translation."


class Unaligned(Exception):
    """The output's edits cannot be told apart by segment. The message says why."""

    def __init__(self, why: str, *, lacking: bool = False) -> None:
        super().__init__(why)
        self.lacking = lacking
        """The output has fewer segments than it should."""


def reconcile(
    source: Sequence[Segment],
    places: Sequence[str],
    output: Output,
    lock: Lock | None,
    rules: Rules,
    *,
    exists: bool = True,
) -> list[Decision]:
    """An `output` is paired by text alone if it has no layout. None is taken to be as written.

    Without a lock, the output must have the source's segments.
    """
    segments = output.segments if isinstance(output, Layout) else output
    standing, settled = [], {}
    if lock and segments is not None:
        standing = _aligned(lock, segments, output if isinstance(output, Layout) else None)
    elif lock:
        standing = [
            Standing(replace(each, retired=each.retired or each.note)) for each in lock.lines
        ]
    elif segments is not None:
        for at, pair in enumerate(zip(source, segments, strict=True)):
            if own := adopted(*pair, rules.recalled, copies=True, first=True):
                settled[at] = own

    def text_for(segment: Segment, own: Standing) -> Masked | None:
        text = remask(segment, own.entry.text)
        if not own.entry.protected:
            there = own.text or (exists and segments is None)
            return text if there and intact(segment, text) else None
        # Markup that an application has renumbered does not fit the source's other parts.
        refit = not isinstance(output, Layout) and intact(segment, text)
        return text if refit else own.text or text

    return decide(source, standing, settled, places, text_for, rules, keyed=False)


def _aligned(lock: Lock, texts: Sequence[Segment], layout: Layout | None) -> list[Standing]:
    """The lock's lines with their texts, and the notes that stand among them."""
    entries = [entry for entry in lock.lines if not entry.retired]
    owners, unsure = _owners(entries, texts, takes_notes=layout is not None)
    owned = [None if owner is None else entries[owner] for owner in owners]
    notes = _notes(layout, owned, lock.ending) if layout else {}
    found: dict[int, list[Standing]] = {-1: []}
    for at, (owner, text) in enumerate(zip(owners, texts, strict=True)):
        if owner is None:
            entry = LockEntry(text=text.shown, by=PERSON, seen=seen(text), note=True)
            found[next(reversed(found))].append(Standing(entry, text, notes[at]))
            continue
        own = as_it_reads(entries[owner], text)
        if owner in unsure and own.text:
            own = replace(own, entry=replace(own.entry, doubt=_BESIDE))
        found[owner] = [own]
    standing, live = found[-1], iter(range(len(entries)))
    for entry in lock.lines:
        standing += [Standing(entry)] if entry.retired else found.get(next(live), ())
    return standing


def _owners(
    entries: Sequence[LockEntry], texts: Sequence[Segment], *, takes_notes: bool
) -> tuple[list[int | None], set[int]]:
    """For each text its entry, or None for a note; and the entries whose text is a guess."""
    matching = Matching([(e.seen, "") for e in entries], [(seen(text), "") for text in texts])
    for at, text in enumerate(texts if len(texts) == len(entries) else ()):
        if seen(text) == entries[at].seen:
            matching.pair(at, at)
    matching.by_text()
    if (order := [new for new in matching.new_of if new is not None]) != sorted(order):
        raise Unaligned(_MOVED)
    unsure = set()
    for olds, news in matching.holes():
        if len(olds) != len(news):
            olds = [old for old in olds if not entries[old].note]
        spare, at = len(news) - len(olds), 0
        if spare < 0 or (spare and not takes_notes):
            wanted = sum(not entry.note for entry in entries)
            counted = f"it has {len(texts)} segments instead of {wanted}"
            raise Unaligned(_MOVED if len(texts) == wanted else counted, lacking=spare < 0)
        for old in olds:  # Each takes the text most like its own. Those passed over are notes.
            scores = [
                fuzz.ratio(entries[old].text, texts[new].text) for new in news[at : at + spare + 1]
            ]
            passed = scores.index(max(scores)) if max(scores) >= _ALIKE else 0
            unsure |= {old} if spare and max(scores) < _ALIKE else set()
            matching.pair(old, news[at + passed])
            spare, at = spare - passed, at + passed + 1
    return [None if old is None or entries[old].note else old for old in matching.old_of], unsure


def _notes(layout: Layout, owners: Sequence[LockEntry | None], ending: str) -> dict[int, Note]:
    """A note for each segment without an owner. All else between segments must be as written.

    Segments that were added together are one note, which the first of them carries.
    """
    notes: dict[int, Note] = {}
    size, end, added = len(layout.text), 0, []
    stops = [
        (layout.span(s), e.layout if e else None)
        for s, e in zip(layout.segments, owners, strict=True)
    ]
    for at, (span, wanted) in enumerate([*stops, ((size, size), ending)]):
        if wanted is None:
            added.append((at, span))
        elif span:
            spans = [each for _, each in added if each]
            note = (
                layout.cut((end, span[0]), (spans[0][0], spans[-1][1]), wanted) if spans else None
            )
            if not note and (added or layout.digest(layout.text[end : span[0]]) != wanted):
                raise Unaligned(OUTSIDE)
            if note:
                notes |= {each: replace(note, lines="") for each, _ in added} | {added[0][0]: note}
            end, added = span[1], []
    return notes
