"""Reconciles a document, subtitles or a table with its translation, by aligning the two.

The output's segments are first paired with the lock's. What the lock does not know is then paired
with the sources that it does not know. Whatever is left stays where it is, as a translator's own.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from perpend.formats.base import Approved
from perpend.formats.core.aligning import best_pairs, unpaired_ranges, without_crossings
from perpend.masks import Masked
from perpend.sync.authorship import Standing, adopt_text, attribute_text, seen
from perpend.sync.decisions import Decision, Placed, Retire, Rules, Translate, decide, omit
from perpend.sync.documents.layout import TEXT, Layout, edges
from perpend.sync.documents.pairing import Bitext, Pairing
from perpend.sync.lock import PERSON, Lock, LockEntry
from perpend.sync.matching import Matching
from perpend.text.remask import intact, remask
from perpend.types import Segment

Text = Layout | Sequence[Segment]
"""A document with its layout, if its format tells where segments stand."""

_ALIKE = 50
_MOSTLY = 0.5
_BESIDE = "It was rewritten and text beside it was added or removed, so it may be for another."
_GUESSED = "The page differs from its source here, so it may translate another paragraph."


class Unaligned(Exception):
    """The output cannot be paired with its source at all. The message says why."""


def reconcile(
    source: Callable[[], Text],
    segments: Sequence[Segment],
    places: Sequence[str],
    output: Text | None,
    lock: Lock | None,
    rules: Rules,
    *,
    exists: bool = True,
) -> tuple[list[Decision], list[Standing]]:
    """Return the decisions, and the lock's lines as the output has them.

    An `output` of None is taken to be as it was written. `source` is seldom needed.
    """

    def text_for(segment: Segment, own: Standing) -> Masked | None:
        if own.entry.protected and own.text and isinstance(output, Layout):
            return own.text
        text = remask(segment, own.entry.text)
        if not own.entry.protected:
            there = own.text or (exists and output is None)
            return text if there and intact(segment, text) else None
        # Markup that an application has renumbered does not fit the source's other parts.
        refit = not isinstance(output, Layout) and intact(segment, text)
        if refit and "\n" in text.text:  # Only a person's text is written with its line breaks.
            return Approved(text.text, text.masks)
        return text if refit else own.text or text

    def decide_all(standing: Sequence[Standing], settled: dict[int, Standing]) -> list[Decision]:
        return decide(segments, standing, settled, places, text_for, rules, keyed=False)

    if output is None:
        lines = (each for each in lock.lines if exists or not each.omitted) if lock else ()
        return decide_all(
            [Standing(replace(e, retired=e.retired or e.note)) for e in lines], {}
        ), []
    standing = _align_with_lock(lock.lines if lock else [], output)
    decisions = decide_all(standing, {})
    unknown = {own.at for own in standing if own.line is None and own.at is not None}
    if unknown:
        placed = [each for each in decisions if not isinstance(each, Retire)]
        settled = _adopt_unknown(source(), output, placed, unknown, rules, first=lock is None)
        taken = {own.at for own in settled.values()}
        decisions = decide_all(
            [own for own in standing if own.line is not None or own.at not in taken], settled
        )
    if not isinstance(output, Layout):
        return decisions, standing
    inner = {at for within in output.within.values() for at in within}
    decisions = [d for d in decisions if not (d.entry.note and d.was and d.was.at in inner)]
    return _omit_unplaceable(decisions, source), standing


def segments_of(text: Text) -> Sequence[Segment]:
    return text.segments if isinstance(text, Layout) else text


def _align_with_lock(lines: Sequence[LockEntry], output: Text) -> list[Standing]:
    """Return the lock's lines with their texts, and among them as notes the texts that it lacks."""
    texts = segments_of(output)
    live = [line for line, entry in enumerate(lines) if not entry.retired]
    owners, unsure = _owners([lines[line] for line in live], output)
    found: dict[int, list[Standing]] = {-1: []}
    last = -1
    for at, (owner, text) in enumerate(zip(owners, texts, strict=True)):
        line = None if owner is None else live[owner]
        if line is None or lines[line].note:
            entry = LockEntry(text=text.shown, by=PERSON, seen=seen(text), note=True)
            found[last].append(Standing(entry, text, line, at))
            continue
        own = attribute_text(replace(lines[line], omitted=False), text)
        if owner in unsure and own.text:
            own = replace(own, entry=replace(own.entry, doubt=_BESIDE))
        found[last := line] = [replace(own, line=line, at=at)]
    standing = found[-1]
    for line, entry in enumerate(lines):
        if line in found:
            standing += found[line]
        elif entry.retired or not (entry.note or entry.seen):
            standing.append(Standing(entry, line=line))
        elif not entry.note:
            source = entry.source or entry.written_for
            gone = LockEntry(source=source, place=entry.place, omitted=True)
            standing.append(Standing(gone, line=line))
    return standing


