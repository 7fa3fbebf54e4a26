"""Finds the answer in a model's reply, and leaves alone whatever the source has too."""

import json
import re
from string import ascii_uppercase
from typing import Any

from perpend.languages import Language

_THOUGHT = r"(?:think|thinking|reasoning)"
_OPENS_THOUGHT = re.compile(rf"\s*<{_THOUGHT}>", re.I)
_CLOSES_THOUGHT = re.compile(rf"</{_THOUGHT}>", re.I)
_FENCE = re.compile(r"^ *(`{3,})[\w-]* *\n(.*?)\n? *\1 *$|\A(`{3})([^\n]+)\3\Z", re.S | re.M)
# Control characters, and the end-of-turn tokens that a wrong chat template lets through.
_NOISE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]|(?:<\|\w{1,20}\|>|</s>|<end_of_turn>)\s*\Z")
_TAGGED = re.compile(r"<(translation|answer|output|result|summary)>(.*)</\1>", re.S | re.I)
_COURTESY = r"(?:sure|certainly|of course|okay|ok|absolutely|no problem|gerne?|natürlich|好的)"
_TRANSLATION = "translat|übersetz|tradu|перев[ео]д|翻译|翻譯|翻訳"
_PRODUCT = rf"(?:{_TRANSLATION}|summary|rewrit|version|paraphras)"
_OPENER = re.compile(
    rf"\W{{0,3}}(?:{_COURTESY}\W{{1,3}})?(?:here|below|the|this|my|hier|voici|aquí|以下)"
    rf"[^:：\n]{{0,60}}{_PRODUCT}[^:：\n]{{0,80}}[:：]\**\s*",
    re.I,
)
_OPENING_LINE = re.compile(
    rf"[^\n]{{0,200}}[:：]\W{{0,3}}|{_COURTESY}\b[^:：]{{0,60}}"
    r"|here(?:'s|’s| is| you go)\b[^:：]{0,80}|-{3,}",
    re.I,
)
_CLOSING = (
    r"(?:translator'?s |please )?notes?\W{0,2}[:：]|explanation\b|alternative(?:ly|s)\b|"
    r"let me know\b|(?:i )?hope (?:this|that)\b|feel free\b|if you (?:need|have|would|want)\b|"
    r"would you like\b|ich hoffe, d|j'espère que|espero que (?:esto|te|le)\b|希望这|"
    r"(?:hinweis|anmerkung|注)[:：]"
)
_WISH = re.compile(r"\b(?:hop(?:e|ing)|wish|hoff|esp[eéè]r|sper[oi]|наде[юе])|希望", re.I)
_ENGLISH_COURTESY = re.compile(r"(sure|certainly|of course|absolutely)[!.] +(?=\S)", re.I)
_CLOSING_LINE = re.compile(rf"[\s(\[*_>]*(?:{_CLOSING}|-{{3,}}$)", re.I)
_CLOSING_INLINE = re.compile(rf"(?<=[.!?。\"”“»]) \(?(?:{_CLOSING}).*\Z", re.I)
_SENTENCE_END = re.compile(r"[.!?…]+(?=\W*(?:\s|$))|[。！？]+")
_QUOTES = ('""', "''", "“”", "„“", "„”", "«»", "»«", "‘’", "「」", "『』", "``", ("**", "**"))
_ANY_QUOTE = "\"'“”„«»‘’「」『』`*"


def without_reasoning(reply: str, source: str = "") -> str | None:
    """The reply after its `<think>` block. None when that block never ends."""
    closings = list(_CLOSES_THOUGHT.finditer(reply))
    spare = len(closings) - len(_CLOSES_THOUGHT.findall(source))
    if spare > 0:
        return reply[closings[spare - 1].end() :].strip()
    if _OPENS_THOUGHT.match(reply) and not re.search(f"<{_THOUGHT}>", source, re.I):
        return None
    return reply.strip()


def unwrap(reply: str, source: str, target: Language, *, keep_lines: bool = False) -> str:
    """The reply without fence, opener, closing note, label or quotes.

    It has no more lines than a one-line source, unless `keep_lines`, as for a summary.
    """
    text = _NOISE.sub(lambda m: m[0] if m[0] in source else "", reply.replace("\r\n", "\n")).strip()
    if "```" not in source and (fence := _FENCE.search(text)):
        text = (fence[2] or fence[4] or "").strip()
    if (tagged := _TAGGED.fullmatch(text)) and f"<{tagged[1]}>" not in source:
        text = tagged[2].strip()
    if text.startswith("{") and "{" not in source:
        values = [value for value in (read_json(text) or {}).values() if value != source]
        text = values[0] if len(values) == 1 and isinstance(values[0], str) else text
    if not source.startswith(">"):
        text = re.sub(r"(?m)^> ", "", text) if text.startswith("> ") else text
    if keep_lines:
        return _without_label(text, "", target)
    text = _without_label(_without_chatter(text, source, target), source, target)
    if source[:1] not in _ANY_QUOTE or source.rstrip(".,!?。")[-1:] not in _ANY_QUOTE:
        text = _without_quotes(text)
    if "\n" not in source and "\n" in text:
        text = " ".join(filter(None, map(str.strip, text.split("\n"))))
    return text


