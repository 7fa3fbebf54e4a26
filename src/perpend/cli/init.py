"""`perpend init`: writes a project file for the repository at hand."""

import os
import sys
from pathlib import Path

import click

from perpend.cli.flags import flag
from perpend.errors import InputError

_LOCK_NOTE = "# perpend's lock files: what was translated from what. Commit them.\n"


@click.command()
@flag("--to", metavar="LANG[,LANG]", multiple=True, text="Default: the languages already there.")
@flag("--from", "source", metavar="LANG", text="The source language. Default: English.")
@flag("-y", "--yes", text="Ask nothing.")
def init(to: tuple[str, ...], source: str | None, yes: bool | None) -> None:
    """Find this repository's catalogs and docs, and write perpend.toml for them."""
    from perpend.cli.layouts import Repository, find_entries
    from perpend.cli.layouts.overview import overview
    from perpend.cli.layouts.writing import project_text
    from perpend.cli.messages import say
    from perpend.cli.project import NAME, load_project
    from perpend.cli.targets import languages
    from perpend.languages import language
    from perpend.system.storage import write_bytes

    if os.path.lexists(NAME):
        raise InputError(f"{NAME} is already here.", "Edit it, or delete it to start again.")
    own = language(source or "en")
    entries = find_entries(Repository(own))
    if not entries:
        raise InputError(
            f"No catalog or docs in {own.name} were found here.",
            hint="Run this at the top of the repository, name another language with --from, or "
            "name your files: perpend translate FILE --to LANG.",
        )
    there = sorted({lang for entry in entries for lang in entry.on_disk}, key=str)
    typed = to or (",".join(map(str, there)),)
    if not (to or yes) and sys.stdin.isatty():
        typed = (click.prompt("Translate into", default=typed[0] or None, err=True),)
    wanted = [lang for lang in languages({"to": typed}) if lang]
    as_found = not to and wanted == there
    write_bytes(Path(NAME), project_text(own, wanted, entries, as_found=as_found).encode())
    _gather_locks()
    try:
        for line in overview(load_project(None), entries, own):
            say(line)
    except InputError as error:
        raise InputError(error.message, f"{NAME} is written, but needs a correction.") from None
    say(f"Wrote {NAME}. Next: name a model in it, and run `perpend translate`.")


def _gather_locks() -> None:
    """A folder of this name holds the locks of all that lies below it."""
    from perpend.cli.project import NAME
    from perpend.cli.trust import Fence
    from perpend.sync.lockfiles import FOLDER, locks_near, path_in_folder
    from perpend.sync.sources import walk
    from perpend.system.storage import write_bytes

    Fence.around(Path(NAME)).require_inside(
        "folder of locks", note := Path(FOLDER, ".gitattributes")
    )
    write_bytes(note, f"{_LOCK_NOTE}* linguist-generated\n".encode())
    for folder in {path.parent for path, why in walk(Path()) if not why}:
        for lock in [each for each in locks_near(folder) if each.parent == folder]:
            if not path_in_folder(lock).exists():
                lock.rename(path_in_folder(lock))
