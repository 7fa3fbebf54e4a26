"""Finds the files under the user's paths, and names their outputs."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.registry import (
    claims,
    detect_format,
    formats_by_suffix,
    load_format,
    to_markdown,
)
from perpend.languages import Language, find_language
from perpend.resolving import task_of
from perpend.settings import Options
from perpend.storage import read_text
from perpend.sync.lock import lock_path, read_lock

FIELDS = ("lang", "locale", "android", "name", "stem", "ext", "dir")
_FIELD = re.compile(r"\{(\w*)\}")
_SKIPPED_FOLDERS = {"node_modules", "__pycache__"}
_SNIFFED_BYTES = 2**16


@dataclass(frozen=True)
class Source:
    path: Path
    folder: Path | None = None
    """The folder that the user named, if the file was found in one."""


def find_sources(path: Path, any_suffix: bool = False) -> list[Source]:
    """The file, or a folder's files of known formats: not hidden ones, nor our own outputs."""
    if not path.is_dir():
        return [Source(path)]
    found = [Source(file, path) for file in _walk(path) if any_suffix or _is_known(file)]
    found = [source for source in found if not _is_output(source.path, path)]
    if not found:
        raise InputError(
            f"{path} holds no file of a known format.", hint="Name the files, or their --format."
        )
    return found


def linked_headings(paths: Iterable[Path]) -> dict[Path, list[str]]:
    """The slugs that Markdown files among `paths` link to, by the resolved path of their page."""
    from perpend.formats.markdown.anchors import links_out

    found: dict[Path, list[str]] = {}
    for path in paths:
        if detect_format(path, b"") != "markdown":
            continue
        with suppress(InputError, ValueError):  # It is reported when its turn comes.
            for page, slug in links_out(read_text(path)):
                linked = path.parent / (page if Path(page).suffix else f"{page.rstrip('/')}.md")
                found.setdefault(linked.resolve(), []).append(slug)
    return found


def output_path(
    source: Source, pattern: str | None, lang: Language | None, label: str, source_lang: str | None
) -> Path:
    """Where `source` goes. `label` is the language's tag, or for a rewrite the task's name."""
    path = source.path
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    inside = path.relative_to(source.folder) if source.folder else Path(path.name)
    inside = inside.with_name(path.stem + suffix)
    if pattern is None and source.folder:
        folder = source.folder.resolve() if source.folder.name in ("", "..") else source.folder
        return folder.with_name(_labelled(folder.name, label, source_lang)) / inside
    if pattern is None:
        stem = _labelled(path.stem, label, source_lang)
        if suffix.lower() == ".properties" and stem == f"{path.stem}.{label}":
            stem = f"{path.stem}_{label.replace('-', '_')}"  # As Java looks for it.
        return path.with_name(stem + suffix)
    region = f"-r{lang.region}" if lang and lang.region else ""
    simple = lang and not lang.given_script and not lang.region.isdigit()
    values = {
        "lang": label,
        "locale": label.replace("-", "_"),
        "android": lang.code + region if lang and simple else "b+" + label.replace("-", "+"),
        "name": str(inside),
        "stem": str(inside.with_suffix("")),
        "ext": suffix.lstrip("."),
        "dir": str(source.folder or path.parent),
    }
    used = set(_FIELD.findall(pattern))
    for unknown in used - set(FIELDS):
        known = ", ".join(f"{{{field}}}" for field in FIELDS)
        raise InputError(f"-o has no field {{{unknown}}}.", hint=f"Use {known}.")
    output = Path(_FIELD.sub(lambda field: values[field[1]], pattern))
    a_folder = source.folder or pattern.endswith(("/", os.sep)) or output.is_dir()
    return output / inside if a_folder and not used & {"name", "stem"} else output


def refuse_conversion(source: Path, output: Path, options: Options) -> None:
    """Under another format's suffix, an output would be a file that its programs cannot open."""
    own, other = formats_by_suffix(source), formats_by_suffix(output)
    if options.format or not (own and other) or set(own) & set(other) or task_of(options).whole:
        return
    as_text = other == ["text"] and not load_format(own[0])[1].binary
    if not (as_text or to_markdown(source, output) or (own, other) == (["text"], ["markdown"])):
        raise InputError(
            f"perpend keeps a file's format, so it cannot make {output.name} from {source.name}.",
            hint=f"End -o with {source.suffix}, and convert the result afterwards.",
        )


def _labelled(name: str, label: str, source_lang: str | None) -> str:
    """`en` gives `de`, `app_en` gives `app_de`, and `guide` gives `guide.de`."""
    code = (find_language(source_lang or "en") or Language("en")).code
    found = re.search(rf"(?:^|(?<=[._-])){code}(?:[_-][A-Z]{{2}})?$", name)
    if not found or not find_language(label) or found[0].replace("_", "-") == label:
        return f"{name}.{label}"
    head = name[: found.start()]
    return head + (label.replace("-", "_") if head.endswith("_") else label)


def _walk(folder: Path) -> Iterator[Path]:
    for root, folders, files in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SKIPPED_FOLDERS)
        yield from (Path(root, name) for name in sorted(files) if name[0] not in ".~")


def _is_known(path: Path) -> bool:
    if not (claims(path) and path.is_file()):
        return False
    try:
        with path.open("rb") as file:
            return detect_format(path, file.read(_SNIFFED_BYTES)) is not None
    except OSError:
        return True  # It is reported when its turn comes.


def _is_output(path: Path, folder: Path) -> bool:
    """Whether perpend made `path` from another file of the same folder."""
    try:
        lock = read_lock(lock_path(path))
    except InputError:
        return True
    source = (path.parent / lock.header.source).resolve() if lock else path.resolve()
    return source != path.resolve() and source.is_relative_to(folder.resolve())
