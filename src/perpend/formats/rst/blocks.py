"""Finds the prose among the blocks of reStructuredText. docutils tells no places within a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from perpend.formats.passages import Passage, Piece, Style, passages
from perpend.formats.rst import inline
from perpend.formats.rst.inline import width
from perpend.formats.rst.tables import RULE, Table, read_table
from perpend.formats.spans import LINE, newline_of

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1++")
_MARKERS = re.compile(
    r"""(?: (?: [-*+•|] | \(?(?:\d+|\#|[a-z])\) | (?:\d+|\#|[a-z])\. | \.\.\ \[[^\]\s]+\]
              | :(?!r?type\b)[^:`\s][^:`]*: ) (?:[ \t]++|$) )*+""",
    re.VERBOSE,
)
_DIRECTIVE = re.compile(r"\.\. +(?:\w+:)?(?P<name>[\w-]+) ?::(?: +|$)")
_OPTION = re.compile(r":(?P<name>[\w-]+):(?: +|$)")
_KEPT = re.compile(r"\.\.(?: |$)|__ |>>>|:r?type\b")
_VERSION = re.compile(r"\S* *")
_NOTES = "note warning tip hint important caution danger attention error seealso todo"
_TITLED = "admonition topic sidebar rubric list-table table tab tab-item dropdown card centered"
_VERSIONS = "versionadded versionchanged versionremoved deprecated"
_HOLDERS = (
    "figure image only container epigraph highlights pull-quote compound glossary hlist tabs "
    "tab-set grid class function method classmethod staticmethod attribute property data exception "
    "decorator option envvar describe autoclass autofunction automethod autoattribute automodule"
)
_WITH_PROSE = {*f"{_NOTES} {_TITLED} {_VERSIONS} {_HOLDERS}".split()}


class _Line(NamedTuple):
    text: str
    """Without the space at its ends."""
    start: int
    indent: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def blocks(source: str, bilingual: bool) -> list[Passage | Table]:
    return list(_Blocks(source, bilingual).read())


class _Blocks:
    def __init__(self, source: str, bilingual: bool) -> None:
        self._source, self._bilingual, self._at = source, bilingual, 0
        self._lines = []
        for found in LINE.finditer(source):
            lead = found[1][: len(found[1]) - len(found[1].lstrip(" \t"))]
            text = found[1].strip(" \t")
            self._lines.append(_Line(text, found.start() + len(lead), len(lead.expandtabs())))
        self._lines += [_Line("", len(source), 0)] * 3
        self._linked = inline.references(source)

    def read(self) -> Iterator[Passage | Table]:
        while self._at < len(self._lines) - 3:
            line, second, third = self._lines[self._at : self._at + 3]
            if not line.text:
                self._at += 1
            elif RULE.fullmatch(line.text) and second.text:
                yield from self._table()
            elif _ADORNMENT.fullmatch(line.text) and second.text and third.text == line.text:
                yield from self._title(line, second, third)
            elif _ADORNMENT.fullmatch(second.text) and _underlines(second, line):
                yield from self._title(line, line, second)
            else:
                yield from self._block(line)

    def _block(self, line: _Line) -> Iterator[Passage]:
        markers = _MARKERS.match(line.text)
        at = markers.end() if markers else 0
        if directive := _DIRECTIVE.match(line.text, at):
            yield from self._directive(line, directive)
        elif _KEPT.match(line.text, at):
            self._at += 1
            self._skip_below(
                line.indent + at - line.text.startswith(">>>", at), line.text[at] != ">"
            )
        else:
            yield from self._paragraph(line, at, hangs=at > 0)

    def _directive(self, line: _Line, found: re.Match[str]) -> Iterator[Passage]:
        name, at, indent = found["name"].lower(), found.end(), line.indent + found.start()
        if name in _VERSIONS.split() and (version := _VERSION.match(line.text, at)):
            at = version.end()
        if name in f"{_NOTES} {_TITLED} {_VERSIONS}".split() and line.text[at:]:
            yield from self._paragraph(line, at, hangs=True)
        else:
            self._at += 1
        runs_on = name in f"{_NOTES} {_VERSIONS}".split()
        while (next_ := self._lines[self._at]).text and next_.indent > indent:
            option = _OPTION.match(next_.text)
            if option and option["name"] in ("alt", "caption"):
                yield from self._paragraph(next_, option.end(), hangs=True)
            elif runs_on and not option:
                break
            else:
                self._at += 1
        if name not in _WITH_PROSE:
            self._skip_below(indent)

    def _paragraph(self, line: _Line, at: int, *, hangs: bool) -> Iterator[Passage]:
        """With `hangs`, a marker leads the text, and later lines stand further in than that."""
        last, self._at = line, self._at + 1
        indent = self._lines[self._at].indent if hangs else line.indent
        bullet = hangs and line.text[0] not in ":.|"
        joins = not hangs or (indent == line.indent + at if bullet else indent > line.indent)
        while joins and (next_ := self._lines[self._at]).text and next_.indent == indent:
            if hangs and _OPTION.match(next_.text):
                break
            last, self._at = next_, self._at + 1
        start, end = line.start + at, last.end
        literal = self._source.endswith("::", start, end)
        if literal:
            self._skip_below(line.indent + at * bullet if last is line else last.indent)
            end = start + len(self._source[start : end - 1].removesuffix(" :").rstrip())
        own = literal and end == last.end - 1  # It ends in the first of the two colons.
        style = Style(_write_before_code if own else inline.write)
        yield from passages(self._source, inline.parts(self._source, start, end), style)

    def _title(self, first: _Line, title: _Line, last: _Line) -> Iterator[Passage]:
        self._at += 2 + (first is not title)
        lead = f"{title.text} / " if self._bilingual else ""
        newline = newline_of(self._source)

        def write(pieces: list[Piece]) -> str:
            text = lead + inline.write(pieces)
            rule = last.text[0] * max(width(text), 4)
            return newline.join([rule] * (first is not title) + [text, rule])

        parts = inline.parts(self._source, title.start, title.end)
        for passage in passages(self._source, parts, Style(write, None), "heading"):
            passage.start, passage.end = passage.core = first.start, last.end
            if (name := " ".join(title.text.lower().split())) in self._linked:
                self._linked.remove(name)  # A title is also the target of links by its name.
                passage.preface = f".. _`{title.text}`:{newline}{newline}"
            yield passage

    def _table(self) -> Iterator[Table]:
        first, lines = self._lines[self._at], self._lines
        start, grid = self._at, first.text[0] == "+"
        self._at += 1
        while self._at < len(lines) - 3 and (
            lines[self._at].text or not (grid or RULE.fullmatch(lines[self._at - 1].text))
        ):
            self._at += 1
        own = lines[start : self._at]
        rows = [" " * (each.indent - first.indent) + each.text for each in own]
        before = newline_of(self._source) + " " * first.indent
        if table := read_table(rows, (first.start, own[-1].end), before):
            yield table

    def _skip_below(self, indent: int, past_blank_lines: bool = True) -> None:
        lines = self._lines
        while self._at < len(lines) - 3 and (
            lines[self._at].indent > indent if lines[self._at].text else past_blank_lines
        ):
            self._at += 1


def _underlines(rule: _Line, title: _Line) -> bool:
    return rule.indent == title.indent == 0 and len(rule.text) >= min(width(title.text), 4)


def _write_before_code(pieces: list[Piece]) -> str:
    return re.sub(r"[\s\\]*[:：]?\Z", "", inline.write(pieces)) + ":"
