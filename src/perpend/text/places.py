"""Lists the places in a file that a message is about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

_NUMBERED = ("page", "slide")
_MOST_OTHERS = 30


def list_places(places: Iterable[str]) -> str:
    """Return every page and slide, as in `pages 1, 4-9`, and the first of the other places."""
    numbers: dict[str, list[int]] = defaultdict(list)
    others = []
    for place in dict.fromkeys(places):
        kind, _, number = place.partition(" ")
        if kind in _NUMBERED and number.isdecimal():
            numbers[kind].append(int(number))
        else:
            others.append(place)
    listed = [
        f"{kind}{'s' if own[1:] else ''} {', '.join(_ranges(sorted(own)))}"
        for kind, own in numbers.items()
    ]
    more = f" and {len(others) - _MOST_OTHERS:,} more" if others[_MOST_OTHERS:] else ""
    return ", ".join([*listed, *others[:_MOST_OTHERS]]) + more


def _ranges(numbers: list[int]) -> Iterator[str]:
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in group)
        yield f"{first}-{rest[-1]}" if rest else str(first)
