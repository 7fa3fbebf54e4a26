"""The text of a sheet outside its cells: comments, printed headers and the prompts of cells."""

import re
from collections.abc import Iterator
from dataclasses import replace

from perpend.formats.core import xml
from perpend.formats.core.parts import plain_content
from perpend.formats.core.passages import (
    Part,
    Passage,
    Piece,
    Style,
    passages,
    render_pieces,
    text_parts,
)
from perpend.formats.core.xml import Element
from perpend.formats.office.xlsx.strings import escape, string_passages, unescape
from perpend.formats.office.xlsx.workbook import Sheet

_LONGEST = 255
_PROMPTS = {"promptTitle": 32, "prompt": _LONGEST, "errorTitle": 32, "error": _LONGEST}
"""Excel repairs a file in which one is longer."""
_HEADER_TOKEN = re.compile(
    r"""(?P<section>&[LCR]) | (?P<field>&[PN](?:[+-][0-9]+)?|&[DTFAZG])
      | (?P<look>&"[^"]*"|&K[0-9A-Fa-f+-]{6}|&[0-9]+|&[^&]|[\r\n]+) | (?:&&|[^&\r\n])+ | &""",
    re.VERBOSE,
)
_FIELDS = {"P": "page", "N": "pages", "D": "date", "T": "time", "F": "file", "A": "sheet"}


def comments(file: xml.Xml, sheet: str, bilingual: bool) -> Iterator[Passage]:
    # A threaded comment has a stand-in among the old kind, for older programs.
    authors = [each.text for each in file.root.descendants("author")]
    stand_ins = {str(at) for at, author in enumerate(authors) if author.startswith("tc=")}
    for comment in file.root.descendants("comment", "threadedComment"):
        if (text := comment.find("text")) and comment.get("authorId") not in stand_ins:
            if comment.name == "comment":
                found = string_passages(file, text, "comment", bilingual)
            else:
                found = plain_content(file, text, "comment")
            yield from set_fields(found, place=f"{sheet}!{comment.get('ref')}")


def passages_outside_cells(sheet: Sheet) -> Iterator[Passage]:
    file = sheet.file
    for group in file.root.elements("dataValidations", "hyperlinks", "headerFooter", "extLst"):
        for element in group.descendants():
            if group.name == "headerFooter":
                yield from _header(file, element)
            elif element.name == "hyperlink":
                yield from _prompt(file, element, "tooltip", _LONGEST)
            elif element.name == "dataValidation":
                for name, most in _PROMPTS.items():
                    yield from _prompt(file, element, name, most)


def set_fields(found: list[Passage], **fields: str | int) -> list[Passage]:
    """Return the passages, with these fields set in their segments."""
    for passage in found:
        passage.segment = replace(passage.segment, **fields)  # type: ignore[arg-type]
    return found


def _prompt(file: xml.Xml, element: Element, name: str, most: int) -> list[Passage]:
    if not element.get(name):
        return []

    def write(pieces: list[Piece]) -> str:
        return xml.escape_attribute(escape(render_pieces(pieces, str)[:most]))

    start, end, _ = file.set_attribute(element, name, "")
    part = Part("text", start, end, " ".join(unescape(element.get(name)).split()))
    found = passages(file.text, [part], Style(write), "message about a cell")
    return set_fields(found, max_length=most)


def _header(file: xml.Xml, element: Element) -> Iterator[Passage]:
    """Yield the left, the middle and the right part of a printed header or footer."""
    sections: list[list[Part]] = [[]]
    raw = file.content(element)
    # Where each character of the text starts in the file.
    starts = [
        element.inner_start + m.start() for m in re.finditer(r"&[^;]*;|\r\n|.", raw, re.DOTALL)
    ]
    if len(starts) != len(element.text):
        return
    starts.append(element.inner_end)
    for token in _HEADER_TOKEN.finditer(element.text):
        start, end = starts[token.start()], starts[token.end()]
        if token["section"]:
            sections.append([])
        elif token["field"]:
            label = f"<{_FIELDS.get(token[0][1], 'field')}/>"
            sections[-1].append(Part("single", start, end, file.text[start:end], label=label))
        elif token["look"]:
            label = "<br/>" if token[0].isspace() else "<style/>"
            sections[-1].append(Part("aside", start, end, file.text[start:end], label=label))
        else:
            text = token[0].replace("&&", "&")
            sections[-1] += [
                replace(p, start=start, end=end) for p in text_parts(text, 0, len(text))
            ]
    style = Style(_header_text, raw_space=False)
    spare = (_LONGEST - len(element.text)) // max(len(sections) - 1, 1)
    for parts in sections:
        for passage in passages(file.text, parts, style, "printed header or footer"):
            yield from set_fields(
                [passage], max_length=len(passage.segment.visible) + max(spare, 0)
            )


def _header_text(pieces: list[Piece]) -> str:
    text = ""
    for piece in pieces:
        new = render_pieces([piece], lambda plain: xml.escape(plain.replace("&", "&&")))
        # A digit would be read as part of the size before it.
        text += f" {new}" if new[:1].isdigit() and re.search("&amp;[0-9]+$", text) else new
    return text
