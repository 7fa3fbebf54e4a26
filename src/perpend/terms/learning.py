"""A project's words, learnt with no model from the pairs that have been translated."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from perpend.languages import Language
from perpend.masks import Masked
from perpend.terms.corpus import Corpus, sample
from perpend.terms.evidence import Evidence, Origin, as_masked
from perpend.terms.examples import covering_examples
from perpend.terms.lexicon import LearntTerm, Lexicon, Rendering
from perpend.terms.stems import is_word, stems_of, tokens
from perpend.types import Example, Term

__all__ = ["Evidence", "LearntTerm", "Origin", "ProjectWords", "Rendering"]

_T = TypeVar("_T")
_SAMPLE = 30


class ProjectWords:
    """Nothing is read until it is asked for. People's text wins over a model's."""

    def __init__(self, entries: Iterable[Evidence], source: Language, target: Language) -> None:
        self._entries = entries
        self._source, self._target = source, target
        self._staying: dict[str, bool] = {}

    def terms(self, text: Masked | str) -> list[LearntTerm]:
        """Return the terms of a source text, longest first. Of an overlap, the longest wins."""
        prose = as_masked(text).text
        people, models = self._lexicons
        theirs = sorted(people.matches(prose), key=_longest_first)
        ours = (match for match in models.matches(prose) if not self._contradicts_people(match[1]))
        chosen = _without_overlaps([*theirs, *sorted(ours, key=_longest_first)])
        return _distinct(term for _, term in sorted(chosen, key=_longest_first))

    def uses(self, term: LearntTerm | Term, translation: Masked | str) -> bool:
        """Return whether a translation has the term's target, inflected or within a compound."""
        return stems_of(self._target).occurs(term.target, as_masked(translation).text)

    def labels(self, text: Masked | str, *, capitalised: bool = True) -> list[Term]:
        """Return the labels that a text quotes, in its order, as the catalog translates them.

        Quotation marks, emphasis and menu paths always count. With `capitalised`, so does a
        capital in mid-sentence, where a language with cases may have to inflect the label.
        """
        prose = as_masked(text).text
        found = [
            match
            for lexicon in self._lexicons
            for match in sorted(
                lexicon.labels.quoted_in(prose, capitalised=capitalised), key=_longest_first
            )
        ]
        chosen = sorted(_without_overlaps(found), key=lambda match: match[0].start)
        return list(dict.fromkeys(label for _, label in chosen))

    def whole_text(self, text: Masked) -> Term | None:
        """Return how people translate this very text, if they agree. One word may be two things."""
        found = self._by_source.get(text.text.strip(), ())
        if len(found) != 1 or text.masks or len(text.text.split()) < 2:
            return None
        return Term(text.text.strip(), *found)

    def examples(self, texts: Iterable[Masked | str], most: int) -> list[Example]:
        """Return up to `most` of people's pairs that together show most of the texts' words."""
        return covering_examples(self._lexicons[0], [as_masked(text).text for text in texts], most)

    def stays(self, phrase: str) -> bool:
        """Return whether people mostly leave this word or phrase in the source language."""
        phrase = phrase.lower()
        if phrase not in self._staying:
            corpus = self._lexicons[0].corpus
            keys, stem = corpus.keys(phrase), corpus.source_stems.headword
            rows = sample(corpus.sources.holders(keys), _SAMPLE) if keys else []
            translations = (map(stem, tokens(corpus.rows[n].target.text)) for n in rows)
            left = sum(set(keys).issubset(words) for words in translations)
            self._staying[phrase] = 2 * left > len(rows)
        return self._staying[phrase]

    def staying_words(self, text: Masked | str) -> frozenset[str]:
        """Return the words of a source text that `stays` is true of, for `Pair.staying`."""
        words = filter(is_word, tokens(as_masked(text).text))
        return frozenset(word.casefold() for word in words if self.stays(word))

    def all_terms(self) -> list[LearntTerm]:
        """Return every term that some pair's source has, the most used first."""
        rows = (row for lexicon in self._lexicons for row in lexicon.corpus.rows)
        found = _distinct(term for row in rows for term in self.terms(row.source))
        return sorted(found, key=lambda term: (-term.uses, term.source.lower()))

    @cached_property
    def _by_source(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for row in self._lexicons[0].corpus.rows:
            found.setdefault(row.source.text.strip(), set()).add(row.target.shown.strip())
        return found

    @cached_property
    def _lexicons(self) -> tuple[Lexicon, Lexicon]:
        """People's, then the models'."""
        entries = list(self._entries)
        people, models = (
            Lexicon(
                Corpus(
                    (e for e in entries if e.by_person == by_person), self._source, self._target
                ),
                by_person=by_person,
            )
            for by_person in (True, False)
        )
        return people, models

    def _contradicts_people(self, term: LearntTerm) -> bool:
        people = self._lexicons[0]
        rows = sample(people.corpus.sources.holders(people.corpus.keys(term.source)), _SAMPLE)
        return 2 * len(people.following(term.target, set(rows))) < len(rows)


def _distinct(terms: Iterable[LearntTerm]) -> list[LearntTerm]:
    """Return each term once. It is firm if any of its occurrences is."""
    found: dict[str, LearntTerm] = {}
    for term in terms:
        if term.firm or term.source not in found:
            found[term.source] = term
    return list(found.values())


def _longest_first(match: tuple[range, object]) -> tuple[int, int]:
    return -len(match[0]), match[0].start


def _without_overlaps(matches: Iterable[tuple[range, _T]]) -> Iterator[tuple[range, _T]]:
    """Yield each match that overlaps no earlier one."""
    taken: set[int] = set()
    for span, found in matches:
        if taken.isdisjoint(span):
            taken.update(span)
            yield span, found
