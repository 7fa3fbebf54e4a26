"""PowerPoint: slides with their tables, groups, charts, diagrams, notes and comments."""

from perpend.errors import InputError
from perpend.formats import drawingml
from perpend.formats.base import Document, Format, Reading
from perpend.formats.office import Package
from perpend.formats.pptx.boxes import Boxes, Templates

_BESIDE = {
    "chart": "",
    "diagramData": "",
    "diagramDrawing": "",
    "notesSlide": "speaker's notes",
    "comments": "comment",
}


def read(data: bytes, reading: Reading) -> Document:
    package = Package(data, "PPTX", reading)
    main = package.main("ppt/presentation.xml")
    with package.part(main) as file:
        if file.root.name != "presentation":
            raise InputError("This is not a presentation.", "Save it again as PPTX.")
    relations, templates, boxes = package.relations(main), Templates(package), {}
    listed = (each.get("r:id") for each in file.root.descendants("sldId"))
    for slide in dict.fromkeys(relations[id][0] for id in listed if id in relations):
        with package.part(slide) as file:
            found = list(drawingml.passages_within(file, file.root))
        boxes[slide] = Boxes(file, templates.of(slide))
        boxes[slide].limit(found)
        package.add(slide, file, found)
        for name, kind in sorted(package.relations(slide).values()):
            if kind in _BESIDE:
                with package.part(name) as file:
                    found = list(drawingml.passages_within(file, file.root, _BESIDE[kind]))
                package.add(name, file, [*found, *drawingml.chart_labels(file)])

    def finish(name: str, text: str) -> str:
        text = boxes[name].shrunk(text) if name in boxes else text
        return drawingml.in_language(text, reading.target) if reading.target else text

    return package.document(finish)


FORMAT = Format(read, "document", (".pptx", ".pptm", ".ppsx", ".potx"), binary=True)
