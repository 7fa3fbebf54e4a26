"""Catalogs that hold one language, as values by key. A translation is a second file like it.

A format lists its entries. This module pairs them with those of the existing translation, and
writes a copy of the source in which each value is new, kept from the translation, or left alone.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from perpend.formats.base import Document, Reading, Texts, splice
from perpend.formats.core.catalog import (
    Ids,
    Key,
    read_previous,
    refuse_foreign,
    same_text,
    segment,
    with_comments,
)
from perpend.formats.core.spans import Edit, Span, space_before, stretch
from perpend.formats.outline import Outline
from perpend.formats.syntax import icu, plurals
from perpend.formats.syntax.fitting import fit
from perpend.languages import Language
from perpend.masks import Masked
from perpend.types import Segment

_BLANK_LINE = re.compile(r"\n\s*\n")
_COMMA = re.compile(r"\s*,?\s*")


@dataclass(slots=True)
class KeyedValue:
    """One value."""

    key: str
    span: Span
    masked: Masked | None
    """None when it is no text."""
    write: Callable[[Masked], str]
    """Any text, as it would stand in this place."""
    note: str = ""
    translatable: bool = True
    message: icu.Message | None = None
    printf: bool = True
    setting: Hashable = None
    """A value keeps its bytes when it moves between places with an equal setting."""
    comment: Span | None = None
    """The comments that lead up to it, or the empty place where they would stand."""


@dataclass(slots=True)
class Item:
    """One plural form: its value, the span of its name, and the span of the whole."""

    entry: KeyedValue
    name: Span
    span: Span


@dataclass(slots=True)
class Plural:
    """The forms of one string, `other` among them."""

    key: str
    items: dict[str, Item]
    comma: bool = False
    ordinal: bool = False
    keep_zero: bool = True


@dataclass
class Catalog:
    text: str
    encode: Callable[[str], bytes]
    entries: Sequence[KeyedValue | Plural]
    language: Language | None = None
    header: Callable[[Language | None, "Catalog | None"], list[Edit]] = lambda *_: []
    """The edits outside the entries, given the target and the existing translation."""
    comment: re.Pattern[str] | None = None
    """Finds a comment, where the format has them."""
    aligned: Sequence[str] = ()
    """A translation's arrays whose items have their sources' indexes rather than their own."""
    outline: Callable[[], Outline] | None = None
    """With those indexes."""
    by_key: dict[str, KeyedValue | Plural] = field(init=False)

    def __post_init__(self) -> None:
        ids = Ids()
        self.by_key = {
            ids(f"{e.key}[]" if isinstance(e, Plural) else e.key): e for e in self.entries
        }

    @property
    def plural_keys(self) -> set[str]:
        return {entry.key for entry in self.entries if isinstance(entry, Plural)}

    def raw(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def shown(self, entry: KeyedValue) -> str:
        return entry.masked.shown if entry.masked else self.raw(entry.span)

    def opening_comments(self) -> list[str]:
        """Return the comments above the first entry, except one that touches that entry."""
        first = self.entries[0] if self.entries else None
        if isinstance(first, Plural):
            first = next(iter(first.items.values())).entry
        end = first.span[0] if first else len(self.text)
        if first and first.comment and not _BLANK_LINE.search(self.text, first.comment[0], end):
            end = first.comment[0]
        return self.comment.findall(self.text, 0, end) if self.comment else []

    def texts(self, entry: KeyedValue | Plural) -> Iterator[tuple[str, str]]:
        """An entry's values that are not empty, by id."""
        if isinstance(entry, Plural):
            for name, item in entry.items.items():
                yield from ((f"{entry.key}[{name}]", text) for _, text in self.texts(item.entry))
        elif text := self.shown(entry):
            yield entry.key, text


