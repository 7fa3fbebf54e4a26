"""Finds what a stopped run of release 0.2.0 has paid for.

That release left only its cache, whose keys are digests of its prompts. So this module words those
prompts as it did, to look them up. They are never sent, and must never be reworded.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import inf

from perpend.engine.context import cast_of
from perpend.engine.cues import CUT, room_of
from perpend.engine.draft import SAMPLE_TEMPERATURE
from perpend.engine.job import Item, Job
from perpend.engine.requests import make_request, reply_cap
from perpend.models.base import Reply, Request
from perpend.prompts.cast import advice
from perpend.prompts.mined import SCHEMAS
from perpend.prompts.render import chat_turns, knowledge_lines, pairs
from perpend.prompts.shots import Shot, address_examples, built_in_shots
from perpend.quality.checks.address import pronoun
from perpend.terms.entries import MemoryEntry
from perpend.terms.memory import Memory
from perpend.types import Example, Segment

EXCERPT_TOKENS = 1200

_SURVEY = (
    "Below is part of a document in {} that will be translated into {}. Reply with one JSON "
    'object: "topics" (a few words) and "keywords" (up to 8 proper names of people, places, '
    "products or organisations, and no ordinary words, each with its {} form, in one string as "
    "a=b, c=d).\n\n{}"
)
_KINDS = {
    "catalog": "the user interface of a program. Use the wording that is usual in {} software.",
    "subtitles": "the subtitles of a video. Write natural spoken {}.",
    "document": "a document, such as a manual or a book.",
    "table": "the cells of a table.",
}
_TELLING = re.compile(r"(?=.*[^\W\d]{3}).{1,30}")
_LABEL = re.compile(r"(?!.*\byour?\b)(?:\S+ +){0,3}\S*[^\s.!?]", re.I)


def resume_old_run(job: Job, items: Sequence[Item] = ()) -> Job:
    """Return the job, set to look for that release's replies if the cache can hold any."""
    cache, options = job.services.cache, job.options
    same_work = job.strategy in ("auto", "direct") and options.effort != "high"
    able = job.model.chat and job.task.translates and not job.as_published
    if not (cache and cache.predates_upgrade and same_work and able):
        return job
    kept = (item.kept for item in items if item.kept and item.kept.status == "kept")
    theirs = (MemoryEntry(k.segment, k.masked) for k in kept if k.masked and k.origin == "person")
    return replace(job, old_examples=Memory(theirs))


def old_survey(job: Job, excerpt: str) -> Reply | None:
    """Return the cached topics and terms of a part of the file."""

    def ask(source: str, target: str, text: str) -> str:
        return _SURVEY.format(source, target, target, text).strip("\n")

    def example(shot: Shot) -> Example:
        mined = {key: knowledge_lines(shot.knowledge)[key] for key in ("topics", "keywords")}
        question = ask(shot.source.name, shot.target.name, shot.example.source)
        return Example(question, json.dumps(mined, ensure_ascii=False))

    shots = map(example, built_in_shots(job.source, job.target)[:1])
    messages = chat_turns("", shots, ask(job.source.name, job.target.name, excerpt))
    about, schema = Segment(excerpt), SCHEMAS["document"]
    request = Request("mine:document", about, job.source, job.target, messages, 300, schema=schema)
    return job.services.miner.peek(request)


def old_drafts(job: Job, item: Item, sent: Segment) -> list[Reply]:
    """Return a segment's cached first draft, and the second if it got one."""
    if job.old_examples is None:
        return []
    gateway = job.services.translator
    for request in _possible_requests(job, item, sent):
        if first := gateway.recall_piece(request):
            again = replace(request, sample=1, temperature=SAMPLE_TEMPERATURE)
            return [*filter(None, (first, gateway.recall_piece(again)))]
    return []


