"""Sums up families of files as the entries of a project file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from filecmp import cmp
from pathlib import Path
from posixpath import commonpath, dirname, splitext

from perpend.cli.layouts.codes import SLOT, named_country, named_language
from perpend.cli.layouts.families import Family, Roots
from perpend.cli.layouts.repository import MIXED_USE, PAGES, Repository
from perpend.formats.registry import is_asset
from perpend.languages import Language

_Names = dict[Language, str]
_PAGE_SUFFIXES = (".md", ".mdx")
_BESIDE_SOURCE = re.compile(r"(.+)\.([a-z]{2}(?:[-_]\w{2,4})?)\.md")
_FEW_PAGES, _MANY_PAGES = 3, 20


@dataclass
class Entry:
    """An entry of `files`."""

    path: str
    output: str
    """With `SLOT` for a language's name."""
    on_disk: _Names = field(default_factory=dict)
    """The languages that are there, with their names in paths."""
    own_sources: bool = False
    """Each language's catalog is its own source. `path` can start a new one, unless it is empty."""
    exclude: tuple[str, ...] = ()
    assets: bool = False
    optional: bool = False
    """It is not translated yet though other files are, and so is only suggested."""


def entries_for(
    repository: Repository, families: Sequence[Family], sites: Sequence[str]
) -> list[Entry]:
    """Return the entries that cover these families. `sites` are folders with a site's pages."""
    groups = defaultdict[tuple[object, ...], list[Family]](list)
    for family in families:
        suffix = splitext(family.source)[1]
        suffix = ".md" if suffix in _PAGE_SUFFIXES else suffix
        if family.roots:
            groups[family.roots, suffix].append(family)
        elif _is_dotted_page(repository, family):
            site = next(filter(family.source.startswith, sites), None)
            groups[site or family.source.partition("/")[0], suffix].append(family)
        else:
            groups[family.pattern,].append(family)
    entries: list[Entry] = []
    for (place, *_), group in groups.items():
        names = _languages(repository, group)
        if not _is_meant(repository, group, names, in_site=place in sites):
            continue
        if not group[0].source:
            entries.append(_own_sources(repository, group[0], names))
        elif group[0].roots:
            entries += _folder_entries(repository, group, group[0].roots, names)
        elif _is_dotted_page(repository, group[0]):
            entries += _side_by_side_entries(
                repository, group, str(place) if place in sites else "", names
            )
        else:
            entries += _entry_for_each(group, names)
    return entries


def pages_in(repository: Repository, folder: str) -> str:
    """Return the pattern for the Markdown pages in a folder."""
    mdx = any(path.endswith(".mdx") for path in repository.under(folder))
    return f"{folder}**/*.md*" if mdx else f"{folder}**/*.md"


def _is_dotted_page(repository: Repository, family: Family) -> bool:
    """Whether it is as `guide.md` or `guide.en.md` is to `guide.de.md`."""
    stem, suffix = splitext(family.source)
    dotted = f"{stem.removesuffix(f'.{repository.source.tag}')}.{SLOT}{suffix}"
    return family.pattern == dotted and suffix == ".md"


def _languages(repository: Repository, group: Sequence[Family]) -> _Names:
    """Return the languages of a group. Of two names for one, that with more text wins."""
    files = defaultdict[str, list[str]](list)
    for family in group:
        for name, path in family.files.items():
            files[name].append(path)
    sizes = Counter({name: sum(Path(p).stat().st_size for p in own) for name, own in files.items()})
    found: _Names = {}
    for name, _ in sizes.most_common():
        if lang := _language(repository, group[0], name, files[name]):
            found.setdefault(lang, name)
    return dict(sorted(found.items(), key=lambda pair: pair[0].tag))


