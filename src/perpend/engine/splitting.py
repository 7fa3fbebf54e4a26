"""Cuts a segment that is too long at its best seams, and joins the parts again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sentencex import get_sentence_boundaries

from perpend.languages import Language
from perpend.masks import TOKEN, Masked
from perpend.models.base import estimate_tokens
from perpend.text.remask import portable, remask
from perpend.types import Segment

_WORD = re.compile(rf"(?:{TOKEN.pattern}|\S){{1,40}}\s*|\s+")


def split(segment: Segment, lang: Language, most: int, *, force: bool) -> list[Segment]:
    """Parts of at most `most` tokens that add up to the segment.

    Only with `force` is a sentence cut between its words.
    """
    parts = [""]
    for piece in _pieces(segment.text, lang, most, force):
        if parts[-1].strip() and piece.strip() and estimate_tokens(parts[-1] + piece) > most:
            parts.append("")
        parts[-1] += piece
    return [
        replace(segment, text=text, masks=tuple(m for m in segment.masks if m.token in text))
        for text in parts
    ]


def join(segment: Segment, parts: Sequence[Masked], lang: Language) -> Masked:
    """The parts' translations as one, with the spacing that `lang` puts between sentences."""
    texts = [portable(segment, part) for part in parts]
    for at, text in enumerate(texts[:-1]):
        if not lang.spaced:
            texts[at] = text.rstrip(" ")
        elif not text[-1:].isspace():
            texts[at] = text + " "
    return remask(segment, "".join(texts))


def _pieces(text: str, lang: Language, most: int, force: bool) -> Iterator[str]:
    """Lines where they fit, else their sentences, else their words."""
    for line in re.findall(r"[^\n]+\n*|\n+", text):
        if estimate_tokens(line) <= most:
            yield line
            continue
        starts = {found["start_index"] for found in get_sentence_boundaries(lang.code, line)}
        inside = {at for m in TOKEN.finditer(line) for at in range(m.start() + 1, m.end())}
        cuts = sorted(starts - inside | {0})
        for start, end in zip(cuts, [*cuts[1:], len(line)], strict=True):
            sentence = line[start:end]
            too_long = force and estimate_tokens(sentence) > most
            yield from _WORD.findall(sentence) if too_long else (sentence,)
