"""Excel: text cells, rich text, comments, and the text of shapes and chart titles.

Excel stores each distinct text once, and so it is translated once: look-ups between cells go on
working.
"""

import re
from collections.abc import Iterator

from perpend.errors import InputError
from perpend.formats import drawingml, xml
from perpend.formats.base import Document, Format, Reading
from perpend.formats.office import Package
from perpend.formats.passages import Passage
from perpend.formats.xlsx.cells import Cell, Workbook
from perpend.formats.xlsx.strings import string_passages

_NOTES = ("comments", "threadedComment")


def read(data: bytes, reading: Reading) -> Document:
    package = Package(data, "XLSX", reading)
    main = package.main("xl/workbook.xml")
    with package.part(main) as file:
        if file.root.name != "workbook":
            raise InputError("This is not a workbook.", "Save it again as XLSX.")
    if calculation := file.root.find("calcPr"):  # A formula's stored result may hold old text.
        package.prepare(main, file, [file.set_attribute(calculation, "fullCalcOnLoad", "1")])
    book = Workbook(package, main, reading.columns)
    if _set_apart(package, book):
        book = Workbook(package, main, reading.columns)
    found: dict[str, list[Passage]] = {}
    firsts: dict[xml.Element, Cell] = {}
    for cell in book.chosen:
        if firsts.setdefault(cell.string, cell) is cell:
            note = f"Column: {cell.heading}" if cell.heading else ""
            own = string_passages(book.files[cell.part], cell.string, note, reading.bilingual)
            found.setdefault(cell.part, []).extend(own)
    for name, passages in found.items():
        package.add(name, book.files[name], passages)
    for name in () if reading.columns else _beside_cells(package, book):
        with package.part(name) as file:
            package.add(name, file, _notes(file, reading.bilingual))
    return package.document()


def _set_apart(package: Package, book: Workbook) -> bool:
    """A cell that is left alone gets its own copy of a text that it shares with a chosen one."""
    chosen, strings = set(book.chosen), {cell.string for cell in book.chosen}
    edits: dict[str, list[tuple[int, int, str]]] = {}
    for cell in (each for each in book.cells if each.string in strings and each not in chosen):
        file, own = book.files[cell.sheet], cell.element
        opening = xml.with_attribute(file.start_tag(own), "t", "inlineStr")
        inline, content = re.sub("c$", "is", own.tag), book.files[cell.part].content(cell.string)
        new = f"{opening}<{inline}>{content}</{inline}>"
        edits.setdefault(cell.sheet, []).append((own.start, own.inner_end, new))
    for name, own_edits in edits.items():
        package.prepare(name, book.files[name], own_edits)
    return bool(edits)


def _beside_cells(package: Package, book: Workbook) -> Iterator[str]:
    for sheet in book.sheets:
        for name in package.related(sheet, *_NOTES, "drawing"):
            yield from (name, *package.related(name, "chart"))


def _notes(file: xml.Xml, bilingual: bool) -> Iterator[Passage]:
    if file.root.name == "comments":
        # A threaded comment has a stand-in here, for older programs.
        authors = [each.text for each in file.root.descendants("author")]
        stand_ins = {str(at) for at, author in enumerate(authors) if author.startswith("tc=")}
        for comment in file.root.descendants("comment"):
            if (text := comment.find("text")) and comment.get("authorId") not in stand_ins:
                yield from string_passages(file, text, "comment", bilingual)
    else:
        yield from drawingml.passages_within(file, file.root)


FORMAT = Format(read, "table", (".xlsx", ".xlsm", ".xltx"), binary=True)
