"""Porter's stemmer (Program 14.3, 1980), for words of a-z and 0-9 that have four or more.

Published ROUGE figures come from NLTK's variant, so its departures from the paper are followed.
"""

from functools import lru_cache


def _table(pairs: str) -> dict[str, str]:
    return {old: new for old, _, new in (pair.partition(">") for pair in pairs.split())}


_IRREGULAR = _table(
    "skies>sky dying>die lying>lie tying>tie news>news inning>inning innings>inning "
    "outing>outing outings>outing canning>canning cannings>canning howe>howe "
    "proceed>proceed exceed>exceed succeed>succeed"
)
_DOUBLE_SUFFIXES = _table(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e ousli>ous "
    "ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al "
    "iviti>ive biliti>ble fulli>ful"
)
_LIGHT_SUFFIXES = _table("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_LAST_SUFFIXES = _table(
    "al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize"
)


@lru_cache(2**16)
def stem(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    word = _without_ed_or_ing(_singular(word))
    if word.endswith("y") and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    if word.endswith("alli") and _measure(word[:-4]):
        word = word[:-2]
    if word.endswith("logi") and _measure(word[:-3]):
        word = word[:-1]
    word = _replace_suffix(_replace_suffix(word, _DOUBLE_SUFFIXES, 1), _LIGHT_SUFFIXES, 1)
    word = _replace_suffix(
        word, {"ion": ""} if word.endswith(("sion", "tion")) else _LAST_SUFFIXES, 2
    )
    if word.endswith("e") and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _singular(word: str) -> str:
    if word.endswith(("sses", "ies")) and word[1:] != "ies":
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _without_ed_or_ing(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    base = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if base == word or "v" not in _shape(base):
        return word
    if base[-2:] == 2 * base[-1] and _shape(base)[-1] == "c":
        return base if base[-1] in "lsz" else base[:-1]
    return base + "e" if base.endswith(("at", "bl", "iz")) or _is_short(base) else base


def _replace_suffix(word: str, suffixes: dict[str, str], least_measure: int) -> str:
    """Return the word with its longest listed suffix replaced, if enough of it is left."""
    suffix = max(filter(word.endswith, suffixes), key=len, default="")
    base = word.removesuffix(suffix)
    return base + suffixes[suffix] if suffix and _measure(base) >= least_measure else word


def _shape(word: str) -> str:
    """Return `v` for each vowel and `c` for each consonant. A y after a consonant is a vowel."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def _measure(word: str) -> int:
    """Return Porter's m: roughly the number of syllables."""
    return _shape(word).count("vc")


def _is_short(word: str) -> bool:
    """Return whether the word is one short syllable, such as `hop`."""
    shape = _shape(word)
    return shape == "vc" or (_measure(word) == 1 and shape[-3:] == "cvc" and word[-1] not in "wxy")