@dataclass(frozen=True)
class KeyedDocument(Document):
    """A catalog's document, with its values that are no text, such as numbers and addresses.

    `merge` leaves the translation's own value. Given a `Taken` for its id, it writes that.
    """

    values: Mapping[str, str] = field(default_factory=dict)
    """The source's, by id."""
    existing_values: Mapping[str, str] = field(default_factory=dict)
    """Whatever the translation has at those ids, and its values that the source lacks."""
    aligned: Sequence[str] = ()
    existing_outline: Callable[[], Outline] | None = None
    """As in the translation's `Catalog`."""


@dataclass(frozen=True, slots=True)
class Taken(Masked):
    """The translation's value at the id `text`, or without an id the source's own value."""


def read_keyed(
    source: Catalog, reading: Reading, parse_previous: Callable[[bytes], Catalog]
) -> Document:
    previous = read_previous(reading, parse_previous)
    declared = previous.language if previous else None
    refuse_foreign(declared, source.language, reading)
    pairing = _Pairing(source, previous or source, reading.target or declared)
    unpaired = dict(previous.by_key) if previous else {}
    writers = [pairing.pair(e, unpaired.pop(key, None)) for key, e in source.by_key.items()]

    def merge(texts: Texts) -> bytes:
        edits = [edit for write in writers for edit in write(texts)]
        text = splice(source.text, source.header(reading.target, previous) + edits)
        return source.encode(with_comments(text, previous.opening_comments() if previous else ()))

    orphans = dict(pair for each in unpaired.values() for pair in (previous or source).texts(each))
    removed = _Pairing(previous or source, previous or source, reading.target or declared)
    for each in (*unpaired.values(), *pairing.reshaped):
        removed.pair(each, each)
    return KeyedDocument(
        pairing.segments,
        merge,
        source.language,
        declared,
        orphans,
        removed.segments,
        values=pairing.values,
        existing_values=pairing.existing_values | removed.values,
        aligned=previous.aligned if previous else (),
        existing_outline=previous.outline if previous else None,
    )


@dataclass(slots=True)
class _Value:
    """A source value, its existing translation, and the ids of the segments made from it."""

    source: KeyedValue
    old: KeyedValue | None
    ids: list[str]
    message: icu.Translation | None
    key: str


