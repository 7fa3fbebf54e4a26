"""The report: JSON with everything, and one HTML page that needs no other file and no script."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from perpend.evaluation.report import plots, tables
from perpend.evaluation.results import ComparedRow, ComparisonData, ExperimentResult
from perpend.system.storage import write_bytes
from perpend.text.diffs import Change, word_diff

FORMAT = 1
MOST_SEGMENTS = 100


def write_report(findings: Sequence[ExperimentResult], folder: Path, version: str) -> Path:
    """Write `report.json` and `report.html`, stamped with `version`. Returns the page's path."""
    data = {"format": FORMAT, "perpend": version, "experiments": list(map(asdict, findings))}
    page = _templates().get_template("page.html.j2").render(experiments=findings, version=version)
    write_bytes(
        folder / "report.json", json.dumps(data, ensure_ascii=False).encode(errors="replace")
    )
    write_bytes(folder / "report.html", page.encode(errors="replace"))
    return folder / "report.html"


def fragment(comparison: ComparisonData) -> str:
    """Return the tables alone, in a notebook's own style."""
    return (
        _templates()
        .from_string('{% from "parts.html.j2" import summary %}{{ summary(comparison) }}')
        .render(comparison=comparison)
    )


def shown_segments(comparison: ComparisonData) -> list[ComparedRow]:
    """Return the segments on which the systems' scores differ most, in their order."""
    ranked = sorted(
        comparison.segments, key=lambda s: min(s.scores.values()) - max(s.scores.values())
    )
    return sorted(ranked[:MOST_SEGMENTS], key=lambda line: line.id)


def variants(line: ComparedRow) -> list[tuple[list[str], float, list[tuple[Change, str]]]]:
    """Return who wrote each distinct output, its score, and how it differs from the first."""
    writers: dict[str, list[str]] = {}
    for name, text in line.outputs.items():
        writers.setdefault(text, []).append(name)
    first = next(iter(writers))
    return [
        (names, line.scores[names[0]], word_diff(first, text)) for text, names in writers.items()
    ]


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        tables=tables, plots=plots, shown_segments=shown_segments, variants=variants
    )
    return environment
