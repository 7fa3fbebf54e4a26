"""Turns the parser's events into passages."""

import html
import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import pyromark

from perpend.formats.base import MAX_NESTING, malformed
from perpend.formats.core.escapes import spellings_of
from perpend.formats.core.omissions import Omissions
from perpend.formats.core.passages import Part, Passage, Style, passages, text_parts
from perpend.formats.core.spans import Span, line_at
from perpend.formats.documents.html.flow import Flow
from perpend.formats.documents.html.tags import TOKEN
from perpend.formats.documents.markdown import writer
from perpend.formats.documents.markdown.anchors import ANCHORS, Heading
from perpend.formats.documents.markdown.extensions import FOREIGN, INLINE, describe_prose_fence
from perpend.formats.documents.markdown.typed import write_typed

INLINES = {"Emphasis", "Strong", "Strikethrough", "Link", "Image"}
_STARTS_CHARACTER = bytes(byte & 0xC0 != 0x80 for byte in range(256))
_TITLE = re.compile(
    r"""(?<=[ \t\n])(?:"((?:[^"\\]|\\.)++)"|'((?:[^'\\]|\\.)++)'|\(((?:[^()\\]|\\.)++)\))"""
    r"\s*+\)?\Z"
)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")
_BRACKETED_ID = re.compile(r"\[\[[\w-]+\]\]")
_LINE_END = re.compile(r"(?:\r\n?|\n)[ \t>]*")


def tag_of(data: Any) -> tuple[str, Any]:
    """Return the name and the details, or None, of an event or a tag from the parser."""
    return (data, None) if isinstance(data, str) else next(iter(data.items()))


@dataclass(frozen=True)
class Body:
    """How a dialect shows a text to the parser."""

    stand_in: str
    """CommonMark of the same length."""
    islands: Sequence[Part] = ()
    """The dialect's own markup, in order. It is plain text in the stand-in."""
    restyle: Callable[[Style], Style] = lambda style: style
    always_escaped: frozenset[str] = frozenset()
    passages: Sequence[Passage] = ()
    """Those within islands that have lines of their own, which the parser does not report."""


