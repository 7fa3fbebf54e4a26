"""Runs a set of checks."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from perpend.quality.base import Check, Pair
from perpend.system import plugins
from perpend.types import Finding

MASK_CHECKS = frozenset({"placeholders", "tags", "urls", "emails", "markup"})
_ON_REQUEST = {"concepts"}
_ORDER = {"critical": 0, "major": 1, "minor": 2}


class Checker:
    """The checks named in `only`, or all that apply to any text, less those in `skip`."""

    def __init__(self, only: Iterable[str] | None = None, skip: Iterable[str] = ()) -> None:
        names = set(plugins.names("checks")) - _ON_REQUEST if only is None else _ids(only)
        skipped = _ids(skip)
        for name in skipped.difference(plugins.names("checks")):
            plugins.load("checks", name)  # raises the error that lists the known ids
        self.ids = tuple(sorted(names - skipped))
        self._checks: list[Check] = [plugins.load("checks", name) for name in self.ids]

    def __call__(self, pair: Pair) -> tuple[Finding, ...]:
        """The findings, gravest first."""
        findings = [finding for check in self._checks for finding in check(pair)]
        return tuple(sorted(findings, key=lambda finding: _ORDER[finding.severity]))


def with_accepted(findings: Iterable[Finding], accepted: Collection[str]) -> tuple[Finding, ...]:
    """The findings, with those that a person has accepted made minor."""
    return tuple(
        replace(f, severity="minor", accepted=True) if f.check in accepted else f for f in findings
    )


def _ids(names: Iterable[str]) -> set[str]:
    return {name.strip().lower() for name in names}
