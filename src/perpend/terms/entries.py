"""A memory's entries, and those that PO and XLIFF catalogs hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from perpend.formats.base import Reading
from perpend.formats.catalogs import po
from perpend.formats.catalogs.po import syntax as pofile
from perpend.formats.catalogs.xliff import units as xliffunits
from perpend.formats.core.catalog import Key
from perpend.languages import Language
from perpend.masks import Masked
from perpend.terms.pairs import closeness, no_entries
from perpend.types import Segment

_UNFINISHED = re.compile(r"^new$|^initial$|needs-")


@dataclass(frozen=True, slots=True)
class MemoryEntry:
    """A source and its translation, each with masks of its own."""

    source: Masked
    target: Masked
    plural: str = ""
    context: str | None = None
    """gettext's msgctxt. None in files that have no such thing, whose entries fit any context."""
    id: str | None = None
    """XLIFF's unit, which with its note tells apart units of the same source."""
    note: str = ""

    def fits(self, segment: Segment) -> bool:
        note = segment.note
        return (
            self.plural == segment.plural
            and self.context in {None, _context(segment)}
            and not (self.note and note and self.note != note)
        )


def read_po(data: bytes, source: Language, target: Language) -> Iterator[MemoryEntry]:
    """Fuzzy entries are left out: their text was written for another source, or is unchecked."""
    document = po.read(data, Reading())
    _require_pair([(document.language, document.target_language)], source, target)
    fuzzy = {
        (" ".join(entry.text("msgctxt").split()), entry.text(keyword))
        for entry in pofile.parse(data).entries
        if "fuzzy" in entry.flags and not entry.obsolete
        for keyword in ("msgid", "msgid_plural")
    }
    for segment in document.segments:
        if segment.existing and (_context(segment), segment.shown) not in fuzzy:
            yield MemoryEntry(segment, segment.existing, segment.plural, _context(segment))


def read_xliff(data: bytes, source: Language, target: Language) -> Iterator[MemoryEntry]:
    """Targets that await translation or review are left out."""
    file = xliffunits.parse(data)
    declared = {(unit.source_language, unit.target_language) for unit in file.units.values()}
    usable = _require_pair(list(declared), source, target)
    for key, unit in file.units.items():
        if (unit.source_language, unit.target_language) not in usable:
            continue
        # Keys differ between projects that share their texts.
        comments = (each for each in unit.notes if not isinstance(each, Key))
        note = "\n".join(" ".join(each.split()) for each in comments).strip()
        for suffix, pair in unit.pairs.items():
            targets = pair.translations() if _is_finished(pair) else {}
            for mid, element in pair.sources.items():
                if mid in targets:
                    sides = (
                        xliffunits.read_content(file.xml, side) for side in (element, targets[mid])
                    )
                    yield MemoryEntry(next(sides), next(sides), id=key + suffix, note=note)


def _is_finished(pair: xliffunits.Pair) -> bool:
    holders = [pair.holder, *([pair.target] if pair.target else [])]
    states = (each.get(name) for each in holders for name in ("state", "subState"))
    return not any(map(_UNFINISHED.search, states))


_Pair = tuple[Language | None, Language | None]


def _require_pair(declared: list[_Pair], source: Language, target: Language) -> list[_Pair]:
    """The declared pairs that serve. A language that is not declared is taken on trust."""
    usable = [
        (left, right)
        for left, right in declared
        if closeness(left or source, source) and closeness(right or target, target)
    ]
    if not usable:
        raise no_entries(source, target, (each.tag for pair in declared for each in pair if each))
    return usable


def _context(segment: Segment) -> str:
    return found[1] if (found := re.match(r"Context: (.*)", segment.note)) else ""
