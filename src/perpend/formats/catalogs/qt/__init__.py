"""Qt Linguist's `.ts` catalogs. New translations are marked unfinished."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from perpend.formats.base import Approved, Document, Format, Reading, Texts, malformed, splice
from perpend.formats.catalogs.common.outlines import element_block, xml_outline
from perpend.formats.catalogs.po.rules import read_rule
from perpend.formats.catalogs.qt.rules import qt_header
from perpend.formats.core import xml
from perpend.formats.core.catalog import (
    Ids,
    add_text,
    as_marked,
    is_foreign,
    protect_also,
    read_previous,
    refuse_foreign,
    segment,
)
from perpend.formats.core.spans import Edit, space_before
from perpend.formats.core.xml import Element, Xml
from perpend.formats.outline import Block, Outline
from perpend.formats.syntax import plurals
from perpend.formats.syntax.fitting import fit
from perpend.languages import Language, find_language
from perpend.masks import MaskBuilder, Masked
from perpend.types import Segment

_ROOT = re.compile(r"\W*(?:<\?xml[^>]*+>\s*+|<!DOCTYPE[^>]*+>\s*+|<!--.*?-->\s*+)*+<TS[\s>]", re.S)
_ARGUMENT = re.compile(r"%L?(?:n|\d\d?)")


@dataclass(frozen=True, slots=True)
class _Message:
    file: Xml
    element: Element

    @property
    def translation(self) -> Element | None:
        return self.element.find("translation")

    @property
    def state(self) -> str:
        return self.translation.get("type") if self.translation else "unfinished"

    @property
    def forms(self) -> list[Element]:
        own = self.translation
        return own.elements("numerusform") or [own] if own else []

    @property
    def text(self) -> str:
        return " | ".join(filter(None, (form.text.strip() for form in self.forms)))

    def note(self, name: str) -> str:
        return child.text if (child := self.element.find(name)) else ""

    def read_text(self, holder: Element) -> Masked:
        builder, holder = MaskBuilder(), holder.find("lengthvariant") or holder
        if not holder.elements():
            return protect_also(holder.text, _ARGUMENT)
        for node in holder.children:
            if isinstance(node, Element) or node.kind == "entity":
                builder.single(self.file.raw(node), "placeholder")
            elif node.kind in ("text", "cdata"):
                add_text(builder, node.text, _ARGUMENT.finditer(node.text))
        return builder.build()


def read(data: bytes, reading: Reading) -> Document:
    file, previous = _parse(data), read_previous(reading, _parse)
    own = find_language(file.root.get("language"))
    theirs = find_language(previous.root.get("language")) if previous else None
    refuse_foreign(theirs, own, reading)
    target, foreign = reading.target or theirs or own, is_foreign(own, reading.target)
    olds = dict(_messages(previous)) if previous and not is_foreign(theirs, reading.target) else {}
    work = []
    for key, message in _messages(file):
        old = olds.pop(key, None)
        kept = old if old and (old.text or not message.text) else None if foreign else message
        work.append((message, kept, _segments(key, message, kept, target)))

    def merge(texts: Texts) -> bytes:
        edits = [edit for each in work for edit in _edits(*each, texts)]
        if reading.target and reading.target != own:
            edits.append(
                file.set_attribute(file.root, "language", reading.target.tag.replace("-", "_"))
            )
        return file.encode(splice(file.text, edits))

    return Document(
        [each for _, _, segments in work for each in segments],
        merge,
        find_language(file.root.get("sourcelanguage")),
        theirs or own,
        {key: old.text for key, old in olds.items() if old.text},
        [each for key, old in olds.items() for each in _segments(key, old, old, target)],
    )


def recognises(data: bytes) -> bool:
    """Return whether the root is `<TS>`. TypeScript and video streams have the same suffix."""
    return bool(_ROOT.match(data[:4096].replace(b"\0", b"").decode("ascii", "replace")))


def _parse(data: bytes) -> Xml:
    file = xml.parse(data)
    if file.root.tag != "TS":
        raise malformed(file.root.line, "a Qt catalog starts with <TS>")
    return file


def _messages(file: Xml) -> Iterator[tuple[str, _Message]]:
    ids = Ids()
    for context in file.root.descendants("context"):
        name = context.find("name")
        for element in context.elements("message"):
            message = _Message(file, element)
            parts = name.text if name else "", message.note("comment"), message.note("source")
            yield ids(element.get("id") or "|".join(filter(None, parts))), message


def _segments(
    key: str, message: _Message, old: _Message | None, to: Language | None
) -> list[Segment]:
    element = message.element.find("source")
    source = message.read_text(element) if element else Masked("")
    if not source.has_words or message.state in ("vanished", "obsolete"):
        return []
    notes = [message.note("comment"), message.note("extracomment")]
    known = [as_marked(old.read_text(form), not old.state) for form in old.forms] if old else []
    if message.element.get("numerus") != "yes":
        return [segment(key, source, notes, next(iter(known), None))]
    rule, ids = read_rule(qt_header(to), to), Ids()
    assert rule
    return [
        segment(
            ids(f"{key}[{form}]"),
            source,
            [*notes, plurals.describe(form, counts)],
            next(iter(known[at:]), None),
            form,
        )
        for at, (form, counts) in enumerate(rule.forms)
        if at < len(rule.everyday)  # Qt has no form for millions.
    ]


def _edits(
    message: _Message, old: _Message | None, segments: list[Segment], texts: Texts
) -> Iterator[Edit]:
    file, own = message.file, message.translation
    last = own or next(reversed(message.element.elements()), None)
    if last is None:
        return
    space = space_before(file.text, last.start)
    if any(each.id in texts for each in segments) or (segments and old is None):
        new = _translation(file, old, segments, texts, space)
    elif (
        old
        and old is not message
        and old.translation
        and message.state not in ("vanished", "obsolete")
    ):
        new = re.sub(
            r'^(<[^>]*type=")(?:vanished|obsolete)', r"\1unfinished", old.file.raw(old.translation)
        )
    else:
        new = "" if old or not message.text else '<translation type="unfinished"></translation>'
        if not new:
            return
    comment, theirs = (m and m.element.find("translatorcomment") for m in (message, old))
    if old and theirs and comment:
        yield comment.start, comment.end, old.file.raw(theirs)
    elif old and theirs:
        new = old.file.raw(theirs) + space + new
    yield (own.start, own.end, new) if own else (last.end, last.end, space + new)


def _translation(
    file: Xml, old: _Message | None, segments: list[Segment], texts: Texts, space: str
) -> str:
    kept = [old.file.content(form) for form in old.forms] if old else []
    forms = [
        fit(texts[each.id], each, percent=False).render(file.escape)
        if each.id in texts
        else "".join(kept[at : at + 1])
        for at, each in enumerate(segments)
    ]
    done = all(isinstance(texts.get(each.id, each.existing), Approved) for each in segments)
    inner = f"{space}    " if space else ""
    numerus = "".join(f"{inner}<numerusform>{form}</numerusform>" for form in forms) + space
    opening = "<translation>" if done else '<translation type="unfinished">'
    return f"{opening}{numerus if segments[0].plural else forms[0]}</translation>"


def _outline(data: bytes) -> Outline:
    file = _parse(data)
    messages = {message.element: (key, message) for key, message in _messages(file)}

    def block(element: Element) -> Block | None:
        if element in messages:
            key, message = messages[element]
            forms = [file.content(form) for form in message.forms]
            return element_block(key, element, repr((message.note("source"), message.state, forms)))
        name = element.find("name")
        return (
            element_block(name.text if name else "", element) if element.tag == "context" else None
        )

    return xml_outline(file, block)


FORMAT = Format(
    read, "catalog", (".ts",), recognises=recognises, outline=_outline, mark="unfinished"
)
