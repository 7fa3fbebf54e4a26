"""Tells a model's refusal or question from a translation, for the check `leak`.

A source may itself apologise, deny or speak of translating. So a sign counts only where the source
lacks it. The patterns are matched against lower-case text.
"""

import re

from perpend.quality.base import Pair
from perpend.types import Finding, Severity

TRANSLATE = re.compile(
    "translat|interpret|übersetz|dolmetsch|tradu[ciktzj]|vertaal|vertal|översätt|overs[æe]t|"
    "tłumacz|překl|přelo|çevir|fordít|käänn|terjemah|dịch|перев[ео]|перекла|μετ[αά]φρ|ترجم|תרג|"
    "अनुवाद|แปล|译|譯|訳|번역"
)
# Words that hold one of those stems, and mean something else.
_LOOKALIKE = re.compile(
    r"interpret|申し訳|[内言]い?訳|訳[でがには]|[编編破][译譯]|çevir[im]{2,}|giao dịch|dịch vụ|"
    r"s[ei] tradu[ic]"
)
# What a translator may fairly render with a word for translating.
_LIKE_TRANSLATING = re.compile(r"locali[sz]|l10n|i18n|languag|transfer|convert|compil|pay|switch")
_STOCK_PHRASE = re.compile(
    r"\bi(?: can(?:no|['’])t| won['’]t|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:translat|assist|help(?! but| \w+ing| it| myself)|fulfil|comply|provide|do that)|"
    r"\bas an ai\b|ich kann (?:\w+ ){0,5}nicht (?:\w+ )?(?:übersetzen|helfen|erfüllen)|"
    r"kann ich (?:\w+ ){0,5}nicht (?:übersetzen|helfen|erfüllen)|\bals ki\b|"
    r"je ne peux pas (?:vous )?(?:traduire|aider)|no puedo (?:traducir|ayudar)|"
    r"non posso (?:tradurre|aiutar)|não posso (?:traduzir|ajudar)|не могу (?:перевести|помочь)|"
    r"我(?:无法|無法|不能)(?:翻[译譯]|[协協]助|[帮幫]助)|"
    r"作为一?个?(?:ai|人工智能)|翻訳(?:は|することは)?できません|お手伝い(?:は|することは)?でき[まか]"
)
_I_CANNOT = re.compile(
    r"\bi(?: can(?:no|['’])t| won['’]t|(?:['’]m| am) (?:unable|not able))|"
    r"\b(?:ich (?:kann|darf)|(?:kann|darf) ich) (?:\w+ ){0,6}(?:nicht|kein)|"
    r"\bje ne (?:peux|suis pas en mesure)|\bno (?:puedo|puc)\b|\bn(?:on|ão) (?:posso|consigo)|"
    r"\b(?:ik kan|kan ik) (?:\w+ ){0,6}(?:niet|geen)|"
    r"\b(?:j[ae]g kan|kan j[ae]g) (?:\w+ )?i(?:nt|kk)e|[ae]m[ae]m(?=\.)|"
    r"\bnie mogę|\bnem(?:ohu|ůžu|ôžem)\b|\bnu pot\b|\ben voi\b|\bnem tud(?:ok|om)\b|"
    r"\bне мо[гж]у\b|δεν μπορώ|لا (?:يمكنني|أستطيع)|saya tidak (?:bisa|dapat)|tôi không thể|"
    r"我(?:无法|無法|不能)|(?:お答え|お応え|対応|協力)(?:は|することは)?でき[まか]|드릴 수 없"
)
_APOLOGY = re.compile(
    r"sorry|apolog|\bleid\b|entschuldig|désolé|excuse|lo siento|lamento|disculp|desculp|spiace|"
    r"sinto muito|het spijt|przepraszam|przykro|omlouvám|ledsen|beklager|üzgünüm|sajnálom|"
    r"извин|прости|вибач|λυπάμαι|آسف|عذر|maaf|xin lỗi|抱歉|对不起|對不起|申し訳|すみません|죄송"
)
_DENIAL = re.compile(
    r"n['’]t\b|\b(?:no|not|cannot|unable|never|nothing|impossible|beyond|ai|ki|ia|nicht\w*|kein\w*|"
    r"leider|ne|pas|non|não|не)\b|artificial|künstlich|[不无無没沒未难難]|智能|ません|ない|かね"
)
_FIRST_PERSON = re.compile(
    r"\b(?:i|me|my|ich|mi[rc]h?|mein\w*|je|j|moi|mon|ma|yo|mi|io|eu|meu|я|мне|меня)\b|[我俺咱私僕]"
)
_WELL_KNOWN = {"de", "en", "es", "fr", "it", "ja", "pt", "ru", "zh"}
"""The languages whose denials and pronouns the patterns have."""
_SPELL_OUT_PRONOUNS = {"de", "en", "fr"}


def refusal(pair: Pair) -> Finding | None:
    """Return a finding if the reply speaks for the model and not for the source."""
    source, target = pair.source.prose.lower(), pair.target.prose.lower()
    known = pair.source_lang.code in _WELL_KNOWN
    stock, cannot = _STOCK_PHRASE.search(target), _I_CANNOT.search(target)
    sorry = _APOLOGY.search(target) and not _APOLOGY.search(source)
    if stock and not _DENIAL.search(source):
        in_english = pair.target_lang.code != "en" and stock[0].startswith(("i ", "i'", "as "))
        return _refusal(stock[0], certain=known or in_english)
    if not known:
        return None
    translating = _mention_of_translating(source, target)
    if translating and (stock or cannot or sorry):
        return _refusal(translating, certain=True)
    speaks = pair.source_lang.code not in _SPELL_OUT_PRONOUNS or _FIRST_PERSON.search(source)
    if (found := stock or cannot) and not _FIRST_PERSON.search(source):
        # Some translators let a program say "I cannot open the file", but add no apology to it.
        if sorry or (stock and not speaks):
            return _refusal(found[0], certain=False)
    elif found and sorry and not _DENIAL.search(source):
        return _refusal(found[0], certain=False)
    if translating and pair.source_lang.code == "en":
        return Finding(
            "leak", "major", "It speaks of translating; the source does not.", translating
        )
    return None


def _mention_of_translating(source: str, target: str) -> str:
    found = TRANSLATE.search(_LOOKALIKE.sub(" ", target))
    return (
        found[0]
        if found and not (TRANSLATE.search(source) or _LIKE_TRANSLATING.search(source))
        else ""
    )


def _refusal(quote: str, *, certain: bool) -> Finding:
    severity: Severity = "critical" if certain else "major"
    return Finding("leak", severity, "It is a refusal, not a translation.", quote)
