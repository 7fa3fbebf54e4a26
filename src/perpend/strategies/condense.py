"""DTG's refining step, with the error named: a text is too long for its cue or box."""

from functools import partial

from perpend.languages import Language
from perpend.prompts.shots import condensing_shots
from perpend.strategies.passage import Choice, Line, Passage, PassageRun
from perpend.strategies.verdicts import meaning_odds, with_verdict
from perpend.types import Candidate, Example


async def condense(passage: Passage, run: PassageRun, room: int) -> list[Choice]:
    """A shorter form of one line's draft, of `room` characters if the model obeys. Two calls."""
    (line,) = passage
    shorter = await _shorten(line, run, line.draft or "", room)
    if shorter.usable and len(shorter.text) < len(line.draft or ""):
        shorter = with_verdict(shorter, await meaning_odds(line, run, shorter.text, free=True))
    return [Choice.only(shorter)]


async def _shorten(line: Line, run: PassageRun, draft: str, room: int) -> Candidate:
    render, shots = run.prompts.render, []
    for shot, long in condensing_shots(run.source, run.target):
        error = _too_long(shot.example.target, len(shot.example.target), shot.target)
        question = render("dtg", shot, flawed=long, detection="fixed", error=error)
        shots.append(Example(question, shot.example.target))
    error = _too_long(draft, room, run.target)
    question = render(
        "dtg", line.sent.text, flawed=line.masked(draft), detection="fixed", error=error
    )
    system = render("condense", "")
    read = partial(_with_ends_of, draft)
    return await run.generate(
        line, "dtg", question, origin="condensed", system=system, shots=shots, read=read
    )


def _with_ends_of(draft: str, reply: str) -> tuple[str, str]:
    """A model makes a sentence of a clause, which must go on as it did."""
    text = reply.strip()
    if draft[:1].islower() and text.partition(" ")[0].lower() in draft.split():
        text = text[:1].lower() + text[1:]
    if not draft.endswith(tuple(".!?。！？")):
        comma = draft[-1] if draft.endswith(tuple(",，")) else ""
        text = text.rstrip(".。,，") + comma
    return "too long", text


def _too_long(text: str, room: int, lang: Language) -> str:
    """A model counts words far better than letters."""
    words = max(1, len(text.split()) * room // max(len(text), 1))
    return f"too long, as only {f'{words} words' if lang.spaced else f'{room} characters'} fit"
