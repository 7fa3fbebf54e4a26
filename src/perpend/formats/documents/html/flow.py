"""Follows HTML tags and text, and gathers the runs that make a sentence.

Browsers forgive missing end tags and much else, so this is no tree builder. It only tracks which
elements are open, in order to know what must not be translated. Markdown feeds it too.
"""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from html.entities import html5

from perpend.formats.base import MAX_NESTING, malformed
from perpend.formats.core.escapes import NO_SPELLINGS, Spellings, spellings_of
from perpend.formats.core.omissions import RUBY_READING, Omissions
from perpend.formats.core.passages import (
    Part,
    Passage,
    Piece,
    Style,
    fold,
    passages,
    render_pieces,
    text_parts,
    unnest_links,
)
from perpend.formats.core.spans import Edit, line_at, stretch
from perpend.formats.documents.html.forms import submits_its_text, value_for_option
from perpend.formats.documents.html.tags import (
    BLOCKS,
    CODE,
    ENDED_BY,
    RAW_TEXT,
    TOKEN,
    VOID,
    attributes,
    prose_attributes,
)

_SPACE = re.compile(r"[ \t\r\n\f]+")
_ENTITY = re.compile(r"&([A-Za-z][\w.-]*;)")
_LINK = re.compile(r"<a\s", re.IGNORECASE)
_READINGS = ("rt", "rtc", "rp")
_RUBY = ("ruby", "rb", *_READINGS)
_NOTES = {"title": "page title"} | {f"h{level}": "heading" for level in range(1, 7)}
ONCE = re.compile(
    r"^<(?:img|input|script|style|svg|textarea)|<\w[^<>]*\s(?:id|name)=", re.IGNORECASE
)


def _write(pieces: list[Piece], spellings: Spellings = NO_SPELLINGS) -> str:
    def escape(text: str) -> str:
        return spellings.apply(html.escape(text, quote=False), markdown=False)

    return render_pieces(unnest_links(pieces, _LINK.match), escape)


def _write_attribute(unsafe: re.Pattern[str], pieces: list[Piece]) -> str:
    return unsafe.sub(lambda char: f"&#{ord(char[0])};", render_pieces(pieces, html.escape))


_BODY_TEXT = Style(_write, "<br/>", ONCE)
_LABEL = Style(_write, " / ", ONCE)
_QUOTED = Style(partial(_write_attribute, re.compile(r"\|")))  # A pipe would end a Markdown cell.
_UNQUOTED = Style(partial(_write_attribute, re.compile(r"[|\s=`]")), "&#32;/&#32;")


def _decode(raw: str) -> str:
    return html.unescape(_SPACE.sub(lambda space: "\n" if "\n" in space[0] else " ", raw))


@dataclass(slots=True)
class _Element:
    name: str
    kept: bool
    """Whether its content is left as it is."""
    part: Part
    index: int
    """Where `part` stood among the run's parts."""
    unsaid: bool
    """It is a reading aid, or lies within one."""


