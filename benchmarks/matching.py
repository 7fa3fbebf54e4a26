"""CPU time to reconcile 100,000 entries against 10,000: `python -m benchmarks.matching`.

A tenth of the texts are people's. Of all sources, one in fifty is reworded, one in fifty removed
and one in fifty new, and each catalog key is renamed. Parsing the files is left out.
"""

import gc
import json
import random
import tempfile
import time
from functools import partial
from pathlib import Path

from perpend.masks import Masked
from perpend.settings import Options
from perpend.sync import writer
from perpend.sync.catalogs import reconcile as catalogs
from perpend.sync.decisions import Rules
from perpend.sync.documents import reconcile as documents
from perpend.sync.pair import FilePair
from perpend.sync.plan import Plan
from perpend.types import Result

SIZES = (10_000, 100_000)
ROUNDS = 3
OPTIONS = Options(to="de", source="en")


def written(kind, texts, prefix):
    if kind == "document":
        return "\n\n".join(texts)
    keyed = {f"{prefix}{at}": text for at, text in enumerate(texts)}
    return json.dumps(keyed if kind == "keys" else {"items": texts})


def prepared(kind, size, folder):
    """The call to time, on a translated file whose source has then changed."""
    draw = random.Random(size)
    words = ["".join(draw.choices("abcdefghijklmnop", k=6)) for _ in range(5000)]
    texts = [" ".join(draw.choices(words, k=6)) for _ in range(size)]
    source, output = (Path(folder, f"{n}.{'txt' if kind == 'document' else 'json'}") for n in "ab")
    source.write_text(written(kind, texts, "old"))
    plan = Plan(FilePair(source, output, OPTIONS))
    for at, segment in enumerate(plan.segments):
        result = Result(segment, "de", "ok", Masked(segment.text.upper()), model="test")
        plan.record(result) if at % 10 else plan.correct(segment, result.masked)
    writer.save(plan)
    changed = []
    for text in texts:
        ways = [[text + " too"], [], [" ".join(draw.choices(words, k=6)), text], [text]]
        changed += draw.choices(ways, (1, 1, 1, 47))[0]
    source.write_text(written(kind, changed, "new"))
    pair = FilePair(source, output, OPTIONS)
    if kind != "document":
        return partial(catalogs.reconcile, pair.document, pair.lock, Rules())
    layout, sides = pair.source_layout, (pair.document.segments, pair.places, pair.output_layout)
    return partial(documents.reconcile, lambda: layout, *sides, pair.lock, Rules())


def seconds(call, repeats):
    gc.collect()
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


if __name__ == "__main__":
    for kind in ("keys", "array", "document"):
        least = []
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                call = prepared(kind, size, folder)
            least.append(min(seconds(call, SIZES[1] // size) for _ in range(ROUNDS)))
        print(f"{kind}: {least[0]:.2f} s and {least[1]:.2f} s, {least[1] / least[0]:.1f}x")
