"""gettext's plural rules, as a `Plural-Forms` header states them."""

import gettext
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from perpend.formats.syntax import plurals
from perpend.languages import Language

_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_ENGLISH_RULE = "nplurals=2; plural=(n != 1);"


@dataclass(frozen=True)
class Rule:
    """A `Plural-Forms` header, with each form's name and example counts."""

    header: str
    forms: tuple[tuple[str, list[int]], ...]

    @property
    def everyday(self) -> list[list[int]]:
        return _counts_below_a_million(counts for _, counts in self.forms)

    @property
    def groups(self) -> list[list[int]]:
        """Which counts share a form, whatever the forms' order."""
        return sorted(self.everyday)


def cldr_groups(language: Language | None) -> list[list[int]]:
    """Which counts share a form in CLDR."""
    counts: dict[str, list[int]] = {}
    for count in plurals.COUNTS:
        counts.setdefault(_category([count], language), []).append(count)
    return sorted(_counts_below_a_million(counts.values()))


def _counts_below_a_million(forms: Iterable[list[int]]) -> list[list[int]]:
    """The forms' counts, without the form for millions that older rules lack."""
    return list(filter(None, ([n for n in counts if n < 1_000_000] for counts in forms)))


@cache
def usual_header(language: Language | None) -> str:
    """gettext's customary rule for a language, else one derived from CLDR."""
    from babel.messages.plurals import PLURALS
    from babel.plural import to_gettext

    if not language:
        return _ENGLISH_RULE
    if known := PLURALS.get(f"{language.code}_{language.region}") or PLURALS.get(language.code):
        return "nplurals={}; plural={};".format(*known)
    return to_gettext(language.locale.plural_form) if language.locale else _ENGLISH_RULE


def read_rule(header: str, language: Language | None) -> Rule | None:
    """Return the header's rule, or None if it does not work, as a template's `INTEGER` does not."""
    found = _RULE.search(header)
    with suppress(ValueError, ArithmeticError, LookupError, SyntaxError):
        if found:
            index_of = gettext.c2py(found[2].strip())
            counts: dict[int, list[int]] = {index: [] for index in range(int(found[1]))}
            for count in plurals.COUNTS:
                counts[index_of(count)].append(count)
            return Rule(header, tuple((_category(c, language), c) for c in counts.values()))
    return None


def _category(counts: list[int], language: Language | None) -> str:
    if counts and language and language.locale:
        return language.locale.plural_form(counts[0])
    return "one" if counts[:1] == [1] and 2 not in counts else "other"
