"""What the meaning check catches: `python -m benchmarks.meaning [SET...]`.

The sets are `changed-sense`, `hallucinations`, `ted21` and `wmt22`, or `tuning`, on which the
threshold was chosen. The AUC is that of `risk`, with the checks of form. `picks` tries selection.
Most need ../shared/data. MODEL names another model than smollm3.
"""

import asyncio
import random
import re
import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import chat
from benchmarks.hallucinations import HELD_OUT, read
from benchmarks.pools import rows
from perpend.api.checking import choose
from perpend.engine.job import Item, make_job
from perpend.engine.meaning import DOUBTED_BELOW, MeaningCheck, risk_of
from perpend.evaluation.significance import paired_bootstrap
from perpend.formats.lines import segment
from perpend.languages import language
from perpend.masks import protect
from perpend.quality.base import Pair
from perpend.quality.checker import Checker
from perpend.quality.risk import combined, risk
from perpend.settings import Options
from perpend.types import Finding

_EITHER = re.compile(r"\[(.*?)/(.*?)\]")
_CHECKER = Checker()
_SHORT = 90
"""Characters of a source, since a CPU reads slowly."""


def changed_sense(part):
    """Each case is a direction, a source, a sound translation and a faulty one."""
    text = Path(__file__).with_name("changed_sense.txt").read_text("utf-8").split("\n\n")[part]
    lines = [line.split(" | ") for line in text.splitlines() if not line.startswith("#")]
    return [
        (f"en-{to}", source, faulty, _EITHER.sub(rf"\{1 + faulty}", each))
        for source, *texts in lines
        for to, each in zip(("de", "fr", "es"), texts, strict=True)
        for faulty in (False, True)
    ]


def hallucinations(count=40):
    """As many hallucinations as other rows, from those that `embed` was not fitted on."""
    sources, texts, labels, _ = read(HELD_OUT)
    cases = [("de-en", s, bad, t) for s, bad, t in zip(sources, labels, texts, strict=True)]
    short, pick = [case for case in cases if len(case[1]) <= _SHORT], random.Random(0).sample
    return [c for bad in (False, True) for c in pick([c for c in short if c[2] == bad], count)]


def judged(name, count=40):
    """For each source, a flawless translation and one with a major error of accuracy."""
    chance, pairs = random.Random(0), []
    for row in rows(name):
        sound = [each for each in row["candidates"] if each["human"] == 0]
        faulty = [each for each in row["candidates"] if _misleads(each)]
        faulty = [each for each in faulty if all(each["text"] != s["text"] for s in sound)]
        if sound and faulty and len(row["source"]) <= _SHORT:
            texts = (chance.choice(some)["text"] for some in (sound, faulty))
            pairs.append([("en-de", row["source"], bool(at), t) for at, t in enumerate(texts)])
    return [case for pair in chance.sample(pairs, min(count, len(pairs))) for case in pair]


async def picks(services, count=30):
    """The human score of the pick among four translations, by consensus and by meaning."""
    chance, scores = random.Random(0), {"consensus": [], "meaning": []}
    short = [row for row in rows("ted21-mqm.en-de") if len(row["source"]) <= _SHORT]
    for row in chance.sample(short, count):
        pool = chance.sample(row["candidates"], 4)
        for name, own in scores.items():
            options = Options(to="de", strategy="direct", select=name)
            job = make_job(services, options, chat.ENGLISH)
            at, _ = await choose(job, Item(segment(0, row["source"])), [c["text"] for c in pool])
            own.append(pool[at]["human"])
    gap = paired_bootstrap(scores["meaning"], scores["consensus"])
    print(f"Picks by consensus score {np.mean(scores['consensus']):.2f}, and by meaning")
    print(f"{gap.difference:+.2f} [{gap.low:.2f}, {gap.high:.2f}] against that")


def _misleads(candidate):
    """WMT22 lists no errors. There, a major one of any kind costs 5."""
    if "errors" not in candidate:
        return candidate["human"] <= -5
    kinds = (f"{each['severity']} {each['category']}".lower() for each in candidate["errors"])
    return any(kind.startswith("major accuracy") for kind in kinds)


SETS = {
    "tuning": lambda: changed_sense(0),
    "changed-sense": lambda: changed_sense(1),
    "hallucinations": hallucinations,
    "ted21": lambda: judged("ted21-mqm.en-de"),
    "wmt22": lambda: judged("wmt22-mqm.en-de"),
}


async def odds_of(services, direction, source, text):
    langs = map(language, direction.split("-"))
    return await MeaningCheck(services.judge.ask, segment(0, source), *langs).odds(text) or 0.0


def whole_risk(direction, source, text, odds):
    """As `check --qe meaning` gives it, without the call that asks what is wrong."""
    pair = Pair(protect(source), protect(text), *map(language, direction.split("-")))
    doubted = [Finding("meaning", "major", "")] * int(odds < DOUBTED_BELOW)
    return risk(pair, [*_CHECKER(pair), *doubted], [risk_of(odds)])


def report(name, faulty, odds, risks):
    draws = np.random.default_rng(0).integers(len(odds), size=(1000, len(odds)))
    low, high = np.percentile([roc_auc_score(faulty[d], risks[d]) for d in draws], [2.5, 97.5])
    flagged = odds < DOUBTED_BELOW
    riskiest = np.argsort(-risks)[: len(odds) // 10]
    print(
        f"| {name} | {faulty.sum()} | {roc_auc_score(faulty, risks):.3f} [{low:.2f}, {high:.2f}] "
        f"| {flagged[faulty].mean():.0%} | {flagged[~faulty].mean():.0%} "
        f"| {faulty[riskiest].sum()} of {len(riskiest)} |"
    )
    if name == "tuning":
        print(f"5% of the sound ones are below {np.percentile(odds[~faulty], 5):.2f}")


async def main(names):
    print("| Set | Faulty | AUC | Faulty flagged | Sound flagged | Faulty in the riskiest tenth |")
    print("|---|---|---|---|---|---|")
    async with chat.loaded() as services:
        for name in names:
            if name == "picks":
                await picks(services)
                continue
            cases = SETS[name]()
            odds = await asyncio.gather(*(odds_of(services, d, s, t) for d, s, _, t in cases))
            risks = [whole_risk(d, s, t, o) for (d, s, _, t), o in zip(cases, odds, strict=True)]
            faulty, odds = np.array([case[2] for case in cases]), np.array(odds)
            report(name, faulty, odds, np.array(risks))
            if name == "hallucinations":
                alarm = [(await services.selector("embed").risks(c[1], c[3]))[0] for c in cases]
                both = [combined(each) for each in zip(risks, alarm, strict=True)]
                report("with embed", faulty, odds, np.array(both))
                alone = [
                    combined([whole_risk(c[0], c[1], c[3], 50), a])
                    for c, a in zip(cases, alarm, strict=True)
                ]
                print(f"embed and the checks alone: {roc_auc_score(faulty, alone):.3f}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or [*list(SETS)[1:], "picks"]))
