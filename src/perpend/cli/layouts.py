"""Finds a repository's catalogs and docs by the layouts that its frameworks use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.registry import load_format
from perpend.languages import Language, find_language
from perpend.storage import read_bytes, read_text
from perpend.sync.naming import spellings
from perpend.sync.sources import known_format, walk

_TAG = r"(?:b\+[\w+]+|[a-z]{2,3}(?:[-_][A-Za-z0-9]{2,4}){0,2}(?:@[a-z]+)?)"
_NOT_OURS = ["vendor/", "Pods/", "site-packages/", "third_party/", "bower_components/", "obj/"]
_TESTS = ["test/", "tests/", "fixtures/", "testdata/", "__tests__/", "androidTest/"]
_BUNDLE = re.compile(r"(?i).*(?:messages?|labels|strings|bundle|texts|i18n|resources)")
_BILINGUAL = ("po", "qt", "xliff")
_PAGES = ("markdown", "mdx")


@dataclass
class Entry:
    """An entry of `files`."""

    kind: str
    path: str
    output: str
    on_disk: dict[Language, str] = field(default_factory=dict)
    """The languages that are there, with their names in paths."""
    only: Language | None = None
    """For a catalog that holds its own source: its language."""
    but: bool = False
    """It is a template for the languages that are not `on_disk`."""
    exclude: tuple[str, ...] = ()
    assets: bool = False
    optional: bool = False


class Repository:
    """The current folder, less what is hidden, ignored, a test's or another project's."""

    def __init__(self, source: Language) -> None:
        self.source = source
        files = (path for path, why in walk(Path(), [*_NOT_OURS, *_TESTS]) if not why)
        self.paths = [path.as_posix() for path in files]
        self.formats = {path: name for path in self.paths if (name := known_format(Path(path)))}

    def entries(self) -> list[Entry]:
        catalogs = [p for p, name in self.formats.items() if load_format(name)[1].kind == "catalog"]
        found: dict[str, Entry] = {}
        # A template, or a file with no language in its name, comes before one in the source's.
        for entry in (
            *filter(None, map(self._base, catalogs)),
            *filter(None, map(self._named, catalogs)),
        ):
            found.setdefault(_generic(entry.output), entry)
        own = list(self._own_sources(catalogs, set(found)))
        docs = list(self._docs())
        if not docs and self._has_pages("docs"):
            docs = [self._pages("Docs", "docs")]
            docs[0].optional = bool(found or own)
        return [*found.values(), *own, *docs]

    def _entry(self, kind: str, path: str, output: str) -> Entry:
        """`output` names a language as `{lang}` or `{locale}`, whichever the files agree with."""
        on_disk = self._languages(output)
        for field_name, other in (("lang", "locale"), ("locale", "lang")):
            fits = [
                sum(spellings(lang)[each] == name for lang, name in on_disk.items())
                for each in (field_name, other)
            ]
            if f"{{{field_name}}}" in output and fits[1] > fits[0]:
                return Entry(
                    kind, path, output.replace(f"{{{field_name}}}", f"{{{other}}}"), on_disk
                )
        return Entry(kind, path, output, on_disk)

    def _languages(self, output: str) -> dict[Language, str]:
        head, *rest = map(re.escape, re.split(r"\{(?:lang|locale|android)\}", output))
        pattern = re.sub(r"\\\{\w+\\\}", ".+", f"{head}({_TAG})" + r"\1".join(rest))
        names = (found[1] for found in map(re.compile(pattern).fullmatch, self.paths) if found)
        known = ((_language(name), name) for name in dict.fromkeys(names))
        return {lang: name for lang, name in known if lang and not self._is_source(lang)}

    def _is_source(self, lang: Language) -> bool:
        return (
            lang
            in (self.source, Language(self.source.code), Language("en", region="US"))[
                : 2 + (self.source.code == "en")
            ]
        )

    def _base(self, name: str) -> Entry | None:
        """A source that has no language in its path."""
        path, format = Path(name), self.formats[name]
        folder = path.parent.as_posix().removeprefix(".") + "/" * (path.parent != Path())
        stem, suffix = path.stem, path.suffix
        if format == "xcstrings":
            return Entry("Xcode string catalog", name, name, _xcode_languages(path, self.source))
        if format == "android" and path.parent.name == "values" and _has_segments(path, format):
            return self._entry("Android", name, f"{folder[:-1]}-{{android}}/{path.name}")
        if path.parent.name == "Base.lproj":
            return self._entry("Xcode", name, name.replace("Base.lproj", "{lang}.lproj"))
        if suffix == ".pot":
            above = re.sub(r"(?:templates|pot|en)/(?:LC_MESSAGES/)?$", "", folder)
            outputs = [f"{above}{{locale}}/LC_MESSAGES/{stem}.po", f"{above}{{locale}}.po"]
            outputs += f"{above}{{locale}}/{stem}.po", f"{folder}{stem}-{{locale}}.po"
            if path.parent.name == "po":
                outputs.insert(0, outputs.pop(1))
            return self._entry("gettext", name, next(filter(self._languages, outputs), outputs[0]))
        if list(_tags(name)):
            return None
        if format == "resx" and _has_segments(path, format):
            return self._entry(".NET", name, f"{folder}{stem}.{{lang}}{suffix}")
        if format == "properties":
            entry = self._entry("Java", name, f"{folder}{stem}_{{locale}}{suffix}")
            return entry if entry.on_disk or _BUNDLE.fullmatch(stem) else None
        if format == "xliff":
            return self._entry("XLIFF", name, f"{folder}{stem}.{{lang}}{suffix}")
        return None

    def _named(self, name: str) -> Entry | None:
        """A source whose path names the source language."""
        format = self.formats[name]
        for lang, output in _tags(name):
            if lang.code == self.source.code and (self._is_source(lang) or not self._plain(output)):
                return self._entry(_kind(name, format), name, output)
        return None

    def _plain(self, output: str) -> bool:
        """Whether there is a file in the source's very language, so that `en-GB` is a target."""
        names = (self.source.tag, self.source.code, "en-US", "en_US")
        return any(re.sub(r"\{\w+\}", name, output) in self.formats for name in names)

    def _own_sources(self, catalogs: list[str], taken: set[str]) -> Iterator[Entry]:
        """Django and Qt keep no template: each language's catalog holds the sources too."""
        for name in (each for each in catalogs if self.formats[each] in _BILINGUAL):
            lang, output = next(_tags(name), (None, ""))
            if lang and _generic(output) not in taken:
                taken.add(_generic(output))
                whole = self._entry(_kind(name, self.formats[name]), name, output)
                files = {each: re.sub(r"\{\w+\}", n, output) for each, n in whole.on_disk.items()}
                yield from (Entry(whole.kind, f, f, {each: ""}, each) for each, f in files.items())
                usable = (f for f in files.values() if _is_template(Path(f), self.formats[name]))
                whole.path, whole.but = next(usable, ""), True
                yield whole

    def _docs(self) -> Iterator[Entry]:
        for name in self.paths:
            path = Path(name)
            if re.fullmatch(r"mkdocs\.ya?ml", path.name):
                named = re.search(r"(?m)^docs_dir: *[\"']?([^\s\"']+)", read_text(path))
                kind, folders = "MkDocs", [named[1] if named else "docs"]
            elif re.fullmatch(r"(?:hugo|config)\.(?:toml|ya?ml|json)", path.name):
                kind, folders = "Hugo", ["content"]
                path = Path(name.replace("config/_default/", ""))
            elif path.name.startswith("docusaurus.config."):
                kind, folders = "Docusaurus", ["docs", "blog"]
            else:
                continue
            for folder in (each for each in folders if self._has_pages(path.parent / each)):
                if kind == "Docusaurus":
                    plugin = "docs/current" if folder == "docs" else "blog"
                    tree = path.parent / f"i18n/{{lang}}/docusaurus-plugin-content-{plugin}"
                    yield self._tree(kind, path.parent / folder, tree, assets=True)
                else:
                    yield self._pages(kind, path.parent / folder)

    def _has_pages(self, folder: str | Path) -> bool:
        start = f"{Path(folder).as_posix()}/"
        return any(p.startswith(start) and name in _PAGES for p, name in self.formats.items())

    def _pages(self, kind: str, where: str | Path) -> Entry:
        """A folder for each language, if there are any, and else a language in each file's name."""
        folder = Path(where)
        if folder.name == self.source.code:
            return self._tree(kind, folder, folder.with_name("{lang}"), assets=True)
        if self._has_pages(folder / self.source.code):
            return self._tree(kind, folder / self.source.code, folder / "{lang}", assets=True)
        tree = self._tree(kind, folder, folder / "{lang}", assets=True)
        if any(len(name.replace("_", "-").split("-")[0]) == 2 for name in tree.on_disk.values()):
            tree.exclude = tuple(f"/{name}/" for name in tree.on_disk.values())
            return tree
        entry = self._entry(
            kind, f"{folder.as_posix()}/**/*.md", f"{folder.as_posix()}/{{base}}.{{lang}}.md"
        )
        entry.exclude = tuple(f"*.{name}.md" for name in entry.on_disk.values())
        return entry

    def _tree(self, kind: str, folder: Path, tree: Path, *, assets: bool) -> Entry:
        start = f"{folder.as_posix()}/"
        mdx = any(path.startswith(start) and name == "mdx" for path, name in self.formats.items())
        entry = self._entry(kind, f"{start}**/*.md{'*' * mdx}", f"{tree.as_posix()}/{{name}}")
        entry.assets = assets
        return entry


