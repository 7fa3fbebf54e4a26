"""Finds, for each segment of a changed source, the lock entry that it grew from."""

from collections import defaultdict, deque
from collections.abc import Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from perpend.sync.lock import PERSON, Entry
from perpend.types import Segment

_ALIKE = 65


def match(entries: Sequence[Entry], segments: Sequence[Segment], keyed: bool) -> dict[str, int]:
    """The index of an entry by segment id. No entry is used twice."""
    sources = [segment.shown for segment in segments]
    found: dict[int, int] = {}
    rewritten: dict[int, int] = {}
    if keyed:
        by_id = {entry.id: at for at, entry in enumerate(entries)}
        found = {at: by_id[s.id] for at, s in enumerate(segments) if s.id in by_id}
    else:
        for step in Levenshtein.opcodes([entry.source for entry in entries], sources):
            spans = range(step.dest_start, step.dest_end), range(step.src_start, step.src_end)
            (found if step.tag == "equal" else rewritten).update(zip(*spans, strict=False))

    # A catalog's new key may be a new sense of an old string, so only people's work follows it.
    used = set(found.values())
    spare = [at for at, e in enumerate(entries) if at not in used and (e.by == PERSON or not keyed)]
    free = {
        at: source
        for at, source in enumerate(sources)
        if at not in found and segments[at].existing is None
    }
    moved: dict[str, deque[int]] = defaultdict(deque)
    for index in spare:
        moved[entries[index].source].append(index)
    for at, source in list(free.items()):
        if moved[source]:
            found[at] = moved[source].popleft()
            del free[at]

    used = set(found.values())
    in_place = {index: at for at, index in rewritten.items()}
    for index in spare:
        if index in used or entries[index].by != PERSON:
            continue
        best = process.extractOne(
            entries[index].source, free, scorer=fuzz.ratio, score_cutoff=_ALIKE
        )
        place = best[2] if best else in_place.get(index)
        if place in free:
            found[place] = index
            del free[place]
    return {segments[at].id: index for at, index in found.items()}
