"""Pools of candidates with known merits, from ../shared/data, for the selection benchmarks."""

import gzip
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from fastchrf import pairwise_chrf

from perpend.languages import language
from perpend.masks import protect
from perpend.quality.base import Pair, Pool
from perpend.quality.checker import Checker

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
HUMAN = ("wmt22-mqm.zh-en", "wmt22-mqm.en-de", "ted21-mqm.en-de", "wmt24-esa.en-zh")
RECORDED = tuple(
    f"{model}.{direction}"
    for model in ("text-davinci-003", "alpaca-7b")
    for direction in ("en-de", "de-en", "en-zh", "zh-en")
)
MAPS = ("baseline", "keywords", "topics", "demonstration")


@dataclass(frozen=True)
class Case:
    """A checked pool, and what is known about each candidate."""

    pool: Pool
    findings: tuple
    known: dict[str, np.ndarray]

    @property
    def texts(self) -> list[str]:
        return [candidate.shown for candidate in self.pool.candidates]

    def only(self, places: list[int]) -> "Case":
        pool = replace(self.pool, candidates=tuple(self.pool.candidates[at] for at in places))
        known = {name: values[places] for name, values in self.known.items()}
        return Case(pool, tuple(self.findings[at] for at in places), known)


def rows(name: str, data: Path = DATA) -> list[dict]:
    folder = "recorded" if name in RECORDED else "human"
    with gzip.open(data / f"mt/{folder}/{name}.jsonl.gz") as file:
        return [json.loads(line) for line in file]


def human(name: str, data: Path = DATA) -> Iterator[Case]:
    """Every system's output, with `human` scores and any published estimates."""
    checker = Checker()
    for row in rows(name, data):
        candidates = row["candidates"]
        known = {"human": [each["human"] for each in candidates]}
        for metric in ("comet_qe", "cometkiwi") if "metrics" in candidates[0] else ():
            known[metric] = [each["metrics"][metric] for each in candidates]
        yield _case(name, row, [each["text"] for each in candidates], known, checker)


def recorded(name: str, data: Path = DATA) -> Iterator[Case]:
    """The four MAPS drafts, with their `chrf` and the paper's picks, `oracle` and `comet_qe`."""
    checker = Checker()
    for row in rows(name, data):
        texts = [row["candidates"][origin] for origin in MAPS]
        known = {
            "chrf": [each[0] for each in pairwise_chrf([texts], [[row["reference"]]])[0]],
            "oracle": [text == row["picks"]["maps_oracle"] for text in texts],
            "comet_qe": [text == row["picks"]["maps_qe"] for text in texts],
        }
        yield _case(name, row, texts, known, checker)


def fours(cases: list[Case]) -> list[Case]:
    """About 5,000 random pools of four, as many from each case, one case after another."""
    chance = random.Random(0)
    return [
        case.only(chance.sample(range(len(case.findings)), 4))
        for case in cases
        for _ in range(round(5000 / len(cases)))
    ]


def _case(name: str, row: dict, texts: list[str], known: dict, checker: Checker) -> Case:
    langs = tuple(map(language, name[-5:].split("-")))
    pool = Pool(protect(row["source"]), tuple(map(protect, texts)), *langs, row["reference"])
    found = {each: checker(Pair(pool.source, each, *langs)) for each in set(pool.candidates)}
    arrays = {key: np.array(values, float) for key, values in known.items()}
    return Case(pool, tuple(found[each] for each in pool.candidates), arrays)
