"""A sentence that runs over several cues is translated whole, then shared out over their times."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from math import inf

from perpend.engine.job import Item, Job
from perpend.masks import TOKEN, Masked
from perpend.text.remask import portable, remask
from perpend.text.subtitling import limits, room
from perpend.types import Segment

CUT = "‖"
"""Shows a large model where a cue ends, so that it can place the cuts of its translation."""

_LONGEST_PAUSE = 10
"""Seconds within a sentence."""
_MOST_CUES = 8
_LONGEST_SENTENCE = 320
_OPEN_END = re.compile(r"(?:(\w+)|([,，、،])|\.\.\.|…|[;:])\Z")
PAUSES = ",.;:!?…、。，！？；：،؟"
_ANCHORS = re.compile(rf"{TOKEN.pattern}|\d+")
# What a place to cut costs, in characters away from where the source is cut.
_MATCHING_PAUSE, _OTHER_PAUSE, _AFTER_SHORT_WORD, _MOVED_ANCHOR, _OVER = -20, -6, 7, 12, 16
_SHORT_WORD = re.compile(r"(?<!\S)[a-zà-ÿ]{1,4}\s*\Z")


def as_sentences(job: Job, items: Iterable[Item]) -> Iterator[Item]:
    """Cues that go on in the next are joined. A model's kept cues go with one that is open."""
    if job.kind != "subtitles":
        yield from items
        return
    run: list[Item] = []
    for item in items:
        size = sum(len(each.segment.text) for each in (*run, item))
        room = len(run) < min(_MOST_CUES, job.pack) and size <= _LONGEST_SENTENCE
        if run and not (room and _goes_on(job, run[-1], item)):
            yield from _join_cues(job, run)
            run = []
        run.append(item)
    yield from _join_cues(job, run)


def room_of(job: Job, item: Item) -> int:
    """The characters that fit a cue, or the cues of a sentence. 0 is no limit."""
    screens = (cue.segment.screen for cue in item.cues or (item,)) if job.cue_checker.ids else ()
    return sum(room(each, job.source, job.target) for each in screens if each)


def _goes_on(job: Job, first: Item, second: Item) -> bool:
    for item in (first, second):
        settled = item.kept.origin != "lock" if item.kept else item.draft is not None
        if settled or not item.segment.has_words or (job.memory and job.memory.exact(item.segment)):
            return False
    if (one := first.segment.screen) and (other := second.segment.screen):
        at_once = other.start < one.start + one.seconds / 2
        if at_once or other.start > one.start + one.seconds + _LONGEST_PAUSE:
            return False
    end, start = _OPEN_END.search(first.segment.text.strip()[-40:]), second.segment.text.strip()
    if not end or second.segment.speaker not in ("", first.segment.speaker) or start[0] in "[(（♪":
        return False
    return bool(start.lstrip(".… ")[:1].islower() or end[2] or (end[1] or "").islower())


def _join_cues(job: Job, run: Sequence[Item]) -> Sequence[Item]:
    if len(run) < 2 or all(item.kept for item in run):
        return run
    able = job.model.chat and not job.model.small
    return [join_cues(job, run, show_cuts=able and all(CUT not in i.segment.text for i in run))]


def join_cues(job: Job, run: Sequence[Item], *, show_cuts: bool = False) -> Item:
    """Return one item for the sentence or clause that these cues make."""
    cues = [item.segment for item in run]
    shifted = [_shift_masks(cue, by) for cue, by in zip(cues, _offsets(cues), strict=False)]
    space = " " if job.source.spaced else ""
    text = (f"{space}{CUT}{space}" if show_cuts else space).join(
        each.text.strip() for each in shifted
    )
    masks = tuple(mask for each in shifted for mask in each.masks)
    accepted = frozenset().union(*(item.accepted for item in run))
    sentence = Segment(text, masks, id=cues[0].id, speaker=cues[0].speaker)
    return Item(sentence, accepted=accepted, cues=tuple(run))


