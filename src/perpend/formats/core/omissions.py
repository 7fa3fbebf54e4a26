"""Gathers the text that a reader of a file sees and that no segment holds."""

import re
from collections import defaultdict

from perpend.formats.base import LeftOut
from perpend.formats.core.spans import line_at

RUBY_READING = "a ruby reading, dropped with the word that it explains"
_NAMED = 3
_TEMPLATE_TAG = re.compile(r"\{[{%][^{}]{1,500}+[%}]?\}")
_QUOTED_WORDS = re.compile(r"""(["'])[A-Z][a-z]*+(?:[ ,][^"']++|[.:?!]?)\1""")


class Omissions:
    """By reason, the places in one text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._places: dict[str, set[int]] = defaultdict(set)

    def add(self, at: int, reason: str) -> None:
        self._places[reason].add(at)

    def add_template_texts(self, start: int, end: int) -> None:
        """Note each tag here that shows words of its own, as `{% trans "Save" %}` does."""
        for tag in _TEMPLATE_TAG.finditer(self._text, start, end):
            if _QUOTED_WORDS.search(tag[0]):
                self.add(tag.start(), "text in a template tag")

    def summarize(self) -> list[LeftOut]:
        """Return one entry for each reason, which names its first lines."""
        found = []
        for reason, places in self._places.items():
            lines = dict.fromkeys(str(line_at(self._text, at)) for at in sorted(places)[:_NAMED])
            name = "lines" if len(lines) > 1 else "line"
            more = " and later" if len(places) > _NAMED else ""
            found.append(LeftOut(f"{name} {', '.join(lines)}{more}", reason, len(places)))
        return found
