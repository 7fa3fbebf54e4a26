"""The translation is in the language and the script that were asked for."""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise

import regex
from rapidfuzz import fuzz

from perpend.languages import Language, find_language, language_odds
from perpend.quality.base import Pair
from perpend.quality.checks.borrowed import is_name, words_to_translate
from perpend.quality.checks.junk import is_filler
from perpend.quality.text import folded_words, size, words
from perpend.types import Finding, Severity

_SCRIPT_PARTS = {
    "Hans": ("Han",),
    "Hant": ("Han",),
    "Jpan": ("Han", "Hira", "Kana"),
    "Kore": ("Hang", "Han"),
}
_TWO_SCRIPTS = {"az", "bs", "kk", "ku", "pa", "sh", "sr", "uz"}
# Codes that the detector cannot be trusted to tell apart.
_TWINS = "no nb nn,bs cnr hr sh sr,id ms,zh wuu yue,ar ary arz,en pcm,fil tl,he hbo,el grc,uz uzs"
# Words that only this language uses much. Finding them spares loading the detector.
_MARKERS = {
    "de": "und ist nicht ein eine das mit für sie ich auf zu von wir sind wird dem sich auch",
    "en": "the and that with you this are not it have from be were they your will",
    "es": "el los las y una con pero muy es usted hay",
    "fr": "les est et une vous pas pour dans avec du sur nous ce sont être",
    "it": "che è di per gli della sono questo più anche nel",
    "pt": "não é uma você com são em ao muito também",
}
# File names, options, handles and identifiers stay as they are in any language.
_CODE = re.compile(r"(?<!\S)(?:[-@#/$.][!-~]+|[!-~]*?[A-Za-z\d][_/\\=.@][A-Za-z\d][!-~]*)")
_ALSO_IN_HONG_KONG = "着户税悦脱温兑葱卧叙蜕"
_KANA = re.compile("[\u3040-\u30ff]")
_SENTENCE_END = regex.compile(r"\p{STerm}\p{P}{0,3}\s*$")
_QUOTED = re.compile(r"[\"„“«»`(][^\"„“”«»`()]*[\"“”«»`)]|(?<!\w)['‘‚].*?['’‘](?!\w)")
_CITATION = re.compile(r"\A\W*(?:\d+\W+)?[A-Z][\w'-]+(?:, [A-Z]\.| et al\b)|\d\(\d+\)[,:] ?\d")
_HEADING = 24
"""Characters. A rewrite may leave so short a text as it is."""
_SURE_OF_A_COPY = 0.9
_LONGEST_LABEL = 6
"""Words."""


def untranslated(pair: Pair) -> Iterator[Finding]:
    """Check that the source was not copied. Names, loanwords and `Pair.staying` may be."""
    source, target = pair.source.prose, pair.target.prose
    if pair.rewrite and folded_words(source) == folded_words(target) and size(source) > _HEADING:
        yield Finding("untranslated", "major", "The text came back unchanged.")
    if pair.same_language:
        return
    if fuzz.ratio(source.casefold(), target.casefold(), score_cutoff=60) and (
        fuzz.ratio(folded_words(source), folded_words(target), score_cutoff=90)
    ):
        if _may_stay(pair):
            return
        if severity := _copy_severity(pair):
            yield Finding("untranslated", severity, "The source came back untranslated.")
        elif math.exp(pair.logprob or 0) < _SURE_OF_A_COPY and _has_ordinary_words(pair):
            message = "It stayed as it was, and the model was unsure of that."
            yield Finding("untranslated", "major", message)
    elif stretch := _untranslated_phrase(pair):
        yield Finding("untranslated", "major", "A part of it is untranslated.", stretch)
    elif left := _untranslated_words(pair):
        severity = "major" if len(left) >= 4 and _share(left, target) > 0.2 else "minor"
        yield Finding("untranslated", severity, "Some words are untranslated.", " ".join(left[:8]))


def script(pair: Pair) -> Iterator[Finding]:
    """Check that the letters are the target language's, except in names from the source."""
    lang, target = pair.target_lang, pair.target.prose
    if pair.rewrite or not lang.script:
        return
    yield from _han_variant(pair)
    foreign = _foreign_words(target, lang)
    borrowed = set(folded_words(pair.source.prose)) if foreign and not pair.same_language else ()
    own = [word for word in foreign if word.casefold() not in borrowed]
    if not own:
        return
    # Names and acronyms come in Latin letters in any language; other scripts have no such excuse.
    alien = [word for word in own if _foreign_words(word, Language("en"))]
    ordinary = len(alien) + sum(word.islower() for word in own if word not in alien)
    prose, quote = _CODE.sub(" ", target), " ".join(own[:8])
    if _share(alien, prose) > 0.6 or (_share(foreign, prose) > 0.9 and not quote.isupper()):
        either = lang.code in _TWO_SCRIPTS and not lang.given_script
        certain = alien or (ordinary and len(own) >= 2) or lang.given_script
        severity: Severity = "critical" if certain and not either else "major"
        yield Finding("script", severity, f"It is not in the script of {lang.name}.", quote)
    elif size("".join(alien)) > 1 or ordinary >= 4:
        yield Finding("script", "major", "Some words are in another script.", quote)


