"""XLIFF 1.2 and 2.0. New targets get the state that asks for a review."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from perpend.formats.base import Approved, Document, Format, Reading, Texts, Unmarked, splice
from perpend.formats.catalogs.common.outlines import element_block, xml_outline
from perpend.formats.catalogs.xliff import units as xliffunits
from perpend.formats.catalogs.xliff.messages import UnitMessage
from perpend.formats.catalogs.xliff.units import File, Pair, Unit, read_content
from perpend.formats.core import xml
from perpend.formats.core.catalog import (
    XML_COMMENT,
    Ids,
    as_marked,
    is_foreign,
    read_previous,
    refuse_foreign,
    same_text,
    segment,
    with_comments,
)
from perpend.formats.core.spans import Edit, space_before, stretch
from perpend.formats.core.xml import Element, Xml
from perpend.formats.outline import Block, Outline
from perpend.formats.syntax.fitting import fit
from perpend.languages import Language
from perpend.masks import Masked
from perpend.types import Segment

_STATES = ("state", "subState", "approved")


@dataclass(slots=True)
class _Work:
    """One source, the target that it has so far, and its segments by sentence."""

    own: Pair
    old: Pair | None
    old_file: Xml
    segments: dict[str | None, Segment]
    message: UnitMessage | None = None
    """Where the source is an ICU message, the segments are its branches."""


def read(data: bytes, reading: Reading) -> Document:
    source = xliffunits.with_keys_as_sources(xliffunits.parse(data), reading.target)
    previous = read_previous(reading, xliffunits.parse)
    if previous:
        refuse_foreign(previous.languages[1], source.languages[1] or source.languages[0], reading)
    if previous and source.keyed:
        previous = _pair_by_key(previous, source)
    catalog = _Catalog(source, previous, reading.target)
    language, target = source.languages
    if source.keyed:
        language = target = target or language
    target = (previous and previous.languages[1]) or target
    return Document(
        catalog.segments,
        catalog.merge,
        language,
        target if target != language else None,
        catalog.orphans(),
        list(catalog.removed_segments()),
    )


def _pair_by_key(previous: File, source: File) -> File:
    """Return the translation with its units renamed to the source's that have the same key.

    Symfony looks a text up by its key, so two languages may number their units differently.
    """

    def key(unit: Unit) -> str:
        return unit.element.get("resname") or "".join(p.source.text for p in unit.pairs.values())

    names, ids = defaultdict[str, deque[str]](deque), Ids()
    for name, unit in source.units.items():
        names[key(unit)].append(ids(name))
    units = {
        names[key(unit)].popleft() if names[key(unit)] else ids(name): unit
        for name, unit in previous.units.items()
    }
    return File(previous.xml, units)


class _Catalog:
    def __init__(self, source: File, previous: File | None, target: Language | None) -> None:
        self._source, self._previous, self._target = source, previous, target
        self._ids = Ids()
        self.segments: list[Segment] = []
        self._work = {key: self._pair(key, unit) for key, unit in source.units.items()}

    def orphans(self) -> dict[str, str]:
        return {
            key + suffix: pair.target.text
            for key, unit in (self._previous.units.items() if self._previous else ())
            for suffix, pair in unit.pairs.items()
            if pair.target and pair.target.text.strip() and suffix not in self._work.get(key, ())
        }

    def removed_segments(self) -> Iterator[Segment]:
        if old := self._previous:
            units = {key: unit for key, unit in old.units.items() if key not in self._work}
            yield from _Catalog(File(old.xml, units), None, self._target).segments

    def merge(self, texts: Texts) -> bytes:
        file = self._source.xml
        edits = file.declare_prefixes_of(self._previous.xml) if self._previous else []
        if self._target and self._source.version2:
            edits.append(file.set_attribute(file.root, "trgLang", self._target.tag))
        elif self._target:
            for element in file.root.elements("file"):
                edits.append(file.set_attribute(element, "target-language", self._target.tag))
        for key, unit in self._source.units.items():
            edits.append((unit.element.start, unit.element.end, self._write_unit(key, unit, texts)))
        return file.encode(with_comments(splice(file.text, edits), self._opening_comments()))

    def _opening_comments(self) -> list[str]:
        if not self._previous:
            return []
        text, units = self._previous.xml.text, self._previous.units.values()
        return XML_COMMENT.findall(text, 0, next((unit.element.start for unit in units), len(text)))

    def _usable(self, unit: Unit) -> bool:
        """Return whether a unit's targets are translations into the language asked for."""
        declared = unit.target_language
        copies = declared and declared == unit.source_language and declared != self._target
        return not copies and not is_foreign(declared, self._target)

    def _old_unit(self, key: str) -> Unit | None:
        old = self._previous.units.get(key) if self._previous else None
        return old if old and self._usable(old) else None

    def _pair(self, key: str, unit: Unit) -> dict[str, _Work]:
        file, old_unit, works = self._source.xml, self._old_unit(key), {}
        for suffix, pair in unit.pairs.items():
            work = works[suffix] = _Work(pair, pair if self._usable(unit) else None, file, {})
            old = old_unit.pairs.get(suffix) if old_unit else None
            if self._previous and old and (_has_text(old) or not _has_text(work.old)):
                work.old, work.old_file = old, self._previous.xml
            sources = pair.sources if unit.translatable else {}
            targets = work.old.translations() if work.old else {}
            for mid, element in sources.items():
                source = read_content(file, element)
                if not source.has_words:
                    continue
                target = targets.get(mid) or targets.get(None)
                existing = read_content(work.old_file, target) if target else None
                if existing and work.old and _is_stand_in(existing, source, work.old):
                    existing = None
                elif existing and work.old:
                    existing = as_marked(existing, work.old.approved)
                if mid is None and (message := UnitMessage.read(file, element)):
                    self._add_branches(work, message, key + suffix, unit, existing)
                    continue
                id = self._ids(key + suffix + (f"[{mid}]" if len(sources) > 1 else ""))
                own = segment(id, source, unit.notes, existing)
                work.segments[mid] = replace(own, max_length=unit.max_length)
            self.segments += work.segments.values()
        return works

    def _add_branches(
        self, work: _Work, message: UnitMessage, id: str, unit: Unit, existing: Masked | None
    ) -> None:
        work.message, target = message, work.old.target if work.old and existing else None
        old = (work.old_file, target) if target else None
        translation, is_message = message.pair(id, old, self._target, unit.notes)
        for each in translation.segments(self._ids, None if is_message else existing):
            marked = each.existing and as_marked(each.existing, isinstance(existing, Approved))
            work.segments[each.id] = replace(each, existing=marked)

    def _write_unit(self, key: str, unit: Unit, texts: Texts) -> str:
        """Return a unit's new XML. If its source is unchanged, it is based on the translation's."""
        file, base, old = self._source.xml, unit, self._old_unit(key)
        works, edits = self._work[key], []
        targets: list[Edit] = []
        if self._previous and old and _sources(file, unit) == _sources(self._previous.xml, old):
            file, base = self._previous.xml, old
        elif self._previous and old:
            edits += _translator_note_edits(file, unit.element, self._previous.xml, old.element)
        clear = base is unit and self._target is not None and not self._usable(unit)
        if clear:
            edits += _suggestion_edits(file, unit)
        for suffix, pair in base.pairs.items():
            writer = _Writer(self._source, file, pair, works[suffix], self._target)
            targets += writer.edits(texts, clear)
        text = stretch(file.text, base.element.start, base.element.end, targets + edits)
        if (id := unit.element.get("id")) == base.element.get("id"):
            return text
        tag, rest = text.split(">", 1)
        return xml.with_attribute(f"{tag}>", "id", id) + rest


