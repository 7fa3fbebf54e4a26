"""Keeps what a reviewer cannot see of a paragraph: the markup around it, its escapes and wraps.

A corrected paragraph is written anew. Here its unchanged words get their old spelling back.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from perpend.errors import InputError
from perpend.formats.base import splice
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.spans import Edit
from perpend.sync.documents.layout import Layout
from perpend.sync.plan import Plan
from perpend.sync.review.rows import ReviewRow

_GAP = re.compile(r"([ \t]*[\r\n]+[ \t>]*|[ \t]+)")


class Spelling(NamedTuple):
    """A paragraph as it reads, and as its file has it."""

    shown: str
    before: str
    core: str
    after: str


def read_spellings(plan: Plan, rows: Iterable[ReviewRow]) -> dict[str, Spelling]:
    """Return, by id, how a document spells each row that shows none of the markup around it."""
    pair, found = plan.pair, {}
    is_page = plan.read_back and pair.format.kind == "document" and not pair.options.bilingual
    if not (is_page and (layout := pair.output_layout)):
        return {}
    for row in rows:
        at = was.at if (was := plan[row.segment].was) else None
        if at is not None and at in layout.within and layout.segments[at].shown == row.text:
            (first, last), (start, end) = layout.outer_span(at), layout.span(at)
            text = layout.text
            found[row.segment.id] = Spelling(
                row.text, text[first:start], text[start:end], text[end:last]
            )
    return found


def restore_spellings(plan: Plan, spellings: Mapping[str, Spelling], data: bytes) -> bytes:
    """Return the new output with these spellings, wherever it still reads the same with them."""
    if not spellings:
        return data
    pair, decoded = plan.pair, decode_in(data, plan.pair.target_lang)
    layout = Layout(pair.read_output(data), decoded.text, pair.format.kind)
    wanted = [each.shown for each in layout.segments]
    edits: list[Edit] = []
    for each in plan.placed:
        old, at = spellings.get(each.segment.id), each.was.at if each.was else None
        # Otherwise the new text has markup at its edges, which is to stay.
        if old and each.text and at in layout.within and _reads_alike(each.text.shown, wanted[at]):
            core = _merge_words(old, wanted[at], layout.text[slice(*layout.span(at))])
            edits.append((*layout.outer_span(at), old.before + core + old.after))

    def keep_harmless(taken: list[Edit], more: list[Edit]) -> list[Edit]:
        with suppress(InputError):
            back = pair.read_output(decoded.encode(splice(layout.text, sorted(taken + more))))
            if [each.shown for each in back.segments] == wanted:
                return taken + more
        half = len(more) // 2
        return keep_harmless(keep_harmless(taken, more[:half]), more[half:]) if half else taken

    edits = [edit for edit in edits if layout.text[edit[0] : edit[1]] != edit[2]]
    edits = keep_harmless([], edits) if edits else []
    return decoded.encode(splice(layout.text, sorted(edits))) if edits else data


def _reads_alike(one: str, other: str) -> bool:
    return one.split() == other.split()


def _merge_words(old: Spelling, shown: str, core: str) -> str:
    """Return `core`, which reads as `shown`, with the old spelling of each word that has stayed."""
    if shown == old.shown:
        return old.core
    old_shown, old_core, new_shown, merged = map(_GAP.split, (old.shown, old.core, shown, core))
    if len(old_shown) != len(old_core) or len(new_shown) != len(merged):
        return core
    for step in Levenshtein.opcodes(old_shown, new_shown):
        if step.tag == "equal":
            merged[step.dest_start : step.dest_end] = old_core[step.src_start : step.src_end]
    return "".join(merged)
