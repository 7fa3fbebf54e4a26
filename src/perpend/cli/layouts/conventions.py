"""Where a first translation goes. With none to go by, that is a matter of each tool's custom."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from posixpath import basename, dirname, splitext

from perpend.cli.layouts.codes import SLOT, in_full, named_language, readings
from perpend.cli.layouts.entries import Entry, pages_in
from perpend.cli.layouts.repository import MIXED_USE, PAGES, Repository
from perpend.languages import Language
from perpend.system.storage import read_text

_BUNDLE = re.compile(r"(?i).*(?:messages?|labels|strings|bundle|texts|i18n|resources)")
_ANDROID_TEXTS = re.compile(r"(?<!donottranslate_)(?:strings|plurals)(?!.*(?:not|un).?trans)")
_DOCUSAURUS = {"docs": "docs/current", "blog": "blog"}


@dataclass(frozen=True)
class Site:
    """A folder of pages that a site generator builds. Folders are empty or end in a slash."""

    top: str
    pages: str
    translations: str = ""
    """The pattern of their folders, where the generator has one."""


def sites(repository: Repository) -> Iterator[Site]:
    for path in repository.all_paths:
        name, top = basename(path), path.removesuffix(basename(path))
        found = []
        if re.fullmatch(r"mkdocs\.ya?ml", name):
            named = re.search(r"(?m)^docs_dir: *[\"']?([^\s\"']+)", read_text(Path(path)))
            found = [Site(top, f"{Path(top, named[1] if named else 'docs').as_posix()}/")]
        elif re.fullmatch(r"(?:hugo|config)\.(?:toml|ya?ml|json)", name):
            top = top.removesuffix("config/_default/")
            found = [Site(top, f"{top}content/")]
        elif name.startswith("docusaurus.config."):
            plugins = f"{top}i18n/{SLOT}/docusaurus-plugin-content-"
            found = [Site(top, f"{top}{f}/", f"{plugins}{p}/") for f, p in _DOCUSAURUS.items()]
        yield from (site for site in found if _has_pages(repository, site.pages))


def suggest_entries(
    repository: Repository, found: Sequence[Entry], found_sites: Sequence[Site], theirs: set[str]
) -> Iterator[Entry]:
    """Yield the catalogs and pages that no entry covers. `theirs` are all translations."""
    catalogs = list(_catalogs(repository, found, theirs))
    translated = [*found, *(entry for entry in catalogs if entry.on_disk)]
    homes, folders = {_home(e) for e in translated}, {dirname(e.path) for e in translated}
    for entry in catalogs:
        beside = _home(entry) in homes
        # The folder of a site's source language may also hold its data.
        if (
            beside
            and repository.format(entry.path) in MIXED_USE
            and dirname(entry.path) not in folders
        ):
            continue
        # Android's other resources mostly hold keys, numbers and addresses.
        settings = repository.format(entry.path) == "android" and not _ANDROID_TEXTS.search(
            basename(entry.path)
        )
        yield replace(entry, optional=settings or (bool(translated) and not beside))
    covered = [entry.path.partition("*")[0] for entry in found if "*" in entry.path]
    plain_docs = not found_sites and _has_pages(repository, "docs/")
    for site in [Site("", "docs/")] if plain_docs else dict.fromkeys(found_sites):
        has_translations = any(path.startswith(site.pages) for path in theirs)
        if has_translations or any(
            site.pages.startswith(c) or c.startswith(site.pages) for c in covered
        ):
            continue
        alone = not translated and not (plain_docs and catalogs)
        wanted = alone or (not plain_docs and f"{site.top}i18n/" in homes)
        yield replace(_pages(repository, site), optional=not wanted)


def _catalogs(repository: Repository, found: Sequence[Entry], theirs: set[str]) -> Iterator[Entry]:
    patterns, outputs = [e.path.replace("**/", "") for e in found], {e.output for e in found}
    for path in repository.paths:
        if path in theirs or any(path == each or fnmatch(path, each) for each in patterns):
            continue
        if repository.format(path) == "xcstrings":
            yield Entry(path, path, _xcode_languages(path, repository.source))
            continue
        output = _output_for(repository, path, any_variant=not found)
        if output and output not in outputs and repository.has_text(path):
            if repository.is_data(path):
                continue
            outputs.add(output)
            yield Entry(path, output)


def _output_for(repository: Repository, path: str, *, any_variant: bool) -> str:
    """Return the pattern for a catalog's translations, or nothing if it is no source."""
    if not repository.is_catalog(path):
        return ""
    source = repository.source
    named = [(p, lang) for p, name in readings(path) if (lang := named_language(name))]
    # The shortest pattern has the whole name out: `en-GB`, and not `en`.
    own = min(
        (each for each in named if each[1].code == source.code),
        key=lambda each: len(each[0]),
        default=None,
    )
    (stem, suffix), format = splitext(path), repository.format(path)
    folder = path.removesuffix(basename(path))
    if suffix == ".pot":
        above = re.sub(r"(?:templates|pot|en)/(?:LC_MESSAGES/)?$", "", folder)
        flat = basename(dirname(path)) == "po"
        return f"{above}{SLOT}.po" if flat else f"{above}{SLOT}/LC_MESSAGES/{basename(stem)}.po"
    if own:
        return own[0] if any_variant or in_full(own[1]) == in_full(source) else ""
    if any(lang.locale and SLOT in "/".join(p.split("/")[-2:]) for p, lang in named):
        return ""
    if format == "android" and f"/{folder}".endswith("/values/"):
        return f"{folder[:-1]}-{SLOT}/{basename(path)}"
    if folder.endswith("Base.lproj/"):
        return path.replace("Base.lproj", f"{SLOT}.lproj")
    if format == "properties" and _BUNDLE.fullmatch(basename(stem)):
        if f"/{path}".endswith("/res/resources.properties"):  # Android's setting of its locale.
            return ""
        return f"{stem}_{SLOT}{suffix}"
    return f"{stem}.{SLOT}{suffix}" if format in ("resx", "xliff") else ""


def _pages(repository: Repository, site: Site) -> Entry:
    """A folder for each language, if the source has one, and else a language in each name."""
    folder, own = site.pages, f"{repository.source.code}/"
    folder += own if _has_pages(repository, folder + own) else ""
    if site.translations or f"/{folder}".endswith(f"/{own}"):
        theirs = site.translations or f"{folder.removesuffix(own)}{SLOT}/"
        return Entry(pages_in(repository, folder), f"{theirs}{{name}}", assets=True)
    return Entry(f"{folder}**/*.md", f"{folder}{{base}}.{SLOT}.md")


def _home(entry: Entry) -> str:
    """Return the folder in which its languages part."""
    return re.sub(r"[^/]*$", "", entry.output.partition("{")[0])


def _has_pages(repository: Repository, folder: str) -> bool:
    return any(repository.format(path) in PAGES[:2] for path in repository.under(folder))


def _xcode_languages(path: str, source: Language) -> dict[Language, str]:
    keys = re.findall(r'"([\w-]+)"\s*:\s*\{\s*"(?:stringUnit|variations)"', read_text(Path(path)))
    named = (named_language(key) for key in sorted(set(keys)))
    return {lang: lang.tag for lang in named if lang and lang.locale and lang != source}
