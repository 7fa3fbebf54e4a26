"""Xcode's String Catalogs: one JSON file that holds every language."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from perpend.formats.base import Approved, Document, Format, Reading, Texts, malformed, splice
from perpend.formats.catalogs.json import parse_object
from perpend.formats.catalogs.strings import PLACEHOLDER
from perpend.formats.core import jsontree
from perpend.formats.core.catalog import Ids, Key, as_marked, protect_also, read_previous, segment
from perpend.formats.core.jsontree import Node
from perpend.formats.core.spans import Edit, line_at, space_before
from perpend.formats.syntax import plurals
from perpend.formats.syntax.fitting import fit
from perpend.languages import Language, find_language
from perpend.masks import Masked
from perpend.system.storage import decode
from perpend.types import Segment

Json = dict[str, Any]
Writer = Callable[[Texts], Json]


class _Literal(str):
    """A number, boolean or array as the file wrote it."""


class _File:
    def __init__(self, data: bytes) -> None:
        self.decoded = decode(data)
        self.text = self.decoded.text
        self.root = parse_object(self.text)
        self.source = self.root.string("sourceLanguage")
        strings = self.root.get("strings")
        if not (self.source and strings and strings.kind == "object"):
            raise malformed(1, 'a String Catalog needs "sourceLanguage" and "strings"')
        self.nodes = {node.name: node for node in strings.children}
        for node in strings.children:
            if node.kind != "object":
                raise malformed(line_at(self.text, node.start), "a string should be an object")
        self.strings: dict[str, Json] = {key: self.value(n) for key, n in self.nodes.items()}

    def value(self, node: Node) -> Any:
        if node.kind == "object":
            return {child.name: self.value(child) for child in node.children}
        return node.text if node.kind == "string" else _Literal(self.text[node.start : node.end])

    def localizations(self, key: str) -> Json:
        return _member(self.strings.get(key, {}), "localizations")

    def write(self, value: Any, node: Node | None, newline: str) -> str:
        """Return a value in the file's own layout. Whatever is unchanged keeps its bytes."""
        if node and self.value(node) == value:
            return self.text[node.start : node.end]
        if not isinstance(value, dict):
            return value if isinstance(value, _Literal) else jsontree.quote(value)
        first = self.root.children[0]
        key = first.key or first
        inner = newline and newline + space_before(self.text, key.start).lstrip("\r\n")
        nodes = {child.name: child for child in node.children} if node else {}
        members = (
            inner
            + jsontree.quote(name)
            + self.text[key.end : first.start]
            + self.write(member, nodes.get(name), inner)
            for name, member in value.items()
        )
        return "{" + ",".join(members) + newline + "}"


def read(data: bytes, reading: Reading) -> Document:
    file = _File(data)
    previous = read_previous(reading, _File)
    known = {key: _localizations(key, file, previous) for key in file.strings}
    tag = _tag({tag for each in known.values() for tag in each}, file.source, reading.target)
    translated = tag != file.source
    language = find_language(tag) if translated else None
    pairing = _Pairing(language)
    writers = {}
    for key, string in file.strings.items():
        if string.get("shouldTranslate") != "false":
            source = _member(known[key], file.source) or {"stringUnit": {"value": key}}
            old = _member(known[key], tag) if translated else {}
            first = len(pairing.segments)
            notes = [Key("" if key == _text(source) else key), str(string.get("comment", ""))]
            write = pairing.pair(key, source, old, notes, "")
            writers[key] = write, [each.id for each in pairing.segments[first:]]

    def edits(texts: Texts) -> Iterator[Edit]:
        for key, node in file.nodes.items():
            localizations = known[key]
            if key in writers and any(id in texts for id in writers[key][1]):
                localizations = _with_members(localizations, {tag: writers[key][0](texts)})
            if localizations != file.localizations(key):
                string = _with_members(file.strings[key], {"localizations": localizations})
                space = space_before(file.text, (node.key or node).start)
                yield node.start, node.end, file.write(string, node, space if "\n" in space else "")

    def merge(texts: Texts) -> bytes:
        return file.decoded.encode(splice(file.text, edits(texts)))

    orphans = {
        key: _text(old) or json.dumps(old, ensure_ascii=False)
        for key in (previous.strings if previous else ())
        if previous and key not in file.strings
        if (old := _member(previous.localizations(key), tag))
    }
    return Document(pairing.segments, merge, find_language(file.source), language, orphans)


def _localizations(key: str, file: _File, previous: _File | None) -> Json:
    """Return a string in every language. The output's own translations win over the source's."""
    olds = previous.localizations(key) if previous else {}
    return _with_members(
        file.localizations(key), {t: old for t, old in olds.items() if t != file.source}
    )


