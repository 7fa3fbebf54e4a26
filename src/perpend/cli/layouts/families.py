"""Groups the files whose paths differ only by a language's name, and finds each group's source."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import takewhile
from os.path import getsize
from pathlib import PurePosixPath
from posixpath import basename, dirname, splitext

from perpend.cli.layouts.codes import SLOT, in_full, named_language, readings, without_name
from perpend.cli.layouts.repository import BILINGUAL, PAGES, Repository

Roots = tuple[str, str]
"""A folder of sources and the pattern of its translations' folders. Each ends in a slash."""

_MOST_NAMESAKES = 50
_FEWEST_WITHOUT_SOURCE = 2
_DISTANCE_COST = 0.15
"""By how much each folder between a source and its translations weakens their likeness."""


@dataclass
class Family:
    """One source and its translations."""

    pattern: str
    files: dict[str, str]
    """The translations by their languages' names on disk."""
    source: str = ""
    """Empty for catalogs that each hold their own source text."""
    roots: Roots | None = None
    """Where each language has a folder."""

    @property
    def named(self) -> bool:
        """Whether the source's path names its language, as the translations' do."""
        return any(pattern == self.pattern for pattern, _ in readings(self.source))


def find_families(repository: Repository) -> list[Family]:
    by_pattern = defaultdict[str, dict[str, str]](dict)
    for path in repository.paths:
        for pattern, name in readings(path):
            by_pattern[pattern][name] = path
    finder, families, orphans = _Sources(repository, by_pattern), [], []
    taken: set[str] = set()
    # Of the readings of one path, that with the most siblings is meant: `pt-BR`, and not `BR`.
    for pattern in sorted(by_pattern, key=lambda each: (-len(by_pattern[each]), len(each))):
        files = {
            name: path
            for name, path in by_pattern[pattern].items()
            if path not in taken and repository.format(path)
        }
        family = finder.family(pattern, files) if files else None
        if family and family.source not in taken:
            families.append(family)
            taken.update(files.values())
        elif files:
            orphans.append(Family(pattern, files))
    orphans = [family for family in orphans if not taken & {*family.files.values()}]
    # A page that only a translation has, in a folder whose source is known, mirrors nothing.
    known = {f.roots[1] for f in families if f.roots and repository.format(f.source) in PAGES}
    mirrors = _mirrors(repository, orphans, taken)
    families += (family for family in mirrors if family.roots and family.roots[1] not in known)
    return sorted(_without_strays(families), key=lambda family: family.pattern)


def _without_strays(families: Sequence[Family]) -> Iterator[Family]:
    """A lone catalog with an odd name, as `zh_TW.Big5` among `de` and `fr`, is no family."""
    usual = [(f.pattern.replace(SLOT, "*"), f.source) for f in families if len(f.files) > 1]
    for family in families:
        patterns = (pattern for pattern, source in usual if family.source in ("", source))
        if len(family.files) != 1 or not any(fnmatch(family.pattern, each) for each in patterns):
            yield family


