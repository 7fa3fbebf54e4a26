"""Notices for flags that no file of a run can use."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from perpend.cli.targets import Target
from perpend.formats.registry import formats_by_suffix, load_format

# For each setting: the kinds of format that ignore it, and the notice.
_IGNORED_BY = {
    "bilingual": (
        {"catalog", "lines"},
        "--bilingual is ignored: it applies only to documents, subtitles and tables.",
    ),
    "columns": (
        {"catalog", "lines", "document", "subtitles"},
        "--column is ignored: it applies only to tables.",
    ),
}


def unused_flag_notes(
    given: Mapping[str, Any], targets: Sequence[Target], *, is_text: bool = False
) -> Iterator[str]:
    """Yield a line for each flag in `given` that all targets ignore, or that --text does."""
    for name, (ignoring, note) in _IGNORED_BY.items():
        if given.get(name) and (is_text or all(_is_among(t, ignoring) for t in targets)):
            yield note


def _is_among(target: Target, kinds: set[str]) -> bool:
    """Return whether the source is surely of one of these kinds, without reading it."""
    named = target.options.format
    names = [named] if named else formats_by_suffix(target.source)
    return bool(names) and all(load_format(name)[1].kind in kinds for name in names)
