"""An access key, as in Fluent's `.accesskey = S`, is a letter of its label in any language."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from perpend.formats.base import Document, Reading, Texts, splice
from perpend.formats.catalogs.common.keyed import Catalog, KeyedValue, read_keyed
from perpend.formats.core.spans import Edit
from perpend.masks import Masked

_ACCESS_KEY = re.compile(r"(?P<stem>.*?)(?P<joint>[._-]?)access-?key", re.IGNORECASE)
_LABELS = ("label", "Label", "value", "", "title", "aria-label", "placeholder")


def read_with_access_keys(
    source: Catalog, reading: Reading, parse: Callable[[bytes], Catalog]
) -> Document:
    """Return the catalog's document, whose merge also updates access keys.

    No model sees an access key. It is chosen when its label is written, if it no longer fits.
    """
    keys = list(_access_keys(source))
    for key, _ in keys:
        key.translatable = False
    document = read_keyed(source, reading, parse)

    def merge(texts: Texts) -> bytes:
        data, written = document.merge(texts), {id.partition("[")[0] for id in texts}
        catalog = parse(data)
        edits = [
            edit
            for key, label in _access_keys(catalog)
            if label and label.key in written
            for edit in _choose_letter(key, label)
        ]
        return catalog.encode(splice(catalog.text, edits)) if edits else data

    return replace(document, merge=merge) if keys else document


def _access_keys(catalog: Catalog) -> Iterator[tuple[KeyedValue, KeyedValue | None]]:
    """Yield each access key, and its label."""
    entries = {each.key: each for each in catalog.entries if isinstance(each, KeyedValue)}
    for name, entry in entries.items():
        if (found := _ACCESS_KEY.fullmatch(name)) and len(_text(entry)) == 1:
            stem, joint = found["stem"], found["joint"]
            names = (f"{stem}{joint}{label}" if label else stem for label in _LABELS)
            yield entry, next((entries[each] for each in names if each in entries), None)


def _text(entry: KeyedValue) -> str:
    masked = entry.message.flat if entry.message else entry.masked
    return masked.prose.strip() if masked else ""


def _choose_letter(key: KeyedValue, label: KeyedValue) -> Iterator[Edit]:
    """Yield the edit that makes the key a letter of its label, if it is none.

    A script that is typed through an input method keeps the key, which programs then append.
    """
    letters = [sign for sign in _text(label) if sign.isalpha() and sign < "\u0900"]
    old = _text(key)
    if letters and old not in letters:
        same = [sign for sign in letters if sign.lower() == old.lower()]
        easy_to_type = [sign for sign in letters if sign.isascii()] if old.isascii() else []
        is_latin = letters[0] < "\u0370"
        yield *key.span, key.write(Masked((same or (is_latin and easy_to_type) or letters)[0]))
