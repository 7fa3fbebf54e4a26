"""Word documents: body, tables, text boxes, headers, footers, notes and comments."""

import posixpath

from perpend.errors import InputError
from perpend.formats import xml
from perpend.formats.archive import Archive
from perpend.formats.base import Document, Format, Reading, Texts
from perpend.formats.docx.language import in_language
from perpend.formats.docx.paragraphs import passages_within
from perpend.formats.page import Page
from perpend.storage import Decoded
from perpend.types import Segment

_STORIES = ("footnotes", "endnotes", "header", "footer", "comments")


def read(data: bytes, reading: Reading) -> Document:
    archive = Archive(data, "DOCX")
    main = _related(archive, "", "officeDocument")[:1] or ["word/document.xml"]
    styles = _related(archive, main[0], "styles")
    pages: dict[str, tuple[Decoded, Page]] = {}
    segments: list[Segment] = []
    for name in dict.fromkeys(main + _related(archive, main[0], *_STORIES) + styles):
        with archive.member(name) as content:
            file = xml.parse(content)
            if not file.root.tag.startswith("w:") or file.decoded.legacy:
                raise InputError("This is not a Word document.", "Save it again as DOCX in Word.")
            found = list(passages_within(file, file.root))
        page = Page(file.text, found, reading.bilingual, len(segments))
        segments += page.segments
        pages[name] = file.decoded, page

    def merge(texts: Texts) -> bytes:
        new = {}
        for name, (decoded, page) in pages.items():
            text = page.merged(texts)
            new[name] = decoded.encode(
                in_language(text, reading.target) if reading.target else text
            )
        return archive.with_members(new)

    # A document's default language is that of its author's Word, often not that of its text.
    return Document(segments, merge)


def _related(archive: Archive, part: str, *kinds: str) -> list[str]:
    """The members that `part` refers to, by the kind of the relationship."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in archive.members:
        return []
    with archive.member(listing) as content:
        relations = xml.parse(content).root.elements("Relationship")
    targets = (
        posixpath.normpath(posixpath.join(folder, relation.get("Target"))).lstrip("/")
        for kind in kinds
        for relation in sorted(relations, key=lambda relation: relation.get("Target"))
        if relation.get("Type").endswith(f"/{kind}")
    )
    return [target for target in targets if target in archive.members]


FORMAT = Format(read, "document", (".docx", ".docm", ".dotx"), binary=True)
