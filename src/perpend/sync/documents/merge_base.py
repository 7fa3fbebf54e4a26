"""The common base of a three-way merge: the blocks that the source gave at the last run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from perpend.formats.core.aligning import (
    best_pairs,
    equal_items,
    unpaired_ranges,
    without_crossings,
)
from perpend.sync.documents.layout import SAME_BLOCK, TEXT, Layout
from perpend.sync.documents.markup import definitions_for, is_closed, is_defined
from perpend.sync.lock import Lock


@dataclass
class Base:
    """Blocks are named by their indexes. Ours are the source's today, and theirs the output's."""

    keys: list[str] = field(default_factory=list)
    ours: dict[int, int] = field(default_factory=dict)
    theirs: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Links:
    """Which segments are one and the same, by their indexes and the lock's lines."""

    theirs: Mapping[int, int]
    """For each of ours."""
    ours_by_line: Mapping[int, int]
    theirs_by_line: Mapping[int, int]


def recorded_base(lock: Lock, ours: Layout, theirs: Layout, links: Links) -> Base:
    """Return the base that a lock's shapes describe."""
    base = Base()
    lines: dict[int, int] = {}
    for line, entry in enumerate(lock.lines):
        if entry.shape and not (entry.retired or entry.note):
            base.keys += entry.shape.split() if entry.shape != SAME_BLOCK else []
            lines[line] = len(base.keys) - 1
    base.keys += lock.ending.split()
    for found, side, by_line in (
        (base.ours, ours, links.ours_by_line),
        (base.theirs, theirs, links.theirs_by_line),
    ):
        pairs = [(at, side.block_of.get(by_line.get(line, -1))) for line, at in lines.items()]
        found |= _one_to_one(pairs)
        _link_other_blocks(found, base.keys, [block.key for block in side.blocks])
    return base


def assumed_base(ours: Layout, theirs: Layout, links: Links, new: set[int]) -> Base:
    """Return a base for an output that has none: the source, less the blocks that it is to get.

    Those hold the `new` segments, or stand beside them and have no likeness in the output.
    """
    pairs = ((ours.block_of.get(at), theirs.block_of.get(own)) for at, own in links.theirs.items())
    linked = _one_to_one(
        sorted((at, own) for at, own in pairs if at is not None and own is not None)
    )
    _link_other_blocks(
        linked, [each.key for each in ours.blocks], [b.key for b in theirs.blocks], (ours, theirs)
    )
    added: set[int] = set()
    run: list[int] = []
    for at in range(len(ours.blocks) + 1):
        block = ours.blocks[at] if at < len(ours.blocks) else None
        if block and at not in linked and new.issuperset(block.segments):
            run.append(at)
            continue
        if any(ours.blocks[each].segments for each in run):
            added.update(_fit_to_add(run, ours, theirs))
        run = []
    if added:
        added |= definitions_for(added, ours, theirs) - linked.keys()
    kept = [at for at in range(len(ours.blocks)) if at not in added]
    return Base(
        [ours.blocks[at].key for at in kept],
        dict(enumerate(kept)),
        {n: linked[at] for n, at in enumerate(kept) if at in linked},
    )


def _fit_to_add(run: Sequence[int], ours: Layout, theirs: Layout) -> Sequence[int]:
    """Return those of these blocks that leave no element open and define no name twice."""
    run = [at for at in run if not is_defined(ours.raw(ours.blocks[at]), theirs.text)]
    plain = [at for at in run if ours.blocks[at].segments or "+" in ours.blocks[at].key]
    choices = (run, plain, [at for at in plain if is_closed(ours, [at])])
    return next(each for each in choices if is_closed(ours, each))


def _one_to_one(pairs: Sequence[tuple[int, int | None]]) -> dict[int, int]:
    found: dict[int, int] = {}
    taken = set()
    for one, other in pairs:
        if other is not None and one not in found and other not in taken:
            found[one] = other
            taken.add(other)
    return found


def _link_other_blocks(
    linked: dict[int, int],
    ones: Sequence[str],
    others: Sequence[str],
    texts: tuple[Layout, Layout] | None = None,
) -> None:
    """Add the blocks without text to `linked`: equal ones, moved code, and then changed ones."""

    def free() -> list[tuple[list[int], list[int]]]:
        taken = set(linked.values())
        return [
            (
                [at for at in left if at not in linked and not ones[at].startswith(TEXT)],
                [at for at in right if at not in taken],
            )
            for left, right in unpaired_ranges(
                without_crossings(linked.items()), len(ones), len(others)
            )
        ]

    def likeness(one: int, other: int) -> float:
        lines, own = ones[one].split("+"), others[other].split("+")
        if (len(lines) > 1) != (len(own) > 1):
            return -1
        if len(lines) > 1:
            return 0.1 + Indel.normalized_similarity(lines, own)
        if texts:
            raw = [side.raw(side.blocks[at]) for side, at in zip(texts, (one, other), strict=True)]
            return 1 if raw[1].startswith(raw[0] + " ") else fuzz.ratio(*raw) / 100 - 0.6
        # A line may have gained words, as when an admonition is given a title.
        return -1 if own[0] == TEXT else 0.1 if own[0].startswith(TEXT) else 0.2

    for left, right in free():
        equal = equal_items([ones[at] for at in left], [others[at] for at in right])
        linked.update((left[one], right[other]) for one, other in equal)
    taken = set(linked.values())
    code = {key: at for at, key in enumerate(others) if "+" in key and at not in taken}
    for at, key in enumerate(ones):
        if at not in linked and key in code:
            linked[at] = code.pop(key)
    for left, right in free():
        linked.update(best_pairs(left, right, likeness))
