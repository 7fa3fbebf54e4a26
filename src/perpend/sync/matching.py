"""Pairs the items of a list with those of its earlier state, in linear time.

An item is a text and a place. The place is whatever else names it: a catalog's key, a cue's
times, the rest of a row, or nothing at all.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import itemgetter

from rapidfuzz import fuzz, process

Item = tuple[str, str]

_ALIKE = 65
_NEARBY = 50
# From the most evidence to the least. The fields are text, place, the text before and that after.
_WITH_PLACE = [itemgetter(0, 1, *sides) for sides in ((2, 3), (2,), (3,), ())]
_ANYWHERE = [itemgetter(0, *sides) for sides in ((2, 3), (2,), (3,), ())]


class Matching:
    """Each step pairs some of the items that are still free. No item is used twice."""

    def __init__(self, old: Sequence[Item], new: Sequence[Item]) -> None:
        self._old, self._new = _with_neighbours(old), _with_neighbours(new)
        self.old_of: list[int | None] = [None] * len(new)
        self.new_of: list[int | None] = [None] * len(old)

    def pair(self, old: int, new: int) -> None:
        self.old_of[new], self.new_of[old] = old, new

    def by_text(self, may_move: Callable[[int], bool] = lambda old: True) -> None:
        """Equal texts. Among twins, the same place decides, then the same neighbours."""
        for key in _WITH_PLACE:
            self._by(key, _free(self.new_of), _free(self.old_of))
        for key in _ANYWHERE:
            self._by(key, list(filter(may_move, _free(self.new_of))), _free(self.old_of))

    def by_place(self) -> None:
        """Another text in a place that only one item has."""
        if (olds := _free(self.new_of)) and (news := _free(self.old_of)):
            uses = Counter(item[1] for item in self._old) | Counter(item[1] for item in self._new)
            self._by(
                itemgetter(1),
                [at for at in olds if self._old[at][1] and uses[self._old[at][1]] == 1],
                news,
            )

    def by_likeness(self, wanted: Callable[[int], bool]) -> None:
        """A text that was reworded. Only the nearest free items are compared with it."""
        free, near, found = _free(self.old_of), 0, []
        for old, new in enumerate(self.new_of):
            if new is not None:
                near = new
            elif wanted(old):
                at = bisect(free, near)
                nearby = {n: self._new[n][0] for n in free[max(0, at - _NEARBY) : at + _NEARBY]}
                best = process.extract(
                    self._old[old][0], nearby, scorer=fuzz.ratio, score_cutoff=_ALIKE
                )
                found += [(-score, old, new) for _, score, new in best]
                near = best[0][2] if best else near
        for _, old, new in sorted(found):
            if self.new_of[old] is None and self.old_of[new] is None:
                self.pair(old, new)

    def by_position(self) -> None:
        """Other texts, where as many stand in the same hole and place as before."""
        for olds, news in self.holes():
            counts = Counter(self._new[new][1] for new in news)
            counts.subtract(self._old[old][1] for old in olds)
            self._by(itemgetter(1), [old for old in olds if not counts[self._old[old][1]]], news)

    def holes(self) -> list[tuple[list[int], list[int]]]:
        """The runs of free items, old and new, that follow the same paired item."""
        found: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for before, old in _after_paired(self.new_of):
            found[before][0].append(old)
        for before, new in _after_paired(self.old_of):
            paired = self.old_of[before] if before >= 0 else None
            found[-1 if paired is None else paired][1].append(new)
        return list(found.values())

    def guesses(self, wanted: Iterable[int]) -> set[int]:
        """Return those of the old items whose pair is unsure, as their duplicates have changed."""
        if not (olds := list(wanted)):
            return set()
        counts = Counter(item[:2] for item in self._new)
        twins = Counter(item[:2] for item in self._old)
        texts = Counter(item[0] for item in self._new)

        def is_guess(old: int, new: int) -> bool:
            was, now = self._old[old], self._new[new]
            if was[0] != now[0] or (was[2:] == now[2:] and was[0] not in was[2:]):
                return False
            return counts[was[:2]] != twins[was[:2]] if was[1] == now[1] else texts[was[0]] > 1

        return {old for old in olds if (new := self.new_of[old]) is not None and is_guess(old, new)}

    def _by(
        self, key: Callable[[tuple[str, ...]], Hashable], olds: list[int], news: list[int]
    ) -> None:
        """Items with equal keys, in order. `following` chains them, without a list for each key."""
        first: dict[Hashable, int | None] = {}
        following: dict[int, int | None] = {}
        for at in reversed(olds if news else ()):
            own = key(self._old[at])
            following[at], first[own] = first.get(own), at
        for new in news if first else ():
            own = key(self._new[new])
            if (old := first.get(own)) is not None:
                first[own] = following[old]
                self.pair(old, new)


def _with_neighbours(items: Sequence[Item]) -> list[tuple[str, ...]]:
    texts = ["", *(text for text, _ in items), ""]
    return [(*item, texts[at], texts[at + 2]) for at, item in enumerate(items)]


def _free(partners: list[int | None]) -> list[int]:
    return [at for at, partner in enumerate(partners) if partner is None]


def _after_paired(partners: list[int | None]) -> Iterator[tuple[int, int]]:
    before = -1
    for at, partner in enumerate(partners):
        if partner is None:
            yield before, at
        else:
            before = at
