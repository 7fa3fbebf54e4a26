"""How much a segment stands to gain from deliberation: `auto` on a model that reads no prompt."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from perpend.masks import Masked
from perpend.quality.consensus import agreement
from perpend.quality.text import size
from perpend.types import Candidate

THRESHOLDS = {"low": 0.25, "medium": 0.15, "high": 0.05}
"""By `--effort`, the doubt from which a segment is escalated."""

LABEL_SIZE = 16
"""Characters. Two drafts of a word or two differ over synonyms, which says nothing."""

# Short drafts differ widely over one word, and have little to gain. Past this size, no more so.
_FULL_SIZE = 200
# An estimate counts for what it exceeds this by: at medium effort, an even chance of trouble.
_EXPECTED_RISK = 0.35


@dataclass(frozen=True, slots=True, order=True)
class Doubt:
    """A degree of doubt from 0 to 1, and its strongest cause."""

    value: float
    reason: str


def doubt(source: Masked, drafts: Sequence[Candidate], estimates: Sequence[float] = ()) -> Doubt:
    """The doubt that the drafts so far leave. `estimates` are `Estimator.risk` values."""
    usable = [draft for draft in drafts if draft.usable]
    if not usable:
        failed = [f.check for d in drafts for f in d.findings if f.severity == "critical"]
        return Doubt(1.0, f"no draft passes the checks ({', '.join(dict.fromkeys(failed))})")
    return max(_causes(source, usable, estimates), key=lambda cause: cause.value)


def _causes(source: Masked, drafts: list[Candidate], estimates: Sequence[float]) -> Iterator[Doubt]:
    yield Doubt(0.0, "nothing casts doubt on the drafts")
    flags = [[f.check for f in draft.findings if f.severity == "major"] for draft in drafts]
    if all(flags):
        yield Doubt(0.5, f"every draft is flagged ({flags[0][0]})")
    apart = 1 - fmean(agreement([draft.text for draft in drafts])) / 100
    weight = math.sqrt(min(size(source.prose) / _FULL_SIZE, 1))
    yield Doubt(apart * weight, f"the drafts differ by {apart:.0%}")
    for risk in estimates:
        yield Doubt(risk - _EXPECTED_RISK, f"the quality estimate gives a risk of {risk:.2f}")
    if known := [math.exp(draft.logprob) for draft in drafts if draft.logprob is not None]:
        reason = f"the model is only {max(known):.0%} sure of its tokens"
        yield Doubt(1 - max(known) - _EXPECTED_RISK, reason)
