"""`perpend.Comparison`: results that show themselves at a prompt, in a notebook and in pandas."""

from perpend.evaluation.report import fragment
from perpend.evaluation.report.tables import comparison_text
from perpend.evaluation.results import Cell, ComparisonData


class Comparison(ComparisonData):
    """The systems of an experiment on one data set and one model."""

    def records(self) -> list[dict[str, Cell]]:
        """Return one flat mapping for each system, as `pandas.DataFrame` takes them."""
        records = []
        for system in self.systems:
            record: dict[str, Cell] = {"system": system.name, **system.scores}
            for each in reversed(system.differences):  # The first opponent is the one that stays.
                record["against"] = each.against
                for part in ("difference", "low", "high", "p_value"):
                    record[f"{each.metric} {part}"] = getattr(each, part)
            cost = system.cost
            spent = {"calls": cost.calls, "tokens": cost.tokens, "seconds": cost.seconds}
            records.append(record | spent | {"failed": system.failed})
        return records

    def __repr__(self) -> str:
        return comparison_text(self)

    def _repr_html_(self) -> str:
        return fragment(self)