@dataclass(slots=True)
class _Writer:
    """Writes one target into `place`, which is a pair of `file`."""

    source: File
    file: Xml
    place: Pair
    work: _Work
    language: Language | None

    def edits(self, texts: Texts, clear: bool) -> Iterator[Edit]:
        work, holder = self.work, self.place.holder
        given = {mid: texts[s.id] for mid, s in work.segments.items() if s.id in texts}
        if not given and not clear and work.old in (self.place, None):
            return
        tag = self.file.start_tag(holder)
        old = work.old
        if not old or old is not self.place:
            tag = xml.without_attributes(tag, *_STATES)
            for name in _STATES:
                if old and name in old.holder.attributes:
                    tag = xml.with_attribute(tag, name, old.holder.get(name))
        target = work.old_file.raw(old.target) if old and old.target else ""
        # Where there is nothing to translate, a copy of the source replaces a foreign target.
        if given or (self.place.target and not old and not work.segments):
            reviewed = all(isinstance(text, Approved) for text in given.values())
            opening = self._opening()
            if given and (not reviewed or len(given) == len(work.segments)):
                tag, opening = _with_state(tag, opening, self.source.version2, reviewed)
                if self.source.version2 and any(isinstance(t, Unmarked) for t in given.values()):
                    tag = xml.with_attribute(tag, "state", "translated")
            target = f"{opening}{self._content(given)}</{opening[1:-1].split()[0]}>"
        yield holder.start, holder.inner_start, tag
        yield self._target_edit(target)
        yield from self._trados_states(given, clear)

    def _opening(self) -> str:
        """Return the target's start tag."""
        old, source = self.work.old, self.place.source
        if old and old.target:
            tag = self.work.old_file.start_tag(old.target)
            tag = f"{tag[:-2].rstrip()}>" if old.target.self_closing else tag
            if self.language and old.target.get("xml:lang"):
                tag = xml.with_attribute(tag, "xml:lang", self.language.tag)
            return tag
        tag = f"<{source.tag.removesuffix(source.name)}target>"
        space = source.get("xml:space")
        return xml.with_attribute(tag, "xml:space", space) if space else tag

    def _content(self, given: Mapping[str | None, Masked]) -> str:
        """Return the source's markup around each sentence's new or old translation."""
        work, file = self.work, self.source.xml
        if work.message:
            return work.message.content({id: text for id, text in given.items() if id})
        olds = work.old.translations() if work.old else {}
        edits = []
        for mid, element in work.own.sources.items():
            own = work.segments.get(mid)
            if own and mid in given and not same_text(given[mid], own):
                text = fit(given[mid], own).render(file.escape)
            elif mid not in given and mid in olds and (own or olds[mid].children):
                text = work.old_file.content(olds[mid])
            else:
                text = file.content(element) if mid in given or not own else ""
            edits.append(
                (element.inner_start, element.inner_end, "" if element.self_closing else text)
            )
        return stretch(file.text, work.own.original.inner_start, work.own.original.inner_end, edits)

    def _target_edit(self, target: str) -> Edit:
        place, text = self.place, self.file.text
        if place.target:
            return (
                (place.target.start, place.target.end, target)
                if target
                else _cut(text, place.target)
            )
        last = place.holder.elements("source", "seg-source")[-1]
        return last.end, last.end, space_before(text, last.start) + target if target else ""

    def _trados_states(self, given: Mapping[str | None, Masked], clear: bool) -> Iterator[Edit]:
        """Yield the edits to each sentence's state, which Trados keeps apart from the target."""
        states = self.place.holder.find("seg-defs")
        for state in states.elements("seg") if states else ():
            tag = self.file.start_tag(state)
            new = given.get(state.get("id").replace(" ", "_x0020_"))
            if new or clear:
                tag = xml.without_attributes(tag, "conf", "origin", "origin-system", "percent")
            if new:
                reviewed = isinstance(new, Approved)
                tag = xml.with_attribute(tag, "conf", "Translated" if reviewed else "Draft")
                tag = xml.with_attribute(
                    tag, "origin", "interactive" if type(new) is Approved else "mt"
                )
            yield state.start, state.inner_start, tag


