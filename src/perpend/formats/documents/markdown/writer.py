"""Writes a translation as inline Markdown.

Whether `*` means emphasis depends on its neighbours, and those change in translation. So each text
is written twice: as a person would, and in a cautious form that cannot be misread. The first is
used if both render alike. Characters that the source has without an escape are tried without one,
since they may be the syntax of an extension.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyromark

from perpend.formats.core.escapes import NO_SPELLINGS, Spellings
from perpend.formats.core.passages import (
    Piece,
    Style,
    closes,
    opens,
    pair_of,
    render_pieces,
    unnest_links,
)
from perpend.formats.documents.html.flow import ONCE
from perpend.formats.documents.markdown.extensions import BLOCK_START, FOREIGN, INLINE, stand_in
from perpend.masks import Mask

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
)

_ELEMENTS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~": "del", "~~": "del"}
_LINK = re.compile(r"\[$|\[\^|<a\s", re.IGNORECASE)
_HARD_BREAK = re.compile(r"(?:[ \t]+|\\)[\r\n]")
_CONTINUATION = re.compile(r"(?:\r\n?|\n)[ \t>]*")
_AT_LINE_START = re.compile(rf"^(\d{{1,9}})(?=[.)](?:\s|$))|^(?=[#>=+~-]|{BLOCK_START})")
_ALWAYS = r"[\\`*\[\]{|]|(?<![^ ])#(?=#*$)"
_USUAL = re.compile(rf"{_ALWAYS}|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=#?\w+;)")
_CAUTIOUS = re.compile(rf"{_ALWAYS}|[_<&~$]|^[(:]|!$")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}  # Python-Markdown has no backslash escape for these.
_PIPE = re.compile(rf"{FOREIGN.pattern}|(?<!\\)\|", re.VERBOSE)
# `\[a=b\]` would be a formula, even across paragraphs.
_FORMULA = re.compile(r"\\\\|\\(\(|\[(?![^\\_^=]*\\\]))")
_INVISIBLE = "&#8203;"
SPECIAL = frozenset("\\*[]{|_<=+~#")


@dataclass(frozen=True, slots=True)
class Habits:
    bare: frozenset[str] = frozenset()
    """Those of `SPECIAL` that the source has without an escape."""
    labels: Container[str] = ()
    """Of the page's link definitions."""
    spellings: Spellings = NO_SPELLINGS


def _escape(special: re.Pattern[str], text: str, bare: Container[str]) -> str:
    text = special.sub(lambda c: c[0] if c[0] in bare else _ENTITIES.get(c[0], "\\" + c[0]), text)
    text = INLINE.sub(r"\\\g<0>", text)
    return _FORMULA.sub(lambda found: f"&#{ord(found[1])};" if found[1] else found[0], text)


def _write(starts_line: bool, pieces: list[Piece], habits: Habits = Habits()) -> str:
    pieces = _tidy_spaces(unnest_links(pieces, _LINK.match))
    join = partial(_join_pieces, starts_line=starts_line, spellings=habits.spellings)
    usual = join(pieces)
    light = join(pieces, bare=habits.bare) if habits.bare else usual
    plain = all(isinstance(piece, str) for piece in pieces) and not re.search("[$~]", usual)
    if plain and light == usual:
        return usual
    cautious = join(list(_as_html(pieces)), cautious=True)
    lead = "" if starts_line else ". "
    if (
        light != usual
        and len({_html(lead + each, habits.labels) for each in (light, cautious)}) == 1
    ):
        return light
    wanted = _html(lead + cautious)
    if not wanted.startswith("<p>"):  # A comment or a block's tag has moved to the front.
        cautious = _INVISIBLE + cautious
        wanted = _html(cautious)
    if _html(lead + usual) == wanted:
        return usual
    starred = join(list(map(_use_stars, pieces)))
    return starred if _html(lead + starred) == wanted else cautious


def _html(markdown: str, labels: Container[str] | None = None) -> str:
    """Return the Markdown as HTML. Without `labels`, anything in brackets is taken for a link."""

    def link(broken: Any) -> tuple[str, str] | None:
        return ("", "") if labels is None or broken["reference"].casefold() in labels else None

    text = stand_in(_CONTINUATION.sub("\n", markdown))
    page = pyromark.html(text, options=OPTIONS, broken_link_callback=link)
    return page.replace("<br />\n", "<br />")


