"""The terms of one corpus. Each is learnt when it is first asked for."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property

from perpend.terms.alignment import align, as_written, plainest_form
from perpend.terms.corpus import Corpus, sample
from perpend.terms.evidence import Origin
from perpend.terms.labels import Labels
from perpend.terms.stems import Phrase, is_character, is_word, tokens, word_count
from perpend.terms.words import dictionary_forms

_LONGEST_TERM = 4
"""Words."""
_FIRM_USES = 3
_FIRM_SHARE = 0.85
_LEAST_SHARE = 0.4
_MOST_RENDERINGS = 4
_MOST_ORIGINS = 3
_SAMPLE = 30
_BEFORE_A_VERB = {"to", "can", "cannot", "will", "should", "must", "may"}
"""An English noun is often a verb too, with another translation: `a monitor`, `to monitor`."""


@dataclass(frozen=True, slots=True)
class Rendering:
    """One way to translate a term."""

    target: str
    uses: int
    origins: tuple[Origin, ...]
    """The first few pairs that have it, a label first."""


@dataclass(frozen=True, slots=True)
class LearntTerm:
    """A word or phrase of the project, and how it has been translated."""

    source: str
    target: str
    firm: bool
    """People have agreed on it often enough to hold a new translation to it."""
    uses: int
    """The distinct pairs that translate it so."""
    occurrences: int
    """The distinct pairs whose source has it."""
    origins: tuple[Origin, ...]
    rivals: tuple[Rendering, ...] = ()
    by_person: bool = True
    label: bool = False
    """It is also a whole string of the project."""


class Lexicon:
    def __init__(self, corpus: Corpus, *, by_person: bool) -> None:
        self.corpus = corpus
        self._by_person = by_person
        self._terms: dict[Phrase, LearntTerm | None] = {}

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.corpus)

    def matches(self, text: str) -> Iterator[tuple[range, LearntTerm]]:
        """Yield each term of a masked text, with the numbers of its tokens. Some may overlap."""
        written, keys = tokens(text), self.corpus.keys(text)
        content = list(map(self.corpus.source_stems.is_content, written))
        for start in (at for at, may_begin in enumerate(content) if may_begin):
            for end in range(start + 1, len(keys) + 1):
                phrase = keys[start:end]
                if not is_word(written[end - 1]) or word_count(phrase) > _LONGEST_TERM:
                    break
                # Only a label, such as `Log in`, vouches for a function word within a term.
                if (all(content[start:end]) or phrase in self.labels.rows) and (
                    term := self._term(phrase) or self._term_of_base(written[start:end])
                ):
                    is_verb = end == start + 1 and start and keys[start - 1] in _BEFORE_A_VERB
                    yield range(start, end), replace(term, firm=False) if is_verb else term
                if not self.corpus.sources.holders(phrase):
                    break

    def following(self, target: str, rows: Set[int]) -> set[int]:
        """Return those of `rows` whose translation has `target` in some form."""
        stems, texts = self.corpus.target_stems, self.corpus.rows
        keys = tuple(map(stems.stem, tokens(target)))
        # The index settles most rows at once. The rest may have a form that it does not know.
        plain = rows & self.corpus.targets.holders(keys)
        return {*plain, *(n for n in rows - plain if stems.occurs(target, texts[n].target.text))}

    def _term_of_base(self, written: list[str]) -> LearntTerm | None:
        """Return the term `archive` for `archived`, if the project has never had that form."""
        stems, sources = self.corpus.source_stems, self.corpus.sources
        if (
            stems.code != "en"
            or written[1:]
            or len(sources.holders((stems.headword(written[0]),))) > 1
        ):
            return None
        for base in dictionary_forms(written[0].lower(), "en")[1:]:
            if stems.stem(base) == stems.stem(written[0]) and (
                term := self._term((stems.headword(base),))
            ):
                return replace(term, firm=False)
        return None

    def _term(self, phrase: Phrase) -> LearntTerm | None:
        if phrase not in self._terms:
            term = self._learn(phrase)
            self._terms[phrase] = None if term and self._words_serve_better(phrase, term) else term
        return self._terms[phrase]

    def _learn(self, phrase: Phrase) -> LearntTerm | None:
        rows = self.corpus.sources.holders(phrase)
        # The singular's translation is the base form.
        labels = sorted(
            self.labels.rows.get(phrase, ()), key=lambda n: len(self.labels.term(n).source)
        )
        if not rows or not (labels or self._stands_alone(phrase)):
            return None
        renderings = self._renderings(phrase, rows, labels)
        if not renderings:
            return None
        best, *rivals = renderings
        if best.uses < _LEAST_SHARE * len(rows) and not rivals:
            return None
        firm = self._by_person and best.uses >= max(_FIRM_USES, _FIRM_SHARE * len(rows))
        source, target = self._spelling(phrase, rows), best.target
        if labels and len(source) < len(self.labels.term(labels[0]).source):
            # The label is a plural, and sentences have the singular.
            keys = tuple(map(self.corpus.target_stems.stem, tokens(target)))
            target = as_written(self.corpus, keys, rows) or target
        return LearntTerm(
            source,
            target,
            firm,
            best.uses,
            len(rows),
            best.origins,
            tuple(rivals),
            self._by_person,
            bool(labels),
        )

    def _renderings(self, phrase: Phrase, rows: Set[int], labels: list[int]) -> list[Rendering]:
        """Return the translations, commonest first. Each is sought in the rows still open."""
        found: list[Rendering] = []
        left = set(rows)
        while left and len(found) < _MOST_RENDERINGS:
            targets = [self.labels.term(n).target for n in labels if n in left][:_MOST_RENDERINGS]
            followers = {target: self.following(target, left) for target in targets}
            most = max(map(len, followers.values()), default=0)
            # A label is exact where alignment guesses, so the guess must cover far more.
            if 2 * most <= len(left) and (guess := align(self.corpus, phrase, left)):
                having = self.following(guess, left)
                if len(having) > max(1, 1.5 * most):
                    followers[guess] = having
            if not any(followers.values()):
                break
            target = max(followers, key=lambda each: len(followers[each]))
            first = sorted(followers[target], key=lambda n: (n not in labels, n))[:_MOST_ORIGINS]
            origins = tuple(self.corpus.rows[number].origin for number in first)
            found.append(Rendering(target, len(followers[target]), origins))
            left -= followers[target]
        return sorted(found, key=lambda rendering: -rendering.uses)

    def _stands_alone(self, phrase: Phrase) -> bool:
        """Return whether the phrase is more than a piece of a word, or of a longer phrase."""
        if len(phrase) == 1 and is_character(phrase[0]):
            return False
        neighbours = self.corpus.sources.fixed_neighbours(phrase)
        return not any(map(self.corpus.source_stems.is_content, neighbours))

    def _words_serve_better(self, phrase: Phrase, term: LearntTerm) -> bool:
        """Return whether a phrase's target lacks a word, or only joins its words' terms."""
        if len(phrase) == 1 or any(map(is_character, phrase)):
            return False
        content = filter(self.corpus.source_stems.is_content, tokens(term.source))
        parts = [self._term(self.corpus.keys(word)) for word in content]
        known = [part.target for part in parts if part]
        outside = [each for each in known if not self.corpus.target_stems.occurs(each, term.target)]
        rows = set(sample(self.corpus.sources.holders(phrase), _SAMPLE))
        if not term.label and any(2 * len(self.following(e, rows)) > len(rows) for e in outside):
            return True
        is_sum = len(known) == len(parts) and not outside and len(tokens(term.target)) > 1
        return is_sum and not term.firm

    def _spelling(self, phrase: Phrase, rows: Set[int]) -> str:
        chosen = (self.corpus.rows[number] for number in sample(rows, _SAMPLE))
        return plainest_form(phrase, ((row.source.text, row.source_keys) for row in chosen))
