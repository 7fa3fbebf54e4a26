"""Joins the work of two branches, when a merge has left an output or its lock in conflict.

Each branch's version is planned against the resolved source. One of the two plans goes on, and
takes from the other whatever is better there. Nothing that either has paid for is made again.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from perpend.errors import InputError
from perpend.formats.base import Approved
from perpend.masks import Masked
from perpend.sync.authorship import seen
from perpend.sync.catalogs.values import place_of
from perpend.sync.decisions import Keep, Placed, Retire, Translate, retired_entry
from perpend.sync.lock import FOUND, PERSON, LockEntry
from perpend.sync.pair import FilePair
from perpend.sync.plan import Plan
from perpend.text.remask import intact, remask

_DISPUTED = "Two branches changed this text. The other one has: "
_OVERTAKEN = "It was corrected on one branch, while its source may have changed on another."


def make_plan(pair: FilePair, *, redo: bool = False, pseudo: bool = False) -> Plan:
    """Return the plan for a run, in which any conflict is settled."""
    plan = Plan(pair, redo=redo, pseudo=pseudo)
    if not pair.in_conflict:
        return plan
    plans = plan, Plan(pair.other_branch(), redo=redo, pseudo=pseudo)
    past = _Past(pair)
    plan, other = sorted(plans, key=lambda each: _misfit(each, past))
    _take_texts(plan, other, past)
    _reuse_locked(plan, other)
    _keep_the_rest(plan, other, past)
    return plan


def _misfit(plan: Plan, past: "_Past") -> tuple[int, int, int]:
    """Return what ranks a plan: the one whose lock explains its output best comes first.

    Then comes the one with more of a translator's own lines, which cannot be carried over.
    """
    known = _known_digests(plan)
    settled = plan.pair.present == plan.pair.on_disk
    strange = sum(each.entry.seen not in known for each in plan.decisions if each.entry.seen)
    return strange if settled else 0, plan.newly_omitted, -len(list(_own_lines(plan, past)))


def _known_digests(plan: Plan) -> set[str]:
    return {entry.seen for entry in plan.lock.lines} if plan.lock else set()


class _Past:
    """Tells which texts were there before the branches parted."""

    def __init__(self, pair: FilePair) -> None:
        self._keyed, self._base = pair.keyed, pair.base or b""
        self._texts: set[tuple[str, str]] = set()
        with suppress(InputError):
            if pair.base:
                old = pair.read_output(pair.base)
                found = ((s.id, s.existing if pair.keyed else s) for s in old.segments)
                self._texts = {self._key(id, text.shown) for id, text in found if text}
                self._texts |= {self._key(*each) for each in old.orphans.items()}

    def has(self, id: str, text: str) -> bool:
        return self._key(id, text) in self._texts or f"\n{text}\n".encode() in self._base

    def has_text_of(self, decision: Placed) -> bool:
        entry, text = decision.entry, decision.was.text if decision.was else None
        if text is None:
            return False
        if self._texts:
            ids = decision.segment.id, entry.id
            return any(self._key(id, text.shown) in self._texts for id in ids)
        return entry.baseline or seen(text) in entry.superseded

    def _key(self, id: str, text: str) -> tuple[str, str]:
        return place_of(id) if self._keyed else "", text


def _take_texts(plan: Plan, other: Plan, past: _Past) -> None:
    """Give each segment the better of its two texts."""
    ours, theirs = _known_digests(plan), _known_digests(other)
    rivals = {(each.segment.id, each.segment.shown): each for each in other.placed}
    for own in plan.placed:
        rival = rivals.get((own.segment.id, own.segment.shown))
        if rival is None or isinstance(rival, Translate) or not rival.entry.by:
            continue
        if rival.entry.seen in ours and rival.entry.seen not in theirs:
            continue  # It is our text, which their lock takes for a person's edit.
        if (better := _choose(own, rival, past, (ours, theirs))) is not own:
            plan.take(better)


def _choose(own: Placed, rival: Placed, past: _Past, locks: tuple[set[str], set[str]]) -> Placed:
    """Return a changed text before an unchanged one, and a person's before a model's.

    `locks` has the digests of the texts that each side's lock knows.
    """

    def is_recorded(decision: Placed) -> bool:
        return any(decision.entry.seen in each for each in locks)

    is_old, rival_is_old = past.has_text_of(own), past.has_text_of(rival)
    if isinstance(own, Translate):
        return rival
    if own.entry.omitted:
        return own if rival_is_old else rival
    if own.entry.seen == rival.entry.seen:
        # The lock that has this text knows its author, and an approval changes no text.
        ranks = [
            (each.entry.seen in lock, each.entry.by == PERSON, len(each.entry.accepted))
            for each, lock in zip((own, rival), locks, strict=True)
        ]
        return rival if ranks[1] > ranks[0] else own
    if is_old != rival_is_old:
        newer, older = (rival, own) if is_old else (own, rival)
        # A person may have approved the old text, or its source may have changed.
        stands = older.entry.protected and is_recorded(older) and not newer.entry.protected
        return older if stands else newer
    if own.entry.protected and rival.entry.protected:
        return _flag(own, _DISPUTED + rival.entry.text, rival.entry)
    person, model = (rival, own) if rival.entry.protected else (own, rival)
    if person.entry.protected and not is_recorded(person) and model.entry.replaced:
        return _flag(person, _OVERTAKEN, model.entry)
    return person


def _flag(decision: Placed, doubt: str, other: LockEntry) -> Placed:
    """Return a decision that waits for a person, with the other text on offer."""
    by = PERSON if other.protected else other.by
    entry = replace(decision.entry, doubt=doubt, update=other.text, update_by=by, baseline=False)
    text = decision.text or decision.segment
    # In a catalog that has marks for review, a text without one would count as approved.
    marked = Masked(text.text, text.masks) if isinstance(text, Approved) else text
    return Keep(decision.segment, entry, marked)


def _reuse_locked(plan: Plan, other: Plan) -> None:
    """A lock may hold a text that is missing from the output, as from a binary one."""
    locks = (each.lock for each in (other, plan) if each.lock)
    entries = (entry for lock in locks for entry in lock.entries if entry.by)
    known = {(place_of(entry.id), entry.source): entry for entry in entries}
    for segment in plan.pending:
        entry = known.get((place_of(segment.id) if plan.pair.keyed else "", segment.shown))
        if entry and not plan[segment].entry.by:
            text = remask(segment, entry.text)
            if intact(segment, text):
                plan.take(Keep(segment, entry, text))


def _keep_the_rest(plan: Plan, other: Plan, past: _Past) -> None:
    """People's texts that have no place go into the lock, unless the other branch removed them."""
    there = {each.entry.text for each in other.decisions}
    placed = {each.entry.text for each in plan.placed}
    known = {entry.text for entry in plan.lock.lines} if plan.lock else set()

    def is_surplus(entry: LockEntry) -> bool:
        was_old = entry.text not in there and past.has(entry.id, entry.text)
        return entry.text not in known and (was_old or (entry.retired and entry.text in placed))

    plan.drop(each for each in plan.unplaced if is_surplus(each.entry))
    held = {each.entry.text for each in plan.decisions} | set(_textless_lines(plan))
    retired = (each.entry for each in other.unplaced if each.entry.retired)
    missing = [entry for entry in retired if entry.source or not past.has(entry.id, entry.text)]
    missing += _own_lines(other, past)
    for entry in {entry.text: entry for entry in missing if entry.text not in held}.values():
        plan.decisions.append(Retire(retired_entry(entry)))


def _own_lines(plan: Plan, past: _Past) -> Iterator[LockEntry]:
    """Yield what a translator has added on this branch: notes, entries, changed code."""
    notes = (each.entry for each in plan.unplaced if each.entry.note and not each.entry.retired)
    lines = (LockEntry(text=text, by=FOUND, note=True) for text in _textless_lines(plan))
    return (entry for entry in (*notes, *lines) if not past.has(entry.id, entry.text))


def _textless_lines(plan: Plan) -> Iterator[str]:
    """Yield the blocks of a page that hold no text, and that neither source nor lock has."""
    pair, lock = plan.pair, plan.lock
    if pair.keyed or not (plan.read_back and lock and (page := pair.output_layout)):
        return
    keys = {block.key for block in pair.source_layout.blocks}
    keys |= {
        key for shape in (lock.ending, *(e.shape for e in lock.lines)) for key in shape.split()
    }
    yield from (page.raw(b) for b in page.blocks if not b.segments and b.key not in keys)
