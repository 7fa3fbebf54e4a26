"""Reads a stream of items as running text: each with its neighbours, and grouped in passages."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice

from sentencex import segment as sentences_of

from perpend.engine.job import Item, Job
from perpend.models.base import estimate_tokens
from perpend.types import Example

# A small model loses count in a long list. A large one must answer within the timeout.
_SMALL_PASSAGE, _LARGE_PASSAGE = 400, 2400
_TOKENS_PER_SEGMENT = 13
_CONTEXT_SHARE = 8
"""A review holds source, draft, rewrites and brief, so a passage gets this part of the context."""
_MOST_HELD = 20_000
_NEIGHBOUR_CHARACTERS = 300
_LONGEST_EXAMPLE = 200
_RUNNING_TEXT = ("document", "subtitles")


def passage_tokens(job: Job) -> int:
    """The most tokens of source text in a passage."""
    usual = _SMALL_PASSAGE if job.model.small else _LARGE_PASSAGE
    wanted = max(usual, _TOKENS_PER_SEGMENT * job.pack)
    return min(wanted, job.context // _CONTEXT_SHARE) if job.context else wanted


def with_neighbours(job: Job, items: Iterable[Item]) -> Iterator[Item]:
    """Each item with the sentences on either side, and what the output holds next to it."""
    reach = job.options.neighbours
    if reach is None:
        reach = {"document": 1, "subtitles": 1 if job.pack > 1 else 2}.get(job.kind, 0)
    if not job.model.chat:
        yield from items
        return

    def sentences(some: Iterable[Item]) -> list[str]:
        text = " ".join(word for each in some for word in each.segment.prose.split())
        return [each.strip() for each in sentences_of(job.source.code, text)]

    most, rest, held = _NEIGHBOUR_CHARACTERS * reach, iter(items), max(reach, 1)
    behind, ahead = deque[Item](maxlen=held), deque(islice(rest, held + 1))
    while ahead:
        item = ahead.popleft()
        if not item.kept and (so_far := _output_around(job, behind, ahead)):
            item = replace(item, so_far=so_far)
        if not item.kept and reach:
            before = " ".join(_first_that_fit(sentences(behind)[::-1], most)[::-1])
            item = replace(
                item, before=before, after=" ".join(_first_that_fit(sentences(ahead), most))
            )
        yield item
        behind.append(item)
        ahead.extend(islice(rest, 1))


def in_passages(job: Job, items: Iterable[Item]) -> Iterator[Sequence[Item]]:
    """The items in order, a passage at a time. Those that need no work ride along."""
    if job.pack == 1:
        for kept, run in groupby(items, lambda item: bool(item.kept)):
            while passage := [*islice(run, _MOST_HELD if kept else 1)]:
                yield passage
        return
    previous: list[list[Item]] = []
    current: list[list[Item]] = []
    count = size = 0
    most = passage_tokens(job)
    for group in _plural_groups(items, job.pack):
        more, tokens = _load(group)
        full = more and (count + more > job.pack or size + tokens > most)
        new_section = group[0].segment.role == "heading" and size > most * 2 // 3
        if count and (full or new_section or len(current) > _MOST_HELD):
            if previous:
                yield [*chain(*previous)]
            previous, current, count, size = current, [], 0, 0
        current.append(group)
        count, size = count + more, size + tokens
    # A last passage of a line or two would go without context, so the last two share evenly.
    while previous and _is_lighter([*previous[-1], *chain(*current)], [*chain(*previous[:-1])]):
        current.insert(0, previous.pop())
    yield from filter(None, ([*chain(*previous)], [*chain(*current)]))


def _load(items: Sequence[Item]) -> tuple[int, int]:
    """The segments among these that need work, and their tokens."""
    pending = [item for item in items if not item.kept and item.segment.has_words]
    count = sum(len(item.cues) or 1 for item in pending)
    return count, sum(estimate_tokens(item.segment.text) for item in pending)


def _is_lighter(items: Sequence[Item], others: Sequence[Item]) -> bool:
    """Whether these are at most half of the others, both in number and in tokens."""
    return all(2 * own <= other for own, other in zip(_load(items), _load(others), strict=True))


def _output_around(job: Job, behind: Sequence[Item], ahead: Sequence[Item]) -> tuple[Example, ...]:
    """A small model pays dearly for each token, and is shown only how running text leads up."""
    near = [*behind][-1:]
    if not job.model.small:
        near += [*ahead][:1]
    elif job.kind not in _RUNNING_TEXT:
        return ()
    return tuple(
        Example(item.segment.shown, item.kept.text)
        for item in near
        if item.kept and item.kept.origin != "source" and item.segment.has_words
        if estimate_tokens(item.segment.text) <= _LONGEST_EXAMPLE
    )


def _plural_groups(items: Iterable[Item], most: int) -> Iterator[list[Item]]:
    """Each item alone, but the forms of one plural together."""
    for name, run in groupby(items, lambda item: item.segment.plural_group):
        while group := list(islice(run, most if name else 1)):
            yield group


def _first_that_fit(sentences: Sequence[str], most: int) -> list[str]:
    taken: list[str] = []
    for sentence in sentences:
        if (most := most - len(sentence)) < 0:
            break
        taken.append(sentence)
    return taken
