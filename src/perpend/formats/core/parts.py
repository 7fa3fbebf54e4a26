"""What the office formats share: an archive of XML parts that refer to each other."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from perpend.formats.base import Document, LeftOut, Reading, Texts
from perpend.formats.core import xml
from perpend.formats.core.archive import Archive
from perpend.formats.core.page import Page
from perpend.formats.core.passages import Part, Passage, Style, passages, render_pieces
from perpend.formats.core.spans import Edit
from perpend.system.storage import Decoded
from perpend.types import Segment

HIDDEN = "hidden text"
PICTURE = "picture, which may hold text"
EMBEDDED = "embedded object"
_OBJECTS = {
    "image": PICTURE,
    "oleObject": EMBEDDED,
    "package": EMBEDDED,
    "aFChunk": EMBEDDED,
    "control": "form control",
    "ctrlProp": "form control",
}
_PLACES_LISTED = 8
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,30})?")
_ATTRIBUTE = Style(lambda pieces: render_pieces(pieces, xml.escape_attribute))
_CONTENT = Style(lambda pieces: render_pieces(pieces, xml.escape))


class Package(Archive):
    """Gathers the passages of its parts into one document."""

    def __init__(self, data: bytes, kind: str, reading: Reading) -> None:
        super().__init__(data, kind)
        self._bilingual = reading.bilingual
        self._pages: dict[str, tuple[Decoded, Page]] = {}
        self._segments: list[Segment] = []
        self._left_out: dict[str, Counter[str]] = {}

    @contextmanager
    def part(self, name: str) -> Iterator[xml.Xml]:
        with self.member(name) as content:
            yield xml.parse(content)

    def main(self, usual: str) -> str:
        """Return the name of the main part."""
        return next(iter(self.related_members("", "officeDocument")), usual)

    def related_members(self, part: str, *kinds: str) -> list[str]:
        """Return the members that `part` refers to, by the kind of the relationship."""
        found = sorted(self.relations(part).values())
        return [target for kind in kinds for target, own in found if own == kind]

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """Return each member that `part` refers to, and its kind, by the id of the relationship."""
        folder, name = posixpath.split(part)
        listing, found = posixpath.join(folder, "_rels", f"{name}.rels"), {}
        if listing in self.members:
            with self.part(listing) as file:
                for each in file.root.elements("Relationship"):
                    target = posixpath.normpath(posixpath.join(folder, each.get("Target")))
                    found[each.get("Id")] = target.lstrip("/"), each.get("Type").rpartition("/")[2]
        return {id: each for id, each in found.items() if each[0] in self.members}

    def add(self, name: str, file: xml.Xml, found: Iterable[Passage], place: str = "") -> None:
        """Add a part's passages, unless it is known. `place` is for those that have none."""
        if name not in self._pages:
            found = list(found)
            for passage in found if place else ():
                passage.segment = replace(passage.segment, place=passage.segment.place or place)
            page = Page(file.text, found, self._bilingual, len(self._segments))
            self._segments += page.segments
            self._pages[name] = file.decoded, page

    def leave_out(self, place: str, reason: str, count: int = 1) -> None:
        """Note text that stays as it is."""
        if count:
            self._left_out.setdefault(reason, Counter())[place] += count

    def note_objects(self, part: str, place: str) -> None:
        """Note the pictures and the embedded files that `part` shows."""
        for _, kind in set(self.relations(part).values()):
            if kind in _OBJECTS:
                self.leave_out(place, _OBJECTS[kind])

    def edits(self, texts: Texts) -> dict[str, list[Edit]]:
        """Return the edits that put the new texts into each part."""
        return {name: list(page.edits(texts)) for name, (_, page) in self._pages.items()}

    def merge_parts(self, texts: Texts, finish: Callable[[str, str], str]) -> dict[str, bytes]:
        """Return the new parts. `finish` gets each one's name and text, for further edits."""
        return {
            name: file.encode(finish(name, page.merge(texts)))
            for name, (file, page) in self._pages.items()
        }

    def document(self, new_members: Callable[[Texts], Mapping[str, bytes]]) -> Document:
        """Return the document. `new_members` gives the parts that change for some new texts."""
        left_out = [
            LeftOut(_list_places(list(places)), reason, places.total())
            for reason, places in self._left_out.items()
        ]
        return Document(
            self._segments, lambda texts: self.with_members(new_members(texts)), left_out=left_out
        )


def _list_places(places: Sequence[str]) -> str:
    more = len(places) - _PLACES_LISTED
    return ", ".join(places[:_PLACES_LISTED]) + (f" and {more} more" if more > 0 else "")


def number(element: xml.Element | None, attribute: str, default: float = 0) -> float:
    """Return an attribute's value, or `default` where it is missing or no plain number."""
    value = element.get(attribute) if element else ""
    return float(value) if _NUMBER.fullmatch(value) else default


def is_on(element: xml.Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true", "on")


def child(element: xml.Element | None, *path: str) -> xml.Element | None:
    """Return the element at the end of a path of local names, if there is one."""
    for name in path:
        element = element.find(name) if element else None
    return element


def attribute_text(file: xml.Xml, element: xml.Element, name: str, role: str) -> list[Passage]:
    if not element.get(name):
        return []
    start, end, _ = file.set_attribute(element, name, "")
    part = Part("text", start, end, " ".join(element.get(name).split()))
    return passages(file.text, [part], _ATTRIBUTE, role)


def description(file: xml.Xml, picture: xml.Element) -> list[Passage]:
    return attribute_text(file, picture, "descr", "image description")


def plain_content(file: xml.Xml, element: xml.Element, role: str) -> list[Passage]:
    """Return the text of an element that can hold no markup."""
    part = Part("text", element.inner_start, element.inner_end, " ".join(element.text.split()))
    return passages(file.text, [part], _CONTENT, role)
