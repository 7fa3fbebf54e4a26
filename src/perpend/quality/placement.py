"""Tells whether each piece of a passage's translation belongs to its own segment."""

import re
from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz import fuzz

from perpend.languages import Language
from perpend.masks import TOKEN, Masked
from perpend.quality.base import Pair
from perpend.quality.text import length_surprise, plain

# What tends to survive translation: masks, numbers, marks, and the start of a name or a loanword.
_FIRM = re.compile(rf"{TOKEN.pattern}|\d+|[?!(]|[.:…]\Z")
_STEMS = re.compile(r"\b[^\W\d]{4}")
_WIDE_MARKS = str.maketrans("。؟", ".?")
_FAR_TOO_LONG = 3.2
_CLEARLY_BETTER = 4.0
_TELLING_LENGTH = 12
_UNLIKE = 60


def find_misplaced(
    sources: Sequence[Masked], texts: Sequence[str], source_lang: Language, target_lang: Language
) -> set[int]:
    """The places whose text is missing, or may hold another's: moved, merged or repeated."""

    def surprise(source: Masked, text: str) -> float:
        return length_surprise(Pair(source, Masked(text, source.masks), source_lang, target_lang))

    def fit(source: Masked, text: str) -> float:
        return _share_in_common(source.text, text) - min(surprise(source, text) ** 2 / 2, 4)

    count = len(sources)
    missing = {at for at, text in enumerate(texts) if not text}
    wrong = missing | _find_repeats(sources, texts)
    wrong |= {at for at in range(count) if surprise(sources[at], texts[at]) > _FAR_TOO_LONG}
    for at in range(1, count):
        if _overlap(texts[at - 1], texts[at]) > 90 and (
            _overlap(sources[at - 1].text, sources[at].text, least=0) < 70
        ):
            wrong |= {at - 1, at}
    for step in (1, -1):
        gains = [
            fit(sources[at + step], text) - fit(sources[at], text)
            if text and 0 <= at + step < count
            else 0.0
            for at, text in enumerate(texts)
        ]
        # Where a piece is missing, the model has lost count, so a hint is enough.
        for start, end in _stretches(gains, 0.0 if missing and step == 1 else _CLEARLY_BETTER):
            wrong |= set(range(max(start - 1, 0), min(end + 1, count)))
    return wrong


def is_suspicious_repeat(source: str, text: str, other_source: str, other_text: str) -> bool:
    """Return whether two unlike sources share a translation too long for that to be chance."""
    same = text == other_text and len(text) >= _TELLING_LENGTH
    return same and fuzz.ratio(source, other_source) < _UNLIKE


def _find_repeats(sources: Sequence[Masked], texts: Sequence[str]) -> set[int]:
    """Return the indexes of translations that different sources share.

    Two labels may be synonyms, but hardly three.
    """
    places = defaultdict(list)
    for at, text in enumerate(texts):
        places[text].append(at)
    return {
        at
        for text, same in places.items()
        for at in same
        if len({sources[each].text.casefold() for each in same}) > 2
        or any(
            is_suspicious_repeat(sources[at].text, text, sources[each].text, text) for each in same
        )
    }


def _overlap(one: str, other: str, least: int = _TELLING_LENGTH) -> float:
    """How far, out of 100, the shorter text stands within the longer."""
    return (
        fuzz.partial_ratio(one.lower(), other.lower()) if min(len(one), len(other)) >= least else 0
    )


def _share_in_common(source: str, text: str) -> float:
    ours, theirs = (plain(each).translate(_WIDE_MARKS) for each in (source, text))
    firm, kept = set(_FIRM.findall(ours)), set(_FIRM.findall(theirs))
    stems = set(_STEMS.findall(ours)) & set(_STEMS.findall(theirs))
    return min(len(stems), 3) - len(firm ^ kept)


def _stretches(gains: Sequence[float], least: float) -> list[tuple[int, int]]:
    """The stretches of `gains` that add up to more than `least`."""
    found, start, total = [], 0, 0.0
    best = least
    for at, gain in enumerate(gains):
        if total + gain < 0 or (total > least and total + gain < best - _CLEARLY_BETTER):
            start, total, best = at + 1, 0.0, least
            continue
        total += gain
        if total > best:
            found.append((start, at + 1))
            best = total
    return found
