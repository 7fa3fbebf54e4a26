"""A paragraph of runs as text and masks, and back. The office formats and PDF share this.

An editor cuts a sentence into runs at every spelling check and edit. Here a run's text is plain
text, and only a change of look is a pair of masks, whose value holds the look.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from perpend.formats.core.passages import (
    Part,
    Piece,
    Style,
    render_pieces,
    text_parts,
    unnest_links,
)
from perpend.masks import Mask

_LOOK = "rPr"
_OPEN, _CLOSE = "<look>", "</look>"
"""In the value of a mask: where a look starts, followed by that look, and where it ends."""


def run_parts(text: str, look: str, start: int, end: int) -> list[Part]:
    """Return a run's text. Each part has the look as its name."""
    return [Part(p.role, start, end, p.value, look) for p in text_parts(text, 0, len(text))]


@dataclass(frozen=True)
class Runs:
    """One format's way with runs. A look is a string, such as the run's properties."""

    text_run: Callable[[str, str], str]
    """From a look and a text."""
    visible: Callable[[str], str]
    """What counts when two looks are compared."""
    labels: Mapping[str, str]
    """The names that people see, each with the pattern that finds it in a visible look."""
    lined: str = "(?!)"
    """Finds a look that shows even on a space."""
    link: str = "(?!)"
    """Finds the markup that opens a link."""

    def with_looks(self, parts: Sequence[Part], start: int, end: int) -> list[Part]:
        """Return a paragraph's parts within their plainest look, with pairs for the others."""
        looks = [part.name for part in parts if part.role == "text"]
        if not looks:
            return list(parts)
        plain = min(looks, key=lambda look: len(self.visible(look)))
        opening, closing = self._pair(plain, plain, start, end)
        inner = _fuse_pairs(self._with_pairs(parts, plain))
        _number_labels(inner)
        return [opening, *inner, closing]

    def write(self, pieces: list[Piece]) -> str:
        return "".join(
            text if look is None else self.text_run(look, text) for look, text in self.runs(pieces)
        )

    def write_lines(self, line_break: str, pieces: list[Piece]) -> str:
        """Return what `write` does, with `line_break` for each line end that a person typed."""
        return "".join(
            text
            if look is None
            else line_break.join(
                self.text_run(look, row) if row else "" for row in text.split("\n")
            )
            for look, text in self.runs(pieces)
        )

    def style(self, line_break: str, once: re.Pattern[str]) -> Style:
        typed = partial(self.write_lines, line_break)
        return Style(self.write, line_break, once, raw_space=False, typed=typed)

    def runs(self, pieces: list[Piece]) -> Iterator[tuple[str | None, str]]:
        """Yield each text with its look, and markup with None."""
        looks, text = [""], ""
        end = Mask("<end/>", "", "tag", True)
        for piece in [*unnest_links(pieces, re.compile(self.link).match), end]:
            if isinstance(piece, str) or not piece.verbatim:
                text += render_pieces([piece], str)
                continue
            if text:
                yield looks[-1], text
                text = ""
            if piece.value.startswith(_CLOSE):
                del looks[max(1, len(looks) - 1) :]
            markup, starts, look = piece.value.removeprefix(_CLOSE).partition(_OPEN)
            if markup:
                yield None, markup
            if starts:
                looks.append(look)

    def _pair(self, look: str, plain: str, start: int, end: int) -> tuple[Part, Part]:
        """Return the parts around text in `look`, named by how it differs from `plain`."""
        own, usual = self.visible(look), self.visible(plain)
        names = (
            n for n, p in self.labels.items() if {*re.findall(p, own)} - {*re.findall(p, usual)}
        )
        name = "-".join(names) or "style"
        return (
            Part("open", start, start, _OPEN + look, _LOOK, label=f"<{name}>"),
            Part("close", end, end, _CLOSE, _LOOK, label=f"</{name}>"),
        )

    def _with_pairs(self, parts: Sequence[Part], plain: str) -> Iterator[Part]:
        usual = current = self.visible(plain)
        closing = None
        for part, look in zip(parts, self._looks(parts, usual), strict=True):
            if look != current:
                if closing:
                    yield closing
                current, closing = look, None
                if look != usual:
                    opening, closing = self._pair(part.name, plain, part.start, part.end)
                    yield opening
            yield part
        if closing:
            yield closing

    def _looks(self, parts: Sequence[Part], usual: str) -> list[str]:
        """Return each part's look. A space needs no masks, unless it shows a line or a fill."""
        looks: list[str | None] = []
        for part in parts:
            look = self.visible(part.name) if part.role in ("text", "space") else usual
            looks.append(None if part.role == "space" and not re.search(self.lined, look) else look)
        settled: list[str] = []
        spaces, last = 0, usual
        for known in [*looks, usual]:
            if known is None:
                spaces += 1
            else:
                settled += [known if known == last else usual] * spaces + [known]
                spaces, last = 0, known
        return settled[:-1]


def _fuse_pairs(parts: Iterable[Part]) -> list[Part]:
    """Return the parts with one pair of masks, not two, for a link that has one look throughout."""
    out: list[Part] = []
    filling = 0
    for part in parts:
        if part.name == _LOOK and part.role == "open":
            filling = len(out)
        elif part.role == "close" and filling > 0 and out[-1].name == _LOOK:
            outer = out[filling - 1]
            if (outer.role, outer.name) == ("open", part.name):
                part.value = out.pop().value + part.value
                outer.value += out.pop(filling).value
        out.append(part)
    return out


def _number_labels(parts: list[Part]) -> None:
    """Number the labels that stand for different markup, so that people can tell them apart."""
    values: dict[str, dict[str, int]] = {}
    opened: list[tuple[str, str]] = []
    for part in parts:
        name = part.label.strip("</>")
        if part.role == "close" and opened and opened[-1][0] == part.name:
            part.label = f"</{opened.pop()[1]}>"
        elif name:
            known = values.setdefault(name, {})
            if (number := known.setdefault(part.value, len(known) + 1)) > 1:
                part.label = part.label.replace(name, f"{name}{number}")
            if part.role == "open":
                opened.append((part.name, part.label.strip("<>")))
