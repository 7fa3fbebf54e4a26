"""Reads the names of languages in paths."""

import re
from collections.abc import Iterator
from functools import cache

from babel.core import get_global, parse_locale

from perpend.languages import Language, find_language

SLOT = "{}"
"""Stands in a path's pattern where a language's name does."""

_START = re.compile(r"(?<![^/._-])[A-Za-z]")
_NAME = re.compile(
    r"""b\+[\w+]+
      | (?:[a-z]{2,3}|[A-Z]{2}) (?:[-_][A-Za-z0-9]{2,4}){0,2} (?:@[a-z]+)?
      | [a-z]{2,3} [-_][A-Z][a-z]{3} [-_][a-z]{5,8}
      | [A-Za-z][a-z]{3,}""",
    re.VERBOSE,
)
_MADE_UP_REGION = re.compile(r"([a-z]{2})[-_]r?[A-Z]{2}|([a-z]{3})[-_](?=[A-Z])(?i:\2)")
_END = re.compile(r"[/._-]")
_LONGEST_NAME = 20


def readings(path: str) -> Iterator[tuple[str, str]]:
    """Yield each way to take a language's name out of a path: the pattern, and that name."""
    for start in (found.start() for found in _START.finditer(path)):
        for end in (found.start() for found in _END.finditer(path, start, start + _LONGEST_NAME)):
            if named_language(name := path[start:end]) or named_country(name):
                pattern = f"{path[:start]}{SLOT}{path[end:]}"
                yield pattern, name
                # As in `de/app.de.json`.
                again = re.sub(rf"(?<![^/._-]){re.escape(name)}(?=[/._-])", SLOT, pattern)
                if again != pattern:
                    yield again, name


@cache
def named_language(name: str) -> Language | None:
    """Return the language of a code such as `pt_BR`, `zh-rTW` or `sr@latin`, or of `german`."""
    if not _NAME.fullmatch(name):
        return None
    lang = find_language(name) or find_language(name.replace("@", "-"))
    if not lang and (made_up := _MADE_UP_REGION.fullmatch(name)):  # `el_EL` or `kab-KAB`.
        lang = find_language(made_up[1] or made_up[2])
    first = re.split(r"[-_@]", name.removeprefix("b+").replace("+", "-"))[0].lower()
    # `src` and `per` are old codes for languages too, but far likelier to be words.
    if lang and len(first) > 2 and first != lang.code:
        return lang if lang.locale and first == lang.name.lower() and len(first) > 3 else None
    return lang


@cache
def named_country(name: str) -> Language | None:
    """Return the language that people mean by a country's code, such as `cn`, `jp` or `br`."""
    likely = get_global("likely_subtags").get(f"und_{name.upper()}") if len(name) == 2 else None
    if not likely:
        return None
    code = parse_locale(likely)[0]
    return find_language(f"{code}-{name}" if code in ("zh", "pt") and code != name else code)


def without_name(pattern: str) -> str:
    """Return the path that has no language in it: `values/a.xml` for `values-{}/a.xml`."""
    return re.sub(r"[._-]\{\}|\{\}[/._-]", "", pattern.replace("{}.lproj", "Base.lproj"))


def in_full(lang: Language) -> tuple[str, str, str]:
    """Return its code, script and region, given or likely. So `de` and `de-DE` come out equal."""
    likely = get_global("likely_subtags")
    full = likely.get(f"{lang.code}_{lang.script}") or likely.get(lang.code)
    return lang.code, lang.script, lang.region or (full and parse_locale(full)[1]) or ""
