"""What the review catches, and what it disturbs: `python -m benchmarks.review [PART...]`.

    planted   one word's sense is turned in the model's own drafts
    sound     people's translations are given as drafts
    senses    model-written French and Spanish lines, each with and without a changed sense
    swapped   drafts of a catalog change places, after every check of position
    experts   the ranking of lines that translators marked, in three MQM sets

Needs ../shared/data. See `benchmarks.chat` for other models and smaller samples.
"""

import asyncio
import json
import random
import re
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import chat, samples
from benchmarks.planting import with_changed_sense
from benchmarks.pools import rows
from perpend.api.checking import check_pairs
from perpend.engine.job import Item, make_job
from perpend.engine.pipeline import results
from perpend.formats.documents.lines import segment
from perpend.languages import language
from perpend.masks import protect
from perpend.prompts.verdicts import read_odds
from perpend.settings import Options
from perpend.strategies.passage import Choice
from perpend.strategies.review import review

MQM_SETS = ("wmt22-mqm.en-de", "wmt22-mqm.zh-en", "ted21-mqm.en-de")
MQM_FAULTY, MQM_FLAWLESS = 40, 80


async def review_drafts(services, sample, drafts):
    """Return a result for each of the sample's segments whose draft is not None."""
    given = {each.id: text for each, text in zip(sample.segments, drafts, strict=True)}

    async def method(passage, run):
        checked = [run.check(line, "baseline", given[line.segment.id]) for line in passage]
        return await review(passage, run, [*map(Choice.only, checked)])

    job = make_job(services, Options(to=sample.to), chat.ENGLISH, sample.kind)
    items = [Item(each) for each in sample.segments if given[each.id]]
    # Like most hosted models, the reviewer is made to tell no probabilities.
    with patch("perpend.strategies.verdicts.read_odds", lambda reply, _: read_odds(reply, ())):
        return [each async for each in results(replace(job, method=method), items)]


def outcome(result):
    if result.origin == "refined":
        return "mended"
    doubts = {each.check for each in result.findings if each.severity != "minor"}
    if result.status == "failed" or "meaning" in doubts:
        return "flagged"
    if doubts:
        return "asked about" if "question" in doubts else "flagged for its form"
    return "passed"


def report(name, done):
    outcomes = [outcome(each) for each in done]
    counts = ", ".join(f"{outcomes.count(each)} {each}" for each in sorted(set(outcomes)))
    print(f"{name}, {len(done)} lines: {counts}", flush=True)
    texts = [each.as_dict() for each in done]
    path = chat.OUTPUT / f"review.{name}.json"
    path.write_text(json.dumps(texts, ensure_ascii=False, indent=1), "utf-8")


async def planted(services):
    """A small model reads each line alone, so it is spared those with nothing planted."""

    async def run(sample):
        drafts = (await chat.run(services, sample, "direct")).texts
        wrong = [with_changed_sense(text) for text in drafts]
        small = services.judge.model.small
        shown = wrong if small else [new or old for new, old in zip(wrong, drafts, strict=True)]
        ids = {each.id for each, text in zip(sample.segments, wrong, strict=True) if text}
        return [each for each in await review_drafts(services, sample, shown) if each.id in ids]

    done = await asyncio.gather(*(run(s) for s in chat.held_out() if s.to == "de"))
    report("planted", [result for some in done for result in some])


async def sound(services):
    small = services.judge.model.small
    chosen = samples.by_people_for_small_models() if small else samples.by_people()
    done = await asyncio.gather(*(review_drafts(services, s, s.references) for s in chosen))
    report("sound", [result for some in done for result in some])


async def senses(services):
    text = Path(__file__).with_name("changed_sense.txt").read_text("utf-8").split("\n\n")[1]
    table = [line.split(" | ") for line in text.splitlines() if not line.startswith("#")]
    for name, side in (("senses-changed", r"\2"), ("senses-kept", r"\1")):
        done = []
        for column, to in ((2, "fr"), (3, "es")):
            chosen = table[column::2][: chat.LINES // 3]
            segments = [segment(at, row[0]) for at, row in enumerate(chosen)]
            drafts = [re.sub(r"\[(.*?)/(.*?)\]", side, row[column]) for row in chosen]
            sample = samples.Sample(name, "lines", to, segments, [])
            done += await review_drafts(services, sample, drafts)
        report(name, done)


async def swapped(services):
    """In every ten labels, two of like length change places, or three shift by one."""
    sample, chance = (
        samples.catalog("swaps", *samples.EXCALIDRAW, slice(200, 500)),
        random.Random(0),
    )
    drafts = list(sample.references)
    for start in range(0, len(drafts) - 9, 10):
        at = start + chance.randrange(7)
        if start % 20:
            drafts[at : at + 3] = [*drafts[at + 1 : at + 3], drafts[at]]
        else:
            others = set(range(start, start + 10)) - {at}
            twin = min(others, key=lambda other: abs(len(drafts[other]) - len(drafts[at])))
            drafts[at], drafts[twin] = drafts[twin], drafts[at]
    pairs = zip(sample.segments, drafts, sample.references, strict=True)
    moved = {each.id for each, draft, right in pairs if draft != right}
    done = await review_drafts(services, sample, drafts)
    report("swapped", [each for each in done if each.id in moved])


async def experts(services):
    print("| Set | Faulty, flawless | AUC | Length alone | Faulty flagged | Flawless flagged |")
    print("|---|---|---|---|---|---|")
    print(*await asyncio.gather(*(_mqm_row(services, name) for name in MQM_SETS)), sep="\n")


async def _mqm_row(services, name):
    """Each source is shown once, with a translation scored -5 or worse, or a flawless one."""
    chance, found = random.Random(0), {True: [], False: []}
    for row in rows(name):
        each = chance.choice(row["candidates"])
        if each["human"] is not None and (each["human"] <= -5 or each["human"] == 0):
            found[each["human"] < 0].append((row["source"], each["text"], each["human"] < 0))
    wanted = ((found[True], MQM_FAULTY), (found[False], MQM_FLAWLESS))
    cases = [c for some, most in wanted for c in chance.sample(some, min(most, len(some)))]
    chance.shuffle(cases)
    pairs = [(segment(at, source), protect(text)) for at, (source, text, _) in enumerate(cases)]
    languages = map(language, name.partition(".")[2].split("-"))
    verdicts = await check_pairs(services, pairs, *languages, Options(), "meaning")
    faulty = np.array([case[2] for case in cases])
    flagged = np.array([any(f.check == "meaning" for f in each.findings) for each in verdicts])
    signals = [each.risk for each in verdicts], [len(case[0]) for case in cases]
    cells = [
        f"{faulty.sum()}, {(~faulty).sum()}",
        *(f"{roc_auc_score(faulty, signal):.2f}" for signal in signals),
        *(flagged[side].sum() for side in (faulty, ~faulty)),
    ]
    return f"| {name} | {' | '.join(map(str, cells))} |"


PARTS = {each.__name__: each for each in (planted, sound, senses, swapped, experts)}


async def main(names):
    async with chat.loaded() as services:
        await asyncio.gather(*(PARTS[name](services) for name in names))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or ["planted", "sound", "senses"]))
