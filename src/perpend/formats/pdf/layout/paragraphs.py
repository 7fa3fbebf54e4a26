"""Follows a paragraph from one column or page into the next."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from perpend.formats.pdf.layout.blocks import Block, usual_size
from perpend.formats.pdf.layout.columns import RUNNING_HEAD
from perpend.formats.pdf.layout.cues import ends_sentence, starts_lower
from perpend.formats.pdf.layout.pages import LaidOut


class Placement(NamedTuple):
    page: LaidOut
    block: Block


Paragraph = list[Placement]


def paragraphs_of(pages: Iterable[LaidOut]) -> Iterator[Paragraph]:
    """Yield each one as soon as it is whole, so that few pages are in memory at once."""
    waiting: list[Paragraph] = []
    unfinished: Paragraph | None = None
    for page in pages:
        starts = {block: [Placement(page, block)] for block in page.blocks}
        lines = [line for block in page.blocks for line in block.lines]
        usual, earlier = usual_size(lines) if lines else 0, unfinished
        for column in page.columns:
            body = [block for block in column.blocks if _may_run_on(block)]
            if not body:
                continue
            size = unfinished[-1].block.size if unfinished else 0
            first = next((block for block in body if abs(block.size - size) < 0.04 * size), None)
            joined = None
            if unfinished and first and _runs_on(unfinished[-1].block, first, column.blocks):
                unfinished += starts.pop(first)
                joined = first
            # Footnotes, in smaller type, stand below the paragraph that goes on.
            last = next(
                (
                    b
                    for b in reversed(body)
                    if b.size > 0.96 * min(usual, max(e.size for e in body))
                ),
                None,
            )
            if last is not joined and last:
                unfinished = starts[last]
        if unfinished is earlier and not (unfinished and unfinished[-1].page is page):
            unfinished = None
        waiting += starts.values()
        done = next((at for at, each in enumerate(waiting) if each is unfinished), len(waiting))
        yield from waiting[:done]
        del waiting[:done]
    yield from waiting


def _may_run_on(block: Block) -> bool:
    wide = block.is_body or not block.in_row
    return block.is_prose and wide and block.role not in (RUNNING_HEAD, "caption", "table cell")


def _runs_on(earlier: Block, block: Block, column: Sequence[Block]) -> bool:
    last, first, em = earlier.lines[-1], block.lines[0], block.size
    if earlier.tag and earlier.tag == block.tag and earlier.is_body:
        return True
    if first.marker or last.leader or ends_sentence(last) or last.right - last.left < 10 * em:
        return False
    if starts_lower(first):
        return True
    if first.ticked or (earlier.lines[0].ticked and not earlier.is_body):
        return False
    headed = any(each.role == "heading" for each in column[: column.index(block) + 1])
    full = earlier.box.right - last.right < 3 * em and (
        earlier.is_body or last.right - last.left > 25 * em
    )
    indented = first.left - block.box.left > 0.5 * em
    sentence = block.is_body or ends_sentence(first)
    return full and sentence and not (headed or indented or earlier.role or earlier.in_row)
