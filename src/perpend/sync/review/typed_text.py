"""From the text that a person typed back to a segment's masks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from perpend.formats.base import Approved, splice
from perpend.formats.core.passages import Excerpt, Piece, closes, opens
from perpend.masks import Mask, Masked
from perpend.text.remask import intact, place, remask
from perpend.types import Segment

_LINE_BREAK = r"[ \t]*\r?\n\s*"
_BREAK = re.compile(r"[ \t]*(?:\r\n?|\n|\\N)\s*(.*)", re.DOTALL)
_DASH = re.compile(r"(?:[-–—‐](?!-)|>>) *")


@dataclass(frozen=True, slots=True, kw_only=True)
class _WithEdges(Excerpt, Approved):
    """A person's text between the markup that it had around it, which is not the source's."""


def between_edges_of(standing: Masked | None, text: Approved) -> Approved:
    """Return `text` with the markup that stands around the paragraph that it replaces."""
    if not isinstance(standing, Excerpt) or standing.screen:
        return text
    return _WithEdges(text.text, text.masks, before=standing.before, after=standing.after)


def as_typed(segment: Segment, before: Masked | None, typed: str) -> Approved:
    """`typed` with the segment's masks, as far as it has them. It replaces `before`."""
    typed = _without_edges(segment, typed.encode(errors="replace").decode().strip())
    text = _apply_masks(segment, _with_tokens(segment, before, typed) if before else typed)
    if not intact(segment, text):
        text = _apply_masks(segment, typed)
    return Approved(text.text, text.masks)


def _without_edges(segment: Segment, typed: str) -> str:
    """Return the typed text without a cue's first dash and outer tags, which are added anyway."""
    if not (isinstance(segment, Excerpt) and segment.screen):
        return typed
    for edge in map(_text_of, segment.before):
        dash = _DASH.fullmatch(edge) and _DASH.match(typed)
        typed = typed[dash.end() :] if dash else typed.removeprefix(edge)
    for edge in map(_text_of, reversed(segment.after)):
        typed = typed.removesuffix(edge)
    return typed


def _text_of(piece: Piece) -> str:
    return piece if isinstance(piece, str) else piece.shown


def _with_tokens(segment: Segment, before: Masked, typed: str) -> str:
    """`typed` with a token for each mask that the edit left alone: a `*` may also be plain text."""
    same = [step for step in Indel.opcodes(before.shown, typed) if step.tag == "equal"]
    edits, end = [], 0
    for piece in before.pieces():
        start, end = end, end + len(_text_of(piece))
        if isinstance(piece, Mask) and piece in segment.masks:
            shifts = (
                s.dest_start - s.src_start for s in same if s.src_start <= start < end <= s.src_end
            )
            edits += [(start + shift, end + shift, piece.token) for shift in shifts]
    return splice(typed, edits)


def _apply_masks(segment: Segment, typed: str) -> Masked:
    """Return the typed text masked, with its source's outer space and line breaks."""
    # Those are hard to see, so a person is not asked to get them right.
    before, _, after = segment.text.partition(segment.text.strip())
    for mask in segment.masks:
        found = _BREAK.fullmatch(mask.shown)
        if mask.token not in typed and (found or mask.shown.isspace()):
            lead = found[1] if found else ""
            pattern = _DASH.pattern if _DASH.fullmatch(lead) else re.escape(lead)
            typed = re.sub(_LINE_BREAK + pattern, mask.token, typed, count=1)
    text = _match_pairs(segment.masks, remask(segment, before + typed + after))
    missing = set(segment.masks) - set(text.masks)
    return place(segment, text) if missing and all(m.shown.isspace() for m in missing) else text


def _match_pairs(own: Sequence[Mask], text: Masked) -> Masked:
    """Return the text with each closing tag matched to its own opening tag."""
    # Two links open alike, or close alike, so the other half tells which one is meant.
    by_token = {mask.token: mask for mask in own}
    pieces, opened = list(text.pieces()), []
    for at, piece in enumerate(pieces):
        if isinstance(piece, str) or piece not in own:
            continue
        if opens(piece):
            opened.append((at, piece))
        elif closes(piece) and opened:
            first, opener = opened.pop()
            its_closer = by_token.get(opener.token.replace("<", "</"))
            its_opener = by_token.get(piece.token.replace("</", "<"))
            if its_closer and its_closer.shown == piece.shown:
                pieces[at] = its_closer
            elif its_opener and its_opener.shown == opener.shown:
                pieces[first] = its_opener
    return Masked("".join(p if isinstance(p, str) else p.token for p in pieces), text.masks)
