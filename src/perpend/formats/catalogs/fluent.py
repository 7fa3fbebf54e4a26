"""Fluent: messages, terms and attributes. Their variants are paired as ICU's branches are."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from fluent.syntax import ast, parse
from fluent.syntax.serializer import serialize_expression, serialize_placeable

from perpend.formats.base import Document, Format, Reading, malformed
from perpend.formats.catalogs.common.accesskeys import read_with_access_keys
from perpend.formats.catalogs.common.keyed import Catalog, KeyedValue
from perpend.formats.catalogs.common.sections import section_note
from perpend.formats.core.catalog import Ids, well_formed
from perpend.formats.core.spans import Span, line_at, newline_of
from perpend.formats.outline import Block, Outline
from perpend.formats.syntax import icu
from perpend.languages import PLURAL_CATEGORIES
from perpend.masks import MaskBuilder, Masked
from perpend.system.storage import decode

_INDENT = "    "
_MAX_DEPTH = 4
_COMMENT = re.compile(r"(?<![^\r\n])#[^\r\n]*")
_EMPTY = '{""}'


class _Pattern(icu.Message):
    moves_text = False

    def escaper(self) -> Callable[[str], str]:
        return _escape


@dataclass(slots=True)
class _Select(icu.Choice):
    default: str = "other"
    """The key of the default variant. Where no key is `other`, that name stands for it."""

    def write(self, branches: Mapping[str, str]) -> str:
        default = self.default if self.default in branches else "other"
        lines = [self.head]
        for name, text in branches.items():
            key = self.default if name == default and self.kind == "select" else name.lstrip("=")
            mark = "*" if name == default else " "
            lines.append(f"{_INDENT[1:]}{mark}[{key}] {_indent_pattern(text, _INDENT * 2)}")
        return "\n".join([*lines, "}"])


def read(data: bytes, reading: Reading) -> Document:
    return read_with_access_keys(_parse(data), reading, _parse)


def _parse(data: bytes) -> Catalog:
    decoded = decode(data)
    text, entries = decoded.text, list[KeyedValue]()
    try:
        body = _body(text)
    except RecursionError:
        raise malformed(1, f"braces nest far deeper than the limit of {_MAX_DEPTH}") from None
    section = ""
    for each in body:
        if isinstance(each, ast.GroupComment):
            section = each.content or ""
        if isinstance(each, ast.Junk):
            cause = each.annotations[0].message or "this is no Fluent"
            raise malformed(line_at(text, _span(each.annotations[0])[0]), cause)
        if isinstance(each, ast.Message | ast.Term):
            try:
                entries += _entries(text, each, section)
            except icu.Invalid as error:
                raise malformed(line_at(text, _span(each.id)[0]), str(error)) from None
    return Catalog(text, decoded.encode, entries, comment=_COMMENT)


def _body(text: str) -> Sequence[ast.SyntaxNode]:
    """Return the file's parsed entries. A lone CR becomes LF, since Fluent's parser knows no CR."""
    return parse(re.sub(r"\r(?!\r?\n)", "\n", text)).body


def _entries(text: str, message: ast.Message | ast.Term, section: str = "") -> Iterator[KeyedValue]:
    term, comment = isinstance(message, ast.Term), message.comment and message.comment.content
    note = f"{section_note(section)}\n{comment or ''}".strip()
    key = f"-{message.id.name}" if term else message.id.name

    def entry(key: str, name: ast.Identifier, value: ast.Pattern, indent: str) -> KeyedValue:
        pattern, start = _pattern(value, 0), text.index("=", _span(name)[1]) + 1
        span = start, start + len(text[start : _span(value)[1]].rstrip(" \r\n"))
        write = partial(_write, indent, newline_of(text))
        return KeyedValue(key, span, Masked(pattern.raw), write, note, message=pattern)

    if message.value:
        yield (main := entry(key, message.id, message.value, _INDENT))
        main.comment = _span(message)[0], _span(message.id)[0] - term
    if term:  # Its attributes tell grammar, such as gender, and are the translator's to set.
        end = main.span[1] + len(text[main.span[1] : _span(message)[1]].rstrip(" \r\n"))
        yield KeyedValue(f"{key}.", (main.span[1], end), None, Masked.render)
    for each in () if term else message.attributes:
        attribute = entry(f"{key}.{each.id.name}", each.id, each.value, _INDENT * 2)
        attribute.translatable = each.id.name not in ("accesskey", "key", "keycode", "style")
        yield attribute


def _span(node: ast.SyntaxNode) -> Span:
    assert node.span
    return node.span.start, node.span.end


def _pattern(pattern: ast.Pattern, depth: int) -> _Pattern:
    builder, labels, plain = MaskBuilder(), Ids(), ""
    parts: list[str | icu.Choice] = []
    for element in pattern.elements:
        node = element.expression if isinstance(element, ast.Placeable) else element
        if isinstance(node, ast.TextElement | ast.StringLiteral):
            text = node.value if isinstance(node, ast.TextElement) else node.parse()["value"]
            builder.text(text := well_formed(text))
            plain += text
            continue
        parts, plain = [*parts, _escape(plain)], ""
        if isinstance(node, ast.SelectExpression):
            parts.append(select := _select(node, labels, depth + 1))
            builder.single(select.label, "placeholder")
        elif isinstance(element, ast.Placeable):
            parts.append(value := serialize_placeable(element))
            # A translator adds arguments to a term, for its case.
            label = f"{{ -{node.id.name} }}" if isinstance(node, ast.TermReference) else ""
            builder.single(value, "placeholder", label)
    return _Pattern(builder.build(), [*parts, _escape(plain)], quoting=False, counted=False)


def _select(node: ast.SelectExpression, labels: Ids, depth: int) -> _Select:
    if depth > _MAX_DEPTH:
        raise icu.Invalid(f"selectors nest deeper than the limit of {_MAX_DEPTH}")
    keys = [
        v.key.name if isinstance(v.key, ast.Identifier) else f"={v.key.value}"
        for v in node.variants
    ]
    name = serialize_expression(node.selector)
    counts = all(key in PLURAL_CATEGORIES or key[0] == "=" for key in keys)
    kind = "select" if not counts else "selectordinal" if '"ordinal"' in name else "plural"
    select = _Select(name, kind, f"{{ {labels(name)} -> … }}", f"{{ {name} ->")
    for key, variant in zip(keys, node.variants, strict=True):
        select.branches[key] = _pattern(variant.value, depth)
        select.default = key if variant.default else select.default
    if "other" not in keys and counts:
        select.branches["other"], select.default = select.branches[select.default], "other"
    elif "other" not in keys:
        select.branches["other"] = select.branches.pop(select.default)
    select.default = select.default.lstrip("=") if kind == "select" else select.default
    return select


def _escape(text: str) -> str:
    """Return text in Fluent's syntax. An empty literal keeps a line's start from being syntax."""
    text = re.sub("[{}\r]", lambda f: '{"\\u000D"}' if f[0] == "\r" else f'{{"{f[0]}"}}', text)
    return re.sub(r"\n(?=[\[*. ])", f"\n{_EMPTY}", text)


def _indent_pattern(text: str, indent: str) -> str:
    """Return a pattern whose outer white space counts, with its later lines indented."""
    text = re.sub(r"\A(?=[ \n])|(?<=[ \n])\Z|\A\Z", _EMPTY, text)
    return re.sub(r"\n(?!\n)", f"\n{indent}", text)


def _write(indent: str, newline: str, masked: Masked) -> str:
    return " " + _indent_pattern(masked.text, indent).replace("\n", newline)


def _outline(data: bytes) -> Outline:
    decoded = decode(data)
    text, blocks = decoded.text, []
    for each in _body(text):
        if isinstance(each, ast.Message | ast.Term):
            term, (lead, end) = isinstance(each, ast.Term), _span(each)
            value = frozenset((e.key, text[slice(*e.span)].strip()) for e in _entries(text, each))
            start = _span(each.id)[0] - term
            end = start + len(text[start:end].rstrip())
            name = f"-{each.id.name}" if term else each.id.name
            blocks.append(Block(name, start, end, value, lead=lead))
    return Outline(text, blocks, decoded.encode)


FORMAT = Format(read, "catalog", (".ftl",), outline=_outline)
