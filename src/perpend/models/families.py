"""How each family of CTranslate2 translation models is told the languages.

The formats are those of CTranslate2's guide to Transformers models and of the models' own pages.
"""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from perpend.languages import Language, find_language

T5_TARGETS = {"de": "German", "fr": "French", "ro": "Romanian"}
VOCABULARIES = tuple(
    f"{side}_vocabulary.{kind}" for side in ("shared", "source") for kind in ("json", "txt")
)

_NLLB = r"([a-z]{3}_[A-Z][a-z]{3})"
_M2M = r"__([a-z]{2,3})__"
_MADLAD = r"<2([a-z]{2,3}(?:_\w+)?)>"
_MARIAN = r">>([a-z]{2,3}(?:_\w+)?)<<"
# Where NLLB and Marian name a variety or a script that people's tags do not.
_OWN_CODES = {"kor_Hang": "ko", "pbt_Arab": "ps", "quy_Latn": "qu", "pob": "pt-BR"}
_SAME = ({"nb", "no"}, {"tl", "fil"})


@dataclass(frozen=True)
class Frame:
    """What goes around a sentence."""

    lead: str = ""
    """Text before it."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ("</s>",)
    prefix: tuple[str, ...] = ()
    """Tokens that the output starts with."""


Family = Callable[[Language, Language], Frame | None]
"""Gives the frame for a source and a target language, or None for a pair that it lacks."""


def t5(source: Language, target: Language) -> Frame | None:
    name = T5_TARGETS.get(target.code) if source.code == "en" else None
    return Frame(f"translate English to {name}: ") if name else None


def recognize(folder: Path) -> Family | None:
    """The family of the converted model in `folder`, told by its vocabulary."""
    path = next(path for name in VOCABULARIES if (path := folder / name).is_file())
    text = path.read_bytes().decode()
    vocabulary = json.loads(text) if path.suffix == ".json" else text.splitlines()
    # Models converted from Fairseq or Marian's own files add the end token themselves.
    after = () if _settings(folder / "config.json").get("add_source_eos") else ("</s>",)
    if (folder / "source.spm").is_file():
        named = _settings(folder / "tokenizer_config.json")
        return _marian(_tokens(_MARIAN, vocabulary), named, after)
    if tokens := _tokens(_MADLAD, vocabulary):
        return _madlad(tokens)
    if tokens := _tokens(_NLLB, vocabulary) or _tokens(_M2M, vocabulary):
        return _source_and_target_family(tokens, after)
    readable = any((folder / name).is_file() for name in ("spiece.model", "tokenizer.json"))
    return t5 if "<extra_id_0>" in vocabulary and readable else None


def _source_and_target_family(tokens: dict[str, Language], after: tuple[str, ...]) -> Family:
    """Return the family of NLLB or M2M-100, where language tokens start input and output."""

    def frame(source: Language, target: Language) -> Frame | None:
        before, prefix = _token_of(source, tokens), _token_of(target, tokens)
        return Frame("", before, after, prefix) if before and prefix else None

    return frame


def _madlad(tokens: dict[str, Language]) -> Family:
    def frame(source: Language, target: Language) -> Frame | None:
        token = _token_of(target, tokens)
        return Frame(f"{token[0]} ") if token else None

    return frame


def _marian(
    tokens: dict[str, Language], named: dict[str, object], after: tuple[str, ...]
) -> Family:
    """A model for one pair, or for several targets that a first token chooses among."""

    def fits(language: Language, key: str) -> bool:
        own = find_language(str(named.get(key, "")))
        return own is None or own.code == language.code

    def frame(source: Language, target: Language) -> Frame | None:
        before = _token_of(target, tokens)
        reaches = bool(before) if tokens else fits(target, "target_lang")
        return Frame("", before, after) if reaches and fits(source, "source_lang") else None

    return frame


def _tokens(pattern: str, vocabulary: Collection[str]) -> dict[str, Language]:
    named = filter(None, map(re.compile(pattern).fullmatch, vocabulary))
    codes = {found[0]: _OWN_CODES.get(found[1], found[1]) for found in named}
    return {token: language for token, code in codes.items() if (language := find_language(code))}


def _token_of(wanted: Language, tokens: dict[str, Language]) -> tuple[str, ...]:
    """The token for that language and script, for its region if there is one; else nothing."""
    codes = next((same for same in _SAME if wanted.code in same), {wanted.code})
    fitting = [t for t, has in tokens.items() if has.code in codes and has.script == wanted.script]
    fitting.sort(key=lambda t: (tokens[t].region != wanted.region, bool(tokens[t].region)))
    return tuple(fitting[:1])


def _settings(path: Path) -> dict[str, object]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