class Flow:
    def __init__(
        self, source: str, omissions: Omissions, both: Callable[[str, str], str] | None = None
    ) -> None:
        """`both` writes a source and its translation together, for bilingual output."""
        self.source, self._omissions, self._both = source, omissions, both
        self._option_value: Edit | None = None
        """Keeps what the open `option` submits, once its text is translated."""
        self.found: list[Passage] = []
        self.parts: list[Part] = []
        self._open: list[_Element] = []
        self._growing: Part | None = None

    @property
    def kept(self) -> bool:
        return bool(self._open) and self._open[-1].kept

    def scan(self, text: str, offset: int = 0, *, first_apart: bool = False) -> None:
        """Read `text`, which stands for the source from `offset` on, character for character."""
        at = 0
        while token := TOKEN.search(text, at):
            self._text(text[at : token.start()], offset + at)
            at = token.end()
            name = (token["name"] or "").lower()
            if name in RAW_TEXT and not token["end"] and not token[0].endswith("/>"):
                end = re.compile(rf"</{name}\b[^>]*>?|\Z", re.IGNORECASE).search(text, at)
                at = end.end() if end else at
                inner = self._attribute_passages(token, offset)
                if name == "textarea" and end and text[token.end() : end.start()].strip():
                    self._omit(offset + token.start(), "text that a form submits")
                self._aside(offset + token.start(), offset + at, inner)
            else:
                self.tag(token, offset)
            if first_apart or name in BLOCKS:
                first_apart = False
                self.flush()
        self._text(text[at:], offset + at)
        self.flush()

    def add(self, part: Part) -> None:
        """Add to the current run. All that lies in a kept element becomes one part."""
        if not self.kept:
            if part.name in _RUBY or (self._open and self._open[-1].unsaid):
                part = Part("text", part.start, part.end, "")
            self.parts.append(part)
            self._growing = None
        elif self._growing:
            self._growing.end = part.end
        else:
            self._growing = Part("aside", part.start, part.end, "", kind="code")
            self.parts.append(self._growing)

    def tag(self, token: re.Match[str], offset: int, *, may_split: bool = True) -> None:
        """Follow one match of `TOKEN`."""
        start, end = offset + token.start(), offset + token.end()
        name = (token["name"] or "").lower()
        if may_split and name in BLOCKS:
            self.flush()
        if name in ("option", "select", "datalist"):
            self._option_value = None
        if not name or not token[0].endswith(">"):
            self._aside(start, end)
        elif token["end"]:
            self._end(Part("close", start, end, self.source[start:end], name))
        else:
            part = Part("open", start, end, self.source[start:end], name)
            if name == "option":
                self._option_value = value_for_option(self.source, token, offset)
            if self._option_value and not may_split:  # The tag is written with its sentence.
                part.value = stretch(self.source, start, end, [self._option_value])
                self._option_value = None
            self._start(token, offset, part)

    def take(self) -> list[Part]:
        """End the current run, and give its parts."""
        parts, self.parts, self._growing = self.parts, [], None
        for part in parts:
            if not part.value and part.role != "text":
                part.value = self.source[part.start : part.end]
        return parts

    def flush(self) -> None:
        if not self.parts:
            return
        block = next((e.name for e in reversed(self._open) if e.name in BLOCKS), "")
        parts = self.take()
        is_label = block in ("title", "option", "text", "desc")
        found = passages(self.source, parts, self._style(parts, is_label), _NOTES.get(block, ""))
        if found and self._option_value and parts[0].start > self._option_value[0]:
            found[0].companions, self._option_value = [self._option_value], None
        self.found += found

    def end_paragraph(self, start: int) -> None:
        """Forget the elements that a Markdown paragraph left open."""
        while self._open and (
            self._open[-1].part.start >= start or self._open[-1].name not in BLOCKS
        ):
            self._open.pop()

    def _style(self, parts: list[Part], is_label: bool) -> Style:
        style, both = _LABEL if is_label else _BODY_TEXT, self._both
        if self.source.find("&", parts[0].start, parts[-1].end) >= 0:
            spellings = spellings_of(self.source, parts, markdown=False)
            style = replace(style, write=partial(_write, spellings=spellings))
        if both is None or is_label:
            return style
        return replace(style, both=lambda source, pieces: both(source, style.write(pieces)))

    def _omit(self, at: int, reason: str) -> None:
        if not self.kept:
            self._omissions.add(at, reason)

    def _text(self, text: str, offset: int) -> None:
        at = 0
        if "{" in text and not self.kept:
            self._omissions.add_template_texts(offset, offset + len(text))
        unknown = [entity.span() for entity in _ENTITY.finditer(text) if entity[1] not in html5]
        for start, end in [*unknown, (len(text), len(text))]:
            for part in text_parts(text, at, start, _decode):
                part.start, part.end = part.start + offset, part.end + offset
                self.add(part)
            if end > start:
                self.add(Part("single", offset + start, offset + end, "", kind="placeholder"))
            at = end

    def _aside(self, start: int, end: int, inner: list[Passage] | None = None) -> None:
        self.add(Part("aside", start, end, "", inner=inner or ()))

    def _start(self, token: re.Match[str], offset: int, part: Part) -> None:
        self._end_implied(part.name)
        given = {each.name: each.value for each in attributes(token)}
        translate = given.get("translate", "inherit").lower()
        refused = translate == "no" or "notranslate" in given.get("class", "").split()
        if not refused:
            part.inner = self._attribute_passages(token, offset)
            if submits_its_text(part.name, given):
                self._omit(part.start, "text that a form submits")
            elif part.name == "rt":
                self._omit(part.start, RUBY_READING)
            elif part.name == "iframe" and given.get("srcdoc"):
                self._omit(part.start, "a page within an iframe")
        if part.name in VOID or token[0].endswith("/>"):
            part.role = "single" if part.name in ("img", "input") else "aside"
            self.add(part)
            return
        if len(self._open) >= MAX_NESTING:
            line = line_at(self.source, part.start)
            raise malformed(line, f"elements nest deeper than the limit of {MAX_NESTING}")
        kept = translate not in ("yes", "") and (refused or self.kept or part.name in CODE)
        if kept and not self.kept:
            self._growing = None
        within = part.name != "rb" and bool(self._open) and self._open[-1].unsaid
        unsaid = within or part.name in _READINGS
        self._open.append(_Element(part.name, kept, part, len(self.parts), unsaid))
        self.add(part)

    def _end_implied(self, name: str) -> None:
        """End each open `p`, `li` or `td` whose end tag this start tag implies."""
        for depth in reversed(range(len(self._open)) if name in BLOCKS else ()):
            other = self._open[depth].name
            if name in ENDED_BY.get(other, ()):
                del self._open[depth:]
            elif other in BLOCKS:
                return

    def _end(self, part: Part) -> None:
        self.add(part)
        for depth in reversed(range(len(self._open))):
            element = self._open[depth]
            if element.name == part.name:
                del self._open[depth:]
                if self._growing and not self.kept:
                    self._growing.role = "single"
                elif not self.kept and self.parts[element.index :][:1] == [element.part]:
                    fold(self.parts, element.index, self.source)
                return

    def _attribute_passages(self, token: re.Match[str], offset: int) -> list[Passage]:
        found = []
        for attribute, note in () if self.kept else prose_attributes(token):
            start, end = offset + attribute.start, offset + attribute.end
            part = Part("text", start, end, _decode(attribute.value).strip())
            style = _QUOTED if attribute.quoted else _UNQUOTED
            found += passages(self.source, [part], style, note)
        return found
