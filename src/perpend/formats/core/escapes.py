"""What the source escaped stays escaped, in the source's own spelling.

A site may read a page more strictly than we do: to MDX, a bare `<` or `{` is code.
"""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from perpend.formats.core.passages import Part
from perpend.masks import Mask, protect

_ENTITY = r"&#?\w+;"
_MARKDOWN_ESCAPE = r"\\[!-/:-@\[-`{-~]"
# These are escaped only for their place, as at the start of a line.
_POSITIONAL = frozenset(".,-+!()\\ \t\r\n")


@dataclass(frozen=True, slots=True)
class Spellings:
    """How one passage of the source is spelled."""

    characters: Mapping[str, str] = field(default_factory=dict)
    """Those that it never has bare, with their escapes."""
    masks: Mapping[str, str] = field(default_factory=dict)
    """The placeholders and quoted tags within its text, as the file has them."""

    def apply(self, written: str, *, markdown: bool) -> str:
        """Return text that is already escaped, with the source's escapes in place of ours."""
        if not self.characters:
            return written
        pattern = rf"{_escapes(markdown)}|[{re.escape(''.join(self.characters))}]"
        return re.sub(pattern, lambda f: self.characters.get(_decode(f[0]), f[0]), written)


NO_SPELLINGS = Spellings()


def spellings_of(source: str, parts: Iterable[Part], *, markdown: bool) -> Spellings:
    escaped: dict[str, str] = {}
    bare: set[str] = set()
    masks: dict[str, str] = {}
    unit = re.compile(rf"{_escapes(markdown)}|.", re.DOTALL)
    for is_text, group in groupby(parts, lambda part: part.role in ("text", "space")):
        raw = "".join(source[part.start : part.end] for part in group) if is_text else ""
        if "&" not in raw and "\\" not in raw:
            bare.update(raw)
            masks = {mask.value: mask.value for mask in protect(raw).masks} | masks
            continue
        written = unit.findall(raw)
        bare.update(each for each in written if len(each) == 1)
        escaped |= {_decode(each): each for each in written if len(each) > 1}
        masks |= _mask_spellings(written)
    characters = {
        sign: spelling
        for sign, spelling in escaped.items()
        if len(sign) == 1 and sign not in bare and sign not in _POSITIONAL
    }
    return Spellings(characters, masks)


def _mask_spellings(written: list[str]) -> dict[str, str]:
    """Return how each mask of a text is spelled. Of two spellings, the escaped one counts.

    `written` has each character as it is spelled.
    """
    signs = list(map(_decode, written))
    aligned = [
        "" if at else spelling
        for spelling, sign in zip(written, signs, strict=True)
        for at in range(len(sign))
    ]
    found: dict[str, str] = {}
    end = 0
    for piece in protect("".join(signs)).pieces():
        start, end = end, end + len(piece.value if isinstance(piece, Mask) else piece)
        if isinstance(piece, Mask) and not re.search("[\r\n]", piece.value):
            spelling = "".join(aligned[start:end])
            found[piece.value] = max(found.get(piece.value, ""), spelling, key=len)
    return found


def _escapes(markdown: bool) -> str:
    return f"{_MARKDOWN_ESCAPE}|{_ENTITY}" if markdown else _ENTITY


def _decode(spelling: str) -> str:
    return spelling[1] if len(spelling) == 2 and spelling[0] == "\\" else html.unescape(spelling)