class _Sources:
    """Finds a source beside its translations."""

    def __init__(self, repository: Repository, by_pattern: dict[str, dict[str, str]]) -> None:
        self._repository, self._lang = repository, repository.source
        self._templates = [path for path in repository.paths if path.endswith(".pot")]
        self._plainly_named = {
            _folder_above_slot(pattern)
            for pattern, files in by_pattern.items()
            if any(map(self._is_source_name, files))
        }

    def family(self, pattern: str, files: dict[str, str]) -> Family | None:
        repository = self._repository
        bilingual = repository.format(next(iter(files.values()))) in BILINGUAL
        named = [path for name, path in files.items() if self._is_source_name(name)]
        if not (named or bilingual or _folder_above_slot(pattern) in self._plainly_named):
            named = self._in_variants(files)
        others = {name: path for name, path in files.items() if path not in named}
        if pattern.endswith(".pot"):
            return None
        bare = [path for path in self._bare(pattern) if path in repository.paths]
        if (
            bare
            and named
            and (not repository.is_catalog(bare[0]) or repository.is_foreign(bare[0]))
        ):
            bare = []
        options = (*self._template(pattern, files), *bare, *sorted(named, key=len))
        source = next(filter(repository.has_text, options), "")
        if not (source or bilingual):
            source = self._by_keys(pattern, others)
        if not source and not (bilingual and any(map(repository.has_text, others.values()))):
            return None
        return Family(pattern, others, source, _roots(pattern, source))

    def _is_source_name(self, name: str) -> bool:
        lang = named_language(name)
        return bool(lang and in_full(lang) == in_full(self._lang))

    def _in_variants(self, files: dict[str, str]) -> list[str]:
        """Return `en-GB` or its like, for a project that has no plain `en`."""
        variants = (
            name
            for name in files
            if (lang := named_language(name)) and lang.code == self._lang.code
        )
        return [files[name] for name in sorted(variants, key=lambda name: "GB" not in name)[:1]]

    def _bare(self, pattern: str) -> Iterator[str]:
        """Yield the path without a name. A README may also stand above its translations."""
        bare = PurePosixPath(without_name(pattern))
        yield str(bare)
        if SLOT not in dirname(pattern) and bare.suffix == ".md" and bare.stem.isupper():
            yield from (str(folder / bare.name) for folder in bare.parent.parents)

    def _by_keys(self, pattern: str, files: dict[str, str]) -> str:
        """Return a sibling such as `templates/` or `default.json` that has these catalogs' keys."""
        repository, paths = self._repository, set(files.values())
        if len(paths) < _FEWEST_WITHOUT_SOURCE or not all(map(repository.is_catalog, paths)):
            return ""
        # A shorter name is the code of a language that we do not know.
        place = re.compile("(?:[^/]{4,}|src)".join(map(re.escape, pattern.split(SLOT))))
        others = [path for path in filter(place.fullmatch, repository.paths) if path not in paths]
        theirs = repository.ids(max(sorted(paths), key=getsize)) if others else set()
        best = max(
            others[:_MOST_NAMESAKES], key=lambda p: len(theirs & repository.ids(p)), default=""
        )
        alike = best and 2 * len(theirs & repository.ids(best)) > len(theirs)
        return best if alike and not repository.is_foreign(best) else ""

    def _template(self, pattern: str, files: dict[str, str]) -> list[str]:
        """Return the nearest template that has most of the messages of these catalogs, if any."""
        if not pattern.endswith(".po"):
            return []
        above, stem = _folder_above_slot(pattern), splitext(basename(pattern))[0]
        near = [
            path
            for path in self._templates
            if splitext(basename(path))[0] == stem or (SLOT in stem and path.startswith(above))
        ] or [
            path for path in self._templates if dirname(path) in (above[:-1], dirname(above[:-1]))
        ]
        near.sort(key=lambda path: (-_shared_end(path[:-1], pattern), _distance(path, pattern)))
        theirs = next(filter(None, map(self._repository.texts, files.values())), set())
        return [
            path
            for path in near[:5]
            if 3 * len(theirs & self._repository.texts(path)) >= len(theirs)
        ]


def _mirrors(repository: Repository, orphans: Sequence[Family], taken: set[str]) -> list[Family]:
    """Return the families of language folders that repeat a folder somewhere else."""
    namesakes = defaultdict[str, list[str]](list)
    for path in sorted(repository.paths.keys() - taken, key=lambda path: (path.count("/"), path)):
        namesakes[basename(path)].append(path)
    votes = defaultdict[Roots, list[Family]](list)
    for orphan in orphans:
        if not re.search(r"(?:^|/)\{\}/[^{]*$", orphan.pattern):
            continue
        for source in namesakes[basename(orphan.pattern)][:_MOST_NAMESAKES]:
            own_tree = source.startswith(_folder_above_slot(orphan.pattern) or "/")
            if repository.format(source) in PAGES and not (own_tree and any(readings(source))):
                roots = _without_shared_end(source, orphan.pattern)
                votes[roots].append(Family(orphan.pattern, orphan.files, source, roots))

    def likeness(roots: Roots) -> float:
        return len(votes[roots]) / (1 + _DISTANCE_COST * _distance(*roots))

    found: dict[str, Family] = {}
    chosen: list[Roots] = []
    for roots in sorted(votes, key=likeness, reverse=True):
        new = [family for family in votes[roots] if family.pattern not in found]
        there = sum(o.pattern.startswith(roots[1]) and o.pattern not in found for o in orphans)
        # Pages that were moved in the source still have their old places in a translation.
        moved = any(roots[0].startswith(folder) for folder, _ in chosen)
        if new and 3 * len(new) >= there and not moved:
            chosen.append(roots)
            found |= {family.pattern: family for family in new}
    return list(found.values())


def _roots(pattern: str, source: str) -> Roots | None:
    """Return the two folders below which a source's path and its translations' are the same."""
    rest = pattern.rpartition(SLOT)[2].partition("/")[2]
    if not (rest and source and f"/{source}".endswith(f"/{rest}")):
        return None
    return source.removesuffix(rest), pattern.removesuffix(rest)


def _without_shared_end(source: str, pattern: str) -> Roots:
    shared = _shared_end(source, pattern)
    first, second = ("".join(f"{p}/" for p in s.split("/")[:-shared]) for s in (source, pattern))
    return first, second


def _folder_above_slot(pattern: str) -> str:
    return re.sub(r"[^/]*$", "", pattern.partition(SLOT)[0])


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    return len(list(takewhile(lambda both: both[0] == both[1], zip(first, second, strict=False))))


def _shared_end(first: str, second: str) -> int:
    return _shared_start(first.split("/")[::-1], second.split("/")[::-1])


def _distance(first: str, second: str) -> int:
    """Return the number of folders on the way from one path to the other."""
    up, down = first.split("/")[:-1], second.split("/")[:-1]
    return len(up) + len(down) - 2 * _shared_start(up, down)
