"""Says what a new project holds, how much of it is translated, and what the rest would cost."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from perpend.calls.prices import price_of
from perpend.cli.layouts.entries import Entry
from perpend.cli.layouts.writing import EXAMPLE_MODEL
from perpend.cli.messages import count
from perpend.cli.project import Project
from perpend.cli.tallies import tally
from perpend.cli.targets import Target, find_targets
from perpend.errors import InputError
from perpend.types import Usage

_MOST_READ = 40
"""Outputs of one entry. More are estimated from as many; `perpend status` counts them all."""


def overview(project: Project, entries: Sequence[Entry]) -> Iterator[str]:
    whole = Counter[str]()
    for name, targets in _targets_by_entry(project).items():
        sample = random.Random(0).sample(targets, min(len(targets), _MOST_READ))
        counts, faults = _counts(sample, _size(targets) / _size(sample))
        whole += counts
        sources, languages = {t.source for t in targets}, {t.label for t in targets}
        yield name
        yield (
            f"  {count(len(sources), 'file')}, {count(len(languages), 'language')}, "
            f"{_share(counts, estimated=len(sample) < len(targets))}"
        )
        yield from (f"  {fault}" for fault in faults[:3])
    if optional := [entry.path for entry in entries if entry.optional]:
        more = f" and {len(optional) - 3} more" if optional[3:] else ""
        yield f"Not translated so far, and so left as comments: {', '.join(optional[:3])}{more}"
    yield _cost(whole)


def _targets_by_entry(project: Project) -> dict[str, list[Target]]:
    """Catalogs that are their own sources have an entry each, and are shown together."""
    found = defaultdict[str, list[Target]](list)
    for entry in project.files:
        own = entry["path"] == entry["output"] and "to" in entry
        name = "Catalogs with their own source text" if own else "{path} → {output}".format(**entry)
        found[name] += find_targets((), replace(project, files=[entry]), {})
    return found


def _size(targets: Sequence[Target]) -> int:
    return sum(target.source.stat().st_size + 1 for target in targets)


def _counts(targets: Sequence[Target], scale: float) -> tuple[Counter[str], list[str]]:
    """Return the segments by state with the tokens that they need, and what could not be read."""
    counts, faults = Counter[str](), []
    for target in targets:
        try:
            counted = tally(target, {}, None)
        except InputError as error:
            faults.append(error.message)
            continue
        counts.update(counted["usage"], missing=counted["counts"]["missing"])
        counts["segments"] += sum(counted["counts"].values())
    return Counter({name: round(number * scale) for name, number in counts.items()}), faults


def _share(counts: Counter[str], *, estimated: bool) -> str:
    done = counts["segments"] - counts["missing"]
    percent = 100 * done // max(counts["segments"], 1)
    if estimated:
        return f"about {percent}% translated, by a sample"
    return f"{percent}% translated ({done:,} of {count(counts['segments'], 'segment')})"


def _cost(counts: Counter[str]) -> str:
    usage = Usage(counts["calls"], counts["input_tokens"], counts["output_tokens"])
    if not usage.tokens:
        return "Nothing is left for a model to do."
    price = price_of(EXAMPLE_MODEL, None)
    hosted = f", or about ${max(price.of(usage), 0.01):,.2f} with {EXAMPLE_MODEL}" if price else ""
    return f"The first run takes about {usage.tokens:,} tokens: free with a local model{hosted}."
