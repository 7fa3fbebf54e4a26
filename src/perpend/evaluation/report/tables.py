"""A comparison as tables, and tables as plain text."""

from collections.abc import Iterator, Mapping

from rich.cells import cell_len

from perpend.evaluation.results import (
    Cell,
    ComparisonData,
    ExperimentResult,
    SystemResult,
    Table,
    interval_text,
)


def cell_text(cell: Cell) -> str:
    if cell is None:
        return "–"
    if isinstance(cell, float):
        return f"{cell:.3f}" if 0 < abs(cell) < 0.1 else f"{cell:,.2f}"
    return f"{cell:,}" if isinstance(cell, int) else cell


def scores_table(comparison: ComparisonData) -> Table:
    metrics = [f"{m} ↓" if m in comparison.lower_is_better else m for m in comparison.signatures]
    columns = ["System", *metrics, "Calls", "Tokens", "Seconds", "Failed"]
    rows: list[list[Cell]] = []
    for system in comparison.systems:
        cost = system.cost
        tokens = None if cost.tokens is None else round(cost.tokens)
        rows.append(
            [system.name, *system.scores.values(), cost.calls, tokens, cost.seconds, system.failed]
        )
    if any(system.published for system in comparison.systems):
        columns.append("Published")
        for row, system in zip(rows, comparison.systems, strict=True):
            row.append(
                "; ".join(_published_text(*each) for each in system.published.items()) or None
            )
    return Table("Scores and cost for a row", columns, rows)


def differences_table(comparison: ComparisonData) -> Table:
    systems = {system.name: system for system in comparison.systems}
    rows: list[list[Cell]] = []
    for system in comparison.systems:
        for against in dict.fromkeys(each.against for each in system.differences):
            own = (each for each in system.differences if each.against == against)
            tests = [interval_text(each, each.p_value) for each in own]
            rows.append([system.name, against, *tests, *_ratios(system, systems[against])])
    columns = ["System", "Against", *comparison.signatures, "Calls ×", "Tokens ×", "Time ×"]
    return Table("Differences: 95% paired bootstrap interval, paired t-test", columns, rows)


def reasons(comparison: ComparisonData) -> dict[str, str]:
    """Return each reason once, with all that it kept from running."""
    missing = comparison.not_run
    return {
        why: "; ".join(name for name in missing if missing[name] == why) for why in missing.values()
    }


def heading(comparison: ComparisonData) -> str:
    return " on ".join(filter(None, (comparison.model, comparison.data)))


def findings_text(findings: ExperimentResult) -> str:
    parts = (*map(comparison_text, findings.comparisons), *map(table_text, findings.analyses))
    return "\n\n".join((f"# {findings.title}", *parts))


def comparison_text(comparison: ComparisonData) -> str:
    about = f" ({comparison.about})" if comparison.about else ""
    tables = (scores_table(comparison), differences_table(comparison), *comparison.analyses)
    missing = (f"Not run: {names}. {why}" for why, names in reasons(comparison).items())
    remarks = "\n".join((*comparison.notes, *missing))
    parts = (
        f"## {heading(comparison)}{about}",
        *(table_text(t) for t in tables if t.rows),
        remarks,
    )
    return "\n\n".join(filter(None, parts))


def table_text(table: Table) -> str:
    if not table.rows:
        return f"Not run: {table.title}. {table.note}"
    return "\n".join(filter(None, (table.title, *_align_columns(table), table.note)))


def numeric_columns(table: Table) -> list[bool]:
    return [
        not any(isinstance(cell, str) for cell in column)
        for column in zip(*table.rows, strict=True)
    ]


def _align_columns(table: Table) -> Iterator[str]:
    lines = [table.columns, *([cell_text(cell) for cell in row] for row in table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = numeric_columns(table)
    for line in lines:
        gaps = (" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True))
        cells = zip(line, gaps, numeric, strict=True)
        yield "  ".join(gap + text if right else text + gap for text, gap, right in cells).rstrip()


def _published_text(origin: str, figures: Mapping[str, float]) -> str:
    return f"{', '.join(f'{name} {value}' for name, value in figures.items())} ({origin})"


def _ratios(system: SystemResult, other: SystemResult) -> Iterator[float | None]:
    for name in ("calls", "tokens", "seconds"):
        ours, theirs = getattr(system.cost, name), getattr(other.cost, name)
        yield ours / theirs if ours is not None and theirs else None
