"""The text in the properties of MDX components: a tab's label, or the answers of a quiz."""

import html
import re
from collections.abc import Iterator
from functools import partial

from perpend.formats.core.omissions import Omissions
from perpend.formats.core.passages import (
    Part,
    Passage,
    Piece,
    Style,
    passages,
    render_pieces,
    text_parts,
)

STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\[\s\S])*+`"""
"""A literal of JavaScript."""

_PROSE_NAME = re.compile(
    r"""(?:^|-|(?<=[a-z])(?=[A-Z]))(?i:
        alt|caption|description|explain|explanation|heading|headline|hint|label|message
      | placeholder|question|subtitle|summary|tagline|text|title|tooltip
    )\Z""",
    re.VERBOSE,
)
_MEMBER = re.compile(
    rf"""/\*(?s:.*?)\*/ | (?<![:\w])//[^\r\n]*+
      | (?<![\w-])(?P<attribute>[\w-]++)\s*+=\s*+(?P<quoted>"[^"]*+"|'[^']*+')
      | (?:(?<![\w-])(?P<sign>["']?)(?P<key>[\w-]++)(?P=sign)\s*+(?::|=\s*+\{{)\s*+)?
        (?P<literal>{STRING})(?P<whole>(?=\s*+[,}}\]]))?
      | (?<=>)(?P<markup>[^<>{{}}=;"'`]++)(?=</)""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r"\W*[^\W\d_a-z][^\s=;{}]* +[^\W\d_]{2}")
_NAME_OR_PATH = re.compile(r"\S*(?:[/_]|\.\w)\S*")
_KEPT = r"(?P<code><(?P<name>code|kbd|pre)\b[^<>]*>.*?</(?P=name)>|`[^`]++`)|(?P<sign>&#?\w+;)"
_IN_ATTRIBUTE = re.compile(_KEPT)
_IN_LITERAL = re.compile(
    rf"{_KEPT}|(?P<control>\\(?:u\{{\w+\}}|u\w{{4}}|x\w\w|[^\"'`\\]))|(?P<variable>\$\{{[^{{}}]*\}})"
)
_REASON = "text in a component's code"


def prop_passages(source: str, start: int, end: int, omissions: Omissions) -> list[Passage]:
    """Return the strings of a tag whose names, such as `title`, tell that people read them."""
    found = []
    for member in _MEMBER.finditer(source, start, end):
        name, group = member["attribute"] or member["key"] or "", _group(member)
        alone = group == "quoted" or member["whole"] is not None
        if not (alone and _PROSE_NAME.search(name)):
            _note_if_prose(member, omissions)
        elif not _NAME_OR_PATH.fullmatch(member[group][1:-1]):
            found += _string(source, *member.span(group), name, script=group == "literal")
    return found


def note_prose(source: str, start: int, end: int, omissions: Omissions) -> None:
    """Note the sentences in an expression or an export. Other code may compare with them."""
    for member in _MEMBER.finditer(source, start, end):
        _note_if_prose(member, omissions)


def _group(member: re.Match[str]) -> str:
    return next((name for name in ("quoted", "literal", "markup") if member[name]), "")


def _note_if_prose(member: re.Match[str], omissions: Omissions) -> None:
    if (group := _group(member)) and _SENTENCE.match(member[group]):
        omissions.add(member.start(group), _REASON)


def _string(source: str, start: int, end: int, name: str, *, script: bool) -> list[Passage]:
    quote = source[start]
    escape = partial(_escape_literal if script else _escape_attribute, quote)

    def write(pieces: list[Piece]) -> str:
        return render_pieces(pieces, escape)

    parts = list(_parts(source, start + 1, end - 1, script=script))
    role = "image description" if name == "alt" else f"the {name} of a component"
    return passages(source, parts, Style(write), role)


def _parts(source: str, at: int, end: int, *, script: bool) -> Iterator[Part]:
    def decode(raw: str) -> str:
        raw = re.sub(r"\s*[\r\n]\s*", "\n", raw)
        return re.sub(r"\\(.)", r"\1", raw) if script else raw

    for found in (_IN_LITERAL if script else _IN_ATTRIBUTE).finditer(source, at, end):
        backslashes = found.start() - at - len(source[at : found.start()].rstrip("\\"))
        if script and backslashes % 2:  # Its first character is escaped, and so is text.
            continue
        yield from text_parts(source, at, found.start(), decode)
        at = found.end()
        if found["sign"] and not script:
            yield Part("text", *found.span(), html.unescape(found[0]))
        elif found["code"]:
            yield Part("single", *found.span(), found[0], kind="code")
        else:
            yield Part("single", *found.span(), found[0], kind="placeholder")
    yield from text_parts(source, at, end, decode)


def _escape_attribute(quote: str, text: str) -> str:
    """JSX has no backslash escapes. A pipe would end a table's cell."""
    return re.sub(rf"[{quote}|]|&(?=#?\w+;)", lambda found: f"&#{ord(found[0])};", text)


def _escape_literal(quote: str, text: str) -> str:
    text = re.sub(rf"[\\{quote}]", r"\\\g<0>", text)
    return (text.replace("${", r"\${") if quote == "`" else text).replace("|", r"\x7c")
