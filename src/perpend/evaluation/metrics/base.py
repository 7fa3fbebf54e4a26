"""What a metric is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import regex

from perpend.evaluation.significance import Interval, paired_bootstrap, paired_t_test
from perpend.languages import Language

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[\p{{L}}\p{{M}}\p{{N}}--{_UNSPACED}]+", regex.V1)
"""In a script without spaces, each character is a word. Punctuation is none."""


@dataclass(frozen=True, slots=True)
class Corpus:
    """Rows to score. References or sources are empty only if the metric can do without."""

    outputs: Sequence[str]
    references: Sequence[Sequence[str]]
    sources: Sequence[str]
    lang: Language | None

    @property
    def nrefs(self) -> str:
        """The number of references a row, as a signature states it."""
        counts = {len(row) for row in self.references} or {0}
        return f"nrefs:{counts.pop() if len(counts) == 1 else 'var'}"


@dataclass(frozen=True, slots=True)
class Score:
    """A metric's value for one system. Scores compare only when their signatures are equal."""

    score: float
    signature: str
    segments: Sequence[float] = field(repr=False)
    """Each row's own score."""
    statistics: Sequence[Sequence[float]] = field(default=(), repr=False)
    """Each row's counts, where `score` is not the mean of `segments`."""
    from_totals: Callable[[Sequence[float]], float] | None = field(
        default=None, repr=False, compare=False
    )
    """Turns summed `statistics` into a score."""
    higher_is_better: bool = True

    def interval(self, baseline: "Score") -> Interval:
        """Return this score minus the baseline's on the same rows, by the paired bootstrap."""
        if self.from_totals is None:
            return paired_bootstrap(self.segments, baseline.segments)
        return paired_bootstrap(self.statistics, baseline.statistics, self.from_totals)

    def p_value(self, baseline: "Score") -> float:
        """Return the p-value of the paired t-test on the rows' own scores."""
        return paired_t_test(self.segments, baseline.segments)


def totals(statistics: Sequence[Sequence[float]]) -> list[float]:
    return [sum(column) for column in zip(*statistics, strict=True)]
