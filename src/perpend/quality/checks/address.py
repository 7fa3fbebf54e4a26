"""A file addresses its reader in one way, in the languages that have two."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from perpend.languages import Language
from perpend.quality.base import Pair
from perpend.types import Finding


@dataclass(frozen=True)
class _Forms:
    informal: str
    formal: str
    """Each is the pronoun, and then the other words that give that form away."""
    casual: bool
    """Its software and subtitles are usually informal."""
    plural: bool = False
    """The formal pronoun is also the informal plural, and so is never certainly wrong."""


_FORMS = {
    "cs": _Forms("ty tě tebe tobě tvůj tvoje tvé tvá", "vy vás vám váš vaše", False, True),
    "de": _Forms(r"du dich dir dein(?:e[mnrs]?)?", r"Sie Ihnen Ihr(?:e[mnrs]?)?", True),
    "es": _Forms("tú tus? ti te contigo", "usted", True),
    "fr": _Forms(r"tu toi te ta tes (?<!-)t(?=['’])", "vous votre vos", False, True),
    "it": _Forms("tu ti tu[oae] tuoi", "Lei Su[oae] Suoi", True),
    "nl": _Forms("je jij jouw?", "u uw", True),
    "ru": _Forms(r"ты теб[яе] тобой тво[йяеёию]\w{0,2}", r"вы ва[см] ваш\w{0,3}", False, True),
    "uk": _Forms(r"ти тебе тобі твій тво[яєї]\w{0,2}", r"ви ва[см] ваш\w{0,3}", False, True),
}
# In these languages the register lies in how a sentence ends: its name, and a pattern for it.
_ENDINGS = {
    "ja": {
        "formal": (
            "です・ます",
            r"(?:です|ます|ません|ました|でした|ください|しょう)か?[。？！?!]",
        ),
        "informal": ("だ・である", r"(?<!まし|でし)(?:[だるた]|ない)[。？！?!]"),
    },
    "ko": {
        "formal": ("합니다·해요", r"(?:니다|니까|시오|요)[.?!]"),
        "informal": ("한다", r"(?<!니)다[.?!]"),
    },
}
# Czech `ty` also means "those".
_AMBIGUOUS = {"ty"}
_SENTENCE_START = re.compile(r"(?:\A|[.!?:…\n])\W*\Z")
_THIRD_PERSON = re.compile(r"\b(?:she|they|it|its|her|their|them)\b", re.I)
_QUOTED = re.compile(r"[\"„“«»][^\"„“”«»]*(?:[\"“”«»]|\Z)")


def address(pair: Pair) -> Iterator[Finding]:
    """Check that the file's form of address is kept, outside quoted speech."""
    forms = _FORMS.get(pair.target_lang.code)
    other = {"formal": "informal", "informal": "formal"}.get(pair.formality)
    if not (forms and other) or (other == "formal" and forms.plural):
        return
    # At the start of a sentence, `Sie` may be "she" or "they".
    source = pair.source.prose
    plainly = "you" in source.lower() and not _THIRD_PERSON.search(source)
    if word := _find_address_word(getattr(forms, other), pair.target.prose, at_start=plainly):
        wanted = pronoun(pair.target_lang, pair.formality)
        yield Finding("address", "major", f"Address the reader as “{wanted}”, not “{word}”.", word)


def pronoun(lang: Language, formality: str) -> str:
    """How `lang` says "you" in that register. Empty if that is not known."""
    forms = _FORMS.get(lang.code)
    return str(getattr(forms, formality).split()[0]) if forms and formality else ""


def sentence_ending(lang: Language, formality: str) -> str:
    """Return the name of that register's style of sentence, in a language that has such."""
    return _ENDINGS[lang.code][formality][0] if lang.code in _ENDINGS and formality else ""


def usual_formality(lang: Language, translations: Iterable[str], *, casual_text: bool) -> str:
    """Return the formality of most translations, or else the usual one for the kind of text."""
    forms = _FORMS.get(lang.code)
    if lang.code in _ENDINGS:  # A program is polite. A book or a paper may well not be.
        return prevailing_formality(lang, translations) or ("formal" if casual_text else "")
    if forms is None:
        return ""
    usual = "informal" if forms.casual and casual_text else "formal"
    return prevailing_formality(lang, translations) or usual


def prevailing_formality(lang: Language, translations: Iterable[str]) -> str:
    """Return the formality that more of the translations use, or "" for a tie."""
    forms, endings = _FORMS.get(lang.code), _ENDINGS.get(lang.code)
    votes = Counter(
        name
        for text in translations
        for name in ("formal", "informal")
        if (forms and _find_address_word(getattr(forms, name), text, at_start=False))
        or (endings and re.search(endings[name][1], text))
    )
    return max(votes, key=votes.__getitem__) if votes["formal"] != votes["informal"] else ""


def _find_address_word(words: str, text: str, *, at_start: bool) -> str:
    """Return the first of `words` that the text has outside quotes, or "".

    Only its capital identifies a word such as `Sie`, so at the start of a sentence it counts only
    with `at_start`.
    """
    text = _QUOTED.sub(" ", text)
    either = "|".join(word for word in words.split() if word not in _AMBIGUOUS)
    by_capital = words[0].isupper()
    for found in re.finditer(rf"\b(?:{either})\b", text, 0 if by_capital else re.I):
        before = text[max(0, found.start() - 20) : found.start()]
        if at_start or not by_capital or not _SENTENCE_START.search(before):
            return found[0]
    return ""
