"""The runs of a cell or comment."""

import re
from functools import partial

from perpend.formats.core import xml
from perpend.formats.core.passages import Part, Passage, Piece, Style, passages
from perpend.formats.core.runs import Runs, run_parts
from perpend.formats.core.xml import Element

_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")
_LABELS = {name: rf"<(?:\w+:)?{name}\b[^>]*>" for name in ("b", "i", "u")}


def text_of(string: Element) -> str:
    """Return a string's text, without its phonetic reading."""
    runs = (string, *string.elements("r"))
    return "".join(unescape(text.text) for run in runs for text in run.elements("t"))


def string_passages(file: xml.Xml, string: Element, role: str, bilingual: bool) -> list[Passage]:
    prefix = string.tag.removesuffix(string.name)  # Some programs write one before every name.
    runs = Runs(partial(_text_run, prefix), str, _LABELS)
    span, parts, source = (string.inner_start, string.inner_end), list[Part](), ""
    for run in (string, *string.elements("r")):
        look = file.raw(properties) if (properties := run.find("rPr")) else ""
        text = "".join(unescape(each.text) for each in run.elements("t"))
        source += runs.text_run(look, text) if text else ""
        for at, piece in enumerate(re.split(r"([\r\n\t]+)", text)):
            if at % 2:
                parts.append(Part("aside", *span, runs.text_run(look, piece), label="<br/>"))
            else:
                parts += run_parts(piece, look, *span)
    lead = source + runs.text_run("", "\n") if bilingual else ""

    def write(pieces: list[Piece]) -> str:
        return _simplify(prefix, lead + runs.write(pieces))

    style = Style(write, None, raw_space=False, typed=write)
    return passages(file.text, runs.with_looks(parts, *span), style, role)


def text_of_content(content: str) -> str:
    """Return the text of a string's content, as `string_passages` writes it."""
    return text_of(xml.parse(f"<si>{content}</si>".encode(errors="replace")).root)


def plain_string(string: Element, text: str) -> str:
    """Return the content that gives `string` this text, in the look of its cell."""
    return _text(string.tag.removesuffix(string.name), xml.escape(_protect_underscores(text)))


def unescape(text: str) -> str:
    """Return text with each escape such as `_x000a_` as its character."""
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)


def escape(text: str) -> str:
    """Return text as an attribute holds it, such as the name of a table's column."""
    return re.sub("[\0-\x1f]", lambda found: f"_x{ord(found[0]):04x}_", _protect_underscores(text))


def _protect_underscores(text: str) -> str:
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)


def _text(prefix: str, content: str) -> str:
    return f'<{prefix}t xml:space="preserve">{content}</{prefix}t>'


def _text_run(prefix: str, look: str, text: str) -> str:
    content = xml.escape(_protect_underscores(text))
    return f"<{prefix}r>{look}{_text(prefix, content)}</{prefix}r>"


def _simplify(prefix: str, runs: str) -> str:
    """Return the runs, or a plain string if none of them has a look."""
    return runs if f"<{prefix}rPr" in runs else _text(prefix, re.sub("<[^>]*>", "", runs))
