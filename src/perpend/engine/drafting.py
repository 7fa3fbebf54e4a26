"""Drafts a passage in one request, and takes the reply apart."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TypeVar

from perpend.engine.guidance import file_formality
from perpend.engine.job import Item, Job, Passage
from perpend.engine.requests import fits, reply_cap
from perpend.models.base import Overflow, Reply, Request
from perpend.prompts.pieces import numbered, numbered_schema, read_pieces
from perpend.prompts.render import knowledge_lines
from perpend.prompts.shots import address_examples
from perpend.quality.checks.address import pronoun
from perpend.quality.placement import misplaced
from perpend.types import Example, Knowledge, Segment

_T = TypeVar("_T")
_KEY = re.compile(r"Key: (\S*\.)?([\w-]+)(?!\S)")
_KEY_WORDS = re.compile(r"[A-Z]?[a-z]+|[^\W_]")
_MOST_EXAMPLES = 4
_TOKENS_PER_NUMBER = 8


@dataclass(frozen=True)
class DraftPack:
    """One kind of draft of a passage. A member is an item, and its request for that draft."""

    job: Job
    passage: Passage
    purpose: str
    sample: int

    def request(self, members: Sequence[tuple[Item, Request]]) -> Request | None:
        request = self._for_several(members) if len(members) > 1 else self._for_one(members[0][1])
        if request and not fits(self.job, request):
            raise Overflow
        return request

    def _for_one(self, alone: Request) -> Request | None:
        """Its own request, after the translation so far. That stays out of its key in the cache."""
        prompts = self.job.prompts
        shots = [Example(prompts.render("draft", e.source), e.target) for e in self.passage.so_far]
        *earlier, question = alone.messages
        turns = prompts.messages(question["content"], shots=shots)
        return replace(alone, messages=(*earlier, *turns)) if shots else None

    def _for_several(self, members: Sequence[tuple[Item, Request]]) -> Request:
        job = self.job
        guides, alone = [item.guide for item, _ in members], [request for _, request in members]
        formality = file_formality(job, members[0][0])
        guide = replace(
            guides[0],
            formality=formality,
            pronoun=pronoun(job.target, formality),
            before="" if self.passage.so_far else guides[0].before,
            after=guides[-1].after,
            note="",
            required=_merged(each.required for each in guides),
            preferred=_merged(each.preferred for each in guides),
            marked=any(each.marked for each in guides),
            legend=(),
        )
        notes: dict[str, list[int]] = {}
        for number, (item, _) in enumerate(members, 1):
            own = item.guide
            you = f'Say "{own.pronoun}".' if own.pronoun else f"Be {own.formality}."
            for note in filter(
                None, (_news(item), you * (own.formality != formality), *item.guide.legend)
            ):
                notes.setdefault(note, []).append(number)
        knowledge = Knowledge(keywords=_merged(each.knowledge.keywords for each in alone))
        lines = knowledge_lines(knowledge | alone[0].knowledge)
        near = _merged(each.examples[-1:] for each in guides)[:_MOST_EXAMPLES]
        given = (shot.example for shot in job.examples(0))
        manner = address_examples(job.source, job.target, guide.formality)
        examples = [*manner[job.kind != "catalog" :], *given, *near, *self.passage.so_far]
        body = numbered([each.segment.text for each in alone])
        return replace(
            alone[0],
            purpose="pack",
            segment=Segment(body),
            messages=job.prompts.passage(body, guide, notes, examples, lines),
            max_tokens=reply_cap(job, body) + _TOKENS_PER_NUMBER * len(members),
            schema=numbered_schema(len(members)),
        )

    def pieces(self, members: Sequence[tuple[Item, Request]], reply: Reply) -> list[Reply | None]:
        if len(members) == 1:
            return [reply]
        sources = [request.segment for _, request in members]
        pieces = read_pieces(reply.text, [each.text for each in sources])
        texts = [piece.text for piece in pieces]
        wrong = misplaced(sources, texts, self.job.source, self.job.target)
        return [
            None if at in wrong else Reply(piece.text, logprob=_logprob(reply, *piece.span))
            for at, piece in enumerate(pieces)
        ]


def _news(item: Item) -> str:
    """Its note, less the end of a key that only spells the text. That would cost more than it."""
    key = _KEY.match(item.guide.note)
    if not key:
        return item.guide.note
    text = item.segment.prose.casefold()
    spelled = all(word.casefold() in text for word in _KEY_WORDS.findall(key[2]))
    return ((key[1] or "") + key[2] * (not spelled) + item.guide.note[key.end() :]).strip(" .")


def _merged(groups: Iterable[Iterable[_T]]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(each for group in groups for each in group))


def _logprob(reply: Reply, start: int, end: int) -> float | None:
    """The mean over the tokens that end within these characters of the reply, or just after."""
    low, high = (len(reply.text[:at].encode()) for at in (start, end))
    own = [logprob for token_end, logprob in reply.tokens if low < token_end <= high + 1]
    return fmean(own) if own else None
