"""Lays vertical text flat for a language that is not written so."""

import re

from perpend.languages import Language

_VERTICAL = re.compile(r"(writing-mode\s*:\s*)(?:vertical-[rl]{2}|tb(?:-[rl]{2})?)\b", re.I)
_STYLE = re.compile(r"""<style\b[^>]*+>[^<]*+|\sstyle\s*=\s*(?:"[^"]*+"|'[^']*+')""", re.I)


def may_be_vertical(lang: Language) -> bool:
    return lang.script in ("Jpan", "Hant", "Mong")


def adapt_writing_mode(text: str, target: Language, *, css: bool) -> str:
    """Return a style sheet or a page, made horizontal unless the target is written vertically."""
    if may_be_vertical(target) or not _VERTICAL.search(text):
        return text
    if css:
        return _VERTICAL.sub(r"\1horizontal-tb", text)
    return _STYLE.sub(lambda style: adapt_writing_mode(style[0], target, css=True), text)