def _language(
    repository: Repository, family: Family, name: str, paths: list[str]
) -> Language | None:
    lang, country, source = named_language(name), named_country(name), repository.source
    # `kr` is Kanuri and `br` Breton, but people also write them for Korean and Portuguese.
    differs = country and country.code not in (source.code, lang and lang.code)
    if country and differs and repository.is_in(paths[0], country):
        return country
    if not lang or family.named:
        return lang
    # `docs/it/` and `setup-os.md` may be about something, and not in a language.
    inside = family.roots and family.roots[1].startswith(family.roots[0] or "/")
    if inside and not repository.is_catalog(paths[0]):
        return lang if repository.reads_as(paths, lang, source) else None
    return lang if lang.locale else None


def _is_meant(
    repository: Repository, group: Sequence[Family], names: _Names, *, in_site: bool
) -> bool:
    """Whether the files are translations, and not settings or pages that only look so by name."""
    first = group[0]
    if not names or (not first.named and repository.is_foreign(first.source)):
        return False
    if first.source and repository.is_data(first.source):
        return False
    only_for_translation = repository.format(first.source) not in MIXED_USE
    if not first.source or (repository.is_catalog(first.source) and only_for_translation):
        return True
    files = [(f, lang, f.files[n]) for f in group for lang, n in names.items() if n in f.files]
    if first.named:
        return not all(
            _is_copy(repository, f.source, path, many=len(names) > 2) for f, _, path in files
        )
    if in_site:  # A site's generator takes `a.fr.md` for French, whatever it holds.
        return True
    largest = sorted(files, key=lambda each: -Path(each[2]).stat().st_size)[:5]
    return any(repository.reads_as([path], lang, repository.source) for _, lang, path in largest)


def _is_copy(repository: Repository, source: str, path: str, *, many: bool) -> bool:
    """Return whether `path` only repeats its source."""
    # Where `many` languages all repeat the source's words, those are settings such as `long`.
    if cmp(source, path):
        return True
    theirs = repository.texts(path) if many and repository.is_catalog(path) else set()
    return bool(theirs) and len(theirs - repository.texts(source)) < 0.2 * len(theirs)


def _entry_for_each(group: Sequence[Family], names: _Names) -> Iterator[Entry]:
    for family in group:
        if own := {lang: name for lang, name in names.items() if name in family.files}:
            yield Entry(family.source, family.pattern, own)


def _folder_entries(
    repository: Repository, group: Sequence[Family], roots: Roots, names: _Names
) -> Iterator[Entry]:
    """Yield a pattern for all of a folder's files of one kind, where they are all meant."""
    folder, theirs = roots
    translated = [theirs.replace(SLOT, name) for name in names.values()]
    suffix = splitext(group[0].source)[1]
    suffixes = _PAGE_SUFFIXES if suffix in _PAGE_SUFFIXES else (suffix,)
    sources = [
        path
        for path in repository.under(folder)
        if path.endswith(suffixes) and not path.startswith(tuple(translated))
    ]
    pages = repository.format(group[0].source) in PAGES
    done = sum(bool(family.files) for family in group)
    # Android's and Xcode's folders hold catalogs of all kinds, and a repository's top all pages.
    whole = (pages and folder) or (len(sources) > 1 and 2 * done > len(sources))
    if not (whole and sources) or repository.format(group[0].source) == "android":
        yield from _entry_for_each(group, names)
        return
    inner = _folder_of(sources).removeprefix(folder)
    start = folder + inner
    path = pages_in(repository, start) if suffix in _PAGE_SUFFIXES else f"{start}**/*{suffix}"
    home = theirs.partition(SLOT)[0]
    # In `lang/de/` the whole of `lang/` holds translations, also those of later languages.
    apart = [home] if home.endswith("/") and home != start else translated
    exclude = tuple(f"/{t.removeprefix(start)}" for t in apart if t.startswith(start))
    exclude += _linked_pages(repository, start, [t + inner for t in translated])
    if pages:
        exclude += _folders_left_alone(start, sources, group, names)
        # The top of a repository also holds notes to its developers, which are no part of a site.
        untouched = sorted(set(sources) - {family.source for family in group if family.files})
        exclude += tuple(f"/{p}" for p in untouched if "/" not in p and Path(p).stem.isupper())
    assets = pages and _copies_assets(repository, start, [t + inner for t in translated], done)
    yield Entry(path, f"{theirs}{inner}{{name}}", names, exclude=exclude, assets=bool(assets))


