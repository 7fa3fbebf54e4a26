"""Makes an item into a line for the model, and the choice for that line into the item's result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from perpend.engine.context import guide_for
from perpend.engine.job import Item, Job
from perpend.engine.wholewords import simplify
from perpend.masks import Masked
from perpend.quality.base import Pair
from perpend.quality.checker import with_accepted
from perpend.quality.risk import chance, combine, risk
from perpend.strategies.passage import Choice, Line
from perpend.text.remask import without_masks
from perpend.types import Finding, Result, Segment, status_of


@dataclass(frozen=True)
class Prepared:
    segment: Segment
    line: Line
    restore: Callable[[Masked], Masked]
    """The way back from the line's text to the segment's."""


def prepare(job: Job, item: Item) -> Prepared | Result:
    """The item's line, or its result where that takes no call."""
    if item.kept:
        return item.kept
    # A summary owes its source no address or placeholder.
    segment = without_masks(item.segment) if job.task.whole else item.segment
    if not (segment.has_words or (job.model.recorded and segment.shown.strip())):
        return Result(segment, job.target.tag, "kept", segment, origin="source")
    if job.memory and (known := job.memory.exact(segment)):
        return Result(segment, job.target.tag, "kept", known, origin="memory")
    plain, restore = strip(segment), lambda text: text
    if not job.as_published:
        plain, restore = simplify(plain, job.options.keep, catalog=job.kind == "catalog")
        if not plain.has_words:
            return Result(segment, job.target.tag, "ok", segment, origin="source")
    return Prepared(segment, line_for(job, replace(item, segment=plain)), restore)


def line_for(job: Job, item: Item) -> Line:
    segment = item.segment
    line = Line(
        segment, segment, draft=item.draft, reference=item.reference, accepted=item.accepted
    )
    if job.as_published:
        return replace(line, sent=without_masks(segment))
    return replace(line, guide=guide_for(job, item))


def result_of(job: Job, prepared: Prepared, choice: Choice) -> Result:
    segment, line, best = prepared.segment, prepared.line, choice.best
    findings = with_accepted([*best.findings, *segment.findings], line.accepted)
    guide, drafts = line.guide, [each.text for each in choice.candidates if each.usable]
    pair = Pair(line.segment, best.masked, job.source, job.target, logprob=best.logprob)
    return Result(
        segment,
        job.target.tag,
        status_of(findings),
        with_outer_space(segment, prepared.restore(best.masked)) if best.usable else None,
        findings=findings,
        candidates=tuple(replace(c, masked=prepared.restore(c.masked)) for c in choice.candidates),
        knowledge=line.trace.knowledge,
        origin=best.origin,
        reasons=tuple(dict.fromkeys(line.trace.reasons)),
        error_type=best.error_type,
        model=best.model,
        risk=risk(pair, findings, [best.meaning_risk or 0], drafts) if best.usable else 1.0,
        usage=line.trace.usage,
        reused=line.trace.reused,
        replies=line.trace.replies,
        meaning_risk=best.meaning_risk,
        reviewed=best.meaning_risk is not None,
        terms=guide.required + guide.labels + guide.settled + guide.preferred + guide.terms_so_far,
        examples=guide.examples,
    )


def strip(segment: Segment) -> Segment:
    core = segment.text.strip()
    return segment if core == segment.text else replace(segment, text=core)


def with_outer_space(segment: Segment, text: Masked) -> Masked:
    """Models drop outer white space, and catalogs depend on it, so it is put back."""
    before, _, after = segment.text.partition(segment.text.strip())
    return Masked(before + text.text + after, text.masks) if before or after else text


def with_findings(result: Result, found: Iterable[Finding], item: Item) -> Result:
    found = with_accepted(found, item.accepted)
    findings = (*found, *result.findings)
    overall = combine([result.risk, *map(chance, found)])
    return replace(result, findings=findings, status=status_of(findings), risk=overall)


def with_cost_of(earlier: Sequence[Result], result: Result) -> Result:
    """The result, with what earlier attempts spent and said."""
    return replace(
        result,
        usage=sum((each.usage for each in earlier), result.usage),
        reused=sum((each.reused for each in earlier), result.reused),
        reasons=(*(reason for each in earlier for reason in each.reasons), *result.reasons),
    )
