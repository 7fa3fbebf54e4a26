"""Shapes a text into words: the pieces between which a line may break."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import regex

from perpend.formats.pdf.layout.texts import Fixed, Look, Run
from perpend.formats.pdf.writing.fonts import Font, Fonts, Shaped

_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uffef]"
_BREAK = regex.compile(
    rf"(?:(?<={_WIDE}|\p{{L}}[-—]|\p{{L}}{{3}}/)|(?={_WIDE}))(?<![\p{{Ps}}\p{{Pi}}])"
    r"(?![\p{Pe}\p{Pf}\p{Po}\p{M}\dーっゃゅょッャュョ])"
    r"|(?<=[\u0e30-\u0e3a\u0e47-\u0e4e])(?=[\u0e40-\u0e44])"
)
"""Where a line may break without a space."""
_ADDRESS = regex.compile(r"://|www\.|\w@\w")
_ADDRESS_PART = regex.compile(r".{1,16}?(?:[/.?&=_@-]+|$)|.{1,16}")
_STRONG = r"[\p{Bidi_Class=L}\p{Bidi_Class=EN}\p{Bidi_Class=AN}]"
_LEFT_TO_RIGHT = regex.compile(
    rf"({_STRONG}(?:[^\p{{Bidi_Class=R}}\p{{Bidi_Class=AL}}]*{_STRONG})?[%\p{{M}}]*)"
)
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LONGEST_WORD = 40
_SMALL_CAPITAL = 0.8
_LONGEST_FIXED = 12


class Piece(NamedTuple):
    """Glyphs of one font and direction, or a part of the source that is drawn again."""

    look: Look
    width: float
    """In points, at full size."""
    font: Font | None = None
    glyphs: Sequence[Shaped] = ()
    fixed: Fixed | None = None
    rtl: bool = False
    space: bool = False


class Word(NamedTuple):
    space: Piece | None
    """What stands before it, unless it starts a line."""
    pieces: list[Piece]
    width: float
    rigid: float
    """The part of its width that is drawn as it was, and cannot be narrowed."""


def words_of(runs: Sequence[Run], fonts: Fonts) -> list[Word]:
    rtl = any(_RIGHT_TO_LEFT.search(run[1]) for run in runs if not isinstance(run, Fixed))
    words: list[Word] = []
    space, pieces = None, list[Piece]()
    for piece in (*_pieces_and_breaks(runs, fonts, rtl), None):
        if piece and not piece.space:
            pieces.append(piece)
            continue
        if pieces:
            rigid = sum([each.width for each in pieces if each.fixed])
            words.append(Word(space, pieces, sum([each.width for each in pieces]), rigid))
            space, pieces = None, []
        space = piece or space
    return words


def _pieces_and_breaks(runs: Iterable[Run], fonts: Fonts, rtl: bool) -> Iterator[Piece | None]:
    for run in runs:
        if isinstance(run, Fixed):
            yield from _split_fixed(run)
            continue
        look, text = run
        for number, chunk in enumerate(text.split(" ")):
            if number:
                yield from _chunk(" ", look, fonts, rtl)
            yield from _chunk(chunk, look, fonts, rtl)


def _split_fixed(fixed: Fixed) -> Iterator[Piece | None]:
    """Yield the run as pieces. A long one in a font for code may break every few letters."""
    glyphs, look = fixed.glyphs, fixed.look
    if fixed.width < 1.5 * _LONGEST_FIXED * look.size or look.family != "mono" or fixed.bars:
        yield Piece(look, fixed.width, fixed=fixed)
        return
    for at in range(0, len(glyphs), 8):
        start, end = glyphs[at][2], glyphs[at + 8][2] if glyphs[at + 8 :] else fixed.width
        own = tuple((pen, code, x - start, y) for pen, code, x, y in glyphs[at : at + 8])
        yield from [None] if at else ()
        yield Piece(look, end - start, fixed=Fixed(own, (), end - start, look))


@lru_cache(maxsize=4096)
def _chunk(text: str, look: Look, fonts: Fonts, rtl: bool) -> tuple[Piece | None, ...]:
    """Return the pieces of a text without spaces, with None where it may break."""
    if text.isalpha() and len(text) <= _LONGEST_WORD and max(text) < "\u0e00":
        units = [text]
    elif _ADDRESS.search(text):
        return _address_pieces(text, look, fonts, rtl)
    else:
        parts = _BREAK.split(text)
        units = [u for part in parts for u in regex.findall(rf"\X{{1,{_LONGEST_WORD}}}", part)]
    pieces: list[Piece | None] = []
    for unit in units:
        pieces.append(None)
        for lower, signs in groupby(unit, str.islower) if look.small_capitals else [(False, unit)]:
            small = look._replace(size=look.size * _SMALL_CAPITAL)
            part = "".join(signs)
            pieces += _shape(part.upper() if lower else part, small if lower else look, fonts, rtl)
    return tuple(pieces[1:])


def _address_pieces(text: str, look: Look, fonts: Fonts, rtl: bool) -> tuple[Piece | None, ...]:
    """Return an address's pieces, left to right in any script, with breaks after `/` and `.`."""
    pieces: list[Piece | None] = []
    for number, run in enumerate(_LEFT_TO_RIGHT.split(text) if rtl else ["", text]):
        if number % 2 == 0:
            pieces += _shape(run, look, fonts, rtl)
            continue
        for at, unit in enumerate(_ADDRESS_PART.findall(run)):
            pieces += [None] if at else []
            pieces += _shape(unit, look, fonts, rtl=False)
    return tuple(pieces)


def _shape(text: str, look: Look, fonts: Fonts, rtl: bool) -> Iterator[Piece]:
    style, language = (look.family, look.bold, look.italic), str(fonts.language or "und")
    for number, run in enumerate(_LEFT_TO_RIGHT.split(text) if rtl else ["", text]):
        if not run:
            continue
        backwards, whole = number % 2 == 0, fonts.for_text(run, *style)
        signs = (
            [(whole, run)]
            if whole
            else [(fonts.for_text(s, *style), s) for s in regex.findall(r"\X", run)]
        )
        for font, group in groupby(signs, lambda each: each[0]):
            part = "".join(sign for _, sign in group)
            if font is None:
                raise fonts.missing(part[0])
            glyphs = font.shape(part, language, rtl=backwards)
            width = look.size * sum([glyph.advance for glyph in glyphs])
            yield Piece(look, width, font, glyphs, None, backwards, part == " ")


def in_visual_order(pieces: Sequence[Piece]) -> Sequence[Piece]:
    """Return a line from left to right. Latin words and figures in a row keep their order."""
    if not any(piece.rtl for piece in pieces):
        return pieces
    ahead = [not piece.rtl for piece in pieces]
    for at in range(1, len(pieces) - 1):
        ahead[at] |= pieces[at].space and ahead[at - 1] and ahead[at + 1]
    groups = groupby(zip(ahead, pieces, strict=True), lambda each: each[0])
    runs = [[piece for _, piece in group][:: 1 if forward else -1] for forward, group in groups]
    return [piece for run in runs[::-1] for piece in run]
