"""`perpend check` and `perpend select`: checks and selection for anyone's translations."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perpend.cli import flags
from perpend.cli.flags import flag
from perpend.cli.help import Grouped
from perpend.cli.reporting import Problem, report
from perpend.errors import InputError

if TYPE_CHECKING:
    from perpend import Verdict
    from perpend.cli.targets import Target

_ROWS_AT_ONCE = 2000
_LEVELS = {"critical": "error", "major": "warning", "minor": "notice"}


@click.command(cls=Grouped)
@click.argument("path", metavar="[SOURCE]", required=False, type=click.Path(readable=False))
@click.argument("translated", metavar="[TARGET]", required=False, type=click.Path(readable=False))
@flags.settings("source", "to", "format", "columns")
@flag("--qe", metavar="SCORER", text="Add to the risk: meaning, embed, comet-qe or metricx.")
@flags.settings("glossary", "reading_speed", "line_length", "skip_checks")
@flags.JSON
@flags.settings("keys", "exclude_keys")
@flags.FOR_CI
@flags.CONFIG
@flags.MODEL
def check(
    path: str | None, translated: str | None, as_json: bool, config: str | None, **values: Any
) -> int:
    """Check TARGET against SOURCE, and exit with 1 on a critical finding.

    A bilingual catalog (PO, XLIFF, xcstrings) needs no TARGET, and a project no SOURCE. Files of
    no known format are read as one segment a line.
    """
    from perpend.api.blocking import block
    from perpend.api.engine import Engine
    from perpend.cli.messages import count, printable, say
    from perpend.cli.project import load_project
    from perpend.cli.targets import files_to_check
    from perpend.cli.unused_flags import unused_flag_notes
    from perpend.settings import Setup, split_settings

    annotations, summary = values.pop("annotations"), values.pop("summary")
    qe, project = values.pop("qe") or "", load_project(config)
    models, options = split_settings(flags.given(values))
    files = files_to_check(path, translated, project, options)
    for note in unused_flag_notes(options, files):
        say(note)
    judged = "meaning" in qe.lower()
    if judged:
        project.only_setup().require_runnable(models)
    setup = project.setup(models) if judged else Setup(model="pseudo", cache=bool(qe))

    async def work() -> list[tuple["Target", "Verdict"]]:
        async with Engine(setup=setup, notify=say) as engine:
            return [
                (file, verdict)
                for file in files
                for verdict in await engine.check_file(
                    file.source, file.output, qe=qe, options=file.options
                )
            ]

    verdicts = block(work)
    for file, verdict in verdicts if as_json else sorted(verdicts, key=lambda each: -each[1].risk):
        name = str(file.output or file.source)
        if as_json:
            print(json.dumps({"file": name, **verdict.as_dict()}, ensure_ascii=False))
            continue
        lines = [f"{f.severity} {f.check}: {f.message}" for f in verdict.findings]
        for line in lines or ([f"risk {verdict.risk:.2f}"] if verdict.risk > 0.5 else []):
            print(printable(" ".join(f"{name}, segment {verdict.id}: {line}".splitlines())))
    found = Counter(finding.severity for _, verdict in verdicts for finding in verdict.findings)
    tally = ", ".join(f"{number} {severity}" for severity, number in sorted(found.items()))
    say(headline := f"{count(len(verdicts), 'segment')} checked: {tally or 'no findings'}.")
    if annotations or summary:
        report(list(_problems(verdicts)), headline, annotations=annotations, summary=summary)
    if judged:
        done = sum(verdict.reviewed for _, verdict in verdicts)
        say(f"{count(done, 'segment')} reviewed.")
    return int("critical" in found)


def _problems(verdicts: "list[tuple[Target, Verdict]]") -> Iterator[Problem]:
    """An entry that the output lacks is shown in the source."""
    from perpend.sync.line_numbers import line_finder

    finders = {}
    for file, verdict in (each for each in verdicts if each[1].findings):
        for path in filter(None, (file.output, file.source)):
            if path not in finders:
                finders[path] = line_finder(path, file.options)
            if (line := finders[path](verdict.id)) or verdict.text:
                break
        for each in verdict.findings:
            yield Problem(path, line, _LEVELS[each.severity], each.check, each.message)


@click.command()
@click.argument("path", metavar="ROWS.jsonl", type=click.Path(allow_dash=True, readable=False))
@flags.settings("source", "to", "select", "skip_checks", "faithful")
@flags.MODEL
def select(path: str, **values: Any) -> None:
    """Pick the best candidate of each row.

    A row is {"source": text, "candidates": [text, ...]}. For each, this prints
    {"pick": index, "scores": [number, ...]}. Only --select oracle reads a row's "reference".
    """
    from perpend.api.blocking import block
    from perpend.api.engine import Engine
    from perpend.cli.messages import say
    from perpend.settings import split_settings
    from perpend.system.storage import decode, json_rows, read_text, reading

    setup, options = split_settings(flags.given(values))
    text = decode(sys.stdin.buffer.read()).text if path == "-" else read_text(Path(path))
    with reading(Path(path)):
        rows = [_row(*numbered) for numbered in json_rows(text)]
    spec = options.get("select", "").lower()

    async def work() -> None:
        model = setup.pop("model", None if "judge" in spec or "meaning" in spec else "pseudo")
        async with Engine(model, notify=say, **setup) as engine:
            for at in range(0, len(rows), _ROWS_AT_ONCE):
                part = rows[at : at + _ROWS_AT_ONCE]
                references = [row.get("reference") for row in part] if "oracle" in spec else None
                pools = [(row["source"], row["candidates"]) for row in part]
                for pick, scores in await engine.select(pools, references=references, **options):
                    print(json.dumps({"pick": pick, "scores": scores}))

    block(work)


def _row(number: int, row: dict[str, Any]) -> dict[str, Any]:
    candidates = row.get("candidates")
    texts = [row.get("source"), *candidates] if isinstance(candidates, list) else []
    if len(texts) < 2 or not all(isinstance(text, str) for text in texts):
        raise InputError(
            f"line {number}: this is not a row.",
            hint='Write {"source": "text", "candidates": ["text", ...]}, with a candidate or more.',
        )
    return row
