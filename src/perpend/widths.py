"""How wide a text is on a screen."""

import regex

_WIDE = regex.compile(r"[\p{ea=W}\p{ea=F}]")
_NO_WIDTH = regex.compile(r"[\p{Mn}\p{Cf}]")


def width(text: str) -> int:
    """In columns. An East Asian character takes two, and an accent or a direction mark none."""
    if text.isascii():
        return len(text)
    return len(text) + len(_WIDE.findall(text)) - len(_NO_WIDTH.findall(text))
