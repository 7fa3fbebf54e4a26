"""The papers' own figures, for the data sets on which they were measured."""

import tomllib
from pathlib import Path

from perpend.evaluation.datasets import DataSet
from perpend.models.base import Model

Figures = dict[str, dict[str, dict[str, float]]]
"""By system, then by model and table, then by metric."""


def published_figures(data: DataSet, model: Model) -> Figures:
    """Return the figures for a whole set, and none for a part of it.

    Beside a recording, only those of its own model are given.
    """
    known = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))
    figures: Figures = {}
    size = known["rows"].get(data.name, data.size if data.official else None)
    if not len(data.rows) == data.size == size:
        return figures
    for table in known["table"]:
        if model.recorded and table["model"] not in Path(model.name).name:
            continue
        rows = table["sets"].get(data.name, ())
        for system, values in zip(table["systems"], rows, strict=False):
            if values:
                origin = f"{table['model']}, {table['source']}"
                figures.setdefault(system, {})[origin] = dict(
                    zip(table["metrics"], values, strict=True)
                )
    return figures
