"""The papers' analyses. Each looks at a finished trial, and gives tables."""

import json
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from perpend.engine.recover import translate
from perpend.errors import SetupError
from perpend.evaluation.clock import cache_key
from perpend.evaluation.judge import VERDICTS, PairwiseJudge
from perpend.evaluation.results import Cell, Plot, Table
from perpend.evaluation.systems import System
from perpend.evaluation.trial import Outcome, Trial
from perpend.strategies.base import ASPECTS
from perpend.types import Result

_STAGES = ("mining", "drafting", "selection")


async def keywords(trial: Trial) -> list[Table]:
    """Return MAPS's Table 4. Replies are split as its figures imply, not as the engine does."""
    mined = _first_run_with(trial, lambda r: "keywords" in r.replies and "keywords" in _drafts(r))
    hits = [
        (
            term in row.source,
            translation in row.references[0],
            translation in _drafts(r).get("keywords", ""),
        )
        for row, r in zip(trial.data.rows, mined, strict=True)
        for term, translation in _keyword_pairs(r.replies.get("keywords", ""))
    ]
    if not hits:
        raise SetupError("The model gave no keyword pairs.")
    ours: list[Cell] = [
        "this run",
        len(hits),
        *(100 * fmean(each) for each in zip(*hits, strict=True)),
    ]
    theirs: list[list[Cell]] = [
        [f"published: {origin}", None, *figures.values()]
        for origin, figures in trial.published.get("keyword pairs", {}).items()
    ]
    note = (
        "Percentages of the mined pairs. P_src: the term is in the source. P_tgt: its translation "
        "is in the reference. R: its translation is in the draft that the pairs guided."
    )
    return [Table("Keyword pairs", ["", "Pairs", "P_src", "P_tgt", "R"], [ours, *theirs], note)]


async def wins(trial: Trial) -> list[Table]:
    """Return MAPS's Figure 5: how often each draft wins, and each aspect's gain on those rows."""
    metric = trial.usable_metrics[0]
    rows: list[list[Cell]] = []
    shares: dict[str, list[tuple[str, float]]] = {}
    for name, outcome in trial.outcomes.items():
        results = outcome.runs[0]
        whole = {
            at: d for at, r in enumerate(results) if {"baseline", *ASPECTS} <= set(d := _drafts(r))
        }
        if not whole:
            continue
        scorer = trial.scorer(metric)
        scorer.prepare((at, text) for at, drafts in whole.items() for text in drafts.values())
        # Drafts are often equal. The earliest then counts, so knowledge wins only with a new text.
        winners = {
            at: next((o for o, text in drafts.items() if text == results[at].text), "")
            for at, drafts in whole.items()
        }
        for origin in next(iter(whole.values())):
            won = [at for at, winner in winners.items() if winner == origin]
            gains = [
                [
                    scorer.of_row(at, whole[at][a]) - scorer.of_row(at, whole[at]["baseline"])
                    for at in won
                ]
                for a in ASPECTS
            ]
            share = 100 * len(won) / len(whole)
            rows.append([name, origin, len(won), share, *(fmean(g) if g else None for g in gains)])
            shares.setdefault(origin, []).append((name, share))
    if not rows:
        raise SetupError("No system here drafts with each kind of knowledge.", "Add maps.")
    note = (
        f"The last three columns are each guided draft's mean {metric} minus the baseline's, on "
        "the rows that this winner took. Of equal drafts, the earliest wins."
    )
    columns = ["System", "Winner", "Rows", "%", *ASPECTS]
    return [
        Table("Which knowledge wins", columns, rows, note, [Plot("bars", "", "% of rows", shares)])
    ]


async def invalid_json(trial: Trial) -> list[Table]:
    """Return MAPS's Table 8: the share of replies that are not valid JSON."""
    replies = [r.replies["json"] for r in _first_run_with(trial, _has_json) if _has_json(r)]
    invalid = sum(not _is_json_object(reply) for reply in replies)
    note = "A backend that can hold a reply to a schema does so, which the paper's could not."
    row: list[Cell] = [len(replies), invalid, 100 * invalid / len(replies)]
    return [Table("Mining as JSON", ["Replies", "Invalid", "%"], [row], note)]


async def judge(trial: Trial) -> list[Table]:
    """Return DTG's Figure 5: each system beside the first one that it is tested against."""
    data = trial.data
    ask = PairwiseJudge(trial.services, data.task, data.source, data.target)
    rows: list[list[Cell]] = []
    for name, outcome in trial.outcomes.items():
        for against in [each for each in outcome.system.against if each in trial.outcomes][:1]:
            found = await ask(data.rows, outcome.texts[0], trial.outcomes[against].texts[0])
            rows.append([name, against, *found.counts.values(), found.score.score, found.lead])
    if not rows:
        raise SetupError("No two systems are there to be compared.")
    note = (
        f"{trial.services.judge.model.name} judged coherence and fidelity in both orders. Split: "
        "it changed its mind with the order. The score counts an undecided row as half a win."
    )
    columns = ["System", "Against", *map(str.capitalize, VERDICTS), "Score", "Above 50"]
    return [Table("Pairwise judge", columns, rows, note)]


