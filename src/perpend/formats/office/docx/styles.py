"""What the styles of a DOCX file say: which text is hidden, and which is numbered."""

from collections.abc import Iterator

from perpend.formats.core.parts import child
from perpend.formats.core.xml import Element


class Styles:
    def __init__(self, root: Element | None = None) -> None:
        self._by_id = {s.get("w:styleId"): s for s in (root.elements("style") if root else ())}
        self.hidden_runs = 0
        """How many runs with text `hides` has found hidden."""

    def hides(self, run: Element, paragraph: Element) -> bool:
        holders = (
            run,
            *self._lineage(child(run, "rPr", "rStyle")),
            *self._paragraph_styles(paragraph),
        )
        mark = next(filter(None, (child(each, "rPr", "vanish") for each in holders)), None)
        is_hidden = mark is not None and mark.get("w:val") not in ("0", "false", "off")
        self.hidden_runs += is_hidden and run.find("t") is not None
        return is_hidden

    def list_level(self, paragraph: Element) -> tuple[str, str] | None:
        """Return the id of the list that numbers a paragraph, and its level there."""
        for holder in (paragraph, *self._paragraph_styles(paragraph)):
            if id := child(holder, "pPr", "numPr", "numId"):
                level = child(holder, "pPr", "numPr", "ilvl")
                return id.get("w:val"), level.get("w:val") if level else "0"
        return None

    def _paragraph_styles(self, paragraph: Element) -> Iterator[Element]:
        return self._lineage(child(paragraph, "pPr", "pStyle"))

    def _lineage(self, reference: Element | None) -> Iterator[Element]:
        """Yield a style, and those that it is based on."""
        seen = set[Element]()
        while (
            reference and (style := self._by_id.get(reference.get("w:val"))) and style not in seen
        ):
            seen.add(style)
            yield style
            reference = style.find("basedOn")