def read_choice(reply: str, count: int) -> int | None:
    """The index of the letter that the judge named."""
    letters = ascii_uppercase[:count]
    patterns = (
        rf"(?i)\A\W*([{letters}])(?:\W*\Z|[.):*\n])",
        rf"(?i:answer|option|choice|candidate|best|is)\W{{1,4}}([{letters}])\b",
        rf"\b([{letters}])\b(?! (?!is\b)[a-z])",
    )
    found = next(filter(None, (re.search(pattern, reply) for pattern in patterns)), None)
    return letters.index(found[1].upper()) if found else None


def read_json(reply: str) -> dict[str, Any] | None:
    """The JSON object in a reply, whatever stands around it."""
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(reply, reply.index("{"))
    except (ValueError, RecursionError):
        return None
    return dict(value)


def _without_chatter(text: str, source: str, target: Language) -> str:
    lines = text.split("\n")
    wanted = _count_filled(source.split("\n"))
    own_opener = _OPENING_LINE.fullmatch(source.split("\n")[0]) and wanted > 1
    while _count_filled(lines) > wanted and not own_opener:
        if lines[0].strip() and not _is_opener(lines[0].strip(), source):
            break
        del lines[0]
    for at in range(1, min(len(lines), 200)):
        kept = lines[:at]
        if _count_filled(kept) >= wanted and (
            _CLOSING_LINE.match(lines[at]) or (not lines[at].strip() and _covers(kept, source))
        ):
            lines = kept
            break
    text = "\n".join(lines).strip()
    # English around a reply in another language is the model's own remark.
    if target.code == "en":
        return text
    if (word := _ENGLISH_COURTESY.match(text)) and word[1].lower() not in source.lower():
        text = text[word.end() :]
    note = _CLOSING_INLINE.search(text)
    return text[: note.start()] if note and _covers([text[: note.start()]], source) else text


def _is_opener(line: str, source: str) -> bool:
    """A source that itself opens so (`Sure, here it is: ...`) keeps its first line."""
    if _OPENER.fullmatch(line) or line.partition(": ")[2] == source:
        return True
    alike = _OPENING_LINE.fullmatch(source.split("\n")[0]) or re.search("[:：]", source[:200])
    return bool(_OPENING_LINE.fullmatch(line)) and not alike


def _covers(lines: list[str], source: str) -> bool:
    """Whether the lines can be all of the translation, so that what follows has no counterpart."""
    text = "\n".join(lines)
    ours, theirs = (
        [part for part in _SENTENCE_END.split(each) if re.search(r"\w", part)]
        for each in (text, source)
    )
    if theirs and _WISH.search(theirs[-1]) and not _WISH.search(text):
        return False
    return len(ours) >= len(theirs) and 2 * len(text.encode()) >= len(source.encode())


def _count_filled(lines: list[str]) -> int:
    return sum(bool(line.strip()) for line in lines)


def _without_label(text: str, source: str, target: Language) -> str:
    colons, own = (len(re.findall("[:：]", each)) for each in (text, source))
    if colons <= own:
        return text
    names = (target.name, target.name.split(" (")[0], target.locale and target.locale.language_name)
    name = "|".join(re.escape(each) for each in names if each)
    product = rf"(?:{_PRODUCT}\w*(?: text)?|output|answer|simplifi\w+)"
    label = rf"[*#\s]*(?:(?:in )?(?:{name})(?: {product})?|{product}(?: \(?(?:{name})\)?)?)"
    courtesy = rf"{_COURTESY}\W{{1,3}}here[^:\n]{{0,30}}:\s*"
    found = (
        _OPENER.match(text)
        or re.match(courtesy, text, re.I)
        or re.match(rf"{label}\**\s?[:：]\**\s*", text, re.I)
    )
    if not found:
        return text
    # `Translated by Jo Marsh` may well become `Übersetzung: Jo Marsh`.
    rest, whole, wanted = (
        len(re.findall(_TRANSLATION, each, re.I)) for each in (text[found.end() :], text, source)
    )
    return text if rest < whole <= wanted else text[found.end() :]


def _without_quotes(text: str) -> str:
    for opening, closing in ((pair[0], pair[1]) for pair in _QUOTES):
        inner = text[len(opening) : -len(closing)]
        wrapped = text.startswith(opening) and text.endswith(closing)
        if wrapped and inner and closing not in inner:
            return inner.strip()
    return text
