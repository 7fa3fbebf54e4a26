"""Finds the paragraphs of one part of a DOCX file, and what each is made of."""

import re
from collections.abc import Iterator

from perpend.formats.base import MAX_NESTING, malformed
from perpend.formats.core import xml
from perpend.formats.core.parts import attribute_text, description
from perpend.formats.core.passages import Part, Passage, has_words, passages
from perpend.formats.core.runs import run_parts
from perpend.formats.office.docx import runs
from perpend.formats.office.docx.styles import Styles

_WRAPPERS = {
    "hyperlink": "link",
    "fldSimple": "field",
    "ins": "inserted",
    "moveTo": "moved",
    "sdt": "control",
    "smartTag": "tag",
    "customXml": "tag",
    "dir": "direction",
    "bdo": "direction",
}
_NOISE = {"pPr", "rPr", "proofErr", "lastRenderedPageBreak", "softHyphen"}
_IN_SENTENCE = {
    "footnoteReference": "footnote",
    "endnoteReference": "endnote",
    "drawing": "image",
    "pict": "image",
    "object": "object",
    "AlternateContent": "image",
    "sym": "symbol",
    "oMath": "formula",
    "ruby": "ruby",
}
_HEADING = re.compile(r'<w:pStyle w:val="(?:Heading|Title)')


def passages_within(file: xml.Xml, element: xml.Element, styles: Styles) -> Iterator[Passage]:
    for child in element.elements():
        if child.tag == "w:p":
            yield from _Paragraph(file, child, styles).read()
        elif child.name == "docPr":
            yield from description(file, child)
        elif child.name == "textpath":
            yield from attribute_text(file, child, "string", "watermark")
        else:
            yield from passages_within(file, child, styles)


class _Paragraph:
    def __init__(self, file: xml.Xml, paragraph: xml.Element, styles: Styles) -> None:
        self._file, self._paragraph, self._styles = file, paragraph, styles
        self._parts: list[Part] = []
        """Text has its run's look as its name."""
        self._fields: list[int] = []
        """Where each open field's code starts among the parts."""

    def read(self) -> list[Passage]:
        paragraph = self._paragraph
        content = [child for child in paragraph.elements() if child.name != "pPr"]
        for child in content:
            self._child(child)
        if not content:
            return []
        parts = runs.RUNS.with_looks(self._parts, content[0].start, content[-1].end)
        heading = _HEADING.search(self._file.text, paragraph.start, content[0].start)
        return passages(self._file.text, parts, runs.STYLE, "heading" if heading else "")

    def _child(self, child: xml.Element) -> None:
        if child.tag == "w:r" and self._is_hidden(child):
            raw = self._file.raw(child)
            self._parts.append(Part("aside", child.start, child.end, raw, label="<hidden/>"))
        elif child.tag == "w:r":
            look = runs.look_of(self._file, child)
            for item in child.elements():
                self._run_item(item, look)
        elif child.name in _WRAPPERS:
            self._wrapper(child)
        elif child.name not in _NOISE:
            self._markup(child, self._file.raw(child))

    def _is_hidden(self, run: xml.Element) -> bool:
        # The marks of a field must be read, to know where it ends.
        return not run.find("fldChar") and self._styles.hides(run, self._paragraph)

    def _wrapper(self, element: xml.Element) -> None:
        holder = element.find("sdtContent") or element
        content = [child for child in holder.elements() if not child.name.endswith("Pr")]
        if not content:
            self._markup(element, self._file.raw(element))
            return
        text, label, first = self._file.text, _WRAPPERS[element.name], len(self._parts)
        start, end = content[0].start, content[-1].end
        opening, closing = text[element.start : start], text[end : element.end]
        self._parts.append(Part("open", element.start, start, opening, label, label=f"<{label}>"))
        fields, self._fields = self._fields, []
        for child in content:
            self._child(child)
        self._fields = fields
        self._parts.append(Part("close", end, element.end, closing, label, label=f"</{label}>"))
        self._fold(first, label)

    def _run_item(self, item: xml.Element, look: str) -> None:
        if item.name in ("t", "noBreakHyphen"):
            text = item.text.replace("\n", " ") if item.name == "t" else "\u2011"
            self._parts += run_parts(text, look, item.start, item.end)
        elif item.name not in _NOISE:
            self._markup(item, runs.run(look, self._file.raw(item)))
            if item.name == "fldChar":
                self._field(item.get("w:fldCharType"))
            if len(self._fields) > MAX_NESTING:
                raise malformed(item.line, f"fields nest deeper than the limit of {MAX_NESTING}")

    def _markup(self, element: xml.Element, value: str) -> None:
        name = _IN_SENTENCE.get(element.name, element.name)
        label = f"<{name} {element.get('w:id')}/>" if name.endswith("note") else f"<{name}/>"
        part = Part("aside", element.start, element.end, value, label=label)
        part.inner = list(passages_within(self._file, element, self._styles))
        if element.name in _IN_SENTENCE and not any(element.descendants("anchor", "txbxContent")):
            part.role = "single"
        self._parts.append(part)

    def _field(self, stage: str) -> None:
        """Follow a field: its code lies between `begin` and `separate`, its result up to `end`."""
        parts = self._parts
        if stage == "begin":
            self._fields.append(len(parts) - 1)
        elif self._fields and stage == "separate":
            first = self._fields[-1]
            parts[first:] = [self._join(first, "field")]
            parts[-1].role, parts[-1].name, parts[-1].label = "open", "code", "<field>"
        elif self._fields:
            parts[-1].role, parts[-1].name, parts[-1].label = "close", "code", "</field>"
            first = self._fields.pop()
            if parts[first].role == "open":
                self._fold(first, "field")
            else:
                parts[first:] = [self._join(first, "field")]

    def _fold(self, first: int, label: str) -> None:
        """Make one mask of a link or a field without words, such as a page number."""
        if not has_words(self._parts[first:]):
            self._parts[first:] = [self._join(first, label)]

    def _join(self, first: int, label: str) -> Part:
        group = self._parts[first:]
        value = "".join(
            runs.text_run(part.name, part.value) if part.role in ("text", "space") else part.value
            for part in group
        )
        whole = Part("single", group[0].start, group[-1].end, value, label=f"<{label}/>")
        if holders := [part for part in group if part.inner]:
            # Inner text is spliced into a stretch of the file, which the value must hold as it is.
            whole.start, whole.end, whole.inner = holders[0].start, holders[0].end, holders[0].inner
        return whole
