"""The YAML or TOML block that opens a page. Only the fields that readers see are translated."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from perpend.formats.core.omissions import Omissions
from perpend.formats.core.passages import Part, Passage, Piece, Style, passages, render_pieces

_BLOCK = re.compile(
    r"""---[ \t\r]*+\n(?=(?:[ \t\r]*+(?:\#[^\n]*+)?\n)*+["']?\w[\w .-]*+["']?:\s)
        (?P<yaml>.*?)^(?:---|\.\.\.)[ \t\r]*$
      | \+\+\+[ \t\r]*+\n(?P<toml>.*?)^\+\+\+[ \t\r]*$""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_KEYS = (
    "title|subtitle|description|summary|excerpt|abstract|tagline|lead|linkTitle|menuTitle"
    "|sidebar_label|pagination_label|sidebarTitle"
)
_YAML_FIELD = re.compile(
    rf"^({_KEYS}):\s++(?<=[ \t])(?![&*!\[{{#])(\S[^\r\n]*+(?:(?:\r?\n)++[ \t]++\S[^\r\n]*+)*+)",
    re.MULTILINE,
)
_TOML_FIELD = re.compile(
    rf"""^({_KEYS})[ \t]*=[ \t]*("(?!"")(?:[^"\\\n]|\\.)*+"|'(?!'')[^'\n]*+')""", re.MULTILINE
)
_OTHER_PROSE = re.compile(
    rf"""^[ \t-]*+(?:(?P<known>{_KEYS}|label|text|details|caption|alt)|[\w-]++)
         [ \t]*+[:=][ \t]++["']? (?(known)[^\W\d_]|[^\W\d_a-z]\S*+(?:\ [a-z]\S*+){{2}})""",
    re.MULTILINE | re.VERBOSE,
)
"""A nested title, or a sentence under any other key."""
_PLAIN = re.compile(r"[^\W\d_][^:#]* [^:#]*[^:#\s]")
"""Text that YAML reads as the same string without quotes."""


def length(text: str) -> int:
    block = _BLOCK.match(text)
    return block.end() if block else 0


def fields(text: str, bilingual: bool, omissions: Omissions) -> list[Passage]:
    block = _BLOCK.match(text)
    if not block:
        return []
    found = []
    for key, part in (_toml_fields if block["yaml"] is None else _yaml_fields)(block):
        # A quoted string cannot be continued, so both languages go into one.
        lead = f"{part.value} / " if bilingual else ""
        write = partial(_write, lead, text[part.start].isalpha())
        found += passages(text, [part], Style(write, between=None), f"the page's {key}")
    for other in _OTHER_PROSE.finditer(text, 0, block.end()):
        if not any(each.start < other.end() and other.start() < each.end for each in found):
            omissions.add(other.start(), "text in the front matter")
    return found


def _yaml_fields(block: re.Match[str]) -> Iterator[tuple[str, Part]]:
    import yaml

    for field in _YAML_FIELD.finditer(block.string, *block.span("yaml")):
        with suppress(yaml.YAMLError, ValueError):
            tokens = yaml.scan(field[0])
            _, _, _, _, _, value, after = (next(tokens, None) for _ in range(7))
            if isinstance(value, yaml.ScalarToken) and isinstance(after, yaml.BlockEndToken):
                raw = field[0][: value.end_mark.index if value.end_mark else None].rstrip()
                if not value.plain or value.value.lower() not in ("true", "false", "null"):
                    end = field.start() + len(raw)
                    yield field[1], Part("text", field.start(2), end, value.value.strip())


def _toml_fields(block: re.Match[str]) -> Iterator[tuple[str, Part]]:
    import tomllib

    for field in _TOML_FIELD.finditer(block.string, *block.span("toml")):
        with suppress(tomllib.TOMLDecodeError):
            yield field[1], Part("text", *field.span(2), tomllib.loads(field[0])[field[1]].strip())


def _write(lead: str, plain: bool, pieces: list[Piece]) -> str:
    text = lead + render_pieces(pieces, str)
    return text if plain and _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)
