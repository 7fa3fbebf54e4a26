"""Pivot tables, which know the fields and the items of their source by name."""

from collections.abc import Iterator
from dataclasses import dataclass

from perpend.formats.core.parts import child
from perpend.formats.core.xml import Element
from perpend.formats.office.xlsx.areas import Area, parse_areas
from perpend.formats.office.xlsx.flows import Uses, in_area, literal
from perpend.formats.office.xlsx.strings import unescape
from perpend.formats.office.xlsx.workbook import Workbook

NAMES = {
    "cacheField": ("name", "caption"),
    "s": ("v",),
    "pivotField": ("name", "subtotalCaption"),
    "dataField": ("name",),
    "item": ("n",),
    "pivotTableDefinition": ("grandTotalCaption", "rowHeaderCaption", "colHeaderCaption"),
    "slicerCacheDefinition": ("sourceName",),
    "timelineCacheDefinition": ("sourceName",),
    "slicer": ("caption",),
    "timeline": ("caption",),
}
"""The attributes that repeat a cell's text, by their element."""


@dataclass(frozen=True)
class Pivot:
    definition: Element
    cache: Element
    shown: list[Area]
    """Where it stands."""

    def note_uses(self, book: Workbook, uses: Uses) -> None:
        """Note the cells that must agree with the pivot, and the names that cannot change."""
        sources = list(self._sources(uses))
        named = self.cache.descendants("cacheField", "s")
        names = {unescape(each.get(NAMES[each.name][0])) for each in named}
        if not self._calculates_by_name():
            names -= {cell.text for area in sources for cell in book.grid.within(area)}
            names.update(self._sorted_items())
        if not sources:
            uses.spelled.update(map(in_area, self.shown))
        count = len(list(self.definition.descendants("pageField")))
        filters = [
            area._replace(top=area.top - count - 1, bottom=area.top, right=area.right + 3 * count)
            for area in (self.shown if count else ())
        ]
        uses.compared.update(map(in_area, (*sources, *self.shown, *filters)), [literal(*names)])

    def _calculates_by_name(self) -> bool:
        calculated = self.cache.descendants("cacheField", "calculatedItem")
        filters = self.definition.descendants("filter")
        return any(
            each.get("formula") or each.get("stringValue1") for each in (*calculated, *filters)
        )

    def _sorted_items(self) -> Iterator[str]:
        """Yield the items whose rows, which a formula may refer to, are in alphabetical order."""
        fields = self.definition.descendants("pivotField"), self.cache.descendants("cacheField")
        for shown, stored in zip(*fields, strict=False):
            if shown.get("sortType", "manual") != "manual" and not shown.find("autoSortScope"):
                yield from (unescape(each.get("v")) for each in stored.descendants("s"))

    def _sources(self, uses: Uses) -> Iterator[Area]:
        """Yield the areas of this workbook that the pivot reads."""
        source = child(self.cache, "cacheSource", "worksheetSource")
        if source and (name := source.get("name")):
            # A table's name stands for its cells without the header.
            yield from uses.read(f"{name},{name}[#All]", Area("")).areas
        elif source and not source.get("r:id"):
            yield from parse_areas(source.get("sheet"), source.get("ref"))


def pivots(book: Workbook) -> Iterator[Pivot]:
    for sheet in book.sheets:
        for part in book.package.related_members(sheet.part, "pivotTable"):
            root = book.file(part).root
            shown = [
                a
                for at in root.elements("location")
                for a in parse_areas(sheet.name, at.get("ref"))
            ]
            for cache in book.package.related_members(part, "pivotCacheDefinition"):
                yield Pivot(root, book.file(cache).root, shown)


def parts_with_names(book: Workbook) -> list[str]:
    """Return the pivot tables and the slicers, with their caches."""
    related = book.package.related_members
    shown = [
        p for sheet in book.sheets for p in related(sheet.part, "pivotTable", "slicer", "timeline")
    ]
    caches = [cache for part in shown for cache in related(part, "pivotCacheDefinition")]
    records = [part for cache in caches for part in related(cache, "pivotCacheRecords")]
    others = related(book.main, "slicerCache", "timelineCache")
    return list(dict.fromkeys([*shown, *caches, *records, *others]))