def _language(name: str) -> Language | None:
    """`api`, `app` and `new` are language codes too, but far likelier to be words."""
    lang = find_language(name)
    spelled = lang and (len(re.split(r"[-_@]", name)[0]) == 2 or name.startswith((lang.code, "b+")))
    return lang if lang and lang.locale and spelled else None


def _tags(path: str) -> Iterator[tuple[Language, str]]:
    """The language at the end of its name, then a folder's, each with the path as a pattern."""
    places = (
        rf"(?:^|(?<=/)|(?<=/values-))({_TAG})(?=(?:\.lproj)?/)",
        rf"(?:^|(?<=[/._-]))({_TAG})(?=\.\w+$)",
    )
    for pattern in reversed(places):
        found = [m for at in range(len(path)) if (m := re.compile(pattern).match(path, at))]
        for each in found[:: -1 if pattern is places[0] else 1]:
            if lang := _language(each[1]):
                underscored = (
                    path.endswith((".po", ".arb", ".properties", ".ts")) or "_locales/" in path
                )
                name = "android" if "/values-" in path else "locale" if underscored else "lang"
                yield lang, f"{path[: each.start()]}{{{name}}}{path[each.end() :]}"
                break


def _generic(output: str) -> str:
    return re.sub(r"\{(?:locale|android)\}", "{lang}", output)


def _kind(path: str, format: str) -> str:
    names = {"po": "gettext", "qt": "Qt", "arb": "Flutter", "strings": "Xcode", "resx": ".NET"}
    names |= {
        "stringsdict": "Xcode",
        "properties": "Java",
        "android": "Android",
        "fluent": "Fluent",
    }
    return "Rails" if "config/locales/" in path else names.get(format, format.upper())


def _has_segments(path: Path, format: str) -> bool:
    try:
        return bool(load_format(format)[1].read(read_bytes(path), Reading()).segments)
    except InputError:
        return False


def _is_template(path: Path, format: str) -> bool:
    """Translations whose language is not declared would be taken for the new one's."""
    try:
        catalog = load_format(format)[1].read(read_bytes(path), Reading())
    except InputError:
        return False
    return bool(catalog.target_language) or not any(each.existing for each in catalog.segments)


def _xcode_languages(path: Path, source: Language) -> dict[Language, str]:
    keys = set(re.findall(rf'"({_TAG})"\s*:\s*\{{\s*"(?:stringUnit|variations)"', read_text(path)))
    return {
        lang: lang.tag
        for key in sorted(keys)
        if (lang := _language(key)) not in (None, source) and lang
    }
