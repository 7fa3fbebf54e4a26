"""Translated pairs, cut into keys and indexed on both sides."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from perpend.languages import Language
from perpend.masks import Masked
from perpend.terms.concordance import Concordance
from perpend.terms.evidence import Evidence, Origin, as_masked
from perpend.terms.stems import Phrase, is_word, stems_of, tokens, word_count

_LONGEST_COPY = 3
"""Words. A longer text that equals its source was more likely skipped than left on purpose."""


@dataclass(frozen=True, slots=True)
class Row:
    source: Masked
    target: Masked
    origin: Origin
    source_keys: Phrase
    target_keys: Phrase


class Corpus:
    """Each distinct pair counts once, however many keys or files repeat it."""

    def __init__(self, entries: Iterable[Evidence], source: Language, target: Language) -> None:
        self.source_stems, self.target_stems = stems_of(source), stems_of(target)
        distinct: dict[tuple[str, str], Row] = {}
        for entry in entries:
            left, right = as_masked(entry.source), as_masked(entry.target)
            if (left.text, right.text) not in distinct and _is_translation(left, right):
                keys = tuple(map(self.target_stems.stem, tokens(right.text)))
                row = Row(left, right, Origin(entry.file, entry.id), self.keys(left.text), keys)
                distinct[left.text, right.text] = row
        self.rows = list(distinct.values())

    def keys(self, source: str) -> Phrase:
        """Return a key for each token of a masked source text."""
        return tuple(map(self.source_stems.headword, tokens(source)))

    @cached_property
    def sources(self) -> Concordance:
        return Concordance(row.source_keys for row in self.rows)

    @cached_property
    def targets(self) -> Concordance:
        keys = (row.target_keys for row in self.rows)
        return Concordance(keys, compounds=self.target_stems.compounds)


def sample(numbers: Collection[int], most: int) -> list[int]:
    """Return up to `most` of the numbers, evenly spread and in order."""
    ordered = sorted(numbers)
    return (
        ordered
        if len(ordered) <= most
        else [ordered[n * len(ordered) // most] for n in range(most)]
    )


def _is_translation(source: Masked, target: Masked) -> bool:
    if source.text == target.text:
        return 0 < word_count(list(filter(is_word, tokens(source.text)))) <= _LONGEST_COPY
    return source.has_words and target.has_words
