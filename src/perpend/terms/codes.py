"""Gives a remembered translation the inline codes of the segment that it is reused for."""

import re

from perpend.masks import TOKEN, Mask, Masked
from perpend.types import Segment

_ID = re.compile(r"""<([\w:]+)[^>]*?\sid=["']([^"']*)""")


def transplant(source: Masked, target: Masked, segment: Segment) -> Masked | None:
    """`target` with the segment's masks, or None when they do not correspond."""
    if source.masks == segment.masks and not any(mask.verbatim for mask in target.masks):
        # Such a target stands by itself, even where it says `%2$s` for the source's `%s`.
        return _by_place(source, target, segment) or target
    if source.text.strip() == segment.text.strip() and (done := _by_place(source, target, segment)):
        return done
    if source.shown.strip() == segment.shown.strip():
        return _by_look(target.shown, segment)
    return None


def _by_place(source: Masked, target: Masked, segment: Segment) -> Masked | None:
    """Return `target` with the segment's codes, or None if the codes do not correspond."""
    # Equal masked texts have equal tokens, so each target code takes its source code's token.
    own = {mask.token: mask for mask in segment.masks}
    if any(_differ(mask, own.get(mask.token)) for mask in source.masks):
        return None
    unused = {mask.token: _identity(mask) for mask in source.masks}
    tokens: dict[str, str] = {}
    for mask in target.masks:
        # Closing tags look alike, so each follows its opening.
        closer = tokens.get(mask.token.replace("</", "<"), "").replace("<g", "</g")
        same = (token for token, identity in unused.items() if identity == _identity(mask))
        token = closer if closer in unused else next(same, None)
        if token is None:
            return None
        tokens[mask.token] = token
        del unused[token]
    if unused and not segment.plural:
        return None
    return _if_intact(TOKEN.sub(lambda found: tokens.get(found[0], found[0]), target.text), segment)


def _by_look(text: str, segment: Segment) -> Masked | None:
    """Mask plain text, as a person typed it, wherever it shows one of the segment's codes."""
    unused = list(segment.masks)

    def token(found: re.Match[str]) -> str:
        mask = next((mask for mask in unused if mask.shown == found[0]), None)
        if mask is None:
            return found[0]
        unused.remove(mask)
        return mask.token

    if looks := sorted({mask.shown for mask in unused}, key=len, reverse=True):
        text = re.sub("|".join(map(re.escape, looks)), token, text)
    return None if unused else _if_intact(text, segment)


def _if_intact(text: str, segment: Segment) -> Masked | None:
    opened: list[str] = []
    for token in TOKEN.findall(text):
        if token.startswith("<g"):
            opened.append(token)
        elif token.startswith("</") and (not opened or opened.pop() != token.replace("</", "<")):
            return None
    return Masked(text, segment.masks)


def _identity(mask: Mask) -> object:
    """Return what tells a code from others: its XLIFF id if it has one, or else its value."""
    return found.groups() if mask.verbatim and (found := _ID.match(mask.value)) else mask.value


def _differ(old: Mask, new: Mask | None) -> bool:
    """Return whether `new` is missing, or is another placeholder, as `{name}` for `{count}`."""
    if new is None:
        return True
    named = all(mask.kind == "placeholder" and not mask.verbatim for mask in (old, new))
    return named and old.value != new.value
