"""Syntax beyond GitHub's, from MkDocs, Docusaurus, VitePress, Obsidian, Hugo and Jekyll.

The parser knows none of it. So it reads a stand-in of the same length, where each such line is
CommonMark of the same shape: an admonition becomes a list item that starts with a heading. Only
positions are taken from the stand-in, so a line changed within a code block does no harm.
"""

import re

from perpend.masks import LATEX

_CONTAINERS = r"^(?:[ \t>]|(?:[-*+:]|\d{1,9}[.)])(?=[ \t])|\[\^[^\]\n]{1,50}\]:)*+"
_END = r"[ \t]*+(?=\r?$)"
_DEFINITION = re.compile(r"^([ \t>]*+):(?=[ \t]+\S)", re.MULTILINE)
_LINES = re.compile(
    rf"""{_CONTAINERS}(?P<line>
        (?P<indented>(?:!!!|\?\?\?\+?)\ ?\w[\w -]*+|===[!+]{{0,2}}\ ++(?="))
            (?:"(?P<quoted>[^\r\n]*)")?{_END}
      | :{{3,}}+[ \t]*+[\w-]++\[(?P<bracketed>[^\r\n]*)\](?:\{{[^{{}}\r\n]*\}})?{_END}
      | (?: :{{3,}}+[ \t]*+(?:[\w.-]++|\{{[^{{}}\r\n]*\}})?(?:[ \t]*\{{[^{{}}\r\n]*\}})?
          | /{{3,}}+(?:[ \t]*+[\w-]++(?:[ \t]*+\|)?|{_END})
          | (?<=>\ )\[![\w-]++\][+-]? | (?<=>)\[![\w-]++\][+-]?
          | \*\[[^\]\r\n]++\]:
        )(?:[ \t]++(?P<rest>[^\r\n]++)|{_END})
      | (?: -+8<-+[^\r\n]*+ | \[\[?_?(?:TOC|toc)_?\]\]?
          | \{{[:%*!][^{{}}\r\n]*+\}} | \{{\{{[<%][^{{}}\r\n]*+\}}\}}
          | import\ (?:[\w{{}},*\ ]{{1,200}}\ from\ )?["'][^"'\r\n]++["'];?
        ){_END}
    )""",
    re.VERBOSE | re.MULTILINE,
)

_ATTRIBUTES = r"\{(?::?\ *[#.][\w-]|:?\ *[\w-]+=|\ +[\w-]+\ +(?=\}))[^{}\n]{0,200}\}"
INLINE = re.compile(
    rf"""(?<!\\)(?:
        (?P<attributes>(?<!\{{){_ATTRIBUTES})
      | \[\^[^\[\]\s]{{1,50}}\]                          # a footnote from another file
      | (?P<comment>\{{/\*[^{{}}\n]{{0,200}}\*/\}})        # MDX's
      | !?\[\[[^\[\]\n]{{1,200}}\]\]                     # a wiki link
      | (?<![\w:]):[a-z+][a-z\d_+-]{{1,80}}:(?![\w:])    # an emoji or icon
      | (?<![\w+])\+\+\w[\w+-]{{0,50}}\+\+               # keys
    )""",
    re.VERBOSE,
)
_CODE = r"(?:highlight|code(?:block)?|mermaid|katex|math|latex)\b"
_OPENING = r"(?:\{\{[<%]|\{%-?)\ *+"
FOREIGN = re.compile(
    rf"""(?<!\\)(?:(?P<block>{LATEX}
      | {_OPENING}{_CODE}(?:(?!{_OPENING}{_CODE}|```)[\s\S])*?
            {_OPENING}(?:/\ ?|end){_CODE}\ *+(?:[>%]\}}|-?%)\}}
    ) | \{{\{{<(?:(?!\{{\{{|>\}}\}})[^\n]){{1,500}}+>\}}\}}
      | \{{\{{[^{{}}`\n]{{1,500}}+\}}\}} | \{{%[^{{}}`\n]{{1,500}}%\}})""",
    re.VERBOSE,
)
"""Template tags and formulas, which are taken out before the Markdown is read."""
_SHOWN_FENCE = re.compile(
    r"""[`~]{3,}+[ \t]*+(?: \{?(?P<diagram>mermaid|plantuml|d2)\b | eval[-_]rst
      | \{(?:note|tip|hint|important|warning|caution|attention|danger|error|seealso|admonition
          |figure|dropdown|sidebar|margin|epigraph|glossary|(?:list-)?table|eval-rst)\} )""",
    re.VERBOSE,
)
_PRICE = re.compile(r"(?<!\$)\$(?=\d[\d.,]{0,20}\w? [^\W\d_]{2})")
_LINE_START = re.compile(r"(?:\A|\n)[ \t>]*+\Z")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z)")
BLOCK_START = r"!!!|\?\?\?|:::|///|:(?:\s|$)|import .{0,210}[\"']"
"""What a paragraph must not start with."""


def stand_in(text: str) -> str:
    text = _PRICE.sub("%", FOREIGN.sub(_as_heading, text))
    text = _DEFINITION.sub(r"\1-", _LINES.sub(_as_commonmark, text))
    return FOREIGN.sub(lambda found: "." * len(found[0]), text)


def describe_prose_fence(text: str, start: int) -> str:
    """Return a description of the fence at `start` if a site shows it as text, or else ""."""
    found = _SHOWN_FENCE.match(text, start)
    return "" if not found else "text in a diagram" if found["diagram"] else "text in a directive"


def _as_heading(found: re.Match[str]) -> str:
    """Return an empty heading in place of code or a formula that has lines of its own."""
    text, start = found.string, found.start()
    alone = _LINE_END.match(text, found.end()) and _LINE_START.search(
        text[max(0, start - 99) : start]
    )
    return "#".ljust(len(found[0])) if found["block"] and "\n" in found[0] and alone else found[0]


def _as_commonmark(found: re.Match[str]) -> str:
    title = found["quoted"] or found["bracketed"] or found["rest"] or ""
    group = next((name for name in ("quoted", "bracketed", "rest") if found[name]), "")
    start = found.start("line")
    lead = ("-  #" if found["indented"] else "#").ljust(found.start(group) - start if group else 0)
    return found.string[found.start() : start] + (lead + title).ljust(found.end() - start)
