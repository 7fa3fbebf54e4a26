"""Words that a sound translation may leave as they are, for the check `untranslated`."""

import re

from perpend.quality.base import Pair
from perpend.quality.text import words

# Most languages that write in Latin letters take these from English, or share them.
_INTERNATIONAL = """admin album app audio avatar backend blog bot browser cache chat client cloud
    code container cookie dashboard design desktop details display domain download editor email
    emoji export feed feedback filter firewall firmware format forum frontend gateway global
    hardware hash header host hosting icon import index info internet laptop layout link live login
    logo mail manager maximum menu minimum modem monitor name normal offline online optional
    original pause ping pixel playlist plugin podcast port proxy radio router screenshot script
    server smartphone software spam standard start status stream streaming support system tablet tag
    terminal test text timeout timer token update upload version video web webhook website widget
    zoom"""
# A title with one of these is a label. Without any, it is more likely a name.
_EVERYDAY = """a about add all an and apply are back bad by can cancel change choose clear close
    confirm copy create delete disable edit empty enable enter error failed file files find folder
    for from hide in invalid is last leave list message missing more move my new next no not on or
    our previous print remove rename required reset save search select send set settings share show
    sign the this to unknown use view with wrong you your"""
_INTERNATIONAL_WORDS = frozenset(_INTERNATIONAL.split())
_EVERYDAY_WORDS = frozenset(_EVERYDAY.split())


def words_to_translate(pair: Pair, text: str) -> list[str]:
    """Return the words of `text` but for acronyms, loanwords and those that people leave."""
    allowed = set(pair.staying)
    allowed.update(word.casefold() for term in pair.terms for word in words(term.target))
    if pair.source_lang.code == "en" and pair.target_lang.script == "Latn":
        allowed |= _INTERNATIONAL_WORDS

    def may_stay(word: str) -> bool:
        is_acronym = len(word) < 6 if word.isupper() else any(map(str.isupper, word[1:]))
        folded = word.casefold()
        return is_acronym or folded in allowed or folded.removesuffix("s") in allowed

    return [word for word in words(re.sub(r"(?<=\w)['’](?=\w)", "", text)) if not may_stay(word)]


def is_name(pair: Pair, text: str) -> bool:
    """Return whether English `text` is capitalised words with nothing everyday among them."""
    left = words_to_translate(pair, text)
    plain = any(word.islower() or word.casefold() in _EVERYDAY_WORDS for word in left)
    return pair.source_lang.code == "en" and len(words(text)) > 1 and not plain