def _tag(tags: set[str], source: str, target: Language | None) -> str:
    """Return the key of the language to work on.

    With no target, that is the file's one translation.
    """
    if not target:
        others = tags - {source}
        return others.pop() if len(others) == 1 else source
    usual = target.tag
    if re.fullmatch(r"zh(-CN|-TW)?", usual):
        usual = f"zh-{target.script}"
    return next((tag for tag in sorted(tags) if find_language(tag) == target), usual)


class _Pairing:
    """Walks a localization's variations and substitutions beside those of its translation."""

    def __init__(self, language: Language | None) -> None:
        self.segments: list[Segment] = []
        self._language, self._ids = language, Ids()

    def pair(self, key: str, source: Json, old: Json, notes: list[str], plural: str) -> Writer:
        writers: dict[str, Writer] = {}
        # A translator may vary a string that the source does not, or the other way round.
        unlike = bool(old) and _variation_kinds(old) != _variation_kinds(source)
        whole, old = (_first_unit(old), {}) if unlike else ({}, old)
        if "stringUnit" in source:
            writers["stringUnit"] = self._unit(key, source, whole or old, notes, plural)
        kinds = {
            kind: self._variations(key, kind, cases, _cases(old, kind, whole), notes, plural)
            for kind in _member(source, "variations")
            if (cases := _member(source["variations"], kind))
        }
        substitutions = {
            name: self.pair(
                f"{key}[{name}]",
                _member(source["substitutions"], name),
                _member(_member(old, "substitutions"), name),
                [*notes, f"Part of: {_text(source)}"],
                plural,
            )
            for name in _member(source, "substitutions")
        }
        for name, members in (("variations", kinds), ("substitutions", substitutions)):
            if members:
                writers[name] = _object(_member(old, name), members)
        settings = {k: v for k, v in source.items() if k in {"argNum", "formatSpecifier"}}
        return _object(_with_members(old, settings), writers)

    def _variations(
        self, key: str, kind: str, cases: Json, old: Json, notes: list[str], plural: str
    ) -> Writer:
        counted = kind == "plural" and "other" in cases
        if counted:
            texts = {name: _mask_text(_member(cases, name)) for name in cases}
            forms = plurals.forms(texts, old, self._language)
        else:
            forms = [plurals.Form(name, name, f"When the {kind} is {name}.") for name in cases]
        writers = {
            form.name: self.pair(
                f"{key}[{form.name}]",
                _member(cases, form.model),
                _member(old, form.name),
                [*notes, form.note],
                form.category if counted else plural,
            )
            for form in forms
        }
        return _object(old, writers)

    def _unit(self, key: str, source: Json, old: Json, notes: list[str], plural: str) -> Writer:
        masked, kept = _mask_text(source), _member(old, "stringUnit")
        if not masked.has_words:
            return lambda _: kept or {"state": "translated", "value": _text(source)}
        copied = kept.get("state") == "new" and _text(old) == _text(source)
        existing = None if copied else as_marked(_mask_text(old), kept.get("state") == "translated")
        own = segment(self._ids(key), masked, notes, existing, plural)
        self.segments.append(own)

        def write(texts: Texts) -> Json:
            if own.id not in texts:
                return kept or {"state": "new", "value": _text(source)}
            state = "translated" if isinstance(texts[own.id], Approved) else "needs_review"
            return {"state": state, "value": fit(texts[own.id], masked).render()}

        return write


def _object(old: Json, writers: Mapping[str, Writer]) -> Writer:
    return lambda texts: _with_members(old, {name: write(texts) for name, write in writers.items()})


def _with_members(old: Json, members: Json) -> Json:
    """Return an object with members set. New ones are sorted in, as Xcode does it."""
    merged = {**old, **members}
    return merged if len(merged) == len(old) else dict(sorted(merged.items()))


def _member(value: Json, name: str) -> Json:
    member = value.get(name)
    return member if isinstance(member, dict) else {}


def _text(localization: Json) -> str:
    return str(_member(localization, "stringUnit").get("value", ""))


def _mask_text(localization: Json) -> Masked:
    return protect_also(_text(localization), PLACEHOLDER)


def _variation_kinds(localization: Json) -> set[str]:
    return {*_member(localization, "variations")}


def _cases(old: Json, kind: str, whole: Json) -> Json:
    """Return a translation's variations of one kind. If it has none, `whole` becomes `other`."""
    return {"other": whole} if whole else _member(_member(old, "variations"), kind)


def _first_unit(localization: Json) -> Json:
    """Return the string, or else its `other` variation."""
    for kind in _member(localization, "variations"):
        return _first_unit(_member(_member(localization["variations"], kind), "other"))
    return {"stringUnit": _member(localization, "stringUnit")}


FORMAT = Format(read, "catalog", (".xcstrings",), multilingual=True, mark="needs_review")
