"""What a reviewer sees of each segment, and the way from typed text back to masks."""

import re
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from rapidfuzz.distance import Indel

from perpend.diffs import word_diff
from perpend.errors import InputError
from perpend.formats.base import splice
from perpend.languages import Language
from perpend.masks import Mask, Masked
from perpend.quality.base import Pair
from perpend.quality.checker import MASK_CHECKS, Checker, with_accepted
from perpend.quality.risk import risk
from perpend.remask import intact, place, remask
from perpend.sync.lock import FOUND, PERSON
from perpend.terms.glossary import Glossary
from perpend.types import Finding, Segment

Notes = Mapping[str, Any]
"""A result as the journal holds it. Empty when the journal has none."""

_MISSING = Finding("missing", "critical", "This segment is not translated.")
_TERMS = "glossary"
_LINE_BREAK = re.compile(r"[ \t]*\r?\n\s*")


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
        return "approved" if self.by == PERSON else "ok"

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return list(self.notes.get("candidates", ()))

    def after(self, earlier: "ReviewRow") -> "ReviewRow":
        """This row, with the text that it replaces still on offer as a candidate."""
        if earlier.text in ("", self.text, *(each["text"] for each in self.candidates)):
            return self
        kept = {"origin": "earlier", "text": earlier.text, "score": None, "findings": ()}
        return replace(self, notes={**self.notes, "candidates": [*self.candidates, kept]})

    def brief(self) -> dict[str, Any]:
        return {
            "id": self.segment.id,
            "source": self.segment.shown,
            "text": self.text,
            "status": self.status,
            "risk": 0.0 if self.status == "approved" else round(self.risk, 4),
            "findings": [asdict(finding) for finding in self.findings],
        }

    def as_dict(self) -> dict[str, Any]:
        """All that is known, with each candidate as a diff from the present text."""
        return self.brief() | {
            "by": self.by,
            "note": self.segment.note,
            "knowledge": self.notes.get("knowledge", {}),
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

    def row(
        self,
        segment: Segment,
        text: Masked | None,
        by: str,
        notes: Notes,
        accepted: Collection[str] = (),
        known: tuple[Finding, ...] = (),
    ) -> ReviewRow:
        noted = tuple(Finding(**each) for each in notes.get("findings", ()))
        if text is None:
            why = noted if notes.get("status") == "failed" else ()
            return ReviewRow(segment, None, "", why or (_MISSING,), 1.0, notes)
        pair = self._pair(segment, text)
        as_drafted = by not in (PERSON, FOUND) and notes.get("text") == text.shown
        doubts = [notes.get("meaning_risk") or 0.0] if as_drafted else []
        if accepted or not as_drafted:
            judged = [finding for finding in noted if as_drafted and finding.check == "meaning"]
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

    def read(self, row: ReviewRow, typed: str) -> Masked:
        """A person's text with the segment's masks. It is refused if the file would break."""
        segment, typed = row.segment, typed.encode(errors="replace").decode().strip()
        if not typed:
            raise InputError("A translation cannot be empty.", "Type one, or pick a candidate.")
        text = _masked(segment, _with_tokens(row, typed))
        if not intact(segment, text):
            text = _masked(segment, typed)
        missing = [mask for mask in segment.masks if mask not in text.masks]
        broken = [
            finding.message
            for finding in self.checker(self._pair(segment, text))
            if finding.check in MASK_CHECKS and finding.severity == "critical"
        ]
        # A plural form may leave its count out, and the checks know which placeholder that is.
        spared = segment.plural and missing and all(m.kind == "placeholder" for m in missing)
        if not broken and not spared and not intact(segment, text):
            broken = [f"{mask.shown.strip()} is missing." for mask in missing]
            broken = broken or ["Each tag must appear once, properly nested."]
        if broken:
            raise InputError(
                " ".join(dict.fromkeys(broken)),
                hint="Keep each placeholder and tag as the source has it.",
            )
        return text

    def _pair(self, segment: Segment, text: Masked) -> Pair:
        terms = self.glossary.find(segment.prose)
        return Pair(segment, text, self.source, self.target, terms=terms, plural=segment.plural)


def _with_tokens(row: ReviewRow, typed: str) -> str:
    """`typed` with a token for each mask that the edit left alone: a `*` may also be plain text."""
    steps = Indel.opcodes(row.text, typed)
    same = [step for step in steps if step.tag == "equal"]
    edits, end = [], 0
    for piece in row.masked.pieces() if row.masked else ():
        start, end = end, end + len(piece if isinstance(piece, str) else piece.shown)
        if isinstance(piece, Mask) and piece in row.segment.masks:
            shifts = (
                s.dest_start - s.src_start for s in same if s.src_start <= start < end <= s.src_end
            )
            edits += [(start + shift, end + shift, piece.token) for shift in shifts]
    return splice(typed, edits)


def _masked(segment: Segment, typed: str) -> Masked:
    """Outer space and line breaks cannot be seen well, so they are put right without a word."""
    before, _, after = segment.text.partition(segment.text.strip())
    breaks = [mask for mask in segment.masks if mask.shown.isspace() and mask.token not in typed]
    for mask in breaks:
        typed = _LINE_BREAK.sub(mask.token, typed, count=1)
    text = remask(segment, before + typed + after)
    missing = set(segment.masks) - set(text.masks)
    return place(segment, text) if missing and missing <= set(breaks) else text
