"""The runs of a cell or comment."""

import re
from functools import partial

from perpend.formats import xml
from perpend.formats.passages import Part, Passage, Style, passages
from perpend.formats.runs import Runs, run_parts
from perpend.formats.xml import Element

_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")
_LABELS = {name: rf"<(?:\w+:)?{name}\b[^>]*>" for name in ("b", "i", "u")}


def text_of(string: Element) -> str:
    """Without its phonetic reading."""
    runs = (string, *string.elements("r"))
    return "".join(_decoded(text) for run in runs for text in run.elements("t"))


def string_passages(file: xml.Xml, string: Element, note: str, bilingual: bool) -> list[Passage]:
    prefix = string.tag.removesuffix(string.name)  # Some programs write one before every name.
    runs = Runs(partial(_text_run, prefix), str, _LABELS)
    span, parts, source = (string.inner_start, string.inner_end), list[Part](), ""
    for run in (string, *string.elements("r")):
        look = file.raw(properties) if (properties := run.find("rPr")) else ""
        text = "".join(map(_decoded, run.elements("t")))
        source += runs.text_run(look, text) if text else ""
        for at, piece in enumerate(re.split(r"([\r\n\t]+)", text)):
            if at % 2:
                parts.append(Part("aside", *span, runs.text_run(look, piece), label="<br/>"))
            else:
                parts += run_parts(piece, look, *span)
    lead = source + runs.text_run("", "\n") if bilingual else ""
    style = Style(lambda pieces: _plain(prefix, lead + runs.write(pieces)), None, raw_space=False)
    return passages(file.text, runs.with_looks(parts, *span), style, note)


def _decoded(text: Element) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text.text)


def _text(prefix: str, content: str) -> str:
    return f'<{prefix}t xml:space="preserve">{content}</{prefix}t>'


def _text_run(prefix: str, look: str, text: str) -> str:
    content = xml.escape(_ESCAPED.sub(r"_x005F\g<0>", text))
    return f"<{prefix}r>{look}{_text(prefix, content)}</{prefix}r>"


def _plain(prefix: str, runs: str) -> str:
    """Text without any look stays a plain string."""
    return runs if f"<{prefix}rPr" in runs else _text(prefix, re.sub("<[^>]*>", "", runs))
