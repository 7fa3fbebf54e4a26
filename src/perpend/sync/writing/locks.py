"""Makes the lock for a new output."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from perpend.sync.authorship import seen
from perpend.sync.catalogs.values import source_values
from perpend.sync.decisions import Retire
from perpend.sync.lock import Lock, LockEntry
from perpend.sync.plan import Plan
from perpend.sync.writing.pages import Page

_WRITTEN = attrgetter("id", "place", "seen", "shape", "layout")


def make_lock(plan: Plan, page: Page) -> Lock:
    pair = plan.pair
    return Lock(
        replace(pair.header, surveyed=plan.surveyed, topics=plan.survey.topics),
        list(_lines(plan, page)),
        plan.survey.keywords,
        ending=page.shapes[-1] if page.shapes else "",
        written=page.written,
        values=source_values(pair.document),
        parts=page.parts,
    )


def _lines(plan: Plan, page: Page) -> Iterator[LockEntry]:
    pair, at = plan.pair, 0
    for each in page.decisions:
        entry = each.entry
        if isinstance(each, Retire):
            yield replace(entry, place="") if pair.keyed else entry
            continue
        id, place = (each.segment.id, "") if pair.keyed else ("", pair.places[at])
        now, shape = seen(page.texts[at]), page.shapes[at] if page.shapes else ""
        if now in entry.superseded:
            entry = replace(entry, superseded=tuple(old for old in entry.superseded if old != now))
        if (id, place, now, shape, "") != _WRITTEN(entry):  # Most lines stay, and copying is slow.
            entry = replace(entry, id=id, place=place, seen=now, shape=shape, layout="")
        yield entry
        at += 1
