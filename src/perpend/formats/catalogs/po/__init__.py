"""gettext catalogs and templates. New translations are marked fuzzy."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from perpend.formats.base import Approved, Document, Format, Reading, Texts, splice
from perpend.formats.catalogs.po import syntax as pofile
from perpend.formats.catalogs.po.rules import Rule, cldr_groups, read_rule, usual_header
from perpend.formats.catalogs.po.syntax import File, PoEntry, String
from perpend.formats.catalogs.po.wrapping import USUAL_WIDTH
from perpend.formats.core.catalog import (
    Guess,
    Ids,
    as_marked,
    is_foreign,
    protect_also,
    read_previous,
    refuse_foreign,
    segment,
)
from perpend.formats.core.spans import Edit, newline_of
from perpend.formats.outline import Block, Outline
from perpend.formats.syntax import plurals
from perpend.formats.syntax.fitting import fit
from perpend.formats.syntax.messageformat import read_message, write_message
from perpend.languages import Language, find_language
from perpend.masks import Masked, protect
from perpend.types import Segment

_DIRECTIVE = re.compile(
    r"%(?:\([^()]{1,80}\))?(?:\d+\$)?[-+#0 ']?[\d.*]{0,9}(?:<\w+>|(?:hh?|ll?|[zjtL])?[A-Za-z%])"
)
_BRACE = re.compile(r"\{\{|\}\}|\{[^{}]*\}")
_PRINTF_FLAG = re.compile(
    r"(?:c|objc|python|php|perl|awk|lua|tcl|ruby|go|javascript|java-printf|elisp)-format"
)
_TELLING = 10
_BRACE_FLAGS = {"python-brace-format", "csharp-format", "c++-format", "rust-format"}
_TEMPLATE_FIELDS = ("POT-Creation-Date", "Report-Msgid-Bugs-To")
_WITHOUT_POSITIONS = {"python-format", "lua-format", "go-format"}


def read(data: bytes, reading: Reading) -> Document:
    source = pofile.parse(data)
    previous = read_previous(reading, pofile.parse)
    if previous:
        refuse_foreign(previous.language, source.language, reading)
        if is_foreign(previous.language, reading.target):
            previous = None
    catalog = _Catalog(source, previous, reading.target)
    return Document(
        catalog.segments,
        catalog.merge,
        find_language(source.field("X-Source-Language")),
        (previous and previous.language) or source.language,
        catalog.orphans,
        list(catalog.removed_segments()),
    )


class _Catalog:
    def __init__(self, source: File, previous: File | None, target: Language | None) -> None:
        self._source, self._previous, self._target = source, previous, target
        # A catalog in another language serves as a template: its translations are left behind.
        self._foreign = is_foreign(source.language, target)
        self._rule = self._plural_rule()
        self._ids = Ids()
        self.segments: list[Segment] = []
        self.orphans: dict[str, str] = {}
        olds = previous.entries if previous else []
        self._unused = {(e.key, e.obsolete): e for e in olds if not e.is_header}
        # A team may keep its catalogs without references, as `msgmerge --no-location` writes them.
        live = [entry for entry in olds if not (entry.obsolete or entry.is_header)]
        bare = len(live) >= _TELLING and not any(entry.marked(":") for entry in live)
        self._shown_comments = "." if bare else ".:"
        self._pairs = [(e, *self._pair(e)) for e in source.entries if not e.is_header]
        # As obsolete entries, drafts would pile up at the end, where any two branches conflict.
        self.orphans |= {_name(e): _all_forms(e) for e in self._unused.values() if _is_draft(e)}

    def removed_segments(self) -> Iterator[Segment]:
        for entry in self._unused.values():
            if not entry.obsolete:
                yield from (each for _, each in self._segments(_name(entry), entry, entry, False))

    def merge(self, texts: Texts) -> bytes:
        decoded = self._source.decoded
        text = decoded.text
        newline = newline_of(text)
        edits: list[Edit] = []
        for own, entry, segments in self._pairs:
            new = entry and self._fill(entry, segments, texts)
            if new is None:
                edits.append((_end_of_text_before(text, own.start), own.end, ""))
            elif new is not own and new.lines() != own.lines():
                edits.append((own.start, own.end, newline.join(new.lines())))
        if not (edits or self._target or self._previous):
            return decoded.encode(text)
        header, own_header = self._header().lines(), self._source.header
        if not own_header:
            edits.insert(0, (0, 0, newline.join([*header, "", ""])))
        elif header != own_header.lines():
            edits.append((own_header.start, own_header.end, newline.join(header)))
        if retired := [newline * 2 + newline.join(e.lines()) for e in self._obsolete_entries()]:
            end = self._source.entries[-1].end if self._source.entries else len(text)
            edits.append((end, end, "".join(retired)))
        # gettext reads neither UTF-16 nor a byte order mark.
        return splice(text, edits).encode()

    def _plural_rule(self) -> Rule:
        """A file's own rule where that is meant for the language, else the language's."""
        files = [file for file in (self._previous, self._source) if file]
        language = self._target or next((f.language for f in files if f.language), None)
        usual = read_rule(usual_header(language), language)
        assert usual
        for file in files:
            rule = read_rule(file.field("Plural-Forms"), language)
            if not rule or is_foreign(file.language, language):
                continue
            if file.language or not self._target or not self._may_be_template_rule(file, rule):
                return rule
            if rule.groups in (usual.groups, cldr_groups(language)):
                return rule
        return usual

    def _may_be_template_rule(self, file: File, rule: Rule) -> bool:
        """Whether a file that names no language may have its rule from the template."""
        entries = [e for e in file.entries if e.is_translated and not (e.is_header or e.obsolete)]
        if any(entry.is_plural for entry in entries):
            return False  # Under another rule, these forms would change their meaning.
        headers = [usual_header(None), "" if entries else self._source.field("Plural-Forms")]
        rules = filter(None, (read_rule(header, None) for header in headers))
        return any(rule.groups == each.groups for each in rules)

    def _pair(self, own: PoEntry) -> tuple[PoEntry | None, dict[str, Segment]]:
        """The entry before any new text, and its segments by keyword."""
        old = self._unused.pop((own.key, own.obsolete), None)
        if own.obsolete:
            return old or (None if self._foreign else own), {}
        old = old or self._unused.pop((own.key, True), None)
        name = _name(own)
        if old and old.is_plural != own.is_plural:
            if old.is_translated:
                self.orphans[name] = _all_forms(old)
            old = None
        entry = _blank(own) if self._foreign else own
        if ":" not in self._shown_comments:
            entry = replace(entry, comments=entry.marked(" .,|"))
        if old and (old.is_translated or not entry.is_translated):
            entry = _follow_template(old, own, self._shown_comments)
        fuzzy = "fuzzy" in entry.flags
        if own.is_plural and self._target:
            keywords = (f"msgstr[{index}]" for index in range(len(self._rule.forms)))
            forms = {k: entry.strings.get(k) or String.written(k, "") for k in keywords}
            if forms.keys() != entry.translations.keys():
                entry = entry.with_translations(forms)
                entry = entry.with_fuzzy(entry.is_translated)
        segments = dict(self._segments(name, own, entry, fuzzy))
        self.segments += segments.values()
        return entry, segments

    def _segments(
        self, name: str, own: PoEntry, entry: PoEntry, fuzzy: bool
    ) -> Iterator[tuple[str, Segment]]:
        """Yield each `msgstr` keyword of an entry, with its segment.

        `fuzzy` says that the file marked the entry so, not that it has since lost or gained a form.
        """
        flags = own.flags

        def translation(keyword: str) -> Masked:
            text = _mask(entry.text(keyword), flags)
            if fuzzy:
                return Guess(text.text, text.masks, entry.earlier_source)
            return as_marked(text, "fuzzy" not in entry.flags)

        notes = [f"Context: {context}" if (context := own.text("msgctxt")) else ""]
        notes.append(" ".join(line[2:] for line in own.marked(".")))
        singular = _mask(own.text("msgid"), flags)
        if not own.is_plural:
            if singular.has_words:
                existing = translation("msgstr")
                yield "msgstr", segment(self._ids(name), singular, notes, existing)
            return
        plural = _mask(own.text("msgid_plural"), flags)
        if not (singular.has_words or plural.has_words):
            return
        for index, (form, counts) in enumerate(self._rule.forms):
            keyword, id = f"msgstr[{index}]", self._ids(f"{name}[{form}]")
            one = form == "one" and plurals.singular_serves(singular, plural, counts)
            note = plurals.describe(form, counts)
            existing = translation(keyword)
            yield keyword, segment(id, singular if one else plural, [*notes, note], existing, form)

    def _fill(self, entry: PoEntry, segments: dict[str, Segment], texts: Texts) -> PoEntry:
        given = {keyword: texts[s.id] for keyword, s in segments.items() if s.id in texts}
        if not given:
            return entry
        strings = entry.translations
        for keyword, source in segments.items():
            old = strings.setdefault(keyword, String.written(keyword, ""))
            text = _render(given[keyword], source, entry) if keyword in given else old.text
            if text != old.text:
                width = 0 if "no-wrap" in entry.flags else self._width
                printf = any(map(_PRINTF_FLAG.fullmatch, entry.flags))
                strings[keyword] = String.written(keyword, text, width, printf=printf)
        reviewed = (
            all(isinstance(text, Approved) for text in given.values())
            and all(string.text for string in strings.values())
            and (len(given) == len(segments) or "fuzzy" not in entry.flags)
        )
        # `#|` lines tell what the replaced text was a translation of.
        entry = replace(entry, comments=entry.marked(" .:,"))
        return entry.with_translations(strings).with_fuzzy(not reviewed)

    @cached_property
    def _width(self) -> int:
        widths = (file.width() for file in (self._previous, self._source) if file)
        return next((each for each in widths if each is not None), USUAL_WIDTH)

    def _header(self) -> PoEntry:
        previous, target = self._previous, self._target
        file = previous if previous and previous.header else self._source
        empty = {keyword: String.written(keyword, "") for keyword in ("msgid", "msgstr")}
        header, fields = file.header or PoEntry(strings=empty), {}
        if not re.search(r"charset=utf-?8", file.field("Content-Type"), re.IGNORECASE):
            fields["Content-Type"] = "text/plain; charset=UTF-8"
        if target and file.language != target:
            header = header.with_fuzzy(False)
            fields["Language"] = target.tag.replace("-", "_")
        if is_foreign(file.language, target):
            fields |= {"Last-Translator": "Automatically generated", "Language-Team": "none"}
        if target and file.field("Plural-Forms") != self._rule.header:
            fields["Plural-Forms"] = self._rule.header
        for name in _TEMPLATE_FIELDS:
            if file.field(name) and self._source.field(name) not in ("", file.field(name)):
                fields[name] = self._source.field(name)
        return pofile.with_fields(header, fields, self._width) if fields else header

    def _obsolete_entries(self) -> Iterator[PoEntry]:
        """The translations whose source is gone, as obsolete entries."""
        for entry in self._unused.values():
            if entry.obsolete:
                yield entry
            elif entry.is_translated and not _is_draft(entry):
                yield replace(entry, comments=entry.marked(" ,"), obsolete=True)


def _name(entry: PoEntry) -> str:
    return "|".join(part for part in entry.key if part is not None)


def _all_forms(entry: PoEntry) -> str:
    return " | ".join(string.text for string in entry.translations.values())


def _is_draft(entry: PoEntry) -> bool:
    """Return whether the entry is a fuzzy translation with no translator's comment."""
    return (
        entry.is_translated and "fuzzy" in entry.flags and not (entry.obsolete or entry.marked(" "))
    )


