"""MDX: Markdown with components, expressions and imports. All but their props' text is kept."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import pyromark

from perpend.formats.base import malformed, splice
from perpend.formats.core.omissions import Omissions
from perpend.formats.core.passages import Part, Piece, Style
from perpend.formats.core.spans import Edit, line_at
from perpend.formats.documents.markdown import writer
from perpend.formats.documents.markdown.extensions import describe_prose_fence, stand_in
from perpend.formats.documents.markdown.props import STRING, note_prose, prop_passages
from perpend.formats.documents.markdown.reader import Body, tag_of
from perpend.masks import Mask

_START = re.compile(
    r"""(?P<lines>
          ^[ \t>]*+(?:(?:[-*+]|\d+[.)])[ \t]++)?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)
              (?s:.*?)(?:\n[ \t>]*+(?P=fence)[`~]*+[ \t]*+(?=\r?$)|\Z)
        | (?:\A|(?<=\n\n)|(?<=\n\r\n)|(?<=\ \n))(?:import|export)\x20
              (?:[^\r\n]++|\r?\n(?![ \t]*\r?$))*+
      )
      | \\. | (?P<ticks>`++)(?:(?:(?!\n\s*\n)[\s\S]){1,2000}?(?<!`)(?P=ticks)(?!`))?
      | \$\$[^$]{1,4000}+\$\$ | \$[^\s$][^$\n]{0,200}+(?<!\s)\$ | <!--(?s:.*?)(?:-->|\Z)
      | (?P<code><(?=(?:code|pre|kbd|script|style)\b|[^<>]{1,200}(?:translate="no"|notranslate))
            (?P<element>\w++)[^<>]*+(?<!/)>(?s:.{0,4000}?)</(?P=element)>)
      | (?P<tag></?(?P<name>[A-Za-z][\w.-]*+(?=[\s/>])|(?=>)))
      | (?P<expression>\{)(?![\#/:]\w|\ \#\w)""",
    re.VERBOSE | re.MULTILINE,
)
_SCRIPT = re.compile(rf"{STRING}|/\*(?s:.*?)\*/|[{{}}]")
_ATTRIBUTES = re.compile(r"""(?:[^<>{"']++|"[^"]*+"|'[^']*+')*+""")
_ONLY_ISLANDS = re.compile(r"^[ \t]*+\0[\0 \t]*+(?=\r?$)", re.MULTILINE)
_COMMENT = re.compile(r"\{/\*(?:(?!\*/).)*+\*/\}", re.DOTALL)
_STAND_IN = re.compile(r"<x-(\d+)/>")


def body(text: str, omissions: Omissions) -> Body:
    islands = list(_islands(text, omissions))
    marked = splice(
        text.replace("\0", "."), ((p.start, p.end, "\0" * (p.end - p.start)) for p in islands)
    )
    marked = _ONLY_ISLANDS.sub(lambda line: "#".ljust(len(line[0])), marked).replace("\0", ".")
    apart = [passage for part in islands if marked[part.start] != "." for passage in part.inner]
    marked = stand_in(marked)
    marked = splice(marked, _without_indented_code(marked))
    return Body(marked, islands, _restyle, frozenset("<{"), apart)


def _islands(text: str, omissions: Omissions) -> Iterator[Part]:
    at = 0
    while found := _START.search(text, at):
        start, at = found.span()
        if found["expression"]:
            at = _after_braces(text, start)
            note_prose(text, start, at, omissions)
            if _COMMENT.fullmatch(text, start, at):
                yield Part("aside", start, at, text[start:at])
            else:
                yield Part("single", start, at, text[start:at], kind="placeholder")
        elif found["lines"] or found["code"]:
            if found[0].startswith("export"):
                note_prose(text, start, at, omissions)
            elif found["fence"] and (shown := describe_prose_fence(text, found.start("fence"))):
                omissions.add(start, shown)
            yield Part("single", start, at, found[0], kind="code")
        elif found["tag"] and (end := _after_tag(text, at)):
            at, part = end, Part("open", start, end, text[start:end], found["name"])
            part.inner = prop_passages(text, start, end, omissions)
            if part.value.startswith("</"):
                part.role = "close"
            elif part.value.endswith("/>"):
                part.role = "single"
            yield part


def _after_braces(text: str, start: int) -> int:
    depth = 0
    for token in _SCRIPT.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return token.end()
    raise malformed(line_at(text, start), "a brace is not closed", r"Close it, or write \{.")


def _after_tag(text: str, at: int) -> int | None:
    while (found := _ATTRIBUTES.match(text, at)) and text.startswith("{", at := found.end()):
        at = _after_braces(text, at)
    return at + 1 if text.startswith(">", at) else None


def _without_indented_code(text: str) -> Iterator[Edit]:
    """Yield edits that show indented code to the parser as a quotation, since MDX has none."""
    # One byte for each character, so that the parser's offsets are the text's.
    events = pyromark.events_with_range(re.sub("[^\0-\x7f]", "a", text), options=writer.OPTIONS)
    for event, span in events:
        if tag_of(event) == ("Start", {"CodeBlock": "Indented"}):
            start = text.rfind("\n", 0, span["start"]) + 1
            for indent in re.compile(r"(?m)^[ \t]+").finditer(text, start, span["end"]):
                yield *indent.span(), indent[0].replace("\t", ">").replace("    ", ">   ")


def _restyle(style: Style) -> Style:
    between = "<br />" if style.between == "<br>" else style.between
    return replace(style, write=partial(_write, style.write), between=between)


def _write(write: Callable[[list[Piece]], str], pieces: list[Piece]) -> str:
    """Return the pieces as MDX. Markdown's writer knows no JSX, so it sees neutral tags instead."""
    values: list[str] = []

    def neutral(piece: Piece) -> Piece:
        if isinstance(piece, str) or not (piece.verbatim and piece.value.startswith(("<", "{"))):
            return piece
        values.append(piece.value)
        return Mask(piece.token, f"<x-{len(values) - 1}/>", "tag", True)

    text = write(list(map(neutral, pieces)))
    text = re.sub(r"\A(import|export) ", r"\1&#32;", text)
    return _STAND_IN.sub(lambda found: values[int(found[1])], text)
