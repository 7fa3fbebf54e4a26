"""HTML pages: text, the attributes that people read, and the language tags."""

import re
from collections.abc import Iterator
from functools import cache

from perpend.formats.base import Document, Format, Reading, Texts, splice
from perpend.formats.core.codepages import decode_in
from perpend.formats.core.omissions import Omissions
from perpend.formats.core.page import Page
from perpend.formats.core.spans import Edit
from perpend.formats.documents.html.direction import adapt_writing_mode
from perpend.formats.documents.html.flow import Flow
from perpend.formats.documents.html.sides import SOURCE, side_by_side
from perpend.formats.documents.html.tags import TOKEN, attributes
from perpend.languages import Language, detect, find_language
from perpend.system.storage import Decoded

_LANGUAGE_NAMES = ("lang", "xml:lang")
_CHARSET = re.compile(
    r"""(<meta\s[^<>]{0,200}?charset\s*=\s*["']?|<\?xml\s[^<>]{0,200}?encoding\s*=\s*["'])"""
    r"(?!utf)[\w.:-]+",
    re.IGNORECASE,
)


def read(data: bytes, reading: Reading) -> Document:
    return read_page(decode_in(data, reading.source), reading)


def read_page(file: Decoded, reading: Reading, first: int = 0, *, xml: bool = False) -> Document:
    """Return a page whose segment ids count up from `first`."""
    language = _declared_language(file.text)

    @cache
    def source_language() -> Language:
        text = " ".join(each.prose for each in page.segments[:200])
        return reading.source or language or detect(text)[0]

    def both(source: str, new: str) -> str:
        return side_by_side(source, source_language(), new, reading.target, xml=xml)

    omissions = Omissions(file.text)
    flow = Flow(file.text, omissions, both)
    flow.scan(file.text)
    page = Page(file.text, flow.found, reading.bilingual, first)

    def merge(texts: Texts) -> bytes:
        text = page.merge(texts)
        if reading.target:
            text = splice(text, _language_edits(text, language, reading.target, xml))
            text = adapt_writing_mode(text, reading.target, css=False)
        if text != file.text and (file.legacy or file.encoding == "utf-8"):
            return Decoded(text, bom=file.bom).encode(_CHARSET.sub(r"\1utf-8", text))
        return file.encode(text)

    return Document(
        page.segments, merge, language, spans=page.spans, left_out=omissions.summarize()
    )


def _start_tags(text: str) -> Iterator[re.Match[str]]:
    """Yield those outside scripts, whose strings may hold tags."""
    in_script = False
    for token in TOKEN.finditer(text):
        if (token["name"] or "").lower() == "script":
            in_script = not token["end"] and not token[0].endswith("/>")
        elif token["name"] and not token["end"] and not in_script and token[0].endswith(">"):
            yield token


def _declared_language(text: str) -> Language | None:
    root = next(_start_tags(text), None)
    tags = (each.value for each in attributes(root) if each.name in _LANGUAGE_NAMES) if root else ()
    return next(filter(None, map(find_language, tags)), None)


def _language_edits(
    text: str, source: Language | None, target: Language, xml: bool
) -> Iterator[Edit]:
    """Yield edits for the root, the body, and any element that repeats the page's language."""
    for tag in _start_tags(text):
        name = tag["name"].lower()
        tagged = "lang" in tag["attributes"].lower() and SOURCE not in tag["attributes"]
        if name not in ("html", "body") and not tagged:
            continue
        given = {each.name: each for each in attributes(tag)}
        wanted = {key: target.tag for key in _LANGUAGE_NAMES if key in given}
        codes = {given[key].value.lower().split("-")[0] for key in wanted}
        if name not in ("html", "body", "ncx") and not (source and source.code in codes):
            continue
        if name == "html" and not wanted:
            wanted["xml:lang" if xml else "lang"] = target.tag
        if "dir" in given or (name == "html" and target.rtl):
            wanted["dir"] = "rtl" if target.rtl else "ltr"
        end = tag.start() + len(tag[0][:-1].removesuffix("/").rstrip())
        for key, value in wanted.items():
            if old := given.get(key):
                bare = not old.quoted and not old.value and text[old.start - 1] != "="
                yield old.start, old.end, f'="{value}"' if bare else value
            else:
                yield end, end, f' {key}="{value}"'


FORMAT = Format(read, "document", (".html", ".htm", ".xhtml"))