def _end_of_text_before(text: str, at: int) -> int:
    while at and text[at - 1] in "\r\n":
        at -= 1
    return at


def _blank(entry: PoEntry) -> PoEntry:
    empty = {keyword: String.written(keyword, "") for keyword in entry.translations}
    return replace(entry, comments=entry.marked(".:,")).with_translations(empty).with_fuzzy(False)


def _follow_template(old: PoEntry, own: PoEntry, marks: str) -> PoEntry:
    """The translator's part of an entry, with the developer's part as the source has it now."""
    flags = [flag for flag in old.flags if not flag.endswith("-format")]
    flags += [flag for flag in own.flags if flag != "fuzzy"]
    same = old.marked(marks) == own.marked(marks) and not old.obsolete
    if not same or old.text("msgid_plural") != own.text("msgid_plural"):
        earlier = [] if old.obsolete else old.marked("|")
        comments = [*old.marked(" "), *own.marked(marks), *old.marked(","), *earlier]
        old = replace(own, comments=comments).with_translations(old.translations)
    return old.with_flags(flags)


def _is_java_message(text: str, flags: list[str]) -> bool:
    """Return whether the text goes through `MessageFormat`.

    Without an argument, it mostly does not.
    """
    return "java-format" in flags and "{" in text


def _mask(text: str, flags: list[str]) -> Masked:
    if _is_java_message(text, flags):
        return read_message(text)
    if any(map(_PRINTF_FLAG.fullmatch, flags)):
        return protect_also(text, _DIRECTIVE)
    return protect_also(text, _BRACE) if _BRACE_FLAGS.intersection(flags) else protect(text)


