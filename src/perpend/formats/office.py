"""What the office formats share: an archive of XML parts that refer to each other."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from perpend.formats import xml
from perpend.formats.archive import Archive
from perpend.formats.base import Document, Reading, Texts, splice
from perpend.formats.page import Page
from perpend.formats.passages import Part, Passage, Style, passages, rendered
from perpend.formats.spans import Edit
from perpend.storage import Decoded
from perpend.types import Segment

_ATTRIBUTE = Style(lambda pieces: rendered(pieces, xml.escape_attribute))
_CONTENT = Style(lambda pieces: rendered(pieces, xml.escape))


class Package(Archive):
    """Gathers the passages of its parts into one document."""

    def __init__(self, data: bytes, kind: str, reading: Reading) -> None:
        super().__init__(data, kind)
        self._bilingual = reading.bilingual
        self._pages: dict[str, tuple[Decoded, Page]] = {}
        self._segments: list[Segment] = []

    @contextmanager
    def part(self, name: str) -> Iterator[xml.Xml]:
        with self.member(name) as content:
            yield xml.parse(content)

    def main(self, usual: str) -> str:
        return next(iter(self.related("", "officeDocument")), usual)

    def related(self, part: str, *kinds: str) -> list[str]:
        """The members that `part` refers to, by the kind of the relationship."""
        found = sorted(self.relations(part).values())
        return [target for kind in kinds for target, own in found if own == kind]

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """Each member that `part` refers to and its kind, by the id of the relationship."""
        folder, name = posixpath.split(part)
        listing, found = posixpath.join(folder, "_rels", f"{name}.rels"), {}
        if listing in self.members:
            with self.part(listing) as file:
                for each in file.root.elements("Relationship"):
                    target = posixpath.normpath(posixpath.join(folder, each.get("Target")))
                    found[each.get("Id")] = target.lstrip("/"), each.get("Type").rpartition("/")[2]
        return {id: each for id, each in found.items() if each[0] in self.members}

    def prepare(self, name: str, file: xml.Xml, edits: Iterable[Edit]) -> None:
        """Edit a part for the sake of a translation. With no new text, the file stays as it is."""
        self.members[name] = file.encode(splice(file.text, edits))

    def add(self, name: str, file: xml.Xml, found: Iterable[Passage]) -> None:
        if name not in self._pages:
            page = Page(file.text, list(found), self._bilingual, len(self._segments))
            self._segments += page.segments
            self._pages[name] = file.decoded, page

    def document(self, finish: Callable[[str, str], str] = lambda name, text: text) -> Document:
        """`finish` gets each part's name and merged text, for edits outside the passages."""

        def merge(texts: Texts) -> bytes:
            pages = self._pages.items()
            return self.with_members(
                {
                    name: file.encode(finish(name, page.merged(texts)))
                    for name, (file, page) in pages
                }
            )

        return Document(self._segments, merge)


def description(file: xml.Xml, picture: xml.Element) -> list[Passage]:
    if not picture.get("descr"):
        return []
    start, end, _ = file.set_attribute(picture, "descr", "")
    part = Part("text", start, end, " ".join(picture.get("descr").split()))
    return passages(file.text, [part], _ATTRIBUTE, "image description")


def plain_content(file: xml.Xml, element: xml.Element, note: str) -> list[Passage]:
    """The text of an element that can hold no markup."""
    part = Part("text", element.inner_start, element.inner_end, " ".join(element.text.split()))
    return passages(file.text, [part], _CONTENT, note)
