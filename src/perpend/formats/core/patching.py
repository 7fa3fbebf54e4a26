"""Carries a catalog's changed entries into the file that people keep, and leaves all else alone.

A format writes a translation as a copy of its source. The file on disk may have another order,
wrapping, header and comments, so the two are compared entry by entry.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence

from perpend.formats.core.spans import LINE_END, Edit, newline_of, space_before, stretch
from perpend.formats.outline import Block, Outline

_TRAILING_COMMENT = re.compile(r"[ \t]*(?:#|//)[^\r\n]*|[ \t]*(?:<!--.*?-->|/\*.*?\*/)|")
_NAMESPACE = re.compile(r""" xmlns:([\w.-]+)=(?:"[^"]*"|'[^']*')""")
_SEPARATOR = re.compile(r"\s*,?\s*")


def apply_changes(
    old: Outline,
    new: Outline,
    stale: Container[str] = (),
    own: Iterable[str] = (),
    unwanted: Iterable[str] = (),
) -> bytes | None:
    """`old` with the entries of `new`. None if they have none in common.

    `stale` has the keys of bilingual entries that must show their new source, and `own` the ids
    of entries that stay although `new` lacks them. Those with `unwanted` ids are not taken.
    """
    if old.ordered and _shared_keys(old, new) != _shared_keys(new, old):
        return None
    edits = _Patch(old, new, stale, own, unwanted).edits(old.blocks, new.blocks)
    if edits is None:
        return None
    # A new XML entry may use a namespace prefix that only its own file declares.
    added = "".join(text for _, _, text in edits)
    for declaration in _NAMESPACE.finditer(new.text) if old.root else ():
        if f"{declaration[1]}:" in added and f"xmlns:{declaration[1]}" not in old.text + added:
            edits.append((old.root, old.root, declaration[0]))
            added += declaration[0]
    return old.encode(stretch(old.text, 0, len(old.text), edits))


class _Patch:
    def __init__(
        self,
        old: Outline,
        new: Outline,
        stale: Container[str],
        own: Iterable[str],
        unwanted: Iterable[str],
    ) -> None:
        self._unwanted = {name for id in unwanted for name in _names(id)}
        self._own = {name for id in own for name in _names(id)}
        self._flat = bool(old.root)
        self._stale = stale
        self._old, self._new = old.text, new.text
        self._comma, self._newline = "," if old.comma else "", newline_of(old.text)

    def edits(
        self, olds: Sequence[Block], news: Sequence[Block], path: str = ""
    ) -> list[Edit] | None:
        had, has = _by_key(olds), _by_key(news)
        theirs = {
            key: block
            for key, block in (had.items() if self._own else ())
            if _owner(block, key) not in has and self._is_own(block, path)
        }
        staying = [
            block
            for key, block in had.items()
            if _owner(block, key) in has or key in theirs or _is_orphan(block, had)
        ]
        if not staying:
            return None
        edits, kept, previous = list[Edit](), set(map(id, staying)), None
        for block in theirs.values():
            if path + block.key not in self._own:
                edits += self.edits(block.children, (), _inside(path, block)) or ()
        for key, block in has.items():
            if path + block.key in self._unwanted:
                previous = had.get(key, previous)
            elif own := had.get(key):
                edits += self._changes(own, block, path) if block.owner is None else ()
                previous = own if id(own) in kept else previous
            elif not (block.optional or _owner(block, key) in had or _is_orphan(block, has)):
                edits.append(self._insertion(block, previous, staying[0]))
        gone = (block for block in olds if id(block) not in kept)
        return [*edits, *(self._deletion(block, staying[0]) for block in gone)]

    def _is_own(self, block: Block, path: str) -> bool:
        """Return whether the block is or holds one of the `own` entries.

        An XML key needs no path.
        """
        key = block.key if block.owner is None else block.owner
        names = [path + key, key] if self._flat else [path + key]
        names += [] if block.children else [f"{name}." for name in names]
        if not self._own.isdisjoint(names):
            return True
        return any(self._is_own(each, _inside(path, block)) for each in block.children)

    def _changes(self, old: Block, new: Block, path: str) -> list[Edit]:
        both = old.children and new.children
        inner = self.edits(old.children, new.children, _inside(path, old)) if both else None
        same = old.value == new.value and old.key not in self._stale
        if inner is not None or (same and not (old.children or new.children)):
            return inner or []
        return [(old.start, old.end, self._copy(new.start, new.end))]

    def _insertion(self, block: Block, previous: Block | None, first: Block) -> Edit:
        """Return the edit that adds a block after its predecessor, and never above a header."""
        previous = previous or (first if first.lead == 0 != first.start else None)
        model = previous or first
        ours, theirs = (
            _indent_before(self._old, model.first),
            _indent_before(self._new, block.first),
        )
        text = self._copy(block.first, block.end)
        if self._comma and "\n" not in ours and "\r" not in ours:
            gap = ours or " "
        else:
            indent, old_indent = ours.lstrip("\r\n"), theirs.lstrip("\r\n")
            text = text.replace(self._newline + old_indent, self._newline + indent)
            blank = len(
                re.findall(
                    LINE_END, self._new[_whitespace_start(self._new, block.first) : block.first]
                )
            )
            gap = self._newline * (2 if blank > 1 else 1) + indent
        if previous is None:
            return first.first, first.first, text + self._comma + gap
        return self._line_end(previous), self._line_end(previous), self._comma + gap + text

    def _deletion(self, block: Block, first: Block) -> Edit:
        end = self._line_end(block)
        if block.start > first.start:
            before = _whitespace_start(self._old, block.first)
            return _whitespace_start(self._old, before - len(self._comma)), end, ""
        after = _SEPARATOR.match(self._old, end)
        return block.first, after.end() if after else end, ""

    def _line_end(self, block: Block) -> int:
        found = _TRAILING_COMMENT.match(self._old, block.end)
        return found.end() if found else block.end

    def _copy(self, start: int, end: int) -> str:
        return self._newline.join(re.split(LINE_END, self._new[start:end]))


