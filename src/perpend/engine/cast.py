"""Finds out who the names of a film or book are. English hides what most languages must choose."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sentencex import segment as sentences_of

from perpend.engine.job import Job
from perpend.models.base import CallFailed, Request
from perpend.prompts.cast import address_in, ask_gender, bare_name, has_clue, read_gender
from perpend.prompts.replies import without_reasoning
from perpend.terms.glossary import Glossary
from perpend.types import Segment, Term

_MOST_CLUES = 3
_LONGEST_CLUE = 400
_ANSWER_TOKENS = 4


def as_script(segment: Segment) -> str:
    """Its words on one line, after the name of who speaks them."""
    words = " ".join(segment.prose.split())
    return f"{segment.speaker}: {words}" if segment.speaker else words


async def with_cast(job: Job, terms: Sequence[Term], whole: Sequence[Segment]) -> list[Term]:
    """Return the terms, each name with a note of the gender and address that the text shows."""
    if job.source.code != "en" or not job.services.miner.model.chat:
        return list(terms)
    names = {bare_name(term.source): term for term in terms if term.source[:1].isupper()}
    finder = Glossary((Term(name, name) for name in names), job.source)
    lines = [s.strip() for each in whole for s in sentences_of("en", as_script(each)) if s.strip()]
    clues, forms = defaultdict[Term, list[str]](list), defaultdict[Term, set[str]](set)
    for at, line in enumerate(lines):
        for term in (names[found.source] for found in finder.find(line)):
            near = " ".join(lines[at : at + 2])[:_LONGEST_CLUE]
            if len(clues[term]) < _MOST_CLUES and has_clue(near):
                clues[term].append(near)
            forms[term] |= {address_in(term.source, line)} - {""}

    async def with_note(term: Term) -> Term:
        notes = [await _gender(job, term, clues[term])] if clues[term] else []
        notes += [f"addressed {form}ly" for form in forms[term] if len(forms[term]) == 1]
        note = ", ".join(filter(None, notes))
        # A person's name stays within one script, where a small model may take `Dale` for a word.
        stays = note and job.target.script == "Latn" and bare_name(term.source) == term.source
        return replace(term, target=term.source if stays else term.target, note=note)

    return await asyncio.gather(*map(with_note, terms))


async def _gender(job: Job, term: Term, clues: list[str]) -> str:
    messages = ask_gender(term.source, clues)
    about = Segment(messages[-1]["content"])
    request = Request("mine:cast", about, job.source, job.target, messages, _ANSWER_TOKENS)
    try:
        reply = await job.services.miner.ask(request)
    except CallFailed:
        return ""
    return read_gender(without_reasoning(reply.text) or "", clues)