def language(pair: Pair) -> Iterator[Finding]:
    """Check that the text is in the target language. Text too short to detect passes."""
    lang = pair.target_lang
    text = _CODE.sub(" ", pair.target.prose[:2000])
    copied = pair.target.prose == pair.source.prose  # That is for `untranslated` to judge.
    if size(text) < 24 or copied or _is_clearly_in(text, lang):
        return
    names = {word for word in words(pair.source.prose) if not word.islower() and word.isascii()}
    if lang.spaced:
        text = " ".join(word for word in words(text) if word not in names)
    if size(text) < 24 or len(words(text)) < 5:
        return
    odds = language_odds(text)
    code, confidence = next(iter(odds.items()))
    found, right = find_language(code), _odds_of(lang, odds)
    if not found or confidence < 0.8 or (right or 0) > 0.005:
        return
    # A model that fails writes the source's language or English; anything else needs more proof.
    usual = code in {pair.source_lang.code, "en"}
    message = f"It reads as {found.name}, not {lang.name}."
    certain = right is not None and right < 1e-3 and confidence > 0.9
    quoted = not usual and next(iter(language_odds(pair.source.prose[:2000]))) == code
    if certain and not quoted and size(text) >= (30 if usual else 50):
        yield Finding("language", "critical", message)
    elif usual or right is not None:
        yield Finding("language", "major", message)


def _may_stay(pair: Pair) -> bool:
    """Whether a copy is mock Latin, or a label whose every word may stay."""
    text = _CODE.sub(" ", pair.target.prose)
    if is_filler(text):
        return not _markers(pair.source_lang.code).intersection(folded_words(text))
    if _SENTENCE_END.search(text) or len(words(text)) > _LONGEST_LABEL or text.isupper():
        return False
    # A capital marks a name only after the first word.
    left = words_to_translate(pair, text)
    return not left or (is_name(pair, text) and left[0] != words(text)[0])


def _copy_severity(pair: Pair) -> Severity | None:
    """Return how grave it is that the source was copied, or None if it may be fine."""
    text = pair.target.prose
    for term in pair.terms:
        text = text.replace(term.target, " ")
    text = _CODE.sub(" ", text)
    all_words = words(re.sub(r"(?<=\w)[-'’](?=\w)", "", text))
    foreign = [word for word in _foreign_words(text, pair.target_lang) if not word.isascii()]
    if foreign and pair.source_lang.script != "Latn":
        return "critical" if size("".join(foreign)) > 11 or _SENTENCE_END.search(text) else "major"
    if not pair.source_lang.spaced and not text.isascii():  # Chinese and Japanese share words
        return "critical" if len(all_words) >= 10 else None
    ordinary = sum(word == word.lower() and len(word) > 2 for word in all_words)
    sentence = bool(_SENTENCE_END.search(text))
    grammar = bool(_markers(pair.source_lang.code).intersection(folded_words(text)))
    if text.isupper():  # Short words in capitals may be acronyms.
        plain = (sentence or grammar) and len(all_words) >= 4
        ordinary = sum(plain or len(word) > 5 for word in all_words)
    phrase = ordinary >= 3 and ordinary * 2 >= len(all_words)
    if phrase or (sentence and ordinary * 4 >= len(all_words) > 1):
        # Words in lower case, with no grammar or full stop, may be a command: "npm install tide".
        command = text.lstrip()[:1].islower() and not (sentence or grammar)
        if command or _CITATION.search(pair.source.prose):
            return "major"
        return "critical" if grammar else _copied_sentence_severity(text, pair)
    if len(all_words) >= 7 or (ordinary and ordinary * 2 >= len(all_words) > 1):
        return "major"
    return None


def _copied_sentence_severity(text: str, pair: Pair) -> Severity:
    """Return critical, unless the source is in the target language already, or quotes a third."""
    odds = language_odds(text)
    source, target = (_odds_of(lang, odds) for lang in (pair.source_lang, pair.target_lang))
    if target and target > max(0.5, source or 0):
        return "minor" if target > 0.95 else "major"
    quoted = source is not None and source < 0.01 and max(odds.values()) > 0.5
    return "major" if quoted else "critical"


def _has_ordinary_words(pair: Pair) -> bool:
    """Return whether the translation has more than names, code and the words that may stay."""
    text = _CODE.sub(" ", pair.target.prose)
    left = words_to_translate(pair, text)
    return any(len(word) > 2 and word[1:].islower() for word in left) and not is_name(pair, text)


