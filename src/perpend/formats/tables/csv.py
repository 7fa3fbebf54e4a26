"""CSV and TSV tables, by column. The first row of the table names its columns."""

import re
from collections.abc import Iterator
from functools import partial

from perpend.formats.base import Document, Format, Reading, Texts, splice
from perpend.formats.core.catalog import Ids, same_text, segment, well_formed
from perpend.formats.core.delimited import guard_formula, quote, unguard_formula
from perpend.formats.core.spans import Edit
from perpend.formats.tables import columns
from perpend.formats.tables.headers import from_header, is_headless, read_headed_table
from perpend.masks import protect
from perpend.types import Segment

# A formula, or the error that one left, such as `#N/A`.
_FORMULA = re.compile(r"=[\w$(]|#(?:N/A|[A-Z/0]+[!?])$")


def read(usual: str, data: bytes, reading: Reading) -> Document:
    table = read_headed_table(data, usual, reading.source)
    if not table.rows:
        return Document([], lambda _: data)
    header, *rows = from_header(table, reading.columns)
    names = header.texts
    if is_headless(header):  # Its columns go by their numbers.
        names, rows = [""] * len(names), [header, *rows]
    cells = (
        (index, text)
        for row in rows
        for index, text in enumerate(row.texts)
        if not _FORMULA.match(text)
    )
    chosen = columns.choose(names, cells, reading.columns)
    ids = Ids()
    labels = {index: ids(names[index].strip() or str(index + 1)) for index in chosen}
    segments: dict[tuple[int, int], Segment] = {}
    spans = {}
    for row in rows:
        for index in chosen:
            text = row.cells[index].text if index < len(row.cells) else ""
            if not _FORMULA.match(text) and (masked := protect(unguard_formula(text))).has_words:
                id, note = f"{row.number}:{labels[index]}", f"Column: {labels[index]}"
                segments[row.number, index] = segment(id, masked, [note])
                spans[id] = row.cells[index].start, row.cells[index].end

    def cell(text: str) -> str:
        return quote(guard_formula(well_formed(text).replace("\0", "")), table.separator)

    def edits(texts: Texts) -> Iterator[Edit]:
        for index in chosen:
            if reading.bilingual and header not in rows[:1]:
                name, end = (
                    columns.result_name(labels[index], names, reading),
                    header.cells[index].end,
                )
                yield end, end, table.separator + cell(name)
            for row in (row for row in rows if index < len(row.cells)):
                own, place = segments.get((row.number, index)), row.cells[index]
                new = texts.get(own.id) if own else None
                if reading.bilingual:
                    yield (
                        place.end,
                        place.end,
                        table.separator + (cell(new.render()) if new else ""),
                    )
                elif own and new and not same_text(new, own):
                    yield place.start, place.end, cell(new.render())

    def merge(texts: Texts) -> bytes:
        text = splice(table.decoded.text, edits(texts))
        # Without a byte order mark, a spreadsheet would read UTF-8 in its old code page.
        mark = "\ufeff" if table.decoded.legacy and text != table.decoded.text else ""
        return table.decoded.encode(mark + text)

    taken = columns.selectors(names, chosen)
    return Document(list(segments.values()), merge, spans=spans, columns=taken)


CSV = Format(partial(read, ","), "table", (".csv",))
TSV = Format(partial(read, "\t"), "table", (".tsv", ".tab"))
