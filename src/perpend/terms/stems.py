"""Cuts a language's text into tokens, and gives the forms of a word one key."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

import regex
import Stemmer

from perpend.languages import Language
from perpend.masks import TOKEN
from perpend.terms.function_words import function_words

Phrase = tuple[str, ...]
"""The keys of consecutive tokens."""

# Each character of these scripts is a token, so that no dictionary is needed to find words.
# Korean has spaces, but glues its particles to the word before.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_TOKEN = regex.compile(
    rf"{TOKEN.pattern}|[\p{{Katakana}}ー]+|[{_UNSPACED}]\p{{M}}*"
    rf"|[^\W{_UNSPACED}\p{{Katakana}}]+|(?<=\s)\p{{Pd}}|[^\s\p{{Pd}}]"
)
_ASCII_TOKEN = re.compile(rf"{TOKEN.pattern}|\w+|(?<=\s)-|[^\s-]")
_CHARACTER = regex.compile(rf"[{_UNSPACED}]")
_HIRAGANA = regex.compile(r"\p{Hiragana}")
_ACCENT = re.compile("[\u0300-\u036f]")
_ENGLISH_PLURAL = re.compile(r"(?<=..[^sui])s$|(?<=^.[^aeious])s$|(?<=^.[^aeiou][iu])s$")
# What is left differs between singular and plural: box, boxe(s); entry, entrie(s).
_ENGLISH_END = re.compile(r"(?<=..[sxzoi])e$|(?<=.[cs]h)e$")
_KIN = {"af": "nl", "be": "ru", "bg": "ru", "bs": "sr", "gl": "pt", "hr": "sr", "mk": "ru"}
_KIN |= {"ms": "id", "nb": "no", "nn": "no", "sk": "cs", "sl": "sr", "uk": "ru"}
_COMPOUNDING = {"af", "da", "de", "et", "fi", "hu", "is", "ja", "lb", "nb", "nl", "nn", "no", "sv"}
# These write articles and prepositions as a word's first letters.
_PREFIXING = {"ar", "he"}
_NEGATING = {"de", "des", "ent", "in", "o", "on", "un"}
_SLAVIC = {"be", "cs", "pl", "ru", "sk", "sl", "uk"}
# Their stemmers keep a vowel that only some forms have: odcinek, odcinki; список, списки.
_FLEETING_VOWEL = re.compile("(?<=...)(?:e(?=[kc]$)|[ое](?=[кц]$))")
_SEPARABLE = {
    "de": "herunter|zurück|hinzu|weiter|wieder|durch|fest|hoch|fort|nach|auf|aus|ein|vor|ab|an|zu",
    "nl": "terug|door|aan|toe|uit|af|in|op",
}
_UNSTEMMED_LETTERS = 6
SHORTEST_PART = 4
"""Letters. A shorter stem turns up within other words by chance."""


def tokens(text: str) -> list[str]:
    """Return the words, signs and mask tokens of a text. A hyphen within a word only separates."""
    return (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)


def spans(text: str) -> list[tuple[int, int]]:
    """Return where each of `tokens` stands."""
    return [found.span() for found in (_ASCII_TOKEN if text.isascii() else _TOKEN).finditer(text)]


@lru_cache(maxsize=100_000)
def is_word(token: str) -> bool:
    """Return whether a token is a word, and not a sign, a number or a mask."""
    return not token.startswith("<") and any(map(str.isalpha, token))


@lru_cache(maxsize=100_000)
def is_character(token: str) -> bool:
    """Return whether a token is one character of a script without spaces."""
    return bool(_CHARACTER.match(token))


def word_count(phrase: Sequence[str]) -> float:
    """Return about how many words the tokens make."""
    return sum(0.4 if is_character(token) else 1 for token in phrase)


class Stems:
    """The keys of one language's words. Get it from `stems_of`."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.compounds = code in _COMPOUNDING
        self._function_words = function_words(code)
        self._lock = threading.Lock()  # A Snowball stemmer keeps state.
        try:
            self._stemmer = Stemmer.Stemmer(_KIN.get(code, code), 0)
        except KeyError:
            self._stemmer = None
        self.stem = lru_cache(maxsize=200_000)(self._stem)
        self.headword = lru_cache(maxsize=200_000)(self._headword)

    def _stem(self, token: str) -> str:
        """Return the key that all forms of a word share, in lower case and without accents."""
        word = unicodedata.normalize("NFKC", token).lower()
        if not is_word(token) or is_character(token):
            return token
        if self._stemmer:
            with self._lock:
                stem = _bare(self._stemmer.stemWord(word)) or word
            return _FLEETING_VOWEL.sub("", stem) if self.code in _SLAVIC else stem
        if self.code in {"ja", "ko", "vi", "zh"}:  # Their words take no endings.
            return word.rstrip("ー") or word
        word = _bare(word)
        return (word.rstrip("aeiouy") if len(word) > 4 else word)[:_UNSTEMMED_LETTERS] or word

    def _headword(self, token: str) -> str:
        """Return the key of a source word.

        English words lose only their plural, since a stem joins words that are translated apart:
        `set` and `settings`, `provide` and `provider`.
        """
        word = token.lower()
        if word in self._function_words:
            return word
        if self.code != "en":
            return self.stem(token)
        word = _ENGLISH_END.sub("", _ENGLISH_PLURAL.sub("", word))
        return word[:-1] + "i" if len(word) > 3 and word.endswith("y") else word

    def is_content(self, token: str) -> bool:
        """Return whether a token is a word with a meaning of its own, as a term's ends are."""
        if not is_word(token) or token.lower() in self._function_words:
            return False
        if is_character(token):
            return not _HIRAGANA.match(token)
        return len(token) > (1 if self._function_words or token.isupper() else 3)

    def occurs(self, phrase: str, text: str) -> bool:
        """Return whether `text` has each word of `phrase`, inflected or within a compound."""
        wanted = [token for token in tokens(phrase) if is_word(token)]
        if any(map(is_character, wanted)):
            return _strip_ending(phrase) in "".join(text.lower().split())
        words = [token for token in tokens(text) if is_word(token)]
        content = [token for token in wanted if self.is_content(token)] or wanted
        return bool(content) and all(self._has_form(word, words) for word in content)

    def _has_form(self, word: str, words: list[str]) -> bool:
        stem = self.stem(word)
        if any(self._is_form(stem, other) for other in words):
            return True
        # The halves of a separable verb stand apart, or have `ge` or `zu` between them.
        verb = self.code in _SEPARABLE and re.fullmatch(
            rf"({_SEPARABLE[self.code]})(?:ge)?(\w{{2,}}(?:e[lr]?n|t))", word.lower()
        )
        if not verb:
            return False
        particle, root = _bare(verb[1]), self.stem(verb[2])
        bare = [_bare(other.lower()) for other in words]
        joined = tuple(particle + middle + root for middle in ("", "ge", "zu"))
        apart = particle in bare and any(other.startswith(root) for other in bare)
        return apart or any(other.startswith(joined) for other in bare)

    def _is_form(self, stem: str, word: str) -> bool:
        own = self.stem(word)
        if own == stem:
            return True
        if len(stem) < SHORTEST_PART and self.code not in _PREFIXING:
            is_head = len(stem) > 2 and own.endswith(stem) and len(own) >= len(stem) + SHORTEST_PART
            return self.compounds and is_head
        # Stemmers leave some endings on: `aktivier`, `aktiviert`.
        if stem.startswith(own) and len(own) >= max(SHORTEST_PART + 1, len(stem) - 2):
            return True
        bare = _bare(word.lower())
        if bare.startswith(stem) or own.startswith(stem):
            return True
        if not (self.compounds or self.code in _PREFIXING):
            return False
        if bare.partition(stem)[0] in _NEGATING:
            return False
        # A short stem counts only as a compound's last part: `Folge` is not in `erfolgreich`.
        return stem in (bare if len(stem) > SHORTEST_PART + 1 else own[-len(stem) - 1 :])


@cache
def stems_of(language: Language) -> Stems:
    """Return the language's `Stems`, which remember the words that they have seen."""
    return Stems(language.code)


@lru_cache(maxsize=100_000)
def _bare(word: str) -> str:
    if word.isascii():
        return word
    letters = _ACCENT.sub("", unicodedata.normalize("NFD", word.replace("ß", "ss")))
    return unicodedata.normalize("NFC", letters)


def _strip_ending(phrase: str) -> str:
    """Return a phrase of a script without spaces, less a Japanese or Korean verb's ending."""
    joined = "".join(phrase.lower().split())
    return re.sub("(?<=[^\u3041-\u3096])[\u3041-\u3096]{1,3}$|(?<=..)(?:하기|하?다)$", "", joined)
