"""Says what a new project holds, how much of it is translated, and what the rest would cost."""

import glob
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from perpend.calls.prices import price_of
from perpend.cli.layouts.codes import SLOT
from perpend.cli.layouts.entries import Entry
from perpend.cli.layouts.writing import EXAMPLE_MODEL
from perpend.cli.messages import count
from perpend.cli.project import Project
from perpend.cli.tallies import tally
from perpend.cli.targets import Target, find_targets
from perpend.errors import InputError
from perpend.languages import Language
from perpend.sync.sources import known_format
from perpend.types import Usage

_MANY_LANGUAGES = 5
_FEWEST_READ, _MOST_BYTES = 10, 2**19
"""Of one entry's sources. The rest is estimated; `perpend status` counts it all."""


def overview(project: Project, entries: Sequence[Entry], source: Language) -> Iterator[str]:
    whole = Counter[str]()
    for name, targets in _targets_by_entry(project).items():
        sample = _sample(targets)
        counts, faults = _counts(sample, _size(targets) / _size(sample))
        whole += counts
        sources, languages = {t.source for t in targets}, {t.label for t in targets}
        yield name
        yield (
            f"  {count(len(sources), 'file')}, {count(len(languages), 'language')}, "
            f"{_share(counts, estimated=len(sample) < len(targets))}"
        )
        yield from (f"  {fault}" for fault in faults[:3])
    if odd := _unclaimed_files(entries, source):
        yield f"Left alone, since their language is not clear: {_first_few(odd)}"
    if optional := [entry.path for entry in entries if entry.optional]:
        yield f"Not translated so far, and so left as comments: {_first_few(optional)}"
    yield _cost(whole)


def _unclaimed_files(entries: Sequence[Entry], source: Language) -> list[str]:
    """Return the files that stand among an entry's many translations and belong to no entry."""
    known, there = set[str](), set[str]()
    for entry in entries:
        names = (*entry.on_disk.values(), source.code, source.tag)
        known |= {entry.path, *(entry.output.replace(SLOT, name) for name in names)}
        if len(entry.on_disk) >= _MANY_LANGUAGES and "*" not in entry.path:
            pattern = "*".join(map(glob.escape, entry.output.split(SLOT)))
            there |= {Path(path).as_posix() for path in glob.glob(pattern)}
    return [path for path in sorted(there - known) if known_format(Path(path))]


def _first_few(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - 3} more" if paths[3:] else ""
    return ", ".join(paths[:3]) + more


def _targets_by_entry(project: Project) -> dict[str, list[Target]]:
    """Catalogs that are their own sources have an entry each, and are shown together."""
    found = defaultdict[str, list[Target]](list)
    for entry in project.files:
        own = entry["path"] == entry["output"] and len(entry.get("to", ())) == 1
        name = "Catalogs with their own source text" if own else "{path} → {output}".format(**entry)
        found[name] += find_targets((), replace(project, files=[entry]), {})
    return found


def _sample(targets: Sequence[Target]) -> list[Target]:
    fitting = len(targets) * _MOST_BYTES // _size(targets)
    return random.Random(0).sample(targets, min(len(targets), max(fitting, _FEWEST_READ)))


def _size(targets: Sequence[Target]) -> int:
    return sum(target.source.stat().st_size + 1 for target in targets)


def _counts(targets: Sequence[Target], scale: float) -> tuple[Counter[str], list[str]]:
    """Return the segments by state with the tokens that they need, and what could not be read."""
    counts, faults = Counter[str](), []
    for target in targets:
        try:
            counted = tally(target, None)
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
