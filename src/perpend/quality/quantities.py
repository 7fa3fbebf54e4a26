"""Finds a number that kept its digits in a translation, and changed its sign or unit."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

# Units as words, by their symbols. Any other word may be a sound translation of any unit.
_SPELLED = {
    "km": "[kc]h?il[oó]m",
    "mi": r"miles?\b|meile|mph",
    "mg": "mill?igr",
    "kg": "[kc]h?ilogr",
    "g": r"gramm?(?:[eio]?[sn]?)\b",
    "lb": r"lbs\b",
}
_SYMBOL = r"°\s?[CF]|[kKMGT](?:i?B|b|Wh?|Hz)|[kcmµμ]?[gmlL]|m?[WV]|Hz|ms|lb|oz|ft"
_QUANTITY = re.compile(
    r"(?P<minus>(?<![^\s(])(?<!\d\s)[-−–])?(?P<digits>\d{1,24}(?:[.,]\d{1,24}){0,8})"
    rf"(?:\s?(?:(?P<symbol>{_SYMBOL})(?![a-zA-ZÀ-ɏ'’-])|(?i:"
    + "|".join(f"(?P<{symbol}>{word})" for symbol, word in _SPELLED.items())
    + r")\w*))?"
)
_BELOW_ZERO = re.compile(
    r"minus|moins|menos?\b|n[eé]gati|below|unter|sous|bajo|sotto|мину|ниже|[零负負]|マイナス|"
    r"氷点下|영하|마이너스|\d-(?!\w)|\w[-−]\d",
    re.I,
)


class _Quantity(NamedTuple):
    text: str
    negative: bool
    unit: str


def changed_quantities(source: str, target: str) -> Iterator[tuple[str, str]]:
    """Yield each quantity whose sign or unit changed, as source and translation write it."""
    theirs = _by_digits(target)
    for digits, own in _by_digits(source).items():
        for was in own if digits in theirs else ():
            if all(_differ(was, now, source, target) for now in theirs[digits]):
                yield was.text, theirs[digits][0].text


def _differ(was: _Quantity, now: _Quantity, source: str, target: str) -> bool:
    if was.unit and now.unit and was.unit != now.unit:
        return True
    unsigned = target if was.negative else source
    return was.negative != now.negative and not _BELOW_ZERO.search(unsigned)


def _by_digits(text: str) -> dict[str, list[_Quantity]]:
    found = defaultdict(list)
    for each in _QUANTITY.finditer(text):
        unit = each["symbol"] or next((symbol for symbol in _SPELLED if each[symbol]), "")
        unit = unit.translate(str.maketrans("KLμ", "klµ", " "))
        quantity = _Quantity(each[0], bool(each["minus"]), unit)
        found[re.sub(r"\D", "", each["digits"])].append(quantity)
    return found
