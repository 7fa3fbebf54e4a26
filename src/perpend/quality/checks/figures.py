"""Numbers keep their value, and symbols survive."""

import re
from collections.abc import Iterator

import regex

from perpend.quality.base import Pair
from perpend.quality.numerals import Number, read_numbers, spelled_values
from perpend.quality.quantities import changed_quantities
from perpend.types import Finding

_DIGIT = re.compile(r"\d")
# A whole grapheme, with its skin tone and whatever is joined to it.
_KEPT_SYMBOL = regex.compile(r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}§¶±≤≥≠→←⌘])\X")
_CURRENCY = regex.compile(r"[$€£¥₹₽₩]")
_QUESTION = re.compile(r"[?？؟;\u037e՞፧]|[か吗嗎呢]\W*$")
_ROUND_WORD = re.compile(
    r"hund|hond|thous|taus|duiz|c[ie]+nt?|cem|mil|half|halb|ty\b|ties|[zß]ig|tig|[ae]nt[ae]|"
    r"сто|сот|десят|дцат|сорок|тыс|мил|[十百千万萬亿億半십백천만]",
    re.IGNORECASE,
)
# The words that may stand for a sign, in the languages of `_SCALED`.
_SIGN_WORDS = {
    "%": r"[%％]|cent|zent|cien|pct|цент|[分成折割半]|セント|퍼센트|half|hälfte",
    "$": r"[$＄]|d[oó]l|usd|долл|[元金]|ドル|달러|peso|cent",
    "€": r"€|eur|евро|[欧歐]|ユーロ|유로",
    "£": r"£|pound|pfund|pond|li[bv]r|sterlin|gbp|фунт|[镑鎊]|ポンド|파운드",
}
_BRACKETS = (("(（", ")）"), ("[【", "]】"))
# Languages whose words for thousand and million `numerals` knows.
_SCALED = {"de", "en", "es", "fr", "it", "ja", "ko", "nl", "pt", "ru", "zh"}
_LETTER_THEN_SIGN = re.compile("[\xc2-\xf0][\x80-\xbf€]")


def numbers(pair: Pair) -> Iterator[Finding]:
    """Each number keeps its value, sign and unit, whatever the digits and words of scale."""
    source, target = pair.source.prose, pair.target.prose
    if not (_DIGIT.search(source) or _DIGIT.search(target)):
        return
    want, got = read_numbers(source, pair.source_lang), read_numbers(target, pair.target_lang)
    exact = {pair.source_lang.code, pair.target_lang.code} <= _SCALED
    for was, now in changed_quantities(source, target):
        yield Finding("numbers", "major", f"{was} in the source has become {now}.", now)
    missing = _missing_numbers(want, got, target, exact=exact)
    extra = _missing_numbers(got, want, source, exact=exact)
    if missing and extra:
        message = f"{missing[0].text} in the source seems to have become {extra[0].text}."
        yield Finding("numbers", "major", message, extra[0].text)
        return
    for number in [] if pair.rewrite else missing:
        if not _may_be_spelled(number, target, exact=exact):
            yield Finding("numbers", "major", f"{number.text} is missing.", number.text)
    for number in extra:
        if not _may_be_spelled(number, source, exact=exact):
            yield Finding("numbers", "major", f"{number.text} is not in the source.", number.text)


def symbols(pair: Pair) -> Iterator[Finding]:
    """Emoji, marks such as ®, currencies and line breaks survive, and a question stays one."""
    source, target = pair.source.prose, pair.target.prose
    # A no-break space that follows the source is no stray byte, whatever letter stands before it.
    letters = target.replace("\xa0", " ") if "\xa0" in source else target
    if _is_garbled(letters) and not _is_garbled(source):
        yield Finding("symbols", "critical", "Its letters are garbled, as by a wrong encoding.")
    if pair.rewrite:
        return
    for symbol in sorted(_symbols(source) - _symbols(target)) if not source.isascii() else ():
        yield Finding("symbols", "major", f"{symbol} is missing.", symbol)
    if pair.target.shown.strip().count("\n") < pair.source.shown.strip().count("\n"):
        yield Finding("symbols", "major", "A line break is missing.")
    if had := set(_CURRENCY.findall(source)):
        for sign in sorted(set(_CURRENCY.findall(target)) - had):
            yield Finding("symbols", "major", f"The currency changed to {sign}.", sign)
    for sign, spelled in _SIGN_WORDS.items():
        known = sign in source and pair.target_lang.code in _SCALED
        if known and not re.search(spelled, pair.target.shown, re.IGNORECASE):
            yield Finding("symbols", "major", f"{sign} is missing.", sign)
    asks = source.rstrip().endswith(("?", "？", "؟"))
    if asks and not _QUESTION.search(target) and pair.target_lang.script not in {"Thai", "Laoo"}:
        yield Finding("symbols", "major", "The source asks a question; this may be an answer.")
    if _is_unbalanced(target) and not _is_unbalanced(source):
        yield Finding("symbols", "minor", "A bracket has no partner.")
    if "\ufffd" in target and "\ufffd" not in source:
        yield Finding("symbols", "major", "It holds a broken character.", "\ufffd")


def _symbols(text: str) -> set[str]:
    return set(_KEPT_SYMBOL.findall(text.replace("\ufe0f", "").replace("\ufe0e", "")))


def _is_garbled(text: str) -> bool:
    if not _LETTER_THEN_SIGN.search(text):  # ftfy alone mistakes a run of accents, as in `éšš`.
        return False
    from ftfy import fix_encoding

    return fix_encoding(text) != text


def _missing_numbers(
    these: list[Number], those: list[Number], text: str, *, exact: bool
) -> list[Number]:
    """Return those of `these` numbers that the other side's `text` has in no form."""
    values = {value for number in those for value in (*number.values, *number.parts)}
    left = [number for number in these if not number.is_among(values)]
    if left:
        values |= spelled_values(text)
        left = [number for number in left if not number.is_among(values)]
    alike = {} if exact else {number.significant: number for number in those}
    return [n for n in left if not (n.significant in alike and n.rescales(alike[n.significant]))]


def _may_be_spelled(number: Number, text: str, *, exact: bool) -> bool:
    """Return whether `text` may give the number in words, as is usual for small and round ones."""
    if any(value <= 24 and value == int(value) for value in number.values):
        return True
    return len(number.significant) <= 1 and (not exact or bool(_ROUND_WORD.search(text)))


def _is_unbalanced(text: str) -> bool:
    return any(
        sum(map(text.count, opening)) != sum(map(text.count, closing))
        for opening, closing in _BRACKETS
    )
