"""Pairs a document's segments with those of a translation that no lock describes.

The evidence is what sentence aligners use: length (Gale and Church, 1993), and names, numbers and
code that both sides have. To that comes the markup around each segment.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import log, sqrt

from perpend.formats.core.aligning import Pair, best_pairs, unpaired_ranges, without_crossings
from perpend.formats.core.passages import UNSPACED
from perpend.sync.documents.layout import Layout, lines_of
from perpend.types import Segment

_WORD = re.compile(r"[A-Za-zÀ-ɏ]{3,}|[Ͱ-ӿ]{3,}|\d+")
_NAME = re.compile(r"\w[\w./:,-]+\w")
_WIDE = re.compile(f"[{UNSPACED}\uac00-\ud7af]")
_IN_KIND = re.compile(r"""(?<=\w)\s[^<>]*(?=>)|[\s"']+""")
_STEM = 6
_GAP = 1.5
_AROUND = 0.5
"""How much a neighbouring line of markup counts, beside a name in the text itself."""
_SURE = 2.0
"""The weight of shared names that settles a pair."""
_MOVED = 7.0
"""The score that pairs segments out of order."""
_MANY = 20_000
"""With more possible pairs than this, a document is first cut at names that occur once."""
_NEAR = 0.5
"""Seconds."""


@dataclass
class Pairing:
    """Sources and translations by their indexes."""

    pairs: dict[int, int] = field(default_factory=dict)
    doubtful: set[int] = field(default_factory=set)
    covered: set[int] = field(default_factory=set)
    """Sources without a pair, whose content is in a neighbour's translation."""


@dataclass(slots=True)
class _Traits:
    segment: Segment
    kind: str
    size: float
    names: set[str]
    weight: float = 0


