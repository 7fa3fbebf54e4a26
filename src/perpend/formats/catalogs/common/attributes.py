"""Gives the prose within a catalog string's HTML tags, such as a `title`, segments of its own."""

import html
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from perpend.formats.base import Approved, Document, Reading, Texts, splice
from perpend.formats.core.catalog import Ids, as_marked, segment
from perpend.formats.documents.html.tags import TOKEN, Attribute, prose_attributes
from perpend.masks import Mask, Masked, protect
from perpend.types import Segment


class _TagAttribute(NamedTuple):
    tag: Mask
    attribute: Attribute
    note: str

    @property
    def place(self) -> tuple[str, str]:
        """The attribute's name and the rest of its tag, which identify it in any language."""
        found = TOKEN.fullmatch(self.tag.value)
        spans = ((each.start, each.end, "") for each, _ in prose_attributes(found)) if found else ()
        return self.attribute.name, splice(self.tag.value, spans)

    @property
    def text(self) -> Masked:
        return protect(html.unescape(self.attribute.value))


def with_attributes(
    read: Callable[[bytes, Reading], Document], data: bytes, reading: Reading
) -> Document:
    document = read(data, reading)
    owners = {s.id: own for s in document.segments if s.masks and (own := list(_segments(s)))}
    if not owners:
        return document

    def merge(texts: Texts) -> bytes:
        whole = dict(texts)
        for source in (each for each in document.segments if each.id in owners):
            text = texts.get(source.id) or source.existing
            if text and any(each.id in texts for each in (source, *owners[source.id])):
                whole[source.id] = _fill_attributes(text, source, owners[source.id], texts)
        return document.merge(whole)

    segments = [each for s in document.segments for each in (s, *owners.get(s.id, ()))]
    return replace(document, segments=segments, merge=merge)


def _tag_attributes(text: Masked) -> Iterator[_TagAttribute]:
    """Yield the attributes with prose in the text's tags.

    A tag with a printf argument is left alone, since its place in the order counts.
    """
    for mask in text.masks:
        tag = mask.kind == "tag" and "%" not in mask.value and TOKEN.fullmatch(mask.value)
        for attribute, note in prose_attributes(tag) if tag and tag["name"] else ():
            if attribute.quoted:
                yield _TagAttribute(mask, attribute, note)


def _pair_attributes(
    source: Masked, text: Masked | None
) -> Iterator[tuple[_TagAttribute, _TagAttribute | None]]:
    """Yield each of the source's attributes that has words, and its counterpart in `text`."""
    others = list(_tag_attributes(text)) if text else []
    for own in _tag_attributes(source):
        other = next((each for each in others if each.place == own.place), None)
        others = [each for each in others if each is not other]
        if own.text.has_words:
            yield own, other


def _segments(source: Segment) -> Iterator[Segment]:
    ids, approved = Ids(), isinstance(source.existing, Approved)
    for own, old in _pair_attributes(source, source.existing):
        existing = as_marked(old.text, approved) if old else None
        yield segment(ids(f"{source.id}@{own.attribute.name}"), own.text, [own.note], existing)


def _fill_attributes(text: Masked, source: Segment, inner: list[Segment], texts: Texts) -> Masked:
    edits: dict[Mask, list[tuple[int, int, str]]] = {}
    for each, (_, held) in zip(inner, _pair_attributes(source, text), strict=True):
        new = texts.get(each.id) or each.existing
        if held and new and new.shown != held.text.shown:
            span = held.attribute.start, held.attribute.end
            edits.setdefault(held.tag, []).append((*span, html.escape(new.render())))
    masks = tuple(replace(m, value=splice(m.value, edits.get(m, ()))) for m in text.masks)
    given = (texts[each.id] for each in inner if each.id in texts)
    approved = all(isinstance(each, Approved) for each in (text, *given))
    return as_marked(Masked(text.text, masks), approved)
