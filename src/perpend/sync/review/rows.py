"""What a reviewer sees of each segment, and which typed texts it can take."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from perpend.errors import InputError
from perpend.formats.base import Approved
from perpend.formats.core.passages import Excerpt
from perpend.languages import Language
from perpend.masks import Masked
from perpend.quality.base import Pair
from perpend.quality.checker import MASK_CHECKS, Checker, with_accepted
from perpend.quality.risk import risk
from perpend.sync.lock import FOUND, PERSON
from perpend.sync.review.plural_forms import Forms
from perpend.sync.review.typed_text import as_typed, between_edges_of
from perpend.terms.glossary import Glossary
from perpend.text.diffs import word_diff
from perpend.text.remask import intact
from perpend.text.subtitling import fastest, limits, screen_of, size
from perpend.types import REVIEW_CHECKS, Finding, Segment

Notes = Mapping[str, Any]
"""A result as the journal holds it. Empty when the journal has none."""

_MISSING = Finding("missing", "critical", "This segment is not translated.")
_TERMS = "glossary"
_REWRITE, _EARLIER = "refined", "earlier"
# An address that a person adds is flagged, and breaks nothing. One that is missing is a mask.
_BREAKING = MASK_CHECKS - {"urls", "emails"}


@dataclass(frozen=True, slots=True)
class ReviewRow:
    """One segment of an output as it stands."""

    segment: Segment
    masked: Masked | None
    by: str
    """A model, `memory`, `person` or `found`."""
    findings: tuple[Finding, ...]
    risk: float
    notes: Notes = field(default_factory=dict)
    doubt: Finding | None = None
    """The one of `findings` that is about the file rather than the text."""
    reviewed: bool = False
    chosen: bool = False
    """It is a model's update that a person has taken."""

    @property
    def text(self) -> str:
        return self.masked.shown if self.masked else ""

    @property
    def status(self) -> str:
        """`failed`, `flagged`, `ok`, or `approved` for a person's text with no open finding."""
        if self.masked is None:
            return "failed"
        if any(finding.severity != "minor" for finding in self.findings):
            return "flagged"
        return "approved" if self.by == PERSON or self.chosen else "ok"

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return list(self.notes.get("candidates", ()))

    @property
    def rewrite(self) -> tuple[dict[str, Any], dict[str, Any]] | None:
        """The draft that the review doubted and its rewrite, as candidates."""
        rewrites = [each for each in self.candidates if each["origin"] == _REWRITE]
        drafts = [each for each in self.candidates if each["origin"] not in (_REWRITE, _EARLIER)]
        if not (rewrites and drafts):
            return None

        def likelihood(draft: dict[str, Any]) -> tuple[bool, bool, float]:
            doubted = any(each["check"] in REVIEW_CHECKS for each in draft["findings"])
            return doubted, draft["text"] == self.notes.get("text"), draft["score"] or 0

        return max(drafts, key=likelihood), rewrites[-1]

    @property
    def choices(self) -> list[str]:
        """The candidates' distinct texts: a doubted draft and its rewrite, then the others."""
        texts = (each["text"] for each in (*(self.rewrite or ()), *self.candidates))
        return list(dict.fromkeys(texts))

    def with_earlier_text(self, earlier: "ReviewRow") -> "ReviewRow":
        """This row, with the text that it replaces still on offer as a candidate."""
        if earlier.text in ("", self.text, *(each["text"] for each in self.candidates)):
            return self
        kept = {"origin": _EARLIER, "text": earlier.text, "score": None, "findings": ()}
        return replace(self, notes={**self.notes, "candidates": [*self.candidates, kept]})

    def brief(self) -> dict[str, Any]:
        masks = (*self.segment.masks, *(self.masked.masks if self.masked else ()))
        return {
            "id": self.segment.id,
            "source": self.segment.shown,
            "text": self.text,
            "status": self.status,
            "risk": 0.0 if self.status == "approved" else round(self.risk, 4),
            "findings": [asdict(finding) for finding in self.findings],
            "by": self.by,
            "reviewed": self.reviewed,
            "plural": self.segment.plural,
            "codes": list(dict.fromkeys(mask.shown for mask in masks)),
        }

    def as_dict(self) -> dict[str, Any]:
        """Return all that is known. `rewrite` and each candidate's `diff` are word diffs."""
        pair = [each["text"] for each in self.rewrite or ()]
        return self.brief() | {
            "rewrite": word_diff(*pair) if len(set(pair)) == 2 else None,
            "note": self.segment.description,
            "knowledge": self.notes.get("knowledge", {}),
            "terms": self.notes.get("terms", []),
            "examples": self.notes.get("examples", []),
            "reasons": self.notes.get("reasons", []),
            "candidates": [
                each | {"diff": word_diff(self.text or each["text"], each["text"])}
                for each in self.candidates
            ],
        }


