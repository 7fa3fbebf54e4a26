"""Writes a person's text, in which emphasis, code and links of their own are meant as Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import pyromark

from perpend.formats.core.passages import Piece
from perpend.formats.documents.markdown.writer import OPTIONS
from perpend.masks import Mask

_DELIMITERS = {"Emphasis": 1, "Strong": 2, "Strikethrough": 1, "Link": 1, "Image": 2}
_LEAD = ". "
"""Keeps the parser from taking the text for a list or a heading."""

_GENDER_STAR = re.compile(r"(?<=[A-Za-z])\*(?=(?:in|innen|[enrs]|e[mnrs])\b)")
"""As in `Nutzer*innen`. Two of them are no emphasis."""

_Span = tuple[int, int]


def write_typed(write: Callable[[list[Piece]], str], source: str, pieces: list[Piece]) -> str:
    """Return a person's text as Markdown, with the markup that they typed.

    A kind of markup stays text if the `source` has it as text, as in `\\*stars\\*`.
    """
    units: list[Piece | None] = [
        unit
        for piece in pieces
        for unit in (piece.replace("\n", " ") if isinstance(piece, str) else [piece])
    ]
    quoted = {kind for kind, _ in _markup(source)}
    for number, (kind, spans) in enumerate(list(_markup(units))):
        tokens = (f"<t{number}>", f"</t{number}>") if spans[1:] else (f"<t{number}/>",)
        for token, (start, end) in zip(tokens, spans, strict=True) if kind not in quoted else ():
            value = "".join(u if isinstance(u, str) else u.value for u in units[start:end] if u)
            units[start:end] = [Mask(token, value, "tag", True), *[None] * (end - start - 1)]
    out: list[Piece] = []
    for is_text, group in groupby(filter(None, units), lambda unit: isinstance(unit, str)):
        run = list(group)
        out += ["".join(map(str, run))] if is_text else run
    return write(out)


def _markup(units: Sequence[Piece | None]) -> Iterator[tuple[str, list[_Span]]]:
    """Yield each piece of inline markup, and where its delimiters stand. A code span is one."""
    text = _LEAD + _GENDER_STAR.sub("x", "".join(map(_stand_in, units)))
    for event, span in pyromark.events_with_range(text, options=OPTIONS):
        start, end = span["start"] - len(_LEAD), span["end"] - len(_LEAD)
        found: object = event if isinstance(event, str) else dict(event).get("Start", event)
        kind = next(iter(found)) if isinstance(found, dict) else str(found)
        if kind == "Code":
            yield kind, [(start, end)]
        elif kind in ("Link", "Image"):
            if (close := text.rfind("](", span["start"], span["end"])) > 0:
                yield kind, [(start, start + _DELIMITERS[kind]), (close - len(_LEAD), end)]
        elif kind in _DELIMITERS:
            size = _DELIMITERS[kind] + text.startswith("~~", span["start"])
            yield kind, [(start, start + size), (end - size, end)]


def _stand_in(unit: Piece | None) -> str:
    """Return one byte for each unit, since the parser counts bytes."""
    if not isinstance(unit, str):
        return "x"
    return unit if unit.isascii() else " " if unit.isspace() else "x"
