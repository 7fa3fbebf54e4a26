"""Advanced SubStation Alpha subtitles (ASS), and the older SSA."""

import re
from itertools import accumulate, pairwise

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.passages import JOINER
from perpend.formats.core.spans import line_at
from perpend.formats.subtitles.cues import Dialect, subtitles
from perpend.formats.subtitles.timing import Cue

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
    styles=(r"{\%s1}", r"{\%s0}"),
)


def read(data: bytes, reading: Reading) -> Document:
    file = decode_in(data, reading.source)
    found: list[Cue] = []
    section, names = "", _USUAL_FIELDS.split(",")
    for entry in _ENTRY.finditer(file.text):
        if entry["section"]:
            section = entry["section"].lower()
        elif entry["key"].lower() == "dialogue":
            found.append(_dialogue(entry, names))
        elif section == "events":
            names = [name.strip().lower() for name in entry["value"].split(",")]
            if names[-1] != "text":
                raise malformed(line_at(file.text, entry.start()), "the last field must be Text")
    if not section and not found and file.text.strip():
        raise malformed(1, "expected a section such as [Script Info] or [Events]")
    return subtitles(file, found, _DIALECT, r"\N", reading)


def _dialogue(entry: re.Match[str], names: list[str]) -> Cue:
    values = entry["value"].split(",", len(names) - 1)
    if len(values) < len(names):
        cause = f"this dialogue has {len(values)} fields, and its Format line names {len(names)}"
        raise malformed(line_at(entry.string, entry.start()), cause)
    speaker = dict(zip(names, values, strict=True)).get("name", "").strip()
    starts = accumulate((len(value) + 1 for value in values), initial=entry.start("value"))
    spans = {name: (a, b - 1) for name, (a, b) in zip(names, pairwise(starts), strict=True)}
    return Cue(spans["text"], spans.get("start", (0, 0)), spans.get("end", (0, 0)), speaker)


FORMAT = Format(read, "subtitles", (".ass", ".ssa"))
