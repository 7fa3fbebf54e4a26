"""The outlines that several catalog formats share: see `patching`."""

from collections.abc import Callable, Hashable, Iterator

from perpend.formats.core.jsontree import Node
from perpend.formats.core.spans import space_before
from perpend.formats.core.xml import Element, Text, Xml
from perpend.formats.outline import Block, Outline


def tree_blocks(
    node: Node,
    text: str,
    splits: Callable[[Node], bool],
    place: Callable[[Block, Node], None] | None = None,
) -> list[Block]:
    """Return a block for each member of a JSON or YAML node, with children where `splits` says.

    `place` may move a block's start, given the node that holds it.
    """
    names = {child.name for child in node.children}
    message = next((name for name in ("message", "defaultMessage") if name in names), None)
    described = message and names <= {message, "description", "placeholders"}
    blocks = []
    for at, child in enumerate(node.children):
        if not child.end:  # It stands for an item that the array lacks.
            continue
        block = Block(child.name if child.key else str(at), (child.key or child).start, child.end)
        if child.children and splits(child):
            block.children = tree_blocks(child, text, splits, place)
        else:
            block.value = _content(child, text)
        if described and child.name != message:
            block.owner = message
        if place:
            place(block, node)
        blocks.append(block)
    return sorted(blocks, key=lambda block: block.start)


def _content(node: Node, text: str) -> Hashable:
    if node.kind in ("object", "array"):
        return tuple((child.name, _content(child, text)) for child in node.children)
    return node.kind, node.text if node.kind == "string" else text[node.start : node.end]


def xml_outline(file: Xml, block: Callable[[Element], Block | None]) -> Outline:
    """Return the outline of an XML file.

    `block` gives an element's block. If that has no value, the element's children become blocks
    too.
    """

    def blocks(parent: Element) -> Iterator[Block]:
        lead = None
        for node in parent.children:
            if isinstance(node, Text):
                alone = node.kind == "comment" and space_before(file.text, node.start)
                if alone and alone[0] in "\r\n":
                    lead = node.start
                elif node.kind == "comment" or node.text.count("\n") > 1:
                    lead = None
                continue
            if found := block(node):
                found.lead = lead
                found.children = list(blocks(node)) if found.value is None else ()
                yield found
            lead = None

    root = file.root.start + 1 + len(file.root.tag)
    return Outline(file.text, list(blocks(file.root)), file.encode, root=root)


def element_block(key: str, element: Element, value: str | None = None) -> Block:
    return Block(key, element.start, element.end, value and " ".join(value.splitlines()))
