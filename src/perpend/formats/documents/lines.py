"""One segment a line, blank lines included, so that output and input stay aligned."""

import re

from perpend.formats.base import Document, Format, Reading, Texts
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.spans import LINE
from perpend.masks import Masked, protect
from perpend.types import Segment


def segment(number: int, line: str) -> Segment:
    masked = protect(line)
    return Segment(masked.text, masked.masks, id=str(number))


def one_line(text: Masked) -> str:
    return re.sub(r"[\r\n]+", " ", text.render())


def read(data: bytes, reading: Reading) -> Document:
    decoded = decode_in(data, reading.source)
    lines = LINE.findall(decoded.text)[:-1]

    def merge(texts: Texts) -> bytes:
        merged = (
            (one_line(texts[str(at)]) if str(at) in texts else line) + end
            for at, (line, end) in enumerate(lines)
        )
        return decoded.encode("".join(merged))

    return Document([segment(at, line) for at, (line, _) in enumerate(lines)], merge)


FORMAT = Format(read, "lines")