def _with_state(holder: str, target: str, version2: bool, reviewed: bool) -> tuple[str, str]:
    """Return the start tags of a holder and its target, marked as reviewed or for review."""
    if version2:
        holder = xml.with_attribute(holder, "state", "final" if reviewed else "translated")
        if reviewed:
            return xml.without_attributes(holder, "subState"), target
        return xml.with_attribute(holder, "subState", xliffunits.NEEDS_REVIEW), target
    target = xml.without_attributes(target, "state-qualifier")
    if reviewed:
        return holder, xml.with_attribute(target, "state", "translated")
    target = xml.with_attribute(target, "state", "needs-review-translation")
    return xml.without_attributes(holder, "approved"), target


def _is_stand_in(target: Masked, source: Masked, pair: Pair) -> bool:
    """Return whether the target is a tool's filler: the source's codes, or a copy of it."""
    return not target.prose.strip() or (pair.awaits_translation and target.prose == source.prose)


def _has_text(pair: Pair | None) -> bool:
    return bool(pair and pair.target and pair.target.text.strip())


def _sources(file: Xml, unit: Unit) -> list[object]:
    data = unit.element.find("originalData")
    sources = [(suffix, file.content(pair.source)) for suffix, pair in unit.pairs.items()]
    return [unit.element.tag, unit.translatable, data and file.content(data), *sources]


def _translator_note_edits(file: Xml, unit: Element, old_file: Xml, old: Element) -> list[Edit]:
    """Return the edits that keep a 1.2 unit's signed notes, which are its translators'."""
    authors = {note.get("from") for note in unit.elements("note")} | {""}
    last = unit.elements()[-1:]
    return [
        (each.end, each.end, space_before(file.text, each.start) + old_file.raw(note))
        for note in old.elements("note")
        for each in last
        if note.get("from") not in authors
    ]


def _suggestion_edits(file: Xml, unit: Unit) -> Iterator[Edit]:
    """Name the language of a unit's suggestions, or cut them where the format cannot."""
    for suggestion in unit.element.elements("alt-trans"):
        for target in suggestion.elements("target"):
            if unit.target_language and not target.get("xml:lang"):
                yield file.set_attribute(target, "xml:lang", unit.target_language.tag)
    spare = (each.find("target") for each in unit.element.elements("ignorable"))
    yield from (_cut(file.text, e) for e in (*unit.element.elements("matches"), *spare) if e)


def _cut(text: str, element: Element) -> Edit:
    return element.start - len(space_before(text, element.start)), element.end, ""


def _outline(data: bytes) -> Outline:
    file = xml.parse(data)

    def block(element: Element) -> Block | None:
        if element.name in ("trans-unit", "unit", "bin-unit"):
            holders = (element, *element.descendants("segment", "seg"))
            states = [holder.get(name) for holder in holders for name in (*_STATES, "conf")]
            targets = [file.raw(target) for target in element.descendants("target")]
            return element_block(element.get("id"), element, " ".join([*states, *targets]))
        if element.name in ("body", "group") or (element.name == "file" and len(files) > 1):
            return element_block(element.get("id") or element.get("original"), element)
        return element_block("", element) if element.name == "file" else None

    files = file.root.elements("file")
    return xml_outline(file, block)


FORMAT = Format(
    read, "catalog", (".xlf", ".xliff", ".sdlxliff"), outline=_outline, mark="needs-review"
)
