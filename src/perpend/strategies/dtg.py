"""Deliberate then Generate (Li et al., arXiv:2305.19835)."""

import re
import zlib
from functools import partial

from perpend.languages import language
from perpend.prompts.shots import Shot, sentences
from perpend.strategies.base import Choice, Run, needs
from perpend.types import Candidate, Example, Segment

_SHOTS = 5
_ERROR_TYPE_TOKENS = 48


@needs("dtg", takes_draft=False)
async def dtg(segment: Segment, run: Run) -> Choice:
    """Show a flawed candidate, ask for its error type and then the refined text. One call."""
    return Choice.only(await deliberate(run))


@needs("dtg")
async def refine(segment: Segment, run: Run) -> Choice:
    """DTG over the user's draft (one call), or over the model's own (two)."""
    if run.given_draft is not None:
        return Choice.only(await deliberate(run, run.given_draft))
    own = await run.draft()
    refined = await deliberate(run, own.text)
    keep_own = own.usable and not refined.usable and not run.faithful
    return Choice(own if keep_own else refined, (own, refined))


async def deliberate(run: Run, draft: str | None = None) -> Candidate:
    """Each demonstration names an error and refines its candidate, and so does the model."""
    render = partial(run.render, detection=run.option("detection"))

    def demonstration(shot: Shot) -> Example:
        question = render("dtg", shot, flawed=_flawed(run, shot.example.source))
        return Example(question, render("dtg-answer", shot, answer=shot.example.target))

    shots = [demonstration(shot) for shot in run.examples(_SHOTS)]
    flawed = _flawed(run, run.text) if draft is None else run.masked(draft)
    return await run.generate(
        "dtg",
        render("dtg", flawed=flawed),
        origin="dtg" if draft is None else "refined",
        system="" if shots and run.option("translates") else render("dtg-form"),
        shots=shots,
        read=partial(read_reply, output=run.wording["output"]),
        spare_tokens=_ERROR_TYPE_TOKENS,
    )


def _flawed(run: Run, text: str) -> str:
    """The candidate shown for `text`. A `random` one follows from it, so reruns are cached."""
    kind = run.option("candidate")
    if kind == "empty":
        return ""
    foreign = language("ja" if run.target.script == "Cyrl" else "uk")
    pool = sentences(foreign if kind == "foreign" else run.target)[5:]
    return pool[zlib.crc32(text.encode()) % len(pool) if kind == "random" else 0]


def read_reply(reply: str, output: str) -> tuple[str, str]:
    """The error type and the refined text. `output` is the task's noun phrase for the text."""
    named = re.match(r"\W{0,4}error types?\W{0,3}[:：][\s*]*", reply, re.I)
    rest = reply[named.end() :] if named else reply
    noun = rf"(?:{re.escape(output)}|[^:：\n.]{{0,40}}?)"
    marker = rf"\b(?:the )?(?:refined|corrected|improved) {noun}(?: is)?\**\s?[:：]\**"
    if found := re.search(marker, rest, re.I):
        text = re.split(r"\n+Given the [^\n:]+:", rest[found.end() :])[0]
        return rest[: found.start()].strip(" \n,;.*").split("\n")[0][:200], text.strip()
    if named or re.match(r"(?:incorrect|good/correct|under) \w+(?:[,.]?\s*$|[,.]?\n)", rest, re.I):
        error, _, text = rest.partition("\n")
        return error.strip(" ,;.*")[:200], text.strip()
    return "", reply
