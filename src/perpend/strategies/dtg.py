"""Deliberate then Generate (Li et al., arXiv:2305.19835)."""

import re
import zlib
from asyncio import gather
from functools import partial

from perpend.languages import language
from perpend.prompts.shots import Shot, sentences
from perpend.strategies.again import improve_drafts
from perpend.strategies.needs import needs
from perpend.strategies.passage import Choice, Line, Passage, PassageRun
from perpend.types import Candidate, Example

_SHOTS = 5
_ERROR_TYPE_TOKENS = 48


@needs("dtg", takes_draft=False, takes_passage=True)
async def dtg(passage: Passage, run: PassageRun) -> list[Choice]:
    """Show a flawed candidate, ask for its error type and then the refined text. A call a line."""
    refined = await gather(*(deliberate(line, run) for line in passage))
    return [Choice.only(each) for each in refined]


@needs("dtg", takes_passage=True)
async def refine(passage: Passage, run: PassageRun) -> list[Choice]:
    """DTG over the user's draft (one call), or over the model's own (two)."""
    return await improve_drafts(passage, run, deliberate)


async def deliberate(line: Line, run: PassageRun, draft: str | None = None) -> Candidate:
    """Each demonstration names an error and refines its candidate, and so does the model."""
    render, text = partial(run.prompts.render, detection=run.options.detection), line.sent.text

    def demonstration(shot: Shot) -> Example:
        question = render("dtg", shot, flawed=_flawed_candidate(run, shot.example.source))
        return Example(question, render("dtg-answer", shot, answer=shot.example.target))

    shots = [demonstration(shot) for shot in run.examples(line, _SHOTS)]
    return await run.generate(
        line,
        "dtg",
        render(
            "dtg",
            text,
            flawed=_flawed_candidate(run, text) if draft is None else line.masked(draft),
        ),
        origin="dtg" if draft is None else "refined",
        system="" if shots and run.options.translates else render("dtg-form", text),
        shots=shots,
        read=partial(read_reply, output=run.prompts.words["output"]),
        spare_tokens=_ERROR_TYPE_TOKENS,
    )


def _flawed_candidate(run: PassageRun, text: str) -> str:
    """The candidate shown for `text`. A `random` one follows from it, so reruns are cached."""
    kind = run.options.candidate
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