def _possible_requests(job: Job, item: Item, sent: Segment) -> Iterator[Request]:
    """Yield the request under each form of address, since that run chose one by other rules."""
    if job.kind == "subtitles":
        sent = replace(sent, text=_without_cuts(sent.text))
        item = replace(item, before=_without_cuts(item.before), after=_without_cuts(item.after))
    memories = (each for each in (job.memory, job.old_examples) if each is not None)
    near = [each for memory in memories for each in memory.near(sent.shown, 2)][:2]
    is_label = job.kind == "catalog" and _LABEL.fullmatch(sent.prose.strip())
    forms = [job.options.formality] if job.options.formality else ["formal", "informal", ""]
    for formality, examples in product(forms, [near[::-1], []] if near else [[]]):
        manner = address_examples(job.source, job.target, formality, "catalog")
        own = (*(manner[:1] if is_label else manner[1:]), *examples)
        shots = [*job.examples(0), *(Shot(job.source, job.target, each) for each in own)]
        turns = (Example(job.prompts.render("draft", s), s.example.target) for s in shots)
        guidance = (*_about_file(job, formality), *_about_segment(job, item, sent))
        question = "\n".join((*guidance, job.prompts.render("draft", sent.text)))
        messages = chat_turns("", turns, question)
        yield make_request(job, "draft", sent, messages, reply_cap(job, sent.text))


def _without_cuts(text: str) -> str:
    return text.replace(f"{CUT} ", "").replace(f" {CUT}", "").replace(CUT, "")


def _about_file(job: Job, formality: str) -> Iterator[str]:
    if job.kind in _KINDS:
        yield f"The text is from {_KINDS[job.kind].format(job.target.name)}"
    if job.options.instructions:
        yield f"Instructions: {job.options.instructions}"
    if you := pronoun(job.target, formality):
        yield f'Where the text addresses someone, use the {formality} "{you}".'
    elif formality:
        register = "a formal" if formality == "formal" else "an informal"
        yield f"Address the reader in {register} register."
    if _was_surveyed(job) and job.survey.topics:
        yield f"The document is about: {', '.join(job.survey.topics)}"


def _about_segment(job: Job, item: Item, sent: Segment) -> Iterator[str]:
    if item.before:
        yield f"Text before, for context only: {item.before}"
    if item.after:
        yield f"Text after, for context only: {item.after}"
    if note := _note(job, item, sent):
        yield f"About this text: {note}"
    required = job.glossary.find(sent.prose)
    taken = [term.source.casefold() for term in required]
    preferred = [
        term
        for term in (job.mined_terms.find(sent.prose) if _was_surveyed(job) else ())
        if not any(term.source.casefold() in t or t in term.source.casefold() for t in taken)
    ]
    if preferred:
        yield f"Terms used in this document, where they fit: {pairs(preferred[:30])}"
    if required:
        yield "Required terms:"
    for term in required:
        rule = "stays as it is" if term.source == term.target else f"= {term.target}"
        yield f"- {term.source} {rule}" + (f" ({term.note[:100]})" if term.note else "")
    if sent.masks:
        legend = ", ".join(
            f"{mask.token} = {mask.shown}"
            for mask in sent.masks[:30]
            if mask.kind in ("placeholder", "code") and _TELLING.fullmatch(mask.shown)
        )
        meanings = f" They stand for: {legend}" if legend else ""
        yield f"Keep each XML tag exactly once, unchanged, where it belongs.{meanings}"


def _note(job: Job, item: Item, sent: Segment) -> str:
    most = sent.max_length or room_of(job, item)
    tight = 0 < most < (inf if job.kind == "catalog" else 1.5 * len(sent.shown))
    notes = [" ".join(sent.description.split())[:400], *map(advice, cast_of(job, sent))]
    return " ".join(filter(None, (*notes, f"Use at most {most} characters." if tight else "")))


def _was_surveyed(job: Job) -> bool:
    return bool(job.options.document_terms) or job.kind in ("document", "subtitles")