async def curve(
    title: str, axis: str, place: Callable[[Trial, Outcome], float | None], trial: Trial
) -> list[Table]:
    """Return scores against a figure of each system, with one line for each strategy."""
    placed = [(o, x) for o in trial.outcomes.values() if (x := place(trial, o)) is not None]
    if not placed:
        raise SetupError(f"No system that ran has a figure for {axis}.")
    metrics = trial.usable_metrics
    rows: list[list[Cell]] = []
    plots = [Plot("lines", axis, metric, {}) for metric in metrics]
    for outcome, x in sorted(placed, key=lambda pair: pair[1]):
        scores = [trial.scorer(metric)(outcome.texts).score for metric in metrics]
        rows.append([outcome.system.name, x, *scores])
        for plot, score in zip(plots, scores, strict=True):
            plot.series.setdefault(outcome.system.key.split()[0], []).append((x, score))
    return [Table(title, ["System", axis, *metrics], rows, plots=plots)]


async def stages(trial: Trial) -> list[Table]:
    """Return MAPS's Figure 7. Each system runs twice more, by sentence and with no cache."""
    if trial.services.translator.model.recorded:
        raise SetupError("A recording holds no times.")
    timed = {
        f"{name}, {mode}": await _stage_seconds(trial, outcome.system, mode)
        for name, outcome in trial.outcomes.items()
        for mode in ("serial", "parallel")
    }
    first = sum(next(iter(timed.values())))
    rows: list[list[Cell]] = [
        [name, *each, sum(each), sum(each) / first] for name, each in timed.items()
    ]
    series = {s: [(name, each[at]) for name, each in timed.items()] for at, s in enumerate(_STAGES)}
    note = (
        "Seconds a sentence. Serial makes one call at a time; parallel makes a sentence's "
        "independent calls together. Selection includes the engine's own work."
    )
    columns = ["System", *map(str.capitalize, _STAGES), "Total", "÷ first"]
    return [Table("Time per stage", columns, rows, note, [Plot("bars", "", "seconds", series)])]


async def _stage_seconds(trial: Trial, system: System, mode: str) -> list[float]:
    services, sources = trial.services, [row.source for row in trial.data.rows]
    setting = (services.setup, trial.data.pair, trial.data.task, trial.faithful)
    key = cache_key("stages", *setting, system.key, mode, sources)
    if services.cache and (known := services.cache.get(key)):
        return list(known)
    with services.live(serial=mode == "serial"):
        work = trial.jobs(system)
        await translate(work[0][0], [work[0][1]])  # Loads the weights.
        services.clock.reset()
        start = time.perf_counter()
        for job, item in work:
            await translate(job, [item])
        total = time.perf_counter() - start
    spent = services.clock.stages
    mining = spent["mine"]
    drafting = sum(spent.values()) - mining - spent["judge"]
    seconds = [each / len(work) for each in (mining, drafting, total - mining - drafting)]
    if services.cache:
        services.cache.put(key, seconds)
    return seconds


def _setting(name: str, trial: Trial, outcome: Outcome) -> float | None:
    return outcome.system.settings.get(name)


def _distance(trial: Trial, outcome: Outcome) -> float | None:
    """Return the mean edit distance of its drafts to the references, from 0 to 1."""
    if outcome.drafts is None or outcome.system.settings["draft"] != "reference":
        return None
    references = (row.references[0] for row in trial.data.rows)
    return fmean(map(Levenshtein.normalized_distance, outcome.drafts, references))


def _first_run_with(trial: Trial, wanted: Callable[[Result], bool]) -> Sequence[Result]:
    for outcome in trial.outcomes.values():
        if any(map(wanted, outcome.runs[0])):
            return outcome.runs[0]
    raise SetupError("No system that ran mines this.")


def _drafts(result: Result) -> dict[str, str]:
    return {candidate.origin: candidate.text for candidate in result.candidates}


def _keyword_pairs(reply: str) -> Iterable[list[str]]:
    pieces = (piece.split("=") for piece in reply.split(","))
    return ([side.strip() for side in sides] for sides in pieces if len(sides) == 2)


def _has_json(result: Result) -> bool:
    return "json" in result.replies


def _is_json_object(reply: str) -> bool:
    try:
        return isinstance(json.loads(reply), dict)
    except (ValueError, RecursionError):
        return False


ANALYSES: dict[str, Callable[[Trial], Awaitable[list[Table]]]] = {
    "keywords": keywords,
    "wins": wins,
    "json": invalid_json,
    "judge": judge,
    "shots": partial(curve, "Quality by number of examples", "shots", partial(_setting, "shots")),
    "drop": partial(curve, "Quality by words dropped", "share dropped", partial(_setting, "drop")),
    "distance": partial(curve, "Quality by the draft's distance", "edit distance", _distance),
    "stages": stages,
}
