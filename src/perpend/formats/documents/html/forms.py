"""A translated form submits what it did before."""

import re
from collections.abc import Mapping

from perpend.formats.core.spans import Edit
from perpend.formats.documents.html.tags import attributes

_OPTION_END = re.compile(r"</?(?:option|optgroup|select|datalist)\b|\Z", re.IGNORECASE)
_NOT_TEXT = re.compile(r"<!--.*?-->|</?[A-Za-z][^<>]*>", re.DOTALL)


def value_for_option(source: str, tag: re.Match[str], offset: int) -> Edit | None:
    """Return the edit that gives an `option` its text as its `value`, if it has none.

    `tag` is its start tag, in a text that stands for the source from `offset` on.
    """
    if any(each.name.lstrip(":").endswith("value") for each in attributes(tag)):
        return None
    at = offset + tag.end()
    end = _OPTION_END.search(source, at)
    text = _NOT_TEXT.sub("", source[at : end.start() if end else at])
    text = re.sub(r"[ \t\r\n\f]+", " ", text).strip(" ")
    quote = "'" if '"' in text and "'" not in text else '"'
    return at - 1, at - 1, f" value={quote}{text.replace(quote, '&quot;')}{quote}"


def submits_its_text(element: str, given: Mapping[str, str]) -> bool:
    """Whether an element shows words that its form also submits, so that they cannot change."""
    kind = given.get("type", "text").lower()
    shown = kind in ("text", "search") or (kind == "submit" and given.get("name"))
    return element == "input" and bool(shown) and any(map(str.isalpha, given.get("value", "")))
