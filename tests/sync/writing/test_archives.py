"""New text goes into the office file or book that a person has saved."""

import zipfile
from pathlib import Path

import docx
import pytest

from perpend.models.pseudo import pseudo_text

BOOK = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
    '<rootfiles><rootfile full-path="a.opf" media-type="application/oebps-package+xml"/>'
    "</rootfiles></container>",
    "a.opf": '<package xmlns="http://www.idpf.org/2007/opf"><metadata/><manifest>'
    '<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
    '<spine><itemref idref="a"/></spine></package>',
    "a.css": "p {}",
}


def write_word(*texts):
    document = docx.Document()
    for text in texts:
        document.add_paragraph(text)
    document.save("a.docx")


def write_zip(name, members):
    with zipfile.ZipFile(name, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)


def read_zip(name):
    with zipfile.ZipFile(name) as archive:
        return {member: archive.read(member).decode() for member in archive.namelist()}


@pytest.mark.parametrize(
    "texts",
    [
        ["Ships wait.", "Gulls fly.", "Seals nap."],
        ["Boats wait.", "Eels hide.", "Gulls fly.", "Seals nap."],
        ["Boats wait.", "Gulls fly."],
    ],
)
def test_a_word_file_keeps_a_persons_layout_and_paragraph(pseudo, texts):
    write_word("Boats wait.", "Gulls fly.", "Seals nap.")
    pseudo("a.docx", "de.docx")
    theirs = docx.Document("de.docx")
    theirs.paragraphs[1].style = "Quote"
    theirs.paragraphs[0].insert_paragraph_before("Übersetzt im Hafenamt.")
    theirs.sections[0].left_margin = margin = 635 * 2000
    theirs.save("de.docx")
    write_word(*texts)
    assert pseudo("a.docx", "de.docx").status == 0
    new = docx.Document("de.docx")
    assert [p.text for p in new.paragraphs] == ["Übersetzt im Hafenamt.", *map(pseudo_text, texts)]
    quoted = [p.text for p in new.paragraphs if p.style.name == "Quote"]
    assert (quoted, new.sections[0].left_margin) == ([pseudo_text("Gulls fly.")], margin)
    assert not list(Path().glob("*.bak"))


def test_a_book_keeps_a_persons_styles(pseudo):
    def write_book(*texts):
        body = "".join(f"<p>{text}</p>" for text in texts)
        page = f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>'
        write_zip("a.epub", BOOK | {"a.xhtml": page})

    write_book("Boats wait.", "Gulls fly.")
    pseudo("a.epub", "de.epub")
    write_zip("de.epub", read_zip("de.epub") | {"a.css": "p {hyphens: auto}"})
    write_book("Boats wait.", "Eels hide.", "Terns fly.")
    assert pseudo("a.epub", "de.epub").status == 0
    book = read_zip("de.epub")
    assert book["a.css"] == "p {hyphens: auto}"
    assert pseudo_text("Eels hide.") + "</p><p>" + pseudo_text("Terns fly.") in book["a.xhtml"]
