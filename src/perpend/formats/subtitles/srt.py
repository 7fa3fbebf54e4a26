"""SubRip subtitles."""

import re
from collections.abc import Iterator

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.passages import JOINER
from perpend.formats.core.spans import LINE_END, line_at, newline_of
from perpend.formats.subtitles.cues import SAID, Dialect, subtitles
from perpend.formats.subtitles.timing import Cue

_TIME = r"-?\d{1,3}:\d{1,2}:\d{1,2}(?:[,.:]\d{1,4})?"
_LINE_START = r"(?<![^\r\n])[ \t\ufeff]*+"
_NUMBER = rf"\d++[ \t]*+(?:{LINE_END})[ \t]*+"
_HEAD = re.compile(rf"{_LINE_START}(?:{_NUMBER})?({_TIME})[ \t]*-+>[ \t]*({_TIME})[^\r\n]*")
_BROKEN_HEAD = re.compile(rf"{_LINE_START}{_NUMBER}(\d+:\d+:|[^\r\n]{{0,40}}\d *--> *\d)")
_SYNTAX = re.compile(r"<(?=/?[A-Za-z])|\{(?=\\|[A-Za-z]:)|(?<=\d):(?=\d+:\d)|-(?=-> *\d)")

_DIALECT = Dialect(
    re.compile(
        rf"(?P<line>{LINE_END})|\{{(?:\\|[A-Za-z]:)[^{{}}\r\n]*\}}"
        rf"|(?!(?i:<(?:[ibus]|br|em|strong) *>|<(?:font|span)\b)){SAID}"
        r"|<(?:/(?P<close>[A-Za-z]++)|(?P<open>[A-Za-z]++))[^<>\r\n]*>"
    ),
    # SubRip has no escapes.
    lambda text: _SYNTAX.sub(rf"\g<0>{JOINER}", text),
)


def read(data: bytes, reading: Reading) -> Document:
    file = decode_in(data, reading.source)
    return subtitles(file, _cues(file.text), _DIALECT, newline_of(file.text), reading)


def _cues(text: str) -> Iterator[Cue]:
    """Yield the cues. A text runs up to the next cue, since real files misplace blank lines."""
    heads = list(_HEAD.finditer(text))
    if not heads and text.strip():
        raise _no_timing(text, len(text) - len(text.lstrip()))
    ends = [*(head.start() for head in heads), len(text)]
    for head, end in zip([None, *heads], ends, strict=True):
        start = head.end() if head else 0
        if broken := _BROKEN_HEAD.search(text, start, end):
            raise _no_timing(text, broken.start(1))
        words = text[start:end]
        if head and words.strip():
            span = end - len(words.lstrip()), start + len(words.rstrip())
            written = re.search(r"\d{1,9}", text[head.start() : head.start(1)])
            yield Cue(span, head.span(1), head.span(2), number=int(written[0]) if written else None)


def _no_timing(text: str, at: int) -> Exception:
    return malformed(line_at(text, at), "expected a timing like 00:00:01,000 --> 00:00:02,500")


FORMAT = Format(read, "subtitles", (".srt",))
