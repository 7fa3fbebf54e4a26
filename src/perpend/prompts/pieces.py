"""Several texts in one message, as a JSON object by number, and their pieces of the reply."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from perpend.prompts.mined import object_schema
from perpend.prompts.replies import without_reasoning

# Not `json.loads`: a reply that breaks off still has whole pieces, and their places are needed.
_PAIR = re.compile(r'"(\d{1,4})"\s*:\s*("(?:[^"\\]|\\.)*")(?=\s*[,}])', re.S)
# A model that ends a German quotation with " has ended the string too.
_OPEN_QUOTATION = re.compile(r'„[^“”"]*\Z')


class Piece(NamedTuple):
    text: str = ""
    """Empty where the reply has none that can be used."""
    span: tuple[int, int] = (0, 0)
    """Where it stands in the reply."""


def as_numbered_json(texts: Sequence[str]) -> str:
    return json.dumps(dict(enumerate(texts, 1)), ensure_ascii=False)


def numbered_schema(count: int) -> dict[str, Any]:
    return object_schema({str(number): {"type": "string"} for number in range(1, count + 1)})


def read_pieces(reply: str, sources: Sequence[str], *, cut: bool = False) -> list[Piece]:
    """A piece for each source. One that comes twice, or changes the line breaks, is left out.

    `cut` says that the token cap ended the reply.
    """
    answer = without_reasoning(reply, "".join(sources))
    found: dict[int, Piece] = {}
    for pair in _PAIR.finditer(reply, reply.rindex(answer)) if answer else ():
        number = int(pair[1])
        found[number] = Piece() if number in found else Piece(_text(pair[2]), pair.span(2))
    # With a number too many it split a piece. With too few, it may have dropped one and gone on.
    if not found.keys() <= set(range(1, len(sources) + 1)) or not (cut or len(sources) in found):
        found = {}
    pieces = (found.get(number, Piece()) for number in range(1, len(sources) + 1))
    return [
        piece if piece.text.count("\n") == source.count("\n") else Piece()
        for source, piece in zip(sources, pieces, strict=True)
    ]


def _text(literal: str) -> str:
    try:
        text: str = json.loads(literal, strict=False).strip()
    except ValueError:
        return ""
    return "" if _OPEN_QUOTATION.search(text) else text.encode(errors="replace").decode()
