"""Fits the default selector: a ridge regression on how candidates differ within their pool.

Run as `python -m benchmarks.selection_fit` to print `consensus.WEIGHTS`, `consensus.FADE` and
`selector.PENALTY`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks import pools
from benchmarks.pools import Case
from perpend.quality.consensus import RankingFeatures, evidence, prior_weight
from perpend.quality.scorers import DEFAULT_SPREAD

SEVERITIES = ("minor", "major")
RIDGE = 0.01
FADES = (0.0, 0.5, 1.0, 1.5, 2.0)
# What a set counts for in each view of quality. People's judgment makes two thirds of the whole.
VIEWS = {"human": 1.0, "chrf": 0.25, "oracle": 0.25}


@dataclass(frozen=True)
class Fit:
    weights: np.ndarray
    """In chrF points, for agreement, the features and the severities."""
    fade: float


@dataclass(frozen=True)
class Sample:
    """A set's pools as a regression sees them: without the candidates that checks rule out."""

    name: str
    cases: list[Case]
    places: list[list[int]]
    features: list[np.ndarray]

    @classmethod
    def of(cls, name: str, cases: list[Case]) -> "Sample":
        places = [_usable(case) for case in cases]
        features = [_features(case.only(at)) for case, at in zip(cases, places, strict=True)]
        return cls(name, cases, places, features)

    def faded(self, at: int, fade: float) -> np.ndarray:
        """A pool's features as they would be under another `consensus.FADE`."""
        features, count = self.features[at].copy(), len(self.places[at])
        features[:, 1:] *= prior_weight(count, fade) / prior_weight(count)
        return features

    def pick(self, at: int, fitted: Fit) -> int:
        scores = self.faded(at, fitted.fade) @ fitted.weights
        return self.places[at][int(np.argmax(scores.round(9)))]

    def picks(self, fit_for: Callable[[Case], Fit]) -> list[int]:
        return [self.pick(at, fit_for(case)) for at, case in enumerate(self.cases)]


def samples() -> list[Sample]:
    found = []
    for name in pools.HUMAN:
        cases = list(pools.human(name))
        found += [Sample.of(name, cases), Sample.of(f"four of {name}", pools.fours(cases))]
    return found + [Sample.of(name, list(pools.recorded(name))) for name in pools.RECORDED]


def fit(found: list[Sample], fold: int | None = None) -> Fit:
    """The weights, and the fade whose picks people rate best. Neither sees `fold`."""

    def rating(fitted: Fit) -> float:
        total = 0.0
        for sample in (each for each in found if "human" in each.cases[0].known):
            kept = {at: c.known["human"] for at, c in enumerate(sample.cases) if c.fold != fold}
            spread = np.concatenate(list(map(_centred, kept.values()))).std()
            total += np.mean([own[sample.pick(at, fitted)] for at, own in kept.items()]) / spread
        return total

    return max((Fit(_weights(found, fold, fade), fade) for fade in FADES), key=rating)


def _weights(found: list[Sample], fold: int | None, fade: float) -> np.ndarray:
    inputs, outputs = [], []
    for sample in found:
        kept = [at for at, case in enumerate(sample.cases) if case.fold != fold]
        features = np.concatenate([_centred(sample.faded(at, fade)) for at in kept])
        for view in sorted(VIEWS.keys() & sample.cases[0].known.keys()):
            merits = [sample.cases[at].known[view][sample.places[at]] for at in kept]
            merit = np.concatenate(list(map(_centred, merits)))
            share = np.sqrt(VIEWS[view] / len(merit))
            inputs.append(features * share)
            outputs.append(np.clip(merit / merit.std(), -3, 3) * share)
    x, y = np.concatenate(inputs), np.concatenate(outputs)
    gram = x.T @ x
    weights = np.linalg.solve(gram + RIDGE * np.diag(gram.diagonal()), x.T @ y)
    return weights / weights[0]


def _usable(case: Case) -> list[int]:
    everyone = range(len(case.findings))
    clean = [at for at in everyone if all(f.severity != "critical" for f in case.findings[at])]
    return clean or list(everyone)


def _features(case: Case) -> np.ndarray:
    rows = []
    for (agreed, features), findings in zip(evidence(case.pool), case.findings, strict=True):
        gravest = {finding.check: finding.severity for finding in reversed(findings)}
        counts = [list(gravest.values()).count(severity) for severity in SEVERITIES]
        rows.append([agreed, *features, *np.multiply(counts, prior_weight(len(case.findings)))])
    return np.array(rows)


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=0)


if __name__ == "__main__":
    best = fit(samples())
    *features, minor, major = best.weights[1:].tolist()
    print(f"FADE = {best.fade}")
    print(f"WEIGHTS = {RankingFeatures(*(round(weight, 1) for weight in features))}")
    print(f"PENALTY: minor {-minor / DEFAULT_SPREAD:.1f}, major {-major / DEFAULT_SPREAD:.1f}")
