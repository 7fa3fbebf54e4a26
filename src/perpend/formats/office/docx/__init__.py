"""Word documents: body, tables, text boxes, charts, headers, footers, notes and comments."""

from collections.abc import Iterator

from perpend.errors import InputError
from perpend.formats.base import Document, Format, Reading, Texts, splice
from perpend.formats.core import xml
from perpend.formats.core.parts import HIDDEN, Package, attribute_text, child
from perpend.formats.core.passages import Passage
from perpend.formats.office import drawingml
from perpend.formats.office.charts import Charts
from perpend.formats.office.docx.language import is_complex, set_language
from perpend.formats.office.docx.paragraphs import passages_within
from perpend.formats.office.docx.styles import Styles

_STORIES = ("footnotes", "endnotes", "header", "footer", "comments")
_PLACE = "the document"


def read(data: bytes, reading: Reading) -> Document:
    package = Package(data, "DOCX", reading)
    main, styles, charts = package.main("word/document.xml"), Styles(), Charts(package, reading)
    for name in package.related_members(main, "styles"):
        file = _word_part(package, name)
        styles = Styles(file.root)
        package.add(name, file, [])
    stories, levels = dict.fromkeys([main, *package.related_members(main, *_STORIES)], ""), set()
    for name in stories:
        file = _word_part(package, name)
        package.add(name, file, passages_within(file, file.root, styles))
        package.note_objects(name, _PLACE)
        stories[name] = file.text
        levels |= set(filter(None, map(styles.list_level, file.root.descendants("p"))))
        package.leave_out(_PLACE, "choice of a list", len(list(file.root.descendants("listItem"))))
    package.leave_out(_PLACE, HIDDEN, styles.hidden_runs)
    for name in package.related_members(main, "numbering"):
        file = _word_part(package, name)
        package.add(name, file, _number_labels(file, levels))
    drawn = [name for story in stories for name in drawingml.parts_shown_by(package, story)]
    for name in drawn:
        with package.part(name) as file:
            package.add(name, file, charts.passages(name, file))

    def finish(name: str, text: str) -> str:
        if "<w:dataBinding" in text and text != stories.get(name, text):
            text = _unbind_fields(text, stories[name])
        if not reading.target:
            return text
        if name in drawn:
            return drawingml.set_language(text, reading.target)
        return set_language(text, reading.target, was_complex)

    def members(texts: Texts) -> dict[str, bytes]:
        return package.merge_parts(texts, finish) | charts.workbooks(texts)

    # A document's default language is that of its author's Word, often not that of its text.
    document = package.document(members)
    was_complex = is_complex("".join(each.prose[:200] for each in document.segments[:500]))
    return document


def _word_part(package: Package, name: str) -> xml.Xml:
    with package.part(name) as file:
        if not file.root.tag.startswith("w:") or file.decoded.legacy:
            raise InputError("This is not a Word document.", "Save it again as DOCX in Word.")
        return file


def _number_labels(file: xml.Xml, used: set[tuple[str, str]]) -> Iterator[Passage]:
    """Yield labels such as `Chapter %1`, of the levels of lists that are in use."""
    lists = {each.get("w:abstractNumId"): each for each in file.root.elements("abstractNum")}
    labels: dict[xml.Element, None] = {}
    for numbering in file.root.elements("num"):
        kind = numbering.find("abstractNumId")
        for holder in filter(None, (numbering, lists.get(kind.get("w:val") if kind else ""))):
            for level in holder.descendants("lvl"):
                label = level.find("lvlText")
                is_used = (numbering.get("w:numId"), level.get("w:ilvl")) in used
                if is_used and label and sum(map(str.isalpha, label.get("w:val"))) > 1:
                    labels[label] = None
    for label in labels:
        yield from attribute_text(file, label, "w:val", "numbered label")


def _unbind_fields(text: str, source: str) -> str:
    """Return the XML without the bindings of the fields that were translated.

    Word fills a bound field from the document's properties, which would undo its translation.
    """
    old, new = (xml.parse(each.encode()).root.descendants("sdt") for each in (source, text))
    known = {each.text for each in old}
    changed = (each for each in new if each.text not in known)
    bindings = filter(None, (child(each, "sdtPr", "dataBinding") for each in changed))
    return splice(text, ((each.start, each.end, "") for each in bindings))


FORMAT = Format(read, "document", (".docx", ".docm", ".dotx"), binary=True)
