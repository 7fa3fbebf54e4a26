"""The translation units of an XLIFF 1.2 or 2.0 file, and their text with inline codes masked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from perpend.formats.base import malformed
from perpend.formats.core import xml
from perpend.formats.core.catalog import Ids, Key, add_text, same_language
from perpend.formats.core.xml import Element, Xml
from perpend.formats.syntax import icu
from perpend.languages import Language, detect, find_language
from perpend.masks import MaskBuilder, Masked

# Angular writes ICU messages with inline codes inside them. Their syntax is masked as it stands.
_ICU_SYNTAX = re.compile(rf"(?:{icu.CHOICE.pattern}|\}})\s*+[=\w-]++\s*+\{{|\{{\w+\}}|[}}#]")
_OPENING, _CLOSING = {"bpt", "bx", "sc"}, {"ept", "ex", "ec"}
_UNTRANSLATED = {"new", "needs-translation", "initial"}
_APPROVED = {"translated", "reviewed", "signed-off", "final"}
_APPROVED |= {"Translated", "ApprovedTranslation", "ApprovedSignOff"}  # Trados
_KEY = re.compile(r"[\w-]+(?:[._:/][\w-]+)+")
_SURE = 0.8
NEEDS_REVIEW = "perpend:needs-review"


@dataclass(slots=True)
class Pair:
    """A 1.2 `trans-unit` or a 2.0 `segment`: the holder of one source and one target."""

    holder: Element
    source: Element
    """The `seg-source`, where that marks sentences."""
    target: Element | None
    source_is_key: bool = False
    """The text to translate stands in the target, as in the file of Symfony's own language."""

    @property
    def original(self) -> Element:
        """The element that holds the text to translate."""
        return self.target if self.source_is_key and self.target else self.source

    @property
    def sources(self) -> dict[str | None, Element]:
        return sentences(self.original)

    def translations(self) -> dict[str | None, Element]:
        """Return the target's sentences, if it is divided as the source is."""
        if not self.target:
            return {}
        return {None: self.target} if None in self.sources else sentences(self.target)

    @property
    def approved(self) -> bool:
        """Whether its state says that a person has written or reviewed the target."""
        state = self.holder.get("state") or (self.target.get("state") if self.target else "")
        trados = self.holder.find("seg-defs")
        states = [each.get("conf") for each in trados.elements("seg")] if trados else [state]
        if state == "translated" and self.holder.get("subState") == NEEDS_REVIEW:
            return False
        return self.holder.get("approved") == "yes" or set(states or [state]) <= _APPROVED

    @property
    def awaits_translation(self) -> bool:
        state = self.holder.get("state") or (self.target.get("state") if self.target else "")
        trados = self.holder.find("seg-defs")
        unconfirmed = trados and not any(each.get("conf") for each in trados.elements("seg"))
        return state in _UNTRANSLATED or bool(unconfirmed)


@dataclass(slots=True)
class Unit:
    element: Element
    pairs: dict[str, Pair]
    """By what their ids add to the unit's."""
    translatable: bool
    notes: list[str]
    source_language: Language | None
    target_language: Language | None

    @property
    def max_length(self) -> int:
        """XLIFF 1.2 counts `maxwidth` in pixels, unless it says otherwise."""
        get = self.element.get
        width = get("maxwidth") if get("size-unit") == "char" else ""
        return int(width) if width.isdecimal() and len(width) < 10 else 0


@dataclass(frozen=True)
class File:
    xml: Xml
    units: dict[str, Unit]
    keyed: bool = False
    """Its sources are keys, and its targets the text to translate."""

    @property
    def version2(self) -> bool:
        return self.xml.root.get("version").startswith("2")

    @property
    def languages(self) -> tuple[Language | None, Language | None]:
        """The source and target language that the file first declares."""
        return _languages(self.xml.root, self.xml.root.find("file") or self.xml.root)


def parse(data: bytes) -> File:
    parsed = xml.parse(data)
    root = parsed.root
    if root.name != "xliff":
        raise malformed(root.line, "an XLIFF file starts with <xliff>")
    files, ids, units = root.elements("file"), Ids(), {}
    for file in files:
        prefix = f"{file.get('id') or file.get('original')}/" if len(files) > 1 else ""
        languages = _languages(root, file)
        for element, translatable in _units(file, file.get("translate") != "no"):
            unit = Unit(element, _pairs(element), translatable, _notes(element), *languages)
            units[ids(prefix + element.get("id"))] = unit
    return File(parsed, units)


