"""Look-up time in a memory and a glossary of 100,000 entries: `python -m benchmarks.memory`.

Entries are halves of two WMT22 sentences joined, so words are as frequent as in real text. Each
query is an entry with a tenth of its words dropped. The baseline scans every entry with RapidFuzz.
"""

import random
import statistics
import time
from pathlib import Path

from rapidfuzz import fuzz, process

from perpend.masks import Masked
from perpend.system.storage import read_text, split_lines
from perpend.terms.entries import MemoryEntry
from perpend.terms.glossary import Glossary
from perpend.terms.memory import Memory
from perpend.types import Term

DATA = Path(__file__).resolve().parents[2] / "shared/data/mt/wmt22"
ENTRIES = 100_000
QUERIES = 300


def timed(look_up, queries):
    """Each query's answer, and the median and 99th percentile of CPU milliseconds."""
    answers, times = [], []
    for query in queries:
        start = time.process_time()
        answers.append(look_up(query))
        times.append((time.process_time() - start) * 1000)
    return answers, statistics.median(times), sorted(times)[len(times) * 99 // 100]


def measure(pair, joiner):
    chance = random.Random(0)
    lines = split_lines(read_text(DATA / f"{pair}.src"))
    lines = [line.split() if joiner else list(line) for line in lines]
    halves = ((chance.choice(lines), chance.choice(lines)) for _ in range(ENTRIES))
    entries = [a[: len(a) // 2 + 1] + b[len(b) // 2 :] for a, b in halves]
    texts = [joiner.join(entry) for entry in entries]
    origins = chance.sample(range(ENTRIES), QUERIES)
    queries = [joiner.join(w for w in entries[at] if chance.random() > 0.1) for at in origins]

    memory = Memory(MemoryEntry(Masked(text), Masked("translation")) for text in texts)
    _, indexing, _ = timed(memory.near, queries[:1])
    found, median, worst = timed(lambda query: memory.near(query, 3), queries)
    _, scan, _ = timed(lambda q: process.extract(q, texts, scorer=fuzz.ratio), queries[:20])
    hits = sum(
        any(e.source == texts[at] for e in near) for at, near in zip(origins, found, strict=True)
    )
    print(
        f"{pair} memory: index {indexing / 1000:.1f} s, median {median:.1f} ms, p99 {worst:.1f} ms,"
        f" {scan / median:.0f}x faster than a scan, origin in the top 3 {hits / QUERIES:.0%}"
    )
    glossary = Glossary(Term(joiner.join([*e[:2], e[len(e) // 2], e[-1]]), "term") for e in entries)
    _, median, worst = timed(glossary.find, queries)
    print(f"{pair} glossary of {len(glossary):,}: median {median:.2f} ms, p99 {worst:.2f} ms")


if __name__ == "__main__":
    measure("en-de", " ")
    measure("zh-en", "")