def _render(new: Masked, source: Masked, entry: PoEntry) -> str:
    flags, msgid = entry.flags, entry.text("msgid")
    if any(map(_PRINTF_FLAG.fullmatch, flags)) and "%" not in source.text:
        new = replace(new, text=new.text.replace("%", "%%"))
    if _BRACE_FLAGS.intersection(flags):
        new = replace(new, text=re.sub("[{}]", r"\g<0>\g<0>", new.text))
    positions = _WITHOUT_POSITIONS.isdisjoint(flags)
    new = fit(new, source, positions=positions, percent=False)
    text = write_message(new) if _is_java_message(msgid, flags) else new.render()
    text = re.sub("[\0\4]", "", text)
    # msgfmt wants a line break at either end exactly where the msgid has one.
    if msgid.startswith("\n") != text.startswith("\n"):
        text = f"\n{text}" if msgid.startswith("\n") else text.lstrip("\n")
    if msgid.endswith("\n") != text.endswith("\n"):
        text = f"{text}\n" if msgid.endswith("\n") else text.rstrip("\n")
    return text


def _outline(data: bytes) -> Outline:
    file = pofile.parse(data)

    def block(entry: PoEntry) -> Block:
        texts = tuple((keyword, string.text) for keyword, string in entry.strings.items())
        value = texts, frozenset(entry.flags), tuple(entry.marked(".:"))
        return Block(("#~" if entry.obsolete else "") + _name(entry), entry.start, entry.end, value)

    # msgmerge follows the template's order, unless it is asked to sort.
    ids = [entry.text("msgid") for entry in file.entries if not entry.obsolete]
    ordered = len(ids) < _TELLING or ids != sorted(ids)
    return Outline(file.decoded.text, list(map(block, file.entries)), str.encode, ordered=ordered)


FORMAT = Format(read, "catalog", (".po", ".pot"), outline=_outline, mark="fuzzy")
