"""The structure that a tagged PDF declares: which text is one paragraph, and what comes first."""

from collections import defaultdict
from typing import Any, NamedTuple

import pikepdf

_WITHIN_A_LINE = {
    *("/Span", "/Link", "/Em", "/Strong", "/Sub", "/Reference", "/Quote", "/Code", "/Annot"),
    *("/Lbl", "/LBody", "/NonStruct", "/Formula", "/Ruby", "/RB", "/RT"),
}
_ROLES = {
    **dict.fromkeys(("/H", "/Title", *(f"/H{level}" for level in range(1, 7))), "heading"),
    **dict.fromkeys(("/TD", "/TH"), "table cell"),
    "/Caption": "caption",
}
_MOST_ELEMENTS = 2_000_000


class Tag(NamedTuple):
    order: int
    """Its place in the file's reading order, which no other paragraph shares."""
    role: str


def tags_of(pdf: pikepdf.Pdf) -> dict[tuple[int, int], dict[int, Tag]]:
    """Return the paragraph of each piece of marked content, by the object number of its page."""
    tags: dict[tuple[int, int], dict[int, Tag]] = defaultdict(dict)
    root: Any = pdf.Root.get("/StructTreeRoot")
    if not isinstance(root, pikepdf.Dictionary):
        return tags
    renamed: Any = root.get("/RoleMap") or {}
    aliases = {name: str(kind) for name, kind in renamed.items()}
    waiting: list[tuple[Any, Any, Tag]] = [(root.get("/K"), None, Tag(0, ""))]
    seen = set[tuple[int, int]]()
    for order in range(_MOST_ELEMENTS):
        if not waiting:
            break
        node, page, tag = waiting.pop()
        if isinstance(node, int):
            tags[page][node] = tag
        elif isinstance(node, pikepdf.Object) and node.objgen not in seen:
            if node.is_indirect:
                seen.add(node.objgen)
            if isinstance(node, pikepdf.Array):
                waiting += ((kid, page, tag) for kid in reversed(list(node.as_list())))
            elif isinstance(node, pikepdf.Dictionary) and "/Stm" not in node:
                own = node.get("/Pg")
                kind = str(node.get("/S", "/Span"))
                kind = aliases.get(kind, kind)
                if kind not in _WITHIN_A_LINE:
                    tag = Tag(order, _ROLES.get(kind, tag.role))
                kids = node.get("/K", node.get("/MCID"))
                waiting.append((kids, page if own is None else own.objgen, tag))
    return tags
