"""Translation Memory eXchange, versions 1.1 to 1.4."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from perpend.errors import InputError
from perpend.formats.base import splice
from perpend.formats.core.xml import Element, Xml, escape, parse
from perpend.languages import Language
from perpend.masks import MaskBuilder, Masked
from perpend.terms.pairs import best_names, no_entries
from perpend.types import Example

_EMPTY = """<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4">
  <header creationtool="perpend" creationtoolversion="{version}" segtype="sentence" o-tmf="TMX"
    adminlang="en" srclang="{source}" datatype="plaintext"/>
  <body>
  </body>
</tmx>
"""
_UNIT = """  <tu>
      <tuv xml:lang="{0}"><seg>{1}</seg></tuv>
      <tuv xml:lang="{2}"><seg>{3}</seg></tuv>
    </tu>
  """


def read_tmx(data: bytes, source: Language, target: Language) -> list[tuple[Masked, Masked]]:
    """The pair's units. An inline code's value is the same on both sides of its unit."""
    units = _body(parse(data)).elements("tu")
    pairs = [
        (_read_segment(left), _read_segment(right))
        for _, left, right in _sides(units, source, target)
    ]
    if units and not pairs:
        raise no_entries(source, target, {name for unit in units for name in _variants(unit)})
    return pairs


def put_unit(data: bytes, example: Example, source: Language, target: Language) -> bytes:
    """The file `data`, which may be empty, with a new translation for a source or one more unit."""
    if not data.strip():
        data = _EMPTY.format(version=version("perpend"), source=source).encode()
    xml = parse(data)
    body = _body(xml)
    # A unit with inline codes cannot take plain text. The new one comes later, and so counts.
    replaced = [
        (right.start, right.end, f"<{right.tag}>{escape(example.target)}</{right.tag}>")
        for _, left, right in _sides(body.elements("tu"), source, target)
        if _reads(left, example.source)
    ]
    if replaced:
        return xml.encode(splice(xml.text, replaced))
    unit = _UNIT.format(source, escape(example.source), target, escape(example.target))
    unit = unit.replace("\n", "\r\n") if "\r\n" in xml.text else unit
    if body.self_closing:
        return xml.encode(f"{xml.text[: body.start]}<body>{unit}</body>{xml.text[body.end :]}")
    return xml.encode(xml.text[: body.inner_end] + unit + xml.text[body.inner_end :])


def without_unit(data: bytes, example: Example, source: Language, target: Language) -> bytes:
    """The file without this translation. A unit stays if it has other languages."""
    xml, edits = parse(data), []
    for unit, left, right in _sides(_body(xml).elements("tu"), source, target):
        if _reads(left, example.source) and _reads(right, example.target):
            variants = unit.elements("tuv")
            gone = next(v for v in variants if v.find("seg") is right) if variants[2:] else unit
            edits.append((len(xml.text[: gone.start].rstrip()), gone.end, ""))
    return xml.encode(splice(xml.text, edits))


def _sides(
    units: Sequence[Element], source: Language, target: Language
) -> Iterator[tuple[Element, Element, Element]]:
    """Each unit that has the pair, with its source and its translation."""
    variants = list(map(_variants, units))
    names = {name for each in variants for name in each}
    sides = best_names(names, source, target), best_names(names, target, source)
    for unit, own in zip(units, variants, strict=True):
        left, right = (next((own[name] for name in side if name in own), None) for side in sides)
        if left and right and left is not right:
            yield unit, left, right


def _reads(segment: Element, text: str) -> bool:
    return not segment.elements() and segment.text.strip() == text.strip()


def _body(xml: Xml) -> Element:
    body = xml.root.find("body") if xml.root.name == "tmx" else None
    if body is None:
        raise InputError("This is not TMX: <tmx> and <body> are missing.", "Export it as TMX.")
    return body


def _variants(unit: Element) -> dict[str, Element]:
    return {
        variant.get("xml:lang") or variant.get("lang"): segment
        for variant in unit.elements("tuv")
        if (segment := variant.find("seg"))
    }


def _read_segment(segment: Element) -> Masked:
    builder = MaskBuilder()
    _add_content(segment, builder, {})
    return builder.build()


def _add_content(element: Element, builder: MaskBuilder, opened: dict[str, str]) -> None:
    for node in element.children:
        if not isinstance(node, Element):
            if node.kind in {"text", "cdata"}:
                builder.text(node.text)
            elif node.kind == "entity":
                builder.text(f"&{node.text};")
            continue
        # `x` links a code to its twin in the other language; `i` links a pair within one.
        code = f"{node.name} {node.get('x') or node.text}"
        label = node.text or f"<{node.name}/>"
        if node.name == "bpt":
            opened[node.get("i")] = code
            builder.open(code, node.get("i"), label)
        elif node.name == "ept":
            builder.close(f"/{opened.get(node.get('i'))}", node.get("i"), label)
        elif node.name == "hi":
            builder.open(f"hi {node.get('x')}", "hi", "<hi>")
            _add_content(node, builder, opened)
            builder.close(f"/hi {node.get('x')}", "hi", "</hi>")
        else:
            builder.single(code, label=label)
