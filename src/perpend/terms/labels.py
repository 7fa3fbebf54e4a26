"""A catalog's labels, and the places where a text quotes one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import regex

from perpend.masks import TOKEN
from perpend.terms.corpus import Corpus
from perpend.terms.stems import Phrase, is_word, spans, tokens, word_count
from perpend.types import Term

_LONGEST_LABEL = 10
"""Words."""
_EDGES = regex.compile(r"^(?:\s|<g\d+>)+|(?:[\s:：…]|\.\.\.|</g\d+>)+$")
_SENTENCE_END = regex.compile(r"\p{STerm}$")
_QUOTED = regex.compile(
    r"""["“„«»「『]([^"“”„«»「」『』\n]{1,100})["”“»«」』]
      | (?<!\w)['‘‚]((?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,100})['’‘](?!\w)
      | <g\d+>([^<>\n]{1,100})</g\d+>
      | \*\*([^*\n]{1,100})\*\*""",
    regex.VERBOSE,
)
_MENU_STEP = re.compile(r"\s(?:[-=]?>|»|›)\s|\s?[→▸➔]\s?")
_MENU_PATH = re.compile(r"(?:[^.,;:!?\n]|\.(?=\S)|(?<=\.\.)\.)+")
"""A clause, which may hold one."""
_CAPITALISES_NOUNS = {"de", "lb"}


def trim_label(text: str) -> str:
    """Return a label without the colon, ellipsis and tags that belong to its place."""
    return " ".join(_EDGES.sub("", text).split())


class Labels:
    """The rows of a corpus that are short, and have no placeholder and no full stop."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.rows: dict[Phrase, list[int]] = defaultdict(list)
        """By the keys of the source."""
        for number, row in enumerate(corpus.rows):
            if len(row.source_keys) > 3 * _LONGEST_LABEL:
                continue
            source, target = trim_label(row.source.text), trim_label(row.target.text)
            if TOKEN.search(source + target) or _SENTENCE_END.search(source):
                continue
            if target and 0 < word_count(keys := corpus.keys(source)) <= _LONGEST_LABEL:
                self.rows[keys].append(number)

    def term(self, number: int) -> Term:
        """Return one row as a label and its translation."""
        row = self._corpus.rows[number]
        return Term(trim_label(row.source.text), trim_label(row.target.text))

    def quoted_in(self, text: str, *, capitalised: bool) -> Iterator[tuple[range, Term]]:
        """Yield each label that a masked text quotes, with its characters. Some may overlap."""
        for found in _QUOTED.finditer(text):
            start, end = found.span(found.lastindex or 0)
            inner = text[start:end]
            if label := self._find(inner) or self._find(inner.rstrip(".,")):
                yield range(start, end), label
        for path in _MENU_PATH.finditer(text) if _MENU_STEP.search(text) else ():
            yield from self._menu_path(text, *path.span())
        if capitalised and self._corpus.source_stems.code not in _CAPITALISES_NOUNS:
            yield from self._find_capitalised(text)

    def _menu_path(self, text: str, start: int, end: int) -> Iterator[tuple[range, Term]]:
        """Yield the labels among the steps of a menu path, each with its place."""
        # The first step has other words before it, and the last one after it.
        arrows = [found.span() for found in _MENU_STEP.finditer(text, start, end)]
        if not arrows:
            return
        places = [(start + left, start + right) for left, right in spans(text[start:end])]
        first, last = arrows[0][0], arrows[-1][1]
        starts = [left for left, right in places if right <= first][-_LONGEST_LABEL:]
        ends = [right for left, right in places if left >= last][:_LONGEST_LABEL]
        yield from self._longest(text, [range(left, first) for left in starts])
        for before, after in pairwise(arrows):
            yield from self._longest(text, [range(before[1], after[0])])
        yield from self._longest(text, [range(last, right) for right in reversed(ends)])

    def _find_capitalised(self, text: str) -> Iterator[tuple[range, Term]]:
        written, places = tokens(text), spans(text)
        small = [word for word in written if word.isalpha() and word.islower()]
        if len(small) < 2 or not any(map(self._corpus.source_stems.is_content, small)):
            return  # In a title, capitals mean nothing.
        capital = [word[0].isupper() for word in written] + [False]
        for at in range(1, len(written)):
            follows_name = at > 1 and capital[at - 1] and is_word(written[at - 2])
            if not capital[at] or not written[at - 1].isalpha() or follows_name:
                continue
            # A label is not the first half of a longer name, as in `Google Drive`.
            lasts = range(at, min(at + _LONGEST_LABEL, len(written)))
            ends = [places[last][1] for last in reversed(lasts) if not capital[last + 1]]
            for span, label in self._longest(text, [range(places[at][0], end) for end in ends]):
                # What stays as it is, is more likely a name than a quotation.
                if label.source == text[span.start : span.stop] != label.target:
                    yield span, label

    def _longest(self, text: str, choices: list[range]) -> Iterator[tuple[range, Term]]:
        for span in choices:
            if label := self._find(text[span.start : span.stop]):
                yield span, label
                return

    def _find(self, quoted: str) -> Term | None:
        """Return the label with these very words, in the same case if there is one such."""
        quoted = trim_label(quoted)
        terms = map(self.term, self.rows.get(self._corpus.keys(quoted), ()))
        # Words in lower case, as in `a "default" value`, do not name the label `Default`.
        alike = [
            term
            for term in terms
            if term.source.lower() == quoted.lower()
            and (term.source == quoted or not quoted.islower() or " " in quoted)
        ]
        return min(alike, key=lambda term: term.source != quoted, default=None)
