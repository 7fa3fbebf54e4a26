"""The default selector beside its rivals, by human scores and on the MAPS recordings.

Run as `python -m benchmarks.selection`; it takes a few minutes. Needs ../shared/data. The mbrs row
needs `pip install --no-deps mbrs`. Intervals are 95%, for the difference from plain consensus.
"""

import asyncio
import sys
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple
from unittest.mock import MagicMock

import numpy as np
from sacrebleu.metrics import CHRF

from benchmarks import pools
from perpend.evaluation.significance import paired_bootstrap
from perpend.quality.selector import Selector

PLAIN = "Plain consensus"
PUBLISHED = {"COMET-QE": "comet_qe", "CometKiwi": "cometkiwi"}
_CHRF = CHRF()


class Sample(NamedTuple):
    name: str
    cases: list


def samples():
    found = []
    for name in pools.HUMAN:
        cases = list(pools.human(name))
        found += [Sample(name, cases), Sample(f"four of {name}", pools.fours(cases))]
    return found + [Sample(name, list(pools.recorded(name))) for name in pools.RECORDED]


def select(spec, cases, *, checked):
    async def run():
        selector = Selector(spec)
        return [(await selector.pick(c.pool, c.findings if checked else None)).index for c in cases]

    return asyncio.run(run())


@cache
def mbrs_decoder():
    """mbrs's own MBR decoder with chrF. The neural metrics that it imports are never called."""
    for name in ("bert_score", "bleurt_pytorch", "comet", "comet.encoders", "comet.models"):
        sys.modules.setdefault(name, MagicMock())
    for name in ("bertscore", "bleurt", "comet", "cometkiwi", "metricx", "xcomet"):
        sys.modules[f"mbrs.metrics.{name}"] = MagicMock()
    from mbrs.decoders import DecoderMBR
    from mbrs.metrics import MetricChrF

    return DecoderMBR(DecoderMBR.Config(), MetricChrF(MetricChrF.Config(fastchrf=True)))


def all_picks(sample):
    cases, chance = sample.cases, np.random.default_rng(0)
    picks = {
        "Random": [chance.integers(len(case.findings)) for case in cases],
        PLAIN: select("consensus", cases, checked=False),
    }
    if find_spec("mbrs"):
        picks["mbrs, chrF"] = [mbrs_decoder().decode(c.texts, c.texts).idx[0] for c in cases]
    for label, metric in PUBLISHED.items():
        if metric in cases[0].known:
            picks[label] = [case.known[metric].argmax() for case in cases]
    return picks | {"Default: with the checks": select("default", cases, checked=True)}


@cache
def chrf_counts(text, reference):
    return _CHRF._extract_corpus_statistics([text], [[reference]])[0]


def corpus_chrf(totals):
    return _CHRF._compute_f_score(totals)


def merits(sample, picks, view):
    """One value a source row, so that pools drawn from one row are resampled together."""
    values = np.array([case.known[view][at] for case, at in zip(sample.cases, picks, strict=True)])
    rows = len(pools.rows(sample.name.removeprefix("four of ")))
    return values.reshape(rows, -1).mean(axis=1)


def versus(ours, plain, figure=None):
    gap = paired_bootstrap(ours, plain)
    figure = f"{np.mean(ours) if figure is None else figure:.2f}"
    return figure if ours is plain else f"{figure} ({gap.low:+.2f}, {gap.high:+.2f})"


def print_table(columns):
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    print(f"\n| Selector | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for label in labels:
        print(f"| {label} | {' | '.join(column.get(label, '') for column in columns.values())} |")


def human_column(sample, picks):
    values = {label: merits(sample, chosen, "human") for label, chosen in picks.items()}
    return {label: versus(ours, values[PLAIN]) for label, ours in values.items()}


def recorded_columns(found, picks):
    columns = {
        "Corpus chrF gain": {},
        "Least": {},
        "Sentence chrF gain": {},
        "Oracle's pick, %": {},
    }

    def pooled(label, view):
        return np.concatenate([merits(each, picks[each.name][label], view) for each in found])

    def counts(sample, chosen):
        pairs = zip(sample.cases, chosen, strict=True)
        return np.sum([chrf_counts(c.texts[at], c.pool.reference) for c, at in pairs], axis=0)

    baseline = np.array([case.known["chrf"][0] for each in found for case in each.cases])
    plain = pooled(PLAIN, "chrf") - baseline, pooled(PLAIN, "oracle") * 100
    for label in picks[found[0].name]:
        gains = [
            corpus_chrf(counts(each, picks[each.name][label]))
            - corpus_chrf(counts(each, [0] * len(each.cases)))
            for each in found
        ]
        ours = pooled(label, "chrf") - baseline, pooled(label, "oracle") * 100
        cells = [f"{np.mean(gains):+.2f}", f"{min(gains):+.2f}"]
        cells += map(versus, plain if label == PLAIN else ours, plain)
        for column, cell in zip(columns.values(), cells, strict=True):
            column[label] = cell
    return columns


def main():
    found = samples()
    picks = {sample.name: all_picks(sample) for sample in found}
    for names in (pools.HUMAN, [f"four of {name}" for name in pools.HUMAN]):
        print_table({s.name: human_column(s, picks[s.name]) for s in found if s.name in names})
    recordings = [sample for sample in found if sample.name in pools.RECORDED]
    print_table(recorded_columns(recordings, picks))


if __name__ == "__main__":
    main()