class Bitext:
    def __init__(self, source: Layout | Sequence[Segment], output: Layout | Sequence[Segment]):
        self._sources, self._texts = dict(_traits(source)), dict(_traits(output))
        self._weights = _weights(self._sources.values(), self._texts.values())
        for each in (*self._sources.values(), *self._texts.values()):
            each.names &= self._weights.keys()
            each.weight = sum(self._weights[name] for name in each.names)
        self._growth = _mean_size(self._texts.values()) / _mean_size(self._sources.values())

    def pair(self, sources: Iterable[int], texts: Iterable[int]) -> Pairing:
        """Return the pairs among these. Segments that lie within others are passed over."""
        ones = [at for at in sources if at in self._sources]
        others = [at for at in texts if at in self._texts]
        pairs = self._in_order(ones, others)
        found = Pairing(dict(pairs))
        self._add_moved(found, ones, others)
        self._add_doubts(found, pairs, ones, others)
        self._add_covered(found, ones, others)
        self._add_lone(found, ones, others)
        return found

    def is_sure(self, source: int, text: int) -> bool:
        one, other = self._sources[source], self._texts[text]
        shared = self._shared_weight(one, other) >= _SURE and self._score(source, text) >= _SURE
        return shared or one.segment.text == other.segment.text

    def _in_order(self, ones: list[int], others: list[int]) -> list[Pair]:
        cuts = self._cuts(ones, others) if len(ones) * len(others) > _MANY else []
        pairs = [(ones[one], others[other]) for one, other in cuts]
        for left, right in unpaired_ranges(cuts, len(ones), len(others)):
            left_items, right_items = ones[left.start : left.stop], others[right.start : right.stop]
            pairs += best_pairs(left_items, right_items, self._score, _GAP)
        return sorted(pairs)

    def _cuts(self, ones: list[int], others: list[int]) -> list[Pair]:
        """Return places in the two lists that surely belong together."""
        left = _unique_names(self._sources[at] for at in ones)
        right = _unique_names(self._texts[at] for at in others)
        pairs = {(left[name], right[name]) for name in left.keys() & right.keys()}
        sure = {one: at for one, at in sorted(pairs) if self._score(ones[one], others[at]) >= 5}
        return without_crossings(sure.items())

    def _add_moved(self, found: Pairing, ones: list[int], others: list[int]) -> None:
        taken = set(found.pairs.values())
        left = [at for at in ones if at not in found.pairs]
        right = [at for at in others if at not in taken]
        if len(left) * len(right) > 10 * _MANY:
            return
        scores = ((self._score(one, other), one, other) for one in left for other in right)
        for _, one, other in sorted((each for each in scores if each[0] >= _MOVED), reverse=True):
            if one not in found.pairs and other not in taken:
                found.pairs[one] = other
                taken.add(other)

    def _add_doubts(
        self, found: Pairing, pairs: list[Pair], ones: list[int], others: list[int]
    ) -> None:
        """A pair is in doubt if it fits badly, or if a segment nearby could take its place."""
        left, right = ({at: n for n, at in enumerate(side)} for side in (ones, others))
        sure = [(left[one], right[other]) for one, other in pairs if self.is_sure(one, other)]
        taken = set(found.pairs.values())
        for near, near_others in unpaired_ranges(sure, len(ones), len(others)):
            spare = {self._sources[ones[n]].kind for n in near if ones[n] not in found.pairs}
            spare |= {self._texts[others[n]].kind for n in near_others if others[n] not in taken}
            for one in (ones[n] for n in near if ones[n] in found.pairs):
                if self._sources[one].kind in spare or self._score(one, found.pairs[one]) < -1:
                    found.doubtful.add(one)

    def _add_covered(self, found: Pairing, ones: list[int], others: list[int]) -> None:
        """A translator may have made one paragraph, or one cue, of two."""
        for n, at in enumerate(ones):
            if at in found.pairs:
                continue
            for neighbour in (each for each in ones[max(n - 1, 0) : n + 2] if each in found.pairs):
                if self._covers(found.pairs[neighbour], neighbour, at):
                    found.covered.add(at)
                    found.doubtful.add(neighbour)
        cues = (self._texts[at].segment.screen for at in others)
        taken = {n for cue in cues if cue for n in _tenths(cue.start, cue.seconds)}
        for at in (at for at in ones if at not in found.pairs):
            cue = self._sources[at].segment.screen
            if cue and int(10 * (cue.start + cue.seconds / 2)) in taken:
                found.covered.add(at)

    def _add_lone(self, found: Pairing, ones: list[int], others: list[int]) -> None:
        """Two segments alone between the same neighbours are likely an old and a new version."""
        left, right = ({at: n for n, at in enumerate(side)} for side in (ones, others))
        fixed = without_crossings((left[one], right[other]) for one, other in found.pairs.items())
        taken = set(found.pairs.values())
        for near, near_others in unpaired_ranges(fixed, len(ones), len(others)):
            if len(near) == len(near_others) == 1:
                at, text = ones[near[0]], others[near_others[0]]
                one, other = self._sources[at], self._texts[text]
                free = at not in found.pairs and at not in found.covered and text not in taken
                alike = (
                    self._shared_weight(one, other) or abs(self._stretch(one.size, other.size)) < 1
                )
                if free and alike and one.kind == other.kind and not one.segment.screen:
                    found.pairs[at] = text
                    found.doubtful.add(at)

    def _covers(self, text: int, source: int, extra: int) -> bool:
        one, more, other = self._sources[source], self._sources[extra], self._texts[text]
        alone, both = (
            self._stretch(one.size, other.size),
            self._stretch(one.size + more.size, other.size),
        )
        shared = sum(self._weights[name] for name in (more.names - one.names) & other.names)
        fits = alone > 0.35 and abs(both) < 0.2 and more.size > 30
        plain = one.kind == more.kind == "" and 2 * shared >= more.weight - self._shared_weight(
            one, more
        )
        return fits and plain

    def _score(self, source: int, text: int) -> float:
        one, other = self._sources[source], self._texts[text]
        if one.kind == other.kind:
            score = 1.5
        elif one.kind.endswith(":") or other.kind.endswith(":"):  # The keys of front matter.
            return -20
        else:
            score = -1.5 if one.segment.role == other.segment.role else -7
        spread = 0.16 + 1.2 / sqrt(one.size + 4)
        score += max(1 - (self._stretch(one.size, other.size) / spread) ** 2 / 2, -6)
        shared = self._shared_weight(one, other)
        score += min(shared, 10) - min(0.3 * (one.weight + other.weight - 2 * shared), 5)
        if (cue := one.segment.screen) and (own := other.segment.screen):
            score += 6 if abs(cue.start - own.start) < _NEAR else 0
        return score

    def _stretch(self, source: float, text: float) -> float:
        """Return the logarithm of how much longer a text is than its source leads one to expect."""
        return log((text + 6) / (source * self._growth + 6))

    def _shared_weight(self, one: _Traits, other: _Traits) -> float:
        return sum(map(self._weights.__getitem__, one.names & other.names))


