"""Runs a job's checks on the drafts of one segment."""

from perpend.engine.job import Item, Job
from perpend.masks import Masked
from perpend.quality.base import Pair
from perpend.quality.checker import MASK_CHECKS, with_accepted
from perpend.remask import intact
from perpend.types import Finding, Knowledge, Term

_BROKEN_MARKUP = Finding("markup", "critical", "Each tag must appear once, properly nested.")


class Inspector:
    """`knowledge` is what a draft's prompt held, and `cut` whether the token cap ended it."""

    def __init__(self, job: Job, item: Item, terms: tuple[Term, ...]) -> None:
        self._job, self._item, self._terms = job, item, terms
        self._seen: dict[object, tuple[Finding, ...]] = {}

    def pair(self, text: Masked, knowledge: Knowledge = Knowledge(), cut: bool = False) -> Pair:
        job, segment = self._job, self._item.segment
        languages = job.source, job.target
        return Pair(segment, text, *languages, knowledge, self._terms, cut, segment.plural)

    def findings(
        self, text: Masked, knowledge: Knowledge = Knowledge(), cut: bool = False
    ) -> tuple[Finding, ...]:
        """What the checks say. Sibling drafts are often equal, so each text is checked once."""
        if self._job.options.faithful:
            return ()
        key = (text, knowledge, cut)
        if key not in self._seen:
            found = self._job.checker(self.pair(text, knowledge, cut))
            self._seen[key] = with_accepted(found, self._item.accepted)
        return self._seen[key]

    def verdict(
        self, text: Masked, knowledge: Knowledge = Knowledge(), cut: bool = False
    ) -> tuple[Finding, ...]:
        """The findings, and one that cannot be switched off: a text must fit back into its file."""
        findings = self.findings(text, knowledge, cut)
        if self._job.plain or intact(self._item.segment, text):
            return findings
        told = any(f.check in MASK_CHECKS and f.severity == "critical" for f in findings)
        return findings if told else (_BROKEN_MARKUP, *findings)
