"""Where the segments of an office file or a book stand in its XML, and edits by whole elements."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from perpend.errors import InputError
from perpend.formats.base import Document, splice
from perpend.formats.core import xml
from perpend.formats.core.archive import Archive
from perpend.formats.core.spans import Edit, space_before
from perpend.masks import Masked
from perpend.sync.lock import digest

_MARK = re.compile(r"Perpend(\d+)Mark")
_PARAGRAPHS = {"p", "h", "h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "td", "th"}
_CELLS = {"tc", "td", "th", "table-cell"}
_GROUPS = {"tr", "tbl", "table", "tbody", "table-row", "ul", "ol", "dl", "li", "blockquote"}
_GROUPS |= {"list", "list-item", *_CELLS}
_REFERENCE = re.compile(r"\sr:\w+=|Reference\s")
"""Markup that names another part by a number, which an application may have changed."""
_NOISE = re.compile(r'\s(?:w:rsid\w*|w14:\w+Id|xmlns:\w+|mc:Ignorable)="[^"]*"')
_TOKEN = re.compile(r"<[^>]*>|[^<\s][^<]*")


class Misfit(Exception):
    """An edit has no safe place in this file."""


@dataclass(frozen=True)
class Spot:
    member: str
    path: tuple[xml.Element, ...]
    """From the root to a segment's paragraph."""


class Paragraphs:
    """An archive whose segments are named by their indexes.

    Formats do not tell where segments stand, so each is marked in a copy, and found there.
    """

    def __init__(self, document: Document, data: bytes) -> None:
        self.archive = Archive(data, "ZIP")
        self.files: dict[str, xml.Xml] = {}
        self.spots: dict[int, Spot] = {}
        self._held: dict[int, set[int]] = defaultdict(set)
        self._marked: dict[str, str] = {}
        marked = {
            each.id: Masked(f"Perpend{at}Mark {each.text}", each.masks)
            for at, each in enumerate(document.segments)
        }
        for name, content in Archive(document.merge(marked), "ZIP").members.items():
            if b"Perpend" in content and name in self.archive.members:
                with suppress(InputError):
                    self._find(name, xml.parse(content))

    def digests(self) -> dict[str, str]:
        """Return a digest of each member, in which paragraphs of text and repeats do not count."""
        found = {}
        for name, content in self.archive.members.items():
            if name in self._marked:
                tokens = _TOKEN.findall(_NOISE.sub("", self._marked[name]))
                kept = {_without_text(each) for each in tokens if not _MARK.match(each)}
                found[name] = digest("\n".join(sorted(kept)))
            else:
                found[name] = digest(content.decode("latin-1"))
        return found

    def has_text(self, member: str) -> bool:
        return member in self._marked

    def widest(self, at: int, among: Container[int]) -> Spot:
        """Return the paragraph, or its row, list or table if that holds only such segments."""
        if at not in self.spots:
            raise Misfit
        spot = self.spots[at]
        path = spot.path
        while path[-2].name in _GROUPS and all(n in among for n in self._held[id(path[-2])]):
            path = path[:-1]
        if path[-1].name in _CELLS or not all(n in among for n in self._held[id(path[-1])]):
            raise Misfit
        return Spot(spot.member, path)

    def removal(self, spot: Spot) -> Edit:
        element, file = spot.path[-1], self.files[spot.member]
        last = spot.path[-2].name in _CELLS and len(spot.path[-2].elements(element.name)) == 1
        if last or "sectPr" in file.raw(element):
            raise Misfit
        return element.start - len(space_before(file.text, element.start)), element.end, ""

    def copy(self, spot: Spot) -> tuple[str, str]:
        """Return the space before an element, and the element as another such file can take it."""
        element, file = spot.path[-1], self.files[spot.member]
        if _REFERENCE.search(raw := file.raw(element)):
            raise Misfit
        return space_before(file.text, element.start), _NOISE.sub("", raw)

    def _find(self, name: str, marked: xml.Xml) -> None:
        file = self.files[name] = xml.parse(self.archive.members[name])
        paths, twins = list(_paths(file.root)), list(_paths(marked.root))
        parts, end = [], 0
        for path, twin in zip(paths, twins, strict=True) if len(paths) == len(twins) else ():
            numbers = list(map(int, _MARK.findall(marked.raw(twin[-1]))))
            for at in numbers:
                self.spots[at] = Spot(name, path)
            for element in path:
                self._held[id(element)].update(numbers)
            if numbers and twin[-1].start >= end:
                parts.append(marked.text[end : twin[-1].start])
                end = twin[-1].end
        self._marked[name] = "".join(parts) + marked.text[end:]


def refers_to_parts(text: Masked) -> bool:
    return any(_REFERENCE.search(mask.value) for mask in text.masks)


def apply_edits(paragraphs: Paragraphs, edits: Mapping[str, list[Edit]]) -> dict[str, bytes]:
    """Return the members that these edits change."""
    files = paragraphs.files
    return {name: files[name].encode(splice(files[name].text, own)) for name, own in edits.items()}


def _paths(
    element: xml.Element, above: tuple[xml.Element, ...] = ()
) -> Iterator[tuple[xml.Element, ...]]:
    path = (*above, element)
    if element.name in _PARAGRAPHS and above:
        yield path
    for child in element.elements():
        yield from _paths(child, path)


def _without_text(token: str) -> str:
    return re.sub(rf'{_MARK.pattern}[^"]*', "", token)