def _traits(document: Layout | Sequence[Segment]) -> Iterator[tuple[int, _Traits]]:
    if not isinstance(document, Layout):
        yield from ((at, _traits_of(each, each.role, ())) for at, each in enumerate(document))
        return
    blocks = document.blocks
    for n, block in enumerate(blocks):
        frames = document.frames(block, outer=True) if block.segments else []
        around = [
            f"{side}{key}"
            for side, near in (
                ("^", blocks[max(n - 1, 0)]),
                ("$", blocks[min(n + 1, len(blocks) - 1)]),
            )
            if frames and not near.segments
            for key in (near.key, *near.key.split("+")[1:3])
        ]
        markup = _NAME.findall(" ".join(document.frames(block))) if frames else []
        for at, frame in zip(block.segments, frames, strict=False):
            kind = _kind(frame) if document.kind == "document" else ""
            yield at, _traits_of(document.segments[at], kind, (*around, *markup[:20]))


def _kind(frame: str) -> str:
    """Return the markup that starts a line, without what varies among lines of one kind."""
    line = "".join(lines_of(frame)[-1:])[-200:]
    return re.sub(r"\d+(?=[.)])", "1", re.sub(r"[*+]", "-", _IN_KIND.sub("", line)))[-24:]


def _traits_of(segment: Segment, kind: str, markup: Iterable[str]) -> _Traits:
    prose = segment.prose
    names = {word[:_STEM].lower() for word in _WORD.findall(prose)}
    names |= {mask.shown for mask in segment.masks} | {*markup}
    if (last := prose.rstrip()[-1:]) in (":", "：", "?", "？"):
        names.add(":" if last in ":：" else "?")
    return _Traits(segment, kind, len(prose) + 1.5 * len(_WIDE.findall(prose)), names)


def _weights(sources: Iterable[_Traits], texts: Iterable[_Traits]) -> dict[str, float]:
    """Return how much each name that both sides have counts in pairing."""
    # A name tells more the rarer it is, and the more nearly both sides have it equally often.
    sources, texts = list(sources), list(texts)
    left, right = (Counter(n for each in side for n in each.names) for side in (sources, texts))
    total = max(len(sources), len(texts)) + 6
    counts = {name: sorted((left[name], right[name])) for name in left.keys() & right.keys()}
    return {
        name: min(log(total / most), 3) * few / most * (_AROUND if name[0] in "^$" else 1)
        for name, (few, most) in counts.items()
    }


def _unique_names(traits: Iterable[_Traits]) -> dict[str, int]:
    """Return where each name stands that only one of these has."""
    places: dict[str, int] = {}
    for at, each in enumerate(traits):
        for name in each.names:
            places[name] = -1 if name in places else at
    return {name: at for name, at in places.items() if at >= 0}


def _mean_size(traits: Iterable[_Traits]) -> float:
    """Return the mean size, with a few usual lines added so that a short page cannot skew it."""
    sizes = [each.size for each in traits]
    return (sum(sizes) + 200) / (len(sizes) + 4)


def _tenths(start: float, seconds: float) -> range:
    return range(int(10 * start), int(10 * (start + min(seconds, 60))) + 1)
