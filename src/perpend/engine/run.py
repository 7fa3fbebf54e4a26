"""What a method sees as `PassageRun`: requests on one side, checked candidates on the other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from perpend.engine.draft import Drafting, examples_for, lone_request
from perpend.engine.job import Job
from perpend.engine.mining import mine
from perpend.engine.requests import Outcome, make_request, send, send_together
from perpend.masks import Masked
from perpend.models.base import CallFailed, Overflow, Refused, Reply, Request
from perpend.prompts.render import Query
from perpend.prompts.replies import read_choice, without_reasoning
from perpend.prompts.shots import Shot
from perpend.quality.base import Answer, Pair, Pool
from perpend.quality.checker import MASK_CHECKS, with_accepted
from perpend.strategies.passage import Choice, Line, Passage, PassageRun
from perpend.strategies.verdicts import meaning_odds
from perpend.text.remask import remask, reply_faults, without_doubled_brackets
from perpend.types import Candidate, Example, Finding, Knowledge, Segment

MISPLACED = Finding("misplaced", "critical", "Its piece of the reply is missing, or is another's.")

_JUDGE_TOKENS = 16
_REPAIR_SAMPLE = 9
_FAILURES = {Refused: "refused", Overflow: "overflow", CallFailed: "no-reply"}
_THINKING_ALOUD = Finding("reasoning", "critical", "The model's reasoning never ended.")


class JobRun(PassageRun):
    """One for each passage. See `PassageRun` for what its methods promise."""

    def __init__(self, job: Job) -> None:
        self.job, self.options, self.prompts = job, job.options, job.prompts
        self.source, self.target, self.chat = job.source, job.target, job.model.chat
        self.review_form = _review_form(job)
        self._checked: dict[Pair, tuple[Finding, ...]] = {}

    def follows(self, purpose: str) -> bool:
        return self.job.follows(purpose)

    def examples(self, line: Line, usual: int) -> Sequence[Shot]:
        return examples_for(self.job, line, usual)

    async def mine(self, passage: Passage, *aspects: str) -> list[Knowledge]:
        return await mine(self.job, passage, aspects)

    async def draft(
        self,
        passage: Passage,
        origin: str = "baseline",
        knowledge: Sequence[Knowledge] = (),
        sample: int = 0,
    ) -> list[Candidate]:
        if not self.chat and any(line.guide.problems for line in passage):
            sample += _REPAIR_SAMPLE  # It cannot be told what was wrong.
        known = {line.trace: each for line, each in zip(passage, knowledge, strict=False)}
        drafting = Drafting(self.job, origin, known, sample)
        outcomes = await send_together(self.job, passage, drafting.request, drafting.split)
        return [
            self.candidate(
                line,
                "repair" if origin == "baseline" and line.guide.problems else origin,
                outcome,
                drafting.shown_knowledge(line),
            )
            for line, outcome in zip(passage, outcomes, strict=True)
        ]

    async def generate(
        self,
        line: Line,
        purpose: str,
        question: str,
        *,
        origin: str = "",
        system: str = "",
        shots: Sequence[Example] = (),
        read: Callable[[str], tuple[str, str]] | None = None,
        spare_tokens: int = 0,
    ) -> Candidate:
        request = lone_request(self.job, line, purpose, question, shots, system, spare_tokens)
        outcome = await send(self.job, [line], request)
        return self.candidate(line, origin or purpose, outcome, read=read)

    async def judge(
        self,
        passage: Passage,
        query: Callable[[Passage], Query],
        split: Callable[[Passage, str], Sequence[str | None]] | None = None,
    ) -> list[Answer | None]:
        def request_for(lines: Passage) -> Request:
            asked, about = query(lines), Segment("\n".join(line.sent.text for line in lines))
            fields = {"schema": asked.schema, "rivals": asked.rivals}
            return make_request(
                self.job, asked.purpose, about, asked.messages, asked.max_tokens, **fields
            )

        def pieces(lines: Passage, reply: Reply) -> Sequence[Reply | None]:
            text = without_reasoning(reply.text) or ""
            texts = split(lines, text) if split else [text]
            return [None if each is None else replace(reply, text=each) for each in texts]

        return [
            Answer(each.text, each.logprob, each.rivals) if isinstance(each, Reply) else None
            for each in await send_together(self.job, passage, request_for, pieces)
        ]

    def check(self, line: Line, origin: str, text: str) -> Candidate:
        return self.candidate(line, origin, Reply(text, model=self.job.services.judge.model.name))

    async def estimates(self, line: Line, candidate: Candidate) -> list[float]:
        return await self.job.selector.risks(line.segment.shown, candidate.text)

    async def select(
        self, line: Line, candidates: Iterable[Candidate | None], usual: str = "default"
    ) -> Choice:
        job, faithful = self.job, self.options.faithful
        selector = job.services.selector(usual) if job.selector.spec == "default" else job.selector
        drafts = [candidate for candidate in candidates if candidate]
        # A faithful run checks nothing, yet cannot choose a call that failed.
        running = tuple([c for c in drafts if c.usable or not faithful] or drafts)
        pool = Pool(
            line.segment,
            tuple(candidate.masked for candidate in running),
            self.source,
            self.target,
            line.reference,
            partial(self._pick, line),
            drafts=running,
            query=partial(self._query, line),
            verify=partial(meaning_odds, line, self),
        )
        pick = await selector.pick(pool, None if faithful else [c.findings for c in running])
        scored = {id(c): replace(c, score=s) for c, s in zip(running, pick.scores, strict=True)}
        best = scored[id(running[pick.index])]
        line.explain(f"Chose {best.origin}: {pick.reason}.")
        return Choice(best, tuple(scored.get(id(c), c) for c in drafts))

    def findings(self, line: Line, pair: Pair) -> tuple[Finding, ...]:
        """What the checks say, and one that cannot be switched off: a text must fit its file."""
        if pair not in self._checked:  # Sibling drafts are often equal.
            self._checked[pair] = self.job.checker(pair)
        own = (*self._checked[pair], *self._term_findings(line, pair.target))
        findings = with_accepted(own, line.accepted)
        told = any(f.check in MASK_CHECKS and f.severity == "critical" for f in findings)
        if told or (self.job.as_published and not line.sent.masks):
            return findings
        faults = reply_faults(line.sent, pair.target)
        return (*(Finding("markup", "critical", fault) for fault in faults), *findings)

    def pair(self, line: Line, text: Masked) -> Pair:
        guide, segment = line.guide, line.segment
        pair = Pair(segment, text, self.source, self.target, terms=guide.required)
        staying = self.job.words.staying_words(segment) if self.job.words else frozenset()
        return replace(pair, plural=segment.plural, formality=guide.formality, staying=staying)

    def _term_findings(self, line: Line, text: Masked) -> Iterator[Finding]:
        """Yield a finding for each of the project's labels and terms that the text lacks."""
        # People vary their terms too, so only a label flags its segment.
        if not (self.job.words and "glossary" in self.job.checker.ids):
            return
        for term in line.guide.labels:
            if term.target not in text.shown:
                message = f"The label “{term.source}” is “{term.target}” in this project."
                yield Finding("terms", "major", message, term.source)
        for term in line.guide.settled:
            if not self.job.words.uses(term, text):
                message = f"This project says “{term.target}” for “{term.source}”."
                yield Finding("terms", "minor", message, term.source)

    def candidate(
        self,
        line: Line,
        origin: str,
        reply: Outcome,
        knowledge: Knowledge = Knowledge(),
        read: Callable[[str], tuple[str, str]] | None = None,
    ) -> Candidate:
        if reply is None:
            return Candidate(origin, Masked(""), (MISPLACED,))
        if isinstance(reply, CallFailed):
            check = next(name for kind, name in _FAILURES.items() if isinstance(reply, kind))
            return Candidate(origin, Masked(""), (Finding(check, "critical", str(reply)),))
        segment, as_recorded = line.segment, self.options.faithful and self.job.model.recorded
        text = reply.text if as_recorded else without_reasoning(reply.text, segment.shown)
        if text is None:
            return Candidate(origin, Masked(""), (_THINKING_ALOUD,), model=reply.model)
        error_type, text = read(text) if read else ("", text)
        text = without_doubled_brackets(segment, self.job.clean(text, segment.shown))
        masked = remask(segment, text)
        pair = replace(self.pair(line, masked), knowledge=knowledge, truncated=reply.truncated)
        findings = self.findings(line, replace(pair, logprob=reply.logprob))
        return Candidate(origin, masked, findings, None, error_type, reply.model, reply.logprob)

    async def _pick(self, line: Line, options: Sequence[str]) -> int | None:
        query = Query("judge", self.prompts.judge(line.segment.shown, options), _JUDGE_TOKENS)
        (answer,) = await self.judge([line], lambda _: query)
        return read_choice(answer.text, len(options)) if answer else None

    async def _query(self, line: Line, text: str, cap: int) -> Answer | None:
        query = Query("judge", self.prompts.messages(text), cap)
        return (await self.judge([line], lambda _: query))[0]


def _review_form(job: Job) -> Literal["passage", "verdicts"] | None:
    judge = job.services.judge.model
    if job.as_published or not (judge.chat and job.follows("judge:review")):
        return None
    return "verdicts" if judge.small or not job.task.translates else "passage"
