"""What a run does with each segment, and the rules that decide it for every kind of file."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rapidfuzz import fuzz

from perpend.masks import Masked
from perpend.sync.authorship import Standing
from perpend.sync.lock import REMEMBERED, UPDATE, LockEntry
from perpend.sync.matching import Matching
from perpend.types import Segment

_REWORDED = 65
_TWIN = "Segments with this very source were added or removed, so it may be meant for another."


@dataclass(frozen=True, slots=True)
class Keep:
    segment: Segment
    entry: LockEntry
    text: Masked
    was: Standing | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Translate:
    """If no new text comes, `entry` and `text` stand. None leaves what the format has there."""

    segment: Segment
    entry: LockEntry
    text: Masked | None = None
    was: Standing | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Propose:
    """A person's text stays although its source has changed. A model offers an update."""

    segment: Segment
    entry: LockEntry
    text: Masked
    was: Standing | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Retire:
    """A person's text has no segment. It stays in the lock, and a note also in the output."""

    entry: LockEntry
    was: Standing | None = field(default=None, compare=False, repr=False)


Placed = Keep | Translate | Propose
"""Each has what stood for its segment before as `was`."""
Decision = Placed | Retire


@dataclass(frozen=True)
class Rules:
    """What the settings and this machine add to the files."""

    outworn: Callable[[Segment, LockEntry], bool] = lambda segment, entry: False
    """Whether a model's text is to be made again although its source is the same."""
    recalled: Mapping[tuple[str, str], LockEntry] = field(default_factory=dict)
    """For an output that has lost its lock: see `authorship.adopt_text`."""
    withdrawn: Collection[str] = ()
    """Sources that the settings now leave out. Their texts are no other segment's."""


TextFor = Callable[[Segment, Standing], Masked | None]
"""An entry's text, made fit for this segment. None if it cannot stand there."""


def decide(
    segments: Sequence[Segment],
    standing: Sequence[Standing],
    settled: Mapping[int, Standing],
    places: Sequence[str],
    text_for: TextFor,
    rules: Rules,
    *,
    keyed: bool,
) -> list[Decision]:
    """Follow each text to its source, wherever that has gone, and decide what becomes of it.

    `standing` has the lock's lines, and `settled` the text that the lock does not know, by the
    index of its segment. A text with no segment comes after the segment that it followed.
    """
    standing = [
        replace(each, entry=replace(each.entry, retired=True, place=""))
        if each.entry.source in rules.withdrawn
        else each
        for each in standing
    ]
    lines = [at for at, each in enumerate(standing) if not (each.entry.retired or each.entry.note)]
    live = [*(standing[at] for at in lines), *settled.values()]
    matching = Matching(
        [(each.entry.source or each.entry.written_for, each.entry.place) for each in live],
        [(segment.shown, place) for segment, place in zip(segments, places, strict=True)],
    )
    for old, new in enumerate(settled, len(lines)):
        matching.pair(old, new)
    # A catalog's new key may be a new sense of an old string, so only people's work follows it.
    matching.by_text(lambda old: not keyed or live[old].entry.protected)
    matching.by_place()
    matching.by_likeness(lambda old: not keyed or live[old].entry.protected)
    matching.by_position()
    for old in matching.guesses(old for old in range(len(lines)) if live[old].entry.protected):
        live[old] = replace(live[old], entry=replace(live[old].entry, doubt=_TWIN))

    retired: dict[tuple[str, str], int] = {}
    for at, each in enumerate(standing):
        if each.entry.retired and not each.entry.note:
            source = each.entry.source or each.entry.written_for
            retired[source, "" if keyed else each.entry.place] = at
    placed, used = [], set()
    for segment, place, match in zip(segments, places, matching.old_of, strict=True):
        own = None if match is None else live[match]
        line = lines[match] if match is not None and match < len(lines) else None
        if retired and not (own and (own.entry.protected or own.entry.source == segment.shown)):
            key = (segment.shown, place)
            if (back := retired.pop(key if key in retired else (key[0], ""), None)) is not None:
                own, line = Standing(replace(standing[back].entry, id="", retired=False)), back
        decision = _decide_one(segment, own, text_for, rules)
        placed.append(type(decision)(segment, decision.entry, decision.text, own))  # type: ignore[arg-type]
        if not isinstance(decision, Translate):
            used.add(line)

    after: dict[int, list[Retire]] = defaultdict(list)
    segment_at, previous = dict(zip(lines, matching.new_of, strict=False)), -1
    for at, each in enumerate(standing):
        previous = previous if (new_at := segment_at.get(at)) is None else new_at
        if each.entry.protected and at not in used:
            stays = each.entry.note and not each.entry.retired
            after[previous].append(Retire(each.entry if stays else retired_entry(each.entry), each))
    decisions: list[Decision] = [*after[-1]]
    for at, decision in enumerate(placed):
        decisions += decision, *after.get(at, ())
    return decisions


def omit(segment: Segment) -> Keep:
    """Return the decision that an output goes without this segment."""
    return Keep(segment, LockEntry(source=segment.shown, omitted=True), segment)


def retired_entry(entry: LockEntry) -> LockEntry:
    entry = replace(entry, seen="", shape="", layout="", replaced=(), superseded=(), update="")
    return replace(entry, retired=True)


def _decide_one(segment: Segment, own: Standing | None, text_for: TextFor, rules: Rules) -> Placed:
    source = segment.shown
    if own and own.entry.omitted and fuzz.ratio(own.entry.source, source) >= _REWORDED:
        return omit(segment)
    text = text_for(segment, own) if own and own.entry.by else None
    if own and own.entry.protected and text:
        entry = _for_source(own.entry, source)
        return (Propose if entry.written_for and not entry.update else Keep)(segment, entry, text)
    if not segment.has_words:
        return Keep(segment, LockEntry(source=source), segment)
    if own is None or own.entry.protected:
        return Translate(segment, LockEntry(source=source))
    entry = own.entry
    if entry.source != source:
        replaced = (entry.seen, *entry.replaced) if entry.by else entry.replaced
        return Translate(segment, LockEntry(source=source, replaced=replaced[:REMEMBERED]))
    if text is None:
        return Translate(
            segment, LockEntry(source=source, replaced=entry.replaced, accepted=entry.accepted)
        )
    return (Translate if rules.outworn(segment, entry) else Keep)(segment, entry, text)


def _for_source(entry: LockEntry, source: str) -> LockEntry:
    """A person's entry, outdated while it was written for another source than this."""
    if entry.source == source:
        return entry
    earlier = entry.written_for or entry.source
    entry = replace(entry, source=source, update="", update_by="", baseline=False)
    entry = replace(entry, accepted=(UPDATE,) if UPDATE in entry.accepted else ())
    return replace(entry, written_for="" if earlier == source else earlier)