def _join_pieces(
    pieces: list[Piece],
    *,
    starts_line: bool,
    spellings: Spellings,
    cautious: bool = False,
    bare: Container[str] = (),
) -> str:
    out = []
    for piece in pieces:
        if isinstance(piece, Mask) and piece.verbatim:
            out.append(piece.value)
            starts_line = bool(_HARD_BREAK.match(piece.value))
            continue
        if isinstance(piece, Mask) and not cautious and (own := _spelling(piece, spellings)):
            out.append(own)
        else:
            special = _CAUTIOUS if cautious and isinstance(piece, str) else _USUAL
            text = _escape(special, render_pieces([piece], str), bare)
            text = spellings.apply(text, markdown=True)
            if starts_line and (text := text.lstrip()) and text[0] not in bare:
                text = _AT_LINE_START.sub(r"\1\\", text, count=1)
            out.append(text)
        starts_line = starts_line and not out[-1]
    return "".join(out)


def _spelling(mask: Mask, spellings: Spellings) -> str:
    """Return a mask within text, unless it needs our escapes.

    They would break a URL or a placeholder.
    """
    is_code = "<" in mask.value or "{" in mask.value
    return spellings.masks.get(mask.value, "" if is_code else mask.value)


def _is_emphasis(piece: Piece) -> bool:
    return isinstance(piece, Mask) and piece.verbatim and piece.value in _ELEMENTS


def _tidy_spaces(pieces: list[Piece]) -> list[Piece]:
    """Move spaces out of emphasis and away from line breaks, and keep code spans apart."""
    out: list[Piece] = []
    for piece in pieces:
        last = out[-1] if out else ""
        if isinstance(piece, str):
            at = len(out)
            while at and isinstance(mask := out[at - 1], Mask) and opens(mask):
                if not _is_emphasis(mask):
                    break
                at -= 1
            if at < len(out) and piece != piece.lstrip():
                out.insert(at, " ")
                piece = piece.lstrip()
            if isinstance(last, Mask) and _HARD_BREAK.match(last.value):
                piece = piece.lstrip()
        elif isinstance(last, str) and last != last.rstrip():
            if _HARD_BREAK.match(piece.value):
                out[-1] = last.rstrip()
            elif _is_emphasis(piece) and closes(piece):
                out[-1:] = filter(None, [last.rstrip(), piece])
                piece = " "
        elif isinstance(last, Mask) and last.value[-1] + piece.value[0] in ("``", "$$"):
            out.append(" ")
        if piece:
            out.append(piece)
    return _merge_text(out)


def _merge_text(pieces: list[Piece]) -> list[Piece]:
    """Return the pieces with adjacent texts joined, since a run must be escaped as a whole."""
    out: list[Piece] = []
    for piece in pieces:
        if out and isinstance(piece, str) and isinstance(out[-1], str):
            out[-1] += piece
        else:
            out.append(piece)
    return out


def _use_stars(piece: Piece) -> Piece:
    """Return the piece with stars for emphasis, which unlike underscores work within a word."""
    if isinstance(piece, Mask) and _is_emphasis(piece):
        return replace(piece, value=piece.value.replace("_", "*"))
    return piece


def _as_html(pieces: list[Piece]) -> Iterator[Piece]:
    """Emphasis and line breaks as tags. An image's description can hold neither."""
    images: set[str] = set()
    for piece in pieces:
        if isinstance(piece, str) or not piece.verbatim:
            yield piece
        elif piece.value == "![" or pair_of(piece) in images:
            images ^= {pair_of(piece)}
            yield piece
        elif _HARD_BREAK.match(piece.value):
            yield " " if images else replace(piece, value="<br />")
        elif not _is_emphasis(piece) or not (opens(piece) or closes(piece)):
            yield piece
        elif not images:
            name = _ELEMENTS[piece.value]
            yield replace(piece, value=f"</{name}>" if closes(piece) else f"<{name}>")


def _write_cell(pieces: list[Piece], habits: Habits = Habits()) -> str:
    text = _write(False, pieces, habits)
    return _PIPE.sub(lambda found: r"\|" if found[0] == "|" else found[0], text)


def _write_underlined(pieces: list[Piece], habits: Habits = Habits()) -> str:
    """Return the text of an underlined heading, with an entity for each pipe.

    Above a row of dashes, even an escaped pipe makes a table for some readers.
    """
    return _write(True, pieces, replace(habits, bare=frozenset())).replace(r"\|", "&#124;")


def _write_title(pieces: list[Piece]) -> str:
    return re.sub(r"""[\\"'()|]|&(?=#?\w+;)""", r"\\\g<0>", render_pieces(pieces, str))


_ONCE = re.compile(rf"{ONCE.pattern}|^\[\^|^!\[|\{{:? ?#", re.IGNORECASE)
PARAGRAPH = Style(partial(_write, True), "<br>", _ONCE)
HEADING = Style(partial(_write, False), " / ", _ONCE)
UNDERLINED = Style(_write_underlined, " / ", _ONCE)
CELL = Style(_write_cell, "<br>", _ONCE)
LINK_TITLE = Style(_write_title)