def _owners(entries: Sequence[LockEntry], output: Text) -> tuple[list[int | None], set[int]]:
    """Return for each text its entry, if it has one; and the entries whose text is a guess."""
    texts = segments_of(output)
    digests = list(map(seen, texts))
    if digests == [entry.seen for entry in entries]:
        return list(range(len(texts))), set()
    shapes = output.shapes() if isinstance(output, Layout) else [""] * len(texts)
    frames = [shape.rpartition(" ")[2] for shape in shapes]
    was = [entry.shape.rpartition(" ")[2] for entry in entries]
    shaped = any(was) and isinstance(output, Layout)
    matching = Matching(
        [(entry.seen, frame) for entry, frame in zip(entries, was, strict=True)],
        list(zip(digests, frames, strict=False)),
    )
    for at in range(len(texts) if len(texts) == len(entries) else 0):
        if digests[at] == entries[at].seen:
            matching.pair(at, at)
    matching.by_text()

    def likeness(old: int, new: int) -> float:
        return fuzz.ratio(entries[old].text, texts[new].text, score_cutoff=_ALIKE)

    def score(old: int, new: int) -> float:
        entry = entries[old]
        if shaped and not entry.note and bool(was[old]) != bool(frames[new]):
            return -1  # Only one of them lies within another segment.
        wanted = 0.25 if entry.note or entry.omitted else 1
        same_frame = (1 if was[old] == TEXT else 2) if was[old] == frames[new] else 0
        return wanted + max(likeness(old, new) - _ALIKE + 10, 0) / 8 + wanted * same_frame

    unsure, guessed = set(), []
    fixed = without_crossings(
        (old, new) for old, new in enumerate(matching.new_of) if new is not None
    )
    for all_olds, all_news in unpaired_ranges(fixed, len(entries), len(texts)):
        olds = [old for old in all_olds if matching.new_of[old] is None]
        news = [new for new in all_news if matching.old_of[new] is None]
        written = sum(not (entries[old].note or entries[old].omitted) for old in olds)
        guessed.append((best_pairs(olds, news, score), len(news) in (written, len(olds))))
    for pairs, even in guessed:
        for old, new in pairs:
            matching.pair(old, new)
            told = was[old] == frames[new] and was.count(was[old]) == 1 if not even else True
            if not (told or likeness(old, new)):
                unsure.add(old)
    _pair_moved(matching, likeness)
    return matching.old_of, unsure


def _pair_moved(matching: Matching, likeness: Callable[[int, int], float]) -> None:
    """A paragraph may have been both moved and corrected."""
    olds = [old for old, new in enumerate(matching.new_of) if new is None]
    news = [new for new, old in enumerate(matching.old_of) if old is None]
    for old in olds if len(olds) * len(news) < 10**6 else ():
        free = [(likeness(old, new), new) for new in news if matching.old_of[new] is None]
        if free and max(free)[0] >= 75:
            matching.pair(old, max(free)[1])


