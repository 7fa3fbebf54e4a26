"""Tables from people's judgments: MQM error annotations, and preferences between two systems."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from perpend.evaluation.records import Record, read_records
from perpend.evaluation.results import Cell, Plot, Table, interval_text
from perpend.evaluation.significance import paired_bootstrap, paired_t_test
from perpend.formats.base import malformed
from perpend.system.storage import reading

# The weights of Freitag et al. (arXiv:2104.14478), which MAPS follows.
_SEVERITIES = {"critical": 25.0, "major": 5.0, "minor": 1.0, "neutral": 0.0, "no-error": 0.0}
_MINOR_PUNCTUATION, _NON_TRANSLATION = 0.1, 25.0
_PLOTTED = 5
_TIES = ("tie", "neither", "equal", "same", "both")


class _Mark(NamedTuple):
    system: str
    segment: str
    rater: str
    category: str
    penalty: float


class _Names(dict[str, str]):
    """Gives each name as it was first typed, whatever its letter case is later."""

    def __call__(self, name: str) -> str:
        return self.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)


def mqm(path: Path) -> list[Table]:
    """Return MAPS's Table 2 and Figure 4. A segment's penalty is the mean over its raters."""
    records = read_records(path, "system", "category", "severity")
    systems, kinds = _Names(), _Names()
    with reading(path):
        marks = [
            mark._replace(system=systems(mark.system), category=kinds(mark.category))
            for number, record in records
            for mark in _marks(number, record)
        ]
    raters = Counter((system, segment) for system, segment, _ in {mark[:3] for mark in marks})
    segments: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    categories: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for mark in marks:
        penalty = mark.penalty / raters[mark.system, mark.segment]
        segments[mark.system][mark.segment] += penalty
        if penalty:
            categories[mark.category][mark.system] += penalty
    return [_mqm_scores(segments), _mqm_categories(segments, categories)]


def preferences(path: Path) -> list[Table]:
    """Return MAPS's Figure 3. Each row of the file names two systems and the better one."""
    records = read_records(path, "a", "b", "better")
    votes: dict[tuple[str, str], list[int]] = defaultdict(list)
    names = _Names()
    with reading(path):
        for number, record in records:
            a, b, better = (names(_text(number, record, key)) for key in ("a", "b", "better"))
            named = {"a": 1, "b": -1, a.casefold(): 1, b.casefold(): -1}
            vote = (dict.fromkeys(_TIES, 0) | named).get(better.casefold())
            if vote is None or a == b:
                hint = "Name two systems, and as `better` one of them, a, b or tie."
                raise malformed(number, f"{better!r:.40} is no choice between two systems", hint)
            is_reversed = (b, a) in votes
            votes[(b, a) if is_reversed else (a, b)].append(-vote if is_reversed else vote)
    rows: list[list[Cell]] = [
        [
            a,
            b,
            *map(own.count, (1, 0, -1)),
            _difference_text([100 * vote for vote in own], [0] * len(own)),
        ]
        for (a, b), own in votes.items()
    ]
    series = {
        label: [
            (f"{a} against {b}", 100 * own.count(vote) / len(own)) for (a, b), own in votes.items()
        ]
        for label, vote in (("won", 1), ("tied", 0), ("lost", -1))
    }
    columns = ["System", "Against", "Won", "Tied", "Lost", "% won minus % lost"]
    return [Table("Preferences", columns, rows, plots=[Plot("bars", "", "% of ratings", series)])]


def _mqm_scores(segments: dict[str, dict[str, float]]) -> Table:
    first, theirs = next(iter(segments.items()))
    rows: list[list[Cell]] = []
    for system, ours in segments.items():
        shared = [segment for segment in ours if segment in theirs and system != first]
        gap = (
            _difference_text(*([side[s] for s in shared] for side in (ours, theirs)))
            if shared
            else None
        )
        rows.append([system, len(ours), fmean(ours.values()), gap])
    note = "Penalty points a segment; lower is better. A major error is 5, a minor one 1."
    return Table("MQM", ["System", "Segments", "MQM", f"Minus {first}"], rows, note)


def _mqm_categories(
    segments: dict[str, dict[str, float]], categories: dict[str, dict[str, float]]
) -> Table:
    ranked = sorted(categories, key=lambda name: -sum(categories[name].values()))
    means = {c: [categories[c][s] / len(own) for s, own in segments.items()] for c in ranked}
    series = {c: list(zip(segments, means[c], strict=True)) for c in ranked[:_PLOTTED]}
    if rest := ranked[_PLOTTED:]:
        series["the rest"] = [(s, sum(means[c][at] for c in rest)) for at, s in enumerate(segments)]
    return Table(
        "MQM by category",
        ["Category", *segments],
        [[category, *means[category]] for category in ranked],
        "" if ranked else "No error was marked.",
        [Plot("bars", "", "penalty points a segment", series)] if ranked else [],
    )


def _marks(number: int, record: Record) -> Iterator[_Mark]:
    """Yield the errors of a row, which is one error, or a segment with `candidates`."""
    name = next((key for key in ("seg_id", "segment_id", "segment", "id") if key in record), "id")
    segment = f"{record.get('doc') or ''}:{_text(number, record, name)}"
    try:
        errors = [
            {**error, "system": each["system"]}
            for each in record.get("candidates", ())
            for error in each["errors"] or [{}]
        ]
    except (KeyError, TypeError):
        raise malformed(number, "each candidate needs a `system` and its `errors`") from None
    for error in errors or [record]:
        category = str(error.get("category") or "").strip()
        severity = "-".join(str(error.get("severity") or "").lower().split())
        if not severity and category.lower() in ("", "no-error", "no error"):
            severity = "no-error"
        if severity not in _SEVERITIES:
            hint = f"Use: {', '.join(_SEVERITIES)}."
            raise malformed(number, f"{severity!r:.40} is not a severity", hint)
        rater = str(error.get("rater") or "").strip()
        penalty = _penalty(category.lower(), severity)
        yield _Mark(_text(number, error, "system"), segment, rater, category or "Other", penalty)


def _penalty(category: str, severity: str) -> float:
    if severity == "minor" and category == "fluency/punctuation":
        return _MINOR_PUNCTUATION
    whole = severity == "major" and category.startswith("non-translation")
    return _NON_TRANSLATION if whole else _SEVERITIES[severity]


def _text(number: int, record: Record, name: str) -> str:
    value = record.get(name)
    if value is None or not str(value).strip():
        raise malformed(number, f"`{name}` is missing")
    return str(value).strip()


def _difference_text(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return interval_text(paired_bootstrap(ours, theirs), paired_t_test(ours, theirs))


HUMAN: dict[str, Callable[[Path], list[Table]]] = {"mqm": mqm, "ratings": preferences}
