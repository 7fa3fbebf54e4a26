"""Makes a document's new output: its present one, with the source's changes merged in."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from perpend.errors import InputError
from perpend.formats.base import Document
from perpend.masks import Masked
from perpend.sync.authorship import seen
from perpend.sync.decisions import Decision, Placed, Retire, omit, retired_entry
from perpend.sync.documents.layout import Layout
from perpend.sync.documents.merge import Merge, Merged
from perpend.sync.documents.merge_base import Base, Links, assumed_base, recorded_base
from perpend.sync.lock import FOUND, LockEntry, fingerprint
from perpend.sync.migration import with_shapes
from perpend.sync.plan import Plan
from perpend.system.storage import reading

_CHARSET = re.compile(r"""(<meta\s[^<>]*charset=["']?)[\w-]+""", re.IGNORECASE)
_UNWRITTEN = "Its source has changed, but the new translation did not fit the markup around it."


@dataclass
class Page:
    """A new output, and what its lock is to say."""

    data: bytes
    decisions: Sequence[Decision]
    texts: Sequence[Masked | None]
    """How each of the source's segments reads in it."""
    shapes: Sequence[str] = ()
    written: tuple[str, ...] = ()
    parts: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    rebuilt: bool = False
    """It replaces a file whose edits outside the text it lacks."""


def fill_source(plan: Plan, *, without: Sequence[int] = ()) -> bytes:
    """Return the source with every translation written in, but for these segments'."""
    skipped = set(without)
    texts = {
        each.segment.id: each.text
        for at, each in enumerate(plan.placed)
        if each.text and each.text is not each.segment and at not in skipped
    }
    with reading(plan.pair.source):
        return plan.pair.document.merge(texts)


def read_back(plan: Plan, data: bytes) -> Document:
    """Return `data` as it reads back."""
    pair = plan.pair
    try:
        return (data == pair.present and pair.translation) or pair.read_output(data)
    except InputError as error:
        raise _invalid(plan, error.message) from None


def links_of(plan: Plan) -> Links:
    was = [(at, each.was) for at, each in enumerate(plan.placed) if each.was]
    return Links(
        {at: own.at for at, own in was if own.at is not None},
        {own.line: at for at, own in was if own.line is not None},
        {
            own.line: own.at
            for own in plan.standing
            if own.line is not None and own.at is not None and not own.entry.note
        },
    )


def is_untouched(plan: Plan, decision: Placed) -> bool:
    """Whether the output already has the text that is decided on."""
    there = decision.was is not None and decision.was.text is not None
    return there and decision.text is not None and decision.segment.id not in plan.rewritten


def make_whole_page(plan: Plan) -> Page:
    """Return an output that is made from the source alone."""
    pair, count = plan.pair, len(plan.segments)
    if is_current(plan) and pair.present and plan.lock:
        texts = [each.was.text if each.was else None for each in plan.placed]
        if all(texts) or not any(entry.seen for entry in plan.lock.entries):
            return Page(pair.present, plan.decisions, texts, written=plan.lock.written)
    data = fill_source(plan)
    back = read_back(plan, data)
    paired = len(back.segments) == count and not pair.options.bilingual
    decisions = [Retire(retired_entry(d.entry)) if d.entry.note else d for d in plan.decisions]
    page = Page(data, decisions, back.segments if paired else [None] * count)
    if plan.read_back and (theirs := pair.output_layout):
        was = [*(entry.shape for entry in plan.lock.entries), plan.lock.ending] if plan.lock else []
        page.rebuilt = theirs.shapes() != was
    if paired and back.spans is not None:
        page.shapes = pair.layout(back, data).shapes()
        return page
    page.written = fingerprint(data, pair.binary)
    page.rebuilt |= plan.edited and pair.binary
    # Git or an editor may have changed no more than the line ends.
    if (
        pair.present
        and not plan.unaligned
        and fingerprint(pair.present, pair.binary) == page.written
    ):
        page.data = pair.present
    return page


def is_current(plan: Plan) -> bool:
    """Whether a file that has no layout was made from this very source, and needs no new text."""
    if plan.lock is None or plan.has_new_text or plan.source_changed:
        return False
    was, now = plan.lock.header, plan.pair.header
    same = (was.source_digest, was.bilingual) == (now.source_digest, now.bilingual)
    return same and bool(now.source_digest)


def merge_page(plan: Plan, theirs: Layout) -> Page:
    placed, links = plan.placed, links_of(plan)
    ours, index, pinned = _translate_source(plan)
    ours_links = Links(
        {index[at]: own for at, own in links.theirs.items() if at in index},
        {line: index[at] for line, at in links.ours_by_line.items() if at in index},
        links.theirs_by_line,
    )
    changed = {
        index[at]
        for at, each in enumerate(placed)
        if at in index and not each.entry.omitted
        if at not in links.theirs or not _is_there(plan, each, ours, index[at], theirs)
    }
    notes = {d.was.at for d in plan.decisions if d.entry.note and d.was}
    gone = set(range(len(theirs.segments))) - notes - set(links.theirs.values())
    base, notices = _base(plan, ours, theirs, ours_links, changed - ours_links.theirs.keys())
    merge = Merge(base, ours, theirs, ours_links, changed=changed, gone=gone, pinned=pinned)

    def reads_as(text: str) -> list[str] | None:
        data = _encode(plan, text)
        with suppress(InputError):
            back = ours if text == ours.text else plan.pair.read_output(data)
            return [segment.shown for segment in back.segments]
        return None

    merged = merge.run(reads_as)
    if merged.conflicts:
        lines = ", ".join(map(str, merged.conflicts))
        notices.append(f"the source's change does not fit at line {lines}, which stays as it is.")
    page = _finish_page(plan, merged, ours, theirs, index, links, changed)
    *shapes, ending = ours.shapes()
    page.shapes = [*(shapes[index[at]] if at in index else "" for at in range(len(placed))), ending]
    page.notices = notices
    return page


def _translate_source(plan: Plan) -> tuple[Layout, dict[int, int], set[int]]:
    """Return the source as translated; each segment's index there; and those that it is without.

    People's text is written with its own markup, which the source's page may not be able to hold.
    """
    pair, source = plan.pair, plan.pair.source_layout
    theirs = [at for at, d in enumerate(plan.placed) if d.entry.protected and is_untouched(plan, d)]
    for without in ([], theirs) if theirs else ([],):
        try:
            data = fill_source(plan, without=without)
            same = data == pair.present and pair.output_layout
            ours = same or pair.layout(read_back(plan, data), data)
            if len(ours.within) != len(source.within):
                raise _invalid(plan, "it would have other segments than its source.")
        except InputError:
            if without == theirs:
                raise
            continue
        index = dict(zip(source.within, ours.within, strict=True))
        for outer, own in list(index.items()):
            inner, found = source.within[outer], ours.within[own]
            index |= dict(zip(inner, found, strict=True)) if len(inner) == len(found) else {}
        return ours, index, {index[at] for at in without if at in index}
    raise AssertionError


def _is_there(plan: Plan, decision: Placed, ours: Layout, at: int, theirs: Layout) -> bool:
    assert decision.was and decision.was.at is not None
    if decision.entry.protected:
        return is_untouched(plan, decision) or (decision.text is theirs.segments[decision.was.at])
    rewrapped = decision.segment.screen and decision.segment.id in plan.rewritten
    return not rewrapped and ours.segments[at].shown == theirs.segments[decision.was.at].shown


def _base(
    plan: Plan, ours: Layout, theirs: Layout, links: Links, new: set[int]
) -> tuple[Base, list[str]]:
    lock = plan.lock
    if lock and not any(entry.shape for entry in lock.lines) and (lock.entries or lock.version < 3):
        lock = with_shapes(lock, theirs, ours, links.theirs_by_line, links.ours_by_line)
    if lock:
        return recorded_base(lock, ours, theirs, links), []
    notices = ["it differs from its source outside the text. That is kept as a person's work."]
    differs = plan.lock and ours.shapes() != theirs.shapes()
    return assumed_base(ours, theirs, links, new), notices if differs else []


def _finish_page(
    plan: Plan,
    merged: Merged,
    ours: Layout,
    theirs: Layout,
    index: dict[int, int],
    links: Links,
    changed: set[int],
) -> Page:
    """Return the page, with the decisions put right where the merge could not carry them out."""
    made = {segment: n for n, segment in enumerate(merged.segments)}
    places: list[int | None] = []
    texts: list[Masked | None] = []
    decisions: list[Decision] = []
    for each in plan.decisions:
        if isinstance(each, Retire):
            place = made.get((False, each.was.at)) if each.was and each.was.at is not None else None
            lost = each.entry.note and each.was and place is None
            decisions.append(Retire(retired_entry(each.entry)) if lost else each)
            places.append(place if each.entry.note else None)
            continue
        at, text, place = len(texts), None, None
        if at in index and (True, index[at]) in made:
            text, place = ours.segments[index[at]], made[True, index[at]]
        elif at in links.theirs and (False, links.theirs[at]) in made:
            text, place = theirs.segments[links.theirs[at]], made[False, links.theirs[at]]
        if text is None and each.entry.protected:
            decisions.append(Retire(retired_entry(each.entry)))
            places.append(None)
        places.append(place)
        if text is None:
            each = omit(each.segment)
        elif index.get(at) in changed and text.shown != ours.segments[index[at]].shown:
            entry = LockEntry(
                "", each.segment.shown, text.shown, FOUND, seen(text), doubt=_UNWRITTEN
            )
            each = replace(each, entry=entry)
        texts.append(text)
        decisions.append(each)
    same = merged.text == theirs.text and plan.pair.present
    return Page(same or _encode(plan, merged.text), _order_notes(decisions, places), texts)


def _order_notes(decisions: Sequence[Decision], places: Sequence[int | None]) -> list[Decision]:
    """Return the decisions with each translator's note after the text that it follows."""
    rows = list(zip(decisions, places, strict=True))
    notes = {at: each for each, at in rows if each.entry.note and at is not None}

    def following(at: int) -> Iterator[Decision]:
        while (at := at + 1) in notes:
            yield notes.pop(at)

    ordered = list(following(-1))
    for each, at in rows:
        if at is None:
            ordered.append(each)
        elif not each.entry.note:
            ordered += each, *following(at)
    return [*ordered, *notes.values()]


def _encode(plan: Plan, text: str) -> bytes:
    decoded = plan.pair.decoded_output
    if decoded.legacy and plan.pair.format_name == "html":
        text = _CHARSET.sub(r"\1utf-8", text)
    return decoded.encode(text)


def _invalid(plan: Plan, why: str) -> InputError:
    return InputError(
        f"The translation of {plan.pair.source} would not be a valid file, so nothing was "
        f"written: {why}",
        hint="The replies are cached. Please report this, with the file if you can.",
    )
