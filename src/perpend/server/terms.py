"""Our own API for a review's terms: the glossary's, learnt ones, and those an edit changed."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request

from perpend.api.evidence import evidence_in_memory, evidence_in_plan
from perpend.errors import InputError, PerpendError
from perpend.server import schemas, sheets
from perpend.server.opened import Changing, From, Reading, find_related_files
from perpend.server.reviewing import ask_model
from perpend.settings import Options
from perpend.terms.corrections import find_changed_terms
from perpend.terms.evidence import Evidence
from perpend.terms.learning import ProjectWords
from perpend.terms.stems import stems_of

router = APIRouter(tags=["review"])


@router.get("/terms", response_model=sheets.Terms)
async def list_terms(opened: Reading) -> Any:
    return {"glossary": opened.review.glossary.name, "terms": await opened.review.terms()}


@router.post("/terms", response_model=sheets.Redone)
async def add_term(request: Request, asked: schemas.NewTerm, opened: Changing, sender: From) -> Any:
    """Add a term to the glossary or change its translation, and redo the segments that hold it."""
    review = opened.review
    try:
        places = await ask_model(
            request, opened, asked, lambda: review.add_term(asked.term, sender)
        )
    except PerpendError as error:
        if not isinstance(error, InputError):
            error.message = f"The term is saved, but its lines were not redone. {error.message}"
        raise
    uses = stems_of(review.target_lang).occurs
    lacking = [at for at in places if not uses(asked.target, review.rows[at].text)]
    return opened.state(sender, places) | {"glossary": review.glossary.name, "lacking": lacking}


@router.delete("/terms", response_model=sheets.State)
async def remove_term(source: schemas.Text, opened: Changing, sender: From) -> Any:
    """Take a term out of the glossary. The segments that hold it keep their texts."""
    return opened.state(sender, await opened.review.remove_term(source, sender))


@router.get("/terms/learnt", response_model=list[sheets.Learnt])
async def list_learnt_terms(request: Request, opened: Reading) -> Any:
    """What the open files of these languages have settled. A term of the glossary overrules one."""
    review = opened.review
    plans = [each.review.file.plan for each in find_related_files(request, opened)]
    evidence = [each for plan in plans for each in evidence_in_plan(plan)]
    languages = review.source_lang, review.target_lang
    with suppress(InputError):  # The memory need not exist yet, nor hold these languages.
        options = Options(memory=review.memory)
        evidence += await asyncio.to_thread(evidence_in_memory, options, *languages)
    terms = await asyncio.to_thread(ProjectWords(evidence, *languages).all_terms)
    return [asdict(term) for term in terms if term.uses > 1 or term.rivals]


@router.get("/segments/{at}/terms", response_model=list[sheets.ChangedTerm])
async def list_changed_terms(request: Request, at: int, opened: Reading) -> Any:
    """The terms that the segment's latest edit changed, and where the old wording still stands."""
    review = opened.review
    row, key = review.rows[opened.require_row(at)], review.file.keys[at]
    step = next((each for each in review.file.history.standing() if key in each.changes), None)
    if not (step and step.action == "edit" and row.masked and review.translates):
        return []
    others = [
        Evidence(other.segment, other.masked, each.file, str(place))
        for each in find_related_files(request, opened)
        for place, other in enumerate(each.review.rows)
        if other.masked and other is not row
    ]
    before, languages = step.changes[key][0].shown, (review.source_lang, review.target_lang)
    found = await asyncio.to_thread(
        find_changed_terms, row.segment.prose, before, row.text, others, *languages
    )
    return [
        asdict(term) | {"rows": [{"file": o.file, "at": int(o.id)} for o in term.origins]}
        for term in found
    ]
