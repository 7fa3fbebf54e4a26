"""Numbers the passages of one text, and splices new text into it."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from perpend.formats.base import Approved, Texts, splice
from perpend.formats.core.passages import JOINER, Excerpt, Part, Passage, Piece, pair_of
from perpend.formats.core.spans import LINE_END, Edit, newline_of, stretch
from perpend.masks import Mask, Masked, protect
from perpend.types import Segment

_LINE_ENDS = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]+")
_UNWRITABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


class Page:
    """One text and its passages, whose ids count up from `first`."""

    def __init__(
        self, source: str, found: Sequence[Passage], bilingual: bool = False, first: int = 0
    ) -> None:
        self.source, self._passages, self._bilingual = source, found, bilingual
        self.segments: list[Segment] = []
        for number, passage in enumerate(_flatten(found), first):
            passage.segment = replace(passage.segment, id=str(number))
            self.segments.append(passage.segment)
        self.spans = {passage.segment.id: passage.core for passage in found}

    def merge(self, texts: Texts) -> str:
        return splice(self.source, self.edits(texts))

    def edits(self, texts: Texts) -> Iterator[Edit]:
        return self._edits(self._passages, texts)

    def _edits(self, found: Iterable[Passage], texts: Texts) -> Iterator[Edit]:
        for passage in found:
            old = passage.segment
            new = texts.get(old.id, old)
            excerpt = new if isinstance(new, Excerpt) else old
            before, after = excerpt.before, excerpt.after
            within = [(part, list(self._edits(part.inner, texts))) for part in passage.holders]
            if (new.text, new.masks, before, after) == (old.text, old.masks, old.before, old.after):
                yield from (edit for _, edits in within for edit in edits)
                continue
            yield from passage.companions
            if excerpt.written not in ("", old.written) and not self._bilingual:
                lines = re.split(LINE_END, excerpt.written)
                yield passage.start, passage.end, newline_of(self.source).join(lines)
                continue
            if self._bilingual and passage.style.both:
                yield from self._bilingual_edits(
                    passage, new, [e for _, edits in within for e in edits]
                )
                continue
            typed = passage.style.typed if isinstance(new, Approved) else None
            pieces = [*before, *writable(new, lines=bool(typed)), *after]
            if self._bilingual and passage.style.between is not None:
                edits = [edit for _, edits in within for edit in edits]
                lead = (
                    stretch(self.source, passage.start, passage.end, edits) + passage.style.between
                )
                pieces = _drop_unrepeatable(pieces, passage)
            else:
                lead, pieces = "", self._with_inner_text(pieces, within)
            text = lead + (typed or passage.style.write)(pieces)
            preface = "" if passage.preface in text else passage.preface
            yield passage.start, passage.end, preface + text

    def _bilingual_edits(self, passage: Passage, new: Masked, inner: list[Edit]) -> Iterator[Edit]:
        assert passage.style.both
        start, end = passage.core
        yield from (edit for edit in inner if not start <= edit[0] < end)
        source = stretch(self.source, start, end, (e for e in inner if start <= e[0] < end))
        yield start, end, passage.style.both(source, _drop_unrepeatable(writable(new), passage))

    def _with_inner_text(
        self, pieces: list[Piece], within: list[tuple[Part, list[Edit]]]
    ) -> list[Piece]:
        values: dict[str, deque[str]] = defaultdict(deque)
        for part, edits in within:
            old, new = (stretch(self.source, part.start, part.end, each) for each in ([], edits))
            values[part.value].append(part.value.replace(old, new, 1))
        return [
            replace(p, value=values[p.value].popleft())
            if isinstance(p, Mask) and p.verbatim and values.get(p.value)
            else p
            for p in pieces
        ]


def _flatten(found: Iterable[Passage]) -> Iterator[Passage]:
    for passage in found:
        yield passage
        for part in passage.holders:
            yield from _flatten(part.inner)


def writable(text: Masked, *, lines: bool = False) -> list[Piece]:
    """A text's pieces, without control characters or outer space, on one line unless `lines`."""
    rows = text.text.split("\n") if lines else [text.text]
    clean = (_UNWRITABLE.sub("", _LINE_ENDS.sub(" ", row)).strip() for row in rows)
    text = Masked("\n".join(clean).strip(), text.masks)
    pieces = list(text.pieces())
    read_back = "".join(p if isinstance(p, str) else " " if p.verbatim else p.value for p in pieces)
    return pieces if JOINER in read_back or protect(read_back).has_words else [JOINER, *pieces]


def _drop_unrepeatable(pieces: list[Piece], passage: Passage) -> list[Piece]:
    """Return what a translation may repeat beside its source: no ids, and no text within markup."""
    held = {part.value for part in passage.holders}
    once = passage.style.once
    dropped = {
        pair_of(mask)
        for mask in pieces
        if isinstance(mask, Mask)
        and mask.verbatim
        and (mask.value in held or (once and once.search(mask.value)))
    }
    return [p for p in pieces if isinstance(p, str) or pair_of(p) not in dropped]
