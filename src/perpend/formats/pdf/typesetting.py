"""Breaks new text into lines, and fits it to the room of its paragraph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import regex

from perpend.formats.pdf.fonts import Font, Fonts, Shaped
from perpend.formats.pdf.layout import Block
from perpend.formats.pdf.texts import Fixed, Look

SMALLEST = 0.6
_SCALES = [1 - step / 25 for step in range(11)]
_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uffef]"
_BREAK = regex.compile(
    rf"(?:(?<={_WIDE}|\p{{L}}-)|(?={_WIDE}))(?<![\p{{Ps}}\p{{Pi}}])(?![\p{{Pe}}\p{{Pf}}\p{{Po}}\p{{M}}\dーっゃゅょッャュョ])"
    r"|(?<=[\u0e30-\u0e3a\u0e47-\u0e4e])(?=[\u0e40-\u0e44])"
)
"""Where a line may break without a space."""
_STRONG = r"[\p{Bidi_Class=L}\p{Bidi_Class=EN}\p{Bidi_Class=AN}]"
_LEFT_TO_RIGHT = regex.compile(
    rf"({_STRONG}(?:[^\p{{Bidi_Class=R}}\p{{Bidi_Class=AL}}]*{_STRONG})?[%\p{{M}}]*)"
)
_LONGEST_WORD = 40


@dataclass(frozen=True, slots=True)
class Piece:
    """Glyphs of one font and direction, or a part of the source that is drawn again."""

    look: Look
    width: float
    """In points, at full size."""
    font: Font | None = None
    glyphs: Sequence[Shaped] = ()
    fixed: Fixed | None = None
    rtl: bool = False
    space: bool = False


class Placed(NamedTuple):
    piece: Piece
    page: int
    x: float
    y: float
    scale: float


_Word = list[Piece]
"""What no line break parts. A space is a word of its own."""


def typeset(
    runs: Sequence[tuple[Look, str] | Fixed], blocks: Sequence[Block], fonts: Fonts
) -> Iterator[Placed]:
    """At the largest size that fits. What the smallest cannot hold runs on below."""
    rtl = bool(fonts.language and fonts.language.rtl)
    words = _words(runs, fonts, rtl)
    for scale in _SCALES:
        rows, fits = _broken(words, blocks, scale)
        if fits:
            break
    for number, (block, left, y, pieces) in enumerate(rows, 1):
        spare = block.right - left - scale * sum(piece.width for piece in pieces)
        spaces = sum(piece.space for piece in pieces)
        spread = block.align == "justify" and spaces and number < len(rows)
        gap = spare / spaces if spread and 0 < spare < spaces * block.size else 0
        x = left + (0 if gap else spare / 2 if block.align == "centre" else spare * rtl)
        for piece in _from_the_right(pieces) if rtl else pieces:
            yield Placed(piece, block.page, x, y, scale)
            x += piece.width * scale + gap * piece.space


def _words(runs: Sequence[tuple[Look, str] | Fixed], fonts: Fonts, rtl: bool) -> list[_Word]:
    words: list[_Word] = [[]]
    for run in runs:
        if isinstance(run, Fixed):
            width = max(glyph.right for glyph in run.glyphs) - run.glyphs[0].x
            words[-1].append(Piece(run.look, width, fixed=run))
            continue
        look, text = run
        for chunk in filter(None, regex.split("( )", text)):
            if chunk == " ":
                words += list(_pieces(chunk, look, fonts, rtl)), []
                continue
            units = (
                u
                for part in _BREAK.split(chunk)
                for u in regex.findall(rf"\X{{1,{_LONGEST_WORD}}}", part)
            )
            for number, unit in enumerate(units):
                words += [[]] * bool(number)
                words[-1] += _pieces(unit, look, fonts, rtl)
    return [word for word in words if word]


def _pieces(text: str, look: Look, fonts: Fonts, rtl: bool) -> Iterator[Piece]:
    style, language = (look.serif, look.bold, look.italic), str(fonts.language or "und")
    for number, run in enumerate(_LEFT_TO_RIGHT.split(text) if rtl else ["", text]):
        whole, backwards = fonts.for_text(run, *style), number % 2 == 0
        signs = [(whole or fonts.for_text(s, *style), s) for s in regex.findall(r"\X", run)]
        for font, group in groupby(signs, lambda each: each[0]):
            part = "".join(sign for _, sign in group)
            if font is None:
                raise fonts.missing(part[0])
            glyphs = font.shaped(part, language, rtl=backwards)
            width = look.size * sum(glyph.advance for glyph in glyphs)
            yield Piece(look, width, font, glyphs, rtl=backwards, space=part == " ")


def _broken(
    words: Sequence[_Word], blocks: Sequence[Block], scale: float
) -> tuple[list[tuple[Block, float, float, list[Piece]]], bool]:
    """Each line with its block, its left end and its baseline; and whether all have room."""
    rows: list[tuple[Block, float, float, list[Piece]]] = []
    places, fits, room, space = _places(blocks, scale), True, 0.0, list[Piece]()
    for word in words:
        if word[0].space:
            space = word
            continue
        if not rows or scale * sum(piece.width for piece in (*space, *word)) > room:
            block, left, y, inside = next(places)
            rows.append((block, left, y, []))
            room, space, fits = block.right - left + 0.5, [], fits and inside
        rows[-1][3].extend((*space, *word))
        room, space = room - scale * sum(piece.width for piece in (*space, *word)), []
        fits = fits and room >= 0
    return rows, fits


def _places(blocks: Sequence[Block], scale: float) -> Iterator[tuple[Block, float, float, bool]]:
    for block in blocks:
        first, last = block.lines[0], block.lines[-1]
        # Smaller type starts a little higher, so that its top stays where it was.
        y = first.main.y + (1 - scale) * 0.7 * block.size * (first is not last)
        left, rest = (block.left if block.align == "centre" else e.left for e in (first, last))
        while (inside := y > last.main.y - block.size / 5) or block is blocks[-1]:
            yield block, left, y, inside
            left, y = rest, y - block.step * scale


def _from_the_right(pieces: Sequence[Piece]) -> list[Piece]:
    """Latin words and figures in a row keep their order, and so do the spaces between them."""
    ahead = [not piece.rtl for piece in pieces]
    for at in range(1, len(pieces) - 1):
        ahead[at] |= pieces[at].space and ahead[at - 1] and ahead[at + 1]
    groups = groupby(zip(ahead, pieces, strict=True), lambda each: each[0])
    runs = [[piece for _, piece in group][:: 1 if forward else -1] for forward, group in groups]
    return [piece for run in runs[::-1] for piece in run]
