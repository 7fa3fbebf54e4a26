"""Writes new text into an office file or a book that a person has saved, so that their edits stay.

Paragraphs come and go with the source's, and so do parts without text that only the source has
changed. For any other change of the source, the file has to be made anew.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from perpend.errors import InputError
from perpend.formats.base import Approved, Document
from perpend.formats.core.aligning import without_crossings
from perpend.formats.core.spans import Edit
from perpend.masks import Masked
from perpend.sync.decisions import Placed, Retire
from perpend.sync.pair import OVERWRITE_HINT
from perpend.sync.plan import Plan
from perpend.sync.writing.pages import (
    Page,
    fill_source,
    is_untouched,
    links_of,
    make_whole_page,
    read_back,
)
from perpend.sync.writing.paragraphs import Misfit, Paragraphs, Spot, apply_edits, refers_to_parts
from perpend.text.remask import intact, remask
from perpend.types import Segment

_LINKED = (".rels", ".opf")
_SETTINGS = re.compile(r"docProps/|Thumbnails/|(?i:settings|fontTable|meta|Props)\.xml$")
_EDITED = ("edited",)
"""No fingerprint is like this, so the file is never taken for one that can be made anew."""


def update_archive(plan: Plan) -> Page:
    pair, lock = plan.pair, plan.lock
    same = lock and lock.header.source_digest == pair.header.source_digest
    parts = (same and lock and lock.parts) or Paragraphs(pair.document, pair.data).digests()
    if not plan.edited:
        return replace(make_whole_page(plan), parts=parts)
    with suppress(Misfit, InputError):
        return replace(_into_their_file(plan, parts), parts=parts)
    if lock is None:
        raise InputError(
            f"{pair.output} is not overwritten: no lock file says that perpend wrote it, and it "
            "has no safe place for the text that it lacks.",
            hint=f"Add that text, choose another -o, {OVERWRITE_HINT}",
        )
    notice = "the source has changed more than its paragraphs, so it is made anew with your texts."
    return replace(make_whole_page(plan), parts=parts, rebuilt=True, notices=[notice])


def _into_their_file(plan: Plan, parts: Mapping[str, str]) -> Page:
    pair, placed, links = plan.pair, plan.placed, _staying(plan)
    theirs, data = pair.translation, pair.present
    if not (theirs and data and plan.read_back):
        raise Misfit
    texts = {
        theirs.segments[own].id: _fit_markup(placed[at], theirs.segments[own])
        for at, own in links.items()
        if not is_untouched(plan, placed[at])
    }
    count = len(theirs.segments)
    if texts:
        theirs = read_back(plan, data := theirs.merge(texts))
    if len(theirs.segments) != count:
        raise Misfit
    notes = {d.was.at for d in plan.decisions if isinstance(d, Retire) and d.was and d.entry.note}
    gone = set(range(count)) - notes - set(links.values())
    new = [at for at, each in enumerate(placed) if at not in links and not each.entry.omitted]
    changed = _changed_parts(plan, parts)
    found: dict[int, Masked] = {at: theirs.segments[own] for at, own in links.items()}
    if gone or new or changed:
        ours = read_back(plan, whole := fill_source(plan))
        if len(ours.segments) != len(placed):
            raise Misfit
        sides = Paragraphs(ours, whole), Paragraphs(theirs, data)
        members = apply_edits(sides[1], _edits(*sides, links, new, gone))
        data = sides[1].archive.with_members(members | _new_parts(plan, *sides, changed))
        found |= {at: ours.segments[at] for at in new}
        staying = [each for at, each in enumerate(theirs.segments) if at not in gone]
        _require(read_back(plan, data), [*staying, *(ours.segments[at] for at in new)])
    return Page(data, plan.decisions, list(map(found.get, range(len(placed)))), written=_EDITED)


def _staying(plan: Plan) -> dict[int, int]:
    """Return their segment for each of ours, unless the source has moved it."""
    links = links_of(plan)
    moved = set(links.ours_by_line.values()) - {
        at for _, at in without_crossings(links.ours_by_line.items())
    }
    return {at: own for at, own in links.theirs.items() if at not in moved}


def _fit_markup(decision: Placed, theirs: Segment) -> Masked:
    """Return the new text, with their file's own markup where that is like the source's."""
    text = decision.text or decision.segment
    own = remask(theirs, text.shown)
    if intact(theirs, own) and len(own.masks) == len(text.masks):
        return Approved(own.text, own.masks) if isinstance(text, Approved) else own
    if refers_to_parts(text):
        raise Misfit
    return Masked(text.text, text.masks) if isinstance(text, Segment) else text


def _changed_parts(plan: Plan, parts: Mapping[str, str]) -> list[str]:
    """Return the source's members that have changed outside their paragraphs of text."""
    lock = plan.lock
    if lock is None or lock.header.source_digest == plan.pair.header.source_digest:
        return []
    if not lock.parts:
        raise Misfit
    return [name for name, now in parts.items() if lock.parts.get(name) != now]


def _new_parts(
    plan: Plan, ours: Paragraphs, theirs: Paragraphs, changed: Sequence[str]
) -> dict[str, bytes]:
    """An application rewrites its settings whenever it saves, so there their version stays."""
    was, now = plan.lock.parts if plan.lock else {}, theirs.digests()
    if any(ours.has_text(name) or name not in was or name.endswith(_LINKED) for name in changed):
        raise Misfit
    if any(now.get(name) != was[name] and not _SETTINGS.search(name) for name in changed):
        raise Misfit
    return {name: ours.archive.members[name] for name in changed if now.get(name) == was[name]}


def _edits(
    ours: Paragraphs,
    theirs: Paragraphs,
    links: Mapping[int, int],
    new: Sequence[int],
    gone: set[int],
) -> dict[str, list[Edit]]:
    edits: dict[str, list[Edit]] = defaultdict(list)
    for spot in _distinct([theirs.widest(at, gone) for at in sorted(gone)]):
        edits[spot.member].append(theirs.removal(spot))
    added = set(new)
    anchors = {
        (id(spot.path[depth - 1]), spot.path[depth].start): (at, len(spot.path) - depth)
        for at, spot in ours.spots.items()
        if at in links
        for depth in range(1, len(spot.path))
    }
    for spot in _distinct([ours.widest(at, added) for at in new]):
        *_, parent, element = spot.path
        starts = [each.start for each in parent.elements() if (id(parent), each.start) in anchors]
        before = [start for start in starts if start < element.start]
        if not starts:
            raise Misfit
        at, up = anchors[id(parent), before[-1] if before else starts[0]]
        beside = theirs.spots.get(links[at])
        if not beside or len(beside.path) <= up or beside.path[-up - 1].name != parent.name:
            raise Misfit
        space, text = ours.copy(spot)
        place = beside.path[-up].end if before else beside.path[-up].start
        edits[beside.member].append((place, place, space + text if before else text + space))
    return edits


def _distinct(spots: Sequence[Spot]) -> list[Spot]:
    """Return each element once, and none that lies within another."""
    elements = {id(spot.path[-1]): spot for spot in spots}
    return [s for s in elements.values() if not any(id(each) in elements for each in s.path[:-1])]


def _require(back: Document, texts: Sequence[Masked]) -> None:
    if sorted(each.shown for each in back.segments) != sorted(each.shown for each in texts):
        raise Misfit
