"""Finds the strings that a translation has in other plural forms than its source."""

import re
from collections.abc import Iterable

from rapidfuzz import fuzz

from perpend.formats.base import Document
from perpend.languages import Language

_FORMS = re.compile(r"(?:\[[^\[\]]*\])+$")
_ALIKE = 70


def key_of(id: str) -> str:
    """Return `oars` for the form `oars[one]`."""
    return _FORMS.sub("", id) if id.endswith("]") else id


def find_covered(catalog: Document, own: Iterable[str], language: Language) -> set[str]:
    """Return the ids that lack a text, because people wrote their string in other forms.

    A translation may give a plain string plural forms, or a plural one text. Those are among its
    `own` entries. In a language with no plural, an array of two forms may have one item.
    """
    keys = set(map(key_of, own))
    by_id = {each.id: each for each in catalog.segments}

    def is_spare_form(id: str) -> bool:
        path, _, index = id.rpartition(".")
        if index not in ("0", "1") or f"{path}.2" in by_id or len(language.plurals) > 1:
            return False
        other = by_id.get(f"{path}.{1 - int(index)}")
        return bool(other and other.existing and fuzz.ratio(other.shown, by_id[id].shown) >= _ALIKE)

    missing = (each.id for each in catalog.segments if each.existing is None)
    return {id for id in missing if key_of(id) in keys or is_spare_form(id)}
