"""A repository's files, and what their contents tell."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Document, Reading
from perpend.formats.registry import is_asset, load_format
from perpend.languages import Language, language_odds
from perpend.sync.sources import known_format, walk
from perpend.system.storage import read_bytes

PAGES = ("markdown", "mdx", "rst")
BILINGUAL = ("po", "qt", "xliff")
MIXED_USE = ("json", "yaml")
"""The formats of catalogs that also serve for settings and data."""

_NOT_OURS = ("vendor", "Pods", "site-packages", "third_party", "bower_components", "obj")
_TESTS = ("test", "tests", "fixtures", "testdata", "__tests__", "__fixtures__", "androidTest")
_EXAMPLES = ("example", "examples", "samples")
_SAMPLE_CHARACTERS = 3000
_SAMPLE_FILES = 5
_ENOUGH_TO_TELL = 200
_LONGEST_LINE = 2000


class Repository:
    """The current folder, less what is hidden, ignored, a link, a test's or another project's."""

    def __init__(self, source: Language) -> None:
        self.source = source
        unwanted = [f"{name}/" for name in (*_NOT_OURS, *_TESTS)]
        unwanted += (f"/{name}/" for name in _EXAMPLES)
        files = [path for path, why in walk(Path(), unwanted) if not why]
        self.links = {path.as_posix() for path in files if path.is_symlink()}
        self.all_paths = [path for path in map(Path.as_posix, files) if path not in self.links]
        self.paths = dict.fromkeys(
            path for path in self.all_paths if not (is_asset(Path(path)) or re.search("[{}]", path))
        )
        """Those with the suffix of a format, in order."""
        self._formats: dict[str, str | None] = {}
        self._documents: dict[str, Document | None] = {}

    def format(self, path: str) -> str | None:
        """Return the format of a catalog or a document of text. None for any other path."""
        if path not in self._formats:
            name = known_format(Path(path)) if path in self.paths else None
            format = load_format(name)[1] if name else None
            wanted = format and format.kind in ("catalog", "document") and not format.binary
            self._formats[path] = name if wanted else None
        return self._formats[path]

    def is_catalog(self, path: str) -> bool:
        name = self.format(path)
        return bool(name and load_format(name)[1].kind == "catalog")

    def document(self, path: str) -> Document | None:
        """Return the file as it reads by itself, or None if it cannot be read."""
        if path not in self._documents:
            self._documents[path] = None
            with suppress(InputError):
                if name := self.format(path):
                    read = load_format(name)[1].read
                    self._documents[path] = read(read_bytes(Path(path)), Reading())
        return self._documents[path]

    def has_text(self, path: str) -> bool:
        """Return whether a file has words to translate. Any page is taken to have some."""
        if self.format(path) in PAGES:
            return True
        document = self.document(path)
        return bool(document and any(each.has_words for each in document.segments))

    def is_data(self, path: str) -> bool:
        """Whether a file is minified or a list of words, and so no text that people translate."""
        lines = read_bytes(Path(path)).strip().splitlines()
        if self.format(path) == "text":
            entries = [words for line in lines if (words := re.split(rb"[|#]", line)[0].split())]
            return sum(len(words) == 1 for words in entries) > max(0.8 * len(entries), 10)
        return len(lines) == 1 and len(lines[0]) > _LONGEST_LINE

    def texts(self, path: str) -> set[str]:
        document = self.document(path)
        return {segment.shown for segment in document.segments} if document else set()

    def ids(self, path: str) -> set[str]:
        document = self.document(path)
        return {segment.id for segment in document.segments} if document else set()

    def reads_as(self, paths: Iterable[str], lang: Language, rather_than: Language) -> bool:
        """Whether one of the first few files is likelier to be in `lang`."""
        samples = filter(None, map(self._prose, islice(paths, _SAMPLE_FILES)))
        odds = map(language_odds, samples)
        return any(each.get(lang.code, 0) > each.get(rather_than.code, 0) for each in odds)

    def is_in(self, path: str, lang: Language) -> bool:
        """Whether a file is likelier to be in `lang` than in any other language."""
        prose = self._prose(path)
        return bool(prose) and next(iter(language_odds(prose))) == lang.code

    def is_foreign(self, path: str) -> bool:
        """Whether a file is surely not in the source language."""
        prose = self._prose(path)
        if len(prose) < _ENOUGH_TO_TELL or (self.source.code == "en" and prose.isascii()):
            return False
        letters = [each for each in prose if each.isalpha()]
        # Some names in other scripts, as in a list of languages, sway the detector.
        if self.source.code == "en" and sum(map(str.isascii, letters)) > 0.98 * len(letters):
            return False
        return language_odds(prose).get(self.source.code, 1) < 1e-6

    def under(self, folder: str) -> list[str]:
        """Return the paths of known formats in a folder, which is empty or ends in a slash."""
        return [path for path in self.paths if path.startswith(folder) and self.format(path)]

    def _prose(self, path: str) -> str:
        document = self.document(path)
        texts = ((each.existing or each).prose for each in document.segments) if document else ()
        return " ".join(islice(texts, 300))[:_SAMPLE_CHARACTERS].strip()
