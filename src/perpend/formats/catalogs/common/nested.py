"""The entries of a JSON or YAML catalog: dotted keys, plural keys and a language at the root."""

import re
from collections.abc import Callable, Container, Iterator

from perpend.formats.catalogs.common.keyed import Item, KeyedValue, Plural
from perpend.formats.core.jsontree import Node
from perpend.languages import PLURAL_CATEGORIES, Language, find_language

_PLURAL_KEY = re.compile(rf"(?:(.+)_)?({'|'.join(PLURAL_CATEGORIES)})", re.DOTALL)
_COUNT = re.compile(r"\{[\s.-]*count\b", re.IGNORECASE)


def root_language(root: Node) -> Language | None:
    """The language that a lone top key names, as in Rails."""
    if len(root.children) != 1 or root.children[0].kind != "object":
        return None
    name = root.children[0].name.replace("_", "-").casefold()
    found = find_language(name)
    # `nav` and `new` are language codes too, but far likelier to be words.
    return found if found and found.locale and found.tag.casefold() == name else None


def entries(
    node: Node,
    entry: Callable[[str, Node], KeyedValue],
    text: str,
    plural_keys: Container[str] = (),
    path: str = "",
) -> Iterator[KeyedValue | Plural]:
    """Every value under a node. `entry` makes the entry for one.

    A lone `other` is a plural if it shows a count or, in a translation, is among `plural_keys`.
    """
    groups = {
        stem: forms
        for stem, forms in _forms_by_stem(node).items()
        if _join(path, stem) in plural_keys
        or _COUNT.search(forms["other"].text)
        or (len(forms) > 1 and (stem or len(forms) == len(node.children)))
    }
    grouped = {child: stem for stem, forms in groups.items() for child in forms.values()}
    for index, child in enumerate(node.children):
        key = _join(path, child.name if child.key else str(index))
        if child in grouped:
            stem = grouped[child]
            if forms := groups.pop(stem, None):
                key = _join(path, stem)
                items = {name: _item(entry(key, n), n, name, text) for name, n in forms.items()}
                comma = text.startswith("{", node.start)
                yield Plural(key, items, comma, ordinal=stem.endswith("_ordinal"))
        elif child.kind in {"object", "array"}:
            yield from entries(child, entry, text, plural_keys, key)
        else:
            yield entry(key, child)


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path and name else path or name


def _forms_by_stem(node: Node) -> dict[str, dict[str, Node]]:
    """Forms by stem: `item_one` and `item_other`, or an object of only `one` and `other`."""
    groups: dict[str, dict[str, Node]] = {}
    for child in node.children:
        key = child.key
        if key and child.kind == "string" and (found := _PLURAL_KEY.fullmatch(key.text)):
            groups.setdefault(found[1] or "", {})[found[2]] = child
    return {stem: forms for stem, forms in groups.items() if "other" in forms}


def _item(entry: KeyedValue, node: Node, name: str, text: str) -> Item:
    key = node.key or node
    end = key.end - (text[key.end - 1] in "\"'")
    return Item(entry, (end - len(name), end), (key.start, node.end))