def _offsets(cues: Sequence[Masked]) -> Iterator[int]:
    """Each cue numbers its masks from 1, so in a sentence they are moved up by this much."""
    return accumulate((len(cue.masks) for cue in cues), initial=0)


def _shift_masks(text: Masked, by: int) -> Masked:
    def renumber(some: str) -> str:
        return TOKEN.sub(lambda t: re.sub(r"\d+", lambda n: str(int(n[0]) + by), t[0]), some)

    masks = tuple(replace(mask, token=renumber(mask.token)) for mask in text.masks)
    return Masked(renumber(text.text), masks) if masks else text


def shares(job: Job, sentence: Item, whole: Masked) -> list[Masked] | None:
    """The translation cut where the model has marked it, or else where the source is cut."""
    cues, text = [cue.segment for cue in sentence.cues], portable(sentence.segment, whole).strip()
    sources = [_shift_masks(cue, by) for cue, by in zip(cues, _offsets(cues), strict=False)]
    marked = all(CUT not in cue.text for cue in cues)
    parts = [part.strip() for part in text.split(CUT)] if marked else [text]
    if len(parts) != len(cues) or not all(map(_has_masks_of, sources, parts)):
        plain = (" " if job.target.spaced else "").join(filter(None, parts))
        parts = _cut_like_source(job, sentence, sources, plain)
    return [
        _shift_masks(remask(source, part), -by) if source.masks else remask(source, part)
        for source, part, by in zip(sources, parts, _offsets(cues), strict=False)
    ] or None


def _has_masks_of(source: Masked, part: str) -> bool:
    return bool(part) and sorted(TOKEN.findall(part)) == sorted(TOKEN.findall(source.text))


def _cut_like_source(job: Job, sentence: Item, sources: Sequence[Masked], text: str) -> list[str]:
    """The parts, as near the source's cuts as pauses and room allow. Empty if words are too few."""
    rooms, size = [room_of(job, cue) or inf for cue in sentence.cues], limits(job.target).size

    def is_cramped(at: int, count: int) -> bool:
        own, rest = (size(TOKEN.sub("", t).strip()) for t in (text[cuts[-1] : at], text[at:]))
        return own > rooms[count - 1] or rest > sum(rooms[count:])

    unit = (
        r"\s+(?=[^\s!?:;»])" if job.target.spaced else rf"(?:{TOKEN.pattern}|[!-;=-~]+|.)(?=\w|<)"
    )
    places = [found.end() for found in re.finditer(unit, text)]
    total, cuts = sum(len(each.text) + 1 for each in sources), [0]
    for count in range(1, len(sources)):
        left = [at for at in places if at > cuts[-1]]
        left = left[: max(len(left) - (len(sources) - 1 - count), 0)]
        if not left:
            return []
        said = "".join(f"{each.text.strip()} " for each in sources[:count])
        aim = (len(text) + 1) * len(said) / total
        costs = (
            abs(at - aim) + _cut_cost(said, text[:at]) + (_OVER if is_cramped(at, count) else 0)
            for at in left
        )
        cuts.append(min(zip(costs, left, strict=True))[1])
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]


def _cut_cost(source: str, text: str) -> int:
    """Return the cost of a cut after `text`, where the source is cut after `source`."""
    ours, theirs = (Counter(_ANCHORS.findall(each)) for each in (source, text))
    renumber = (ours - theirs) + (theirs - ours)
    cost = sum(_MOVED_ANCHOR * (100 if anchor[0] == "<" else 1) for anchor in renumber)
    if text.rstrip()[-1:] in PAUSES:
        return cost + (_MATCHING_PAUSE if source.rstrip()[-1] in PAUSES else _OTHER_PAUSE)
    dangling = _SHORT_WORD.search(text[-8:]) and not _SHORT_WORD.search(source[-8:])
    return cost + (_AFTER_SHORT_WORD if dangling else 0)
