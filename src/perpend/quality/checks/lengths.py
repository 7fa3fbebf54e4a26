"""Too little, too much, or the same thing over and over."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import regex

from perpend.quality.base import Pair
from perpend.quality.text import count_sentences, folded_words, length_ratio, length_surprise, size
from perpend.types import Finding, Segment, Severity

_RUN = re.compile(r"(.{1,60}?)\1{2,}", re.DOTALL)
_FULL_STOP = regex.compile(r"[\p{STerm}…;][\p{P}\s]*$")
_OPEN_END = regex.compile(r"[\p{L}\p{M},，、]\s*$")
_NO_FULL_STOP = {"Thai", "Laoo", "Tibt"}
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


def length(pair: Pair) -> Iterator[Finding]:
    """Check that the text is within the character limit that its file sets, if any."""
    most = pair.source.limit_for(pair.target) if isinstance(pair.source, Segment) else 0
    if most and (count := len(pair.target.visible)) > most:
        yield Finding("length", "major", f"It has {count} characters, and room for {most}.")


def empty(pair: Pair) -> Iterator[Finding]:
    """There are words where the source has words."""
    if pair.source.has_words and not any(map(str.isalnum, pair.target.prose)):
        if not pair.target.text.strip() or size(pair.source.prose) > 12:
            yield Finding("empty", "critical", "The translation is empty.")
        else:  # "{a} of {b}" may well become "{a}/{b}"
            severity: Severity = (
                "minor" if pair.source.masks or size(pair.source.text) < 4 else "critical"
            )
            yield Finding("empty", severity, "The translation has no words.")


def truncation(pair: Pair) -> Iterator[Finding]:
    """The translation does not break off."""
    source, target = pair.source.text, pair.target.text
    if pair.truncated:
        yield Finding("truncation", "critical", "The token limit cut the reply off.", target[-30:])
    elif (
        _OPEN_END.search(target[-4:])
        and _FULL_STOP.search(source[-6:])
        and pair.target_lang.script not in _NO_FULL_STOP
        and not pair.rewrite
    ):
        if length_surprise(pair) < -1.5:
            yield Finding("truncation", "major", "It stops in mid-sentence.", target[-30:])
        else:
            yield Finding("truncation", "minor", "The final punctuation is missing.", target[-30:])


def omission(pair: Pair) -> Iterator[Finding]:
    """The translation is long enough to hold the source."""
    ratio = length_ratio(pair)
    if ratio > 0.8 or pair.rewrite or not pair.target.has_words:
        return
    source, target = pair.source.prose.strip(), pair.target.prose.strip()
    surprise = length_surprise(pair)
    had, has = (len(_PARAGRAPH_BREAK.split(text)) for text in (source, target))
    lost_lines = target.count("\n") < source.count("\n")
    lost_sentences = count_sentences(target) < count_sentences(source)
    one_word = len(folded_words(target)) == 1 and len(source.split()) >= 6
    message = f"The translation has only {ratio:.0%} of the expected length."
    if has < had and surprise < -2:
        yield Finding("omission", "critical", f"Only {has} of {had} paragraphs came back.")
    elif not _is_title(source) and (
        (ratio < 0.3 and surprise < -4.6)
        or (ratio < 0.45 and one_word)
        or (ratio < 0.45 and surprise < -4.6 and (lost_lines or lost_sentences))
    ):
        yield Finding("omission", "critical", message)
    elif surprise < (-2.8 if lost_lines or lost_sentences else -3.6):
        yield Finding("omission", "major", message)


def addition(pair: Pair) -> Iterator[Finding]:
    """The translation is not much longer than the source gives reason for."""
    ratio = length_ratio(pair)
    if ratio < 1.4 or pair.rewrite:
        return
    source, target = pair.source.prose.strip(), pair.target.prose.strip()
    grew = count_sentences(target) > count_sentences(source) or target.count("\n") > source.count(
        "\n"
    )
    message = f"The translation is {ratio:.1f} times the expected length."
    if ratio > 4 and size(target) - size(source) > 100:
        yield Finding("addition", "critical", message)
    elif size(source) > 15 and source in target and not pair.same_language:
        yield Finding("addition", "major", "The source is repeated beside the translation.")
    elif length_surprise(pair) > (3.2 if grew else 4):
        yield Finding("addition", "major", message)


def loop(pair: Pair) -> Iterator[Finding]:
    """Nothing is repeated that the source does not repeat."""
    target = folded_words(pair.target.prose)
    if not _may_have_loop(target):
        return
    source = folded_words(pair.source.prose)
    phrase, count = _commonest_phrase(target)
    unit, times = _longest_run(target)
    extra_times = times >= 3 and times >= 2 * _longest_run(source)[1]
    extra_count = count >= 3 and count >= 2 * _commonest_phrase(source)[1] + 1
    # 哈哈哈哈哈 and "noooooo" are how people write.
    if extra_times and size(unit * times) >= 12 and (len(unit) > 1 or times >= 12):
        surplus = size(unit * (times - 1))
        certain = surplus >= 24 and (times >= 6 or length_ratio(pair) > 1.6)
        message = f"A fragment is repeated {times} times in a row."
        yield Finding("loop", "critical" if certain else "major", message, unit)
    elif extra_count and length_ratio(pair) > 2.5:
        yield Finding("loop", "critical", f"A phrase is repeated {count} times.", phrase)
    elif extra_count and len(set(target)) < 0.6 * len(target) * len(set(source)) / len(
        source or "1"
    ):
        yield Finding("loop", "major", f"A phrase is repeated {count} times.", phrase)


def _is_title(source: str) -> bool:
    """Return whether the source is a title, which may shrink to one compound or an abbreviation."""
    return size(source) <= 60 and "\n" not in source and not _FULL_STOP.search(source[-6:])


def _commonest_phrase(words: tuple[str, ...]) -> tuple[str, int]:
    """The commonest run of three words, or of as many letters in a script without spaces."""
    span = max(3, min(12, round(14 * len(words) / (size("".join(words)) + 1))))
    phrases = Counter(zip(*(words[at:] for at in range(span)), strict=False))
    phrase, count = max(phrases.items(), key=lambda item: item[1], default=((), 1))
    return " ".join(phrase), count


def _may_have_loop(words: tuple[str, ...]) -> bool:
    """Return whether anything repeats, as a cheap test before the costly searches."""
    if max(map(len, words), default=0) >= 20:
        return True
    pairs = list(pairwise(words))
    repeats = len(pairs) - len(set(pairs))
    return repeats > 0 and any(n > 2 or a == b for (a, b), n in Counter(pairs).items())


def _longest_run(words: tuple[str, ...]) -> tuple[str, int]:
    """The letters that are repeated back to back over the longest stretch, and how often."""
    run = max(_RUN.finditer("".join(words)), key=lambda found: len(found[0]), default=None)
    return (run[1], len(run[0]) // len(run[1])) if run else ("", 1)
