"""The syntax of gettext's PO files: entries, their strings and the header."""

import codecs
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from perpend.formats.base import malformed
from perpend.formats.catalogs.po.wrapping import USUAL_WIDTH, wrap_string
from perpend.formats.core.spans import LINE
from perpend.languages import Language, find_language
from perpend.system.storage import Decoded, decode

_STATEMENT = re.compile(
    r'(msgctxt|msgid_plural|msgid|msgstr(?:\[\d{1,2}\])?)?\s*"((?:[^"\\]++|\\.)*+)"\s*(?:#.*)?'
)
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9A-Fa-f]{1,2})+)|\\(.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
# NUL ends a compiled string, and EOT ends its context.
_ESCAPES = str.maketrans(
    {value: f"\\{name}" for name, value in _CONTROLS.items()}
    | {"\\": "\\\\", '"': '\\"', "\0": "", "\4": ""}
)
_CHARSET = re.compile(rb'"Content-Type:[^"\n]{0,40}charset=([\w-]+)', re.IGNORECASE)
_TELLING = 30
_FOLLOWS = {"msgctxt": {""}, "msgid": {"", "msgctxt"}, "msgid_plural": {"msgid"}}


@dataclass(slots=True)
class String:
    """A keyword's text, and its lines as written."""

    text: str
    lines: list[str]

    @classmethod
    def written(cls, keyword: str, text: str, width: int = 0, *, printf: bool = False) -> "String":
        parts = [part.translate(_ESCAPES) for part in re.findall(r".*\n|.+", text)]
        return cls(text, wrap_string(keyword, parts, width, printf=printf))


@dataclass(slots=True)
class PoEntry:
    comments: list[str] = field(default_factory=list)
    strings: dict[str, String] = field(default_factory=dict)
    """By keyword. Their lines lack the `#~` of an obsolete entry."""
    obsolete: bool = False
    start: int = 0
    end: int = 0

    def text(self, keyword: str) -> str:
        return self.strings[keyword].text if keyword in self.strings else ""

    @property
    def key(self) -> tuple[str | None, str]:
        return self.text("msgctxt") if "msgctxt" in self.strings else None, self.text("msgid")

    @property
    def is_header(self) -> bool:
        return self.key == (None, "") and not self.obsolete

    @property
    def is_plural(self) -> bool:
        return "msgid_plural" in self.strings

    @property
    def translations(self) -> dict[str, String]:
        return {name: string for name, string in self.strings.items() if name[:6] == "msgstr"}

    @property
    def is_translated(self) -> bool:
        return any(string.text for string in self.translations.values())

    @property
    def flags(self) -> list[str]:
        flags = (flag.strip() for line in self.marked(",") for flag in line[2:].split(","))
        return [flag for flag in flags if flag]

    def marked(self, marks: str) -> list[str]:
        """The comments of these kinds: `.`, `:`, `,`, `|`, or a space for a translator's."""
        return [line for line in self.comments if _mark(line) in marks]

    @property
    def earlier_source(self) -> str:
        """The msgid from which msgmerge took this entry's translation, if it noted that."""
        lines = "\n".join(line.partition("|")[2] for line in self.marked("|"))
        found = re.search(r'msgid((?:\s*"(?:[^"\\]|\\.)*")+)', lines)
        parts = re.findall(r'"((?:[^"\\]|\\.)*)"', found[1]) if found else ()
        return _ESCAPE.sub(_unescape, "".join(parts))

    def with_flags(self, flags: Iterable[str]) -> "PoEntry":
        flags = list(dict.fromkeys(flags))
        if {*flags} == {*self.flags}:
            return self
        line = [f"#, {', '.join(flags)}"] if flags else []
        return replace(self, comments=[*self.marked(" .:"), *line, *self.marked("|")])

    def with_fuzzy(self, fuzzy: bool) -> "PoEntry":
        return self.with_flags(
            (["fuzzy"] if fuzzy else []) + [f for f in self.flags if f != "fuzzy"]
        )

    def with_translations(self, translations: Mapping[str, String]) -> "PoEntry":
        sources = {name: string for name, string in self.strings.items() if name[:6] != "msgstr"}
        return replace(self, strings={**sources, **translations})

    def lines(self) -> list[str]:
        prefix = "#~ " if self.obsolete else ""
        return [*self.comments, *(prefix + line for s in self.strings.values() for line in s.lines)]


@dataclass(frozen=True)
class File:
    decoded: Decoded
    entries: list[PoEntry]

    @property
    def header(self) -> PoEntry | None:
        return next((entry for entry in self.entries if entry.is_header), None)

    def width(self) -> int | None:
        """Return the column at which the file wraps strings: 0 for never, None if it is unknown."""
        strings = (s for e in self.entries if not e.obsolete for s in e.strings.values())
        lines = [line for each in strings for line in each.lines if " " in line[9:-2]]
        broken = [
            len(line)
            for entry in self.entries
            for each in entry.strings.values()
            for line in each.lines[1:-1]
            if not line.endswith('\\n"') and line.isascii() and line.count(" ") > 1
        ]
        if sum(len(line) > max([USUAL_WIDTH, *broken]) for line in lines) > len(broken):
            return 0
        if not broken:
            return None
        # Few lines seldom reach the very edge.
        return max(broken) if len(broken) >= _TELLING or max(broken) > USUAL_WIDTH else USUAL_WIDTH

    def field(self, name: str) -> str:
        found = self.header and _field(name).search(self.header.text("msgstr"))
        return found[1].strip() if found else ""

    @property
    def language(self) -> Language | None:
        """The language of the translations. `sr@latin` names a script."""
        name = self.field("Language") or self.field("X-Poedit-Language")
        return find_language(re.sub(r"\.[^@]*|@(?!latin|cyrillic).*", "", name))


def with_fields(header: PoEntry, fields: Mapping[str, str], width: int) -> PoEntry:
    text = header.text("msgstr")
    for name, value in fields.items():
        if found := _field(name).search(text):
            text = f"{text[: found.start(1)]} {value}{text[found.end(1) :]}"
        else:
            text += ("" if text[-1:] in "\n" else "\n") + f"{name}: {value}\n"
    if text == header.text("msgstr"):
        return header
    return header.with_translations({"msgstr": String.written("msgstr", text, width)})


_in_use = WeakValueDictionary[bytes, File]()


def parse(data: bytes) -> File:
    """Return the parsed file. Callers share it while any of them holds it, so none may edit it."""
    return _in_use.get(data) or _in_use.setdefault(data, _parse(data))


def _parse(data: bytes) -> File:
    decoded = _decode(data)
    entries, entry, keyword, number = [], PoEntry(), "", 0
    for number, found in enumerate(LINE.finditer(decoded.text), 1):
        line = found[1].strip()
        if not line:
            continue
        obsolete = line.startswith("#~") and not line.startswith("#~|")
        line = line[2:].lstrip() if obsolete else line
        statement = _STATEMENT.fullmatch(line)
        if not statement and not obsolete and line[0] != "#":
            raise malformed(number, "expected a keyword and a string in closed double quotes")
        if keyword[:6] == "msgstr" and (not statement or statement[1] in {"msgctxt", "msgid"}):
            entries.append(entry)
            entry, keyword = PoEntry(), ""
        if not (entry.comments or entry.strings):
            entry.start = found.start()
        entry.end = found.end(1)
        if statement:
            keyword = _add(entry, keyword, statement, number)
            entry.obsolete = obsolete
        else:
            entry.comments.append(found[1].strip())
    if keyword[:6] == "msgstr":
        entries.append(entry)
    elif keyword:
        raise malformed(number - 1 or 1, "the last entry has no msgstr")
    return File(decoded, entries)


def _add(entry: PoEntry, last: str, statement: re.Match[str], number: int) -> str:
    """Add one line of a string, and return the keyword that it belongs to."""
    keyword = statement[1] or last
    if statement[1] or not last:
        due = f"msgstr[{len(entry.translations)}]" if entry.is_plural else "msgstr"
        translation = keyword == due and "msgid" in entry.strings and keyword != last
        if not translation and last not in _FOLLOWS.get(keyword, ()):
            raise malformed(number, f"{keyword or 'a string'} cannot follow {last or 'a comment'}")
        entry.strings[keyword] = String("", [])
    string = entry.strings[keyword]
    # Taking the text out first lets Python extend it in place, in linear time.
    text, string.text = string.text, ""
    text += _ESCAPE.sub(_unescape, statement[2])
    string.text = text
    string.lines.append(statement[0])
    return keyword


def _unescape(found: re.Match[str]) -> str:
    if found[2]:
        return _CONTROLS.get(found[2], found[2])
    codes = (int(c[1:], 16) if c[0] == "x" else int(c, 8) for c in found[1].split("\\")[1:])
    return bytes(code % 256 for code in codes).decode(errors="replace")


def _mark(comment: str) -> str:
    mark = comment.replace("#~|", "#|", 1)[1:2]
    return mark if mark and mark in ".:,|" else " "


def _field(name: str) -> re.Pattern[str]:
    return re.compile(rf"^{name}:(.*)", re.IGNORECASE | re.MULTILINE)


def _decode(data: bytes) -> Decoded:
    """The header's charset, unless a byte order mark or the bytes themselves contradict it."""
    if (declared := _CHARSET.search(data)) and not data.startswith(codecs.BOM_UTF8):
        with suppress(LookupError, ValueError):
            encoding = codecs.lookup(declared[1].decode()).name
            if (text := data.decode(encoding)).encode(encoding) == data and "msgid" in text:
                return Decoded(text, encoding)
    return decode(data)
