"""The request for one kind of draft of a passage, and the reading of its reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from perpend.engine.job import Job
from perpend.engine.requests import fits, make_request, reply_cap
from perpend.models.base import Reply, Request
from perpend.prompts.pieces import as_numbered_json, numbered_schema, read_pieces
from perpend.prompts.render import knowledge_lines
from perpend.prompts.shots import Shot, address_examples
from perpend.quality.placement import find_misplaced
from perpend.strategies.passage import ASPECTS, Line, Passage, Trace
from perpend.types import Example, Knowledge, Segment

SAMPLE_TEMPERATURE = 0.3
_TOKENS_PER_NUMBER = 8


@dataclass(frozen=True)
class Drafting:
    job: Job
    origin: str
    knowledge: Mapping[Trace, Knowledge]
    """By each line's trace, which its copies share."""
    sample: int

    def request(self, passage: Passage) -> Request:
        """Return the request to draft a passage."""
        # A lone line is asked for in plain text, which any model can write.
        return self._for_several(passage) if len(passage) > 1 else self._for_one(passage[0])

    def split(self, passage: Passage, reply: Reply) -> Sequence[Reply | None]:
        if len(passage) == 1:
            return [reply]
        sources = [line.sent for line in passage]
        pieces = read_pieces(reply.text, [each.text for each in sources], cut=reply.truncated)
        texts = [piece.text for piece in pieces]
        wrong = find_misplaced(sources, texts, self.job.source, self.job.target)
        return [
            None if at in wrong else Reply(piece.text, logprob=_logprob(reply, *piece.span))
            for at, piece in enumerate(pieces)
        ]

    def shown_knowledge(self, line: Line) -> Knowledge:
        """A model that reads no prompt gets the brief's terms as keywords."""
        known = self._known(line)
        if self.job.model.chat:
            return known
        return replace(
            known, keywords=tuple(dict.fromkeys((*line.guide.preferred, *known.keywords)))
        )

    def _for_one(self, line: Line) -> Request:
        job, guide, knowledge = self.job, line.guide, self._known(line)
        shown = knowledge_lines(knowledge)
        aspects = [a for a in ASPECTS if a in shown or self.origin in (a, "three-in-one")]
        if job.options.faithful:  # The paper passes each mining reply on as it stands.
            replies = line.trace.replies
            shown |= {a: replies[a].replace("\n", " ") for a in aspects if a in replies}
        purpose = ":".join(["draft", *(["all"] if len(aspects) > 1 else aspects)])
        so_far = (Shot(job.source, job.target, each) for each in guide.so_far)
        shots = [*([] if aspects else examples_for(job, line, 0)), *so_far]
        return lone_request(
            job,
            line,
            "repair" if guide.problems and job.model.chat and not aspects else purpose,
            job.prompts.render("draft", line.sent.text, knowledge=shown),
            [Example(job.prompts.render("draft", shot), shot.example.target) for shot in shots],
            knowledge=self.shown_knowledge(line),
            terms=guide.required,
            **self._sampling(),
        )

    def _for_several(self, passage: Passage) -> Request:
        job, texts = self.job, [line.sent.text for line in passage]
        known = [self._known(line) for line in passage]
        keywords = dict.fromkeys(term for each in known for term in each.keywords)
        knowledge = Knowledge(tuple(keywords)) | known[0]
        # A small model follows an example of the form of address, and ignores a rule.
        manner = address_examples(job.source, job.target, job.formality, job.kind)
        examples = [*(manner if job.model.small else ()), *(s.example for s in job.examples(0))]
        guides = [line.guide for line in passage]
        body = as_numbered_json(texts)
        return make_request(
            job,
            "pack",
            Segment(body),
            job.prompts.passage(texts, guides, examples, knowledge_lines(knowledge)),
            reply_cap(job, body) + _TOKENS_PER_NUMBER * len(passage),
            knowledge=knowledge,
            schema=numbered_schema(len(passage)),
            **self._sampling(),
        )

    def _known(self, line: Line) -> Knowledge:
        return self.knowledge.get(line.trace, Knowledge())

    def _sampling(self) -> dict[str, Any]:
        return {"sample": self.sample, "temperature": SAMPLE_TEMPERATURE if self.sample else 0.0}


def examples_for(job: Job, line: Line, usual: int) -> list[Shot]:
    own = (*line.guide.manner, *line.guide.examples)
    return [*job.examples(usual), *(Shot(job.source, job.target, each) for each in own)]


def lone_request(
    job: Job,
    line: Line,
    purpose: str,
    question: str,
    shots: Sequence[Example],
    system: str = "",
    spare_tokens: int = 0,
    **fields: Any,
) -> Request:
    """A question about one line, after as many of the last `shots` as fit."""
    cap = reply_cap(job, line.sent.text) + spare_tokens
    while True:
        messages = job.prompts.messages(question, line.guide, shots, system)
        request = make_request(job, purpose, line.sent, messages, cap, **fields)
        if not shots or job.options.faithful or fits(job, request):
            return request
        shots = shots[1:]


def _logprob(reply: Reply, start: int, end: int) -> float | None:
    """The mean over the tokens that end within these characters of the reply, or just after."""
    low, high = (len(reply.text[:at].encode()) for at in (start, end))
    own = [logprob for token_end, logprob in reply.tokens if low < token_end <= high + 1]
    return fmean(own) if own else None
