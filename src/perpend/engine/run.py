"""One segment's work: what a strategy sees as `Run`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from perpend.engine.drafting import DraftPack
from perpend.engine.job import Item, Job
from perpend.engine.meaning import MeaningCheck
from perpend.engine.mining import Miner
from perpend.engine.requests import Requests, fits
from perpend.masks import Masked
from perpend.models.base import CallFailed, Overflow, Refused, Reply, Request
from perpend.prompts.render import Messages, knowledge_lines
from perpend.prompts.replies import read_choice, without_reasoning
from perpend.prompts.shots import Shot, readdressed
from perpend.quality.base import Answer, Pair, Pool
from perpend.quality.checker import MASK_CHECKS, with_accepted
from perpend.quality.risk import risk
from perpend.remask import intact, portable, remask, unmasked, without_doubled_brackets
from perpend.strategies.base import ASPECTS, Choice
from perpend.strategies.steps import Steps
from perpend.types import Candidate, Example, Finding, Knowledge, Result, Status

SAMPLE_TEMPERATURE = 0.3
_JUDGE_TOKENS = 16
_NO_REPLY = Reply("")
_FAILURES = {Refused: "refused", Overflow: "overflow", CallFailed: "no-reply"}
_THINKING_ALOUD = Finding("reasoning", "critical", "The model's reasoning never ended.")
_BROKEN_MARKUP = Finding("markup", "critical", "Each tag must appear once, properly nested.")


class SegmentRun(Steps):
    """See `Run` for what each of its methods promises."""

    def __init__(self, job: Job, item: Item) -> None:
        self.job, self.item, self.segment = job, item, item.segment
        self.source, self.target, self.chat = job.source, job.target, job.model.chat
        self.faithful, self.effort = job.options.faithful, job.options.effort
        # The papers and their recordings know no masks.
        self._sent = unmasked(self.segment) if job.as_published else self.segment
        self.given_draft, self.text, self.wording = item.draft, self._sent.text, job.prompts.words
        self._requests = Requests(job, item, self._sent)
        self.miner = Miner(job, item, self._sent, self._requests)
        self.meaning = MeaningCheck(self._requests.send, self.segment, self.source, self.target)
        self._reasons: list[str] = []
        self._checked: dict[Pair, tuple[Finding, ...]] = {}

    async def generate(
        self,
        purpose: str,
        question: str,
        *,
        origin: str = "",
        system: str = "",
        shots: Sequence[Example] = (),
        read: Callable[[str], tuple[str, str]] | None = None,
        spare_tokens: int = 0,
    ) -> Candidate:
        cap = self._requests.reply_cap + spare_tokens
        request = self._request(purpose, question, shots, system, max_tokens=cap)
        return await self._candidate(origin or purpose, request, read=read)

    def render(self, template: str, shot: Shot | None = None, **values: Any) -> str:
        return self.job.prompts.render(template, shot or self.text, **values)

    def examples(self, usual: int) -> Sequence[Shot]:
        guide = self.item.guide
        near = (Shot(self.source, self.target, each) for each in (*guide.manner, *guide.examples))
        return [*self.job.examples(usual), *near]

    def masked(self, draft: str) -> str:
        return portable(self._sent, remask(self._sent, draft))

    def option(self, name: str) -> Any:
        return getattr(self.job.options, name)

    def follows(self, purpose: str) -> bool:
        return self.job.follows(purpose)

    async def mine(self, aspect: str) -> Knowledge:
        return await self.miner.mine(aspect)

    async def draft(
        self, origin: str = "baseline", knowledge: Knowledge = Knowledge()
    ) -> Candidate:
        return await self._draft(origin, knowledge, 0)

    async def sample(
        self, number: int, knowledge: Knowledge = Knowledge(), *, alone: bool = False
    ) -> Candidate:
        return await self._draft(f"sample{number}", knowledge, number, alone)

    async def readdress(self, previous: Candidate) -> Candidate:
        guide, prompts = self.item.guide, self.job.prompts
        ask = partial(prompts.render, "readdress", formality=guide.formality, pronoun=guide.pronoun)
        shots = [
            Example(ask(e.source), e.target) for e in readdressed(self.target, guide.formality)
        ]
        messages = prompts.messages(ask(self.masked(previous.text)), shots=shots)
        request = self._requests.make("repair", messages, max_tokens=self._requests.reply_cap)
        # A model is sure of whatever it copies.
        return replace(await self._candidate("readdressed", request), logprob=previous.logprob)

    async def estimates(self, candidate: Candidate) -> list[float]:
        return await self.job.selector.risks(self.segment.shown, candidate.text)

    async def select(
        self, candidates: Iterable[Candidate | None], usual: str = "default"
    ) -> Choice:
        job = self.job
        selector = job.services.selector(usual) if job.selector.spec == "default" else job.selector
        drafts = [candidate for candidate in candidates if candidate]
        # A faithful run checks nothing, yet cannot choose a call that failed.
        running = tuple([c for c in drafts if c.usable or not self.faithful] or drafts)
        pool = Pool(
            self.segment,
            tuple(candidate.masked for candidate in running),
            self.source,
            self.target,
            self.item.reference,
            self._judge,
            drafts=running,
            query=lambda text, cap: self._query(self.job.prompts.messages(text), cap),
            verify=self.meaning.odds,
        )
        findings = None if self.faithful else [candidate.findings for candidate in running]
        pick = await selector.pick(pool, findings)
        scored = {id(c): replace(c, score=s) for c, s in zip(running, pick.scores, strict=True)}
        best = scored[id(running[pick.index])]
        self.explain(f"Chose {best.origin}: {pick.reason}.")
        return Choice(best, tuple(scored.get(id(c), c) for c in drafts))

    def explain(self, reason: str) -> None:
        self._reasons.append(reason)

    def findings(
        self, text: Masked, knowledge: Knowledge = Knowledge(), reply: Reply = _NO_REPLY
    ) -> tuple[Finding, ...]:
        """What the checks say. Sibling drafts are often equal, so each text is checked once."""
        pair = replace(
            self._pair(text), knowledge=knowledge, truncated=reply.truncated, logprob=reply.logprob
        )
        if pair not in self._checked:
            self._checked[pair] = with_accepted(self.job.checker(pair), self.item.accepted)
        return self._checked[pair]

    def verdict(
        self, text: Masked, knowledge: Knowledge = Knowledge(), reply: Reply = _NO_REPLY
    ) -> tuple[Finding, ...]:
        """The findings, and one that cannot be switched off: a text must fit back into its file."""
        findings = self.findings(text, knowledge, reply)
        told = any(f.check in MASK_CHECKS and f.severity == "critical" for f in findings)
        whole = intact(self._sent, text) if self._sent.masks else True
        return findings if whole or told else (_BROKEN_MARKUP, *findings)

    def result(self, choice: Choice) -> Result:
        best, drafts = choice.best, [each.text for each in choice.candidates if each.usable]
        pair = replace(self._pair(best.masked), logprob=best.logprob)
        return Result(
            self.segment,
            self.target.tag,
            status_of(best.findings),
            best.masked if best.usable else None,
            findings=best.findings,
            candidates=choice.candidates,
            knowledge=self.miner.knowledge,
            origin=best.origin,
            reasons=(*self.miner.failures, *self._reasons),
            error_type=best.error_type,
            model=best.model,
            risk=risk(pair, best.findings, (), drafts) if best.usable else 1.0,
            usage=self._requests.usage,
            reused=self._requests.reused,
            replies=self.miner.replies,
        )

    def _pair(self, text: Masked) -> Pair:
        guide, segment = self.item.guide, self.segment
        pair = Pair(segment, text, self.source, self.target, terms=guide.required)
        return replace(pair, plural=segment.plural, formality=guide.formality)

    async def _draft(
        self, origin: str, knowledge: Knowledge, sample: int, alone: bool = False
    ) -> Candidate:
        guide, replies, lines = self.item.guide, self.miner.replies, knowledge_lines(knowledge)
        aspects = [a for a in ASPECTS if a in lines or origin in (a, "three-in-one")]
        if self.faithful:  # The paper passes each mining reply on as it stands.
            lines |= {a: replies[a].replace("\n", " ") for a in aspects if a in replies}
        if guide.preferred and not self.chat:  # It reads no prompt.
            keywords = dict.fromkeys((*guide.preferred, *knowledge.keywords))
            knowledge = replace(knowledge, keywords=tuple(keywords))
        purpose = ":".join(["draft", *(["all"] if len(aspects) > 1 else aspects)])
        shots = () if aspects else self.examples(0)
        request = self._request(
            purpose,
            self.render("draft", knowledge=lines),
            [Example(self.render("draft", shot), shot.example.target) for shot in shots],
            knowledge=knowledge,
            terms=guide.required,
            sample=sample,
            temperature=SAMPLE_TEMPERATURE if sample else 0.0,
        )
        passage = None if alone else self.item.passage
        pack = DraftPack(self.job, passage, purpose, sample) if passage else None
        return await self._candidate(origin, request, pack)

    def _request(
        self, purpose: str, question: str, shots: Sequence[Example], system: str = "", **fields: Any
    ) -> Request:
        messages = self.job.prompts.messages(question, self.item.guide, shots, system)
        request = self._requests.make(purpose, messages, **fields)
        if not shots or self.faithful or fits(self.job, request):
            return request
        return self._request(purpose, question, shots[1:], system, **fields)

    async def _candidate(
        self,
        origin: str,
        request: Request,
        pack: DraftPack | None = None,
        read: Callable[[str], tuple[str, str]] | None = None,
    ) -> Candidate:
        try:
            reply = await self._requests.send(request, pack)
        except CallFailed as failure:
            check = next(name for kind, name in _FAILURES.items() if isinstance(failure, kind))
            return Candidate(origin, Masked(""), (Finding(check, "critical", str(failure)),))
        source, as_recorded = self.segment.shown, self.faithful and self.job.model.recorded
        text = reply.text if as_recorded else without_reasoning(reply.text, source)
        if text is None:
            return Candidate(origin, Masked(""), (_THINKING_ALOUD,), model=reply.model)
        error_type, text = read(text) if read else ("", text)
        text = without_doubled_brackets(self.segment, self.job.clean(text, source))
        masked = remask(self.segment, text)
        findings = self.verdict(masked, request.knowledge, reply)
        return Candidate(origin, masked, findings, None, error_type, reply.model, reply.logprob)

    async def _judge(self, options: Sequence[str]) -> int | None:
        messages = self.job.prompts.judge(self.segment.shown, options)
        answer = await self._query(messages, _JUDGE_TOKENS)
        return read_choice(answer.text, len(options)) if answer else None

    async def _query(self, messages: Messages, cap: int) -> Answer | None:
        try:
            reply = await self._requests.send(
                self._requests.make("judge", messages, max_tokens=cap)
            )
        except CallFailed:
            return None
        return Answer(without_reasoning(reply.text) or "", reply.logprob)


def status_of(findings: Iterable[Finding]) -> Status:
    severities = {finding.severity for finding in findings}
    return "failed" if "critical" in severities else "flagged" if "major" in severities else "ok"
