"""Finds a glossary or memory that does not say which language its translations are in.

Such a file is read as whatever language is asked for, so it must never serve two.
"""

from pathlib import Path

from perpend.errors import InputError
from perpend.formats.base import Reading
from perpend.formats.catalogs import po
from perpend.formats.catalogs.xliff import units as xliffunits
from perpend.languages import Language
from perpend.system.storage import read_bytes, reading
from perpend.terms.entries import XLIFF_SUFFIXES
from perpend.terms.glossary import serves_one_language


def names_no_language(path: Path, source: Language, target: Language) -> bool:
    """Return False for a file that cannot be read: whoever loads it reports that."""
    suffix = path.suffix.lower()
    try:
        with reading(path):
            data = read_bytes(path)
            if suffix == ".po":
                return po.read(data, Reading()).target_language is None
            if suffix in XLIFF_SUFFIXES:
                units = xliffunits.parse(data).units.values()
                return any(unit.target_language is None for unit in units)
            return serves_one_language(path, data, source, target)
    except InputError:
        return False


def how_to_name(path: Path, source: Language, target: Language) -> str:
    """Return the step that makes the file name its language, as the start of a sentence."""
    if path.suffix.lower() == ".po":
        return f"Give its header a line such as “Language: {target.tag}”"
    if path.suffix.lower() in XLIFF_SUFFIXES:
        return f"Give it a target language, such as {target.tag}"
    return f"Give it a first row that names its columns, such as {source.tag},{target.tag}"
