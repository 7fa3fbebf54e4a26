"""A system is a strategy with its settings. One entry of an experiment may stand for several."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from perpend.errors import InputError
from perpend.evaluation.ablations import ABLATIONS, TAKE_CALLS, TAKE_RUNS
from perpend.evaluation.metrics import check_metric
from perpend.settings import Options, build
from perpend.strategies.base import Strategy
from perpend.system.plugins import names as plugin_names

SystemSpec = str | Strategy | Mapping[str, Any]

MOST_SYSTEMS = 500
RECORDED = {"recorded-qe": "qe", "recorded-oracle": "oracle"}
"""Selectors that read a recording's `picks`, and the ending of the pick's name there."""
OPTIONS = (
    *("shots", "candidate", "detection", "select", "effort", "pack", "faithful"),
    *("instructions", "formality", "glossary", "memory"),
)
# A system's name lists its settings in this order.
_NAMED = ("calls", *OPTIONS, "draft", "drop", "swap")
_KEYS = ("strategy", "name", "against", "runs", "equal_cost", *_NAMED)
_COUNTS = {"calls": (2, 26), "equal_cost": (2, 26), "runs": (1, 20)}
_DRAFTS = ("reference", "other")


@dataclass(frozen=True)
class System:
    name: str
    strategy: str | Strategy
    settings: Mapping[str, Any]
    runs: int = 1
    against: tuple[str, ...] = ()
    """The names of the systems that it is tested against."""

    @property
    def key(self) -> str:
        """The strategy and its settings, such as `dtg shots=5`. It is also the usual name."""
        strategy = self.strategy
        title = strategy if isinstance(strategy, str) else getattr(strategy, "__name__", "custom")
        shown = (f"{key}={self.settings[key]}" for key in _NAMED if key in self.settings)
        return " ".join((title, *shown))

    @property
    def select(self) -> str:
        return str(self.settings.get("select", "default"))

    @property
    def published_key(self) -> str:
        """The system's key in the papers' figures, whose picks are by COMET-QE and by COMET."""
        key = self.key.replace("=recorded-qe", "=comet-qe")
        return key.replace("=recorded-oracle", "=oracle:comet")

    @property
    def picks_afterwards(self) -> bool:
        """Whether the system picks after the run, by a metric's scores or a recording's picks."""
        return self.select in RECORDED or self.select.partition(":")[0] == "oracle"

    def method(self, turn: int) -> str | Strategy:
        """Return what the engine runs on this turn, counted from 0."""
        if isinstance(self.strategy, str) and self.strategy in ABLATIONS:
            return ABLATIONS[self.strategy](self.settings.get("calls"), turn)
        return self.strategy


def read_systems(
    entries: Iterable[SystemSpec],
    select: Sequence[str] = (),
    shared: Mapping[str, Any] | None = None,
) -> list[System]:
    """Return the systems of these entries, each tested against the first unless it says otherwise.

    `select` replaces the selectors of those that name any. All have the `shared` settings.
    """
    systems: dict[str, System] = {}
    for entry in entries:
        own = entry if isinstance(entry, Mapping) else {"strategy": entry}
        values: dict[str, Any] = {**(shared or {}), **own}
        if select and "select" in values:
            values["select"] = list(select)
        for system in _expand(values):
            known = systems.setdefault(system.name, system)
            if (known.strategy, known.settings) != (system.strategy, system.settings):
                raise InputError(f"Two systems are named {system.name!r}.", "Give each a `name`.")
            systems[system.name] = replace(known, against=known.against or system.against)
        _require(len(systems) <= MOST_SYSTEMS, "systems", "so many", f"at most {MOST_SYSTEMS}")
    first = next(iter(systems), "")
    return [_with_opponents(system, first, systems) for system in systems.values()]


def _with_opponents(system: System, first: str, systems: Mapping[str, System]) -> System:
    against = dict.fromkeys(name or first for name in system.against or ("",))
    for name in against.keys() - systems.keys():
        raise InputError(
            f"{system.name} is tested against {name!r:.80}, which is not a system here.",
            f"The systems are: {'; '.join(systems)}.",
        )
    return replace(system, against=tuple(name for name in against if name != system.name))


def _expand(entry: dict[str, Any]) -> Iterator[System]:
    """Yield one system for each combination of the settings that are lists."""
    for key in entry.keys() - set(_KEYS):
        raise InputError(f"{key!r:.60} is not part of a system.", f"Use: {', '.join(_KEYS)}.")
    against = _as_list(entry.pop("against", ""))
    choices = {key: _as_list(value) for key, value in entry.items()}
    count = prod(map(len, choices.values()))
    _require(0 < count <= MOST_SYSTEMS, "an entry", f"{count} systems", f"1 to {MOST_SYSTEMS}")
    for combination in product(*choices.values()):
        values = _check_settings(dict(zip(choices, combination, strict=True)))
        settings = {key: values[key] for key in _NAMED if key in values}
        system = System("", values["strategy"], settings, values.get("runs", 1))
        equals = list(_equal_cost_baselines(system, values.get("equal_cost")))
        opponents = (*(_fill_name(name, values) for name in against), *(e.name for e in equals))
        yield replace(
            system, name=_fill_name(values.get("name", ""), values) or system.key, against=opponents
        )
        yield from equals


def _equal_cost_baselines(system: System, calls: int | None) -> Iterator[System]:
    if calls:
        kept = {key: value for key, value in system.settings.items() if key == "select"}
        for each in (
            System("", "sampling", {"calls": calls, **kept}),
            System("", "again", {"calls": calls}),
        ):
            yield replace(each, name=each.key)


def _check_settings(values: dict[str, Any]) -> dict[str, Any]:
    for key in values.keys() & {"strategy", "candidate", "detection", "effort", "draft"}:
        if isinstance(values[key], str):
            values[key] = values[key].strip().lower().replace("+", "-plus")
    strategy = values.get("strategy")
    names = sorted({*plugin_names("strategies"), *ABLATIONS})
    _require(callable(strategy) or strategy in names, "strategy", strategy, ", ".join(names))
    build(Options, {key: values[key] for key in OPTIONS if key in values})
    for key, (low, high) in _COUNTS.items():
        count = values.get(key, low)
        _require(type(count) is int and low <= count <= high, key, count, f"{low} to {high}")
    for key in ("drop", "swap"):
        share = values.get(key, 0)
        _require(type(share) in (int, float) and 0 <= share <= 1, key, share, "0 to 1")
    draft = values.get("draft", _DRAFTS[0])
    _require(draft in _DRAFTS, "draft", draft, " or ".join(_DRAFTS))
    for key, takers in (("calls", TAKE_CALLS), ("runs", TAKE_RUNS)):
        if key in values and strategy not in takers:
            raise InputError(f"{strategy} takes no `{key}`.", f"These do: {', '.join(takers)}.")
    if "draft" not in values and (strategy == "unrefined" or values.keys() & {"drop", "swap"}):
        raise InputError(f"{strategy} has no draft here.", 'Add draft = "other" or "reference".')
    if "draft" in values and strategy not in ("refine", "unrefined") and not callable(strategy):
        raise InputError(f"{strategy} uses no draft.", "Use the strategy refine.")
    if "select" in values:
        values["select"] = _check_selector(values["select"])
    return values


def _check_selector(spec: str) -> str:
    name, colon, argument = spec.strip().partition(":")
    spec = name.lower() + colon + argument
    if name.lower() == "oracle" and argument:
        check_metric(argument)
    elif spec not in RECORDED:
        names = (*plugin_names("scorers"), *RECORDED)
        for part in spec.split("+"):
            scorer = part.partition(":")[0].strip().lower()
            _require(scorer in names, "select", spec, ", ".join(names))
    return spec


def _fill_name(name: object, values: Mapping[str, Any]) -> str:
    """Return a name, with each `{setting}` in it replaced by its value."""
    _require(isinstance(name, str), "a system's name", name, "text")
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), str(name))


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _require(valid: bool, what: str, value: object, wanted: str) -> None:
    if not valid:
        raise InputError(f"{what} cannot be {value!r:.60}.", f"Give {wanted}.")
