"""Finds the terms that a correction changed, and the pairs that still have the old ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from perpend.languages import Language
from perpend.terms.evidence import Evidence, Origin, as_masked
from perpend.terms.stems import SHORTEST_PART, Stems, spans, stems_of, word_count
from perpend.text.diffs import word_diff

_LONGEST_TERM = 3
"""Words. A longer change is a rewording."""
_MOST_TERMS = 3
_LEAST_AGREEMENT = 0.6
"""Dice's coefficient, between the pairs with the source word and those with the old wording."""


@dataclass(frozen=True, slots=True)
class ChangedTerm:
    source: str
    old: str
    new: str
    origins: tuple[Origin, ...]
    """The other pairs that translate `source` as `old`."""


def find_changed_terms(
    source_text: str,
    before: str,
    after: str,
    others: Sequence[Evidence],
    source: Language,
    target: Language,
) -> list[ChangedTerm]:
    """Return the words that `after` replaces in `before` and that go with a word of the source."""
    source_stems, target_stems = stems_of(source), stems_of(target)
    replaced = list(_replacements(before, after, target_stems))[:_MOST_TERMS]
    if not replaced:
        return []
    sources = [as_masked(each.source).prose for each in others]
    targets = [as_masked(each.target).prose for each in others]
    words = dict.fromkeys(source_text[slice(*s)] for s in _content(source_text, source_stems))
    with_word = {word: _holders(word, sources, source_stems) for word in words}
    found = []
    for old, new in replaced if words else ():
        with_old = _holders(old, targets, target_stems)
        agreement = {word: _dice(rows, with_old) for word, rows in with_word.items()}
        word = max(agreement, key=agreement.__getitem__)
        rows = sorted(with_word[word] & with_old)
        if rows and agreement[word] >= _LEAST_AGREEMENT:
            origins = tuple(Origin(others[row].file, others[row].id) for row in rows)
            # In a glossary, a capital would match only at the start of a sentence.
            is_common = word.istitle() and any(word.lower() in text for text in sources)
            found.append(ChangedTerm(word.lower() if is_common else word, old, new, origins))
    return found


def _replacements(before: str, after: str, stems: Stems) -> Iterator[tuple[str, str]]:
    """Yield each short phrase that is gone with the one in its place, less articles and signs."""
    for (first, removed), (second, added) in pairwise(word_diff(before, after)):
        if (first, second) == ("removed", "added"):
            old, new = _term_in(removed, stems), _term_in(added, stems)
            if old and new and not stems.occurs(old, after):
                yield old, new


def _term_in(text: str, stems: Stems) -> str:
    found = _content(text, stems)
    if not found or word_count([text[slice(*span)] for span in found]) > _LONGEST_TERM:
        return ""
    return text[found[0][0] : found[-1][1]]


def _content(text: str, stems: Stems) -> list[tuple[int, int]]:
    return [span for span in spans(text) if stems.is_content(text[slice(*span)])]


def _holders(phrase: str, texts: Sequence[str], stems: Stems) -> set[int]:
    """Return the indexes of the texts that have the phrase. A plain search rules most out first."""
    clue = re.compile(re.escape(phrase.split()[0][: SHORTEST_PART - 1]), re.IGNORECASE)
    return {at for at, text in enumerate(texts) if clue.search(text) and stems.occurs(phrase, text)}


def _dice(one: set[int], other: set[int]) -> float:
    """The corrected pair had both, and counts too."""
    return 2 * (len(one & other) + 1) / (len(one) + len(other) + 2)
