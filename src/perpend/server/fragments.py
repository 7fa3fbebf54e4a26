"""Takes a request's text, HTML or XML apart into segments, and puts it together again."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from perpend.errors import InputError
from perpend.formats.base import Reading, splice
from perpend.formats.core import xml
from perpend.formats.documents.html import read_page
from perpend.formats.documents.lines import segment
from perpend.languages import Language
from perpend.masks import MaskBuilder, Masked
from perpend.system.storage import Decoded
from perpend.types import Segment

_PARAGRAPH_END = re.compile(r"(\n[^\S\n]*\n\s*)")
_IGNORED = ' translate="no" data-perpend'
_PROLOG = re.compile(r"(?:\s*<(?:\?xml|!DOCTYPE)\s[^<>]*>)*")
_ROOT = "<root>", "</root>"

_Node = xml.Element | xml.Text


@dataclass(frozen=True)
class Fragment:
    segments: Sequence[Segment]
    merge: Callable[[Sequence[Masked]], str]
    """Takes a text for each segment."""


def read_text(text: str) -> Fragment:
    """A segment for each paragraph."""
    parts = _PARAGRAPH_END.split(text)

    def merge(texts: Sequence[Masked]) -> str:
        ends = [*parts[1::2], ""]
        return "".join(each.shown + end for each, end in zip(texts, ends, strict=True))

    return Fragment([segment(*each) for each in enumerate(parts[::2])], merge)


def read_html(text: str, target: Language, ignored: Collection[str] = ()) -> Fragment:
    if names := "|".join(re.escape(name) for name in ignored if name):
        text = re.sub(rf"<(?:{names})(?=[\s/>])", rf"\g<0>{_IGNORED}", text, flags=re.I)
    page = read_page(Decoded(text), Reading(target))

    def merge(texts: Sequence[Masked]) -> str:
        by_id = {each.id: new for each, new in zip(page.segments, texts, strict=True)}
        return page.merge(by_id).decode().replace(_IGNORED, "")

    return Fragment(page.segments, merge)


@dataclass(frozen=True)
class Tags:
    """How the elements of some XML bear on its sentences."""

    ignored: Collection[str] = ()
    splitting: Collection[str] = ()
    non_splitting: Collection[str] = ()


def read_xml(text: str, tags: Tags) -> Fragment:
    """Return the XML's segments, and a function that merges their translations.

    An element with text of its own is one segment, in which its children are markup.
    """
    prolog = found[0] if (found := _PROLOG.match(text)) else ""
    try:
        file = xml.parse(text[len(prolog) :].join(_ROOT).encode("utf-8-sig"))
    except InputError as error:
        raise InputError(
            f"The text is not well-formed XML: {error.message}",
            hint="Escape & and <, and close each tag.",
        ) from None
    runs = list(_runs(file.root, tags))

    def merge(texts: Sequence[Masked]) -> str:
        edits = (
            (run[0].start, run[-1].end, new.render(xml.escape))
            for run, new in zip(runs, texts, strict=True)
        )
        return prolog + splice(file.text, edits)[len(_ROOT[0]) : -len(_ROOT[1])]

    segments = []
    for run in runs:
        builder = MaskBuilder()
        _mask(file, run, tags, builder)
        masked = builder.build()
        segments.append(Segment(masked.text, masked.masks))
    return Fragment(segments, merge)


def with_note(segments: Sequence[Segment], note: str) -> list[Segment]:
    return [replace(each, note=f"{each.note} {note}".strip()) for each in segments]


def _runs(element: xml.Element, tags: Tags) -> Iterator[list[_Node]]:
    """The stretches of siblings that each make a sentence."""
    groups: list[list[_Node]] = [[]]
    for node in element.children:
        if isinstance(node, xml.Element) and node.tag in tags.splitting:
            groups += [[node], []]
        else:
            groups[-1].append(node)
    for group in groups:
        if any(_is_prose(node, tags) for node in group):
            yield group
            continue
        for node in group:
            if isinstance(node, xml.Element) and node.tag not in tags.ignored:
                yield from _runs(node, tags)


def _is_prose(node: _Node, tags: Tags) -> bool:
    if isinstance(node, xml.Element):
        return node.tag in tags.non_splitting and node.tag not in tags.splitting
    return node.kind in ("text", "cdata") and bool(node.text.strip())


def _mask(file: xml.Xml, nodes: Sequence[_Node], tags: Tags, builder: MaskBuilder) -> None:
    for node in nodes:
        if isinstance(node, xml.Text) and node.kind in ("text", "cdata"):
            builder.text(node.text)
        elif isinstance(node, xml.Text) or node.tag in tags.ignored or not node.children:
            builder.single(file.raw(node), "placeholder")
        else:
            builder.open(file.start_tag(node), node.tag)
            _mask(file, node.children, tags, builder)
            builder.close(file.end_tag(node), node.tag)
