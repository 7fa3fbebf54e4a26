"""OpenDocument text: body, tables, frames, notes, comments, headers and footers."""

import re
from collections.abc import Iterator
from functools import partial

from perpend.errors import InputError
from perpend.formats.base import MAX_NESTING, Document, Format, Reading
from perpend.formats.core import xml
from perpend.formats.core.parts import EMBEDDED, HIDDEN, PICTURE, Package, plain_content
from perpend.formats.core.passages import Part, Passage, passages
from perpend.formats.core.runs import Runs, run_parts
from perpend.formats.core.xml import Element, Text
from perpend.languages import Language

_MANIFEST = "META-INF/manifest.xml"
_PLACE = "the document"
_FRAMED = {"image": PICTURE, "object": EMBEDDED, "object-ole": EMBEDDED}
_SKIPPED = ("text:tracked-changes", "office:binary-data")
_WRAPPERS = {"text:a": "link", "draw:a": "link", "text:meta": "tag"}
_UNSEEN = re.compile("rsid|language|country|-asian|-complex")
_STYLE_NAME = re.compile(r'<text:span\b[^>]*?(?:text:style-name="([^"]*)"[^>]*)?>')
_LABELS = {
    "b": "weight=bold|Strong",
    "i": "style=italic|=Emphasis",
    "u": "underline-style=(?!none)",
}
_ONCE = re.compile("<(?:text:(?:note|bookmark|reference-mark|change)|draw:|office:annotation)")
_LANGUAGE = re.compile(r'fo:language="(?!zxx)\w*"(?: fo:country="\w*")?')


def read(data: bytes, reading: Reading) -> Document:
    package = Package(data, "ODT", reading)
    if b"encryption-data" in package.members.get(_MANIFEST, b""):
        raise InputError("The document has a password.", hint="Save a copy without one.")
    files = {}
    for name in ["content.xml", *{"styles.xml"} & package.members.keys()]:
        with package.part(name) as files[name]:
            if not files[name].root.tag.startswith("office:"):
                raise InputError("This is not an OpenDocument text.", "Save it again as ODT.")
    common = files["styles.xml"].root.find("styles") if "styles.xml" in files else None
    for name, file in files.items():
        reader = _Reader(file, _hiding_styles(common, file.root.find("automatic-styles")))
        package.add(name, file, reader.within(file.root))
        package.leave_out(_PLACE, HIDDEN, reader.hidden)
        for reason in _left_out_kinds(file.root):
            package.leave_out(_PLACE, reason)

    def finish(name: str, text: str) -> str:
        return _set_language(text, reading.target) if reading.target else text

    return package.document(lambda texts: package.merge_parts(texts, finish))


def _hiding_styles(*groups: Element | None) -> set[str]:
    """Return the names of the styles whose text is not displayed."""
    styles = {s.get("style:name"): s for group in groups if group for s in group.elements("style")}

    def hides(style: Element | None) -> bool:
        for _ in range(MAX_NESTING):  # Styles may be each other's parents.
            if not style:
                break
            if (own := style.find("text-properties")) and own.get("text:display"):
                return own.get("text:display") == "none"
            style = styles.get(style.get("style:parent-style-name"))
        return False

    return {name for name, style in styles.items() if name and hides(style)}


def _left_out_kinds(root: Element) -> Iterator[str]:
    """Yield what each thing is that may show text, and that is not translated."""
    for frame in root.descendants("frame"):
        # An object comes first, and then a picture of it.
        if (first := next(iter(frame.elements()), None)) and first.name in _FRAMED:
            yield _FRAMED[first.name]
    yield from ("form control" for _ in root.descendants("control"))
    fields = root.descendants("drop-down", "user-field-get", "conditional-text", "text-input")
    yield from ("text of a field" for each in fields if any(map(str.isalpha, each.text)))


