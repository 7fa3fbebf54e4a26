"""Plural forms under review: which belong together, and which may leave their count out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from perpend.formats.catalogs.po import syntax as pofile
from perpend.masks import Mask
from perpend.sync.pair import FilePair
from perpend.types import Segment

_ONE_COUNT = re.compile(r"for a count of (?:exactly \d+|\d|1 or 0)\.")
_POSITIONAL = re.compile(r"%(?!\(|\d+\$|\{)")


class Forms:
    def __init__(self, pair: FilePair) -> None:
        self._pair = pair
        self._groups: dict[str, list[Segment]] = defaultdict(list)
        for segment in pair.document.segments:
            self._groups[_group(segment)].append(segment)

    def of(self, segment: Segment) -> list[Segment]:
        """All forms of its string. A string without a plural is its own."""
        return self._groups[_group(segment)]

    def may_drop(self, segment: Segment, missing: Iterable[Mask]) -> bool:
        """Whether words can stand for the count: "an hour" for 1, but not where 21 reads alike."""
        if not (segment.plural and _ONE_COUNT.search(segment.note)):
            return False
        positional = [mask for mask in segment.masks if _POSITIONAL.match(mask.shown)]
        # The arguments after it would move up, and Python wants each one used.
        spare = [] if positional and segment.shown in self._strict else positional[-1:]
        return all(m.kind == "placeholder" and (m in spare or m not in positional) for m in missing)

    @cached_property
    def _strict(self) -> set[str]:
        entries = pofile.parse(self._pair.data).entries if self._pair.format_name == "po" else ()
        strict = (entry for entry in entries if "python-format" in entry.flags)
        return {entry.text(keyword) for entry in strict for keyword in ("msgid", "msgid_plural")}


def _group(segment: Segment) -> str:
    return (segment.plural and segment.id.rpartition("[")[0]) or segment.id