def _untranslated_phrase(pair: Pair) -> str:
    """Return the start of an unquoted phrase that is still in the source language, or ""."""
    theirs = set(pairwise(words(pair.source.prose)))
    ours = pairwise(words(_CODE.sub(" ", _QUOTED.sub(" ", pair.target.prose))))
    for copied, steps in groupby(ours, theirs.__contains__):
        first, *rest = steps
        stretch = [*first, *(word for _, word in rest)]
        if copied and sum(word.islower() and word not in pair.staying for word in stretch) >= 4:
            odds = language_odds(" ".join(stretch))
            source, target = (_odds_of(lang, odds) for lang in (pair.source_lang, pair.target_lang))
            if (source or 0) > 0.5 and (target or 0) < 0.05:
                return " ".join(stretch[:8])
    return ""


def _share(some: list[str], text: str) -> float:
    return size("".join(some)) / (size("".join(words(text))) or 1)


def _untranslated_words(pair: Pair) -> list[str]:
    """Return the source's ordinary words that remain in a translation into another script."""
    if pair.source_lang.script == pair.target_lang.script:
        return []
    foreign = _foreign_words(pair.target.prose, pair.target_lang)
    if not foreign:
        return []
    source = set(words(pair.source.prose))
    source -= {word for term in pair.terms for word in words(term.target)}
    source -= pair.staying
    return [w for w in foreign if w in source and w == w.lower() and size(w) > 2]


def _foreign_words(text: str, lang: Language) -> list[str]:
    if (lang.script == "Latn" and text.isascii()) or not (other := _other_letter(lang.script)):
        return []
    if not other.search(text):
        return []
    # A name may carry an ending in the other script, as in JPEG의.
    return [part for word in words(_CODE.sub(" ", text)) for part in other.findall(word)]


@cache
def _other_letter(script: str) -> regex.Pattern[str] | None:
    """Matches letters of any other script. None for a script that Unicode does not name."""
    own = "".join(rf"\p{{sc={part}}}" for part in _SCRIPT_PARTS.get(script, (script,)))
    try:
        return regex.compile(rf"(?V1)(?:[\p{{L}}--[{own}\p{{sc=Common}}]]\p{{M}}*)+")
    except regex.error:
        return None


def _han_variant(pair: Pair) -> Iterator[Finding]:
    """Simplified for Traditional, the reverse, or Simplified Chinese for Japanese."""
    wanted, target = pair.target_lang.script, pair.target.prose
    if wanted not in {"Hans", "Hant", "Jpan"} or (wanted == "Jpan" and _KANA.search(target)):
        return
    source = "" if pair.same_language else pair.source.prose
    variants = {char: _variant_of(char) for char in target if char not in source}
    wrong = [char for char, variant in variants.items() if variant not in {"", wanted}]
    if wanted == "Jpan":
        wrong = [c for c in wrong if variants[c] == "Hans" and not c.encode("cp932", "ignore")]
    if wrong:
        right = sum(variant == wanted for variant in variants.values())
        other = "Traditional" if wanted == "Hans" else "Simplified"
        severity: Severity = "critical" if len(wrong) > right else "major"
        yield Finding("script", severity, f"It uses {other} Chinese.", "".join(wrong[:8]))


@cache
def _variant_of(char: str) -> str:
    """`Hans` or `Hant` for a common character that only one side's national standard has."""
    if not "\u4e00" <= char <= "\u9fff":
        return ""
    mainland, taiwan = char.encode("gb2312", "ignore"), char.encode("big5", "ignore")
    common_in_taiwan = b"\xa4" <= taiwan < b"\xc7"
    if mainland and not taiwan and char not in _ALSO_IN_HONG_KONG:
        return "Hans"
    return "Hant" if common_in_taiwan and not mainland else ""


def _is_clearly_in(text: str, lang: Language) -> bool:
    """Return whether cheap evidence shows the text is in `lang`, or leaves that to `script`."""
    if lang.script == "Jpan":
        return bool(_KANA.search(text))
    if lang.script not in {"Latn", "Cyrl", "Arab", "Deva"}:
        return True
    found = folded_words(text)
    return len(_markers(lang.code).intersection(found)) >= max(1, min(3, len(found) / 8))


@cache
def _markers(code: str) -> frozenset[str]:
    return frozenset(_MARKERS.get(code, "").split())


def _odds_of(lang: Language, odds: dict[str, float]) -> float | None:
    """The probability of the language or a twin. None when the detector knows neither."""
    groups = (group.split() for group in _TWINS.split(","))
    codes = next((group for group in groups if lang.code in group), [lang.code])
    known = [odds[code] for code in codes if code in odds]
    return sum(known) if known else None