class _Reader:
    """Finds the passages of one part. A look is the start tags of the spans around a text."""

    def __init__(self, file: xml.Xml, hiding: set[str]) -> None:
        automatic = file.root.find("automatic-styles")
        shows = {
            s.get("style:name"): _visible_properties(s)
            for s in (automatic.elements() if automatic else ())
        }
        visible = partial(_STYLE_NAME.sub, lambda tag: shows.get(tag[1], f"name={tag[1]};"))
        self._file, self._hiding = file, hiding
        self.hidden = 0
        """How many hidden texts it has passed over."""
        self._runs = Runs(_text_run, visible, _LABELS, _LABELS["u"], "<text:a ")
        self._style = self._runs.style("<text:line-break/>", _ONCE)

    def within(self, element: Element) -> Iterator[Passage]:
        for child in element.elements():
            if self._is_hidden(child):
                self.hidden += 1
            elif child.tag in ("text:p", "text:h"):
                parts = list(self._parts(child, ""))
                parts = self._runs.with_looks(parts, child.inner_start, child.inner_end)
                yield from passages(
                    self._file.text, parts, self._style, "heading" if child.name == "h" else ""
                )
            elif child.tag in ("svg:title", "svg:desc"):
                yield from plain_content(self._file, child, "image description")
            elif child.tag not in _SKIPPED:
                yield from self.within(child)

    def _is_hidden(self, element: Element) -> bool:
        marks = element.descendants("hidden-paragraph") if element.name in ("p", "h") else ()
        return (
            element.get("text:style-name") in self._hiding
            or (element.name == "section" and element.get("text:display") == "none")
            or any(each.get("text:is-hidden") == "true" for each in (element, *marks))
        )

    def _parts(self, element: Element, look: str) -> Iterator[Part]:
        file = self._file
        for node in element.children:
            if isinstance(node, Text):
                text = re.sub("[ \t\n]+", " ", node.text) if node.kind in ("text", "cdata") else ""
                yield from run_parts(text, look, node.start, node.end)
            elif self._is_hidden(node):
                self.hidden += 1
                value = _wrap_in_spans(look, file.raw(node))
                yield Part("aside", node.start, node.end, value, label="<hidden/>")
            elif node.tag == "text:span" and not node.self_closing:
                yield from self._parts(node, look + file.start_tag(node))
            elif node.tag == "text:s" and node.get("text:c", "1") == "1":
                yield from run_parts(" ", look, node.start, node.end)
            elif (label := _WRAPPERS.get(node.tag)) and not node.self_closing:
                opening, closing = file.start_tag(node), file.end_tag(node)
                yield Part("open", node.start, node.inner_start, opening, label, label=f"<{label}>")
                yield from self._parts(node, look)
                yield Part("close", node.inner_end, node.end, closing, label, label=f"</{label}>")
            elif node.tag != "text:span":
                value, inner = _wrap_in_spans(look, file.raw(node)), list(self.within(node))
                part = Part(
                    "aside", node.start, node.end, value, label=f"<{node.name}/>", inner=inner
                )
                if node.name == "note" or (node.text and not inner):  # A field shows its value.
                    part.role = "single"
                yield part


def _visible_properties(style: Element) -> str:
    """Return an automatic style without its name, and without what no reader sees."""
    properties = (pair for each in style.elements() for pair in each.attributes.items())
    return "".join(f"{name}={value};" for name, value in properties if not _UNSEEN.search(name))


def _text_run(look: str, text: str) -> str:
    return _wrap_in_spans(look, xml.escape(text).replace("  ", " <text:s/>"))


def _wrap_in_spans(look: str, content: str) -> str:
    return look + content + "</text:span>" * look.count("<text:span")


def _set_language(text: str, target: Language) -> str:
    tag = f'fo:language="{target.code}" fo:country="{target.region or "none"}"'
    text = _LANGUAGE.sub(lambda found: tag if " " in found[0] else tag.split()[0], text)
    direction = "rl-tb" if target.rtl else "lr-tb"
    return re.sub('(?<=style:writing-mode=")(?:lr-tb|rl-tb)', direction, text)


FORMAT = Format(read, "document", (".odt", ".ott"), binary=True)
