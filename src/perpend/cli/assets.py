"""What becomes of the files that are not translated, such as a page's images."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from filecmp import cmp
from pathlib import Path
from urllib.parse import unquote

from perpend.cli.messages import count
from perpend.errors import InputError
from perpend.formats.registry import is_asset
from perpend.sync.sources import TRANSLATION, Source
from perpend.system.storage import read_text

_NAMED = 5
_PAGES = (".md", ".markdown", ".mdx", ".html", ".htm", ".xhtml", ".rst", ".ipynb")
_LINK = re.compile(
    r"""(?:\]\(|\]:|(?:image|figure)::|\b(?:src|srcset|href|poster)=\\?|url\(|require\()[ \t]*+
        (?:<([^<>\n]++)>|"([^"\\\n]++)|'([^'\\\n]++)|((?:[^\s()<>\\]|\([^\s()]*\))++))""",
    re.VERBOSE,
)


def skipped_notes(skipped: Iterable[tuple[Source, str]], made: set[Path]) -> Iterator[str]:
    """One line for each reason. `made` are this run's outputs, which go without saying."""
    by_reason = defaultdict[str, dict[str, None]](dict)
    for source, why in skipped:
        if not (why == TRANSLATION and source.path.resolve() in made):
            by_reason[why][source.path.as_posix() + ("/" if source.path.is_dir() else "")] = None
    for why, names in by_reason.items():
        more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
        yield f"Skipped, as {why}: {', '.join(list(names)[:_NAMED])}{more}."


def linked_assets(source: Path, output: Path) -> list[tuple[Path, Path]]:
    """The images and other files that a page links to, and where its translation looks for them.

    Both places lie within the pages' own folders, or else within the working folder.
    """
    found = []
    for link in _links(source):
        with suppress(OSError, ValueError):
            asset, copy = ((page.parent / link).resolve() for page in (source, output))
            pairs = ((asset, source.parent), (copy, output.parent))
            near = all(
                path.is_relative_to(folder.resolve()) or path.is_relative_to(Path.cwd())
                for path, folder in pairs
            )
            plain = asset.is_file() and not (source.parent / link).is_symlink()
            if near and plain and asset != copy and is_asset(asset):
                found.append((asset, copy))
    return found


def _links(page: Path) -> list[str]:
    """The relative paths that a page names, but not those of hidden files."""
    text = ""
    if page.suffix.lower() in _PAGES:
        with suppress(InputError):  # It is reported when its turn comes.
            text = read_text(page)
    paths = (unquote(re.split("[?#]", "".join(groups))[0]) for groups in _LINK.findall(text))
    return [path for path in dict.fromkeys(paths) if not re.search(r"^/|:|(?:^|/)\.\w", path)]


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
