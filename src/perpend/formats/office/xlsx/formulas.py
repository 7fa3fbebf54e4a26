"""The syntax of a formula, as a file stores it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from perpend.formats.base import MAX_NESTING

_BRACKETED = r"\[(?:'.|[^\[\]'])*+\]"
_CORNER = r"\$?[A-Za-z]{1,3}\$?[0-9]{1,7}"
_TOKEN = re.compile(
    rf"""
    (?P<text>"(?:[^"]|"")*+")
  | (?P<error>\#[A-Z][A-Z/0_]++[!?]?)
  | (?P<reference>
        (?:(?P<sheet>'(?:[^']|'')++'|(?:\[[0-9]++\])?(?:[\w.]++(?::[\w.]++)?)?)!)?
        (?: (?P<address>{_CORNER}(?::{_CORNER})?|\$?[A-Za-z]{{1,3}}:\$?[A-Za-z]{{1,3}}
                |\$?[0-9]{{1,7}}:\$?[0-9]{{1,7}})(?![\w.(\[!])
          | (?P<table>[^\s"'!#%&()*+,/:;<=>@\[\]^{{}}-]*+)
                (?P<columns>\[(?:'.|[^\[\]']|{_BRACKETED})*+\])
          | (?P<name>(?![0-9.])[\w.\\?]++)(?!\()))
  | (?P<function>[\w.]++)\(
  | (?P<number>[0-9.]++(?:[Ee][+-]?[0-9]++)?)
  | (?P<sign><>|<=|>=|\S)
    """,
    re.VERBOSE | re.DOTALL,
)
_SPECIFIER = re.compile(_BRACKETED, re.DOTALL)
_OPERATORS = (("=", "<>", "<", ">", "<=", ">="), ("&",), ("+", "-", "*", "/", "^", "%"), (":",))
"""From the loosest to the tightest."""
_PREFIX = re.compile(r"^(?:_XL[A-Z]+\.)+")

Token = re.Match[str]


class Call(NamedTuple):
    """A function or an operator. Brackets and arrays have no name."""

    name: str
    arguments: "list[Node]"


Node = Call | Token


def tokens(formula: str) -> list[Token]:
    return list(_TOKEN.finditer(formula))


def parse(formula: str) -> Node:
    """Return the formula's tree. One that makes no sense is an unknown function of its terms."""
    levels: list[tuple[str, list[list[Node]]]] = [("", [[]])]
    found = tokens(formula)
    for token in found:
        if token["function"] or token["sign"] in ("(", "{"):
            levels.append((_PREFIX.sub("", (token["function"] or "").upper()), [[]]))
        elif token["sign"] in (")", "}") and len(levels) > 1:
            name, arguments = levels.pop()
            levels[-1][1][-1].append(Call(name, list(map(_expression, arguments))))
        elif token["sign"] in (",", ";"):
            levels[-1][1].append([])
        else:
            levels[-1][1][-1].append(token)
        if len(levels) > MAX_NESTING // 2:
            break
    if len(levels) > 1:
        return Call("?", list(found))
    parts = list(map(_expression, levels[0][1]))
    return parts[0] if len(parts) == 1 else Call("", parts)


def _expression(terms: list[Node], level: int = 0) -> Node:
    if len(terms) == 1:
        return terms[0]
    if level == len(_OPERATORS):  # Nothing, or references that intersect.
        return Call("", terms)
    operands: list[list[Node]] = [[]]
    signs = []
    for term in terms:
        if not isinstance(term, Call) and term["sign"] in _OPERATORS[level]:
            signs.append(term["sign"])
            operands.append([])
        else:
            operands[-1].append(term)
    inner = [_expression(each, level + 1) for each in operands]
    return Call(signs[0], inner) if signs else inner[0]


def text_in(node: Node) -> str | None:
    """Return the text between the quotes, if the node is a string."""
    if isinstance(node, Call) or not node["text"]:
        return None
    return node["text"][1:-1].replace('""', '"')


def number_in(node: Node) -> int | None:
    """Return the node's value, if it is a whole number, `FALSE` or an empty argument."""
    if isinstance(node, Call):
        is_empty = node.name in ("", "FALSE") and all(number_in(a) == 0 for a in node.arguments)
        return 0 if is_empty else None
    if node[0].upper() == "FALSE":
        return 0
    return int(node[0]) if re.fullmatch("[0-9]{1,9}", node[0]) else None


def sheet_in(reference: Token) -> str:
    """Return the name of the sheet that a reference starts with, or nothing."""
    name = reference["sheet"] or ""
    return name[1:-1].replace("''", "'") if name.startswith("'") else name


def columns_in(reference: Token) -> Iterator[tuple[int, int, str]]:
    """Yield the span and the name of each column in a reference such as `Sales[[#All],[Net]]`."""
    for found in _SPECIFIER.finditer(reference.string, *reference.span("columns")):
        written = found[0][1:-1]
        start = found.start() + 1 + written.startswith("@")
        if written.lstrip("@") and not written.startswith("#"):
            name = re.sub("'(.)", r"\1", reference.string[start : found.end() - 1], flags=re.DOTALL)
            yield start, found.end() - 1, name


def escape_column(name: str, reference: Token) -> str:
    """Return a column's name as it must stand in this reference."""
    escaped = re.sub(r"[\[\]#'@]", r"'\g<0>", name)
    is_alone = _SPECIFIER.fullmatch(reference["columns"])
    return f"[{escaped}]" if is_alone and re.search(r"[^\w ]|^ | $", name) else escaped
