"""The charts and diagrams of a presentation or a document, and the workbooks behind them."""

from contextlib import suppress

from perpend.errors import InputError
from perpend.formats.base import Reading, Texts
from perpend.formats.core import xml
from perpend.formats.core.parts import Package
from perpend.formats.core.passages import Passage
from perpend.formats.office import drawingml, xlsx
from perpend.masks import Masked, protect


class Charts:
    def __init__(self, package: Package, reading: Reading) -> None:
        self._package, self._bilingual = package, reading.bilingual
        self._labels: dict[str, list[Passage]] = {}
        """By the workbook that they were copied from."""

    def passages(self, name: str, file: xml.Xml) -> list[Passage]:
        """Return the texts of a chart or a diagram."""
        copied = list(drawingml.copied_labels(file))
        for book in self._package.related_members(name, "package") if copied else ():
            self._labels.setdefault(book, []).extend(copied)
        labels = sorted([*copied, *drawingml.typed_labels(file)], key=lambda each: each.start)
        return [*drawingml.passages_within(file, file.root), *labels]

    def workbooks(self, texts: Texts) -> dict[str, bytes]:
        """Return the workbooks with the new labels, since editing a chart reads them again."""
        members: dict[str, bytes] = {}
        for name, labels in self._labels.items():
            new = {
                old.shown: texts[old.id].shown
                for old in (each.segment for each in reversed(labels))
                if old.id in texts and texts[old.id].text != old.text
            }
            # A chart shows its own copy of the labels, even if its workbook cannot be read.
            with suppress(InputError):
                members |= {name: self._relabel(name, new)} if new else {}
        return members

    def _relabel(self, name: str, labels: dict[str, str]) -> bytes:
        book = xlsx.read(self._package.members[name], Reading(bilingual=self._bilingual))
        texts: dict[str, Masked] = {}
        for segment in book.segments:
            if label := labels.get(" ".join(segment.visible.split())):
                texts[segment.id] = protect(label)
        return book.merge(texts)
