"""Finds a glossary or memory that does not say which language its translations are in.

Such a file is read as whatever language is asked for, so it must never serve two.
"""

from contextlib import suppress
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.catalogs import po, xliff
from perpend.formats.catalogs.xliff import units as xliffunits
from perpend.languages import Language
from perpend.system.storage import read_bytes, reading
from perpend.terms.glossary import serves_one_language


def find_unnamed_pair(
    path: Path, *pairs: tuple[Language, Language]
) -> tuple[Language, Language] | None:
    """Return the first pair that the file would serve without naming its language.

    A file that cannot be read gives None: whoever loads it reports that.
    """
    suffix = path.suffix.lower()
    with suppress(InputError), reading(path):
        data = read_bytes(path)
        if suffix == ".po":
            return pairs[0] if po.read(data, Reading()).target_language is None else None
        if suffix in xliff.FORMAT.suffixes:
            units = xliffunits.parse(data).units.values()
            return pairs[0] if any(unit.target_language is None for unit in units) else None
        for pair in pairs:  # How a table reads depends on the pair.
            with suppress(InputError):
                if serves_one_language(path, data, *pair):
                    return pair
    return None


def how_to_name(path: Path, source: Language, target: Language) -> str:
    """Return the step that makes the file name its language, as the start of a sentence."""
    if path.suffix.lower() == ".po":
        return f"Give its header a line such as “Language: {target.tag}”"
    if path.suffix.lower() in xliff.FORMAT.suffixes:
        return f"Give it a target language, such as {target.tag}"
    return f"Give it a first row that names its columns, such as {source.tag},{target.tag}"
