"""The built-in translation examples, for any pair of languages."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from perpend.languages import Language, language
from perpend.types import Example, Knowledge, Term

_STAND_INS = ("en", "de", "fr", "es", "it", "cs")


@dataclass(frozen=True)
class Shot:
    """An example, the languages it is written in, and the knowledge to be mined from it."""

    source: Language
    target: Language
    example: Example
    knowledge: Knowledge = Knowledge()


@cache
def built_in_shots(source: Language, target: Language) -> tuple[Shot, ...]:
    """The five sentences that the mining prompts share.

    A language without examples is replaced by a different one in each shot, and each shot names
    its own languages. The model so learns the form, and no habit of answering in one language.
    """
    known = _key(source), _key(target)
    spare = [key for key in _STAND_INS if key not in known]
    shots = []
    for at, topics in enumerate(_data()["topics"]):
        from_key = known[0] or spare[at % len(spare)]
        to_key = known[1] if known[1] and known[1] != from_key else spare[(at + 1) % len(spare)]
        sentence, keywords, related = zip(
            *(_data()["rows"][key][at] for key in (from_key, to_key)), strict=True
        )
        terms = map(Term, keywords[0].split("|"), keywords[1].split("|"))
        knowledge = Knowledge(tuple(terms), tuple(topics.split(", ")), Example(*related))
        shots.append(Shot(language(from_key), language(to_key), Example(*sentence), knowledge))
    return tuple(shots)


@cache
def address_examples(
    source: Language, target: Language, formality: str, kind: str
) -> tuple[Example, ...]:
    """A sentence in that form of address, and for a catalog a label before it."""
    data = _data("address")
    if not formality or target.code not in data.keys() - {"en", source.code}:
        return ()
    ours, theirs = data.get(source.code, data["en"]), data[target.code]
    keys = {"catalog": ["label", formality], "subtitles": [f"spoken-{formality}"]}
    return tuple(Example(ours[key], theirs[key]) for key in keys.get(kind, [formality]))


def readdressing_shots(target: Language, formality: str) -> list[Example]:
    """A sentence in the other form of address, and then in this one."""
    own = _data("address").get(target.code, {})
    other = "informal" if formality == "formal" else "formal"
    return [Example(own[other], own[formality])] if formality in own else []


@cache
def condensing_shots(source: Language, target: Language) -> tuple[tuple[Shot, str], ...]:
    """Return shots with short translations, each with a long one. Other languages may stand in."""
    data, shots = _data("condensing"), []
    from_key = source.code if source.code in data.keys() - {target.code} else "en"
    spare = [key for key in _STAND_INS if key in data and key != from_key]
    for at, (text, _) in enumerate(data[from_key]):
        to_key = target.code if target.code in data.keys() - {from_key} else spare[at]
        long, short = data[to_key][at]
        shots.append((Shot(language(from_key), language(to_key), Example(text, short)), long))
    return tuple(shots)


def sentences(wanted: Language) -> list[str]:
    """The ten built-in sentences in a language, or in English where it has none."""
    return [row[column] for column in (0, 2) for row in _data()["rows"][_key(wanted) or "en"]]


def _key(wanted: Language) -> str | None:
    keys = (key for key in _data()["rows"] if key.partition("-")[0] == wanted.code)
    return next((key for key in keys if language(key).script == wanted.script), None)


@cache
def _data(name: str = "examples") -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
