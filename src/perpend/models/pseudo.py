"""Pseudo-localisation: shows which text a translation would touch, with no model at all."""

import json
import re
from string import ascii_letters

from perpend.errors import InputError
from perpend.masks import TOKEN
from perpend.models.base import Connection, Model, Reply, Request

_TWINS = str.maketrans(ascii_letters, "áƀçďéƒĝĥíĵķļḿñóṕɋŕšţúṽŵẋýžÁƁÇĎÉƑĜĤÍĴĶĻḾÑÓṔɊŔŠŢÚṼŴẊÝŽ")
_PIECES = re.compile(f"({TOKEN.pattern})")
_KEYWORD = re.compile(r"[A-Za-z]{3,}")
_VERDICTS = {
    "judge": "A",
    "judge:meaning": "Yes",
    "judge:review": '{"errors": [], "minor": [], "guesses": []}',
}
_TOPICS = "software, testing"
_DEMONSTRATION = "This sentence is an example."


def pseudo_text(text: str) -> str:
    """Turn each ASCII letter outside mask tokens into an accented twin."""
    pieces = _PIECES.split(text)
    pieces[::2] = [piece.translate(_TWINS) for piece in pieces[::2]]
    return "".join(pieces)


class Pseudo(Model):
    name = "pseudo"
    chat = False
    cacheable = False
    skipped_checks = frozenset(
        {
            "language",
            "script",
            "untranslated",
            "symbols",  # "If" becomes "Íƒ", which looks like mojibake.
            "glossary",
            "concepts",
            "reading-speed",
            "line-length",
        }
    )
    concurrency = 256

    def follows(self, purpose: str) -> bool:
        return purpose != "pack"

    async def complete(self, request: Request) -> Reply:
        if request.purpose.startswith("mine:"):
            return Reply(_mine(request.purpose.removeprefix("mine:"), request.segment.prose))
        verdict = _VERDICTS.get(request.purpose)
        return Reply(verdict or pseudo_text(request.segment.text))


def _mine(aspect: str, prose: str) -> str:
    words = list(dict.fromkeys(_KEYWORD.findall(prose)))[:3]
    keywords = ", ".join(f"{word}={pseudo_text(word)}" for word in words)
    pair = {"source": _DEMONSTRATION, "translation": pseudo_text(_DEMONSTRATION)}
    lines = {"keywords": keywords, "topics": _TOPICS, "demonstration": "\t".join(pair.values())}
    if aspect in lines:
        return lines[aspect]
    return json.dumps(lines | {"demonstration": pair}, ensure_ascii=False)


def pseudo(argument: str, connection: Connection) -> Model:
    if argument:
        raise InputError("pseudo takes no argument.", hint="Write --model pseudo.")
    return Pseudo()
