"""EPUB books: the chapters in reading order, the tables of contents, the title and the language."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from perpend.errors import InputError
from perpend.formats.base import Document, Format, LeftOut, Reading, Texts, malformed, splice
from perpend.formats.core import xml
from perpend.formats.core.archive import Archive
from perpend.formats.core.page import Page
from perpend.formats.core.parts import PICTURE
from perpend.formats.core.passages import Part, Style, passages, render_pieces
from perpend.formats.core.spans import Edit
from perpend.formats.documents.html import read_page
from perpend.formats.documents.html.direction import adapt_writing_mode, may_be_vertical
from perpend.languages import Language, find_language
from perpend.types import Segment

_PAGES = ("application/xhtml+xml", "application/x-dtbncx+xml", "text/html")
_ENCRYPTION = "META-INF/encryption.xml"
_METADATA = Style(lambda pieces: render_pieces(pieces, xml.escape))


def read(data: bytes, reading: Reading) -> Document:
    archive = Archive(data, "EPUB")
    package_name = _package_name(archive)
    with archive.member(package_name) as content:
        package = xml.parse(content)
    members = {package_name: _read_package(package, reading)}
    segments: list[Segment] = list(members[package_name].segments)
    locked = _encrypted_members(archive)
    folder, chapters = posixpath.dirname(package_name), []
    for name, is_chapter in _page_names(package.root, folder):
        if name in locked:
            raise InputError("The book is encrypted (DRM).", hint="Use a copy without DRM.")
        if name in archive.members and name not in members:
            with archive.member(name) as content:
                page = xml.parse(content).decoded
                members[name] = read_page(page, reading, len(segments), xml=True)
            if is_chapter and members[name].segments:
                chapters.append(len(segments))
            segments += members[name].segments

    def merge(texts: Texts) -> bytes:
        pages = {name: each.merge(texts) for name, each in members.items()}
        styles = (_path(folder, item) for item in _items(package.root, "text/css"))
        for name in (name for name in styles if name in archive.members and name not in locked):
            with archive.member(name) as content:
                css = content.decode("latin-1")  # Every byte comes back, whatever it stands for.
                if (
                    reading.target
                    and (new := adapt_writing_mode(css, reading.target, css=True)) != css
                ):
                    pages[name] = new.encode("latin-1")
        return archive.with_members(pages)

    left_out = [
        replace(each, place=f"{posixpath.basename(name)}, {each.place}")
        for name, member in members.items()
        for each in member.left_out
    ]
    kinds = (item.get("media-type") for item in package.root.descendants("item"))
    if pictures := sum(kind.startswith("image/") for kind in kinds):
        left_out.append(LeftOut("the book", PICTURE, pictures))
    language = members[package_name].language
    return Document(segments, merge, language, chapters=chapters, left_out=left_out)


def _package_name(archive: Archive) -> str:
    with archive.member("META-INF/container.xml") as content:
        root = xml.parse(content).root
        for rootfile in root.descendants("rootfile"):
            return rootfile.get("full-path")
        raise malformed(root.line, "no rootfile names the book's package")


def _encrypted_members(archive: Archive) -> set[str]:
    if _ENCRYPTION not in archive.members:
        return set()
    with archive.member(_ENCRYPTION) as content:
        references = xml.parse(content).root.descendants("CipherReference")
        return {unquote(reference.get("URI")) for reference in references}


def _page_names(package: xml.Element, folder: str) -> list[tuple[str, bool]]:
    """Return the members that hold text, the spine's first, and whether each is a chapter."""
    order = {ref.get("idref"): at for at, ref in enumerate(package.descendants("itemref"))}
    items = sorted(_items(package, *_PAGES), key=lambda item: order.get(item.get("id"), len(order)))
    return [(_path(folder, item), item.get("id") in order) for item in items]


def _items(package: xml.Element, *kinds: str) -> list[xml.Element]:
    return [item for item in package.descendants("item") if item.get("media-type") in kinds]


def _path(folder: str, item: xml.Element) -> str:
    return posixpath.normpath(posixpath.join(folder, unquote(item.get("href"))))


def _read_package(package: xml.Xml, reading: Reading) -> Document:
    found = []
    for field in package.root.descendants("title", "description"):
        if not field.elements():
            part = Part("text", field.inner_start, field.inner_end, " ".join(field.text.split()))
            found += passages(package.text, [part], _METADATA, f"the book's {field.name}")
    page = Page(package.text, found, reading.bilingual)
    declared = next(package.root.descendants("language"), None)
    source = find_language(declared.text) if declared else None

    def merge(texts: Texts) -> bytes:
        merged = package.encode(page.merge(texts))
        if not reading.target:
            return merged
        new = xml.parse(merged)
        return new.encode(splice(new.text, _language_edits(new, source, reading.target)))

    return Document(page.segments, merge, source)


def _language_edits(package: xml.Xml, source: Language | None, target: Language) -> Iterator[Edit]:
    root, direction = package.root, "rtl" if target.rtl else "ltr"
    declared = next(root.descendants("language"), None)
    if declared and not declared.self_closing:
        yield declared.inner_start, declared.inner_end, target.tag
    for element in (root, *root.descendants("title", "description")):
        for name, value in (("xml:lang", target.tag), ("dir", direction)):
            if element.get(name):
                yield package.set_attribute(element, name, value)
    for meta in () if may_be_vertical(target) else root.descendants("meta"):
        if meta.get("name") == "primary-writing-mode":
            mode = "horizontal-rl" if target.rtl else "horizontal-lr"
            yield package.set_attribute(meta, "content", mode)
    if spine := root.find("spine"):
        was = spine.get("page-progression-direction")
        turned = target.rtl != bool(source and source.rtl)
        laid_flat = was == "rtl" and not may_be_vertical(target)
        if laid_flat or (turned and (was or root.get("version") >= "3")):
            yield package.set_attribute(spine, "page-progression-direction", direction)


FORMAT = Format(read, "document", (".epub",), binary=True)
