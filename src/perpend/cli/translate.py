"""`perpend translate` and `perpend rewrite`."""

from typing import Any

import click

from perpend.cli import flags
from perpend.cli.flags import flag, together
from perpend.cli.help import Grouped

_INPUT = together(
    click.argument("paths", nargs=-1, type=click.Path(allow_dash=True, readable=False)),
    flag("--text", metavar="TEXT", text="Work on this text, as one segment."),
    flags.settings("source"),
    flag(
        "-o",
        "--output",
        metavar="PATH",
        text="A file, a folder, or a pattern with {lang}, {locale}, {android}, {name}, {stem}, "
        "{base}, {ext} and {dir}.",
    ),
    flags.settings("format", "columns"),
    flag("--exclude", metavar="PATTERN", multiple=True, text="Skip files, as .gitignore does."),
    flag("--copy-assets", text="Copy the images and other files that the output needs."),
    flags.settings("keys", "exclude_keys", "bilingual", "font", "segments", "chapters"),
    flags.settings("reading_speed", "line_length", "extend_cues"),
)
_RUNNING = together(
    flags.settings(
        "shots", "examples", "draft", "candidate", "detection", "faithful", "neighbours"
    ),
    flag("--frozen", text="Change nothing, and exit with 1 if anything is out of date."),
    flags.FOR_CI,
    flags.settings("mark", "redo", "retry_failed", "overwrite", "accept", "batch"),
    flag("--ray", metavar="ADDRESS", text="Run a corpus on Ray: local, auto or HOST:PORT."),
    flag("--workers", metavar="N", type=click.IntRange(1, 10_000), text="Ray's workers."),
    flag("--dry-run", text="Estimate calls, tokens and cost without calling."),
    flag("--explain", text="Show the reasoning behind the most doubtful segment."),
    flag("--explain-id", metavar="ID", text="Show the reasoning behind this segment."),
    flag("--show-prompts", text="With --dry-run or --explain: print what is sent to the model."),
    flags.JSON,
    flag("-q", "--quiet", text="No progress and no summary."),
    flags.CONFIG,
)


@click.command(cls=Grouped)
@flag("--to", metavar="LANG[,LANG]", multiple=True, text="Target languages, as tags or names.")
@_INPUT
@flags.MODEL
@flags.METHOD
@flags.TERMS
@flags.settings("document_terms")
@flag("--save-terms", metavar="FILE", text="Add the mined terms to this CSV or TSV glossary.")
@_RUNNING
def translate(**values: Any) -> int:
    """Translate files, folders, standard input (-) or --text.

    One file into one language goes to standard output unless -o is given. Otherwise each output
    is written beside its source, with the language in its name.
    """
    from perpend.cli.session import run

    return run(flags.given(values))


@click.command(cls=Grouped)
@flags.settings("task", required=True)
@flags.settings("style")
@_INPUT
@flags.MODEL
@flags.METHOD
@_RUNNING
def rewrite(**values: Any) -> int:
    """Rewrite files, folders, standard input (-) or --text in their own language."""
    from perpend.cli.session import run

    return run(flags.given(values))
