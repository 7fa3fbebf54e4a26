"""`perpend score`: metrics for a file of outputs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perpend.cli import flags
from perpend.errors import InputError

if TYPE_CHECKING:
    from perpend.evaluation.metrics import Score

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("output", type=_FILE)
@click.option(
    "--ref", "refs", type=_FILE, multiple=True, metavar="FILE", help="References. May be repeated."
)
@click.option(
    "--source", type=_FILE, metavar="FILE", help="Sources, for the metrics that read them."
)
@click.option(
    "--metric",
    "metrics",
    required=True,
    multiple=True,
    metavar="NAME[,NAME]",
    help="bleu, bleu-3, bleu-4, chrf, ter, rouge-1, rouge-2, rouge-l or sari. "
    "With the neural extra: comet, bleurt, comet-qe or metricx. With a model: judge.",
)
@click.option("--to", metavar="LANG", help="The language of OUTPUT. It chooses the tokenizer.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@flags.flag("--against", type=_FILE, metavar="FILE", text="For judge: the other system's outputs.")
@flags.flag("--task", metavar="TASK", text="For judge: what the systems did. Default: translate.")
@flags.flag("--style", metavar="STYLE", text="For judge: the style that restyle asked for.")
@flags.flag("--from", "language", metavar="LANG", text="For judge: the language of the sources.")
@flags.MODEL
def score(
    output: Path,
    refs: tuple[Path, ...],
    source: Path | None,
    metrics: tuple[str, ...],
    to: str | None,
    as_json: bool,
    against: Path | None,
    **judging: Any,
) -> None:
    """Score OUTPUT against references. Each file holds one segment per line."""
    from perpend.evaluation import metrics as scoring

    names = [name.strip() for name in ",".join(metrics).split(",") if name.strip()] or [""]
    judged = [name for name in names if name.lower() == "judge"]
    if bool(judged) != bool(against) or (judged and not source):
        raise InputError(
            "The judge compares two systems on their sources.",
            hint="Give --metric judge, --against FILE and --source FILE together.",
        )
    for name in names:
        if name not in judged:
            scoring.check_metric(name, sources=source is not None, references=bool(refs))
    rows = _read_side_by_side([output, *refs, *filter(None, (against, source))])
    outputs = [row[0] for row in rows]
    references = [row[1 : 1 + len(refs)] for row in rows]
    sources = [row[-1] for row in rows] if source else None
    if refs and not any(text.strip() for row in references for text in row):
        raise InputError(f"{refs[0]} holds no references.", hint="Check the path.")
    found = {
        name: _judge(rows, to, **flags.given(judging))
        if name in judged
        else scoring.score(outputs, references, name, sources=sources, lang=to)
        for name in names
    }
    if as_json:
        fields = {name: {"score": s.score, "signature": s.signature} for name, s in found.items()}
        click.echo(json.dumps(fields))
        return
    for name, result in found.items():
        click.echo(f"{name:<{max(map(len, names))}}  {result.score:6.2f}  {result.signature}")


def _judge(
    lines: Sequence[tuple[str, ...]],
    to: str | None,
    task: str = "translate",
    style: str = "",
    language: str | None = None,
    **setup: Any,
) -> "Score":
    """Each line starts with the output, and ends with its rival and its source."""
    from contextlib import aclosing

    from perpend.api.blocking import block
    from perpend.cli.messages import say
    from perpend.engine.services import Services
    from perpend.evaluation.datasets import DataRow, languages
    from perpend.evaluation.judge import Judgment, PairwiseJudge
    from perpend.settings import Setup, build

    if not lines:
        raise InputError("There is nothing to score.", hint="Give at least one output.")
    rows = [DataRow(at, line[-1], line[:1], style) for at, line in enumerate(lines)]

    async def work() -> Judgment:
        async with aclosing(Services(build(Setup, setup), say)) as services:
            judge = PairwiseJudge(services, task, *languages(rows, task, language, to))
            return await judge(rows, [line[0] for line in lines], [line[-2] for line in lines])

    judgment = block(work)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in judgment.counts.items())
    say(f"Judged: {counts}. Above 50: {judgment.lead}.")
    return judgment.score


def _read_side_by_side(paths: list[Path]) -> list[tuple[str, ...]]:
    """The files side by side, without the lines that are blank in all of them."""
    from perpend.system.storage import read_text, split_lines

    files = [split_lines(read_text(path)) for path in paths]
    # Surplus blank lines at the end of a file are not rows.
    shortest = min(map(len, files))
    if any(line.strip() for lines in files for line in lines[shortest:]):
        counts = (f"{path} has {len(lines)}" for path, lines in zip(paths, files, strict=True))
        raise InputError(
            f"The files differ in their number of lines: {', '.join(counts)}.",
            hint="Each needs one line per segment, in the same order.",
        )
    return [row for row in zip(*files, strict=False) if any(map(str.strip, row))]
