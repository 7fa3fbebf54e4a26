"""How well the risk of `perpend check --qe embed` finds hallucinations and omissions.

Run as `python -m benchmarks.hallucinations`. With `--fit` it prints the weights for
`perpend.quality.embed` instead. Even rows are for fitting, odd rows for reporting.
Needs ../shared/data, labelled by translators for Guerreiro, Voita and Martins (2023).
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from perpend.languages import language
from perpend.masks import protect
from perpend.quality.base import Pair
from perpend.quality.checker import Checker
from perpend.quality.embed import AlarmFeatures, alarm_features, embed
from perpend.quality.risk import risk

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
HALLUCINATED = {"strong-unsupport", "full-unsupport", "repetitions"}
FITTING, HELD_OUT = slice(0, None, 2), slice(1, None, 2)
# In the fit, a row that only omits something counts for this much of a hallucination.
OMISSION_WEIGHT = 0.3


def read(part=slice(None), data=DATA):
    """Sources, translations, and which rows are labelled as hallucinated and as omitting."""
    with gzip.open(data / "mt/human/hallucinations.de-en.jsonl.gz") as file:
        rows = [json.loads(line) for line in file][part]
    labels = [set(row["candidates"][0]["labels"]) for row in rows]
    return (
        [row["source"] for row in rows],
        [row["candidates"][0]["text"] for row in rows],
        np.array([bool(own & HALLUCINATED) for own in labels]),
        np.array(["omission" in own for own in labels]),
    )


def risks(sources, translations):
    """Each row's risk by the checks, by the encoder, and by both."""
    estimator, checker = embed(), Checker()
    estimates = [estimator.risk(score) for score in estimator.predict(sources, translations)]
    found = []
    for source, translation, estimate in zip(sources, translations, estimates, strict=True):
        pair = Pair(protect(source), protect(translation), language("de"), language("en"))
        findings = checker(pair)
        found.append((risk(pair, findings), estimate, risk(pair, findings, [estimate])))
    return dict(zip(("checks", "embed", "checks + embed"), np.array(found).T, strict=True))


def fit():
    sources, translations, hallucinated, omitting = read(FITTING)
    weights = np.where(omitting & ~hallucinated, OMISSION_WEIGHT, 1)
    model = LogisticRegression(C=100, solver="newton-cholesky")
    model.fit(alarm_features(sources, translations), hallucinated | omitting, weights)
    print(f"WEIGHTS = {AlarmFeatures(*model.coef_[0].round(1).tolist())}")
    print(f"BIAS = {model.intercept_[0]:.1f}")


def report():
    sources, translations, hallucinated, omitting = read()
    held = np.arange(len(sources))[HELD_OUT]
    grounded = held[~hallucinated[held]]
    random = np.random.default_rng(0)
    draws = [random.choice(held, len(held)) for _ in range(1000)]
    print("| Risk from | Hallucination AUC, held out (95% interval) | All rows | Omission AUC |")
    print("|---|---|---|---|")
    for name, values in risks(sources, translations).items():
        resampled = [roc_auc_score(hallucinated[draw], values[draw]) for draw in draws]
        low, high = np.percentile(resampled, [2.5, 97.5])
        print(
            f"| {name} | {roc_auc_score(hallucinated[held], values[held]):.3f} "
            f"({low:.3f}–{high:.3f}) | {roc_auc_score(hallucinated, values):.3f} "
            f"| {roc_auc_score(omitting[grounded], values[grounded]):.3f} |"
        )


if __name__ == "__main__":
    fit() if "--fit" in sys.argv else report()
