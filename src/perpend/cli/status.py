"""`perpend status`: how far a project is translated, and what finishing would cost."""

import json
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from perpend.cli import flags
from perpend.cli.flags import flag
from perpend.errors import InputError

if TYPE_CHECKING:
    from perpend.cli.targets import Target


@click.command()
@flag("--to", metavar="LANG[,LANG]", multiple=True, text="Only these languages.")
@flag("--json", "as_json", text="Print one JSON object for each file and language.")
@flag("--model", metavar="M", text="The model that the cost is for. Default: the project's.")
@flags.settings("price")
@flags.CONFIG
def status(as_json: bool, config: str | None, **values: Any) -> int:
    """Show what is translated, flagged, outdated or missing, and what finishing would cost.

    It reads the files of perpend.toml, changes none of them, and needs no model.
    """
    from perpend.calls.cache import Cache, cache_path
    from perpend.cli.messages import complain, say
    from perpend.cli.project import NAME, load_project
    from perpend.cli.tallies import tally
    from perpend.cli.targets import find_targets

    project = load_project(config)
    if not project.files:
        raise InputError(f"There is no {NAME} with files here.", "Run `perpend init`.")
    rows, faults = [], 0
    with closing(Cache(cache_path(), say)) as cache:
        for target in find_targets((), project, flags.given(values)):
            try:
                counted = tally(target, cache if target.setup.cache else None)
                rows.append(_row(target, counted))
            except InputError as error:
                complain(error)
                faults += 1
    if as_json:
        print(*(json.dumps(row, ensure_ascii=False) for row in rows), sep="\n")
    else:
        _print_table(rows)
    return 2 if faults else 0


def _row(target: "Target", counted: dict[str, Any]) -> dict[str, Any]:
    from perpend.calls.prices import Price, price_of
    from perpend.types import Usage

    counts, usage = counted["counts"], Usage(**counted["usage"])
    given = None if target.setup.price is None else Price.parse(target.setup.price)
    price = price_of(target.setup.chain[0], given) if usage.calls else Price(0, 0, 0)
    return {
        "file": str(target.source),
        "output": str(target.output),
        "lang": target.label,
        "segments": sum(counts.values()),
        "translated": counts["person"] + counts["model"] + counts["flagged"],
        **counts,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost": price and price.of(usage),
        "problem": counted["problem"],
    }


def _print_table(rows: Sequence[dict[str, Any]]) -> None:
    from perpend.cli.messages import printable
    from perpend.sync.freshness import STATES

    total = {"output": "All", "lang": ""} | {s: sum(row[s] for row in rows) for s in STATES}
    table = [
        ["Output", "Language", *map(str.title, STATES)],
        *([r["output"], r["lang"], *(f"{r[s]:,}" for s in STATES)] for r in (*rows, total)),
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        aligned = (
            c.rjust(w) if at > 1 else c.ljust(w)
            for at, (c, w) in enumerate(zip(cells, widths, strict=True))
        )
        print(printable("  ".join(aligned)))
    for row in (row for row in rows if row["problem"]):
        print(printable(f"{row['output']}: {row['problem']} Exclude it, or use --overwrite."))
    tokens, costs = (
        sum(r["input_tokens"] + r["output_tokens"] for r in rows),
        [r["cost"] for r in rows],
    )
    if not tokens:
        print("Nothing is left for a model to do.")
    elif None in costs:
        print(f"To finish: about {tokens:,} tokens. --price IN,OUT gives their cost.")
    else:
        money = f"${sum(costs):.4f}" if sum(costs) else "no charge"
        print(f"To finish: about {tokens:,} tokens, at {money}.")
