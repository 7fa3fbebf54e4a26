"""Finds the prose among the blocks of reStructuredText. docutils tells no places within a line."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from perpend.formats.core.passages import (
    JOINER,
    Passage,
    Piece,
    Style,
    passages,
    render_pieces,
    text_parts,
)
from perpend.formats.core.spans import LINE, newline_of, space_before
from perpend.formats.documents.rst import inline
from perpend.formats.documents.rst.inline import width
from perpend.formats.documents.rst.tables import RULE, Table, read_table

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
_TITLED = (
    "admonition topic sidebar rubric list-table table tab tab-item dropdown card centered "
    "grid-item-card collapse"
)
_CAPTIONED = "contents csv-table"
"""Their title is prose, and their content is not."""
_CODE = re.compile(
    r"code|code-block|sourcecode|literalinclude|highlight|math|index|include|productionlist"
    r"|(?:doc)?test\w*|ipython|jupyter-\w+|plot|parsed-literal|autosummary|\w*author|prompt"
)
_SENTENCE = re.compile(r"\b[^\W\d_a-z]\w* +[^\W\d_]{2,} +[^\W\d_]{2}")
_SUBSTITUTION = re.compile(r"\.\. +\|[^|]+\| +replace:: +")
_TOCTREE_ENTRY = re.compile(r"(.+?)\s*<[^<>]+>")
_VERSIONS = "versionadded versionchanged versionremoved deprecated"
_HOLDERS = (
    "figure image only container epigraph highlights pull-quote compound glossary hlist tabs "
    "tab-set grid class function method classmethod staticmethod attribute property data exception "
    "decorator option envvar describe autoclass autofunction automethod autoattribute automodule "
    "autodata autoexception autoproperty module confval object type member macro struct enum "
    "cmdoption program grid-item group-tab ifconfig line-block margin toggle"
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


Omit = Callable[[int, str], None]
"""Notes the place of text that is left out, and what it is."""


def blocks(source: str, bilingual: bool, omit: Omit) -> list[Passage | Table]:
    return list(_Blocks(source, bilingual, omit).read())


class _Blocks:
    def __init__(self, source: str, bilingual: bool, omit: Omit) -> None:
        self._omit = omit
        self._terms: set[int] = set()
        """Where the terms of glossaries start."""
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
            elif line.start in self._terms:
                yield from self._term(line)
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
            if (own := _SUBSTITUTION.match(line.text)) and _SENTENCE.search(line.text, own.end()):
                self._omit(line.start, "text in a substitution")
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
        if name in f"{_NOTES} {_TITLED} {_CAPTIONED} {_VERSIONS}".split() and line.text[at:]:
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
        if name in _WITH_PROSE and name != "glossary":
            return
        first = self._at
        self._skip_below(indent)
        content = [each for each in self._lines[first : self._at] if each.text]
        if name == "glossary":
            terms = (each for each in content if each.indent == content[0].indent)
            self._terms |= {each.start for each in terms if not each.text.startswith(".. ")}
            self._at = first
        elif name == "toctree":
            yield from (passage for entry in content for passage in self._entry(entry))
        elif not _CODE.fullmatch(name) and (
            (name == "csv-table" and content) or any(_SENTENCE.search(e.text) for e in content)
        ):
            self._omit(line.start, f"text in the directive {name}")

    def _entry(self, line: _Line) -> list[Passage]:
        """Return the title of `Getting there <travel>` in a toctree, where nothing is markup."""

        def write(pieces: list[Piece]) -> str:
            return re.sub("^:", f"{JOINER}:", render_pieces(pieces, str))

        found = _TOCTREE_ENTRY.fullmatch(line.text)
        parts = text_parts(self._source, line.start, line.start + found.end(1)) if found else []
        return passages(self._source, parts, Style(write), "entry in a table of contents")

    def _term(self, line: _Line) -> list[Passage]:
        """A glossary's term. The source's stays below it, since `:term:` finds an entry by that."""
        self._at += 1
        while self._lines[self._at].start in self._terms:  # Its synonyms.
            self._at += 1
        name = re.split(" +: +", line.text)[0]
        new_line = space_before(self._source, line.start)

        def write(pieces: list[Piece]) -> str:
            text = inline.write(pieces).replace(" : ", ": ")
            same = text.casefold() == name.casefold()
            return text if same else f"{text}{new_line}{name}"

        parts = inline.parts(self._source, line.start, line.start + len(name))
        return passages(self._source, parts, Style(write, None), "term in a glossary")

    def _paragraph(self, line: _Line, at: int, *, hangs: bool) -> Iterator[Passage]:
        """Yield the passage of the paragraph that starts at `at` in this line.

        With `hangs`, a marker leads the text, and later lines stand further in than that.
        """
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
            return newline.join([text, rule] if first is title else [rule, text, rule])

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
        else:
            self._omit(first.start, "a table with joined cells")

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