class Reader:
    def __init__(self, source: str, body: Body, omissions: Omissions) -> None:
        self._body, stand_in = body, body.stand_in
        self.headings: list[Heading] = []
        self._source, self._stand_in = source, stand_in
        self._flow = Flow(source, omissions)
        self._omissions = omissions
        self._open: list[tuple[str, Any, int]] = []
        self._at = 0
        """Where the last event's own characters end."""
        self._literal = 0
        """Where the text starts that is read up to `_at`, and not yet added."""
        self._words: list[str] = []
        self._html: list[str] = []
        self._code: list[Span] = []
        self._definitions = pyromark.reference_definitions(stand_in, options=writer.OPTIONS)
        self._labels = {label.casefold() for label in self._definitions}
        # The parser counts bytes.
        starts = stand_in.encode().translate(_STARTS_CHARACTER)
        self._offsets = array("I", accumulate(starts, initial=0))

    def passages(self) -> list[Passage]:
        for name, data, start, end in self._events():
            if name == "Code" or (name == "Start" and tag_of(data)[0] == "CodeBlock"):
                self._code.append((start, end))
            if name == "Text":
                self._text(data, start, end)
                continue
            self._add_literal()
            if name == "Start":
                self._start(*tag_of(data), start, end)
            elif name == "End":
                self._end(end)
            else:
                self._leaf(name, data, start, end)
            self._literal = self._at
        for span in (each["span"] for each in self._definitions.values() if each["title"]):
            self._flow.found += self._title(
                self._offsets[span["start"]], self._offsets[span["end"]]
            )
        return sorted([*self._flow.found, *self._body.passages], key=lambda passage: passage.start)

    def outside_code(self) -> Iterator[Span]:
        """Yield the stretches between code blocks and code spans, once `passages` has run."""
        at = 0
        for start, end in self._code:
            yield at, start
            at = end
        yield at, len(self._source)

    def _events(self) -> Iterator[tuple[str, Any, int, int]]:
        for event, span in pyromark.events_with_range(self._stand_in, options=writer.OPTIONS):
            yield *tag_of(event), self._offsets[span["start"]], self._offsets[span["end"]]

    def _add(self, role: Any, start: int, end: int, value: str = "", **more: Any) -> None:
        self._flow.add(Part(role, start, end, value or self._source[start:end], **more))
        self._at = end

    def _text(self, text: str, start: int, end: int) -> None:
        name, details, _ = self._open[-1]
        if name in ("CodeBlock", "HtmlBlock") or _is_autolink(name, details):
            return
        self._words.append(text)
        if start != self._at or self._stand_in[start:end] != text:
            self._add_literal()
            if start > self._at and self._source[start - 1] == "\\":
                self._add("text", start - 1, start + 1, self._source[start])
                start, text = start + 1, text[1:]
            elif self._stand_in[start:end] != text:
                self._add("text", start, end, text)
                start = end
            self._literal = start
        self._at = end

    def _add_literal(self) -> None:
        """Add pending text. The parser cuts it at every bracket, so extensions are sought late."""
        at, end, islands = self._literal, self._at, self._body.islands
        first, last = (
            bisect_left(islands, each, key=lambda part: part.start) for each in (at, end)
        )
        for island in islands[first:last]:
            self._add_foreign(at, island.start)
            self._flow.add(island)
            at = island.end
        self._add_foreign(at, end)
        self._literal = self._at = end

    def _add_foreign(self, at: int, end: int) -> None:
        for found in FOREIGN.finditer(self._source, at, end):
            self._add_extended(at, found.start())
            self._add("single", *found.span(), kind="code" if found["block"] else "placeholder")
            at = found.end()
        self._add_extended(at, end)

    def _add_extended(self, at: int, end: int) -> None:
        parts = self._flow.parts
        for found in INLINE.finditer(self._source, at, end):
            self._add_text(at, found.start())
            at, last = found.end(), parts[-1] if parts else None
            if found["comment"]:
                self._add("aside", *found.span())
            elif not found["attributes"]:
                self._add("single", *found.span(), kind="placeholder")
            elif last and last.end == found.start() and _takes_attributes(last):
                last.end, last.value = at, last.value and last.value + found[0]
            else:
                self._add("aside", *found.span())
        self._add_text(at, end)

    def _add_text(self, start: int, end: int) -> None:
        for part in text_parts(self._source, start, end) if start < end else ():
            self._flow.add(part)

    def _start(self, name: str, details: Any, start: int, end: int) -> None:
        if name not in INLINES:
            self._flush()
            self._at, self._html = start, []
            if name == "CodeBlock" and (shown := describe_prose_fence(self._source, start)):
                self._omissions.add(start, shown)
        elif _is_autolink(name, details):
            self._add("single", start, end, kind="url")
        else:
            self._add("open", start, start + self._delimiter(name, start), name=f"[{name}")
        self._open.append((name, details, start))
        if len(self._open) > MAX_NESTING:
            line = line_at(self._source, start)
            raise malformed(line, f"the text nests deeper than the limit of {MAX_NESTING}")

    def _delimiter(self, name: str, start: int) -> int:
        double = name == "Strikethrough" and self._source.startswith("~~", start)
        return 2 if double or name in ("Strong", "Image") else 1

    def _end(self, end: int) -> None:
        name, details, start = self._open[-1]
        if name == "HtmlBlock":
            # The first tag decides what kind of block this is, so it stays where it is.
            self._flow.scan("".join(self._html), start, first_apart=True)
        elif name not in INLINES:
            self._flush()
        elif name not in ("Link", "Image"):
            self._add("close", end - self._delimiter(name, start), end, name=f"[{name}")
        elif not _is_autolink(name, details):
            self._end_link(name, details, start, end)
        self._open.pop()

    def _end_link(self, name: str, details: Any, start: int, end: int) -> None:
        at = self._source.find("]", self._at, end)
        if details["link_type"] in ("Shortcut", "Collapsed"):
            # The text is the label too, and will no longer match it.
            label = _LINE_END.sub(" ", self._source[start + self._delimiter(name, start) : at])
            end += len("[]") if details["link_type"] == "Collapsed" else 0
            self._add("close", at, end, f"][{label}]", name=f"[{name}")
        else:
            self._add("close", at, end, name=f"[{name}", inner=self._title(at, end))

    def _title(self, start: int, end: int) -> list[Passage]:
        """Return the title that ends a link or its definition."""
        found = _TITLE.search(self._source, max(start, end - 1000), end)
        if not found or self._source[start:end].endswith("]"):
            return []
        group = found.lastindex or 0
        text = _ESCAPE.sub(
            lambda each: each[1] or html.unescape(each[0]), _LINE_END.sub(" ", found[group])
        )
        part = Part("text", *found.span(group), text.strip())
        return passages(self._source, [part], writer.LINK_TITLE, "tooltip of a link")

    def _leaf(self, name: str, data: Any, start: int, end: int) -> None:
        if name == "Html":
            self._html += [" " * (start - self._at), self._source[start:end]]
            self._at = end
        elif name == "InlineHtml" and (token := TOKEN.fullmatch(self._source[start:end])):
            self._flow.tag(token, start, may_split=False)
            self._at = end
        elif name == "SoftBreak":
            self._words.append(" ")
            self._add("space", start, self._after_prefix(end), "\n")
        elif name == "HardBreak":
            self._add("aside", start, self._after_prefix(end))
        elif name in ("Rule", "TaskListMarker"):
            self._flush()
        else:
            self._words.append(data if name == "Code" else "")
            kind = "tag" if name in ("FootnoteReference", "InlineHtml") else "code"
            self._add("single", start, end, kind=kind)

    def _after_prefix(self, at: int) -> int:
        """Return where a line's own text starts, after the marks of the quotes that it is in."""
        quotes = sum(name == "BlockQuote" for name, _, _ in self._open)
        prefix = re.compile(rf"(?:[ \t]*>){{0,{quotes}}}[ \t]*").match(self._source, at)
        return prefix.end() if prefix else at

    def _style(self, style: Style, parts: list[Part]) -> Style:
        """The style, knowing which special characters this text escapes, and which it does not."""
        bare: set[str] = set()
        escaped: set[str] = set()
        for part in parts:
            if part.role == "text":
                (bare if self._is_literal(part) else escaped).update(part.value)
        habits = writer.Habits(
            writer.SPECIAL.intersection(bare) - escaped - self._body.always_escaped,
            self._labels,
            spellings_of(self._source, parts, markdown=True),
        )
        style = replace(style, write=partial(style.write, habits=habits))  # type: ignore[call-arg]
        style = self._body.restyle(style)
        words = "".join(part.value for part in parts if part.role in ("text", "space"))
        return replace(style, typed=partial(write_typed, style.write, words))

    def _is_literal(self, part: Part) -> bool:
        return part.value == self._source[part.start : part.end]

    def _flush(self) -> None:
        title, self._words = "".join(self._words), []
        if not self._flow.parts:
            return
        parts = self._flow.take()
        name, _, start = self._open[-1]
        self._flow.end_paragraph(start)
        if name != "Heading":
            style = self._style(writer.CELL if name == "TableCell" else writer.PARAGRAPH, parts)
            self._flow.found += passages(self._source, parts, style)
            return
        style = self._style(writer.UNDERLINED if parts[0].start == start else writer.HEADING, parts)
        ending = parts.pop().value if _ends_heading(parts) else ""
        anchored = parts and ANCHORS.match(self._source, parts[0].start)
        parts = [part for part in parts if not anchored or part.start >= anchored.end()]
        is_heading = self._source[start] == self._stand_in[start]
        role = "heading" if is_heading else "admonition title"
        found = passages(self._source, parts, style, role)
        self._flow.found += found
        if is_heading:
            own = found and found[0].segment.role == role and not anchored
            self.headings.append(Heading(title.strip(), found[0] if own else None, ending))


def _ends_heading(parts: list[Part]) -> bool:
    """Return whether the last part is `{#id}`, `{ .class }` or `[[id]]`, which must stay last."""
    last = parts[-1]
    if last.role == "aside":
        return last.value.startswith("{")
    return (
        len(parts) > 1 and parts[-2].role != "space" and bool(_BRACKETED_ID.fullmatch(last.value))
    )


def _is_autolink(name: str, details: Any) -> bool:
    return name == "Link" and details["link_type"] in ("Autolink", "Email")


def _takes_attributes(part: Part) -> bool:
    """Return whether `{ .class }` right after this part must stay with it."""
    return part.role == "single" or (part.name in ("[Link", "[Image") and part.role == "close")
