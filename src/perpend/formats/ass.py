"""Advanced SubStation Alpha subtitles (ASS), and the older SSA."""

import re

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.cues import Dialect, cue
from perpend.formats.page import Page
from perpend.formats.passages import JOINER, Passage
from perpend.formats.spans import line_at
from perpend.storage import decode

_USUAL_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_ENTRY = re.compile(
    r"(?<![^\r\n])[ \t]*+(?:\[(?P<section>[\w +]+)\][ \t]*(?![^\r\n])"
    r"|(?P<key>format|dialogue):(?P<value>[^\r\n]*))",
    re.IGNORECASE,
)
# Renderers agree on no escape for braces, so their full-width twins stand in.
_TWINS = str.maketrans({"{": "｛", "}": "｝", "\xa0": r"\h"})

_DIALECT = Dialect(
    re.compile(
        r"""(?P<line>\\[Nn])
          | \{\\(?:(?P<open>[ibus])1|(?P<close>[ibus])0)\}
          | \{(?=[^{}]*\\p[1-9])[^{}]*+\}(?:[^{]|\{(?![^{}]*\\p0))*+(?:\{[^{}]*\})?  # a drawing
          | (?:\{(?!\\[ibus][01]\})[^{}]*\})+
        """,
        re.VERBOSE,
    ),
    lambda text: re.sub(r"\\(?=[Nnh]|$)", rf"\\{JOINER}", text).translate(_TWINS),
    lambda text: text.replace(r"\h", "\xa0"),
)


def read(data: bytes, reading: Reading) -> Document:
    file = decode(data)
    found: list[Passage] = []
    section, names = "", _USUAL_FIELDS.split(",")
    for entry in _ENTRY.finditer(file.text):
        if entry["section"]:
            section = entry["section"].lower()
        elif entry["key"].lower() == "dialogue":
            found += _dialogue(entry, names)
        elif section == "events":
            names = [name.strip().lower() for name in entry["value"].split(",")]
            if names[-1] != "text":
                raise malformed(line_at(file.text, entry.start()), "the last field must be Text")
    if not section and not found and file.text.strip():
        raise malformed(1, "expected a section such as [Script Info] or [Events]")
    page = Page(file.text, found, reading.bilingual)
    return Document(page.segments, lambda texts: file.encode(page.merged(texts)), spans=page.spans)


def _dialogue(entry: re.Match[str], names: list[str]) -> list[Passage]:
    values = entry["value"].split(",", len(names) - 1)
    if len(values) < len(names):
        cause = f"this dialogue has {len(values)} fields, and its Format line names {len(names)}"
        raise malformed(line_at(entry.string, entry.start()), cause)
    speaker = dict(zip(names, values, strict=True)).get("name", "").strip()
    start = entry.end() - len(values[-1])
    return cue(entry.string, start, entry.end(), _DIALECT, r"\N", speaker)


FORMAT = Format(read, "subtitles", (".ass", ".ssa"))
