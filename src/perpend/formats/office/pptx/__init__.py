"""PowerPoint: slides with their tables, groups, charts, diagrams, notes and comments."""

from perpend.formats.base import Document, Format, Reading, Texts, splice
from perpend.formats.core import xml
from perpend.formats.core.parts import HIDDEN, Package, is_on
from perpend.formats.core.passages import Passage
from perpend.formats.office import drawingml
from perpend.formats.office.charts import Charts
from perpend.formats.office.pptx.boxes import boxes, decoration
from perpend.formats.office.pptx.fitting import Fit
from perpend.formats.office.pptx.templates import Template, Templates, direction_of, paragraphs_of

_REMARKS = {"notesSlide": "speaker's notes", "comments": "comment"}


def read(data: bytes, reading: Reading) -> Document:
    deck = _Deck(Package(data, "PPTX", reading), reading)
    return deck.package.document(deck.members)


class _Deck:
    def __init__(self, package: Package, reading: Reading) -> None:
        self.package, self._target = package, reading.target
        self._templates, self._charts = Templates(package), Charts(package, reading)
        self._pages: dict[str, tuple[str, Template, list[Fit]]] = {}
        """The text, the template and the boxes of each part that has shapes."""
        behind: dict[str, str] = {}
        for number, slide in enumerate(self._templates.slides, 1):
            if self._add_slide(slide, place := f"slide {number}"):
                behind = dict.fromkeys(self._templates.parts_behind(slide), place) | behind
        for name, place in sorted(behind.items()):
            file, template = self._templates.file(name), self._templates.of(name)
            shapes = decoration(file.root, template)
            found = [each for own in shapes for each in drawingml.passages_within(file, own)]
            self._add_page(name, file, found, place, template)

    def members(self, texts: Texts) -> dict[str, bytes]:
        return self.package.merge_parts(texts, self._finish) | self._charts.workbooks(texts)

    def _add_slide(self, slide: str, place: str) -> bool:
        """Add a slide's passages, and return whether the slide is shown."""
        package, template = self.package, self._templates.of(slide)
        with package.part(slide) as file:
            found = list(drawingml.passages_within(file, file.root))
        if file.root.get("show") and not is_on(file.root, "show"):
            package.leave_out(place, HIDDEN, len(found))
            return False
        package.leave_out(place, HIDDEN, drawingml.count_hidden(file))
        package.note_objects(slide, place)
        self._add_page(slide, file, found, place, template)
        shown = set(drawingml.parts_shown_by(package, slide)) - _in_hidden_shapes(
            package, slide, file
        )
        remarks = {
            n: _REMARKS[kind] for n, kind in package.relations(slide).values() if kind in _REMARKS
        }
        for name in sorted({*shown, *remarks}):
            with package.part(name) as file:
                if name in remarks:
                    found = list(drawingml.passages_within(file, file.root, remarks[name]))
                    package.add(name, file, found, place)
                else:
                    self._add_page(name, file, self._charts.passages(name, file), place, template)
        return True

    def _add_page(
        self, name: str, file: xml.Xml, found: list[Passage], place: str, template: Template
    ) -> None:
        if found:
            fits, starts = list(map(Fit, boxes(file.root, template))), [p.start for p in found]
            for fit in fits:
                fit.limit(found, starts)
            self._pages[name] = file.text, template, fits
            self.package.add(name, file, found, place)

    def _finish(self, name: str, text: str) -> str:
        target = self._target
        if name not in self._pages:
            return drawingml.set_language(text, target) if target else text
        source, template, fits = self._pages[name]
        if text == source and not target:
            return text
        file = xml.parse(text.encode())
        pairs = zip(fits, boxes(file.root, template), strict=True)
        edits = [edit for fit, box in pairs for edit in fit.edits(file, box, template)]
        if not target:
            return splice(text, edits)
        edits += drawingml.direction_edits(file, target, _directions(file, template))
        return drawingml.set_language_tags(splice(text, edits), target)


def _in_hidden_shapes(package: Package, slide: str, file: xml.Xml) -> set[str]:
    """Return the charts and diagrams that the slide's hidden shapes refer to."""
    relations = package.relations(slide)
    shapes = filter(drawingml.is_hidden, file.root.descendants("grpSp", "graphicFrame"))
    within = (each for shape in shapes for each in shape.descendants("chart", "relIds"))
    return {relations[id][0] for e in within for id in e.attributes.values() if id in relations}


def _directions(file: xml.Xml, template: Template) -> drawingml.Directions:
    return {
        paragraph: direction_of(paragraph, template.list_styles(shape))
        for shape in file.root.descendants("sp", "tc")
        for paragraph in paragraphs_of(shape)
    }


FORMAT = Format(read, "document", (".pptx", ".pptm", ".ppsx", ".potx"), binary=True)
