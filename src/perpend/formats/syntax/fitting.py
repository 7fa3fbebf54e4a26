"""Fits a translation to its source, so that a program can use it in the same way."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from perpend.formats.base import Approved
from perpend.formats.core.catalog import well_formed
from perpend.masks import Mask, Masked

_PRINTF = re.compile(r"%(?:\d+\$|\(\w+\))?[-+#0']*[\d*]*(?:\.[\d*]+)?[a-zA-Z@]")
_UNNUMBERED = re.compile(r"%%|(%(?=[-+#0']*[\d*]*(?:\.[\d*]+)?[a-zA-Z@])(?![mn]|arg)|\{(?=[:!}]))")
# In a tag or a URL, anything fancier than this is percent-encoding.
_UNNUMBERED_IN_MARKUP = re.compile(r"%%|(%(?=[sd@](?![0-9A-Fa-f]))|\{(?=\}))")


def fit(new: Masked, source: Masked, *, positions: bool = True, percent: bool = True) -> Masked:
    """Return a translation made safe to use as its source is used.

    It keeps the source's outer white space, and its arguments still reach their placeholders.
    Where the source is a printf string, a bare `%` is doubled, unless `percent` is false.
    """
    text = well_formed(new.text)
    if not isinstance(new, Approved):
        lead = source.text[: len(source.text) - len(source.text.lstrip())]
        trail = source.text[len(source.text.rstrip()) :]
        lead, trail = "" if text[:1].isspace() else lead, "" if text[-1:].isspace() else trail
        text = lead + text + trail
    if percent and "%" in text and "%" not in source.text and _is_printf(source):
        text = text.replace("%", "%%")
    return _in_argument_order(Masked(text, new.masks), source, positions)


def _is_printf(source: Masked) -> bool:
    return any(m.kind == "placeholder" and _PRINTF.match(m.shown) for m in source.masks)


def _slots(mask: Mask) -> list[int]:
    """Return where a position would go in each of a mask's unnumbered placeholders."""
    if mask.kind != "placeholder":
        pattern = _UNNUMBERED_IN_MARKUP
    elif mask.value.startswith(("{{", "{%")):
        return []
    else:
        pattern = _UNNUMBERED
    return [found.end() for found in pattern.finditer(mask.value) if found[1]]


def _in_argument_order(new: Masked, source: Masked, positions: bool) -> Masked:
    """Number the placeholders that moved or, where the syntax has no numbers, move them back."""
    expected = [mask for mask in source.masks if _slots(mask)]
    if len(expected) < 2:
        return new
    known = set(expected)
    found = [piece for piece in new.pieces() if piece in known and isinstance(piece, Mask)]
    if found == expected[: len(found)]:
        return new
    if positions and not any("*" in mask.value for mask in expected):
        changed = dict(zip(expected, _number_placeholders(expected), strict=True))
    else:
        changed = {a: replace(b, token=a.token) for a, b in zip(found, expected, strict=False)}
    return Masked(new.text, tuple(changed.get(mask, mask) for mask in new.masks))


def _number_placeholders(masks: list[Mask]) -> Iterable[Mask]:
    seen: Counter[str] = Counter()
    for mask in masks:
        value, at = "", 0
        for slot in _slots(mask):
            sign = mask.value[slot - 1]
            value += mask.value[at:slot] + (
                f"{seen[sign] + 1}$" if sign == "%" else f"{seen[sign]}"
            )
            seen[sign] += 1
            at = slot
        yield replace(mask, value=value + mask.value[at:])
