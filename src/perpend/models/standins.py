"""Stand-ins for what a sequence-to-sequence model cannot spell: masks, and unknown characters.

Such a model copies a made-up name (`XA`) or a numbered aside (`(1)`) far more often than it drops
it. An accented word goes in without its accents, so that it can still be translated.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product
from string import ascii_uppercase

import regex

from perpend.masks import TOKEN
from perpend.types import Term

_PICTURES = r"\u200d\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"
_PUNCTUATION = r""".,;:!?()"'“”‘’"""
# A mask, a run of emoji, or a word without the punctuation around it.
_CHUNK = re.compile(
    rf"{TOKEN.pattern}|[{_PICTURES}]+"
    rf"|(?![{_PUNCTUATION}])(?:(?!{TOKEN.pattern})[^\s{_PICTURES}])+(?<![{_PUNCTUATION}])"
)
# A letter or digit, except in the scripts that write no spaces between words.
_JOINS_WORD = r"[^\W\u0e00-\u0eff\u3040-\u9fff]"
_LOOK_ALIKES = str.maketrans("\u2010\u2011\u00b4", "--'", "\u00ad")


@dataclass(frozen=True, slots=True)
class _Standin:
    label: str
    value: str
    is_tag: bool = False


@dataclass(frozen=True, slots=True)
class Restored:
    text: str
    lost_words: int
    lost_tags: bool


