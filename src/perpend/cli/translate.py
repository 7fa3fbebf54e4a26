"""`perpend translate` and `perpend rewrite`."""

from typing import Any

import click

from perpend.cli import flags
from perpend.cli.flags import choice, flag, together
from perpend.cli.help import Grouped

_INPUT = together(
    click.argument("paths", nargs=-1, type=click.Path(allow_dash=True, readable=False)),
    flag("--text", metavar="TEXT", text="Work on this text, as one segment."),
    flags.SOURCE,
    flag(
        "-o",
        "--output",
        metavar="PATH",
        text="A file, a folder, or a pattern with {lang}, {locale}, {android}, {name}, {stem}, "
        "{base}, {ext} and {dir}.",
    ),
    flags.FORMAT,
    flag("--exclude", metavar="PATTERN", multiple=True, text="Skip files, as .gitignore does."),
    flag("--copy-assets", text="Copy the images and other files that the output needs."),
    flags.KEYS,
    flag("--bilingual", text="Keep the source beside each new text."),
    flag("--font", metavar="FILE", text="For a PDF: the font of new text. Default: the system's."),
    flags.CUES,
    flag("--extend-cues", text="Let a cue that is too fast run into the gap after it."),
    flag("--segments", metavar="A-B", text="Only these segments or cues, such as 1-50."),
    flag("--chapters", metavar="A-B", text="Only these chapters, such as 2 or 2-4."),
)
_RUNNING = together(
    flag("--shots", metavar="N", type=int, text="How many examples direct and dtg show."),
    flag("--examples", metavar="FILE", text="Your own examples: TSV or JSON Lines."),
    flag("--draft", metavar="FILE", text="Drafts to refine, in the source's format."),
    flag(
        "--candidate",
        type=choice("empty", "random", "fixed", "foreign"),
        text="The flawed candidate that dtg shows.",
    ),
    flag(
        "--detection",
        type=choice("free", "listed", "none", "wrong", "fixed"),
        text="How dtg asks for the error type.",
    ),
    flag("--faithful", text="Make exactly the paper's calls, with no checks or repair."),
    flag("--neighbours", metavar="N", type=int, text="Segments of context on each side."),
    flag("--frozen", text="Change nothing, and exit with 1 if anything is out of date."),
    flags.FOR_CI,
    flag(
        "--mark",
        type=choice("all", "flagged", "none"),
        text="Which of a model's entries a catalog marks for review (fuzzy). Default: all.",
    ),
    flag("--redo", text="Do again what a model wrote. What people wrote stays."),
    flag("--retry-failed", text="Ask again for failed segments, past the cache."),
    flag("--overwrite", text="Replace the output, edits and all, and keep a .bak copy."),
    flag("--accept", metavar="CHECK[@ID]", multiple=True, text="Accept a finding for good."),
    flag("--ray", metavar="ADDRESS", text="Run a corpus on Ray: local, auto or HOST:PORT."),
    flag("--workers", metavar="N", type=click.IntRange(1, 10_000), text="Ray's workers."),
    flag("--batch", text="Use the provider's batch API: half the price, within a day a round."),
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
@flag("--document-terms/--no-document-terms", text="Mine a file's terms once, and keep to them.")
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
@flag(
    "--task",
    metavar="TASK",
    required=True,
    text="summarize, summarize-dialogue, simplify, restyle, paraphrase, commongen, or a TOML file.",
)
@flag("--style", metavar="STYLE", text="formal, informal, positive, negative, or your own words.")
@_INPUT
@flags.MODEL
@flags.METHOD
@_RUNNING
def rewrite(**values: Any) -> int:
    """Rewrite files, folders, standard input (-) or --text in their own language."""
    from perpend.cli.session import run

    return run(flags.given(values))
