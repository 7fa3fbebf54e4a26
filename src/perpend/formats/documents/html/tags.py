"""The lexical side of HTML, and what its elements and attributes are for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# An unfinished token runs to the end of the text, as in a browser. That also keeps scanning linear.
TOKEN = re.compile(
    r"""<(?P<end>/?)(?P<name>[A-Za-z][^\s/>]*+)
        (?P<attributes>(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>=]++|=)*+)>?
      | <!--(?:-?>|.*?(?:--!?>|\Z))
      | <!\[CDATA\[.*?(?:\]\]>|\Z)
      | <!DOCTYPE[^>\[]*+\[.*?(?:\]\s*+>|\Z)
      | <\?(?:php\b|=).*?(?:\?>|\Z)
      | <[!?/][^>]*+>?
    """,
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_ENDS_PARAGRAPH = _names(
    "address article aside blockquote center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre search "
    "section summary table tbody td tfoot th thead tr ul"
)
BLOCKS = _ENDS_PARAGRAPH | _names(
    "html head body title meta link base caption col colgroup legend select optgroup option "
    "datalist noscript template iframe object video audio canvas frameset frame noframes "
    "text desc epub:switch epub:case epub:default navpoint navtarget pagetarget"
)
"""Elements that no sentence runs through, with those of SVG and EPUB."""
VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
RAW_TEXT = _names("script style textarea xmp")
CODE = RAW_TEXT | _names("code kbd samp var tt pre listing math m:math mml:math docauthor")
_SECTIONS = _names("tbody tfoot thead")
_CELLS = _SECTIONS | _names("td th tr")
ENDED_BY = {
    "p": _ENDS_PARAGRAPH,
    "head": _names("body"),
    "li": _names("li"),
    "dt": _names("dt dd"),
    "dd": _names("dt dd"),
    "option": _names("option optgroup"),
    "optgroup": _names("optgroup"),
    "td": _CELLS,
    "th": _CELLS,
    "tr": _SECTIONS | {"tr"},
} | dict.fromkeys(_SECTIONS, _SECTIONS)
"""For an element that needs no end tag, the start tags that end it."""

_PROSE = {
    "alt": "image description",
    "title": "tooltip",
    "placeholder": "hint in an empty form field",
    "aria-label": "label for screen readers",
    "aria-description": "description for screen readers",
    "aria-placeholder": "hint for screen readers",
    "aria-roledescription": "description for screen readers",
    "aria-valuetext": "value for screen readers",
}
_OF_COMPONENT = {name: f"the {name} of a component" for name in ("label", "caption", "description")}
_PROSE_META = _names(
    "description keywords og:title og:description og:image:alt twitter:title twitter:description "
    "twitter:image:alt"
)


class Attribute(NamedTuple):
    name: str
    value: str
    """As written. `start` and `end` are its place, within any quotes."""
    start: int
    end: int
    quoted: bool


def attributes(tag: re.Match[str]) -> Iterator[Attribute]:
    """Yield the attributes of a start tag that `TOKEN` matched.

    One without a value has an empty one.
    """
    for found in _ATTRIBUTE.finditer(tag.string, *tag.span("attributes")):
        group = found.lastindex or 1
        start, end = found.span(group) if group > 1 else (found.end(), found.end())
        yield Attribute(found[1].lower(), tag.string[start:end], start, end, group in (2, 3))


def prose_attributes(tag: re.Match[str]) -> Iterator[tuple[Attribute, str]]:
    """Yield the attributes that people read, each with a note on what it is."""
    found = list(attributes(tag))
    given = {each.name: each.value.lower() for each in found}
    element, notes = tag["name"].lower(), _PROSE
    if element == "meta" and (given.get("name") or given.get("property")) in _PROSE_META:
        notes = {"content": "summary of the page"}
    elif element == "input" and given.get("type") in ("submit", "button", "reset"):
        if not (given["type"] == "submit" and given.get("name")):  # Else the form submits it.
            notes = notes | {"value": "button"}
    elif element in ("option", "optgroup", "track"):
        notes = notes | {"label": "choice in a list"}
    elif element == "table":
        notes = notes | {"summary": "summary of a table"}
    elif element == "th":
        notes = notes | {"abbr": "short heading of a column"}
    elif "-" in element or not (tag["name"].islower() or tag["name"].isupper()):
        notes = notes | _OF_COMPONENT
    elif element in ("link", "style"):  # Their title names a style sheet.
        notes = {}
    return ((each, notes[each.name]) for each in found if each.name in notes)
