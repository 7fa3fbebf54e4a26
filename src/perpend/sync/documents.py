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
    """The lock's lines with their texts, and the notes that are new among them."""
    entries = [entry for entry in lock.lines if not entry.retired]
    wanted = sum(not entry.note for entry in entries)
    counted = (
        _MOVED if len(texts) == wanted else f"it has {len(texts)} segments instead of {wanted}"
    )
    matching = Matching([(e.seen, "") for e in entries], [(seen(text), "") for text in texts])
    for at, text in enumerate(texts if len(texts) == len(entries) else ()):
        if seen(text) == entries[at].seen:
            matching.pair(at, at)
    matching.by_text()
    if (order := [new for new in matching.new_of if new is not None]) != sorted(order):
        raise Unaligned(_MOVED)
    unsure = set()
    for olds, news in matching.holes():
        olds = olds if len(olds) == len(news) else [old for old in olds if not entries[old].note]
        if len(olds) > len(news) or (len(olds) < len(news) and layout is None):
            raise Unaligned(counted, lacking=len(texts) < wanted)
        for left, old in zip(range(len(olds), 0, -1), olds, strict=True):
            scores = [
                fuzz.ratio(entries[old].text, texts[new].text)
                for new in news[: len(news) - left + 1]
            ]
            best = scores.index(max(scores)) if max(scores) >= _ALIKE else 0
            unsure |= {old} if len(scores) > 1 and max(scores) < _ALIKE else set()
            matching.pair(old, news[best])
            news = news[best + 1 :]

    owners = [None if old is None or entries[old].note else old for old in matching.old_of]
    notes = (
        _notes(layout, [None if o is None else entries[o] for o in owners], lock.ending)
        if layout
        else {}
    )
    found: dict[int, list[Standing]] = {-1: []}
    for at, (old, text) in enumerate(zip(owners, texts, strict=True)):
        if old is None:
            entry = LockEntry(text=text.shown, by=PERSON, seen=seen(text), note=True)
            found[next(reversed(found))].append(Standing(entry, text, notes[at]))
            continue
        own = as_it_reads(entries[old], text)
        found[old] = [
            replace(own, entry=replace(own.entry, doubt=_BESIDE))
            if old in unsure and own.text
            else own
        ]
    standing, live = found[-1], iter(range(len(entries)))
    for entry in lock.lines:
        standing += [Standing(entry)] if entry.retired else found.get(next(live), ())
    return standing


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
