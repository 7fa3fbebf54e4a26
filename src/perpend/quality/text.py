"""Measures of text that mean the same in every script."""

import math
import re
import unicodedata
from functools import lru_cache

import regex

from perpend.languages import Language
from perpend.quality.base import Pair

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = regex.compile(rf"(?V1)[[{_UNSPACED}]&&\p{{L}}]\p{{M}}*|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+")
_ASCII_WORD = re.compile(r"[A-Za-z]+")
_SENTENCE_END = regex.compile(r"\p{Ll}{2}[.!?]+[\p{Pf}\p{Pi}\")]?\s+\P{Ll}|[。！？।؟]+\s*\w")
# How many more letters of English one character of a dense script stands for.
_DENSE = (
    (re.compile("[\u3400-\u9fff]"), 2.8),
    (re.compile("[\u3040-\u30ff]"), 0.4),
    (re.compile("[\uac00-\ud7a3\u1200-\u137f]"), 1.3),
    (re.compile("[\u0590-\u05ff]"), 0.3),
)
_WORDY = frozenset({"bg", "ca", "de", "el", "es", "fr", "it", "my", "nl", "pt", "ro", "ta", "tl"})


@lru_cache(maxsize=256)
def words(text: str) -> tuple[str, ...]:
    """Runs of letters. In a script without spaces, each letter counts as a word."""
    return tuple((_ASCII_WORD if text.isascii() else _WORD).findall(text))


@lru_cache(maxsize=256)
def folded_words(text: str) -> tuple[str, ...]:
    return words(text.casefold())


def plain(text: str) -> str:
    """Lower case without accents, for loose comparisons."""
    bare = regex.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=256)
def size(text: str) -> float:
    """About how many characters the text would take in English."""
    length = len(" ".join(text.split()))
    if text.isascii():
        return length
    return length + sum(extra * len(script.findall(text)) for script, extra in _DENSE)


def length_ratio(pair: Pair) -> float:
    """The translation's length over the length to expect of it."""
    expected = size(pair.source.prose) * _wordiness(pair.target_lang) / _wordiness(pair.source_lang)
    return (size(pair.target.prose) + 1) / (expected + 1)


def length_surprise(pair: Pair) -> float:
    """The length ratio in rough standard deviations, which are wider for short text."""
    deviation = math.sqrt(0.015 + 1.5 / (size(pair.source.prose) + 1))
    return math.log(length_ratio(pair)) / deviation


def count_sentences(text: str) -> int:
    return len(_SENTENCE_END.findall(text)) + 1


def _wordiness(language: Language) -> float:
    return 1.12 if language.code in _WORDY else 0.85 if language.code == "ar" else 1.0
