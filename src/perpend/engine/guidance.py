"""What a segment's prompts hold besides the segment."""

import re
from math import inf

from perpend.engine.cast import speaker_of
from perpend.engine.job import Item, Job
from perpend.prompts.cast import address_of, addressed, advice, is_member
from perpend.prompts.render import Guide
from perpend.prompts.shots import address_examples
from perpend.quality.checks.address import pronoun, usual_formality
from perpend.subtitling import room

_MOST_LISTED = 30
_LONGEST_NOTE = 400
_NEAR_MATCHES = 2
# `%s` tells a model nothing that its mask does not.
_TELLING = re.compile(r"(?=.*[^\W\d]{3}).{1,30}")
_LABEL = re.compile(r"(?!.*\byour?\b)(?:\S+ +){0,3}\S*[^\s.!?]", re.I)


def guide_for(job: Job, item: Item) -> Guide:
    """Every part is bounded, so a prompt's size does not grow with its document."""
    segment = item.segment
    required = job.glossary.find(segment.prose)
    taken = {term.source.casefold() for term in required}
    preferred = [
        term
        for term in job.mined_terms.find(segment.prose)
        if not any(term.source.casefold() in t or t in term.source.casefold() for t in taken)
    ]
    formality = file_formality(job, item)
    about = f"{speaker_of(segment)} {segment.prose}"
    named = {t.source: t for terms in (job.mined_terms, job.glossary) for t in terms.find(about)}
    cast = list(filter(is_member, named.values()))
    spoken_to = (address_of(each) for each in cast if addressed(each.source, segment.prose))
    if not job.options.formality and job.model.chat:
        formality = next(filter(None, spoken_to), formality)
    manner = address_examples(job.source, job.target, formality)
    # Shown only how to address the reader, a model turns "Save file" into a command.
    label = job.kind == "catalog" and bool(_LABEL.fullmatch(segment.prose.strip()))
    most = segment.max_length or room_of(job, item)
    # A box on a page mostly has room to spare, and the sentence would only cost tokens.
    tight = 0 < most < (inf if job.kind == "catalog" else 1.5 * len(segment.shown))
    notes = [
        " ".join(segment.description.split())[:_LONGEST_NOTE],
        *map(advice, cast[:_MOST_LISTED]),
        f"Use at most {most} characters." * tight,
    ]
    memories = filter(None, (job.memory, job.peoples_work))
    near = [each for memory in memories for each in memory.near(segment.shown, _NEAR_MATCHES)]
    return Guide(
        kind=job.kind,
        topics=job.survey.topics,
        instructions=job.options.instructions,
        formality=formality,
        pronoun=pronoun(job.target, formality),
        manner=manner[:1] if label else manner[1:],
        before=item.before,
        after=item.after,
        note=" ".join(filter(None, notes)),
        required=required,
        preferred=tuple(preferred[:_MOST_LISTED]),
        marked=bool(segment.masks),
        legend=tuple(
            f"{mask.token} = {mask.shown}"
            for mask in segment.masks[:_MOST_LISTED]
            if mask.kind in ("placeholder", "code") and _TELLING.fullmatch(mask.shown)
        ),
        examples=tuple(reversed(near[:_NEAR_MATCHES])),
    )


def room_of(job: Job, item: Item) -> int:
    """The characters that fit a cue, or the cues of a sentence. 0 is no limit."""
    screens = (cue.segment.screen for cue in item.cues or (item,)) if job.cue_checker.ids else ()
    return sum(room(each, job.source, job.target) for each in screens if each)


def file_formality(job: Job, item: Item) -> str:
    """A stream is not read ahead, so only its kind can settle this. A lone text is left alone."""
    return job.formality or (settled_formality(job, []) if item.passage else "")


def settled_formality(job: Job, translations: list[str]) -> str:
    """The user's choice, else that of the file's translations, else that of its kind of text."""
    if job.formality or not (job.model.chat and job.task.translates):
        return job.formality
    casual = job.kind in ("catalog", "subtitles")
    return usual_formality(job.target, translations, casual_text=casual)