def with_keys_as_sources(file: File, target: Language | None) -> File:
    """Return the file, read so that a `<target>` in the source's language is the text to translate.

    Such a file says that both languages are the same, or most of its sources look like keys.
    """
    pairs = [pair for unit in file.units.values() for pair in unit.pairs.values()]
    filled = [pair.target.text for pair in pairs if pair.target and _has_real_target(pair)]
    own, declared = file.languages
    keyed = 2 * sum(bool(_KEY.fullmatch(pair.source.text)) for pair in pairs) > len(pairs)
    if not (filled and (keyed or (declared and declared == own))):
        return file
    language, sure = (declared, 1.0) if declared else detect(" ".join(filled[:200]))
    if target and sure > _SURE and language != own and same_language(language, target):
        return file
    if target and declared == target:
        return file
    units = {}
    for key, unit in file.units.items():
        marked = {s: replace(p, source_is_key=_has_real_target(p)) for s, p in unit.pairs.items()}
        textless = all(
            _KEY.fullmatch(p.original.text) and not p.source_is_key for p in marked.values()
        )
        first = next(iter(marked.values()), None)
        named = first and first.original.text != first.source.text and not unit.notes[0]
        units[key] = replace(
            unit,
            pairs=marked,
            translatable=unit.translatable and not textless,
            notes=[Key(first.source.text), *unit.notes[1:]] if first and named else unit.notes,
            source_language=declared or own or language,
            target_language=declared or own or language,
        )
    return File(file.xml, units, keyed=True)


def _has_real_target(pair: Pair) -> bool:
    """Return whether the target has text, other than Symfony's filler `__key`."""
    text = pair.target.text.strip() if pair.target else ""
    return text not in ("", f"__{pair.source.text}") and None in pair.sources


def sentences(element: Element) -> dict[str | None, Element]:
    """Return the `mrk` elements that divide a 1.2 source or target, else the element itself."""
    marks = (mark for mark in element.descendants("mrk") if mark.get("mtype") == "seg")
    found: dict[str | None, Element] = {}
    end = 0
    for mark in marks:
        if mark.start >= end:
            found[mark.get("mid")], end = mark, mark.end
    return found or {None: element}


def read_content(file: Xml, element: Element) -> Masked:
    builder = MaskBuilder()
    _add_content(builder, file, element, bool(icu.CHOICE.search(element.text)))
    return builder.build()


def _languages(root: Element, file: Element) -> tuple[Language | None, Language | None]:
    source = root.get("srcLang") or file.get("source-language")
    return find_language(source), find_language(root.get("trgLang") or file.get("target-language"))


def _units(parent: Element, translatable: bool) -> Iterator[tuple[Element, bool]]:
    for child in parent.elements("body", "group", "bin-unit", "trans-unit", "unit"):
        wanted = {"yes": True, "no": False}.get(child.get("translate"), translatable)
        if child.name in {"trans-unit", "unit"}:
            yield child, wanted
        else:
            yield from _units(child, wanted)


def _pairs(unit: Element) -> dict[str, Pair]:
    holders = [unit] if unit.name == "trans-unit" else unit.elements("segment")
    pairs, ids = {}, Ids()
    for index, holder in enumerate(holders, 1):
        source, divided = holder.find("source"), holder.find("seg-source")
        if not source:
            raise malformed(holder.line, f"a <{holder.name}> has no <source>")
        if divided and None not in sentences(divided):
            source = divided
        suffix = f"[{ids(holder.get('id') or str(index))}]" if len(holders) > 1 else ""
        pairs[suffix] = Pair(holder, source, holder.find("target"))
    return pairs


def _notes(unit: Element) -> list[str]:
    """Return the unit's name, notes and contexts, but not where in the code it is used."""
    name = unit.get("resname") or unit.get("name")
    notes = [
        note.text
        for note in (unit.find("notes") or unit).elements("note")
        if note.get("category") != "location"
    ]
    notes += [
        context.text
        for group in unit.elements("context-group")
        if "information" in group.get("purpose")
        for context in group.elements("context")
    ]
    return [Key(name), *notes]


def _add_content(builder: MaskBuilder, file: Xml, element: Element, message: bool) -> None:
    for node in element.children:
        if isinstance(node, Element):
            _add_code(builder, file, node, message)
        elif node.kind == "entity":
            builder.single(file.raw(node), "placeholder")
        elif node.kind in {"text", "cdata"}:
            add_text(builder, node.text, _ICU_SYNTAX.finditer(node.text) if message else ())


def _add_code(builder: MaskBuilder, file: Xml, code: Element, message: bool) -> None:
    raw, name = file.raw(code), code.name
    pairing = code.get("rid") or code.get("startRef") or code.get("id")
    if code.get("translate") == "no" or code.get("mtype") == "protected":
        builder.single(raw, "code")
    elif name in {"g", "pc", "mrk"} and not code.self_closing:
        builder.open(file.start_tag(code), name)
        _add_content(builder, file, code, message)
        builder.close(file.end_tag(code), name)
    elif name in _OPENING:
        builder.open(raw, f"code:{pairing}")
    elif name in _CLOSING:
        builder.close(raw, f"code:{pairing}")
    else:
        builder.single(raw, "placeholder" if name in {"x", "ph"} else "tag")
