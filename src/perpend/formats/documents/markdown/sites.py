"""Finds the site that a page belongs to, since its generator decides what Markdown it reads."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from perpend.errors import InputError
from perpend.system.storage import read_text

_DOCUSAURUS_PAGES = {"docs", "blog", "src", "i18n", "versioned_docs"}
_DOCS_DIR = re.compile(r"""^docs_dir:\s*["']?([^\s"']+)""", re.MULTILINE)
_PLAIN_ID = "{#%s}"


@dataclass(frozen=True)
class Site:
    heading_id: str = ""
    """How a heading is given an id, with `%s` for it. Empty if the site has no such syntax."""
    mdx: bool = False
    """It reads `.md` as MDX."""


NO_SITE = Site()


def site_of(page: Path | None) -> Site:
    """Return the nearest site above the page, within its repository."""
    page = page and page.resolve()
    for folder in page.parents if page else ():
        if page and (site := _site_in(folder, page)):
            return site
        if (folder / ".git").exists():
            break
    return NO_SITE


def _site_in(folder: Path, page: Path) -> Site | None:
    top = page.relative_to(folder).parts[0]
    for home in (folder, folder / "website") if top == "docs" else (folder,):
        for config in _existing_files(home, "docusaurus.config", ".js .ts .mjs .cjs .mts"):
            text = _text(config)
            if top in _DOCUSAURUS_PAGES or re.search(
                rf"""path:\s*["'][./]*{re.escape(top)}\b""", text
            ):
                return Site(_PLAIN_ID, not re.search(r"""format:\s*["'](?:detect|md)["']""", text))
    for config in _existing_files(folder, "mkdocs", ".yml .yaml"):
        text = re.sub(r"(?m)(?:^|\s)#.*", "", _text(config))
        docs = _DOCS_DIR.search(text)
        if page.is_relative_to((folder / (docs[1] if docs else "docs")).resolve()):
            has_ids = re.search(
                r"\battr_list\b|(?:- |markdown\.extensions\.|pymdownx\.)extra\b", text
            )
            # To the macros plugin, `{#` opens a comment.
            return Site("" if not has_ids else "{ #%s }" if "macros" in text else _PLAIN_ID)
    hugo = top == "content" and _existing_files(folder, "hugo", ".toml .yaml .json")
    mdbook = top == "src" and _existing_files(folder, "book", ".toml")
    return Site(_PLAIN_ID) if hugo or mdbook or (folder / ".vitepress").is_dir() else None


def _existing_files(folder: Path, stem: str, suffixes: str) -> list[Path]:
    return [path for suffix in suffixes.split() if (path := folder / (stem + suffix)).is_file()]


def _text(config: Path) -> str:
    with suppress(InputError):
        return read_text(config)
    return ""
