"""The inline markup of reStructuredText, which cannot nest and must stand apart from words."""

import re
import unicodedata
from itertools import groupby
from unicodedata import combining, east_asian_width

from perpend.formats.core.passages import (
    JOINER,
    Part,
    Piece,
    closes,
    opens,
    text_parts,
    unnest_links,
)
from perpend.masks import Mask

_ROLE = r"(?::[\w+.-]+){1,3}:"
_BODY = r"(?:[^`\\]|\\.){1,1000}"
_NAME = r"[^\W_]++(?:[-_.+][^\W_]++)*+"
_MARKUP = re.compile(
    rf"""\\(?P<escaped>.) | (?<![\w*])(?:
        (?P<code>``\S.{{0,1000}}?(?<=\S)``+)
      | (?:{_ROLE})?`(?P<title>{_BODY}?)(?<![\s\\])\s+<[^`<>]+>`_{{0,2}}
      | (?::std)?:(?:ref|doc|term|download):`(?P<unspaced>[^`<\\]{{1,200}}+)<[^`<>]+>`
      | (?::std)?:term:`(?P<term>(?![!~]){_BODY}+)`
      | :(?:dfn|emphasis|strong|guilabel):`(?P<label>[^`\\&]{{1,200}}+)`
      | :abbr:`[^`(]{{1,50}}+\((?P<meaning>[^`\\]{{1,200}})\)`
      | `(?P<phrase>(?!<){_BODY}+)`_(?!_) | (?P<word>{_NAME})_(?!_)
      | `(?P<anonymous>(?!<){_BODY}+)`__
      | (?P<stars>\*\*?+)(?P<stressed>[^\s*](?:[^*\\]|\\.){{0,1000}}+)(?<!\s)(?P=stars)
      | (?:{_ROLE}|_)?`(?!\s){_BODY}+`(?:{_ROLE}|__?)? | \|[^\s|][^|]{{0,100}}+(?<!\s)\|_{{0,2}}
      | \[[\w\#*.-]{{1,50}}\]_ | {_NAME}__
    )(?!\w)""",
    re.VERBOSE | re.DOTALL,
)
_TEXT_GROUPS = [name for name in _MARKUP.groupindex if name not in ("escaped", "code", "stars")]
_SPACE = re.compile(r"[ \t]*[\r\n]\s*")
_OUTSIDE = re.compile(r"\\|(?<!\w)[*`|](?!\s)|(?<!\s)_(?![^\W_])")
_INSIDE = re.compile(r"[\\*`<]")
_BLOCK_START = re.compile(r"[-*+•|/:>=~^#.]|\(?\w{1,9}[.)](?:\s|$)|__ |(\W)\1*$")


def references(source: str) -> set[str]:
    """Return the names that links refer to, less those that have a target of their own."""
    names = (found["phrase"] or found["word"] for found in _MARKUP.finditer(source))
    named = re.findall(r"(?m)^[ \t]*\.\. _`?([^`:\n]+)`?:", source)
    linked, known = ({" ".join(n.lower().split()) for n in each if n} for each in (names, named))
    return linked - known


def parts(source: str, start: int, end: int) -> list[Part]:
    found_parts, at = [], start
    for found in _MARKUP.finditer(source, start, end):
        found_parts += text_parts(source, at, found.start(), _text)
        at, span = found.end(), found.span()
        if found["escaped"]:
            found_parts.append(Part("text", *span, found["escaped"].strip()))
        elif group := next((name for name in _TEXT_GROUPS if found[name]), None):
            first, last = found.span(group)
            opening, closing = source[span[0] : first], source[last:at]
            if group in ("phrase", "word"):  # The text was also the name of the target.
                opening, closing = "`", f" <{found[group]}_>`__"
            elif group == "term":
                closing = f" <{found[group]}>`"
            found_parts.append(Part("open", span[0], first, opening, "pair"))
            found_parts += text_parts(
                source, first, last, lambda t: re.sub(r"\\(.)", r"\1", _text(t))
            )
            found_parts.append(Part("close", last, at, _SPACE.sub(" ", closing), "pair"))
        else:
            found_parts.append(Part("single", *span, _SPACE.sub(" ", found[0]), kind="code"))
    return found_parts + text_parts(source, at, end, _text)


def _text(raw: str) -> str:
    return _SPACE.sub("\n", raw)


def write(pieces: list[Piece]) -> str:
    """Return the pieces as inline markup. Markup cannot nest, so what lies in a pair follows it."""
    own = [p if isinstance(p, str) or not _is_text(p) else p.value for p in pieces]
    runs: list[tuple[str, bool]] = []
    opening, inside = None, ""
    for is_text, group in groupby(unnest_links(own, bool), lambda piece: isinstance(piece, str)):
        for piece in ["".join(map(str, group))] if is_text else group:
            if isinstance(piece, str) and opening:
                inside = piece
            elif isinstance(piece, str):
                runs.append((_OUTSIDE.sub(r"\\\g<0>", piece), False))
            elif opens(piece):
                opening, inside = piece, ""
            elif closes(piece) and opening:
                words = _INSIDE.sub(r"\\\g<0>", inside.strip()) or JOINER
                lead, trail = (" " if end.isspace() else "" for end in (inside[:1], inside[-1:]))
                runs += (lead, False), (opening.value + words + piece.value, True), (trail, False)
                opening = None
            else:
                runs.append((piece.value, True))
    return _join_runs([run for run in runs if run[0]])


def _is_text(mask: Mask) -> bool:
    """Return whether the mask is written as text, as a placeholder is.

    An address is a link, and is not.
    """
    return not mask.verbatim and mask.kind not in ("url", "email")


def _join_runs(runs: list[tuple[str, bool]]) -> str:
    """Return the runs as one text, with an invisible escaped space between markup and a word."""
    out, after_markup = "", False
    for text, markup in runs:
        if not (out or markup):
            text = text.lstrip()
            out = "\\" if _BLOCK_START.match(text) and text[0] != "\\" else ""
        elif out and markup:
            quoted = not out[-1].isspace() and re.match(r"[*`]++\W", text)  # `(*)` opens nothing.
            out += "\\ " if after_markup or quoted or not _separates_words(out[-1], "Pe") else ""
        elif after_markup and (re.match(r":\w", text) or not _separates_words(text[0], "Ps")):
            out += "\\ "
        out, after_markup = out + text, markup
    return re.sub(r"(?<=:):\Z", r"\\:", out.rstrip())


def _separates_words(sign: str, but: str) -> bool:
    """Return whether the sign may touch markup.

    `but` is the category of brackets that face wrongly.
    """
    category = unicodedata.category(sign)
    if sign.isascii():
        return sign in (" -/'\"<([{" if but == "Pe" else " -.,:;!?/'\")]}>")
    return sign.isspace() or (category[0] == "P" and category not in (but, "Pc"))


def width(text: str) -> int:
    """Columns as docutils counts them."""
    return sum(1 + (east_asian_width(sign) in "WF") - bool(combining(sign)) for sign in text)