class Disguise:
    """One sentence as the model should see it (`text`), and the way back (`restore`).

    `tags` are the mask tokens that are markup rather than words. The `plain` form is for a second
    try: other labels, and no markup within the sentence. `pinned` terms become stand-ins for
    their translations.
    """

    def __init__(
        self,
        sentence: str,
        knows: Callable[[str], bool],
        tags: Collection[str] = (),
        *,
        plain: bool = False,
        pinned: Sequence[Term] = (),
    ) -> None:
        sentence = sentence.translate(_LOOK_ALIKES)
        self._standins: list[_Standin] = []
        self._accented: dict[str, str] = {}
        self._head = self._tail = ""
        self._plain = plain
        self._names = _free_labels(map("[{}]".format, count(1)) if plain else _names(), sentence)
        self._asides = _free_labels(map("({})".format, count(1)), sentence)
        spans = list(self._spans(sentence, knows, pinned))
        start, end = self._strip_outer_markup(sentence, spans, tags)
        text = ""
        for left, right, value in spans:
            text += sentence[start:left]
            label = self._label(value, value in tags)
            before = " " if text[-1:].isalnum() else ""
            text += before + label + (" " if sentence[right : right + 1].isalnum() else "")
            start = right
        self.text = " ".join(self._unaccent(text + sentence[start:end], knows).split())

    @property
    def has_words(self) -> bool:
        """Whether anything but stand-ins is left for the model to work on."""
        return any(map(str.isalpha, self._pattern().sub("", self.text)))

    def restore(self, output: str, *, abridged: bool = False) -> Restored:
        """`output` with everything put back.

        A lost mask stays out. Other lost text goes last, unless the output may leave things out.
        """
        for bare, word in self._accented.items():
            output = re.sub(rf"\b{bare}\b", word, output)
        by_label = {standin.label: standin for standin in self._standins}
        pattern = self._pattern()
        seen = [found[2] for found in pattern.finditer(output)]
        wanted_tags = [s.label for s in self._standins if s.is_tag]
        lost_tags = [label for label in seen if by_label[label].is_tag] != wanted_tags
        lost = [s.value for s in self._standins if not s.is_tag and s.label not in seen]
        placed: set[str] = set()

        def put_back(found: re.Match[str]) -> str:
            before, label, after = found.groups()
            standin, repeated = by_label[label], label in placed
            placed.add(label)
            if repeated or (standin.is_tag and lost_tags):
                return after and before
            return before + standin.value + after

        unmasked = [value for value in lost if not (abridged or TOKEN.fullmatch(value))]
        text = " ".join([pattern.sub(put_back, output).strip(), *unmasked])
        text = re.sub(r" +(</g\d+>)", r"\1", re.sub(r"(<g\d+>) +", r"\1", text))
        return Restored(self._head + text + self._tail, len(lost), lost_tags)

    def _pattern(self) -> re.Pattern[str]:
        """Finds a label and the spaces around it."""
        labels = "|".join(re.escape(standin.label) for standin in self._standins) or "(?!)"
        return re.compile(rf"( ?)({labels})(?!(?<=[A-Z])[A-Z])( ?)")

    @staticmethod
    def _spans(
        sentence: str, knows: Callable[[str], bool], pinned: Sequence[Term]
    ) -> Iterator[tuple[int, int, str]]:
        """Where stand-ins go, in order, each with the text that it is to become."""
        spans = [(*m.span(), term.target) for term in pinned for m in term_matches(term, sentence)]
        for chunk in () if knows(sentence) and "<" not in sentence else _CHUNK.finditer(sentence):
            left, right = chunk.span()
            if TOKEN.fullmatch(chunk[0]):
                spans.append((left, right, chunk[0]))
            elif not knows(chunk[0]) and not knows(_without_accents(chunk[0])):
                # A phrase in another script is one stand-in, not one for each word.
                start, end, last = spans[-1] if spans else (0, 0, "")
                joins = last and last == sentence[start:end] and not TOKEN.fullmatch(last)
                if joins and end <= left and not sentence[end:left].strip():
                    left = spans.pop()[0]
                spans.append((left, right, sentence[left:right]))
        reached = 0
        for left, right, value in sorted(spans, key=lambda span: (span[0], -span[1])):
            if left >= reached:
                reached = right
                yield left, right, value

    def _strip_outer_markup(
        self, sentence: str, spans: list[tuple[int, int, str]], tags: Collection[str]
    ) -> tuple[int, int]:
        """Take markup and symbols at either end out of `spans`: the model need not see them."""

        def ornament(value: str) -> bool:
            return value in tags or not any(map(str.isalnum, value))

        start, end = 0, len(sentence)
        while spans and ornament(spans[0][2]) and not sentence[start : spans[0][0]].strip():
            start = spans.pop(0)[1]
        while spans and ornament(spans[-1][2]) and not sentence[spans[-1][1] : end].strip():
            end = spans.pop()[0]
        start = end - len(sentence[start:end].lstrip())
        end = start + len(sentence[start:end].rstrip())
        self._head, self._tail = sentence[:start], sentence[end:]
        return start, end

    def _label(self, value: str, is_tag: bool) -> str:
        if is_tag and self._plain:
            return ""
        label = next(self._asides if is_tag else self._names)
        self._standins.append(_Standin(label, value, is_tag))
        return f" {label}" if is_tag else label

    def _unaccent(self, text: str, knows: Callable[[str], bool]) -> str:
        def bare(word: re.Match[str]) -> str:
            if knows(word[0]):
                return word[0]
            spelled = _without_accents(word[0])
            # A name gets its accents back. Any other word is the model's to spell.
            if spelled.isalpha() and not spelled.islower():
                self._accented[spelled] = word[0]
            return spelled

        return text if knows(text) else re.sub(r"\w+", bare, unicodedata.normalize("NFC", text))


def term_matches(term: Term, text: str) -> Iterator["regex.Match[str]"]:
    """Where the term stands in `text` as whole words, in any letter case, or in the plural."""
    pattern = rf"(?<!{_JOINS_WORD}){regex.escape(term.source)}(?:e?s)?(?!{_JOINS_WORD})"
    masks = [mask.span() for mask in TOKEN.finditer(text)]
    # `re` takes milliseconds to compile those wide ranges, and would do so for every term.
    found = regex.finditer(pattern, text, regex.IGNORECASE)
    return (
        m for m in found if not any(left < m.end() and m.start() < right for left, right in masks)
    )


def _without_accents(text: str) -> str:
    """Latin letters without their marks. Other scripts keep theirs."""
    return re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text))


def _names() -> Iterator[str]:
    for length in count(1):
        yield from ("X" + "".join(letters) for letters in product(ascii_uppercase, repeat=length))


def _free_labels(labels: Iterator[str], sentence: str) -> Iterator[str]:
    return (label for label in labels if label not in sentence)
