"""The reply is a translation, not the prompt, the mined knowledge, a refusal or junk."""

import re
from collections.abc import Iterator
from functools import cache

from rapidfuzz import fuzz

from perpend.languages import Language
from perpend.quality.base import Pair
from perpend.quality.checks.junk import junk
from perpend.quality.checks.refusals import TRANSLATE, refusal
from perpend.quality.text import folded_words, length_ratio, size
from perpend.types import Finding

# The patterns are matched against lower-case text.
_FOLLOWING = re.compile(
    "following|folgende|suivant|siguiente|seguent|seguinte|volgende|urmă|następując|следующ|"
    "以下|下面|下列|次の|다음"
)
_LABEL = re.compile(
    r"(?:key ?words?(?: pairs?)?|topics?|related [\w -]{0,30}sentences?(?: pairs?)?|"
    r"error type|schlüssel(?:w[oö]rt|begriff)\w*|stichw[oö]rt\w*|themen|mots?[- ]cl[ée]s?|sujets|"
    r"palabras clave|temas|parole chiave|palavras-chave|cuvinte[- ]cheie|ключевые слова|темы|"
    r"关键[词字]对?|關鍵[詞字]|主[题題]|キーワード|トピック|키워드)\s?[:：]"
)
_ANY_LABEL = re.compile(r"[^:：\n\d]{2,30}[:：](.+)", re.DOTALL)
# Labels of prompts, which a model may copy or translate in place of the text or before it.
_ENGLISH_LABEL = re.compile(
    r"\W*(about [\d, ]+|about this text|key|note|context|source|target|answer|output|examples?|"
    r"(?:required )?terms|glossary|draft|text (?:before|after)[^:]{0,30})\s?:"
)
_OPENING = re.compile(r"\W*([^\W\d][^:：\n]{0,30}?)\s?(?:[:：]|\W*\Z)")


def leak(pair: Pair) -> Iterator[Finding]:
    """Check that the reply is no refusal or junk, and has no part of the prompt in any language."""
    source, target = pair.source.prose.lower(), pair.target.prose.lower()
    refused = refusal(pair)
    if refused and refused.severity == "critical":
        yield refused
    elif quote := _leaked_instruction(pair, source, target):
        yield Finding("leak", "critical", "The prompt's instruction is in the translation.", quote)
    elif pair.knowledge and (aspect := _leaked_knowledge(pair, source, target)):
        yield Finding("leak", "critical", f"The prompt's {aspect} leaked into the translation.")
    elif finding := junk(pair) or refused:
        yield finding
    elif label := _stray_label(pair, source, target):
        yield Finding("leak", "major", "It seems to hold a label of the prompt.", label)


def _stray_label(pair: Pair, source: str, target: str) -> str:
    """Return the label or language name that opens the reply, if the source gives no cause."""
    label = _ENGLISH_LABEL.match(target) if pair.target_lang.code != "en" else None
    if label and _colons(target) > _colons(source) and label[1] not in source:
        return label[0]
    opening = _OPENING.match(target) if _colons(target) >= _colons(source) else None
    langs = pair.source_lang, pair.target_lang
    if not opening or not any(opening[1] in _full_names(lang, pair.target_lang) for lang in langs):
        return ""
    # A catalog's string `English`, or `Language name`, is where it names its own language.
    causes = [name for lang in langs for name in _name_stems(lang, pair.source_lang)]
    return "" if any(cause in source for cause in (*causes, "lang", "locale")) else opening[0]


def _leaked_instruction(pair: Pair, source: str, target: str) -> str:
    """Return the words of the translation that come from the prompt's instruction, or ""."""
    label = _LABEL.search(target) if _colons(target) > _colons(source) else None
    # "主题是..." may fairly become "Topic: ...", but then nothing is added.
    if label and (pair.knowledge or "=" in target or length_ratio(pair) > 1.3):
        return label[0]
    verb = TRANSLATE.search(target)
    if not verb or TRANSLATE.search(source):
        return ""
    named = any(
        any(name in target for name in _name_stems(lang, pair.target_lang))
        and not any(name in source for name in _name_stems(lang, pair.source_lang))
        for lang in (pair.source_lang, pair.target_lang)
    )
    points = _FOLLOWING.search(target) and not _FOLLOWING.search(source)
    return verb[0] if named or points else ""


def _leaked_knowledge(pair: Pair, source: str, target: str) -> str:
    """Return the kind of mined knowledge that appears in the translation, or ""."""
    knowledge = pair.knowledge
    if knowledge.keywords and _repeats_keywords(pair, source, target):
        return "keywords"
    if knowledge.topics and _repeats_topics(pair, source, target):
        return "topics"
    if example := knowledge.demonstration:
        its_source, its_target = example.source.lower(), example.target.lower()
        other_sentence = size(its_source) > 20 and fuzz.token_set_ratio(its_source, source) < 50
        # A model sometimes pairs a new sentence with the translation of the real one.
        beside = length_ratio(pair) > 1.5 and its_target in target and its_target != target
        if other_sentence and (
            beside or its_source in target or fuzz.ratio(its_target, target) > 90
        ):
            return "example"
    return ""


def _repeats_keywords(pair: Pair, source: str, target: str) -> bool:
    if "=" not in source and "equal" not in source and target.count("=") > ("等于" in source):
        return True
    terms = pair.knowledge.keywords
    listed = set(folded_words(" ".join(f"{term.source} {term.target}" for term in terms)))
    said, meant = folded_words(target), folded_words(source)
    return (
        len(terms) > 1
        and _commas(target) >= max(len(terms) - 1, _commas(source) + 1)
        and sum(word in listed for word in said) >= 0.9 * len(said)
        and sum(word in listed for word in meant) < 0.6 * len(meant)
    )


def _repeats_topics(pair: Pair, source: str, target: str) -> bool:
    topics = ", ".join(pair.knowledge.topics).lower()
    if len(pair.knowledge.topics) > 1 and topics in target and topics not in source:
        return _commas(target) > _commas(source)
    # In another language they still look like a label and a list of as many items.
    labelled = _colons(target) > _colons(source) and _ANY_LABEL.match(target)
    if not labelled or len(pair.knowledge.topics) < 2:
        return False
    items = re.split(r"[\n.。]", labelled[1].strip())[0]
    as_many = _commas(items) == _commas(topics) and size(items) < 1.5 * size(topics)
    return as_many and _commas(target) >= _commas(source) + _commas(items)


@cache
def _name_stems(lang: Language, spoken: Language) -> tuple[str, ...]:
    """The stems of a language's name in English and in the language `spoken`."""
    stems = [name[: max(4, len(name) - 2)] for name in _full_names(lang, spoken)]
    return (*stems, *(stem.replace("语", "文") for stem in stems if "语" in stem))


@cache
def _full_names(lang: Language, spoken: Language) -> tuple[str, ...]:
    names = [Language(lang.code).name, spoken.locale and spoken.locale.languages.get(lang.code)]
    return tuple(name.lower() for name in names if name)


def _colons(text: str) -> int:
    return text.count(":") + text.count("：")


def _commas(text: str) -> int:
    return sum(map(text.count, ",，、،"))
