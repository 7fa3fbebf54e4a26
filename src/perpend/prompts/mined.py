"""Reads mined knowledge. Any reply gives some `Knowledge`; what cannot be used is left out."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from perpend.prompts.replies import read_json
from perpend.types import Example, Knowledge, Term

_TEXT = {"type": "string"}


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


SCHEMAS = {
    "json": object_schema(
        {
            "keywords": _TEXT,
            "topics": _TEXT,
            "demonstration": object_schema({"source": _TEXT, "translation": _TEXT}),
        }
    ),
    "document": object_schema({"topics": _TEXT, "keywords": _TEXT}),
}

_MOST_KEYWORDS = 40
_MOST_TOPICS = 8
_LONGEST_TERM = 80
_LABEL = re.compile(r"\A\W*(?:keyword pairs|keywords|topics?|related pair)\W{0,2}[:：]\**\s*", re.I)
# A completion model that does not stop goes on with a prompt of its own making.
_RUN_ON = re.compile(
    r"Let's (?:extract|write)|Use a few words|List the keywords|Name the topics|Write one |"
    r"(?:Input|Text|Keyword [Pp]airs|Topics|Instruction):|\s#+ |\n\s*\n"
)
_COMMA = re.compile(r"((?<!\d),|,(?!\d)|[，;；、\n])")
_NOTHING = re.compile(r"n/?a|none|no topics?|unknown|keine|无", re.I)
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a about after all also am an and any are as at be because been before being both but by "
        "can could d did didn do does doesn don each for from get go going got had has have he her "
        "here him his how i if in into is isn it its just know like ll m make me might more most "
        "much must my need no not now of on one only or other our out over please re s see she "
        "should so some such t take than that the their them then there these they think this "
        "those to too up ve very want was we well were what when where which while who why will "
        "with would you your",
    )
)


def read_knowledge(aspect: str, reply: str, source: str) -> Knowledge:
    """The knowledge in a reply to `mine:ASPECT` about the text `source`."""
    if aspect in SCHEMAS:
        return _from_json(reply, source)
    text = _LABEL.sub("", reply.strip().strip("`"))
    if run_on := next((m for m in _RUN_ON.finditer(text, 1) if m[0] not in source), None):
        text = text[: run_on.start()]
    if aspect == "keywords":
        return Knowledge(keywords=_keywords(text, source))
    if aspect == "topics":
        return Knowledge(topics=_topics(text))
    return Knowledge(demonstration=_demonstration(text))


def without_function_words(knowledge: Knowledge) -> Knowledge:
    """Return the knowledge without keywords such as `we=uns`."""
    # They are right in one sentence, and a model obeys them in all.
    keywords = (
        term
        for term in knowledge.keywords
        if not set(re.findall(r"\w+", term.source.lower())) <= _FUNCTION_WORDS
        and any(map(str.isalpha, term.target))
    )
    return replace(knowledge, keywords=tuple(keywords))


def _keywords(text: str, source: str) -> tuple[Term, ...]:
    """A piece without `=` continues the next term if the source says so, else the last one."""
    haystack = source.casefold()
    found: list[list[str]] = []
    loose: list[str] = []
    parts = _COMMA.split(text.replace("＝", "="))
    for comma, piece in zip(["", *parts[1::2]], parts[::2], strict=True):
        if "=" not in piece:
            loose.append(comma + piece)
            continue
        term, translation = _at_equals(piece, haystack)
        while loose and _bare(loose[-1][1:] + comma + term).casefold() in haystack:
            last = loose.pop()
            first_is_comma = _COMMA.match(last)
            comma, term = (
                (last[0], last[1:] + comma + term) if first_is_comma else ("", last + comma + term)
            )
        if found:
            found[-1][1] += "".join(loose).split("\n")[0]
        loose = []
        found.append([term, translation])
    if found and any(mark in found[-1][0] for mark in ",，、"):
        found[-1][1] += "".join(loose).split("\n")[0]
    terms: dict[str, Term] = {}
    for pair in found:
        term, translation = map(_bare, pair)
        fits = term and translation and max(len(term), len(translation)) <= _LONGEST_TERM
        if fits and term.casefold() in haystack:
            terms.setdefault(term.casefold(), Term(term, translation))
    return tuple(terms.values())[:_MOST_KEYWORDS]


def _at_equals(piece: str, haystack: str) -> tuple[str, str]:
    """Split at the last `=` whose left side is in the source, as in `E=mc²=E=mc²`."""
    places = [found.start() for found in re.finditer("=", piece)][:8]
    inside = [at for at in places if _bare(piece[:at]).casefold() in haystack]
    at = inside[-1] if inside else places[0]
    return piece[:at], piece[at + 1 :]


def _bare(text: str) -> str:
    return re.sub(r"\A(?:[-•]|\d+[.)]) +", "", text.strip()).strip(' \t*`"“”.。,，')


def _topics(text: str) -> tuple[str, ...]:
    topics = dict.fromkeys(map(_bare, _COMMA.split(text)[::2]))
    usable = [t for t in topics if 0 < len(t) <= _LONGEST_TERM and not _NOTHING.fullmatch(t)]
    return tuple(usable[:_MOST_TOPICS])


def _demonstration(text: str) -> Example | None:
    """Return the source and translation that a reply holds, if it holds both."""
    # Chat models often put a line break, spaces or a word where the tab belongs.
    gaps = (
        r"\t+|\\t|<tab>",
        r"\n+",
        r" {2,}| (?:\||=|->|→) ",
        r"(?<=[.!?]) (?=[一-鿿])|(?<=[。！？]) ?(?=[A-Z])",
    )
    for gap in gaps:
        sides = [side.strip() for side in re.split(gap, text.strip(), flags=re.I)]
        if len(sides) == 2 or (len(sides) > 2 and "\t" in text):
            source, target = (side.split("\n")[0] for side in sides[:2])
            return Example(source, target) if source and target and source != target else None
    return None


def _from_json(reply: str, source: str) -> Knowledge:
    """Return the knowledge in a reply. Broken or cut-off JSON still gives its whole strings."""
    data = read_json(reply) or dict(re.findall(r'"(\w+)"\s*:\s*"((?:[^"\\]|\\.)*)"', reply))
    data = {key.lower(): value for key, value in data.items()}
    shown = data.get("demonstration", [data.get("source", ""), data.get("translation", "")])
    return Knowledge(
        _keywords(_flat(data.get("keywords"), "=", ", "), source),
        _topics(_flat(data.get("topics"), ", ", ", ")),
        _demonstration(
            _flat(list(shown.values()) if isinstance(shown, dict) else shown, "\t", "\t")
        ),
    )


def _flat(value: Any, within: str, between: str) -> str:
    """A string, a list, a list of pairs or a mapping, as the one string that was asked for."""

    def join(item: Any) -> str:
        parts = item.values() if isinstance(item, dict) else item
        return within.join(map(str, parts)) if isinstance(item, dict | list | tuple) else str(item)

    items = list(value.items()) if isinstance(value, dict) else value
    return between.join(map(join, items)) if isinstance(items, list) else str(items or "")
