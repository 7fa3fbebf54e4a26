"""Lays vertical text flat for a language that is not written so."""

import re

from perpend.languages import Language

_VERTICAL = re.compile(r"(writing-mode\s*:\s*)(?:vertical-[rl]{2}|tb(?:-[rl]{2})?)\b", re.I)
_STYLE = re.compile(r"""<style\b[^>]*+>[^<]*+|\sstyle\s*=\s*(?:"[^"]*+"|'[^']*+')""", re.I)


def runs_down(lang: Language) -> bool:
    return lang.script in ("Jpan", "Hant", "Mong")


def for_direction(text: str, target: Language, *, css: bool) -> str:
    """Return a style sheet, or a page with its own styles."""
    if runs_down(target) or not _VERTICAL.search(text):
        return text
    if css:
        return _VERTICAL.sub(r"\1horizontal-tb", text)
    return _STYLE.sub(lambda style: for_direction(style[0], target, css=True), text)