def _names(id: str) -> Iterator[str]:
    """Yield what the block of this id may be called. A block need not be split down to it."""
    plain = re.sub(r"#\d+$", "", id)
    key = re.sub(r"(?:\[[^\[\]]*\]|@[\w-]+)+$", "", plain)
    yield from (id, plain, key, key.rpartition("/")[2])
    yield from (re.sub(r"\[(\w+)\]$", rf"{sign}\1", plain) for sign in "_.")
    yield from (key[: dot.start()] + "." for dot in re.finditer(r"\.", key))


def _inside(path: str, block: Block) -> str:
    return f"{path}{block.key}." if block.key else path


def _shared_keys(one: Outline, other: Outline) -> list[str]:
    keys = {block.key for block in other.blocks}
    return [block.key for block in one.blocks if block.key in keys]


def _by_key(blocks: Sequence[Block]) -> dict[tuple[str, int], Block]:
    """Return the blocks by key and by occurrence, since a key may repeat."""
    found: dict[tuple[str, int], Block] = {}
    counts: dict[str, int] = {}
    for block in blocks:
        counts[block.key] = counts.get(block.key, -1) + 1
        found[block.key, counts[block.key]] = block
    return found


def _owner(block: Block, key: tuple[str, int]) -> tuple[str, int]:
    return key if block.owner is None else (block.owner, 0)


def _is_orphan(block: Block, siblings: dict[tuple[str, int], Block]) -> bool:
    return block.owner is not None and (block.owner, 0) not in siblings


def _indent_before(text: str, at: int) -> str:
    """The space before a block. In YAML, the dash of a list's item counts as indentation."""
    space = space_before(text, at)
    if space.strip(" ") or not space or text[at - len(space) - 1 : at - len(space)] != "-":
        return space
    return f"{_indent_before(text, at - len(space) - 1)} {space}"


def _whitespace_start(text: str, at: int) -> int:
    """Where the white space before `at` starts."""
    while at and text[at - 1].isspace():
        at -= 1
    return at
