"""ICU messages within XLIFF, as Symfony and Angular write them, with a segment for each branch."""

import re
from collections.abc import Sequence
from contextlib import suppress

from perpend.formats.base import Texts
from perpend.formats.core.xml import Element, Xml
from perpend.formats.syntax import icu
from perpend.languages import Language


class UnitMessage:
    """A source that is an ICU message, paired with the target that it has so far."""

    def __init__(self, file: Xml, source: icu.Message, codes: dict[str, str]) -> None:
        self._file, self._source, self._codes = file, source, codes
        self._translation: icu.Translation | None = None

    @classmethod
    def read(cls, file: Xml, element: Element) -> "UnitMessage | None":
        """Return the ICU message, or None if it has no choice or its codes enclose text."""
        codes: dict[str, str] = {}
        message = _parse_message(file, element, codes) if icu.CHOICE.search(element.text) else None
        return cls(file, message, codes) if message else None

    def pair(
        self,
        id: str,
        old: tuple[Xml, Element] | None,
        language: Language | None,
        notes: Sequence[str],
    ) -> tuple[icu.Translation, bool]:
        """Return the translation, and whether the old target could be read as a message."""
        known = _parse_message(*old, self._codes) if old else None
        in_fragments = known and icu.in_sentences(known) is not known
        source = self._source if in_fragments else icu.in_sentences(self._source)
        self._translation = icu.Translation(id, source, known, language, notes)
        return self._translation, known is not None

    def content(self, texts: Texts) -> str:
        """Return the target's content, as XML."""
        assert self._translation
        text = self._file.escape(self._translation.write(texts))
        return re.sub(r"\{[\w.-]+\}", lambda found: self._codes.get(found[0], found[0]), text)


def _parse_message(file: Xml, element: Element, codes: dict[str, str]) -> icu.Message | None:
    """Return the element as an ICU message, or None if it is none.

    Each inline code becomes an argument, which `codes` maps back to its XML.
    """
    text = ""
    for node in element.children:
        if isinstance(node, Element) and node.self_closing and node.name in ("x", "ph"):
            name = "{code." + re.sub(r"\W", "_", node.get("id")) + "}"
            codes.setdefault(name, file.raw(node))
            text += name
        elif isinstance(node, Element) or node.kind == "entity":
            return None
        elif node.kind in ("text", "cdata"):
            text += node.text
    is_angular = re.search(r"\bVAR_(?:PLURAL|SELECT)", text)  # Its apostrophes quote nothing.
    with suppress(icu.Invalid):
        return icu.parse(text, quoting=not is_angular)
    return None