@dataclass(frozen=True)
class RowChecker:
    """Makes rows, with the journal's findings where those are about the present text."""

    checker: Checker
    glossary: Glossary
    source: Language
    target: Language
    forms: Forms

    def row(
        self,
        segment: Segment,
        text: Masked | None,
        by: str,
        notes: Notes,
        accepted: Collection[str] = (),
        known: tuple[Finding, ...] = (),
        judged: tuple[Finding, ...] = (),
    ) -> ReviewRow:
        """`judged` has the review's findings as the lock holds them."""
        noted = tuple(Finding(**each) for each in notes.get("findings", ()))
        if text is None:
            why = noted if notes.get("status") == "failed" else ()
            return ReviewRow(segment, None, "", why or (_MISSING,), 1.0, notes)
        pair = self._pair(segment, text)
        as_drafted = by not in (PERSON, FOUND) and notes.get("text") == text.shown
        doubts = [notes.get("meaning_risk") or 0.0] if as_drafted else []
        if accepted or not as_drafted:
            if as_drafted:
                judged = tuple(each for each in noted if each.check in REVIEW_CHECKS)
            findings = (*known, *with_accepted([*judged, *self.checker(pair)], accepted))
        else:  # The glossary may have grown since the run.
            terms = [f for f in self.checker(pair) if f.check == _TERMS] if pair.terms else []
            findings = (*(finding for finding in noted if finding.check != _TERMS), *terms)
        drafts = notes.get("candidates", ()) if by != PERSON else ()
        logprob = next((each.get("logprob") for each in drafts if each["text"] == text.shown), None)
        overall = risk(
            replace(pair, logprob=logprob), findings, doubts, [each["text"] for each in drafts]
        )
        return ReviewRow(segment, text, by, findings, overall, notes)

    def read(self, row: ReviewRow, typed: str) -> Approved:
        """A person's text with the segment's masks. It is refused if the file would break."""
        if not typed.strip():
            raise InputError("A translation cannot be empty.", "Type one, or pick a candidate.")
        segment, text = row.segment, as_typed(row.segment, row.masked, typed)
        missing = [mask for mask in segment.masks if mask not in text.masks]
        broken = [
            finding.message
            for finding in self.checker(self._pair(segment, text))
            if finding.check in _BREAKING and finding.severity == "critical"
        ]
        spared = missing and self.forms.may_drop(segment, missing)
        if not broken and not spared and not intact(segment, text):
            broken = [f"{mask.shown.strip()} is missing." for mask in missing]
            broken = broken or ["Each tag must appear once, properly nested."]
        if broken and (own := _with_own_markup(row, typed)):
            return between_edges_of(row.masked, own)
        if broken:
            raise InputError(
                " ".join(dict.fromkeys(broken)),
                hint="Keep each placeholder and tag as the source has it.",
            )
        return between_edges_of(row.masked, text) if row.by in (PERSON, FOUND) else text

    def on_screen(self, segment: Segment, text: Masked) -> dict[str, Any] | None:
        """How a cue would show `text`, and its limits."""
        if (cue := segment.screen) is None:
            return None
        lines = own.lines if (own := screen_of(text)) else cue.broken(text)
        most, timed = limits(self.target, line=cue.line_length), cue.seconds > 0
        return {
            "lines": [{"text": line, "length": most.size(line)} for line in lines],
            "max_length": most.line,
            "seconds": cue.seconds,
            "speed": size(lines, self.target) / cue.seconds if timed else None,
            "max_speed": fastest(cue, self.source, self.target) if timed else None,
        }

    def _pair(self, segment: Segment, text: Masked) -> Pair:
        terms = self.glossary.find(segment.prose)
        return Pair(segment, text, self.source, self.target, terms=terms, plural=segment.plural)


def _with_own_markup(row: ReviewRow, typed: str) -> Approved | None:
    """Return the text if it keeps the markup of a person's paragraph, which is not the source's."""
    standing = row.masked
    if row.by not in (PERSON, FOUND) or not isinstance(standing, Excerpt):
        return None
    text = as_typed(standing, standing, typed)
    return text if intact(standing, text) and set(text.masks) <= set(standing.masks) else None
