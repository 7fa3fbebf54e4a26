"""The text of shapes, tables, charts and diagrams, as PowerPoint and Excel both store it."""

import re
from collections.abc import Iterator

from perpend.formats import xml
from perpend.formats.base import splice
from perpend.formats.office import description, plain_content
from perpend.formats.passages import Part, Passage, Style, passages
from perpend.formats.runs import Runs, run_parts
from perpend.formats.spans import Edit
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
_STYLE = Style(_RUNS.write, "<a:br/>", re.compile("<a:fld"), raw_space=False)


def passages_within(file: xml.Xml, element: xml.Element, note: str = "") -> Iterator[Passage]:
    for child in element.elements():
        if child.tag == "a:p":
            yield from paragraph(file, child, note)
        elif child.name == "cNvPr":
            yield from description(file, child)
        elif child.name == "text" and not child.elements():
            yield from plain_content(file, child, "comment")
        else:
            yield from passages_within(file, child, "heading" if _is_title(child) else note)


def chart_labels(file: xml.Xml) -> Iterator[Passage]:
    """The names of series and categories, as the chart shows them."""
    for holder in file.root.descendants("strCache", "strLit", "multiLvlStrCache", "tx"):
        for value in holder.elements("v") if holder.name == "tx" else holder.descendants("v"):
            yield from plain_content(file, value, "label of a chart")


def paragraph(file: xml.Xml, element: xml.Element, note: str) -> list[Passage]:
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
        file.text, _RUNS.with_looks(parts, content[0].start, content[-1].end), _STYLE, note
    )


def in_language(text: str, target: Language) -> str:
    if target.rtl or ' rtl="1"' in text:
        file = xml.parse(text.encode())
        text = splice(text, _turned(file, target))
    return _LANG.sub(rf"\g<1>{target.tag}", text)


def _turned(file: xml.Xml, target: Language) -> Iterator[Edit]:
    for each in file.root.descendants("p"):
        if each.tag != "a:p" or not each.find("r"):
            continue
        if properties := each.find("pPr"):
            yield file.set_attribute(properties, "rtl", str(int(target.rtl)))
        elif target.rtl:
            yield each.inner_start, each.inner_start, '<a:pPr rtl="1"/>'


def _is_title(element: xml.Element) -> bool:
    holders = element.descendants("ph") if element.name == "sp" else ()
    return element.name == "title" or any(h.get("type").lower().endswith("title") for h in holders)
