"""Finds the best pairs between two lists whose items keep their order, though some are missing."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf

from rapidfuzz.distance import Indel

Pair = tuple[int, int]
Score = Callable[[int, int], float]

_SLACK = 10
"""How far pairs may lie from where the lists' lengths allow."""
_MOST_CELLS = 1_000_000


def best_pairs(
    ones: Sequence[int], others: Sequence[int], score: Score, gap_cost: float = 0
) -> list[Pair]:
    """Return the pairs in order whose scores add up to the most. Each gap has a cost once."""
    if not (ones and others):
        return []
    # For the first i and j items: the best total that ends in a pair, and that ends in a gap.
    paired: list[dict[int, float]] = [{0: 0.0}]
    skipped = [dict.fromkeys(range(1, len(others) + 1), -gap_cost)]
    best = [{0: 0.0} | skipped[0]]
    for i, one in enumerate(ones, 1):
        above_pair, above_gap, above = paired[-1], skipped[-1], best[-1]
        pairs, gaps, totals, left = {}, {}, {}, -inf
        for j in _band(i, len(ones), len(others)):
            before = above.get(j - 1)
            pair = -inf if before is None else before + score(one, others[j - 1])
            gap = max(left, above_gap.get(j, -inf), above_pair.get(j, -inf) - gap_cost)
            pairs[j], gaps[j], totals[j] = pair, gap, max(pair, gap)
            left = max(gap, pair - gap_cost)
        paired.append(pairs)
        skipped.append(gaps)
        best.append(totals)

    def ends_in_gap(i: int, j: int) -> float:
        return max(skipped[i].get(j, -inf), paired[i].get(j, -inf) - gap_cost)

    # Of equal ways the one that leaves the gap at the end wins, so the first item is paired.
    found, i, j, cost = [], len(ones), len(others), 0.0
    while i and j:
        if paired[i].get(j, -inf) - cost > skipped[i].get(j, -inf):
            i, j, cost = i - 1, j - 1, 0.0
            found.append((ones[i], others[j]))
        elif ends_in_gap(i - 1, j) >= ends_in_gap(i, j - 1):
            i, cost = i - 1, gap_cost
        else:
            j, cost = j - 1, gap_cost
    return found[::-1]


def equal_items(ones: Sequence[str], others: Sequence[str]) -> list[Pair]:
    """Return the places of the most equal items that keep their order."""
    same = (step for step in Indel.opcodes(ones, others) if step.tag == "equal")
    return [
        (step.src_start + n, step.dest_start + n)
        for step in same
        for n in range(step.src_end - step.src_start)
    ]


def without_crossings(pairs: Iterable[Pair]) -> list[Pair]:
    """Return the most of these pairs that do not cross."""
    pairs = sorted(pairs)
    ends: list[int] = []
    lasts: list[int] = []
    before: list[int | None] = []
    for at, (_, other) in enumerate(pairs):
        length = bisect_left(ends, other)
        before.append(lasts[length - 1] if length else None)
        ends[length : length + 1], lasts[length : length + 1] = [other], [at]
    found, last = [], lasts[-1] if lasts else None
    while last is not None:
        found.append(pairs[last])
        last = before[last]
    return found[::-1]


def unpaired_ranges(pairs: Iterable[Pair], ones: int, others: int) -> Iterator[tuple[range, range]]:
    """Yield what lies between pairs that are in order, in lists of these lengths."""
    one_start = other_start = 0
    for one, other in (*pairs, (ones, others)):
        if one > one_start or other > other_start:
            yield range(one_start, one), range(other_start, other)
        one_start, other_start = one + 1, other + 1


def _band(row: int, rows: int, columns: int) -> range:
    """Return the columns worth trying: any that the lengths allow, or else near the diagonal."""
    spare = columns - rows
    if rows * abs(spare) <= _MOST_CELLS:
        low, high = row + min(spare, 0) - _SLACK, row + max(spare, 0) + _SLACK
    else:
        reach = _MOST_CELLS // rows // 2 + columns // rows + _SLACK
        low, high = row * columns // rows - reach, row * columns // rows + reach
    return range(max(low, 0), min(high, columns) + 1)