class _Pairing:
    def __init__(self, source: Catalog, previous: Catalog, language: Language | None) -> None:
        self.segments: list[Segment] = []
        self.reshaped: list[KeyedValue] = []
        """Translated messages that have other choices than the source's."""
        self.values: dict[str, str] = {}
        self.existing_values: dict[str, str] = {}
        self._source, self._previous, self._language = source, previous, language
        self._ids = Ids()

    def pair(
        self, entry: KeyedValue | Plural, old: KeyedValue | Plural | None
    ) -> Callable[[Texts], Iterator[Edit]]:
        """Add an entry's segments, and return what writes it."""
        if isinstance(entry, KeyedValue):
            value = self._value(
                entry.key, entry, old if isinstance(old, KeyedValue) else None, None
            )
            return partial(self._edits, value)
        olds = {n: item.entry for n, item in old.items.items()} if isinstance(old, Plural) else {}
        texts = {name: item.entry.masked or Masked("") for name, item in entry.items.items()}
        forms = plurals.forms(
            texts, olds, self._language, ordinal=entry.ordinal, keep_zero=entry.keep_zero
        )
        values = {
            f.name: self._value(entry.key, entry.items[f.model].entry, olds.get(f.name), f)
            for f in forms
        }
        return partial(self._plural_edits, entry, values, bool(olds))

    def _value(
        self, key: str, entry: KeyedValue, old: KeyedValue | None, form: plurals.Form | None
    ) -> _Value:
        notes = [Key("" if entry.masked and key == entry.masked.shown else key), entry.note]
        entry, old = _in_sentences(entry, old)
        if form:
            key, notes = f"{key}[{form.name}]", [*notes, form.note]
        plural, existing = form.category if form else "", old.masked if old else None
        message, segments = None, []
        if old and _choices(old) and _choices(old) != _choices(entry):
            self.reshaped.append(old)
        if entry.translatable and entry.message:
            known = old.message if old and existing and existing.text.strip() else None
            message = icu.Translation(key, entry.message, known, self._language, notes, plural)
            segments = list(message.segments(self._ids, None if known else existing))
        elif entry.translatable and entry.masked and entry.masked.has_words:
            segments = [segment(self._ids(key), entry.masked, notes, existing, plural)]
        self.segments += segments
        if not segments:
            self.values[key] = self._source.shown(entry)
            self.existing_values |= {key: self._previous.shown(old)} if old else {}
        return _Value(entry, old, [each.id for each in segments], message, key)

    def _write_value(self, value: _Value, place: KeyedValue, texts: Texts) -> str:
        """A value as it stands in `place`, which is its own or another plural form's."""
        source, old = value.source, value.old
        new = [texts[id] for id in value.ids if id in texts]
        if isinstance(taken := texts.get(value.key), Taken):
            other = self._previous.by_key.get(taken.text) if taken.text else None
            if isinstance(other, KeyedValue) and (other.masked or other.setting == place.setting):
                return self._copy_value(self._previous, other, place)
            return self._copy_value(self._source, source, place)
        if old and not new and (old.masked or old.setting == place.setting):
            return self._copy_value(self._previous, old, place)
        if value.message and source.masked:
            text = value.message.write(texts)
            if text != source.masked.text:
                return place.write(Masked(text))
        elif new and source.masked and not same_text(new[0], source.masked):
            return place.write(fit(new[0], source.masked, percent=source.printf))
        return self._copy_value(self._source, source, place)

    def _copy_value(self, catalog: Catalog, entry: KeyedValue, place: KeyedValue) -> str:
        if entry.masked and entry.setting != place.setting:
            return place.write(entry.masked)
        return catalog.raw(entry.span)

    def _edits(self, value: _Value, texts: Texts) -> Iterator[Edit]:
        source, old = value.source, value.old
        if old and old.comment and source.comment and (kept := self._previous.raw(old.comment)):
            yield *source.comment, kept
        yield *source.span, self._write_value(value, source, texts)

    def _plural_edits(
        self, plural: Plural, values: dict[str, _Value], translated: bool, texts: Texts
    ) -> Iterator[Edit]:
        """Yield the edits that write a plural's forms.

        Forms that stay are edited in place. A new one is a copy of the next that stays.
        """
        text, other = self._source.text, plural.items["other"]
        values = {
            name: value
            for name, value in values.items()
            if not translated or value.old or any(id in texts for id in value.ids)
        }
        following = other
        inserts = []
        for name, value in reversed(values.items()):
            if item := plural.items.get(name):
                following = item
                yield *item.entry.span, self._write_value(value, item.entry, texts)
                continue
            start, end = following.span
            new = (*following.entry.span, self._write_value(value, following.entry, texts))
            edits = [(*following.name, name), new]
            separator = ("," if plural.comma else "") + space_before(text, start)
            inserts.append((start, start, stretch(text, start, end, edits) + separator))
        yield from reversed(inserts)
        for name, item in plural.items.items():
            if name not in values:
                yield *_with_separator(text, item.span, item.span < other.span), ""


def _in_sentences(
    entry: KeyedValue, old: KeyedValue | None
) -> tuple[KeyedValue, KeyedValue | None]:
    """Return both entries, with an ICU message's outer text moved into its branches.

    A message that is already translated in fragments stays in them, and so keeps its ids.
    """
    whole = entry.message and icu.in_sentences(entry.message)
    if not whole or whole is entry.message or old is entry:
        return entry, old
    spread = replace(entry, message=whole, masked=Masked(whole.raw))
    if old and old.masked == entry.masked:
        return spread, replace(old, message=whole)
    in_fragments = old and old.message and icu.in_sentences(old.message) is not old.message
    return entry if in_fragments else spread, old


def _choices(entry: KeyedValue) -> set[str]:
    return set(entry.message.choices) if entry.message else set()


def _with_separator(text: str, span: Span, following: bool) -> Span:
    start, end = span
    if following and (found := _COMMA.match(text, end)):
        return start, found.end()
    while text[start - 1] in ", \t\r\n":
        start -= 1
    return start, end
