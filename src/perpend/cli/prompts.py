"""`--show-prompts`: what is sent to a model, and what comes back."""

import json
import re
import sys
from collections.abc import Iterable

from perpend.calls.meter import Exchange
from perpend.cli.messages import printable
from perpend.masks import TOKEN
from perpend.types import Result


def exchanges_about(result: Result, exchanges: Iterable[Exchange]) -> list[Exchange]:
    """Return the exchanges whose request holds the words of a result's segment."""
    words = _words(result.segment.text)
    return [each for each in exchanges if words in _words(each.request.segment.text)]


def show_exchanges(exchanges: Iterable[Exchange], *, replies: bool, as_json: bool = False) -> None:
    """A dry run's prompts are its result. With replies, they are an aside to the real one."""
    unique = {(str(each.request.messages), each.request.sample): each for each in exchanges}
    for number, (request, reply) in enumerate(unique.values(), 1):
        if as_json:
            print(json.dumps({"purpose": request.purpose, "messages": request.messages}))
            continue
        turns = [f"[{turn['role']}]\n{turn['content']}" for turn in request.messages]
        if replies:
            label = "reply, from the cache" if reply.cached else "reply"
            turns.append(f"[{label}]\n{reply.text}")
        text = "\n".join([f"--- Prompt {number}: {request.purpose}", *turns, ""])
        print(printable(text), file=sys.stderr if replies else sys.stdout)


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", TOKEN.sub(" ", text).replace("\\n", " ")), ""])
