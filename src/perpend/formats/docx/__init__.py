"""Word documents: body, tables, text boxes, headers, footers, notes and comments."""

from perpend.errors import InputError
from perpend.formats.base import Document, Format, Reading
from perpend.formats.docx.language import in_language
from perpend.formats.docx.paragraphs import passages_within
from perpend.formats.office import Package

_STORIES = ("footnotes", "endnotes", "header", "footer", "comments", "styles")


def read(data: bytes, reading: Reading) -> Document:
    package = Package(data, "DOCX", reading)
    main = package.main("word/document.xml")
    for name in dict.fromkeys([main, *package.related(main, *_STORIES)]):
        with package.part(name) as file:
            if not file.root.tag.startswith("w:") or file.decoded.legacy:
                raise InputError("This is not a Word document.", "Save it again as DOCX in Word.")
            package.add(name, file, passages_within(file, file.root))
    # A document's default language is that of its author's Word, often not that of its text.
    return package.document(
        lambda _, text: in_language(text, reading.target) if reading.target else text
    )


FORMAT = Format(read, "document", (".docx", ".docm", ".dotx"), binary=True)
