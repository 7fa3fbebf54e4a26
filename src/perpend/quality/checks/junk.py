"""Tells what is no text in any language from a translation, for the check `leak`."""

import re

from perpend.quality.base import Pair
from perpend.quality.numerals import spelled_values
from perpend.quality.text import folded_words
from perpend.types import Finding

_SYNTAX = re.compile(
    r"<\|[^|<>\s]{1,40}\|>|<(?:start|end)_of_turn>|\[/?INST\]|\[object \w+\]|```|"
    r'\A\s*\{\s*"[^"\n]{1,40}"\s*:'
)
_NO_VALUE = re.compile(r"\W*(?:null|nil|none|nan|undefined|n/a|todo|tbd|string|value)\W*", re.I)
# "Zero" is `Null` in German, and "Not available" may well become `N/A`.
_MEANS_NO_VALUE = re.compile(
    r"\b(?:no|not|non\w*|nul+\w*|nil|nan|n/a|zero|un\w+|to.?do|tbd|tasks?|strings?|values?)\b", re.I
)
_KEY_MASH = re.compile(r"asdf|sdfg|qwer|zxcv|yxcv|hjkl|(.)\1{4}|\A[bcdfghjkmnpqstvwxz]{4,}\Z")
_FILLER = re.compile(r"lorem ipsum|dolor sit amet|consectetur adipi|sed ut perspiciatis", re.I)


def junk(pair: Pair) -> Finding | None:
    """Return a finding if the reply is a program's syntax, an empty value or random letters."""
    source, target = pair.source.shown, pair.target.shown
    if (syntax := _SYNTAX.search(target)) and not _SYNTAX.search(source):
        return Finding("leak", "critical", "It holds the syntax of a reply.", syntax[0])
    if source.strip() == target.strip() or not pair.source.has_words:
        return None
    may_mean_it = len(source.split()) <= 2 and (
        pair.source_lang.code != "en" or _MEANS_NO_VALUE.search(source)
    )
    if (
        (_NO_VALUE.fullmatch(target) and not may_mean_it)
        or (is_filler(target) and not is_filler(source))
        or _is_stray_number(pair)
        or (_is_key_mash(pair.target.prose) and not _is_key_mash(pair.source.prose))
    ):
        return Finding("leak", "major", "It does not look like a translation.", target[:30])
    return None


def is_filler(text: str) -> bool:
    """Return whether the text has the mock Latin that designers fill pages with."""
    return bool(_FILLER.search(text))


def _is_stray_number(pair: Pair) -> bool:
    """Return whether the reply is only digits, such as a piece's number, that the source lacks."""
    source, target = pair.source.prose, pair.target.text.strip(" .:")
    return target.isdecimal() and not re.search(r"\d", source) and not spelled_values(source)


def _is_key_mash(text: str) -> bool:
    found = [word for word in folded_words(text) if len(word) > 2]
    mashed = [word for word in found if word.isascii() and _KEY_MASH.search(word)]
    # One such word may be an abbreviation, unless it is all that there is, and long.
    return 2 * len(mashed) > len(found) and len("".join(mashed)) > 6
