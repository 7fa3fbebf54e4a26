"""What an experiment found. `report.json` is these values, field for field."""

from dataclasses import dataclass, field
from typing import Any, Literal

from perpend.evaluation.significance import Interval

Cell = str | int | float | None


@dataclass(frozen=True)
class Plot:
    """Named series of points. For `bars`, x is a bar's label and the series are stacked."""

    kind: Literal["lines", "bars"]
    x: str
    y: str
    series: dict[str, list[tuple[Any, float]]]


@dataclass(frozen=True)
class Table:
    """A table of a report. Without rows, its analysis could not run, and its note says why."""

    title: str
    columns: list[str] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    note: str = ""
    plots: list[Plot] = field(default_factory=list)


@dataclass(frozen=True)
class Difference:
    """A system's score minus another's: its 95% bootstrap interval, and the paired t-test."""

    against: str
    metric: str
    difference: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Cost:
    """A system's mean cost per row, as first paid. None is unknown, as for a recording."""

    calls: float
    input_tokens: float | None
    output_tokens: float | None
    seconds: float | None

    @property
    def tokens(self) -> float | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class SystemResult:
    """How one system did."""

    name: str
    scores: dict[str, float]
    differences: list[Difference]
    cost: Cost
    failed: int
    """Rows without an output. They are scored as empty."""
    published: dict[str, dict[str, float]]
    """A paper's figures for this system on this data set, by model and table."""


@dataclass(frozen=True)
class ComparedRow:
    """One row of the data, and what each system made of it."""

    id: int
    source: str
    references: tuple[str, ...]
    outputs: dict[str, str]
    scores: dict[str, float]
    """By the first metric."""


@dataclass
class ComparisonData:
    """The systems of an experiment on one data set and one model."""

    data: str
    model: str
    about: str = ""
    signatures: dict[str, str] = field(default_factory=dict)
    lower_is_better: list[str] = field(default_factory=list)
    systems: list[SystemResult] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)
    """The reason for each system, metric or data set that is missing."""
    notes: list[str] = field(default_factory=list)
    analyses: list[Table] = field(default_factory=list)
    segments: list[ComparedRow] = field(default_factory=list)


@dataclass
class ExperimentResult:
    """One experiment's part of a report."""

    name: str
    title: str
    about: str
    comparisons: list[ComparisonData] = field(default_factory=list)
    analyses: list[Table] = field(default_factory=list)
    """Those that read people's judgments, and so belong to no data set or model."""

    @property
    def ran(self) -> bool:
        return any(c.systems for c in self.comparisons) or any(t.rows for t in self.analyses)


def interval_text(gap: Interval | Difference, p_value: float) -> str:
    """Return a text such as `+0.52 [0.10, 0.95] p=0.013`."""
    chance = "p<0.001" if p_value < 0.001 else f"p={p_value:.3f}"
    return f"{gap.difference:+.2f} [{gap.low:.2f}, {gap.high:.2f}] {chance}"
