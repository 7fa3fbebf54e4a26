"""WebVTT subtitles."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.spans import LINE, LINE_END, line_at, newline_of
from perpend.formats.subtitles.cues import SAID, Dialect, subtitles
from perpend.formats.subtitles.timing import Cue
from perpend.languages import find_language

_TIME = r"(?:\d+:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME})")
_HEADER = re.compile(r"\s*WEBVTT(?:[^\r\n]*+(?>\r{0,2}\n|\r)(?![\r\n]))*[^\r\n]*")
_LANGUAGE = re.compile(r"(?<=[\r\n])(lang(?:uage)?[ \t]*:[ \t]*)([\w-]+)", re.IGNORECASE)

_DIALECT = Dialect(
    re.compile(
        rf"(?P<line>{LINE_END})|<\d[\d:.]*>|(?P<unsaid></?ruby>|<rt>[^<>\r\n]*(?:</rt>)?)"
        rf"|(?!<(?:[ibu](?:\.[^<>]*)?>|(?:c|v|lang|ruby|rt|font|br)\b)){SAID}"
        r"|<(?:/(?P<close>[A-Za-z]++)|(?P<open>[A-Za-z]++))[^<>\r\n]*>"
    ),
    lambda text: html.escape(text, quote=False),
    html.unescape,
    speaker=re.compile(r"<v(?:\.[^\s<>]*)? ([^<>\r\n]+)>"),
)


def read(data: bytes, reading: Reading) -> Document:
    file = decode_in(data, reading.source)
    text, newline = file.text, newline_of(file.text)
    header = _HEADER.match(text)
    if not header:
        raise malformed(1, "a WebVTT file starts with WEBVTT")
    declared = _LANGUAGE.search(header[0].partition("-->")[0])
    retagged = [(*declared.span(2), reading.target.tag)] if declared and reading.target else []
    document = subtitles(file, _cues(text), _DIALECT, newline, reading, retagged)
    language = find_language(declared[2]) if declared else None
    return replace(document, language=language)


def _cues(text: str) -> Iterator[Cue]:
    """Yield the cues. A text runs from its timing to the next empty line or timing."""
    start = end = 0
    in_cue: re.Match[str] | None = None
    in_note = False
    for line in LINE.finditer(text):
        # Automatic captions open a cue with a line of one space.
        blank = not line[1] or (line[1].isspace() and end > start)
        timing = _TIMING.match(text, *line.span(1))
        if "-->" in line[1] and not (timing or in_cue or in_note or line[1].startswith("NOTE")):
            cause = "expected a timing like 00:01.000 --> 00:02.500"
            if not line[1].startswith("WEBVTT"):
                raise malformed(line_at(text, line.start()), cause)
        if blank or timing:
            if in_cue and end > start:
                yield Cue((start, end), in_cue.span(1), in_cue.span(2))
            start = end = line.end()
            in_cue, in_note = timing, False
        elif in_cue and line[1].isspace():
            start = end = line.end()
        elif in_cue:
            end = line.end(1)
        else:
            in_note = in_note or line[1].startswith(("NOTE", "STYLE"))


FORMAT = Format(read, "subtitles", (".vtt",))
