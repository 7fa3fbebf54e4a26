"""`perpend bench`: run experiment files and write a report."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perpend import __version__
from perpend.cli import flags
from perpend.cli.flags import flag
from perpend.errors import InputError, SetupError

if TYPE_CHECKING:
    from perpend.evaluation.experiment import Experiment
    from perpend.evaluation.results import ExperimentResult

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("names", nargs=-1, metavar="[EXPERIMENT]...")
@flag("--list", "listing", text="List the shipped experiments.")
@click.option(
    "-o", "--output", type=_FOLDER, default="bench-report", show_default=True, metavar="FOLDER",
    help="Where report.html and report.json go.",
)  # fmt: skip
@flag("--data", "folder", type=_FOLDER, metavar="FOLDER", text="The data folder. Default: ./data.")
@flag("--file", "files", metavar="SLOT=PATH", multiple=True, text="A local file, as samsum=PATH.")
@flag("--on", metavar="SET[,SET]", multiple=True, text="Run on these data sets instead.")
@flag("--rows", metavar="N", type=click.IntRange(1), text="Use N evenly spaced rows of each set.")
@flag("--metric", metavar="NAME[,NAME]", multiple=True, text="Score by these metrics instead.")
@flag("--select", metavar="X[,X]", multiple=True, text="Use these selectors instead.")
@flags.MODEL
@flag("-q", "--quiet", text="No progress.")
def bench(names: tuple[str, ...], listing: bool, output: Path, quiet: bool, **values: Any) -> int:
    """Compare strategies on data sets, with intervals and cost, and write a report.

    EXPERIMENT is a TOML file, a shipped experiment, or a family of them: dtg, maps, recorded or
    small. The same command resumes a run that was stopped.
    """
    from perpend.api.blocking import block
    from perpend.cli.messages import count, printable, say
    from perpend.evaluation.report import tables, write_report
    from perpend.evaluation.runner import Runner
    from perpend.settings import split_settings

    if listing:
        return _list()
    if not names:
        raise InputError("No experiment is named.", "See `perpend bench --list`.")
    setup, changes = split_settings(flags.given(values))
    experiments = _load(names, setup.get("model"), **changes)
    output.mkdir(parents=True, exist_ok=True)
    runner = Runner(setup, (lambda message: None) if quiet else say)
    try:
        block(lambda: runner.run(experiments))
    finally:
        if any(findings.ran for findings in runner.findings):
            page = write_report(runner.findings, output, __version__)
            click.echo(printable("\n\n".join(map(tables.findings_text, runner.findings))))
            spent, cost = runner.budget.spent, runner.budget.cost
            money = f", ${cost:.2f}" if cost else ""
            say(f"{count(spent.calls, 'new call')}, {count(spent.tokens, 'token')}{money}.")
            say(f"Wrote {page} and {page.with_suffix('.json').name}.")
    return _status(runner.findings)


def _load(
    names: Iterable[str],
    model: str | None,
    folder: Path = Path("data"),
    files: Iterable[str] = (),
    on: Iterable[str] = (),
    metric: Iterable[str] = (),
    select: Iterable[str] = (),
    rows: int | None = None,
) -> "list[Experiment]":
    from perpend.evaluation.experiment import Overrides, find, load_experiment

    slots = [_slot(each) for each in files]
    models = [model] if model else []
    changes = Overrides(folder, slots, _items(on), models, _items(metric), _items(select), rows)
    paths = dict.fromkeys(path for name in names for path in find(name))
    experiments = [load_experiment(path, changes) for path in paths]
    known = {slot.lower() for experiment in experiments for slot in experiment.slots}
    for slot in {slot.lower() for slot, _ in slots} - known:
        sets = sorted(name for name in known if name.rpartition(".")[0] not in known)
        raise InputError(f"There is no slot {slot!r:.60} here.", f"Choose from: {', '.join(sets)}.")
    return experiments


def _slot(typed: str) -> tuple[str, Path]:
    slot, _, name = typed.partition("=")
    if not (name and (path := Path(name).expanduser()).is_file()):
        raise InputError(f"--file {typed[:200]} names no file.", "Write --file SLOT=PATH.")
    return slot.strip(), path


def _items(values: Iterable[str]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _list() -> int:
    from perpend.evaluation.experiment import Overrides, load_experiment, shipped_experiments

    known = shipped_experiments()
    for name, path in known.items():
        click.echo(f"{name:<{max(map(len, known))}}  {load_experiment(path, Overrides()).title}")
    click.echo(f"\nTo change one, copy it from {path.parent}", err=True)
    return 0


def _status(findings: "list[ExperimentResult]") -> int:
    comparisons = [comparison for each in findings for comparison in each.comparisons]
    if not any(each.ran for each in findings):
        reasons = [why for comparison in comparisons for why in comparison.not_run.values()]
        reasons += [table.note for each in findings for table in each.analyses]
        raise SetupError("Nothing could run.", "\n".join(dict.fromkeys(reasons)))
    return int(any(system.failed for each in comparisons for system in each.systems))
