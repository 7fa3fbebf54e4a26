"""What becomes of the files of a folder that are not translated."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from filecmp import cmp
from pathlib import Path

from perpend.cli.messages import count
from perpend.sync.sources import TRANSLATION, Source

_NAMED = 5


def skipped_notes(skipped: Iterable[tuple[Source, str]], made: set[Path]) -> Iterator[str]:
    """One line for each reason. `made` are this run's outputs, which go without saying."""
    by_reason = defaultdict[str, dict[str, None]](dict)
    for source, why in skipped:
        if not (why == TRANSLATION and source.path.resolve() in made):
            by_reason[why][source.path.as_posix() + "/" * source.path.is_dir()] = None
    for why, names in by_reason.items():
        more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
        yield f"Skipped, as {why}: {', '.join(list(names)[:_NAMED])}{more}."


def copy_assets(assets: Iterable[tuple[Path, Path]]) -> Iterator[str]:
    """A copy that is there stays, since it may be a screenshot in that language."""
    copied, own = 0, []
    for source, copy in assets:
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
            copied += 1
        elif not cmp(source, copy):
            own.append(copy)
    if copied:
        yield f"Copied {count(copied, 'file')} that the pages may need."
    if own:
        yield f"{count(len(own), 'file')}, such as {own[0]}, stayed as it is. Delete to renew."
