"""`perpend init`: writes a project file for the repository at hand."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from perpend.cli.flags import flag
from perpend.errors import InputError

if TYPE_CHECKING:
    from perpend.cli.layouts import Entry
    from perpend.languages import Language

_SETTINGS = """
# With no model named, a local one is fetched at the first run. `perpend models` lists others.
# A provider's key comes from the environment.
# model = "openai:gpt-6-luna"
# glossary = "terms.csv"

# Which of the model's entries are marked for review, as PO's `fuzzy` does: "all", "flagged" or
# "none". gettext leaves marked entries out, so choose "flagged" to ship the others unreviewed.
mark = "all"

# A language may have its own formality, instructions, glossary, model and name on disk.
# [languages.{}]
# formality = "informal"
"""
_LOCK_NOTE = "# perpend's lock files: what was translated from what. Commit them.\n"


@click.command()
@flag("--to", metavar="LANG[,LANG]", multiple=True, text="Default: the languages already there.")
@flag("--from", "source", metavar="LANG", text="The source language. Default: English.")
@flag("-y", "--yes", text="Ask nothing.")
def init(to: tuple[str, ...], source: str | None, yes: bool | None) -> None:
    """Find this repository's catalogs and docs, and write perpend.toml for them."""
    from perpend.cli.layouts import Repository
    from perpend.cli.messages import say
    from perpend.cli.project import NAME
    from perpend.cli.targets import languages
    from perpend.languages import language
    from perpend.storage import write_bytes

    if Path(NAME).exists():
        raise InputError(f"{NAME} is already here.", "Edit it, or delete it to start again.")
    own = language(source or "en")
    entries = Repository(own).entries()
    if not entries:
        raise InputError(
            f"No catalog or docs in {own.name} were found here.",
            hint="Run this at the top of the repository, name another language with --from, or "
            "name your files: perpend translate FILE --to LANG.",
        )
    for entry in (each for each in entries if each.path and not (each.but or each.optional)):
        say(f"{entry.kind}: {entry.path}")
    there = sorted({lang for e in entries if not e.optional for lang in e.on_disk}, key=str)
    typed = to or (",".join(map(str, there)),)
    if not (to or yes) and sys.stdin.isatty():
        typed = (click.prompt("Translate into", default=typed[0] or None, err=True),)
    wanted = [lang for lang in languages({"to": typed}) if lang]
    write_bytes(Path(NAME), "\n".join(_lines(own, wanted, there, entries)).encode())
    _gather_locks()
    say(
        f"Wrote {NAME}, for {', '.join(map(str, wanted))}. Next: perpend status, perpend translate."
    )


def _lines(
    source: "Language",
    wanted: Sequence["Language"],
    there: Sequence["Language"],
    entries: Sequence["Entry"],
) -> Iterator[str]:
    yield "# `perpend translate` brings these files up to date. Keys are the command's flags."
    yield f"from = {_toml(source.tag)}"
    yield f"to = {_toml([lang.tag for lang in wanted])}"
    if others := [lang.tag for lang in there if lang not in wanted]:
        yield f"# Also in the repository: {_toml(others)}"
    yield _SETTINGS.format(wanted[0].tag)
    for entry in entries:
        own = [lang.tag for lang in wanted if lang not in entry.on_disk] if entry.but else None
        if own == []:
            continue
        if not entry.path:
            yield f"# Make {_toml(entry.output)} for {', '.join(own or ())} with its own tools,"
            yield "# and add it here as its own output.\n"
            continue
        off = entry.optional or (entry.only and entry.only not in wanted)
        yield f"# {entry.kind}" + ". Take out the # signs to have this translated." * bool(off)
        keys = _keys(entry, [entry.only.tag] if entry.only else own)
        yield "".join(f"{'# ' * bool(off)}{line}\n" for line in ("[[files]]", *keys))


def _keys(entry: "Entry", to: list[str] | None) -> Iterator[str]:
    from perpend.sync.naming import spellings

    yield f"path = {_toml(entry.path)}"
    yield f"output = {_toml(entry.output)}"
    if to:
        yield f"to = {_toml(to)}"
    field = re.search(r"\{(lang|locale|android)\}", entry.output)
    odd = [
        f"{lang.tag} = {_toml(name)}"
        for lang, name in entry.on_disk.items()
        if field and not entry.but and spellings(lang)[field[1]] != name
    ]
    if odd:
        yield f"names = {{ {', '.join(odd)} }}"
    if entry.exclude:
        yield f"exclude = {_toml(entry.exclude)}"
    if entry.assets:
        yield "copy-assets = true"


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _gather_locks() -> None:
    """A folder of this name holds the locks of all that lies below it."""
    from perpend.storage import write_bytes
    from perpend.sync.lockfiles import FOLDER, gathered, locks_near
    from perpend.sync.sources import walk

    write_bytes(Path(FOLDER, ".gitattributes"), f"{_LOCK_NOTE}* linguist-generated\n".encode())
    for folder in {path.parent for path, why in walk(Path()) if not why}:
        for lock in [each for each in locks_near(folder) if each.parent == folder]:
            if not gathered(lock).exists():
                lock.rename(gathered(lock))
