"""`translate --frozen`: whether every output is current."""

from collections.abc import Iterator

from perpend.cli.messages import complain, count, say
from perpend.cli.moves import Moves
from perpend.cli.reporting import Problem, report
from perpend.cli.targets import Gathered, Target
from perpend.errors import InputError
from perpend.sync.freshness import open_segments, out_of_date
from perpend.sync.line_numbers import line_finder
from perpend.sync.plan import OUTDATED, Plan


def frozen(found: Gathered, *, annotations: bool, summary: str | None) -> int:
    status, stale, problems = 0, 0, list[Problem]()
    targets = found.targets
    if any(target.rerun.accept for target in targets):
        say("--frozen changes nothing, so --accept has no effect. Run without it to accept.")
    for due in Moves(found).due():
        say(due)
        status = 1
    for target in targets:
        if target.output is None:
            raise InputError("--frozen compares a source with its output.", "Name that with -o.")
        try:
            reasons = out_of_date(plan := target.plan())
        except InputError as error:
            complain(error)
            problems.append(Problem(target.source, None, "error", "unreadable", error.message))
            status, stale = 2, stale + 1
            continue
        if reasons:
            say(f"{target.output} ({target.label}) is out of date: {'; '.join(reasons)}.")
            status, stale = max(status, 1), stale + 1
            problems += _problems(target, plan, reasons) if annotations or summary else ()
    headline = f"{stale:,} of {count(len(targets), 'file')} out of date."
    if not status:
        say(headline := f"Up to date: {len(targets)} file(s).")
    report(problems, headline, annotations=annotations, summary=summary)
    return status


def _problems(target: Target, plan: Plan, reasons: list[str]) -> Iterator[Problem]:
    """Yield a problem for each open segment: in the source if missing, and else in the output."""
    assert target.output
    waiting = list(open_segments(plan)) if plan.pair.on_disk else []
    if not waiting:
        place = target.output if plan.pair.on_disk else target.source
        yield Problem(place, 1, "error", f"{target.label} is out of date", "; ".join(reasons))
    lines = {path: line_finder(path, target.options) for path in (target.source, target.output)}
    for segment, need in waiting:
        path = target.output if need else target.source
        why = "Its source has changed" if need == OUTDATED else "It may be no translation of"
        message = f"{why if need else 'Not translated'}: {segment.shown}"
        title = f"{need or 'missing'} in {target.label}"
        yield Problem(path, lines[path](segment.id), "error", title, message)
