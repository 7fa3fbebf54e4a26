"""The engine's speed on the starter: `python -m benchmarks.starter [direct|maps]`."""

import argparse
import asyncio
import time
from pathlib import Path

import ctranslate2
from sentencepiece import SentencePieceProcessor

from perpend import Engine
from perpend.models.local import cores
from perpend.models.seq2seq import TRANSLATOR, t5_folder
from perpend.system.storage import read_text, split_lines

SOURCE = Path("../shared/data/mt/wmt22/en-de.src")


class Clock:
    def __init__(self, name):
        self.name = name

    def __enter__(self):
        self.seconds, self.cpu = -time.perf_counter(), -time.process_time()
        return self

    def __exit__(self, *error):
        self.seconds += time.perf_counter()
        self.cpu += time.process_time()
        print(f"{self.name:44}{self.seconds:6.1f} s, {self.cpu:6.1f} s of CPU", flush=True)


def bare_loop(lines, workers):
    """What a user would write: CTranslate2 sorts by length and batches. No checks, no cache."""
    folder = t5_folder(TRANSLATOR)
    pieces = SentencePieceProcessor(model_file=str(folder / "spiece.model"))
    threads = cores() // workers
    translator = ctranslate2.Translator(str(folder), inter_threads=workers, intra_threads=threads)
    with Clock(f"bare loop, {workers} at once on {threads} thread(s)") as clock:
        prompts = [f"translate English to German: {line}" for line in lines]
        tokens = [[*each, "</s>"] for each in pieces.encode(prompts, out_type=str)]
        results = translator.translate_batch(tokens, beam_size=1, max_batch_size=32)
        pieces.decode([result.hypotheses[0] for result in results])
    return clock


async def through_engine(name, lines, strategy, concurrency=None):
    options = {"to": "de", "source": "en", "strategy": strategy}
    async with Engine("starter", cache=False, concurrency=concurrency) as engine:
        await engine.translate("Loading is not what is measured.", **options)
        with Clock(name) as clock:
            await engine.translate_all(lines, **options)
    return clock


def sample(count):
    lines = list(dict.fromkeys(split_lines(read_text(SOURCE))))
    return lines[:: max(1, len(lines) // count)][:count]


def direct(count):
    lines = sample(count or 1000)
    loops = [bare_loop(lines, workers) for workers in sorted({1, min(cores(), 4)})]
    ours = asyncio.run(through_engine("direct", lines, "direct"))
    bare = min(loops, key=lambda clock: clock.seconds)
    ratio, cpu = ours.seconds / bare.seconds, ours.cpu / bare.cpu
    print(f"direct takes {ratio:.2f}x the time of the faster bare loop ({cpu:.2f}x by CPU)")


def maps(count):
    lines = sample(count or 100)
    serial = asyncio.run(through_engine("maps, one call at a time", lines, "maps", concurrency=1))
    ours = asyncio.run(through_engine("maps", lines, "maps"))
    ratio, cpu = serial.seconds / ours.seconds, serial.cpu / ours.cpu
    print(f"maps is {ratio:.2f}x faster than one call at a time ({cpu:.2f}x by CPU)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", nargs="?", choices=("direct", "maps"))
    parser.add_argument("--segments", type=int)
    arguments = parser.parse_args()
    for each in (direct, maps):
        if arguments.measure in (None, each.__name__):
            each(arguments.segments)
