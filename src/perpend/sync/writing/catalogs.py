"""Makes a catalog's new output: its present one, with only the changed entries written."""

import re
from collections import Counter
from contextlib import suppress

from perpend.errors import InputError
from perpend.formats.base import Approved, Document
from perpend.formats.catalogs.common.keyed import KeyedDocument
from perpend.formats.core.patching import apply_changes
from perpend.sync.catalogs.reconcile import array_record
from perpend.sync.decisions import Retire, retired_entry
from perpend.sync.plan import Plan
from perpend.sync.writing.locks import make_lock
from perpend.sync.writing.pages import Page, read_back
from perpend.system.storage import decode, reading

_WORD = re.compile(r"\w+")


def make_catalog(plan: Plan) -> Page:
    """A catalog that is already there keeps its own order, spacing and comments."""
    pair, source, own = plan.pair, plan.pair.document, plan.own_ids
    texts = {
        d.segment.id: d.text
        for d in plan.placed
        if d.text and d.text is not d.segment.existing and d.text is not d.segment
    }
    texts |= plan.values
    with reading(pair.source):
        whole = source.merge(texts)
    shrinks = source.orphans.keys() - own or (source.removed and not own)
    if pair.present and not (texts or shrinks or _has_news(plan, whole)):
        data, back = pair.present, source
    else:
        data, back = _choose_layout(plan, whole)
    now = {segment.id: segment.existing for segment in back.segments}
    kept = set(back.orphans.values())
    decisions = [
        Retire(retired_entry(d.entry)) if d.entry.note and d.entry.text not in kept else d
        for d in plan.decisions
    ]
    return Page(data, decisions, [now.get(each.id) for each in plan.segments])


def _has_news(plan: Plan, whole: bytes) -> bool:
    """Whether the source has something besides text that the output may have to take over."""
    old = plan.pair.present
    if old is None or old == whole:
        return False
    if plan.pair.format_name == "po":
        return True
    was, now = (Counter(_WORD.findall(decode(each).text)) for each in (old, whole))
    return bool(now - was)


def _choose_layout(plan: Plan, whole: bytes) -> tuple[bytes, Document]:
    """Return the patched output if it reads as it should, or else `whole`, each as it reads back.

    `whole` is a copy of the source with all translations. It is parsed only in case of doubt.
    """
    small = _patch(plan, whole)
    if small and _reads_as_planned(plan, small[1]):
        return small
    back = read_back(plan, whole)
    if small:
        own = {plan.pair.document.orphans[id] for id in plan.own_ids}
        extra = {*small[1].orphans.values()} - own - {*back.orphans.values()}
        if _content(plan, small[1]) == _content(plan, back) and not extra:
            return small
    return whole, back


def _patch(plan: Plan, whole: bytes) -> tuple[bytes, Document] | None:
    """Return the present output with the entries of `whole`, and how that reads."""
    pair, outline, source = plan.pair, plan.pair.format.outline, plan.pair.document
    if not (pair.present and outline) or pair.in_place:
        return None
    was = {entry.id: entry.source for entry in plan.lock.entries} if plan.lock else {}
    ids = (s.id for s in plan.segments if pair.format.mark and was.get(s.id, s.shown) != s.shown)
    stale = {key for id in ids for key in (id, re.sub(r".*/|\[.*", "", id))}
    aligned = source.existing_outline if isinstance(source, KeyedDocument) else None
    own = {id: source.orphans[id] for id in plan.own_ids}
    with suppress(InputError):
        old = aligned() if aligned else outline(pair.present)
        data = apply_changes(old, outline(whole), stale, own, _omitted_ids(plan))
        if data is None or data == whole:
            return None
        if data == pair.present:
            return data, source
        lock = make_lock(plan, Page(data, plan.decisions, [None] * len(plan.segments)))
        return data, pair.read_output(data, array_record(lock.lines, lock.values))
    return None


def _reads_as_planned(plan: Plan, catalog: Document) -> bool:
    """Whether it has each text as decided, letter for letter, and no entry that was to go."""
    source, placed, marks = plan.pair.document, plan.placed, bool(plan.pair.format.mark)
    own = {source.orphans[id] for id in plan.own_ids}
    if len(catalog.segments) != len(placed) or not own.issuperset(catalog.orphans.values()):
        return False
    if catalog.target_language not in (None, plan.pair.target_lang):
        return False
    return all(
        found.id == each.segment.id
        and found.existing is not None
        and each.text is not None
        and found.existing.shown == each.text.shown
        and (not marks or isinstance(found.existing, Approved) == isinstance(each.text, Approved))
        for found, each in zip(catalog.segments, placed, strict=True)
        if not each.entry.omitted
    )


def _omitted_ids(plan: Plan) -> set[str]:
    return {each.segment.id for each in plan.placed if each.entry.omitted}


def _content(plan: Plan, catalog: Document) -> tuple[object, ...]:
    omitted = _omitted_ids(plan)
    texts = [
        (each.id, each.existing and each.existing.shown, type(each.existing))
        for each in catalog.segments
        if each.id not in omitted
    ]
    lang = catalog.target_language
    return texts, lang and (lang.code, lang.script)
