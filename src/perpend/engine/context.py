"""What a segment's prompts hold besides the segment: its part of the brief, and its own facts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf

from perpend.engine.cues import CUT, room_of
from perpend.engine.job import Item, Job
from perpend.masks import Mask
from perpend.prompts.cast import address_in, address_of, advice, is_member
from perpend.prompts.render import Guide
from perpend.prompts.shots import address_examples
from perpend.quality.checks.address import pronoun, sentence_ending, usual_formality
from perpend.terms.learning import LearntTerm
from perpend.types import Segment, Term

_MOST_LISTED = 30
_LONGEST_NOTE = 400
_NEAR_MATCHES = 2
_SMALL_EXAMPLES, _LARGE_EXAMPLES = 4, 60
_LONGEST_AMBIGUOUS = 3
"""Words. A longer text says for itself what its key would."""
_KEY_WORDS = re.compile(r"[A-Z]?[a-z]+|[^\W_]")
# `%s` tells a model nothing that its mask does not.
_TELLING = re.compile(r"(?=.*[^\W\d]{3}).{1,30}")
_NUMBER = re.compile(r"#|%(?:\d+\$)?[-+#0',.\d]*(?:hh?|ll?|[zjq])?[diufn]")
_LABEL = re.compile(r"(?!.*\byour?\b)(?:\S+ +){0,3}\S*[^\s.!?]", re.I)


def guide_for(job: Job, item: Item) -> Guide:
    """Return an item's guide. Each part is bounded, so a prompt does not grow with its file."""
    segment = item.segment
    cast = cast_of(job, segment)
    formality = _formality(job, segment, cast)
    manner = address_examples(job.source, job.target, formality, job.kind)
    # Shown only how to address the reader, a model turns "Save file" into a command.
    is_label = job.kind == "catalog" and _LABEL.fullmatch(segment.prose.strip())
    near = [item.earlier] if item.earlier else []
    near += job.memory.near(segment.shown, _NEAR_MATCHES) if job.memory else ()
    near += job.words.examples([segment], _NEAR_MATCHES) if job.words else ()
    examples = [*dict.fromkeys(near)][:_NEAR_MATCHES]
    notes = (*_facts(segment), *map(advice, cast), _limit(job, item), *_legend(segment))
    return replace(
        _terms(job, segment),
        kind=job.kind,
        topics=(job.options.description,) if job.options.description else job.survey.topics,
        instructions=job.options.instructions,
        formality=formality,
        pronoun=pronoun(job.target, formality),
        ending=sentence_ending(job.target, formality),
        manner=(manner[:1] if is_label else manner[-1:]) if job.model.small else (),
        before=item.before,
        after=item.after,
        notes=tuple(filter(None, notes)),
        marked=bool(segment.masks),
        cuts=CUT if item.cues and CUT in segment.text else "",
        examples=tuple(reversed(examples)),
        most_examples=_SMALL_EXAMPLES if job.model.small else _LARGE_EXAMPLES,
        so_far=item.so_far,
    )


def choose_formality(job: Job, translations: list[str]) -> str:
    """The user's choice, else that of the file's translations, else that of its kind of text."""
    if job.formality or not (job.model.chat and job.task.translates):
        return job.formality
    needs_pronoun = job.model.small and pronoun(job.target, "formal")
    if job.kind == "subtitles" and not needs_pronoun:  # It can tell who speaks to whom.
        return ""
    casual = job.kind in ("catalog", "subtitles")
    return usual_formality(job.target, translations, casual_text=casual)


def key_hint(segment: Segment) -> str:
    """The part of the key that tells the model something new."""
    if len(segment.prose.split()) > _LONGEST_AMBIGUOUS:
        return ""
    prefix, _, name = segment.key.rpartition(".")
    text = segment.prose.casefold()
    repeats_text = all(word.casefold() in text for word in _KEY_WORDS.findall(name))
    return prefix if repeats_text else segment.key


def _facts(segment: Segment) -> Iterator[str]:
    yield key_hint(segment)
    yield segment.role
    yield f"spoken by {segment.speaker}" if segment.speaker else ""
    # A line that many segments share, such as their section, is then said once for them all.
    yield from (" ".join(line.split()) for line in segment.note[:_LONGEST_NOTE].splitlines())


def _limit(job: Job, item: Item) -> str:
    segment = item.segment
    if item.cues and CUT in segment.text:
        rooms = [room_of(job, cue) for cue in item.cues]
        return f"Characters for its cues: {f' {CUT} '.join(map(str, rooms))}" if all(rooms) else ""
    most = room_of(job, item) or segment.max_length
    # A box on a page mostly has room to spare, and the sentence would only cost tokens.
    tight = 0 < most < (inf if job.kind == "catalog" else 1.5 * len(segment.shown))
    return f"Use at most {most} characters." if tight else ""


def _legend(segment: Segment) -> Iterator[str]:
    for mask in segment.masks[:_MOST_LISTED]:
        if meaning := _meaning_of(mask):
            yield f"{mask.token} = {meaning}"


def _meaning_of(mask: Mask) -> str:
    if mask.kind not in ("placeholder", "code"):
        return ""
    if _NUMBER.fullmatch(mask.shown):
        return "a number"
    return mask.shown if _TELLING.fullmatch(mask.shown) else ""


def cast_of(job: Job, segment: Segment) -> list[Term]:
    """The people whom a segment names, and its speaker."""
    about = f"{segment.speaker} {segment.prose}"
    named = {t.source: t for terms in (job.mined_terms, job.glossary) for t in terms.find(about)}
    return list(filter(is_member, named.values()))[:_MOST_LISTED]


def _formality(job: Job, segment: Segment, cast: list[Term]) -> str:
    if job.options.formality or not job.model.chat:
        return job.formality
    spoken_to = (address_of(each) for each in cast if address_in(each.source, segment.prose))
    return next(filter(None, spoken_to), job.formality)


def _terms(job: Job, segment: Segment) -> Guide:
    """Return a guide with the segment's terms."""
    # The glossary wins, then people's text, then what was mined, then a model's text.
    required = job.glossary.find(segment.prose)
    taken = [term.source.casefold() for term in required]

    def take(terms: Iterable[Term | LearntTerm]) -> tuple[Term, ...]:
        """Return the terms that overlap none taken before, and count them as taken."""
        found = ((term, term.source.casefold()) for term in terms)
        free = [t for t, own in found if not any(own in s or s in own for s in taken)]
        taken.extend(term.source.casefold() for term in free)
        return tuple(Term(term.source, term.target) for term in free[:_MOST_LISTED])

    learnt = job.words.terms(segment) if job.words else []
    theirs = [term for term in learnt if term.by_person]
    return Guide(
        required=required,
        labels=take(_labels(job, segment)),
        settled=take(term for term in theirs if term.firm),
        preferred=take(theirs) + take(job.mined_terms.find(segment.prose)),
        terms_so_far=take(learnt),
    )


def _labels(job: Job, segment: Segment) -> list[Term]:
    """Return the labels that a text quotes. A string that a catalog repeats is one as a whole."""
    if not job.words:
        return []
    repeatable = job.kind == "catalog" and not (segment.plural or segment.note)
    whole = job.words.whole_text(segment) if repeatable else None
    return [whole] if whole else job.words.labels(segment, capitalised=False)
