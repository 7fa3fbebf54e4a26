"""Where a catalog's entries lie in its text, so that changed ones can be patched in."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class Block:
    """An entry, or a group of them."""

    key: str
    start: int
    end: int
    value: Hashable = None
    """An entry is left as it is while this stays equal."""
    children: Sequence["Block"] = ()
    lead: int | None = None
    """Where the comments above it start."""
    owner: str | None = None
    """It describes the sibling of this key, and only comes and goes with that."""
    optional: bool = False
    """It is not added to a file that lacks it."""

    @property
    def first(self) -> int:
        return self.start if self.lead is None else self.lead


@dataclass(frozen=True)
class Outline:
    text: str
    blocks: Sequence[Block]
    encode: Callable[[str], bytes]
    comma: bool = False
    """Siblings have one between them."""
    root: int = 0
    """In XML, where the root element's name ends."""
    ordered: bool = False
    """Its tools keep the entries in the source's order."""

    def places(self) -> dict[str, int]:
        """Return where each block starts, by its key and by the dotted path to it."""

        def walk(blocks: Sequence[Block], path: str) -> Iterator[tuple[str, int]]:
            for block in blocks:
                yield from walk(block.children, f"{path}{block.key}.")
                yield from ((block.key, block.start), (path + block.key, block.start))

        return dict(walk(self.blocks, "")) | {block.key: block.start for block in self.blocks}
