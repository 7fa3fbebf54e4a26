"""DTG's refining step, with the error named: a subtitle is too long."""

from functools import partial

from perpend.languages import Language
from perpend.prompts.shots import condensing_shots
from perpend.strategies.base import Run
from perpend.types import Candidate, Example


async def condense(run: Run, draft: str, room: int) -> Candidate:
    """A shorter form of `draft`, of `room` characters if the model obeys. One call."""
    shots = []
    for shot, long in condensing_shots(run.source, run.target):
        error = _too_long(shot.example.target, len(shot.example.target), shot.target)
        question = run.render("dtg", shot, flawed=long, detection="fixed", error=error)
        shots.append(Example(question, shot.example.target))
    error = _too_long(draft, room, run.target)
    question = run.render("dtg", flawed=run.masked(draft), detection="fixed", error=error)
    system = run.render("condense")
    read = partial(_with_ends_of, draft)
    return await run.generate(
        "dtg", question, origin="condensed", system=system, shots=shots, read=read
    )


def _with_ends_of(draft: str, reply: str) -> tuple[str, str]:
    """A model makes a sentence of a clause, which must go on as it did."""
    text = reply.strip()
    if draft[:1].islower() and text.partition(" ")[0].lower() in draft.split():
        text = text[:1].lower() + text[1:]
    if not draft.endswith(tuple(".!?。！？")):
        text = text.rstrip(".。,，") + draft[-1] * draft.endswith(tuple(",，"))
    return "too long", text


def _too_long(text: str, room: int, lang: Language) -> str:
    """A model counts words far better than letters."""
    words = max(1, len(text.split()) * room // max(len(text), 1))
    return f"too long, as only {f'{words} words' if lang.spaced else f'{room} characters'} fit"