def _adopt_unknown(
    source: Text,
    output: Text,
    placed: Sequence[Placed],
    unknown: set[int],
    rules: Rules,
    *,
    first: bool,
) -> dict[int, Standing]:
    """Return the texts that the lock does not know, by the indexes of their sources."""
    segments, texts = segments_of(source), segments_of(output)
    known = {at: d.was.at for at, d in enumerate(placed) if d.was and d.was.at is not None}
    new = {at for at, decision in enumerate(placed) if decision.was is None}
    if not new:
        return {}
    bitext, found = Bitext(source, output), Pairing()
    for ones, others in unpaired_ranges(
        without_crossings(known.items()), len(segments), len(texts)
    ):
        ours, theirs = new.intersection(ones), unknown.intersection(others)
        part = bitext.pair(sorted(ours), sorted(theirs))
        for at, text in part.pairs.items():
            # Beside a lock, a new paragraph may as well be a translator's note.
            if first or bitext.is_sure(at, text):
                found.pairs[at] = text
            elif at not in part.doubtful:
                found.pairs[at] = text
                found.doubtful.add(at)
        found.doubtful |= part.doubtful
        found.covered |= part.covered if first else set()
    alike = len(segments) == len(texts) or found.pairs.keys() - found.doubtful
    if (
        first
        and segments
        and not alike
        and not any(bitext.is_sure(*p) for p in found.pairs.items())
    ):
        raise Unaligned("nothing in it reads as a translation of the source")
    if isinstance(source, Layout) and isinstance(output, Layout):
        inner = _inner_pairs(source, output, known | found.pairs)
        found.pairs |= {at: text for at, text in inner if at in new and text in unknown}
    same = sum(segments[at].shown == texts[text].shown for at, text in found.pairs.items())
    copies = not first or same >= _MOSTLY * len(found.pairs)
    settled = {at: Standing(omit(segments[at]).entry) for at in found.covered}
    for at, text in found.pairs.items():
        own = adopt_text(
            segments[at], texts[text], rules.recalled, copies=copies, first=first, deliberate=first
        )
        if own and at in found.doubtful and own.entry.protected:
            own = replace(own, entry=replace(own.entry, doubt=_GUESSED))
        settled[at] = replace(own or Standing(LockEntry(source=segments[at].shown)), at=text)
    return settled


def _inner_pairs(
    source: Layout, output: Layout, pairs: dict[int, int]
) -> Iterator[tuple[int, int]]:
    """Yield the pairs among what lies within paired segments, such as the titles of links."""

    def score(at: int, text: int) -> float:
        one, other = source.segments[at], output.segments[text]
        return 1 + fuzz.ratio(one.text, other.text) / 100 if one.role == other.role else -1

    for at, text in pairs.items():
        yield from best_pairs(source.within.get(at, ()), output.within.get(text, ()), score)


def _omit_unplaceable(decisions: list[Decision], source: Callable[[], Text]) -> list[Decision]:
    """Return the decisions, omitting each new cell or title that a person's line lacks."""
    placed = [each for each in decisions if not isinstance(each, Retire)]
    new = {at for at, d in enumerate(placed) if isinstance(d, Translate) and not _is_there(d)}
    if not (new and isinstance(layout := source(), Layout)):
        return decisions
    homeless = set()
    for outer, within in layout.within.items():
        decision = placed[outer]
        if decision.entry.omitted or (decision.entry.protected and _is_there(decision)):
            segment = decision.segment
            markup = " ".join((*(mask.value for mask in segment.masks), *edges(segment)))
            held = (at for at in within if placed[at].segment.prose.split()[0] in markup)
            homeless |= {placed[at].segment.id for at in held if at in new}
    return [
        omit(each.segment) if isinstance(each, Translate) and each.segment.id in homeless else each
        for each in decisions
    ]


def _is_there(decision: Placed) -> bool:
    return decision.was is not None and decision.was.at is not None
