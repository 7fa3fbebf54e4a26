"""Which plural forms a translation needs, and which of the source's forms each is made from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from perpend.languages import PLURAL_CATEGORIES, Language
from perpend.masks import Masked

# Enough to meet every CLDR category. The most telling examples come first.
COUNTS = (*range(1, 201), 0, 1_000_000)


@dataclass(frozen=True, slots=True)
class Form:
    name: str
    """A CLDR category, or an exact count such as `=0`."""
    model: str
    """The name of the source's form to translate."""
    note: str

    @property
    def category(self) -> str:
        return self.name if self.name in PLURAL_CATEGORIES else "other"


def forms(
    source: Mapping[str, Masked],
    translated: Collection[str],
    language: Language | None,
    *,
    ordinal: bool = False,
    keep_zero: bool = True,
) -> list[Form]:
    """Return the language's forms, the source's exact counts, and any more that are `translated`.

    Most libraries use a `zero` form for 0 in any language, hence `keep_zero`.
    """
    counts = _counts(language, ordinal) if language else {}
    exact = [name for name in source if name not in PLURAL_CATEGORIES]
    wanted = {*(counts or source), *translated, *({"zero"} & {*source} if keep_zero else ())}
    # A translator who wrote `=1` needs no `one` where that means 1 alone.
    wanted -= {
        name
        for name, numbers in counts.items()
        if name not in translated and all(f"={n}" in translated for n in numbers)
    }
    names = [*exact, *(name for name in translated if name not in PLURAL_CATEGORIES)]
    names = [*dict.fromkeys(names), *(name for name in PLURAL_CATEGORIES if name in wanted)]
    return [
        Form(name, _model(name, source, counts), describe(name, counts.get(name, ()), ordinal))
        for name in (source if {*names} == {*source} else names)
    ]


def describe(name: str, counts: Sequence[float], ordinal: bool = False) -> str:
    """Return the note that tells a model which form is wanted."""
    if name.startswith("=") or (name == "zero" and not counts):
        return f"Plural form for a count of exactly {name.removeprefix('=').replace('zero', '0')}."
    examples = f", as for a count of {' or '.join(map(str, counts[:2]))}" if counts else ""
    return f'{"Ordinal" if ordinal else "Plural"} form "{name}"{examples}.'


def singular_serves(singular: Masked, plural: Masked, counts: Sequence[float]) -> bool:
    """Return whether `an hour` can be the model of a form. It cannot where that also covers 21."""
    shown = {mask.value for mask in singular.masks}
    return max(counts, default=1) < 2 or all(mask.value in shown for mask in plural.masks)


def _model(name: str, source: Mapping[str, Masked], counts: Mapping[str, list[float]]) -> str:
    if name != "one":
        return name if name in source else "other"
    singular = next((each for each in ("one", "=1") if each in source), "other")
    serves = singular_serves(source[singular], source["other"], counts.get("one", ()))
    return singular if serves else "other"


@cache
def _counts(language: Language, ordinal: bool) -> dict[str, list[float]]:
    """Example counts by category. Fractions appear only where no whole number does."""
    if not language.locale:
        return {"other": [1, 2]} if ordinal else {"one": [1], "other": [2, 3]}
    rule = language.locale.ordinal_form if ordinal else language.locale.plural_form
    counts: dict[str, list[float]] = {}
    for count in COUNTS:
        counts.setdefault(rule(count), []).append(count)
    for name in (*rule.tags, "other"):
        counts.setdefault(name, [n for n in (1.5, 0.1) if rule(n) == name] or [1.5])
    return counts
