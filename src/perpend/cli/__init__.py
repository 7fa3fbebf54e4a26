"""The command line: a thin shell around the Python API.

Command modules import nothing heavy at the top, so that `--help` answers at once.
"""

import gc
import os
import sys

import click

from perpend import __version__
from perpend.cli.bench import bench
from perpend.cli.cache import cache
from perpend.cli.check import check, select
from perpend.cli.init import init
from perpend.cli.models import models
from perpend.cli.score import score
from perpend.cli.serve import review, serve
from perpend.cli.status import status
from perpend.cli.terms import terms
from perpend.cli.translate import rewrite, translate
from perpend.errors import PerpendError

_OBJECTS_PER_COLLECTION = 100_000
INTERRUPTED = 130


@click.group(
    commands=[
        init,
        status,
        terms,
        translate,
        rewrite,
        check,
        select,
        score,
        bench,
        serve,
        review,
        models,
        cache,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="perpend")
def perpend() -> None:
    """Translate and rewrite text with a language model that deliberates first.

    Exit status: 0 done; 1 a segment failed or something is out of date; 2 the call, the input or
    the set-up is wrong; 3 stopped by a budget, quota or outage, and the same command resumes.
    """
    at_terminal = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    if at_terminal and click.get_current_context().invoked_subcommand != "serve":
        from perpend.formats.pdf.reading import passwords

        passwords.ASK.set(lambda: click.prompt("Password of the PDF", hide_input=True, err=True))


def main(arguments: list[str] | None = None) -> int:
    """Run the command and return its exit status."""
    # Reading files makes many objects and next to no garbage, and the default looks every 700.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        # On Windows, click would take --text "*" or --key "menu.*" for the names of files.
        code = perpend.main(arguments, "perpend", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        click.echo("Interrupted. The same command goes on from here.", err=True)
        return INTERRUPTED
    except PerpendError as error:
        from perpend.cli.messages import complain

        complain(error)
        return error.exit_status
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"Error: {place}{error.strerror or error}.", err=True)
        # Python would try to flush standard output once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    return int(code or 0)
