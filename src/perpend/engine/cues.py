"""A sentence that runs over several cues is translated whole, then shared out over their times."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from math import inf

from perpend.calls.packing import usage_shares
from perpend.engine.guidance import room_of
from perpend.engine.job import Item, Job
from perpend.engine.run import SegmentRun, status_of
from perpend.engine.stages import faults
from perpend.masks import TOKEN, Masked
from perpend.remask import portable, remask
from perpend.subtitling import limits
from perpend.types import Result, Segment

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
            yield from _joined(job, run)
            run = []
        run.append(item)
    yield from _joined(job, run)


def shared_out(job: Job, sentence: Item, result: Result) -> list[Result] | None:
    """A result for each cue. None if the sentence failed, or a share would not fit its cue."""
    cues = [item.segment for item in sentence.cues]
    texts = result.masked and shares(job, sentence, result.masked)
    if not texts:
        return None
    if any(
        faults(SegmentRun(job, c).verdict(s)) for c, s in zip(sentence.cues, texts, strict=True)
    ):
        return None
    drafts = [(c, shares(job, sentence, c.masked)) for c in result.candidates]
    both = [cue.shown + share.shown for cue, share in zip(cues, texts, strict=True)]
    spent, reused = (usage_shares(each, len(cues)) for each in (result.usage, result.reused))
    reason = f"Translated as one sentence, from cue {cues[0].id} to cue {cues[-1].id}."
    done = []
    for at, (cue, share) in enumerate(zip(cues, texts, strict=True)):
        findings = tuple(
            f for f in result.findings if f.quote in both[at] or not any(f.quote in b for b in both)
        )
        done.append(
            replace(
                result,
                segment=cue,
                masked=share,
                status=status_of(findings),
                findings=findings,
                candidates=tuple(replace(c, masked=own[at]) for c, own in drafts if own),
                reasons=(reason, *result.reasons),
                usage=spent[at],
                reused=reused[at],
            )
        )
    return done


def _goes_on(job: Job, first: Item, second: Item) -> bool:
    for item in (first, second):
        settled = item.kept.origin != "lock" if item.kept else item.draft is not None
        if settled or not item.segment.has_words or (job.memory and job.memory.exact(item.segment)):
            return False
    end, start = _OPEN_END.search(first.segment.text.strip()[-40:]), second.segment.text.strip()
    if not end or second.segment.speaker not in ("", first.segment.speaker) or start[0] in "[(（♪":
        return False
    return bool(start.lstrip(".… ")[:1].islower() or end[2] or (end[1] or "").islower())


def _joined(job: Job, run: Sequence[Item]) -> Sequence[Item]:
    if len(run) < 2 or all(item.kept for item in run):
        return run
    return [as_one(job, run)]


def as_one(job: Job, run: Sequence[Item]) -> Item:
    """Cues, as the sentence or clause that they make."""
    cues = [item.segment for item in run]
    shifted = [_shifted(cue, by) for cue, by in zip(cues, _offsets(cues), strict=False)]
    text = (" " if job.source.spaced else "").join(each.text.strip() for each in shifted)
    masks = tuple(mask for each in shifted for mask in each.masks)
    accepted = frozenset().union(*(item.accepted for item in run))
    sentence = Segment(text, masks, id=cues[0].id, speaker=cues[0].speaker)
    return Item(sentence, accepted=accepted, cues=tuple(run))


def _offsets(cues: Sequence[Masked]) -> Iterator[int]:
    """Each cue numbers its masks from 1, so in a sentence they are moved up by this much."""
    return accumulate((len(cue.masks) for cue in cues), initial=0)


def _shifted(text: Masked, by: int) -> Masked:
    def moved(some: str) -> str:
        return TOKEN.sub(lambda t: re.sub(r"\d+", lambda n: str(int(n[0]) + by), t[0]), some)

    masks = tuple(replace(mask, token=moved(mask.token)) for mask in text.masks)
    return Masked(moved(text.text), masks) if masks else text


def shares(job: Job, sentence: Item, whole: Masked) -> list[Masked] | None:
    """The translation cut where the source is, as near as its pauses and the cues' room allow."""
    cues, text = [cue.segment for cue in sentence.cues], portable(sentence.segment, whole).strip()
    rooms, size = [room_of(job, cue) or inf for cue in sentence.cues], limits(job.target).size

    def cramped(at: int, count: int) -> bool:
        own, rest = (size(TOKEN.sub("", t).strip()) for t in (text[cuts[-1] : at], text[at:]))
        return own > rooms[count - 1] or rest > sum(rooms[count:])

    sources = [_shifted(cue, by) for cue, by in zip(cues, _offsets(cues), strict=False)]
    unit = (
        r"\s+(?=[^\s!?:;»])" if job.target.spaced else rf"(?:{TOKEN.pattern}|[!-;=-~]+|.)(?=\w|<)"
    )
    places = [found.end() for found in re.finditer(unit, text)]
    total, cuts = sum(len(each.text) + 1 for each in sources), [0]
    for count in range(1, len(cues)):
        left = [at for at in places if at > cuts[-1]]
        left = left[: max(len(left) - (len(cues) - 1 - count), 0)]
        if not left:
            return None
        said = "".join(f"{each.text.strip()} " for each in sources[:count])
        aim = (len(text) + 1) * len(said) / total
        costs = (abs(at - aim) + _cost(said, text[:at]) + _OVER * cramped(at, count) for at in left)
        cuts.append(min(zip(costs, left, strict=True))[1])
    parts = (text[start:end].strip() for start, end in pairwise([*cuts, len(text)]))
    return [
        _shifted(remask(source, part), -by) if source.masks else remask(source, part)
        for source, part, by in zip(sources, parts, _offsets(cues), strict=False)
    ]


def _cost(source: str, text: str) -> int:
    """Of a cut after `text`, where the source is cut after `source`."""
    ours, theirs = (Counter(_ANCHORS.findall(each)) for each in (source, text))
    moved = (ours - theirs) + (theirs - ours)
    cost = sum(_MOVED_ANCHOR * (100 if anchor[0] == "<" else 1) for anchor in moved)
    if text.rstrip()[-1:] in PAUSES:
        return cost + (_MATCHING_PAUSE if source.rstrip()[-1] in PAUSES else _OTHER_PAUSE)
    dangling = _SHORT_WORD.search(text[-8:]) and not _SHORT_WORD.search(source[-8:])
    return cost + _AFTER_SHORT_WORD * bool(dangling)
