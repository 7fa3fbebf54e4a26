"""Carries the source's changes into the file that people keep, and leaves all else as it is.

It is a three-way merge of blocks. Ours is the source with every translation written in, theirs is
the output, and the base is what ours was at the last run. Where both have changed, theirs stays.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from perpend.formats.core.aligning import without_crossings
from perpend.formats.core.spans import LINE_END, Edit, line_at, newline_of, stretch
from perpend.sync.documents.code_blocks import merge_lines
from perpend.sync.documents.layout import NUMBER, TEXT, Layout, edges
from perpend.sync.documents.merge_base import Base, Links

Source = tuple[bool, int]
"""A segment of the merged text: whether it comes from ours, and its index there."""


@dataclass(slots=True)
class _Piece:
    """A block of the merged text, with its index in ours and in theirs where it has one."""

    text: str
    segments: list[Source]
    ours: int | None = None
    theirs: int | None = None


@dataclass(slots=True)
class _Change:
    """Edits that stand or fall together. Blocks are named by their indexes in theirs."""

    replaced: dict[int, _Piece | None] = field(default_factory=dict)
    after: int = -1
    added: list[_Piece] = field(default_factory=list)
    otherwise: "_Change | None" = None


@dataclass(frozen=True)
class Merged:
    text: str
    segments: list[Source]
    conflicts: list[int]
    """The lines of the output that stay although the source has changed there."""


class Merge:
    def __init__(
        self,
        base: Base,
        ours: Layout,
        theirs: Layout,
        links: Links,
        *,
        changed: Container[int],
        gone: Container[int],
        pinned: Container[int],
    ) -> None:
        """Our `changed` segments have new text. Their `gone` ones have no source any more.

        Ours lacks the text of its `pinned` segments, so their markup there says nothing.
        """
        self._base, self._ours, self._theirs, self._links = base, ours, theirs, links
        self._changed, self._gone, self._pinned = changed, gone, pinned
        self._newline = newline_of(theirs.text if re.search(LINE_END, theirs.text) else ours.text)
        self._source_of = {own: at for at, own in links.theirs.items()}
        self._conflicts: set[int] = set()
        self._base_of = {own: at for at, own in base.theirs.items()}
        self._partner = {own: base.theirs[at] for at, own in base.ours.items() if at in base.theirs}
        """Their block for each of ours."""
        self._ours_of = {own: at for at, own in self._partner.items()}

    def run(self, reads_as: Callable[[str], Sequence[str] | None]) -> Merged:
        """Return the text with each change that leaves every other segment reading as it did."""

        def works(changes: list[_Change]) -> bool:
            text, segments = self._assemble(changes)
            sides = self._theirs.segments, self._ours.segments
            wanted = [sides[ours][at].shown for ours, at in segments]
            return text == self._theirs.text or reads_as(text) == wanted

        def accept(taken: list[_Change], changes: list[_Change]) -> list[_Change]:
            if works(taken + changes):
                return taken + changes
            if len(changes) > 1:
                half = len(changes) // 2
                return accept(accept(taken, changes[:half]), changes[half:])
            if other := changes[0].otherwise:
                return accept(taken, [other])
            self._conflicts.update(changes[0].replaced or [max(changes[0].after, 0)])
            return taken

        text, segments = self._assemble(accept([], list(self._changes())))
        blocks = self._theirs.blocks
        starts = (blocks[at].start for at in sorted(self._conflicts) if at < len(blocks))
        return Merged(text, segments, [line_at(self._theirs.text, start) for start in starts])

    def _changes(self) -> Iterator[_Change]:
        staying = {own for _, own in without_crossings(self._base.ours.items())}
        moved = {at: own for at, own in self._partner.items() if at not in staying}
        leaving = set(moved.values())
        for at in range(len(self._theirs.blocks)):
            if at not in leaving and (change := self._update(at)):
                yield change
        deletions = list(self._deletions())
        leaving |= {at for each in deletions for at in each.replaced}
        yield from deletions
        yield from self._additions(moved, leaving)

    def _update(self, at: int) -> _Change | None:
        """Return what brings one of their blocks up to date."""
        block, ours = self._theirs.blocks[at], self._ours_of.get(at)
        filled = self._with_new_texts(at)
        change = _Change({at: filled}) if filled.text != self._theirs.raw(block) else None
        if ours is None:
            return change
        was, new = self._base.keys[self._base_of[at]], self._ours.blocks[ours]
        whole = _Change({at: self._our_piece(ours, at)}) if self._may_replace(at, ours) else None
        if change:
            change.otherwise = whole
        if new.key in (was, block.key) and len(new.segments) == len(block.segments):
            return change
        if new.key == was or any(each in self._pinned for each in new.segments):
            return change
        if block.key == was and whole:
            whole.otherwise, change = change, None
            if whole.otherwise:
                whole.otherwise.otherwise = None
            return whole
        if not (block.segments or new.segments) and "+" in was:
            lines, clean = merge_lines(was, self._raw(ours), self._theirs.raw(block))
            change = _Change({at: _Piece(self._newline.join(lines), [], ours, at)})
            if clean:
                return change
        self._conflicts.add(at)
        return change

    def _may_replace(self, at: int, ours: int) -> bool:
        """Whether our block holds every text of theirs that is to stay."""
        own = self._ours.blocks[ours].segments
        return not any(each in self._pinned for each in own) and all(
            each in self._gone or self._source_of.get(each) in own
            for each in self._theirs.blocks[at].segments
        )

    def _with_new_texts(self, at: int) -> _Piece:
        ours, theirs, block = self._ours, self._theirs, self._theirs.blocks[at]
        edits: list[Edit] = []
        segments: list[Source] = []
        for own in sorted(block.segments):
            source = self._source_of.get(own, -1)
            group = [source, *ours.within[source]] if source in ours.within else []
            if not any(each in self._changed for each in group):
                segments += [(False, each) for each in (own, *theirs.within[own])]
                continue
            segments += [(True, each) for each in group]
            # A link around the whole text is theirs, unless the new text has moved its markup.
            sides = (edges(ours.segments[source]), edges(theirs.segments[own]))
            alike = [*map(bool, sides[0])] == [*map(bool, sides[1])] and not group[1:]
            base = self._base_of.get(at)
            unedited = base is not None and self._base.keys[base] == block.key
            spans = (ours.span, theirs.span)
            if unedited or not alike:
                spans = (ours.outer_span, theirs.outer_span)
            edits.append(
                (*spans[1](own), self._with_their_newlines(ours.text[slice(*spans[0](source))]))
            )
        text = stretch(theirs.text, block.start, block.end, edits)
        return _Piece(text, segments, self._ours_of.get(at), at)

    def _deletions(self) -> Iterator[_Change]:
        """Yield the changes that remove what the source has dropped, unless a person changed it."""
        base, blocks = self._base, self._theirs.blocks
        for kept, group in groupby(range(len(base.keys)), base.ours.__contains__):
            if kept:
                continue
            run = [(base.keys[at], base.theirs.get(at)) for at in group]
            # Such lines may open and close something, so they go together or not at all.
            lines = [(key, at) for key, at in run if not (key.startswith(TEXT) or "+" in key)]
            has_text = any(key.startswith(TEXT) for key, _ in run)
            whole = all(
                at is not None and (blocks[at].key == key or (has_text and blocks[at].segments))
                for key, at in lines
            )
            change = _Change()
            for key, at in ((key, at) for key, at in run if at is not None):
                if any(each in self._source_of for each in blocks[at].segments):
                    continue
                if key.startswith(TEXT):
                    goes = all(each in self._gone for each in blocks[at].segments)
                else:
                    goes = blocks[at].key == key if "+" in key else whole
                if goes:
                    change.replaced[at] = None
                else:
                    self._conflicts.add(at)
            if change.replaced:
                yield change

    def _additions(self, moved: dict[int, int], leaving: set[int]) -> Iterator[_Change]:
        """Yield the changes that put each new or moved block after the one that it now follows."""
        ours, known = self._ours, set(self._base.ours.values())
        fixed = {at: own for at, own in self._partner.items() if own not in leaving}
        for source, own in self._links.theirs.items():
            at = ours.block_of.get(source)
            if at is not None and at not in moved and own in self._theirs.block_of:
                fixed.setdefault(at, self._theirs.block_of[own])
        wanted = [at in moved or not (at in known or at in fixed) for at in range(len(ours.blocks))]
        after = -1
        for adds, group in groupby(range(len(wanted)), wanted.__getitem__):
            run = list(group)
            if not adds:
                after = next((fixed[at] for at in reversed(run) if at in fixed), after)
                continue
            beside = (run[0] - 1, run[-1] + 1)
            placed = any(at in fixed or at in (-1, len(wanted)) for at in beside)
            if placed or any(ours.blocks[at].segments or "+" in ours.blocks[at].key for at in run):
                pieces = [
                    self._move_block(moved[at]) if at in moved else self._our_piece(at)
                    for at in run
                ]
                gone: dict[int, _Piece | None] = {moved[at]: None for at in run if at in moved}
                yield _Change(gone, self._past_notes(after, run[0]), pieces)

    def _move_block(self, at: int) -> _Piece:
        change = self._update(at)
        return (change and change.replaced[at]) or self._with_new_texts(at)

    def _past_notes(self, after: int, ours: int) -> int:
        """A translator's own paragraph or code stays with the text before it. Cues stay in time."""
        theirs, new = self._theirs, self._ours.blocks[ours].segments
        cue = self._ours.segments[new[0]].screen if new else None
        while after + 1 < len(theirs.blocks) and after + 1 not in self._base_of:
            block = theirs.blocks[after + 1]
            own = theirs.segments[block.segments[0]].screen if block.segments else None
            earlier = own.start <= cue.start if own and cue else block.key == TEXT and after >= 0
            is_code = not block.segments and "+" in block.key and after >= 0
            if not (new and (earlier or is_code)) or self._source_of.keys() & block.segments[:1]:
                break
            after += 1
        return after

    def _our_piece(self, at: int, theirs: int | None = None) -> _Piece:
        outer = sorted(self._ours.blocks[at].segments)
        segments = [(True, each) for own in outer for each in (own, *self._ours.within[own])]
        return _Piece(self._raw(at), segments, at, theirs)

    def _raw(self, ours: int) -> str:
        return self._with_their_newlines(self._ours.raw(self._ours.blocks[ours]))

    def _with_their_newlines(self, text: str) -> str:
        return text if newline_of(text) == self._newline else re.sub(LINE_END, self._newline, text)

    def _assemble(self, changes: Sequence[_Change]) -> tuple[str, list[Source]]:
        theirs = self._theirs
        replaced = {at: piece for change in changes for at, piece in change.replaced.items()}
        added: dict[int, list[_Piece]] = defaultdict(list)
        for change in changes:
            added[change.after] += change.added
        pieces = list(added[-1])
        for at, block in enumerate(theirs.blocks):
            if at not in replaced:
                outer = sorted(block.segments)
                own = [(False, each) for first in outer for each in (first, *theirs.within[first])]
                pieces.append(_Piece(theirs.raw(block), own, self._ours_of.get(at), at))
            elif piece := replaced[at]:
                pieces.append(piece)
            pieces += added.get(at, ())
        texts = [piece.text for piece in pieces]
        if theirs.kind == "subtitles" and [p.theirs for p in pieces] != [
            *range(len(theirs.blocks))
        ]:
            texts = self._renumber_cues(texts)
        parts = [theirs.gap(0)]
        for n, (piece, text) in enumerate(zip(pieces, texts, strict=True)):
            parts += [self._gap(pieces[n - 1], piece) if n else "", text]
        parts.append(theirs.gap(len(theirs.blocks)) if theirs.blocks else self._newline)
        text = "".join(parts) if pieces or theirs.blocks else theirs.text
        return text, [each for piece in pieces for each in piece.segments]

    def _gap(self, one: _Piece, other: _Piece) -> str:
        """Return the white space between two blocks, from the file that has them side by side."""
        ours, theirs = self._ours, self._theirs
        if one.theirs is not None and other.theirs == one.theirs + 1:
            return theirs.gap(one.theirs + 1)
        if one.ours is not None and other.ours == one.ours + 1:
            return self._with_their_newlines(ours.gap(one.ours + 1))
        gaps = [self._newline]
        for piece, step in ((one, 1), (other, 0)):
            side, at = (ours, piece.ours) if piece.theirs is None else (theirs, piece.theirs)
            if at is not None and 0 < at + step < len(side.blocks):
                gaps.append(self._with_their_newlines(side.gap(at + step)))
            elif piece.segments and side.kind == "document":
                gaps.append(2 * self._newline)
        return max(gaps, key=len)

    def _renumber_cues(self, texts: list[str]) -> list[str]:
        """Cues count up from 1 if the source's do."""
        raws = map(self._ours.raw, self._ours.blocks)
        numbers = [int(found[0]) for found in map(NUMBER.match, raws) if found]
        if numbers != [*range(1, len(numbers) + 1)] or not numbers:
            return texts
        following = iter(range(1, len(texts) + 1))
        return [NUMBER.sub(lambda found: f"{found[1]}{next(following)}", text) for text in texts]
