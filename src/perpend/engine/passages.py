"""Reads a stream of items as running text: each with its neighbours, and grouped in passages."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from sentencex import segment as sentences_of

from perpend.engine.job import Item, Job, Passage
from perpend.models.base import estimate_tokens
from perpend.types import Example

# Small models lose count in a long list, and a kill loses the passages that are under way.
PASSAGE_TOKENS = 400
_MOST_HELD = 500
_NEIGHBOUR_CHARACTERS = 300
_RUNNING_TEXT = ("document", "subtitles")


def with_neighbours(job: Job, items: Iterable[Item]) -> Iterator[Item]:
    """Each item with the whole sentences on either side, as many as its kind of file calls for."""
    reach = job.options.neighbours
    if reach is None:
        reach = {"document": 1, "subtitles": 1 if job.pack > 1 else 2}.get(job.kind, 0)
    if not (reach and job.model.chat):
        yield from items
        return

    def sentences(some: Iterable[Item]) -> list[str]:
        text = " ".join(word for each in some for word in each.segment.prose.split())
        return [each.strip() for each in sentences_of(job.source.code, text)]

    most, rest = _NEIGHBOUR_CHARACTERS * reach, iter(items)
    behind, ahead = deque[Item](maxlen=reach), deque(islice(rest, reach + 1))
    while ahead:
        item = ahead.popleft()
        if not item.kept:
            before = _within(sentences(behind)[::-1], most)[::-1]
            item = replace(
                item, before=" ".join(before), after=" ".join(_within(sentences(ahead), most))
            )
        yield item
        behind.append(item)
        ahead.extend(islice(rest, 1))


def in_passages(job: Job, items: Iterable[Item]) -> Iterator[Sequence[Item]]:
    """The items in order, a passage at a time. Those that need no work ride along."""
    rest = iter(items)
    head = list(islice(rest, 2))
    if job.pack == 1 or len(head) == 1:
        yield from ([item] for item in chain(head, rest))
        return
    held: list[Item] = []
    passage, count, size = Passage(), 0, 0
    for group in _plural_sets(chain(head, rest), job.pack):
        open_ = [item for item in group if not item.kept and item.segment.has_words]
        more = sum(len(item.cues) or 1 for item in open_)
        tokens = sum(estimate_tokens(item.segment.text) for item in open_)
        full = count + more > job.pack or size + tokens > PASSAGE_TOKENS or len(held) > _MOST_HELD
        so_far = _translated(group[-1]) if job.kind in _RUNNING_TEXT else None
        section = group[0].segment.role == "heading" and size > PASSAGE_TOKENS // 2
        if held and (full or so_far is not None or section):
            yield held
            held, passage, count, size = [], Passage(), 0, 0
        if so_far:
            passage = Passage(so_far)
        held += [item if item.kept else replace(item, passage=passage) for item in group]
        count, size = count + more, size + tokens
    yield held


def _translated(item: Item) -> tuple[Example, ...] | None:
    """A kept item as an example. It is empty for one too long to show, which ends a passage too."""
    if not (item.kept and item.segment.has_words):
        return None
    short = estimate_tokens(item.segment.text) <= PASSAGE_TOKENS // 2
    return (Example(item.segment.shown, item.kept.text),) * (short and item.kept.origin != "source")


def _plural_sets(items: Iterable[Item], most: int) -> Iterator[list[Item]]:
    """Each item alone, but the forms of one plural together. Their ids differ only in brackets."""

    def entry(item: Item) -> str | None:
        return item.segment.id.rpartition("[")[0] if item.segment.plural else None

    group: list[Item] = []
    for item in items:
        if group and (entry(item) is None or entry(item) != entry(group[0]) or len(group) == most):
            yield group
            group = []
        group.append(item)
    if group:
        yield group


def _within(sentences: Sequence[str], most: int) -> list[str]:
    taken: list[str] = []
    for sentence in sentences:
        if (most := most - len(sentence)) < 0:
            break
        taken.append(sentence)
    return taken
