"""What is learnt from people's translations, and how long that takes. It needs no model.

Run as `python -m benchmarks.learning [--sample N]`. Needs ../shared/data. With `--sample`, it
prints N learnt terms of each project, to be read.
"""

import gc
import random
import re
import string
import sys
import time
from collections import Counter

from benchmarks.brief import due_terms, settled_terms
from benchmarks.hidden import CATALOGS, read_catalog
from perpend.languages import language
from perpend.terms.learning import Evidence, ProjectWords
from perpend.terms.stems import stems_of

ENGLISH = language("en")
SIZES = (500, 5_000, 50_000)
NEW_STRINGS = 100


def pairs_of(name: str) -> list[tuple[str, str]]:
    english, theirs = map(read_catalog, CATALOGS[name][:2])
    return [(text, theirs[key]) for key, text in english.items() if theirs.get(key)]


def learnt(pairs: list[tuple[str, str]], to: str) -> ProjectWords:
    return ProjectWords((Evidence(*pair) for pair in pairs), ENGLISH, language(to))


def report_terms(name: str) -> None:
    """Each tenth of a catalog is looked up in what the other nine teach."""
    pairs, counts = pairs_of(name), Counter()
    for tenth in range(10):
        visible = [pair for at, pair in enumerate(pairs) if at % 10 != tenth]
        words, settled = learnt(visible, CATALOGS[name][2]), settled_terms(visible)
        for source, reference in pairs[tenth::10]:
            terms = words.terms(source)
            counts.update(("firm" if t.firm else "other", words.uses(t, reference)) for t in terms)
            offered = " ".join(term.target for term in terms).lower()
            shown = " ".join([offered, *(e.target.lower() for e in words.examples([source], 2))])
            for start in due_terms(settled, source, reference):
                counts.update([("offered", start in offered), ("shown", start in shown)])
    cells = []
    for kind in ("firm", "other", "offered", "shown"):
        total = counts[kind, True] + counts[kind, False]
        cells.append(f"{counts[kind, True] / (total or 1):.0%} of {total:,}")
    print(f"| {name} | {len(pairs):,} | {' | '.join(cells)} |")


def grown(pairs: list[tuple[str, str]], size: int) -> list[tuple[str, str]]:
    """Return `size` distinct pairs: real ones, each with a made-up word and its translation."""
    chance = random.Random(1)
    made_up = [
        ["".join(chance.choices(string.ascii_lowercase, k=8)) for _ in range(2)]
        for _ in range(size // 5)
    ]
    drawn = ((chance.choice(pairs), chance.choice(made_up)) for _ in range(size))
    return [
        tuple(re.sub(r"^\S*", rf"\g<0> {w}", text) for text, w in zip(*sides, strict=True))
        for sides in drawn
    ]


def seconds(pairs: list[tuple[str, str]], new: list[str] | None) -> float:
    """Return the least CPU time of three runs, for a brief on `new` texts or else for all terms."""
    times = []
    for _ in range(3):
        stems_of.cache_clear()
        gc.collect()
        start, words = time.process_time(), learnt(pairs, "de")
        for text in new or ():
            words.terms(text), words.labels(text), words.staying_words(text)
        words.examples(new, 10) if new else words.all_terms()
        times.append(time.process_time() - start)
        del words
    return min(times)


def main() -> None:
    if "--sample" in sys.argv:
        for name, (_, _, to) in CATALOGS.items():
            terms = learnt(pairs_of(name), to).all_terms()
            for term in random.Random(1).sample(terms, min(len(terms), int(sys.argv[-1]))):
                kind = "firm" if term.firm else "label" if term.label else "aligned"
                print(name, kind, term.source, term.target, sep="\t")
        return
    print(
        "| Project | Pairs | Firm terms that people used | Other terms that they used "
        "| Settled terms offered | With two examples |\n" + "|---" * 6 + "|"
    )
    for name in CATALOGS:
        report_terms(name)
    print(f"\n| Pairs | A brief for {NEW_STRINGS} strings | All terms |\n|---|---|---|")
    pairs = pairs_of("kuma-de")
    new = [source for source, _ in random.Random(1).sample(pairs, NEW_STRINGS)]
    for size in SIZES:
        many = grown(pairs, size)
        print(
            f"| {size:,} | {seconds(many, new):.2f} s | {seconds(many, None):.2f} s |", flush=True
        )


if __name__ == "__main__":
    main()
