"""Pairs the items of a translation's arrays with the source's, where positions do not tell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

from rapidfuzz import fuzz

from perpend.formats.catalogs.common.references import is_reference
from perpend.formats.core.aligning import best_pairs
from perpend.formats.core.jsontree import Node

Recorded = Mapping[str, tuple[str, str]]
"""Each id's source and text as they were last written. A translation's own text has no source."""

_SURE = 50.0
_WORD = re.compile(r"\d+|\w{4,}|[{%<]\w+")


@dataclass(frozen=True)
class _Item:
    texts: tuple[str, ...]
    names: frozenset[str]
    """The paths and ids within it, which are the same in any language."""
    words: frozenset[str]


def align(source: Node, translation: Node, recorded: Recorded) -> list[str]:
    """Put each item of the translation's arrays at its source's index, and its own items last.

    An empty object stands where an item is missing. Returns the paths of the arrays that it has
    numbered so. In the others, the items are where they were last written.
    """
    aligner = _Aligner(recorded)
    aligner.align(source, translation, "")
    return aligner.paths


class _Aligner:
    def __init__(self, recorded: Recorded) -> None:
        self._recorded = recorded
        self._lengths: dict[str, int] = {}
        self._sources: dict[str, set[str]] = defaultdict(set)
        self._read = False
        self.paths: list[str] = []

    def align(self, source: Node, translation: Node, path: str) -> None:
        if source.kind != translation.kind or not translation.children:
            return
        if source.kind == "array":
            self._reorder(source, translation, path)
            pairs = zip(source.children, translation.children, strict=False)
            named = [(str(at), one, other) for at, (one, other) in enumerate(pairs)]
        else:
            members = {each.name: each for each in translation.children if each.children}
            named = [(e.name, e, members[e.name]) for e in source.children if e.name in members]
        for name, one, other in named:
            self.align(one, other, f"{path}.{name}" if path else name)

    def _reorder(self, source: Node, translation: Node, path: str) -> None:
        ones, others = (list(map(_item, side.children)) for side in (source, translation))
        pairs = _pair_by_name(ones, others)
        self._read_record()
        if self._lengths.get(path, len(ones)) == len(others) and self._is_in_step(path, pairs):
            return
        self.paths.append(path)
        taken, named = set(pairs.values()), bool(pairs)
        pairs |= best_pairs(
            [at for at in range(len(ones)) if at not in pairs],
            [at for at in range(len(others)) if at not in taken],
            lambda one, other: self._score(ones[one], others[other], named),
            gap_cost=1,
        )
        items, taken = translation.children, set(pairs.values())
        translation.children = [
            *(items[pairs[at]] if at in pairs else Node("object", 0, 0) for at in range(len(ones))),
            *(item for at, item in enumerate(items) if at not in taken),
        ]

    def _is_in_step(self, path: str, pairs: Mapping[int, int]) -> bool:
        """Whether the items can stay at the indexes that the lock, or else the source, has."""
        if path not in self._lengths:
            return all(one == other for one, other in pairs.items())
        return not pairs

    def _read_record(self) -> None:
        if self._read:
            return
        self._read, own = True, set()
        for id, (source, text) in self._recorded.items():
            self._sources[text].add(source)
            steps = id.partition("[")[0].split(".")
            for at, step in enumerate(steps):
                if step.isdecimal():
                    path = ".".join(steps[:at])
                    self._lengths[path] = max(self._lengths.get(path, 0), int(step) + 1)
                    own |= set() if source else {path}
        self._lengths |= dict.fromkeys(own, -1)

    def _score(self, one: _Item, other: _Item, named: bool) -> float:
        """Return how likely the two items are to be a source and its translation.

        `named` says that other items of these arrays are paired by their paths or ids.
        """
        known = [self._sources[text] for text in other.texts if text in self._sources]
        if sources := {source for each in known for source in each if source}:
            alike = max((fuzz.ratio(a, b) for a in sources for b in one.texts), default=0)
            return _SURE if alike == 100 else alike / 20
        if known or (named and one.names and other.names and one.names.isdisjoint(other.names)):
            return -_SURE
        sizes = [sum(map(len, each.texts)) + 8 for each in (one, other)]
        return 3 + 2 * len(one.words & other.words) - min(2 * abs(log(sizes[1] / sizes[0])), 2.5)


def _pair_by_name(ones: Sequence[_Item], others: Sequence[_Item]) -> dict[int, int]:
    """Return the pairs that a path or an id settles, in whatever order they stand."""
    places: list[dict[str, int]] = [{}, {}]
    for found, items in zip(places, (ones, others), strict=True):
        for at, item in enumerate(items):
            found |= {name: -1 if name in found else at for name in item.names}
    pairs: dict[int, int] = {}
    shared = ((at, places[1].get(name, -1)) for name, at in places[0].items())
    taken = set()
    for one, other in sorted(pair for pair in shared if min(pair) >= 0):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def _item(node: Node) -> _Item:
    strings = [each for each in _leaves(node) if each.kind == "string"]
    names = {each.text for each in strings if is_reference(f"0.{each.name}", each.text)}
    texts = tuple(each.text for each in strings if each.text not in names)
    words = {word[:5].lower() for text in texts for word in _WORD.findall(text)}
    return _Item(texts, frozenset(names), frozenset(words))


def _leaves(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _leaves(child)
