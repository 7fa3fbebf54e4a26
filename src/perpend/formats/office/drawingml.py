"""The text of shapes, tables, charts and diagrams, as all office programs store it."""

import re
from collections.abc import Iterator, Mapping

from perpend.formats.base import splice
from perpend.formats.core import xml
from perpend.formats.core.parts import Package, description, is_on, plain_content
from perpend.formats.core.passages import Part, Passage, passages
from perpend.formats.core.runs import Runs, run_parts
from perpend.formats.core.spans import Edit
from perpend.languages import Language

_UNSEEN = re.compile(
    r'\s(?:lang|altLang|dirty|err|noProof|smtClean|smtId|kern)="[^"]*"|<a:(?:ea|cs)\b[^>]*/>'
)
_LANG = re.compile(r'(<a:(?:rPr|endParaRPr|defRPr)\b[^<>]*?\slang=")[^"]*')
_LABELS = {"b": ' b="1"', "i": ' i="1"', "u": ' u="(?!none)', "link": "<a:hlinkClick[^>]*>"}
_RUNS = Runs(
    lambda look, text: f"<a:r>{look}<a:t>{xml.escape(text)}</a:t></a:r>",
    lambda look: re.sub(r"<a:rPr\s*(?:/>|></a:rPr>)", "", _UNSEEN.sub("", look)),
    _LABELS,
    lined=' u="(?!none)|<a:highlight',
)
_STYLE = _RUNS.style("<a:br/>", re.compile("<a:fld"))
_SHOWN = ("chart", "chartEx", "diagramData", "diagramDrawing")
_LABEL = "label of a chart"

Directions = Mapping[xml.Element, tuple[str, bool]]
"""For a paragraph, the alignment that it inherits, and whether it runs from the right."""


def passages_within(file: xml.Xml, element: xml.Element, role: str = "") -> Iterator[Passage]:
    """Yield the visible texts within an element, in the order of the file."""
    for child in element.elements():
        if is_hidden(child):
            continue
        if child.tag == "a:p":
            yield from paragraph_passages(file, child, role)
        elif child.name == "cNvPr":
            yield from description(file, child)
        elif child.name == "text" and not child.elements():
            yield from plain_content(file, child, "comment")
        else:
            yield from passages_within(file, child, "heading" if _is_title(child) else role)


def is_hidden(shape: xml.Element) -> bool:
    about = (each for each in shape.elements() if each.name.startswith("nv"))
    return any(is_on(each.find("cNvPr"), "hidden") for each in about)


def count_hidden(file: xml.Xml) -> int:
    """Return how many hidden shapes hold text."""
    shapes = file.root.descendants("sp", "grpSp", "graphicFrame")
    return sum(is_hidden(each) and any(each.descendants("t")) for each in shapes)


def parts_shown_by(package: Package, part: str) -> list[str]:
    """Return the charts and diagrams of a part, and the shapes drawn on those charts."""
    found = [name for name, kind in sorted(package.relations(part).values()) if kind in _SHOWN]
    return found + [
        each for name in found for each in package.related_members(name, "chartUserShapes")
    ]


def typed_labels(file: xml.Xml) -> Iterator[Passage]:
    """Yield the names of series and categories that come from no cell."""
    for holder in file.root.descendants("strLit", "tx"):
        for value in holder.elements("v") if holder.name == "tx" else holder.descendants("v"):
            yield from plain_content(file, value, _LABEL)


def copied_labels(file: xml.Xml) -> Iterator[Passage]:
    """Yield the names of series and categories that a chart has copied from its cells."""
    for holder in file.root.descendants("strCache", "multiLvlStrCache", "strDim", "txData"):
        for value in holder.descendants("pt" if holder.name == "strDim" else "v"):
            yield from plain_content(file, value, _LABEL)


def paragraph_passages(file: xml.Xml, element: xml.Element, role: str) -> list[Passage]:
    content = [each for each in element.elements() if each.name not in ("pPr", "endParaRPr")]
    parts: list[Part] = []
    for child in content:
        if child.name == "r":
            look, text = child.find("rPr"), child.find("t")
            words = text.text.replace("\n", " ") if text else ""
            parts += run_parts(words, file.raw(look) if look else "", child.start, child.end)
        else:
            label = {"br": "<br/>", "fld": "<field/>"}.get(child.name, "<formula/>")
            part = Part("single", child.start, child.end, file.raw(child), label=label)
            part.role = "aside" if child.name == "br" else "single"
            parts.append(part)
    if not content:
        return []
    return passages(
        file.text, _RUNS.with_looks(parts, content[0].start, content[-1].end), _STYLE, role
    )


def set_language(text: str, target: Language) -> str:
    """Return a part's XML with the target's language and direction."""
    if target.rtl or ' rtl="1"' in text:
        text = splice(text, direction_edits(xml.parse(text.encode()), target, {}))
    return set_language_tags(text, target)


def set_language_tags(text: str, target: Language) -> str:
    return _LANG.sub(rf"\g<1>{target.tag}", text)


def direction_edits(file: xml.Xml, target: Language, inherited: Directions) -> Iterator[Edit]:
    """Yield the edits that make paragraphs, columns and tables start on the target's side."""
    direction = "1" if target.rtl else "0"
    old_side, new_side = ("l", "r") if target.rtl else ("r", "l")
    is_chart = file.root.name == "chartSpace"  # Its text is centred unless it says otherwise.
    for each in file.root.descendants("p", "tbl", "bodyPr"):
        if each.name == "bodyPr" and each.get("numCol", "1") != "1":
            yield file.set_attribute(each, "rtlCol", direction)
        elif each.name == "tbl" and is_on(each.find("tblPr"), "rtl") != target.rtl:
            yield from _property_edits(file, each, "tblPr", {"rtl": direction})
        elif each.tag == "a:p" and each.find("r"):
            side, was_rtl = inherited.get(each, ("ctr" if is_chart else "l", False))
            if own := each.find("pPr"):
                side = own.get("algn", side)
                was_rtl = is_on(own, "rtl") if own.get("rtl") else was_rtl
            if was_rtl != target.rtl:
                moved = {"algn": new_side} if side == old_side else {}
                yield from _property_edits(file, each, "pPr", {"rtl": direction} | moved)


def _property_edits(
    file: xml.Xml, element: xml.Element, name: str, values: Mapping[str, str]
) -> list[Edit]:
    """Return the edits that set attributes of an element's first child, which may be missing."""
    if own := element.find(name):
        return [file.set_attribute(own, *each) for each in values.items()]
    attributes = "".join(f' {key}="{value}"' for key, value in values.items())
    return [(element.inner_start, element.inner_start, f"<a:{name}{attributes}/>")]


def _is_title(element: xml.Element) -> bool:
    holders = element.descendants("ph") if element.name == "sp" else ()
    return element.name == "title" or any(h.get("type").lower().endswith("title") for h in holders)
