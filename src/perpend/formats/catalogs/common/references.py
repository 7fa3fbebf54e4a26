"""Strings of a JSON or YAML file that name something for a program, and are no text."""

import re

_FILE = re.compile(
    r"(?:\.{1,2}/[\w./#-]+|[\w./-]+\.(?:mdx?|rst|html?|ipynb|pdf|png|jpe?g|gif|svg|webp)(?:#\S*)?)"
)
_NAMING_KEY = re.compile(
    r"(?:^|\.)\d+\.(?:[\w-]+\.)*"
    r"(?:local|file|path|href|url|link|to|src|slug|id|uid|ref|key|icon|type|glob|permalink)$"
)
_NAME = re.compile(r"(?![A-Z][A-Za-z]*$)[A-Za-z\d_./#*:-]+")


def is_reference(key: str, value: str) -> bool:
    """Whether a value is a file's path, or the path or id of an item as in a table of contents."""
    if " " in value:
        return False
    return bool(_FILE.fullmatch(value) or (_NAME.fullmatch(value) and _NAMING_KEY.search(key)))
