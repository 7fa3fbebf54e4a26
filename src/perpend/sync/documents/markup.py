"""What blocks need around them, when they go into a page whose markup is not the source's."""

import re
from collections import Counter
from collections.abc import Iterable

from perpend.formats.documents.html.tags import TOKEN
from perpend.sync.documents.layout import Layout

_DEFINITION = re.compile(
    r"^ {0,3}(?:(?P<label>\[[^\]^]+\]):|import\s+(?P<name>\w+)\s+from\s)", re.MULTILINE
)
_TAG = re.compile(r"<(/?)([A-Za-z][\w.-]*)|/>")
_VOID = {
    "area",
    "base",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "source",
    "wbr",
}
_CONTAINER = re.compile(r"^\s*(?::{3,}|/{3,})(.*)", re.MULTILINE)


def is_closed(layout: Layout, blocks: Iterable[int]) -> bool:
    """Whether these blocks close each element, bracket and admonition that they open."""
    own = (layout.blocks[at] for at in blocks)
    text = "\n".join("\0".join(layout.frames(b)) for b in own if b.segments or "+" not in b.key)
    signs, opened = Counter(text), list[str]()
    for found in _TAG.finditer(text):
        if found[1]:
            if opened[-1:] != [found[2]]:
                return False
            opened.pop()
        elif found[2]:
            opened.append(found[2])
        elif opened:
            opened.pop()
        else:
            return False
        if opened and found[0] != "/>" and opened[-1] in _VOID:
            whole = TOKEN.match(text, found.start())
            opened[-1:] = opened[-1:] if whole and whole[0].endswith("/>") else []
    starts = [bool(rest.strip()) for rest in _CONTAINER.findall(text)]
    nested = starts.count(True) == starts.count(False) and starts[:1] != [False]
    return not opened and nested and (signs["{"], signs["["]) == (signs["}"], signs["]"])


def is_defined(line: str, page: str) -> bool:
    """Whether `line` defines a link or imports a component that `page` has already."""
    name = _defined_name(line)
    return bool(name) and name in map(_name, _DEFINITION.finditer(page))


def definitions_for(blocks: Iterable[int], ours: Layout, theirs: Layout) -> set[int]:
    """Return our blocks that define the links and components which these use, and theirs lack."""
    used = "\n".join(ours.raw(ours.blocks[at]) for at in blocks).lower()
    known = set(map(_name, _DEFINITION.finditer(theirs.text)))
    names = ((at, _defined_name(ours.raw(block))) for at, block in enumerate(ours.blocks))
    return {at for at, name in names if name and name in used and name not in known}


def _defined_name(line: str) -> str:
    found = _DEFINITION.match(line)
    return _name(found) if found else ""


def _name(definition: re.Match[str]) -> str:
    """Return how the text that uses it spells it."""
    return (definition["label"] or f"<{definition['name']}").lower()