def _linked_pages(repository: Repository, start: str, translated: list[str]) -> tuple[str, ...]:
    """Return the files that are links to others, in the source's folder or in a translation's."""
    folders = [*translated, start]
    names = (
        next(link.removeprefix(folder) for folder in folders if link.startswith(folder))
        for link in sorted(repository.links)
        if link.startswith(tuple(folders)) and not is_asset(Path(link))
    )
    return tuple(dict.fromkeys(f"/{name}" for name in names))


def _folders_left_alone(
    start: str, sources: Sequence[str], group: Sequence[Family], names: _Names
) -> tuple[str, ...]:
    """Return the subfolders that several languages all leave out, as they do an API reference."""
    done = {family.source for family in group if family.files}
    folders = defaultdict[str, list[str]](list)
    for path in sources:
        top, slash, _ = path.removeprefix(start).partition("/")
        folders[top if slash else ""].append(path)
    left = {
        name: len(paths)
        for name, paths in folders.items()
        if name and len(paths) >= _MANY_PAGES and done.isdisjoint(paths)
    }
    rest_is_done = len(done) > 0.9 * (len(sources) - sum(left.values()))
    return tuple(f"/{name}/" for name in left) if rest_is_done and len(names) > 2 else ()


def _copies_assets(repository: Repository, folder: str, translated: list[str], pages: int) -> bool:
    """Return whether the translations of a folder want copies of its pictures."""
    # Some sites take a language's pictures from the source's folder.
    assets = [
        path.removeprefix(folder)
        for path in repository.all_paths
        if path.startswith(folder)
        and not (path.startswith(tuple(translated)) or path in repository.paths)
    ]
    copied = Counter(each for each in translated for name in assets if Path(each + name).exists())
    most_have = 2 * sum(2 * count > len(assets) for count in copied.values()) > len(translated)
    return bool(folder) and (pages < _FEW_PAGES or most_have)


def _side_by_side_entries(
    repository: Repository, group: Sequence[Family], site: str, names: _Names
) -> Iterator[Entry]:
    """Yield a pattern for a folder whose pages have their translations beside them."""
    folder = site or _folder_of([family.source for family in group])
    # A page beside its source is a translation, also under a name that tells no language.
    beside = (_BESIDE_SOURCE.fullmatch(path) for path in repository.under(folder))
    others = [found[2] for found in beside if found and f"{found[1]}.md" in repository.paths]
    own = repository.source.code
    endings = tuple({f".{name}.md": None for name in (*names.values(), *others) if name != own})
    pages = [p for p in repository.under(folder) if p.endswith(".md") and not p.endswith(endings)]
    done = sum(bool(family.files) for family in group)
    if not site and not (folder and done > 1 and 3 * done >= len(pages)):
        yield from _entry_for_each(group, names)
        return
    exclude = tuple(f"*{each}" for each in endings)
    yield Entry(f"{folder}**/*.md", f"{folder}{{base}}.{SLOT}.md", names, exclude=exclude)


def _own_sources(repository: Repository, family: Family, names: _Names) -> Entry:
    """Return the entry for catalogs that hold their own source text."""
    # Django and Qt keep no template. A catalog can serve as one, if it declares its language.

    def can_start_another(path: str) -> bool:
        catalog = repository.document(path)
        if not (catalog and catalog.segments):
            return False
        return bool(catalog.target_language) or not any(s.existing for s in catalog.segments)

    usable = filter(can_start_another, (family.files[name] for name in names.values()))
    return Entry(next(usable, ""), family.pattern, names, own_sources=True)


def _folder_of(paths: Sequence[str]) -> str:
    folder = commonpath([dirname(path) for path in paths])
    return folder and f"{folder}/"
