"""Settles the new text of each cell, so that cells which must differ or agree still do."""

from collections.abc import Iterable, Mapping

from perpend.formats.core.passages import JOINER
from perpend.formats.core.xml import Element
from perpend.formats.office.xlsx.spelling import PATTERN, Spelling
from perpend.formats.office.xlsx.workbook import Cell, Workbook
from perpend.formats.tables.columns import IDENTIFIER

_LOOK_ALIKES = dict(zip("<>=*?~", "＜＞＝∗？∼", strict=True))
_LONGEST_HEADER = 255


def settle_texts(
    book: Workbook, spelling: Spelling, cells: Iterable[Cell], drafts: Mapping[Element, str]
) -> dict[Cell, str]:
    """Return the text of each of `cells` that changes. `drafts` has the new text by string."""
    cells = list(cells)
    texts = {cell.string: drafts.get(cell.string, cell.text) for cell in cells}
    free = set(cells)
    keys = [cell for cell in cells if cell in spelling.keys]
    # An untranslated key keeps its text, so no translation may take that.
    taken = spelling.fixed_texts | {c.text.casefold() for c in keys if c.string not in drafts}
    settled = {c.text.casefold(): "" for c in keys if c.string not in drafts}
    for cell in keys:
        old = cell.text.casefold()
        if old not in settled:
            settled[old] = _make_distinct(
                _replace_wildcards(texts[cell.string], cell.text), cell.text, taken
            )
        texts[cell.string] = settled[old] or cell.text
    for table in book.tables:
        headers = book.header_cells(table)
        taken = {each.text.casefold() for each in headers if each not in free}
        # A key's text is settled, so the others give way to it.
        for cell in sorted(
            free.intersection(headers), key=lambda c: (c not in spelling.keys, c.column)
        ):
            texts[cell.string] = _make_distinct(
                texts[cell.string][:_LONGEST_HEADER], cell.text, taken
            )
    return {c: _mark_as_text(texts[c.string]) for c in cells if texts[c.string] != c.text}


def _replace_wildcards(new: str, old: str) -> str:
    """Return `new` without the signs that would make a pattern of it in a look-up."""
    return new if PATTERN.search(old) else PATTERN.sub(lambda sign: _LOOK_ALIKES[sign[0]], new)


def _make_distinct(new: str, old: str, taken: set[str]) -> str:
    """Return `new`, with its source or a number in brackets if it is taken, and take that."""
    result, count = new, 1
    while result.casefold() in taken:
        mark = old.strip() if count == 1 and len(old) < 40 else count
        result, count = f"{new[: _LONGEST_HEADER - 50]} ({mark})", count + 1
    taken.add(result.casefold())
    return result


def _mark_as_text(text: str) -> str:
    """Return the text, marked if it looks like `Q1`, which would not be read back as a segment."""
    return JOINER + text if IDENTIFIER.fullmatch(text.strip()) else text
